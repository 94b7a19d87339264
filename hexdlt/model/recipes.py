"""How a node computes a column, and what decides its rows, in the form that the graph keeps."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from hexdlt.model.detail import keeps_detail
from hexdlt.model.digests import column_digest, in_any_order

Ref = tuple[str, str]
"""A reference to one column of the graph, as (node id, column name)."""

PYTHON = "python"


class How(StrEnum):
    """The part that an input plays in a column. The words are OpenLineage's."""

    IDENTITY = "identity"
    TRANSFORMATION = "transformation"
    AGGREGATION = "aggregation"
    CONDITIONAL = "conditional"
    WINDOW = "window"

    @property
    def only_decides(self) -> bool:
        return self in (How.CONDITIONAL, How.WINDOW)


def _through(outer: How, inner: How) -> How:
    if inner.only_decides or outer.only_decides:
        return inner if inner.only_decides else outer
    return max(outer, inner, key=list(How).index)


THROUGH = {outer: {inner: _through(outer, inner) for inner in How} for outer in How}
"""`THROUGH[outer][inner]` is the part played by an input that passes `inner` and then `outer`.

In `SUM(a + 1)`, a is aggregated. In `RANK() OVER (ORDER BY IF(a, b, 0))`, b orders a window, and a is a condition.
"""


class Part(NamedTuple):
    """A column of the graph, or one of its fields."""

    node: str
    column: str
    field: str = ""
    """A dotted path of struct fields or JSON keys, or "" for all of the column."""

    @property
    def name(self) -> str:
        return dotted(self.column, self.field)


def dotted(*names: str | None) -> str:
    return ".".join(filter(None, names))


class Way(NamedTuple):
    """One way in which an input reaches a column. The graph document calls these derivations."""

    node: str
    column: str
    field: str = ""
    how: How = How.IDENTITY
    masked: bool = False
    keeps_fields: bool = True
    """Whether a field of the result is that field of the input, as after a copy or `CAST(value AS STRING)`."""

    @property
    def part(self) -> Part:
        return Part(self.node, self.column, self.field)

    def into(self, field: str) -> "Way":
        """Returns the way to a field of the result."""
        return self._replace(field=dotted(self.field, field)) if field and self.keeps_fields else self


class Step(NamedTuple):
    """An expression as it is written in the source."""

    text: str
    file: str | None = None
    line: int | None = None
    language: str | None = None
    """`PYTHON` or the name of an SQL dialect, which says what in the text is a literal. None for any other text."""
    alias: str | None = None
    """The name that SQL gives the result, by which a later step may read it."""


class Recipe(NamedTuple):
    ways: tuple[Way, ...] = ()
    steps: tuple[Step, ...] = ()
    digest: int | None = None
    """None if nothing that was read computes the column."""
    terms: tuple[Any, ...] = ()
    """If the analysis keeps detail, the `Term` or the copied `Ref` of each statement that fills the column."""

    @classmethod
    def copying(cls, inputs: Iterable[Ref]) -> "Recipe":
        ways = tuple(Way(node, column) for node, column in inputs)
        digests = [column_digest(way.node, way.column) for way in ways]
        copied = tuple(way[:2] for way in ways) if keeps_detail() else ()
        return cls(ways, (), in_any_order(digests) if ways else None, copied)

    @classmethod
    def either(cls, recipes: Iterable["Recipe"]) -> "Recipe":
        """Merges the recipes of a column that several statements or paths fill."""
        ways, steps, digests, terms = zip(*recipes, strict=True)
        known = [digest for digest in digests if digest is not None]
        return cls(
            tuple(sorted({way for some in ways for way in some})),
            tuple(dict.fromkeys(step for some in steps for step in some)),
            in_any_order(known) if known else None,
            tuple(term for some in terms for term in some),
        )


class Effect(StrEnum):
    """What a condition does to the rows."""

    FILTER = "filter"
    JOIN = "join"
    GROUP_BY = "group_by"
    DISTINCT = "distinct"
    SORT = "sort"
    LIMIT = "limit"
    EXPECTATION = "expectation"


class Condition(NamedTuple):
    how: Effect
    text: str
    columns: tuple[Ref, ...]
    file: str | None
    line: int | None
    digest: int
    fields: tuple[Part, ...] = ()
    """What it reads of `columns`, if it reads a field of any of them."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.fields or tuple(Part(node, column) for node, column in self.columns)
