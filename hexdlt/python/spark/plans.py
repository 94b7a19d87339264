"""A dataframe as a plan: what it is made from, and the step that makes its row."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from hexdlt.derivation import Derivation
from hexdlt.python.machine import Machine, derivation_at
from hexdlt.python.spark.rows import Reading, Row
from hexdlt.relation import OPAQUE, Relation
from hexdlt.sql.guard import contained
from hexdlt.sql.queries import MAX_COLUMNS, too_wide
from hexdlt.sql.scope import World


class Engine:
    """What the plans of one pipeline share."""

    def __init__(self, run: Machine, world: World) -> None:
        self.run = run
        self.world = world
        """Where names point at the statement in hand."""
        self.resolved: dict[Plan, tuple[Row, Derivation]] = {}
        """Must be cleared whenever a table that was read may have changed."""
        self.extensions: dict[str, Callable[[Any], Any]] = {}
        """The attributes of a dataframe that need the session."""


class Step(NamedTuple):
    """What a plan makes its row with."""

    world: World
    derivation: Derivation
    assumed: dict[Hashable, bool]
    """The branches that lead to the plan."""

    def reading(self, row: Row, look_back: bool = False) -> Reading:
        return Reading(row, self.world, self.derivation, self.assumed, look_back)


class Plan:
    def __init__(self, engine: Engine, parents: Sequence["Plan"], make: Callable[..., Row]) -> None:
        """`make` takes a `Step`, and the row of each parent."""
        self.engine = engine
        self.parents = list(parents)
        self._make = make
        self._world = engine.world
        self._assumed = dict(engine.run.assumed)
        self._origin, self._line = engine.run.origin, engine.run.line

    def row(self) -> Row:
        """Walks with a stack of its own: a loop of `withColumn` makes a plan thousands deep."""
        resolved = self.engine.resolved
        pending = [self]
        while pending:
            plan = pending[-1]
            if waiting := [parent for parent in plan.parents if parent not in resolved]:
                pending += waiting
            elif pending.pop() not in resolved:
                resolved[plan] = plan._resolve()
        return resolved[self][0]

    def read_into(self, derivation: Derivation) -> Relation:
        """Its relation. The reads, uses and findings of every step that leads to it go to `derivation`."""
        relation = self.row().relation
        seen, pending = {self}, [self]
        while pending:
            plan = pending.pop()
            derivation.depend_on(self.engine.resolved[plan][1])
            pending += dict.fromkeys(parent for parent in plan.parents if parent not in seen)
            seen.update(plan.parents)
        return relation

    def _resolve(self) -> tuple[Row, Derivation]:
        derivation = derivation_at(self._origin, self._line)
        derivation.places.clear()
        rows = [self.engine.resolved[parent][0] for parent in self.parents]
        self.engine.run.spend(1 + sum(len(row.slots) for row in rows) // 20)
        with contained(derivation, lambda line: None):
            row = self._make(Step(self._world, derivation, self._assumed), *rows)
            if len(row.slots) > MAX_COLUMNS:
                raise too_wide("dataframe")
            return row, derivation
        return Row.of(OPAQUE.slots), derivation
