"""The operations that combine several dataframes: `merge`, `join` and `concat`."""

from collections.abc import Sequence

from hexdlt.languages.pandas.editing import is_across
from hexdlt.languages.pandas.frame_state import Table, Trail, lined_up_index, with_column, without
from hexdlt.languages.pandas.objects import Series, as_table
from hexdlt.languages.pandas.operations import with_gaps
from hexdlt.languages.pandas.selecting import Array, as_labels, key_column, named
from hexdlt.languages.python.values import Call, Value, is_text, required, typical
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect
from hexdlt.relational.computing import either
from hexdlt.relational.operators import Preserved, join_key, join_kind, names_of, union_by_name
from hexdlt.relational.relation import Relation

_KEYS = "on left_on right_on left_index right_index"
_PARAMETERS = {
    "merge": f"right how {_KEYS} sort suffixes copy indicator validate".split(),
    "merge_asof": f"right {_KEYS} by left_by right_by suffixes tolerance allow_exact_matches direction".split(),
}


def merge(left: Table, call: Call, how: str = "inner") -> Value:
    positional = zip(_PARAMETERS.get(call.name, _PARAMETERS["merge"]), call.args, strict=False)
    call = call._replace(args=(), kwargs={**dict(positional), **call.kwargs})
    run, right = call.run, as_table(call.run, call.get(None, "right"))
    trail, how = left.step(right), call.get(None, "how", how)
    on = [*as_labels(run, call.get(None, "on")), *as_labels(run, call.kwargs.get("by"))]
    sides = []
    within: list[Slot] = []
    for side, table in (("left", left), ("right", right)):
        names = [*as_labels(run, call.get(None, f"{side}_on")), *on]
        within += named(table, trail, call.kwargs.get(f"{side}_by"))
        keys = [key_column(table, trail, one) for one in names]
        sides.append(list(table.index) if call.kwargs.get(f"{side}_index") else keys)
    by_index = [bool(call.kwargs.get(f"{side}_index")) for side in ("left", "right")]
    if not (sides[0] or sides[1] or any(by_index) or how == "cross"):
        common = [column.name for column in left.relation.columns if right.relation.find(column.name)]
        sides = [[trail.column(table, name) for name in common] for table in (left, right)]
        if not (left.relation.complete and right.relation.complete):
            trail.own.report(Code.UNKNOWN_COLUMNS, "A merge's keys depend on columns that are not known. Give `on`.")
    _record_join(trail, how, [*sides[0], *within], sides[1], "ASOF " * (call.name == "merge_asof"))
    trail.decide_rows(call, "allow_exact_matches", "direction", "tolerance")
    if how in ("left", "right", "outer"):
        trail.keep_apart(
            f"what the {how} merge may not match", {"left": [right], "right": [left]}.get(how, [left, right])
        )
    pairs = zip(sides[0], sides[1], strict=False) if not any(by_index) else ()
    shared = [(ours, theirs) for ours, theirs in pairs if ours.name.lower() == theirs.name.lower()]
    keyed = {ours.name: _key(trail, how, ours, theirs) for ours, theirs in shared}
    # A key that is a level of both indexes stays an index level in the result.
    levels = [keyed[ours.name] for ours, theirs in shared if ours in left.index and theirs in right.index]
    if by_index == [False, True]:
        left = _filled(left, trail, sides[0], sides[1], how)
    elif by_index == [True, False]:
        right = _filled(right, trail, sides[1], sides[0], {"left": "right", "outer": "outer"}.get(how, "left"))
    elif all(by_index):
        levels = [_key(trail, how, *pair) for pair in zip(*sides, strict=False)] or [*left.index, *right.index]
    unlisted = [key for name, key in keyed.items() if not left.relation.find(name) and key not in levels]
    ours = [
        *unlisted,
        *(keyed.get(s.name, s) if isinstance(s, Column) else s.excluding(map(str.lower, keyed)) for s in left.slots),
    ]
    theirs = without(right.slots, [theirs for _, theirs in shared])
    suffixes = required(call.kwargs.get("suffixes", ("_x", "_y")), list | tuple)
    slots = _side_by_side(ours, theirs, list(suffixes), trail, how)
    if indicator := call.kwargs.get("indicator"):
        slots.append(Column(indicator if is_text(indicator) else "_merge"))
    return trail.table(slots, left.index if by_index == [False, True] else levels)


def join(left: Table, call: Call) -> Value:
    other, how = call.get(0, "other"), call.get(2, "how", "left")
    table = left
    for right in (as_table(call.run, one) for one in (other if isinstance(other, list) else [other])):
        trail = table.step(right)
        keys = [trail.column(table, name) for name in as_labels(call.run, call.get(1, "on"))]
        _record_join(trail, how, keys or table.index, right.index)
        table = _filled(table, trail, keys, right.index, how)
        slots = _side_by_side(
            table.slots, right.slots, [call.get(3, "lsuffix", ""), call.get(4, "rsuffix", "")], trail, how
        )
        levels = [] if keys else [_key(trail, how, *pair) for pair in zip(table.index, right.index, strict=False)]
        table = trail.table(slots, levels or table.index)
    return table


