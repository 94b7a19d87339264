"""Implements `hexdlt.diff`: traces two versions of some code with the same readers, from folders or from the store.

A reader here is any other project or pipeline that may read what the compared code makes.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hexdlt.api.loading import STALE
from hexdlt.catalog.defined import Definitions
from hexdlt.catalog.origins import Origins
from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.clients.catalog_loading import build_catalog, listed_tables
from hexdlt.clients.folders.compared_folders import Versions, versions_of
from hexdlt.clients.folders.dbt_folders import PROJECT_FILE
from hexdlt.clients.folders.originals import original_of
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.paths import Reading, read_sources
from hexdlt.engine.tracing import analyse, analyse_all
from hexdlt.model.detail import keeping_detail
from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import EMPTY_FILE, Code, Finding
from hexdlt.model.graph import Kind, is_unresolved
from hexdlt.queries.diff.comparison import compare
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.graph_index import GraphIndex, SourceInfo, count_blind_spots
from hexdlt.queries.outline import Outline
from hexdlt.queries.results import Comparison, PassedOver
from hexdlt.settings import Copy, Settings
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source
from hexdlt.sources.registry import kind_of
from hexdlt.store.stored_lineage import StoredLineage, has_store, reading_store
from hexdlt.sync.workspace import Workspace


class _Folder:
    """One version of the compared folder, parsed with the settings of the `original` that it stands for."""

    def __init__(self, folder: Path, original: Path, settings: Settings) -> None:
        settings = settings.for_copy(Copy(original, folder))
        self.reading = read_sources([folder], settings, base=folder if folder.is_dir() else folder.parent)
        self.parsed, self.findings = self.reading.sources, self.reading.findings
        self.source_ids = {source.source_id for source in self.parsed}
        files = {f"/{one.file}" for source in self.parsed for one in source.own_statements()}
        self._files = (*files, *(file.rpartition(".")[0] or file for file in files))

    def has_file(self, path: str) -> bool:
        """Whether `path` ends with one of this folder's files. The extension is optional, as in a workspace."""
        return f"/{path}".endswith(self._files)


class _Stored(Definitions):
    """Definitions that hide the producers in `fixed`, so that no analysis waits for what the store has already."""

    def __init__(self, fixed: Collection[str]) -> None:
        super().__init__()
        self._fixed = fixed

    def producers_of_table(self, table: Table) -> Iterable[str]:
        return [source_id for source_id in super().producers_of_table(table) if source_id not in self._fixed]

    def producers_of_component(self, component_id: str) -> Iterable[str]:
        return [source_id for source_id in super().producers_of_component(component_id) if source_id not in self._fixed]


def compare_versions(old: str, new: str, folder: Path, paths: Sequence[Path], settings: Settings) -> Comparison:
    """See `hexdlt.diff`."""
    synced = [settings.path(settings.databricks.folder)] if settings.databricks.folder else []
    with versions_of(old, new, folder, paths or synced) as versions:
        return _compare_folders(versions, paths, settings)


def _compare_folders(versions: Versions, paths: Sequence[Path], settings: Settings) -> Comparison:
    original, is_inferred = original_of(versions, settings)
    old, new = (_Folder(one, original or one, settings) for one in (versions.old, versions.new))
    if not (old.parsed or new.parsed):
        raise HexdltError(f"Neither version holds a source of lineage that can be read.{new.reading.reasons()}")
    known = {finding.file for finding in _unreadable(old)}
    if unreadable := [finding for finding in _unreadable(new) if finding.file not in known]:
        raise HexdltError(f"The new version cannot be compared. {unreadable[0].place}: {unreadable[0].message}")
    if not paths and has_store(settings):
        with reading_store(settings) as lineage:
            result, kinds = _against_store(old, new, lineage, settings), lineage.kinds()
            result.notes.extend([STALE] if lineage.is_stale() else [])
            passed_over = lineage.passed_over()
    else:
        tables = listed_tables(settings)
        sources, findings, passed_over = read_sources(paths, settings, required=True) if paths else Reading([], [], {})
        if paths and versions.location:
            others = _outside(
                sources, versions.location, Folders(paths, settings.base), old.source_ids | new.source_ids
            )
        else:
            others = _others(sources, old, new, settings)
        result = _compare(old, new, lambda: build_catalog(settings, tables), others, findings, {}, settings)
        kinds = {kind_of(source.source_id) for source in others}
    if not any(kind.has_apps for kind in (*kinds, *map(kind_of, new.source_ids))):
        result.notes.append("No Hex project was checked. Name a folder of exports, or sync first.")
    if versions.widened_to:
        whole = os.path.relpath(versions.widened_to)
        part = "dbt project" if (versions.widened_to / PROJECT_FILE).is_file() else "pipeline"
        result.notes.append(f"The folder is part of a {part}, so all of {whole} is compared.")
    if original and is_inferred:
        copied = os.path.relpath(original)
        result.notes.append(f"Both versions are read as copies of {copied}. Name any other folder with --folder.")
    if mended := [one for one in _unreadable(old) if one.file not in {other.file for other in _unreadable(new)}]:
        cause = f"{mended[0].place}: {mended[0].message}"
        result.notes.append(f"Part of the old version cannot be read, so what was removed there is not seen. {cause}")
    if not old.parsed:
        result.notes.append("The old version is empty. If the source was moved, compare a folder that holds both.")
    return replace(result, passed_over=PassedOver.each(new.reading.passed_over | passed_over))


def _unreadable(version: _Folder) -> list[Finding]:
    """Returns the findings for unreadable files, whose datasets would otherwise look as if they had been removed."""
    within = (finding for source in version.parsed for finding in source.read_findings())
    unreadable = (one for one in (*version.findings, *within) if one.code is Code.UNREADABLE_FILE)
    return [one for one in unreadable if not one.message.startswith(EMPTY_FILE)]


