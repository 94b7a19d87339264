"""How a stage ended for one key."""

import logging
from dataclasses import dataclass

from hexdlt.analysis import Analysis
from hexdlt.dlt.pipeline import PipelineSource
from hexdlt.errors import HexdltError
from hexdlt.hex.project import Export
from hexdlt.tracing import Parsed
from hexdlt_resources.openmetadata.publisher import Published
from hexdlt_resources.sources import ReadError, Side
from hexdlt_resources.store.database import StoreError
from hexdlt_resources.store.documents import Failure, Stage
from hexdlt_resources.store.records import Store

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


def split_unit(unit: str) -> tuple[Side, str]:
    side, _, key = unit.partition("/")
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
