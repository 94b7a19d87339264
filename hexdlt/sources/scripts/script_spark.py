"""PySpark as a script uses it: each write happens at once, and `spark.sql` runs any statement."""

import ast
import re
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlglot import exp

from hexdlt.languages.pyspark.branches import read_by_path
from hexdlt.languages.pyspark.column_expressions import plans_of
from hexdlt.languages.pyspark.frames import Frame, as_frame
from hexdlt.languages.pyspark.plans import Engine, Plan, Step
from hexdlt.languages.pyspark.readers import name_parts
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.pyspark.spark_session import Spark, Sql
from hexdlt.languages.pyspark.writers import Target
from hexdlt.languages.python.machine import Machine, derivation_at
from hexdlt.languages.python.values import ABSENT, Value
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.scope import Scope, World
from hexdlt.model.graph import Kind
from hexdlt.model.names import TableName
from hexdlt.model.placeholders import Reason, explain, known_parts
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.parameters import Parameters
from hexdlt.sources.scripts.other_writers import METHODS, notice_write
from hexdlt.sources.scripts.session_paths import SessionPaths
from hexdlt.sources.scripts.session_state import varying
from hexdlt.sources.scripts.sql_statements import Place, SqlStatements
from hexdlt.sources.scripts.written_tables import Tables

_COMMENTS = re.compile(r"(?:\s|--[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SETTING = re.compile(r"SET\s+(?!VAR\b|VARIABLE\b)\(?([\w.]*)", re.IGNORECASE)


class ScriptMachine(Machine):
    """Also notices a write by a call that is not followed, as on what unseen code returned."""

    spark: "ScriptSpark"
    _is_noticing = False

    def opaque(self, callee: Value, given: Sequence[Value], keywords: Sequence[str] = ()) -> Value:
        node = self.node
        if isinstance(node, ast.Call) and (method := getattr(node.func, "attr", "")) in METHODS:
            self._notice(node, method, callee, given, keywords)
        return super().opaque(callee, given, keywords)

    def _notice(self, node: ast.Call, method: str, callee: Value, given: Sequence[Value], named: Sequence[str]) -> None:
        if self._is_noticing:
            return
        # A modelled object's method comes with its receiver first, and without the names of its keywords.
        named = named or [one.arg for one in node.keywords if one.arg]
        first_named = max(len(given) - len(named), 0)
        has_receiver = first_named > len(node.args) and not any(type(one) is ast.Starred for one in node.args)
        args, kwargs = given[has_receiver:first_named], dict(zip(named, given[first_named:], strict=False))
        self._is_noticing = True
        try:
            notice_write(self.spark, self.spark.engine, [callee, *given[:has_receiver]], method, args, kwargs)
        finally:
            self._is_noticing = False


class _ScriptEngine(Engine):
    """Gives each new plan the defaults of the path that it is made on."""

    def __init__(self, run: Machine, tables: Callable[[], Tables]) -> None:
        self._tables = tables
        super().__init__(run, tables())

    @property
    def world(self) -> World:
        return self._tables()

    @world.setter
    def world(self, world: World) -> None:
        """The session's state decides it."""


class ScriptSpark(Spark):
    """The Spark session of one task.

    Args:
        tables: What the script has written, and the defaults that the task starts with.
        configuration: The Spark settings that it starts with.
        masking: The names of the functions that the settings name as masking.
    """

    unset = Reason.SETTING

    def __init__(self, tables: Tables, configuration: Mapping[str, str], masking: Collection[str]) -> None:
        run = ScriptMachine(masking=masking)
        self._statements = SqlStatements(DATABRICKS, tables)
        self._statements.session.on_temporary = self._mirror
        self._paths = SessionPaths(run, self._statements)
        run.spark, self.engine = self, _ScriptEngine(run, lambda: Tables(tables.written, self._paths.namespace()))
        super().__init__(self.engine, configuration, self._use_from_python)

    @property
    def settings(self) -> Mapping[Value, Value]:
        """The Spark settings, for `${key}`."""
        return self._configuration

    def on_each_path(self, action: Callable[[], Value]) -> Value:
        return self._paths.each(action)

    def table(self, name: Value) -> Frame:
        read = super().table
        return as_frame(self.engine, self.on_each_path(lambda: read(name)))

    def write(self, target: Target, frame: Frame) -> None:
        self.on_each_path(lambda: self._write(target, frame))

    def _write(self, target: Target, frame: Frame) -> None:
        run, written = self.engine.run, self._statements.tables.written
        derivation, relation = derivation_at(run.origin, getattr(run.node, "lineno", run.line)), OPAQUE
        derivation.adds_rows = target.adds_rows
        with contained(derivation, lambda line: None):
            relation = read_by_path(frame.plan, derivation)
        if target.kind is Kind.TABLE:
            written.write(self._name_of(target), derivation, relation, target.mode)
        else:
            written.store(target.kind, target.name, target.broker, derivation, relation)

    def existing(self, target: Target) -> Relation:
        return self._statements.tables.written.columns(self._name_of(target)) if target.kind is Kind.TABLE else OPAQUE

    def name_view(self, name: str, frame: Value) -> None:
        session = self._statements.session
        self.on_each_path(lambda: session.drop_temporary(name) if session.is_temporary([name]) else None)
        super().name_view(name, frame)

    def execute(self, sql: Sql) -> Frame:
        run, session = self.engine.run, self._statements.session
        start = _COMMENTS.sub("", sql.text, count=1)
        # Inside BEGIN ... END, a variable is set without the word VAR.
        if (setting := _SETTING.match(start)) and setting[1].lower() not in session.variables:
            (parameters := Parameters({})).read_set(start.rstrip("; \n"))
            for key, value in parameters.values.items():
                run.store(self._configuration, key, varying(key) if self._statements.branches.is_undecided else value)
        elif start and not known_parts(start)[0]:
            code, cause = explain(start)
            run.report(code, f"This statement may write a table. {cause}")
        else:
            place = Place(*sql.place, lambda *parsed: self._bind(sql, *parsed), sql.views, sql.variables)
            self._statements.run(sql.text, place._replace(is_conditional=not run.is_unconditional))
        return self._query(sql._replace(variables={**sql.variables, **session.variables}))

    def _bind(self, sql: Sql, statement: exp.Expr, scope: Scope) -> None:
        context = scope.context
        context.variables = ChainMap(self._statements.session.variables, dict(sql.variables))
        for plan in plans_of(sql.formatted.values()):
            plan.read_into(context.derivation)
        sql.bind(
            statement,
            scope,
            Step(self.engine.world, context.derivation, lambda decision: None, self.engine.udfs, (), []),
        )

    def _mirror(self, name: str, relation: Relation | None, makers: Sequence[Derivation]) -> None:
        """Lets Python read a temporary view that SQL has made, or no longer if `relation` is None."""

        def make(step: Step) -> Row:
            for maker in makers:
                step.derivation.depend_on(maker)
            return Row.of((relation or OPAQUE).slots)

        super().name_view(name, ABSENT if relation is None else Frame(Plan(self.engine, [], make)))

    def _name_of(self, target: Target) -> TableName:
        return target.remote or self._statements.tables.namespace.complete(name_parts(self.engine.run, target.name))

    def _use_from_python(self, database: str | None, schema: str | None) -> None:
        self.on_each_path(lambda: self._statements.use(database, schema))
