"""The plan of a pipeline and its readers: a tree that can be edited, and then written as SQL or PySpark.

Every value is a whole number, or a struct of two. Every result is determined, whatever the order of the rows.
"""

from dataclasses import dataclass, fields, is_dataclass, replace

FIELDS = ("x", "y")
part = dataclass(frozen=True)


@part
class Col:
    name: str
    field: str = ""
    side: str = ""
    """In a join, `left` or `right`."""


@part
class Number:
    value: int


@part
class Binary:
    sign: str
    left: object
    right: object


@part
class Call:
    name: str
    arguments: tuple


@part
class Case:
    test: object
    then: object
    otherwise: object


@part
class Measure:
    name: str
    argument: object
    """None for `COUNT(*)`."""
    distinct: bool = False


@part
class Over:
    measure: Measure
    partition: Col
    order: Col
    descending: bool


@part
class Struct:
    members: tuple


@part
class Scalar:
    query: object


@part
class In:
    value: object
    query: object


@part
class Item:
    name: str
    value: object


class Query:
    @property
    def names(self):
        return tuple(item.name for item in self.items) if hasattr(self, "items") else self.source.names

    def numbers(self, side=""):
        """Every column and field that holds a number."""
        return [Col(name, field, side) for name in self.names for field in (FIELDS if is_struct(name) else [""])]


@part
class Read(Query):
    table: str
    columns: tuple

    @property
    def names(self):
        return self.columns


@part
class Select(Query):
    source: Query
    items: tuple


@part
class Extend(Query):
    """`SELECT *, value AS name`."""

    source: Query
    item: Item

    @property
    def names(self):
        return (*self.source.names, self.item.name)


@part
class Filter(Query):
    source: Query
    test: object


@part
class Aggregate(Query):
    source: Query
    keys: tuple
    items: tuple


@part
class Join(Query):
    kind: str
    left: Query
    right: Query
    on: object
    items: tuple


@part
class Union(Query):
    source: Query
    other: Query
    distinct: bool


@part
class Distinct(Query):
    source: Query


@part
class Top(Query):
    source: Query
    order: tuple
    count: int


@part
class Expectation:
    test: object
    drops: bool


@part
class Dataset:
    name: str
    kind: str
    """`table`, `view` (a temporary one), `cell` (SQL on the warehouse) or `dataframe cell`."""
    query: Query
    expectation: Expectation | None = None

    @property
    def read(self):
        return Read(self.name, self.query.names)

    @property
    def is_cell(self):
        return self.kind.endswith("cell")


def is_struct(name):
    return name.startswith("box")


def copies(names, side=""):
    return tuple(Item(name, Col(name, side=side)) for name in names)


def places(tree, kind, within=object):
    """Yields each part of that kind, with a function that returns the tree with another part in its place.

    Only the parts of the kinds `within` are looked into.
    """
    if isinstance(tree, kind):
        yield tree, lambda new: new
    if isinstance(tree, tuple):
        for at, child in enumerate(tree):
            for found, put in places(child, kind, within):
                yield found, lambda new, at=at, put=put: (*tree[:at], put(new), *tree[at + 1 :])
    elif is_dataclass(tree) and isinstance(tree, within):
        for name in (field.name for field in fields(tree)):
            for found, put in places(getattr(tree, name), kind, within):
                yield found, lambda new, name=name, put=put: replace(tree, **{name: put(new)})


def own_columns(tree):
    """Like `places`, for the columns that expressions read outside their subqueries."""
    return places(tree, Col, (Binary, Call, Case, Measure, Over, Struct, In, Item))


def rewritten(tree, change):
    """Applies `change` to every part and every name, innermost first."""
    if isinstance(tree, tuple):
        tree = tuple(rewritten(child, change) for child in tree)
    elif is_dataclass(tree):
        tree = type(tree)(*(rewritten(getattr(tree, field.name), change) for field in fields(tree)))
    return change(tree)


def with_columns(expression, change):
    """Applies `change` to each of `own_columns`. It must give a column too."""
    for at in range(len(list(own_columns(expression)))):
        column, put = list(own_columns(expression))[at]
        expression = put(change(column))
    return expression
