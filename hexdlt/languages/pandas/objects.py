"""The models of DataFrame, Series and Index. Most of their methods live in the other modules of this package."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from functools import partial, reduce

from hexdlt.languages.pandas.frame_state import Table, Trail, computed, label_of, renamed_levels, widened
from hexdlt.languages.pandas.operations import (
    REDUCTIONS,
    applied,
    as_step,
    by_numpy,
    in_one_form,
    row_count,
)
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.skimming import Bearing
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
    data_tested_by,
    digest_of,
    is_gap,
    is_text,
    is_vague,
    several,
    sources_of,
    unknown_from,
    within,
)
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect
from hexdlt.model.spans import Span
from hexdlt.relational.computing import constant, decide, either, masked_by, mixed, passing, qualify, setting, transform

_KEEPS_SERIES = re.compile(r"numpy\.|math\.|pandas\.(to_|q?cut|is|not)|\w+\(\)")
_STACKS = re.compile(r"numpy\.(array|asarray|column_stack|stack|vstack)")
UFUNCS = re.compile(r"numpy\.(abs|ceil|exp|floor|log|log10|log1p|log2|round|sign|sqrt|square)")
ACROSS = frozenset([*REDUCTIONS, "rename_axis", "reset_index", "to_frame"])
"""The methods that treat a row as a series, and so put all of its values into one column."""

SERIES_METHODS = "Series"
FRAME_METHODS = "DataFrame"
"""The key of the dataframe methods. A `Table` that a method returns is a new dataframe, unless `inplace=True`."""
FRAME_HOOKS = "DataFrame's subscripts, and attributes that are no methods"


class Series(Model):
    """A pandas series, or a single value that was computed from columns."""

    bearing = Bearing.VALUES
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
        self.by_label: dict[Value, Value] = {}
        """The constants that the series was built from, as in `pd.Series({"low": 0, "high": 9})`."""
        self.fields: Value = None
        """If each element is a tuple or dict: a tuple or dict of that shape, with a series for each field."""
        self.is_list = False
        """Whether this is a list or array, as from `tolist()`, whose fields `pd.DataFrame` turns into columns."""
        self.is_entry = False
        """Whether this is one row's value, as in `row["a"]`, so that its `len` derives from the column."""
        self.is_accessor = False
        """Whether this is `s.str`, whose subscripts and `count` work on each value."""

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
            bare = self.holding(run, self.column)
            if name == "unique":
                bare.trail.decide_rows(Call(run, [], {}, name))
            bare.index, bare.is_list = (), True
            bare.fields, bare.parts = self.fields, () if name == "unique" else self.parts
            return bare
        if name == "str":
            texts = copy(self)
            texts.is_accessor = True
            return texts
        return self if name in ("loc", "iloc", "at", "iat", "dt", "cat") else self.derived(run, name)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        if name == "name" and (value is None or is_text(value)):
            self.column = self.column.renamed(value or "")
        elif name == "index":
            self.trail = Trail(run, self.trail)
            self.index = as_index(self.trail, value)

    def call(self, call: Call) -> Value:
        """Handles a call to an unmodelled method, which `attribute` could not tell from a property."""
        call.run.risk(self, *call.values)
        if call.values:
            return self.through(call._replace(name="call"))
        if self.fields or self.parts:
            return self
        # The step is the call, `s.str.lower()`, and not the attribute before it.
        term = self.column.term
        return self.holding(
            call.run, as_step(call.run, self.column) if term.written and not self.is_list else self.column
        )

    def through(self, call: Call) -> Value:
        """Models a method whose result derives from this series and from all of the call's arguments."""
        run, call = call.run, in_one_form(call)
        given = [run.call(one, [self]) if is_function(one) else one for one in call.values]
        result = self.derived(run, call.name, [*given, *[list(call.kwargs)] * bool(call.kwargs)])
        return result if call.kwargs.get("expand") is not True else spread_out(result)

    def item(self, run: Machine, key: Value) -> Value:
        if type(key) is int and (self.fields or self.parts) and not any(map(is_gap, self.parts)):
            return self.fields or self.parts[key]
        if isinstance(self.fields, tuple) and isinstance(key, tuple) and type(key[-1]) is int:
            return self.fields[key[-1]].item(run, key[0])
        trail = Trail(run, self.trail)
        column = self.column
        if self.is_entry or self.is_accessor:
            # `text[:3]` and `s.str[0]` take a part of each value, and not some of the rows.
            trail.use([part := as_column(trail, key)])
            column = as_step(run, applied("item", column, [setting(part.term.digest)]))
        else:
            pick_rows(trail, key)
        picked = Series(column, self.index, trail)
        picked.fields, picked.is_entry = None if isinstance(key, tuple) else self.fields, self.is_entry
        return picked

    def items(self, run: Machine) -> list[Value] | None:
        return [several(self.fields)] if self.fields else list(self.parts) or None

    def set_item(self, run: Machine, key: Value, value: Value) -> None:
        # Safe in place: all references mean this same series, and a path that skips this only gains inputs.
        self.become(self.derived(run, "mask", [key, value]))

    def become(self, changed: "Series") -> None:
        vars(self).update(vars(changed))

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        if any(isinstance(one, HasTable) for one in operands):
            return NotImplemented
        # pandas keeps the name only if all of the series share it.
        columns = [one for one in operands if isinstance(one, Series) and not one.is_one_value] or [self]
        result = columns[0].holding(run, self.column)
        first, *rest = (as_column(result.trail, one) for one in operands)
        name = columns[0].column.name if len({one.column.name for one in columns}) == 1 else ""
        result.column = as_step(run, applied(sign, first, rest).renamed(name))
        result.index = widened(result.index, (one.index for one in columns[1:]))
        return result

    def length(self, run: Machine) -> Value:
        return self.derived(run, "len") if self.is_entry else Series(as_step(run, row_count("")), (), self.trail)

    def merged(self, other: Model) -> "Series | None":
        return self._or(other, []) if isinstance(other, Series) else None

    def either(self, decision: Hashable, other: Model) -> "Series | None":
        """Merges two paths' series. As in a CASE, the tested columns are inputs. Records are left unmerged."""
        if self.parts or self.fields or self.by_label or not isinstance(other, Series):
            return None
        return self._or(other, [one for one in sources_of(data_tested_by(decision)) if isinstance(one, Series)])

    def _or(self, other: "Series", tested: Sequence["Series"]) -> "Series":
        result = self.holding(self.trail.run, self.column)
        theirs, tests = as_column(result.trail, other), [decide(as_column(result.trail, one)) for one in tested]
        column = transform("case", [*tests, self.column, theirs]) if tests else either([self.column, theirs])
        result.column = column.renamed(self.column.name)
        return result

    def digest(self) -> int:
        return self.column.term.digest

    def origins(self) -> frozenset[object]:
        return frozenset(self.column.inputs)

    def masked_by(self, name: str) -> "Series":
        masked = copy(self)
        masked.column = masked_by(name, self.column)
        return masked

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        """Treats unseen code that is given only series as a UDF, whose result derives from those series."""
        if not all(isinstance(source, Series) for source in result.sources):
            return NotImplemented
        series = self.holding(run, self.column)
        # A method of an unknown object, such as a model's `predict`, also depends on the data in that object.
        passed = set(map(id, sources_of(list(run.given))))
        held = [source for source in result.sources if id(source) not in passed]
        arguments = [as_column(series.trail, one) for one in (*run.given, *held)]
        column = qualify("call", by_numpy(result.name, arguments), [setting(result.digest)])
        series.column = as_step(run, column.renamed(self.column.name))
        series.maker = series.maker if _KEEPS_SERIES.match(result.name) else result.name
        given = run.given[0] if len(run.given) == 1 and _STACKS.fullmatch(result.name) else None
        if isinstance(given, list | tuple) and all(isinstance(one, Series) for one in given):
            setattr(series, "fields" if result.name == "numpy.column_stack" else "parts", tuple(given))
            series.is_list = True
        return series

    def derived(self, run: Machine, method: str, arguments: Iterable[Value] = ()) -> "Series":
        """Returns the series that a method gives, as one more step."""
        series = self.holding(run, self.column)
        others = [as_column(series.trail, one) for one in arguments]
        method = f"str.{method}" if self.is_accessor or (self.is_entry and method in ("count", "size")) else method
        series.column = as_step(run, applied(method, self.column, others))
        return series

    def holding(self, run: Machine, column: Column) -> "Series":
        """Returns a series with the same rows, and with other values."""
        series = Series(column, self.index, Trail(run, self.trail))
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
    """Models `df.x` or `row.x` where `x` is not a listed column. It counts as a column unless it is called."""

    def __init__(self, series: Series, method: Model) -> None:
        super().__init__(series.column, series.index, series.trail)
        self._method = method

    def call(self, call: Call) -> Value:
        return self._method.call(call)


