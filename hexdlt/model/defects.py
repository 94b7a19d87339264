"""Separates bugs in hexdlt from problems in the code that it reads, so that neither is reported as the other."""

import os
import traceback
from pathlib import Path

DEBUG_VARIABLE = "HEXDLT_DEBUG"

DEFECTS = (AssertionError, AttributeError, LookupError, NameError, TypeError, ValueError)
"""Exceptions that mean a bug in hexdlt. Each fails only the current statement, with an `internal-error` finding."""

_PACKAGE = Path(__file__).parents[1]


def explain_defect(error: Exception) -> str:
    """Returns the message of an `internal-error` finding, without the error's own text, which may quote user code.

    Raises:
        Exception: `error` itself, if the environment sets HEXDLT_DEBUG, as the tests do.
    """
    if os.environ.get(DEBUG_VARIABLE):
        raise error
    frames = [(Path(one.filename), one.lineno) for one in traceback.extract_tb(error.__traceback__)]
    file, line = next(frame for frame in reversed(frames) if frame[0].is_relative_to(_PACKAGE))
    return (
        f"hexdlt failed here, by a fault of its own ({type(error).__name__} at "
        f"{file.relative_to(_PACKAGE).as_posix()}:{line}). Please report it. {DEBUG_VARIABLE}=1 shows the traceback."
    )
