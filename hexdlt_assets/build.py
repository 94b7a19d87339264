"""Gathers the assets and jobs. It reads no source and opens no store."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import dagster as dg

from hexdlt.settings import Settings, load_settings
from hexdlt.sync.outcomes import Outcome
from hexdlt.sync.workspace import Opener, configured_sides, configured_stages, open_workspace
from hexdlt_assets.assets import stage_assets
from hexdlt_assets.jobs import discovery_job
from hexdlt_assets.naming import Names
from hexdlt_assets.sensors import batch_sensor, schedules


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
        loaded, Names.under(key_prefix), partial(open_workspace, loaded), lambda outcome: None, executor
    )


def observed_definitions(
    settings: Settings,
    names: Names,
    opener: Opener,
    observe: Callable[[Outcome], None],
    executor: dg.ExecutorDefinition | None = None,
) -> dg.Definitions:
    """`opener` gives each step its workspace. `observe` is told of each outcome, in the process that runs the step."""
    assets = {
        side: stage_assets(opener, side, configured_stages(settings), names, observe)
        for side in configured_sides(settings)
    }
    jobs = [
        # A process for each step would cost a second, and there is only one step.
        dg.define_asset_job(
            names.job(side),
            [stages],
            description=f"Reads and traces {side.noun}s.",
            executor_def=executor or dg.in_process_executor,
        )
        for side, stages in assets.items()
    ]
    discovery = discovery_job(opener, names)
    return dg.Definitions(
        assets=list(assets.values()),
        jobs=[discovery, *jobs],
        schedules=schedules(settings.schedules, discovery, names),
        sensors=[batch_sensor(settings, dict(zip(assets, jobs, strict=True)), names)],
    )
