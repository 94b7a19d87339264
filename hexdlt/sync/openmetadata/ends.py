"""Answers an edge plan's questions about the entities at the ends of edges. Each is fetched once at most, on demand."""

from collections.abc import Iterator, Mapping
from functools import cache

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.wanted import DASHBOARD, MODEL, End, Json

_WITH_COLUMNS = ("table", MODEL, DASHBOARD)


class ServerEnds:
    def __init__(self, client: OpenMetadataClient, written: Mapping[str, Json | None]) -> None:
        self._client = client
        self._written = written
        self._entity = cache(self._fetch)
        self._names = cache(self._list_names)

    def spelling(self, end: End, column: str) -> str | None:
        if end.kind not in _WITH_COLUMNS:
            return column
        names = self._names(end)
        # The server also takes a column's bare name.
        is_exact = names.get(column) == column or f"{end.fqn}.{column}" in names
        return column if is_exact else names.get(column.lower())

    def is_deleted(self, end: End) -> bool:
        return end.kind in _WITH_COLUMNS and bool(self._entity(end).get("deleted"))

    def column_types(self, end: End) -> dict[str, str]:
        columns = dict(_by_full_name(end.fqn, self._entity(end).get("columns"))) if end.kind == "table" else {}
        return {
            name.lower(): f"{name} {column['dataType']} {column.get('arrayDataType')}"
            for name, column in columns.items()
        }

    def definition(self, end: End) -> str | None:
        return self._entity(end).get("schemaDefinition") if end.kind == "table" else None

    def _fetch(self, end: End) -> Json:
        if end.kind == "table":
            return self._client.named("/tables", end.fqn, fields="columns,schemaDefinition", include="all") or {}
        return self._written.get(end.fqn) or self._client.entity(end) or {}

    def _list_names(self, end: End) -> dict[str, str]:
        """Returns the full names of an end's columns and charts, each keyed by itself and by its lower case."""
        entity = self._entity(end)
        charts = (link["fullyQualifiedName"] for link in entity.get("charts") or () if not link.get("deleted"))
        names = [*charts, *dict(_by_full_name(end.fqn, entity.get("columns")))]
        return {name.lower(): name for name in names} | {name: name for name in names}


def _by_full_name(parent: str, columns: list[Json] | None) -> Iterator[tuple[str, Json]]:
    for column in columns or ():
        yield (name := column.get("fullyQualifiedName") or f"{parent}.{fqn(column['name'])}"), column
        yield from _by_full_name(name, column.get("children"))
