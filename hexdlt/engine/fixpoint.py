"""Analyses projects and pipelines again until each has seen the final form of the tables that it reads.

The outcome depends only on the sources, never on the order in which they were first analysed.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from hexdlt.catalog.components import Component
from hexdlt.catalog.lookups import current_answer, producers_asked_about
from hexdlt.catalog.resolution import Catalog
from hexdlt.sources.analysis import Footprint

MAX_ROUNDS = 20

Analyse = Callable[[str], Footprint]
"""Analyses one project or pipeline against the catalog as it stands, and keeps the result."""


def settle(catalog: Catalog, footprints: Mapping[str, Footprint], analyse: Analyse) -> None:
    """Calls `analyse` for whatever is out of date. The last call for each key gives its final result."""
    _Settling(catalog, footprints, analyse).run()


class _Settling:
    def __init__(self, catalog: Catalog, footprints: Mapping[str, Footprint], analyse: Analyse) -> None:
        self._catalog = catalog
        self._footprints = dict(sorted(footprints.items()))
        self._analyse = analyse
        for key, footprint in self._footprints.items():
            footprint.enter(catalog, key)

    def run(self) -> None:
        for _ in range(MAX_ROUNDS):
            dependencies = self._dependencies()
            for group in _groups_upstream_first(dependencies):
                if len(group) > 1 or group[0] in dependencies[group[0]]:
                    self._settle_cycle(group)
                elif self._stale(group[0]):
                    self._refresh(group[0])
            # Readers define nothing, so the answers stay the same while they are checked.
            answer = cache(partial(current_answer, self._catalog))
            for key, footprint in self._footprints.items():
                if key not in dependencies and any(answer(q) != seen for q, seen in footprint.lookups.items()):
                    self._refresh(key)
            if self._dependencies() == dependencies:
                return

    def _dependencies(self) -> dict[str, list[str]]:
        return {
            key: sorted(set(producers_asked_about(self._catalog, footprint.lookups)))
            for key, footprint in self._footprints.items()
            if footprint.provides
        }

    def _settle_cycle(self, keys: list[str]) -> None:
        # In a cycle a column, or a failure, can keep itself alive. So start from nothing, every time.
        for key in keys:
            last = self._footprints[key]
            tables = [table._replace(columns=(), complete=True, failed=False) for table in last.definitions]
            self._catalog.definitions.replace(key, tables, last.component and Component(last.component.id))
        for round_number in range(MAX_ROUNDS):
            refreshed = False
            for key in keys:
                if round_number == 0 or self._stale(key):
                    self._refresh(key)
                    refreshed = True
            if not refreshed:
                return

    def _stale(self, key: str) -> bool:
        return any(current_answer(self._catalog, q) != seen for q, seen in self._footprints[key].lookups.items())

    def _refresh(self, key: str) -> None:
        self._footprints[key] = self._analyse(key)
        self._footprints[key].enter(self._catalog, key)


def _groups_upstream_first(dependencies: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """Strongly connected components, each after those it depends on (Tarjan's algorithm, without recursion)."""
    position: dict[str, int] = {}
    lowest: dict[str, int] = {}
    unplaced: list[str] = []
    placed: set[str] = set()
    for root in dependencies:
        path = [] if root in position else [(root, iter(dependencies[root]))]
        while path:
            key, upstream = path[-1]
            if key not in position:
                position[key] = lowest[key] = len(unplaced)
                unplaced.append(key)
            if (unvisited := next((other for other in upstream if other not in position), None)) is not None:
                path.append((unvisited, iter(dependencies[unvisited])))
                continue
            path.pop()
            lowest[key] = min(lowest[other] for other in (key, *dependencies[key]) if other not in placed)
            if lowest[key] == position[key]:
                group = unplaced[position[key] :]
                del unplaced[position[key] :]
                placed.update(group)
                yield sorted(group)
