"""The interface between a source kind and the places that it is read from. `connectors` lists the implementations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hexdlt.catalog.resolution import Catalog
from hexdlt.clients.folders.walking import Folders
from hexdlt.settings import HexSettings, Settings
from hexdlt.sources.kind import Source
from hexdlt.sources.listing import Reader

if TYPE_CHECKING:
    from hexdlt.clients.databricks.databricks_api import DatabricksClient
    from hexdlt.clients.hex.hex_api import HexClient
    from hexdlt.clients.http import Pacing
    from hexdlt.store.records import Store


class Context(NamedTuple):
    """What all connectors share during one run."""

    settings: Settings
    store: "Store"
    folders: Folders
    hex_client: "Callable[[HexSettings, Pacing], HexClient]"
    databricks: "DatabricksClient | None"
    catalog: Callable[[], Catalog]
    refresh_catalogs: Callable[[], object] = tuple
    """Lists again the schemas of Unity Catalog and OpenMetadata that are in use, unless this run has done so."""


class Connector(ABC):
    """Makes the readers for one source kind.

    `trace` loads every connector and needs no service, so a connector imports its service's client only where used.
    """

    follows_others = False
    """Whether it lists only what other sources lead to, from the store's snapshots.

    Nobody asked for such a kind, so it goes unmentioned while it is empty, and whatever it no longer lists is retired.
    """

    @abstractmethod
    def place(self, settings: Settings) -> Path | str | None:
        """Returns the folder or the address that the settings name for this source kind, if any."""

    def folders(self, settings: Settings) -> list[Path]:
        """Returns the folders in which `sync` accounts for every file that might hold lineage."""
        place = self.place(settings)
        return [settings.path(place)] if isinstance(place, Path) else []

    @abstractmethod
    def reader(self, context: Context) -> Reader[Any]:
        """Makes the reader that `sync` uses, which reads from `place`. Making it must send no request."""

    @abstractmethod
    def path_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        """Makes the reader that `trace` and the queries use, which finds this source kind's files in `folders`."""

    def later_reader(self, folders: Folders, settings: Settings, earlier: Sequence[Source]) -> Reader[Any]:
        """Makes the `path_reader` for a later version of the `earlier` sources, which keeps their keys if it can."""
        return self.path_reader(folders, settings)

    def bundle_reader(self, folders: Folders, settings: Settings) -> Reader[Any] | None:
        """Makes a reader of only what the bundles in `folders` declare, if a bundle can declare this source kind."""
        return None

    def refresh(self, reader: Reader[Any], context: Context) -> list[str]:
        """Refreshes the snapshots that analysis needs besides the sources, and returns the errors."""
        return []

    def requested(self, settings: Settings, store: "Store") -> set[str]:
        """Returns the keys that the stored analyses want in the next listing. A sync lists again when these grow."""
        return set()
