"""Evaluates an expression to a column: its inputs, how they are computed on, and its type."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

from sqlglot import exp

from hexdlt.languages.sql import nested_values
from hexdlt.languages.sql.constants import PLAIN_CALLS, call_name, constant_text, identifier_argument
from hexdlt.languages.sql.dialects import CLICKHOUSE, SNOWFLAKE, SQLSERVER
from hexdlt.languages.sql.dictionaries import look_up
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.functions.type_rules import NULL, TypeRules, spelled
from hexdlt.languages.sql.known_functions import TAKE_DATE_PARTS, date_part_at, is_aggregate
from hexdlt.languages.sql.lambdas import comprehension, lambda_of, with_bound
from hexdlt.languages.sql.references import by_position, find_listed, name_parts, resolve, resolve_parts, whole_row
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import expand_columns, expand_star, is_star
from hexdlt.languages.sql.type_names import type_name
from hexdlt.languages.sql.windows import listed, over_window
from hexdlt.model.columns import Column
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.computing import (
    compute,
    constant,
    decide,
    fold,
    ordered,
    pair,
    qualify,
    setting,
    transform,
    untraced,
)
from hexdlt.relational.placing import placed
from hexdlt.relational.relation import Relation

Handler = Callable[[Any, Scope], Column]

_SIGNS: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "<=>",
    exp.And: "and",
    exp.Or: "or",
}
_OPERATIONS = {kind: calls.OPERATORS[sign] for kind, sign in _SIGNS.items()}
_ARITHMETIC = frozenset(kind for kind, sign in _SIGNS.items() if sign in calls.ARITHMETIC)
_FUNCTION_NAMES: dict[type, str] = {
    exp.ArgMax: "max_by",
    exp.ArgMin: "min_by",
    exp.DecodeCase: "decode",
    exp.GroupConcat: "string_agg",
    exp.Not: "not",
    exp.Pow: "power",
    exp.StrPosition: "position",
}
"""The names of functions whose syntax sqlglot parses into a node of another name."""
_BUILT_IN_SCHEMAS = ("aead", "builtin", "pg_catalog")
_XML_AND_SPATIAL_METHODS = re.compile(r"value|query|exist|nodes|tostring|st[a-z]+|get(ancestor|level|descendant)")


def evaluate(node: exp.Expr, scope: Scope) -> Column:
    """Returns the column that an expression gives. Only a reference to a column or a field has a name."""
    return _HANDLERS.get(type(node), _other)(node, scope)


def dynamic_column(argument: exp.Expr, scope: Scope) -> Column:
    """Resolves a column whose name is given as text, as in `IDENTIFIER('t.a')`."""
    text = constant_text(argument, scope.context.variables)
    if has_placeholder(text):
        scope.context.report_placeholder(text, argument)
        return untraced(text).renamed("")
    parts = [exp.Identifier(this=part, quoted=False) for part in split_name(text)]
    return _named(resolve_parts(parts, scope), scope) if parts else Column("")


def _named(column: Column, scope: Scope) -> Column:
    scope.context.derivation.named |= column.inputs
    return column


def _column(node: exp.Column, scope: Scope) -> Column:
    if type(node.args["this"]) is exp.Star:
        return _star(node, scope)
    column = resolve(node, scope)
    scope.context.derivation.named |= column.inputs
    return column


def _literal(node: exp.Literal, scope: Scope) -> Column:
    args = node.args
    return _literal_of(args["this"], args["is_string"], scope.context.rules.dialect)


@lru_cache(maxsize=8192)
def _literal_of(text: str, is_string: bool, dialect: str) -> Column:
    if is_string:
        return calls.literal(text, dialect)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return constant(text)
    if len(text) > 100 or not number.is_finite():
        return constant(text)
    return calls.literal(float(text) if "e" in text.lower() else number if "." in text else int(number), dialect, text)


def _negative(node: exp.Neg, scope: Scope) -> Column:
    dialect = scope.context.rules.dialect
    if type(node.this) is exp.Literal and not node.this.is_string:
        return _literal_of(f"-{node.this.name}", False, dialect)
    return calls.call("negative", [evaluate(node.this, scope)], dialect)


def _operators(node: exp.Binary, scope: Scope) -> Column:
    """Evaluates `a + b - c` in a loop, because a sum of 5,000 terms is a tree 5,000 deep."""
    args, types = node.args, scope.context.types
    left: Any = args["this"]
    if type(left) not in _SIGNS:
        # Fast path: most chains, such as `a = b`, have one link.
        right = args["expression"]
        ours, theirs = _HANDLERS.get(type(left), _other)(left, scope), _HANDLERS.get(type(right), _other)(right, scope)
        operation = _OPERATIONS[type(node)]
        return pair(operation, ours, theirs, calls.operator_type(operation.name, ours, theirs, types))
    links = [node]
    while type(left) in _SIGNS:
        links.append(left)
        left = left.args["this"]
    first = _HANDLERS.get(type(left), _other)(left, scope)
    rest = []
    for link in reversed(links):
        right = link.args["expression"]
        rest.append((_OPERATIONS[type(link)], _HANDLERS.get(type(right), _other)(right, scope)))
    return fold(first, rest, _type_of_chain(first, rest, types) if type(node) in _ARITHMETIC else types.boolean)


def _type_of_chain(first: Column, rest: Sequence[tuple[Any, Column]], types: TypeRules) -> str | None:
    so_far, text = types.of(first), None
    for operation, operand in rest:
        other = types.of(operand)
        if so_far is None or other is None or operation.name not in calls.ARITHMETIC:
            return None
        so_far = types.parse(text := spelled(types.operate(operation.name, so_far, other)))
    return text


def _concatenation(node: exp.DPipe, scope: Scope) -> Column:
    parts = []
    left: exp.Expr = node
    while type(left) is exp.DPipe:
        parts.append(left.expression)
        left = left.this
    column = evaluate(left, scope)
    for part in reversed(parts):
        column = calls.call("concat", [column, evaluate(part, scope)], scope.context.rules.dialect)
    return column


def _between(node: exp.Between, scope: Scope) -> Column:
    args = node.args
    parts = [evaluate(args["this"], scope), evaluate(args["low"], scope), evaluate(args["high"], scope)]
    parts += [constant("symmetric")] if args.get("symmetric") else []
    return compute(calls.OPERATORS["between"], parts, scope.context.types.boolean)


def _case(node: exp.Case, scope: Scope) -> Column:
    args, dialect = node.args, scope.context.rules.dialect
    subject = evaluate(args["this"], scope) if args.get("this") else None
    parts = []
    for branch in args["ifs"]:
        test = evaluate(branch.args["this"], scope)
        parts += [calls.call("=", [subject, test], dialect) if subject else test, evaluate(branch.args["true"], scope)]
    return calls.call("case", [*parts, evaluate(args["default"], scope)] if args.get("default") else parts, dialect)


def _cast(node: exp.Cast, scope: Scope) -> Column:
    type_ = type_name(node.args["to"], scope.context.rules)
    column = calls.cast(evaluate(node.this, scope), type_, "try_cast" if node.args.get("safe") else "cast")
    options = [evaluate(node.args[key], scope) for key in ("format", "default") if node.args.get(key)]
    return qualify("cast options", column, options) if options else column


def _convert(node: exp.Convert, scope: Scope) -> Column:
    column = _other(node, scope)
    return (
        column._replace(type=type_name(node.this, scope.context.rules)) if type(node.this) is exp.DataType else column
    )


def _call(node: exp.Anonymous, scope: Scope) -> Column:
    name = node.name.lower()
    written: list[exp.Expr] = node.args.get("expressions") or []
    if name in _SPECIAL_CALLS and (special := _SPECIAL_CALLS[name](node, scope)) is not None:
        return special
    if scope.context.rules is CLICKHOUSE and (found := look_up(name, node, scope)) is not None:
        return found
    if scope.aliases_win and is_aggregate(node):
        return _inside_aggregate(_call, node, scope)
    if name in TAKE_DATE_PARTS:
        at = date_part_at(name, written, scope.context.rules, lambda word: find_listed(word, scope) is not None)
        arguments = [_date_part(one) if place == at else evaluate(one, scope) for place, one in enumerate(written)]
    else:
        arguments = [_HANDLERS.get(type(one), _other)(one, scope) for one in written]
    if (function := scope.alias_definitions.get(name)) is not None and (arrow := function.find(exp.JSONExtract)):
        # This calls a ClickHouse lambda, `WITH (x -> x + tax) AS f`, whose arrow sqlglot parses as the JSON operator.
        arguments += with_bound(list(arrow.this.find_all(exp.Identifier)), [function], scope)
    if (udf := scope.context.udfs.get(name)) is not None:
        return udf(arguments)
    return calls.call(name, arguments, scope.context.rules.dialect)


def _date_part(node: exp.Expr) -> Column:
    return constant(node.sql().lower())


def _inside_aggregate(handler: Handler, node: exp.Expr, scope: Scope) -> Column:
    """Evaluates an aggregate, whose arguments read the rows before grouping.

    So in `SELECT SUM(x) AS x ... HAVING SUM(x) > 1`, the last x is the column and not the alias.
    """
    if scope.context.rules.global_aliases:
        parts = [evaluate(part, scope) for part in node.iter_expressions()]
        return calls.call(call_name(node) or _name_of(type(node)), parts, scope.context.rules.dialect)
    scope.aliases_win = False
    column = handler(node, scope)
    scope.aliases_win = True
    return column


def _count_of_rows(node: exp.Expr, scope: Scope) -> Column | None:
    arguments = [node.this] if type(node) is exp.Count else node.expressions
    if len(arguments) == 1 and (arguments[0] is None or is_star(arguments[0])):
        dialect = scope.context.rules.dialect
        return calls.call(call_name(node) or "count", [calls.literal(1, dialect)], dialect)
    return None


def _identifier(node: exp.Expr, scope: Scope) -> Column | None:
    argument = identifier_argument(node)
    return None if argument is None else dynamic_column(argument, scope)


def _dynamic(node: exp.DynamicIdentifier, scope: Scope) -> Column:
    if not node.expressions:
        return dynamic_column(node.this, scope)
    name = constant_text(node.this, scope.context.variables).lower()
    return calls.call(name, [evaluate(one, scope) for one in node.expressions], scope.context.rules.dialect)


def _unpack(node: exp.Expr, scope: Scope) -> Column:
    expansion, scope.expansion = scope.expansion, None
    column = transform("unpack", [evaluate(argument, scope) for argument in node.expressions])
    scope.expansion = expansion
    return column


def _star(node: exp.Expr, scope: Scope) -> Column:
    return _named(whole_row("", Relation(expand_star(node, scope)), scope, node), scope)


def _columns(node: exp.Columns, scope: Scope) -> Column:
    expansion = scope.expansion
    if expansion is None or node.args.get("unpack"):
        # The columns become that many arguments, so they are not one struct.
        row = whole_row("", Relation(expand_columns(node, scope)), scope, node)
        return _named(transform("columns", [row]), scope)
    if expansion.current is not None:
        return _named(expansion.current, scope)
    expansion.matched = Relation(expand_columns(node, scope))
    expansion.pattern = node.name if node.this.is_string else None
    return Column("")


def _subquery(node: exp.Expr, scope: Scope) -> Column:
    relation, conditions = _rows_of(node, scope)
    is_one = len(relation.slots) == len(relation.columns) == 1 and node.unnest().args.get("kind") != "STRUCT"
    value = relation.columns[0] if is_one else whole_row("", relation, scope, node)
    return _named(qualify("subquery", value, [conditions]), scope)


def _rows_of(query: exp.Expr, scope: Scope) -> tuple[Relation, Column]:
    """Resolves a subquery, and returns its conditions as an operand, since they decide the value that it gives."""
    conditions = scope.context.derivation.conditions
    before, around = conditions.digest, conditions.take_rows()
    relation = scope.context.query(query, scope)
    rows, conditions.rows = conditions.rows, around
    return relation, placed(setting((conditions.digest - before) % 2**64), "subquery", rows)


def _exists(node: exp.Exists, scope: Scope) -> Column:
    if not isinstance(node.this, exp.Query):
        return _other(node, scope)
    # Only the number of rows matters, so the select list gives no inputs.
    return transform("exists", [_rows_of(node.this, scope)[1]], scope.context.types.boolean)


def _in(node: exp.In, scope: Scope) -> Column:
    target = node.args.get("field")
    parts: list[exp.Expr] = list(node.iter_expressions())
    if scope.context.rules.global_aliases and type(target) is exp.Column and not find_listed(target.this, scope):
        # ClickHouse's `x IN some_table` means `x IN (SELECT * FROM some_table)`.
        name = [part.copy() for part in name_parts(target)]
        parts = [node.this, exp.Table(**dict(zip(("this", "db"), reversed(name), strict=False)))]
    return compute(calls.OPERATORS["in"], [evaluate(part, scope) for part in parts], scope.context.types.boolean)


def _table_argument(node: exp.Table, scope: Scope) -> Column:
    return _subquery(exp.Select(expressions=[exp.Star()], from_=exp.From(this=node.copy())), scope)


def _filtered(node: exp.Filter, scope: Scope) -> Column:
    return qualify("filter", evaluate(node.this, scope), [decide(evaluate(node.expression, scope))])


def _within_group(node: exp.WithinGroup, scope: Scope) -> Column:
    """The keys of WITHIN GROUP are what a percentile aggregates, so they count as its first arguments."""
    keys = [evaluate(key, scope) for key in listed(node.expression)]
    name = call_name(node.this) or _name_of(type(node.this))
    given = [evaluate(part, scope) for part in node.this.iter_expressions()]
    parts = [*keys, *given] if name.startswith(("percentile", "mode")) else [*given, *keys]
    return calls.call(name, parts, scope.context.rules.dialect)


def _modified(node: exp.Expr, scope: Scope) -> Column:
    """Evaluates what leaves a value as it is, such as the DISTINCT or the ORDER BY inside an aggregate."""
    subject, *others = list(_operands(node, scope)) or [NULL]
    return qualify(node.key, subject, others)


def _ordered(node: exp.Ordered, scope: Scope) -> Column:
    column, args = evaluate(node.this, scope), node.args
    return ordered(column, bool(args.get("desc")), bool(args.get("nulls_first"))).renamed("")


def _frame(node: exp.WindowSpec, scope: Scope) -> Column:
    """Evaluates a window's frame. One that gives only its start ends at the current row."""
    given = {key: value for key, value in node.args.items() if value} | {"end": node.args.get("end") or "CURRENT ROW"}
    parts = (given[key] for key in sorted(given))
    return transform(
        "frame", [evaluate(one, scope) if isinstance(one, exp.Expr) else constant(one.upper()) for one in parts]
    )