def _tables(sources: Sequence[Source], catalog: Catalog) -> dict[str, Table]:
    """Returns the tables that the sources define, by id. This adds them to `catalog`, so pass a fresh one each time."""
    return {table.id: table for one in analyse_all(sources, catalog).values() for table in one.dependencies.definitions}


def _outside(sources: Iterable[Source], location: Path, folders: Folders, compared: Collection[str]) -> list[Source]:
    """Returns the sources without the work tree's copy of the compared code, which lies under `location`."""
    others: list[Source] = []
    for source in sources:
        if kind_of(source.source_id).has_apps:
            others += [] if source.source_id in compared else [source]
        elif kept := [one for one in source.own_statements() if not folders.path(one.file).is_relative_to(location)]:
            others.append(source.remainder(kept))
        elif not source.own_statements() and not folders.path(source.declared_in or "").is_relative_to(location):
            # A job that only calls a wheel has all its code in modules.
            others.append(source.remainder(()))
    return others


def _others(sources: Iterable[Source], old: _Folder, new: _Folder, settings: Settings) -> list[Source]:
    """Returns the sources without any copy of the compared code. A copy is recognised by its tables or its models.

    The other files of a pipeline that holds such a copy are kept as readers.
    """
    own = {table for one in (old, new) for table in _tables(one.parsed, build_catalog(settings, []))}
    others: list[Source] = []
    for source in sources:
        if kind_of(source.source_id).has_apps:
            others += [] if source.source_id in old.source_ids | new.source_ids else [source]
            continue
        if repeated := _repeated(source, old, new):
            rest = [one for one in source.own_statements() if one not in repeated]
            others += [source.remainder(rest, keeps_findings=False)] if rest else []
            continue
        nodes = analyse(source, build_catalog(settings, [])).fragment.nodes
        if copied := {file for node in nodes if node.id in own for file in (node.file, *dict(node.places))}:
            if source.declared_in and source.source_id in old.source_ids | new.source_ids:
                # A bundle lists all of a pipeline's files, so this is the compared pipeline and nothing more.
                continue
            # A file that makes no table can be recognised only by its name.
            makers = {file for node in nodes if node.kind is Kind.TABLE for file in (node.file, *dict(node.places))}
            nameless = {one.file for one in source.own_statements()} - makers
            copied.update(file for file in nameless if old.has_file(file) or new.has_file(file))
            kept = tuple(one for one in source.own_statements() if one.file not in copied)
            others += [source.remainder(kept, keeps_findings=False)] if kept else []
        else:
            others.append(source.remainder(source.own_statements()))
    return others


def _repeated(source: Source, old: _Folder, new: _Folder) -> list[Statement]:
    return [statement for one in (*old.parsed, *new.parsed) for statement in source.repeated_in(one)]


def _against_store(old: _Folder, new: _Folder, lineage: StoredLineage, settings: Settings) -> Comparison:
    workspace = Workspace(settings, lineage.store)
    dependencies_of = lineage.store.dependencies_of()
    before, after = (_tables(one.parsed, workspace.catalog()) for one in (old, new))
    own = {*before, *after}
    # A workspace gives a pipeline an id that its files do not hold, so the stored copy is recognised by its tables.
    replaced = old.source_ids | new.source_ids
    replaced |= {
        source_id
        for source_id, dependencies in dependencies_of.items()
        if not kind_of(source_id).has_apps and not own.isdisjoint(table.id for table in dependencies.definitions)
    }
    with_models = lineage.store.sources({key for key, one in dependencies_of.items() if one.semantic_project})
    replaced |= {source.source_id for source in with_models if _repeated(source, old, new)}
    # The replaced pipelines may have files outside the compared folder. Those files are readers too.
    rests = _others(lineage.store.sources(replaced), old, new, settings)
    # The store may link a table's readers to another node of the same name: an unresolved table, or any namesake if the
    # table is being added or removed.
    names = {table.name.table.lower(): (key in before) != (key in after) for key, table in (before | after).items()}
    nodes, infos = lineage.skeleton
    tables = ((one.id, one.name.rpartition(".")[2].lower()) for one in nodes if one.kind is Kind.TABLE)
    namesakes = {key for key, name in tables if name in names and (names[name] or is_unresolved(key))}
    # A model's id holds its project's key, which a copy need not share.
    models = {name for source in (*old.parsed, *new.parsed) for name in source.semantic_models()}
    namesakes |= {one.id for one in nodes if one.kind is Kind.SEMANTIC_MODEL and one.name in models}
    readers = lineage.sources_around(own | namesakes, upstream=False) - replaced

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
    return _compare(old, new, catalog, sources, findings, by_id, settings, blind_elsewhere, elsewhere)


def _compare(
    old: _Folder,
    new: _Folder,
    catalog: Callable[[], Catalog],
    readers: Sequence[Source],
    findings: Sequence[Finding],
    infos: Mapping[str, SourceInfo],
    settings: Settings,
    blind_elsewhere: int = 0,
    elsewhere: Outline | None = None,
) -> Comparison:
    """Traces each version along with the readers, and compares them. `findings` are those of unreadable readers."""

    def traced(version: _Folder) -> Version:
        sources = [*version.parsed, *readers]
        return Version(GraphIndex.traced(sources, catalog(), [*version.findings, *findings], infos), sources)

    own_ids, origins = old.source_ids | new.source_ids, Origins(settings.catalog.origins)
    with keeping_detail():
        return compare(
            traced(old), traced(new), own_ids, blind_elsewhere, elsewhere, origins, settings.sensitive.columns
        )
