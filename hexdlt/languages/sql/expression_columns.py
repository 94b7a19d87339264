"""Describes an expression as a column: its inputs, and its name, type and shape where it has them."""

from collections.abc import Callable

from sqlglot import exp

from hexdlt.languages.sql.constants import call_name, identifier_argument
from hexdlt.languages.sql.dialects import DATABRICKS, POSTGRES, REDSHIFT, SNOWFLAKE, TRINO
from hexdlt.languages.sql.expression_inputs import dynamic_column, inputs_of, row_field
from hexdlt.languages.sql.references import by_position, find_listed, resolve, resolve_parts, spelling, whole_row
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import expand_star, is_star
from hexdlt.languages.sql.type_names import (
    SCALAR,
    field_shape,
    shape_of_column,
    shape_of_schema,
    shape_of_type,
    struct_of,
    type_name,
)
from hexdlt.model.columns import Column, Shape
from hexdlt.model.placeholders import MARK

OPERATORS = frozenset({exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Case, exp.And, exp.Or})
"""Common expressions that give one column with no name, type or shape."""

_CASTS = (exp.Cast, exp.TryCast, exp.JSONCast)
_ARRAYS_OF_SCALARS = frozenset(
    "split string_split str_split string_to_array regexp_split_to_array regexp_extract_all sequence "
    "generate_array generate_date_array generate_timestamp_array generate_series range json_value_array "
    "json_extract_string_array json_extract_array json_query_array json_keys map_keys".split()
)
_COLLECTORS = frozenset({"array_agg", "collect_list", "collect_set", "list"})
_SAME_SHAPE = frozenset(
    "filter array_distinct array_sort sort_array array_reverse slice array_concat array_compact coalesce ifnull "
    "any_value first last max min max_by min_by".split()
)


def value_of(node: exp.Expr, scope: Scope) -> Column:
    """Describes an expression as a column. The name is empty unless the expression is just a column or a field."""
    while type(node) is exp.Paren:
        node = node.this
    if type(node) in OPERATORS:
        return Column("", None, inputs_of(node, scope))
    column = _reference(node, scope)
    if column is not None:
        scope.context.derivation.named |= column.inputs
        return column.renamed("") if MARK in column.name else column
    if type(node) is exp.Subquery or type(node) is exp.Select:
        return _scalar_subquery(node, scope)
    if type(node) is exp.Array and len(node.expressions) == 1 and isinstance(node.expressions[0], exp.Query):
        element = _scalar_subquery(node.expressions[0], scope)
        return Column("", None, element.inputs, Shape("array", element=element.shape))
    inputs = inputs_of(node, scope)
    if type(node) in _CASTS:
        return Column("", type_name(node.args["to"], scope.context.rules), inputs)
    if type(node) is exp.Convert and type(node.this) is exp.DataType:
        return Column("", type_name(node.this, scope.context.rules), inputs)
    field = node.expression if type(node) is exp.Dot else None
    return Column(spelling(field) if type(field) is exp.Identifier else "", None, inputs, _shape(node, scope))


def engine_name(node: exp.Expr, scope: Scope, position: int = 0) -> str | None:
    """Returns the database's own name for an expression with no alias, such as `count` for `COUNT(*)` in PostgreSQL."""
    rules = scope.context.rules
    if rules is TRINO:
        return f"_col{position}"
    if rules in (POSTGRES, REDSHIFT, DATABRICKS):
        while type(node) in _CASTS:
            node = node.this
        if type(node) is exp.Column:
            return node.name.lower()
    if rules is POSTGRES or rules is REDSHIFT:
        while isinstance(node, exp.Window | exp.Filter | exp.WithinGroup):
            node = node.this
        return call_name(node) or ("case" if type(node) is exp.Case else None)
    if rules is DATABRICKS and type(node) is exp.JSONExtract and node.expression.expressions:
        return str(node.expression.expressions[-1].this).lower()
    if (name := call_name(node)) is not None and all(
        type(part) is exp.Column or type(part) is exp.Star for part in node.expressions
    ):
        text = f"{name}({', '.join(part.name.lower() for part in node.expressions)})"
        return (
            {"duckdb": "count_star()", "databricks": "count(1)"}.get(rules.dialect, text)
            if text == "count(*)"
            else text
        )
    return None


