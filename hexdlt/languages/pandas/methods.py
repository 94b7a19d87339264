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
    REDUCTIONS,
    SERIES_METHODS,
    DataFrame,
    Series,
    Windows,
    as_column,
    entry,
    index_of,
    is_function,
    spread_out,
)
from hexdlt.languages.pandas.row_records import expanded, is_series_record, with_fields
from hexdlt.languages.python.machine import MethodTables
from hexdlt.languages.python.values import Call, Model, Native, Unknown, Value, several, unknown_from
from hexdlt.model.columns import Column
from hexdlt.relational.relation import Relation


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
    result = series.derived(run, call.values)
    if series.fields:
        # The function may read only some of the fields, so start from no inputs.
        result.column = Column(series.column.name)
    if (spread := expanded(with_fields(result, made))) and is_series_record(made):
        return DataFrame(spread)
    inputs = result.column.inputs | as_column(result.trail, made).inputs
    result.column = Column(series.column.name, None, inputs)
    return result if inputs & series.column.inputs else result.derived(run, [series])


def _align(series: Series, call: Call) -> Value:
    pair = series, call.get(0, "other")
    if not isinstance(pair[1], Series):
        return series.derived(call.run, []), pair[1]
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
    columns = [Column(name, None, series.column.inputs) for name in names]
    return DataFrame(series.trail.table(columns, series.index)) if names else spread_out(series)


def _reduce(series: Series, call: Call) -> Value:
    """Models a reduction to one value, such as `s.sum()`.

    A positional argument other than a quantile means another method of the same name, such as `s.str.count("a")`.
    """
    result = series.through(call)
    if not call.args or isinstance(call.args[0], float):
        result.column, result.index = result.column.renamed(""), ()
    return result


def _position_of_extreme(series: Series, call: Call) -> Series:
    trail = Trail(call.run, series.trail)
    return Series(Column("", None, Relation([*series.index, series.column]).all_inputs()), (), trail)


def _aggregate(series: Series, call: Call) -> Value:
    result, index = series.through(call), labels_given_by(call.get(0, "func"), series.index)
    return result.derived(call.run, [index_of(series.table())]) if index else result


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
    **dict.fromkeys(("agg", "aggregate"), _aggregate),
    **dict.fromkeys(("apply", "map"), _map_series),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys(
        "add div divide mul multiply sub subtract".split(),
        lambda series, call: series.operate(call.run, "+", [series, *call.values]),
    ),
    **dict.fromkeys(editing.WINDOWS, lambda series, call: Windows(series)),
    **dict.fromkeys(GIVE_A_LABEL, _position_of_extreme),
    "align": _align,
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
    "resample": lambda series, call: grouping.group_series(series, Call(call.run, [grouping.Grouper(None)], {})),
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
