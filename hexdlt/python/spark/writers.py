"""`df.write`, `df.writeTo` and `DeltaTable.merge`: where a dataframe goes."""

from collections.abc import Callable
from typing import NamedTuple

from hexdlt.graph import Kind
from hexdlt.python.machine import Machine
from hexdlt.python.spark.frames import Frame, as_frame
from hexdlt.python.spark.plans import Engine
from hexdlt.python.spark.readers import FILE_METHODS, TOPIC_OPTIONS, Builder, topics
from hexdlt.python.values import MORE_KEYWORDS, Call, Library, Model, Native, Unknown, Value

_SAVES = frozenset(
    "append create createOrReplace insertInto overwrite overwritePartitions replace save saveAsTable".split()
)


class Target(NamedTuple):
    """A table, topic or path that is written to."""

    kind: Kind
    name: str


class Writer(Builder):
    name = "DataFrameWriter"

    def __init__(self, frame: Frame, written: Callable[[Target, Frame], None], table: Value = None) -> None:
        """`writeTo` names the table first, and `write` last."""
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
    """`DeltaTable` and the builder of its merge. Only clauses that copy every column give column edges."""

    name = "DeltaTable"

    def __init__(self, engine: Engine, target: Target, written: Callable[[Target, Frame], None]) -> None:
        self._engine = engine
        self._target = target
        self._written = written
        self._source: Value = None

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self._step(name, call))

    def _step(self, name: str, call: Call) -> Value:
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


def target_of(run: Machine, data_format: str, options: dict[str, Value]) -> Target | None:
    """`options` have lower-case keys."""
    if data_format.lower() in TOPIC_OPTIONS:
        return Target(Kind.TOPIC, topics(run, data_format.lower(), options)[0])
    for key, kind in (("tablename", Kind.TABLE), ("path", Kind.PATH), (MORE_KEYWORDS, Kind.TABLE)):
        if key in options:
            return Target(kind, run.text(options[key]))
    return None
