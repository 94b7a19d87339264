"""Keeps track of the columns and fields that a question has reached, and of what happens to values on the way."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.recipes import THROUGH, How, Part, Way, dotted
from hexdlt.queries.results import Derivation
from hexdlt.queries.subjects import Subject

# A table that nests its own struct would give new paths for ever. Past this many, the whole column stands for them.
_MAX_FIELDS_OF_A_COLUMN = 2_000
MAX_PATH_LENGTH = 500
_RANKS = {how: rank for rank, how in enumerate(How)}


class Route(NamedTuple):
    """What happens to a value over one hop or many."""

    how: How | None = How.IDENTITY
    """None if 0.2.0 stored a hop on the way, since it did not record that."""
    masked: bool = False

    def then(self, later: "Route") -> "Route":
        return Route(self.how and later.how and THROUGH[later.how][self.how], self.masked or later.masked)


COPY = Route()


class Reach:
    """The reached parts of one node, with the routes between each and the question's subject."""

    __slots__ = ("_routes", "size")

    def __init__(self) -> None:
        self._routes: dict[str, dict[str, set[Route]]] = {}
        self.size = 0

    @classmethod
    def of(cls, subject: Subject) -> "Reach":
        reach = cls()
        for name in [subject.column] if subject.column else [column.name for column in subject.node.columns]:
            reach.add(name, subject.field, COPY)
        return reach

    @property
    def columns(self) -> Collection[str]:
        return self._routes.keys()

    def __iter__(self) -> Iterator[tuple[str, str, Route]]:
        """Yields each column, field and route."""
        for column, fields in self._routes.items():
            yield from ((column, path, route) for path, routes in fields.items() for route in routes)

    def add(self, column: str, path: str, route: Route) -> bool:
        """Returns whether this is news."""
        fields = self._routes.setdefault(column, {})
        if path not in fields and (len(fields) >= _MAX_FIELDS_OF_A_COLUMN or len(path) > MAX_PATH_LENGTH):
            path = ""
        routes = fields.setdefault(path, set())
        if route in routes:
            return False
        routes.add(route)
        self.size += 1
        return True

    def within(self, part: Part) -> Iterator[tuple[str, set[Route]]]:
        """Yields what is reached of a part, as paths below it, with "" for all of it."""
        wanted = f"{part.field.lower()}." if part.field else ""
        for path, routes in self._routes.get(part.column, {}).items():
            if not path or wanted.startswith(f"{path.lower()}."):
                yield "", routes
            elif path.lower().startswith(wanted):
                yield path[len(wanted) :], routes

    def touches(self, part: Part) -> bool:
        return any(self.within(part))

    def listed_in(self, node: Node) -> list[str]:
        return [column.name for column in node.columns if column.name in self._routes]

    def derivations(self, node: Node) -> list[Derivation]:
        return [
            Derivation(column, path or None, how.value, masked)
            for column in self.listed_in(node)
            for path, routes in sorted(self._routes[column].items())
            for _, how, masked in sorted((_RANKS[how], how, masked) for how, masked in routes if how)
        ]


def field_at(column: NodeColumn, path: str) -> tuple[NodeColumn, str]:
    """Follows a path through the fields that the node itself computes. Returns the last, and the rest of the path."""
    for member in column.fields if path else ():
        if f"{path.lower()}.".startswith(f"{member.name.lower()}."):
            return field_at(member, path[len(member.name) + 1 :])
    return column, path


def ways_into(column: NodeColumn, path: str = "") -> list[tuple[Way, Route]]:
    """Returns the direct inputs of a column, or of one of its fields, each with what happens to it in this node."""
    column, rest = field_at(column, path)
    if column.computed is None:
        return [(Way(node, name, rest), COPY) for node, name in column.inputs]
    if not column.computed.ways:
        return [(Way(node, name, keeps_fields=False), Route(None)) for node, name in column.inputs]
    return [(way.into(rest), Route(way.how, way.masked)) for way in column.computed.ways]


def arrivals(column: NodeColumn, input_id: str, changed: Reach) -> Iterator[tuple[str, Route]]:
    """Yields the fields of a column that the changes in one input reach, or "" for all of it, each with its route."""
    for member in column.fields:
        yield from ((dotted(member.name, path), route) for path, route in arrivals(member, input_id, changed))
    in_fields = {ref for member in column.fields for ref in member.inputs}
    for way, hop in ways_into(column):
        if way.node == input_id and way[:2] not in in_fields:
            for below, routes in changed.within(way.part):
                yield from ((below if way.keeps_fields else "", route.then(hop)) for route in routes)


def parts_used(node: Node) -> list[Part]:
    """Returns the node's uses, narrowed to the fields that its conditions read."""
    tested = [part for condition in node.conditions for part in condition.parts]
    narrowed = {part[:2] for part in tested}
    uses = set(node.uses)
    return [*(part for part in tested if part[:2] in uses), *(Part(*ref) for ref in node.uses if ref not in narrowed)]


def part_names(node: Node, reach: Reach) -> list[tuple[str, str]]:
    """Returns each reached column and field once, in the node's order."""
    order = {column.name: at for at, column in enumerate(node.columns)}
    parts = {(column, path) for column, path, _ in reach}
    return sorted(parts, key=lambda part: (order.get(part[0], len(order)), dotted(*part)))
