"""The methods of Series, and `METHODS`, the tables in which series and dataframes look their methods up."""

import re
from collections.abc import Callable
from copy import copy
from functools import partial

from hexdlt.languages.pandas import combining, editing, grouping, levels, query_strings, selecting
from hexdlt.languages.pandas.frame_state import GIVE_A_LABEL, Trail, labels_given_by, widened
from hexdlt.languages.pandas.objects import (
    FRAME_HOOKS,
    FRAME_METHODS,
    SERIES_METHODS,
    DataFrame,
    Series,
    as_column,
    entry,
    index_of,
    is_function,
    spread_out,
)
from hexdlt.languages.pandas.operations import REDUCTIONS, aggregated, as_step, converted_type
from hexdlt.languages.pandas.row_records import expanded, is_series_record, result_of, with_fields
from hexdlt.languages.pandas.windows import Windows
from hexdlt.languages.python.machine import MethodTables
from hexdlt.languages.python.values import Call, Model, Native, Unknown, Value, several, unknown_from
from hexdlt.relational.computing import constant, transform


def _on_table(method: editing.Method) -> Callable[[Series, Call], Value]:
    """Adapts a dataframe method to a series, for methods that change only the rows or the index."""

    def apply(series: Series, call: Call) -> Value:
        table = method(series.table(), call)
        return series.through(call) if series.maker else Series(series.column, table.index, table.trail)

    return apply


def _reset_series(series: Series, call: Call) -> Value:
    table = levels.reset_index(
        series.table(call.run.text(call.kwargs["name"]) if "name" in call.kwargs else None), call
    )
    return Series(series.column, table.index, table.trail) if call.kwargs.get("drop") else DataFrame(table)


def _rename_series(series: Series, call: Call) -> Series:
    name = call.get(0, "index")
    is_name = name is None or isinstance(name, str)
    return Series(series.column.renamed(name or ""), series.index, series.trail) if is_name else series


def _some_rows(series: Series, call: Call) -> Series:
    result = copy(series)
    result.trail = Trail(call.run, series.trail)
    editing.record_rows(result.trail, call, [series.column], uses=False)
    result.index, result.parts = () if call.kwargs.get("ignore_index") else series.index, ()
    return result


def _map_series(series: Series, call: Call) -> Value:
    """Models `map` and `apply`. In `s.map(other)`, values are looked up by the index of `other`, so that is a use."""
    run, how = call.run, call.get(0, "func", call.kwargs.get("arg"))
    if isinstance(how, Native) and how.name == "Series":
        return DataFrame(spread) if (spread := expanded(series)) else spread_out(series)
    if not is_function(how):
        result = series.through(call)
        result.trail.use(how.index if isinstance(how, Series) else ())
        return result
    extra = {key: one for key, one in call.kwargs.items() if key not in ("arg", "args", "func", "na_action")}
    given = series.fields or entry(series.column, series.trail)
    made = run.call(how, [given, *run.iterate(call.kwargs.get("args", ()))], extra)
    result = series.holding(run, series.column)
    # The function may read only some of the fields, so the series as a whole is no input.
    read = [as_column(result.trail, one) for one in call.values if one is not how]
    read += [] if series.fields else [series.column]
    if (spread := expanded(with_fields(result, made, read))) and is_series_record(made):
        return DataFrame(spread)
    column = result_of(result.trail, how, made, read)
    if not column.inputs & series.column.inputs:
        column = result_of(result.trail, how, made, [*read, series.column])
    result.column = column.renamed(series.column.name)
    return result


def _astype(series: Series, call: Call) -> Series:
    result = series.derived(call.run, "astype", call.values)
    result.column = result.column._replace(type=converted_type(call.values[0]) if len(call.values) == 1 else None)
    return result


def _arithmetic(series: Series, call: Call) -> Value:
    return series.operate(call.run, call.name, [series, *call.values])


def _align(series: Series, call: Call) -> Value:
    pair = series, call.get(0, "other")
    if not isinstance(pair[1], Series):
        return series.holding(call.run, series.column), pair[1]
    trail = Trail(call.run, *(one.trail for one in pair))
    trail.use([*series.index, *pair[1].index])
    ours, theirs = (one.index for one in pair)
    index = {"outer": widened(ours, [theirs]), "right": theirs}.get(call.get(1, "join", "outer"), ours)
    return tuple(Series(one.column, index, trail) for one in pair)


def _to_dict(series: Series, call: Call) -> Unknown:
    """Models `Series.to_dict`, whose keys come from the index."""
    keys, result = index_of(series.table()), unknown_from([series], "a summary")
    parts: dict[Value, Value] = {
        None: unknown_from([keys], "a key"),
        "keys": keys,
        "items": Native("items", lambda call: [several((keys, series))]),
    }
    result.part = parts.get
    return result


