"""Puts a comparison together."""

from collections.abc import Collection
from typing import Any

from hexdlt.model.findings import Code, Finding
from hexdlt.queries.diff.breaks import first_breaks, with_readers
from hexdlt.queries.diff.changes import changes
from hexdlt.queries.diff.unchecked import doubts
from hexdlt.queries.diff.versions import Version, out_of_sight
from hexdlt.queries.graph_index import blind_spot_warning


def compare(old: Version, new: Version, own_ids: Collection[str], blind_elsewhere: int = 0) -> dict[str, Any]:
    """Both hold the same readers. `own_ids` are the pipelines and projects whose two versions are compared.

    `blind_elsewhere` counts the blind spots of what neither holds: a read that has no edge could be anywhere.
    """
    index, nodes = new.index, new.nodes
    known = {_identity(finding) for finding in old.index.graph.findings}
    fresh = [finding for finding in index.graph.findings if _identity(finding) not in known]
    missing = [node for node in old.made_in(own_ids).values() if node.id not in index.source_of]
    unseen = out_of_sight(old, new, missing)
    causes = dict(first_breaks(old, new, [node for node in missing if node.id not in unseen], unseen, fresh))
    broken = with_readers(causes, index)
    blind_spots = index.blind_spots + blind_elsewhere
    return {
        "changes": list(changes(old, new, own_ids, unseen, causes)),
        "breaks": [
            *(
                _without_node(finding)
                for finding in fresh
                if finding.code is Code.PARSE_ERROR and finding.node not in nodes
            ),
            *(
                index.describe(nodes[node_id]) | {"reason": why, "direct": node_id in causes}
                for node_id, why in broken.items()
            ),
        ],
        "apps": index.apps(nodes[node_id] for node_id in broken),
        "unchecked": list(doubts(old, new, unseen, broken)),
        "new_findings": [
            {"code": finding.code.value, "file": finding.file, "line": finding.line, "message": finding.message}
            for finding in fresh
            if finding.node not in broken and finding.code is not Code.PARSE_ERROR
        ],
        "blind_spots": blind_spots,
        "notes": [blind_spot_warning(blind_spots)] if blind_spots else [],
    }


def _identity(finding: Finding) -> tuple[object, ...]:
    """Lines move, so they are no part of it."""
    return finding.node or finding.file, finding.code, finding.message


def _without_node(finding: Finding) -> dict[str, Any]:
    unset = dict.fromkeys(("id", "cell_type", "made_in", "owner", "link"))
    place = {"kind": "file", "name": finding.file, "title": finding.file, "file": finding.file, "line": finding.line}
    return unset | place | {"in_app": False, "reason": finding.message, "direct": True}
