"""Finds the columns of the graph that people have tagged as personal in a catalog."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hexdlt.model.graph import Kind, Node
from hexdlt.model.names import TableName
from hexdlt.model.recipes import Part, dotted
from hexdlt.queries.fields import find_field, lacks_field
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.personal import Mark

_DENIALS = ("false", "no", "n", "none", "0")


class ColumnTag(NamedTuple):
    catalog: str
    """What people call the catalog that holds the tag."""
    table: TableName
    column: str
    field: str
    """A dotted path of struct fields, or "" for all of the column."""
    key: str
    value: str = ""
    """Only Unity Catalog's tags have one."""

    @property
    def name(self) -> str:
        return f"{self.key}={self.value}" if self.value else self.key

    def matches(self, patterns: Sequence[str]) -> bool:
        """`pii` matches `pii=email` but not `pii=false`. A pattern such as `level=secret` asks for a value too."""
        is_denied = self.value.strip().lower() in _DENIALS
        return any(
            fnmatchcase(self.name.lower(), one) if "=" in one else not is_denied and fnmatchcase(self.key.lower(), one)
            for one in map(str.lower, patterns)
        )


class Tags(NamedTuple):
    """The tags that mean personal data."""

    found: list[ColumnTag]
    warnings: list[str]
    """Why some may be missing or out of date."""


def tagged(index: GraphIndex, tags: Iterable[ColumnTag]) -> list[Mark]:
    """Returns a mark for each tag that is on a column of the graph, or on one of its fields."""
    tables: dict[tuple[str, str], list[tuple[TableName, Node]]] = {}
    for node in index.graph.nodes.values():
        if node.kind is Kind.TABLE and node.table:
            tables.setdefault(node.table.key, []).append((node.table, node))
    return [
        Mark(part, tag.name, f"is tagged {tag.name} in {tag.catalog}", is_vouched=True)
        for tag in tags
        for name, node in tables.get(tag.table.key, ())
        if _is_same_table(name, tag.table)
        for part in _parts(node, tag)
    ]


def _is_same_table(ours: TableName, theirs: TableName) -> bool:
    """Compares two names whose schema and table are equal. A part that is not known agrees with any."""
    # The service settles it where both have one, whatever platform a connection claims for it.
    place = (ours.service, theirs.service) if ours.service and theirs.service else (ours.platform, theirs.platform)
    pairs = ((ours.database, theirs.database), place)
    return all(not left or not right or left.lower() == right.lower() for left, right in pairs)


def _parts(node: Node, tag: ColumnTag) -> Iterator[Part]:
    alike = [column for column in node.columns if column.name.lower() == tag.column.lower()]
    for column in [column for column in alike if column.name == tag.column] or alike:
        if not tag.field:
            yield Part(node.id, column.name)
        elif not lacks_field(column, tag.field):
            yield Part(node.id, column.name, dotted(*find_field(column, tag.field)[1:]))
