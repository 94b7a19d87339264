"""The code location of a plain `dagster dev`: your own settings if you have any, else the example's."""

import os
from pathlib import Path

from hexdlt_assets import build_definitions

own = Path(os.environ.get("HEXDLT_CONFIG") or "hexdlt.yaml")
settings = own if "HEXDLT_CONFIG" in os.environ or own.exists() else Path(__file__).with_name(own.name)
defs = build_definitions(settings, external_assets=True)
