"""Follows personal data downstream from the columns that hold it, and keeps the form in which it arrives."""

import fnmatch
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.model.recipes import Part, dotted
from hexdlt.queries.fields import fields_of
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.reach import COPY, Reach, Route, arrivals

_STORED = (Kind.TABLE, Kind.TOPIC, Kind.PATH)


def is_legible(route: Route) -> bool:
    """Whether the data can be read off the result. `MAX(email)` is an address, and `COUNT(email)` is not."""
    return not route.masked and not (route.how and route.how.only_decides)


def named_columns(index: GraphIndex, patterns: Mapping[str, Sequence[str]]) -> dict[Part, str]:
    """Returns the label of each stored column or field that a pattern of `sensitive.columns` matches.

    A pattern covers the last parts of a name, as many as it has: `*email*`, `payments.card` or `lake.raw.*.ssn`.
    """
    forms = [
        (label, one.count(".") + 1, re.compile(fnmatch.translate(one.lower())))
        for label, some in patterns.items()
        for one in some
    ]
    found = {}
    for node in index.graph.nodes.values():
        for column in node.columns if forms and node.kind in _STORED else ():
            for path in _paths(column):
                name = dotted(node.service, node.name, column.name, path).lower().split(".")
                if label := next((label for label, size, form in forms if form.match(".".join(name[-size:]))), None):
                    found[Part(node.id, column.name, path)] = label
    return found


def flows(sources: Iterable[Part], index: GraphIndex) -> dict[Part, dict[str, Reach]]:
    """Returns what each source reaches, by node id.

    A source that is made from another is left out, so `sha2(email) AS email_hash` is no address for its name's sake.
    """
    sources = sorted(sources)
    found: dict[Part, dict[str, Reach]] = {}
    derived: set[Part] = set()
    by_node: dict[str, list[Part]] = {}
    for source in sources:
        by_node.setdefault(source.node, []).append(source)
    for source in sources:
        if source not in derived:
            found[source] = reached = _downstream(source, index)
            derived.update(
                other
                for key, reach in reached.items()
                for other in by_node.get(key, ())
                if other != source and any(_gives_values(routes) for _, routes in reach.within(other))
            )
    return {source: reached for source, reached in found.items() if source not in derived}


def _gives_values(routes: Iterable[Route]) -> bool:
    return any(not (route.how and route.how.only_decides) for route in routes)


def _paths(column: NodeColumn) -> Iterator[str]:
    yield ""
    for member in fields_of(column):
        yield from (dotted(member.name, path) for path in _paths(member))


def _downstream(source: Part, index: GraphIndex) -> dict[str, Reach]:
    reached = {source.node: Reach()}
    reached[source.node].add(source.column, source.field, COPY)
    pending = deque([source.node])
    while pending:
        key = pending.popleft()
        for reader in index.readers.get(key, ()):
            if found := _arriving(key, reached[key], reader):
                reach = reached.setdefault(reader.id, Reach())
                if sum(reach.add(*one) for one in found):
                    pending.append(reader.id)
    return reached


def _arriving(key: str, reach: Reach, reader: Node) -> list[tuple[str, str, Route]]:
    held = {(key, name) for name in reach.columns}
    fed = (one for one in reader.columns if not held.isdisjoint(one.inputs))
    return [(one.name, *arrival) for one in fed for arrival in arrivals(one, key, reach)]
