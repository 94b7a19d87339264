"""The answers to questions, as text for a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from click import style

from hexdlt.model.display import plural
from hexdlt.model.recipes import dotted
from hexdlt.queries.graph_index import blind_spot_warning
from hexdlt.queries.results import (
    App,
    Contribution,
    Downstream,
    Impact,
    ImpactSubject,
    NodeInfo,
    Origin,
    OriginSubject,
    Upstream,
)
from hexdlt.queries.unexplained import unexplained_warning
from hexdlt_cli.terminal import printable

Entry = TypeVar("Entry", Downstream, Upstream)

_MAX_INDENT = 30
NO_TRUE_BEGINNING = "the lineage may begin further up"
_CELL_NAMES = {"SQL": "SQL", "CODE": "Python", "MARKDOWN": "Markdown", "CHARTV2": "chart", "TABLE_DISPLAY": "table"}


def impact_lines(answer: Impact) -> Iterator[str]:
    entries = answer.downstream
    yield from subject_lines(answer.subject)
    yield from _tree(answer.subject, entries, _effects)
    yield from app_lines(answer.apps)
    cells = [entry for entry in entries if entry.kind == "cell"]
    datasets = sum(entry.kind not in ("cell", "project") for entry in entries)
    shown = f"{sum(cell.in_app for cell in cells):,} shown in a published app"
    yield ""
    yield (
        f"{plural(datasets, 'dataset')} and {plural(len(cells), 'cell')}, {shown}."
        if entries
        else "No source that is traced names that column. Check its spelling."
        if not answer.subject.listed
        else "No reader of it was found, but that is no all-clear."
        if answer.unexplained
        else "Nothing that is traced depends on it."
    )
    yield from unexplained_lines(answer.unexplained, "more may be built from this than is shown")
    if answer.lookalikes:
        left_out = f"Readers of {_names(answer.lookalikes)} are left out, since the names do not resolve."
        yield warning(f"{left_out} They may mean a table above. See: hexdlt findings")
    yield from blind_spot_lines(answer.blind_spots)


def origin_lines(answer: Origin) -> Iterator[str]:
    yield from subject_lines(answer.subject)
    yield from (style(f"! {printable(finding)}", fg="yellow") for finding in answer.subject.findings)
    yield from _tree(answer.subject, answer.upstream, _contributions)
    sources = [f"{one.title}.{name}" for one in answer.upstream if one.is_source for name in part_names(one)]
    yield ""
    yield (
        printable(f"Its values start at {', '.join(sources)}.")
        if sources
        else "No column that is traced feeds its values."
    )
    yield from unexplained_lines(answer.unexplained, NO_TRUE_BEGINNING)


def unexplained_lines(names: list[str], consequence: str) -> list[str]:
    return list(map(warning, unexplained_warning(names, consequence))) if names else []


def blind_spot_lines(count: int) -> list[str]:
    return [warning(blind_spot_warning(count))] if count else []


def warning(text: str) -> str:
    return style(printable(text), fg="yellow")


def section(title: str, lines: Iterable[str]) -> list[str]:
    """Returns the lines under a title, or nothing if there are none."""
    body = list(lines)
    return ["", style(title, bold=True, underline=True), *body] if body else []


def subject_lines(subject: ImpactSubject | OriginSubject) -> Iterator[str]:
    yield heading(replace(subject, title=".".join(filter(None, (subject.title, subject.column)))), None)
    if not subject.listed:
        hint = f" Did you mean {' or '.join(subject.similar)}?" if subject.similar else ""
        doubt = "Not all columns and fields here are known, so it may exist."
        yield warning(f"! The column {subject.column} is not listed. {doubt}{hint}")


def heading(entry: NodeInfo, above: str | None) -> str:
    """Says where a node is made only when that differs from the node above it."""
    kind = f"{_CELL_NAMES.get(entry.cell_type, entry.cell_type.lower())} cell" if entry.cell_type else entry.kind
    kind = kind if getattr(entry, "resolved", True) else "unknown table"
    where = f" in {entry.made_in}" if entry.made_in not in (None, above) and entry.kind != "project" else ""
    badge = style("  [in app]", fg="green", bold=True) if entry.in_app else ""
    return f"{style(printable(entry.title), fg='cyan', bold=True)}  {style(printable(kind + where), dim=True)}{badge}"


def _tree(root: NodeInfo, entries: Sequence[Entry], notes: Callable[[Entry], Iterator[str]]) -> Iterator[str]:
    made_in = {root.id: root.made_in} | {entry.id: entry.made_in for entry in entries}
    last_children = {entry.parent: entry.id for entry in entries}
    stems = {root.id: ""}
    for entry in entries:
        stem, is_last = stems[entry.parent], last_children[entry.parent] == entry.id
        stems[entry.id] = below = (stem + ("   " if is_last else "│  "))[: 3 * _MAX_INDENT]
        yield f"{stem}{'└─' if is_last else '├─'} {heading(entry, made_in[entry.parent])}"
        yield from (f"{below}{'│' if entry.id in last_children else ' '} {note}" for note in notes(entry))


def _effects(entry: Downstream) -> Iterator[str]:
    if entry.columns:
        yield f"values change: {_with_how(entry)}"
    if entry.uses:
        yield style(f"filter or join breaks: {_names(entry.uses)}", fg="red")
    if entry.effect == "rows":
        yield "its rows depend on what is above"
    if entry.uncertain:
        yield style("may depend on it in ways that are not traced: something here or above is incomplete", fg="yellow")


def _contributions(entry: Upstream) -> Iterator[str]:
    if entry.columns:
        yield f"values: {_with_how(entry)}"
    if entry.uses:
        yield style(f"filters or joins: {_names(entry.uses)}", dim=True)
    yield from (style(f"! {printable(finding)}", fg="yellow") for finding in entry.findings)


def part_names(entry: Downstream | Contribution) -> list[str]:
    return list(_words_by_part(entry))


def _with_how(entry: Downstream | Contribution) -> str:
    """Lists columns and fields by how they are derived: `city, month (copy); revenue (aggregation)`."""
    alike: dict[str, list[str]] = {}
    for name, words in _words_by_part(entry).items():
        alike.setdefault(", ".join(words), []).append(name)
    return "; ".join(_names(names) + (f" ({words})" if words else "") for words, names in alike.items())


def _words_by_part(entry: Downstream | Contribution) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for one in entry.derivations:
        word = "masked " * one.masked + ("copy" if one.how == "identity" else one.how)
        words.setdefault(dotted(one.column, one.field), []).append(word)
    # What 0.2.0 stored has no derivations.
    explained = {one.column for one in entry.derivations}
    return words | {name: [] for name in entry.columns if name not in explained}


def app_lines(apps: Sequence[App]) -> Iterator[str]:
    yield from ("", style("Projects", bold=True, underline=True)) if apps else ()
    for app in apps:
        yield app_heading(app)
        # It may be a component, which has no app.
        unseen = "nothing that is traced and affected is shown in an app" if app.published else "not published"
        yield f"    its app shows {_names(app.shown)}" if app.shown else style(f"    {unseen}", dim=True)


def app_heading(app: App) -> str:
    views = None if app.views is None else f"{plural(app.views, 'view')} in 30 days"
    about = "  ".join(filter(None, (views, app.owner, app.link)))
    return f"  {style(printable(app.title), bold=True)}  {printable(about)}".rstrip()


def _names(names: Sequence[str]) -> str:
    return printable(", ".join(names))
