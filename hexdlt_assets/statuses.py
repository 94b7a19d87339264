"""What Dagster shows for each partition, and the runs that it takes to make that agree with the store."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby

import dagster as dg

from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import Failure, Stage
from hexdlt_assets.naming import Names


class Statuses:
    """The statuses of one source kind's partitions. Each stage's are read once, when they are first needed."""

    def __init__(self, instance: dg.DagsterInstance, names: Names, kind: SourceKind) -> None:
        self._instance, self._names, self._kind = instance, names, kind
        self._by_stage: dict[Stage, dict[str, str]] = {}

    @cached_property
    def keys(self) -> Sequence[str]:
        """All partition keys, in the order that ranges follow."""
        return self._instance.get_dynamic_partitions(self._names.partitions(self._kind))

    def is_green(self, stage: Stage, key: str) -> bool:
        return self._of(stage).get(key) == "MATERIALIZED"

    def lacking(self, stages: Sequence[Stage]) -> set[str]:
        """Returns the keys with a stage that is missing or red. They must run, however current the store is."""
        return {key for stage in stages for key in self.keys if self._of(stage).get(key) in (None, "FAILED")}

    def unmarked(self, failures: Mapping[str, Failure], stages: Sequence[Stage]) -> list[list[str]]:
        """Returns the failed keys that are not red yet, as ranges of adjacent partitions.

        Dagster turns a partition red only when a run that names it fails, and a run can name only one range.
        """

        def is_unmarked(key: str) -> bool:
            failure = failures.get(key)
            return failure is not None and failure.stage in stages and self._of(failure.stage).get(key) != "FAILED"

        return [list(keys) for unmarked, keys in groupby(self.keys, is_unmarked) if unmarked]

    def _of(self, stage: Stage) -> dict[str, str]:
        if stage not in self._by_stage:
            partitions = dg.DynamicPartitionsDefinition(name=self._names.partitions(self._kind))
            found = self._instance.get_status_by_partition(self._names.asset(self._kind, stage), self.keys, partitions)
            self._by_stage[stage] = {key: status.name for key, status in (found or {}).items() if status}
        return self._by_stage[stage]
