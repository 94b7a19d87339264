"""Maps a Hex project to a dashboard, its charts, and a data model of its cells."""

import html
from collections.abc import Callable, Iterable

from hexdlt.exporters.openmetadata.column_types import type_of, type_only
from hexdlt.exporters.openmetadata.entity_names import fqn, unique_names, valid_name
from hexdlt.exporters.openmetadata.mapper import Mapper, Options, Placed
from hexdlt.exporters.openmetadata.marks import heading
from hexdlt.exporters.openmetadata.wanted import (
    CHART,
    DASHBOARD,
    MODEL,
    Details,
    End,
    Entity,
    Json,
    Locator,
    Publication,
)
from hexdlt.languages.sql.dialects import Rules
from hexdlt.model.columns import Ref
from hexdlt.model.graph import Graph, Kind, Node, NodeColumn, cell_node_id, project_node_id
from hexdlt.sources.hex.project import Project

_PROJECT_ITSELF = ""
_CHART_CELLS = {"METRIC": "Text", "MAP": "Map", "CHART": "Other", "CHARTV2": "Other", "EXPLORE": "Other"}
_CHART_TYPES = {
    **{mark: mark.title() for mark in ("area", "bar", "histogram", "line", "pie", "scatter", "table", "text")},
    **dict.fromkeys(("circle", "point", "square"), "Scatter"),
    "arc": "Pie",
    "boxplot": "BoxPlot",
    "heatmap": "Heatmap",
    "map": "Map",
    "sankey": "SanKey",
    "timeline": "Timeline",
    "pivot-table": "Table",
    "single-value": "Text",
}


def project_publication(
    project: Project,
    graph: Graph,
    details: Details,
    rules_of: Callable[[str | None], Rules],
    locator: Locator,
    options: Options,
) -> Publication:
    """Returns what a Hex project should look like in OpenMetadata.

    Args:
        project: The parsed project.
        graph: The project's lineage, with that of the components that it reads.
        details: What the listing says of the project, such as its owner and link.
        rules_of: Gives the SQL dialect for a connection id, or that of dataframe SQL for None.
        locator: Finds tables on the server.
        options: The service to publish in, and what to show.
    """
    mapping = _ProjectMapping(project, graph, details, locator, options)
    if options.with_model:
        queries = {
            cell_node_id(project.id, cell.id): options.shown(
                cell.source, rules_of(None if cell.dataframe_sql else cell.connection_id or "")
            )
            for cell in project.cells
            if cell.type == "SQL"
        }
        mapping.through_model(queries)
    else:
        mapping.without_model()
    return mapping.publication


