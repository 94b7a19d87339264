"""Terms: the expression behind a column while its node is analysed, and the recipe that is read off it at the end.

A term points at the terms of its operands and copies nothing from them. So a CTE or variable that is read a thousand
times is still one term, and building a term costs the same however much lies below it.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from hexdlt.model.detail import keeps_detail
from hexdlt.model.digests import column_digest, in_any_order, text_digest
from hexdlt.model.recipes import THROUGH, How, Recipe, Ref, Step, Way
from hexdlt.model.spans import Span, Written

MAX_NESTED_STEPS = 100
_MAX_PATHS_THROUGH_A_TERM = 64
_LEFT_OUT = Step("... (earlier steps are left out)")

Path = tuple[str, ...]
"""The names of struct fields or JSON keys, outermost first."""


class Operation(NamedTuple):
    """What a function or operator does with its operands."""

    name: str
    digest: int
    how: How = How.TRANSFORMATION
    masks: bool = False
    keeps_fields: bool = False
    """Whether a field of the result is that field of an operand, as for `COALESCE` or `from_json`, but not `MAX`."""

    @classmethod
    def named(
        cls, name: str, how: How = How.TRANSFORMATION, masks: bool = False, keeps_fields: bool = False
    ) -> "Operation":
        return cls(name, text_digest(name), how, masks, keeps_fields)


# Each of these says what a term's `detail` is.
READ = Operation.named("a column", How.IDENTITY)  # The column's `Ref`.
CONSTANT = Operation.named("a constant")  # Its value.
FIELD = Operation.named("a field", How.IDENTITY)  # The field's name.
STRUCT = Operation.named("a struct")  # The `Column` of each operand.
RECIPE = Operation.named("a recipe", How.IDENTITY)  # A `Recipe` that was read off earlier.
FROM_WILDCARD = Operation.named("from a wildcard")  # The column's name, and the wildcard's nodes.
EITHER = Operation.named("either", How.IDENTITY, keeps_fields=True)


class Term(NamedTuple):
    digest: int
    operation: Operation
    operands: Sequence["Term"] = ()
    detail: Any = None
    written: Written | None = None
    """Set if the term is one of its column's steps."""
    takes_field: bool = False
    """Whether a field is taken here or below. Few conditions take one, and the others need not be followed."""

    # Terms may be thousands deep and share their operands, so they are never compared operand by operand.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.digest == other.digest

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self.digest

    def __repr__(self) -> str:
        return f"Term({self.operation.name}, {self.digest})"

    @classmethod
    def reading(cls, ref: Ref) -> "Term":
        return cls(column_digest(*ref), READ, (), ref)

    @classmethod
    def either(cls, terms: Sequence["Term"]) -> "Term":
        if len(terms) < 2:
            return terms[0] if terms else NOTHING
        digest = in_any_order(term.digest for term in terms)
        return cls(digest, EITHER, terms, takes_field=any(term.takes_field for term in terms))

    @classmethod
    def following(cls, recipe: Recipe) -> "Term":
        return cls(recipe.digest or 0, RECIPE, (), recipe, takes_field=any(way.field for way in recipe.ways))


NOTHING = Term(0, CONSTANT)
"""The term of a column of which nothing is known."""


class Recipes:
    """Reads the recipes off the terms of one node.

    Args:
        masking: The lower-case names of further functions that mask their arguments.
    """

    def __init__(self, masking: Collection[str] = ()) -> None:
        self._masking = masking
        # One column is often computed from the last, which then need not be followed again.
        self._known: dict[int, tuple[Term, Collection[Way]]] = {}
        self._steps = _Steps()

    def of(self, term: Term) -> Recipe:
        ways = self.ways(term)
        self._known[id(term)] = term, ways
        digest = None if term is NOTHING else term.digest
        return Recipe(tuple(sorted(ways)), self._steps.of(term), digest, (term,) if keeps_detail() else ())

    def ways(self, root: Term) -> set[Way]:
        """Follows a term to the columns that it reads, carrying down the fields that are taken from its result."""
        found: set[Way] = set()
        seen: set[tuple[int, How, bool, Path, bool]] = set()
        visits: dict[int, int] = {}
        pending: list[tuple[Term, How, bool, Path, bool]] = [(root, How.IDENTITY, False, (), True)]
        while pending:
            term, how, masked, path, keeps = pending.pop()
            _, operation, operands, detail, _, _ = term
            if operation is READ:
                found.add(tuple.__new__(Way, (*detail, ".".join(path), how, masked, keeps)))
                continue
            if operation is CONSTANT:
                continue
            key = id(term)
            if path:
                # `coalesce(s.a, s.b)` in CTE after CTE doubles the paths each time. The whole input stands for them.
                visits[key] = visits.get(key, 0) + 1
                if visits[key] > _MAX_PATHS_THROUGH_A_TERM:
                    path, keeps = (), False
            if (state := (key, how, masked, path, keeps)) in seen:
                continue
            seen.add(state)
            if operation is RECIPE or (key in self._known and not path):
                ways = detail.ways if operation is RECIPE else self._known[key][1]
                found.update(_continued(way, how, masked, path, keeps) for way in ways)
            elif operation is FIELD:
                pending.append((operands[0], how, masked, (detail, *path), keeps))
            elif operation is STRUCT and path and (member := member_named(term, path[0])) is not None:
                pending.append((member.term, how, masked, path[1:], keeps))
            else:
                how = THROUGH[how][operation.how]
                masked = masked or operation.masks or operation.name in self._masking
                if not operation.keeps_fields:
                    path, keeps = (), False
                pending += [(one, how, masked, path, keeps) for one in operands if one[1] is not CONSTANT]
        return found


