"""Assembles a `Comparison` from the changes, the breaks and what could not be checked."""

from collections.abc import Collection

from hexdlt.model.findings import Code, Finding
from hexdlt.queries.diff.breaks import first_breaks, with_readers
from hexdlt.queries.diff.changes import changes
from hexdlt.queries.diff.unchecked import unchecked
from hexdlt.queries.diff.versions import Version, out_of_sight
from hexdlt.queries.graph_index import blind_spot_warning
from hexdlt.queries.results import Break, Comparison, NewFinding


def compare(old: Version, new: Version, own_ids: Collection[str], blind_elsewhere: int = 0) -> Comparison:
    """Compares two traced versions.

    Args:
        old: The version before the change, traced along with its readers.
        new: The version after the change, traced along with the same readers.
        own_ids: The ids of the compared sources, as opposed to their readers.
        blind_elsewhere: The number of blind spots in sources that neither version holds. Each could hide a reader.
    """
    index, nodes = new.index, new.nodes
    known = {_identity(finding) for finding in old.index.graph.findings}
    fresh = [finding for finding in index.graph.findings if _identity(finding) not in known]
    missing = [node for node in old.made_in(own_ids).values() if node.id not in index.source_of]
    unseen = out_of_sight(old, new, missing)
    causes = dict(first_breaks(old, new, [node for node in missing if node.id not in unseen], unseen, fresh))
    broken = with_readers(causes, index)
    blind_spots = index.blind_spots + blind_elsewhere
    unparsed = (one for one in fresh if one.code is Code.PARSE_ERROR and one.node not in nodes)
    return Comparison(
        changes=list(changes(old, new, own_ids, unseen, causes)),
        breaks=[
            *map(_without_node, unparsed),
            *(Break(**index.describe(nodes[key]), reason=why, direct=key in causes) for key, why in broken.items()),
        ],
        apps=index.apps(nodes[node_id] for node_id in broken),
        unchecked=list(unchecked(old, new, unseen, broken)),
        new_findings=[
            NewFinding(finding.code.value, finding.file, finding.line, finding.message)
            for finding in fresh
            if finding.node not in broken and finding.code is not Code.PARSE_ERROR
        ],
        blind_spots=blind_spots,
        notes=[blind_spot_warning(blind_spots)] if blind_spots else [],
    )


def _identity(finding: Finding) -> tuple[object, ...]:
    """Returns the key that matches a finding across versions. It leaves out the line, since edits move lines."""
    return finding.node or finding.file, finding.code, finding.message


def _without_node(finding: Finding) -> Break:
    file = finding.file or ""
    return Break(None, "file", file, file, None, False, None, None, None, file, finding.line, finding.message, True)
