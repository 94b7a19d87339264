"""Maps a project to a dashboard and a data model, and a pipeline to a pipeline and edges between its tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from hexdlt.dlt.pipeline import Pipeline
from hexdlt.graph import Graph, Kind, Node, NodeColumn, cell_node_id, project_node_id
from hexdlt.hex.project import Project
from hexdlt.openmetadata.column_types import type_from_text, type_only
from hexdlt.openmetadata.names import fqn, unique_names, valid_name
from hexdlt.openmetadata.published_sql import without_literals
from hexdlt.openmetadata.upstream import Upstream
from hexdlt.openmetadata.wanted import (
    CHART,
    DASHBOARD,
    MODEL,
    PIPELINE,
    Details,
    Edge,
    End,
    Entity,
    Json,
    Located,
    Locator,
    Publication,
)
from hexdlt.relation import Ref
from hexdlt.sql.dialects import DATABRICKS, Rules
from hexdlt.text.blanks import readable
from hexdlt.text.keys import safe_key

CLASSIFICATION = "HexCategories"

_PROJECT_ITSELF = ""
_CHART_TYPES = {"METRIC": "Text", "MAP": "Map", "CHART": "Other", "CHARTV2": "Other", "EXPLORE": "Other"}
_RUN_STATES = {"COMPLETED": "Successful", "FAILED": "Failed", "CANCELED": "Skipped"}


@dataclass(frozen=True, slots=True)
class Options:
    service: str
    mask_literals: bool
    with_model: bool = True


def project_publication(
    project: Project,
    graph: Graph,
    details: Details,
    rules_of: Callable[[str | None], Rules],
    locator: Locator,
    options: Options,
) -> Publication:
    """`rules_of` gives a connection's dialect, or that of dataframe SQL for None."""
    mapper = _Mapper(graph, locator, options)
    publication = mapper.publication
    publication.all_partial = project.from_cells_api
    title, link = project.title or project.id, {"sourceUrl": details.link}
    dashboard = Entity(DASHBOARD, options.service, valid_name(project.id), title, details.description, link)
    dashboard.tags, dashboard.owner = sorted({valid_name(label) for label in details.labels if label}), details.owner
    whole = graph.nodes[project_node_id(project.id)]
    # Python that does not parse leaves no node, so any that is missing could be its.
    publication.all_partial |= mapper.upstream.is_broken(whole)
    nodes = _groups(project, whole, graph)
    target = dashboard
    if options.with_model:
        sql = "\n\n".join(
            f"-- {' '.join(str(graph.nodes[cell_node_id(project.id, cell.id)].label).split())}\n"
            + mapper.shown(cell.source, rules_of(None if cell.dataframe_sql else cell.connection_id or ""))
            for cell in project.cells
            if cell.type == "SQL"
        )
        target = Entity(MODEL, options.service, dashboard.name, title, facts=link | {"sql": sql}, columns=[])
        dashboard.model = target.end.fqn
        publication.entities.append(target)
        publication.add(target.end, dashboard.end, _PROJECT_ITSELF, set())
    for node in nodes:
        if node.in_app and node.cell_type in _CHART_TYPES:
            name, facts = valid_name(f"{project.id}-{node.name}"), link | {"chartType": _CHART_TYPES[node.cell_type]}
            publication.entities.append(chart := Entity(CHART, options.service, name, node.label or name, facts=facts))
            dashboard.charts.append(chart.end.fqn)
    publication.entities.append(dashboard)
    published: dict[Ref, str] = {}
    for node, group in zip(nodes, unique_names(node.name for node in nodes), strict=True):
        names = dict(zip(node.columns, unique_names(column.name for column in node.columns), strict=True))
        full_names = {column: f"{target.end.fqn}.{fqn(group, name)}" for column, name in names.items()}
        mapper.connect(node, group, target.end, full_names if options.with_model else {})
        if target.columns is not None:
            published |= {(node.id, column.name): full_name for column, full_name in full_names.items()}
            children = [{"name": name} | mapper.type_of(column) for column, name in names.items()]
            target.columns.append(
                {"name": group, "displayName": node.label, "dataType": "STRUCT", "children": children}
            )
            target.origins |= {f"{group}\n{name}".lower(): mapper.origin(column) for column, name in names.items()}
    for node in graph.nodes.values():
        if node.kind is Kind.TABLE and node.id in whole.inputs and (table := mapper.locate(node)):
            publication.add(table.end, dashboard.end, _PROJECT_ITSELF, set())
        if node.kind is Kind.TABLE and node.file == project.file:
            mapper.connect_written(node, target.end, published)
    return publication