def _continued(way: Way, how: How, masked: bool, path: Path, keeps: bool) -> Way:
    field = way.into(".".join(path)).field
    return Way(way.node, way.column, field, THROUGH[how][way.how], masked or way.masked, keeps and way.keeps_fields)


def member_named(struct: Term, name: str) -> Any:
    """Returns the `Column` that a STRUCT term holds under that name, or None."""
    key = name.lower()
    return next((member for member in struct.detail if member.name.lower() == key), None)


def lacks_member(term: Term, name: str) -> bool:
    """Whether a term is a struct that its node builds, of which every field has a name and none has this one."""
    while len(term.operands) == 1 and term.digest == term.operands[0].digest:
        term = term.operands[0]
    is_listed = term.operation is STRUCT and not any(one.name.startswith("_col_") for one in term.detail)
    return is_listed and member_named(term, name) is None


class _Walk(NamedTuple):
    """What was found below a column's term."""

    steps: tuple[Step, ...]
    below: int
    """How many of the steps came before the term's own."""
    is_cut: bool
    is_chain: bool
    """Whether each step has only the one before it below it."""


class _Steps:
    """Lists the steps of one node's columns. Where a column is computed from the last, it builds on that one's."""

    def __init__(self) -> None:
        self._walks: dict[int, _Walk] = {}
        self._at: dict[Span, Step] = {}

    def of(self, root: Term) -> tuple[Step, ...]:
        """Lists the written expressions below a term in order of evaluation, without those that are part of another.

        The caller keeps the term alive, as it is remembered by its id.
        """
        walk = self._walks[id(root)] = self._walk(root)
        return (_LEFT_OUT, *walk.steps) if walk.is_cut else walk.steps

    def _walk(self, root: Term) -> _Walk:
        steps: dict[Step, None] = {}
        seen: set[int] = set()
        is_cut, is_chain, below, opened = False, True, 0, 0
        # Each entry is a term to open, with the step around it and the number of steps above; or a step that is due.
        pending: list[tuple[Term | None, Span | None, int]] = [(root, None, 0)]
        while pending:
            term, around, depth = pending.pop()
            if term is None:
                if around:
                    below = len(steps)
                    steps[self._at.get(around) or self._at.setdefault(around, around.step())] = None
                continue
            if id(term) in seen:
                is_chain = False
                continue
            seen.add(id(term))
            span = None if term.written is None else term.written.span()
            known = self._walks.get(id(term)) if span else None
            if span and not (around and around.covers(span)):
                if depth == MAX_NESTED_STEPS:
                    is_cut = True
                    continue
                is_chain = is_chain and not steps
                if known and known.is_chain and depth and is_chain and len(pending) == depth:
                    # Nothing else is left to open, so that column's steps follow, as far as there is room.
                    steps = dict.fromkeys(known.steps[depth - MAX_NESTED_STEPS :])
                    is_cut, opened = known.is_cut or len(steps) < len(known.steps), opened + len(steps)
                    continue
                around, depth, opened = span, depth + 1, opened + 1
                pending.append((None, around, depth))
            elif known and depth == 1 and span == around:
                # A loop computes each column from the last by one expression, which is one step however often it runs.
                steps.update(dict.fromkeys(known.steps[: known.below]))
                is_cut, is_chain = is_cut or known.is_cut, False
                continue
            if term.operation is RECIPE:
                steps.update(dict.fromkeys(term.detail.steps))
                is_chain = False
            pending += [
                (one, around, depth) for one in term.operands[::-1] if one.operands or one.written or one[1] is RECIPE
            ]
        return _Walk(tuple(steps), below, is_cut, is_chain and opened == len(steps))
