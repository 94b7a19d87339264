"""Plans the runs of the stages, for the sensor and for `hexdlt sync` alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hexdlt.sources.kind import SourceKind
from hexdlt_assets.naming import Names

BATCH_SIZE = 200


class Run(NamedTuple):
    """A run of one source kind's stages, which reads only the sources that have changed."""

    keys: Sequence[str]
    is_range: bool
    """Whether the run names its keys as partitions, so that a failure turns them red. They must then be adjacent."""

    def config(self, names: Names, kind: SourceKind) -> dict[str, Any]:
        keys = [] if self.is_range else list(self.keys)
        return {"ops": {names.step(kind): {"config": {"keys": keys, "reread": False}}}}

    @property
    def partition(self) -> str | None:
        return self.keys[0] if self.is_range and len(self.keys) == 1 else None

    @property
    def tags(self) -> dict[str, str]:
        if not self.is_range or self.partition:
            return {}
        return {"dagster/asset_partition_range_start": self.keys[0], "dagster/asset_partition_range_end": self.keys[-1]}


def batches(keys: Sequence[str]) -> list[Run]:
    """Returns the runs for keys that may be scattered over the partitions."""
    return [Run(batch, is_range=False) for batch in _cut(keys)]


def ranges(adjacent: Iterable[Sequence[str]]) -> list[Run]:
    return [Run(batch, is_range=True) for keys in adjacent for batch in _cut(keys)]


def _cut(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + BATCH_SIZE] for start in range(0, len(keys), BATCH_SIZE))
