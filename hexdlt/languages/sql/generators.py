"""Models generators: functions such as `explode` that turn a value into rows. Their arguments feed their columns."""

from collections.abc import Callable

from sqlglot import exp

from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.dialects import DATABRICKS, DUCKDB, SNOWFLAKE, Rules
from hexdlt.languages.sql.expression_columns import Item, value_of
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.functions.type_rules import whole_number
from hexdlt.languages.sql.nested_values import struct_members
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import fields_of
from hexdlt.languages.sql.type_names import SCALAR, shape_of_column
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.relational.computing import qualify, transform, written_each
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.placing import unnest_rows
from hexdlt.relational.relation import Relation

_FIXED_COLUMNS = {
    "split_to_table": "seq index value",
    "strtok_split_to_table": "seq index value",
    "string_split": "value",
    "json_array_elements": "value",
    "json_array_elements_text": "value",
    "jsonb_array_elements": "value",
    "jsonb_array_elements_text": "value",
    "json_each": "key value",
    "json_each_text": "key value",
    "jsonb_each": "key value",
    "jsonb_each_text": "key value",
    "each": "key value",
    "variant_explode": "pos key value",
    "variant_explode_outer": "pos key value",
    "numbers": "number",
    "sequence": "sequential_number",
    "generator": "",
}
_DUCKDB_JSON = "key value type atom id parent fullkey path"
_DIALECT_COLUMNS = {
    (SNOWFLAKE.dialect, "flatten"): "seq key path index value this",
    (DATABRICKS.dialect, "range"): "id",
    (DUCKDB.dialect, "range"): "range",
    (DUCKDB.dialect, "generate_series"): "generate_series",
    (DUCKDB.dialect, "json_each"): _DUCKDB_JSON,
    (DUCKDB.dialect, "json_tree"): _DUCKDB_JSON,
    ("tsql", "generate_series"): "value",
    ("clickhouse", "generate_series"): "generate_series",
}
NAMED_BY_ALIAS = frozenset(
    "generate_series generate_subscripts regexp_split_to_table regexp_matches string_to_table json_object_keys "
    "jsonb_object_keys jsonb_path_query skeys svals".split()
)
"""Functions that return one column, which PostgreSQL names after the table's alias, or else after the function."""


def generated_by(call: exp.Expr, scope: Scope) -> Relation | None:
    """Returns the columns of a Spark generator, which may stand in a select list. None for any other call."""
    name = (call_name(call) or "").removesuffix("_outer")
    if name not in GENERATORS or not call.expressions:
        return None
    if name == "inline" and (written_out := literal_structs(call.expressions[0], scope)):
        return Relation(written_out)
    arguments = [argument.expression if type(argument) is exp.Kwarg else argument for argument in call.expressions]
    values = [scope.context.evaluate(one, scope) for one in arguments]
    slots = generate(call_name(call) or "", values, scope.context.derivation)
    return Relation(written_each(slots, Item(call, scope.context)))


def generate(name: str, arguments: list[Column], derivation: Derivation) -> list[Slot]:
    """Applies one of Spark's generators, or its `_outer` form, which keeps the rows whose array is empty."""
    unnest_rows(derivation, arguments, name)
    slots = GENERATORS[name.removesuffix("_outer")](arguments)
    if not name.endswith("_outer"):
        return slots
    return [qualify("outer", slot, ()).renamed(slot.name) if isinstance(slot, Column) else slot for slot in slots]


def fixed_columns(name: str, arguments: list[exp.Expr], rules: Rules) -> list[str] | None:
    """Returns the column names of a table function that always gives the same columns, or None for any other."""
    columns = _DIALECT_COLUMNS.get((rules.dialect, name), _FIXED_COLUMNS.get(name))
    if columns is None:
        return [name] if name in NAMED_BY_ALIAS else None
    return columns.split() + (["ordinal"] if name == "string_split" and len(arguments) > 2 else [])


def element_of(collection: Column, name: str) -> Column:
    return calls.element(collection).renamed(name)


def key_of(mapping: Column) -> Column:
    shape = shape_of_column(mapping)
    return transform("key", [mapping], shape.key.type if shape and shape.key else None).renamed("key")


def position_in(collection: Column, name: str, type_: str | None = None) -> Column:
    return transform("position", [collection], type_)._replace(name=name, shape=SCALAR._replace(type=type_))


def _explode(arguments: list[Column]) -> list[Slot]:
    collection = arguments[0] if arguments else Column("")
    shape = shape_of_column(collection)
    if shape is not None and shape.kind == "map":
        return [key_of(collection), element_of(collection, "value")]
    if shape is None:
        # An array gives `col`, a map `key` and `value`. Either way they come from the one argument.
        return [element_of(collection, "col"), Wildcard.fed_by(transform("entry", [collection]))]
    return [element_of(collection, "col")]


def _posexplode(arguments: list[Column]) -> list[Slot]:
    return [position_in(arguments[0], "pos", "INT"), *_explode(arguments)]


def literal_structs(array: exp.Expr, scope: Scope) -> list[Slot] | None:
    """Returns the fields of an array of struct literals, each with its own inputs. None for any other expression.

    In `[STRUCT(a AS x, b AS y), STRUCT(c, d)]`, x comes from a and c, and y from b and d.
    """
    rows = array.expressions if type(array) is exp.Array else []
    members = [_members(row) for row in rows]
    if not rows or not all(members) or len({len(row) for row in members}) > 1 or array.find(exp.Star):
        return None
    return [
        _unnested([value_of(value, scope) for _, value in field], scope).renamed(field[0][0] or f"col{number}")
        for number, field in enumerate(zip(*members, strict=True), 1)
    ]


def _unnested(values: list[Column], scope: Scope) -> Column:
    merged = scope.context.types.merge(values)
    return transform("unnest", [merged], merged.type, keeps_fields=True)._replace(shape=merged.shape)


def _members(row: exp.Expr) -> list[tuple[str, exp.Expr]]:
    is_struct = type(row) in (exp.Struct, exp.Tuple) or call_name(row) in ("row", "named_struct")
    return struct_members(row) if is_struct else []


def _stack(arguments: list[Column]) -> list[Slot]:
    values, rows = arguments[1:], whole_number(arguments, 0, 0)
    if not rows or rows < 1:
        return [Wildcard()]
    width = -(-len(values) // rows)
    columns = (calls.TYPES[DATABRICKS.dialect].merge(values[number::width]) for number in range(width))
    return [transform("stack", [one], one.type, True).renamed(f"col{number}") for number, one in enumerate(columns)]


def _json_tuple(arguments: list[Column]) -> list[Slot]:
    document, *keys = arguments
    values = (calls.call("json_extract_path_text", [document, key], "") for key in keys)
    return [value._replace(name=f"c{number}", type="STRING") for number, value in enumerate(values)]


def _url_tuple(arguments: list[Column]) -> list[Slot]:
    url, *parts = arguments
    return [transform("parse_url", [url, part], "STRING").renamed(f"c{number}") for number, part in enumerate(parts)]


GENERATORS: dict[str, Callable[[list[Column]], list[Slot]]] = {
    "explode": _explode,
    "posexplode": _posexplode,
    "inline": lambda arguments: fields_of(element_of(arguments[0], "")),
    "stack": _stack,
    "json_tuple": _json_tuple,
    "parse_url_tuple": _url_tuple,
}
"""Spark's generators by name."""
