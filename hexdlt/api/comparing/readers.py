"""Chooses the readers that two versions are traced with. A copy of the compared code is no reader."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.api.comparing.copies import apart_from_compared
from hexdlt.catalog.resolution import Catalog
from hexdlt.clients.catalog_loading import build_catalog, listed_tables
from hexdlt.clients.folders.walking import Folders
from hexdlt.engine.tracing import analyse
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Kind
from hexdlt.queries.graph_index import SourceInfo
from hexdlt.queries.outline import Outline
from hexdlt.settings import Settings
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.registry import kind_of


class Readers(NamedTuple):
    sources: Sequence[Source]
    catalog: Callable[[], Catalog]
    """Makes a fresh catalog to trace one version with."""
    findings: Sequence[Finding]
    """Those of the readers that cannot be read."""
    passed_over: dict[str, str]
    kinds: Collection[SourceKind]
    """The kinds of all readers, also of those that the change cannot reach."""
    infos: Mapping[str, SourceInfo] | None = None
    blind_elsewhere: int = 0
    """The number of blind spots in the sources that are not traced again."""
    elsewhere: Outline | None = None
    """The outline of those sources."""


def readers_in(
    code: ComparedCode | None, old: ComparedCode, new: ComparedCode, location: Path | None, settings: Settings
) -> Readers:
    """Returns the readers in some folders.

    Args:
        code: What the folders hold, if any were named.
        old: The version before the change.
        new: The version after it.
        location: The folder of the work tree that both are versions of, if that is known.
        settings: They give the catalog.
    """
    tables = listed_tables(settings)
    if code is None:
        return Readers([], lambda: build_catalog(settings, tables), [], {}, ())
    if location:
        others = _outside(code.sources, location, code.folders, old.source_ids | new.source_ids)
        others = apart_from_compared(others, code, old, new)
    else:
        others = other_than(code.sources, old, new, settings)
    kinds = {kind_of(source.source_id) for source in others}
    return Readers(
        others, lambda: build_catalog(settings, tables), code.reading.findings, code.reading.passed_over, kinds
    )


def _outside(sources: Iterable[Source], location: Path, folders: Folders, compared: Collection[str]) -> list[Source]:
    """Returns the sources without the work tree's copy of the compared code, which lies under `location`."""

    def is_outside(file: str, source: Source) -> bool:
        # A dbt manifest may be there without the files that it names.
        path = folders.path(file if folders.path(file).exists() else source.declared_in or file)
        return not path.is_relative_to(location)

    others: list[Source] = []
    for source in sources:
        if kind_of(source.source_id).has_apps:
            others += [] if source.source_id in compared else [source]
        elif kept := [one for one in source.own_statements() if is_outside(one.file, source)]:
            others.append(source.remainder(kept))
        elif not source.own_statements() and not folders.path(source.declared_in or "").is_relative_to(location):
            # A job that only calls a wheel has all its code in modules.
            others.append(source.remainder(()))
    return others


def other_than(sources: Iterable[Source], old: ComparedCode, new: ComparedCode, settings: Settings) -> list[Source]:
    """Returns the sources without any copy of the compared code. A copy is recognised by its tables or its models.

    The other files of a pipeline that holds such a copy are kept as readers.
    """
    own = {node.id for code in (old, new) for one in code.all_makers() for node in one.tables.values()}
    others: list[Source] = []
    for source in sources:
        if kind_of(source.source_id).has_apps:
            others += [] if source.source_id in old.source_ids | new.source_ids else [source]
            continue
        if again := repeated(source, old, new):
            rest = [one for one in source.own_statements() if one not in again]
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


def repeated(source: Source, old: ComparedCode, new: ComparedCode) -> list[Statement]:
    return [statement for one in (*old.sources, *new.sources) for statement in source.repeated_in(one)]
