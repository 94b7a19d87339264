"""Finds the columns in which personal data starts, from those that the settings and people's tags name."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hexdlt.model.display import display_name
from hexdlt.model.graph import STORED, NodeColumn
from hexdlt.model.recipes import How, Part, dotted
from hexdlt.queries.fields import fields_of, paths_in_elements
from hexdlt.queries.flows import Flow, Flows, is_legible
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.reach import MAX_PATH_LENGTH, ways_into


class Mark(NamedTuple):
    """Says that a column or a field holds personal data."""

    part: Part
    label: str
    reason: str
    """What is so of the column, such as `matches *email*`."""
    is_vouched: bool = False
    """Whether a person said so of this very column, in which case it counts even if it is a hash."""


def matching(index: GraphIndex, patterns: Mapping[str, Sequence[str]]) -> tuple[list[Mark], list[str]]:
    """Returns a mark for each column or field that a pattern matches, and the patterns that match none.

    A pattern covers the last parts of a name, as many as it has: `*email*`, `payments.card` or `lake.raw.*.ssn`.
    """
    forms = [
        (label, one, one.count(".") + 1, re.compile(fnmatch.translate(one.lower())))
        for label, some in patterns.items()
        for one in some
    ]
    marks, unmatched = [], {pattern: True for _, pattern, _, _ in forms}
    for part in dict.fromkeys(_candidates(index, Flows(index)) if forms else ()):
        node = index.graph.nodes[part.node]
        name = dotted(node.service, node.name, part.name).lower().split(".")
        for label, pattern, size, form in forms:
            if form.match(".".join(name[-size:])):
                marks.append(Mark(part, label, f"matches {pattern}"))
                unmatched.pop(pattern, None)
    return marks, list(unmatched)


def starts(marks: Iterable[Mark], flows: Flows) -> dict[Part, list[Mark]]:
    """Returns the columns in which the marked data starts, each with its marks.

    What a marked column is copied from holds the same data, whatever it is called. A marked column that is made from
    others alone is no start, so `sha2(email) AS email_hash` is not taken for an address because of its name.
    """
    by_label: dict[str, dict[Part, Mark]] = {}
    for mark in sorted(marks, key=lambda one: one.is_vouched):
        by_label.setdefault(mark.label, {})[mark.part] = mark
    found: dict[Part, list[Mark]] = {}
    for marked in by_label.values():
        marked = {one.part: one for one in _copied_from(marked.values(), flows)} | marked
        origins = {part: _origin(part, marked, flows) for part in sorted(marked)}
        own = [part for part, one in origins.items() if one.is_own or (marked[part].is_vouched and not one.is_derived)]
        own += _circular([part for part, one in origins.items() if one.is_derived and not one.is_own], own, flows)
        for part in own:
            found.setdefault(part, []).append(marked[part])
    return dict(sorted(found.items()))


def _circular(derived: Iterable[Part], own: Iterable[Part], flows: Flows) -> list[Part]:
    """Columns that are made only from each other, as by a write-back, have to start somewhere. Returns those starts."""
    reaching: dict[str, list[Flow]] = {}

    def follow(start: Part) -> None:
        for key in (flow := flows.of(start)).reached:
            reaching.setdefault(key, []).append(flow)

    for start in own:
        follow(start)
    found = []
    for part in derived:
        if not any(flow.gives_values_to(part) for flow in reaching.get(part.node, ())):
            found.append(part)
            follow(part)
    return found


def full_name(part: Part, index: GraphIndex) -> str:
    return dotted(display_name(index.graph.nodes[part.node]), part.name)


def _candidates(index: GraphIndex, flows: Flows) -> Iterator[Part]:
    """Yields the columns and fields whose names are the data's own, and not just what a query calls its result."""
    for node in index.graph.nodes.values():
        for column in node.columns:
            # A dataframe that unseen code made, such as an API's answer, has no table behind it.
            if node.kind in STORED or not (column.inputs or (column.computed and column.computed.steps)):
                yield from (Part(node.id, column.name, path) for path in _paths(column))
            for key in _keys_read(column):
                yield from (one for one in (key, *_copies(key, flows, {key})) if _is_stored(one, index) and one.field)


def _paths(column: NodeColumn) -> Iterator[str]:
    yield ""
    members = fields_of(column)
    for member in members:
        yield from (dotted(member.name, path) for path in _paths(member))
    if not members:
        yield from paths_in_elements(column)


def _keys_read(column: NodeColumn) -> Iterator[Part]:
    """Yields the fields that a column is made from. The keys of JSON text are known only in this way."""
    if column.computed:
        yield from (way.part for way in column.computed.ways if way.field)
    for member in column.fields:
        yield from _keys_read(member)


def _is_stored(part: Part, index: GraphIndex) -> bool:
    return index.graph.nodes[part.node].kind in STORED


def _copies(start: Part, flows: Flows, seen: set[Part]) -> Iterator[Part]:
    """Yields what a column or a field is copied from, directly or in the end, and adds it to `seen`."""
    pending = [start]
    for part in pending:
        for way, route in ways_into(flows.column(part), part.field):
            is_copy = route.how is How.IDENTITY or (route.how is How.TRANSFORMATION and way.keeps_fields and way.field)
            if is_copy and not route.masked and way.part not in seen and _is_shallow(way.part):
                seen.add(way.part)
                pending.append(way.part)
                yield way.part


def _copied_from(marks: Collection[Mark], flows: Flows) -> Iterator[Mark]:
    seen = {mark.part for mark in marks}
    for mark in marks:
        reason = f"is copied to {full_name(mark.part, flows.index)}, which {mark.reason}"
        stored = (part for part in _copies(mark.part, flows, seen) if _is_stored(part, flows.index))
        yield from (mark._replace(part=part, reason=reason) for part in stored)


class _Origin(NamedTuple):
    is_own: bool
    """Whether some of the column's values come, legibly, from where nothing is marked."""
    is_derived: bool
    """Whether some come, legibly, from a marked column."""


def _origin(start: Part, marked: Collection[Part], flows: Flows) -> _Origin:
    is_own = is_derived = False
    pending, seen = [start], {start}
    for part in pending:
        ways = ways_into(flows.column(part), part.field)
        is_own |= not ways or part.node not in flows.index.outline.filled
        for earlier in (way.part for way, route in ways if is_legible(route)):
            if earlier in marked:
                is_derived = True
            elif earlier not in seen and _is_shallow(earlier):
                seen.add(earlier)
                pending.append(earlier)
    return _Origin(is_own, is_derived)


def _is_shallow(part: Part) -> bool:
    """A table that takes a field of its own struct would give longer paths for ever."""
    return len(part.field) <= MAX_PATH_LENGTH
