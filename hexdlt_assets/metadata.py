"""What each stage's materialization shows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import dagster as dg

from hexdlt.engine.assembly import assemble
from hexdlt.exporters.markdown_text import code, is_web_address, table
from hexdlt.model.counts import count, is_derived
from hexdlt.model.display import display_name
from hexdlt.model.graph import Graph, Node
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.kind import Rows
from hexdlt.store.documents import Stage
from hexdlt.sync.openmetadata.publisher import Published
from hexdlt.sync.outcomes import Done

MAX_ROWS = 200
"""The most rows in a table of metadata, so that one large project does not swell the event log."""

Metadata = dict[str, Any]
Row = Sequence[str | int | None]


def stage_metadata(done: Done, title_of: Callable[[str], str]) -> Metadata:
    """Describes a stage's result. `title_of` gives the title of the source with an id."""
    match done.result, done.stage:
        case Published(changes=changes, notes=notes), _:
            said = [*(("write", change) for change in changes), *(("note", note) for note in notes)]
            return {"writes": len(changes), "notes": len(notes)} | records("details", ("kind", "what"), said)
        case Analysis() as analysis, Stage.TABLES:
            makers = {node_id: ", ".join(map(title_of, source_ids)) for node_id, source_ids in done.makers.items()}
            return _of_tables(analysis, makers)
        case Analysis() as analysis, Stage.MODELS:
            return _of_models(assemble([analysis.fragment]))
        case Analysis() as analysis, _:
            return _of_edges(assemble([analysis.fragment]))
    summary = done.kind.summary(done.result)
    return {label: _markdown(*fact) if isinstance(fact, Rows) else fact for label, fact in summary.items()}


def links(addresses: dict[str, str | None]) -> Metadata:
    """Returns a link for each product that has an address."""
    return {f"in {name}": dg.MetadataValue.url(url) for name, url in addresses.items() if url and is_web_address(url)}


def column_schema(columns: Sequence[tuple[str, str | None]], limit: int = MAX_ROWS) -> Metadata:
    shown = [dg.TableColumn(name, type_ or "unknown") for name, type_ in columns[:limit]]
    return {"dagster/column_schema": dg.TableSchema(shown)} | _cut_note("columns", len(columns), limit)


def _of_tables(analysis: Analysis, makers: dict[str, str]) -> Metadata:
    nodes = {node.id: node for node in (*analysis.fragment.externals, *analysis.fragment.nodes)}

    def row(name: str, node: Node | None, problem: str | None) -> Row:
        if problem or node is None:
            return name, problem or "resolved", "", "", ""
        return name, "resolved", node.name, node.service or "", makers.get(node.id) or "nothing that hexdlt reads"

    rows = [row(one.name, nodes.get(one.node), one.problem) for one in analysis.resolutions]
    unresolved = sum(one.problem is not None for one in analysis.resolutions)
    counts = {"resolved": len(rows) - unresolved, "unresolved": unresolved}
    return counts | records("tables", ("name", "outcome", "table", "service", "made by"), rows)


def _of_models(graph: Graph) -> Metadata:
    counts = count(graph.nodes.values())
    columns = [(f"{display_name(node)}.{one.name}", one.type) for node in _derived(graph) for one in node.columns]
    return {"models": counts.cells + counts.datasets, "columns": counts.columns} | column_schema(columns)


def _of_edges(graph: Graph) -> Metadata:
    counts, nodes = count(graph.nodes.values()), graph.nodes
    findings = [
        (one.code.value, one.place, display_name(nodes[one.node]) if one.node in nodes else "", one.message)
        for one in graph.findings
    ]
    return {
        "table edges": counts.table_edges,
        "column edges": counts.column_edges,
        "finding count": len(findings),
        **records("findings", ("code", "place", "in", "message"), findings),
        "edges": _markdown(("from", "to", "columns"), _edges(graph)),
    }


def _edges(graph: Graph) -> Iterator[Row]:
    for node in _derived(graph):
        mappings: dict[str, list[str]] = {source: [] for source in node.inputs}
        for column in node.columns:
            for source, name in column.inputs:
                mappings.setdefault(source, []).append(name if name == column.name else f"{name} → {column.name}")
        for source, columns in mappings.items():
            yield display_name(graph.nodes[source]), display_name(node), ", ".join(columns)


def _derived(graph: Graph) -> list[Node]:
    return sorted(filter(is_derived, graph.nodes.values()), key=lambda node: (node.file, node.line or 0))


def _markdown(headings: Sequence[str], rows: Iterable[Row]) -> dg.MetadataValue[Any]:
    """Long tables are Markdown, which Dagster stores as one string. Each record of a real table takes time to write."""
    cells = ([code(str(cell or ""), limit=1000) for cell in row] for row in rows)
    return dg.MetadataValue.md(table(headings, cells, MAX_ROWS) or "None.")


def records(label: str, headings: Sequence[str], rows: Sequence[Row]) -> Metadata:
    """Returns a table, which Dagster shows in place. It shows all but the shortest Markdown only after a click."""
    if not rows:
        return {}
    shown = [dg.TableRecord(dict(zip(headings, row, strict=True))) for row in rows[:MAX_ROWS]]
    schema = dg.TableSchema([dg.TableColumn(heading) for heading in headings])
    return {label: dg.MetadataValue.table(shown, schema)} | _cut_note(label, len(rows), MAX_ROWS)


def _cut_note(label: str, total: int, limit: int) -> Metadata:
    return {f"{label} shown": f"The first {limit:,} of {total:,}."} if total > limit else {}
