"""The rules of joins, unions, pivots and unpivots. SQL, PySpark and pandas all call these, and so agree.

A front end works out which columns are meant, and how its engine names and orders the result. Where each value comes
from, and which columns decide the rows, is settled here.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from hexdlt.model.columns import NO_INPUTS, Column, Inputs, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation, merge_columns, numbered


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


def join_key(derivation: Derivation, left: Column, right: Column, preserved: Preserved) -> Column:
    """Returns the single column that two join keys of the same name become, and records both keys as uses.

    a JOIN b USING (id)         -- id comes from a
    a FULL JOIN b USING (id)    -- id comes from both
    """
    derivation.uses |= left.inputs | right.inputs
    if preserved is Preserved.BOTH:
        return merge_columns([left, right])
    return right if preserved is Preserved.RIGHT else left


def group_by(derivation: Derivation, keys: Iterable[Slot]) -> None:
    """Records grouping keys as uses, even if they are also outputs, because they decide which rows there are."""
    derivation.uses.update(*(key.inputs for key in keys))


def pivot(
    derivation: Derivation, selectors: Inputs, measures: Sequence[Inputs], names: Iterable[Sequence[str]] | None
) -> list[Slot]:
    """Returns the columns that a pivot makes. Each comes from one measure and the selectors, which are also uses.

        PIVOT (SUM(amount) FOR status IN ('paid'))    -- paid comes from amount and status

    Args:
        derivation: Receives the uses.
        selectors: The inputs of the columns whose values become headings: `status` above.
        measures: The inputs of each aggregate: `amount` above.
        names: For each heading, one column name per measure. None if the headings come from the data.
    """
    derivation.uses |= selectors
    if names is not None:
        return [
            Column(name, None, selectors | inputs) for row in names for name, inputs in zip(row, measures, strict=True)
        ]
    if len(measures) == 1:
        return [Wildcard.fed_by(selectors | measures[0])]
    # Each unknown column holds one of the measures, but only its name could tell which, so none is an input.
    derivation.named.update(*measures)
    return [Wildcard.fed_by(NO_INPUTS)]


def unpivot(columns: Sequence[Column], name: str) -> Column:
    """Returns the value column of an unpivot. The other new column, which holds the old names, has no inputs.

    UNPIVOT (amount FOR quarter IN (q1, q2))    -- amount comes from q1 and q2
    """
    return merge_columns(columns).renamed(name) if columns else Column(name)


def union_by_position(branches: Sequence[Relation], report: Callable[[Code, str], None]) -> Relation:
    """Stacks relations by column position, as UNION does. The result takes the names of the first branch.

    Args:
        branches: The relations to stack, in order.
        report: Receives a finding's code and message when columns cannot be lined up.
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
    merged = (merge_columns(group) for group in groups)
    return Relation([next(merged) if type(slot) is Column else slot for slot in first.slots])


def _trailing(relation: Relation) -> list[Column]:
    """Returns the columns after the last wildcard, last first. Their positions from the end are certain."""
    return Relation(relation.slots[::-1]).leading()


def union_by_name(relations: Sequence[Relation]) -> Relation:
    """Stacks relations by column name. Wildcards are not merged, because a column may be missing from some branches."""
    if len(relations) == 1:
        return relations[0]
    groups: dict[str, list[Column]] = {}
    for relation in relations:
        for column in numbered(relation.columns):
            groups.setdefault(column.name.lower(), []).append(column)
    wildcards = list(dict.fromkeys(wildcard for relation in relations for wildcard in relation.wildcards))
    return Relation.unordered([merge_columns(group) for group in groups.values()], wildcards)


def either_of(relations: Sequence[Relation]) -> Relation:
    """Merges the alternative results of one piece of code, such as the two branches of an `if`.

    A reader must find its column whichever branch runs. So, unlike in `union_by_name`, the wildcards merge into one,
    unless a single alternative has several.
    """
    merged = union_by_name(relations)
    if len(merged.wildcards) < 2 or any(len(relation.wildcards) > 1 for relation in relations):
        return merged
    shared = Wildcard(
        nodes=tuple(sorted({node for wildcard in merged.wildcards for node in wildcard.nodes})),
        inputs=tuple(sorted({ref for wildcard in merged.wildcards for ref in wildcard.inputs})),
        without=tuple(sorted({key for wildcard in merged.wildcards for key in wildcard.without})),
    )
    return Relation.unordered(merged.columns, [shared])
