"""Turns the edges of the graph into edges between OpenMetadata's entities."""

from collections.abc import Mapping
from dataclasses import dataclass

from hexdlt.exporters.openmetadata.entity_names import valid_name
from hexdlt.exporters.openmetadata.published_sql import without_literals
from hexdlt.exporters.openmetadata.wanted import Edge, End, Json, Located, Locator, Publication
from hexdlt.languages.sql.dialects import Rules
from hexdlt.model.graph import Graph, Node, NodeColumn
from hexdlt.model.keys import short_hash
from hexdlt.queries.upstream import TableAncestry


@dataclass(frozen=True, slots=True)
class Options:
    service: str
    mask_literals: bool
    with_model: bool = True

    def shown(self, sql: str, rules: Rules) -> str:
        return without_literals(sql, rules) if self.mask_literals else sql


class Mapper:
    def __init__(self, graph: Graph, locator: Locator) -> None:
        self.publication = Publication()
        self.upstream = TableAncestry(graph)
        self._locator = locator
        self._located: dict[str, Located | None] = {}

    def locate(self, node: Node) -> Located | None:
        if node.id not in self._located:
            found = self._located[node.id] = self._locator.locate(node) if node.resolved else None
            if found:
                self.publication.tables.append(short_hash(ascii(found)))
            elif node.resolved:
                self.publication.note(
                    f"OpenMetadata has no one entity for {node.kind} {node.name} yet, so its edges wait."
                )
        return self._located[node.id]

    def column(self, table: Located, name: str) -> Json | None:
        found = table.column(valid_name(name))
        if found is None and table.end.kind == "table":
            self.publication.note(f"OpenMetadata has no column {name} in {table.end.fqn} yet, so its mappings wait.")
        return found

    def connect(self, node: Node, maker: str, target: End, columns: Mapping[NodeColumn, str]) -> dict[str, Edge]:
        """Adds an edge to `target` from each table, topic or path that `node` reads, and returns them by its node id.

        Args:
            node: The cell or dataset whose lineage is published.
            maker: The name under which the edges record this node's mappings.
            target: The entity that the edges lead to.
            columns: For each of the node's columns, the full name of what it is, or feeds, in the target.
        """
        stored = self.upstream.stored(node)
        if self.upstream.is_partial(node):
            self.publication.partial.append(maker)
        if self.upstream.reads_unnamed(node):
            self.publication.reading_unnamed.append(maker)
        if not all(other.resolved and not other.failed for other in stored):
            self.publication.untyped.append(maker)
        feeds: dict[str, list[tuple[str, str]]] = {}
        for column, full_name in columns.items():
            for node_id, name in self.upstream.sources(column.inputs):
                feeds.setdefault(node_id, []).append((name, full_name))
        edges = {}
        for other in stored:
            if (source := self.locate(other)) and source.end != target:
                found = ((self.column(source, name), fed) for name, fed in feeds.get(other.id, ()))
                pairs = {(column["fullyQualifiedName"], fed) for column, fed in found if column}
                edges[other.id] = self.publication.add(source.end, target, maker, pairs)
        return edges
