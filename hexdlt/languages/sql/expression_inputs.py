"""Finds the columns whose values appear in an expression."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from sqlglot import exp

from hexdlt.languages.sql.constants import call_name, constant_text, identifier_argument
from hexdlt.languages.sql.dialects import DUCKDB, SNOWFLAKE, SQLSERVER
from hexdlt.languages.sql.known_functions import TAKE_DATE_PARTS, is_aggregate, without_date_part
from hexdlt.languages.sql.references import by_position, find_listed, name_parts, resolve, resolve_parts, whole_row
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import expand_columns, expand_star, is_star
from hexdlt.model.columns import Column, Inputs, Ref
from hexdlt.model.findings import Code
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.relation import Relation

Handler = Callable[[Any, Scope, set[Ref]], Iterable[object]]
"""Handles one type of node: adds the inputs that it finds to the set, and returns the parts that are left to walk."""

_LEAVES = frozenset(
    {type(None), bool, str, int, exp.Literal, exp.Identifier, exp.Null, exp.Boolean, exp.Var, exp.DataType}
)
_PLAIN = frozenset(
    {exp.And, exp.Or, exp.EQ, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.GT, exp.LT, exp.Paren, exp.If}
    | {exp.Where, exp.Between, exp.Case, exp.Cast, exp.Is, exp.Not}
)
_TAKES_LAMBDA = re.compile("transform|apply|filter|reduce")
_XML_AND_SPATIAL_METHODS = re.compile(r"value|query|exist|nodes|tostring|st[a-z]+|get(ancestor|level|descendant)")


def inputs_of(expression: exp.Expr, scope: Scope) -> Inputs:
    """Returns the graph columns that feed an expression, and records them as named.

    The walk avoids recursion, because a sum of 5,000 terms is a tree 5,000 deep.
    """
    found: set[Ref] = set()
    pending: list[Any] = [expression]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind in _LEAVES:
            continue
        if kind is exp.Column and type(node.args["this"]) is not exp.Star:
            found |= resolve(node, scope).inputs
        elif kind in _PLAIN:
            pending += node.args.values()
        elif kind in _HANDLERS:
            pending += _HANDLERS[kind](node, scope, found)
        elif kind is list:
            pending += node
        elif scope.aliases_win and isinstance(node, exp.AggFunc):
            _inside_aggregate(node, scope, found)
        elif isinstance(node, exp.Expr):
            pending += node.args.values()
    scope.context.derivation.named |= found
    return frozenset(found)


def dynamic_column(argument: exp.Expr, scope: Scope) -> Column:
    """Resolves a column whose name is given as text, as in `IDENTIFIER('t.a')`."""
    text = constant_text(argument, scope.context.variables)
    if has_placeholder(text):
        scope.context.report_placeholder(text, argument)
        return Column("")
    parts = [exp.Identifier(this=part, quoted=False) for part in split_name(text)]
    return resolve_parts(parts, scope) if parts else Column("")


def row_field(node: exp.Expr) -> list[exp.Expr] | None:
    """Returns the name parts of `(a).b`, where `a` may be a table's row or a struct. None for any other form."""
    inner = node.this
    if type(inner) is exp.Paren and type(inner.this) is exp.Column and type(node.expression) is exp.Identifier:
        return [*name_parts(inner.this), node.expression]
    return None


def _call(node: exp.Anonymous, scope: Scope, found: set[Ref]) -> Iterable[object]:
    name = node.name.lower()
    arguments: list[exp.Expr] = node.args.get("expressions") or []
    if name in TAKE_DATE_PARTS:
        return without_date_part(
            name, arguments, scope.context.rules, lambda word: find_listed(word, scope) is not None
        )
    if name in ("count", "count_big") and len(arguments) == 1 and is_star(arguments[0]):
        return ()
    if (argument := identifier_argument(node)) is not None:
        found |= dynamic_column(argument, scope).inputs
        return ()
    if name == "unpack":
        expansion, scope.expansion = scope.expansion, None
        found.update(*(inputs_of(argument, scope) for argument in arguments))
        scope.expansion = expansion
        return ()
    if (function := scope.alias_definitions.get(name)) is not None and (arrow := function.find(exp.JSONExtract)):
        # This calls a ClickHouse lambda, `WITH (x -> x + tax) AS f`, whose arrow sqlglot parses as the JSON operator.
        _with_bound(list(arrow.this.find_all(exp.Identifier)), [function], scope, found)
    if scope.aliases_win and is_aggregate(node):
        _inside_aggregate(node, scope, found)
        return ()
    return arguments


