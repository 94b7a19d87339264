"""Dataframe methods that change columns or filter rows without regrouping, such as `assign`, `apply` and `dropna`."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from hexdlt.languages.pandas.frame_state import (
    LEVELS,
    Table,
    Trail,
    changed,
    computed,
    labels_given_by,
    level_suffix,
    some_of,
    with_column,
    without,
)
from hexdlt.languages.pandas.objects import (
    UFUNCS,
    DataFrame,
    Series,
    aligned,
    as_column,
    elementwise,
    index_of,
    is_function,
    labels,
    spread_out,
)
from hexdlt.languages.pandas.operations import (
    REDUCTIONS,
    aggregated,
    applied,
    as_step,
    converted_type,
    in_one_form,
    method_call,
)
from hexdlt.languages.pandas.row_objects import Row
from hexdlt.languages.pandas.row_records import expanded, is_series_record, result_of, with_fields
from hexdlt.languages.pandas.selecting import as_labels, assigned, named, picked, relabelled, renamed
from hexdlt.languages.pandas.windows import Windows
from hexdlt.languages.python.values import (
    MORE_KEYWORDS,
    Call,
    Native,
    Value,
    digest_of,
    is_text,
    is_vague,
    required,
    several,
)
from hexdlt.languages.regex import compile_pattern
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect
from hexdlt.model.rows import ANY_ORDER
from hexdlt.relational.computing import setting, transform, written_at
from hexdlt.relational.relation import Relation

Method = Callable[[Table, Call], Value]

_SAME = "copy infer_objects to_pandas".split()
_RETIMING = "to_period to_timestamp tz_convert tz_localize".split()
_ELEMENTWISE = (
    "abs add applymap astype bfill clip combine_first convert_dtypes cummax cummin cumprod cumsum diff div divide eq "
    "ffill fillna ge gt interpolate isin isna isnull le lt map mask mod mul multiply ne notna notnull "
    "pct_change pow rank replace round shift sub subtract truediv where".split()
)
_ALONG_AN_AXIS = "bfill cummax cummin cumprod cumsum diff ffill interpolate pct_change rank shift".split()
_ARITHMETIC = "add combine_first div divide mod mul multiply pow sub subtract truediv".split()
WINDOWS = ("ewm", "expanding", "rolling")
_ROW_EFFECTS = {
    "drop_duplicates": (Effect.DISTINCT, "{}"),
    "dropna": (Effect.FILTER, "({}) not null"),
    **dict.fromkeys(("nlargest", "nsmallest", "sort_values"), (Effect.SORT, "{}")),
}
_ROW_OPTIONS = {"ascending": True, "how": "any", "keep": "first", "na_position": "last", "thresh": None}
"""The keywords that say which rows are kept or in which order, with their defaults."""
_CONVERTERS = ("pandas.to_numeric", "pandas.to_datetime")


def is_across(call: Call, position: int | None = None) -> bool:
    return call.get(position, "axis") in (1, "columns")


def _using(position: int, keyword: str, all_by_default: bool = False) -> Method:
    """Builds a method such as `sort_values`, which keeps all columns, and picks or orders rows by some."""

    def use(table: Table, call: Call) -> Table:
        trail, names = table.step(), call.get(position if position >= 0 else None, keyword)
        if is_across(call):
            return some_of(table, trail, "a choice of columns by their values")
        record_rows(trail, call, table.slots if names is None and all_by_default else named(table, trail, names))
        return trail.table(table.slots, () if call.kwargs.get("ignore_index") else table.index)

    return use


def record_rows(trail: Trail, call: Call, keys: Sequence[Slot], uses: bool = True) -> None:
    """Records what a method such as `dropna` or `nlargest` does to the rows of a dataframe or a series."""
    run, name = call.run, call.name
    options = (f"{key}={as_written(run.text(call.kwargs[key]))}" for key in _ROW_OPTIONS if _is_set(call, key))
    suffix = "".join(f", {option}" for option in options).replace(", ascending=False", " DESC")
    if name in ("nlargest", "nsmallest"):
        suffix = " DESC" * (name == "nlargest") + suffix
    if name in _ROW_EFFECTS:
        how, form = _ROW_EFFECTS[name]
        trail.restrict(how, keys, form + suffix, suffix, *[ANY_ORDER] * (how is not Effect.SORT), uses=uses)
    trail.decide_rows(call, *([] if name == "sort_index" else ["key"]))
    if name in ("head", "tail", "nlargest", "nsmallest"):
        trail.limit(f"{'last ' * (name == 'tail')}{as_written(run.text(call.get(0, 'n', 5)))}")


def _is_set(call: Call, key: str) -> bool:
    return bool(call.kwargs.get(key, _ROW_OPTIONS[key]) != _ROW_OPTIONS[key])


def _first_or_last(table: Table, call: Call) -> Table:
    record_rows(trail := table.step(), call, [])
    return trail.table(table.slots, table.index)


def _by_index(table: Table, call: Call) -> Table:
    trail, written = table.step(), method_call(call.run)
    trail.restrict(
        Effect.FILTER, table.index, written.span().text if written else call.name, str(digest_of(call.values))
    )
    return trail.table(table.slots, table.index)


def sample(table: Table, call: Call) -> Table:
    trail, weights = table.step(), call.kwargs.get("weights")
    column = trail.column(table, weights) if isinstance(weights, str) else as_column(trail, weights)
    written = method_call(call.run)
    trail.restrict(
        Effect.FILTER,
        [column],
        written.span().text if written else "sample",
        str(digest_of([call.args, dict(call.kwargs)])),
    )
    return trail.table(table.slots, () if call.kwargs.get("ignore_index") else table.index)


def _retimed(table: Table, call: Call) -> Table:
    """Models a method such as `tz_convert`, which changes the times in the index."""
    (trail := table.step()).decide_rows(call)
    return trail.table(table.slots, table.index)


def _explode(table: Table, call: Call) -> Table:
    table = _elementwise("explode", table, Call(call.run, [dict.fromkeys(as_labels(call.run, call.values[0]))], {}))
    table.trail.decide_rows(call)
    return table.trail.table(table.slots, () if call.get(1, "ignore_index") else table.index)


def _elementwise(name: str, table: Table, call: Call) -> Table:
    run, first = call.run, call.values[0] if call.values else None
    operands = [
        run.call(one, [DataFrame(table)]) if name in ("where", "mask") and is_function(one) else one
        for one in call.values
    ]
    if is_across(call) and name in _ALONG_AN_AXIS:
        return table.step().unknown(f"{name} across columns")
    if name in _ARITHMETIC:
        return aligned(table, name, operands)
    if not isinstance(first, dict) or not (
        name in ("astype", "explode", "fillna", "round") or all(isinstance(one, dict) for one in first.values())
    ):
        table = elementwise(table, name, [*operands, *[list(call.kwargs)] * bool(call.kwargs)])
        type_ = converted_type(first) if name == "astype" and len(call.values) == 1 else None
        return table.trail.table(
            [s._replace(type=type_) if isinstance(s, Column) else s for s in table.slots], table.index
        )
    trail, slots = table.step(), table.slots
    for label, value in first.items():
        if is_text(label) and (column := table.relation.get(label)):
            made = written_at(applied(name, column, [as_column(trail, value)]), method_call(run))
            slots = with_column(slots, made._replace(type=converted_type(value) if name == "astype" else None))
    return trail.table(slots, table.index)


def _windows(table: Table, call: Call) -> Value:
    trail = table.step()
    trail.use(keys := Relation(named(table, trail, call.kwargs.get("on"))).columns)
    frame = DataFrame(trail.table(table.slots, table.index))
    return NotImplemented if is_across(call) else Windows(frame, [*keys, window_of(call)])


def window_of(call: Call) -> Column:
    """Returns the kind and size of a window, as one of its keys."""
    call = in_one_form(call)
    return setting(digest_of([call.name, call.args, dict(call.kwargs)]))


def _reduced(name: str, table: Table, call: Call) -> Value:
    if call.kwargs.get("numeric_only"):
        table = some_of(table, table.step(), "numeric_only")
    if is_across(call, 0):
        return NotImplemented if isinstance(call.get(0, "q"), list) else each_row_mixed(table, call)
    others = [*labels_given_by(name, table.index), setting(digest_of(call.values))]
    slots = [computed(call.run, name, slot, *others) for slot in table.slots]
    if isinstance(call.get(0, "q"), list):
        return table.step().table(slots, [Column("")])
    return Row(table.step().table(slots, table.index))


def each_row_mixed(table: Table, call: Call) -> Series:
    """Returns a series in which each row's value derives from all columns, as in `df.sum(axis=1)`."""
    trail = table.step()
    column = transform(call.name, [table.mixed(trail), setting(digest_of(call.values))])
    return Series(as_step(call.run, column), table.index, trail)


