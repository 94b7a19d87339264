"""What connects a kind of source to the places that it is read from. `connectors` has one for each kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hexdlt.catalog.resolution import Catalog
from hexdlt.clients.folders.walking import Folders
from hexdlt.settings import Settings
from hexdlt.sources.listing import Reader

if TYPE_CHECKING:
    from hexdlt.clients.databricks.databricks_api import DatabricksClient
    from hexdlt.store.records import Store


class Context(NamedTuple):
    """What all connectors share during one run."""

    settings: Settings
    store: "Store"
    folders: Folders
    databricks: "DatabricksClient | None"
    catalog: Callable[[], Catalog]


class Connector(ABC):
    """`trace` loads every connector and needs no service, so each imports its service's client where it uses it."""

    @abstractmethod
    def place(self, settings: Settings) -> Path | str | None:
        """The folder or the address that the settings name for this kind, if any."""

    @abstractmethod
    def reader(self, context: Context) -> Reader[Any]:
        """For `sync`. It reads from `place`, and making it must cost no request."""

    @abstractmethod
    def path_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        """For `trace` and the questions. It finds this kind's files among all that `folders` hold."""

    def refresh(self, reader: Reader[Any], context: Context) -> list[str]:
        """Brings up to date what analysis needs beside the source, and returns what went wrong."""
        return []

    def requested(self, settings: Settings, store: "Store") -> set[str]:
        """The keys that the stored analyses ask the next listing to include. A sync lists again when they grow."""
        return set()
