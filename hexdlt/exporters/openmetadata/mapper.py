"""Turns the edges of the graph into edges between OpenMetadata's entities."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hexdlt.exporters.openmetadata.entity_names import fqn, valid_name
from hexdlt.exporters.openmetadata.formulas import Formulas
from hexdlt.exporters.openmetadata.published_sql import without_literals
from hexdlt.exporters.openmetadata.wanted import Edge, End, Json, Located, Locator, Pair, Publication, column_named
from hexdlt.languages.sql.dialects import Rules
from hexdlt.model.graph import Graph, Node, NodeColumn
from hexdlt.model.keys import short_hash
from hexdlt.model.recipes import Part, Step, dotted
from hexdlt.queries.upstream import TableAncestry


@dataclass(frozen=True, slots=True)
class Options:
    service: str
    mask_literals: bool
    with_model: bool = True

    def shown(self, sql: str, rules: Rules) -> str:
        return without_literals(sql, rules) if self.mask_literals else sql


class Placed(NamedTuple):
    """A column of the graph, with the full name of what it is, or feeds, on the server, and the fields it has there."""

    column: NodeColumn
    full_name: str
    children: Sequence[Json] = ()


class Mapper:
    def __init__(self, graph: Graph, locator: Locator, options: Options) -> None:
        self.publication = Publication()
        self.upstream = TableAncestry(graph)
        self.formulas = Formulas(graph, options.mask_literals)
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

    def connect(self, node: Node, maker: str, target: End, columns: Iterable[Placed]) -> dict[str, Edge]:
        """Adds an edge to `target` from each table, topic or path that `node` reads, and returns them by its node id.

        Args:
            node: The cell or dataset whose lineage is published.
            maker: The name under which the edges record this node's mappings.
            target: The entity that the edges lead to.
            columns: The node's columns, as they are in the target.
        """
        stored = self.upstream.stored(node)
        if self.upstream.is_partial(node):
            self.publication.partial.append(maker)
        if self.upstream.reads_unnamed(node):
            self.publication.reading_unnamed.append(maker)
        if not all(other.resolved and not other.failed for other in stored):
            self.publication.untyped.append(maker)
        feeds: dict[str, list[tuple[Part, str, bool]]] = {}
        steps: dict[str, list[Step]] = {}
        for column, full_name, children in columns:
            for path, fed in (("", full_name), *_fields(children, "", full_name)):
                trail = self.upstream.trail(column, path)
                if not (path and trail.is_blurred):
                    steps.setdefault(fed, []).extend(trail.steps)
                    for part in trail.sources:
                        feeds.setdefault(part.node, []).append((part, fed, bool(path)))
        edges = {}
        for other in stored:
            if (source := self.locate(other)) and source.end != target:
                pairs = {pair for feed in feeds.get(other.id, ()) for pair in self._pairs(source, *feed)}
                edge = edges[other.id] = self.publication.add(source.end, target, maker, pairs)
                formulas = ((fed.lower(), self.formulas.text(steps[fed])) for fed in sorted({fed for _, fed in pairs}))
                edge.formulas |= {fed: text for fed, text in formulas if text}
        return edges

    def _pairs(self, table: Located, part: Part, fed: str, is_field: bool) -> Iterator[Pair]:
        """Maps the deepest field that the server has. Whole columns are mapped too, as fields are folded at first."""
        if column := self.column(table, part.column):
            name = whole = column["fullyQualifiedName"]
            for key in part.field.split(".") if part.field else ():
                if (column := column_named(column.get("children") or (), valid_name(key))) is None:
                    break
                name = f"{name}.{fqn(column['name'])}"
            yield from ((name, fed),) if is_field else ((name, fed), (whole, fed))


def _fields(children: Sequence[Json], path: str, full_name: str) -> Iterator[tuple[str, str]]:
    """Yields the path and the full name of each field, at every depth."""
    for child in children:
        yield (entry := (dotted(path, child["name"]), f"{full_name}.{fqn(child['name'])}"))
        yield from _fields(child.get("children") or (), *entry)
