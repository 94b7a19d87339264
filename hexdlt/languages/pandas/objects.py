"""The models of DataFrame, Series and Index. Most of their methods live in the other modules of this package."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

from hexdlt.languages.pandas.frame_state import Table, Trail, computed, label_of, renamed_levels, widened
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.user_functions import Function, Partial
from hexdlt.languages.python.values import (
    OUR_FAULT,
    UNLISTED,
    WOULD_RAISE,
    Call,
    Model,
    Native,
    Unknown,
    Value,
    is_gap,
    is_text,
    several,
    sources_of,
    unknown_from,
    within,
)
from hexdlt.model.columns import Column, Ref, Wildcard
from hexdlt.model.findings import Code
from hexdlt.relational.relation import Relation

_KEEPS_SERIES = re.compile(r"numpy\.|math\.|pandas\.(to_|q?cut|is|not)|\w+\(\)")
_STACKS = re.compile(r"numpy\.(array|asarray|column_stack|stack|vstack)")
UFUNCS = re.compile(r"numpy\.(abs|ceil|exp|floor|log|log10|log1p|log2|round|sign|sqrt|square)")
REDUCTIONS = "all any count first idxmax idxmin last max mean median min nunique prod quantile sem std sum var".split()
ACROSS = frozenset([*REDUCTIONS, "rename_axis", "reset_index", "to_frame"])
"""The methods that treat a row as a series, and so put all of its values into one column."""

SERIES_METHODS = "Series"
FRAME_METHODS = "DataFrame"
"""The key of the dataframe methods. A `Table` that a method returns is a new dataframe, unless `inplace=True`."""
FRAME_HOOKS = "DataFrame's subscripts, and attributes that are no methods"


class Series(Model):
    """A pandas series, or a single value that was computed from columns."""

    name = "Series"
    holds_data = True

    def __init__(self, column: Column, index: Sequence[Column], trail: Trail) -> None:
        self.column = column
        self.index = index
        self.trail = trail
        self.maker: str | None = None
        """The unseen function that made this value. It counts as a UDF if used as a column, but may be a dataframe."""
        self.parts: Sequence[Value] = ()
        """The individual values that the series was built from, as in `pd.Series([low, high])`."""
        self.fields: Value = None
        """If each element is a tuple or dict: a tuple or dict of that shape, with a series for each field."""
        self.is_list = False
        """Whether this is a list or array, as from `tolist()`, whose fields `pd.DataFrame` turns into columns."""
        self.is_entry = False
        """Whether this is one row's value, as in `row["a"]`, so that its `len` derives from the column."""

    @property
    def is_one_value(self) -> bool:
        return not (self.column.name or self.index)

    def table(self, name: str | None = None) -> Table:
        if self.maker:
            return Trail(self.trail.run, self.trail).unknown(self.maker)
        return Table([self.column.renamed(name or self.column.name or "0")], self.index, self.trail)

    def attribute(self, run: Machine, name: str) -> Value:
        if method := run.methods[SERIES_METHODS].get(name):
            return Native(name, partial(self._invoke, method), self)
        if name in ("index", "keys"):
            return Index(self.table(), lambda levels: setattr(self, "index", levels))
        if name in ("shape", "size"):
            return self.length(run)
        if name == "str" and self.fields:
            return self.fields
        if name == "name":
            return self.column.name or Unknown("the name of a series")
        if name in ("values", "to_list", "to_numpy", "tolist", "unique"):
            bare = self.derived(run, [])
            bare.index, bare.is_list = (), True
            bare.fields, bare.parts = self.fields, () if name == "unique" else self.parts
            return bare
        return self if name in ("loc", "iloc", "at", "iat", "str", "dt", "cat") else self.derived(run, [])

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        if name == "name" and (value is None or is_text(value)):
            self.column = self.column.renamed(value or "")
        elif name == "index":
            self.trail = Trail(run, self.trail)
            self.index = as_index(self.trail, value)

    def call(self, call: Call) -> Value:
        """Handles a call to an unmodelled method, which `attribute` could not tell from a property."""
        return self.through(call) if call.values or not (self.fields or self.parts) else self

    def through(self, call: Call) -> Value:
        """Models a method whose result derives from this series and from all of the call's arguments."""
        run = call.run
        result = self.derived(run, [run.call(one, [self]) if is_function(one) else one for one in call.values])
        return result if call.kwargs.get("expand") is not True else spread_out(result)

    def item(self, run: Machine, key: Value) -> Value:
        if type(key) is int and (self.fields or self.parts) and not any(map(is_gap, self.parts)):
            return self.fields or self.parts[key]
        if isinstance(self.fields, tuple) and isinstance(key, tuple) and type(key[-1]) is int:
            return self.fields[key[-1]].item(run, key[0])
        trail = Trail(run, self.trail)
        trail.use([as_column(trail, key)])
        picked = Series(self.column, self.index, trail)
        picked.fields, picked.is_entry = None if isinstance(key, tuple) else self.fields, self.is_entry
        return picked

    def items(self, run: Machine) -> list[Value] | None:
        return [several(self.fields)] if self.fields else list(self.parts) or None

    def set_item(self, run: Machine, key: Value, value: Value) -> None:
        # Safe in place: all references mean this same series, and a path that skips this only gains inputs.
        self.become(self.derived(run, [key, value]))

    def become(self, changed: "Series") -> None:
        vars(self).update(vars(changed))

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        if any(isinstance(one, HasTable) for one in operands):
            return NotImplemented
        # pandas keeps the name only if all of the series share it.
        columns = [one for one in operands if isinstance(one, Series) and not one.is_one_value] or [self]
        result = columns[0].derived(run, operands)
        if len({one.column.name for one in columns}) > 1:
            result.column = result.column.renamed("")
        result.index = widened(result.index, (one.index for one in columns[1:]))
        return result

    def length(self, run: Machine) -> Value:
        return self.derived(run, []) if self.is_entry else Series(Column(""), (), self.trail)

    def merged(self, other: Model) -> "Series | None":
        return self.derived(self.trail.run, [other]) if isinstance(other, Series) else None

    def either(self, decision: Hashable, other: Model) -> "Series | None":
        """Merges two paths' series. As in a CASE, the tested columns are inputs. Records are left unmerged."""
        if self.parts or self.fields or not isinstance(other, Series):
            return None
        return self.derived(self.trail.run, [other, *(one for one in sources_of(decision) if isinstance(one, Series))])

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        """Treats unseen code that is given only series as a UDF, whose result derives from those series."""
        if not all(isinstance(source, Series) for source in result.sources):
            return NotImplemented
        series = self.derived(run, result.sources)
        series.maker = series.maker if _KEEPS_SERIES.match(result.name) else result.name
        given = run.given[0] if len(run.given) == 1 and _STACKS.fullmatch(result.name) else None
        if isinstance(given, list | tuple) and all(isinstance(one, Series) for one in given):
            setattr(series, "fields" if result.name == "numpy.column_stack" else "parts", tuple(given))
            series.is_list = True
        return series

    def derived(self, run: Machine, others: Iterable[Value]) -> "Series":
        trail = Trail(run, self.trail)
        inputs = self.column.inputs | as_column(trail, list(others)).inputs
        series = Series(Column(self.column.name, None, inputs), self.index, trail)
        series.maker, series.is_entry = self.maker, self.is_entry
        return series

    def _invoke(self, method: Callable[["Series", Call], Value], call: Call) -> Value:
        result = method(self, call)
        if call.kwargs.get("inplace") is True and isinstance(result, Series):
            return self.become(result)
        return result


