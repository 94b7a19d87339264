"""The ways to write a dataframe: `df.write`, `df.writeTo`, `DeltaTable.merge`, and MERGE and INSERT in `spark.sql`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from hexdlt.languages.pyspark.frames import Frame, as_frame
from hexdlt.languages.pyspark.plans import Engine
from hexdlt.languages.pyspark.readers import (
    FILE_METHODS,
    TOPIC_OPTIONS,
    Builder,
    Reader,
    broker_of,
    name_parts,
    table_frame,
    topics,
)
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import MORE_KEYWORDS, Call, Library, Model, Native, Unknown, Value
from hexdlt.languages.sql.queries import resolve_query
from hexdlt.languages.sql.scope import Scope
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import split_name
from hexdlt.relational.relation import OPAQUE, Relation

_WRITE = re.compile(
    r"(?:\s|--[^\n]*)*+(WITH\b.*?\)\s*+)?(?:MERGE\s+(?:WITH\s+SCHEMA\s+EVOLUTION\s+)?INTO|INSERT\s+(?:INTO|OVERWRITE))"
    r"\s+(?:TABLE\s+)?((?:`[^`]*`|[\w.])+)",
    re.IGNORECASE | re.DOTALL,
)
_SAVES = frozenset(
    "append create createOrReplace insertInto overwrite overwritePartitions replace save saveAsTable".split()
)


class Target(NamedTuple):
    """A table, topic or path that is written to."""

    kind: Kind
    name: str
    broker: Broker | None = None


class Writer(Builder):
    name = "DataFrameWriter"

    def __init__(self, frame: Frame, written: Callable[[Target, Frame], None], table: Value = None) -> None:
        """Starts a write of `frame`. Only `writeTo` gives `table` up front; `write` names its target last."""
        super().__init__(frame.plan.engine)
        self._options |= {} if table is None else {"tablename": table}
        self._frame = frame
        self._written = written

    def attribute(self, run: Machine, name: str) -> Value:
        if name in _SAVES or name in FILE_METHODS:
            return self._finishing(name, lambda call, options: self._save(name, call, options))
        return super().attribute(run, name)

    def _save(self, method: str, call: Call, options: dict[str, Value]) -> None:
        key = "tablename" if method in ("saveAsTable", "insertInto") else "path"
        if call.args and method != "overwrite":
            options[key] = call.args[0]
        elif "name" in options:
            options[key] = options["name"]
        if target := target_of(call.run, call.run.text(options.get("format", "delta")), options):
            self._written(target, self._frame)


class _Merge(Model):
    """Models `DeltaTable` and its merge builder. Only clauses that copy every column give column edges."""

    name = "DeltaTable"

    def __init__(self, engine: Engine, target: Target, written: Callable[[Target, Frame], None]) -> None:
        self._engine = engine
        self._target = target
        self._written = written
        self._source: Value = None

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self._step(name, call))

    def _step(self, name: str, call: Call) -> Value:
        if name == "toDF":
            is_table = self._target.kind is Kind.TABLE
            reader = Reader(self._engine, lambda one: table_frame(self._engine, name_parts(call.run, one)))
            return call.run.call(reader.attribute(call.run, "table" if is_table else "load"), [self._target.name])
        if name == "merge":
            self._source = as_frame(self._engine, call.get(0, "source"))
        elif name in ("whenMatchedUpdate", "whenNotMatchedInsert"):
            self._source = call.run.opaque(Unknown(name), [self._source])
        elif name == "execute":
            self._written(self._target, self._source)
        return self if name in ("alias", "merge") or name.startswith("when") else NotImplemented


def delta_tables(engine: Engine, written: Callable[[Target, Frame], None]) -> Library:
    def opener(kind: Kind) -> Callable[[Call], Value]:
        return lambda call: _Merge(engine, Target(kind, call.run.text(call.values[1])), written)

    return Library(
        "delta", {"DeltaTable": Library("DeltaTable", forName=opener(Kind.TABLE), forPath=opener(Kind.PATH))}
    )


def sql_target(text: str) -> Target | None:
    if (write := _WRITE.match(text)) is None:
        return None
    if write[1] or write[2].lower() in ("directory", "identifier", "local"):
        return Target(Kind.TABLE, Unknown("where the statement writes").text)
    parts = split_name(write[2])
    return Target(Kind.PATH, parts[1]) if len(parts) == 2 and "/" in parts[1] else Target(Kind.TABLE, write[2])


def written_by(statement: exp.Merge | exp.Insert, scope: Scope) -> Relation:
    """Returns the columns that a MERGE or INSERT writes. They are known only if it copies every column by name."""
    if isinstance(statement, exp.Insert):
        query, by_name = statement.expression or statement.args["source"], statement.args.get("by_name")
    else:
        query = exp.Select(expressions=[exp.Star()], from_=exp.From(this=statement.args["using"]))
        actions = [when.args["then"] for when in statement.args["whens"].expressions]
        by_name = all(isinstance(action, exp.Var) or action.find(exp.Star) for action in actions)
        by_name = by_name and not any(action.find(exp.EQ, exp.Tuple) for action in actions)
    relation = resolve_query(query, scope)
    return relation if by_name else OPAQUE


def target_of(run: Machine, data_format: str, options: dict[str, Value]) -> Target | None:
    """Returns where a writer or sink writes, or None if its options do not say.

    Args:
        run: The machine that evaluates the code.
        data_format: The format, such as `delta` or `kafka`.
        options: The writer's options, with lower-case keys.
    """
    if data_format.lower() in TOPIC_OPTIONS:
        return Target(Kind.TOPIC, topics(run, data_format.lower(), options)[0], broker_of(run, data_format, options))
    for key, kind in (("tablename", Kind.TABLE), ("path", Kind.PATH), (MORE_KEYWORDS, Kind.TABLE)):
        if key in options:
            return Target(kind, run.text(options[key]))
    return None
