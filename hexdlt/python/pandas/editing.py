"""Methods that keep a dataframe's rows, or some of them, and work on its columns."""

import ast
import re
from collections.abc import Callable
from functools import partial

from hexdlt.python.pandas.objects import (
    DataFrame,
    Row,
    Series,
    aligned,
    as_column,
    elementwise,
    index_of,
    is_function,
    labels,
    spread_out,
)
from hexdlt.python.pandas.selecting import as_labels, assigned, key_column, named, picked, relabelled, renamed
from hexdlt.python.pandas.tables import (
    LEVELS,
    UNKNOWN_LEVEL,
    Table,
    Trail,
    label_of,
    level_suffix,
    some_of,
    with_column,
    without,
)
from hexdlt.python.parsing import Unparsed, parse
from hexdlt.python.values import MORE_KEYWORDS, Call, Value, is_text, is_vague, several
from hexdlt.relation import Column, Opening, Relation, Slot
from hexdlt.text.patterns import compile_pattern

Method = Callable[[Table, Call], Value]

_SAME = "copy head infer_objects sample tail to_pandas truncate".split()
_ELEMENTWISE = (
    "abs add applymap astype bfill clip combine_first convert_dtypes cummax cummin cumprod cumsum diff div divide eq "
    "ewm expanding ffill fillna ge gt interpolate isin isna isnull le lt map mask mod mul multiply ne notna notnull "
    "pct_change pow rank replace round shift sub subtract truediv where".split()
)
_ALONG_AN_AXIS = "bfill cummax cummin cumprod cumsum diff ffill interpolate pct_change rank rolling shift".split()
REDUCTIONS = "all any count first idxmax idxmin last max mean median min nunique prod quantile sem std sum var".split()
_CONVERTERS = ("pandas.to_numeric", "pandas.to_datetime")
_ASSIGNS = re.compile(r"^\s*\w+\s*=[^=]", re.MULTILINE)
_QUERY_PART = re.compile(r"""('[^']*'|"[^"]*")|`([^`]*)`|@\w+""")


def is_across(call: Call, position: int | None = None) -> bool:
    return call.get(position, "axis") in (1, "columns")


def _using(position: int, keyword: str, all_by_default: bool = False) -> Method:
    def use(table: Table, call: Call) -> Table:
        trail, names = table.step(), call.get(position if position >= 0 else None, keyword)
        if is_across(call):
            return some_of(table, trail, "a choice of columns by their values")
        trail.use(table.slots if names is None and all_by_default else named(table, trail, names))
        return trail.table(table.slots, () if call.kwargs.get("ignore_index") else table.index)

    return use


def _elementwise(name: str, table: Table, call: Call) -> Table:
    run, first = call.run, call.values[0] if call.values else None
    operands = [
        run.call(one, [DataFrame(table)]) if name in ("where", "mask") and is_function(one) else one
        for one in call.values
    ]
    if is_across(call) and name in _ALONG_AN_AXIS:
        return table.step().unknown(f"{name} across columns")
    if name == "combine_first":
        return aligned(table, operands)
    if not (isinstance(first, dict) and name in ("astype", "fillna", "round")):
        return elementwise(table, operands)
    trail, slots = table.step(), table.slots
    for label, value in first.items():
        if is_text(label) and (column := table.relation.get(label)):
            slots = with_column(slots, Column(column.name, None, column.inputs | as_column(trail, value).inputs))
    return trail.table(slots, table.index)


def _reduced(table: Table, call: Call) -> Value:
    if not is_across(call, 0):
        return Row(elementwise(table, []))
    trail = table.step()
    if any(opening.nodes or not opening.inputs for opening in table.relation.openings):
        trail.own.report_unknown_columns()
    return Series(Column("", None, table.relation.all_inputs()), table.index, trail)


def _duplicated(table: Table, call: Call) -> Value:
    trail = table.step()
    compared = named(table, trail, call.get(0, "subset")) or table.slots
    return _reduced(trail.table(compared, table.index), Call(call.run, [1], {}))


def _assign(table: Table, call: Call) -> Table:
    for name, value in call.kwargs.items():
        made = call.run.call(value, [DataFrame(table)]) if is_function(value) else value
        table = assigned(table, value if name == MORE_KEYWORDS else name, made)
    return table


