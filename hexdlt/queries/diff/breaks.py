"""Finds the nodes that ran before a change and cannot run after it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from hexdlt.model.columns import Ref
from hexdlt.model.display import display_name
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind, Node
from hexdlt.queries.diff.contradictions import contradictions, new_cycles
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.fields import missing_fields


def first_breaks(
    old: Version, new: Version, removed: Collection[Node], unseen: Collection[str], fresh: Sequence[Finding]
) -> Iterator[tuple[str, str]]:
    """Yields the id of each node that breaks directly, rather than through a broken input, with the reason.

    `removed` are the datasets that are gone, and `fresh` the findings that only the new version has. The `unseen`
    datasets may still exist under an untraced name, so reading one is not a break.
    """
    was, now = old.nodes, new.nodes
    gone = {node.name.lower(): node for node in removed if node.kind is Kind.TABLE}
    # With no schema, a name may be that of a table in each of several pipelines, of which only one is gone.
    twins = {one.name.lower() for one in now.values() if one.id in new.index.source_of and one.kind is Kind.TABLE}
    twins &= {name for name, table in gone.items() if table.table is None}
    reported: dict[str | None, list[Finding]] = {}
    for finding in fresh:
        reported.setdefault(finding.node, []).append(finding)
    in_cycles = new_cycles(old, new)
    for node in now.values():
        if node.kind is Kind.PROJECT:
            continue
        inputs, findings = [now[one] for one in node.inputs], reported.get(node.id, [])
        reasons = [finding.message for finding in findings if finding.code is Code.PARSE_ERROR]
        # The catalog may still list a table that nothing makes any more.
        lost_tables = (
            gone[name]
            for name in gone
            for one in _through_models(inputs, now)
            if f".{name}".endswith(f".{one.name.lower()}")
            and one.id not in new.index.source_of
            and (name not in twins or _read_a_removed(node, name, old, removed))
        )
        reasons += (f"Reads {display_name(table)}, which is removed." for table in lost_tables)
        missing = [finding.message for finding in findings if finding.code is Code.UNKNOWN_COLUMN]
        earlier = was.get(node.id)
        lost = lost_inputs(node, old, new, unseen)
        needed = lost if missing else [one for one in moved(node, lost, old, new) if _still_means(one, node, old, new)]
        needed += _newly_absent(node, old, new)
        reasons += (f"Needs {display_name(now[node_id])}.{name}, which is gone." for node_id, name in needed)
        is_certain = all(one.complete and one.id not in unseen for one in inputs)
        if missing and not reasons and is_certain and not (earlier and _never_ran(earlier, node, old)):
            reasons += (message.partition(". ")[0] + "." for message in missing)
        if not reasons and earlier and any(finding.code is Code.UNKNOWN_TABLE for finding in findings):
            vanished = [was[one] for one in earlier.inputs if one not in now and one not in unseen]
            unresolved = {one.name.lower().rpartition(".")[2] for one in inputs if not one.resolved}
            temporaries = (one for one in vanished if one.kind is Kind.TEMPORARY)
            reasons += (f"Reads {one.name}, which is removed." for one in temporaries if one.name.lower() in unresolved)
            models = (one for one in vanished if one.kind is Kind.SEMANTIC_MODEL and one.resolved)
            reasons += (f"Reads {one.name}, which is removed." for one in models)
        reasons += contradictions(node, old, new)
        reasons += filter(None, [in_cycles.get(node.id)])
        if reasons:
            yield node.id, " ".join(dict.fromkeys(reasons))


def _read_a_removed(node: Node, name: str, old: Version, removed: Collection[Node]) -> bool:
    inputs = old.nodes[node.id].inputs if node.id in old.nodes else ()
    return any(one.id in inputs and one.name.lower() == name for one in removed)


def _newly_absent(node: Node, old: Version, new: Version) -> list[Ref]:
    """Returns what the node reads in vain though no finding says so: a struct's field, or what a `*` now leaves out."""
    read = [(part.node, part.name) for part in missing_fields(node, new.nodes)]
    read += (one for one in sorted(node.reads) if one[1] in new.nodes[one[0]].assumed and new.lacks(*one))
    return [one for one in read if one[0] in old.nodes and not old.lacks(*one)]


def _through_models(inputs: Sequence[Node], nodes: Mapping[str, Node]) -> list[Node]:
    """Adds to a node's inputs what the semantic models among them read, since its own query reads that."""
    found, seen = list(inputs), {one.id for one in inputs}
    for one in found:
        fresh = [other for other in one.inputs if other not in seen] if one.kind is Kind.SEMANTIC_MODEL else []
        seen.update(fresh)
        found += (nodes[other] for other in fresh)
    return found


def lost_inputs(node: Node, old: Version, new: Version, unseen: Collection[str]) -> list[Ref]:
    """Returns the columns that the node read in the old version, and that are gone from inputs it still reads."""
    read = old.nodes[node.id].reads if node.id in old.nodes else set()
    kept = set(node.inputs).difference(unseen)
    return sorted(one for one in read if one[0] in kept and new.lacks(*one) and not old.lacks(*one))


def moved(node: Node, lost: Sequence[Ref], old: Version, new: Version) -> list[Ref]:
    """Returns the lost columns whose names now resolve, with no finding, to an input whose columns are unknown.

    In `SELECT b FROM p, q`, if `p` loses `b` and the columns of `q` are unknown, `b` is taken to be `q.b`.
    """
    if not lost:
        return []
    now = new.nodes
    names = {name.lower() for node_id, name in node.reads if not now[node_id].complete}
    names -= {
        name.lower()
        for node_id, name in old.nodes[node.id].reads
        if node_id in now and not now[node_id].complete and not new.lacks(node_id, name)
    }
    return [one for one in lost if one[1].lower() in names]


def _still_means(column: Ref, node: Node, old: Version, new: Version) -> bool:
    """Whether the node's code still means the lost column, though the name has moved to another input.

    An edit from `b` to `q.b` or `q["b"]` moves the name on purpose. Only the code shows this; the graph is the same.
    """
    qualified = re.compile(rf"""[.\[]\s*["'`]?{re.escape(column[1])}(?!\w)""", re.IGNORECASE)
    before, after = old.text(old.nodes[node.id]), new.text(node)
    return before == after or not qualified.search(after)


def _never_ran(earlier: Node, node: Node, old: Version) -> bool:
    """Whether the node's column names are checked for the first time, as when a table that it already read is added."""
    unknown = (old.nodes[one] for one in set(earlier.inputs).difference(node.inputs))
    is_found = any(not one.resolved for one in unknown) and any(one not in old.nodes for one in node.inputs)
    return earlier.failed or is_found
