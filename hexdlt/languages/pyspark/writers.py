"""The ways to write a dataframe: `df.write`, `df.writeTo` and `df.writeStream`, and where each writes."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol

from hexdlt.languages.pyspark.databases import database_of, table_in
from hexdlt.languages.pyspark.frames import Frame
from hexdlt.languages.pyspark.plans import Step
from hexdlt.languages.pyspark.readers import FILE_METHODS, TOPIC_OPTIONS, Builder, broker_of, jdbc_options, topics
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import MORE_KEYWORDS, Call, Unknown, Value
from hexdlt.languages.sql.assignments import by_position
from hexdlt.languages.sql.writes import APPENDS, Mode
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import TableName, split_name
from hexdlt.model.placeholders import as_written
from hexdlt.relational.relation import Relation

_WRITE = re.compile(
    r"(?:\s|--[^\n]*)*+(WITH\b.*?\)\s*+)?(?:MERGE\s+(?:WITH\s+SCHEMA\s+EVOLUTION\s+)?INTO|INSERT\s+(?:INTO|OVERWRITE))"
    r"\s+(?:TABLE\s+)?((?:`[^`]*`|[\w.])+)",
    re.IGNORECASE | re.DOTALL,
)
TABLE_METHODS = frozenset({"insertInto", "saveAsTable", "table", "toTable"})
"""The methods whose argument is the name of the table to write."""
_MODES = {
    **dict.fromkeys(("append", "insertInto", "jdbc", "overwrite", "overwritePartitions"), Mode.CHANGE),
    **dict.fromkeys(("create", "createOrReplace", "replace"), Mode.CREATE),
    **dict.fromkeys(("save", "saveAsTable", "start", "table", "toTable", *FILE_METHODS), Mode.CREATE_IF_MISSING),
}


class Target(NamedTuple):
    """A table, topic or path that is written to."""

    kind: Kind
    name: str
    broker: Broker | None = None
    mode: Mode = Mode.CHANGE
    adds_rows: bool = True
    remote: TableName | None = None
    """The table's name in full, if it is in another database."""


class Destination(Protocol):
    """Receives what the code writes."""

    def write(self, target: Target, frame: Frame) -> None: ...

    def existing(self, target: Target) -> Relation:
        """Returns the columns that the target has before it is written."""

    def on_each_path(self, action: Callable[[], Value]) -> Value:
        """Calls `action` once for each state that branches may have left the session in, as after a USE in an `if`."""


class Writer(Builder):
    name = "DataFrameWriter"

    def __init__(self, frame: Frame, destination: Destination, table: Value = None, is_stream: bool = False) -> None:
        """Starts a write of `frame`. Only `writeTo` gives `table` up front; the others name their target last."""
        super().__init__(frame.plan.engine)
        self._options |= {} if table is None else {"tablename": table}
        self._frame = frame
        self._destination = destination
        self._is_stream = is_stream

    def attribute(self, run: Machine, name: str) -> Value:
        if name in _MODES:
            return self._finishing(name, lambda call, options: self._save(name, call, options))
        return super().attribute(run, name)

    def _save(self, method: str, call: Call, options: dict[str, Value]) -> Value:
        if "foreachbatch" in options:
            call.run.call(options["foreachbatch"], [self._frame, Unknown("a batch's number")])
            return Unknown("a streaming query")
        return self._destination.on_each_path(lambda: self._save_to_target(method, call, dict(options)))

    def _save_to_target(self, method: str, call: Call, options: dict[str, Value]) -> Value:
        run = call.run
        if remote := self._remote(method, call, options):
            return self._destination.write(Target(Kind.TABLE, remote.dotted, remote=remote), self._frame)
        key = "tablename" if method in TABLE_METHODS else "path"
        if call.args and method != "overwrite":
            options[key] = call.args[0]
        elif "name" in options:
            options[key] = options["name"]
        if target := target_of(run, run.text(options.get("format", "delta")), options):
            mode = run.text(call.get(2, default=options.get("mode", "error"))).lower()
            replaces = method == "saveAsTable" and mode not in ("append", "ignore") and "replacewhere" not in options
            target = target._replace(mode=Mode.CREATE if replaces else _MODES[method])
            frame = self._placed(target) if method == "insertInto" else self._frame
            self._destination.write(target, self._with_mode(frame, method, mode, call, options))
            if target.kind is Kind.TABLE and "path" in options:
                self._destination.write(Target(Kind.PATH, run.text(options["path"])), self._frame)
        return Unknown("a streaming query") if self._is_stream else None

    def _with_mode(self, frame: Frame, method: str, mode: str, call: Call, options: dict[str, Value]) -> Frame:
        """Records what becomes of the rows that the target has already, unless all are replaced."""
        if method == "insertInto":
            mode = "overwrite" if mode == "overwrite" or call.get(1, "overwrite") is True else APPENDS
        elif self._is_stream:
            mode = call.run.text(options.get("outputmode", APPENDS)).lower()
        elif method in (APPENDS, "overwritePartitions"):
            mode = method
        if mode not in ("overwrite", "error", "errorifexists"):
            frame = frame.decided_by(f"mode {as_written(mode)}", mode)
        for key in options.keys() & {"replacewhere", "partitionoverwritemode"}:
            frame = frame.decided_by(f"{key} {as_written(call.run.text(options[key]))}")
        return frame

    def _remote(self, method: str, call: Call, options: dict[str, Value]) -> TableName | None:
        run, data_format = call.run, "jdbc" if method == "jdbc" else options.get("format", "delta")
        options = jdbc_options(call, options, ["url", "table", "mode", "properties"]) if method == "jdbc" else options
        if (database := database_of(run, run.text(data_format), options)) is None:
            return None
        unknown = Unknown("the table that the options name")
        name = run.text(options.get("dbtable") or options.get("table") or call.get(0, default=unknown))
        return table_in(database, name) or database.complete([unknown.text])

    def _placed(self, target: Target) -> Frame:
        """Lines the dataframe's columns up with the table's by position, as `insertInto` does."""
        names = [column.name for column in self._destination.existing(target).leading()]

        def place(step: Step, row: Row) -> Row:
            return Row.of(by_position(row.relation, names, step.derivation.report).slots)

        return self._frame.then(place)


def sql_target(text: str) -> Target | None:
    """Returns where a MERGE or an INSERT writes, or None for any other statement."""
    if (write := _WRITE.match(text)) is None:
        return None
    if write[1] or write[2].lower() in ("directory", "identifier", "local"):
        return Target(Kind.TABLE, Unknown("where the statement writes").text)
    return table_or_path(write[2])


def table_or_path(name: str) -> Target:
    """Returns the table of that name, or the path in a name such as delta.`/a/b`."""
    parts = split_name(name)
    return Target(Kind.PATH, parts[1]) if len(parts) == 2 and "/" in parts[1] else Target(Kind.TABLE, name)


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
