"""Dagster's home folder, where the command line and the UI share their runs."""

import os
from importlib.resources import files
from pathlib import Path

from hexdlt.errors import HexdltError
from hexdlt_resources.settings import Settings


def dagster_home(settings: Settings) -> Path:
    """DAGSTER_HOME as it is, else a folder of our own under `state`."""
    own = os.environ.get("DAGSTER_HOME")
    home = Path(own).expanduser().resolve() if own else settings.path(settings.state) / "dagster"
    try:
        home.mkdir(parents=True, exist_ok=True)
        if not own and not (home / "dagster.yaml").exists():
            (home / "dagster.yaml").write_text((files("hexdlt_assets") / "dagster.yaml").read_text())
    except OSError as error:
        raise HexdltError(f"Dagster's home, {home}, cannot be written: {error.strerror}.") from None
    return home
