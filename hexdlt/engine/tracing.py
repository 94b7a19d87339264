"""From parsed projects and pipelines to the graph."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.resolution import Catalog
from hexdlt.engine.assembly import assemble
from hexdlt.engine.fixpoint import settle
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Graph
from hexdlt.model.placeholders import readable
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.sources.analysis import Analysis, Dependencies
from hexdlt.sources.dlt.pipeline import Pipeline
from hexdlt.sources.dlt.pipeline_analysis import analyse_pipeline
from hexdlt.sources.hex.project import Project
from hexdlt.sources.hex.project_analysis import analyse_project

Parsed = Project | Pipeline


def analyse(parsed: Parsed, catalog: Catalog) -> Analysis:
    lookups = Lookups(catalog)
    with _fewer_collections():
        return analyse_project(parsed, lookups) if isinstance(parsed, Project) else analyse_pipeline(parsed, lookups)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """At Python's usual pace the collector scans each syntax tree many times over while it is still in use."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def trace(sources: Iterable[Parsed], catalog: Catalog, findings: Iterable[Finding] = ()) -> Graph:
    """Analyses everything in memory. What the sources define is added to `catalog`."""
    analyses = analyse_all(sources, catalog)
    return assemble((analyses[key].fragment for key in sorted(analyses)), findings)


def index_of_sources(
    sources: Sequence[Parsed], catalog: Catalog, findings: Iterable[Finding], infos: Mapping[str, SourceInfo]
) -> GraphIndex:
    """As `trace`. `infos` has, by source id, what a workspace tells beyond the source."""
    analyses = analyse_all(sources, catalog)

    def info_of(source: Parsed) -> SourceInfo:
        title = source.title or source.id if isinstance(source, Project) else readable(source.spec.name)
        return infos.get(source.source_id) or SourceInfo(source.source_id, title)

    return GraphIndex.of({info_of(source): analyses[source.source_id].fragment for source in sources}, findings)


def analyse_all(sources: Iterable[Parsed], catalog: Catalog) -> dict[str, Analysis]:
    by_key = {source.source_id: source for source in sources}
    analyses: dict[str, Analysis] = {}

    def keep(key: str) -> Dependencies:
        analyses[key] = analyse(by_key[key], catalog)
        return analyses[key].dependencies

    # Pipelines and components go first, so that the projects that read them are analysed only once.
    for kind in (Pipeline, Project):
        keys = [key for key, source in by_key.items() if isinstance(source, kind)]
        for key in sorted(keys, key=lambda key: not getattr(by_key[key], "is_component", False)):
            keep(key).enter(catalog, key)
        if any(analysis.dependencies.provides for analysis in analyses.values()):
            settle(catalog, {key: analysis.dependencies for key, analysis in analyses.items()}, keep)
    return analyses
