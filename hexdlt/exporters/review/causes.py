"""Words each cause: what was edited and where, the old and the new code, and what that reaches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from hexdlt.exporters.review.document import (
    NAMES_IN_A_ROW,
    Harm,
    Item,
    Label,
    Line,
    Quoted,
    Series,
    names,
    place,
    rows,
    within,
)
from hexdlt.exporters.review.edits import Edit
from hexdlt.exporters.review.grouping import RENAMED, REPLACED, WITHOUT_CODE, Cause, grouped
from hexdlt.exporters.review.pairing import has_code
from hexdlt.model.display import place_text, plural
from hexdlt.model.graph import Kind
from hexdlt.queries.results import Break, Change, Unchecked

_LABELS = {
    "added": "Added",
    "removed": "Removed",
    RENAMED: "Renamed",
    REPLACED: "Replaced",
    "retyped": "Type changed",
    "rederived": "Inputs changed",
    "recomputed": "Formula changed",
    "refiltered": "Condition changed",
    "repointed": "Reads other tables",
    "unmasked": "Mask removed",
    "rekinded": "Kind changed",
    "untraced": "No longer traced",
}
_TOLD_IN_LINE = ("retyped", "rekinded")


def cause_items(causes: Iterable[Cause]) -> Iterator[Item]:
    told: set[Break] = set()
    for cause in causes:
        # What breaks for several causes has its reasons given under the first.
        direct = [one for one in cause.breaks if one.direct and one not in told]
        told.update(direct)
        yield _item(cause, [*_following(cause), *_reach(cause), *reasoned(direct)])


def reasoned(entries: Iterable[Break | Unchecked]) -> Iterator[Item]:
    """Yields each reason once, with all that it applies to."""
    for reason, group in grouped(entries, lambda one: one.reason).items():
        first, *others = map(Series, rows(map(_located, group), NAMES_IN_A_ROW))
        if others:
            yield Item((Quoted(reason, "sentence"),), [Item((row,)) for row in (first, *others)])
        else:
            yield Item((first, ": ", Quoted(reason, "sentence")))


def _located(entry: Break | Unchecked) -> Line:
    if entry.title == entry.file:
        return (Quoted(place_text(entry.file, entry.line)),)
    # A dataset's name says where it is, and a cell's title does not.
    is_placed = isinstance(entry, Break) and entry.kind != Kind.CELL.value
    made_in = None if is_placed or entry.made_in == entry.file else entry.made_in
    return Quoted(entry.title), *within(made_in), *place(entry.file, entry.line)


def _item(cause: Cause, reach: Sequence[Item]) -> Item:
    if not cause.changes:
        return Item((Label("No longer runs", cause.harm),), reach)
    first = cause.changes[0]
    subject, places = _subject(cause.changes)
    line: Line = (Label(f"{_LABELS[first.change]}:", cause.harm), " ", *subject)
    if not cause.is_one_edit:
        return Item(line, [*reach, *(_edited((Quoted(one.column or one.dataset),), one) for one in cause.changes)])
    if first.change in WITHOUT_CODE:
        return Item((*line, *(() if places else _shared_place(cause.changes))), [*reach, *places])
    shown = _edited(line, first, is_example=len(cause.changes) > 1)
    return Item(shown.line, [*reach, *places], shown.removed, shown.added)


def _edited(line: Line, change: Change, is_example: bool = False) -> Item:
    where = () if is_example else _place_of(change)
    if change.change in _TOLD_IN_LINE:
        return Item((*line, ", from ", Quoted(change.old or "?"), " to ", Quoted(change.new or "?"), *where))
    removed, added = Edit(change).lines()
    has_places = any(step.file for step in (*change.old_steps, *change.new_steps))
    example = ". Each has the same edit as the first:" if is_example and (removed or added) else ""
    return Item((*line, *(() if has_places else where), example), (), removed, added)


def _subject(changes: Sequence[Change]) -> tuple[Line, list[Item]]:
    """Names what is changed. If the datasets differ in their changed columns, it also returns an item for each."""
    datasets = list(grouped(changes, lambda one: one.id).values())
    first = changes[0]
    if len(changes) == 1 and first.column and not _is_cell(first):
        return (Quoted(f"{first.dataset}.{first.column}"), *_new_name(first)), []
    if len(datasets) == 1:
        return _columns_of(changes), []
    count = plural(len(datasets), _noun(changes))
    if not any(one.column for one in changes):
        return (f"{count}: ", _told_apart(datasets, _columns_of)), []
    if len({frozenset((one.column, one.renamed_to) for one in group) for group in datasets}) == 1:
        return (_columns(datasets[0]), f" in {count}: ", _told_apart(datasets, lambda group: _dataset(group[0]))), []
    places = [Item((*_columns_of(group), *_shared_place(group))) for group in datasets]
    return (f"{plural(len(changes), 'column')} in {count}",), places


def _told_apart(datasets: Sequence[Sequence[Change]], name: Callable[[Sequence[Change]], Line]) -> Series:
    """Variants of a pipeline make datasets of one name, so those get their places too."""
    counts = Counter(group[0].dataset for group in datasets if not _is_cell(group[0]))
    return Series(
        [(*name(group), *(_place_of(group[0]) if counts[group[0].dataset] > 1 else ())) for group in datasets]
    )


def _columns_of(changes: Sequence[Change]) -> Line:
    first = changes[0]
    if not first.column:
        return *_dataset(first), *_new_name(first)
    if len(changes) == 1:
        return _columns(changes), " of ", *_dataset(first)
    return f"{plural(len(changes), 'column')} of ", *_dataset(first), ": ", _columns(changes)


def _columns(changes: Sequence[Change]) -> Series:
    return Series([(Quoted(one.column), *_new_name(one)) for one in changes if one.column])


def _dataset(change: Change) -> Line:
    return Quoted(change.dataset), *within(change.made_in if _is_cell(change) else None)


def _new_name(change: Change) -> Line:
    return (" by " if change.change == REPLACED else " to ", Quoted(change.renamed_to)) if change.renamed_to else ()


def _is_cell(change: Change) -> bool:
    return change.id.startswith(f"{Kind.CELL.value}:")


def _noun(changes: Sequence[Change]) -> str:
    cells = set(map(_is_cell, changes))
    return "place" if len(cells) > 1 else "cell" if True in cells else "dataset"


def _place_of(change: Change) -> Line:
    new, old = place(change.file, change.line), place(change.old_file, change.old_line)
    return (old or new) if change.change == "removed" else (new or old)


def _shared_place(changes: Sequence[Change]) -> Line:
    """Returns the place of the first change, if all are in one dataset."""
    return _place_of(changes[0]) if len({one.id for one in changes}) == 1 else ()


def _following(cause: Cause) -> Iterator[Item]:
    first, edited = cause.changes[0] if cause.changes else None, {one.id for one in cause.changes}

    def name(change: Change) -> str:
        return (change.column or "?") if change.id in edited else f"{change.dataset}.{change.column}"

    retyped = sorted((one for one in cause.following if one.change == "retyped"), key=lambda one: one.id not in edited)
    for (old, new), group in grouped(retyped, lambda one: (one.old, one.new)).items():
        is_own = (
            first and not cause.changes[1:] and [(one.id, one.column) for one in group] == [(first.id, first.column)]
        )
        columns: Line = () if is_own else (" of ", names(map(name, group)))
        yield Item(("The type", *columns, " changes from ", Quoted(old or "?"), " to ", Quoted(new or "?"), "."))
    others = [one for one in cause.following if one.change != "retyped"]
    if plain := [name(one) for one in others if one.column and not has_code(one)]:
        yield Item(("That changes the inputs of ", names(plain), "."))
    for group in grouped(filter(has_code, others), lambda one: (one.id, Edit(one).signature())).values():
        what = names(map(name, group)) if group[0].column else "the conditions"
        yield _edited(("That changes ", what), group[0], is_example=len(group) > 1)


def _reach(cause: Cause) -> Iterator[Item]:
    edited = {one.id for one in cause.changes}
    altered = [one for one in cause.affected if one.id not in edited or one.kind == Kind.CELL.value]
    if cause.breaks:
        yield Item(("Breaks ", *_readers(cause.breaks), "."))
    if altered:
        yield Item(("Changes numbers in ", *_readers(altered), "."))
    elif cause.harm is Harm.ALTERS:
        yield Item(("It reaches no reader that is traced.",))


def _readers(entries: Sequence[Break]) -> Line:
    datasets = [one.title for one in entries if one.kind != Kind.CELL.value]
    cells = [one.made_in or "?" for one in entries if one.kind == Kind.CELL.value]
    in_projects: Line = (f"{plural(len(cells), 'cell')} of ", names(cells)) if cells else ()
    if not datasets:
        return in_projects
    return (names(datasets), ", and " if cells else "", *in_projects)
