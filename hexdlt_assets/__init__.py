"""hexdlt as Dagster assets."""

from hexdlt.settings import Settings, load_settings
from hexdlt_assets.build import build_definitions

__all__ = ["Settings", "build_definitions", "load_settings"]