class HasTable(Model):
    """The base class of dataframes and their rows, both of which hold a `Table`."""

    bearing = Bearing.FRAMES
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
        may_be_column = not self.doubtful and (relation.holders(name) or not _ADDED_BY_OTHERS.fullmatch(name))
        if name in PANDAS_NAMES or not (relation.find(name) or may_be_column):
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
        return Series(as_step(run, row_count("")), (), self.table.trail)

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        return NotImplemented if self.doubtful else DataFrame(aligned(self.table, sign, operands))

    def merged(self, other: Model) -> "DataFrame | None":
        if isinstance(other, DataFrame) and (table := self.table.merged(other.table)):
            return DataFrame(table, self.doubtful and other.doubtful)
        return None

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        is_elementwise = UFUNCS.fullmatch(result.name) and not self.doubtful
        return DataFrame(elementwise(self.table, result.name, [])) if is_elementwise else opaque_frame(run, result)

    def _method(self, method: Callable[[Table, Call], Value], call: Call) -> Value:
        in_place = call.kwargs.get("inplace", False)
        call = call._replace(kwargs={key: value for key, value in call.kwargs.items() if key != "inplace"})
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


class _Unmodelled(Model):
    """An attribute of a dataframe that is not modelled, such as `plot` or `T`."""

    bearing = Bearing.FRAMES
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
_ADDED_BY_OTHERS = re.compile(r"_.*|crs|cx|geometry|hvplot|plot_bokeh|spatial|stb|swifter|ta")
"""Private attributes and well-known accessors. Any other name that is not called is a column, even if it is missing."""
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
    return Series(table.index[0] if len(table.index) == 1 else mixed("index", table.index), table.index, table.trail)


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
    """Returns any value as a column, and links `trail` to the steps that made the value."""
    if isinstance(value, Series):
        return _of_series(trail, value)
    run, held = trail.run, within([value])
    if len(held) == 1 and isinstance(held[0], Series):
        return _of_series(trail, held[0]).renamed("")
    operands = []
    for part in (run.data_in(one) if isinstance(one, str) and is_vague(one) else one for one in held):
        sources = part.sources if type(part) is Unknown else [part]
        columns = [column for source in sources if (column := _of_source(trail, source)) is not None]
        if type(part) is Unknown and columns:
            made = transform("value", columns)
            columns = [reduce(passing, part.steps, decide(made) if part.is_test else made)]
        operands += columns
    fixed = setting(digest_of(value))
    return transform("value", [*operands, fixed]) if operands else fixed


