"""What every question does: open the lineage, print the answer, and then say what was passed over."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import catch_warnings

import click

from hexdlt_cli.collecting import sparing_collector
from hexdlt_cli.passed_over import print_passed_over
from hexdlt_cli.terminal import write

if TYPE_CHECKING:
    from hexdlt import Lineage

Paths = tuple[Path, ...]


def print_lines(lines: Iterable[str]) -> None:
    write("\n".join(lines) + "\n")


@contextmanager
def opened_lineage(paths: Paths, config: Path | None, lists_files: bool, form: str) -> Iterator["Lineage"]:
    """Yields the lineage to answer from. After the answer, prints what was passed over and the warnings."""
    from hexdlt import Lineage

    with sparing_collector(traces=bool(paths)):
        # The warnings are printed below, after the answer and without Python's file and line.
        with catch_warnings(action="ignore", category=UserWarning):
            lineage = Lineage.from_paths(*paths, config=config) if paths else Lineage.from_store(config)
        yield lineage
    if lists_files:
        print_passed_over(lineage.passed_over(), form)
    for warning in lineage.warnings:
        click.echo(warning, err=True)
