"""Resolves the set operations: UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence

from sqlglot import exp

from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.type_names import shape_of_column
from hexdlt.model.columns import Column
from hexdlt.model.rows import Rows
from hexdlt.relational.computing import untyped
from hexdlt.relational.operators import compare_rows, union_by_name, union_by_position
from hexdlt.relational.placing import as_branch, stack_rows
from hexdlt.relational.relation import Relation


def left_spine(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    """Flattens `a UNION b UNION c` into its first query and the operations after it. A long chain is a deep tree."""
    operations = [node]
    while isinstance(node.this, exp.SetOperation) and not node.this.args.get("with_"):
        node = node.this
        operations.append(node)
    return node.this, operations[::-1]


def combine(node: exp.Expr, scope: Scope, anchor: Relation | None = None) -> Relation:
    """Resolves a chain of set operations. `anchor` is the first query's relation, if that is resolved already."""
    context = scope.context
    first, operations = left_spine(node)
    plans: list[Rows] = []

    def branch(relation: Relation) -> Relation:
        plans.append(context.derivation.conditions.take_rows())
        return as_branch(relation, plans[-1])

    stack = [branch(anchor or context.query(first, scope))]
    # Branches are stacked and merged later, so that a run of them costs one merge rather than one per branch.
    compared, by_name = 0, False
    for operation in operations:
        right = branch(context.query(operation.expression, scope))
        is_union = type(operation) is exp.Union
        if not is_union or operation.args.get("distinct"):
            # Rows are compared whole, so every column has a say in which remain.
            stack_rows(context.derivation, plans)
            _compare_rows(operation, [*stack[compared:], right], scope)
            plans = [context.derivation.conditions.take_rows()]
            compared = len(stack)
        if type(operation) is exp.Except:
            stack[0] = _widened(stack[0], right, bool(operation.args.get("by_name")), scope)
            continue
        wants_names = bool(operation.args.get("by_name"))
        if wants_names != by_name or _picks_columns(operation):
            stack, compared, by_name = [_merged(stack, by_name, node, scope)], 0, wants_names
        stack.append(right)
        if wants_names and _picks_columns(operation):
            stack = [_picked(stack[0], right, operation)]
    stack_rows(context.derivation, plans)
    return _merged(stack, by_name, node, scope)


def _compare_rows(operation: exp.Expr, branches: Sequence[Relation], scope: Scope) -> None:
    derivation = scope.context.derivation
    verb = operation.key.upper() + ("" if operation.args.get("distinct") else " ALL")
    right = operation.expression
    line = scope.context.line(next(iter(right.expressions), right)) or derivation.line
    compare_rows(derivation, verb, branches, line)


def _widened(left: Relation, right: Relation, by_name: bool, scope: Scope) -> Relation:
    """Gives the columns of `left EXCEPT right` the types that hold both sides, though no value comes from the right."""
    is_lined_up = not by_name and left.complete and right.complete and len(left.slots) == len(right.slots)
    others = iter(right.columns if is_lined_up else ())

    def widened(column: Column) -> Column:
        type_ = scope.context.types.merge([column, next(others, Column(""))]).type
        return column if type_ == column.type else column._replace(type=type_, shape=untyped(shape_of_column(column)))

    return Relation([widened(slot) if isinstance(slot, Column) else slot for slot in left.slots])


def _merged(branches: Sequence[Relation], by_name: bool, node: exp.Expr, scope: Scope) -> Relation:
    if by_name:
        return union_by_name(branches, scope.context.types.merge)
    return union_by_position(
        branches, lambda code, message: scope.context.report(code, message, node), scope.context.types.stack
    )


def _picks_columns(operation: exp.Expr) -> bool:
    return any(operation.args.get(key) for key in ("on", "side", "kind"))


def _picked(left: Relation, right: Relation, operation: exp.Expr) -> Relation:
    merged = union_by_name([left, right])
    # BigQuery can keep only the columns that are listed, that both sides have, or that the left has.
    side, kind = operation.text("side").upper(), operation.text("kind").upper()
    if listed := operation.args.get("on"):
        return Relation([merged.get(name.name) or Column(name.name.lower()) for name in listed])
    if merged.complete and (side == "LEFT" or kind == "INNER"):
        sides = [left] if side == "LEFT" else [left, right]
        return Relation([column for column in merged.columns if all(s.find(column.name) for s in sides)])
    return merged
