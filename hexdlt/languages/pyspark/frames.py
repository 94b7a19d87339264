"""The model of PySpark's DataFrame and GroupedData, and their methods."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from hexdlt.languages.pyspark import combinations, projections
from hexdlt.languages.pyspark.branches import on_each_path
from hexdlt.languages.pyspark.column_expressions import (
    Expression,
    HasPlan,
    arguments_of,
    by_name,
    by_sql,
    by_value,
    flattened,
    literal,
    plans_of,
    unknown_column,
    unlisted,
)
from hexdlt.languages.pyspark.data_types import NUMERIC, schema_slots, simple_string, struct_type_of
from hexdlt.languages.pyspark.plans import Engine, Plan, Step
from hexdlt.languages.pyspark.row_scope import Reading, Row, either_row
from hexdlt.languages.pyspark.sql_functions import fetched_by, function
from hexdlt.languages.python.containers import as_key
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import (
    UNLISTED,
    Call,
    Equality,
    Library,
    Model,
    Native,
    Unknown,
    Value,
    digest_of,
    is_gap,
    is_text,
    is_unlisted,
    is_vague,
    required,
    several,
    sources_of,
    typical,
    unknown_from,
)
from hexdlt.languages.regex import compile_pattern
from hexdlt.languages.sql.functions import calls
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import as_written, explain
from hexdlt.model.recipes import Effect
from hexdlt.model.rows import ANY_ORDER, joins_above
from hexdlt.relational.computing import either, ordered, written_at
from hexdlt.relational.placing import decide_rows, placed
from hexdlt.relational.relation import OPAQUE, Relation

_SAME_ROWS = "cache checkpoint coalesce hint localCheckpoint observe persist unpersist withMetadata".split()
_FEWER_ROWS = ("limit", "offset", "sample")
_SORTS = ("orderBy", "sort", "sortWithinPartitions")
_PARTITIONINGS = ("repartition", "repartitionByRange")
_ACTIONS = (
    "approxQuantile corr cov explain foreach foreachPartition inputFiles isLocal printSchema show toPandas".split()
)
_FETCHES = ("collect", "tail", "take", "toLocalIterator")
_COMPARISONS = {
    "intersect": "INTERSECT",
    "intersectAll": "INTERSECT ALL",
    "subtract": "EXCEPT",
    "exceptAll": "EXCEPT ALL",
}
_MEASURES = frozenset({"avg", "max", "mean", "min", "sum"})


class Frame(HasPlan):
    def then(self, make: Callable[..., Row], *arguments: Value, reads: Sequence[Expression] = ()) -> "Frame":
        """Returns the dataframe that results from one more step.

        Args:
            make: Builds the new row. It is called later, as `make(step, row, *arguments)`.
            arguments: The extra arguments of `make`.
            reads: The expressions among `arguments`, so that the step depends on the dataframes they refer to.
        """
        parents = [self.plan, *plans_of(reads)]
        return Frame(Plan(self.plan.engine, parents, lambda step, row, *_: make(step, row, *arguments)))

    def streamed(self) -> "Frame":
        def make(step: Step, row: Row) -> Row:
            step.derivation.streams = True
            return row

        return self.then(make)

    def select(self, expressions: Sequence[Expression]) -> "Frame":
        return self.then(projections.select, expressions, reads=expressions)

    def using(self, expressions: Sequence[Expression]) -> "Frame":
        """Returns a dataframe with the same columns, and records the inputs of `expressions` as uses."""
        return self.then(projections.use, expressions, reads=expressions)

    def restricted(self, how: Effect, expressions: Sequence[Expression], form: str = "{}", *settings: str) -> "Frame":
        """Returns a dataframe with the same columns, and records a condition on its rows."""
        return self.then(projections.restricted, how, expressions, form, settings, reads=expressions)

    def decided_by(self, text: str, meaning: str | None = None, expressions: Sequence[Expression] = ()) -> "Frame":
        """Returns the dataframe with a setting that decides its rows. See `decide_rows`."""

        def make(step: Step, row: Row) -> Row:
            reading = step.reading(row)
            columns = [slot for one in expressions for slot in one.slots(reading) if isinstance(slot, Column)]
            decide_rows(step.derivation, text, meaning, columns)
            return row

        return self.then(make, reads=expressions) if keeps_detail() else self

    def with_columns(self, made: dict[Value, Value]) -> "Frame":
        expressions = {name: _assigned(name, one) for name, one in made.items()}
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
            return on_each_path(self.plan, partial(self._outline, run, name))
        if name == "na":
            methods = {"drop": "dropna", "fill": "fillna", "replace": "replace"}
            return Library(name, {key: self.attribute(run, method) for key, method in methods.items()})
        if (extension := self.plan.engine.extensions.get(name)) is not None:
            return extension(self)
        if name == "rdd":
            return unknown_from([self], name)
        return Unknown(name) if name == "isStreaming" else _Bound(self, name)

    def item(self, run: Machine, key: Value) -> Value:
        if isinstance(key, list | tuple):
            return self.select([by_name(name) for name in flattened(key)])
        if isinstance(key, Expression):
            return self.restricted(Effect.FILTER, [key])
        if type(key) is int:
            return on_each_path(self.plan, lambda one: self.item(run, _name_at(one, key) or Unknown("a position")))
        if is_unlisted(key):
            return Expression(lambda reading: unlisted(reading, self.plan.row().slots), [self.plan])
        return _Bound(self, key) if is_text(key) else by_name(key) if is_vague(key) else NotImplemented

    def rows(self, action: str) -> Value:
        """Returns the result of an action such as `collect`: unknown rows that remember their dataframe."""
        rows = unknown_from([self], action)
        rows.part = lambda key: self.one_row(action) if key is None or type(key) is int else None
        return rows

    def one_row(self, action: str) -> Unknown:
        def field(key: Value) -> Unknown | None:
            name: Value = _name_at(self.plan.row().relation, key) if type(key) is int else key
            if not is_text(name) or name == "asDict" or not self.plan.row().relation.get(name):
                return None
            return unknown_from([self.select([by_name(f"`{name}`")])], f"{action}.{name}")

        row = unknown_from([self], action)
        row.part = field
        return row

    def either(self, decision: Hashable, other: Model) -> "Frame | None":
        if not isinstance(other, Frame):
            return None
        merged = Frame(Plan(self.plan.engine, [self.plan, other.plan], _merge, decision))
        subject = decision.subject if type(decision) is Equality else decision
        tested = [one.plan for one in sources_of(subject) if isinstance(one, HasPlan)]
        return Frame(Plan(self.plan.engine, [merged.plan, *tested], _decided_by)) if tested else merged

    def after_opaque(self, run: Machine, result: Unknown) -> "Frame":
        message = f"hexdlt does not follow {result.name}, so the columns that come out of it are not known."
        return opaque_frame(self.plan.engine, result, Code.UNKNOWN_COLUMNS, message)

    def _outline(self, run: Machine, name: str, relation: Relation) -> Value:
        if name == "columns":
            return run.new([slot.name if isinstance(slot, Column) else several(UNLISTED) for slot in relation.slots])
        schema = struct_type_of(run, relation, UNLISTED)
        if name == "schema":
            schema.read_from = self.select([])
            return schema
        return run.each(schema.fields, lambda field: (field.field_name, simple_string(run, field.kind)))


class _Bound(Expression):
    """Models `df.a`, which is the column of `df` wherever it is used. If called, `df.a()` is an unmodelled method."""

    def __init__(self, frame: Frame, name: str) -> None:
        def resolve(reading: Reading) -> Sequence[Slot]:
            slots = reading.of(frame.plan.row()).named(name)
            for role, join in joins_above(frame.plan.rows(), reading.derivation.conditions.rows):
                slots = [placed(slot, role, join) for slot in slots]
            return slots

        super().__init__(resolve, [frame.plan])
        self._frame = frame
        self._column = name

    def call(self, call: Call) -> Value:
        return call.run.opaque(Unknown(f"{self._column}()"), [self._frame, *call.values])


class _Groups(HasPlan):
    name = "GroupedData"

    def __init__(self, frame: Frame, keys: list[Expression], pivot: Value = None, layout: str = "") -> None:
        super().__init__(frame.using(keys).plan)
        self._frame = frame
        self._keys = keys
        self._pivot = pivot
        self._layout = layout
        """`rollup` or `cube`, if the keys are grouped in several ways at once."""

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, partial(self._method, name), self._frame)

    def _method(self, name: str, call: Call) -> Value:
        run = call.run
        if name == "pivot":
            values = call.get(1, "values")
            headings = [_heading(value) for value in values] if values and run.is_known(values) else None
            return _Groups(
                self._frame.using([by_value(values)]), self._keys, (by_name(call.get(0, "pivot_col")), headings)
            )
        if name == "cogroup":
            return _Groups(self._frame.combined(lambda step, row, other: row, Frame(call.values[0].plan)), self._keys)
        if name == "count":
            return self.aggregated([function(run, "count", "*").mapped(lambda column: column.renamed("count"))])
        if name in _MEASURES:
            columns = flattened(call.args) or self._numeric_columns(run)
            return self.aggregated([function(run, name, one) for one in columns]) if columns else NotImplemented
        if name == "agg" and call.args and isinstance(call.args[0], dict):
            return self.aggregated([function(run, run.text(verb), column) for column, verb in call.args[0].items()])
        if name == "agg":
            return self.aggregated([by_name(measure) for measure in flattened(call.args)])
        is_declared = name.startswith(("applyIn", "transformWithState"))
        return _declared(name, Frame(self.plan), call) if is_declared else NotImplemented

    def _numeric_columns(self, run: Machine) -> list[str]:
        """Returns the numeric columns, keys included, that a bare `sum()` takes. Empty unless all types are known."""
        relation = self._frame.plan.row().relation
        kinds = [NUMERIC.admits(field.kind) for field in map(typical, struct_type_of(run, relation, UNLISTED).fields)]
        if None in kinds:
            return []
        return [f"`{one.name}`" for one, is_numeric in zip(relation.columns, kinds, strict=True) if is_numeric]

    def aggregated(self, measures: list[Expression]) -> Frame:
        return self._frame.then(
            projections.aggregated, self._keys, measures, self._pivot, self._layout, reads=self._keys + measures
        )


def as_frame(engine: Engine, value: Value) -> Frame:
    """Returns the value if it is a dataframe, and otherwise a dataframe of unknown columns that reports a finding."""
    if isinstance(value, Frame):
        return value
    unknown = unknown_from([value], "code that gives no dataframe here")
    code, _ = explain(unknown.text)
    message = f"The dataframe comes from {unknown.name}, which hexdlt cannot follow. Build it in the pipeline's source."
    return opaque_frame(engine, unknown, code, message)


def merged_frames(engine: Engine, values: Sequence[Value]) -> Frame:
    """Merges the values that several paths give into one dataframe with the lineage of them all."""
    # A path that gives text, as `except Exception as error: return str(error)` does, would fail in a run.
    frames = [value for value in values if not isinstance(value, str)]
    plans = [as_frame(engine, value).plan for value in frames or values or [None]]
    return Frame(plans[0] if len(plans) == 1 else Plan(engine, plans, _merge))


def _merge(step: Step, *rows: Row) -> Row:
    return rows[0] if len(rows) == 1 else either_row(rows)


def _decided_by(step: Step, row: Row, *tested: Row) -> Row:
    """Records the data that an `if` tested as a use, as for a filter.

    A test on a dataframe of several columns is assumed to check only that it has rows, so it uses no column.
    """
    step.derivation.uses.update(*(one.relation.all_inputs() for one in tested if len(one.slots) == 1))
    return row


def opaque_frame(engine: Engine, unknown: Unknown, code: Code, message: str, slots: Sequence[Slot] = ()) -> Frame:
    """Returns the result of code that is not followed. It reports a finding, and depends on the data that went in."""

    def make(step: Step, *rows: Row) -> Row:
        step.derivation.report(code, message)
        return Row.of(slots or OPAQUE.slots)

    parents = [source.plan for source in unknown.sources if isinstance(source, HasPlan)]
    return Frame(Plan(engine, [*parents, *plans_of(s for s in unknown.sources if isinstance(s, Expression))], make))


def _name_at(relation: Relation, position: int) -> str | None:
    known = relation.leading()
    return known[position].name if -len(known) * relation.complete <= position < len(known) else None


def _keys(values: Sequence[Value]) -> list[Expression]:
    """Converts grouping or sort keys to expressions. A number is a position from 1; a negative one sorts descending."""

    def at(position: int) -> Expression:
        def resolve(reading: Reading) -> Sequence[Slot]:
            name = _name_at(reading.row.relation, abs(position) - 1)
            key = by_name(f"`{name}`" if name else Unknown("a position"))
            return (_descending(key) if position < 0 else key).slots(reading)

        return Expression(resolve)

    return [at(one) if type(one) is int else by_name(one) for one in flattened(values)]


def _descending(key: Expression) -> Expression:
    return Expression(
        lambda reading: [ordered(one, True, False) if isinstance(one, Column) else one for one in key.slots(reading)],
        key.plans,
    )


def _assigned(name: Value, value: Value) -> Expression:
    """Converts one value of `withColumns`. If only some paths have the entry, the old column is an input too."""
    if not (is_gap(value) and isinstance(new := value.yes, Expression) and is_text(name)):
        return unknown_column(value) if is_vague(value) else by_name(value)
    return Expression(
        lambda reading: [either([new.column(reading), *filter(None, [reading.row.relation.find(name)])])],
        new.plans,
    )


def _drop(frame: Frame, call: Call) -> Frame:
    """Models `drop`. A column that only some paths drop is kept."""
    certain = [one for one in call.args if not (is_gap(one) and not is_vague(one.yes))]
    return frame.then(projections.dropped, flattened(certain))


def _heading(value: Value) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _declared(name: str, frame: Frame, call: Call) -> Frame:
    """Models `mapInPandas` and similar methods: the schema gives the columns, but their code is not followed."""
    schema = call.get(1, "schema") or call.get(None, "outputStructType")
    message = f"hexdlt does not follow {name}, so the columns that come out of it have no inputs."
    unknown = unknown_from([frame, *fetched_by(call.run, call.get(0, "func"))], name)
    return opaque_frame(frame.plan.engine, unknown, Code.UNKNOWN_COLUMNS, message, schema_slots(call.run, schema))


def _join(frame: Frame, call: Call) -> Value:
    on, how = call.get(1, "on"), call.get(2, "how") or "inner"
    conditions = [one if is_text(one) else by_name(one) for one in flattened([] if on is None else [on])]
    if not is_text(how):
        return NotImplemented
    return frame.combined(combinations.joined, call.get(0, "other"), conditions, how)


def _same_columns(frame: Frame, call: Call) -> Frame:
    """Models a method that keeps the columns. Arguments that were collected from a dataframe are recorded as uses."""
    fetched = unknown_from(call.values, "a value")
    return (
        frame.using([by_value(fetched)])
        if fetched.sources and not any(isinstance(s, Expression) for s in fetched.sources)
        else frame
    )


def _filled(frame: Frame, call: Call) -> Frame:
    """Models `fillna` and `replace`. A value collected from a dataframe is an input of the named columns."""
    run, replaces = call.run, call.name == "replace"
    value, subset = call.get(int(replaces), "value"), call.get(1 + replaces, "subset")
    if replaces:
        old = call.get(0, "to_replace")
        value = [*old, *old.values()] if isinstance(old, dict) else flattened([old, value])
    fills = value if isinstance(value, dict) else dict.fromkeys(flattened([subset]), value)
    if not all(name is None or is_text(name) for name in fills) or (None in fills and literal(run, value).plans):
        # Which columns take the value is not known, so it is a use, and any column may be changed.
        frame, fills = _same_columns(frame, call), {None: Unknown(str(digest_of(call.values)))}
    given = {name: literal(run, one) for name, one in fills.items()}
    written = run.written()
    step = written and written._replace(last_link=True)
    return frame.then(projections.filled, call.name, given, step, reads=list(given.values()))


def _drop_duplicates(frame: Frame, call: Call) -> Frame:
    names = [name for name in arguments_of(call, "subset") if name is not None]
    frame = frame.restricted(Effect.DISTINCT, [by_name(name) for name in names or ["*"]])
    return frame.decided_by("within the watermark") if call.name.endswith("Watermark") else frame


def _by_column(frame: Frame, call: Call) -> Frame:
    """Models `withWatermark` and `sampleBy`, whose further arguments decide which rows are kept."""
    column, *rest = call.values
    text = f"{call.name}({', '.join(as_written(call.run.text(one)) for one in call.values if not is_vague(one))})"
    return frame.using([key := by_name(column)]).decided_by(text, str(digest_of([call.name, rest])), [key])


def _split(frame: Frame, call: Call) -> list[Frame]:
    count = len(required(call.get(0, "weights"), list | tuple))
    return [frame.decided_by(f"randomSplit(...)[{at}]", str(digest_of([call.values, at]))) for at in range(count)]


def _drop_missing(frame: Frame, call: Call) -> Frame:
    how, least = call.get(0, "how", "any"), call.get(1, "thresh")
    rule = f"at least {call.run.text(least)} of" if least is not None else "some of" if how == "all" else "all of"
    columns = [by_name(name) for name in flattened([call.get(2, "subset") or "*"])]
    return frame.restricted(Effect.FILTER, columns, f"{rule} ({{}}) not null", rule, ANY_ORDER)


def _sorted(frame: Frame, call: Call) -> Frame:
    ascending = call.kwargs.get("ascending", True)
    form = (
        "{}"
        if ascending is True
        else "{} DESC"
        if ascending is False
        else f"{{}}, ascending={call.run.text(ascending)}"
    )
    keys = [_descending(key) if ascending is False else key for key in _keys(call.args)]
    settings = ["sort" if call.name == "sortWithinPartitions" else "order", *[form] * (type(ascending) is not bool)]
    return frame.restricted(Effect.SORT, keys, form, *settings)


def _fewer_rows(frame: Frame, call: Call) -> Frame:
    """Models `limit`, `offset` and `sample`."""
    given = ", ".join(call.run.text(one) for one in call.values)
    text = {"limit": given, "offset": f"OFFSET {given}"}.get(call.name, f"{call.name}({given})")
    how = Effect.FILTER if call.name == "sample" else Effect.LIMIT
    is_count = call.name == "limit" and given.isdigit()
    meaning = given if is_count else str(digest_of([call.name, call.args, dict(call.kwargs)]))
    return _same_columns(frame, call).restricted(how, [], as_written(text), meaning)


def _alias(frame: Frame, call: Call) -> Frame:
    owner = (call.run.text(call.values[0]).lower(),)
    return frame.then(lambda step, row: Row.of(row.slots, owner)._replace(latent=row.latent))


def _unpivot(frame: Frame, call: Call) -> Frame:
    ids, values = ([by_name(one) for one in flattened([call.get(*at) or []])] for at in ((0, "ids"), (1, "values")))
    names = [call.get(2, "variableColumnName"), call.get(3, "valueColumnName")]
    return frame.then(projections.unpivoted, ids, values, names, reads=ids + values)


def _matching(frame: Frame, call: Call) -> Value:
    pattern = compile_pattern(f"(?i){text.strip('`')}") if is_text(text := call.values[0]) else None
    if pattern is None:
        return unknown_column(Unknown("a pattern"))
    return Expression(
        lambda reading: [s for s in reading.row.slots if isinstance(s, Wildcard) or pattern.fullmatch(s.name)]
    )


def _reconciled(frame: Frame, call: Call) -> Value:
    declared = Relation(schema_slots(call.run, call.values[0]))
    if not declared.complete:
        return NotImplemented
    written = call.run.written()

    def converted(column: Column | None, wanted: Column) -> Column:
        if column is None or column.type == wanted.type:
            return (column or wanted).renamed(wanted.name)
        return written_at(calls.cast(column, wanted.type), written).renamed(wanted.name)

    return frame.then(
        lambda step, row: Row.of([converted(row.relation.get(one.name), one) for one in declared.columns])
    )


def _mapping(value: Value) -> dict[Value, Value]:
    return dict(value) if isinstance(value, dict) else {(unknown := unknown_from([value], "a mapping")): unknown}


def _group(frame: Frame, call: Call) -> _Groups:
    return _Groups(frame, _keys(call.args), None, call.name if call.name in ("cube", "rollup") else "")


def _with_sets(frame: Frame, sets: Sequence[Value]) -> Frame:
    sizes = [len(flattened([one])) for one in sets]
    return frame.using(keys := _keys(sets)).decided_by(f"groupingSets of sizes {sizes}", None, keys)


def _with(make: Callable[..., Row], *arguments: Value) -> Callable[[Frame, Call], Frame]:
    return lambda frame, call: frame.combined(make, call.get(0, "other"), *arguments)


_METHODS: dict[str, Callable[[Frame, Call], Value]] = {
    **dict.fromkeys(_SAME_ROWS, _same_columns),
    **dict.fromkeys(_FEWER_ROWS, _fewer_rows),
    **dict.fromkeys(_SORTS, _sorted),
    **dict.fromkeys(_PARTITIONINGS, lambda frame, call: frame.using([by_name(one) for one in flattened(call.args)])),
    **{name: lambda frame, call, name=name: unknown_from([frame], f"{name}()") for name in _ACTIONS},
    **{name: lambda frame, call, name=name: frame.rows(f"{name}()") for name in _FETCHES},
    **dict.fromkeys(("count", "isEmpty"), lambda frame, call: unknown_from([frame.select([])], "count()")),
    **{name: partial(_declared, name) for name in ("mapInPandas", "mapInArrow")},
    **dict.fromkeys(
        ("filter", "where"), lambda frame, call: frame.restricted(Effect.FILTER, [by_sql(call.run, call.values[0])])
    ),
    **dict.fromkeys(("groupBy", "groupby", "cube", "rollup"), _group),
    **dict.fromkeys(
        ("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark"), _drop_duplicates
    ),
    **dict.fromkeys(("union", "unionAll"), _with(combinations.stacked)),
    **{name: _with(combinations.compared, verb) for name, verb in _COMPARISONS.items()},
    **dict.fromkeys(("unpivot", "melt"), _unpivot),
    **dict.fromkeys(("withWatermark", "sampleBy"), _by_column),
    "agg": lambda frame, call: call.run.call(_Groups(frame, []).attribute(call.run, "agg"), call.args),
    "alias": _alias,
    "colRegex": _matching,
    "crossJoin": _with(combinations.joined, [], "cross"),
    "drop": _drop,
    "dropna": _drop_missing,
    "exists": lambda frame, call: by_value(frame.select([])),
    "fillna": _filled,
    "first": lambda frame, call: frame.one_row("first()"),
    "groupingSets": lambda frame, call: _Groups(
        _with_sets(frame, call.run.iterate(call.args[0])), _keys(call.args[1:]), None, "grouping sets"
    ),
    "head": lambda frame, call: frame.rows("head()") if call.values else frame.one_row("head()"),
    "join": _join,
    "replace": _filled,
    "scalar": lambda frame, call: by_value(frame),
    "randomSplit": _split,
    "select": lambda frame, call: frame.select([by_name(one) for one in flattened(call.args)]),
    "selectExpr": lambda frame, call: frame.select([by_sql(call.run, one) for one in flattened(call.args)]),
    "to": _reconciled,
    "toDF": lambda frame, call: frame.then(projections.relabelled, flattened(call.args)),
    "unionByName": lambda frame, call: frame.combined(
        combinations.stacked_by_name, call.get(0, "other"), call.get(1, "allowMissingColumns", False) is not False
    ),
    "withColumn": lambda frame, call: frame.with_columns(
        {as_key(call.run, call.get(0, "colName")): call.get(1, "col")}
    ),
    "withColumnRenamed": lambda frame, call: frame.then(
        projections.renamed, {as_key(call.run, call.get(0, "existing")): call.get(1, "new")}
    ),
    "withColumns": lambda frame, call: frame.with_columns(_mapping(call.values[0])),
    "withColumnsRenamed": lambda frame, call: frame.then(projections.renamed, _mapping(call.values[0])),
    "transform": lambda frame, call: call.run.call(
        call.get(0, "func"), [frame, *call.args[1:]], {key: one for key, one in call.kwargs.items() if key != "func"}
    ),
}
