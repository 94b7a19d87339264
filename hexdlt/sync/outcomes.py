"""How a stage ended for one key."""

import logging
from dataclasses import dataclass

from hexdlt.engine.tracing import Parsed
from hexdlt.model.errors import HexdltError
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.dlt.pipeline import PipelineSource
from hexdlt.sources.hex.project import Export
from hexdlt.sources.listing import ReadError, Side
from hexdlt.store.database import StoreError
from hexdlt.store.documents import Failure, Stage
from hexdlt.store.records import Store
from hexdlt.sync.openmetadata.publisher import Published

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Done:
    side: Side
    key: str
    stage: Stage
    digest: str
    result: Export | PipelineSource | Parsed | Analysis | Published
    requested: bool = True
    """False if it was done only because something else had changed."""


@dataclass(frozen=True, slots=True)
class Failed:
    side: Side
    key: str
    failure: Failure


Outcome = Done | Failed


def split_source_id(source_id: str) -> tuple[Side, str]:
    side, _, key = source_id.partition("/")
    return Side(side), key


def record_failure(store: Store, side: Side, key: str, stage: Stage, error: Exception) -> Failed:
    """The store keeps the failure of the earliest stage. Its own failure is no key's, and is raised again."""
    if isinstance(error, StoreError):
        raise error
    if isinstance(error, HexdltError):
        failure = Failure(stage, str(error), error.finding if isinstance(error, ReadError) else None)
    else:
        _log.error("%s of %s %s failed", stage, side.noun, key, exc_info=error)
        failure = Failure(stage, f"hexdlt stopped with {type(error).__name__}, which is a bug in it. See the log.")
    earlier = store.failure(side, key)
    if earlier is None or list(Stage).index(earlier.stage) >= list(Stage).index(stage):
        store.save_failure(side, key, failure)
    return Failed(side, key, failure)
