"""Works out how much each table and column is needed, by following what projects read back through the datasets."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from hexdlt.model.graph import Kind, Node
from hexdlt.model.recipes import Ref
from hexdlt.queries.flows import UNLISTED
from hexdlt.queries.graph_index import GraphIndex, SourceInfo

ROWS = ""
"""In place of a column's name, this stands for a node's rows."""


class Level(IntEnum):
    NOTHING = 0
    DRAFTS = 1
    UNVIEWED_APPS = 2
    NEEDED = 3

    @classmethod
    def of(cls, project: SourceInfo) -> "Level":
        """An export on disk does not tell the views, and then the app counts as viewed."""
        return cls.DRAFTS if not project.published else cls.UNVIEWED_APPS if project.views == 0 else cls.NEEDED


class Need(NamedTuple):
    level: Level = Level.NOTHING
    doubt: str | None = None
    """For a need that is only possible, why it is."""


class Needs:
    """The greatest need of each column. A need of a column passes on to all that it takes to make the column."""

    def __init__(self, index: GraphIndex) -> None:
        self._nodes = index.graph.nodes
        self._needs: dict[Ref, Need] = {}
        self._inputs: dict[str, dict[str, tuple[Ref, ...]]] = {}

    def __getitem__(self, ref: Ref) -> Need:
        return self._needs.get((ref[0], ref[1].lower()), _NONE)

    def add(self, refs: Iterable[Ref], need: Need) -> None:
        pending = list(refs)
        while pending:
            key, name = pending.pop()
            if self._needs.get(ref := (key, name.lower()), _NONE).level < need.level:
                self._needs[ref] = need
                pending += self._behind(self._nodes[key], ref[1])

    def _behind(self, node: Node, name: str) -> Iterable[Ref]:
        # All that a cell reads is needed for its own sake.
        if node.kind is Kind.CELL:
            return ()
        if name == ROWS:
            return [*read_for_rows(node), *((node.id, one) for one in node.expects)]
        if name == UNLISTED:
            return [(node.id, ROWS), *read_by_wildcards(node, self._nodes)]
        if node.id not in self._inputs:
            self._inputs[node.id] = {one.name.lower(): one.inputs for one in node.columns}
        return [(node.id, ROWS), *self._inputs[node.id].get(name, ())]


_NONE = Need()


def all_of(node: Node) -> list[Ref]:
    return [(node.id, name) for name in (ROWS, UNLISTED, *(one.name for one in node.columns))]


def read_by(node: Node, nodes: dict[str, Node]) -> set[Ref]:
    """Returns all that a node is known to read."""
    return {*read_for_rows(node), *read_by_wildcards(node, nodes)}.union(*(one.inputs for one in node.columns))


def read_for_rows(node: Node) -> list[Ref]:
    tested = (ref for condition in node.conditions for ref in condition.columns)
    return [*((key, ROWS) for key in node.inputs), *node.uses, *node.deciding, *tested]


def read_by_wildcards(node: Node, nodes: dict[str, Node]) -> Iterator[Ref]:
    """Yields what a `*` passes on without listing it, such as a column that is known only from another reader."""
    listed = {one.name.lower() for one in node.columns} if node.wildcards else ()
    for wildcard in node.wildcards:
        yield from wildcard.inputs
        for key in wildcard.nodes:
            names = (one.name.lower() for one in nodes[key].columns)
            yield from ((key, name) for name in (UNLISTED, *names) if name not in listed and wildcard.may_hold(name))
