"""Answers `hexdlt findings`: what could not be traced, by cause and cost, and the coverage of each source."""

import re
from collections import Counter
from collections.abc import Iterable

from hexdlt.model.columns import Ref
from hexdlt.model.counts import is_derived
from hexdlt.model.display import display_name
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Node, reachable
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.queries.results import Cause, Coverage, Findings, Place, SourceCoverage

_UNLISTED = "*"
"""Stands for all of a node's unlisted columns, which together count as one column."""
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_FIXES = {
    Code.PARSE_ERROR: "Mend it. If it runs as it is, that is a bug in hexdlt.",
    Code.UNKNOWN_COLUMNS: "Select the columns by name, or compute them in a way that hexdlt follows.",
    Code.UNREADABLE_FILE: "Restore the file, or delete it.",
    Code.TOO_LARGE: "Split it up.",
    Code.INTERNAL_ERROR: "Please report it to hexdlt's maintainers.",
}


def coverage(index: GraphIndex) -> Findings:
    """Groups the findings by message. A group's cost is the columns that it hides, plus all that derive from them."""
    feeds = _feeds(index.graph.nodes.values())
    groups: dict[tuple[Code, str], list[Finding]] = {}
    for finding in index.graph.findings:
        groups.setdefault((finding.code, finding.message), []).append(finding)
    lost: set[Ref] = set()
    causes: list[Cause] = []
    for (code, message), findings in groups.items():
        cost = reachable([ref for finding in findings for ref in _first_lost(finding, index)], feeds)
        cost = {ref for ref in cost if is_derived(index.graph.nodes[ref[0]])}
        lost |= cost
        cause, *fix = _SENTENCE_END.split(message, maxsplit=1)
        advice = fix[0] if fix else _FIXES.get(code, "Write the names out in the source.")
        causes.append(Cause(code.value, cause, advice, len(cost), [_place(finding, index) for finding in findings]))
    causes.sort(key=lambda one: (one.code == Code.UPSTREAM_FAILED, -one.columns, -len(one.places)))
    totals: Counter[SourceInfo] = Counter(dict.fromkeys(index.source_of.values(), 0))
    for node in filter(is_derived, index.graph.nodes.values()):
        totals[index.source_of[node.id]] += len(node.columns) + ((node.id, _UNLISTED) in lost)
    missing = Counter(index.source_of[node_id] for node_id, _ in lost)
    shares = [
        SourceCoverage(info.key, info.kind.noun, info.title, **vars(_share(total, missing[info])))
        for info, total in totals.items()
    ]
    shares.sort(key=lambda one: (one.coverage, one.title, one.id))
    return Findings(causes, shares, _share(totals.total(), missing.total()))


def _share(total: int, lost: int) -> Coverage:
    return Coverage(total, total - lost, (total - lost) / total if total else 1.0)


def _place(finding: Finding, index: GraphIndex) -> Place:
    node = index.graph.nodes.get(finding.node or "")
    return Place(finding.node, display_name(node) if node else None, finding.file, finding.line)


def _first_lost(finding: Finding, index: GraphIndex) -> list[Ref]:
    """Returns the columns whose lineage a finding hides directly, before anything downstream is counted."""
    nodes = index.graph.nodes
    if (node := nodes.get(finding.node or "")) is None:
        return []
    if finding.code in (Code.UNKNOWN_TABLE, Code.AMBIGUOUS_TABLE):
        named = (nodes[one] for one in node.inputs if f" {nodes[one].name}".lower() in finding.message.lower())
        if tables := [table for table in named if not table.resolved]:
            return [(table.id, name) for table in tables for name in (_UNLISTED, *(one.name for one in table.columns))]
    unlisted = [] if node.complete else [(node.id, _UNLISTED)]
    if finding.code is Code.UNKNOWN_CONNECTION or (
        finding.code is Code.UNKNOWN_COLUMNS
        and node.wildcards
        and all(one.nodes or one.inputs for one in node.wildcards)
    ):
        return unlisted
    # In a node with such a finding, a column with no inputs is more likely untraced than constant.
    return [*unlisted, *((node.id, column.name) for column in node.columns if not column.inputs)]


def _feeds(nodes: Iterable[Node]) -> dict[Ref, list[Ref]]:
    """Maps each column to the columns that derive directly from it."""
    feeds: dict[Ref, list[Ref]] = {}
    for node in nodes:
        for column in node.columns:
            for reference in column.inputs:
                feeds.setdefault(reference, []).append((node.id, column.name))
        for source in node.inputs if node.failed else {one for wildcard in node.wildcards for one in wildcard.nodes}:
            feeds.setdefault((source, _UNLISTED), []).append((node.id, _UNLISTED))
    return feeds
