"""The sources, the catalog and the store that the settings describe, for the length of one run."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from typing import Any

from hexdlt.catalog.lookups import subjects
from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.clients.catalog_loading import build_catalog, listed_tables
from hexdlt.clients.databricks.databricks_api import DatabricksClient
from hexdlt.clients.databricks.databricks_reader import DatabricksWorkspace
from hexdlt.clients.databricks.unity import UnityCatalog
from hexdlt.clients.databricks.updates import RunReader
from hexdlt.clients.folders.hex_folder import HexFolder
from hexdlt.clients.folders.pipeline_folder import PipelineFolder
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.hex.connections import stored_connections
from hexdlt.clients.hex.hex_reader import HexWorkspace
from hexdlt.clients.history.history_snapshots import refresh_history, stored_history
from hexdlt.clients.openmetadata.directory import Directory
from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.model.errors import SettingsError
from hexdlt.model.names import Prefix, TableName, split_name
from hexdlt.settings import Settings
from hexdlt.sources.listing import Side, Source
from hexdlt.store.database import Database, store_url
from hexdlt.store.documents import Stage
from hexdlt.store.records import Store


class Workspace:
    """Making one costs no request. Each service is first called when something is asked of it."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.store = store
        hex_, databricks = settings.hex, settings.databricks
        self.databricks = DatabricksClient(databricks) if databricks.host else None
        self.unity = (
            UnityCatalog(self.databricks, store.snapshots) if self.databricks and databricks.unity_catalog else None
        )
        self.openmetadata = OpenMetadataClient(settings.openmetadata) if settings.openmetadata.url else None
        self.directory = Directory(self.openmetadata, store.snapshots) if self.openmetadata else None
        folders = Folders(
            [settings.path(folder) for folder in (hex_.folder, databricks.folder) if folder], settings.base
        )
        self.sources: dict[Side, Source[Any]] = {}
        if self.databricks:
            shows_runs = self.openmetadata is not None and not settings.openmetadata.lineage_only
            runs = RunReader(self.databricks, store, reads_log=shows_runs)
            self.sources[Side.DLT] = DatabricksWorkspace(databricks, self.databricks, runs)
        elif databricks.folder:
            self.sources[Side.DLT] = PipelineFolder(folders, [settings.path(databricks.folder)], databricks)
        if hex_.url:
            self.sources[Side.HEX] = HexWorkspace(hex_, store)
        elif hex_.folder:
            self.sources[Side.HEX] = HexFolder(folders, [settings.path(hex_.folder)])

    @cached_property
    def listed_tables(self) -> list[Table]:
        return listed_tables(self.settings)

    def catalog(self) -> Catalog:
        """From the settings and the store's snapshots. Nothing is defined in it yet."""
        return build_catalog(
            self.settings,
            self.listed_tables,
            reported_connections=stored_connections(self.store.snapshots),
            unity_catalog=self.unity.tables if self.unity else None,
            server=self.directory,
            history=stored_history(self.settings, self.store.snapshots),
        )

    def refresh(self, side: Side) -> list[str]:
        """Brings a side's snapshots up to date, and returns what went wrong."""
        # The first side does it for both.
        errors = self._refresh_catalogs() if side is next(iter(self.sources)) else []
        if side is Side.DLT:
            return errors
        source = self.sources[side]
        failure = source.connections.failure if isinstance(source, HexWorkspace) else None
        # A token may lack this scope for good. That fails the projects that need it, and not every run.
        errors += [f"Hex's connections cannot be read. {failure}"] if failure and failure.status != 403 else []
        return errors + (
            refresh_history(self.settings, self.catalog(), self.store.snapshots) if self.settings.hex.history else []
        )

    def _refresh_catalogs(self) -> list[str]:
        catalogs = [catalog for catalog in (self.unity, self.directory) if catalog]
        names = subjects(self.store.questions(), "find", "place") if catalogs else ()
        prefixes = (Prefix(*split_name(prefix)).schema for prefix in self.settings.catalog.prefixes)
        in_use = {schema.lower() for schema in (*(TableName(*name).schema for name in names), *prefixes) if schema}
        return [error for catalog in catalogs for error in catalog.refresh(in_use.__contains__)]


Opener = Callable[[], AbstractContextManager[Workspace]]


def configured_sides(settings: Settings) -> list[Side]:
    places = {
        Side.DLT: settings.databricks.folder or settings.databricks.host,
        Side.HEX: settings.hex.folder or settings.hex.url,
    }
    if not any(places.values()):
        raise SettingsError(
            "The settings name no source. Set hex.url or hex.folder, databricks.host or databricks.folder."
        )
    return [side for side, place in places.items() if place]


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    with closing(Database(store_url(settings))) as database:
        yield Workspace(settings, Store(database))


def configured_stages(settings: Settings) -> list[Stage]:
    return [stage for stage in Stage if stage is not Stage.PUBLISHED or settings.openmetadata.url]
