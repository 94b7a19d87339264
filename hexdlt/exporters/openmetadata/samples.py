"""A small project and a small pipeline, which `doctor --write` publishes."""

from collections.abc import Mapping
from dataclasses import replace

from hexdlt.exporters.openmetadata.pipeline_runs import run_statuses
from hexdlt.exporters.openmetadata.wanted import CHART, DASHBOARD, MODEL, PIPELINE, End, Entity, Publication, Run

CELL = "cell"
TABLE_COLUMNS = ["amount", "tax", "note"]

_TITLE = "A test by hexdlt doctor"


def sample_project(service: str, name: str, table: End | None, columns: Mapping[str, str], label: str) -> Publication:
    """Builds a project of one SQL cell and a chart of it.

    Args:
        service: The dashboard service to publish in.
        name: The name of the dashboard and of its data model.
        table: The table that the cell reads, if there is one.
        columns: The cell's columns with their types. Each copies the table's column of the same name.
        label: The cell's label.
    """
    sql = f"SELECT {', '.join(columns)} FROM orders"
    model = Entity(MODEL, service, name, _TITLE, facts={"sql": sql})
    children = [{"name": column, "dataType": data_type} for column, data_type in columns.items()]
    model.columns = [{"name": CELL, "displayName": label, "dataType": "STRUCT", "children": children}]
    chart = Entity(CHART, service, f"{name}-chart", _TITLE, facts={"chartType": "Bar"})
    dashboard = Entity(DASHBOARD, service, name, _TITLE, f"It runs {sql}.", model=model.end.fqn, charts=[chart.end.fqn])
    publication = Publication([model, chart, dashboard])
    outputs = {column.lower(): f"{model.end.fqn}.{CELL}.{column}" for column in columns}
    publication.add(model.end, dashboard.end, chart.end.fqn, {(output, chart.end.fqn) for output in outputs.values()})
    if table:
        pairs = {(f"{table.fqn}.{column}", output) for column, output in outputs.items()}
        publication.add(table, model.end, CELL, pairs).sql = sql
    return publication


def without_model(project: Publication) -> Publication:
    _, chart, dashboard = project.entities
    publication = Publication([chart, replace(dashboard, model=None)])
    for edge in project.edges.values():
        if edge.source.kind == "table":
            publication.add(
                edge.source, dashboard.end, chart.end.fqn, {(column, chart.end.fqn) for column, _ in edge.pairs}
            )
    return publication


def sample_pipeline(service: str, name: str, tables: list[End], began: int) -> Publication:
    """Builds a pipeline with one run, and one dataset that copies a column from the first table to the second."""
    sql = "CREATE MATERIALIZED VIEW totals AS SELECT amount FROM orders"
    pipeline = Entity(PIPELINE, service, name, _TITLE, tasks=[{"name": "totals", "taskType": "table", "taskSQL": sql}])
    publication = Publication([pipeline])
    publication.runs = run_statuses([Run(began, "COMPLETED", (("totals", "COMPLETED"),))], ["totals"])
    if tables:
        source, target = tables
        publication.add(source, target, target.fqn, {(f"{source.fqn}.amount", f"{target.fqn}.amount")}).sql = sql
    return publication
