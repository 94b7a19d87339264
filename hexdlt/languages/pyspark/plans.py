"""Lazy plans for dataframes. A plan holds its parents and the step that builds its columns from theirs."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hexdlt.languages.pyspark.row_scope import Reading, Row
from hexdlt.languages.python.branching import answer_to
from hexdlt.languages.python.machine import Machine, derivation_at
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.queries import MAX_COLUMNS, too_wide
from hexdlt.languages.sql.scope import Udfs, World
from hexdlt.model.columns import NO_INPUTS, Column, Inputs, Ref
from hexdlt.model.detail import keeps_detail
from hexdlt.model.rows import Combined, Rows, together
from hexdlt.model.unions import united
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.relational.revisions import work_in

Answers = dict[Hashable, bool]
"""The outcome that is assumed for each decision, that is, for each condition that only a run could settle."""

_MAX_DECISIONS = 32
_WORK_IN_A_STEP = 20
"""How many columns or expressions count as one step of the budget."""


class Proven(NamedTuple):
    """The unknown columns of a row that every path to it has named, and that therefore exist.

    They are those of `named` that belong to `nodes`. Only a join asks for them, so they are picked out no sooner.
    """

    named: Inputs = NO_INPUTS
    nodes: frozenset[str] = frozenset()

    def columns(self) -> frozenset[Ref]:
        return frozenset(ref for ref in self.named if ref[0] in self.nodes)

    def passed_to(self, nodes: frozenset[str]) -> Inputs:
        """Returns what a later row, whose wildcards stand for `nodes`, keeps as its `named`."""
        return self.named if nodes <= self.nodes else self.columns()


class _Resolved(NamedTuple):
    row: Row
    derivation: Derivation
    decisions: tuple[Hashable, ...]
    """The decisions whose two sides were merged on the way to this row."""
    proven: Proven


class Engine:
    """The state that all plans of one pipeline share, including the cache of resolved plans.

    Args:
        run: The machine that evaluates the pipeline's Python.
        world: Looks up the tables, paths and topics that plans read.
    """

    def __init__(self, run: Machine, world: World) -> None:
        self.run = run
        self.world = world
        """Resolves table names for the current statement. A plan keeps the world that it was created in."""
        self.supposed: Answers = {}
        self.resolved: dict[Plan, _Resolved] = {}
        self._resolved_supposing = {frozenset(self.supposed.items()): self.resolved}
        self.met: list[dict[Hashable, None]] = []
        """For each step that is being resolved, the decisions that it had no answer for."""
        self.seen_apart: set[Hashable] = set()
        """The decisions for which code saw different columns on each side, such as through `df.columns`."""
        self.extensions: dict[str, Callable[[Any], Any]] = {}
        """Extra dataframe attributes by name, such as `write`, which need the session."""
        self.udfs: dict[str, Callable[[Sequence[Column]], Column]] = {}

    def forget(self) -> None:
        """Clears the cache of resolved plans. Must be called whenever a table that was read may have changed."""
        self.resolved = {}
        self._resolved_supposing = {frozenset(): self.resolved}

    @contextmanager
    def supposing(self, answers: Answers) -> Iterator[None]:
        """Resolves plans, within the `with` block, as if the decisions had the given answers."""
        outside = self.supposed, self.resolved
        self.supposed, self.resolved = answers, self._resolved_supposing.setdefault(frozenset(answers.items()), {})
        try:
            yield
        finally:
            self.supposed, self.resolved = outside


class Step(NamedTuple):
    """The context that a plan's `make` function is given to build its row."""

    world: World
    derivation: Derivation
    answer: Callable[[Hashable], bool | None]
    """Returns which side of a decision the plan is on, or None if it could be on either."""
    udfs: Udfs
    proven: Sequence[Proven]
    """The unknown columns that earlier steps have shown to exist, by naming them."""
    readings: list[Reading]
    """Those that the step has made so far, which tell what it cost."""
    sides: Sequence[Rows] = ()
    """The plan of each parent's rows, if the analysis keeps detail."""

    def reading(self, row: Row, look_back: bool = False) -> Reading:
        self.readings.append(Reading(row, self.world, self.derivation, self.answer, self.udfs, look_back))
        return self.readings[-1]