class Index(Series):
    """Models `df.index`. Renaming its levels in place changes the owning dataframe or series, through `replace`."""

    def __init__(self, table: Table, replace: Callable[[Sequence[Column]], None]) -> None:
        super().__init__(index_of(table).column, table.index, table.trail)
        self._table = table
        self._replace = replace

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("rename", "set_names"):
            return Native(name, self._rename, self)
        return Native(name, self._level, self) if name == "get_level_values" else super().attribute(run, name)

    def _rename(self, call: Call) -> Value:
        names = call.values[0]
        if "level" in call.kwargs:
            names = {level_of(self._table, self.trail, call.kwargs["level"]).name: names}
        levels = renamed_levels(call.run, self.index, names)
        if call.kwargs.get("inplace") is True:
            return self._replace(levels)
        return Index(self.trail.table((), levels), lambda levels: None)

    def _level(self, call: Call) -> Series:
        trail = self._table.step()
        return Series(level_of(self._table, trail, call.get(0, "level")), self.index, trail)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        if name in ("name", "names"):
            self._replace(renamed_levels(run, self.index, value))


class Unlisted(Series):
    """Models `df.x` or `row.x` where a wildcard could hold `x`. It counts as a column unless it is called."""

    def __init__(self, series: Series, method: Model) -> None:
        super().__init__(series.column, series.index, series.trail)
        self._method = method

    def call(self, call: Call) -> Value:
        return self._method.call(call)


