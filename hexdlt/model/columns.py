"""Columns, their inputs, and the wildcards that stand for columns which are not known."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from collections.abc import Set as AbstractSet
from functools import lru_cache
from typing import Literal, NamedTuple

from hexdlt.model.digests import column_digest, combined, text_digest
from hexdlt.model.recipes import Recipe, Ref, Way
from hexdlt.model.terms import FROM_WILDCARD, NOTHING, Recipes, Term

__all__ = ["ITSELF", "ITS_NAME", "NO_INPUTS", "Column", "Inputs", "Ref", "Shape", "Slot", "Wildcard", "distinct"]

Inputs = AbstractSet[Ref]
"""A set that never changes: a `frozenset`, or a `LazyUnion` if it is large."""
NO_INPUTS: frozenset[Ref] = frozenset()

ITS_NAME = "*"
"""In a wildcard's recipe, this stands for the name of whichever column is read from the wildcard."""
ITSELF: Ref = ("", ITS_NAME)


class Shape(NamedTuple):
    """Describes how a value nests, which is needed to expand `some_struct.*` and to unnest an array."""

    kind: Literal["scalar", "struct", "array", "map"]
    fields: tuple[tuple[str, "Shape | None"], ...] = ()
    element: "Shape | None" = None
    type: str | None = None
    key: "Shape | None" = None
    """The shape of a map's keys. That of its values is `element`."""
    size: int = 1
    """How many values a struct that was built holds at all depths."""


class Column(NamedTuple):
    """A column of a relation. One that has inputs comes from `relational/computing.py`, which gives it its term."""

    name: str
    type: str | None = None
    shape: Shape | None = None
    """The nesting of a value that is built in a query, and so has no declared type to read the nesting from."""
    engine_name: str | None = None
    """The database's own name for an expression with no alias, such as `count`. Later queries may use that name."""
    inputs: Inputs = NO_INPUTS
    """The graph columns that its values come from."""
    term: Term = NOTHING
    """How its values come from them."""

    def renamed(self, name: str) -> "Column":
        return tuple.__new__(Column, (name, self.type, self.shape, None, self.inputs, self.term))


class Wildcard(NamedTuple):
    """Stands for columns that may exist but are not known, such as `*` over a table with no schema."""

    nodes: tuple[str, ...] = ()
    """A column read from this wildcard comes from the column of the same name in each of these nodes."""
    inputs: tuple[Ref, ...] = ()
    """Every column read from this wildcard also comes from these columns, as a struct's fields come from the struct."""
    without: tuple[str, ...] = ()
    """The lower-case names of columns that this wildcard is known not to hold, sorted."""
    recipe: Recipe | None = None
    """How each of its columns is computed. None if they are copied from `nodes`."""

    @classmethod
    def fed_by(cls, column: Column) -> "Wildcard":
        """Returns a wildcard whose columns are all computed as `column` is."""
        return cls().each(lambda _: column)

    def each(self, compute: Callable[[Column], Column]) -> "Wildcard":
        """Returns the wildcard whose columns are computed from this one's, under the same names."""
        term = Term.reading(ITSELF) if self.recipe is None else Term.following(self.recipe)
        made = compute(Column("", inputs=frozenset(self.inputs), term=term))
        has_source = self.nodes or made.inputs
        return self._replace(inputs=tuple(sorted(made.inputs)), recipe=Recipes().of(made.term) if has_source else None)

    def column(self, name: str) -> Column:
        if self.recipe is None and not self.inputs:
            return _copied(self.nodes, name)
        copied = [(node, name) for node in self.nodes]
        term = Term.following(self.recipe_of(name))
        return Column(name, inputs=frozenset([*self.inputs, *copied]), term=term)

    def recipe_of(self, name: str) -> Recipe:
        """Returns the recipe of the column that is read from the wildcard under this name."""
        if self.recipe is None:
            return Recipe() if self.inputs else Recipe.copying((node, name) for node in self.nodes)
        ways: set[Way] = set()
        for way in self.recipe.ways:
            if way[:2] == ITSELF:
                ways.update(way._replace(node=node, column=name) for node in self.nodes)
            elif way.field.rpartition(".")[2] == ITS_NAME:
                ways.add(way._replace(field=(way.field.removesuffix(ITS_NAME) + name).rstrip(".")))
            else:
                ways.add(way)
        own = [text_digest(name.lower()), *(column_digest(node, name) for node in self.nodes)]
        digest = combined((self.recipe.digest or 0, *own))
        terms = self.recipe.terms and (Term(digest, FROM_WILDCARD, (Term.following(self.recipe),), (name, self.nodes)),)
        return Recipe(tuple(sorted(ways)), self.recipe.steps, digest, terms)

    def may_hold(self, key: str) -> bool:
        """Whether a column of this lower-case name could be one of the wildcard's."""
        at = bisect_left(self.without, key)
        return at == len(self.without) or self.without[at] != key

    def excluding(self, keys: Iterable[str]) -> "Wildcard":
        return self._replace(without=tuple(sorted({*self.without, *keys})))

    @classmethod
    def either(cls, wildcards: Iterable["Wildcard"]) -> "Wildcard":
        """Merges wildcards into one whose columns come from all of them."""
        nodes, inputs, without, recipes = zip(*wildcards, strict=True)
        copy = Recipe.copying([ITSELF])
        return cls(
            tuple(sorted(set().union(*nodes))),
            tuple(sorted(set().union(*inputs))),
            tuple(sorted(set().union(*without))),
            Recipe.either(recipe or copy for recipe in recipes) if any(recipes) else None,
        )


@lru_cache(maxsize=1 << 14)
def _copied(nodes: tuple[str, ...], name: str) -> Column:
    refs = [(node, name) for node in nodes]
    return Column(name, inputs=frozenset(refs), term=Term.either([Term.reading(ref) for ref in refs]))


def distinct(wildcards: Iterable[Wildcard]) -> tuple[Wildcard, ...]:
    """Merges the wildcards that stand for the same columns, such as those of `df` and of `df.fillna(0)`."""
    wildcards = tuple(wildcards)
    if all(wildcard is wildcards[0] for wildcard in wildcards):
        return wildcards[:1]
    alike: dict[object, list[Wildcard]] = {}
    for wildcard in dict.fromkeys(wildcards):
        alike.setdefault(wildcard[:3], []).append(wildcard)
    return tuple(group[0] if len(group) == 1 else Wildcard.either(group) for group in alike.values())


Slot = Column | Wildcard
"""One entry of a relation: a known column, or a wildcard in place of any number of unknown columns."""
