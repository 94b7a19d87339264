"""Follows lineage through what OpenMetadata does not hold, cells and temporary datasets, to what it does."""

from collections.abc import Iterable

from hexdlt.model.columns import Ref
from hexdlt.model.findings import Code
from hexdlt.model.graph import Graph, Kind, Node, NodeColumn

_PASSED_THROUGH = (Kind.CELL, Kind.TEMPORARY)
_LOSES_LINEAGE = (Code.PARSE_ERROR, Code.UPSTREAM_FAILED, Code.TOO_LARGE, Code.INTERNAL_ERROR, Code.UNREADABLE_FILE)
_HIDES_NAMES = (Code.DYNAMIC_CODE, Code.UNRESOLVED_PARAMETER)


class Upstream:
    def __init__(self, graph: Graph) -> None:
        self.nodes = graph.nodes
        self._columns = {(node.id, column.name): column for node in graph.nodes.values() for column in node.columns}
        self._broken = {finding.node for finding in graph.findings if finding.code in _LOSES_LINEAGE}
        self._dynamic = {finding.node for finding in graph.findings if finding.code in _HIDES_NAMES}

    @property
    def has_lost_statement(self) -> bool:
        """Whether something broke so badly that it has no node, and so could have been any."""
        return None in self._broken

    @property
    def has_unnamed(self) -> bool:
        """Whether there may be a dataset or flow that has no node, since only a run can tell its name."""
        return None in self._dynamic

    def reads_unnamed(self, node: Node) -> bool:
        """Python cells are left out. They read dataframes, and what is dynamic in them is seldom a table's name."""
        way = (node, *(other for other in self.between(node) if other.kind in _PASSED_THROUGH))
        return any(other.id in self._dynamic and other.cell_type != "CODE" for other in way)

    def is_broken(self, node: Node) -> bool:
        return node.id in self._broken

    def is_partial(self, node: Node) -> bool:
        between = [other for other in self.between(node) if other.kind in _PASSED_THROUGH]
        return not node.complete or any(other.id in self._broken for other in (node, *between))

    def between(self, node: Node) -> list[Node]:
        """Every node on the way to the nearest stored ones, with those."""
        found: dict[str, Node] = {}
        pending = list(node.inputs)
        while pending:
            other = self.nodes[pending.pop()]
            if other.id not in found:
                found[other.id] = other
                pending += other.inputs if other.kind in _PASSED_THROUGH else ()
        return [found[node_id] for node_id in sorted(found)]

    def stored(self, node: Node) -> list[Node]:
        return [other for other in self.between(node) if other.kind not in _PASSED_THROUGH]

    def sources(self, references: Iterable[Ref]) -> list[Ref]:
        seen: set[Ref] = set()
        pending = list(references)
        while pending:
            if (reference := pending.pop()) not in seen:
                seen.add(reference)
                if self.nodes[reference[0]].kind in _PASSED_THROUGH:
                    pending += self._columns[reference].inputs
        return sorted(reference for reference in seen if self.nodes[reference[0]].kind not in _PASSED_THROUGH)

    def passed_from(self, column: NodeColumn) -> Ref | None:
        """The stored column whose type this one has, by way of nothing but bare columns."""
        for _ in self.nodes:
            if column.type is None or len(column.inputs) != 1 or self._columns[column.inputs[0]].type != column.type:
                break
            (reference,) = column.inputs
            if self.nodes[reference[0]].kind not in _PASSED_THROUGH:
                return reference
            column = self._columns[reference]
        return None