class HasTable(Model):
    """The base class of dataframes and their rows, both of which hold a `Table`."""

    holds_data = True

    @property
    def table(self) -> Table:
        raise NotImplementedError


class DataFrame(HasTable):
    name = "DataFrame"

    def __init__(self, table: Table, doubtful: bool = False) -> None:
        self.run = table.trail.run
        self._state: dict[str, Value] = self.run.new({"table": table})
        self.doubtful = doubtful
        """Whether this may be no dataframe at all, such as a chart from unseen code. Using it as one clears this."""
        self.when_confirmed: Callable[[], object] | None = None

    @property
    def table(self) -> Table:
        table: Table = self.run.now(self._state["table"])
        if not self.run.assumed:
            self._state["table"] = table
        return table

    def change(self, table: Table) -> None:
        self.run.store(self._state, "table", table)

    def confirmed(self) -> Table:
        if self.doubtful:
            self.doubtful = False
            if self.when_confirmed:
                self.when_confirmed()
        return self.table

    def attribute(self, run: Machine, name: str) -> Value:
        if (modelled := run.methods[FRAME_METHODS].get(name)) and not (self.doubtful and name in _COMMON_METHODS):
            return Native(name, partial(self._method, modelled), self)
        if hook := run.methods[FRAME_HOOKS].get(name):
            return hook(self)
        relation, method = self.table.relation, _Unmodelled(self, name)
        if name in PANDAS_NAMES or not (relation.find(name) or (relation.holders(name) and not self.doubtful)):
            return method
        column = self.item(run, name)
        return column if relation.find(name) or not isinstance(column, Series) else Unlisted(column, method)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        run.spread([value], lambda one: run.methods[FRAME_HOOKS]["set attribute"](self, name, one[0]))

    def item(self, run: Machine, key: Value) -> Value:
        return run.methods[FRAME_HOOKS]["get item"](self, key)

    def set_item(self, run: Machine, key: Value, value: Value) -> None:
        run.methods[FRAME_HOOKS]["set item"](self, key, value)

    def call(self, call: Call) -> Value:
        return call.run.opaque(Unknown("a call"), [self, *call.values])

    def items(self, run: Machine) -> list[Value] | None:
        return None if self.doubtful else labels(self.table)

    def length(self, run: Machine) -> Value:
        return Series(Column(""), (), self.table.trail)

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        return NotImplemented if self.doubtful else DataFrame(aligned(self.table, operands))

    def merged(self, other: Model) -> "DataFrame | None":
        if isinstance(other, DataFrame) and (table := self.table.merged(other.table)):
            return DataFrame(table, self.doubtful and other.doubtful)
        return None

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        is_elementwise = UFUNCS.fullmatch(result.name) and not self.doubtful
        return DataFrame(elementwise(self.table, [])) if is_elementwise else opaque_frame(run, result)

    def _method(self, method: Callable[[Table, Call], Value], call: Call) -> Value:
        in_place = call.kwargs.get("inplace", False)
        try:
            result = method(self.confirmed(), call)
        except WOULD_RAISE:
            result = NotImplemented
        except OUR_FAULT as error:
            result = call.run.after_defect(error)
        if in_place is False:
            return framed(result)
        changed = result if isinstance(result, Table) else self.table.step().unknown("this change in place")
        return call.run.branch(in_place, lambda: self.change(changed), lambda: DataFrame(changed))