def _dot(node: exp.Dot, scope: Scope) -> Column:
    inner, member = node.this, node.expression
    if type(member) is exp.Star:
        return _star(node, scope)
    if type(member) is exp.Identifier:
        if type(inner) is exp.Paren and type(inner.this) is exp.Column:
            # In `(a).b`, a may be a table's row or a struct.
            return _named(resolve_parts([*name_parts(inner.this), member], scope, field_access=True), scope)
        return nested_values.named_field(evaluate(inner, scope), member)
    if not isinstance(member, exp.Func):
        return _other(node, scope)
    if receiver := _receiver(node, scope):
        subject = _named(resolve_parts(receiver, scope), scope)
    elif type(inner) is exp.Identifier and inner.name.lower() in _BUILT_IN_SCHEMAS:
        return evaluate(member, scope)
    else:
        subject = evaluate(inner, scope)
    parts = [subject, *(evaluate(part, scope) for part in member.iter_expressions())]
    name = call_name(member) or _name_of(type(member))
    # A function in a schema is the user's own, even if a built-in one has its name.
    dialect = scope.context.rules.dialect if scope.context.rules.method_calls else ""
    return calls.call(name, parts, dialect) if receiver else transform(name, parts)


def _receiver(node: exp.Dot, scope: Scope) -> list[exp.Expr] | None:
    """Returns the column that a method is called on: `name` in `name.upper()`, but not the schema in `dbo.f()`.

    The parser gives the same tree for both.
    """
    parts = list(node.this.flatten()) if type(node.this) is exp.Dot else [node.this]
    if not all(type(part) is exp.Identifier for part in parts):
        return None
    rules = scope.context.rules
    if rules.method_calls:
        is_schema = parts[-1].name.lower() in ("main", "pg_catalog") and find_listed(parts[0], scope) is None
        return None if is_schema else parts
    is_method = rules is SQLSERVER and _XML_AND_SPATIAL_METHODS.fullmatch(node.expression.name.lower())
    return parts if is_method and parts[-1].name.lower() != "dbo" else None


