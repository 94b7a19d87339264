"""The models of `spark.read` and `spark.readStream`, which make dataframes from tables, files and topics."""

import json
from collections.abc import Callable, Mapping, Sequence

from hexdlt.languages.pyspark.column_expressions import fetched_in, flattened
from hexdlt.languages.pyspark.data_types import schema_slots
from hexdlt.languages.pyspark.database_reads import read_database
from hexdlt.languages.pyspark.databases import database_of
from hexdlt.languages.pyspark.frames import Frame, opaque_frame
from hexdlt.languages.pyspark.plans import Engine, Plan, Step
from hexdlt.languages.pyspark.row_scope import Row
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import (
    MORE_KEYWORDS,
    Call,
    Model,
    Native,
    Unknown,
    Value,
    digest_of,
    is_text,
    unknown_from,
)
from hexdlt.languages.sql.brokers import HEADERS_OPTION, record_of
from hexdlt.languages.sql.databricks_syntax import CHANGE_FEED_COLUMNS
from hexdlt.languages.sql.read_options import record_options, with_column_order
from hexdlt.languages.sql.storage import broker_at, with_schema
from hexdlt.model.columns import Column
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.relational.operators import either_of
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.secrets.detection import without_credentials

FILE_METHODS = frozenset({"csv", "json", "orc", "parquet", "text", "xml", "excel"})
TOPIC_OPTIONS = {
    "kafka": ("subscribe", "assign", "topic"),
    "kinesis": ("streamname", "streamarn"),
    "pubsub": ("topicid",),
    "pulsar": ("topic", "topics"),
    "eventhubs": ("eventhubs.name",),
}
_GENERATED = {"rate": ("timestamp", "value"), "rate-micro-batch": ("timestamp", "value")}
_JDBC_PARAMETERS = "url table column lowerbound upperbound numpartitions predicates properties".split()
_CHANGE_FEED = [Column(name, type_) for name, type_ in CHANGE_FEED_COLUMNS.items()]


class Builder(Model):
    """The base of readers and writers, which collects a format and options. As in PySpark, calls change it in place."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._options: dict[Value, Value] = engine.run.new({})

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self._configure(name, call))

    def _configure(self, name: str, call: Call) -> "Builder":
        run = call.run
        if name == "option":
            pairs = {run.text(call.get(0, "key")): call.get(1, "value")}
        else:
            pairs = dict(call.kwargs) if name == "options" else {name: call.values[0] if call.values else None}
        for key, value in pairs.items():
            run.store(self._options, key.lower(), value)
        return self

    def _finishing(self, name: str, finish: Callable[[Call, dict[str, Value]], Value]) -> Native:
        def with_options(call: Call) -> Value:
            given = {key.lower(): value for key, value in call.kwargs.items()}
            return call.run.spread([self._options], lambda one: finish(call, one[0] | given))

        return Native(name, with_options)


class Reader(Builder):
    name = "DataFrameReader"

    def __init__(self, engine: Engine, table: Callable[[Value], Frame], streams: bool = False) -> None:
        super().__init__(engine)
        self._table = table
        self._streams = streams

    def _finishing(self, name: str, finish: Callable[[Call, dict[str, Value]], Value]) -> Native:
        def read(call: Call, options: dict[str, Value]) -> Value:
            frame = finish(call, options)
            return frame.streamed() if self._streams and isinstance(frame, Frame) else frame

        return super()._finishing(name, read)

    def attribute(self, run: Machine, name: str) -> Value:
        if name == "table":
            return self._finishing(name, self._read_table)
        if name in ("load", "jdbc") or name in FILE_METHODS:
            return self._finishing(name, lambda call, options: self._load(name, call, options))
        return super().attribute(run, name)

    def _read_table(self, call: Call, options: dict[str, Value]) -> Frame:
        frame = _with_options(self._table(call.values[0]), call.run, options, {})
        if str(options.get("readchangefeed") or options.get("readchangedata")).lower() != "true":
            return frame
        return frame.then(lambda step, row: row.projected([*row.slots, *_CHANGE_FEED]))

    def _load(self, method: str, call: Call, options: dict[str, Value]) -> Value:
        run = call.run
        run.doubts += 1
        source = run.text(call.get(1, default=options.get("format", "delta"))) if method == "load" else method
        if has_placeholder(source) and not (call.args or "path" in options):
            return self._untraced(unknown_from([source], "a format"), *explain(source))
        if source.lower() in _GENERATED:
            return Frame(Plan(self._engine, [], lambda step: Row.of([Column(n) for n in _GENERATED[source.lower()]])))
        if source.lower() in TOPIC_OPTIONS:
            return _with_options(self._read_topics(run, source.lower(), options), run, options, {})
        if (frame := self._read_database(source, call, options)) is not None:
            return frame
        locations = flattened(call.args if method == "parquet" else call.args[:1]) or flattened(
            [options.get("path") or []]
        )
        if method == "jdbc" or not locations or any(isinstance(one, Frame) for one in locations):
            if MORE_KEYWORDS in options:
                return self._untraced(options[MORE_KEYWORDS], *explain(run.text(options[MORE_KEYWORDS])))
            message = f"hexdlt does not know what the {source} source reads, so lineage starts here."
            return self._untraced(unknown_from(locations, source), Code.UNKNOWN_TABLE, message)
        schema = options.get("schema") or (call.get(1) if method in ("csv", "json") else None)
        paths = [without_credentials(run.location(location)) for location in locations]
        rescued = [
            Column(name, "STRING")
            for key, name in options.items()
            if key.endswith("rescueddatacolumn") and is_text(name)
        ]
        declared = None if schema is None else Relation([*schema_slots(run, schema), *rescued])
        known = {"format": run.text(options.get("cloudfiles.format", source))}
        names = [column.name for column in declared.columns] if declared else []
        frame = _with_options(self._stored(Kind.PATH, paths, declared), run, options, with_column_order(known, names))
        return frame.using(fetched) if (fetched := fetched_in(run, [schema, *options.values()])) else frame

    def _read_topics(self, run: Machine, system: str, options: dict[str, Value]) -> Frame:
        # Options that are not known may ask for headers.
        headers = run.text(options.get(HEADERS_OPTION, options.get(MORE_KEYWORDS, False)))
        record = Relation(record_of(system, headers))
        return self._stored(Kind.TOPIC, topics(run, system, options), record, broker_of(run, system, options))

    def _read_database(self, source: str, call: Call, options: dict[str, Value]) -> Frame | None:
        if call.name == "jdbc":
            options = jdbc_options(call, options, _JDBC_PARAMETERS)
        elif source.lower().endswith("bigquery") and call.args:
            options = {"table": call.args[0], **options}
        database = database_of(call.run, source, options)
        return read_database(self._engine, database, options) if database else None

    def _untraced(self, unknown: Value, code: Code, message: str) -> Frame:
        return opaque_frame(self._engine, unknown, code, message)

    def _stored(
        self, kind: Kind, names: Sequence[str], declared: Relation | None, broker: Broker | None = None
    ) -> Frame:
        def make(step: Step) -> Row:
            for name in filter(has_placeholder, names):
                step.derivation.report(*explain(name))
            read = [
                step.world.storage(kind, name, step.derivation, broker) for name in names if not has_placeholder(name)
            ]
            return Row.of(with_schema(either_of(read or [OPAQUE]), (declared or OPAQUE).slots))

        return Frame(Plan(self._engine, [], make))


def _with_options(frame: Frame, run: Machine, options: Mapping[str, Value], known: Mapping[str, str]) -> Frame:
    """Records a reader's options. `known` takes the place of its format."""
    if not keeps_detail():
        return frame
    given = {key: value for key, value in options.items() if key not in ("format", "cloudfiles.format", "tablename")}
    texts = {key: run.text(value) if run.is_known(value) else f"#{digest_of(value):x}" for key, value in given.items()}

    def make(step: Step, row: Row) -> Row:
        record_options(step.derivation, {**texts, **known})
        return row

    return frame.then(make)