class Styled(DataFrame):
    """Models `df.style`, which keeps the same columns whatever formatting is applied."""

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self)


class Windows(Model):
    """Models `rolling`, `expanding` and `ewm`. An aggregate over them has the shape of the series or dataframe."""

    name = "a window"
    holds_data = True

    def __init__(self, subject: Series | DataFrame) -> None:
        self._subject = subject
        self.trail = trail_of(subject)

    def item(self, run: Machine, key: Value) -> Value:
        return Windows(self._subject.item(run, key))

    def attribute(self, run: Machine, name: str) -> Value:
        if isinstance(subject := self._subject, Series):
            return Native(name, subject.through)
        if name in (*REDUCTIONS, "apply"):
            return Native(name, lambda call: DataFrame(elementwise(subject.table, [])))
        column = subject.attribute(run, name)
        return Windows(column) if isinstance(column, Series) else NotImplemented

    def call(self, call: Call) -> Value:
        return self._subject.call(call)


class _Unmodelled(Model):
    """An attribute of a dataframe that is not modelled, such as `plot` or `T`."""

    holds_data = True

    def __init__(self, frame: DataFrame, name: str) -> None:
        self.name = name
        self.frame = frame

    def attribute(self, run: Machine, name: str) -> Value:
        return opaque_frame(run, unknown_from([self.frame], self.name)).attribute(run, name)

    def item(self, run: Machine, key: Value) -> Value:
        return opaque_frame(run, unknown_from([self.frame, key], self.name))

    def call(self, call: Call) -> Value:
        result = opaque_frame(
            call.run, Unknown(f"{self.name}()", sources=unknown_from([self, *call.values], "").sources)
        )
        if call.kwargs.get("inplace", False) is not False:
            self.frame.change(result.table)
        return result

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        return opaque_frame(run, result)


PANDAS_NAMES = frozenset(
    "T attrs axes describe dtypes empty flags hist iloc items keys loc ndim plot shape size sparse "
    "to_json to_list to_numpy tolist".split()
)
"""Names of pandas' own attributes, which must not be mistaken for columns that a wildcard could hold."""
_COMMON_METHODS = frozenset(
    "apply copy count filter get insert join map mean pop replace sample sum transform update".split()
)
"""Method names that other types have too, so a call does not prove that a `doubtful` value is a dataframe."""


def is_function(value: Value) -> bool:
    return isinstance(value, Function | Partial)


def entry(column: Column, trail: Trail) -> Series:
    """Returns a series that stands for one row's value in the column."""
    series = Series(column, (), trail)
    series.is_entry = True
    return series


def labels(table: Table) -> list[Value]:
    return [label_of(slot.name) if isinstance(slot, Column) else several(UNLISTED) for slot in table.slots]


def index_of(table: Table) -> Series:
    inputs = Relation(table.index).all_inputs()
    return Series(table.index[0] if len(table.index) == 1 else Column("", None, inputs), table.index, table.trail)


def level_of(table: Table, trail: Trail, level: Value) -> Column:
    """Looks up a level of the index by position or by name."""
    return table.index[level] if type(level) is int else trail.column(trail.table((), table.index), level)


def trail_of(value: Value) -> Trail | None:
    if isinstance(value, _Unmodelled):
        value = value.frame
    if isinstance(value, HasTable):
        return value.table.trail
    trail: Trail | None = getattr(value, "trail", None) if isinstance(value, Model) else None
    return trail


