"""Follows the values of single columns downstream, and keeps their path and the form in which they arrive."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hexdlt.model.columns import ITS_NAME
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.recipes import Part, Recipe
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.reach import COPY, Reach, Route, arrivals

UNLISTED = ITS_NAME
"""In place of a column's name, this stands for all that a node holds outside the columns that it lists."""
_DECRYPTION = re.compile(r"(?i)decrypt\w*\s*\(")


def gives_values(route: Route) -> bool:
    return not (route.how and route.how.only_decides)


def is_legible(route: Route) -> bool:
    """Whether the data can be read off the result. `MAX(email)` is an address, and `COUNT(email)` is not."""
    return gives_values(route) and not route.masked


class Arrival(NamedTuple):
    part: Part
    route: Route
    previous: "Arrival | None"

    @property
    def path(self) -> list[Part]:
        """The shortest way from the start that has this route."""
        parts, arrival = [self.part], self
        while arrival.previous:
            arrival = arrival.previous
            parts.append(arrival.part)
        return parts[::-1]


@dataclass(slots=True)
class Flow:
    arrivals: list[Arrival] = field(default_factory=list)
    reached: dict[str, Reach] = field(default_factory=dict)
    """The same, by node id."""

    def add(self, arrival: Arrival) -> None:
        key, column, path = arrival.part
        if self.reached.setdefault(key, Reach()).add(column, path, arrival.route):
            self.arrivals.append(arrival)

    def routes_to(self, part: Part) -> Iterator[Route]:
        if reach := self.reached.get(part.node):
            yield from (route for _, routes in reach.within(part) for route in routes)

    def gives_values_to(self, part: Part) -> bool:
        return any(map(gives_values, self.routes_to(part)))


class Flows:
    """Follows many columns through one graph. Each costs only what it reaches."""

    def __init__(self, index: GraphIndex) -> None:
        self.index = index
        self._flows: dict[Part, Flow] = {}
        self._fed: dict[str, dict[str, list[tuple[Node, NodeColumn]]]] = {}

    def column(self, part: Part) -> NodeColumn:
        columns = self.index.graph.nodes[part.node].columns
        return next((one for one in columns if one.name == part.column), NodeColumn(part.column))

    def of(self, start: Part) -> Flow:
        if start not in self._flows:
            flow = self._flows[start] = Flow()
            flow.add(Arrival(start, COPY, None))
            for arrival in flow.arrivals:
                key, name, path = arrival.part
                for reader, column in (*self._fed_by(key).get(name, ()), *self._passed_on(key, name)):
                    alone = Reach()
                    alone.add(name, path, arrival.route._replace(masked=arrival.route.masked and not _decrypts(column)))
                    for below, route in arrivals(column, key, alone):
                        flow.add(Arrival(Part(reader.id, column.name, below), route, arrival))
        return self._flows[start]

    def _fed_by(self, key: str) -> dict[str, list[tuple[Node, NodeColumn]]]:
        if key not in self._fed:
            fed = self._fed[key] = {}
            for reader in (*self.index.readers.get(key, ()), *self._displaying.get(key, ())):
                for column in (*reader.columns, *_unlisted(reader)):
                    for name in (name for source, name in column.inputs if source == key):
                        fed.setdefault(name, []).append((reader, column))
        return self._fed[key]

    @cached_property
    def _displaying(self) -> dict[str, list[Node]]:
        """The cells that show a node's values without reading it, as a dataframe's index comes from further up."""
        found: dict[str, list[Node]] = {}
        for node in (node for node in self.index.graph.nodes.values() if node.displayed):
            for key in {way.node for way in node.displayed}.difference(node.inputs):
                found.setdefault(key, []).append(node)
        return found

    def _passed_on(self, key: str, name: str) -> Iterator[tuple[Node, NodeColumn]]:
        """Yields the column as each `*` passes it on that does not list it, as when only another reader reveals it."""
        if self.index.graph.nodes[key].complete:
            return
        for reader in self.index.readers.get(key, ()):
            for wildcard in reader.wildcards:
                is_held = key in wildcard.nodes and wildcard.may_hold(name.lower())
                if is_held and not any(one.name.lower() == name.lower() for one in reader.columns):
                    yield reader, _column(name, wildcard.recipe_of(name))


def _unlisted(node: Node) -> Iterator[NodeColumn]:
    """Yields the headings, options or index that a node shows, and the columns that it computes but cannot name."""
    if node.displayed:
        yield _column(UNLISTED, Recipe(node.displayed))
    yield from (_column(UNLISTED, one.recipe_of(UNLISTED)) for one in node.wildcards if one.inputs)


def _column(name: str, recipe: Recipe) -> NodeColumn:
    return NodeColumn(name, None, tuple(dict.fromkeys((way.node, way.column) for way in recipe.ways)), recipe)


def _decrypts(column: NodeColumn) -> bool:
    """Encryption masks only until something undoes it."""
    return bool(column.computed) and any(_DECRYPTION.search(step.text) for step in column.recipe.steps)
