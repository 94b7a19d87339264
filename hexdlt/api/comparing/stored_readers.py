"""Finds the readers of two versions in the store."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.api.comparing.readers import Readers, other_than, repeated
from hexdlt.catalog.defined import Definitions
from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.engine.tracing import analyse_all
from hexdlt.model.graph import Kind, is_unresolved
from hexdlt.queries.graph_index import count_blind_spots
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source
from hexdlt.sources.registry import kind_of
from hexdlt.store.stored_lineage import StoredLineage
from hexdlt.sync.workspace import Workspace


class _Stored(Definitions):
    """Definitions that hide the producers in `fixed`, so that no analysis waits for what the store has already."""

    def __init__(self, fixed: Collection[str]) -> None:
        super().__init__()
        self._fixed = fixed

    def producers_of_table(self, table: Table) -> Iterable[str]:
        return [source_id for source_id in super().producers_of_table(table) if source_id not in self._fixed]

    def producers_of_component(self, component_id: str) -> Iterable[str]:
        return [source_id for source_id in super().producers_of_component(component_id) if source_id not in self._fixed]


def stored_reads(old: ComparedCode, new: ComparedCode, lineage: StoredLineage) -> set[str]:
    """Returns the names of the tables that stored sources read, other than the stored copies of the compared code."""
    own = {name for code in (old, new) for one in code.all_makers() for name in one.tables}
    nodes, infos = lineage.skeleton
    names = {node.id: node.name.lower() for node in nodes if node.kind is Kind.TABLE}
    copies = {info.source_id for key, info in infos.items() if names.get(key) in own and not info.kind.has_apps}
    outline = lineage.outline(without=copies | old.source_ids | new.source_ids)
    return {names[key] for key in outline.readers if key in names}


def stored_readers(old: ComparedCode, new: ComparedCode, lineage: StoredLineage, settings: Settings) -> Readers:
    """Returns the stored sources that the compared code reaches. The others only lend their tables."""
    workspace = Workspace(settings, lineage.store)
    dependencies_of = lineage.store.dependencies_of()
    before, after = (_tables(one.sources, workspace.catalog()) for one in (old, new))
    own = {*before, *after}
    # A workspace gives a pipeline an id that its files do not hold, so the stored copy is recognised by its tables.
    replaced = old.source_ids | new.source_ids
    replaced |= {
        source_id
        for source_id, dependencies in dependencies_of.items()
        if not kind_of(source_id).has_apps and not own.isdisjoint(table.id for table in dependencies.definitions)
    }
    with_models = lineage.store.sources({key for key, one in dependencies_of.items() if one.semantic_project})
    replaced |= {source.source_id for source in with_models if repeated(source, old, new)}
    # The replaced pipelines may have files outside the compared folder. Those files are readers too.
    rests = other_than(lineage.store.sources(replaced), old, new, settings)
    # The store may link a table's readers to another node of the same name: an unresolved table, or any namesake if the
    # table is being added or removed.
    names = {table.name.table.lower(): (key in before) != (key in after) for key, table in (before | after).items()}
    nodes, infos = lineage.skeleton
    tables = ((one.id, one.name.rpartition(".")[2].lower()) for one in nodes if one.kind is Kind.TABLE)
    namesakes = {key for key, name in tables if name in names and (names[name] or is_unresolved(key))}
    # A model's id holds its project's key, which a copy need not share.
    models = {name for source in (*old.sources, *new.sources) for name in source.semantic_models()}
    namesakes |= {one.id for one in nodes if one.kind is Kind.SEMANTIC_MODEL and one.name in models}
    # Projects read a component's cells, which are no tables.
    own |= {key for key, info in infos.items() if info.source_id in replaced and info.kind.has_apps}
    readers = lineage.sources_around(own | namesakes, upstream=False)
    if settings.sensitive.columns:
        # A column is personal by where it comes from, which may be far above what is compared.
        read = {name.rpartition(".")[2] for one in new.footprints(new.sources) for name in one.reads}
        inputs = {one.id for one in nodes if one.kind is Kind.TABLE and one.name.rpartition(".")[2].lower() in read}
        readers |= lineage.sources_around(own | inputs, upstream=True)
    readers -= replaced

    def catalog() -> Catalog:
        made = workspace.catalog()
        made.definitions = _Stored(fixed := dependencies_of.keys() - replaced - readers)
        for source_id in fixed:
            dependencies_of[source_id].enter(made, source_id)
        return made

    # Sources that are traced again here bring their own findings, so their stored findings would count twice.
    stored = lineage.index(readers | replaced)
    blind_elsewhere = stored.blind_spots - count_blind_spots(Counter(one.code for one in stored.graph.findings))
    sources, findings = [*lineage.store.sources(readers), *rests], lineage.store.findings_outside_analysis()
    by_id, elsewhere = {one.source_id: one for one in infos.values()}, lineage.outline(without=readers | replaced)
    return Readers(
        sources, catalog, findings, lineage.passed_over(), lineage.kinds(), by_id, blind_elsewhere, elsewhere
    )


def _tables(sources: Sequence[Source], catalog: Catalog) -> dict[str, Table]:
    """Returns the tables that the sources define, by id. This adds them to `catalog`, so pass a fresh one each time."""
    return {table.id: table for one in analyse_all(sources, catalog).values() for table in one.dependencies.definitions}
