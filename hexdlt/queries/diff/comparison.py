"""Assembles a `Comparison` from the changes, the breaks and what could not be checked."""

from collections.abc import Collection, Mapping, Sequence

from hexdlt.catalog.origins import Origins
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind, Node, may_be_the_same
from hexdlt.queries.diff.affected import affected
from hexdlt.queries.diff.breaks import first_breaks
from hexdlt.queries.diff.causes import Causes
from hexdlt.queries.diff.changes import Differences
from hexdlt.queries.diff.repeats import repeats_in_loose_files
from hexdlt.queries.diff.unchecked import may_be_affected, unchecked
from hexdlt.queries.diff.unmasking import Unmasking
from hexdlt.queries.diff.versions import Version, out_of_sight
from hexdlt.queries.graph_index import blind_spot_warning
from hexdlt.queries.outline import Outline
from hexdlt.queries.results import Break, Comparison, NewFinding
from hexdlt.queries.spreading import with_readers
from hexdlt.queries.unexplained import dead_ends, possibly_built_from, unexplained_names


def compare(
    old: Version,
    new: Version,
    own_ids: Collection[str],
    blind_elsewhere: int = 0,
    elsewhere: Outline | None = None,
    origins: Origins | None = None,
    personal: Mapping[str, Sequence[str]] | None = None,
) -> Comparison:
    """Compares two versions, which must have been traced with detail.

    Args:
        old: The version before the change, traced along with its readers.
        new: The version after the change, traced along with the same readers.
        own_ids: The ids of the compared sources, as opposed to their readers.
        blind_elsewhere: The number of blind spots in sources that neither version holds. Each could hide a reader.
        elsewhere: The outline of those sources, which may make or read tables that the versions do not show.
        origins: The tables that need no explanation.
        personal: The patterns of the columns that hold personal data, by label.
    """
    index, nodes = new.index, new.nodes
    known = {_identity(finding) for finding in old.index.graph.findings}
    fresh = [finding for finding in index.graph.findings if _identity(finding) not in known]
    missing = [node for node in old.made_in(own_ids).values() if node.id not in index.source_of]
    unseen = out_of_sight(old, new, missing)
    direct = dict(first_breaks(old, new, [node for node in missing if node.id not in unseen], unseen, fresh))
    broken = with_readers(direct, index)
    blind_spots = index.blind_spots + blind_elsewhere
    unparsed = (one for one in fresh if one.code is Code.PARSE_ERROR and one.node not in nodes)
    differences = list(Differences(old, new, own_ids).find(unseen, direct))
    unmasking = Unmasking(old, new, personal or {})
    changed = [one.change for one in differences if one.is_listed]
    changed = sorted([*changed, *unmasking.changes(changed)], key=lambda one: one.id)
    causes = Causes(changed, old, new)
    of_breaks = causes.of_breaks(direct, broken)
    altered = list(affected([(one, causes.of_difference(one)) for one in differences if one.effect], old, new, broken))
    # Nothing can have been built from what is only now added.
    touched = [old.nodes.get(one.id) or nodes[one.id] for one in changed if one.change != "added"]
    touched += (nodes[node_id] for node_id in broken)
    whole = Outline.joined(elsewhere or Outline(), index.outline)
    return Comparison(
        changes=changed,
        breaks=[
            *map(_without_node, unparsed),
            *(
                Break(**index.describe(nodes[key]), reason=why, direct=key in direct, causes=of_breaks[key])
                for key, why in broken.items()
            ),
        ],
        apps=index.apps(nodes[node_id] for node_id in broken),
        unchecked=[
            *unchecked(old, new, unseen, broken, changed, altered),
            *may_be_affected(altered, new, broken),
            *repeats_in_loose_files(old, new, broken),
        ],
        new_findings=[
            NewFinding(finding.code.value, finding.file, finding.line, finding.message)
            for finding in fresh
            if finding.node not in broken and finding.code is not Code.PARSE_ERROR
        ],
        blind_spots=blind_spots,
        notes=[blind_spot_warning(blind_spots)] if blind_spots else [],
        unexplained=_unexplained(touched, missing, whole, old.index.outline, origins or Origins()),
        affected=altered,
        affected_apps=index.apps(nodes[one.id] for one in altered if one.id),
        exposures=list(unmasking.exposures(broken)),
    )


def _unexplained(touched: list[Node], removed: list[Node], new: Outline, old: Outline, origins: Origins) -> list[str]:
    """Returns the new version's unexplained tables that may be built from the touched nodes.

    A table that the change itself removes is left out, since its readers are reported as breaks.
    """
    gone = [node.name for node in removed if node.kind is Kind.TABLE]
    tables = [one for one in dead_ends(new, origins).values() if not any(may_be_the_same(one.name, n) for n in gone)]
    return unexplained_names(possibly_built_from(touched, tables, Outline.joined(old, new)), new)


def _identity(finding: Finding) -> tuple[object, ...]:
    """Returns the key that matches a finding across versions. It leaves out the line, since edits move lines."""
    return finding.node or finding.file, finding.code, finding.message


def _without_node(finding: Finding) -> Break:
    file = finding.file or ""
    return Break(None, "file", file, file, None, False, None, None, None, file, finding.line, finding.message, True)
