"""Resolves reads from files and message topics, as opposed to tables."""

import json
import re
from collections.abc import Sequence

from sqlglot import exp

from hexdlt.languages.sql.brokers import HEADERS_OPTION, record_of
from hexdlt.languages.sql.constants import constant_text
from hexdlt.languages.sql.dialects import DATABRICKS, DUCKDB
from hexdlt.languages.sql.read_options import record_options, with_column_order
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.type_names import shape_of_schema, with_type
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.operators import either_of
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.secrets.detection import without_credentials

_FILE_READERS = frozenset(
    "read_files cloud_files read_csv read_csv_auto read_parquet parquet_scan read_json read_json_auto "
    "read_ndjson read_ndjson_auto read_json_objects read_xlsx read_text read_blob read_avro st_read delta_scan "
    "iceberg_scan s3 file url gcs hdfs".split()
)
_TOPIC_OPTIONS = {
    "read_kafka": ("subscribe", "assign"),
    "read_kinesis": ("streamname", "streamarn"),
    "read_pubsub": ("topicid",),
    "read_pulsar": ("topic", "topics"),
}
_SPARK_FORMATS = frozenset({"delta", "parquet", "json", "csv", "orc", "avro", "text", "binaryfile", "xml", "iceberg"})
_ADDRESS = re.compile(r"(?:[\w+]+://)?([\w.-]+:\d+)/?")
_FILE_NAME = re.compile(r"(?i).*(/.*|\.(csv|tsv|txt|parquet|json|jsonl|ndjson|xlsx?|arrow|feather)(\.(gz|zst))?)")


def file_named(parts: list[str], quoted: bool, scope: Scope) -> str | None:
    """Returns the path if a name in FROM is really a file, like DuckDB's `'orders.csv'`. None for a table."""
    rules = scope.context.rules
    if rules is DATABRICKS and len(parts) == 2 and parts[0].lower() in _SPARK_FORMATS:
        return parts[1] if "/" in parts[1] or (quoted and has_placeholder(parts[1])) else None
    if rules is DUCKDB and len(parts) == 1 and quoted and _FILE_NAME.fullmatch(parts[0]):
        return parts[0]
    if rules is DUCKDB and len(parts) == 2 and parts[1].lower() in ("csv", "tsv", "parquet", "jsonl", "xlsx"):
        return ".".join(parts)
    return None


def read_storage(kind: Kind, names: list[str], node: exp.Expr, scope: Scope, broker: Broker | None = None) -> Relation:
    context = scope.context
    relations = []
    for name in map(without_credentials, names):
        if has_placeholder(name):
            context.report_placeholder(name, node)
        else:
            relations.append(context.world.storage(kind, name, context.derivation, broker))
    return either_of(relations) if relations else OPAQUE


def read_by_function(name: str, arguments: list[exp.Expr], node: exp.Expr, scope: Scope) -> Relation | None:
    """Returns the relation that a call such as `read_files` or `read_kafka` reads. None for any other call."""
    if name not in _FILE_READERS and name not in _TOPIC_OPTIONS:
        return None
    options = {a.this.name.lower(): a.expression for a in arguments if isinstance(a, exp.Kwarg | exp.PropertyEQ)}
    schema = options.get("schema")
    shape = shape_of_schema(schema.name) if schema is not None and schema.is_string else None
    if keeps_detail():
        given = {key: _option_text(value, scope) for key, value in (_unnamed(name, arguments) | options).items()}
        names = [field for field, _ in shape.fields] if shape else []
        record_options(scope.context.derivation, with_column_order(given, names))
    if name in _TOPIC_OPTIONS:
        servers = options.get("bootstrapservers") or options.get("serviceurl")
        broker = broker_at(name.removeprefix("read_"), servers and constant_text(servers, scope.context.variables))
        topics = read_storage(Kind.TOPIC, _topics(name, options, node, scope), node, scope, broker)
        headers = options.get(HEADERS_OPTION, exp.false())
        include = headers.sql() if isinstance(headers, exp.Boolean) else constant_text(headers, scope.context.variables)
        return Relation(with_schema(topics, record_of(broker.system, include)))
    location = options.get("path") or (arguments[0] if arguments else exp.Null())
    paths = location.expressions if type(location) is exp.Array else [location]
    files = read_storage(Kind.PATH, [constant_text(path, scope.context.variables) for path in paths], node, scope)
    if shape is None:
        return files
    # Partition columns and rescued data may follow the columns that the schema lists.
    return Relation(with_schema(files, [*(Column(name, own and own.type) for name, own in shape.fields), Wildcard()]))


def _unnamed(function: str, arguments: list[exp.Expr]) -> dict[str, exp.Expr]:
    """Returns the options of `cloud_files(path, format, map(...))`, and DuckDB's that are given as `key = value`."""
    options = {one.this.name.lower(): one.expression for one in arguments if type(one) is exp.EQ}
    if function == "cloud_files" and arguments[1:]:
        listed = [part for one in arguments[2:] for part in one.find_all(exp.Literal, exp.Boolean, bfs=False)]
        options |= {key.name: value for key, value in zip(listed[::2], listed[1::2], strict=False)}
        options["format"] = arguments[1]
    return options


def _option_text(value: exp.Expr, scope: Scope) -> str:
    is_text = value.is_string or type(value) is exp.Placeholder
    return constant_text(value, scope.context.variables) if is_text else value.sql(comments=False)


def with_schema(stored: Relation, schema: Sequence[Slot]) -> list[Slot]:
    """Reads files or topics with a schema. Each of its columns comes from their column of that name.

    Args:
        stored: The files or topics as the graph knows them.
        schema: The columns that the code or the broker gives. A wildcard among them stands for all others.
    """
    nodes = {node for one in stored.wildcards for node in one.nodes} | {node for node, _ in stored.all_inputs()}
    by_name = Wildcard(nodes=tuple(sorted(nodes)))
    names = Relation(schema).index
    others = [slot for slot in stored.slots if isinstance(slot, Wildcard) or slot.name.lower() not in names]
    slots: list[Slot] = []
    for slot in schema:
        slots += [with_type(by_name.column(slot.name), slot.type)] if isinstance(slot, Column) else others
    return slots


def broker_at(system: str, servers: str | None) -> Broker:
    """Returns a topic's broker, with the address of the first of `servers` if that is a plain `host:port`."""
    address = _ADDRESS.fullmatch((servers or "").partition(",")[0].strip())
    return Broker(system, address[1] if address and not has_placeholder(address[1]) else None)


def _topics(function: str, options: dict[str, exp.Expr], node: exp.Expr, scope: Scope) -> list[str]:
    option = next((key for key in _TOPIC_OPTIONS[function] if key in options), None)
    text = constant_text(options[option], scope.context.variables) if option else ""
    if option == "assign" and not has_placeholder(text):
        try:
            assignment = json.loads(text)
        except ValueError:
            assignment = None
        text = ",".join(assignment) if isinstance(assignment, dict) else ""
    topics = [topic.strip() for topic in text.split(",") if topic.strip()]
    if not topics:
        message = f"Only a run can tell which topics {function} reads. List them by name."
        scope.context.report(Code.DYNAMIC_CODE, message, node)
    return topics
