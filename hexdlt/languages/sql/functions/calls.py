"""Applies a function or an operator to columns, by the roles and the type rules of one engine."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from hexdlt.languages.sql.functions import warehouse_types
from hexdlt.languages.sql.functions.duckdb_types import DuckDbTypes
from hexdlt.languages.sql.functions.postgres_types import PostgresTypes, RedshiftTypes
from hexdlt.languages.sql.functions.roles import function_named
from hexdlt.languages.sql.functions.spark_types import SparkTypes
from hexdlt.languages.sql.functions.type_rules import TypeRules, date_part, spelled
from hexdlt.languages.sql.type_names import (
    SCALAR,
    field_of,
    may_nest,
    shape_of_column,
    shape_of_schema,
    shape_of_type,
    struct_of,
)
from hexdlt.model.columns import Column, Shape
from hexdlt.model.placeholders import has_placeholder
from hexdlt.model.terms import CONSTANT, Operation
from hexdlt.relational import computing
from hexdlt.relational.computing import compute, constant, decide, untyped, whole

TYPES: dict[str, TypeRules] = {
    "": TypeRules(),
    "bigquery": warehouse_types.BigQueryTypes(),
    "clickhouse": warehouse_types.ClickHouseTypes(),
    "databricks": SparkTypes(),
    "duckdb": DuckDbTypes(),
    "mysql": warehouse_types.MySqlTypes(),
    "postgres": PostgresTypes(),
    "redshift": RedshiftTypes(),
    "snowflake": warehouse_types.SnowflakeTypes(),
    "trino": warehouse_types.TrinoTypes(),
    "tsql": warehouse_types.SqlServerTypes(),
}
"""Each dialect's type rules."""

ARITHMETIC = ("+", "-", "*", "/", "%", "div")
PREDICATES = ("=", "<>", "<", "<=", ">", ">=", "<=>", "and", "or", "not", "between", "in", "is", "like")
OPERATORS = {sign: Operation.named(sign) for sign in (*ARITHMETIC, *PREDICATES)}

_ARRAYS_OF_SCALARS = frozenset(
    "split string_split str_split string_to_array regexp_split_to_array regexp_extract_all sequence "
    "generate_array generate_date_array generate_timestamp_array generate_series range json_value_array "
    "json_extract_string_array json_extract_array json_query_array json_keys map_keys".split()
)
_COLLECTORS = frozenset({"array", "array_agg", "collect_list", "collect_set", "list"})
_MAPS = frozenset({"map", "map_from_arrays", "map_from_entries", "str_to_map", "map_agg"})
_SAME_SHAPE = frozenset(
    "filter array_distinct array_sort sort_array array_reverse slice array_concat array_compact "
    "any_value first last max min max_by min_by".split()
)
_IN_MYSQL = {"stddev": "stddev_pop", "variance": "var_pop"}
"""Elsewhere these are of a sample."""
_PARSERS = frozenset({"from_json", "from_csv", "from_xml"})
_TAKE_A_PATH = frozenset(
    "get_json_object get_path json_extract json_extract_array json_extract_scalar json_extract_string json_query "
    "json_query_array json_value json_value_array try_variant_get variant_get".split()
)
_TAKE_KEYS = re.compile(r"jsonb?_extract_path(_text)?|jsonextract(string|int|uint|float|bool|raw)|struct_extract")
_PATH_PART = re.compile(r"""\[\s*'([^']*)'\s*\]|\[\s*"([^"]*)"\s*\]|"([^"]*)"|\[[^\]]*\]|([^.\[\]]+)""")


@lru_cache(maxsize=8192, typed=True)
def literal(value: str | int | float | Decimal, dialect: str, written: str = "") -> Column:
    """Returns a literal. `written` tells `1.5` from `1.50`, which are equal but of different types."""
    types = TYPES[dialect]
    if isinstance(value, str):
        return constant(value, types.string)
    return constant(value, types.boolean if isinstance(value, bool) else spelled(types.number(value)))


def operator_type(sign: str, left: Column, right: Column, types: TypeRules) -> str | None:
    if sign not in ARITHMETIC:
        return types.boolean
    ours, theirs = types.of(left), types.of(right)
    return spelled(types.operate(sign, ours, theirs)) if ours and theirs else None


