"""Evaluates the expressions that build structs, arrays and maps, and those that take them and JSON apart."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from sqlglot import exp

from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.dialects import SNOWFLAKE
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import expand_star, is_star
from hexdlt.languages.sql.tokens import METHOD
from hexdlt.languages.sql.type_names import field_of, shape_of_column
from hexdlt.model.columns import Column
from hexdlt.relational.computing import constant, qualify, transform

_ARROWS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
_GIVE_TEXT = (exp.JSONExtractScalar, exp.JSONBExtractScalar)


def is_copy(node: exp.Expr) -> bool:
    """Whether an expression only names a column, or a field or key of one, and so is no step."""
    while True:
        kind = type(node)
        if kind is exp.Bracket:
            takes_field = all(key.is_string for key in node.expressions)
        elif kind in _ARROWS:
            parts = _path_parts(node.expression)
            takes_field = parts is not None and all(isinstance(part, str) for part in parts)
        else:
            takes_field = kind is exp.Paren or (kind is exp.Dot and type(node.expression) is exp.Identifier)
        if not takes_field:
            return kind in (exp.Column, exp.Columns, exp.PositionalColumn, exp.DynamicIdentifier) or (
                call_name(node) == "identifier"
            )
        node = node.this


def named_field(struct: Column, name: exp.Expr) -> Column:
    return field_of(struct, name.name).renamed(spelling(name))


def struct_members(node: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """Returns the name and value of each field of `STRUCT(a AS x, b)`. An unnamed expression's name is empty."""
    if call_name(node) == "named_struct":
        return [(key.name, value) for key, value in zip(node.expressions[::2], node.expressions[1::2], strict=False)]
    return [
        (spelling(member.this), member.expression)
        if type(member) is exp.PropertyEQ
        else (member.name.lower() if type(member) is exp.Column else "", member)
        for member in node.expressions
    ]


def _struct(node: exp.Expr, scope: Scope) -> Column:
    context = scope.context
    members: list[Column] = []
    is_known = True
    for name, value in struct_members(node):
        slots = expand_star(value, scope) if is_star(value) else None
        if slots is not None and all(type(slot) is Column for slot in slots):
            members += (slot for slot in slots if isinstance(slot, Column))
            context.derivation.named.update(*(slot.inputs for slot in slots))
        else:
            is_known &= slots is None
            members.append(context.value(value, scope).renamed(name or f"_col_{len(members)}"))
    return calls.struct(members, context.rules.dialect) if is_known else transform("struct", members)


def _named_struct(node: exp.Expr, scope: Scope) -> Column | None:
    is_plain = node.expressions and all(key.is_string for key in node.expressions[::2])
    return _struct(node, scope) if is_plain else None


def _array(node: exp.Array, scope: Scope) -> Column:
    items = [scope.context.evaluate(item, scope) for item in node.expressions]
    if node.expressions and type(node.expressions[0]) is exp.Comprehension:
        return items[0]
    return calls.call("array", items, scope.context.rules.dialect)


def _map(node: exp.Expr, scope: Scope) -> Column:
    parts = list(node.iter_expressions())
    if type(node) is exp.VarMap and all(type(part) is exp.Array for part in parts):
        parts = [part for pair in zip(*(part.expressions for part in parts), strict=False) for part in pair]
    return calls.call("map", [scope.context.evaluate(part, scope) for part in parts], scope.context.rules.dialect)


def _bracket(node: exp.Bracket, scope: Scope) -> Column:
    container = scope.context.evaluate(node.this, scope)
    if type(call := next(iter(node.expressions), None)) is exp.Anonymous and call.name.endswith(METHOD):
        arguments = [container, *(scope.context.evaluate(one, scope) for one in call.expressions)]
        return calls.call(call.name.removesuffix(METHOD).lower(), arguments, scope.context.rules.dialect)
    keys = [scope.context.evaluate(key, scope) for key in node.expressions]
    if any(type(key) is exp.Slice for key in node.expressions):
        return transform("slice", [container, *keys], container.type)
    if node.args.get("offset"):
        keys.append(constant(f"from {node.args['offset']}"))
    column = subscript(container, keys)
    is_variant = scope.context.rules is SNOWFLAKE and (container.type or "").upper() in ("VARIANT", "OBJECT", "ARRAY")
    return column._replace(type="VARIANT") if is_variant else column


