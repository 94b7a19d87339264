"""Finds the tables and columns that no project needs, or that only drafts and unviewed apps do."""

import re
from collections.abc import Iterator

from hexdlt.model.display import display_name
from hexdlt.model.errors import HexdltError
from hexdlt.model.graph import Kind, Node
from hexdlt.model.recipes import Ref
from hexdlt.queries.estate.doubts import Doubts, LoadSources
from hexdlt.queries.estate.globs import glob_pattern
from hexdlt.queries.estate.needs import ROWS, Level, Need, Needs, read_by
from hexdlt.queries.estate.results import NeededBy, Unused, UnusedPart
from hexdlt.queries.graph_index import GraphIndex

_OUTSIDE = (
    "Readers outside what was read, such as other BI tools, ad hoc queries and files that write no table, "
    "are not known."
)
_NO_VIEWS = "Only a Hex workspace tells how often apps are viewed, so each app here counts as viewed."


def unused(index: GraphIndex, name: str | None, load: LoadSources) -> Unused:
    """Judges the tables that the sources make, or those that the name picks.

    Args:
        index: The whole graph.
        name: Some parts of the name of a table or a column, with globs, or the title of a pipeline.
        load: Gives the sources with some ids, whose text can rule out that a gap in them hides a reader.
    """
    nodes, chosen = index.graph.nodes, _chosen(index, name)
    known, possible = Needs(index), Needs(index)
    readers: dict[Ref, set[str]] = {}
    for key, info in index.source_of.items():
        node = nodes[key]
        is_of_project = node.kind in (Kind.CELL, Kind.PROJECT)
        if is_of_project and all(nodes[one].kind is Kind.CELL for one in node.inputs):
            continue
        read = read_by(node, nodes)
        for needs in (known, possible) if is_of_project else ():
            needs.add(read, Need(Level.of(info)))
        title = info.title if is_of_project else display_name(node)
        for source, column in (ref for ref in read if ref[0] in chosen and ref[0] != key):
            readers.setdefault((source, column.lower()), set()).add(title)
    Doubts(index, possible, load).add()
    parts = [
        part for key, names in chosen.items() for part in _parts(nodes[key], names, known, possible, readers, index)
    ]
    parts.sort(key=lambda one: (not one.whole, one.title))
    certain = [one for one in parts if one.doubt is None]
    has_views = any(info.views is not None for info in index.source_of.values())
    return Unused(
        unused=[one for one in certain if one.needed_by in ("nothing", "unused_datasets")],
        barely_used=[one for one in certain if one.needed_by in ("drafts", "unviewed_apps")],
        uncertain=[one for one in parts if one.doubt],
        tables=len(chosen),
        columns=sum(len(set(names) - {ROWS}) for names in chosen.values()),
        notes=[_OUTSIDE, *[_NO_VIEWS] * (not has_views)],
    )


def _chosen(index: GraphIndex, name: str | None) -> dict[str, list[str]]:
    """Returns the columns to judge by table id, with `ROWS` if the table itself is meant."""
    tables = [node for node in index.graph.nodes.values() if node.kind is Kind.TABLE and node.resolved]
    whole = {node.id: [ROWS, *(one.name for one in node.columns)] for node in tables}
    if name is None:
        return {key: names for key, names in whole.items() if key in index.source_of}
    parts = re.compile(rf"(?:^|\.){glob_pattern(name)}(?:\.|$)", re.IGNORECASE)
    titled = {key for key, info in index.source_of.items() if info.title.lower() == name.lower()}
    picked = [node for node in tables if node.id in titled or node.id == name or parts.search(display_name(node))]
    if picked:
        return {node.id: whole[node.id] for node in picked}
    columns = {
        node.id: [one.name for one in node.columns if parts.search(f"{display_name(node)}.{one.name}")]
        for node in tables
    }
    if not any(columns.values()):
        raise HexdltError(f"{name!r} is no path, and no table, column, schema or pipeline that was read is called so.")
    return {key: names for key, names in columns.items() if names}


def _parts(
    table: Node, names: list[str], known: Needs, possible: Needs, readers: dict[Ref, set[str]], index: GraphIndex
) -> Iterator[UnusedPart]:
    """Yields the table, or else its columns in groups of which the same can be said."""

    def verdict(name: str) -> tuple[NeededBy, str | None] | None:
        level, at_most = known[table.id, name].level, possible[table.id, name]
        if level is Level.NEEDED:
            return None
        doubt = at_most.doubt if at_most.level > level else None
        if level is Level.NOTHING:
            return "unused_datasets" if (table.id, name.lower()) in readers else "nothing", doubt
        return "drafts" if level is Level.DRAFTS else "unviewed_apps", doubt

    def part(columns: list[str], whole: bool, needed_by: NeededBy, doubt: str | None) -> UnusedPart:
        titles = {
            title for name in ([ROWS] if whole else columns) for title in readers.get((table.id, name.lower()), ())
        }
        found = {"whole": whole, "columns": columns, "readers": sorted(titles), "doubt": doubt}
        return UnusedPart(**index.describe(table), **found, needed_by=needed_by)  # type: ignore[arg-type]

    columns = [name for name in names if name != ROWS]
    if ROWS in names and (of_table := verdict(ROWS)):
        yield part(columns, True, *of_table)
        return
    alike: dict[tuple[NeededBy, str | None], list[str]] = {}
    for name in columns:
        if said := verdict(name):
            alike.setdefault(said, []).append(name)
    yield from (part(group, False, *said) for said, group in alike.items())
