"""What a changed table costs its edges, and how much of that can be put back.

When a column is dropped or retyped, the server strips every mapping of it. It also puts the table's DDL, or nothing,
in place of the edge's SQL. No write of ours comes first, so all that can be restored is what the last sync saw.
"""

import re
from typing import Protocol

from hexdlt.exporters.openmetadata.column_lineage import pairs_in, selected
from hexdlt.exporters.openmetadata.ledger import Sighting
from hexdlt.exporters.openmetadata.wanted import Edge, End, Json

_DEFINES = re.compile(r"(?is)\s*CREATE\s[\w\s]*?\b(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?([^\s(]+)")


class Tables(Protocol):
    def column_types(self, end: End) -> dict[str, str]:
        """Each column's spelling and type, by its lower-case full name. Only a table has any."""

    def definition(self, end: End) -> str | None: ...


def sighting(edge: Edge, mappings: list[Json], sql: str | None, tables: Tables) -> Sighting | None:
    """`mappings` and `sql` are other people's."""
    if not (mappings or sql):
        return None
    types = tables.column_types(edge.source) | tables.column_types(edge.target)
    mapped = {name.lower() for pair in (*pairs_in(mappings), *edge.pairs) for name in pair}
    return Sighting(mappings, sql, {name: types[name] for name in sorted(mapped & types.keys())})


def erased_by_server(edge: Edge, seen: Sighting | None, stored_sql: str | None, tables: Tables) -> Sighting:
    """What is missing beside a column that has changed. Whatever else is missing, a person removed."""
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
    match = _DEFINES.match(sql)
    return match is not None and end.fqn.lower().endswith("." + re.sub('[`"]', "", match[1]).lower())
