"""The lineage graph: nodes, their columns, and edges of one hop."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeVar

from hexdlt.model.columns import Ref, Wildcard
from hexdlt.model.findings import Finding
from hexdlt.model.names import TableName

Vertex = TypeVar("Vertex")

_UNRESOLVED = "unresolved:"


class Kind(StrEnum):
    TABLE = "table"
    TEMPORARY = "temporary"
    TOPIC = "topic"
    PATH = "path"
    CELL = "cell"
    PROJECT = "project"


class NodeColumn(NamedTuple):
    name: str
    type: str | None = None
    inputs: tuple[Ref, ...] = ()


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    kind: Kind
    name: str
    label: str | None = None
    service: str | None = None
    resolved: bool = True
    """Whether the catalog holds this table or something defines it."""
    failed: bool = False
    """Whether it has no columns because its source, or source that it reads, does not parse."""
    columns: tuple[NodeColumn, ...] = ()
    wildcards: tuple[Wildcard, ...] = ()
    """Where the columns that are not listed would come from."""
    inputs: tuple[str, ...] = ()
    uses: tuple[Ref, ...] = ()
    expects: tuple[str, ...] = ()
    """Its own columns that expectations, partitions and clustering name, in lower case. It fails without them."""
    file: str | None = None
    line: int | None = None
    places: tuple[tuple[str, int], ...] = ()
    """The file and line of each statement that makes it. In a Jupyter notebook, lines are those of its code."""
    table: TableName | None = None
    """A resolved table's name in its parts."""
    cell_type: str | None = None
    in_app: bool = False
    """Whether the cell is laid out in its project's app."""

    @property
    def complete(self) -> bool:
        return not self.wildcards and not self.failed


@dataclass(frozen=True, slots=True)
class Fragment:
    """The part of the graph that one project or pipeline contributes."""

    nodes: tuple[Node, ...] = ()
    """What it makes or writes to."""
    externals: tuple[Node, ...] = ()
    """What it reads from outside, as it saw them, without their edges."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: dict[str, Node]
    findings: tuple[Finding, ...]


def project_node_id(project: str) -> str:
    return f"project:{project}"


def cell_node_id(project: str, name: str) -> str:
    return f"cell:{project}/{name}"


def unresolved_node_id(scope: str, name: str) -> str:
    return f"{_UNRESOLVED}{scope}:{name.lower()}"


def is_unresolved(node_id: str) -> bool:
    return node_id.startswith(_UNRESOLVED)


def may_be_the_same(name: str, other: str) -> bool:
    """Whether two dotted names agree as far back as both go."""
    return all(a == b for a, b in zip(name.lower().split(".")[::-1], other.lower().split(".")[::-1], strict=False))


def project_of(cell: Node) -> str:
    return cell.id.removeprefix("cell:").removesuffix(f"/{cell.name}")


def is_left_by(node_id: str, project: str, cell: str) -> bool:
    """Whether the node is the cell's result, or one of the dataframes that its Python leaves."""
    return f"{node_id}/".startswith(cell_node_id(project, f"{cell}/"))


def reachable(starts: Iterable[Vertex], neighbours: Mapping[Vertex, Iterable[Vertex]]) -> set[Vertex]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(neighbours.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
