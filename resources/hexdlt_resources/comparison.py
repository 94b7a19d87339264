"""Traces two versions of some source against the same readers: those in other folders, or those in the store."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hexdlt.catalog.definitions import Definitions
from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.dlt.pipeline import Pipeline
from hexdlt.errors import HexdltError
from hexdlt.findings import Code, Finding
from hexdlt.graph import Kind
from hexdlt.hex.project import Project
from hexdlt.questions.atlas import Home, count_blind_spots
from hexdlt.questions.diff.answer import compare
from hexdlt.questions.diff.versions import Version
from hexdlt.tracing import Parsed, analyse_all, atlas_of
from hexdlt_resources.catalog import build_catalog, listed_tables
from hexdlt_resources.folders.tracing import read_paths
from hexdlt_resources.settings import Settings
from hexdlt_resources.stages import stored_sources
from hexdlt_resources.store.reading import StoredLineage, has_store, reading_store
from hexdlt_resources.workspace import Workspace


class _Folder:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.parsed, self.findings = read_paths([folder], settings, base=folder if folder.is_dir() else folder.parent)
        self.units = {source.unit for source in self.parsed}


class _Stored(Definitions):
    """Definitions that are taken from the store as they are, so that no analysis waits on their producers."""

    def __init__(self, fixed: Collection[str]) -> None:
        super().__init__()
        self._fixed = fixed

    def producers_of_table(self, table: Table) -> Iterable[str]:
        return [unit for unit in super().producers_of_table(table) if unit not in self._fixed]

    def producers_of_component(self, component_id: str) -> Iterable[str]:
        return [unit for unit in super().producers_of_component(component_id) if unit not in self._fixed]


def compare_folders(old_folder: Path, new_folder: Path, paths: Sequence[Path], settings: Settings) -> dict[str, Any]:
    old, new = _Folder(old_folder, settings), _Folder(new_folder, settings)
    if not (old.parsed or new.parsed):
        raise HexdltError("Neither version holds a DLT pipeline or a Hex export that can be read.")
    known = {finding.file for finding in _unreadable(old)}
    if unreadable := [finding for finding in _unreadable(new) if finding.file not in known]:
        raise HexdltError(f"The new version cannot be compared. {unreadable[0].place}: {unreadable[0].message}")
    if not paths and has_store(settings):
        with reading_store(settings) as lineage:
            return _against_store(old, new, lineage, settings)
    tables = listed_tables(settings)
    others, findings = read_paths(paths, settings, required=True) if paths else ([], [])
    result = _compare(
        old, new, lambda: build_catalog(settings, tables), _others(others, old, new, settings), findings, {}
    )
    if not any(isinstance(source, Project) for source in (*new.parsed, *others)):
        result["notes"].append("No Hex project was checked. Name a folder of exports, or sync first.")
    return result


def _unreadable(version: _Folder) -> list[Finding]:
    """What cannot be read would look as if it had been removed."""
    within = (finding for source in version.parsed if isinstance(source, Pipeline) for finding in source.findings)
    return [
        one for one in (*version.findings, *within) if one.code is Code.UNREADABLE_FILE and "empty" not in one.message
    ]


def _tables(sources: Sequence[Parsed], catalog: Catalog) -> dict[str, Table]:
    """What they define, by id. It is entered in `catalog`, which therefore serves for one call only."""
    return {table.id: table for one in analyse_all(sources, catalog).values() for table in one.footprint.definitions}


def _others(sources: Sequence[Parsed], old: _Folder, new: _Folder, settings: Settings) -> list[Parsed]:
    """Leaves out another copy of what is compared."""
    own = {table for one in (old, new) for table in _tables(one.parsed, build_catalog(settings, []))}
    others: list[Parsed] = []
    for source in sources:
        if not isinstance(source, Pipeline):
            others += [] if source.unit in old.units | new.units else [source]
        elif own.isdisjoint(_tables([source], build_catalog(settings, []))):
            others.append(replace(source, spec=replace(source.spec, key=f"other-{source.spec.key}")))
    return others


def _against_store(old: _Folder, new: _Folder, lineage: StoredLineage, settings: Settings) -> dict[str, Any]:
    workspace = Workspace(settings, lineage.store)
    footprints = lineage.store.footprints()
    before, after = (_tables(one.parsed, workspace.catalog()) for one in (old, new))
    own = {*before, *after}
    # A workspace knows a pipeline by an id that its source does not have, so it is recognised by its tables.
    replaced = old.units | new.units
    replaced |= {
        unit
        for unit, footprint in footprints.items()
        if unit.startswith("dlt/") and not own.isdisjoint(table.id for table in footprint.definitions)
    }
    if unmatched := replaced - old.units - new.units:
        # It may hold more than the folder does, and its other tables are still there.
        footprints |= {
            f"{unit} rest": replace(
                footprints[unit], definitions=tuple(t for t in footprints[unit].definitions if t.id not in own)
            )
            for unit in unmatched
        }

    # Until a table is made, its readers are stored as reading something else of that name.
    names = {table.name.table.lower() for key, table in (before | after).items() if (key in before) != (key in after)}
    nodes, homes = lineage.skeleton
    namesakes = {one.id for one in nodes if one.kind is Kind.TABLE and one.name.rpartition(".")[2].lower() in names}
    readers = lineage.units_around(own | namesakes, upstream=False) - replaced

    def catalog() -> Catalog:
        made = workspace.catalog()
        made.definitions = _Stored(footprints.keys() - replaced - readers)
        for unit in footprints.keys() - replaced:
            footprints[unit].enter(made, unit)
        return made

    # The stored findings of what is traced again here would count twice.
    stored = lineage.atlas(readers | replaced)
    blind_elsewhere = stored.blind_spots - count_blind_spots(Counter(one.code for one in stored.graph.findings))
    sources, findings = list(stored_sources(lineage.store, readers)), lineage.store.findings_outside_analysis()
    return _compare(old, new, catalog, sources, findings, {one.unit: one for one in homes.values()}, blind_elsewhere)


def _compare(
    old: _Folder,
    new: _Folder,
    catalog: Callable[[], Catalog],
    readers: Sequence[Parsed],
    findings: Sequence[Finding],
    homes: Mapping[str, Home],
    blind_elsewhere: int = 0,
) -> dict[str, Any]:
    """`findings` are of the readers that could not be read."""

    def traced(version: _Folder) -> Version:
        sources = [*version.parsed, *readers]
        return Version(atlas_of(sources, catalog(), [*version.findings, *findings], homes), sources)

    return compare(traced(old), traced(new), old.units | new.units, blind_elsewhere)
