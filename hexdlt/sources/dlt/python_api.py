"""A model of `dlt` and `pyspark.pipelines`: what their decorators and functions declare."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from hexdlt.languages.pyspark import projections
from hexdlt.languages.pyspark.column_expressions import Expression, by_name, by_sql, derived, flattened
from hexdlt.languages.pyspark.data_types import schema_slots
from hexdlt.languages.pyspark.frames import Frame, merged_frames
from hexdlt.languages.pyspark.plans import Engine, Step
from hexdlt.languages.pyspark.readers import name_parts, table_frame
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.pyspark.spark_session import Spark
from hexdlt.languages.pyspark.writers import Target, target_of
from hexdlt.languages.python import access
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.user_functions import Function, Partial
from hexdlt.languages.python.values import (
    MORE_KEYWORDS,
    Call,
    Library,
    Model,
    Native,
    Unknown,
    Value,
    is_text,
    is_vague,
    options,
)
from hexdlt.languages.sql.databricks_syntax import HISTORY_COLUMNS, SYSTEM_HISTORY_COLUMNS
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.tokens import tokenize
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import DeclaredColumn, Expectation, read_column_list, read_keys, with_columns_read
from hexdlt.sources.dlt.datasets import Defaults

_EXPECTATIONS = [f"expect{scope}{action}" for scope in ("", "_all") for action in ("", "_or_drop", "_or_fail")]
_CHANGE_PARAMETERS = (
    "target source keys sequence_by where ignore_null_updates apply_as_deletes apply_as_truncates column_list "
    "except_column_list stored_as_scd_type track_history_column_list track_history_except_column_list".split()
)
_OPEN_SOURCE_CHANGE_PARAMETERS = (
    "target source keys sequence_by apply_as_deletes column_list except_column_list stored_as_scd_type".split()
)
_ONLY_USED = (
    "track_history_column_list track_history_except_column_list ignore_null_updates_column_list "
    "ignore_null_updates_except_column_list columns_to_update".split()
)
_CHANGE_FILTERS = {
    "where": "{}",
    "apply_as_deletes": "APPLY AS DELETE WHEN {}",
    "apply_as_truncates": "APPLY AS TRUNCATE WHEN {}",
}
_SNAPSHOT_PARAMETERS = [*_CHANGE_PARAMETERS[:3], *_CHANGE_PARAMETERS[-3:]]


@dataclass(slots=True)
class Declaration:
    """A dataset, or a flow into one."""

    name: list[str]
    statement: Statement
    defaults: Defaults
    assumed: dict[Hashable, bool]
    """The branch conditions that were assumed on the path that reached this declaration."""
    query: Callable[[], Value] | None = None
    declares: bool = True
    temporary: bool = False
    columns: list[DeclaredColumn] | None = field(default_factory=list)
    """None if it has a schema that is not known in full."""
    conditions: list[Expectation] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)


class Pipelines(Library):
    def __init__(
        self, engine: Engine, spark: Spark, defaults: Callable[[], Defaults], open_source: bool = False
    ) -> None:
        """Models the module for one pipeline.

        Args:
            engine: The state that the pipeline's plans share.
            spark: The pipeline's session.
            defaults: Returns the default catalog and schema at the current statement.
            open_source: Whether open-source Spark runs it, which orders a change flow's arguments differently.
        """
        self._engine = engine
        self._run = engine.run
        self._spark = spark
        self._defaults = defaults
        self.declarations: list[Declaration] = []
        self._conditions: defaultdict[Model, list[Expectation]] = defaultdict(list)
        """Each function's conditions. Its declaration shares the list, since decorators come in any order."""
        self.sinks: dict[str, Target | Model | None] = {}
        """Each sink by name: its target, or the function that receives each batch, or None if it keeps nothing."""
        changes = _OPEN_SOURCE_CHANGE_PARAMETERS if open_source else _CHANGE_PARAMETERS
        functions: dict[tuple[str, ...], Callable[[Call], Value]] = {
            ("table", "materialized_view"): lambda call: self._dataset(call, temporary=False),
            ("create_table",): self._table,
            ("view", "temporary_view", "create_view"): lambda call: self._dataset(call, temporary=True),
            ("create_streaming_table", "create_streaming_live_table", "create_target_table"): self._empty_table,
            ("append_flow", "update_flow", "replace_flow"): self._flow,
            ("apply_changes", "create_auto_cdc_flow"): lambda call: self._changes(call, changes),
            ("apply_changes_from_snapshot", "create_auto_cdc_from_snapshot_flow"): (
                lambda call: self._changes(call, _SNAPSHOT_PARAMETERS)
            ),
            ("create_sink",): self._sink,
            ("foreach_batch_sink",): self._batch_sink,
            ("read", "read_stream", "readStream"): self._read,
        }
        # Expectations are often built from a table of rules, and add nothing to lineage however they are built.
        expectations = {name: Native(name, self._expect, path_by_path=False) for name in _EXPECTATIONS}
        super().__init__("dlt", expectations, **{name: one for names, one in functions.items() for name in names})

    def attribute(self, run: Machine, name: str) -> Value:
        if name not in self.members and name != "on_event_hook" and not name.startswith("__"):
            return Native(name, lambda call: self._unfollowed(f"hexdlt does not know the pipeline function {name}."))
        return super().attribute(run, name)

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        return self._unfollowed(f"{result.name} is given the pipeline's module, but its source is not read.")

    def _unfollowed(self, cause: str) -> Value:
        self._run.report(Code.DYNAMIC_CODE, f"{cause} Any dataset that it declares is not traced.")
        return NotImplemented

    def _declare(self, name: Value, query: Callable[[], Value] | None, **details: Value) -> None:
        run = self._run
        run.spend(20)
        cell = run.origin if isinstance(run.origin, Statement) else Statement("", 1, "", "python")
        statement = cell.at(run.line, "")
        self.declarations.append(
            Declaration(name_parts(run, name), statement, self._defaults(), dict(run.assumed), query, **details)
        )

    def _decorator(self, call: Call, decorate: Callable[[Value, Call], None]) -> Value:
        """Handles both `@dlt.table` and `@dlt.table(...)`. `decorate` gets the function and the other arguments."""

        def apply(function: Value, settings: Call) -> Value:
            decorate(function, settings)
            return function

        first = call.get(0, "query_function")
        if (isinstance(first, Model) and first.text(self._run) is None) or (type(first) is Unknown and not call.kwargs):
            return apply(first, call._replace(args=call.args[1:]))
        return Native("a decorator", lambda inner: apply(inner.args[0], call))

    def _expect(self, call: Call) -> Value:
        expectations = _expectations(call.run, call.name, call.get(1, "inv") or call.get(0, "expectations"))

        def decorate(inner: Call) -> Value:
            self._conditions_of(inner.args[0]).extend(expectations)
            return inner.args[0]

        return Native("expect", decorate, path_by_path=False)

    def _conditions_of(self, function: Value) -> list[Expectation]:
        return self._conditions[function] if isinstance(function, Model) else []

    def _name(self, function: Value, call: Call) -> Value:
        return call.get(0, "name") or access.attribute(self._run, function, "__name__")

    def _dataset(self, call: Call, temporary: bool) -> Value:
        def declare(function: Value, settings: Call) -> None:
            self._conditions_of(function).extend(_layout(settings))
            self._declare(
                self._name(function, settings),
                lambda: self._run.call(function),
                temporary=temporary or _is_private(settings),
                columns=self._columns(settings.kwargs.get("schema")),
                conditions=self._conditions_of(function),
                settings=_row_filter(settings),
            )

        return self._decorator(call, declare)

    def _table(self, call: Call) -> Value:
        """Models `create_table`: today a statement that declares a table for flows to fill, and once a decorator."""
        first = call.get(0, "name")
        if first is None or isinstance(first, Function | Partial):
            return self._dataset(call, temporary=False)
        self._empty_table(call)
        empty = self.declarations[-1]

        def decorate(inner: Call) -> Value:
            self.declarations[:] = [one for one in self.declarations if one is not empty]
            return self._run.call(self._dataset(call, temporary=False), inner.args)

        return Native("a decorator", decorate)

    def _empty_table(self, call: Call) -> None:
        columns = self._columns(call.kwargs.get("schema"))
        conditions = [one for key in _EXPECTATIONS for one in _expectations(call.run, key, call.kwargs.get(key))]
        conditions += _layout(call)
        self._declare(
            call.get(0, "name"),
            None,
            temporary=_is_private(call),
            columns=columns,
            conditions=conditions,
            settings=_row_filter(call),
        )

    def _flow(self, call: Call) -> Value:
        def declare(function: Value, settings: Call) -> None:
            self._declare(settings.get(0, "target"), lambda: self._run.call(function), declares=False)

        return self._decorator(call, declare)

    def _changes(self, call: Call, parameters: list[str]) -> None:
        given = dict(zip(parameters, call.args, strict=False)) | dict(call.kwargs)
        source = given.get("source") or given.get("snapshot_and_version") or given.get(MORE_KEYWORDS)
        origin, line = self._run.origin, self._run.line

        def query() -> Frame:
            self._run.origin, self._run.line = origin, line
            return _changed(self._run, self._source(source), given)

        self._declare(call.get(0, "target"), query, declares=False)

    def _source(self, source: Value) -> Frame:
        if isinstance(source, str | Unknown):
            return self._read(Call(self._run, [source], {}))
        # A snapshot function returns a snapshot and its version, or None when there are no more.
        is_function = isinstance(source, Function | Partial)
        results = options(self._run.call(source, [Unknown("the last snapshot's version")]) if is_function else source)
        snapshots = [result[0] if isinstance(result, tuple) else result for result in results if result is not None]
        return merged_frames(self._engine, [one for snapshot in snapshots for one in options(snapshot)])

    def _read(self, call: Call) -> Frame:
        parts = name_parts(self._run, call.values[0])
        frame = table_frame(self._engine, ["LIVE", *parts] if len(parts) == 1 else parts)
        return frame if call.name == "read" else frame.streamed()

    def _sink(self, call: Call) -> None:
        run, given = self._run, call.get(2, "options", {})
        settings = {run.text(key).lower() if is_text(key) else MORE_KEYWORDS: value for key, value in _entries(given)}
        data_format = run.text(call.get(1, "format"))
        target = target_of(run, data_format, settings)
        if target is None and data_format not in ("console", "memory", "noop"):
            target = Target(Kind.TABLE, Unknown(f"where the {data_format} sink writes").text)
        self.sinks[run.text(call.get(0, "name")).lower()] = target

    def _batch_sink(self, call: Call) -> Value:
        def declare(function: Value, settings: Call) -> None:
            self.sinks[self._run.text(self._name(function, settings)).lower()] = Partial(function, [])

        return self._decorator(call, declare)

    def _columns(self, schema: Value) -> list[DeclaredColumn] | None:
        """Returns the columns of a `schema=` argument, or None if they are not all known."""
        if schema is None:
            return []
        if is_text(schema):
            with contained(Derivation(None, None, None), lambda line: None):
                return read_column_list(tokenize(schema, DATABRICKS), schema)
        declared = Relation(schema_slots(self._run, schema))
        return (
            [DeclaredColumn(one.name, one.type, False, None) for one in declared.columns] if declared.complete else None
        )


