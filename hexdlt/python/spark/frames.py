"""DataFrame and its methods."""

from collections.abc import Callable, Sequence
from functools import partial

from hexdlt.findings import Code
from hexdlt.python.machine import Machine
from hexdlt.python.spark import combinations, projections
from hexdlt.python.spark.columns import (
    Expression,
    HasPlan,
    arguments_of,
    by_name,
    by_sql,
    by_value,
    flattened,
    plans_of,
    unknown_column,
)
from hexdlt.python.spark.data_types import schema_slots, struct_type_of
from hexdlt.python.spark.functions import function
from hexdlt.python.spark.plans import Engine, Plan, Step
from hexdlt.python.spark.rows import Reading, Row, either_row
from hexdlt.python.values import (
    UNLISTED,
    Call,
    Library,
    Model,
    Native,
    Unknown,
    Value,
    is_text,
    is_vague,
    several,
    unknown_from,
)
from hexdlt.relation import OPAQUE, Column, Opening, Relation, Slot
from hexdlt.text.blanks import explain
from hexdlt.text.patterns import compile_pattern

_SAME_ROWS = (
    "cache checkpoint coalesce fillna hint limit localCheckpoint observe offset persist replace sample unpersist "
    "withMetadata".split()
)
_USE_COLUMNS = "orderBy sort sortWithinPartitions repartition repartitionByRange".split()
_ACTIONS = (
    "approxQuantile collect corr count cov explain first foreach foreachPartition head inputFiles isEmpty isLocal "
    "printSchema show tail take toLocalIterator toPandas".split()
)
_MEASURES = frozenset({"avg", "max", "mean", "min", "sum"})


class Frame(HasPlan):
    def then(self, make: Callable[..., Row], *arguments: Value, reads: Sequence[Expression] = ()) -> "Frame":
        """A frame one step further. `reads` are the expressions among the arguments."""
        parents = [self.plan, *plans_of(reads)]
        return Frame(Plan(self.plan.engine, parents, lambda step, row, *_: make(step, row, *arguments)))

    def select(self, expressions: Sequence[Expression]) -> "Frame":
        return self.then(projections.select, expressions, reads=expressions)

    def using(self, expressions: Sequence[Expression]) -> "Frame":
        return self.then(projections.use, expressions, reads=expressions)

    def with_columns(self, made: dict[Value, Value]) -> "Frame":
        expressions = {name: unknown_column(one) if is_vague(one) else by_name(one) for name, one in made.items()}
        return self.then(projections.with_columns, expressions, reads=list(expressions.values()))

    def combined(self, make: Callable[..., Row], other: Value, *arguments: Value) -> "Frame":
        engine = self.plan.engine
        reads = plans_of(one for one in flattened(arguments) if isinstance(one, Expression))
        parents = [self.plan, as_frame(engine, other).plan, *reads]
        return Frame(Plan(engine, parents, lambda step, left, right, *_: make(step, left, right, *arguments)))

    def attribute(self, run: Machine, name: str) -> Value:
        if name in _METHODS:
            return Native(name, partial(_METHODS[name], self), self)
        if name in ("columns", "dtypes", "schema"):
            run.doubts += 1
            return self._outline(run, name)
        if name == "na":
            keep = partial(_same_columns, self)
            return Library(name, drop=partial(_drop_missing, self), fill=keep, replace=keep)
        if (extension := self.plan.engine.extensions.get(name)) is not None:
            return extension(self)
        if name == "rdd":
            return unknown_from([self], name)
        return Unknown(name) if name == "isStreaming" else _Bound(self, name)

    def item(self, run: Machine, key: Value) -> Value:
        if isinstance(key, list | tuple):
            return self.select([by_name(name) for name in flattened(key)])
        if isinstance(key, Expression):
            return self.using([key])
        return _Bound(self, key) if is_text(key) else by_name(key) if is_vague(key) else NotImplemented

    def merged(self, other: Model) -> "Frame | None":
        return merged_frames(self.plan.engine, [self, other]) if isinstance(other, Frame) else None

    def after_opaque(self, run: Machine, result: Unknown) -> "Frame":
        message = f"hexdlt does not follow {result.name}, so the columns that come out of it are not known."
        return opaque_frame(self.plan.engine, result, Code.UNKNOWN_COLUMNS, message)

    def _outline(self, run: Machine, name: str) -> Value:
        relation = self.plan.row().relation
        if name == "schema":
            return struct_type_of(run, relation, UNLISTED)

        def describe(column_name: Value, data_type: str | None) -> Value:
            return column_name if name == "columns" else (column_name, (data_type or "").lower() or Unknown("a type"))

        return run.new(
            [
                describe(slot.name, slot.type) if isinstance(slot, Column) else several(describe(UNLISTED, None))
                for slot in relation.slots
            ]
        )


