"""The `hexdlt` command. `impact` and the other questions are in `questions.py`, and `diff` is in `diff.py`.

Each command imports what it needs when it runs, so that `--help` is instant.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from hexdlt import __version__
from hexdlt.model.errors import HexdltError, SettingsError
from hexdlt_cli import estate, questions
from hexdlt_cli.catalog import catalog
from hexdlt_cli.check import check
from hexdlt_cli.collecting import sparing_collector
from hexdlt_cli.diff import diff
from hexdlt_cli.github.action import github_action
from hexdlt_cli.hook import pre_commit
from hexdlt_cli.options import PATH, config_option, format_option, paths_argument, settings_from
from hexdlt_cli.passed_over import count_lines, passed_over_option, print_passed_over
from hexdlt_cli.terminal import printable, write


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HexdltError as error:
            click.echo("Error: " + "\n".join(map(printable, str(error).splitlines())), err=True)
            sys.exit(1 if ctx.invoked_subcommand == "sync" and not isinstance(error, SettingsError) else 2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hexdlt")
def main() -> None:
    """Column lineage from Databricks pipelines, through views, scripts and dbt, to Hex apps, read from source."""


@main.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@config_option
@format_option("text", "json")
@click.option("--strict", is_flag=True, help="Exit 1 if there are findings.")
@passed_over_option
def trace(paths: tuple[Path, ...], config: Path | None, form: str, strict: bool, lists_files: bool) -> None:
    """Trace files, with no credentials and no store.

    A PATH is a file, or a folder that is searched for pipelines, scripts, dbt artifacts, semantic models and Hex
    exports.
    """
    from hexdlt.api.loading import TracedPaths
    from hexdlt.exporters.graph_document import graph_json
    from hexdlt.queries.results import PassedOver
    from hexdlt.settings import find_settings
    from hexdlt_cli.graph_text import graph_lines

    with sparing_collector(traces=True):
        settings = find_settings(config, required=False)
        traced = TracedPaths(paths, settings)
        index, files = traced.index(), PassedOver.each(traced.passed_over())
        if form == "json":
            write(graph_json(index.graph))
        else:
            write("\n".join([*graph_lines(index, settings.catalog.file), *count_lines(files, lists_files)]) + "\n")
    if lists_files:
        print_passed_over(files, form)
    sys.exit(1 if strict and index.graph.findings else 0)


@main.command()
@config_option
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@click.option("--full", is_flag=True, help="Read and trace everything again, changed or not.")
@click.option("--allow-empty", is_flag=True, help="Retire everything from a source that lists nothing.")
@passed_over_option
def sync(config: Path | None, dry_run: bool, full: bool, allow_empty: bool, lists_files: bool) -> None:
    """Discover the sources that the settings name, and materialize what changed.

    Exits 1 if anything could not be read or stored. Findings are not failures.
    """
    settings = settings_from(config)
    from hexdlt_cli.sync import print_plan, run_sync

    try:
        sys.exit(0 if (print_plan if dry_run else run_sync)(settings, full, allow_empty, lists_files) else 1)
    except KeyboardInterrupt:
        stored = "" if dry_run else " What was finished is stored, and the next sync goes on from it."
        sys.exit(f"Interrupted.{stored}")


@main.command()
@click.option("--config", type=click.Path(dir_okay=False, path_type=Path), default="hexdlt.yaml", show_default=True)
@click.option("--example", is_flag=True, help="Write a small made-up company to try things on.")
def init(config: Path, example: bool) -> None:
    """Write a settings file, with every key explained."""
    from hexdlt_cli.init import write_settings

    write_settings(config, example)
    next_step = (
        "Run: hexdlt sync, then: hexdlt report" if example else "Name your sources in it, then run: hexdlt doctor"
    )
    click.echo(f"Wrote {config}. {next_step}")


@main.command()
@config_option
@click.option(
    "--write", "writes", is_flag=True, help="Also publish, edit and retire a sample in OpenMetadata, then remove it."
)
def doctor(config: Path | None, writes: bool) -> None:
    """Test each credential and permission, and list what connections lack.

    Exits 1 if a test fails.
    """
    settings = settings_from(config)
    from hexdlt_cli.doctor import print_diagnosis

    sys.exit(0 if print_diagnosis(settings, writes) else 1)


@main.command()
@config_option
@click.option("--port", type=click.IntRange(0, 65535), default=3000, show_default=True)
def dev(config: Path | None, port: int) -> None:
    """Open the Dagster UI on the same state as sync."""
    from hexdlt_cli.dev import run_dev

    run_dev(settings_from(config), config or Path("hexdlt.yaml"), port)


@main.command()
@paths_argument
@config_option
def mcp(paths: tuple[Path, ...], config: Path | None) -> None:
    """Serve the questions and diff to an AI agent, read-only, over standard input and output.

    It answers from the files under PATH, else from the store.
    """
    try:
        import_module("mcp.server.mcpserver")
    except ImportError as error:
        fix = "Install hexdlt with the extra mcp: pip install 'hexdlt[mcp]'"
        raise HexdltError(f"This command needs version 2 of the MCP SDK ({error}). {fix}") from None
    from hexdlt_cli.mcp_server.server import build_server

    build_server(paths, config).run("stdio")


for command in (
    questions.impact,
    questions.origin,
    questions.explain,
    questions.findings,
    estate.search,
    estate.sensitive,
    estate.unused,
    check,
    diff,
    questions.report,
    questions.export,
    catalog,
    github_action,
    pre_commit,
):
    main.add_command(command)