def subscript(container: Column, keys: Sequence[Column]) -> Column:
    """Evaluates `container[key]`. Text names a field or a JSON key, unless the container is known to be a map."""
    shape = shape_of_column(container)
    name = calls.text_of(keys[0]) if len(keys) == 1 else None
    if name is not None and (shape is None or shape.kind != "map"):
        return field_of(container, name).renamed("")
    column = calls.element(container, *keys)
    # Indexing a string, or one dimension of PostgreSQL's arrays, gives no element.
    return column if shape and shape.kind != "scalar" else column._replace(type=None)


def _json(node: exp.Expr, scope: Scope) -> Column:
    document = scope.context.evaluate(node.this, scope)
    return _at_path(document, node.expression, isinstance(node, _GIVE_TEXT), scope)


def after_arrow(document: Column, rest: exp.Expr, scope: Scope) -> Column:
    """Evaluates `document -> rest`, which in a call's arguments parses as a lambda, so `rest` may be `'a' ->> 'b'`."""
    if type(rest) in _ARROWS:
        return _at_path(after_arrow(document, rest.this, scope), rest.expression, isinstance(rest, _GIVE_TEXT), scope)
    return _at_path(document, rest, False, scope)


def _at_path(document: Column, path: exp.Expr, as_text: bool, scope: Scope) -> Column:
    dialect = scope.context.rules.dialect
    name = "json_extract_scalar" if as_text else "json_extract"
    parts = _path_parts(path)
    if parts is None:
        return calls.call(name, [document, scope.context.evaluate(path, scope)], dialect)
    column = document
    for part in parts:
        column = field_of(column, part) if isinstance(part, str) else calls.element(column, constant(part))
    type_ = scope.context.types.call(name, [document, calls.literal("", dialect)])
    column = qualify("as text", column, ()) if as_text else column
    return column._replace(name="", type=type_, shape=None)


def _path_parts(path: exp.Expr) -> list[str | int] | None:
    """Returns a JSON path's keys and positions, or None unless it is made of just those."""
    if path.is_string:
        text = path.name
        return list(text.strip("{}").split(",")) if text.startswith("{") else None if "$" in text else [text]
    if type(path) is not exp.JSONPath:
        return None
    parts = [part.this for part in path.expressions if type(part) is not exp.JSONPathRoot]
    kinds = (exp.JSONPathRoot, exp.JSONPathKey, exp.JSONPathSubscript)
    is_plain = all(type(part) in kinds for part in path.expressions) and all(type(p) in (str, int) for p in parts)
    return parts if is_plain else None


def _json_path(node: exp.JSONPath, scope: Scope) -> Column:
    keys = [scope.context.evaluate(part, scope) for part in node.find_all(exp.Column)]
    leading = takewhile(lambda part: type(part) is exp.JSONPathKey and type(part.this) is str, node.expressions[1:])
    # Spelled so that the keys before any wildcard still name the field that is read.
    text = constant("".join(f'."{part.this}"' for part in leading) + "*" + " ".join(map(_spelled, node.dfs())))
    return transform("path", [text, *keys]) if keys else text


def _spelled(part: exp.Expr) -> str:
    return f"{part.key}{part.name}"


CALLS: dict[str, Callable[[Any, Scope], Column | None]] = {"named_struct": _named_struct, "struct_pack": _struct}
HANDLERS: dict[type, Callable[[Any, Scope], Column]] = {
    **dict.fromkeys(_ARROWS, _json),
    **dict.fromkeys((exp.Map, exp.ToMap, exp.VarMap), _map),
    exp.Array: _array,
    exp.Bracket: _bracket,
    exp.JSONPath: _json_path,
    exp.Struct: _struct,
}
