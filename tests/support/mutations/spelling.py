"""Writes a plan as files: the pipeline in DLT SQL or PySpark, and the cells as a Hex export."""

from dataclasses import dataclass, replace
from itertools import count

from tests.support import exports
from tests.support.mutations.generator import RAW
from tests.support.mutations.plans import (
    Aggregate,
    Binary,
    Call,
    Case,
    Col,
    Distinct,
    Extend,
    Filter,
    In,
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
    own_columns,
    with_columns,
)


@dataclass(frozen=True)
class Style:
    """The choices that do not change what the code means."""

    spacious: bool
    alias: str
    named_steps: bool
    """Whether the steps of a query are CTEs or variables."""
    compact: bool
    """Whether SQL has a filter in the SELECT next to it. If not, PySpark has each filter in a helper."""
    split: bool
    """Whether each dataset has a file of its own."""


def full_name(table):
    schema = "raw" if table in RAW else "gold" if table.startswith("table") else None
    return f"lake.{schema}.{table}" if schema else table


class Sql:
    """Writes one statement. Spark and DuckDB read the same text, except for how a struct is built."""

    def __init__(self, style, for_duckdb=False):
        self._style = style
        self._for_duckdb = for_duckdb
        self._numbers = count()
        self._ctes = []

    def statement(self, query):
        body = self._query(query)
        text = f"WITH {', '.join(self._ctes)} {body}" if self._ctes else body
        return text.replace(" FROM ", " -- the rows\n  from ").replace(", ", ",\n  ") if self._style.spacious else text

    def _from(self, query):
        alias = f"{self._style.alias}{next(self._numbers)}"
        if isinstance(query, Read):
            return f"{full_name(query.table)} {alias}", alias
        body = self._query(query)
        if not self._style.named_steps:
            return f"({body}) AS {alias}", alias
        self._ctes.append(f"{alias} AS ({body})")
        return alias, alias

    def _query(self, query):
        match query:
            case Read():
                return f"SELECT * FROM {full_name(query.table)}"
            case Union(first, second, distinct):
                return f"({self._query(first)}) UNION {'' if distinct else 'ALL '}({self._query(second)})"
            case Join(kind, left, right, on, items):
                return self._join(kind, left, right, on, items)
            case Filter(Join() as join, test) if self._style.compact and _reads_copies(test, join):
                return self._join(join.kind, join.left, join.right, join.on, join.items, before_join(test, join))
            case Filter(source, test) if not self._style.compact:
                rows, alias = self._from(source)
                return f"SELECT * FROM {rows} WHERE {self.value(test, {'': alias})}"
        source, tests = query if isinstance(query, Filter) else query.source, []
        while self._style.compact and isinstance(source, Filter) and not (tests and isinstance(source.source, Join)):
            source, tests = source.source, [source.test, *tests]
        rows, alias = self._from(source)
        aliases = {"": alias}
        rows += " WHERE " * bool(tests) + " AND ".join(self.value(test, aliases) for test in tests)
        match query:
            case Select(_, items):
                return f"SELECT {self._items(items, aliases)} FROM {rows}"
            case Extend(_, item):
                return f"SELECT *, {self._items([item], aliases)} FROM {rows}"
            case Aggregate(_, keys, items):
                grouping = " GROUP BY " * bool(keys) + self._list(keys, aliases)
                return f"SELECT {self._items(items, aliases)} FROM {rows}{grouping}"
            case Top(_, order, number):
                return f"SELECT * FROM {rows} ORDER BY {self._list(order, aliases)} LIMIT {number}"
        return f"SELECT {'DISTINCT ' * isinstance(query, Distinct)}* FROM {rows}"

    def _join(self, kind, left, right, on, items, test=None):
        (ours, left_alias), (theirs, right_alias) = self._from(left), self._from(right)
        aliases = {"left": left_alias, "right": right_alias}
        rows = f"{ours} {kind.upper()} JOIN {theirs} ON {self.value(on, aliases)}"
        where = f" WHERE {self.value(test, aliases)}" if test else ""
        return f"SELECT {self._items(items, aliases)} FROM {rows}{where}"

    def _items(self, items, aliases):
        return ", ".join(f"{self.value(item.value, aliases)} AS {item.name}" for item in items)

    def _list(self, values, aliases):
        return ", ".join(self.value(one, aliases) for one in values)

    def value(self, expression, aliases):
        def text(one):
            return self.value(one, aliases)

        match expression:
            case Col(name, field, side):
                return ".".join(filter(None, (aliases.get(side), name, field)))
            case Number(value):
                return str(value)
            case Binary(sign, left, right):
                return f"({text(left)} {sign.upper()} {text(right)})"
            case Call(name, arguments):
                return f"{name}({self._list(arguments, aliases)})"
            case Case(test, then, otherwise):
                return f"CASE WHEN {text(test)} THEN {text(then)} ELSE {text(otherwise)} END"
            case Measure(name, None):
                return "rank()" if name == "rank" else "count(*)"
            case Measure(name, argument, distinct):
                return f"{name}({'DISTINCT ' * distinct}{text(argument)})"
            case Over(measure, key, order, descending):
                return f"{text(measure)} OVER (PARTITION BY {text(key)} ORDER BY {text(order)}{' DESC' * descending})"
            case Struct(members):
                function, pair = ("struct_pack", "{} := {}") if self._for_duckdb else ("named_struct", "'{}', {}")
                return f"{function}({', '.join(pair.format(one.name, text(one.value)) for one in members)})"
            case Scalar(query):
                return f"({self._query(query)})"
            case In(value, query):
                return f"({text(value)} IN ({self._query(query)}))"