class _Bound(Expression):
    """`df.a`, which is that dataframe's column whichever row it is used on. Or `df.a()`, a method we lack."""

    def __init__(self, frame: Frame, name: str) -> None:
        def resolve(reading: Reading) -> Sequence[Slot]:
            return Reading(frame.plan.row(), reading.scope.context.world, reading.derivation).named(name)

        super().__init__(resolve, [frame.plan])
        self._frame = frame
        self._column = name

    def call(self, call: Call) -> Value:
        return call.run.opaque(Unknown(f"{self._column}()"), [self._frame, *call.values])


class _Groups(Model):
    name = "GroupedData"
    holds_data = True

    def __init__(self, frame: Frame, keys: list[Expression], pivot: Value = None) -> None:
        self._frame = frame
        self._keys = keys
        self._pivot = pivot

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, partial(self._method, name), self._frame)

    def _method(self, name: str, call: Call) -> Value:
        run = call.run
        if name == "pivot":
            values = call.get(1, "values")
            headings = [_heading(value) for value in values] if values and run.is_known(values) else None
            return _Groups(self._frame, self._keys, (by_name(call.get(0, "pivot_col")), headings))
        if name == "count":
            return self.aggregated([by_value(None).mapped(lambda column: column.renamed("count"))])
        if name in _MEASURES and call.args:
            return self.aggregated([function(run, name, column) for column in flattened(call.args)])
        if name == "agg" and call.args and isinstance(call.args[0], dict):
            return self.aggregated([function(run, run.text(verb), column) for column, verb in call.args[0].items()])
        if name == "agg":
            return self.aggregated([by_name(measure) for measure in flattened(call.args)])
        is_declared = name.startswith(("applyIn", "transformWithState"))
        return _declared(name, self._frame.using(self._keys), call) if is_declared else NotImplemented

    def aggregated(self, measures: list[Expression]) -> Frame:
        return self._frame.then(projections.aggregated, self._keys, measures, self._pivot, reads=self._keys + measures)


def as_frame(engine: Engine, value: Value) -> Frame:
    """What stands where a dataframe should."""
    if isinstance(value, Frame):
        return value
    unknown = unknown_from([value], "code that gives no dataframe here")
    code, _ = explain(unknown.text)
    message = f"The dataframe comes from {unknown.name}, which hexdlt cannot follow. Build it in the pipeline's source."
    return opaque_frame(engine, unknown, code, message)


def merged_frames(engine: Engine, values: Sequence[Value]) -> Frame:
    """One dataframe for what several paths give."""
    plans = [as_frame(engine, value).plan for value in values or [None]]
    return Frame(plans[0] if len(plans) == 1 else Plan(engine, plans, lambda step, *rows: either_row(rows)))


def opaque_frame(engine: Engine, unknown: Unknown, code: Code, message: str, slots: Sequence[Slot] = ()) -> Frame:
    """It still depends on the dataframes that went in."""

    def make(step: Step, *rows: Row) -> Row:
        step.derivation.report(code, message)
        return Row.of(slots or OPAQUE.slots)

    parents = [source.plan for source in unknown.sources if isinstance(source, HasPlan)]
    return Frame(Plan(engine, [*parents, *plans_of(s for s in unknown.sources if isinstance(s, Expression))], make))


def _heading(value: Value) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _declared(name: str, frame: Frame, call: Call) -> Frame:
    """`mapInPandas` and its like declare their columns, but run code of their own to fill them."""
    schema = call.get(1, "schema") or call.get(None, "outputStructType")
    message = f"hexdlt does not follow {name}, so the columns that come out of it have no inputs."
    unknown = unknown_from([frame], name)
    return opaque_frame(frame.plan.engine, unknown, Code.UNKNOWN_COLUMNS, message, schema_slots(call.run, schema))


def _join(frame: Frame, call: Call) -> Value:
    on, how = call.get(1, "on"), call.get(2, "how") or "inner"
    conditions = [one if is_text(one) else by_name(one) for one in flattened([] if on is None else [on])]
    if not is_text(how):
        return NotImplemented
    return frame.combined(combinations.joined, call.get(0, "other"), conditions, how)


def _same_columns(frame: Frame, call: Call) -> Frame:
    """Its arguments may have been collected from another dataframe."""
    fetched = unknown_from(call.values, "a value")
    return (
        frame.using([by_value(fetched)])
        if fetched.sources and not any(isinstance(s, Expression) for s in fetched.sources)
        else frame
    )


def _drop_duplicates(frame: Frame, call: Call) -> Frame:
    return frame.using([by_name(name) for name in arguments_of(call, "subset") or ["*"] if name is not None])


def _drop_missing(frame: Frame, call: Call) -> Frame:
    return frame.using([by_name(name) for name in flattened([call.get(2, "subset") or "*"])])


