"""Assembles a `CheckResult` from the faults and from what could not be checked."""

from collections.abc import Sequence

from hexdlt.catalog.origins import Origins
from hexdlt.model.graph import Kind
from hexdlt.queries.check.baselines import Mending, entry_for, key_of
from hexdlt.queries.check.fallout import Fallout, broken_by
from hexdlt.queries.check.faults import flaws, may_hide_tables
from hexdlt.queries.check.unchecked import unchecked_code, unchecked_nodes
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import CheckResult, KnownFault, Unchecked

_TABLES_UNCHECKED = "No table is taken to be absent, since code that could not be read may make it."


def check(
    index: GraphIndex,
    complete_schemas: Sequence[str],
    baseline: Sequence[KnownFault],
    unread: Sequence[Unchecked] | None,
) -> CheckResult:
    """Finds what is broken.

    Args:
        index: The graph.
        complete_schemas: Patterns for the schemas in which a table that is not known does not exist.
        baseline: The faults to accept.
        unread: The sources that the graph lacks, or has as they were earlier. None if that is not known, as for PATHs.
    """
    found = list(flaws(index, Origins(() if unread else complete_schemas)))
    fallout = Fallout(index, found)
    faults = fallout.faults()
    broken, doubts = set(broken_by(faults)), unchecked_nodes(index)
    not_followed = [*(unread or ()), *unchecked_code(index, {flaw.finding for flaw in found})]
    known, present = set(map(key_of, baseline)), {key_of(entry_for(one)) for one in faults}
    new = [one for one in faults if key_of(entry_for(one)) not in known]
    mending = Mending(index, not_followed, is_whole=unread is not None)
    absent = {one: mending.is_mended(one) for one in baseline if key_of(one) not in present}
    made = {key for key in index.source_of if index.graph.nodes[key].kind is not Kind.PROJECT}
    return CheckResult(
        faults=new,
        apps=fallout.apps(new),
        accepted=[one for one in faults if key_of(entry_for(one)) in known],
        mended=[one for one, is_mended in absent.items() if is_mended],
        unconfirmed=[one for one, is_mended in absent.items() if not is_mended],
        sound=len(made - broken - doubts.keys()),
        unchecked=[*not_followed, *(doubt for key, doubt in doubts.items() if key not in broken)],
        notes=[_TABLES_UNCHECKED] if complete_schemas and (unread or may_hide_tables(index)) else [],
    )
