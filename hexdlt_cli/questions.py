"""The commands that ask something of the graph. Each reads the store, or PATH if one is given."""

import json
from pathlib import Path
from warnings import catch_warnings

import click

from hexdlt.model.errors import HexdltError
from hexdlt_cli.asking import Paths, opened_lineage, print_lines
from hexdlt_cli.options import config_option, format_option, paths_argument
from hexdlt_cli.passed_over import count_lines, passed_over_option
from hexdlt_cli.terminal import printable, write


@click.command()
@click.argument("name", metavar="NAME[.COLUMN]")
@paths_argument
@config_option
@format_option("text", "json")
@passed_over_option
def impact(name: str, paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Show what is downstream of a table, cell or column, down to the apps."""
    from hexdlt_cli.answers import impact_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.impact(name)
        print_lines([answer.to_json()] if form == "json" else impact_lines(answer))


@click.command()
@click.argument("name", metavar="NAME[.COLUMN]")
@paths_argument
@config_option
@format_option("text", "json")
@passed_over_option
def origin(name: str, paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Show where a table, cell or column comes from."""
    from hexdlt_cli.answers import origin_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.origin(name)
        print_lines([answer.to_json()] if form == "json" else origin_lines(answer))


@click.command()
@click.argument("name", metavar="NAME[.COLUMN]")
@paths_argument
@click.option("--against", metavar="OTHER", help="Line it up with another number, and show where they part.")
@config_option
@format_option("text", "json")
@passed_over_option
def explain(name: str, paths: Paths, against: str | None, config: Path | None, form: str, lists_files: bool) -> None:
    """Show how a number is computed: each formula, filter, join and grouping."""
    from hexdlt_cli.explanations import explanation_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.explain(name, against)
        print_lines([answer.to_json()] if form == "json" else explanation_lines(answer))


@click.command()
@paths_argument
@config_option
@format_option("text", "json")
@passed_over_option
def findings(paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Show what could not be traced, by what it costs, where the reading ends, and each source's coverage."""
    from hexdlt.settings import find_settings
    from hexdlt_cli.findings_text import findings_lines

    with opened_lineage(paths, config, lists_files, form) as lineage:
        answer = lineage.findings()
        counted = count_lines(answer.passed_over, lists_files)
        catalog_file = find_settings(config, required=False).catalog.file
        print_lines([answer.to_json()] if form == "json" else [*findings_lines(answer, catalog_file), *counted])


@click.command()
@paths_argument
@config_option
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="lineage.html", show_default=True
)
@format_option("text", "json")
@passed_over_option
def report(paths: Paths, config: Path | None, output: Path, form: str, lists_files: bool) -> None:
    """Write the lineage as one HTML file that works offline."""
    is_piped = output == Path("-")
    with opened_lineage(paths, config, lists_files, "html" if is_piped else form) as lineage:
        page = lineage.to_html()
        if is_piped:
            write(page)
            return
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(page, encoding="utf-8", newline="\n")
        except OSError as error:
            raise HexdltError(f"{output} cannot be written: {error.strerror}.") from None
        if form == "json":
            graph = json.loads(lineage.to_json())
            print_lines(
                [json.dumps({"file": str(output), "nodes": len(graph["nodes"]), "findings": len(graph["findings"])})]
            )
        else:
            print_lines([printable(f"Wrote {output}. Open it in a browser.")])


@click.command()
@paths_argument
@config_option
@format_option("json", "openlineage", "openlineage-spec")
@passed_over_option
def export(paths: Paths, config: Path | None, form: str, lists_files: bool) -> None:
    """Print the graph document, or OpenLineage events, one a line."""
    with opened_lineage(paths, config, lists_files, form) as lineage:
        if form == "json":
            write(lineage.to_json())
            return
        with catch_warnings(record=True, action="always", category=UserWarning) as caught:
            events = lineage.to_openlineage(spec=form == "openlineage-spec")
        for event in events:
            write(f"{event}\n")
    for warning in caught or ():
        click.echo(printable(str(warning.message)), err=True)
