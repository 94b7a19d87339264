"""The functions of the `pandas` module."""

from collections.abc import Callable
from functools import partial

from hexdlt.languages.pandas import combining, editing, grouping
from hexdlt.languages.pandas.constructors import CLASSES
from hexdlt.languages.pandas.frame_state import Trail, without
from hexdlt.languages.pandas.methods import METHODS
from hexdlt.languages.pandas.objects import (
    FRAME_METHODS,
    DataFrame,
    Series,
    as_column,
    as_table,
    framed,
    spread_out,
)
from hexdlt.languages.pandas.operations import as_step
from hexdlt.languages.pandas.selecting import named
from hexdlt.languages.python.values import (
    Call,
    Library,
    PureLibrary,
    Value,
    digest_of,
    is_text,
)
from hexdlt.languages.sql.read_options import record_options
from hexdlt.model.columns import Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.placeholders import explain
from hexdlt.relational.computing import mixed, transform
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation

ReadPath = Callable[[str, Derivation], Relation]

_NOT_OPTIONS = ("columns", "filepath_or_buffer", "io", "path_or_buf", "usecols")
_READERS = "read_csv read_excel read_feather read_fwf read_json read_orc read_parquet read_pickle read_table".split()


def _range(call: Call) -> Series:
    trail, name = Trail(call.run), call.get(None, "name")
    return Series(
        as_step(call.run, transform(call.name, [as_column(trail, call.values)])).renamed(name if is_text(name) else ""),
        (),
        trail,
    )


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
    wildcard = (
        Wildcard.fed_by(as_step(call.run, mixed("dummies", encoded.slots))) if len(encoded.slots) == 1 else Wildcard()
    )
    return DataFrame(trail.table([*without(table.slots, encoded.columns), wildcard], table.index))


def _read(read_path: ReadPath, call: Call) -> Value:
    call.run.need_name()
    trail, path = Trail(call.run), call.run.text(call.values[0])
    if not is_text(path := path.partition("?")[0]):
        trail.own.report(*explain(path))
        return DataFrame(trail.table([Wildcard()]))
    table = trail.table(read_path(path, trail.own).slots)
    if keeps_detail():
        given = {key: one for key, one in call.kwargs.items() if key not in _NOT_OPTIONS}
        texts = {key: str(one) if isinstance(one, str | int) else f"#{digest_of(one):x}" for key, one in given.items()}
        record_options(trail.own, texts)
    names = call.kwargs.get("names") or call.kwargs.get("usecols") or call.kwargs.get("columns")
    if isinstance(names, list) and all(map(is_text, names)):
        table = trail.table(named(table, trail, names))
    return DataFrame(table)


def pandas_module(read_path: ReadPath) -> Library:
    """Builds the model of the `pandas` module.

    Args:
        read_path: Returns the columns of the file at a path, and records the read in the derivation it is given.
    """
    return PureLibrary(
        "pandas",
        CLASSES,
        **dict.fromkeys(_READERS, partial(_read, read_path)),
        **dict.fromkeys(("bdate_range", "date_range", "period_range"), _range),
        Grouper=lambda call: grouping.Grouper.of(call, call.get(0, "key"), call.get(None, "freq")),
        NamedAgg=lambda call: (call.get(0, "column"), call.get(1, "aggfunc")),
        concat=lambda call: framed(combining.concat(call)),
        crosstab=grouping.crosstab,
        get_dummies=_dummies,
        melt=_as_function(grouping.melt, "frame"),
        merge=_as_function(combining.merge, "left"),
        merge_asof=_as_function(partial(combining.merge, how="left"), "left"),
        pivot=_as_function(METHODS[FRAME_METHODS]["pivot"], "data"),
        pivot_table=_as_function(METHODS[FRAME_METHODS]["pivot_table"], "data"),
    )
