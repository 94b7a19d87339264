"""Contains errors, so that one statement's failure does not stop the analysis of the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hexdlt.model.defects import DEFECTS, explain_defect
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.relational.derivation import Derivation


@contextmanager
def contained(derivation: Derivation, locate: Callable[[int], int | None]) -> Iterator[None]:
    """Catches an error in the block and fails the derivation instead, with a finding that says what happened.

    Args:
        derivation: The derivation to fail.
        locate: Turns a line of the statement's text into a line of its file.
    """
    try:
        yield
    except SourceError as error:
        derivation.fail(error.code, str(error), locate(error.line) if error.line else None)
    except RecursionError:
        derivation.fail(Code.TOO_LARGE, "The source nests too deeply to follow. Split it up.")
    except DEFECTS as error:
        derivation.fail(Code.INTERNAL_ERROR, explain_defect(error))
