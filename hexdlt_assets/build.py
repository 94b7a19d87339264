"""Gathers the Dagster definitions. Building them reads no source, and opens the store only for external assets."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from hexdlt.settings import Settings, load_settings
from hexdlt.store.database import StoreError
from hexdlt.sync.outcomes import Outcome
from hexdlt.sync.overviews import stored_profiles
from hexdlt.sync.workspace import configured_kinds, configured_stages
from hexdlt_assets import external_assets as external
from hexdlt_assets.assets import known_tables, stage_assets
from hexdlt_assets.jobs import discovery_job
from hexdlt_assets.loading import StageLoader
from hexdlt_assets.naming import Names
from hexdlt_assets.schedules import schedules
from hexdlt_assets.sensors import batch_sensor
from hexdlt_assets.summaries import summary_assets
from hexdlt_resources import DatabricksResource, HexResource, OpenMetadataResource, StoreResource
from hexdlt_resources.workspace_resource import Services, workspace_resource

_log = logging.getLogger(__name__)


def build_definitions(
    settings: Settings | Path | str,
    key_prefix: str | Sequence[str] | None = None,
    executor: dg.ExecutorDefinition | None = None,
    *,
    hex: HexResource | None = None,
    databricks: DatabricksResource | None = None,
    openmetadata: OpenMetadataResource | None = None,
    store: StoreResource | None = None,
    external_assets: bool = False,
    map_asset: Callable[[dg.AssetSpec], dg.AssetSpec | dg.AssetKey] | None = None,
) -> dg.Definitions:
    """hexdlt's assets, checks, resources, jobs, schedules and sensor, to load alone or to merge with a team's own.

    Args:
        settings: The settings, or the path of their file.
        key_prefix: Goes in front of every asset key, and of the names of jobs, resources and partitions.
        executor: Runs the batches of hexdlt's own jobs, such as on Celery. By default each runs in its run's process.
        hex: Gives Hex's address or token, in place of those in the settings and the environment.
        databricks: The same for Databricks.
        openmetadata: The same for OpenMetadata.
        store: The same for the store.
        external_assets: Whether each table and app in the store is an asset too.
        map_asset: Is given each of those assets. It returns the asset to define, or the key of a team's own asset that
            stands for it. Giving this turns `external_assets` on.
    """
    given = settings if isinstance(settings, Settings) else load_settings(settings)
    services = Services(
        hex or HexResource.of(given),
        databricks or DatabricksResource.of(given),
        openmetadata or OpenMetadataResource.of(given),
        store or StoreResource(),
    )
    settings, names = services.applied_to(given), Names.under(key_prefix)
    defined = {names.of(name): resource for name, resource in services._asdict().items()}
    resources = {**defined, names.workspace: workspace_resource(settings, defined)}
    own = stage_definitions(settings, names, resources, lambda outcome: None, executor)
    loaded, specs = _external_assets(settings, names, map_asset) if external_assets or map_asset else (None, [])
    discovery = discovery_job(resources, names)
    automation = dg.Definitions(
        assets=specs,
        jobs=[discovery],
        schedules=schedules(settings.schedules, discovery, names),
        sensors=[batch_sensor(settings, [*(own.jobs or ()), discovery], names, loaded)],
    )
    return dg.Definitions.merge(own, automation)


def stage_definitions(
    settings: Settings,
    names: Names,
    resources: Mapping[str, Any],
    observe: Callable[[Outcome], None],
    executor: dg.ExecutorDefinition | None = None,
    annotates: bool = True,
) -> dg.Definitions:
    """Defines the stages, the summaries and their jobs. `observe` gets each outcome, in the process of its step.

    With `annotates`, the summaries' step also runs the last step of a sync.
    """
    kinds, present = configured_kinds(settings), configured_stages(settings)
    loader = dg.IOManagerDefinition.hardcoded_io_manager(StageLoader(settings), "Loads a stage from hexdlt's store.")
    tables = known_tables(kinds, names)
    stages = {kind: stage_assets(kind, present, tables, names, resources, observe) for kind in kinds}
    summaries = summary_assets(settings, names, tables, annotates)
    # A process for each step would cost a second, and each job has only one step.
    jobs = [
        dg.define_asset_job(
            names.job(kind),
            # A team's own checks are left out, since the sensor's runs have no partitions to give them.
            dg.AssetSelection.assets(assets).without_checks(),
            description=f"Reads and traces {kind.noun}s. A backfill of this job counts a run's partitions as one. "
            "To have each counted by itself, launch the backfill from the assets.",
            executor_def=executor or dg.in_process_executor,
        )
        for kind, assets in stages.items()
    ]
    summary = dg.define_asset_job(
        names.summary_job,
        [summaries],
        description="Sums up the health of every source, and publishes suggested tags and views.",
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        [*stages.values(), summaries, *tables],
        jobs=[*jobs, summary],
        resources={**resources, names.io_manager: loader},
    )


def _external_assets(
    settings: Settings, names: Names, map_asset: external.MapAsset | None
) -> tuple[str, list[dg.AssetSpec]]:
    """Returns the assets with the digest of what they were made from."""
    try:
        digest, profiles = stored_profiles(settings)
    except StoreError as error:
        # A location that does not load runs nothing, and so could not report the fault either.
        _log.warning("The tables and apps are not shown as assets. %s", error)
        return "", []
    return digest, external.external_assets(profiles, names, map_asset)
