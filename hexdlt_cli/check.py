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
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file of known faults to accept.  [default: check.baseline in the settings]",
)
@click.option("--update-baseline", is_flag=True, help="Write that file: accept every fault, and drop what is mended.")
@format_option("text", "json")
@passed_over_option
def check(
    paths: Paths, config: Path | None, baseline: Path | None, update_baseline: bool, form: str, lists_files: bool
) -> None:
    """Show the cells and datasets that are broken now, and the apps that they take down.

    Exits 1 if anything is certainly broken, unless the baseline accepts it.
    What could not be traced is counted, and is no failure.
    """
    from hexdlt_cli.check_text import check_lines

    with crash_is_no_verdict("checked"), opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.check(baseline, update_baseline)
        print_lines([answer.to_json()] if form == "json" else check_lines(answer, update_baseline, lists_files))
    sys.exit(1 if answer.faults else 0)
