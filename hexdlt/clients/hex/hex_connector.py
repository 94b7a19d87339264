"""Reads Hex projects from a workspace, or from a folder of exports."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexdlt.catalog.components import pinned_id
from hexdlt.clients.connector import Connector, Context
from hexdlt.clients.folders.hex_folder import HexFolder
from hexdlt.clients.folders.walking import Folders
from hexdlt.model.keys import safe_key
from hexdlt.settings import Settings
from hexdlt.sources.listing import Reader

if TYPE_CHECKING:
    from hexdlt.store.records import Store


class HexConnector(Connector):
    def place(self, settings: Settings) -> Path | str | None:
        return settings.hex.url or settings.hex.folder

    def reader(self, context: Context) -> Reader[Any]:
        from hexdlt.clients.hex.hex_reader import HexWorkspace

        settings = context.settings
        if settings.hex.url:
            return HexWorkspace(settings.hex, context.store, context.hex_client)
        return HexFolder(context.folders, [settings.path(settings.hex.folder or Path())])

    def path_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        return HexFolder(folders, folders.roots)

    def refresh(self, reader: Reader[Any], context: Context) -> list[str]:
        from hexdlt.clients.hex.hex_reader import HexWorkspace
        from hexdlt.clients.hex.history.history_snapshots import refresh_history

        failure = reader.connections.failure if isinstance(reader, HexWorkspace) else None
        # A token may never have this scope. That should fail only the projects that need it, and not every run.
        errors = [f"Hex's connections cannot be read. {failure}"] if failure and failure.status != 403 else []
        if context.settings.hex.history:
            errors += refresh_history(context.settings, context.catalog(), context.store.snapshots)
        return errors

    def requested(self, settings: Settings, store: "Store") -> set[str]:
        """Returns the keys of the component versions that projects import.

        Only a project's analysis shows which versions it imports, and those versions may import others in turn.
        """
        from hexdlt.clients.hex.hex_reader import pins_asked_for

        return {safe_key(pinned_id(*pin)) for pin in pins_asked_for(store)} if settings.hex.url else set()
