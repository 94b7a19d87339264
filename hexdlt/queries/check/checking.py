"""Assembles a `CheckResult` from the faults and from what could not be checked."""

from collections.abc import Iterable, Sequence

from hexdlt.catalog.origins import Origins
from hexdlt.model.graph import Kind
from hexdlt.queries.check.baselines import Mending, entry_for, key_of
from hexdlt.queries.check.fallout import Fallout, broken_by, merged
from hexdlt.queries.check.faults import flaws, may_hide_tables
from hexdlt.queries.check.unchecked import unchecked_code, unchecked_nodes
from hexdlt.queries.graph_index import GraphIndex, ranked
from hexdlt.queries.results import App, CheckResult, Fault, KnownFault, Unchecked

_TABLES_UNCHECKED = "No table is taken to be absent, since code that could not be read may make it."


def check(
    parts: Iterable[GraphIndex],
    complete_schemas: Sequence[str],
    baseline: Sequence[KnownFault],
    unread: Sequence[Unchecked] | None,
) -> CheckResult:
    """Finds what is broken.

    Args:
        parts: The graph, whole or in parts. A part must hold everything upstream of its nodes.
        complete_schemas: Patterns for the schemas in which a table that is not known does not exist.
        baseline: The faults to accept.
        unread: The sources that the graph lacks, or has as they were earlier. None if that is not known, as for PATHs.
    """
    known, mending = set(map(key_of, baseline)), Mending(baseline)
    complete, hides_tables = Origins(() if unread else complete_schemas), bool(unread)
    found: list[Fault] = []
    apps: dict[str, App] = {}
    made: set[str] = set()
    doubts: dict[str, Unchecked] = {}
    not_followed = dict.fromkeys(unread or ())
    for index in parts:
        own = list(flaws(index, complete))
        fallout = Fallout(index, own)
        found += (faults := fallout.faults())
        apps |= {app.id: app for app in fallout.apps(one for one in faults if key_of(entry_for(one)) not in known)}
        made.update(key for key in index.source_of if index.graph.nodes[key].kind is not Kind.PROJECT)
        doubts |= unchecked_nodes(index)
        not_followed |= dict.fromkeys(unchecked_code(index, {flaw.finding for flaw in own}))
        hides_tables |= may_hide_tables(index)
        mending.look_at(index)
    keyed = [(key_of(entry_for(one)), one) for one in merged(found)]
    broken, present, files = set(broken_by(found)), {key for key, _ in keyed}, {one.file for one in not_followed}
    absent = {one: mending.is_mended(one, files, unread is not None) for one in baseline if key_of(one) not in present}
    return CheckResult(
        faults=[one for key, one in keyed if key not in known],
        apps=ranked(apps.values()),
        accepted=[one for key, one in keyed if key in known],
        mended=[one for one, is_mended in absent.items() if is_mended],
        unconfirmed=[one for one, is_mended in absent.items() if not is_mended],
        sound=len(made - broken - doubts.keys()),
        unchecked=[*not_followed, *(doubts[key] for key in sorted(doubts.keys() - broken))],
        notes=[_TABLES_UNCHECKED] if complete_schemas and hides_tables else [],
    )
