"""The job that lists the sources and keeps the partitions in step with them."""

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

from hexdlt.reports.summary import plural
from hexdlt_assets.events import event_for
from hexdlt_assets.naming import Names
from hexdlt_resources.discovery import Discovery, discover, record
from hexdlt_resources.settings import Settings
from hexdlt_resources.sources import ReadError, Side
from hexdlt_resources.stages import analyse_and_settle
from hexdlt_resources.store.documents import Stage
from hexdlt_resources.workspace import Workspace, open_workspace

_UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def discovery_job(settings: Settings, names: Names) -> dg.JobDefinition:
    @dg.op(name=names.of("discover"))
    def discover_all(context: dg.OpExecutionContext) -> None:
        errors = []
        with open_workspace(settings) as workspace:
            for side in workspace.sources:
                try:
                    discovery = discover_and_register(workspace, side, context.instance, names)
                except ReadError as error:
                    errors.append(str(error))
                    continue
                errors += discovery.errors
                counts = f"{len(discovery.changed)} new or changed, {len(discovery.retired)} retired"
                context.log.info(f"{plural(len(discovery.entries), side.noun)}: {counts}.")
            # What read a retired table, or a catalog entry that has changed, is traced again.
            for outcome in analyse_and_settle(workspace):
                context.log_event(event_for(outcome, names))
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


def discover_and_register(workspace: Workspace, side: Side, instance: dg.DagsterInstance, names: Names) -> Discovery:
    with workspace.store.lock(f"discovery-{side}"):
        discovery = discover(workspace, side)
        record(workspace.store, discovery)
        partitions = names.partitions(side)
        known = set(instance.get_dynamic_partitions(partitions))
        instance.add_dynamic_partitions(partitions, sorted(discovery.entries.keys() - known))
        # Deleting a key fails any run or backfill that has it, so that waits for a quiet moment.
        if (gone := known - discovery.entries.keys()) and _is_quiet(instance, names):
            for key in gone:
                instance.delete_dynamic_partition(partitions, key)
    return discovery


def _is_quiet(instance: dg.DagsterInstance, names: Names) -> bool:
    own_assets = {names.asset(side, stage) for side in Side for stage in Stage}
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY)):
        if run.job_name in map(names.job, Side) or own_assets & set(run.asset_selection or ()):
            return False
    return not instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1)
