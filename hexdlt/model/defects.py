"""Tells hexdlt's own mistakes from the source's, so that neither passes for the other."""

import os
import traceback
from pathlib import Path

DEBUG_VARIABLE = "HEXDLT_DEBUG"

DEFECTS = (AssertionError, AttributeError, LookupError, NameError, TypeError, ValueError)
"""What no source should make us raise. It costs one statement, and gives an `internal-error`."""

_PACKAGE = Path(__file__).parents[1]


def explain_defect(error: Exception) -> str:
    """The finding's message. It leaves out the error's own text, which may quote the source.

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
