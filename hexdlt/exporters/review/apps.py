"""Lists each harmed project once, with its owner, its views and what its app shows of the harm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hexdlt.exporters.review.document import Harm, Item, Label, Line, Link, Quoted, Series, names
from hexdlt.exporters.review.grouping import Cause, grouped
from hexdlt.model.display import plural
from hexdlt.model.graph import Kind, cell_node_id
from hexdlt.queries.results import App, Comparison, Exposure, NodeInfo

_LABELS = {Harm.BREAKS: "Breaks:", Harm.EXPOSES: "Personal data is unmasked:", Harm.ALTERS: "Numbers change:"}


@dataclass
class _Harmed:
    app: App
    shown: dict[Harm, Series] = field(default_factory=dict)
    """For each harm that the project suffers, what its app shows of that. It may be nothing."""

    def rank(self) -> tuple[int | str, ...]:
        seen = [harm for harm, series in self.shown.items() if series.entries]
        return not seen, not self.app.published, min(seen or self.shown), -(self.app.views or 0), self.app.title

    def holds(self, node: NodeInfo) -> bool:
        return node.made_in == self.app.title and (node.id or "").startswith(cell_node_id(self.app.id, ""))


def app_items(comparison: Comparison, causes: Sequence[Cause]) -> tuple[list[Item], list[Item]]:
    """Returns the apps that show some harm, and then the other harmed projects. Each is in order of harm and of views.

    Args:
        comparison: What to list.
        causes: The causes in the order in which they are numbered.
    """
    harmed: dict[str, _Harmed] = {}
    for harm, apps in ((Harm.BREAKS, comparison.apps), (Harm.ALTERS, comparison.affected_apps)):
        for app in apps:
            harmed.setdefault(app.id, _Harmed(app)).shown[harm] = names(app.shown)
    for (title, owner, link), exposures in grouped(
        comparison.exposures, lambda one: (one.made_in, one.owner, one.link)
    ).items():
        # A cell that is new alters no number, so its project may be in neither list.
        new = _Harmed(App(f"{title} {link}", title or "?", owner, link, True, []))
        known = next((one for one in harmed.values() if one.holds(exposures[0])), new)
        harmed.setdefault(known.app.id, known).shown[Harm.EXPOSES] = Series(list(_exposed(exposures)))
    numbered = ((number, one) for number, cause in enumerate(causes, 1) for one in (*cause.breaks, *cause.affected))
    cells = grouped((pair for pair in numbered if pair[1].kind == Kind.CELL.value), lambda pair: pair[1].made_in)
    shown: list[Item] = []
    others: list[Item] = []
    for one in sorted(harmed.values(), key=_Harmed.rank):
        numbers = sorted({number for number, cell in cells.get(one.app.title, ()) if one.holds(cell)})
        item = Item((*_heading(one.app), *_cause_numbers(numbers if causes[1:] else [])), list(_harms(one)))
        (shown if any(series.entries for series in one.shown.values()) else others).append(item)
    return shown, others


def _heading(app: App) -> Line:
    views = "" if app.views is None else f", {plural(app.views, 'view')} in 30 days"
    last_viewed: Line = (", last viewed ", Quoted(app.last_viewed[:10], "place")) if app.last_viewed else ()
    return (
        Quoted(app.title),
        *((Link(app.link),) if app.link else ()),
        *((", owned by ", Quoted(app.owner, "sentence")) if app.owner else ()),
        views if app.published else ", not published",
        # The date tells an app that is quiet from one that is abandoned.
        *(() if app.views else last_viewed),
    )


def _cause_numbers(numbers: Sequence[int]) -> Line:
    listed = Series([(str(number),) for number in numbers])
    return (f". See cause{'s' * (len(numbers) > 1)} ", listed, ".") if numbers else ()


def _harms(harmed: _Harmed) -> Iterator[Item]:
    for harm, series in sorted(harmed.shown.items()):
        unseen = "only in cells that no published app shows, as far as is traced"
        # Each personal column has a line, since none may hide behind "and 3 more".
        lines = series.entries if harm is Harm.EXPOSES else [(series if series.entries else unseen,)]
        yield from (Item((Label(_LABELS[harm], harm), " ", *line)) for line in lines)


def _exposed(exposures: Sequence[Exposure]) -> Iterator[Line]:
    for (source, label), group in grouped(exposures, lambda one: (one.source, one.label)).items():
        labelled: Line = (" (", Quoted(label, "sentence"), ")") if label else ()
        yield Quoted(source), *labelled, " in ", names(one.title for one in group)
