"""Column types in OpenMetadata's terms."""

import re

from sqlglot import exp

from hexdlt.exporters.openmetadata.entity_names import unique_names
from hexdlt.exporters.openmetadata.wanted import Json
from hexdlt.languages.sql.type_names import parse_nested_type
from hexdlt.model.graph import NodeColumn

TYPE_KEYS = ("dataType", "arrayDataType", "dataLength", "precision", "scale", "dataTypeDisplay")
UNKNOWN = "UNKNOWN"

_SAME = frozenset(
    "NUMBER TINYINT SMALLINT INT BIGINT BYTES FLOAT DOUBLE DECIMAL NUMERIC TIMESTAMP TIME DATE DATETIME INTERVAL "
    "STRING TEXT CHAR LONG VARCHAR BOOLEAN BINARY VARBINARY ARRAY BLOB MAP STRUCT GEOGRAPHY ENUM JSON UUID VARIANT "
    "GEOMETRY BYTEA SUPER XML BIT MONEY".split()
)
_OTHER_NAMES = {
    **dict.fromkeys(("INTEGER", "INT4", "INT32"), "INT"),
    **dict.fromkeys(("INT8", "INT64"), "BIGINT"),
    **dict.fromkeys(("HUGEINT", "INT128"), "LARGEINT"),
    **dict.fromkeys(("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"), "UINT"),
    **dict.fromkeys(("FLOAT8", "FLOAT64"), "DOUBLE"),
    **dict.fromkeys(("TIMESTAMPTZ", "TIMESTAMP_TZ", "TIMESTAMPLTZ", "TIMESTAMP_LTZ"), "TIMESTAMPZ"),
    **dict.fromkeys(("TIMESTAMPNTZ", "TIMESTAMP_NTZ"), "TIMESTAMP"),
    **dict.fromkeys(("NVARCHAR", "CHARACTER"), "VARCHAR"),
    **dict.fromkeys(("JSONB", "OBJECT"), "JSON"),
    **dict.fromkeys(("INT2", "INT16", "SHORT"), "SMALLINT"),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), "TIMESTAMP"),
    "BYTE": "TINYINT",
    "DATETIMEOFFSET": "TIMESTAMPZ",
    "TIMETZ": "TIME",
    "BOOL": "BOOLEAN",
    "REAL": "FLOAT",
    "DATETIME2": "DATETIME",
    "BIGNUMERIC": "NUMERIC",
}
_PLAIN = re.compile(r"\s*(\w+)[^(]*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?")


def type_only(column: Json) -> Json:
    """Copies a column's type and nested fields, without curation such as descriptions and tags."""
    copied = {key: column[key] for key in TYPE_KEYS if column.get(key) is not None}
    if "dataTypeDisplay" in copied:
        copied["dataTypeDisplay"] = copied["dataTypeDisplay"].lower()
    children = column.get("children") or []
    names = unique_names(child["name"] for child in children)
    nested = [{"name": name} | type_only(child) for name, child in zip(names, children, strict=True)]
    return copied | ({"children": nested} if nested else {})


def type_of(column: NodeColumn) -> Json:
    """Describes a column's type. A struct has its fields, even if not all of their types are known."""
    if not (text := column.type):
        names = unique_names(field.name for field in column.fields)
        children = [{"name": name} | type_of(field) for name, field in zip(names, column.fields, strict=True)]
        return {"dataType": "STRUCT", "children": children} if children else {"dataType": UNKNOWN}
    nested = parse_nested_type(text)
    return _nested(nested) | {"dataTypeDisplay": text.lower()} if nested else _plain(text)


def _plain(text: str) -> Json:
    match = _PLAIN.match(text)
    name = match[1].upper() if match else ""
    kind = name if name in _SAME else _OTHER_NAMES.get(name, UNKNOWN)
    if kind == "TIMESTAMP" and "WITH TIME ZONE" in text.upper():
        kind = "TIMESTAMPZ"
    described: Json = {"dataType": kind, "dataTypeDisplay": text.lower()}
    size, scale = (int(number) if number else None for number in match.group(2, 3)) if match else (None, None)
    if size and kind in ("CHAR", "VARCHAR", "BINARY", "VARBINARY"):
        described["dataLength"] = size
    elif size and kind in ("DECIMAL", "NUMERIC", "NUMBER") and (scale or 0) <= size:
        described |= {"precision": size, "scale": scale or 0}
    return described


def _nested(data_type: exp.Expr | None) -> Json:
    if not isinstance(data_type, exp.DataType):
        return {"dataType": UNKNOWN}
    members = data_type.expressions
    if data_type.this is exp.DType.ARRAY:
        element = _nested(members[0] if members else None)
        fields = {"children": element["children"]} if element.get("children") else {}
        return {"dataType": "ARRAY", "arrayDataType": element["dataType"]} | fields
    if data_type.this in exp.DataType.STRUCT_TYPES and members:
        names = unique_names(member.name for member in members)
        children = [{"name": n} | _nested(member.args.get("kind")) for n, member in zip(names, members, strict=True)]
        return {"dataType": "STRUCT", "children": children}
    return _plain(data_type.sql("databricks"))
