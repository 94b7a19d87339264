"""The commands that ask something of the graph. Each reads the store, or PATH if one is given."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hexdlt.model.errors import HexdltError
from hexdlt_cli.options import config_option, format_option, paths_argument, settings_from
from hexdlt_cli.terminal import printable, write

if TYPE_CHECKING:
    from hexdlt.engine.tracing import Parsed
    from hexdlt.queries.graph_index import GraphIndex
    from hexdlt.queries.subjects import Subject
    from hexdlt.store.stored_lineage import StoredLineage

Paths = tuple[Path, ...]

_SOURCES_FOR_EXAMPLES = 20
_EMPTY = "The store holds no lineage yet. Run `hexdlt sync` to its end."


@click.command()
@click.argument("name", metavar="NAME[.COLUMN]")
@paths_argument
@config_option
@format_option("text", "json")
def impact(name: str, paths: Paths, config: Path | None, form: str) -> None:
    """Show what is downstream of a table, cell or column, down to the apps."""
    from hexdlt.queries.impact import impact
    from hexdlt_cli.answers import impact_lines

    _answer(impact(*_around(name, paths, config, upstream=False)), form, impact_lines)


@click.command()
@click.argument("name", metavar="NAME[.COLUMN]")
@paths_argument
@config_option
@format_option("text", "json")
def origin(name: str, paths: Paths, config: Path | None, form: str) -> None:
    """Show where a table, cell or column comes from."""
    from hexdlt.queries.origin import origin
    from hexdlt_cli.answers import origin_lines

    _answer(origin(*_around(name, paths, config, upstream=True)), form, origin_lines)


@click.command()
@paths_argument
@config_option
@format_option("text", "json")
def findings(paths: Paths, config: Path | None, form: str) -> None:
    """Show what could not be traced, by what it costs, and each project's coverage."""
    from hexdlt.queries.coverage import coverage
    from hexdlt_cli.answers import coverage_lines

    _answer(coverage(_everything(paths, config)[0]), form, coverage_lines)


@click.command()
@paths_argument
@config_option
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="lineage.html", show_default=True
)
@format_option("text", "json")
def report(paths: Paths, config: Path | None, output: Path, form: str) -> None:
    """Write the lineage as one HTML file that works offline."""
    from hexdlt.exporters.excerpts import excerpts
    from hexdlt.exporters.page import report_page
    from hexdlt.queries.subjects import result_variables

    index, sources = _everything(paths, config, with_sources=True)
    page = report_page(index, excerpts(index.graph, sources), result_variables(sources))
    if output == Path("-"):
        write(page)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page, encoding="utf-8", newline="\n")
    except OSError as error:
        raise HexdltError(f"{output} cannot be written: {error.strerror}.") from None
    written = {"file": str(output), "nodes": len(index.graph.nodes), "findings": len(index.graph.findings)}
    _answer(written, form, lambda one: [printable(f"Wrote {one['file']}. Open it in a browser.")])


@click.command()
@paths_argument
@config_option
@format_option("json", "openlineage")
def export(paths: Paths, config: Path | None, form: str) -> None:
    """Print the graph document, or OpenLineage events, one a line."""
    from hexdlt.exporters.graph_document import graph_json

    index = _everything(paths, config)[0]
    if form == "json":
        write(graph_json(index.graph))
        return
    from hexdlt.exporters.openlineage import openlineage_events

    for event in openlineage_events(index, datetime.now(UTC)):
        write(event + "\n")


def _answer(answer: dict[str, Any], form: str, as_lines: Callable[[dict[str, Any]], Iterable[str]]) -> None:
    write((json.dumps(answer) if form == "json" else "\n".join(as_lines(answer))) + "\n")


def _everything(paths: Paths, config: Path | None, with_sources: bool = False) -> tuple["GraphIndex", list["Parsed"]]:
    settings = settings_from(config, required=False)
    if paths:
        from hexdlt.clients.paths import trace_paths

        return trace_paths(paths, settings)
    from hexdlt.store.stored_lineage import reading_store

    with reading_store(settings) as lineage, _collector_paused():
        if not lineage.holds():
            click.echo(_EMPTY, err=True)
        if not with_sources:
            return lineage.index(), []
        from hexdlt.sync.batch import stored_sources

        return lineage.index(), list(stored_sources(lineage.store))


def _around(name: str, paths: Paths, config: Path | None, upstream: bool) -> tuple["Subject", "GraphIndex"]:
    from hexdlt.queries.subjects import candidates, find_subject, result_variables

    if paths:
        index, sources = _everything(paths, config)
        return find_subject(name, index, result_variables(sources)), index
    with _collector_paused():
        from hexdlt.store.stored_lineage import reading_store

        with reading_store(settings_from(config, required=False)) as lineage:
            variables: dict[str, str] = {}
            if not (groups := candidates(name, *lineage.skeleton)):
                variables = _variables_like(name, lineage)
                if not (groups := candidates(name, *lineage.skeleton, variables)):
                    raise _not_stored(name, lineage)
            index = lineage.index(lineage.sources_around({one.node.id for group in groups for one in group}, upstream))
        return find_subject(name, index, variables), index


def _variables_like(name: str, lineage: "StoredLineage") -> dict[str, str]:
    from hexdlt.queries.subjects import last_parts, result_variables
    from hexdlt.store.documents import Stage

    if not (source_ids := _mentioning(last_parts(name), Stage.PARSED, lineage)):
        return {}
    from hexdlt.sync.batch import stored_sources

    return result_variables(stored_sources(lineage.store, source_ids))


def _not_stored(name: str, lineage: "StoredLineage") -> HexdltError:
    from hexdlt.queries.subjects import not_found
    from hexdlt.store.documents import Stage

    if not lineage.holds():
        return HexdltError(_EMPTY)
    outlined, infos = lineage.skeleton
    source_ids = sorted(_mentioning([name.lower()], Stage.EDGES, lineage))[:_SOURCES_FOR_EXAMPLES]
    nodes = {node.id: node for node in outlined} | dict(lineage.index(source_ids).graph.nodes)
    return not_found(name, nodes.values(), infos)


def _mentioning(words: Iterable[str], stage: str, lineage: "StoredLineage") -> set[str]:
    """The sources whose document has one of these as a string. Searching the text is far quicker than loading it."""
    wanted = [json.dumps(word) for word in words]
    lowered = ((source_id, content.lower()) for source_id, content in lineage.store.contents(stage))
    return {source_id for source_id, content in lowered if any(word in content for word in wanted)}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no garbage. Scanning them over and over would double its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
