"""Records joins as conditions, and resolves USING and NATURAL, in which each pair of keys becomes one column."""

from collections.abc import Sequence

from sqlglot import exp

from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect, Step
from hexdlt.model.rows import Joined, Role, Rows
from hexdlt.relational.operators import Preserved, equalities, join_key, join_kind, names_of, sides_of
from hexdlt.relational.placing import placed
from hexdlt.relational.relation import Relation, without_columns


def record_join(joins: Sequence[exp.Expr], keys: Sequence[Column], right: Sequence[Slot], scope: Scope) -> None:
    """Records one join, or all that are made by commas, as a condition. `keys` are those of USING, from both sides."""
    context, args = scope.context, joins[0].args
    tests = [args[key] for key in ("on", "match_condition", "nearest") if args.get(key)]
    tables = [join.args["this"] for join in joins]
    if not (tests or keys):
        # An array that is unnested beside its table is no condition.
        tables = [table for table in tables if type(table) is exp.Subquery or type(table.this) is exp.Identifier]
    if not tables:
        return
    kind = _kind(joins[0])
    kind = "CROSS" if kind == "INNER" and not (tests or keys or args.get("method")) else kind
    method = (args.get("method") or "").upper()
    text = f"{' '.join(filter(None, (kind, method)))} JOIN {', '.join(map(_table_text, tables))}"
    steps = [context.clause([test]).step() for test in tests]
    text += "".join(f" ON {step.text}" for step in steps) + (f" USING ({names_of(keys)})" if keys else "")
    line = (steps[0].line if steps else context.line(tables[0])) or context.derivation.line
    step = Step(as_written(text), steps[0].file if steps else context.derivation.file, line)
    slots = [*equalities(keys), *(context.evaluate(test, scope) for test in tests)]
    context.derivation.restrict(
        Effect.JOIN, step, slots, f"{kind} {method} {len(tables)}", sides_of(kind, slots, right)
    )


def place_sides(join: exp.Expr, left: Rows, sources: int, start: int, middle: int, scope: Scope) -> None:
    """Makes the join a step of the plan of rows.

    Its sides begin at `start` and `middle` in the row, and the right one comes after that many `sources`.
    """
    conditions = scope.context.derivation.conditions
    conditions.rows = joined = Joined(left, conditions.rows, _kind(join))
    _place("side", joined, scope.sources[sources:], slice(middle, None), scope)
    if joined.fills_left:
        _place("left side", joined, scope.sources[:sources], slice(start, middle), scope)


def _place(role: Role, join: Joined, sources: Sequence[FromItem], part: slice, scope: Scope) -> None:
    # A column is in the row and in its source, and must stay one object.
    slots = [*scope.row[part], *(slot for source in sources for slot in source.relation.slots)]
    new = {id(slot): placed(slot, role, join) for slot in slots}
    scope.row[part] = [new[id(slot)] for slot in scope.row[part]]
    scope.shared.update({key: one for key, old in scope.shared.items() if type(one := new.get(id(old))) is Column})
    for source in sources:
        source.relation = Relation([new[id(slot)] for slot in source.relation.slots])
        source.index = source.relation.index


def _kind(join: exp.Expr) -> str:
    return join_kind(f"{join.args.get('side') or ''} {join.args.get('kind') or ''}")


def _table_text(table: exp.Expr) -> str:
    alias = table.args.get("alias")
    name = table.this.name if type(table) is exp.Table and type(table.this) is exp.Identifier else "(...)"
    return f"{name} {alias.name}" if alias is not None and alias.name != name else name


def join_on_names(join: exp.Expr, left: Relation, right: Relation, scope: Scope, paired: list[Column]) -> list[Slot]:
    """Returns the columns of a USING or NATURAL join, and adds its keys to the scope for unqualified names to find.

    The keys of both sides are appended to `paired`.
    """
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
        keys[name.lower()] = join_key(context.derivation, ours, theirs, Preserved.by(side), context.types.merge)
        paired += (ours, theirs)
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
        scope.context.report(Code.UNKNOWN_COLUMN, message, join, None if side.holders(name) else name)
    return column or Column(name)
