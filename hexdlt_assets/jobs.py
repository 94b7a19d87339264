"""The job that lists the sources and keeps the partitions in step with them."""

from datetime import UTC, datetime, timedelta

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from pydantic import Field

from hexdlt.model.summary import plural
from hexdlt.sources.listing import ReadError, Side
from hexdlt.store.documents import Stage
from hexdlt.sync.discovery import Discovery, discover_and_record
from hexdlt.sync.outcomes import Failed
from hexdlt.sync.planner import catch_up
from hexdlt.sync.workspace import Opener, Workspace
from hexdlt_assets.events import event_for
from hexdlt_assets.naming import Names

_LONGEST_RUN = timedelta(hours=6)
"""A run whose process was killed stays "started" for ever. After this long it no longer holds anything up."""
_UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


class DiscoveryConfig(dg.Config):
    full: bool = Field(default=False, description="Have everything read again, changed or not.")
    allow_empty: bool = Field(default=False, description="Retire everything from a source that lists nothing.")


def discovery_job(opener: Opener, names: Names) -> dg.JobDefinition:
    @dg.op(name=names.discovery_step)
    def discover_all(context: dg.OpExecutionContext, config: DiscoveryConfig) -> None:
        errors, listed = [], []
        with opener() as workspace:
            for side in workspace.sources:
                try:
                    discovery = discover_and_register(workspace, side, context.instance, names, config)
                except ReadError as error:
                    errors.append(str(error))
                    continue
                errors += discovery.errors
                listed.append(side)
                counts = f"{len(discovery.changed)} new or changed, {len(discovery.retired)} retired"
                context.log.info(f"{plural(len(discovery.entries), side.noun)}: {counts}.")
                for note in discovery.notes:
                    context.log.warning(note)
            for outcome in catch_up(workspace, config.full):
                context.log_event(event_for(outcome, names))
                errors += [outcome.failure.message] if isinstance(outcome, Failed) else []
            for side in listed:
                workspace.store.snapshots.put(round_name(side), context.run.run_id, str)
        if errors:
            raise dg.Failure("\n".join(errors), allow_retries=False)

    @dg.job(
        name=names.discovery_job,
        description="Lists the sources, and adds a partition for each project and pipeline.",
        executor_def=dg.in_process_executor,
    )
    def job() -> None:
        discover_all()

    return job


def round_name(side: Side) -> str:
    """Under this the job leaves its run's id, which tells the sensor that there may be work."""
    return f"round/{side}"


def discover_and_register(
    workspace: Workspace, side: Side, instance: dg.DagsterInstance, names: Names, config: DiscoveryConfig
) -> Discovery:
    with workspace.store.lock(f"discovery-{side}"):
        discovery = discover_and_record(workspace, side, config.allow_empty)
        if config.full:
            workspace.store.expire(side)
        partitions = names.partitions(side)
        known = set(instance.get_dynamic_partitions(partitions))
        instance.add_dynamic_partitions(partitions, sorted(discovery.entries.keys() - known))
        # Deleting a key fails any run or backfill that has it, so that waits for a quiet moment.
        if (gone := known - discovery.entries.keys()) and _is_quiet(instance, names, side):
            for key in gone:
                instance.delete_dynamic_partition(partitions, key)
    return discovery


def is_running(instance: dg.DagsterInstance, names: Names, side: Side) -> bool:
    own_assets = {names.asset(side, stage) for stage in Stage}
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY, updated_after=datetime.now(UTC) - _LONGEST_RUN))
    return any(run.job_name == names.job(side) or own_assets & set(run.asset_selection or ()) for run in runs)


def _is_quiet(instance: dg.DagsterInstance, names: Names, side: Side) -> bool:
    backfills = instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1)
    return not backfills and not is_running(instance, names, side)