def _duplicated(table: Table, call: Call) -> Value:
    trail = table.step()
    return each_row_mixed(trail.table(named(table, trail, call.get(0, "subset")) or table.slots, table.index), call)


def _aggregate(table: Table, call: Call) -> Value:
    how, trail = call.get(0, "func"), table.step()
    if is_across(call, 1):
        return NotImplemented if isinstance(how, list | dict) else _apply(table, call)
    if how is None:
        return NotImplemented
    slots = named(table, trail, how) if isinstance(how, dict) else table.slots
    plans = how.values() if isinstance(how, dict) else [how] * len(slots)
    written = method_call(call.run)
    slots = [
        changed(slot, partial(summarized, plan, labels=labels_given_by(plan, table.index)), written)
        for slot, plan in zip(slots, plans, strict=True)
    ]
    has_rows = any(isinstance(one, list) for one in (how.values() if isinstance(how, dict) else [how]))
    return trail.table(slots, [Column("")]) if has_rows else Row(trail.table(slots))


def summarized(function: Value, column: Column, labels: Sequence[Column] = ()) -> Column:
    """Aggregates a column as `agg` does, which takes a function, its name, or a list of either."""
    name = function if is_text(function) else getattr(function, "name", "").removeprefix("numpy.")
    is_named = is_text(function) or name in REDUCTIONS
    return aggregated(name if is_named else "agg", column, [*labels, *[setting(digest_of(function))] * (not is_named)])