def jdbc_options(call: Call, options: dict[str, Value], parameters: Sequence[str]) -> dict[str, Value]:
    """Returns the options that a call of `.jdbc(...)` stands for.

    Args:
        call: The call, on a reader or a writer.
        options: The options that were set before it, and its keyword arguments, with lower-case keys.
        parameters: The method's parameters in order, in lower case.
    """
    given = options | dict(zip(parameters, call.args, strict=False))
    properties = given.pop("properties", None) or {}
    entries = properties.items() if isinstance(properties, dict) else [(properties, properties)]
    more = {key.lower() if is_text(key) else MORE_KEYWORDS: value for key, value in entries}
    return {"partitioncolumn": given.get("column")} | more | given | {"dbtable": given.get("table")}


def broker_of(run: Machine, source: str, options: dict[str, Value]) -> Broker:
    return broker_at(source.lower(), run.text(options.get("kafka.bootstrap.servers", options.get("service.url", ""))))


def topics(run: Machine, source: str, options: dict[str, Value]) -> list[str]:
    key = next((key for key in TOPIC_OPTIONS[source] if key in options), None)
    text = run.text(
        options[key] if key else options.get(MORE_KEYWORDS, Unknown(f"the topics that the {source} options select"))
    )
    if key == "assign" and is_text(text):
        text = ",".join(json.loads(text))
    return [topic.strip() for topic in text.split(",") if topic.strip()] or [Unknown("an empty topic").text]


def table_frame(engine: Engine, parts: Sequence[str]) -> Frame:
    """Returns the dataframe for a table name that is split into `parts`. A name like delta.`/a/b` reads a path."""

    def make(step: Step) -> Row:
        if len(parts) == 2 and "/" in parts[1]:
            relation = step.world.storage(Kind.PATH, parts[1], step.derivation)
        else:
            relation = step.world.table(parts, step.derivation, None)
        return Row.of(relation.slots, tuple(part.lower() for part in parts))

    engine.run.doubts += 1
    return Frame(Plan(engine, [], make))


def name_parts(run: Machine, name: Value) -> list[str]:
    return split_name(run.text(name)) or [Unknown("an empty name").text]