def as_column(trail: Trail, value: Value) -> Column:
    """Returns a column with the inputs of any value, and links `trail` to the steps that made the value."""
    if isinstance(value, Series):
        trail.earlier.append(value.trail)
        return value.column
    inputs: set[Ref] = set()
    formatted = [trail.run.data_in(one) for one in within([value]) if isinstance(one, str)]
    for source in sources_of([value, formatted]):
        if (earlier := trail_of(source)) is None:
            continue
        trail.earlier.append(earlier)
        if isinstance(source, Series):
            inputs |= source.column.inputs
        elif isinstance(source, DataFrame) and _is_one_column(source.table):
            inputs.update(source.table.slots[0].inputs)
        else:
            message = "A value is taken from a whole dataframe, and could be any of its columns. Select those first."
            trail.own.report(Code.UNKNOWN_COLUMNS, message)
    return Column("", None, frozenset(inputs))


def as_index(trail: Trail, value: Value) -> Sequence[Column]:
    column = as_column(trail, value)
    return value.index if isinstance(value, Index) and value.index else [column]


def _is_one_column(table: Table) -> bool:
    """Whether the table has one column, or only unknown columns that share their inputs, as a pivot's do."""
    return len(table.slots) == 1 and not any(wildcard.nodes for wildcard in table.relation.wildcards)


def as_table(run: Machine, value: Value) -> Table:
    """Returns the table of a value that is used as a dataframe. Anything but a dataframe or series has a wildcard."""
    if isinstance(value, DataFrame):
        return value.confirmed()
    return value.table() if isinstance(value, Series) else opaque_frame(run, unknown_from([value], "this value")).table


def framed(result: Value) -> Value:
    return DataFrame(result) if isinstance(result, Table) else result


def spread_parts(trail: Trail, parts: Sequence[Value]) -> list[Column]:
    """Returns one column for each value, named by its position."""
    return [as_column(trail, part).renamed(str(at)) for at, part in enumerate(parts)]


def opaque_frame(run: Machine, result: Unknown) -> DataFrame:
    """Returns a dataframe of unknown columns for unseen code's result. It still depends on the data that went in."""
    trails = [trail for source in result.sources if (trail := trail_of(source))]
    return DataFrame(Trail(run, *trails).unknown(result.name), doubtful=True)


def spread_out(series: Series) -> DataFrame:
    """Returns a dataframe whose columns all derive from the series and are named by the data, as in `get_dummies`."""
    return DataFrame(series.trail.table([Wildcard.fed_by(series.column.inputs)], series.index))


def aligned(table: Table, operands: Sequence[Value]) -> Table:
    """Models arithmetic between dataframes, which gives the columns of them all, sorted by name if they differ."""
    others = [one.table for one in operands if isinstance(one, DataFrame) and one.table is not table]
    extra = [column for other in others for column in other.relation.columns if not table.relation.get(column.name)]
    if extra and table.relation.complete:
        ordered = sorted([*table.relation.columns, *extra], key=lambda column: column.name)
        table = table.step().table(ordered, table.index)
    table = elementwise(table, operands)
    return table.trail.table(table.slots, widened(table.index, (other.index for other in others)))


def elementwise(table: Table, operands: Iterable[Value]) -> Table:
    """Derives each column from itself, from the same-named column of other dataframes, and from any series operand."""
    frames = [one.table for one in operands if isinstance(one, HasTable) and one.table is not table]
    trail = table.step(*frames)
    shared = as_column(trail, [one for one in operands if not isinstance(one, HasTable)])

    def namesakes(name: str) -> list[Column]:
        return [found for frame in frames if (found := frame.relation.get(name))]

    slots = [
        computed(slot, shared, *namesakes(slot.name))
        if isinstance(slot, Column)
        else Wildcard()
        if frames
        else computed(slot, shared)
        for slot in table.slots
    ]
    return trail.table(slots, table.index)