def _reference(node: exp.Expr, scope: Scope) -> Column | None:
    kind = type(node)
    if kind is exp.Column:
        return None if type(node.args["this"]) is exp.Star else resolve(node, scope)
    if kind is exp.PositionalColumn or (
        kind is exp.Parameter and scope.context.rules is SNOWFLAKE and node.name.isdigit()
    ):
        return by_position(node, scope, None)
    if kind is exp.Dot and (parts := row_field(node)) is not None:
        return resolve_parts(parts, scope, field_access=True)
    if (argument := identifier_argument(node)) is not None and not node.args.get("expressions", [argument])[1:]:
        return dynamic_column(argument, scope)
    return None


def _scalar_subquery(node: exp.Expr, scope: Scope) -> Column:
    relation = scope.context.query(node, scope)
    row = whole_row("", relation, scope, node)
    scope.context.derivation.named |= row.inputs
    if len(relation.columns) == 1 and node.unnest().args.get("kind") != "STRUCT":
        return row._replace(shape=shape_of_column(relation.columns[0]))
    return row


def _shape(node: exp.Expr, scope: Scope) -> Shape | None:
    """Infers how an expression's value nests, as far as the code shows. Its columns must be resolved already."""
    kind = type(node)
    if kind is exp.Anonymous:
        return _shape_of_call(node.name.lower(), node.expressions, scope)
    if kind is exp.Literal:
        return SCALAR
    if kind is exp.Column:
        column = resolve(node, scope) if node.args.get("table") else find_listed(node.this, scope)
        return shape_of_column(column) if column is not None and not is_star(node) else None
    if kind is exp.Struct:
        return _shape_of_struct(node, scope)
    if kind is exp.Array:
        return Shape("array", element=_shape(node.expressions[0], scope) if node.expressions else SCALAR)
    if kind is exp.Map or kind is exp.VarMap or kind is exp.ToMap:
        return Shape("map")
    if kind in _CASTS:
        return shape_of_type(type_name(node.args["to"], scope.context.rules))
    if kind is exp.Dot and type(node.expression) is exp.Identifier:
        return field_shape(_shape(node.this, scope), node.expression.name)
    if kind is exp.Bracket:
        container = _shape(node.this, scope)
        return container.element if container else None
    if kind in (exp.Paren, exp.Order, exp.IgnoreNulls, exp.Limit, exp.Window) and node.this is not None:
        return _shape(node.this, scope)
    return None


def shape_of_call(name: str, first: Callable[[], Shape | None]) -> Shape | None:
    """Returns the shape of a function's result, or None if the function's name does not tell it.

    Args:
        name: The function's lower-case name.
        first: Returns the shape of the first argument. It is called only if the result depends on that shape.
    """
    if name in _ARRAYS_OF_SCALARS:
        return Shape("array", element=SCALAR)
    if name in _COLLECTORS:
        return Shape("array", element=first())
    if name in ("map_from_arrays", "map_from_entries", "str_to_map", "map_agg"):
        return Shape("map")
    return first() if name in _SAME_SHAPE else None


def _shape_of_call(name: str, arguments: list[exp.Expr], scope: Scope) -> Shape | None:
    if not arguments:
        return None
    if name in ("from_json", "from_csv", "from_xml") and len(arguments) > 1 and arguments[1].is_string:
        return shape_of_schema(arguments[1].name)
    if name == "named_struct" and all(key.is_string for key in arguments[::2]):
        pairs = zip(arguments[::2], arguments[1::2], strict=False)
        return Shape("struct", tuple((key.name, _shape(value, scope)) for key, value in pairs))
    if name == "struct_pack":
        return Shape(
            "struct", tuple((field.name, _shape(field.expression, scope)) for field in arguments if field.expression)
        )
    return shape_of_call(name, lambda: _shape(arguments[0], scope))


def struct_members(node: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """Returns the name and value of each field of `STRUCT(a AS x, b)`. An unnamed expression's name is empty."""
    return [
        (spelling(member.this), member.expression)
        if type(member) is exp.PropertyEQ
        else (member.name.lower() if type(member) is exp.Column else "", member)
        for member in node.expressions
    ]


def _shape_of_struct(node: exp.Expr, scope: Scope) -> Shape | None:
    fields: list[tuple[str, Shape | None]] = []
    for name, value in struct_members(node):
        if not is_star(value):
            fields.append((name or f"_col_{len(fields)}", _shape(value, scope)))
            continue
        slots = expand_star(value, scope)
        columns = [slot for slot in slots if type(slot) is Column]
        if len(columns) < len(slots):
            return None
        fields += struct_of(columns).fields
    return Shape("struct", tuple(fields))