def _groups(project: Project, whole: Node, graph: Graph) -> list[Node]:
    """SQL cells come first, so that no other cell can take a name from them."""
    cells = (graph.nodes[node_id] for node_id in whole.inputs if graph.nodes[node_id].kind is Kind.CELL)
    places = {cell.id: position for position, cell in enumerate(project.cells)}
    wanted = (node for node in cells if node.cell_type == "SQL" or node.columns or node.in_app or not node.complete)
    return sorted(
        wanted,
        key=lambda node: (node.cell_type != "SQL", places.get(node.name, places.get(node.name.rpartition("/")[0], 0))),
    )


def pipeline_publication(
    pipeline: Pipeline, graph: Graph, details: Details, locator: Locator, options: Options
) -> Publication:
    mapper = _Mapper(graph, locator, options)
    publication = mapper.publication
    publication.all_partial = mapper.upstream.has_lost_statement
    name, title = safe_key(pipeline.spec.key), readable(pipeline.spec.name)
    publication.entities.append(Entity(PIPELINE, options.service, name, title, facts={"sourceUrl": details.link}))
    publication.runs = sorted((began, _RUN_STATES.get(state, "Pending")) for began, state in details.runs)
    # As written, so that no value of the pipeline's configuration is in it.
    statements = {
        (statement.file, statement.line): statement
        for statement in pipeline.statements
        if statement.lines_match and statement.language == "sql"
    }
    for node in graph.nodes.values():
        if node.kind is Kind.TABLE and node.file is not None and (table := mapper.locate(node)):
            columns = {
                column: found["fullyQualifiedName"]
                for column in node.columns
                if (found := mapper.column(table, column.name))
            }
            makers = [other for other in mapper.upstream.between(node) if other.kind is Kind.TEMPORARY]
            texts = (
                statements[place].text for maker in (*makers, node) for place in maker.places if place in statements
            )
            sql = ";\n\n".join(mapper.shown(text, DATABRICKS) for text in texts)
            for edge in mapper.connect(node, table.end.fqn, table.end, columns):
                edge.sql = sql or None
    return publication


class _Mapper:
    def __init__(self, graph: Graph, locator: Locator, options: Options) -> None:
        self.publication = Publication()
        self.upstream = Upstream(graph)
        self._locator = locator
        self._options = options
        self._located: dict[str, Located | None] = {}

    def locate(self, node: Node) -> Located | None:
        if node.id not in self._located:
            self._located[node.id] = self._locator.locate(node) if node.resolved else None
            if node.resolved and self._located[node.id] is None:
                self.publication.note(
                    f"OpenMetadata has no one entity for {node.kind} {node.name} yet, so its edges wait."
                )
        return self._located[node.id]

    def column(self, table: Located, name: str) -> Json | None:
        found = table.column(valid_name(name))
        if found is None and table.end.kind == "table":
            self.publication.note(f"OpenMetadata has no column {name} in {table.end.fqn} yet, so its mappings wait.")
        return found

    def connect(self, node: Node, maker: str, target: End, columns: Mapping[NodeColumn, str]) -> list[Edge]:
        """Adds an edge from each stored thing that `node` reads. `columns` gives its columns' full names."""
        stored = self.upstream.stored(node)
        if self.upstream.is_partial(node):
            self.publication.partial.append(maker)
        if not all(other.resolved and not other.failed for other in stored):
            self.publication.untyped.append(maker)
        feeds: dict[str, list[tuple[str, str]]] = {}
        for column, full_name in columns.items():
            for node_id, name in self.upstream.sources(column.inputs):
                feeds.setdefault(node_id, []).append((name, full_name))
        edges = []
        for other in stored:
            if (source := self.locate(other)) and source.end != target:
                found = ((self.column(source, name), fed) for name, fed in feeds.get(other.id, ()))
                pairs = {(column["fullyQualifiedName"], fed) for column, fed in found if column}
                edges.append(self.publication.add(source.end, target, maker, pairs))
        return edges

    def connect_written(self, node: Node, source: End, published: Mapping[Ref, str]) -> None:
        """Adds the edge to a table that a project writes. `published` gives its cells' columns their full names."""
        if table := self.locate(node):
            if self.upstream.is_partial(node):
                self.publication.partial.append(table.end.fqn)
            pairs = {
                (published[reference], found["fullyQualifiedName"])
                for column in node.columns
                if (found := self.column(table, column.name))
                for reference in column.inputs
                if reference in published
            }
            self.publication.add(source, table.end, table.end.fqn, pairs)

    def type_of(self, column: NodeColumn) -> Json:
        reference = self.upstream.passed_from(column)
        table = self.locate(self.upstream.nodes[reference[0]]) if reference else None
        original = table.column(valid_name(reference[1])) if table and reference else None
        return type_only(original) if original else type_from_text(column.type)

    def origin(self, column: NodeColumn) -> str:
        return " ".join(f"{node_id}.{name}" for node_id, name in self.upstream.sources(column.inputs))

    def shown(self, sql: str, rules: Rules) -> str:
        return without_literals(sql, rules) if self._options.mask_literals else sql
