"""Traces files straight from disk, with no store."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hexdlt.clients.catalog_loading import build_catalog, listed_tables
from hexdlt.clients.folders.hex_folder import HexFolder
from hexdlt.clients.folders.pipeline_folder import PipelineFolder
from hexdlt.clients.folders.walking import Folders
from hexdlt.engine.tracing import Parsed, index_of_sources
from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.settings import Settings
from hexdlt.sources.dlt.splitting import parse_pipeline
from hexdlt.sources.hex.export import parse_export
from hexdlt.sources.listing import Raw, ReadError, Source


def trace_paths(paths: Sequence[Path], settings: Settings) -> tuple[GraphIndex, list[Parsed]]:
    catalog = build_catalog(settings, listed_tables(settings))
    parsed, findings = read_paths(paths, settings, required=True)
    return index_of_sources(parsed, catalog, findings, {}), parsed


def read_paths(
    paths: Sequence[Path], settings: Settings, required: bool = False, base: Path | None = None
) -> tuple[list[Parsed], list[Finding]]:
    """Files are named by their path from `base`, which is by default the folder of the settings."""
    folders = Folders(paths, base or settings.base)
    findings: list[Finding] = []
    parsed = [
        *_read_all(PipelineFolder(folders, folders.roots, settings.databricks), parse_pipeline, findings),
        *_read_all(HexFolder(folders, folders.roots), parse_export, findings),
    ]
    if required and not parsed:
        causes = "".join(f"\n  {finding.place}: {finding.message}" for finding in findings)
        raise HexdltError(f"No Hex export or DLT pipeline could be read in {', '.join(map(str, paths))}.{causes}")
    return parsed, findings


def _read_all(source: Source[Raw], parse: Callable[[Raw], Parsed], findings: list[Finding]) -> Iterator[Parsed]:
    listing = source.list()
    findings += [*listing.findings, *(problem.finding for problem in listing.problems)]
    for entry in listing.entries:
        try:
            yield parse(source.read(entry, None).raw)
        except ReadError as error:
            if error.finding is None:
                raise
            findings.append(error.finding)
