"""Resolves USING and NATURAL joins, in which each pair of keys becomes one column."""

from sqlglot import exp

from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import Scope
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.relational.operators import Preserved, join_key
from hexdlt.relational.relation import Relation, without_columns


def join_on_names(join: exp.Expr, left: Relation, right: Relation, scope: Scope) -> list[Slot]:
    """Returns the columns of a USING or NATURAL join, and adds its keys to the scope for unqualified names to find."""
    context = scope.context
    if using := join.args.get("using"):
        names = [spelling(key.this if type(key) is exp.Column else key) for key in using]
    else:
        names = [column.name for column in left.columns if right.find(column.name)]
        if left.wildcards or right.wildcards:
            message = "A NATURAL JOIN's keys depend on columns that are not known. Add its tables to the catalog."
            context.report(Code.UNKNOWN_COLUMNS, message, join)
    side = join.text("side").upper()
    keys: dict[str, Column] = {}
    for name in names:
        ours, theirs = _key(name, left, join, scope), _key(name, right, join, scope)
        keys[name.lower()] = join_key(context.derivation, ours, theirs, Preserved.by(side))
    scope.shared.update(keys)
    rest = without_columns(right.slots, keys)
    if context.rules.join_keys_first:
        ordered = list(keys.values())
        if context.rules.dialect == "mysql":
            # MySQL puts the leading table first (the right table in a RIGHT JOIN), and keeps its order of the keys.
            first, second = (right, left) if side == "RIGHT" else (left, right)
            places = {column.name.lower(): at for at, column in enumerate(first.columns)}
            ordered.sort(key=lambda column: places.get(column.name.lower(), 0))
            return [*ordered, *without_columns(first.slots, keys), *without_columns(second.slots, keys)]
        return [*ordered, *without_columns(left.slots, keys), *rest]
    in_place = [keys.get(slot.name.lower(), slot) if type(slot) is Column else slot for slot in left.slots]
    unlisted = [column for key, column in keys.items() if key not in left.index]
    if unlisted:
        # The keys stand somewhere among the left side's unknown columns.
        in_place = [*left.wildcards, *unlisted, *in_place]
    return [slot.excluding(keys) if type(slot) is Wildcard else slot for slot in in_place] + rest


def _key(name: str, side: Relation, join: exp.Expr, scope: Scope) -> Column:
    column = side.get(name)
    if column is None:
        message = f"Join key {name} cannot be placed on one side of its join. Check the name, or update the catalog."
        scope.context.report(Code.UNKNOWN_COLUMN, message, join)
    return column or Column(name)