def _assign(table: Table, call: Call) -> Table:
    for name, value in call.kwargs.items():
        made = call.run.call(value, [DataFrame(table)]) if is_function(value) else value
        written = call.run.written()
        table = assigned(
            table, value if name == MORE_KEYWORDS else name, made, written=written and written.argument(name)
        )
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
    return trail.table([slot.excluding(keys) if isinstance(slot, Wildcard) else slot for slot in slots], table.index)


def _drop(table: Table, call: Call) -> Table:
    trail = table.step()
    names = call.get(0, "labels") if is_across(call, 1) else call.get(None, "columns")
    if names is None:
        rows = as_column(trail, call.values)
        written = method_call(call.run)
        trail.restrict(Effect.FILTER, [rows], written.span().text if written else "drop")
    lenient = call.kwargs.get("errors") == "ignore"
    wanted = [
        one for one in as_labels(call.run, names) if not (lenient and is_text(one) and not table.relation.get(one))
    ]
    gone = Relation(named(table, table.step() if lenient else trail, wanted)).columns
    return trail.table(without(table.slots, gone), table.index)


def _apply(table: Table, call: Call) -> Value:
    run, function = call.run, call.get(0, "func")
    extra = {
        key: value for key, value in call.kwargs.items() if key not in ("func", "axis", "args", "result_type", "raw")
    }
    name = "" if is_function(function) else getattr(function, "name", "")
    if not is_across(call, 1):
        if name in _CONVERTERS or UFUNCS.fullmatch(name):
            return elementwise(table, name, [])
        if not (table.relation.complete and is_function(function)):
            return NotImplemented
        results = [run.call(function, [picked(table, label)], extra) for label in labels(table)]
        table = assigned(table, labels(table), results)
        return Row(table) if all(isinstance(one, Series) and one.is_one_value for one in results) else table
    if not is_function(function):
        is_reduction = is_text(function) or name.removeprefix("numpy.") in REDUCTIONS
        return (
            each_row_mixed(table, call)
            if is_reduction or (isinstance(function, Native) and name == "join")
            else NotImplemented
        )
    row, trail = Row(table), table.step()
    result = run.call(function, [row, *run.iterate(call.kwargs.get("args", ()))], extra)
    read = [as_column(trail, one) for one in row.read]
    if isinstance(result, Row):
        trail.earlier.append(result.table.trail)
        return trail.table(result.table.slots, table.index)
    if isinstance(result, DataFrame):
        return NotImplemented
    expands = call.kwargs.get("result_type") == "expand"
    series = with_fields(Series(Column(""), table.index, trail), result, read)
    if (expands or is_series_record(result)) and (spread := expanded(series)):
        return spread
    # Every column that the function reads is an input, whether it appears in a condition or in the result.
    series.column = result_of(trail, function, result, read)
    return spread_out(series) if expands else series


