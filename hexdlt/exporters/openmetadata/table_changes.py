"""Works out what the server erased from an edge when one of its tables changed, so that it can be put back.

When a column is dropped or retyped, the server strips every mapping of it. It also puts the table's DDL, or nothing,
in place of the edge's SQL. This happens between syncs, so all that can be restored is what the last sync saw.
"""

import re
from typing import Protocol

from hexdlt.exporters.openmetadata.column_lineage import pairs_in, selected
from hexdlt.exporters.openmetadata.ledger import Sighting
from hexdlt.exporters.openmetadata.wanted import Edge, End, Json

_DEFINES = re.compile(r"(?is)\s*CREATE\s[\w\s]*?\b(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?([^\s(]+)")


class Tables(Protocol):
    def column_types(self, end: End) -> dict[str, str]:
        """Returns each column's spelling and type, by its lower-case full name. It is empty unless `end` is a table."""

    def definition(self, end: End) -> str | None: ...


def sighting(edge: Edge, mappings: list[Json], sql: str | None, tables: Tables) -> Sighting | None:
    """Records other people's `mappings` and `sql` on an edge, if there are any, with the mapped columns' types."""
    if not (mappings or sql):
        return None
    types = tables.column_types(edge.source) | tables.column_types(edge.target)
    mapped = {name.lower() for pair in (*pairs_in(mappings), *edge.pairs) for name in pair}
    return Sighting(mappings, sql, {name: types[name] for name in sorted(mapped & types.keys())})


def erased_by_server(edge: Edge, seen: Sighting | None, stored_sql: str | None, tables: Tables) -> Sighting:
    """Returns what the server will have erased of `seen`, going by the columns that have changed since.

    Anything else that is missing from the edge was removed by a person, and is not put back.
    """
    if seen is None:
        return Sighting()
    types = tables.column_types(edge.source) | tables.column_types(edge.target)
    changed = {name for name, known in seen.column_types.items() if types.get(name) != known}
    is_overwritten = changed and (
        not stored_sql or defines(stored_sql, edge.source) or defines(stored_sql, edge.target)
    )
    mappings = selected(seen.mappings, lambda _, pair: any(name.lower() in changed for name in pair))
    return Sighting(mappings, seen.sql if is_overwritten else None)


def defines(sql: str, end: End) -> bool:
    """Whether `sql` is a CREATE TABLE or CREATE VIEW statement for the table at `end`."""
    match = _DEFINES.match(sql)
    return match is not None and end.fqn.lower().endswith("." + re.sub('[`"]', "", match[1]).lower())
