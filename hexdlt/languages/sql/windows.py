"""Evaluates a function over a window, whose keys only decide."""

from typing import Any

from sqlglot import exp

from hexdlt.languages.sql.scope import Scope
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code
from hexdlt.model.recipes import How
from hexdlt.model.rows import Combined
from hexdlt.relational.computing import decide, qualify, transform
from hexdlt.relational.placing import placed


def over_window(node: exp.Window, scope: Scope) -> Column:
    value = scope.context.evaluate(node.this, scope)
    scope.windowed = scope.windowed or Combined([scope.context.derivation.conditions.rows])
    return placed(qualify("over", value, window_keys(node, scope)), "window", scope.windowed)


def window_keys(node: exp.Expr, scope: Scope) -> list[Column]:
    """Returns what partitions, orders and frames a window, whether it is written in place or named."""
    layers = [node]
    while (base := layers[-1].args.get("alias")) is not None:
        definition = scope.windows.get(base.name.lower())
        if definition is None:
            scope.context.report(Code.UNKNOWN_COLUMN, f"Window {base.name} is not defined. Check the name.", base)
        if definition is None or any(definition is layer for layer in layers):
            break
        layers.append(definition)
    keys = []
    for clause in ("partition_by", "order", "spec"):
        parts = [part for layer in layers for part in listed(layer.args.get(clause))]
        keys += (
            [decide(transform(clause, [scope.context.evaluate(part, scope) for part in parts]), How.WINDOW)]
            if parts
            else []
        )
    return keys


def listed(value: Any) -> list[exp.Expr]:
    return value.expressions if type(value) is exp.Order else [value] if isinstance(value, exp.Expr) else value or []