def _inside_aggregate(node: exp.Expr, scope: Scope, found: set[Ref]) -> None:
    """Resolves an aggregate's arguments, which read the rows before grouping.

    So in `SELECT SUM(x) AS x ... HAVING SUM(x) > 1`, the last x is the column and not the alias.
    """
    scope.aliases_win = scope.context.rules.global_aliases
    for part in node.iter_expressions():
        found |= inputs_of(part, scope)
    scope.aliases_win = True


def _count(node: exp.Count, scope: Scope, found: set[Ref]) -> Iterable[object]:
    return () if node.this is None or is_star(node.this) else node.args.values()


def _star(node: exp.Expr, scope: Scope, found: set[Ref]) -> Iterable[object]:
    found |= whole_row("", Relation(expand_star(node, scope)), scope, node).inputs
    return ()


def _columns(node: exp.Columns, scope: Scope, found: set[Ref]) -> Iterable[object]:
    expansion = scope.expansion
    if expansion is None or node.args.get("unpack"):
        found |= whole_row("", Relation(expand_columns(node, scope)), scope, node).inputs
    elif expansion.current is not None:
        found |= expansion.current.inputs
    else:
        expansion.matched = Relation(expand_columns(node, scope))
        expansion.pattern = node.name if node.this.is_string else None
    return ()


def _subquery(node: exp.Expr, scope: Scope, found: set[Ref]) -> Iterable[object]:
    found |= whole_row("", scope.context.query(node, scope), scope, node).inputs
    return ()


def _exists(node: exp.Exists, scope: Scope, found: set[Ref]) -> Iterable[object]:
    if not isinstance(node.this, exp.Query):
        return node.args.values()
    # Only the number of rows matters, so the select list gives no inputs.
    scope.context.query(node.this, scope)
    return ()


def _in(node: exp.In, scope: Scope, found: set[Ref]) -> Iterable[object]:
    target = node.args.get("field")
    if scope.context.rules.global_aliases and type(target) is exp.Column and not find_listed(target.this, scope):
        # ClickHouse's `x IN some_table` means `x IN (SELECT * FROM some_table)`.
        name = [part.copy() for part in name_parts(target)]
        table = exp.Table(**dict(zip(("this", "db"), reversed(name), strict=False)))
        return [node.this, exp.Select(expressions=[exp.Star()], from_=exp.From(this=table))]
    return node.args.values()


def _window(node: exp.Window, scope: Scope, found: set[Ref]) -> Iterable[object]:
    parts: list[object] = list(node.args.values())
    seen = set()
    base = node.args.get("alias")
    while base is not None and (key := base.name.lower()) not in seen:
        seen.add(key)
        definition = scope.windows.get(key)
        if definition is None:
            scope.context.report(Code.UNKNOWN_COLUMN, f"Window {base.name} is not defined. Check the name.", base)
            break
        parts += definition.args.values()
        base = definition.args.get("alias")
    return parts


def _lambda(node: exp.Lambda, scope: Scope, found: set[Ref]) -> Iterable[object]:
    parameters = [part for parameter in node.expressions for part in parameter.find_all(exp.Identifier)]
    if len(parameters) == 1 and _is_json_arrow(node, scope):
        found |= resolve_parts(parameters, scope).inputs
        return [node.this]
    _with_bound(parameters, [node.this], scope, found)
    return ()


