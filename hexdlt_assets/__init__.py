"""hexdlt as Dagster assets."""

from hexdlt_assets.building import build_definitions
from hexdlt_resources.settings import Settings, load_settings

__all__ = ["Settings", "build_definitions", "load_settings"]
