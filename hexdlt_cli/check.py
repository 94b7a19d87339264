"""The command that says what is broken now."""

import sys
from pathlib import Path

import click

from hexdlt_cli.asking import Paths, opened_lineage, print_lines
from hexdlt_cli.diff import crash_is_no_verdict
from hexdlt_cli.options import config_option, format_option, paths_argument
from hexdlt_cli.passed_over import passed_over_option


@click.command()
@paths_argument
@config_option
@format_option("text", "json")
@passed_over_option
def check(paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Show the cells and datasets that are broken now, and the apps that they take down.

    Exits 1 if anything is certainly broken. What could not be traced is counted, and is no failure.
    """
    from hexdlt_cli.check_text import check_lines

    with crash_is_no_verdict("checked"), opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.check()
        print_lines([answer.to_json()] if form == "json" else check_lines(answer, lists_files))
    sys.exit(1 if answer.faults else 0)