def _rename(table: Table, call: Call) -> Value:
    run, trail = call.run, table.step()
    mapper = call.get(0, "mapper") if is_across(call) else call.get(None, "columns")
    if mapper is None:
        return trail.table(table.slots, table.index)
    if not isinstance(mapper, dict):
        return relabelled(table, run.each(labels(table), lambda label: run.call(mapper, [label])))
    if any(map(is_vague, mapper)):
        return NotImplemented
    relation = table.relation
    olds = {name: new for old, new in mapper.items() if (name := trail.name(old)) is not None}
    slots = list(table.slots)
    for old, new in olds.items():
        if column := relation.find(old) or relation.find(old + LEVELS):
            slots[table.slots.index(column)] = renamed(trail, column, new)
        elif relation.holders(old):
            slots.append(renamed(trail, trail.column(table, old), new))
    keys = [old.lower() for old in olds]
    return trail.table([slot.excluding(keys) if isinstance(slot, Opening) else slot for slot in slots], table.index)


def _drop(table: Table, call: Call) -> Table:
    trail = table.step()
    names = call.get(0, "labels") if is_across(call, 1) else call.get(None, "columns")
    if names is None:
        trail.use([as_column(trail, call.values)])
    lenient = call.kwargs.get("errors") == "ignore"
    wanted = [
        one for one in as_labels(call.run, names) if not (lenient and is_text(one) and not table.relation.get(one))
    ]
    gone = Relation(named(table, table.step() if lenient else trail, wanted)).columns
    return trail.table(without(table.slots, gone), table.index)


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
    moved = [one for one in moved if one != UNKNOWN_LEVEL.renamed(LEVELS + suffix)]
    rest = [level for level in index if level not in (chosen or index)]
    return trail.table([*([] if call.kwargs.get("drop") else moved), *table.slots], rest)


def _sort_index(table: Table, call: Call) -> Table:
    ordered = sorted(table.relation.columns, key=lambda one: one.name, reverse=call.kwargs.get("ascending") is False)
    slots = Relation.unordered(ordered, table.relation.openings).slots if is_across(call) else table.slots
    return table.step().table(slots, table.index)


def drop_level(table: Table, call: Call) -> Value:
    if is_across(call, 1):
        return relabelled(table, [label[1 - call.get(0, "level")] for label in labels(table)])
    return reset_index(table, Call(call.run, [call.get(0, "level")], {"drop": True}))


def rename_axis(table: Table, call: Call) -> Table:
    names = None if is_across(call) else call.get(0, "mapper") or call.get(None, "index")
    levels = zip(table.index or [Column("")], as_labels(call.run, names), strict=False)
    return table.step().table(table.slots, [level.renamed(str(name)) for level, name in levels] or table.index)


def _mentioned(table: Table, trail: Trail, text: str) -> list[tuple[str | None, Column]]:
    """For each line of a `query` or `eval`, the column that it assigns and the inputs of its expression."""
    quoted: dict[str, str] = {}

    def plain(match: re.Match[str]) -> str:
        if match[2] is not None:
            quoted[f"quoted_{len(quoted)}_"] = match[2]
        return match[1] or ("None" if match[2] is None else f"quoted_{len(quoted) - 1}_")

    lines = []
    source = _QUERY_PART.sub(plain, text)
    source = "\n".join(map(str.strip, source.splitlines())) if _ASSIGNS.search(source) else f"({source})"
    for statement in parse(source):
        if isinstance(statement, Unparsed):
            raise ValueError(text)
        called = {id(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name) and id(node) not in called]
        target = next((quoted.get(node.id, node.id) for node in names if isinstance(node.ctx, ast.Store)), None)
        read = [quoted.get(node.id, node.id) for node in names if isinstance(node.ctx, ast.Load) and node.id != "index"]
        column = Column("", None, Relation(named(table, trail, read)).all_inputs())
        table = trail.table(with_column(table.slots, column.renamed(target)), table.index) if target else table
        lines.append((target, column))
    return lines


def _query(table: Table, call: Call) -> Table:
    trail, text = table.step(), call.get(0, "expr")
    if isinstance(text, str):
        variables = [call.run.variable(name) for name in re.findall(r"@(\w+)", text)]
        trail.use([as_column(trail, [text, variables]), *(column for _, column in _mentioned(table, trail, text))])
    else:
        trail.name(text)
    return trail.table(table.slots, table.index)


def _eval(table: Table, call: Call) -> Value:
    trail, slots = table.step(), table.slots
    for target, column in _mentioned(table, trail, call.get(0, "expr")):
        if target is None:
            return Series(column, table.index, trail)
        slots = with_column(slots, column.renamed(target))
    return trail.table(slots, table.index)


