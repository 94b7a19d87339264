"""Loads the graph that a question needs, either by tracing files or by reading the relevant part of the store."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from hexdlt.catalog.origins import Origins
from hexdlt.engine.collector import fewer_collections
from hexdlt.model.errors import HexdltError
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import Unchecked
from hexdlt.queries.subjects import Subject, candidates, find_subject, last_parts, not_found, result_variables
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source

if TYPE_CHECKING:
    from hexdlt.queries.estate.tags import Tags
    from hexdlt.store.stored_lineage import StoredLineage

_SOURCES_FOR_EXAMPLES = 20
_EMPTY = "The store holds no lineage yet. Run `hexdlt sync` to its end."
_TAGS_UNREAD = "Tags in OpenMetadata and Unity Catalog are not read for paths. Run `hexdlt sync`, and name no path."
STALE = "Some of the stored lineage was traced by another version of hexdlt. Run `hexdlt sync`."


class Loader(Protocol):
    def index(self) -> GraphIndex: ...

    def pinned(self) -> "Loader":
        """Returns a loader whose `index` stays as it is now, for several questions whose answers must agree."""

    def sources(self, source_ids: Collection[str] | None = None) -> list[Source]: ...

    def around(self, name: str, upstream: bool) -> tuple[Subject, GraphIndex]:
        """Resolves a name, and returns it with a graph index that holds at least its upstream or its downstream.

        Args:
            name: A table, a cell or a column, as the user typed it.
            upstream: True to cover everything upstream of the name, False for everything downstream.
        """

    def passed_over(self) -> dict[str, str]:
        """Returns why each candidate that no kind of source took was left, by file."""

    def unread(self) -> list[Unchecked] | None:
        """Returns the sources that the graph lacks or has out of date, or None if there is no list of all sources.

        Raises `HexdltError` if no source is up to date.
        """

    def tags(self) -> "Tags":
        """Returns the tags on columns that mean personal data."""

    def warnings(self) -> list[str]: ...


class TracedPaths:
    """A loader that traces files once, when it is created, and keeps the graph in memory."""

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        from hexdlt.clients.catalog_loading import build_catalog, listed_tables
        from hexdlt.clients.paths import read_sources

        catalog = build_catalog(settings, listed_tables(settings))
        with fewer_collections():
            reading = read_sources(paths, settings)
            index = GraphIndex.traced(reading.sources, catalog, reading.findings)
        self._sources, self._passed_over = reading.sources, reading.passed_over
        self._index = replace(index, origins=Origins(settings.catalog.origins))
        self._settings = settings

    def index(self) -> GraphIndex:
        return self._index

    def pinned(self) -> Loader:
        return self

    def sources(self, source_ids: Collection[str] | None = None) -> list[Source]:
        return [one for one in self._sources if source_ids is None or one.source_id in source_ids]

    def around(self, name: str, upstream: bool) -> tuple[Subject, GraphIndex]:
        return find_subject(name, self._index, result_variables(self._sources)), self._index

    def passed_over(self) -> dict[str, str]:
        return self._passed_over

    def unread(self) -> None:
        return None

    def tags(self) -> "Tags":
        from hexdlt.queries.estate.tags import Tags

        settings = self._settings
        has_catalog = settings.openmetadata.url or (settings.databricks.host and settings.databricks.unity_catalog)
        return Tags([], [_TAGS_UNREAD] if has_catalog and settings.sensitive.tags else [])

    def warnings(self) -> list[str]:
        return []


class StoreLoader:
    """A loader that opens the store anew for each question, so there is no connection to close."""

    def __init__(self, settings: Settings) -> None:
        from hexdlt.store.stored_lineage import reading_store

        self._open = partial(reading_store, settings)
        self._origins = Origins(settings.catalog.origins)
        self._settings = settings
        self._pinned: GraphIndex | None = None

    def index(self) -> GraphIndex:
        if self._pinned:
            return self._pinned
        with self._open() as lineage:
            return replace(lineage.index(), origins=self._origins)

    def pinned(self) -> Loader:
        loader = copy(self)
        loader._pinned = self.index()
        return loader

    def sources(self, source_ids: Collection[str] | None = None) -> list[Source]:
        with self._open() as lineage:
            return list(lineage.store.sources(source_ids))

    def around(self, name: str, upstream: bool) -> tuple[Subject, GraphIndex]:
        with self._open() as lineage:
            variables: dict[str, str] = {}
            if not (groups := candidates(name, *lineage.skeleton)):
                variables = result_variables(lineage.store.sources(lineage.parsed_with(last_parts(name))))
                if not (groups := candidates(name, *lineage.skeleton, variables)):
                    raise _not_stored(name, lineage)
            meant = {one.node.id for group in groups for one in group}
            index = replace(lineage.index(lineage.sources_around(meant, upstream)), origins=self._origins)
        return find_subject(name, index, variables), index

    def passed_over(self) -> dict[str, str]:
        with self._open() as lineage:
            return lineage.passed_over()

    def unread(self) -> list[Unchecked]:
        from hexdlt.sync.unread import unread_sources

        with self._open() as lineage:
            if not lineage.has_current():
                raise HexdltError(STALE if lineage.kinds() else _EMPTY)
            return list(unread_sources(lineage.store))

    def tags(self) -> "Tags":
        from hexdlt.store.column_tags import personal_tags

        with self._open() as lineage:
            return personal_tags(self._settings, lineage.store.snapshots)

    def warnings(self) -> list[str]:
        with self._open() as lineage:
            return [_EMPTY] if not lineage.kinds() else [STALE] if lineage.is_stale() else []


def _not_stored(name: str, lineage: "StoredLineage") -> HexdltError:
    if not lineage.kinds():
        return HexdltError(_EMPTY)
    outlined, infos = lineage.skeleton
    examples = sorted(lineage.traced_with([name.lower()]))[:_SOURCES_FOR_EXAMPLES]
    nodes = {node.id: node for node in outlined} | dict(lineage.index(examples).graph.nodes)
    return not_found(name, nodes.values(), infos)
