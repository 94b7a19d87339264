"""Discovery and materialization in one process, without the UI or the daemon."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

import dagster as dg

from hexdlt.clients.catalog_loading import listed_tables
from hexdlt.clients.hex.hex_reader import pins_asked_for
from hexdlt.settings import Settings
from hexdlt.sources.listing import ReadError, Side
from hexdlt.store.documents import Stage
from hexdlt.sync.discovery import outdated
from hexdlt.sync.openmetadata.publisher import Published
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt.sync.planner import catch_up
from hexdlt.sync.workspace import Workspace, configured_sides, configured_stages, open_workspace
from hexdlt_assets.assets import BATCH_SIZE, MAX_SINGLE_RETRIES, batch_config
from hexdlt_assets.build import observed_definitions
from hexdlt_assets.events import event_for
from hexdlt_assets.home import dagster_home
from hexdlt_assets.jobs import DiscoveryConfig, discover_and_register
from hexdlt_assets.naming import Names


class Progress(Protocol):
    def start(self, side: Side, keys: int, total: int) -> None: ...

    def reached(self, side: Side, stage_count: int) -> None:
        """How many stages, over all of the side's keys, are over."""


@dataclass(slots=True)
class SideReport:
    total: int = 0
    retired: int = 0
    traced: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    writes: int = 0
    notes: set[str] = field(default_factory=set)


def sync(
    settings: Settings, progress: Progress, full: bool = False, allow_empty: bool = False
) -> dict[Side, SideReport]:
    reports = {side: SideReport() for side in configured_sides(settings)}
    # A catalog that cannot be read is bad settings, and better said once than for every batch.
    listed_tables(settings)
    with open_workspace(settings) as workspace, _instance(workspace) as instance:
        pins = pins_asked_for(workspace.store) if settings.hex.url else ()
        run = _Sync(workspace, instance, progress, reports).run
        run(DiscoveryConfig(full=full, allow_empty=allow_empty))
        # Only a project's analysis shows which versions of components it imports, and those may import others.
        while (
            settings.hex.url
            and not reports[Side.HEX].errors
            and not set(now := pins_asked_for(workspace.store)) <= set(pins)
        ):
            pins = [*pins, *now]
            run(DiscoveryConfig(), [Side.HEX])
    return reports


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


class _Sync:
    def __init__(
        self, workspace: Workspace, instance: dg.DagsterInstance, progress: Progress, reports: dict[Side, SideReport]
    ) -> None:
        self._workspace = workspace
        self._instance = instance
        self._progress = progress
        self._reports = reports
        self._names = Names()
        self._stages = configured_stages(workspace.settings)
        # All runs share the one workspace, and with it what its clients have learned.
        self._definitions = observed_definitions(
            workspace.settings, self._names, lambda: nullcontext(workspace), self._observe
        )
        self._over: dict[Side, set[tuple[str, Stage]]] = {side: set() for side in Side}

    def run(self, config: DiscoveryConfig, sides: Sequence[Side] = ()) -> None:
        # Both are listed first, so that nothing is traced against a table that is about to be retired.
        new = {side: self._discover(side, config) for side in sides or self._reports}
        store = self._workspace.store
        try:
            for outcome in catch_up(self._workspace, config.full):
                self._observe(outcome)
                self._instance.report_runless_asset_event(event_for(outcome, self._names))
        except ReadError as error:
            next(iter(self._reports.values())).errors.append(str(error))
            return
        for side, keys in new.items():
            publishes = Stage.PUBLISHED in self._stages
            if keys is not None and (due := sorted({*keys, *outdated(store, side, store.entries(side), publishes)})):
                self._materialize(side, due)

    def _discover(self, side: Side, config: DiscoveryConfig) -> set[str] | None:
        """The keys that are new to Dagster, or None if the source cannot be listed."""
        report = self._reports[side]
        known = set(self._instance.get_dynamic_partitions(self._names.partitions(side)))
        try:
            discovery = discover_and_register(self._workspace, side, self._instance, self._names, config)
        except ReadError as error:
            report.total = len(self._workspace.store.entries(side))
            report.errors.append(str(error))
            return None
        report.total, report.retired = len(discovery.entries), report.retired + len(discovery.retired)
        report.errors += discovery.errors
        report.notes.update(discovery.notes)
        listed = {entry.key for entry in discovery.listing.entries}
        # A partition that is new to Dagster is run even if the store is current, or it would show as missing.
        return listed - known

    def _materialize(self, side: Side, keys: Sequence[str]) -> None:
        report = self._reports[side]
        failed_before = self._workspace.store.failures(side)
        self._progress.start(side, len(keys), len(keys) * len(self._stages))
        for start in range(0, len(keys), BATCH_SIZE):
            batch = list(keys[start : start + BATCH_SIZE])
            error = self._run(side, batch)
            if (error and report.failed.keys().isdisjoint(batch)) or any(
                k not in report.traced and k not in report.failed for k in batch
            ):
                # The step itself broke, as it does when the store cannot be written. The next would too.
                report.errors.append(error or "A run ended early.")
                return
        for key in [key for key in keys if key in report.failed and key not in failed_before][:MAX_SINGLE_RETRIES]:
            del report.failed[key]
            self._run(side, (), key)

    def _run(self, side: Side, keys: Sequence[str], partition: str | None = None) -> str | None:
        """Returns the error of a run that fails."""
        result = self._definitions.resolve_job_def(self._names.job(side)).execute_in_process(
            instance=self._instance,
            partition_key=partition,
            raise_on_error=False,
            run_config=batch_config(self._names, side, keys)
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

    def _observe(self, outcome: Outcome) -> None:
        report = self._reports.get(outcome.side, SideReport())
        over = self._over[outcome.side]
        if isinstance(outcome, Failed):
            report.failed.setdefault(outcome.key, outcome.failure.message)
            over.update((outcome.key, stage) for stage in self._stages)
        else:
            if outcome.stage is Stage.EDGES:
                report.traced.add(outcome.key)
            if isinstance(outcome.result, Published):
                report.writes += len(outcome.result.changes)
                report.notes.update(outcome.result.notes)
            if outcome.requested:
                over.add((outcome.key, outcome.stage))
        self._progress.reached(outcome.side, len(over))
