"""Finds the changes that come of one edit, such as the halves of a rename, or a formula and the types that it gives."""

from collections.abc import Iterator, Sequence

from hexdlt.queries.results import Change, Comparison, Expression

_OF_FORMULAS = ("recomputed", "rederived")
Pairs = Iterator[tuple[int, int]]
"""The position of a change, and that of the change which it comes with."""


def edits_of(comparison: Comparison) -> dict[int, list[int]]:
    """Returns the position of each change that stands for an edit, with the positions of those that come with it."""
    changes = comparison.changes
    leaders: dict[int, int] = {}

    def leader_of(at: int) -> int:
        while at in leaders:
            at = leaders[at]
        return at

    for pairs in (
        _renames(changes),
        _replacements(comparison),
        _in_columns(changes),
        _new_types(comparison),
        _with_tables(changes),
    ):
        for at, leader in pairs:
            if at not in leaders and leader_of(leader) != at:
                leaders[at] = leader
    edits: dict[int, list[int]] = {at: [] for at in range(len(changes)) if at not in leaders}
    for at in sorted(leaders):
        edits[leader_of(at)].append(at)
    return edits


def has_code(change: Change) -> bool:
    """Whether there is more to show of a change than the lists of its inputs."""
    return bool(_code(change, change.old_steps) or _code(change, change.new_steps))


def _code(change: Change, steps: Sequence[Expression]) -> list[Expression]:
    lists = (change.old, change.new) if change.change == "rederived" else ()
    return [one for one in steps if one.text not in lists]


def _renames(changes: Sequence[Change]) -> Pairs:
    def naming(change: Change, name: str | None) -> tuple[str | None, str | None]:
        return change.id if change.column else None, name

    added = {naming(one, one.renamed_from): at for at, one in enumerate(changes) if one.renamed_from}
    for at, one in enumerate(changes):
        if one.renamed_to and (key := naming(one, one.column or one.dataset)) in added:
            yield added[key], at


def _replacements(comparison: Comparison) -> Pairs:
    """Pairs the column that a metric or a chart now shows with the one that it showed."""
    own = {at for one in comparison.affected for at in one.causes if comparison.changes[at].id == one.id}
    found: dict[str, tuple[list[int], list[int]]] = {}
    for at, one in enumerate(comparison.changes):
        if one.change in ("added", "removed") and one.column and not (one.renamed_to or one.renamed_from):
            found.setdefault(one.id, ([], []))[one.change == "removed"].append(at)
    yield from ((come[0], gone[0]) for come, gone in found.values() if len(come) == len(gone) == 1 and come[0] in own)


def _in_columns(changes: Sequence[Change]) -> Pairs:
    """Pairs a column's new type with its new formula, and that with the mask which it removes."""
    formulas = {(one.id, one.column): at for at, one in enumerate(changes) if one.change in _OF_FORMULAS}
    for at, one in enumerate(changes):
        if one.change in ("retyped", "unmasked") and (formula := formulas.get((one.id, one.column))) is not None:
            yield (at, formula) if one.change == "retyped" else (formula, at)


def _new_types(comparison: Comparison) -> Pairs:
    """Pairs a new type with the new type upstream that reaches its column."""
    changes = comparison.changes
    affected = {one.id: one for one in comparison.affected}
    retyped = {(one.id, one.column) for one in changes if one.change == "retyped"}
    for at, one in enumerate(changes):
        if one.change == "retyped" and (entry := affected.get(one.id)) and one.column in entry.columns:
            upstream = (other for other in entry.causes if changes[other].id != one.id)
            yield from ((at, other) for other in upstream if (changes[other].id, changes[other].column) in retyped)


def _with_tables(changes: Sequence[Change]) -> Pairs:
    """Pairs a dataset's new list of tables with the inputs and the code that only come or go with those tables."""
    repointed = {one.id: at for at, one in enumerate(changes) if one.change == "repointed"}
    for at, one in enumerate(changes):
        if one.id not in repointed or one.change not in (*_OF_FORMULAS, "refiltered"):
            continue
        lost, gained = _lost_and_gained(changes[repointed[one.id]])
        old_code, new_code = _code(one, one.old_steps), _code(one, one.new_steps)
        fits = not (old_code and (gained or not lost)) and not (new_code and (lost or not gained))
        if one.change == "rederived":
            old, new = ([name.rpartition(".") for name in side] for side in _lost_and_gained(one))
            fits &= {table for table, _, _ in old} <= lost and {table for table, _, _ in new} <= gained
            # Another table's column of another name is an edit of its own.
            fits &= not (old and new) or {name for _, _, name in old} == {name for _, _, name in new}
        if fits:
            yield at, repointed[one.id]


def _lost_and_gained(change: Change) -> tuple[set[str], set[str]]:
    old, new = (set((names or "").lower().split(", ")) for names in (change.old, change.new))
    return old - new, new - old
