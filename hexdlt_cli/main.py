"""The commands and their options. Each imports what it needs when it runs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hexdlt import __version__
from hexdlt.errors import HexdltError, SettingsError
from hexdlt_cli.terminal import printable, write

if TYPE_CHECKING:
    from hexdlt_resources.settings import Settings

_config = click.option(
    "--config",
    type=click.Path(dir_okay=False, exists=True, path_type=Path),
    help="The settings file.  [default: ./hexdlt.yaml]",
)
_PATH = click.Path(exists=True, readable=False, path_type=Path)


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
    """Column lineage from Databricks DLT pipelines to Hex apps, read from source."""


@main.command()
@click.argument("paths", nargs=-1, required=True, type=_PATH, metavar="PATH...")
@_config
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--strict", is_flag=True, help="Exit 1 if there are findings.")
def trace(paths: tuple[Path, ...], config: Path | None, form: str, strict: bool) -> None:
    """Trace files, with no credentials and no store.

    A PATH is a Hex export, a DLT source file, or a folder that is searched for both.
    """
    from hexdlt.reports.document import graph_json
    from hexdlt_cli.graph_text import graph_lines
    from hexdlt_resources.folders.tracing import trace_paths

    graph = trace_paths(paths, _settings(config, required=False))
    write(graph_json(graph) if form == "json" else "\n".join(graph_lines(graph)) + "\n")
    sys.exit(1 if strict and graph.findings else 0)


@main.command()
@_config
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@click.option("--full", is_flag=True, help="Read and trace everything again, changed or not.")
def sync(config: Path | None, dry_run: bool, full: bool) -> None:
    """Discover projects and pipelines, and materialize what changed.

    Exits 1 if anything could not be read or stored. Findings are not failures.
    """
    settings = _settings(config)
    from hexdlt_cli.sync import print_plan, run_sync

    sys.exit(0 if (print_plan if dry_run else run_sync)(settings, full) else 1)


@main.command()
@click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")
@_config
@click.option("--format", "form", type=click.Choice(["json"]), default="json", show_default=True)
def export(paths: tuple[Path, ...], config: Path | None, form: str) -> None:
    """Print the graph document of the store, or of PATH."""
    from hexdlt.reports.document import graph_json

    if paths:
        from hexdlt_resources.folders.tracing import trace_paths

        graph = trace_paths(paths, _settings(config, required=False))
    else:
        from hexdlt_resources.store.graph import stored_graph

        graph = stored_graph(_settings(config, required=False))
    write(graph_json(graph))


@main.command()
@click.option("--config", type=click.Path(dir_okay=False, path_type=Path), default="hexdlt.yaml", show_default=True)
def init(config: Path) -> None:
    """Write a settings file, with every key explained."""
    from hexdlt_cli.init import write_settings

    write_settings(config)
    click.echo(f"Wrote {config}. Name your sources in it, then run: hexdlt doctor")


@main.command()
@_config
def doctor(config: Path | None) -> None:
    """Test each credential and permission, and list what connections lack.

    Exits 1 if a test fails.
    """
    settings = _settings(config)
    from hexdlt_cli.doctor import print_checkup

    sys.exit(0 if print_checkup(settings) else 1)


@main.command()
@_config
@click.option("--port", type=click.IntRange(0, 65535), default=3000, show_default=True)
def dev(config: Path | None, port: int) -> None:
    """Open the Dagster UI on the same state as sync."""
    from hexdlt_cli.dev import run_dev

    run_dev(_settings(config), config or Path("hexdlt.yaml"), port)


def _settings(file: Path | None, required: bool = True) -> "Settings":
    from hexdlt_resources.settings import DEFAULT_FILE, Settings, load_settings

    if file is None and not DEFAULT_FILE.exists():
        if required:
            raise SettingsError(f"There is no {DEFAULT_FILE} here. Name one with --config.")
        return Settings()
    return load_settings(file or DEFAULT_FILE)
