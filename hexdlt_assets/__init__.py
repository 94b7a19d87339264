"""Runs hexdlt's sync in Dagster: its assets, jobs, schedules and sensor. `build_definitions` gathers them."""

from hexdlt.settings import Settings, load_settings
from hexdlt_assets.build import build_definitions

__all__ = ["Settings", "build_definitions", "load_settings"]
