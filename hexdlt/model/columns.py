"""A column, what feeds it, and the wildcard that stands for columns which are not known."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Ref = tuple[str, str]
"""A node's id and the name of one of its columns."""

Inputs = frozenset[Ref]
NO_INPUTS: Inputs = frozenset()


class Shape(NamedTuple):
    """How a value nests. A star over a struct, and the unnesting of an array, need to know."""

    kind: Literal["scalar", "struct", "array", "map"]
    fields: tuple[tuple[str, "Shape | None"], ...] = ()
    element: "Shape | None" = None


class Column(NamedTuple):
    name: str
    type: str | None = None
    inputs: Inputs = NO_INPUTS
    shape: Shape | None = None
    """Set for a value that is built in a query, and so has no declared type to tell it."""
    engine_name: str | None = None
    """What the database calls an unnamed expression, such as `count`. Later queries may use it."""

    def renamed(self, name: str) -> "Column":
        return Column(name, self.type, self.inputs, self.shape)


class Wildcard(NamedTuple):
    """Stands for columns that may exist but are not known, such as `*` over a table with no schema."""

    nodes: tuple[str, ...] = ()
    """A column found here is the column of the same name in each of these nodes..."""
    inputs: tuple[Ref, ...] = ()
    """...and derives from these, as the fields of a struct derive from the struct."""
    without: tuple[str, ...] = ()
    """Lower-case names that are known not to be here."""

    @classmethod
    def fed_by(cls, inputs: Iterable[Ref]) -> "Wildcard":
        """Unknown columns that all derive from `inputs`."""
        return cls(inputs=tuple(sorted(inputs)))

    def column(self, name: str) -> Column:
        return Column(name, None, frozenset([*self.inputs, *((node, name) for node in self.nodes)]))

    def excluding(self, keys: Iterable[str]) -> "Wildcard":
        return self._replace(without=tuple(sorted({*self.without, *keys})))


Slot = Column | Wildcard
