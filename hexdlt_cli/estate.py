"""The commands that ask about everything at once: `sensitive`, `unused` and `search`."""

import os
import sys
from pathlib import Path

import click

from hexdlt_cli.asking import Paths, opened_lineage, print_lines
from hexdlt_cli.options import config_option, format_option, paths_argument
from hexdlt_cli.passed_over import passed_over_option


@click.command()
@paths_argument
@click.option("--strict", is_flag=True, help="Exit 1 if a published app shows any unmasked.")
@config_option
@format_option("text", "json")
@passed_over_option
def sensitive(paths: Paths, strict: bool, config: Path | None, form: str, lists_files: bool) -> None:
    """Show which apps show personal data, in what form, and by which path."""
    from hexdlt_cli.sensitive_text import sensitive_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.sensitive()
        print_lines([answer.to_json()] if form == "json" else sensitive_lines(answer))
    sys.exit(1 if strict and any(app.shown for app in answer.apps) else 0)


@click.command()
@click.argument("name", required=False)
@paths_argument
@config_option
@format_option("text", "json")
@passed_over_option
def unused(name: str | None, paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Show the tables and columns that nothing needs, or only drafts and unviewed apps.

    NAME narrows it to a table, a column, a schema or a pipeline, and may have globs. If a file or folder has that
    name, it is taken as the first PATH.
    """
    from hexdlt_cli.unused_text import unused_lines

    # Not `Path.exists`, to which an empty string is the current folder.
    if name is not None and os.path.exists(name):  # noqa: PTH110
        paths, name = (Path(name), *paths), None
    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.unused(name)
        print_lines([answer.to_json()] if form == "json" else unused_lines(answer))


@click.command()
@click.argument("text")
@paths_argument
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="The most matches to print as text. 0 is all.",
)
@config_option
@format_option("text", "json")
@passed_over_option
def search(text: str, paths: Paths, limit: int, config: Path | None, form: str, lists_files: bool) -> None:
    """Find tables, cells, columns, formulas and conditions.

    Every word of TEXT must occur. A word may have the globs * and ?.
    """
    from hexdlt_cli.search_text import search_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.search(text)
        print_lines([answer.to_json()] if form == "json" else search_lines(answer, limit))