def _of_source(trail: Trail, source: Value) -> Column | None:
    if isinstance(source, Series):
        return _of_series(trail, source)
    if (earlier := trail_of(source)) is None:
        return None
    trail.earlier.append(earlier)
    if isinstance(source, DataFrame) and _is_one_column(source.table):
        return mixed("value", source.table.slots)
    message = "A value is taken from a whole dataframe, and could be any of its columns. Select those first."
    trail.own.report(Code.UNKNOWN_COLUMNS, message)
    return None


def _of_series(trail: Trail, series: Series) -> Column:
    """Returns a series as an operand. A filter that picked its rows, but not those of the result, is a step of it.

    df["share"] = df.price / df[df.paid].price.sum()    # df keeps all its rows
    """
    column, rows = series.column, series.trail.rows
    if not trail.earlier:
        trail.take_rows(rows)
    trail.earlier.append(series.trail)
    conditions = list(rows.beyond(trail.rows)) if rows and rows is not trail.rows else []
    if not conditions:
        return column
    picked = [passing(setting(one.digest), Span.of(one.text, one.file, one.line)) for one in conditions]
    return qualify("of other rows", column, picked).renamed(column.name)


def pick_rows(trail: Trail, key: Value) -> None:
    """Records the rows that a subscript picks, which may be a mask, a slice, a label or a position."""
    column = as_column(trail, key)
    if column.inputs or isinstance(key, Series):
        trail.restrict(Effect.FILTER, [column.renamed("") if column.term.written else column])
    elif key != slice(None):
        bounds = [key.start, key.stop, *[key.step] * (key.step is not None)] if isinstance(key, slice) else [key]
        trail.limit(f"[{':'.join('' if one is None else as_written(trail.run.text(one)) for one in bounds)}]")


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
    return DataFrame(series.trail.table([Wildcard.fed_by(transform("spread", [series.column]))], series.index))


def aligned(table: Table, method: str, operands: Sequence[Value]) -> Table:
    """Models arithmetic between dataframes, which gives the columns of them all, sorted by name if they differ."""
    others = [one.table for one in operands if isinstance(one, DataFrame) and one.table is not table]
    extra = [column for other in others for column in other.relation.columns if not table.relation.get(column.name)]
    if extra and table.relation.complete:
        ordered = sorted([*table.relation.columns, *extra], key=lambda column: column.name)
        table = table.step().table(ordered, table.index)
    table = elementwise(table, method, operands)
    return table.trail.table(table.slots, widened(table.index, (other.index for other in others)))


def elementwise(table: Table, method: str, operands: Iterable[Value]) -> Table:
    """Derives each column from itself, from the same-named column of other dataframes, and from any series operand."""
    frames = [one.table for one in operands if isinstance(one, HasTable) and one.table is not table]
    trail = table.step(*frames)
    trail.rows = table.trail.rows
    given = [one.table if isinstance(one, HasTable) else as_column(trail, one) for one in operands]

    def arguments(name: str | None) -> list[Column]:
        found = (one if isinstance(one, Column) else _namesake(one, table, name) for one in given)
        return list(found)

    slots = [
        computed(trail.run, method, slot, *arguments(slot.name if isinstance(slot, Column) else None))
        if isinstance(slot, Column) or not frames
        else Wildcard()
        for slot in table.slots
    ]
    return trail.table(slots, table.index)


def _namesake(other: Table, table: Table, name: str | None) -> Column:
    found = other.relation.get(name) if name is not None and other is not table else None
    return found or constant("itself" if other is table else "missing")
