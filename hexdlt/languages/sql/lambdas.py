"""Evaluates lambdas and list comprehensions, whose parameters hide columns of the same name."""

import re

from sqlglot import exp

from hexdlt.languages.sql import nested_values
from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.dialects import DUCKDB
from hexdlt.languages.sql.references import resolve_parts
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.type_names import shape_of_column
from hexdlt.model.columns import Column, Shape
from hexdlt.relational.computing import transform, untraced

_TAKES_LAMBDA = re.compile("transform|apply|filter|reduce")
_LAMBDA_OVER_ELEMENTS = re.compile("(array_|list_)?(transform|filter|exists|forall)")


def lambda_of(node: exp.Lambda, scope: Scope) -> Column:
    parameters = [part for parameter in node.expressions for part in parameter.find_all(exp.Identifier)]
    if len(parameters) == 1 and _is_json_arrow(node, scope):
        document = resolve_parts(parameters, scope)
        scope.context.derivation.named |= document.inputs
        return nested_values.after_arrow(document, node.this, scope)
    given = None
    if node.index and node.parent and _LAMBDA_OVER_ELEMENTS.fullmatch(call_name(node.parent) or ""):
        shape = (
            shape_of_column(scope.context.evaluate(node.parent.expressions[0], scope))
            if _is_cheap(node.parent)
            else None
        )
        given = shape.element if shape else None
    [body] = with_bound(parameters, [node.this], scope, given)
    return transform("lambda", [body], body.type)


def _is_cheap(call: exp.Expr) -> bool:
    """Whether a call's first argument can be evaluated again, which for nested lambdas would double at each level."""
    return call.expressions[0].find(exp.Lambda, exp.Query) is None


def _is_json_arrow(node: exp.Lambda, scope: Scope) -> bool:
    """Whether a parsed lambda is really JSON access. As a call's argument, `attrs -> 'key'` parses as a lambda too."""
    rules = scope.context.rules
    if not rules.lambdas:
        return True
    if rules is not DUCKDB or node.parent is None:
        return False
    is_the_list = node.index == 0 and len(node.parent.expressions) > 1 and node.this.is_string
    return is_the_list or not _TAKES_LAMBDA.search(call_name(node.parent) or "")


def comprehension(node: exp.Comprehension, scope: Scope) -> Column:
    variables = [variable for variable in (node.expression, node.args.get("position")) if variable]
    items = scope.context.evaluate(node.args["iterator"], scope)
    shape = shape_of_column(items)
    body = with_bound(variables, [node.this, node.args.get("condition")], scope, shape and shape.element)
    return transform("comprehension", [*body, items], scope.context.types.array(body[0].type))


def with_bound(
    variables: list[exp.Expr], body: list[exp.Expr | None], scope: Scope, first: Shape | None = None
) -> list[Column]:
    """Evaluates the body of a lambda. A parameter is known by its position, so that its name does not matter."""
    outside = scope.bound
    scope.bound = dict(outside)
    for at, variable in enumerate(variables):
        column = untraced(f"parameter {len(outside) + at}").renamed(variable.name)
        scope.bound[variable.name.lower()] = (
            column._replace(type=first.type, shape=first) if first and not at else column
        )
    columns = [scope.context.evaluate(part, scope) for part in body if part]
    scope.bound = outside
    return columns
