"""The operations that group or reshape a dataframe: `groupby`, `resample`, `melt` and the pivots."""

from collections.abc import Mapping, Sequence
from functools import partial

from hexdlt.languages.pandas.editing import WINDOWS, summarized, window_of
from hexdlt.languages.pandas.frame_state import (
    LEVELS,
    Table,
    Trail,
    changed,
    labels_given_by,
    level_suffix,
    some_of,
    without,
)
from hexdlt.languages.pandas.objects import DataFrame, Series, as_column, is_function, level_of
from hexdlt.languages.pandas.operations import REDUCTIONS, aggregated, applied, method_call, over, row_count
from hexdlt.languages.pandas.row_objects import Row
from hexdlt.languages.pandas.row_records import result_of
from hexdlt.languages.pandas.selecting import as_labels, key_column, named
from hexdlt.languages.pandas.windows import Windows
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.skimming import Bearing
from hexdlt.languages.python.values import Call, Model, Native, Unknown, Value, digest_of, is_text, required, several
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect
from hexdlt.model.spans import Written
from hexdlt.relational import operators
from hexdlt.relational.computing import constant, mixed, setting, transform, written_at
from hexdlt.relational.relation import Relation

_BY_ROW = frozenset(
    "bfill cumcount cummax cummin cumprod cumsum diff ffill fillna ngroup pct_change rank shift transform".split()
)
_GROUP_OPTIONS = ("dropna", "observed")
_PIVOT_OPTIONS = ("dropna", "fill_value", "margins", "normalize")
_NO_COLUMNS = frozenset([*REDUCTIONS, *_BY_ROW, "plot", "size"])


