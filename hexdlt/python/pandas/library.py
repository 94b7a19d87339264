"""The `pandas` module, and the methods of its classes put together."""

import re
from collections.abc import Callable
from functools import partial

from hexdlt.derivation import Derivation
from hexdlt.python.machine import Machine
from hexdlt.python.pandas import combining, editing, grouping, selecting
from hexdlt.python.pandas.objects import (
    DataFrame,
    Row,
    Series,
    as_column,
    as_table,
    framed,
    index_of,
    opaque_frame,
    spread_out,
)
from hexdlt.python.pandas.selecting import named, relabelled
from hexdlt.python.pandas.tables import Table, Trail, shared_index, without
from hexdlt.python.values import Call, Library, Model, Native, Unknown, Value, is_text, several, unknown_from
from hexdlt.relation import Column, Opening, Relation, merge_columns
from hexdlt.text.blanks import explain
from hexdlt.text.secrets import bare_location

ReadPath = Callable[[str, Derivation], Relation]

_READERS = "read_csv read_excel read_feather read_fwf read_json read_orc read_parquet read_pickle read_table".split()
_PIVOT_TABLE = ("values", "index", "columns", "aggfunc")


def _on_table(method: editing.Method) -> Callable[[Series, Call], Value]:
    """A dataframe's method, for a series that it leaves a series."""

    def apply(series: Series, call: Call) -> Value:
        table = method(series.table(), call)
        return Series(series.column, table.index, table.trail)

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
    result = series.call(call)
    if isinstance(other := call.get(0), Series):
        result.trail.use(other.index)
    return result


def _apply_series(series: Series, call: Call) -> Value:
    return spread_out(series) if call.get(0) is _SERIES else series.call(call)


def _extract(series: Series, call: Call) -> Value:
    if call.kwargs.get("expand") is False:
        return series.call(call)
    names = re.findall(r"\(\?P<(\w+)>", call.run.text(call.get(0, "pat")))
    columns = [Column(name, None, series.column.inputs) for name in names]
    return DataFrame(series.trail.table(columns, series.index)) if names else spread_out(series)


def _position_of_extreme(series: Series, call: Call) -> Series:
    trail = Trail(call.run, series.trail)
    return Series(Column("", None, Relation([*series.index, series.column]).all_inputs()), (), trail)


def _changes(method: Callable[[DataFrame, Call], Value]) -> Callable[[DataFrame], Value]:
    return lambda frame: Native(method.__name__, partial(method, frame), frame)


def _pipe(subject: Model, call: Call) -> Value:
    return call.run.call(call.args[0], [subject, *call.args[1:]], call.kwargs)


DataFrame.methods |= editing.METHODS | {
    "groupby": grouping.group_by,
    "join": combining.join,
    "melt": grouping.melt,
    "merge": combining.merge,
    "pivot": partial(grouping.pivot, parameters=("index", "columns", "values")),
    "pivot_table": partial(grouping.pivot, parameters=_PIVOT_TABLE),
    "resample": grouping.resample,
    "unstack": grouping.unstack,
    "value_counts": grouping.count_values,
}
DataFrame.hooks |= selecting.HOOKS | {
    **{method.__name__: _changes(method) for method in (editing.insert, editing.pop, editing.update)},
    "pipe": lambda frame: Native("pipe", partial(_pipe, frame), frame),
}
Series.methods |= {
    **dict.fromkeys(
        "copy drop_duplicates dropna head nlargest nsmallest sort_index sort_values tail".split(),
        lambda series, call: series,
    ),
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
    "rename": _rename_series,
    "rename_axis": _on_table(editing.rename_axis),
    "resample": lambda series, call: grouping.group_series(series, Call(call.run, [grouping.Grouper(None)], {})),
    "reset_index": _reset_series,
    "to_frame": lambda series, call: DataFrame(series.table(call.run.text(call.values[0]) if call.values else None)),
    "unstack": lambda series, call: DataFrame(grouping.unstack(series.table(), call)),
    "value_counts": lambda series, call: grouping.count_values(series.table(), call._replace(args=())),
}


def _new_frame(call: Call) -> Value:
    run, data, names = call.run, call.get(0, "data"), call.get(2, "columns")
    trail = Trail(run)
    if call.kwargs.get("orient") == "index" and isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, DataFrame) and not data.doubtful:
        trail.earlier.append(data.table.trail)
        return DataFrame(trail.table(named(data.table, trail, names) or data.table.slots, data.table.index))
    table = data.table() if isinstance(data, Series) else _from_rows(data, trail)
    if (index := call.get(1, "index")) is not None:
        table = table.trail.table(table.slots, [as_column(table.trail, index)])
    if names is None:
        return DataFrame(table)
    if (
        data is None
        or isinstance(data, dict)
        or (isinstance(data, list) and all(isinstance(run.present(row), dict) for row in data))
    ):
        return DataFrame(editing.METHODS["reindex"](table, Call(run, [], {"columns": names})))
    return DataFrame(relabelled(table, run.iterate(names)))


