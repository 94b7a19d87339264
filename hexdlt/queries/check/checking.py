"""Assembles a `CheckResult` from the faults and from what could not be checked."""

from collections.abc import Sequence

from hexdlt.catalog.origins import Origins
from hexdlt.model.graph import Kind
from hexdlt.queries.check.fallout import Fallout, broken_by
from hexdlt.queries.check.faults import flaws, may_hide_tables
from hexdlt.queries.check.unchecked import unchecked_code, unchecked_nodes
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import CheckResult, Unchecked

_TABLES_UNCHECKED = "No table is taken to be absent, since code that could not be read may make it."


def check(index: GraphIndex, complete_schemas: Sequence[str] = (), unread: Sequence[Unchecked] = ()) -> CheckResult:
    """Finds what is broken.

    Args:
        index: The graph of all sources.
        complete_schemas: Patterns for the schemas in which a table that is not known does not exist.
        unread: The sources that the graph lacks, or has as they were earlier.
    """
    found = list(flaws(index, Origins(() if unread else complete_schemas)))
    fallout = Fallout(index, found)
    faults = fallout.faults()
    broken, doubts = set(broken_by(faults)), unchecked_nodes(index)
    made = {key for key in index.source_of if index.graph.nodes[key].kind is not Kind.PROJECT}
    return CheckResult(
        faults=faults,
        apps=fallout.apps(faults),
        sound=len(made - broken - doubts.keys()),
        unchecked=[
            *unread,
            *unchecked_code(index, {flaw.finding for flaw in found}),
            *(doubt for key, doubt in doubts.items() if key not in broken),
        ],
        notes=[_TABLES_UNCHECKED] if complete_schemas and (unread or may_hide_tables(index)) else [],
    )
