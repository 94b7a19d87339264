"""Reads a warehouse's query history for the tables that Hex projects queried."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

from hexdlt.formats.yaml_loading import mapping, scalar
from hexdlt.languages.sql.dialects import BY_PLATFORM, GENERIC
from hexdlt.languages.sql.script import Session
from hexdlt.languages.sql.writes import Mode
from hexdlt.model.graph import Kind
from hexdlt.model.names import Connection, Namespace, TableName
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation

MARKER = "-- Hex query metadata:"
REDACTED = "<REDACTED>"
"""What Databricks shows in place of a query to those who may not read it."""

_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\\\": "\\"}


def tables_by_project(
    queries: Iterable[str], connection_of: Callable[[str | None], Connection]
) -> dict[str, set[TableName]]:
    """Keeps only names: neither the queries, nor who ran them. `connection_of` is given what the comment names."""
    tables: dict[str, set[TableName]] = {}
    read_before: dict[tuple[int, Connection], set[TableName]] = {}
    for query in queries:
        sql, _, comment = _unescaped(query).rpartition(MARKER)
        try:
            metadata = mapping(json.JSONDecoder().raw_decode(comment.strip())[0])
        except (ValueError, RecursionError):
            # Not Hex's query, or one that the warehouse cut short.
            continue
        if sql and (project_id := scalar(metadata.get("project_id"))):
            connection = connection_of(scalar(metadata.get("connection")))
            if (key := (hash(sql), connection)) not in read_before:
                reader = _NameCollector(connection.namespace)
                rules = BY_PLATFORM.get(connection.platform or "", GENERIC)
                Session(rules, reader, Derivation(None, None, None), lambda line: None).run(sql)
                read_before[key] = reader.names
            tables.setdefault(project_id, set()).update(read_before[key])
    return tables


def _unescaped(query: str) -> str:
    """Redshift logs a line break as a backslash and an n. Hex's comment has its own line, so that shows."""
    is_escaped = "\n" not in query.strip() and "\\n" in query
    return re.sub(r"\\[nrt\\]", lambda match: _ESCAPES[match[0]], query) if is_escaped else query


class _NameCollector:
    """A warehouse that knows nothing, and notes what it is asked for."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.names: set[TableName] = set()

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        self.names.add(self._namespace.complete(parts))
        return OPAQUE

    def storage(self, kind: Kind, name: str, derivation: Derivation) -> Relation:
        return OPAQUE

    def use(self, database: str | None, schema: str | None) -> None:
        self._namespace = self._namespace.using(database, schema)

    def columns(self, parts: Sequence[str]) -> Relation:
        return OPAQUE

    def write(self, parts: Sequence[str], derivation: Derivation, relation: Relation, mode: Mode) -> bool:
        return False
