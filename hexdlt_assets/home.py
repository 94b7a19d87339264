"""Dagster's home folder, where the command line and the UI share their runs."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock
from sqlalchemy.exc import DBAPIError

from hexdlt.model.errors import HexdltError
from hexdlt.settings import Settings
from hexdlt.store.database import cause_of, make_state_folder


@contextmanager
def dagster_home(settings: Settings) -> Iterator[Path]:
    """Yields Dagster's home folder: DAGSTER_HOME if it is set, or else a folder that hexdlt sets up under `state`.

    A fault of Dagster's storage within the block is raised as a `HexdltError` that explains it.
    """
    given = os.environ.get("DAGSTER_HOME")
    home = Path(given).expanduser().resolve() if given else settings.path(settings.state) / "dagster"
    advice = "" if given else " It holds only the history of runs. If it is damaged, delete it."
    try:
        try:
            if given:
                home.mkdir(parents=True, exist_ok=True)
            else:
                _prepare(home)
        except OSError as error:
            raise HexdltError(f"Dagster's home, {home}, cannot be written: {error.strerror}.") from None
        yield home
    except (DBAPIError, sqlite3.Error) as error:
        raise HexdltError(f"Dagster's storage, set up in {home}, cannot be used: {cause_of(error)}.{advice}") from None
    except yaml.YAMLError:
        raise HexdltError(f"{home / 'dagster.yaml'} is not valid YAML. Correct or delete it.") from None


def _prepare(home: Path) -> None:
    make_state_folder(home.parent)
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            # Dagster never finishes a set-up that was cut short, so the folder is built elsewhere and then renamed.
            draft = home.with_suffix(".draft")
            if draft.exists():
                shutil.rmtree(draft)
            draft.mkdir()
            _configure(draft)
            with dg.DagsterInstance.from_config(str(draft)) as instance:
                instance.get_dynamic_partitions("any")
            draft.rename(home)
        _configure(home)


def _configure(home: Path) -> None:
    file = home / "dagster.yaml"
    # An empty dagster.yaml would turn telemetry on.
    if not file.exists() or not file.stat().st_size:
        file.write_text((files("hexdlt_assets") / "dagster.yaml").read_text())