def _alias(frame: Frame, call: Call) -> Frame:
    owner = (call.run.text(call.values[0]).lower(),)
    return frame.then(lambda step, row: Row.of(row.slots, owner)._replace(latent=row.latent))


def _unpivot(frame: Frame, call: Call) -> Frame:
    ids, values = ([by_name(one) for one in flattened([call.get(*at) or []])] for at in ((0, "ids"), (1, "values")))
    names = [call.get(2, "variableColumnName"), call.get(3, "valueColumnName")]
    return frame.then(projections.unpivoted, ids, values, names, reads=ids + values)


def _matching(frame: Frame, call: Call) -> Value:
    pattern = compile_pattern(f"(?i){call.values[0].strip('`')}")
    if pattern is None:
        return unknown_column(Unknown("a pattern"))
    return Expression(
        lambda reading: [s for s in reading.row.slots if isinstance(s, Opening) or pattern.fullmatch(s.name)]
    )


def _reconciled(frame: Frame, call: Call) -> Value:
    declared = Relation(schema_slots(call.run, call.values[0]))
    if not declared.complete:
        return NotImplemented
    return frame.then(
        lambda step, row: Row.of(
            [(row.relation.get(one.name) or one)._replace(name=one.name, type=one.type) for one in declared.columns]
        )
    )


def _mapping(value: Value) -> dict[Value, Value]:
    return dict(value) if isinstance(value, dict) else {(unknown := unknown_from([value], "a mapping")): unknown}


def _group(frame: Frame, call: Call) -> _Groups:
    return _Groups(frame, [by_name(key) for key in flattened(call.args)])


def _with(make: Callable[..., Row], *arguments: Value) -> Callable[[Frame, Call], Frame]:
    return lambda frame, call: frame.combined(make, call.get(0, "other"), *arguments)


_METHODS: dict[str, Callable[[Frame, Call], Value]] = {
    **dict.fromkeys(_SAME_ROWS, _same_columns),
    **dict.fromkeys(_USE_COLUMNS, lambda frame, call: frame.using([by_name(one) for one in flattened(call.args)])),
    **{name: lambda frame, call, name=name: unknown_from([frame], f"{name}()") for name in _ACTIONS},
    **{name: partial(_declared, name) for name in ("mapInPandas", "mapInArrow")},
    **dict.fromkeys(("filter", "where"), lambda frame, call: frame.using([by_sql(call.run, call.values[0])])),
    **dict.fromkeys(("groupBy", "groupby", "cube", "rollup"), _group),
    **dict.fromkeys(
        ("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark"), _drop_duplicates
    ),
    **dict.fromkeys(("union", "unionAll"), _with(combinations.stacked)),
    **dict.fromkeys(("intersect", "intersectAll"), _with(combinations.compared, True)),
    **dict.fromkeys(("subtract", "exceptAll"), _with(combinations.compared, False)),
    **dict.fromkeys(("unpivot", "melt"), _unpivot),
    **dict.fromkeys(("withWatermark", "sampleBy"), lambda frame, call: frame.using([by_name(call.values[0])])),
    "agg": lambda frame, call: call.run.call(_Groups(frame, []).attribute(call.run, "agg"), call.args),
    "alias": _alias,
    "colRegex": _matching,
    "crossJoin": _with(combinations.joined, [], "cross"),
    "drop": lambda frame, call: frame.then(projections.dropped, flattened(call.args)),
    "dropna": _drop_missing,
    "join": _join,
    "randomSplit": lambda frame, call: [frame] * len(call.get(0, "weights")),
    "select": lambda frame, call: frame.select([by_name(one) for one in flattened(call.args)]),
    "selectExpr": lambda frame, call: frame.select([by_sql(call.run, one) for one in flattened(call.args)]),
    "to": _reconciled,
    "toDF": lambda frame, call: frame.then(projections.relabelled, flattened(call.args)),
    "unionByName": lambda frame, call: frame.combined(
        combinations.stacked_by_name, call.get(0, "other"), call.get(1, "allowMissingColumns", False) is not False
    ),
    "withColumn": lambda frame, call: frame.with_columns({call.get(0, "colName"): call.get(1, "col")}),
    "withColumnRenamed": lambda frame, call: frame.then(
        projections.renamed, {call.get(0, "existing"): call.get(1, "new")}
    ),
    "withColumns": lambda frame, call: frame.with_columns(_mapping(call.values[0])),
    "withColumnsRenamed": lambda frame, call: frame.then(projections.renamed, _mapping(call.values[0])),
    "transform": lambda frame, call: call.run.call(
        call.get(0, "func"), [frame, *call.args[1:]], {key: one for key, one in call.kwargs.items() if key != "func"}
    ),
}
