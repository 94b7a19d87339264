"""Turns an outcome into the Dagster event that shows it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import dagster as dg

from hexdlt.engine.assembly import assemble
from hexdlt.model.counts import count, is_derived
from hexdlt.model.display import display_name
from hexdlt.model.graph import Graph, Kind
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.kind import Rows
from hexdlt.store.documents import Stage
from hexdlt.sync.openmetadata.publisher import Published
from hexdlt.sync.outcomes import Done, Failed, Outcome
from hexdlt_assets.naming import Names

MAX_ROWS = 200
"""The most rows in a table of metadata, so that one large project does not swell the event log."""

Metadata = dict[str, dg.MetadataValue[Any] | str | int]


def event_for(outcome: Outcome, names: Names) -> dg.AssetMaterialization | dg.AssetObservation:
    if isinstance(outcome, Failed):
        asset = names.asset(outcome.kind, outcome.failure.stage)
        return dg.AssetObservation(asset, partition=outcome.key, metadata={"error": outcome.failure.message})
    return dg.AssetMaterialization(
        names.asset(outcome.kind, outcome.stage),
        description=None if outcome.requested else "Done because something that it depends on has changed.",
        partition=outcome.key,
        metadata=_metadata(outcome),
        tags={"dagster/data_version": outcome.digest},
    )


def _metadata(done: Done) -> Metadata:
    match done.result:
        case Published(changes=changes, notes=notes):
            said = [*(("write", change) for change in changes), *(("note", note) for note in notes)]
            return {"writes": len(changes), "notes": len(notes), "details": _table(("kind", "what"), said)}
        case Analysis() as analysis:
            return _of_analysis(analysis, done.stage)
    summary = done.kind.summary(done.result)
    return {label: _table(*fact) if isinstance(fact, Rows) else fact for label, fact in summary.items()}


def _of_analysis(analysis: Analysis, stage: Stage) -> Metadata:
    if stage is Stage.TABLES:
        unresolved = sum(resolution.problem is not None for resolution in analysis.resolutions)
        rows = ((resolution.name, resolution.problem or "resolved") for resolution in analysis.resolutions)
        return {
            "resolved": len(analysis.resolutions) - unresolved,
            "unresolved": unresolved,
            "tables": _table(("name", "outcome"), rows),
        }
    graph = assemble([analysis.fragment])
    counts = count(graph.nodes.values())
    project = next((node for node in graph.nodes.values() if node.kind is Kind.PROJECT), None)
    title: Metadata = {"project": display_name(project)} if project else {}
    if stage is Stage.MODELS:
        return title | {
            "models": counts.cells + counts.datasets,
            "columns": counts.columns,
            "dagster/column_schema": _schema(graph),
        }
    findings = (
        (f.code.value, f.place, display_name(graph.nodes[f.node]) if f.node in graph.nodes else "", f.message)
        for f in graph.findings
    )
    return title | {
        "table edges": counts.table_edges,
        "column edges": counts.column_edges,
        "finding count": len(graph.findings),
        **({"findings": _table(("code", "place", "in", "message"), findings)} if graph.findings else {}),
    }


def _schema(graph: Graph) -> dg.MetadataValue[Any]:
    nodes = sorted(filter(is_derived, graph.nodes.values()), key=lambda node: (node.file, node.line or 0))
    columns = (
        dg.TableColumn(f"{display_name(node)}.{column.name}", column.type or "unknown")
        for node in nodes
        for column in node.columns
    )
    return dg.MetadataValue.table_schema(dg.TableSchema(list(islice(columns, 5 * MAX_ROWS))))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str | int | None]]) -> dg.MetadataValue[Any]:
    records = [dg.TableRecord(dict(zip(headings, row, strict=True))) for row in islice(rows, MAX_ROWS)]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(heading) for heading in headings]))