class Plan:
    def __init__(
        self, engine: Engine, parents: Sequence["Plan"], make: Callable[..., Row], decision: Hashable = None
    ) -> None:
        """Records a step without resolving it.

        Args:
            engine: The state that the pipeline's plans share.
            parents: The plans that this one is made from.
            make: Builds the row from a `Step` and the row of each parent.
            decision: If given, the two parents are the dataframes for its true and false sides.
        """
        self.engine = engine
        self._parents = list(parents)
        self._make = make
        self._decision = decision
        self._world = engine.world
        self._assumed = dict(engine.run.assumed)
        self._is_conditional = not engine.run.is_unconditional
        self._origin, self._line = engine.run.origin, engine.run.line
        self._is_undecided = False
        """Whether the step itself read both sides of a decision when it was last resolved."""

    @property
    def parents(self) -> list["Plan"]:
        if self._decision is None or (answer := answer_to(self._decision, self.engine.supposed)) is None:
            return self._parents
        return [self._parents[0 if answer else 1]]

    def row(self) -> Row:
        """Resolves the plan to its row. It avoids recursion, as a `withColumn` loop makes a plan thousands deep."""
        resolved = self.engine.resolved
        pending = [] if self in resolved else [self]
        while pending:
            plan = pending[-1]
            if waiting := [parent for parent in plan.parents if parent not in resolved]:
                pending += waiting
            elif pending.pop() not in resolved:
                resolved[plan] = plan._resolve()
        if self.engine.met:
            self.engine.met[-1].update(dict.fromkeys(resolved[self].decisions))
        return resolved[self].row

    def decisions(self) -> tuple[Hashable, ...]:
        self.row()
        return self.engine.resolved[self].decisions

    def steps(self) -> Iterator[_Resolved]:
        """Yields the resolved step of this plan, and of every plan that it is made from."""
        self.row()
        seen, pending = {self}, [self]
        while pending:
            plan = pending.pop()
            yield self.engine.resolved[plan]
            pending += dict.fromkeys(parent for parent in plan.parents if parent not in seen)
            seen.update(plan.parents)

    def read_into(self, derivation: Derivation) -> Relation:
        """Returns the plan's relation, and adds the reads, uses and findings of every step to `derivation`."""
        around = derivation.conditions.rows
        for step in self.steps():
            derivation.depend_on(step.derivation)
        derivation.conditions.rows = together(around, self.rows())
        return self.row().relation

    def rows(self) -> Rows:
        """Returns the plan of the dataframe's rows, once it is resolved."""
        return self.engine.resolved[self].derivation.conditions.rows

    def _inherited_rows(self) -> Rows:
        """Returns the rows that the step starts from. A parent that is there only for `df.a` is among them already."""
        apart = dict.fromkeys(self.parents[1:])
        seen, pending = set(self.parents[:1]), self.parents[:1]
        while apart and pending:
            apart.pop(plan := pending.pop(), None)
            pending += set(plan.parents) - seen
            seen.update(plan.parents)
        return Combined([plan.rows() for plan in (*self.parents[:1], *apart)])

    def _answer(self, decision: Hashable) -> bool | None:
        answer = answer_to(decision, self.engine.supposed | self._assumed)
        if answer is None:
            self.engine.met[-1][decision] = None
            self._is_undecided = True
        return answer

    def _resolve(self) -> _Resolved:
        derivation = derivation_at(self._origin, self._line)
        derivation.places.clear()
        met: dict[Hashable, None] = {}
        self._is_undecided = False
        self.engine.met.append(met)
        try:
            rows = [parent.row() for parent in self.parents]
            proven = [self.engine.resolved[parent].proven for parent in self.parents]
            if self._decision is not None and len(rows) > 1:
                met[self._decision] = None
                proven = [Proven(frozenset.intersection(*(one.columns() for one in proven)), proven[0].nodes)]
            step = Step(self._world, derivation, self._answer, self.engine.udfs, proven, [])
            if keeps_detail():
                derivation.conditions.rows = self._inherited_rows()
                step = step._replace(sides=[parent.rows() for parent in self.parents])
            row = self._made(step, rows)
            if self._is_conditional:
                derivation.make_conditional()
            work = sum(work_in(one.slots) for one in rows) + sum(len(one.resolved) for one in step.readings)
            self.engine.run.spend(1 + work // _WORK_IN_A_STEP)
        finally:
            self.engine.met.pop()
        return _Resolved(row, derivation, tuple(met)[:_MAX_DECISIONS], self._proven(step, row))

    def _proven(self, step: Step, row: Row) -> Proven:
        if not (nodes := row.open_nodes):
            return Proven()
        own = NO_INPUTS if self._is_undecided else step.derivation.named.so_far()
        return Proven(united([*(one.passed_to(nodes) for one in step.proven), own]), nodes)

    def _made(self, step: Step, rows: list[Row]) -> Row:
        with contained(step.derivation, lambda line: None):
            row = self._make(step, *rows)
            if len(row.slots) > MAX_COLUMNS:
                raise too_wide("dataframe")
            return row
        return Row.of(OPAQUE.slots)


def cost_of(rows: Sequence[Row]) -> int:
    return 1 + sum(len(row.slots) for row in rows) // _WORK_IN_A_STEP