def _is_json_arrow(node: exp.Lambda, scope: Scope) -> bool:
    """Whether a parsed lambda is really JSON access. As a call's argument, `attrs -> 'key'` parses as a lambda too."""
    rules = scope.context.rules
    if not rules.lambdas:
        return True
    if rules is not DUCKDB or node.parent is None:
        return False
    is_the_list = node.index == 0 and len(node.parent.expressions) > 1 and node.this.is_string
    return is_the_list or not _TAKES_LAMBDA.search(call_name(node.parent) or "")


def _comprehension(node: exp.Comprehension, scope: Scope, found: set[Ref]) -> Iterable[object]:
    variables = [variable for variable in (node.expression, node.args.get("position")) if variable]
    _with_bound(variables, [node.this, node.args.get("condition")], scope, found)
    return [node.args["iterator"]]


def _with_bound(variables: list[exp.Expr], body: list[exp.Expr | None], scope: Scope, found: set[Ref]) -> None:
    outside = scope.bound
    scope.bound = outside | {variable.name.lower() for variable in variables}
    for part in filter(None, body):
        found |= inputs_of(part, scope)
    scope.bound = outside


def _dot(node: exp.Dot, scope: Scope, found: set[Ref]) -> Iterable[object]:
    if type(node.expression) is exp.Star:
        return _star(node, scope, found)
    if (parts := row_field(node)) is not None:
        found |= resolve_parts(parts, scope, field_access=True).inputs
        return ()
    if isinstance(node.expression, exp.Func) and (receiver := _receiver(node, scope)):
        found |= resolve_parts(receiver, scope).inputs
    return node.args.values()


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


def _positional(node: exp.Expr, scope: Scope, found: set[Ref]) -> Iterable[object]:
    if type(node) is exp.PositionalColumn or (scope.context.rules is SNOWFLAKE and node.name.isdigit()):
        found |= by_position(node, scope, None).inputs
    elif variable := find_listed(exp.Identifier(this=f"@{node.name}"), scope.root()):
        found |= variable.inputs
    return ()


def _dynamic(node: exp.DynamicIdentifier, scope: Scope, found: set[Ref]) -> Iterable[object]:
    if node.expressions:
        return node.expressions
    found |= dynamic_column(node.this, scope).inputs
    return ()


def _extract(node: exp.Extract, scope: Scope, found: set[Ref]) -> Iterable[object]:
    """Skips the date part in BigQuery's `EXTRACT(WEEK(MONDAY) FROM d)`, where MONDAY would look like a column."""
    return [node.expression] if call_name(node.this) == "week" else node.args.values()


def _collate(node: exp.Collate, scope: Scope, found: set[Ref]) -> Iterable[object]:
    return [node.this]


def _table_argument(node: exp.Table, scope: Scope, found: set[Ref]) -> Iterable[object]:
    return [exp.Select(expressions=[exp.Star()], from_=exp.From(this=node.copy()))]


def _nothing(node: exp.Expr, scope: Scope, found: set[Ref]) -> Iterable[object]:
    return ()


_HANDLERS: dict[type, Handler] = {
    exp.Anonymous: _call,
    exp.Collate: _collate,
    exp.Column: _star,
    exp.Columns: _columns,
    exp.Comprehension: _comprehension,
    exp.Count: _count,
    exp.Dot: _dot,
    exp.DynamicIdentifier: _dynamic,
    exp.Except: _subquery,
    exp.Exists: _exists,
    exp.Extract: _extract,
    exp.In: _in,
    exp.Intersect: _subquery,
    exp.Lambda: _lambda,
    exp.NextValueFor: _nothing,
    exp.Parameter: _positional,
    exp.Placeholder: _nothing,
    exp.PositionalColumn: _positional,
    exp.Select: _subquery,
    exp.Star: _star,
    exp.Subquery: _subquery,
    exp.Table: _table_argument,
    exp.Union: _subquery,
    exp.Window: _window,
}