def _reads_copies(test, join):
    copied = {item.name for item in join.items if isinstance(item.value, Col)}
    return all(column.name in copied for column, _ in own_columns(test))


def before_join(test, join):
    """Rewrites a test of the columns that a join copies as one of its two sides' columns."""
    copied = {item.name: item.value for item in join.items}
    return with_columns(test, lambda one: replace(copied[one.name], field=one.field or copied[one.name].field))


class PySpark:
    """Writes the function of one dataset."""

    def __init__(self, style):
        self._style = style
        self._numbers = count()
        self._lines = []

    def function(self, name, query):
        result = self._frame(query)
        gap = "\n\n    # the next step\n    " if self._style.spacious else "\n    "
        return f"def {name}():" + "".join(gap + line for line in [*self._lines, f"return {result}"])

    def _name(self):
        return f"{self._style.alias}{next(self._numbers)}"

    def _frame(self, query):
        text = self._step(query)
        if not self._style.named_steps:
            return text
        self._lines.append(f"{(name := self._name())} = {text}")
        return name

    def _step(self, query):
        if isinstance(query, Read):
            return f"spark.read.table({full_name(query.table)!r})"
        if isinstance(query, Join):
            aliases = {"left": self._name(), "right": self._name()}
            left, right = (f"{self._frame(getattr(query, side))}.alias({aliases[side]!r})" for side in aliases)
            on, items = self._value(query.on, aliases), self._items(query.items, aliases)
            return f"{left}.join({right}, {on}, {query.kind!r}).select({items})"
        frame = self._frame(query.source)
        match query:
            case Select(_, items):
                return f"{frame}.select({self._items(items, {})})"
            case Extend(_, item):
                return f"{frame}.withColumn({item.name!r}, {self._value(item.value, {})})"
            case Filter(_, test) if self._style.compact:
                return f"{frame}.where({self._value(test, {})})"
            case Filter(_, test):
                self._lines.append(f"def {(helper := self._name())}(df): return df.filter({self._value(test, {})})")
                return f"{frame}.transform({helper})"
            case Aggregate(_, keys, items):
                return f"{frame}.{self._grouping(keys, items)}"
            case Union(_, other, distinct):
                return f"{frame}.union({self._frame(other)})" + ".distinct()" * distinct
            case Distinct():
                return f"{frame}.distinct()"
            case Top(_, order, number):
                return f"{frame}.orderBy({self._list(order, {})}).limit({number})"

    def _grouping(self, keys, items):
        measures = self._items([item for item in items if isinstance(item.value, Measure)], {})
        names = {item.value: item.name for item in items}
        named = ", ".join(f"{self._value(key, {})}.alias({names.get(key, 'hidden')!r})" for key in keys)
        return f"groupBy({named}).agg({measures}).select({[item.name for item in items]})"

    def _items(self, items, aliases):
        return ", ".join(f"{self._value(item.value, aliases)}.alias({item.name!r})" for item in items)

    def _list(self, values, aliases):
        return ", ".join(self._value(one, aliases) for one in values)

    def _value(self, expression, aliases):
        def text(one):
            return self._value(one, aliases)

        match expression:
            case Col():
                return f"F.col({Sql(self._style).value(expression, aliases)!r})"
            case Number(value):
                return f"F.lit({value})"
            case Binary(sign, left, right):
                return f"({text(left)} {_PYTHON_SIGNS.get(sign, sign)} {text(right)})"
            case Call(name, arguments):
                return f"F.{name}({self._list(arguments, aliases)})"
            case Case(test, then, otherwise):
                return f"F.when({text(test)}, {text(then)}).otherwise({text(otherwise)})"
            case Measure(name, None):
                return "F.rank()" if name == "rank" else "F.count('*')"
            case Measure(name, argument, distinct):
                return f"F.{name}{'_distinct' * distinct}({text(argument)})"
            case Over(measure, key, order, descending):
                window = f"Window.partitionBy({text(key)}).orderBy({text(order)}{'.desc()' * descending})"
                return f"{text(measure)}.over({window})"
            case Struct(members):
                return f"F.struct({self._items(members, aliases)})"
            case Scalar(query):
                return f"{self._frame(query)}.scalar()"
            case In(value, query):
                return f"{text(value)}.isin({self._frame(query)})"


