"""`hexdlt sync`: discovery and materialization in one process, without the UI or the daemon."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import dagster as dg

from hexdlt.clients.catalog_loading import listed_tables
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import Stage
from hexdlt.sync.discovery import Discovery
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt.sync.planner import Report
from hexdlt.sync.workspace import Workspace, configured_kinds, configured_stages, open_workspace
from hexdlt_assets.build import stage_definitions
from hexdlt_assets.events import Events
from hexdlt_assets.fault_check import WARNING
from hexdlt_assets.home import dagster_home
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import PartitionedSync
from hexdlt_assets.runs import Run, batches, ranges
from hexdlt_assets.statuses import Statuses


class Progress(Protocol):
    def start(self, kind: SourceKind, keys: int, total: int) -> None: ...

    def reached(self, kind: SourceKind, stage_count: int) -> None:
        """Reports how many stages have finished or failed so far, summed over all of the source kind's keys."""


def sync(settings: Settings, progress: Progress, full: bool, allow_empty: bool) -> dict[SourceKind, Report]:
    """Runs a whole sync as Dagster runs in this process, and returns a report for each source kind.

    Args:
        settings: They name the sources, the store and the server.
        progress: Is told how far the stages have got.
        full: Whether every source is read again, changed or not.
        allow_empty: Whether an empty listing retires all the sources of its kind.
    """
    # Check the settings now, so that an error is reported once and before a store is created.
    configured_kinds(settings)
    listed_tables(settings)
    with open_workspace(settings) as workspace, _instance(workspace) as instance:
        return _InProcess(workspace, instance, progress, full, allow_empty).run()


@contextmanager
def _instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    # Capturing a step's output would start processes that write over the progress bar.
    no_capture = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
    with dagster_home(workspace.settings) as home:
        # Dagster creates its tables on first use, which two processes cannot do at once.
        with workspace.store.lock("dagster"):
            instance = dg.DagsterInstance.local_temp(str(home), overrides={"compute_logs": no_capture})
        with instance:
            yield instance


class _InProcess(PartitionedSync):
    """A sync that runs the stages as Dagster runs, so that the UI shows them."""

    def __init__(
        self, workspace: Workspace, instance: dg.DagsterInstance, progress: Progress, full: bool, allow_empty: bool
    ) -> None:
        super().__init__(workspace, instance, Names(), full, allow_empty)
        self._progress = progress
        self._stages = configured_stages(workspace.settings)
        # All runs share the one workspace, and with it what its clients have learned.
        shared = dg.ResourceDefinition.hardcoded_resource(workspace)
        self._definitions = stage_definitions(
            workspace.settings, self.names, {self.names.workspace: shared}, self.observe, annotates=False
        )
        self._events = Events(workspace, self.names)
        self._over: dict[SourceKind, set[tuple[str, Stage]]] = {}

    def run(self) -> dict[SourceKind, Report]:
        reports = super().run()
        if (error := self._launch(self.names.summary_job)) and not any(report.errors for report in reports.values()):
            next(iter(reports.values())).errors.append(error)
        return reports

    def register(self, discovery: Discovery) -> set[str]:
        super().register(discovery)
        return Statuses(self.instance, self.names, discovery.kind).lacking(self._stages) & discovery.entries.keys()

    def caught_up(self, outcome: Outcome) -> None:
        super().caught_up(outcome)
        self.instance.report_runless_asset_event(self._events.of(outcome))

    def execute(self, kind: SourceKind, keys: Sequence[str]) -> None:
        report = self.reports[kind]
        self._progress.start(kind, len(keys), len(keys) * len(self._stages))
        for run in batches(keys):
            error = self._launch_stages(kind, run)
            is_unfinished = any(key not in report.traced and key not in report.failed for key in run.keys)
            if is_unfinished or (error and report.failed.keys().isdisjoint(run.keys)):
                # The step itself broke, as it does when the store cannot be written. The next batch would too.
                report.errors.append(error or "A run ended early.")
                return
        failures = {key: one for key, one in self.workspace.store.failures(kind).items() if key in report.failed}
        for run in ranges(Statuses(self.instance, self.names, kind).unmarked(failures, self._stages)):
            for key in run.keys:
                del report.failed[key]
            self._launch_stages(kind, run)

    def observe(self, outcome: Outcome) -> None:
        super().observe(outcome)
        over = self._over.setdefault(outcome.kind, set())
        if isinstance(outcome, Failed):
            over.update((outcome.key, stage) for stage in self._stages)
        elif outcome.requested:
            over.add((outcome.key, outcome.stage))
        self._progress.reached(outcome.kind, len(over))

    def _launch_stages(self, kind: SourceKind, run: Run) -> str | None:
        config = run.config(self.names, kind)
        return self._launch(self.names.job(kind), config, partition_key=run.partition, tags=run.tags)

    def _launch(self, job: str, config: dict[str, Any] | None = None, **options: Any) -> str | None:
        """Runs a job, and returns the error if the run fails."""
        quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        result = self._definitions.resolve_job_def(job).execute_in_process(
            (config or {}) | quiet, self.instance, raise_on_error=False, **options
        )
        for evaluation in result.get_asset_check_evaluations():
            if WARNING in evaluation.metadata:
                next(iter(self.reports.values())).notes.append(str(evaluation.metadata[WARNING].value))
        for event in result.get_step_failure_events():
            error = event.step_failure_data.error
            if error and error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
                raise KeyboardInterrupt
            while error and error.cause:
                error = error.cause
            return error.message.strip().split(": ", 1)[-1] if error else "A run failed."
        return None
