"""`hexdlt sync`: discovery and materialization in one process, without the UI or the daemon."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import dagster as dg

from hexdlt.clients.catalog_loading import listed_tables
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import Stage
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt.sync.planner import Report
from hexdlt.sync.workspace import Workspace, configured_kinds, configured_stages, open_workspace
from hexdlt_assets.assets import BATCH_SIZE, MAX_SINGLE_RETRIES, batch_config
from hexdlt_assets.build import observed_definitions
from hexdlt_assets.events import event_for
from hexdlt_assets.home import dagster_home
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import PartitionedSync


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
        self._definitions = observed_definitions(workspace.settings, self.names, shared, self.observe)
        self._over: dict[SourceKind, set[tuple[str, Stage]]] = {}

    def caught_up(self, outcome: Outcome) -> None:
        super().caught_up(outcome)
        self.instance.report_runless_asset_event(event_for(outcome, self.names))

    def execute(self, kind: SourceKind, keys: Sequence[str]) -> None:
        report = self.reports[kind]
        failed_before = self.workspace.store.failures(kind)
        self._progress.start(kind, len(keys), len(keys) * len(self._stages))
        for start in range(0, len(keys), BATCH_SIZE):
            batch = list(keys[start : start + BATCH_SIZE])
            error = self._launch(kind, batch)
            is_unfinished = any(key not in report.traced and key not in report.failed for key in batch)
            if is_unfinished or (error and report.failed.keys().isdisjoint(batch)):
                # The step itself broke, as it does when the store cannot be written. The next batch would too.
                report.errors.append(error or "A run ended early.")
                return
        for key in [key for key in keys if key in report.failed and key not in failed_before][:MAX_SINGLE_RETRIES]:
            del report.failed[key]
            self._launch(kind, (), key)

    def observe(self, outcome: Outcome) -> None:
        super().observe(outcome)
        over = self._over.setdefault(outcome.kind, set())
        if isinstance(outcome, Failed):
            over.update((outcome.key, stage) for stage in self._stages)
        elif outcome.requested:
            over.add((outcome.key, outcome.stage))
        self._progress.reached(outcome.kind, len(over))

    def _launch(self, kind: SourceKind, keys: Sequence[str], partition: str | None = None) -> str | None:
        """Runs a batch of keys, or a single partition, and returns the error if the run fails."""
        result = self._definitions.resolve_job_def(self.names.job(kind)).execute_in_process(
            instance=self.instance,
            partition_key=partition,
            raise_on_error=False,
            run_config=batch_config(self.names, kind, keys)
            | {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )
        for event in result.get_step_failure_events():
            error = event.step_failure_data.error
            if error and error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
                raise KeyboardInterrupt
            while error and error.cause:
                error = error.cause
            return error.message.strip().split(": ", 1)[-1] if error else "A run failed."
        return None
