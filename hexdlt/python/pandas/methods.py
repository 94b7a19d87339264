"""The methods of Series. Importing this gives Series and DataFrame all of theirs."""

import re
from collections.abc import Callable
from copy import copy
from functools import partial

from hexdlt.python.pandas import combining, editing, grouping, selecting
from hexdlt.python.pandas.objects import (
    REDUCTIONS,
    DataFrame,
    Series,
    Windows,
    index_of,
    spread_out,
)
from hexdlt.python.pandas.tables import Trail
from hexdlt.python.values import Call, Model, Native, Value, several, unknown_from
from hexdlt.relation import Column, Relation


def _on_table(method: editing.Method) -> Callable[[Series, Call], Value]:
    """A dataframe's method, for a series that it leaves a series."""

    def apply(series: Series, call: Call) -> Value:
        table = method(series.table(), call)
        return series.through(call) if series.maker else Series(series.column, table.index, table.trail)

    return apply


def _reset_series(series: Series, call: Call) -> Value:
    table = editing.reset_index(
        series.table(call.run.text(call.kwargs["name"]) if "name" in call.kwargs else None), call
    )
    return Series(series.column, table.index, table.trail) if call.kwargs.get("drop") else DataFrame(table)


def _rename_series(series: Series, call: Call) -> Series:
    name = call.get(0, "index")
    return Series(series.column.renamed(name), series.index, series.trail) if isinstance(name, str) else series


def _map_series(series: Series, call: Call) -> Value:
    """Mapping through another series looks values up by its index."""
    result = series.through(call)
    if isinstance(other := call.get(0), Series):
        result.trail.use(other.index)
    return result


def _apply_series(series: Series, call: Call) -> Value:
    function = call.get(0, "func")
    return spread_out(series) if isinstance(function, Native) and function.name == "Series" else series.through(call)


def _extract(series: Series, call: Call) -> Value:
    if call.kwargs.get("expand") is False:
        return series.through(call)
    names = re.findall(r"\(\?P<(\w+)>", call.run.text(call.get(0, "pat")))
    columns = [Column(name, None, series.column.inputs) for name in names]
    return DataFrame(series.trail.table(columns, series.index)) if names else spread_out(series)


def _reduce(series: Series, call: Call) -> Value:
    """One value. With an argument it is another method, such as `str.count`."""
    result = series.through(call)
    if not call.args or isinstance(call.args[0], float):
        result.column, result.index = result.column.renamed(""), ()
    return result


def _position_of_extreme(series: Series, call: Call) -> Series:
    trail = Trail(call.run, series.trail)
    return Series(Column("", None, Relation([*series.index, series.column]).all_inputs()), (), trail)


def _changes(method: Callable[[DataFrame, Call], Value]) -> Callable[[DataFrame], Value]:
    return lambda frame: Native(method.__name__, partial(method, frame), frame)


def _pipe(subject: Model, call: Call) -> Value:
    return call.run.call(call.args[0], [subject, *call.args[1:]], call.kwargs)


FRAME_METHODS: dict[str, editing.Method] = editing.METHODS | {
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
DataFrame.methods |= FRAME_METHODS
DataFrame.hooks |= selecting.HOOKS | {
    **{method.__name__: _changes(method) for method in (editing.insert, editing.pop, editing.update)},
    "pipe": lambda frame: Native("pipe", partial(_pipe, frame), frame),
}
Series.methods |= {
    **dict.fromkeys(
        "copy drop_duplicates dropna head nlargest nsmallest sort_index sort_values tail".split(),
        lambda series, call: copy(series),
    ),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys(
        "add div divide mul multiply sub subtract".split(),
        lambda series, call: series.operate(call.run, "+", [series, *call.values]),
    ),
    **dict.fromkeys(editing.WINDOWS, lambda series, call: Windows(series)),
    **dict.fromkeys(("idxmax", "idxmin"), _position_of_extreme),
    "droplevel": _on_table(editing.drop_level),
    "extract": _extract,
    "get_dummies": lambda series, call: spread_out(series),
    "items": lambda series, call: [several((index_of(series.table()), series))],
    **dict.fromkeys(("describe", "hist", "plot", "to_dict"), lambda series, call: unknown_from([series], "a summary")),
    "apply": _apply_series,
    "groupby": grouping.group_series,
    "map": _map_series,
    "pipe": _pipe,
    "reindex": _on_table(editing.reindex),
    "rename": _rename_series,
    "rename_axis": _on_table(editing.rename_axis),
    "resample": lambda series, call: grouping.group_series(series, Call(call.run, [grouping.Grouper(None)], {})),
    "reset_index": _reset_series,
    "to_frame": lambda series, call: DataFrame(
        series.table(call.run.text(name) if (name := call.get(0, "name")) else None)
    ),
    "unstack": lambda series, call: DataFrame(grouping.unstack(series.table(), call)),
    "value_counts": lambda series, call: grouping.count_values(series.table(), call._replace(args=())),
}
