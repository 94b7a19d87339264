"""The rules of joins, unions, pivots and unpivots. SQL, PySpark and pandas all call these, and so agree.

A front end works out which columns are meant, and how its engine names and orders the result. Where each value comes
from, and which columns decide the rows, is settled here.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from hexdlt.model.columns import Column, Slot, Wildcard, distinct
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect, Step
from hexdlt.relational.computing import constant, decide, either, qualify, transform
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation, numbered

Merge = Callable[[Sequence[Column]], Column]
"""Stacks columns into one. An engine that widens their types to one that holds them all passes its own."""


class Preserved(Enum):
    """Names the side of a join that keeps all of its rows. An inner join counts as LEFT."""

    LEFT = auto()
    RIGHT = auto()
    BOTH = auto()

    @classmethod
    def by(cls, how: str) -> "Preserved":
        """Returns the preserved side for any engine's name of a join type, such as `FULL`, `right_outer` or `outer`."""
        how = how.lower()
        return cls.BOTH if how.startswith(("full", "outer")) else cls.RIGHT if how.startswith("right") else cls.LEFT


def join_kind(how: str) -> str:
    """Returns the word that a join's condition begins with, for any engine's name of a join type."""
    how = how.upper()
    kinds = ("SEMI", "ANTI", "CROSS", "LEFT", "RIGHT", "FULL")
    return next((kind for kind in kinds if kind in how), "FULL" if "OUTER" in how else "INNER")


def sides_of(kind: str, tests: Iterable[Slot], right: Iterable[Slot]) -> str:
    """Names the tested columns of a join's right side, so that `a LEFT JOIN b` and `b LEFT JOIN a` differ."""
    if kind in ("INNER", "FULL", "CROSS"):
        return ""
    tested = {ref for slot in tests for ref in slot.inputs}
    nodes = {node for slot in right if isinstance(slot, Wildcard) for node in slot.nodes}
    own = {ref for slot in right for ref in slot.inputs if ref in tested} | {ref for ref in tested if ref[0] in nodes}
    return repr(sorted({node.lower() for node, _ in own}))


def equalities(keys: Sequence[Column]) -> list[Column]:
    """Returns what `USING (a, b)` tests, given the left and the right key of each name in turn."""
    return [transform("=", pair) for pair in zip(keys[::2], keys[1::2], strict=True)]


def join_key(
    derivation: Derivation, left: Column, right: Column, preserved: Preserved, merge: Merge = either
) -> Column:
    """Returns the single column that two join keys of the same name become, and records both keys as uses.

    a JOIN b USING (id)         -- id comes from a
    a FULL JOIN b USING (id)    -- id comes from both
    """
    derivation.uses |= left.inputs | right.inputs
    if preserved is Preserved.BOTH:
        return merge([left, right])
    return right if preserved is Preserved.RIGHT else left


def group_by(derivation: Derivation, keys: Sequence[Slot], text: str | Step | None = None, *settings: str) -> None:
    """Records grouping keys as uses, even if they are also outputs, because they decide which rows there are."""
    if keys:
        derivation.restrict(Effect.GROUP_BY, text or names_of(keys), keys, *settings)


def names_of(slots: Iterable[Slot]) -> str:
    """Lists columns in a condition's text: each by its name, or else by the expression that it was last made by."""

    def name(column: Column) -> str:
        written = column.term.written
        is_unnamed = not column.name or column.name.startswith("_col_")
        return written.span().text if written and is_unnamed else column.name or "the index"

    return ", ".join(dict.fromkeys(name(slot) if isinstance(slot, Column) else "*" for slot in slots))


def described(slots: Sequence[Slot], form: str, derivation: Derivation) -> Step:
    """Returns the text of a condition in Python: `form`, with the columns' names or expressions in place of `{}`.

    A single expression keeps its own place, which may be in a variable or helper.
    """
    text = form.replace("{}", names_of(slots), 1)
    only = slots[0] if len(slots) == 1 and isinstance(slots[0], Column) and not slots[0].name else None
    place = only.term.written.span().step() if only and only.term.written else None
    return place._replace(text=text) if place else Step(text, derivation.file, derivation.line)


def pivot(
    derivation: Derivation,
    selectors: Sequence[Column],
    measures: Sequence[Column],
    headings: Iterable[tuple[str, Sequence[str]]] | None,
) -> list[Slot]:
    """Returns the columns that a pivot makes. Each comes from one measure and the selectors, which are also uses.

        PIVOT (SUM(amount) FOR status IN ('paid'))    -- paid comes from amount and status

    Args:
        derivation: Receives the uses, and the selectors if the headings come from the data.
        selectors: The columns whose values become headings: `status` above.
        measures: The aggregates: `SUM(amount)` above.
        headings: Each heading's value, with one column name per measure. None if the headings come from the data.
    """
    derivation.uses.update(*(selector.inputs for selector in selectors))
    tests = [decide(selector) for selector in selectors]
    if headings is not None:
        return [
            qualify("pivot", measure, [*tests, constant(value)]).renamed(name)
            for value, names in headings
            for name, measure in zip(names, measures, strict=True)
        ]
    derivation.headings += tuple(selectors)
    if len(measures) == 1:
        return [Wildcard.fed_by(qualify("pivot", measures[0], tests))]
    # Each unknown column holds one of the measures, but only its name could tell which, so none is an input.
    derivation.named.update(*(measure.inputs for measure in measures))
    return [Wildcard()]


