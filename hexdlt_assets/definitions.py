"""The code location that `dagster dev` loads. HEXDLT_CONFIG names the settings, if not ./hexdlt.yaml."""

import os

from hexdlt.settings import DEFAULT_FILE
from hexdlt_assets import build_definitions, load_settings

defs = build_definitions(load_settings(os.environ.get("HEXDLT_CONFIG") or DEFAULT_FILE), external_assets=True)
