"""Finds every column of a cell that holds personal data unmasked, whether or not an app shows it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from hexdlt.model.graph import Kind, Node, reachable
from hexdlt.model.recipes import Part
from hexdlt.queries.flows import Flows, is_legible
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.impact import is_partly_traced
from hexdlt.queries.personal import Mark, matching, starts


class Holdings(NamedTuple):
    parts: Mapping[str, Collection[Part]]
    """The columns and fields that hold personal data, by the id of their cell."""
    projects: Collection[str]
    """The keys of the projects that have such a cell, or import one."""
    doubtful: Collection[str]
    """The ids of the nodes that may hold more, since they or something upstream could not be traced."""


def holdings(index: GraphIndex, patterns: Mapping[str, Sequence[str]], tagged: Collection[Mark]) -> Holdings:
    nodes, flows = index.graph.nodes, Flows(index)
    parts: dict[str, set[Part]] = {}
    for start in starts([*matching(index, patterns)[0], *tagged], flows):
        for part, route, _ in flows.of(start).arrivals:
            if is_legible(route) and nodes[part.node].kind is Kind.CELL:
                parts.setdefault(part.node, set()).add(part)
    readers = {key: [reader.id for reader in some] for key, some in index.readers.items()}
    projects = {
        index.source_of[one].key for key in parts for one in readers.get(key, ()) if nodes[one].kind is Kind.PROJECT
    }
    gaps = (node.id for node in nodes.values() if _is_gap(node, index))
    return Holdings(parts, projects, reachable(gaps, readers))


def _is_gap(node: Node, index: GraphIndex) -> bool:
    return node.kind is not Kind.PROJECT and (
        is_partly_traced(node, index) or (node.kind is Kind.TABLE and not node.resolved)
    )