def _positional(node: exp.Expr, scope: Scope) -> Column:
    if type(node) is exp.PositionalColumn or (scope.context.rules is SNOWFLAKE and node.name.isdigit()):
        return _named(by_position(node, scope, None), scope)
    variable = find_listed(exp.Identifier(this=f"@{node.name}"), scope.root())
    return _named(variable, scope).renamed("") if variable else _parameter(node, scope)


def _parameter(node: exp.Expr, scope: Scope) -> Column:
    return transform("parameter", [constant(scope.context.variables.get(node.name.lower(), node.name.lower()))])


def _extract(node: exp.Extract, scope: Scope) -> Column:
    """BigQuery's date part may be a call, `EXTRACT(WEEK(MONDAY) FROM d)`, in which MONDAY would look like a column."""
    part = _date_part(node.this) if call_name(node.this) == "week" else evaluate(node.this, scope)
    return calls.call("extract", [part, evaluate(node.expression, scope)], scope.context.rules.dialect)


def _interval(node: exp.Interval, scope: Scope) -> Column:
    amount, unit = (evaluate(part, scope) if part else NULL for part in (node.this, node.args.get("unit")))
    if type(node.args.get("unit")) is exp.Var and len(word := node.args["unit"].name.lower()) > 3:
        unit = constant(word.removesuffix("s"))
    return calls.interval(amount, unit, scope.context.rules.dialect)


