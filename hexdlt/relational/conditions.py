"""Collects the conditions that decide a node's rows: its filters, joins, grouping, order and limits."""

from collections.abc import Iterator
from itertools import count

from hexdlt.model.recipes import Condition
from hexdlt.model.rows import Rows, together

_ticks = count()


class Conditions:
    """The conditions of one query or step, with links to those of the CTEs and dataframes that it reads.

    Linking in place of copying keeps a long chain of CTEs linear, and leaves out a CTE that nothing reads.
    """

    __slots__ = ("_linked", "_own", "digest", "rows")

    def __init__(self) -> None:
        self._own: list[tuple[int, Condition]] = []
        self._linked: list[Conditions] = []
        self.digest = 0
        """The sum of the digests so far, which is the same whether a condition stands in a query or in its CTE."""
        self.rows: Rows = None
        """The plan of the rows so far, if the analysis keeps detail."""

    def add(self, condition: Condition) -> None:
        self._own.append((next(_ticks), condition))
        self.digest = (self.digest + condition.digest) % 2**64

    def include(self, other: "Conditions") -> None:
        if other.rows:
            self.rows = together(self.rows, other.rows)
        if other._own or other._linked:
            self._linked.append(other)
            self.digest = (self.digest + other.digest) % 2**64

    def take_rows(self) -> Rows:
        """Returns the plan so far and starts an empty one, as for the other side of a join."""
        rows, self.rows = self.rows, None
        return rows

    def __iter__(self) -> Iterator[Condition]:
        return self.beyond(None)

    def beyond(self, other: "Conditions | None") -> Iterator[Condition]:
        """Yields each condition that `other` lacks once, in the order in which the code applies them."""
        groups = self._groups() - (other._groups() if other else set())
        return iter(dict.fromkeys(condition for _, condition in sorted(own for one in groups for own in one._own)))

    def _groups(self) -> set["Conditions"]:
        seen, pending = {self}, [self]
        while pending:
            fresh = set(pending.pop()._linked) - seen
            seen |= fresh
            pending += fresh
        return seen