class Groups(Model):
    bearing = Bearing.FRAMES
    name = "groupby"
    holds_data = True

    def __init__(
        self,
        table: Table,
        keys: Sequence[Column],
        chosen: Sequence[Slot] | Column | None,
        options: Mapping[str, Value],
    ) -> None:
        """Models the result of `groupby`.

        Args:
            table: The table that is grouped.
            keys: The columns that it is grouped by.
            chosen: What a subscript picked: one column, several, or None for all but the keys.
            options: The keyword arguments of `groupby`, such as `as_index`.
        """
        self.trail = table.trail
        self._table = table
        self._keys = keys
        self._chosen = chosen
        self._options = options
        self._as_index = options.get("as_index") is not False
        self._as_method: Native | None = None

    @property
    def _slots(self) -> Sequence[Slot]:
        if self._chosen is None:
            return without(self._table.slots, [key for key in self._keys if self._is_own(key)])
        return [self._chosen] if isinstance(self._chosen, Column) else self._chosen

    def item(self, run: Machine, key: Value) -> Value:
        trail = self._table.step()
        chosen = named(self._table, trail, key) if isinstance(key, list) else trail.column(self._table, key)
        return Groups(trail.table(self._table.slots, self._table.index), self._keys, chosen, self._options)

    def items(self, run: Machine) -> list[Value]:
        keys = tuple(Unknown("a group's key", sources=(Series(one, (), self.trail),)) for one in self._keys)
        return [several((keys[0] if len(keys) == 1 else keys, self._group(self._table.step())))]

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("groups", "indices", "ngroups"):
            return Unknown(name, sources=tuple(Series(one, (), self.trail) for one in self._keys))
        method, relation = Native(name, partial(self._method, name), self), self._table.relation
        if name in _NO_COLUMNS or not (relation.find(name) or relation.holders(name)):
            return method
        # With a wildcard the name could be a column or a method. Treat it as a column unless it is called.
        column: Groups = self.item(run, name)
        column._as_method = method
        return column

    def call(self, call: Call) -> Value:
        return self._as_method.call(call) if self._as_method else NotImplemented

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        return DataFrame(self._table.step().unknown(result.name), doubtful=True)

    def _is_own(self, key: Column) -> bool:
        own = self._table.relation.get(key.name)
        return own is not None and (own == key or (key.term.operation.name == "period" and own.inputs == key.inputs))

    def _group(self, trail: Trail, with_keys: bool = True) -> Value:
        if isinstance(self._chosen, Column):
            return Series(self._chosen, self._table.index, trail)
        slots = self._table.slots if with_keys and self._chosen is None else self._slots
        return DataFrame(trail.table(slots, self._table.index))

    def _method(self, name: str, call: Call) -> Value:
        trail = self._table.step()
        if name in ("agg", "aggregate"):
            return self._aggregate(call, trail)
        written = _whole_if_short(call.run)
        if name == "size":
            return self._result([written_at(row_count("" if self._as_index else "size"), written)], trail, True)
        if name == "value_counts" and isinstance(self._chosen, Column):
            trail.restrict(Effect.GROUP_BY, [*self._keys, self._chosen])
            return Series(_tally(call), [*self._keys, self._chosen], trail)
        if call.kwargs.get("numeric_only"):
            values = some_of(trail.table(self._slots), trail, "numeric_only")
            return self._result([self._through(name, one, trail, written) for one in values.slots], trail, False)
        if name in (*REDUCTIONS, "unique") or (name == "apply" and isinstance(self._chosen, Column)):
            function, options = (
                (call.get(0), ()) if name == "apply" else (name, [*call.args, *sorted(call.kwargs.items())])
            )
            slots = [self._through(function, slot, trail, written, options) for slot in self._slots]
            levels = [Column("")] if name == "quantile" and isinstance(call.get(0, "q"), list) else []
            return self._result(slots, trail, isinstance(self._chosen, Column), levels)
        if name in _BY_ROW or name in WINDOWS:
            return self._within_groups(call, trail, written)
        if name in ("nlargest", "nsmallest"):
            self._pick_in_groups(call, trail, [])
            return self._by_row(self._slots, trail, as_series=False, under_keys=True)
        if name in ("head", "tail", "nth", "sample", "filter", "get_group"):
            tests = [call.run.call(call.args[0], [self._group(self._table.step())])] if name == "filter" else []
            self._pick_in_groups(call, trail, [as_column(trail, test) for test in tests])
            return self._group(trail)
        if name == "resample":
            keys = _keys(self._table, trail, [Grouper.of(call, call.kwargs.get("on"), call.get(0, "rule"))])
            return Groups(trail.table(self._table.slots, self._table.index), [*self._keys, *keys], self._chosen, {})
        return self._apply(call, trail) if name == "apply" and is_function(call.get(0)) else NotImplemented

    def _within_groups(self, call: Call, trail: Trail, written: Written | None) -> Value:
        """Models a method that gives a value for each row. As in a SQL window function, the keys are inputs of each."""
        name, function = call.name, call.get(0, "func")
        keys = [*self._keys, *Relation(named(self._table, trail, call.kwargs.get("on"))).columns]
        if name in WINDOWS:
            return Windows(self._by_row(self._slots, trail, False, under_keys=True), [*keys, window_of(call)])
        filler = as_column(trail, call.get(0, "value") if name == "fillna" else call.kwargs.get("fill_value"))
        options = [filler, setting(digest_of([call.args, dict(call.kwargs)]))]
        keys += [constant("with missing keys")] * (self._options.get("dropna") is False)

        def compute(column: Column) -> Column:
            if name != "transform" or (is_text(function) and function in _BY_ROW):
                return over(applied(function if name == "transform" else name, column, options), keys)
            if not is_function(function):
                return over(summarized(function, column, labels_given_by(function, self._table.index)), keys)
            made = call.run.call(function, [Series(column, self._table.index, self.trail)])
            return over(result_of(trail, function, made, [column]), keys)

        counts = name in ("cumcount", "ngroup") or (name == "transform" and function == "size")
        slots = [changed(slot, compute, written) for slot in ([Column("")] if counts else self._slots)]
        return self._by_row(slots, trail, counts, under_keys=False)

    def _pick_in_groups(self, call: Call, trail: Trail, tests: list[Column]) -> None:
        written = method_call(call.run)
        text = f"{written.span().text if written else call.name} for each {operators.names_of(self._keys)}"
        how = Effect.FILTER if call.name in ("filter", "get_group", "sample") else Effect.LIMIT
        trail.restrict(how, [*self._keys, *tests], text.replace("{}", "{ }"), str(digest_of([call.name, call.values])))

    def _apply(self, call: Call, trail: Trail) -> Value:
        extra = dict(call.kwargs)
        group = self._group(trail, with_keys=extra.pop("include_groups", True) is not False)
        result = call.run.call(call.args[0], [group, *call.args[1:]], extra)
        if isinstance(result, Row | DataFrame):
            table, trail = result.table, result.table.step(self._table)
            if isinstance(result, Row):
                return self._result(table.slots, trail, as_series=False)
            keys = self._keys if self._as_index and self._options.get("group_keys") is not False else None
            return DataFrame(trail.table(table.slots, [*keys, *(table.index or [Column("")])] if keys else table.index))
        trail = self._table.step()
        column = result_of(trail, call.args[0], result, []).renamed("" if self._as_index else "None")
        return self._result([column], trail, as_series=True)

    def _through(
        self, function: Value, slot: Slot, trail: Trail, written: Written | None, options: Sequence[Value] = ()
    ) -> Slot:
        """Aggregates one slot. A user-defined function is followed, since it may read other columns too."""
        others = [*labels_given_by(function, self._table.index), *[setting(digest_of(options))] * bool(options)]
        if isinstance(slot, Column) and is_function(function):
            made = trail.run.call(function, [Series(slot, self._table.index, self.trail)])
            return changed(slot, lambda column: aggregated("agg", result_of(trail, function, made, [column])), written)
        return changed(slot, lambda column: summarized(function, column, others), written)

    def _aggregate(self, call: Call, trail: Trail) -> Value:
        how, one = call.get(0, "func"), self._chosen if isinstance(self._chosen, Column) else None
        written = call.run.written()

        def measure(source: Slot, function: Value, name: str | None) -> Slot:
            # Like COUNT(*), a group's size derives from no column.
            if isinstance(source, Wildcard) or name is None:
                return Wildcard()
            step = written.argument(name) if written and name in call.kwargs else _whole_if_short(call.run)
            made = self._through(function, Column("") if function == "size" else source, trail, step)
            return made.renamed(name) if isinstance(made, Column) else made

        if how is None:
            pairs = (
                (name, (one, spec) if one else (trail.column(self._table, required(spec, tuple | list)[0]), spec[1]))
                for name, spec in call.kwargs.items()
            )
            return self._result([measure(*pair, name) for name, pair in pairs], trail, as_series=False)
        if not isinstance(how, dict | list):
            slots = [
                measure(slot, how, slot.name) if isinstance(slot, Column) else self._through(how, slot, trail, written)
                for slot in self._slots
            ]
            return self._result(slots, trail, as_series=one is not None)
        plan = (
            [(trail.column(self._table, key), many) for key, many in how.items()]
            if isinstance(how, dict)
            else [(slot, how) for slot in self._slots]
        )
        is_nested = one is None and any(isinstance(many, list) for _, many in plan)
        slots = []
        for source, many in plan:
            own = getattr(source, "name", "")
            for function in many if isinstance(many, list) else [many]:
                label = _function_name(function)
                name = label and (f"{own}{LEVELS}{label}" if is_nested else label if one else own)
                how = function[1] if isinstance(function, tuple) else function
                slots.append(measure(source, how, name if is_nested or one else own or None))
        return self._result(slots, trail, as_series=False)

    def _result(self, slots: Sequence[Slot], trail: Trail, as_series: bool, levels: Sequence[Column] = ()) -> Value:
        _record_groups(trail, self._keys)
        if as_series and self._as_index and isinstance(slots[0], Column):
            return Series(slots[0], [*self._keys, *levels], trail)
        if self._as_index:
            return DataFrame(trail.table(slots, [*self._keys, *levels]))
        made = Relation(slots)
        suffix = level_suffix(made)
        return DataFrame(
            trail.table([*(k.renamed(k.name + suffix) for k in self._keys if not made.find(k.name)), *slots])
        )

    def _by_row(self, slots: Sequence[Slot], trail: Trail, as_series: bool, under_keys: bool) -> Value:
        index = [*self._keys, *(self._table.index or [Column("")])] if under_keys else self._table.index
        if (as_series or isinstance(self._chosen, Column)) and isinstance(slots[0], Column):
            return Series(slots[0], index, trail)
        return DataFrame(trail.table(slots, index))


