"""Finds the unexplained tables: something reads them, nothing that was read makes them, and they are no origins."""

from collections import Counter
from collections.abc import Collection, Iterable

from hexdlt.catalog.origins import Origins
from hexdlt.model.display import display_name, plural
from hexdlt.model.graph import STORED, Kind, Node, reachable
from hexdlt.queries.outline import Outline

UNEXPLAINED_FIX = "Add the code that makes a table or, if it is loaded from outside, list it under catalog.origins."
_EXPLAINABLE = (Kind.TABLE, Kind.SEMANTIC_MODEL)
"""A semantic model whose YAML was not read may be built from anything, just as a table may."""
_MAX_NAMED = 5


def dead_ends(outline: Outline, origins: Origins) -> dict[str, Node]:
    """Returns, by id, the tables that no source fills and that are no origins, whether or not anything reads them."""
    unfilled = (outline.nodes[node_id] for node_id in outline.nodes.keys() - outline.filled)
    return {node.id: node for node in unfilled if node.kind in _EXPLAINABLE and not origins.covers(node)}


def unexplained_names(tables: Iterable[Node], outline: Outline) -> list[str]:
    """Returns the names of those dead ends that something reads, the most read first."""
    readers: Counter[str] = Counter()
    for table in tables:
        readers[display_name(table)] += len(set(outline.readers.get(table.id, ())) - {table.id})
    return sorted(+readers, key=lambda name: (-readers[name], name))


def possibly_built_from(nodes: Iterable[Node], tables: Collection[Node], outline: Outline) -> list[Node]:
    """Returns those of the tables that unread code could build from one of the nodes.

    Such code cannot see a cell or a temporary dataset, and no table is built from what is downstream of it.
    """
    ruled_out = {table.id for table in tables}
    settled: set[str] = set()
    for node in nodes:
        if ruled_out and node.kind in STORED and node.id not in settled:
            ruled_out &= reachable([node.id], outline.inputs)
            # What is downstream has all of this node's ancestors, so it would change nothing.
            settled |= reachable([node.id], outline.readers)
    return [table for table in tables if table.id not in ruled_out]


def unexplained_warning(names: list[str], consequence: str) -> list[str]:
    """Returns lines that name the tables, say what follows from them, and give the fix."""
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return [
        f"{plural(len(names), 'unexplained table')}: {', '.join(names[:_MAX_NAMED])}{more}.",
        f"  Nothing that was read makes {'them' if names[1:] else 'it'}, so {consequence}.",
        f"  {UNEXPLAINED_FIX}",
    ]
