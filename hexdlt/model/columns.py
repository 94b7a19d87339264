"""Columns, their inputs, and the wildcards that stand for columns which are not known."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Ref = tuple[str, str]
"""A reference to one column of the graph, as (node id, column name)."""

Inputs = frozenset[Ref]
NO_INPUTS: Inputs = frozenset()


class Shape(NamedTuple):
    """Describes how a value nests, which is needed to expand `some_struct.*` and to unnest an array."""

    kind: Literal["scalar", "struct", "array", "map"]
    fields: tuple[tuple[str, "Shape | None"], ...] = ()
    element: "Shape | None" = None


class Column(NamedTuple):
    """A column of a relation. Its `inputs` are the graph columns that its values come from."""

    name: str
    type: str | None = None
    inputs: Inputs = NO_INPUTS
    shape: Shape | None = None
    """The nesting of a value that is built in a query, and so has no declared type to read the nesting from."""
    engine_name: str | None = None
    """The database's own name for an expression with no alias, such as `count`. Later queries may use that name."""

    def renamed(self, name: str) -> "Column":
        return Column(name, self.type, self.inputs, self.shape)


class Wildcard(NamedTuple):
    """Stands for columns that may exist but are not known, such as `*` over a table with no schema."""

    nodes: tuple[str, ...] = ()
    """A column read from this wildcard comes from the column of the same name in each of these nodes."""
    inputs: tuple[Ref, ...] = ()
    """Every column read from this wildcard also comes from these columns, as a struct's fields come from the struct."""
    without: tuple[str, ...] = ()
    """The lower-case names of columns that this wildcard is known not to hold."""

    @classmethod
    def fed_by(cls, inputs: Iterable[Ref]) -> "Wildcard":
        """Returns a wildcard whose columns all come from `inputs`."""
        return cls(inputs=tuple(sorted(inputs)))

    def column(self, name: str) -> Column:
        return Column(name, None, frozenset([*self.inputs, *((node, name) for node in self.nodes)]))

    def excluding(self, keys: Iterable[str]) -> "Wildcard":
        return self._replace(without=tuple(sorted({*self.without, *keys})))


Slot = Column | Wildcard
"""One entry of a relation: a known column, or a wildcard in place of any number of unknown columns."""