def concat(call: Call) -> Value:
    run, given = call.run, call.get(0, "objs")
    items = run.iterate(list(given.values()) if isinstance(given, dict) else given)
    parts = [run.present(typical(item)) for item in items]
    if not is_across(call, 1) and all(isinstance(part, Series) and not part.maker for part in parts):
        series = Series(either([part.column for part in parts]), (), Trail(run, *(part.trail for part in parts)))
        series.index = () if call.kwargs.get("ignore_index") else lined_up_index([part.table() for part in parts])
        if len({part.column.name.lower() for part in parts}) > 1:
            series.column = series.column.renamed("")
        return series
    tables = [as_table(run, part) for part in parts if part is not None]
    trail, index = tables[0].step(*tables[1:]), lined_up_index(tables)
    trail.decide_rows(call, "join")
    trail.keep_apart(f"concat of {len(tables)}", tables)
    if is_across(call, 1):
        slots = [with_gaps(slot) if isinstance(slot, Column) else slot for table in tables for slot in table.slots]
        names = as_labels(run, call.kwargs.get("keys") or (given if isinstance(given, dict) else None))
        if call.kwargs.get("ignore_index"):
            return trail.table(Array(trail.table(slots)).table.slots, index)
        if names and not (all(isinstance(part, Series) for part in parts) and all(map(is_text, names))):
            return NotImplemented
        return trail.table(
            [one.renamed(name) for one, name in zip(Relation(slots).columns, names, strict=False)] or slots, index
        )
    stacked = union_by_name([table.relation for table in tables])
    is_inner = call.kwargs.get("join") == "inner"
    columns = [one for one in stacked.columns if not is_inner or all(table.relation.get(one.name) for table in tables)]
    columns = [one if all(table.relation.find(one.name) for table in tables) else with_gaps(one) for one in columns]
    if columns and stacked.wildcards:
        trail.own.report_unknown_columns()
    if call.kwargs.get("sort") is True:
        columns.sort(key=lambda column: column.name)
    if call.kwargs.get("keys") is not None or isinstance(given, dict):
        names = as_labels(run, call.kwargs.get("names"))
        index = [Column(run.text(names[0]) if names else ""), *(index or [Column("")])]
    slots = list(Relation.unordered(columns, stacked.wildcards).slots)
    return trail.table(slots, () if call.kwargs.get("ignore_index") else index)


def _record_join(trail: Trail, how: Value, ours: Sequence[Slot], theirs: Sequence[Slot], method: str = "") -> None:
    kind = join_kind(how) if is_text(how) else "FULL"
    left, right = names_of(ours) or "the index", names_of(theirs) or "the index"
    keys = "" if kind == "CROSS" else f" USING ({left})" if left == right else f" ON {left} = {right}"
    doubt = "" if is_text(how) else ", or another kind that only a run can tell"
    trail.restrict(Effect.JOIN, [*ours, *theirs], f"{kind} {method}JOIN{keys}{doubt}".replace("{}", ""), kind + method)


def _key(trail: Trail, how: Value, ours: Column, theirs: Column) -> Column:
    """Merges two join keys under the left key's name. If `how` is not known, the result derives from both keys."""
    key = join_key(trail.own, ours, theirs, Preserved.by(how) if is_text(how) else Preserved.BOTH)
    return key.renamed(ours.name) if key is theirs and key is not ours else key


def _filled(table: Table, trail: Trail, keys: Sequence[Column], levels: Sequence[Column], how: Value) -> Table:
    """Updates key columns that are joined to the other side's index, which can supply values as a shared key does."""
    slots = table.slots
    for key, level in zip(keys, levels, strict=False):
        if (filled := _key(trail, how, key, level)) is not key and table.relation.get(key.name):
            slots = with_column(slots, filled)
    return trail.table(slots, table.index)


def _side_by_side(
    ours: Sequence[Slot], theirs: Sequence[Slot], suffixes: Sequence[Value], trail: Trail, how: Value
) -> list[Slot]:
    """Lists the columns of both sides of a join, with a suffix on each name that both sides have."""
    endings = [trail.name(suffix or "") or "" for suffix in suffixes]
    slots: list[Slot] = []
    for own, other, ending in ((ours, Relation(theirs), endings[0]), (theirs, Relation(ours), endings[1])):
        # If the other side lists `a`, then `a_x` and `a_y` come from suffixing, so no wildcard may supply them.
        suffixed = [(column.name + end).lower() for column in other.columns for end in endings if end]
        for slot in own:
            if isinstance(slot, Wildcard):
                slots.append(slot.excluding(suffixed))
            elif other.find(slot.name):
                slots.append(slot.renamed(slot.name + ending))
            elif ending and other.holders(slot.name):
                # The other side may have this column too. If it adds no suffix, the plain name could be either side's.
                slots.append(slot._replace(engine_name=(slot.name + ending).lower()) if all(endings) else Wildcard())
            else:
                slots.append(slot)
    return [with_gaps(slot) if how != "inner" and isinstance(slot, Column) else slot for slot in slots]
