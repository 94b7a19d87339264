"""Finds the tables that Hex projects queried, in SQL that `clients/hex/history/` fetched from a warehouse's history."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

from hexdlt.formats.yaml_loading import mapping, scalar
from hexdlt.languages.sql.dialects import BY_PLATFORM, GENERIC
from hexdlt.languages.sql.scope import NoTables
from hexdlt.languages.sql.script import Session
from hexdlt.languages.sql.writes import Mode
from hexdlt.model.names import Connection, Namespace, TableName
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation

MARKER = "-- Hex query metadata:"
REDACTED = "<REDACTED>"
"""The text that Databricks shows in place of a query, to users who may not read the query."""

_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\\\": "\\"}


def tables_by_project(
    queries: Iterable[str], connection_of: Callable[[str | None], Connection]
) -> dict[str, set[TableName]]:
    """Returns the tables that each project read, by project id. Neither the queries nor their authors are kept.

    Args:
        queries: The logged SQL. Queries without Hex's metadata comment are skipped.
        connection_of: Returns the connection for the `connection` value in that comment.
    """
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
    """Restores the line breaks that Redshift logs as a backslash and an n.

    Hex puts its comment on a line of its own, so a query with no real line break must have been escaped.
    """
    is_escaped = "\n" not in query.strip() and "\\n" in query
    return re.sub(r"\\[nrt\\]", lambda match: _ESCAPES[match[0]], query) if is_escaped else query


class _NameCollector(NoTables):
    """A stand-in warehouse that knows no tables, and records the name of each table that is read."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self.names: set[TableName] = set()

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        self.names.add(self._namespace.complete(parts))
        return OPAQUE

    def use(self, database: str | None, schema: str | None) -> None:
        self._namespace = self._namespace.using(database, schema)

    def columns(self, parts: Sequence[str]) -> Relation:
        return OPAQUE

    def write(self, parts: Sequence[str], derivation: Derivation, relation: Relation, mode: Mode) -> bool:
        return False
