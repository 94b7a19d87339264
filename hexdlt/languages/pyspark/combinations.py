"""Plan steps that combine two dataframes: joins, unions, intersections and differences."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import cast

from hexdlt.languages.pyspark.column_expressions import SPARK, Expression, by_name
from hexdlt.languages.pyspark.plans import Step
from hexdlt.languages.pyspark.projections import dropped
from hexdlt.languages.pyspark.row_scope import Owner, Row
from hexdlt.languages.sql.functions.calls import TYPES
from hexdlt.model.columns import Column, Inputs, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect
from hexdlt.model.rows import Joined
from hexdlt.relational.operators import (
    Preserved,
    compare_rows,
    described,
    equalities,
    join_key,
    join_kind,
    sides_of,
    union_by_name,
    union_by_position,
)
from hexdlt.relational.placing import as_branch, placed, stack_rows
from hexdlt.relational.relation import Relation

_merge = TYPES[SPARK].merge


def joined(step: Step, left: Row, right: Row, on: Sequence[str | Expression], how: str) -> Row:
    how = how.lower().replace("_", "")
    if step.sides:
        step.derivation.conditions.rows = rows = Joined(step.sides[0], step.sides[1], join_kind(how))
        right = right._replace(slots=[placed(slot, "side", rows) for slot in right.slots])
        if rows.fills_left:
            left = left._replace(slots=[placed(slot, "left side", rows) for slot in left.slots])
    both = Row([*left.slots, *right.slots], [*left.owners, *right.owners], [*left.hidden, *right.hidden])
    reading = step.reading(both, look_back=True)
    tests = [slot for condition in on if isinstance(condition, Expression) for slot in condition.slots(reading)]
    names = [name for name in on if isinstance(name, str)]
    keys: list[tuple[Slot, Owner]] = []
    paired: list[Column] = []
    earlier = {ref for one in step.proven for ref in one.columns() if ref[1].lower() not in map(str.lower, names)}
    is_open = len(both.relation.wildcards) > 1
    hidden = [*both.hidden, *_shown_to_exist(both, step.derivation.named | (earlier if is_open else set()))]
    for name in names:
        ours, theirs = (_key(step, side, name) for side in (left, right))
        preserved = Preserved.by(how)
        owners = {Preserved.LEFT: ours[1], Preserved.RIGHT: theirs[1]}
        keys.append((join_key(step.derivation, ours[0], theirs[0], preserved, _merge), owners.get(preserved, ())))
        hidden += [side for side in (ours, theirs) if side != keys[-1]]
        paired += (ours[0], theirs[0])
    kind = join_kind(how) if on or how != "inner" else "CROSS"
    form = f"{kind} JOIN" + (" USING ({})" if names else " ON {}" if on else "")
    text, tests = described([*tests, *paired], form, step.derivation), [*tests, *equalities(paired)]
    step.derivation.restrict(Effect.JOIN, text, tests, kind, sides_of(kind, tests, right.slots))
    sides = [left] if how.endswith(("semi", "anti")) else [left, right]
    pairs = [*keys, *(pair for side in sides for pair in _without_keys(step, side, names))]
    return Row(
        [slot for slot, _ in pairs],
        [owner for _, owner in pairs],
        hidden if len(sides) > 1 else left.hidden,
        None,
        [*left.latent, *right.latent],
    )


def stacked(step: Step, left: Row, right: Row) -> Row:
    merged = union_by_position(_branches(step, left, right), step.derivation.report, TYPES[SPARK].stack)
    return Row(merged.slots, left.owners)


def stacked_by_name(step: Step, left: Row, right: Row, may_lack: bool) -> Row:
    """Models `unionByName`. `may_lack` is its `allowMissingColumns`.

    Without that option both sides must have every column, so a name that one side lists is in the other's wildcard.
    """
    sides = _branches(step, left, right)
    if may_lack or all(side.complete for side in sides):
        merged = union_by_name(sides, _merge)
        if any(not side.find(column.name) and side.holders(column.name) for column in merged.columns for side in sides):
            message = "One side of this union has unknown columns, which may also feed those of the other. Name them."
            step.derivation.report(Code.UNKNOWN_COLUMNS, message)
        return Row.of(merged.slots)
    names = {column.name.lower(): column.name for side in sides for column in side.columns}
    slots: list[Slot] = [
        _merge([_key(step, side, name)[0] for side in (left, right)]).renamed(name) for name in names.values()
    ]
    if any(side.complete for side in sides):
        return Row.of(slots)
    if any(len(side.wildcards) > 1 for side in sides):
        return Row.of(Relation.unordered(Relation(slots).columns, [Wildcard()]).slots)
    shared = Wildcard.either(side.wildcards[0] for side in sides)._replace(without=())
    return Row.of([shared, *slots, shared])


def compared(step: Step, left: Row, right: Row, verb: str) -> Row:
    """Models INTERSECT and EXCEPT, which `verb` names as SQL does."""
    result = stacked(step, left, right) if verb.startswith("INTERSECT") else left
    compare_rows(step.derivation, verb, _branches(step, left, right), step.derivation.line)
    return result


def _branches(step: Step, left: Row, right: Row) -> list[Relation]:
    stack_rows(step.derivation, step.sides[:2])
    return [as_branch(side.relation, rows) for side, rows in zip_longest((left, right), step.sides[:2])]


def _shown_to_exist(row: Row, named: Inputs) -> list[tuple[Column, Owner]]:
    """Returns the unknown columns that a join or an earlier step names on one side only, and so must exist there.

    A later unqualified name must mean that side's column: if the other side had it too, Spark would reject the name.
    """
    sides = dict.fromkeys((slot, owner) for slot, owner in row.pairs() if isinstance(slot, Wildcard))
    found = [
        (side.column(name), owner)
        for node, name in {(node, name.lower()): (node, name) for node, name in sorted(named)}.values()
        for side, owner in sides
        if side.nodes == (node,) and side.may_hold(name.lower())
    ]
    counts = Counter(column.name.lower() for column, _ in (*found, *row.hidden))
    return [pair for pair in found if counts[pair[0].name.lower()] == 1 and not row.relation.find(pair[0].name)]


def _key(step: Step, side: Row, name: str) -> tuple[Column, Owner]:
    """Returns one side's key of a join on names. Of several columns with that name, Spark takes the first."""
    if len(twins := side.positions({name.lower()})) > 1:
        return cast(Column, side.in_full().slots[twins[0]]), side.owners[twins[0]]
    column = by_name(f"`{name}`").column(step.reading(side))
    return column, side.owners_of([column])[0]


def _without_keys(step: Step, side: Row, names: Sequence[str]) -> list[tuple[Slot, Owner]]:
    """Returns what one side adds to a join's keys, which includes any later column of a key's name."""
    repeated = {name: twins[0] for name in names if len(twins := side.positions({name.lower()})) > 1}
    rest = side.without(repeated.values()) if repeated else side
    return list(dropped(step, rest, [name for name in names if name not in repeated]).pairs())