def _collate(node: exp.Collate, scope: Scope) -> Column:
    return transform("collate", [evaluate(node.this, scope), _word(node.expression, scope)])


def _word(node: exp.Expr, scope: Scope) -> Column:
    return constant(node.name.lower())


def _bare_name(node: exp.Identifier, scope: Scope) -> Column:
    """The parser leaves a lambda's parameter as a bare name, where any other would be a column."""
    return scope.bound.get(node.name.lower()) or _word(node, scope)


def _this(node: exp.Expr, scope: Scope) -> Column:
    return evaluate(node.args["this"], scope)


def _other(node: Any, scope: Scope) -> Column:
    """Evaluates any other syntax as a call whose arguments are its parts."""
    if scope.aliases_win and isinstance(node, exp.AggFunc):
        return _inside_aggregate(_other, node, scope)
    column = calls.call(_name_of(type(node)), list(_operands(node, scope)), scope.context.rules.dialect)
    return column._replace(type=scope.context.types.boolean) if isinstance(node, _TESTS) else column


def _operands(node: exp.Expr, scope: Scope) -> Iterator[Column]:
    """Yields a node's parts, and then its flags, such as the NOT of `NOT LIKE`."""
    flags = []
    for key, value in node.args.items():
        for part in value if type(value) is list else [value]:
            if isinstance(part, exp.Expr):
                yield evaluate(part, scope)
            elif part:
                flags.append(f"{key}={part}".lower())
    if flags:
        yield constant(" ".join(flags))


