"""Traces values that were collected from a dataframe and put into SQL, as formatted text or as parameters."""

from collections.abc import Mapping
from itertools import count

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.tokens import synthetic
from hexdlt.model.columns import Column
from hexdlt.model.placeholders import placeholders_in
from hexdlt.relational.computing import transform
from hexdlt.relational.relation import Relation


def place_values(statement: exp.Expr, scope: Scope, values: Mapping[str, Column]) -> None:
    """Links collected values to a statement. A value in a select item is an input of that item; elsewhere it is a use.

        spark.sql(f"SELECT a / {total} AS share FROM t WHERE b > {low}")    # total feeds share; low is a use

    `values` maps each value's placeholder to its column. The statement is changed in place.
    """
    unplaced = dict(values)
    for node in list(statement.find_all(exp.Literal, exp.Column, exp.Placeholder)) if values else ():
        text = scope.context.variables.get(node.name.lower(), "") if type(node) is exp.Placeholder else node.name
        held = [one for one in placeholders_in(text) if one in values]
        if held and _is_selected(node):
            root = scope.root()
            name = f"hexdlt_value_{len(root.sources)}"
            root.sources.append(FromItem(Relation([transform("value", [values[one] for one in held]).renamed(name)])))
            node.replace(exp.Anonymous(this="formatted", expressions=[node.copy(), exp.column(name)]))
            for one in held:
                unplaced.pop(one, None)
        elif held:
            scope.context.derivation.uses.update(*(values[one].inputs for one in held))
    scope.context.derivation.uses.update(*(value.inputs for value in unplaced.values()))


def numbered_parameters(tokens: list[Token]) -> list[Token]:
    """Replaces each `?` with `:_0`, `:_1` and so on, because the syntax tree does not record their order."""
    numbers = count()
    return [
        part
        for one in tokens
        for part in (
            synthetic(f":_{next(numbers)}", DATABRICKS, one) if one.token_type is TokenType.PLACEHOLDER else [one]
        )
    ]


def _is_selected(node: exp.Expr) -> bool:
    if type(node) is exp.Column and type(node.parent) is exp.Select:
        # A placeholder that is a whole select item is raw SQL, which could name any columns.
        return False
    while node.parent is not None and type(node.parent) is not exp.Select:
        node = node.parent
    return node.parent is not None and node.arg_key == "expressions"
