"""Turns each configured history into table names by project, and keeps those in the store."""

from collections.abc import Iterator
from functools import cache

from hexdlt.catalog.resolution import Catalog
from hexdlt.clients.hex.connections import stored_connections
from hexdlt.clients.hex.history.saved_history import saved_queries
from hexdlt.clients.hex.history.warehouses import history_url, logged_queries, platform_of
from hexdlt.model.keys import content_hash
from hexdlt.model.names import Connection, TableName
from hexdlt.settings import HistorySettings, Settings
from hexdlt.sources.hex.query_history import MARKER, REDACTED, tables_by_project
from hexdlt.sources.listing import ReadError
from hexdlt.store.snapshots import Snapshots

History = dict[str, list[TableName]]


def read_history(history: HistorySettings, settings: Settings, catalog: Catalog, snapshots: Snapshots) -> History:
    queries: Iterator[str]
    if history.file:
        queries, platform = saved_queries(settings.path(history.file), history.days), None
    else:
        url = history_url(history)
        queries, platform = logged_queries(url, history), platform_of(url)
    ids = {connection.name: connection.id for connection in stored_connections(snapshots)}

    @cache
    def connection_of(in_comment: str | None) -> Connection:
        key = history.connection or in_comment
        return catalog.connection(Connection(ids.get(key, key), type=history.type or platform))

    if history.connection and not connection_of(None).type:
        raise ReadError(
            f"History names connection {history.connection}, whose type is not known. Check the name, or set type."
        )
    return {
        project: sorted(names, key=str)
        for project, names in sorted(tables_by_project(_legible(queries), connection_of).items())
    }


def _legible(queries: Iterator[str]) -> Iterator[str]:
    """Passes the queries on, then raises `ReadError` if some were redacted and none was Hex's.

    Otherwise a history that is withheld would look like an empty one.
    """
    has_redacted = has_hexs = False
    for query in queries:
        has_redacted, has_hexs = has_redacted or query == REDACTED, has_hexs or MARKER in query
        yield query
    if has_redacted and not has_hexs:
        raise ReadError(
            f"The query history shows {REDACTED} in place of queries. "
            "Read it as a member of the account group databricks_pii_access."
        )


def refresh_history(settings: Settings, catalog: Catalog, snapshots: Snapshots) -> list[str]:
    """Reads and stores each configured history, and returns the errors. A history that fails keeps its snapshot."""
    errors = []
    for history in settings.hex.history:
        try:
            snapshots.put(_snapshot(history), read_history(history, settings, catalog, snapshots), History)
        except ReadError as error:
            errors.append(str(error))
    return errors


def stored_history(settings: Settings, snapshots: Snapshots) -> History:
    merged: dict[str, set[TableName]] = {}
    for history in settings.hex.history:
        for project, names in (snapshots.get(_snapshot(history), History) or {}).items():
            merged.setdefault(project, set()).update(names)
    return {project: sorted(names, key=str) for project, names in merged.items()}


def _snapshot(history: HistorySettings) -> str:
    return "history/" + content_hash(
        f"{history.file} {history.url} {history.url_variable} {history.region} {history.connection}"
    )