def _name_of(kind: type[exp.Expr]) -> str:
    return _FUNCTION_NAMES.get(kind) or (kind.sql_name().lower() if issubclass(kind, exp.Func) else kind.key)


_TESTS = (exp.Is, exp.Like, exp.ILike, exp.NullSafeNEQ, exp.RegexpLike, exp.SimilarTo)
_SPECIAL_CALLS: dict[str, Callable[[Any, Scope], Column | None]] = {
    "count": _count_of_rows,
    "count_big": _count_of_rows,
    "identifier": _identifier,
    "unpack": _unpack,
    **nested_values.CALLS,
}
_HANDLERS: dict[type, Handler] = {
    **dict.fromkeys(_SIGNS, _operators),
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.JSONCast), _cast),
    **dict.fromkeys((exp.Select, exp.Subquery, exp.Union, exp.Except, exp.Intersect), _subquery),
    **dict.fromkeys((exp.Alias, exp.Paren, exp.SafeFunc, exp.Where), _this),
    **dict.fromkeys((exp.Distinct, exp.IgnoreNulls, exp.Limit, exp.Order, exp.RespectNulls), _modified),
    **dict.fromkeys((exp.NextValueFor, exp.Var), _word),
    **dict.fromkeys((exp.Parameter, exp.PositionalColumn), _positional),
    **dict.fromkeys(PLAIN_CALLS, _call),
    **nested_values.HANDLERS,
    exp.Between: _between,
    exp.Boolean: lambda node, scope: calls.literal(bool(node.this), scope.context.rules.dialect),
    exp.Case: _case,
    exp.Collate: _collate,
    exp.Column: _column,
    exp.Columns: _columns,
    exp.Comprehension: comprehension,
    exp.Convert: _convert,
    exp.Count: lambda node, scope: _count_of_rows(node, scope) or _other(node, scope),
    exp.DataType: lambda node, scope: constant(type_name(node, scope.context.rules)),
    exp.Dot: _dot,
    exp.DPipe: _concatenation,
    exp.DynamicIdentifier: _dynamic,
    exp.Exists: _exists,
    exp.Extract: _extract,
    exp.Filter: _filtered,
    exp.Identifier: _bare_name,
    exp.In: _in,
    exp.Interval: _interval,
    exp.Lambda: lambda_of,
    exp.Literal: _literal,
    exp.Neg: _negative,
    exp.Null: lambda node, scope: NULL,
    exp.Ordered: _ordered,
    exp.Placeholder: _parameter,
    exp.RawString: lambda node, scope: calls.literal(node.name, scope.context.rules.dialect),
    exp.Star: _star,
    exp.Table: _table_argument,
    exp.Window: over_window,
    exp.WindowSpec: _frame,
    exp.WithinGroup: _within_group,
}