class Grouper(Model):
    """A key that groups times into periods of length `rule`. A `key` of None is the index."""

    def __init__(self, key: Value, rule: Value) -> None:
        self.key = key
        self.rule = rule

    @classmethod
    def of(cls, call: Call, key: Value, rule: Value) -> "Grouper":
        """Adds to the rule the keywords that say where a period starts and what it is called."""
        bounds = [(name, call.kwargs[name]) for name in ("closed", "label", "offset", "origin") if name in call.kwargs]
        return cls(key, [rule, bounds] if bounds else rule)


def group_by(table: Table, call: Call) -> Groups:
    trail = table.step()
    levels = [level_of(table, trail, one) for one in as_labels(call.run, call.kwargs.get("level"))]
    keys = _keys(table, trail, [*as_labels(call.run, call.get(0, "by")), *levels])
    trail.decide_rows(call, *_GROUP_OPTIONS)
    return Groups(trail.table(table.slots, table.index), keys, None, call.kwargs)


def group_series(series: Series, call: Call) -> Value:
    table = series.table()
    return group_by(table, call).item(call.run, table.relation.columns[0].name)


def resample(table: Table, call: Call) -> Groups:
    return group_by(table, Call(call.run, [Grouper.of(call, call.kwargs.get("on"), call.get(0, "rule"))], {}))