class _ProjectMapping:
    def __init__(self, project: Project, graph: Graph, details: Details, locator: Locator, options: Options) -> None:
        self._project, self._graph = project, graph
        self._mapper = mapper = Mapper(graph, locator, options)
        self.publication = mapper.publication
        whole = graph.nodes[project_node_id(project.id)]
        # Python that does not parse leaves no node, so any node that is missing could have come from it.
        self.publication.all_partial = project.from_cells_api or mapper.upstream.is_broken(whole)
        nodes = _groups(project, whole, graph)
        self._groups = list(zip(nodes, unique_names(node.name for node in nodes), strict=True))
        self._link = {"sourceUrl": details.link}
        self._dashboard = Entity(
            DASHBOARD,
            options.service,
            valid_name(project.id),
            project.title or project.id,
            # The description is plain text in Hex, but OpenMetadata would take it for HTML.
            details.description and html.escape(details.description, quote=False),
            self._link,
            tags=sorted({valid_name(label) for label in details.labels if label}),
            owner=details.owner,
        )
        self._charts = {node.id: self._chart(node) for node in nodes if _is_chart(node)}
        self._dashboard.charts = [chart.end.fqn for chart in self._charts.values()]
        self.publication.entities += [*self._charts.values(), self._dashboard]
        for node in graph.nodes.values():
            if node.kind is Kind.TABLE and node.id in whole.inputs and (table := mapper.locate(node)):
                self.publication.add(table.end, self._dashboard.end, _PROJECT_ITSELF, set())

    def without_model(self) -> None:
        for node, group in self._groups:
            chart = self._charts.get(node.id)
            shown = [Placed(column, chart.end.fqn) for column in node.columns] if chart else []
            self._mapper.connect(node, chart.end.fqn if chart else group, self._dashboard.end, shown)
        self._connect_written(self._dashboard.end, {})

    def through_model(self, queries: dict[str, str]) -> None:
        """Adds a data model, and routes the edges through it. `queries` has the SQL to show, by cell node id."""
        dashboard = self._dashboard
        model = Entity(MODEL, dashboard.service, dashboard.name, dashboard.title)
        dashboard.model = model.end.fqn
        self.publication.entities.insert(0, model)
        self.publication.add(model.end, dashboard.end, _PROJECT_ITSELF, set())
        published: dict[Ref, str] = {}
        sections = []
        for node, group in self._groups:
            placed = self._add_group(model, node, group)
            published |= {(node.id, one.column.name): one.full_name for one in placed}
            sections.append(f"{heading(node.label or group, group)}\n{queries.get(node.id, '')}".rstrip())
            for source_id, edge in self._mapper.connect(node, group, model.end, placed).items():
                if source_id in node.inputs and node.id in queries:
                    edge.sql = "\n\n".join(filter(None, (edge.sql, sections[-1])))
            if chart := self._charts.get(node.id):
                self._connect_chart(model.end, group, [one.full_name for one in placed], chart.end.fqn)
        model.facts = self._link | {"sql": "\n\n".join(sections)}
        self._connect_written(model.end, published)

    def _chart(self, node: Node) -> Entity:
        marks = next((cell.marks for cell in self._project.cells if cell.id == node.name), ())
        types = {_CHART_TYPES.get(mark, "Other") for mark in ([node.drawn_as] if node.drawn_as else marks)}
        facts = self._link | {"chartType": types.pop() if len(types) == 1 else _CHART_CELLS[node.cell_type or ""]}
        name = valid_name(f"{self._project.id}-{node.name}")
        return Entity(CHART, self._dashboard.service, name, node.label or name, facts=facts)

    def _add_group(self, model: Entity, node: Node, group: str) -> list[Placed]:
        """Gives the model a STRUCT of the node's columns."""
        names = list(zip(node.columns, unique_names(column.name for column in node.columns), strict=True))
        children: list[Json] = [{"name": name} | self._type_of(column) for column, name in names]
        model.columns.append({"name": group, "displayName": node.label, "dataType": "STRUCT", "children": children})
        model.origins |= {f"{group}\n{name}".lower(): self._origin(column) for column, name in names}
        model.paths |= {(node.id, column.name): f"{group}\n{name}".lower() for column, name in names}
        return [
            Placed(column, f"{model.end.fqn}.{fqn(group, name)}", child.get("children", ()))
            for (column, name), child in zip(names, children, strict=True)
        ]

    def _connect_chart(self, model: End, group: str, columns: Iterable[str], chart: str) -> None:
        """Maps a cell's columns to its chart. The UI lists a dashboard's charts as if they were its columns."""
        if group in self.publication.partial:
            self.publication.partial.append(chart)
        self.publication.add(model, self._dashboard.end, chart, {(column, chart) for column in columns})

    def _connect_written(self, source: End, published: dict[Ref, str]) -> None:
        """Adds the edges to the tables that the project writes. `published` has the full name of each cell's column."""
        mapper = self._mapper
        for node in self._graph.nodes.values():
            if node.kind is Kind.TABLE and node.file == self._project.file and (table := mapper.locate(node)):
                if mapper.upstream.is_partial(node):
                    self.publication.partial.append(table.end.fqn)
                pairs = {
                    (published[reference], found["fullyQualifiedName"])
                    for column in node.columns
                    if (found := mapper.column(table, column.name))
                    for reference in column.inputs
                    if reference in published
                }
                self.publication.add(source, table.end, table.end.fqn, pairs)

    def _type_of(self, column: NodeColumn) -> Json:
        reference = self._mapper.upstream.passed_from(column)
        table = self._mapper.locate(self._graph.nodes[reference[0]]) if reference else None
        original = table.column(valid_name(reference[1])) if table and reference else None
        return type_only(original) if original else type_of(column)

    def _origin(self, column: NodeColumn) -> str:
        return " ".join(f"{node_id}.{name}" for node_id, name in self._mapper.upstream.sources(column.inputs))


def _is_chart(node: Node) -> bool:
    return node.in_app and (node.cell_type in _CHART_CELLS or node.drawn_as is not None)


def _groups(project: Project, whole: Node, graph: Graph) -> list[Node]:
    """Returns the cells to publish. Where names clash, the first keeps its own: SQL comes first, and outputs last."""
    cells = (graph.nodes[node_id] for node_id in whole.inputs if graph.nodes[node_id].kind is Kind.CELL)
    places = {cell.id: position for position, cell in enumerate(project.cells)}
    wanted = (node for node in cells if node.cell_type == "SQL" or node.columns or node.in_app or not node.complete)
    return sorted(
        wanted,
        key=lambda node: (
            node.cell_type != "SQL",
            node.drawn_as is not None,
            places.get(node.name, places.get(node.name.rpartition("/")[0], 0)),
        ),
    )
