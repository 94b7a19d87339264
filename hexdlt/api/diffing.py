"""Implements `hexdlt.diff`: traces two versions of some code with the same readers, from folders or from the store.

A reader here is any other project or pipeline that may read what the compared code makes.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.api.comparing.copies import keep_apart, without_copies
from hexdlt.api.comparing.readers import Readers, readers_in
from hexdlt.api.comparing.regrouping import grouped_alike
from hexdlt.api.comparing.stored_readers import stored_readers, stored_reads
from hexdlt.api.comparing.targets import choose_targets
from hexdlt.api.loading import STALE
from hexdlt.catalog.origins import Origins
from hexdlt.clients.folders.compared_folders import Versions, versions_of
from hexdlt.clients.folders.dbt_folders import PROJECT_FILE
from hexdlt.clients.folders.originals import Original, original_of
from hexdlt.model.detail import keeping_detail
from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import EMPTY_FILE, Code, Finding
from hexdlt.queries.diff.comparison import compare
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import Comparison, PassedOver
from hexdlt.settings import Copy, Settings
from hexdlt.sources.registry import kind_of
from hexdlt.store.stored_lineage import has_store, reading_store


def compare_versions(old: str, new: str, folder: Path, paths: Sequence[Path], settings: Settings) -> Comparison:
    """See `hexdlt.diff`."""
    synced = [settings.path(settings.databricks.folder)] if settings.databricks.folder else []
    with versions_of(old, new, folder, paths or synced) as versions:
        return compare_folders(versions, paths, settings)


def compare_folders(versions: Versions, paths: Sequence[Path], settings: Settings) -> Comparison:
    """Compares two versions that are on disk already, against the sources in `paths` or else the store."""
    original = original_of(versions, settings)
    old = _read(versions.old, original, settings)
    old, new, warnings = without_copies(old, _read(versions.new, original, settings, old))
    old = grouped_alike(old, new)
    if not (old.sources or new.sources) and (_unreadable(new) or not versions.location):
        raise HexdltError(f"Neither version holds a source of lineage that can be read.{new.reading.reasons()}")
    if not paths and has_store(settings):
        with reading_store(settings) as lineage:
            notes = choose_targets(old, new, None, partial(stored_reads, old, new, lineage))
            warnings += keep_apart(old, new)
            readers = stored_readers(old, new, lineage, settings)
            result = _compare(old, new, readers, settings)
            notes += [STALE] if lineage.is_stale() else []
    else:
        code = _read_paths(paths, versions.location, settings) if paths else None
        notes = choose_targets(old, new, code)
        warnings += keep_apart(old, new)
        readers = readers_in(code, old, new, versions.location, settings)
        result = _compare(old, new, readers, settings)
    if not any(kind.has_apps for kind in (*readers.kinds, *map(kind_of, new.source_ids))):
        notes.append("No Hex project was checked. Name a folder of exports, or sync first.")
    compared = versions.location or versions.named or versions.new
    return replace(
        result,
        folder=os.path.relpath(compared.parent if compared.is_file() else compared),
        unchecked=[*result.unchecked, *warnings],
        notes=[*result.notes, *notes, *_notes(versions, original, old, new)],
        passed_over=PassedOver.each(new.reading.passed_over | readers.passed_over),
    )


def _read(folder: Path, original: Original, settings: Settings, earlier: ComparedCode | None = None) -> ComparedCode:
    """Reads one version with the settings of the folder that it stands for."""
    settings = settings.for_copy(Copy(original.folder or folder, folder))
    return ComparedCode([folder], folder if folder.is_dir() else folder.parent, settings, earlier)


def _read_paths(paths: Sequence[Path], location: Path | None, settings: Settings) -> ComparedCode:
    code = ComparedCode(paths, settings.base, settings)
    # The readers' folder may be the whole repository, which is as empty as the version in it.
    if not (code.sources or (location and any(map(location.is_relative_to, code.folders.roots)))):
        raise code.reading.nothing_in(paths)
    return code


def _notes(versions: Versions, original: Original, old: ComparedCode, new: ComparedCode) -> Iterator[str]:
    if versions.widened_to:
        part = "dbt project" if (versions.widened_to / PROJECT_FILE).is_file() else "pipeline"
        yield f"The folder is part of a {part}, so all of {os.path.relpath(versions.widened_to)} is compared."
    if original.folder and original.is_inferred:
        copied = os.path.relpath(original.folder)
        yield f"Both versions are read as copies of {copied}. Name any other folder with --folder."
    if mended := _unreadable_only_in(old, new):
        cause = f"{mended[0].place}: {mended[0].message}"
        yield f"Part of the old version cannot be read, so what was removed there is not seen. {cause}"
    if not (old.sources or new.sources):
        yield "Neither version holds a source of lineage, so nothing was compared."
    elif not (old.sources and new.sources):
        empty = "new" if old.sources else "old"
        yield f"The {empty} version is empty. If the source was moved, compare a folder that holds both."


def _unreadable(version: ComparedCode) -> list[Finding]:
    """Returns the findings for unreadable files, whose datasets would otherwise look as if they had been removed."""
    within = (finding for source in version.sources for finding in source.read_findings())
    unreadable = (one for one in (*version.reading.findings, *within) if one.code is Code.UNREADABLE_FILE)
    return [one for one in unreadable if not one.message.startswith(EMPTY_FILE)]


def _unreadable_only_in(version: ComparedCode, other: ComparedCode) -> list[Finding]:
    known = {finding.file for finding in _unreadable(other)}
    return [finding for finding in _unreadable(version) if finding.file not in known]


def _compare(old: ComparedCode, new: ComparedCode, readers: Readers, settings: Settings) -> Comparison:
    """Traces each version along with the readers, and compares them."""
    if unreadable := _unreadable_only_in(new, old):
        raise HexdltError(f"The new version cannot be compared. {unreadable[0].place}: {unreadable[0].message}")

    def traced(version: ComparedCode) -> Version:
        sources, findings = [*version.sources, *readers.sources], [*version.reading.findings, *readers.findings]
        return Version(GraphIndex.traced(sources, readers.catalog(), findings, readers.infos), sources)

    with keeping_detail():
        return compare(
            traced(old),
            traced(new),
            old.source_ids | new.source_ids,
            readers.blind_elsewhere,
            readers.elsewhere,
            Origins(settings.catalog.origins),
            settings.sensitive.columns,
        )