def count_values(table: Table, call: Call) -> Series:
    trail = table.step()
    keys = _keys(table, trail, as_labels(call.run, call.get(0, "subset")) or table.relation.columns)
    _record_groups(trail, keys)
    trail.decide_rows(call, "ascending", "bins", "dropna", "sort")
    return Series(_tally(call), keys, trail)


def melt(table: Table, call: Call) -> Value:
    trail = table.step()
    ids = named(table, trail, _listed(call.get(0, "id_vars")))
    values = Relation(
        named(table, trail, _listed(call.get(1, "value_vars"))) or without(table.slots, Relation(ids).columns)
    )
    value = operators.unpivot(values.columns, "") if values.complete else trail.table(values.slots).mixed(trail)
    names = [trail.name(call.get(2, "var_name") or "variable"), trail.name(call.get(3, "value_name", "value"))]
    made = [constant([column.name.lower() for column in values.columns]), value]
    return trail.table(
        [*ids, *(one.renamed(name) if name else Wildcard() for one, name in zip(made, names, strict=True))],
        table.index if call.kwargs.get("ignore_index") is False else (),
    )


def pivot(table: Table, call: Call, parameters: Sequence[str]) -> Value:
    trail, given = table.step(), {name: call.get(position, name) for position, name in enumerate(parameters)}
    rows, headings = (_keys(table, trail, as_labels(call.run, given[part])) for part in ("index", "columns"))
    trail.decide_rows(call, *_PIVOT_OPTIONS)
    how = given.get("aggfunc")
    chosen = given["values"] or (list(how) if isinstance(how, dict) else None)
    values = named(table, trail, chosen) or without(table.slots, [*rows, *headings])
    if "aggfunc" in given:
        _record_groups(trail, rows)
        functions = [
            how.get(getattr(one, "name", None), "mean") if isinstance(how, dict) else how or "mean" for one in values
        ]
        pairs = zip(values if how != "size" else [Column("")], functions or [how], strict=False)
        values = [changed(one, partial(summarized, function), method_call(call.run)) for one, function in pairs]
    if headings:
        return _spread(trail, values, headings, rows or table.index)
    if isinstance(how, list) or (isinstance(how, dict) and any(isinstance(one, list) for one in how.values())):
        return NotImplemented
    listed = Relation(values)
    ordered = (
        sorted(listed.columns, key=lambda column: column.name) if call.kwargs.get("sort", True) else listed.columns
    )
    return trail.table(Relation.unordered(ordered, listed.wildcards).slots, rows)