def _extract(series: Series, call: Call) -> Value:
    if call.kwargs.get("expand") is False:
        return series.through(call)
    names = re.findall(r"\(\?P<(\w+)>", call.run.text(call.get(0, "pat")))
    matched = series.derived(call.run, "extract", call.values).column
    columns = [transform("group", [matched, constant(name)]).renamed(name) for name in names]
    return DataFrame(series.trail.table(columns, series.index)) if names else spread_out(series)


def _reduce(series: Series, call: Call) -> Value:
    """Models a reduction to one value, such as `s.sum()`.

    A positional argument other than a quantile means another method of the same name, such as `s.str.count("a")`.
    """
    is_reduction = not call.args or isinstance(call.args[0], float)
    result = series.through(call if is_reduction or call.name == "quantile" else call._replace(name=f"str.{call.name}"))
    if is_reduction:
        result.column, result.index = result.column.renamed(""), ()
    return result


def _position_of_extreme(series: Series, call: Call) -> Series:
    trail = Trail(call.run, series.trail)
    return Series(as_step(call.run, aggregated(call.name, series.column, series.index).renamed("")), (), trail)


def _aggregate(series: Series, call: Call) -> Value:
    function = call.get(0, "func")
    if is_function(function) or not call.args:
        return series.through(call)
    column = editing.summarized(function, series.column, labels_given_by(function, series.index))
    return series.holding(call.run, as_step(call.run, column))


def _changes(method: Callable[[DataFrame, Call], Value]) -> Callable[[DataFrame], Value]:
    return lambda frame: Native(method.__name__, partial(method, frame), frame)


def _pipe(subject: Model, call: Call) -> Value:
    return call.run.call(call.args[0], [subject, *call.args[1:]], call.kwargs)


_FRAME_METHODS: dict[str, editing.Method] = {
    **editing.METHODS,
    **query_strings.METHODS,
    **levels.METHODS,
    "groupby": grouping.group_by,
    "join": combining.join,
    "melt": grouping.melt,
    "merge": combining.merge,
    "pivot": partial(grouping.pivot, parameters=("index", "columns", "values")),
    "pivot_table": partial(grouping.pivot, parameters=("values", "index", "columns", "aggfunc")),
    "resample": grouping.resample,
    "unstack": grouping.unstack,
    "value_counts": grouping.count_values,
}
_FRAME_HOOKS = selecting.HOOKS | {
    **{method.__name__: _changes(method) for method in (editing.insert, editing.pop, editing.update)},
    "pipe": lambda frame: Native("pipe", partial(_pipe, frame), frame),
}
_SERIES_METHODS: dict[str, Callable[[Series, Call], Value]] = {
    **dict.fromkeys(
        "copy drop_duplicates dropna head nlargest nsmallest sort_index sort_values tail".split(), _some_rows
    ),
    # These are listed only so that `inplace=True` is handled.
    **dict.fromkeys("bfill clip ffill fillna interpolate mask replace where".split(), Series.through),
    # And these so that their first argument may be given by name.
    **dict.fromkeys(("round", "shift"), Series.through),
    **dict.fromkeys(("agg", "aggregate"), _aggregate),
    **dict.fromkeys(("apply", "map", "progress_apply", "progress_map"), _map_series),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys("add div divide mul multiply sub subtract".split(), _arithmetic),
    **dict.fromkeys(editing.WINDOWS, lambda series, call: Windows(series, [editing.window_of(call)])),
    **dict.fromkeys(GIVE_A_LABEL, _position_of_extreme),
    "align": _align,
    "astype": _astype,
    "droplevel": _on_table(levels.drop_level),
    "extract": _extract,
    "get_dummies": lambda series, call: spread_out(series),
    "items": lambda series, call: [several((index_of(series.table()), series))],
    **dict.fromkeys(("describe", "hist", "plot"), lambda series, call: unknown_from([series], "a summary")),
    "groupby": grouping.group_series,
    "pipe": _pipe,
    "reindex": _on_table(levels.reindex),
    "rename": _rename_series,
    "rename_axis": _on_table(levels.rename_axis),
    "reorder_levels": _on_table(levels.reorder_levels),
    "resample": lambda series, call: grouping.group_series(
        series, Call(call.run, [grouping.Grouper.of(call, None, call.get(0, "rule"))], {})
    ),
    "reset_index": _reset_series,
    "sample": _on_table(editing.sample),
    "set_axis": _on_table(levels.set_axis),
    "swaplevel": _on_table(levels.swap_level),
    "to_dict": _to_dict,
    "to_frame": lambda series, call: DataFrame(
        series.table(call.run.text(name) if (name := call.get(0, "name")) else None)
    ),
    "unstack": lambda series, call: DataFrame(grouping.unstack(series.table(), call)),
    "update": lambda series, call: series.become(series.through(call)),
    "value_counts": lambda series, call: grouping.count_values(series.table(), call._replace(args=())),
}
METHODS: MethodTables = {SERIES_METHODS: _SERIES_METHODS, FRAME_METHODS: _FRAME_METHODS, FRAME_HOOKS: _FRAME_HOOKS}
