"""Groups a comparison's changes into causes, so that a reviewer reads each kind of edit once."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from hexdlt.exporters.review.document import Harm
from hexdlt.exporters.review.edits import Edit
from hexdlt.exporters.review.pairing import edits_of
from hexdlt.queries.results import Affected, Break, Change, Comparison

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

RENAMED, REPLACED = "renamed", "replaced"
WITHOUT_CODE = ("added", "removed", RENAMED, REPLACED, "untraced")
_MAX_APART = 3
"""A dataset with more edits than this, all different and of one kind, has them listed as one cause."""


@dataclass(frozen=True)
class Cause:
    """Changes that are told as one, with all that they reach. Code that fails by itself is a cause with no changes."""

    changes: Sequence[Change]
    harm: Harm
    breaks: Sequence[Break]
    affected: Sequence[Affected]
    following: Sequence[Change] = ()
    """What comes with the changes, such as the new type of a new formula."""
    is_one_edit: bool = True


def grouped(entries: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups: dict[Key, list[T]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return groups


def causes_of(comparison: Comparison) -> list[Cause]:
    """Returns the causes, the worst first, and among equals those that reach the most cells of apps."""
    singles = list(_single_causes(comparison))
    columns = {
        key: frozenset((one.changes[0].column, one.changes[0].renamed_to) for one in group)
        for key, group in grouped(singles, _in_dataset).items()
    }

    def likeness(cause: Cause) -> Hashable:
        (change,) = cause.changes
        if change.change not in WITHOUT_CODE:
            # With no code to show, nothing says that two edits are the same.
            return change.change, cause.harm, Edit(change).signature() or _in_dataset(cause)
        is_apart = change.column and cause.harm is not Harm.NONE
        return change.change, cause.harm, columns[_in_dataset(cause)] if is_apart else bool(change.column)

    alike = grouped(singles, likeness).values()
    lone = Counter(_in_dataset(group[0]) for group in alike if len(group) == 1)
    causes, crowded = [], []
    for group in alike:
        if len(group) == 1 and lone[_in_dataset(group[0])] > _MAX_APART:
            crowded += group
        else:
            causes.append(_merged(group))
    causes += (replace(_merged(group), is_one_edit=False) for group in grouped(crowded, _in_dataset).values())
    if unexplained := [one for one in comparison.breaks if not one.causes]:
        causes.insert(0, Cause([], Harm.BREAKS, unexplained, []))
    return sorted(causes, key=_rank)


def _single_causes(comparison: Comparison) -> Iterator[Cause]:
    """Yields a cause for each change, with those that come with it. A rename is placed where the new name is."""
    changes, exposed = comparison.changes, {one.id for one in comparison.exposures}
    breaks, affected = _by_cause(comparison.breaks), _by_cause(comparison.affected)
    for at, others in edits_of(comparison).items():
        change, following, positions = changes[at], [changes[one] for one in others], [at, *others]
        if change.change == "removed" and following:
            (added,), kind = following, RENAMED if change.renamed_to else REPLACED
            name = change.renamed_to or added.column
            change, following = replace(change, change=kind, renamed_to=name, file=added.file, line=added.line), []
        elif change.change == "unmasked":
            # Its twin has the same formulas.
            following = [one for one in following if one.change == "retyped"]
        broken = _distinct(one for position in positions for one in breaks.get(position, ()))
        altered = _distinct(one for position in positions for one in affected.get(position, ()))
        is_exposing = change.change == "unmasked" or (
            change.change in ("rederived", "repointed") and any(one.id in exposed for one in altered)
        )
        harm = Harm.BREAKS if broken else Harm.EXPOSES if is_exposing else Harm.ALTERS if altered else Harm.NONE
        yield Cause([change], harm, broken, altered, following)


Reached = TypeVar("Reached", bound=Break)


def _by_cause(entries: Iterable[Reached]) -> dict[int, list[Reached]]:
    found: dict[int, list[Reached]] = {}
    for entry in entries:
        for position in entry.causes:
            found.setdefault(position, []).append(entry)
    return found


def _distinct(entries: Iterable[Reached]) -> list[Reached]:
    return list({entry.id: entry for entry in entries}.values())


def _in_dataset(cause: Cause) -> Hashable:
    return cause.changes[0].id, cause.changes[0].change, cause.harm


def _merged(group: Sequence[Cause]) -> Cause:
    return Cause(
        [change for cause in group for change in cause.changes],
        group[0].harm,
        _distinct(one for cause in group for one in cause.breaks),
        _distinct(one for cause in group for one in cause.affected),
        [change for cause in group for change in cause.following],
    )


def _rank(cause: Cause) -> tuple[int, ...]:
    reached = cause.breaks or cause.affected
    return cause.harm, -sum(one.in_app for one in reached), -len(reached)