def crosstab(call: Call) -> DataFrame:
    trail = Trail(call.run)
    rows, headings, values = (
        [as_column(trail, one) for one in as_labels(call.run, call.get(position, name))]
        for position, name in enumerate(("index", "columns", "values"))
    )
    _record_groups(trail, rows)
    trail.decide_rows(call, *_PIVOT_OPTIONS)
    how = call.get(None, "aggfunc") or "size"
    measures = [changed(one, partial(summarized, how), call.run.written()) for one in values or [Column("")]]
    return DataFrame(_spread(trail, measures, headings, rows))


def unstack(table: Table, call: Call) -> Value:
    trail = table.step()
    trail.decide_rows(call, *_PIVOT_OPTIONS)
    heading = level_of(table, trail, call.get(0, "level", -1))
    return _spread(trail, table.slots, [heading], [one for one in table.index if one is not heading])


def _spread(trail: Trail, values: Sequence[Slot], headings: Sequence[Column], rows: Sequence[Column]) -> Table:
    trail.own.report(Code.UNKNOWN_COLUMNS, "A pivot takes its columns from the data, so they cannot be listed.")
    # A wildcard may hide several value columns, so it counts as two measures, not one.
    measures = [
        one for slot in values for one in ([slot] if isinstance(slot, Column) else [mixed("values", [slot])] * 2)
    ]
    return trail.table(operators.pivot(trail.own, headings, measures, None), rows)


def _keys(table: Table, trail: Trail, given: Sequence[Value]) -> list[Column]:
    keys: list[Column] = []
    for one in given:
        key, rule = (one.key, one.rule) if isinstance(one, Grouper) else (one, None)
        columns = table.index if key is None else [key if isinstance(key, Column) else key_column(table, trail, key)]
        keys += [_period(trail.run, column, rule) for column in columns] if rule is not None else columns
    trail.use(keys)
    return keys


def _period(run: Machine, moment: Column, rule: Value) -> Column:
    return written_at(applied("period", moment, [setting(digest_of(rule))]), method_call(run))


def _record_groups(trail: Trail, keys: Sequence[Column]) -> None:
    if keys:
        trail.restrict(Effect.GROUP_BY, keys)


def _whole_if_short(run: Machine) -> Written | None:
    written = run.written()
    return written and written.in_brief()


def _tally(call: Call) -> Column:
    """Returns the column that `value_counts` adds."""
    count = row_count("count")
    tally = transform("share", [count]).renamed("proportion") if call.kwargs.get("normalize") else count
    return written_at(tally, _whole_if_short(call.run))


def _function_name(function: Value) -> str | None:
    name = function[0] if isinstance(function, tuple) else function
    if type(name) is Unknown:
        return name.name.removeprefix("numpy.") if name.name.startswith("numpy.") else None
    return name if is_text(name) else function.name if is_function(function) or isinstance(function, Native) else None


def _listed(names: Value) -> Value:
    return list(names) if isinstance(names, tuple) else names
