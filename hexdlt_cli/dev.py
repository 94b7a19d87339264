"""`hexdlt dev`: hands the process over to Dagster's own development server."""

import os
import sys
from pathlib import Path

from hexdlt.settings import Settings
from hexdlt.sync.workspace import configured_kinds
from hexdlt_assets.home import dagster_home
from hexdlt_assets.reloading import LOCATION_VARIABLE

_HOST = "127.0.0.1"
_MODULE = "hexdlt_assets.definitions"


def run_dev(settings: Settings, file: Path, port: int) -> None:
    configured_kinds(settings)
    with dagster_home(settings) as home:
        environment = os.environ | {"DAGSTER_HOME": str(home), "HEXDLT_CONFIG": str(file.absolute())}
    environment[LOCATION_VARIABLE] = f"http://{_HOST}:{port}/locations/{_MODULE}"
    # From the home folder, so that Dagster does not warn of a dagster.yaml that it finds here and ignores.
    os.chdir(environment["DAGSTER_HOME"])
    command = [sys.executable, "-m", "dagster", "dev", "--module-name", _MODULE]
    os.execve(sys.executable, [*command, "--host", _HOST, "--port", str(port)], environment)