def _apply(table: Table, call: Call) -> Value:
    run, function = call.run, call.get(0, "func")
    extra = {
        key: value for key, value in call.kwargs.items() if key not in ("func", "axis", "args", "result_type", "raw")
    }
    if not is_across(call, 1):
        if not table.relation.complete or (
            not is_function(function) and getattr(function, "name", "") not in _CONVERTERS
        ):
            return NotImplemented
        for column in table.relation.columns:
            table = assigned(
                table, label_of(column.name), run.call(function, [picked(table, label_of(column.name))], extra)
            )
        return table
    row, trail = Row(table), table.step()
    result = run.call(function, [row, *run.iterate(call.kwargs.get("args", ()))], extra)
    if isinstance(result, Row) and result is not row:
        as_column(trail, row.read)
        trail.earlier.append(result.table.trail)
        return trail.table(result.table.slots, table.index)
    if isinstance(result, Row | DataFrame) or not is_function(function):
        return NotImplemented
    # Every column that is read has a say, be it in a test or in the result.
    series = Series(as_column(trail, [result, row.read]).renamed(""), table.index, trail)
    return spread_out(series) if call.kwargs.get("result_type") == "expand" else series


def _filter(table: Table, call: Call) -> Value:
    trail = table.step()
    if (items := call.get(0, "items")) is not None:
        present = [one for one in as_labels(call.run, items) if not is_text(one) or table.relation.get(one)]
        return trail.table(named(table, trail, present), table.index)
    pattern = compile_pattern(call.kwargs.get("regex") or re.escape(call.kwargs["like"]))
    return trail.table(
        [one for one in table.slots if isinstance(one, Opening) or pattern.search(one.name)], table.index
    )


def _reindex(table: Table, call: Call) -> Table:
    trail = table.step()
    names = call.get(0, "labels") if is_across(call) else call.get(None, "columns")
    slots: list[Slot] = []
    for one in as_labels(call.run, names):
        slots += [Column(one)] if is_text(one) and not table.relation.get(one) else named(table, trail, [one])
    return trail.table(table.slots if names is None else slots, table.index)


def _affixed(template: str) -> Method:
    def affix(table: Table, call: Call) -> Table:
        text = call.values[0]
        return relabelled(
            table, call.run.each(labels(table), lambda name: template.format(name=call.run.text(name), text=text))
        )

    return affix


def _rows(table: Table, call: Call, with_index: bool) -> Value:
    return [several((index_of(table), Row(table)) if with_index else Row(table))]


def insert(frame: DataFrame, call: Call) -> None:
    table = assigned(frame.table, call.get(1, "column"), call.get(2, "value"))
    place, slots = call.get(0, "loc"), list(table.slots)
    if type(place) is int and len(slots) > len(frame.table.slots):
        slots.insert(place, slots.pop())
    frame.change(table.trail.table(slots, table.index))


def pop(frame: DataFrame, call: Call) -> Value:
    series = picked(frame.table, call.values[0])
    frame.change(series.trail.table(without(frame.table.slots, [series.column]), frame.table.index))
    return series


def update(frame: DataFrame, call: Call) -> None:
    other = call.get(0, "other")
    frame.change(elementwise(frame.table, [DataFrame(other.table()) if isinstance(other, Series) else other]))


METHODS: dict[str, Method] = {
    **dict.fromkeys(_SAME, lambda table, call: table.step().table(table.slots, table.index)),
    **{name: partial(_elementwise, name) for name in (*_ELEMENTWISE, "rolling")},
    **dict.fromkeys(REDUCTIONS, _reduced),
    **dict.fromkeys(("nlargest", "nsmallest"), _using(1, "columns")),
    "add_prefix": _affixed("{text}{name}"),
    "add_suffix": _affixed("{name}{text}"),
    "apply": _apply,
    "assign": _assign,
    "drop": _drop,
    "drop_duplicates": _using(0, "subset", all_by_default=True),
    "dropna": _using(-1, "subset", all_by_default=True),
    "duplicated": _duplicated,
    "eval": _eval,
    "explode": lambda table, call: _elementwise(
        "astype", table, Call(call.run, [dict.fromkeys(as_labels(call.run, call.values[0]))], {})
    ),
    "filter": _filter,
    "get": lambda table, call: picked(table, call.args[0]),
    "iterrows": partial(_rows, with_index=True),
    "itertuples": partial(_rows, with_index=False),
    "query": _query,
    "reindex": _reindex,
    "rename": _rename,
    "rename_axis": rename_axis,
    "reset_index": reset_index,
    "select_dtypes": lambda table, call: some_of(table, table.step(), "select_dtypes"),
    "set_axis": lambda table, call: relabelled(table, call.run.iterate(call.args[0])) if is_across(call) else table,
    "set_index": _set_index,
    "sort_index": _sort_index,
    "droplevel": drop_level,
    "sort_values": _using(0, "by"),
}
