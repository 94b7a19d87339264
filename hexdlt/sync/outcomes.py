"""The outcomes of running one stage for one source: done, or failed."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hexdlt.model.errors import HexdltError
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import ReadError
from hexdlt.store.database import StoreError
from hexdlt.store.documents import Failure, Stage
from hexdlt.store.records import Store

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Done:
    kind: SourceKind
    key: str
    stage: Stage
    digest: str
    result: object
    """What the stage made: a raw or a parsed source, an `Analysis`, or a `Published`."""
    requested: bool = True
    """False if the stage ran only because something else had changed."""
    changed: bool = True
    """False if the store held this very result already."""
    makers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For an analysis, the ids of the sources that define each table that it reads, by node id."""


@dataclass(frozen=True, slots=True)
class Failed:
    kind: SourceKind
    key: str
    failure: Failure


Outcome = Done | Failed


def record_failure(store: Store, kind: SourceKind, key: str, stage: Stage, error: Exception) -> Failed:
    """Turns an exception into a source's failure, and stores it unless an earlier stage's failure is stored.

    A `StoreError` is not the fault of any one source, and is raised again.
    """
    if isinstance(error, StoreError):
        raise error
    if isinstance(error, HexdltError):
        failure = Failure(stage, str(error), error.finding if isinstance(error, ReadError) else None)
    else:
        _log.error("%s of %s %s failed", stage, kind.noun, key, exc_info=error)
        failure = Failure(stage, f"hexdlt stopped with {type(error).__name__}, which is a bug in it. See the log.")
    earlier = store.failure(kind, key)
    if earlier is None or list(Stage).index(earlier.stage) >= list(Stage).index(stage):
        store.save_failure(kind, key, failure)
    return Failed(kind, key, failure)
