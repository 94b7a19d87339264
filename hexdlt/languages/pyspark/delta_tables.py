"""The models of Delta Lake's `DeltaTable`, and of the builders of a merge: Delta's, and Spark's `mergeInto`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hexdlt.languages.pyspark import projections
from hexdlt.languages.pyspark.column_expressions import Expression, by_sql, plans_of
from hexdlt.languages.pyspark.data_types import schema_slots, type_text
from hexdlt.languages.pyspark.frames import Frame, as_frame
from hexdlt.languages.pyspark.plans import Engine, Plan, Step
from hexdlt.languages.pyspark.readers import Builder, Reader, name_parts, table_frame
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.pyspark.writers import Destination, Target, table_or_path
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import Call, Library, Model, Native, Value, is_text, is_vague, typical
from hexdlt.languages.sql.assignments import by_name, old_values, stored
from hexdlt.languages.sql.writes import Mode
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind
from hexdlt.model.names import split_name
from hexdlt.model.recipes import Effect
from hexdlt.relational.computing import transform
from hexdlt.relational.operators import union_by_name
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import Relation

_CLONE_TARGETS = {"clone": 0, "cloneAtVersion": 1, "cloneAtTimestamp": 1}
"""The position of the target among each method's arguments."""
_SPARK_CLAUSES = ("whenMatched", "whenNotMatched", "whenNotMatchedBySource")


class _Clause(NamedTuple):
    """One WHEN of a merge that writes."""

    values: Sequence[tuple[str | None, Expression]] | None
    """Each column that it sets, or None for a name that only a run can tell. None in all if it copies every column."""
    inserts: bool


@dataclass(frozen=True, eq=False)
class Merge(Model):
    """A Delta table, with what has been said so far of a merge into it. Each call gives a new one, as in Delta."""

    engine: Engine
    destination: Destination
    target: Target
    alias: str | None = None
    source: Frame | None = None
    conditions: tuple[Expression, ...] = ()
    clauses: tuple[_Clause, ...] = ()
    evolves: bool = False
    actions: tuple[str, ...] = ()
    """The names of the methods that say what is done to the rows, such as `whenMatchedDelete`."""

    name = "DeltaTable"

    @classmethod
    def into(cls, source: Frame, destination: Destination, table: Value, condition: Value) -> "Merge":
        engine = source.plan.engine
        return cls(engine, destination, table_or_path(engine.run.text(table)), source=source)._where(condition)

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self._call(name, call))

    def _call(self, name: str, call: Call) -> Value:
        if name == "toDF":
            return self.destination.on_each_path(self._rows)
        if name in _CLONE_TARGETS:
            return self.destination.on_each_path(lambda: self._clone(call.get(_CLONE_TARGETS[name], "target")))
        return self._step(name, call)

    def _rows(self) -> Value:
        run = self.engine.run
        reader = Reader(self.engine, lambda one: table_frame(self.engine, name_parts(run, one)))
        method = "table" if self.target.kind is Kind.TABLE else "load"
        return run.call(reader.attribute(run, method), [self.target.name])

    def _clone(self, given: Value) -> "Merge":
        name = self.engine.run.text(given)
        target = Target(Kind.PATH, name) if "/" in name and "`" not in name else table_or_path(name)
        self.destination.write(target._replace(mode=Mode.CREATE), as_frame(self.engine, self._rows()))
        return Merge(self.engine, self.destination, target)

    def _step(self, name: str, call: Call) -> Value:
        run = call.run
        if name == "alias":
            return replace(self, alias=run.text(call.values[0]).lower())
        if name == "withSchemaEvolution":
            return replace(self, evolves=True)
        if name == "execute" or (name == "merge" and not call.values):
            return self._execute()
        if name == "merge":
            return replace(self, source=as_frame(self.engine, call.get(0, "source")))._where(call.get(1, "condition"))
        if self.source is None:
            return self._with_clause(name, call)._execute() if name in ("update", "delete") else NotImplemented
        if name.startswith(("when", "update", "insert", "delete")):
            return self._with_clause(name, call)
        return NotImplemented

    def _with_clause(self, name: str, call: Call) -> "Merge":
        """Follows Delta's `whenMatchedUpdate(test, set)` and the like, or Spark's `whenMatched(test).update(set)`."""
        verb = name.lower()
        is_spark_action = self.source is not None and not name.startswith("when")
        merge = self if is_spark_action else self._where(call.get(0, "condition"))
        merge = replace(merge, actions=(*merge.actions, name.removesuffix("All")))
        if name in _SPARK_CLAUSES or verb.endswith("delete"):
            return merge
        inserts = "insert" in verb
        given = call.get(0, "assignments") if is_spark_action else call.get(1, "values" if inserts else "set")
        values = None if verb.endswith("all") else _assignments(call.run, given)
        return replace(merge, clauses=(*merge.clauses, _Clause(values, inserts)))

    def _where(self, condition: Value) -> "Merge":
        if condition is None:
            return self
        return replace(self, conditions=(*self.conditions, by_sql(self.engine.run, condition)))

    def _execute(self) -> None:
        self.destination.on_each_path(self._write)

    def _write(self) -> None:
        table = self.destination.existing(self.target)
        values = [value for clause in self.clauses for _, value in clause.values or ()]
        source = self.source.plan if self.source else Plan(self.engine, [], lambda step: Row.of([]))

        def make(step: Step, rows: Row, *_: Row) -> Row:
            for condition in self.conditions:
                projections.restricted(
                    step, self._beside(old_values(table), rows), Effect.FILTER, [condition], "{}", ()
                )
            decide_rows(step.derivation, ", ".join(self.actions))
            written = [relation for clause in self.clauses for relation in self._written(clause, table, rows, step)]
            return Row.of(union_by_name(written).slots if written else [])

        target = self.target._replace(adds_rows=any(clause.inserts for clause in self.clauses))
        self.destination.write(target, Frame(Plan(self.engine, [source, *plans_of([*self.conditions, *values])], make)))

    def _written(self, clause: _Clause, table: Relation, rows: Row, step: Step) -> list[Relation]:
        if clause.values is None:
            return [rows.relation if self.evolves else by_name(rows.relation, table)]
        written = []
        for key, value in clause.values:
            if key is None:
                message = "Only a run can tell which columns this merge sets. Write their names out."
                step.derivation.report(Code.DYNAMIC_CODE, message)
                written.append(Relation([Wildcard()]))
                continue
            parts = split_name(key)
            name, *fields = parts[1:] if parts[1:] and parts[0].lower() == self.alias else parts
            column = value.column(step.reading(rows if clause.inserts else self._beside(old_values(table, name), rows)))
            written.append(Relation([stored(name, transform("set field", [column]) if fields else column)]))
        return written

    def _beside(self, table: Relation, rows: Row) -> Row:
        owner = (self.alias,) if self.alias else tuple(split_name(self.target.name.lower()))
        return Row([*table.slots, *rows.slots], [*[owner] * len(table.slots), *rows.owners], rows.hidden)


