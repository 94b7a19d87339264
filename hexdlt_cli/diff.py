"""The command that compares two versions."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hexdlt.model.errors import HexdltError
from hexdlt_cli.options import config_option, format_option, paths_argument
from hexdlt_cli.passed_over import passed_over_option, print_passed_over
from hexdlt_cli.terminal import write

if TYPE_CHECKING:
    from hexdlt import Comparison

FAIL_ON = ("breaks", "unchecked", "affected")


@click.command()
@click.argument("old")
@click.argument("new")
@paths_argument
@config_option
@format_option("text", "json", "markdown")
@click.option(
    "--folder",
    type=click.Path(file_okay=False),
    default=".",
    help="The folder whose Git revisions OLD and NEW are, and that . stands for.  [default: the current one]",
)
@click.option(
    "--fail-on",
    type=click.Choice(FAIL_ON),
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
    folder: str,
    fail_on: tuple[str, ...],
    lists_files: bool,
) -> None:
    """Show what changed between two folders or Git revisions, what that breaks, and whose numbers it alters.

    It is checked against the sources in PATH, else against the store.
    Exits 1 if anything breaks, and 2 if the versions could not be compared.
    """
    with crash_is_no_verdict():
        import hexdlt
        from hexdlt.exporters.review.verdict import failure

        comparison = hexdlt.diff(old, new, *paths, config=config, folder=folder)
        _print_comparison(comparison, form, fail_on)
        if lists_files:
            print_passed_over(comparison.passed_over, form)
        if why := failure(comparison, fail_on):
            click.secho(f"\n{why}", fg="red", bold=True, err=form != "text")
    sys.exit(1 if why else 0)


@contextmanager
def crash_is_no_verdict(done: str = "compared") -> Iterator[None]:
    """Python and click both exit 1 for what is not caught, which would read as a verdict."""
    try:
        yield
    except HexdltError:
        raise
    except KeyboardInterrupt:
        raise HexdltError(f"Interrupted, so nothing was {done}.") from None
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        sys.exit(2)


def _print_comparison(comparison: "Comparison", form: str, fail_on: tuple[str, ...]) -> None:
    from hexdlt.exporters.markdown import comparison_markdown
    from hexdlt_cli.review_text import review_lines

    if form == "markdown":
        write(comparison_markdown(comparison, fail_on))
    else:
        write((comparison.to_json() if form == "json" else "\n".join(review_lines(comparison))) + "\n")
