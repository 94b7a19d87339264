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
from hexdlt.queries.graph_index import Atlas, Home
from hexdlt.sources.analysis import Analysis, Footprint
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


def atlas_of(
    sources: Sequence[Parsed], catalog: Catalog, findings: Iterable[Finding], homes: Mapping[str, Home]
) -> Atlas:
    """As `trace`. `homes` has, by unit, what a workspace tells beyond the source."""
    analyses = analyse_all(sources, catalog)

    def home_of(source: Parsed) -> Home:
        title = source.title or source.id if isinstance(source, Project) else readable(source.spec.name)
        return homes.get(source.unit) or Home(source.unit, title)

    return Atlas.of({home_of(source): analyses[source.unit].fragment for source in sources}, findings)


def analyse_all(sources: Iterable[Parsed], catalog: Catalog) -> dict[str, Analysis]:
    by_key = {source.unit: source for source in sources}
    analyses: dict[str, Analysis] = {}

    def keep(key: str) -> Footprint:
        analyses[key] = analyse(by_key[key], catalog)
        return analyses[key].footprint

    # Pipelines and components go first, so that the projects that read them are analysed only once.
    for kind in (Pipeline, Project):
        keys = [key for key, source in by_key.items() if isinstance(source, kind)]
        for key in sorted(keys, key=lambda key: not getattr(by_key[key], "is_component", False)):
            keep(key).enter(catalog, key)
        if any(analysis.footprint.provides for analysis in analyses.values()):
            settle(catalog, {key: analysis.footprint for key, analysis in analyses.items()}, keep)
    return analyses