def _assignments(run: Machine, given: Value) -> list[tuple[str | None, Expression]]:
    pairs = given.items() if isinstance(given, dict) else [(given, given)]
    return [(key if is_text(key) and split_name(key) else None, by_sql(run, typical(one))) for key, one in pairs]


class _TableBuilder(Builder):
    """Models `DeltaTable.create(spark).tableName(...).addColumn(...).execute()`, which declares an empty table."""

    name = "DeltaTableBuilder"

    def __init__(self, engine: Engine, destination: Destination, mode: Mode) -> None:
        super().__init__(engine)
        self._destination, self._mode = destination, mode
        self._slots: list[Slot] = []

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("addColumn", "addColumns"):
            return Native(name, self._add)
        return self._finishing(name, self._declare) if name == "execute" else super().attribute(run, name)

    def _add(self, call: Call) -> "_TableBuilder":
        first = call.values[0]
        if call.name == "addColumns" or is_vague(first):
            self._slots += schema_slots(call.run, first)
        else:
            self._slots.append(Column(first, type_text(call.run, call.get(1, "dataType"))))
        return self

    def _declare(self, call: Call, options: dict[str, Value]) -> Value:
        if "tablename" not in options:
            return NotImplemented
        target = Target(Kind.TABLE, call.run.text(options["tablename"]), mode=self._mode, adds_rows=False)
        self._destination.write(target, Frame(Plan(self._engine, [], lambda step: Row.of(self._slots))))
        return Merge(self._engine, self._destination, Target(Kind.TABLE, target.name))


def delta_tables(engine: Engine, destination: Destination) -> Library:
    def opener(target: Callable[[str], Target]) -> Callable[[Call], Value]:
        return lambda call: Merge(engine, destination, target(call.run.text(call.values[1])))

    def builder(mode: Mode) -> Callable[[Call], Value]:
        return lambda call: _TableBuilder(engine, destination, mode)

    table = Library(
        "DeltaTable",
        forName=opener(table_or_path),
        forPath=opener(lambda path: Target(Kind.PATH, path)),
        create=builder(Mode.CREATE),
        createOrReplace=builder(Mode.CREATE),
        replace=builder(Mode.CREATE),
        createIfNotExists=builder(Mode.CREATE_IF_MISSING),
    )
    return Library("delta", {"DeltaTable": table})
