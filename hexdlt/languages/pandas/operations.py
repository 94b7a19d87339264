"""What the methods of pandas and the functions of NumPy do to a column: which aggregate, mask, or only decide."""

from collections.abc import Sequence

from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import Call
from hexdlt.model.columns import Column
from hexdlt.model.recipes import How
from hexdlt.model.spans import Written
from hexdlt.relational.computing import aggregate, decide, qualify, transform, written_at

REDUCTIONS = "all any count first idxmax idxmin last max mean median min nunique prod quantile sem std sum var".split()

_AGGREGATES = frozenset(REDUCTIONS).union(
    "agg aggregate amax amin average corr corrcoef cov cummax cummin cumprod cumsum kurt kurtosis mode nanmax nanmean "
    "nanmedian nanmin nanpercentile nanstd nansum percentile product size skew unique".split()
)
_COUNTS = frozenset({"count", "nunique", "size"})
_COUNT_TYPE = "int64"
_SAME_AS = {"add": "+", "sub": "-", "subtract": "-", "mul": "*", "multiply": "*", "div": "/", "divide": "/"}
_FIRST_PARAMETERS = {"fillna": "value", "quantile": "q", "rolling": "window", "round": "decimals", "shift": "periods"}
_TYPES = frozenset("bool float32 float64 int8 int16 int32 int64".split())


def in_one_form(call: Call) -> Call:
    """Returns a call with its keywords sorted, and without those that do not change its values."""
    kwargs = {key: call.kwargs[key] for key in sorted(call.kwargs) if key != "inplace"}
    first = _FIRST_PARAMETERS.get(call.name, "")
    return call._replace(args=[kwargs.pop(first)] if first in kwargs and not call.args else call.args, kwargs=kwargs)


def applied(name: str, column: Column, others: Sequence[Column] = ()) -> Column:
    """Applies a method or an operator to a column, which keeps its name."""
    if name in _AGGREGATES:
        return aggregated(name, column, others)
    if name in ("where", "mask") and others:
        return transform(name, [column, decide(others[0]), *others[1:]]).renamed(column.name)
    if name == "rank":
        return transform(name, [decide(column, How.WINDOW), *others]).renamed(column.name)
    return transform(_SAME_AS.get(name, name), [column, *others]).renamed(column.name)


def aggregated(name: str, column: Column, others: Sequence[Column] = ()) -> Column:
    """Applies a function that is known to aggregate, whatever its name."""
    is_count = name in _COUNTS
    return aggregate(name, [column, *others], _COUNT_TYPE if is_count else None, is_count).renamed(column.name)


def row_count(name: str) -> Column:
    return aggregated("size", Column(name))


def over(column: Column, keys: Sequence[Column]) -> Column:
    """Marks a value as computed within each group of `keys`, as a SQL window function is."""
    return qualify("over", column, [decide(key, How.WINDOW) for key in keys])._replace(name=column.name, type=None)


def by_numpy(function: str, arguments: Sequence[Column]) -> Column:
    """Applies a function whose code is not seen, such as `numpy.where`, to its arguments in order."""
    library, _, name = function.rpartition(".")
    if library == "numpy" and name in ("where", "select") and arguments:
        return transform("case", [decide(arguments[0]), *arguments[1:]])
    if library in ("numpy", "statistics") and name in _AGGREGATES - {"size", "unique"} and arguments:
        return aggregate(name, arguments)
    return transform(function, arguments)


def converted_type(dtype: object) -> str | None:
    """Returns the type that `astype` gives, if it is the same in every version of pandas and on every platform."""
    name = getattr(dtype, "name", dtype)
    name = {"float": "float64"}.get(name, name.removeprefix("numpy.")) if isinstance(name, str) else None
    return name if name in _TYPES else None


def with_gaps(column: Column) -> Column:
    """Returns a column to which a join or a concatenation may add missing values, which changes such a type."""
    return column._replace(type=None) if column.type in _TYPES and not column.type.startswith("float") else column


def as_step(run: Machine, column: Column) -> Column:
    """Makes the expression that is being evaluated the column's last step."""
    written = run.written()
    return written_at(column, written and written.in_brief())


def method_call(run: Machine) -> Written | None:
    """Returns the call that is being evaluated without the dataframe that it is called on: `fillna(0)`."""
    written = run.written()
    return written and written._replace(last_link=True)
