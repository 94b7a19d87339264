"""Matches faults with the entries of a baseline, and tells which entries are mended."""

import re
from collections.abc import Collection, Sequence

from hexdlt.model.findings import Code
from hexdlt.model.graph import Node
from hexdlt.queries.check.fallout import FILE_PREFIX
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import Fault, KnownFault


def entry_for(fault: Fault) -> KnownFault:
    # Nothing else tells two faults apart that are in one file and in no dataset.
    reason = fault.reason if fault.id.startswith(FILE_PREFIX) else None
    return KnownFault(fault.id, fault.fault, fault.needs, reason, fault.title, fault.file)


def key_of(entry: KnownFault) -> tuple[str, ...]:
    """Returns what identifies a fault. No line is part of it, since edits move lines."""
    return entry.id, entry.fault, (entry.needs or "").lower(), entry.reason or ""


def updated(
    baseline: Sequence[KnownFault], faults: Sequence[Fault], mended: Collection[KnownFault]
) -> list[KnownFault]:
    """Returns the baseline with the faults added, and without what is mended. The other entries stay as they are."""
    entries = {key_of(one): one for one in (*map(entry_for, faults), *baseline) if one not in mended}
    return [entries[key] for key in sorted(entries)]


class Mending:
    """Tells whether an entry whose fault is no longer found is mended, or is only out of sight."""

    def __init__(self, baseline: Sequence[KnownFault]) -> None:
        self._baseline = baseline
        self._hidden: dict[KnownFault, bool] = {}
        self._files: set[str] = set()

    def look_at(self, index: GraphIndex) -> None:
        nodes = index.graph.nodes
        self._files.update(node.file for node in nodes.values() if node.file)
        for entry in (one for one in self._baseline if one.id in index.source_of):
            self._hidden[entry] = self._hidden.get(entry) or _may_hide(nodes[entry.id], entry, index)

    def is_mended(self, entry: KnownFault, unread_files: Collection[str | None], is_whole: bool) -> bool:
        """Judges by all that it has looked at.

        Args:
            entry: One of the baseline's.
            unread_files: The files with code that could not be followed. None stands for a whole source.
            is_whole: Whether that was all sources, so that what they lack has been deleted.
        """
        if entry in self._hidden:
            return not self._hidden[entry]
        if entry.file in unread_files:
            return False
        return entry.file in self._files or (is_whole and None not in unread_files)


def _may_hide(node: Node, entry: KnownFault, index: GraphIndex) -> bool:
    nodes, findings = index.graph.nodes, index.findings.get(node.id, ())
    if entry.fault == "syntax":
        return any(one.code in (Code.PARSE_ERROR, Code.TOO_LARGE, Code.INTERNAL_ERROR) for one in findings)
    if node.failed or not entry.needs:
        return node.failed
    # It may need the same as before, from something whose columns are no longer known.
    assumed = {name.lower() for key, name in node.reads if name in nodes[key].assumed}
    named = re.compile(rf"(?i)(?<!\w){re.escape(entry.needs)}(?!\w)")
    doubts = (one.message for one in findings if not one.is_certain)
    return entry.needs.lower().partition(".")[0] in assumed or any(map(named.search, doubts))
