"""Keeps the failure of one statement from costing any other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hexdlt.model.defects import DEFECTS, explain_defect
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.relational.derivation import Derivation


@contextmanager
def contained(derivation: Derivation, locate: Callable[[int], int | None]) -> Iterator[None]:
    """Turns an error into the derivation's failure, with a finding that says what happened."""
    try:
        yield
    except SourceError as error:
        derivation.fail(error.code, str(error), locate(error.line) if error.line else None)
    except RecursionError:
        derivation.fail(Code.TOO_LARGE, "The source nests too deeply to follow. Split it up.")
    except DEFECTS as error:
        derivation.fail(Code.INTERNAL_ERROR, explain_defect(error))