def _filter(table: Table, call: Call) -> Value:
    trail = table.step()
    if (axis := call.get(3, "axis")) in (0, "index"):
        trail.use(table.index)
        return trail.table(table.slots, table.index)
    if axis is not None and not is_across(call, 3):
        return NotImplemented
    if (items := call.get(0, "items")) is not None:
        present = [one for one in as_labels(call.run, items) if not is_text(one) or table.relation.get(one)]
        return trail.table(named(table, trail, present), table.index)
    pattern = compile_pattern(required(call.kwargs.get("regex") or re.escape(required(call.kwargs["like"], str)), str))
    if pattern is None:
        return NotImplemented
    return trail.table(
        [one for one in table.slots if isinstance(one, Wildcard) or pattern.search(one.name)], table.index
    )


def _affixed(template: str) -> Method:
    def affix(table: Table, call: Call) -> Table:
        text = call.values[0]
        return relabelled(
            table, call.run.each(labels(table), lambda name: template.format(name=call.run.text(name), text=text))
        )

    return affix


def _get(table: Table, call: Call) -> Value:
    key = call.get(0, "key")
    is_missing = is_text(key) and not table.relation.get(key) and not table.relation.holders(key)
    return call.get(1, "default") if is_missing and not level_suffix(table.relation) else picked(table, key)


def _tuples(table: Table, call: Call) -> Value:
    return [several(Row(table, [index_of(table)] if call.get(0, "index", True) else []))]


def _to_dict(table: Table, call: Call) -> Value:
    return [several(Row(table).record())] if call.get(0, "orient") == "records" else NotImplemented


def _to_sql(table: Table, call: Call) -> None:
    message = "hexdlt cannot tell which warehouse to_sql writes to. Use a writeback cell, or write_dataframe."
    call.run.report(Code.UNKNOWN_TABLE, message)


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
    frame.change(elementwise(frame.table, "update", [DataFrame(other.table()) if isinstance(other, Series) else other]))


METHODS: dict[str, Method] = {
    **dict.fromkeys(_RETIMING, _retimed),
    **dict.fromkeys(_SAME, lambda table, call: table.step().table(table.slots, table.index)),
    **{name: partial(_elementwise, name) for name in _ELEMENTWISE},
    **dict.fromkeys(("asfreq", "at_time", "between_time", "truncate"), _by_index),
    **dict.fromkeys(("head", "tail"), _first_or_last),
    **dict.fromkeys(WINDOWS, _windows),
    **dict.fromkeys(("agg", "aggregate"), _aggregate),
    **{name: partial(_reduced, name) for name in REDUCTIONS},
    **dict.fromkeys(("nlargest", "nsmallest"), _using(1, "columns")),
    "add_prefix": _affixed("{text}{name}"),
    "add_suffix": _affixed("{name}{text}"),
    **dict.fromkeys(("apply", "progress_apply"), _apply),
    "assign": _assign,
    "drop": _drop,
    "drop_duplicates": _using(0, "subset", all_by_default=True),
    "dropna": _using(-1, "subset", all_by_default=True),
    "duplicated": _duplicated,
    "explode": _explode,
    "filter": _filter,
    "get": _get,
    "iterrows": lambda table, call: [several((index_of(table), Row(table)))],
    "itertuples": _tuples,
    "rename": _rename,
    "sample": sample,
    "select_dtypes": lambda table, call: some_of(table, table.step(), "select_dtypes"),
    "sort_values": _using(0, "by"),
    "to_dict": _to_dict,
    "to_sql": _to_sql,
    "transform": _apply,
}
