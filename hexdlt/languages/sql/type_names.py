"""Type names, and the shapes of nested values."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from hexdlt.languages.sql.dialects import Rules
from hexdlt.languages.sql.tokens import dialect_of
from hexdlt.model.columns import Column, Shape

SCALAR = Shape("scalar")

# Together, these dialects parse every way that a catalog spells a nested type.
_TYPE_DIALECTS = ("databricks", "duckdb", "trino", "clickhouse")
_NESTING = ("<", "[", "struct", "row", "array", "map", "tuple", "nested")
_SHAPELESS = frozenset({"variant", "json", "jsonb", "super", "object", "record", "unknown", "any", ""})
_MAX_TYPE_DEPTH = 50


def type_name(data_type: exp.Expr, rules: Rules) -> str:
    """Returns the type's name as the statement's own dialect spells it."""
    if not data_type.args.get("expressions") and type(data_type.this) is exp.DType and not data_type.args.get("kind"):
        return _plain_type_name(data_type.this, rules.dialect)
    return data_type.sql(rules.dialect, unsupported_level=ErrorLevel.IGNORE)


@cache
def _plain_type_name(kind: exp.DType, dialect: str) -> str:
    return exp.DataType(this=kind, nullable=False).sql(dialect, unsupported_level=ErrorLevel.IGNORE)


def shape_of_column(column: Column) -> Shape | None:
    return column.shape or (shape_of_type(column.type) if column.type else None)


def is_struct(column: Column) -> bool:
    shape = shape_of_column(column)
    return shape is not None and shape.kind == "struct"


@lru_cache(maxsize=4096)
def shape_of_type(text: str) -> Shape | None:
    if _may_nest(text):
        return _shape(parse_nested_type(text))
    return None if text.lower().strip() in _SHAPELESS else SCALAR


def parse_nested_type(text: str) -> exp.Expr | None:
    """Parses a nested type such as `ARRAY<INT>`. Returns None for a plain type, or for text that does not parse."""
    for dialect in _TYPE_DIALECTS if _may_nest(text) and _depth(text) <= _MAX_TYPE_DEPTH else ():
        with suppress(SqlglotError):
            return dialect_of(dialect).parse_into(exp.DataType, text)[0]
    return None


def _may_nest(text: str) -> bool:
    return any(sign in text.lower() for sign in _NESTING)


def shape_of_schema(text: str) -> Shape | None:
    """Returns the shape of a Spark schema string, which is a type or a bare list of fields: `a INT, b STRING`."""
    is_type = text.lower().lstrip().startswith(("struct<", "array<", "map<"))
    return shape_of_type(text if is_type else f"STRUCT<{text}>")


def field_shape(shape: Shape | None, name: str) -> Shape | None:
    if shape is None:
        return None
    if shape.kind == "array":
        # A field of an array of structs is the array of that field.
        return Shape("array", element=field_shape(shape.element, name))
    return next((field for field_name, field in shape.fields if field_name.lower() == name.lower()), None)


def struct_of(columns: Iterable[Column]) -> Shape:
    return Shape("struct", tuple((column.name, shape_of_column(column)) for column in columns))


def _shape(data_type: exp.Expr | None) -> Shape | None:
    if not isinstance(data_type, exp.DataType):
        return None
    members = data_type.expressions
    if data_type.this in (exp.DType.ARRAY, exp.DType.LIST):
        return Shape("array", element=_shape(members[0]) if members else None)
    if data_type.this is exp.DType.MAP:
        return Shape("map", element=_shape(members[-1]) if members else None)
    if data_type.this in exp.DataType.STRUCT_TYPES:
        if not members or not all(isinstance(member, exp.ColumnDef) for member in members):
            return None
        return Shape("struct", tuple((member.name, _shape(member.args.get("kind"))) for member in members))
    return None if data_type.this.name.lower() in _SHAPELESS else SCALAR


def _depth(text: str) -> int:
    depth = deepest = 0
    for character in text:
        depth += (character in "<(") - (character in ">)")
        deepest = max(deepest, depth)
    return deepest
