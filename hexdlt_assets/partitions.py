"""Keeps Dagster's partitions in step with the listings: one partition for each project or pipeline."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import dagster as dg

from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import Stage
from hexdlt.sync.discovery import Discovery
from hexdlt.sync.planner import Sync
from hexdlt.sync.workspace import Workspace
from hexdlt_assets.naming import Names

_LONGEST_RUN = timedelta(hours=6)
"""How long a run may count as under way. One whose process was killed stays "started" for ever."""
_UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


class PartitionedSync(Sync):
    """A sync that adds a partition for each source that it lists, and deletes the partitions of retired sources."""

    def __init__(
        self,
        workspace: Workspace,
        instance: dg.DagsterInstance,
        names: Names,
        full: bool = False,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(workspace, full, allow_empty)
        self.instance, self.names = instance, names

    def register(self, discovery: Discovery) -> set[str]:
        partitions = self.names.partitions(discovery.kind)
        known = set(self.instance.get_dynamic_partitions(partitions))
        self.instance.add_dynamic_partitions(partitions, sorted(discovery.entries.keys() - known))
        # Deleting a partition fails any run or backfill that includes it, so wait until none is under way.
        if (gone := known - discovery.entries.keys()) and self._is_quiet(discovery.kind):
            for key in gone:
                self.instance.delete_dynamic_partition(partitions, key)
        return set()

    def _is_quiet(self, kind: SourceKind) -> bool:
        # Dagster does not export the filter that would select only the active backfills.
        is_backfilling = any(backfill.status.name == "REQUESTED" for backfill in self.instance.get_backfills())
        return not is_backfilling and not is_running(runs_under_way(self.instance), self.names, kind)


def runs_under_way(instance: dg.DagsterInstance) -> Sequence[dg.DagsterRun]:
    return instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY, updated_after=datetime.now(UTC) - _LONGEST_RUN))


def is_running(runs: Sequence[dg.DagsterRun], names: Names, kind: SourceKind) -> bool:
    """Whether any of these runs is for a source kind's stages."""
    own_assets = {names.asset(kind, stage) for stage in Stage}
    return any(run.job_name == names.job(kind) or own_assets & set(run.asset_selection or ()) for run in runs)