def _is_private(call: Call) -> bool:
    return call.kwargs.get("private") is True or call.kwargs.get("temporary") is True


def _expectations(run: Machine, function: str, rules: Value) -> list[Expectation]:
    """Returns the expectations of one condition, or of a dict of them. What only a run can tell is a placeholder."""
    texts = [run.text(one) for one in (rules.values() if isinstance(rules, dict) else [rules]) if one is not None]
    places = map(run.place_of, texts)
    return [
        Expectation(text, function.endswith("_or_drop"), place.locate(1), place.file)
        for text, place in zip(texts, places, strict=True)
    ]


def _row_filter(call: Call) -> list[str]:
    given = call.kwargs.get("row_filter")
    return [" ".join(call.run.text(given).split())] if given else []


def _layout(call: Call) -> list[Expectation]:
    names = flattened(map(call.kwargs.get, ("partition_cols", "cluster_by")))
    keys = [Expectation(f"`{name}`") for name in names if is_text(name)]
    for text in (str(one) for one in map(call.kwargs.get, ("schema", "row_filter")) if is_text(one)):
        with contained(Derivation(None, None, None), lambda line: None):
            keys += read_keys(tokenize(text, DATABRICKS), text)
    return keys


def _entries(mapping: Value) -> list[tuple[Value, Value]]:
    return list(mapping.items()) if isinstance(mapping, dict) else [(mapping, mapping)] if is_vague(mapping) else []