def unpivot(columns: Sequence[Column], name: str, merge: Merge = either) -> Column:
    """Returns the value column of an unpivot. The other new column, which holds the old names, has no inputs.

    UNPIVOT (amount FOR quarter IN (q1, q2))    -- amount comes from q1 and q2
    """
    return merge(columns).renamed(name) if columns else Column(name)


def union_by_position(
    branches: Sequence[Relation], report: Callable[[Code, str], None], merge: Merge = either
) -> Relation:
    """Stacks relations by column position, as UNION does. The result takes the names of the first branch.

    Args:
        branches: The relations to stack, in order.
        report: Receives a finding's code and message when columns cannot be lined up.
        merge: Stacks the columns at one position.
    """
    first = branches[0]
    if len(branches) == 1:
        return first
    groups: list[list[Column]] = [[column] for column in first.columns]
    head, tail = len(first.leading()), len(_trailing(first))
    unplaced = False
    for branch in branches[1:]:
        if first.complete and branch.complete:
            pairs = list(zip(groups, branch.columns, strict=False))
            if len(branch.columns) != len(groups):
                message = "The branches of this set operation differ in width. Check them, or update the catalog."
                report(Code.UNKNOWN_COLUMN, message)
        else:
            # Unknown columns shift those after them, but the two ends of the rows still line up.
            pairs = list(zip(groups[:head], branch.leading(), strict=False))
            pairs += zip(groups[::-1][: min(tail, len(groups) - len(pairs))], _trailing(branch), strict=False)
            unplaced = True
        for group, column in pairs:
            group.append(column)
    if unplaced:
        message = "Some columns of this set operation cannot be lined up, since a * covers unknown ones. Name them."
        report(Code.UNKNOWN_COLUMNS, message)
    # A branch that could not be lined up may widen the type.
    merged = (merge(group if len(group) == len(branches) else [*group, Column("")]) for group in groups)
    return Relation([next(merged) if type(slot) is Column else slot for slot in first.slots])


def compare_rows(derivation: Derivation, verb: str, branches: Sequence[Relation], line: int | None) -> None:
    """Records a UNION, INTERSECT or EXCEPT that compares whole rows, so that every column has a say in which remain."""
    how = Effect.DISTINCT if verb == "UNION" else Effect.FILTER
    step = Step(f"{verb} on {names_of(branches[0].slots)}", derivation.file, line)
    if verb == "UNION" and all(one.complete and len(one.slots) == len(branches[0].slots) for one in branches):
        # The same as DISTINCT over UNION ALL, in whichever order the branches come.
        derivation.restrict(how, step, map(either, zip(*(one.columns for one in branches), strict=True)))
    else:
        derivation.restrict(how, step, [slot for branch in branches for slot in branch.slots], verb)


def _trailing(relation: Relation) -> list[Column]:
    """Returns the columns after the last wildcard, last first. Their positions from the end are certain."""
    return Relation(relation.slots[::-1]).leading()


def union_by_name(relations: Sequence[Relation], merge: Merge = either) -> Relation:
    """Stacks relations by column name. Wildcards are not merged, because a column may be missing from some branches."""
    if len(relations) == 1:
        return relations[0]
    groups: dict[str, list[Column]] = {}
    for relation in relations:
        for column in numbered(relation.columns):
            groups.setdefault(column.name.lower(), []).append(column)
    wildcards = distinct(wildcard for relation in relations for wildcard in relation.wildcards)
    return Relation.unordered([merge(group) for group in groups.values()], wildcards)


def either_of(relations: Sequence[Relation]) -> Relation:
    """Merges the alternative results of one piece of code, such as the two branches of an `if`.

    A reader must find its column whichever branch runs. So, unlike in `union_by_name`, the wildcards merge into one,
    unless a single alternative has several. Those merge with the other alternatives' that stand for the same nodes.
    """
    merged = union_by_name(relations)
    if len(merged.wildcards) < 2:
        return merged
    if any(len(relation.wildcards) > 1 for relation in relations):
        alike: dict[object, list[Wildcard]] = {}
        for relation in relations:
            seen: Counter[object] = Counter()
            for wildcard in relation.wildcards:
                seen[wildcard.nodes] += 1
                alike.setdefault((wildcard.nodes, seen[wildcard.nodes]), []).append(wildcard)
        return Relation.unordered(merged.columns, [Wildcard.either(distinct(group)) for group in alike.values()])
    return Relation.unordered(merged.columns, [Wildcard.either(merged.wildcards)])
