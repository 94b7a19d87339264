"""Finds the code that certainly cannot run. What is only not traced is never among it."""

from collections.abc import Iterator
from typing import NamedTuple

from hexdlt.catalog.origins import Origins
from hexdlt.model.display import display_name
from hexdlt.model.findings import OUTSIDE_PREFIXES, Code, CodeCell, Finding
from hexdlt.model.graph import Node
from hexdlt.queries.cycles import cycle_reason, cycles
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.fields import missing_fields
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.missing import Gaps
from hexdlt.queries.results import FaultKind

_HIDE_A_DECLARATION = (Code.UNREADABLE_FILE, Code.PARSE_ERROR, Code.TOO_LARGE, Code.INTERNAL_ERROR)


class Flaw(NamedTuple):
    """A fault, before it is followed downstream. `node`, `cell` and `file` are as in a finding."""

    kind: FaultKind
    needs: str | None
    reason: str
    node: str | None
    file: str | None
    line: int | None
    cell: CodeCell | None = None
    finding: Finding | None = None

    @classmethod
    def found(cls, finding: Finding, kind: FaultKind, needs: str | None, reason: str) -> "Flaw":
        return cls(kind, needs, reason, finding.node, finding.file, finding.line, finding.cell, finding)

    @classmethod
    def at(cls, node: Node, kind: FaultKind, needs: str | None, reason: str) -> "Flaw":
        return cls(kind, needs, reason, node.id, node.file, node.line)


def flaws(index: GraphIndex, complete_schemas: Origins) -> Iterator[Flaw]:
    """Yields every fault. A table is absent only if it would be in one of the `complete_schemas`."""
    nodes, version = index.graph.nodes, Version(index, ())
    yield from _reported(index)
    if not may_hide_tables(index):
        yield from _absent_tables(index, complete_schemas)
    for node in (nodes[key] for key in sorted(index.source_of)):
        yield from _unreported(node, version)
    for cycle in cycles(index):
        yield from (Flaw.at(nodes[key], "cycle", None, cycle_reason(cycle, nodes)) for key in cycle)


def may_hide_tables(index: GraphIndex) -> bool:
    """Whether code that could not be read at all may make tables, so that no table is known to be absent."""
    return any(one.code in _HIDE_A_DECLARATION for one in index.findings.get(None, ()))


def _reported(index: GraphIndex) -> Iterator[Flaw]:
    for node_id, findings in index.findings.items():
        # Read in the wrong dialect, sound SQL does not parse, and a keyword looks like a column.
        if node_id and any(one.code is Code.UNKNOWN_CONNECTION for one in findings):
            continue
        for one in (one for one in findings if one.is_certain):
            if one.lacks is None:
                yield Flaw.found(one, "syntax", None, one.message)
            else:
                yield Flaw.found(one, "table" if one.code is Code.UNKNOWN_TABLE else "column", one.lacks, one.message)


def _absent_tables(index: GraphIndex, complete_schemas: Origins) -> Iterator[Flaw]:
    gaps = Gaps(index)
    for finding in index.graph.findings:
        if (
            finding.code is Code.UNKNOWN_TABLE
            and not finding.is_conditional
            and OUTSIDE_PREFIXES not in finding.message
        ):
            for table in gaps.behind(finding):
                # Code that writes a table may also create it.
                if table.sought and table.id not in index.source_of and complete_schemas.covers(table):
                    reason = f"Table {table.name} is not in the catalog, and nothing makes it."
                    yield Flaw.found(finding, "table", table.name, reason)


def _unreported(node: Node, version: Version) -> Iterator[Flaw]:
    """Yields the faults that show only in the whole graph, and so have no finding."""
    nodes = version.nodes
    for part in missing_fields(node, nodes):
        reason = f"Needs the field {part.field} of {display_name(nodes[part.node])}.{part.column}, which has none."
        yield Flaw.at(node, "field", part.name, reason)
    # In `SELECT a FROM (SELECT * EXCEPT (a) FROM t)`, with `t` unknown, only the way back to the EXCEPT shows it.
    for node_id, name in sorted(node.reads):
        if name in nodes[node_id].assumed and version.lacks(node_id, name):
            yield Flaw.at(node, "column", name, f"Needs {display_name(nodes[node_id])}.{name}, which is left out.")
    for name in (name for name in node.expects if version.lacks(node.id, name)):
        reason = f"An expectation, partitioning or clustering needs {name}, which the dataset does not have."
        yield Flaw.at(node, "column", name, reason)
