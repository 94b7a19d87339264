"""Type names, and the shapes of nested values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from hexdlt.languages.sql.dialects import Rules
from hexdlt.languages.sql.tokens import dialect_of
from hexdlt.model.columns import Column, Shape
from hexdlt.relational.computing import field, struct, whole

SCALAR = Shape("scalar")

# Together, these dialects parse every way that a catalog spells a nested type.
_TYPE_DIALECTS = ("databricks", "duckdb", "trino", "clickhouse")
_SPELLINGS = {
    "bigquery": re.compile(r"<.*\b(INT64|FLOAT64|BIGNUMERIC|NUMERIC|BOOL|BYTES|DATETIME)\s*[,>(]"),
    "clickhouse": re.compile(r"^(Array|Map|Nested|Nullable|Tuple)\("),
    "duckdb": re.compile(r"(?i)\]$|^STRUCT\("),
}
_MAX_FIELDS = 20_000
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


def with_type(column: Column, text: str | None) -> Column:
    """Returns a column under the type that is declared for it. Without one, it keeps its own."""
    if text is None:
        return column
    return column._replace(type=text, shape=shape_of_type(text) if may_nest(text) else None)


def is_struct(column: Column) -> bool:
    shape = shape_of_column(column)
    return shape is not None and shape.kind == "struct"


@lru_cache(maxsize=4096)
def shape_of_type(text: str) -> Shape | None:
    if may_nest(text):
        parsed, dialect = _parsed(text)
        shape = _shape(parsed, dialect)
        return shape and shape._replace(type=text)
    return None if text.lower().strip() in _SHAPELESS else Shape("scalar", type=text)


def parse_nested_type(text: str) -> exp.Expr | None:
    """Parses a nested type such as `ARRAY<INT>`. Returns None for a plain type, or for text that does not parse."""
    return _parsed(text)[0]


def _parsed(text: str) -> tuple[exp.Expr | None, str]:
    """Parses a nested type, and returns the dialect that it is spelled in, so that its parts can be spelled alike."""
    hinted = [dialect for dialect, spelling in _SPELLINGS.items() if spelling.search(text)]
    for dialect in (*hinted, *_TYPE_DIALECTS) if may_nest(text) and _depth(text) <= _MAX_TYPE_DEPTH else ():
        with suppress(SqlglotError):
            return dialect_of(dialect).parse_into(exp.DataType, text)[0], dialect
    return None, ""


@lru_cache(maxsize=4096)
def may_nest(text: str) -> bool:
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
        inner = field_shape(shape.element, name)
        is_spelled = inner and inner.type and (shape.type or "").upper().startswith("ARRAY<")
        return Shape("array", element=inner, type=f"ARRAY<{inner.type}>" if inner and is_spelled else None)
    return next((field for field_name, field in shape.fields if field_name.lower() == name.lower()), None)


def field_of(column: Column, name: str) -> Column:
    return field(column, name, field_shape(shape_of_column(column), name))


def with_names_of(wanted: Shape | None, column: Column) -> Column:
    """Renames a struct's fields, by position, to those of `wanted`. Failing that, it is taken whole."""
    own = shape_of_column(column)
    if wanted is None or own is None or _names_in(own) == _names_in(wanted):
        return column
    if len(own.fields) != len(wanted.fields) or not own.fields:
        return whole(column)
    pairs = zip(wanted.fields, own.fields, strict=True)
    members = [with_names_of(inner, field_of(column, old)).renamed(name) for (name, inner), (old, _) in pairs]
    return struct(members, None, struct_of(members)).renamed(column.name)


def _names_in(shape: Shape | None) -> list[object]:
    if shape is None:
        return []
    return _names_in(shape.element) or [(name.lower(), _names_in(inner)) for name, inner in shape.fields]


def struct_of(columns: Iterable[Column]) -> Shape:
    fields = tuple((column.name, shape_of_column(column)) for column in columns)
    size = 1 + sum(shape.size if shape else 1 for _, shape in fields)
    if size > _MAX_FIELDS:
        # `struct(s, s)` in CTE after CTE doubles the fields each time.
        return Shape("struct", tuple((name, None) for name, _ in fields), size=1 + len(fields))
    return Shape("struct", fields, size=size)


def _shape(data_type: exp.Expr | None, dialect: str) -> Shape | None:
    if not isinstance(data_type, exp.DataType):
        return None
    members, text = data_type.expressions, data_type.sql(dialect, unsupported_level=ErrorLevel.IGNORE)
    if data_type.this in (exp.DType.ARRAY, exp.DType.LIST):
        return Shape("array", element=_shape(members[0], dialect) if members else None, type=text)
    if data_type.this is exp.DType.MAP:
        key, value = (_shape(members[at], dialect) if members else None for at in (0, -1))
        return Shape("map", element=value, type=text, key=key)
    if data_type.this in exp.DataType.STRUCT_TYPES:
        if not members or not all(isinstance(member, exp.ColumnDef) for member in members):
            return None
        fields = tuple((member.name, _shape(member.args.get("kind"), dialect)) for member in members)
        return Shape("struct", fields, type=text)
    return None if data_type.this.name.lower() in _SHAPELESS else Shape("scalar", type=text)


def _depth(text: str) -> int:
    depth = deepest = 0
    for character in text:
        depth += (character in "<(") - (character in ">)")
        deepest = max(deepest, depth)
    return deepest
