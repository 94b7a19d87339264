"""The plan of a node's rows. A list of conditions says what is tested, and this says where.

`a LEFT JOIN (b WHERE p)` and `(a LEFT JOIN b) WHERE p` have the same conditions, but not the same rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hexdlt.model.recipes import Condition, Effect
from hexdlt.model.terms import Term

ANY_ORDER = "in any order"
"""The setting of a condition whose terms may be listed in any order, such as the subset of `dropna`."""


@dataclass(eq=False, repr=False, slots=True)
class Scan:
    node: str


@dataclass(eq=False, repr=False, slots=True)
class Restricted:
    rows: "Rows"
    condition: Condition
    terms: Sequence[Term]
    settings: Sequence[str]

    @property
    def sides(self) -> "Joined | None":
        return self.rows if self.condition.how is Effect.JOIN and isinstance(self.rows, Joined) else None


@dataclass(eq=False, repr=False, slots=True)
class Joined:
    """The two sides of a join. What it tests is in the `Restricted` around it."""

    left: "Rows"
    right: "Rows"
    kind: str

    @property
    def fills_left(self) -> bool:
        """Whether the columns of the left side are NULL in a row without a match."""
        return self.kind in ("RIGHT", "FULL")


@dataclass(eq=False, repr=False, slots=True)
class Stacked:
    branches: Sequence["Rows"]


@dataclass(eq=False, repr=False, slots=True)
class Combined:
    """Rows that all of `parts` decide, in a way that is not told apart."""

    parts: Sequence["Rows"]


Rows = Scan | Restricted | Joined | Stacked | Combined | None
"""None if nothing is read yet, or if the analysis keeps no detail."""

Role = Literal["window", "branch", "subquery", "side", "left side", "comparison"]


class Placed(Term):
    """A term whose values also depend on some rows. To an analysis it is the same as `plain`.

    SUM(x) OVER ()                        -- window: the rows that it sums
    SELECT 'web' FROM a UNION ALL ...     -- branch: the rows that get 'web'
    (SELECT MAX(x) FROM a WHERE p)        -- subquery: the rows that it reads
    staff e JOIN staff boss               -- side: the join whose right side `boss.name` is on
    staff e RIGHT JOIN shops              -- left side: the join that may fill `e.name` with NULL

    The number that a metric is compared with has the role `comparison`, and no rows.
    """

    plain: Term
    role: Role
    rows: Rows

    @classmethod
    def of(cls, plain: Term, role: Role, rows: Rows) -> "Placed":
        placed = tuple.__new__(cls, plain)
        placed.plain, placed.role, placed.rows = plain, role, rows
        return placed


def together(first: Rows, second: Rows) -> Rows:
    return Combined((first, second)) if first and second else first or second


def joins_above(side: Rows, rows: Rows) -> list[tuple[Role, Joined]]:
    """Returns the joins that `side` passes on its way to `rows`, the first first, and which of their sides it is on."""
    above: dict[int, Rows] = {}
    pending: list[tuple[Rows, Rows]] = [(rows, None)]
    while pending and id(side) not in above:
        step, parent = pending.pop()
        if id(step) not in above:
            above[id(step)] = parent
            pending += ((one, step) for one in reversed(_below(step)))
    joins: list[tuple[Role, Joined]] = []
    while side and (parent := above.get(id(side))):
        if isinstance(parent, Joined) and (parent.left is not side or parent.fills_left):
            joins.append(("left side" if parent.left is side else "side", parent))
        side = parent
    return joins


def steps_of(rows: Rows) -> Iterator[Rows]:
    """Yields each step of a plan once, the last first."""
    seen, pending = {id(None)}, [rows]
    while pending:
        if id(step := pending.pop()) not in seen:
            seen.add(id(step))
            yield step
            pending += _below(step)


def _below(rows: Rows) -> Sequence[Rows]:
    match rows:
        case Restricted(below):
            return [below]
        case Joined(left, right):
            return [left, right]
        case Stacked(parts) | Combined(parts):
            return parts
    return []