def _from_rows(data: Value, trail: Trail) -> Table:
    """A dict of columns is read as one row."""
    run = trail.run
    rows = [run.present(row) for row in run.iterate(data)] if isinstance(data, list) else [] if data is None else [data]
    groups: dict[Value, list[Column]] = {}
    for row in rows:
        if isinstance(row, Row):
            row = (
                {one.name: Series(one, (), row.table.trail) for one in row.table.relation.columns}
                if row.table.relation.complete
                else unknown_from([row], "a row")
            )
        if type(row) is Unknown or (isinstance(row, Model) and not isinstance(row, Series)):
            return opaque_frame(run, unknown_from([data], "the data of this dataframe")).table
        cells = row if isinstance(row, dict) else dict(enumerate(row if isinstance(row, list | tuple) else [row]))
        for label, value in cells.items():
            groups.setdefault(label, []).append(as_column(trail, value))
    series = [one.table() for one in (data.values() if isinstance(data, dict) else ()) if isinstance(one, Series)]
    slots = [selecting.renamed(trail, merge_columns(group), label) for label, group in groups.items()]
    return trail.table(slots, shared_index(series))


def _new_series(call: Call) -> Series | Row:
    trail, data, name = Trail(call.run), call.get(0, "data"), call.get(3, "name")
    if isinstance(data, dict) and all(map(is_text, data)) and unknown_from([data], "").sources:
        # A record, as functions return to make several columns at once.
        return Row(_from_rows(data, trail))
    return Series(as_column(trail, data).renamed(name if is_text(name) else ""), (), trail)


class _Class(Native):
    def admits(self, value: Value) -> bool | None:
        return (
            value.name == self.name
            if isinstance(value, DataFrame | Series) and not getattr(value, "doubtful", False)
            else None
        )

    def attribute(self, run: Machine, name: str) -> Value:
        return self if name in ("from_records", "from_dict") else NotImplemented


_SERIES = _Class("Series", _new_series)


def _as_function(method: editing.Method, keyword: str) -> Callable[[Call], Value]:
    def apply(call: Call) -> Value:
        return framed(method(as_table(call.run, call.get(0, keyword)), call._replace(args=call.args[1:])))

    return apply


def _dummies(call: Call) -> Value:
    data = call.get(0, "data")
    if isinstance(data, Series):
        return spread_out(data)
    table = as_table(call.run, data)
    trail = table.step()
    encoded = Relation(named(table, trail, call.kwargs["columns"]))
    opening = Opening.fed_by(encoded.all_inputs() if len(encoded.slots) == 1 else ())
    return DataFrame(trail.table([*without(table.slots, encoded.columns), opening], table.index))


def _read(read_path: ReadPath, call: Call) -> Value:
    trail, path = Trail(call.run), call.run.text(call.values[0])
    if not is_text(path):
        trail.own.report(*explain(path))
        return DataFrame(trail.table([Opening()]))
    table = trail.table(read_path(bare_location(path), trail.own).slots)
    names = call.kwargs.get("names") or call.kwargs.get("usecols") or call.kwargs.get("columns")
    if isinstance(names, list) and all(map(is_text, names)):
        table = trail.table(named(table, trail, names))
    return DataFrame(table)


def pandas_module(read_path: ReadPath) -> Library:
    return Library(
        "pandas",
        {"DataFrame": _Class("DataFrame", _new_frame), "Series": _SERIES},
        **dict.fromkeys(_READERS, partial(_read, read_path)),
        Grouper=lambda call: grouping.Grouper(call.get(0, "key")),
        NamedAgg=lambda call: (call.get(0, "column"), call.get(1, "aggfunc")),
        concat=lambda call: framed(combining.concat(call)),
        crosstab=grouping.crosstab,
        get_dummies=_dummies,
        melt=_as_function(grouping.melt, "frame"),
        merge=_as_function(combining.merge, "left"),
        merge_asof=_as_function(partial(combining.merge, how="left"), "left"),
        pivot=_as_function(DataFrame.methods["pivot"], "data"),
        pivot_table=_as_function(DataFrame.methods["pivot_table"], "data"),
    )
