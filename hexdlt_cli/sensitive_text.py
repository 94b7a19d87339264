"""Where personal data ends up, as text for a terminal."""

from collections.abc import Iterator, Sequence

from click import style

from hexdlt.model.display import place_text, plural
from hexdlt.queries.estate.results import Sensitive, Sighting
from hexdlt.queries.estate.wording import exposure_verdict, form_text, unmatched_warnings
from hexdlt.queries.flows import UNLISTED
from hexdlt.queries.results import App
from hexdlt_cli.answers import app_heading, blind_spot_lines, heading, section, unexplained_lines, warning
from hexdlt_cli.terminal import printable

_WIDTH = 120


def sensitive_lines(answer: Sensitive) -> Iterator[str]:
    yield (
        style("Personal data starts in", bold=True, underline=True)
        if answer.columns
        else "No known column is personal."
    )
    for column in answer.columns:
        about = f"{', '.join(column.labels)}: it {', and '.join(column.reasons)}"
        yield f"  {style(printable(column.name), fg='cyan')}  {style(printable(about), dim=True)}"
    cells: dict[str, list[Sighting]] = {}
    for cell in answer.cells:
        cells.setdefault(cell.app, []).append(cell)
    showing = [app for app in answer.apps if app.shown]
    hiding = [app for app in answer.apps if not app.shown and any(one.in_app for one in cells[app.id])]
    for title, apps in (("Apps that show it unmasked", showing), ("Apps that only mask it or filter on it", hiding)):
        yield from section(title, (line for app in apps for line in _app(app, cells[app.id])))
    outside = (app for app in answer.apps if not any(one.in_app for one in cells[app.id]))
    yield from section("Projects that read it outside a published app", map(app_heading, outside))
    unchecked = (
        printable(f"  {one.title}  in {one.made_in}  {place_text(one.file, one.line)}").rstrip()
        + f"\n    {printable(one.reason)}"
        for one in answer.unchecked
    )
    yield from section("Could not be checked", unchecked)
    yield ""
    verdict = exposure_verdict(len(showing))
    yield style(verdict, fg="red", bold=True) if showing else verdict
    yield from [warning(f"{plural(len(answer.unchecked), 'place')} could not be checked.")] * bool(answer.unchecked)
    yield from map(warning, unmatched_warnings(answer))
    yield from map(warning, answer.warnings)
    yield from unexplained_lines(answer.unexplained, "personal data may go further than is shown")
    yield from blind_spot_lines(answer.blind_spots)


def _app(app: App, sightings: Sequence[Sighting]) -> Iterator[str]:
    yield app_heading(app)
    cells: dict[str, list[Sighting]] = {}
    for sighting in (one for one in sightings if one.in_app):
        cells.setdefault(sighting.id, []).append(sighting)
    for own in cells.values():
        yield f"    {heading(own[0], app.title)}"
        for one in own:
            form = style(form_text(one.form), fg="red" if one.unmasked else None)
            yield f"      {printable(_subject(one))}: {printable(', '.join(one.labels))}, {form}"
            yield from (style(line, dim=True) for line in _path_lines(one.path))


def _subject(sighting: Sighting) -> str:
    if sighting.column == UNLISTED:
        return "its options" if sighting.cell_type == "INPUT" else "its headings, index or unlisted columns"
    return sighting.column or "its rows"


def _path_lines(path: Sequence[str]) -> list[str]:
    lines = [f"        {printable(path[0])}"]
    for hop in (f" → {printable(name)}" for name in path[1:]):
        if len(lines[-1] + hop) > _WIDTH:
            lines.append(" " * 9)
        lines[-1] += hop
    return lines
