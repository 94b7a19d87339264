"""Generates the plan of a pipeline and its readers at random."""

import random
from itertools import count

from tests.support.mutations.plans import (
    FIELDS,
    Aggregate,
    Binary,
    Call,
    Case,
    Col,
    Dataset,
    Distinct,
    Expectation,
    Extend,
    Filter,
    In,
    Item,
    Join,
    Measure,
    Number,
    Over,
    Read,
    Scalar,
    Select,
    Struct,
    Top,
    Union,
    copies,
    is_struct,
    places,
)

RAW = {
    "orders": ("shop", "buyer", "amount", "tax"),
    "old_orders": ("shop", "buyer", "amount", "tax"),
    "shops": ("shop", "town", "floors"),
    "refunds": ("buyer", "amount", "reason"),
}
COMPARISONS = (">", ">=", "<", "<=", "<>")
MEASURES = ("sum", "min", "max", "count")
JOINS = ("inner", "left", "right", "full")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self._numbers = count(1)
        self._tables = [Read(name, columns) for name, columns in RAW.items()]
        self._views = {}

    def plan(self):
        """Returns the datasets and then the cells, each after all that it reads."""
        datasets = []
        for kind in ("view", "table", self.pick(["view", "table"]), "table", "table"):
            query = self._query(self._read(), self.random.randint(1, 3))
            expectation = Expectation(self.test(query), self.chance(0.7)) if self.chance(0.25) else None
            datasets.append(Dataset(self.name(kind), kind, query, expectation))
            self._tables.append(datasets[-1].read)
            self._views |= {datasets[-1].name: query} if kind == "view" else {}
        tables = [one.read for one in datasets if one.kind == "table"]
        cells = [Dataset(self.name("cell"), "cell", self._reader(table)) for table in tables * 2]
        for _ in range(3):
            cells.append(Dataset(self.name("cell"), "dataframe cell", self._reader(self.pick(cells).read)))
        return (*datasets, *cells)

    def tables_under(self, query):
        """Returns the tables that a query reads, also through views."""
        read = {one.table for one, _ in places(query, Read)}
        return read.union(*(self.tables_under(self._views[name]) for name in read & self._views.keys()))

    def name(self, stem):
        return f"{stem}_{next(self._numbers)}"

    def pick(self, options):
        return self.random.choice(options)

    def chance(self, share):
        return self.random.random() < share

    def test(self, source):
        def comparison():
            return Binary(self.pick(COMPARISONS), self.pick(source.numbers()), Number(self.random.randint(2, 5)))

        return Binary(self.pick(["and", "or"]), comparison(), comparison()) if self.chance(0.3) else comparison()

    def _read(self):
        return self.pick(self._tables[len(RAW) :] if self._tables[len(RAW) :] and self.chance(0.6) else self._tables)

    def _some(self, options, most):
        return self.random.sample(options, self.random.randint(min(2, len(options)), min(most, len(options))))

    def _value(self, numbers):
        first, second, number = self.pick(numbers), self.pick(numbers), Number(self.random.randint(2, 5))
        return self.pick(
            [
                Binary(self.pick("+-"), first, second),
                Binary("+", Binary("*", first, number), second),
                Call("coalesce", (first, number)),
                Call("greatest", (first, second)),
                Case(Binary(">", first, number), second, Number(0)),
            ]
        )

    def _measure(self, source):
        name = self.pick(MEASURES)
        return Measure(name, None if name == "count" and self.chance(0.5) else self.pick(source.numbers()))

    def _query(self, source, depth):
        steps = [self._filter, self._select, self._join] * 2 + [self._self_join, self._union, self._aggregate]
        steps += [self._window, self._struct, self._subquery, self._distinct, self._top]
        for _ in range(depth):
            source = self.pick(steps)(source)
        return source

    def _maybe_filtered(self, source):
        return self._filter(source) if self.chance(0.4) else source

    def _filter(self, source):
        return Filter(source, self.test(source))

    def _select(self, source):
        made = [Item(self.name("value"), self._value(source.numbers())) for _ in range(2)]
        return Select(source, (*copies(self._some(source.names, 3)), *made))

    def _join(self, left, right=None):
        right = right or self._query(self._read(), self.random.randint(0, 1))
        ours, theirs = left.numbers("left"), right.numbers("right")
        kept = self._some(left.names, 3)
        others = [name for name in right.names if name not in kept][:2]
        gap = Item(self.name("gap"), Binary("-", self.pick(ours), self.pick(theirs)))
        items = (*copies(kept, "left"), *copies(others, "right"), gap)
        if self.chance(0.4):
            items += (Item(self.name("filled"), Call("coalesce", (self.pick(ours + theirs), Number(0)))),)
        on = Binary("=", self.pick(ours), self.pick(theirs))
        return Join(self.pick(JOINS), self._maybe_filtered(left), self._maybe_filtered(right), on, items)

    def _self_join(self, source):
        return self._join(source, source)

    def _union(self, source):
        plain = [name for name in source.names if not is_struct(name)]
        if not plain:
            return source
        names, other = self._some(plain, 3), self.pick([source, self._read()])
        items = tuple(Item(name, Col(name) if name in other.names else self.pick(other.numbers())) for name in names)
        branches = Select(self._maybe_filtered(source), copies(names)), Select(self._maybe_filtered(other), items)
        return Union(*branches, self.chance(0.3))

    def _aggregate(self, source):
        keys = tuple(self.random.sample(source.numbers(), min(self.random.randint(1, 2), len(source.numbers()))))
        items = [Item(self.name("key") if key.field else key.name, key) for key in keys]
        items += [Item(self.name("total"), self._measure(source)) for _ in range(2)]
        return Aggregate(self._maybe_filtered(source), keys, tuple(items))

    def _window(self, source):
        measure = Measure("rank", None) if self.chance(0.3) else self._measure(source)
        over = Over(measure, self.pick(source.numbers()), self.pick(source.numbers()), self.chance(0.5))
        return Extend(self._maybe_filtered(source), Item(self.name("running"), over))

    def _struct(self, source):
        members = tuple(Item(field, self._value(source.numbers())) for field in FIELDS)
        return Extend(source, Item(self.name("box"), Struct(members)))

    def _subquery(self, source):
        other = self._maybe_filtered(self._read())
        if self.chance(0.5):
            listed = Select(other, (Item("listed", self.pick(other.numbers())),))
            return Filter(source, In(self.pick(source.numbers()), listed))
        whole = Scalar(Aggregate(other, (), (Item("whole", self._measure(other)),)))
        return Extend(source, Item(self.name("rest"), Binary("-", whole, self.pick(source.numbers()))))

    def _distinct(self, source):
        return Distinct(Select(source, copies(self._some(source.names, 2))))

    def _top(self, source):
        # Rows that tie in every column are alike, so it does not matter which are kept.
        return Top(self._maybe_filtered(source), tuple(source.numbers()), self.random.randint(4, 9))

    def _reader(self, table):
        def total(measure):
            return Aggregate(table, (), (Item(self.name("total"), measure),))

        return self.pick(
            [
                table,
                total(Measure("count", None)),
                total(Measure("sum", self.pick(table.numbers()))),
                Select(table, (Item(self.name("shown"), self.pick(table.numbers())),)),
                Select(self._filter(table), copies(self._some(table.names, 2))),
                self._aggregate(table),
            ]
        )
