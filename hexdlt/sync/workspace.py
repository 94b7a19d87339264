"""The sources, the catalog and the store that the settings describe, for the length of one run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.clients.catalog_loading import build_catalog, listed_tables
from hexdlt.clients.connector import Context
from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.databricks.databricks_api import DatabricksClient
from hexdlt.clients.databricks.unity import UnityCatalog
from hexdlt.clients.databricks.unity_tags import refresh_tags
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.hex.connections import stored_connections
from hexdlt.clients.hex.hex_api import HexClient
from hexdlt.clients.hex.history.history_snapshots import stored_history
from hexdlt.clients.http import Pacing
from hexdlt.clients.openmetadata.directory import Directory
from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.views.view_reader import schemas_in_use
from hexdlt.model.errors import SettingsError
from hexdlt.settings import DatabricksSettings, HexSettings, OpenMetadataSettings, Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.registry import KINDS
from hexdlt.store.column_tags import UNITY_CATALOG, tag_catalogs
from hexdlt.store.documents import Stage
from hexdlt.store.records import Store, open_store


class Clients(NamedTuple):
    """Makes the client of each service. By default, each takes its credentials from the environment."""

    hex: Callable[[HexSettings, Pacing], HexClient] = HexClient
    databricks: Callable[[DatabricksSettings], DatabricksClient] = DatabricksClient
    openmetadata: Callable[[OpenMetadataSettings], OpenMetadataClient] = OpenMetadataClient


class Workspace:
    """The readers, clients and store of one run. Creating it sends no request: each service is called when needed."""

    def __init__(self, settings: Settings, store: Store, clients: Clients | None = None) -> None:
        clients = clients or Clients()
        self.settings = settings
        self.store = store
        databricks = settings.databricks
        self.databricks = clients.databricks(databricks) if databricks.host else None
        self.unity = (
            UnityCatalog(self.databricks, store.snapshots) if self.databricks and databricks.unity_catalog else None
        )
        self.openmetadata = clients.openmetadata(settings.openmetadata) if settings.openmetadata.url else None
        self.directory = Directory(self.openmetadata, store.snapshots) if self.openmetadata else None
        places = {kind: place for kind in KINDS if (place := CONNECTORS[kind].place(settings))}
        folders = Folders([settings.path(one) for one in places.values() if isinstance(one, Path)], settings.base)
        self._context = Context(
            settings, store, folders, clients.hex, self.databricks, self.catalog, lambda: self._catalog_errors
        )
        self.readers = {kind: CONNECTORS[kind].reader(self._context) for kind in places}

    @cached_property
    def listed_tables(self) -> list[Table]:
        return listed_tables(self.settings)

    def catalog(self) -> Catalog:
        """Builds a new catalog from the settings and the store's snapshots, as yet without the sources' definitions."""
        return build_catalog(
            self.settings,
            self.listed_tables,
            reported_connections=stored_connections(self.store.snapshots),
            unity_catalog=self.unity.tables if self.unity else None,
            server=self.directory,
            history=stored_history(self.settings, self.store.snapshots),
        )

    def refresh(self, kind: SourceKind) -> list[str]:
        """Brings a source kind's snapshots up to date, and returns the errors."""
        # All source kinds share the catalogs, so only the first reports on them, and any that was read from them.
        first = min(self.readers, key=lambda one: CONNECTORS[one].follows_others)
        is_affected = kind is first or (CONNECTORS[kind].follows_others and self.store.entries(kind))
        errors = self._catalog_errors if is_affected else []
        return errors + CONNECTORS[kind].refresh(self.readers[kind], self._context)

    @cached_property
    def _catalog_errors(self) -> list[str]:
        """Refreshes the catalogs, once in a run. Tags that cannot be read are no error, as tracing needs none."""
        if self.databricks and UNITY_CATALOG in tag_catalogs(self.settings):
            refresh_tags(self.databricks, self.settings.databricks, self.store.snapshots)
        catalogs = [catalog for catalog in (self.unity, self.directory) if catalog]
        in_use = schemas_in_use(self.settings, self.store) if catalogs else set()
        return [error for catalog in catalogs for error in catalog.refresh(in_use.__contains__)]


def configured_kinds(settings: Settings) -> list[SourceKind]:
    kinds = [kind for kind in KINDS if CONNECTORS[kind].place(settings)]
    if not all(CONNECTORS[kind].follows_others for kind in kinds):
        return kinds
    raise SettingsError(
        "The settings name no source. Set hex.url or hex.folder, databricks.host or databricks.folder, scripts or dbt."
    )


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    with open_store(settings) as store:
        yield Workspace(settings, store)


def configured_stages(settings: Settings) -> list[Stage]:
    return [stage for stage in Stage if stage is not Stage.PUBLISHED or settings.openmetadata.url]