_PYTHON_SIGNS = {"=": "==", "<>": "!=", "and": "&", "or": "|"}
_IMPORTS = "import dlt\nfrom pyspark.sql import Window, functions as F\n\n"


def _in_sql(dataset, style):
    rule, kind = dataset.expectation, "OR REFRESH MATERIALIZED VIEW" if dataset.kind == "table" else "TEMPORARY VIEW"
    rules = (
        rule and f" (CONSTRAINT ok EXPECT ({Sql(style).value(rule.test, {})}){' ON VIOLATION DROP ROW' * rule.drops})"
    )
    return f"CREATE {kind} {dataset.name}{rules or ''} AS\n{Sql(style).statement(dataset.query)};\n"


def _in_python(dataset, style):
    rule = dataset.expectation
    rules = rule and f"@dlt.expect{'_or_drop' * rule.drops}('ok', {Sql(style).value(rule.test, {})!r})\n"
    return f"@dlt.{dataset.kind}\n{rules or ''}{PySpark(style).function(dataset.name, dataset.query)}\n"


def files_of(plan, style, language):
    """Returns the text of each file by its path. `language` is `sql` or `py`."""
    opening, write = (_IMPORTS, _in_python) if language == "py" else ("", _in_sql)
    datasets = {one.name: write(one, style) for one in plan if not one.is_cell}
    texts = datasets if style.split else {"all": "\n".join(datasets.values())}
    cells = [
        exports.sql(one.name, Sql(style).statement(one.query), "databricks" if one.kind == "cell" else None)
        for one in plan
        if one.is_cell
    ]
    files = {f"pipeline/{name}.{language}": opening + text for name, text in texts.items()}
    return files | {"hex/app.yaml": exports.export("app", cells)}