def _changed(run: Machine, source: Frame, given: dict[str, Value]) -> Frame:
    """Returns the dataframe that a change flow (CDC) leaves in its target."""

    def listed(*names: str) -> list[Value]:
        return flattened(given[name] for name in names if given.get(name) is not None)

    def moment(sequence: list[Expression]) -> Expression:
        return sequence[0] if len(sequence) == 1 else derived(run, "struct", sequence)

    keys = [by_name(one) for one in listed("keys")]
    sequence, system = ([by_sql(run, one) for one in listed(name)] for name in ("sequence_by", "system_sequence_by"))
    storage = given.get("stored_as_scd_type")
    is_bitemporal = run.text(storage).lower() == "bitemporal"
    keeps_history = is_bitemporal or run.text(storage) == "2"
    used = [by_name(one) for one in listed(*_ONLY_USED, MORE_KEYWORDS)]
    frame = source.using(used)
    for name in (name for name in ("ignore_null_updates", *_ONLY_USED) if given.get(name) not in (None, False)):
        frame = frame.decided_by(f"{name}={', '.join(sorted(as_written(run.text(one)) for one in listed(name)))}")
    for parameter, form in _CHANGE_FILTERS.items():
        for condition in listed(parameter):
            used.append(by_sql(run, condition))
            frame = frame.restricted(Effect.FILTER, used[-1:], form, form)
    words = "HISTORY OF KEYS" if keeps_history else "KEYS"
    frame = frame.restricted(Effect.DISTINCT, keys, f"{words} ({{}})", words)
    frame = frame.restricted(Effect.SORT, sequence, "SEQUENCE BY {}") if sequence else frame
    frame = frame.restricted(Effect.SORT, system, "SYSTEM SEQUENCE BY {}") if system else frame
    frame = frame.then(_with_columns_named, [*keys, *sequence, *system, *used])
    outputs = [by_name(one) for one in listed("column_list") or ["*"]]
    outputs += [by_name(storage)] if is_vague(storage) else []
    outputs += [moment(sequence).aliased([name]) for name in HISTORY_COLUMNS if keeps_history]
    outputs += [moment(system).aliased([name]) for name in SYSTEM_HISTORY_COLUMNS if is_bitemporal]
    return frame.select(outputs).then(projections.dropped, listed("except_column_list"))


def _with_columns_named(step: Step, row: Row, expressions: list[Expression]) -> Row:
    if row.relation.complete:
        return row
    reading = step.reading(row)
    read = Relation([slot for one in expressions for slot in one.slots(reading)]).all_inputs()
    return row.projected(with_columns_read(row.relation, read).slots)
