"""Puts the sections of a review in order."""

from collections.abc import Iterator, Sequence

from hexdlt.exporters.review.apps import app_items
from hexdlt.exporters.review.causes import cause_items, reasoned
from hexdlt.exporters.review.document import NAMES_IN_A_ROW, Harm, Item, Quoted, Review, Section, Series, names, rows
from hexdlt.exporters.review.grouping import causes_of, grouped
from hexdlt.exporters.review.verdict import doubts, verdict
from hexdlt.model.display import place_text
from hexdlt.queries.results import Break, Comparison, NewFinding
from hexdlt.queries.unexplained import UNEXPLAINED_FIX

NO_CHANGES = "No dataset, column or lineage changed."


def review_of(comparison: Comparison) -> Review:
    causes = causes_of(comparison)
    harmful = [one for one in causes if one.harm is not Harm.NONE]
    harmless = causes[len(harmful) :]
    shown, unshown = app_items(comparison, harmful)
    sections = [
        Section("Apps", shown, whole=True),
        Section("Projects whose apps do not show the harm", unshown, folded=bool(shown)),
        Section("Causes", list(cause_items(harmful)), numbered=True),
        Section("Could not be checked", list(reasoned(comparison.unchecked))),
        Section("Unexplained tables", list(_unexplained(comparison.unexplained))),
        Section("Other changes" if harmful else "Changes", list(cause_items(harmless)), folded=bool(harmful)),
        Section("Everything that breaks", list(_by_source(comparison.breaks)), folded=True, whole=True),
        Section("Everything whose numbers change", list(_by_source(comparison.affected)), folded=True, whole=True),
        Section("Newly not traced", list(_findings(comparison.new_findings)), folded=True),
    ]
    sections = [one for one in sections if one.items]
    notes = [] if sections else [Item((NO_CHANGES,))]
    notes += (Item((Quoted(note, "sentence"),)) for note in comparison.notes)
    return Review(verdict(comparison), doubts(comparison), notes, sections)


def _unexplained(tables: Sequence[str]) -> Iterator[Item]:
    if tables:
        why = "Nothing that was read makes these, so they may be built from what changed, and their readers harmed too."
        yield Item((names(tables),), [Item((why,)), Item((UNEXPLAINED_FIX,))])


def _by_source(nodes: Sequence[Break]) -> Iterator[Item]:
    for made_in, group in grouped(nodes, lambda one: one.made_in).items():
        for row in map(Series, rows(names(one.title for one in group).entries, NAMES_IN_A_ROW)):
            yield Item(("In ", Quoted(made_in, "sentence"), ": ", row) if made_in else (row,))


def _findings(findings: Sequence[NewFinding]) -> Iterator[Item]:
    """Findings with the same advice, which is their last sentence, are told by the first of them."""
    for (code, _), group in grouped(findings, lambda one: (one.code, one.message.rpartition(". ")[2])).items():
        others = len({one.message for one in group}) - 1
        places = dict.fromkeys(place_text(one.file, one.line) for one in group if one.file)
        listed = Series([(Quoted(one, "place"),) for one in places])
        like = f" ({others:,} more like it)" if others else ""
        yield Item((Quoted(code), " at " if places else "", listed, ": ", Quoted(group[0].message, "sentence"), like))
