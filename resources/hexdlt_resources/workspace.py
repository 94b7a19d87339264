"""The sources and the store that the settings describe, for the length of one run."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from hexdlt.errors import SettingsError
from hexdlt_resources.folders.files import Folders
from hexdlt_resources.folders.hex_exports import HexFolder
from hexdlt_resources.folders.pipelines import PipelineFolder
from hexdlt_resources.settings import Settings
from hexdlt_resources.sources import Side, Source
from hexdlt_resources.store.database import Database, sqlite_file, store_url
from hexdlt_resources.store.records import Store


@dataclass(frozen=True, slots=True)
class Workspace:
    settings: Settings
    store: Store
    sources: dict[Side, Source[Any]]


def configured_sides(settings: Settings) -> list[Side]:
    if settings.hex.url or settings.databricks.host or settings.openmetadata.url:
        raise SettingsError("This hexdlt reads folders only. Remove hex.url, databricks.host and openmetadata.url.")
    folders = {Side.DLT: settings.databricks.folder, Side.HEX: settings.hex.folder}
    if not any(folders.values()):
        raise SettingsError("The settings name no source. Set hex.folder, databricks.folder, or both.")
    return [side for side, folder in folders.items() if folder]


@contextmanager
def open_workspace(settings: Settings, create: bool = True) -> Iterator[Workspace]:
    """Without `create`, an empty store that is thrown away stands in for a missing one."""
    url = store_url(settings)
    with ExitStack() as stack:
        if not create and (file := sqlite_file(url)) and not file.exists():
            url = url.set(database=f"{stack.enter_context(TemporaryDirectory())}/store.db")
        yield Workspace(settings, Store(stack.enter_context(closing(Database(url)))), _sources(settings))


def _sources(settings: Settings) -> dict[Side, Source[Any]]:
    folders = Folders([settings.path(f) for f in (settings.hex.folder, settings.databricks.folder) if f], settings.base)
    sources: dict[Side, Source[Any]] = {}
    if settings.databricks.folder:
        sources[Side.DLT] = PipelineFolder(folders, [settings.path(settings.databricks.folder)], settings.databricks)
    if settings.hex.folder:
        sources[Side.HEX] = HexFolder(folders, [settings.path(settings.hex.folder)])
    return sources
