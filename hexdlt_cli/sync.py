"""`hexdlt sync`: a progress bar while it runs, and a summary after."""

import gc
from collections import Counter

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

from hexdlt.model.findings import Code
from hexdlt.model.summary import Counts, plural
from hexdlt.settings import Settings
from hexdlt.sources.listing import Side
from hexdlt.store.stored_lineage import reading_store
from hexdlt.sync.dry_run import plan_sync
from hexdlt.sync.workspace import configured_sides
from hexdlt_cli.terminal import printable

_MAX_SHOWN = 20


class _Bars:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._tasks: dict[Side, TaskID] = {}

    def start(self, side: Side, keys: int, total: int) -> None:
        self._tasks[side] = self._progress.add_task(plural(keys, side.noun), total=total)

    def reached(self, side: Side, stage_count: int) -> None:
        if side in self._tasks:
            self._progress.update(self._tasks[side], completed=stage_count)


def run_sync(settings: Settings, full: bool, allow_empty: bool) -> bool:
    """Whether everything could be read and stored."""
    from hexdlt_assets.in_process import sync

    # Dagster's modules never die, yet the collector would scan them over and over.
    gc.freeze()
    gc.set_threshold(20_000)
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        reports = sync(settings, _Bars(progress), full, allow_empty)
    errors = []
    for side, report in reports.items():
        traced = len(report.traced - report.failed.keys())
        # What failed to retire is not in the total.
        unchanged = max(0, report.total - traced - len(report.failed))
        counts = {
            "traced": traced,
            "left as stored" if report.errors else "unchanged": unchanged,
            "failed": len(report.failed),
            "retired": report.retired,
        }
        details = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
        _row(f"{side.noun.capitalize()}s", report.total, details)
        errors += [*report.errors, *(f"{side.noun} {key}: {message}" for key, message in report.failed.items())]
    with reading_store(settings) as lineage:
        _graph_rows(*lineage.totals())
    if settings.openmetadata.url:
        _row("OpenMetadata", sum(report.writes for report in reports.values()), "written")
    _print_some("Note:", "yellow", sorted({note for report in reports.values() for note in report.notes}))
    _print_some("Failed:", "red", errors)
    return not errors


def print_plan(settings: Settings, full: bool, allow_empty: bool) -> bool:
    configured_sides(settings)
    plan = plan_sync(settings, full, allow_empty)
    for side, discovery in plan.discoveries.items():
        due = [discovery.entries[key] for key in sorted(plan.due[side])]
        _row(
            f"{side.noun.capitalize()}s",
            len(discovery.entries),
            f"{len(due):,} to trace, {len(discovery.retired):,} to retire",
        )
        for verb, entries in (("trace", due), ("retire", discovery.retired)):
            for entry in entries:
                click.echo(printable(f"  {verb:6} {entry.key}  {entry.title}"))
    if settings.openmetadata.url:
        _row("OpenMetadata", len(plan.changes), "to write")
        for change in plan.changes:
            click.echo(printable(f"  {change}"))
    _print_some("Note:", "yellow", plan.notes, limit=None)
    _print_some("Failed:", "red", plan.errors, limit=None)
    return not plan.errors


def _graph_rows(counts: Counts, codes: Counter[Code]) -> None:
    where = f"{plural(counts.datasets, 'dataset')} and {plural(counts.cells, 'cell')}"
    _row("Columns traced", counts.columns, f"in {where}, with {plural(counts.column_edges, 'edge')}")
    commonest = sorted(codes.items(), key=lambda pair: (-pair[1], pair[0]))
    _row("Findings", codes.total(), ", ".join(f"{number:,} {code}" for code, number in commonest))


def _row(label: str, number: int, details: str) -> None:
    click.echo(f"{click.style(f'{label:15}', bold=True)}{number:>7,}  {details}".rstrip())


def _print_some(label: str, colour: str, messages: list[str], limit: int | None = _MAX_SHOWN) -> None:
    for message in messages[:limit]:
        click.echo(f"{click.style(label, fg=colour)} {printable(message)}", err=True)
    if limit and len(messages) > limit:
        click.echo(f"...and {len(messages) - limit:,} more. `hexdlt sync --dry-run --full` lists all.", err=True)
