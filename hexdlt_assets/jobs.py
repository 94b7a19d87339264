"""The discovery job, which lists the sources and leaves the work that it finds to the sensor."""

import dagster as dg
from pydantic import Field

from hexdlt.model.display import plural
from hexdlt.sources.kind import SourceKind
from hexdlt.sync.discovery import Discovery
from hexdlt.sync.outcomes import Outcome
from hexdlt_assets.events import event_for
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import PartitionedSync


class DiscoveryConfig(dg.Config):
    full: bool = Field(default=False, description="Have everything read again, changed or not.")
    allow_empty: bool = Field(default=False, description="Retire everything from a source that lists nothing.")


class _Discovery(PartitionedSync):
    def __init__(self, context: dg.OpExecutionContext, names: Names, config: DiscoveryConfig) -> None:
        workspace = getattr(context.resources, names.workspace)
        super().__init__(workspace, context.instance, names, config.full, config.allow_empty)
        self._context = context

    def caught_up(self, outcome: Outcome) -> None:
        super().caught_up(outcome)
        self._context.log_event(event_for(outcome, self.names))

    def register(self, discovery: Discovery) -> set[str]:
        counts = f"{len(discovery.changed)} new or changed, {len(discovery.retired)} retired"
        self._context.log.info(f"{plural(len(discovery.entries), discovery.kind.noun)}: {counts}.")
        for note in discovery.notes:
            self._context.log.warning(note)
        return super().register(discovery)


def discovery_job(workspace: dg.ResourceDefinition, names: Names) -> dg.JobDefinition:
    @dg.op(name=names.discovery_step, required_resource_keys={names.workspace})
    def discover_all(context: dg.OpExecutionContext, config: DiscoveryConfig) -> None:
        sync = _Discovery(context, names, config)
        for kind in sync.prepare(list(sync.reports)):
            sync.workspace.store.snapshots.put(round_name(kind), context.run.run_id, str)
        if errors := [error for one in sync.reports.values() for error in (*one.errors, *one.failed.values())]:
            raise dg.Failure("\n".join(errors), allow_retries=False)

    @dg.job(
        name=names.discovery_job,
        description="Lists the sources, and adds a partition for each project and pipeline.",
        executor_def=dg.in_process_executor,
        resource_defs={names.workspace: workspace},
    )
    def job() -> None:
        discover_all()

    return job


def round_name(kind: SourceKind) -> str:
    """Names the snapshot where the discovery job leaves its run id. A new id tells the sensor to look for work."""
    return f"round/{kind}"