def call(name: str, arguments: Sequence[Column], dialect: str) -> Column:
    """Applies the function of that lower-case name, or the operator of that sign."""
    types = TYPES[dialect]
    if name in OPERATORS:
        return compute(OPERATORS[name], arguments, operator_type(name, arguments[0], arguments[-1], types))
    name = _IN_MYSQL.get(name, name) if dialect == "mysql" else name
    operation, roles = function_named(name, len(arguments), dialect)
    type_ = types.call(operation.name, arguments)
    shape = shape_of_type(type_) if type_ and may_nest(type_) else _shape(name, arguments, dialect)
    if shape is not None and name in _PARSERS:
        type_ = shape.type if dialect == "databricks" else None
    operands = list(arguments)
    if roles is not None:
        operands = [_in_role(role, one, operation) for role, one in zip(roles, arguments, strict=False)]
    elif len(arguments) > 1 and (keys := _keys_read(name, arguments)):
        operands[0] = fields_at(arguments[0], keys)
    return compute(operation, operands, type_, shape)


def _in_role(role: str, argument: Column, operation: Operation) -> Column:
    return decide(argument) if role == "?" else whole(argument) if role == "-" and operation.keeps_fields else argument


def fields_at(column: Column, keys: Sequence[str]) -> Column:
    for key in keys:
        column = field_of(column, key)
    return column


def text_of(column: Column) -> str | None:
    """Returns a column's value if it is text that is written out in full."""
    value = column.term.detail if column.term.operation is CONSTANT else None
    return value if isinstance(value, str) and not has_placeholder(value) else None


def keys_in(path: str) -> list[str]:
    """Returns the keys of a JSON path, up to any wildcard: `a` and `b` for `$.a[0].b`."""
    found = [
        "".join(match) for match in _PATH_PART.findall(path.removeprefix("$").partition("*")[0].partition("..")[0])
    ]
    return list(filter(None, found))


def _keys_read(name: str, arguments: Sequence[Column]) -> list[str]:
    if name in _TAKE_A_PATH:
        return keys_in(text_of(arguments[1]) or "")
    keys = [text_of(argument) for argument in arguments[1:]] if _TAKE_KEYS.fullmatch(name) else []
    return list(filter(None, keys)) if all(keys) else []


def _shape(name: str, arguments: Sequence[Column], dialect: str) -> Shape | None:
    """Returns how a function's result nests, where its type is not known in full."""
    if name in _ARRAYS_OF_SCALARS:
        return Shape("array", element=SCALAR)
    if name in _MAPS:
        return Shape("map")
    if not arguments:
        return Shape("array", element=SCALAR) if name == "array" else None
    if name in _PARSERS and len(arguments) > 1 and (schema := text_of(arguments[1])):
        return shape_of_schema(schema)
    if name in _COLLECTORS:
        element = shape_of_column(arguments[0])
        return Shape("array", element=element if len(arguments) == 1 else untyped(element))
    if name in ("coalesce", "ifnull"):
        return (
            untyped(shape_of_column(arguments[0])) if arguments[0].shape or may_nest(arguments[0].type or "") else None
        )
    if name in _SAME_SHAPE and (arguments[0].shape or may_nest(arguments[0].type or "")):
        return shape_of_column(arguments[0])
    return None


def cast(column: Column, type_: str | None, name: str = "cast") -> Column:
    shape = shape_of_type(type_) if type_ and may_nest(type_) else None
    # A cast to a struct goes by position, so it may rename the fields.
    operand = whole(column) if shape else column
    target = constant("".join((type_ or "").upper().split()))
    return compute(function_named(name, 2, "").operation, (operand, target), type_, shape)


def struct(members: Sequence[Column], dialect: str) -> Column:
    type_ = TYPES[dialect].struct(members)
    return computing.struct(members, type_, struct_of(members)._replace(type=type_))


def element(collection: Column, *index: Column) -> Column:
    """Returns an element of an array or a value of a map: the one at `index`, or each in turn if there is none."""
    outer = shape_of_column(collection)
    shape = outer.element if outer else None
    operation = function_named("element", 1, "").operation
    return compute(operation, (collection, *map(whole, index)), shape.type if shape else None, shape)


def interval(amount: Column, unit: Column, dialect: str) -> Column:
    return computing.transform("interval", (amount, unit), TYPES[dialect].interval(date_part(unit)))
