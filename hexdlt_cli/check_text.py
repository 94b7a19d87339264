"""The answer of `check` as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from hexdlt.exporters.check_verdict import check_verdict
from hexdlt.model.display import place_text
from hexdlt.queries.results import App, CheckResult, Fault, KnownFault, Unchecked
from hexdlt_cli.answers import app_heading, heading, section, warning
from hexdlt_cli.passed_over import count_lines
from hexdlt_cli.terminal import printable

_MAX_NAMED = 8
_MAX_SOURCES = 10
_DROP_MENDED = "Add --update-baseline to drop what is mended, or it will be accepted if it breaks again."


def check_lines(answer: CheckResult, updated: bool, lists_files: bool) -> list[str]:
    lines = [
        *section("Faults", (line for fault in answer.faults for line in _fault_lines(fault))),
        *section("Projects", (line for app in answer.apps for line in _app_lines(app))),
        *section("Mended", map(_entry_line, answer.mended)),
        *section("In the baseline, and could not be checked", map(_entry_line, answer.unconfirmed)),
        *section("Could not be checked", _unchecked_lines(answer.unchecked)),
        "",
        *map(warning, answer.notes),
        *(["Wrote the baseline."] if updated else [_DROP_MENDED] if answer.mended else []),
        *count_lines(answer.passed_over, lists_files),
        style(check_verdict(answer), bold=True),
    ]
    return lines[1:]


def _fault_lines(fault: Fault) -> Iterator[str]:
    yield f"  {heading(fault, None)}  {style(printable(place_text(fault.file, fault.line)), dim=True)}"
    yield f"    {style(printable(fault.reason), fg='red')}"
    if fault.takes_down:
        titles = (
            one.title if one.kind != "cell" or one.made_in == fault.made_in else f"{one.title} (in {one.made_in})"
            for one in sorted(fault.takes_down, key=lambda one: not one.in_app)
        )
        yield f"    takes down {_some(list(titles))}"


def _app_lines(app: App) -> Iterator[str]:
    yield app_heading(app)
    unseen = "nothing that is known to be broken is shown in an app" if app.published else "not published"
    yield f"    its app shows {_some(app.shown)}" if app.shown else style(f"    {unseen}", dim=True)


def _entry_line(entry: KnownFault) -> str:
    what = " ".join(filter(None, (entry.fault, entry.needs)))
    title = style(printable(entry.title or entry.id), fg="cyan", bold=True)
    return f"  {title}  {printable(what)}  {style(printable(entry.file or ''), dim=True)}"


def _unchecked_lines(unchecked: Sequence[Unchecked]) -> Iterator[str]:
    """Gives a line for each source, with the first of its reasons, since a large workspace has thousands."""
    counts = Counter(one.made_in or one.title for one in unchecked)
    reasons = {one.made_in or one.title: one.reason for one in reversed(unchecked)}
    for title, count in counts.most_common(_MAX_SOURCES):
        lead = f"{count:,} places, such as: " if count > 1 else ""
        yield f"  {style(printable(title), fg='cyan', bold=True)}  {style(lead + printable(reasons[title]), dim=True)}"
    if len(counts) > _MAX_SOURCES:
        yield f"  ...and {len(counts) - _MAX_SOURCES:,} more. --format json lists all."


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return printable(", ".join(names[:_MAX_NAMED])) + more
