"""The model of the `spark` session, and of the importable modules that expose PySpark's API."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from hexdlt.languages.pyspark.column_expressions import Expression, Window, formatted_into, plans_of
from hexdlt.languages.pyspark.data_types import TYPES, schema_slots
from hexdlt.languages.pyspark.delta_tables import Merge, delta_tables
from hexdlt.languages.pyspark.formatted import numbered_parameters, place_values
from hexdlt.languages.pyspark.frames import Frame, as_frame, opaque_frame
from hexdlt.languages.pyspark.plans import Engine, Plan, Step
from hexdlt.languages.pyspark.readers import Reader, name_parts, table_frame
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.pyspark.sql_functions import FUNCTIONS, Udf, returned_type
from hexdlt.languages.pyspark.writers import Target, Writer, sql_target
from hexdlt.languages.python import access
from hexdlt.languages.python.builtin_functions import unbound_method
from hexdlt.languages.python.classes import Base, Class, Instance, Style
from hexdlt.languages.python.containers import look_up
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.positions import TextPlace
from hexdlt.languages.python.user_functions import Partial
from hexdlt.languages.python.values import (
    ABSENT,
    MORE_KEYWORDS,
    Call,
    Library,
    Model,
    Native,
    Unknown,
    Value,
    digest_of,
    is_gap,
    is_text,
    required,
    unknown_from,
)
from hexdlt.languages.sql.databricks_syntax import PARAMETER
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.parser import outline_of, report_placeholders
from hexdlt.languages.sql.queries import resolve_query, statement_scope
from hexdlt.languages.sql.scope import Scope, World
from hexdlt.languages.sql.tokens import split_statements
from hexdlt.languages.sql.write_syntax import parse_any
from hexdlt.languages.sql.writes import write_of
from hexdlt.model.columns import Column, Slot
from hexdlt.model.detail import keeps_detail
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.placeholders import Reason, has_placeholder, placeholder
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation

_USE = re.compile(r"\s*USE\s+(?:(CATALOG)\s+|(?:SCHEMA|DATABASE|NAMESPACE)\s+)?([^\s;]+)[\s;]*", re.IGNORECASE)
_TEMPORARY_VIEW = re.compile(
    r"\s*CREATE\s+(?:OR\s+REPLACE\s+)?TEMP(?:ORARY)?\s+VIEW\s+`?(\w+)`?\s+AS\b(.*)", re.IGNORECASE | re.DOTALL
)
_BUILDING = (
    "appName config enableHiveSupport getActiveSession getOrCreate master newSession profile remote serverless".split()
)
_MORE_FUNCTIONS = ("databricks.sql", "ml", "sql.avro", "sql.protobuf")
_WORD = re.compile(r"\w+")


class Sql(NamedTuple):
    """One call of `spark.sql`."""

    text: str
    place: TextPlace
    views: Mapping[str, Frame]
    """The temporary views that the text may name, and the dataframes that were passed with it."""
    variables: Mapping[str, str]
    """The values of its parameters."""
    formatted: Mapping[str, Expression]
    """The values that were collected from dataframes and formatted into it, by placeholder."""

    def bind(self, statement: exp.Expr, scope: Scope, step: Step) -> None:
        """Gives the scope of the parsed statement what only Python knows."""
        scope.context.outline, scope.context.udfs = outline_of(statement, *self.place), step.udfs
        reading = step._replace(derivation=scope.context.derivation).reading(Row.of([]))
        place_values(statement, scope, {key: one.column(reading) for key, one in self.formatted.items()})


class Spark(Model):
    name = "spark"
    unset = Reason.UNSET
    """Why a setting that the code reads has no value."""

    def __init__(self, engine: Engine, configuration: Mapping[str, str], use: Callable[[str | None, str | None], None]):
        """Models the SparkSession of one pipeline or script.

        Args:
            engine: The state that the pipeline's plans share.
            configuration: The pipeline's settings, which `spark.conf.get` reads.
            use: Is called with a catalog and a schema to change the defaults for short names. None keeps a default.
        """
        self._engine = engine
        self._use = use
        self._configuration: dict[Value, Value] = dict(configuration)
        self._views: dict[str, Value] = {}
        self._unread: set[str] = set()
        self.written: list[tuple[Target, Frame]] = []
        engine.extensions.update(
            dict.fromkeys(("createOrReplaceTempView", "createTempView", "registerTempTable"), self._view_maker),
            **dict.fromkeys(
                ("createOrReplaceGlobalTempView", "createGlobalTempView"),
                partial(self._view_maker, prefix="global_temp."),
            ),
            sparkSession=lambda frame: self,
            write=lambda frame: Writer(frame, self),
            writeStream=lambda frame: Writer(frame, self, is_stream=True),
            writeTo=lambda frame: Native("writeTo", lambda call: Writer(frame, self, call.values[0])),
            mergeInto=lambda frame: Native("mergeInto", lambda call: Merge.into(frame, self, *call.values[:2])),
        )
        self._members = Library(
            "spark",
            {
                "conf": Library("spark.conf", get=self._setting, set=self._set),
                "catalog": Library(
                    "spark.catalog",
                    setCurrentCatalog=lambda call: use(call.run.text(call.values[0]), None),
                    setCurrentDatabase=lambda call: self._use_schema(call.values[0]),
                ),
                "udf": Library("spark.udf", register=self._register),
                "builder": self,
                "active": Native("active", lambda call: self),
            },
            **dict.fromkeys(
                _BUILDING,
                lambda call: self,
            ),
            createDataFrame=lambda call: _given_by(call, self._from_data(call)),
            range=lambda call: _given_by(call, Frame(Plan(engine, [], lambda step: Row.of([Column("id", "BIGINT")])))),
            sql=lambda call: self.on_each_path(lambda: self._sql(call)),
            table=lambda call: self.table(call.values[0]),
        )

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("read", "readStream"):
            return Reader(self._engine, self.table, streams=name == "readStream")
        return self._members.attribute(run, name)

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        """Treats the result of unseen code that is given the session as a dataframe that may have read anything."""
        return _FromUnseenCode(as_frame(self._engine, result).plan, result.name)

    def table(self, name: Value) -> Frame:
        run = self._engine.run
        parts = name_parts(run, name)
        view = run.present(run.now(self._views.get(key := ".".join(parts).lower())))
        self._unread.discard(key)
        return view if isinstance(view, Frame) else table_frame(self._engine, parts)

    def predefined(self) -> dict[str, Value]:
        """Returns the global variables that Databricks defines in every file."""
        return {"spark": self, "sqlContext": self} | {name: self._members.members[name] for name in ("sql", "table")}

    def libraries(self) -> dict[str, Value]:
        classes = {
            "Column": _Class("Column", Expression, {}),
            "DataFrame": _Class("DataFrame", Frame, self._engine.extensions),
            "Row": Native("Row", _row),
            "SparkSession": self,
            "Window": Window(),
        }
        types = Library(TYPES.name, TYPES.members | {"Row": classes["Row"]})
        modules = {"functions": FUNCTIONS, "types": types, "window": Library("window", classes)}
        sql = Library("pyspark.sql", classes | modules)
        return {
            "pyspark": Library("pyspark", {"sql": sql}),
            "pyspark.sql": sql,
            **{f"pyspark.sql.{name}": sql for name in ("column", "dataframe", "session")},
            **{f"pyspark.sql.{name}": module for name, module in modules.items()},
            **{f"pyspark.{name}.functions": FUNCTIONS for name in _MORE_FUNCTIONS},
            **{f"pyspark.{name}": Library(name, {"functions": FUNCTIONS}) for name in _MORE_FUNCTIONS},
            **dict.fromkeys(("delta", "delta.tables"), delta_tables(self._engine, self)),
            "databricks.connect": Library("databricks.connect", {"DatabricksSession": self}),
            "databricks.sdk.runtime": Library("databricks.sdk.runtime", self.predefined()),
            "mlflow": Library("mlflow", {"pyfunc": (models := Library("mlflow.pyfunc", spark_udf=lambda call: Udf()))}),
            "mlflow.pyfunc": models,
        }

    def write(self, target: Target, frame: Frame) -> None:
        self.written += [] if target.remote else [(target, frame)]

    def existing(self, target: Target) -> Relation:
        """Returns the columns that a target has before it is written. A pipeline cannot tell while it is traced."""
        return OPAQUE

    def on_each_path(self, action: Callable[[], Value]) -> Value:
        return action()

    def name_view(self, name: str, frame: Value) -> None:
        """Makes a temporary view, given its lower-case name, or drops it if `frame` is ABSENT."""
        if has_placeholder(name) and name in self._unread:
            # Two names that only a run can tell look alike here, so a reader could mean either view.
            frame = ABSENT
        self._unread.add(name)
        self._engine.run.store(self._views, name, frame)

    def execute(self, sql: Sql) -> Frame:
        """Returns the result of a statement. That of a MERGE or an INSERT is what it writes."""
        frame = self._query(sql)
        if target := sql_target(sql.text):
            self.write(target, frame)
        return frame

    def _register(self, call: Call) -> Udf:
        code = call.get(1, "f")
        udf = code if isinstance(code, Udf) else Udf(returned_type(call.run, call.get(2, "returnType", "string")), code)
        self._engine.udfs[call.run.text(call.get(0, "name")).lower()] = udf.apply
        return udf

    def _setting(self, call: Call) -> Value:
        key = call.get(0, "key")
        value = look_up(call.run, self._configuration, key, call.get(1, "default", ABSENT))
        if value is ABSENT:
            if call.run.is_guarded:
                # The `try` expects a missing key, so raise and let its handler supply the default value.
                call.run.fail()
            call.run.doubts += 1
            return placeholder(self.unset, required(key, str))
        return value

    def _set(self, call: Call) -> None:
        if is_text(key := call.get(0, "key")):
            call.run.store(self._configuration, key, call.run.text(call.get(1, "value")))

    def _use_schema(self, name: Value) -> None:
        *catalog, schema = name_parts(self._engine.run, name)
        self._use(catalog[-1] if catalog else None, schema)

    def _view_maker(self, frame: Frame, prefix: str = "") -> Native:
        return Native("view", lambda call: self.name_view(prefix + call.run.text(call.values[0]).lower(), frame))

    def _from_data(self, call: Call) -> Value:
        run, data, schema = call.run, call.get(0, "data"), call.get(1, "schema")
        first = data[0] if isinstance(data, list) and data else None
        if schema is None and isinstance(first, dict | Instance):
            schema = sorted(first) if isinstance(first, dict) else list(first.attributes)
        slots = schema_slots(run, schema)
        unknown = unknown_from([data], "the data")
        if not unknown.sources and (run.is_known(data) or isinstance(data, list)):
            return _Literal(self._engine, slots, run.iterate(data))
        message = f"The rows come from {unknown.name}, which hexdlt does not follow, so the columns have no inputs."
        return opaque_frame(self._engine, unknown, Code.UNKNOWN_COLUMNS, message, slots)

    def _sql(self, call: Call) -> Value:
        run = call.run
        place = run.place_of(run.text(call.get(0, "sqlQuery")))
        text = PARAMETER.sub(
            lambda match: run.text(run.present(self._setting(Call(run, [match[1]], {})))),
            run.text(call.get(0, "sqlQuery")),
        )
        run.spend(len(text) // 50)
        fields = {key: value for key, value in call.kwargs.items() if key not in ("sqlQuery", "args")}
        given = {f"hexdlt_frame_{key}".lower(): one for key, one in fields.items() if isinstance(one, Frame)}
        if fields:
            names = {key: _as_sql(run, key, value) for key, value in fields.items()}
            text = run.text(run.call(access.attribute(run, text, "format"), [], names))
        if use := _USE.fullmatch(text):
            return self._use(use[2].strip("`'\""), None) if use[1] else self._use_schema(use[2].strip("'\""))
        if (view := _TEMPORARY_VIEW.fullmatch(text)) is None:
            return self.execute(self.prepared(text, place, given, call.get(1, "args")))
        query = "\n" * text.count("\n", 0, view.start(2)) + view[2]
        return self.name_view(view[1].lower(), self._query(self.prepared(query, place, given, call.get(1, "args"))))

    def prepared(self, text: str, place: TextPlace, given: Mapping[str, Frame], arguments: Value) -> Sql:
        """Returns a statement with all that it refers to at this point of the code.

        Args:
            text: The statement.
            place: Where it is written.
            given: The dataframes that it reads, by the names that it has for them.
            arguments: The values of its parameters, as a list or a dict.
        """
        run = self._engine.run
        run.doubts += 1
        mentioned = set(_WORD.findall(text.lower())) if self._views else set()
        views = dict(given)
        for name in [name for name in self._views if name.rpartition(".")[2] in mentioned]:
            if has_placeholder(name):
                # The name is not known, but it is the one that the view was given.
                alias = f"hexdlt_view_{len(views)}"
                text, views[alias] = re.sub(rf"(?i)\b{re.escape(name)}\b", alias, text), self.table(name)
            else:
                views[name] = self.table(name)
        if isinstance(arguments, list):
            arguments = {f"_{at}": one for at, one in enumerate(arguments)}
        variables = {str(k).lower(): run.text(v) for k, v in arguments.items()} if isinstance(arguments, dict) else {}
        return Sql(text, place, views, variables, formatted_into(run, " ".join([text, *variables.values()])))

    def _query(self, sql: Sql) -> Frame:
        text = sql.text

        def make(step: Step, *sources: Row) -> Row:
            derivation = step.derivation
            statements = split_statements(text, DATABRICKS)
            if len(statements) != 1:
                raise SourceError(Code.PARSE_ERROR, "The SQL does not parse: spark.sql takes one statement.")
            report_placeholders(statements[0], text, derivation, lambda line: None)
            query = parse_any(numbered_parameters(statements[0]) if sql.variables else statements[0], text, DATABRICKS)
            world = WithViews(step.world, sql.views)
            scope = statement_scope(DATABRICKS, world, derivation, lambda line: None, sql.variables, None)
            sql.bind(query, scope, step)
            if isinstance(query, exp.Merge | exp.Insert) and (write := write_of(query, scope, lambda target: OPAQUE)):
                return Row.of(write.relation.slots)
            if not isinstance(query, exp.Query | exp.Values | exp.Table) and derivation.findings:
                return Row.of(OPAQUE.slots)
            return Row.of(resolve_query(query, scope).slots)

        return Frame(Plan(self._engine, plans_of(sql.formatted.values()), make))


class _Literal(Frame):
    """A dataframe whose rows are written out in the code, such as a list of tables to load. `collect` returns them."""

    def __init__(self, engine: Engine, slots: list[Slot], data: list[Value]) -> None:
        super().__init__(Plan(engine, [], lambda step: Row.of(slots)))
        self._relation = Relation(slots)
        self._data = data

    def rows(self, action: str) -> Value:
        run, names = self.plan.engine.run, [column.name for column in self._relation.columns]
        if action != "collect()" or not self._relation.complete:
            return super().rows(action)

        def row(item: Value) -> Value:
            values = [look_up(run, item, name, None) for name in names] if isinstance(item, dict) else run.iterate(item)
            fits = len(values) == len(names) and not any(map(is_gap, values))
            return _row(Call(run, (), dict(zip(names, values, strict=True)))) if fits else Unknown("a row")

        return run.each(self._data, row)


class _FromUnseenCode(Frame):
    """The result of unseen code that was given the session: a dataframe, or a framework that declares datasets."""

    def __init__(self, plan: Plan, maker: str) -> None:
        super().__init__(plan)
        self._maker = maker

    def after_opaque(self, run: Machine, result: Unknown) -> Frame:
        return _FromUnseenCode(super().after_opaque(run, result).plan, self._maker)

    def discarded(self, run: Machine) -> None:
        if run.on_escape:
            message = f"{self._maker} is given the session, but its source is not read. Its datasets are not traced."
            run.report(Code.DYNAMIC_CODE, message)


class WithViews:
    """Wraps a `World` so that temporary views hide the tables of the same name."""

    def __init__(self, world: World, views: Mapping[str, Frame]) -> None:
        self._world = world
        self._views = views

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        view = self._views.get(".".join(parts).lower())
        return view.plan.read_into(derivation) if view else self._world.table(parts, derivation, line)

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return self._world.storage(kind, name, derivation, broker)


class _Class(Model):
    def __init__(self, name: str, kind: type, extensions: dict[str, Callable[[Value], Value]]) -> None:
        self.name = name
        self._kind = kind
        self._extensions = extensions

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        self._extensions[name] = lambda receiver: Partial(value, [receiver])

    def admits(self, value: Value) -> bool | None:
        return isinstance(value, self._kind) if isinstance(value, Model) else None

    def attribute(self, run: Machine, name: str) -> Value:
        return unbound_method(name)


def _row(call: Call) -> Value:
    if call.args or MORE_KEYWORDS in call.kwargs:
        return NotImplemented
    return Instance(Class("Row", [Base("Row", Style.TUPLE)], {}, {}), call.run.new(dict(call.kwargs)))


def _as_sql(run: Machine, key: str, value: Value) -> str:
    """Returns the text for `{key}` in `spark.sql(text, key=value)`: a table name for a dataframe, else a literal."""
    if type(value) is Unknown and value.sources:
        return f"'{run.text(value)}'"
    return f"hexdlt_frame_{key}" if isinstance(value, Frame) else "NULL" if run.is_known(value) else run.text(value)


def _given_by(call: Call, frame: Value) -> Value:
    """Records the rows that are written out in a call, or the bounds of a range."""
    given = call.values if call.name == "range" else call.get(0, "data")
    if not (keeps_detail() and isinstance(frame, Frame)) or isinstance(given, Model):
        return frame
    return frame.decided_by(f"{call.name}(...)", str(digest_of(given)))
