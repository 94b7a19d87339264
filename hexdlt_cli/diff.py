"""The command that compares two versions, and its answer as text for a terminal."""

import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click import style

from hexdlt.model.errors import HexdltError
from hexdlt_cli.options import config_option, format_option, paths_argument
from hexdlt_cli.passed_over import passed_over_option, print_passed_over
from hexdlt_cli.terminal import printable, write

if TYPE_CHECKING:
    from hexdlt import Comparison

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "untraced": ("?", "yellow")}


@click.command()
@click.argument("old")
@click.argument("new")
@paths_argument
@config_option
@format_option("text", "json", "markdown")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The folder whose Git revisions OLD and NEW are, and that . stands for.  [default: the current one]",
)
@click.option(
    "--fail-on",
    type=click.Choice(("breaks", "unchecked", "affected")),
    multiple=True,
    help="Also exit 1 if something could not be checked, or if numbers change. May be repeated.",
)
@passed_over_option
def diff(
    old: str,
    new: str,
    paths: tuple[Path, ...],
    config: Path | None,
    form: str,
    folder: Path,
    fail_on: tuple[str, ...],
    lists_files: bool,
) -> None:
    """Show what changed between two folders or Git revisions, and what that breaks.

    It is checked against the sources in PATH, else against the store.
    Exits 1 if anything breaks, and 2 if the versions could not be compared.
    """
    # Python and click both exit 1 for what is not caught, which would read as a verdict.
    try:
        from hexdlt.exporters.review.verdict import failure

        comparison = _print_comparison(old, new, paths, config, form, folder)
        if lists_files:
            print_passed_over(comparison.passed_over, form)
        why = failure(comparison, fail_on)
    except HexdltError:
        raise
    except KeyboardInterrupt:
        raise HexdltError("Interrupted, so nothing was compared.") from None
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        sys.exit(2)
    sys.exit(1 if why else 0)


def _print_comparison(
    old: str, new: str, paths: tuple[Path, ...], config: Path | None, form: str, folder: Path
) -> "Comparison":
    import hexdlt
    from hexdlt.exporters.markdown import comparison_markdown

    comparison = hexdlt.diff(old, new, *paths, config=config, folder=folder)
    if form == "markdown":
        write(comparison_markdown(comparison))
    else:
        write((comparison.to_json() if form == "json" else "\n".join(comparison_lines(comparison))) + "\n")
    return comparison


def comparison_lines(answer: "Comparison") -> Iterator[str]:
    from hexdlt.exporters.markdown import NO_CHANGES, change_text, verdict
    from hexdlt.model.display import place_text
    from hexdlt_cli.answers import app_lines, heading, unexplained_lines

    yield style("Changes", bold=True, underline=True) if answer.changes else NO_CHANGES
    for change in answer.changes:
        sign, colour = _SIGNS.get(change.change, ("~", "yellow"))
        name = ".".join(filter(None, (change.dataset, change.column)))
        details = f"{style(change.change, fg=colour)}  {printable(change_text(change))}"
        yield f"  {style(sign, fg=colour)} {printable(name)}  {details}".rstrip()
    yield from ("", style("Breaks", bold=True, underline=True)) if answer.breaks else ()
    for one in answer.breaks:
        yield f"  {heading(one, None)}  {style(printable(place_text(one.file, one.line)), dim=True)}"
        yield f"    {style(printable(one.reason), fg='red' if one.direct else None)}"
    yield from app_lines(answer.apps)
    yield from ("", style("Could not be checked", bold=True, underline=True)) if answer.unchecked else ()
    for doubt in answer.unchecked:
        where = "  ".join(filter(None, (doubt.made_in and f"in {doubt.made_in}", place_text(doubt.file, doubt.line))))
        yield f"  {style(printable(doubt.title), fg='cyan', bold=True)}  {style(printable(where), dim=True)}"
        yield f"    {style(printable(doubt.reason), fg='yellow')}"
    yield from ("", style("Newly not traced", bold=True, underline=True)) if answer.new_findings else ()
    for finding in answer.new_findings:
        place = printable(place_text(finding.file, finding.line))
        yield f"  {style(finding.code, fg='yellow')}  {place}  {printable(finding.message)}"
    yield ""
    yield from (style(printable(note), fg="yellow") for note in answer.notes)
    yield from unexplained_lines(answer.unexplained, "more may be built from what changed than is shown")
    yield style(verdict(answer), bold=True)
