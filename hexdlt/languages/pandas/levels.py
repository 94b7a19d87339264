"""Methods that set, move, rename and reorder the levels of an index."""

from hexdlt.languages.pandas.editing import Method, each_row_mixed, is_across
from hexdlt.languages.pandas.frame_state import LEVELS, UNKNOWN_LEVEL, Table, level_suffix, renamed_levels, without
from hexdlt.languages.pandas.objects import Series, as_column, as_index, labels, level_of
from hexdlt.languages.pandas.selecting import as_labels, key_column, named, relabelled, renamed
from hexdlt.languages.python.values import ABSENT, Call, Value, is_text
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.relational.computing import either
from hexdlt.relational.relation import Relation


def _set_index(table: Table, call: Call) -> Table:
    trail, keys = table.step(), as_labels(call.run, call.get(0, "keys"))
    levels = [key_column(table, trail, key) for key in keys]
    moved = [level for level, key in zip(levels, keys, strict=True) if not isinstance(key, Series)]
    slots = without(table.slots, moved) if call.kwargs.get("drop", True) else table.slots
    return trail.table(slots, [*(table.index if call.kwargs.get("append") else ()), *levels])


def reset_index(table: Table, call: Call) -> Table:
    trail, index = table.step(), list(table.index) or [Column("")]
    chosen = [
        index[one] if type(one) is int else trail.column(table, one)
        for one in as_labels(call.run, call.get(0, "level"))
    ]
    suffix = level_suffix(table.relation)
    unnamed = "index" if len(index) == 1 and not table.relation.find("index") else "level_{}"
    names = as_labels(call.run, call.kwargs.get("names")) or [
        one.name or unnamed.format(at) for at, one in enumerate(index)
    ]
    moved = [
        renamed(trail, one, name + suffix) for one, name in zip(index, names, strict=True) if one in (chosen or index)
    ]
    moved = [Wildcard() if one == UNKNOWN_LEVEL.renamed(LEVELS + suffix) else one for one in moved]
    rest = [level for level in index if level not in (chosen or index)]
    if call.kwargs.get("drop"):
        return trail.table(table.slots, rest)
    # A name cannot be both a level and a column, so the wildcards cannot hold the moved names either.
    return trail.table([*moved, *without(table.slots, Relation(moved).columns)], rest)


def _sort_index(table: Table, call: Call) -> Table:
    ordered = sorted(table.relation.columns, key=lambda one: one.name, reverse=call.kwargs.get("ascending") is False)
    slots = Relation.unordered(ordered, table.relation.wildcards).slots if is_across(call) else table.slots
    trail = table.step()
    if not is_across(call):
        trail.decide_rows(call)
    return trail.table(slots, table.index)


def drop_level(table: Table, call: Call) -> Value:
    if is_across(call, 1):
        return relabelled(table, [label[1 - call.get(0, "level")] for label in labels(table)])
    return reset_index(table, Call(call.run, [call.get(0, "level")], {"drop": True}))


def rename_axis(table: Table, call: Call) -> Table:
    names = ABSENT if is_across(call) else call.get(0, "mapper", call.get(None, "index", ABSENT))
    index = table.index if names is ABSENT else renamed_levels(call.run, table.index, names)
    return table.step().table(table.slots, index)


def set_axis(table: Table, call: Call) -> Table:
    trail, given = table.step(), call.get(0, "labels")
    return (
        relabelled(table, call.run.iterate(given))
        if is_across(call)
        else trail.table(table.slots, as_index(trail, given))
    )


def reorder_levels(table: Table, call: Call) -> Value:
    trail = table.step()
    index = [level_of(table, trail, one) for one in call.run.iterate(call.get(0, "order"))]
    return NotImplemented if is_across(call, 1) else trail.table(table.slots, index)


def swap_level(table: Table, call: Call) -> Value:
    if is_across(call, 2):
        return NotImplemented
    trail, index = table.step(), list(table.index)
    one, other = (index.index(level_of(table, trail, level)) for level in (call.get(0, "i", -2), call.get(1, "j", -1)))
    index[one], index[other] = index[other], index[one]
    return trail.table(table.slots, index)


def reindex(table: Table, call: Call) -> Table:
    trail = table.step()
    names = call.get(0, "labels") if is_across(call) else call.get(None, "columns")
    slots: list[Slot] = []
    for one in as_labels(call.run, names):
        slots += [Column(one)] if is_text(one) and not table.relation.get(one) else named(table, trail, [one])
    rows, index = call.get(None, "index") if is_across(call) else call.get(0, "index"), table.index
    trail.decide_rows(call, *([] if rows is not None else ["fill_value"]))
    if isinstance(rows, Series) and not rows.maker and len(index) == 1:
        # The result takes the name of the new index, even if that is unnamed.
        index = [either([as_column(trail, rows), index[0]])]
    return trail.table(table.slots if names is None else slots, index)


def _stack(table: Table, call: Call) -> Value:
    if call.args or "level" in call.kwargs or level_suffix(table.relation):
        return NotImplemented
    # Unknown columns may be a pivot's headings, and then the new level is named after the pivoted column.
    stacked, level = each_row_mixed(table, call), Column("") if table.relation.complete else UNKNOWN_LEVEL
    return Series(stacked.column, [*(table.index or [Column("")]), level], stacked.trail)


METHODS: dict[str, Method] = {
    "droplevel": drop_level,
    "reindex": reindex,
    "rename_axis": rename_axis,
    "reorder_levels": reorder_levels,
    "reset_index": reset_index,
    "set_axis": set_axis,
    "set_index": _set_index,
    "sort_index": _sort_index,
    "stack": _stack,
    "swaplevel": swap_level,
}
