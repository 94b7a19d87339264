"""The lineage graph: its nodes, their columns, and the edges from each to its direct inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from hexdlt.model.columns import Ref, Wildcard
from hexdlt.model.findings import Finding
from hexdlt.model.names import TableName
from hexdlt.model.recipes import Condition, Recipe, Way

Vertex = TypeVar("Vertex")

_UNRESOLVED = "unresolved:"


class Kind(StrEnum):
    TABLE = "table"
    TEMPORARY = "temporary"
    TOPIC = "topic"
    PATH = "path"
    CELL = "cell"
    PROJECT = "project"
    SEMANTIC_MODEL = "semantic_model"


STORED = (Kind.TABLE, Kind.TOPIC, Kind.PATH)
"""The kinds of node that hold data which any code can read."""


class NodeColumn(NamedTuple):
    name: str
    type: str | None = None
    inputs: tuple[Ref, ...] = ()
    computed: Recipe | None = None
    """None for a copy, which most columns are. `recipe` gives either kind."""
    fields: tuple["NodeColumn", ...] = ()
    """A struct's fields, unless they follow from the type alone. `queries/fields.py` gives either kind."""

    @property
    def recipe(self) -> Recipe:
        return self.computed or Recipe.copying(self.inputs)


class Broker(NamedTuple):
    """The system that holds a topic, such as `kafka` or `kinesis`, and its `host:port` if the source gives one."""

    system: str
    address: str | None = None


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
    """Whether the node has no columns because its code, or the code of something that it reads, does not parse."""
    columns: tuple[NodeColumn, ...] = ()
    wildcards: tuple[Wildcard, ...] = ()
    """The wildcards, which say where any column that is not in `columns` would come from."""
    inputs: tuple[str, ...] = ()
    uses: tuple[Ref, ...] = ()
    """The upstream columns that filter, join or group the node's rows, or that its code names but does not output."""
    expects: tuple[str, ...] = ()
    """The node's own columns, in lower case, that it cannot lose: expectations, keys or filters name them."""
    expects_more: bool = False
    """Whether it has an expectation whose text only a run can tell, and which may so name any of its columns."""
    file: str | None = None
    line: int | None = None
    places: tuple[tuple[str, int], ...] = ()
    """The file and line of each statement that makes the node. In a Jupyter notebook, only lines of code count."""
    table: TableName | None = None
    """The parts of the table's name, if the node is a resolved table."""
    cell_type: str | None = None
    in_app: bool = False
    """Whether the cell is laid out in its project's app."""
    conditions: tuple[Condition, ...] = ()
    broker: Broker | None = None
    sought: TableName | None = None
    """The name that was looked up in vain, if the node is an unresolved table."""
    adds_rows: bool = True
    """False if the code only declares the table, or only updates or deletes rows that something else put there."""
    join_keys: tuple[Ref, ...] = ()
    """The uses of a semantic model that only its relations join on. They matter to the cells that follow one."""
    drawn_as: str | None = None
    """If the node is what a Python or text cell shows, the form of that, such as `line`, `table` or `text`."""
    made_as: str | None = None
    """`streaming table`, `materialized view`, `view` or `table`, if the code that makes a dataset tells."""
    assumed: tuple[str, ...] = ()
    """The columns that are listed only because something reads them from a wildcard."""
    rows: Any = field(default=None, compare=False, repr=False)
    """Its `Rows`, if the analysis keeps detail."""
    deciding: tuple[Ref, ...] = ()
    """What has a say in its rows without being in a condition, as an unnested array."""
    displayed: tuple[Way, ...] = ()
    """The values that it shows in no column: a pivot's headings, an input's options, or a dataframe's index."""
    may_query: bool = False
    """For a project, whether its code cells have a way to a database, and so may read more than its nodes show."""
    embeds: tuple[str, ...] = ()
    """For a project, how the ids of the components' cells that its app lays out begin. Each ends in a slash."""

    @property
    def complete(self) -> bool:
        return not self.wildcards and not self.failed

    @property
    def reads(self) -> set[Ref]:
        """The columns that the node's own code reads, and not those that others read through its `*`."""
        own = (column for column in self.columns if column.name not in self.assumed)
        return {*self.uses, *(reference for column in own for reference in column.inputs)}

    @property
    def looked_up_in(self) -> str | None:
        """The service in which an unresolved table was sought, if that is known."""
        return self.sought.service if self.sought else None


@dataclass(frozen=True, slots=True)
class Fragment:
    """The part of the graph that one project or pipeline contributes."""

    nodes: tuple[Node, ...] = ()
    """The nodes that the source makes or writes to."""
    externals: tuple[Node, ...] = ()
    """The outside nodes that the source reads, as its analysis saw them, without their edges."""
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
    """Returns the id for a table name that did not resolve. The same name in another `scope` is another node."""
    return f"{_UNRESOLVED}{scope}:{name.lower()}"


def scope_of(unresolved: Node) -> str:
    """Returns the `scope` in an unresolved table's id."""
    return unresolved.id.removeprefix(_UNRESOLVED).removesuffix(f":{unresolved.name.lower()}")


def is_unresolved(node_id: str) -> bool:
    return node_id.startswith(_UNRESOLVED)


def may_be_the_same(name: str, other: str) -> bool:
    """Whether two dotted names could mean the same table, as `sales.orders` and `main.sales.orders` could."""
    return all(a == b for a, b in zip(name.lower().split(".")[::-1], other.lower().split(".")[::-1], strict=False))


def project_of(cell: Node) -> str:
    return cell.id.removeprefix("cell:").removesuffix(f"/{cell.name}")


def is_left_by(node_id: str, project: str, cell: str) -> bool:
    """Whether the node is the cell's result, or a dataframe that the cell's Python code leaves in a variable."""
    return f"{node_id}/".startswith(cell_node_id(project, f"{cell}/"))


def reachable(starts: Iterable[Vertex], neighbours: Mapping[Vertex, Iterable[Vertex]]) -> set[Vertex]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(neighbours.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
