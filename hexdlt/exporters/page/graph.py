"""Packs the graph for `scripts/graph.js`. Nodes and texts go by their positions, to keep a large workspace small."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hexdlt.exporters.page.code import Code
from hexdlt.model.display import display_name
from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.model.placeholders import readable
from hexdlt.model.recipes import Condition, Part, Ref, Step
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.queries.impact import is_partly_traced
from hexdlt.queries.reach import parts_used, ways_into
from hexdlt.queries.results import Findings
from hexdlt.queries.subjects import result_variables
from hexdlt.queries.unexplained import UNEXPLAINED_FIX
from hexdlt.sources.kind import Source


def packed_graph(index: GraphIndex, sources: Sequence[Source], code: Code, traced: Findings) -> dict[str, Any]:
    packer = _Packer(index, code, result_variables(sources))
    by_id = {one.source_id: one for one in sources}
    shares = {(one.kind, one.id): (one.coverage, one.end_to_end_coverage) for one in traced.coverage}
    return {
        "nodes": [packer.node(node) for node in index.graph.nodes.values()],
        "sources": [
            [
                *(
                    info.source_id,
                    info.title,
                    info.kind.noun,
                    info.kind.platform,
                    info.owner,
                    info.link,
                    info.published,
                    info.views,
                ),
                *shares[info.kind.noun, info.key],
                *packer.cells_and_tabs(info, by_id.get(info.source_id)),
            ]
            for info in packer.sources
        ],
        "findings": [
            [packer.positions.get(one.node or ""), one.code, one.message, one.file, one.line]
            for one in index.graph.findings
        ],
        "texts": list(packer.texts),
        "coverage": vars(traced.overall),
        "blindSpots": index.blind_spots,
        "unexplainedFix": UNEXPLAINED_FIX,
    }


class _Packer:
    def __init__(self, index: GraphIndex, code: Code, variables: Mapping[str, str]) -> None:
        self._index, self._code, self._variables = index, code, variables
        self.positions = {key: position for position, key in enumerate(index.graph.nodes)}
        infos = sorted(set(index.source_of.values()), key=lambda one: one.source_id)
        self.sources = {info: position for position, info in enumerate(infos)}
        self.texts: dict[str | None, int] = {}
        self._cells: dict[SourceInfo, list[Node]] = {}
        for node in (one for one in index.graph.nodes.values() if one.kind is Kind.CELL):
            self._cells.setdefault(index.source_of[node.id], []).append(node)

    def node(self, node: Node) -> list[Any]:
        info = self._index.source_of.get(node.id)
        wildcards = [
            [[self.positions[key] for key in one.nodes if key in self.positions], self._refs(one.inputs), one.without]
            for one in node.wildcards
        ]
        return [
            *(node.id, self._text(node.kind), display_name(node), self._text(node.cell_type), self._flags(node)),
            *(info and self.sources[info], self._text(node.file), node.line, self._variables.get(node.id)),
            [self.positions[key] for key in node.inputs],
            self._code.behind(node),
            [self._column(one) for one in node.columns],
            [self._condition(one) for one in node.conditions],
            *(self._parts(parts_used(node)), self._refs(node.join_keys), wildcards),
        ]

    def cells_and_tabs(self, info: SourceInfo, source: Source | None) -> tuple[list[int], list[Any]]:
        """Returns a project's nodes in the order of its cells, and the name and the nodes of each tab of its app."""
        left_by: dict[str, list[Node]] = {key: [] for key in (source.cell_code() if source else ())}
        for node in sorted(self._cells.get(info, ()), key=lambda one: one.line or 0):
            cell = node.id if node.id in left_by else node.id.rpartition("/")[0]
            left_by.setdefault(cell, []).append(node)

        def shown(cell: str) -> list[int]:
            nodes = [node for node in left_by.get(cell, ()) if node.in_app]
            # Of all that a Python cell leaves, the app shows its output.
            return [self.positions[node.id] for node in [one for one in nodes if one.drawn_as] or nodes]

        tabs = source.app_tabs() if source else ()
        in_order = [self.positions[node.id] for nodes in left_by.values() for node in nodes]
        return in_order, [[name, [at for cell in cells for at in shown(cell)]] for name, cells in tabs]

    def _flags(self, node: Node) -> str:
        flags = {
            "a": self._index.is_shown(node),
            "d": node.drawn_as is not None,
            "e": node.id in self._index.dead_ends,
            "f": node.failed,
            "i": not node.complete,
            "p": is_partly_traced(node, self._index),
            "r": not node.resolved,
        }
        return "".join(flag for flag, is_set in flags.items() if is_set)

    def _text(self, text: str | None) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def _refs(self, refs: Iterable[Ref]) -> list[int]:
        return [at for key, name in refs if key in self.positions for at in (self.positions[key], self._text(name))]

    def _parts(self, parts: Iterable[Part]) -> list[int]:
        return [at for key, name, path in parts for at in (self.positions[key], self._text(name), self._text(path))]

    def _column(self, column: NodeColumn) -> list[Any]:
        """A copy, which most columns are, has only its inputs."""
        head = [self._text(column.name), self._text(column.type)]
        if not column.computed and not column.fields:
            return [*head, self._refs(column.inputs)]
        ways = [
            [*self._parts([way.part]), self._text(route.how), int(route.masked), int(way.keeps_fields)]
            for way, route in ways_into(column)
        ]
        return [*head, ways, list(map(self._step, column.recipe.steps)), list(map(self._column, column.fields))]

    def _step(self, step: Step) -> list[int | None]:
        alias = step.alias and readable(step.alias)
        return [self._text(step.text), self._text(step.file), step.line, self._text(alias)]

    def _condition(self, one: Condition) -> list[Any]:
        return [self._text(one.how), self._step(Step(one.text, one.file, one.line)), self._parts(one.parts)]
