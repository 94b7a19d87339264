"""Gathers the Dagster definitions. Building them reads no source and opens no store."""

from collections.abc import Callable, Sequence
from pathlib import Path

import dagster as dg

from hexdlt.settings import Settings, load_settings
from hexdlt.sync.outcomes import Outcome
from hexdlt.sync.workspace import configured_kinds, configured_stages
from hexdlt_assets.assets import stage_assets
from hexdlt_assets.jobs import discovery_job
from hexdlt_assets.naming import Names
from hexdlt_assets.schedules import schedules
from hexdlt_assets.sensors import batch_sensor
from hexdlt_resources.workspace_resource import workspace_resource


def build_definitions(
    settings: Settings | Path | str,
    key_prefix: str | Sequence[str] | None = None,
    executor: dg.ExecutorDefinition | None = None,
) -> dg.Definitions:
    """hexdlt's assets, jobs, schedules and sensor, to load alone or to merge with `Definitions.merge`.

    Args:
        settings: The settings, or the path of their file.
        key_prefix: Goes in front of every asset key, and of the names of jobs and partitions.
        executor: Runs the batches of hexdlt's own jobs, such as on Celery. By default each runs in its run's process.
    """
    loaded = settings if isinstance(settings, Settings) else load_settings(settings)
    return observed_definitions(
        loaded, Names.under(key_prefix), workspace_resource(loaded), lambda outcome: None, executor
    )


def observed_definitions(
    settings: Settings,
    names: Names,
    workspace: dg.ResourceDefinition,
    observe: Callable[[Outcome], None],
    executor: dg.ExecutorDefinition | None = None,
) -> dg.Definitions:
    """Builds the definitions with a callback, `observe`, which gets each outcome in the process that runs the step."""
    assets = {
        kind: stage_assets(workspace, kind, configured_stages(settings), names, observe)
        for kind in configured_kinds(settings)
    }
    jobs = [
        # A process for each step would cost a second, and there is only one step.
        dg.define_asset_job(
            names.job(kind),
            [stages],
            description=f"Reads and traces {kind.noun}s.",
            executor_def=executor or dg.in_process_executor,
        )
        for kind, stages in assets.items()
    ]
    discovery = discovery_job(workspace, names)
    return dg.Definitions(
        assets=list(assets.values()),
        jobs=[discovery, *jobs],
        schedules=schedules(settings.schedules, discovery, names),
        sensors=[batch_sensor(settings, dict(zip(assets, jobs, strict=True)), discovery, names)],
    )
