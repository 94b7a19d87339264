"""Matches faults with the entries of a baseline, and tells which entries are mended."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from hexdlt.model.findings import Code
from hexdlt.model.graph import Node
from hexdlt.queries.check.fallout import FILE_PREFIX
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import Fault, KnownFault, Unchecked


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
    """Tells whether a fault that is no longer found is mended, or is only out of sight.

    Args:
        index: The graph that was checked.
        unread: The sources, files and code that could not be followed.
        is_whole: Whether the graph is of all sources, so that what it lacks has been deleted.
    """

    def __init__(self, index: GraphIndex, unread: Sequence[Unchecked], is_whole: bool) -> None:
        self._index = index
        self._unread_files = {one.file for one in unread}
        self._is_whole = is_whole

    def is_mended(self, entry: KnownFault) -> bool:
        if entry.id in self._index.source_of:
            return not self._may_hide(self._index.graph.nodes[entry.id], entry)
        if entry.file in self._unread_files:
            return False
        return entry.file in self._files or (self._is_whole and None not in self._unread_files)

    def _may_hide(self, node: Node, entry: KnownFault) -> bool:
        findings = self._index.findings.get(node.id, ())
        if entry.fault == "syntax":
            return any(one.code in (Code.PARSE_ERROR, Code.TOO_LARGE, Code.INTERNAL_ERROR) for one in findings)
        if node.failed or not entry.needs:
            return node.failed
        # It may need the same as before, from something whose columns are no longer known.
        nodes, needs = self._index.graph.nodes, entry.needs.lower()
        assumed = {name.lower() for key, name in node.reads if name in nodes[key].assumed}
        named = re.compile(rf"(?i)(?<!\w){re.escape(needs)}(?!\w)")
        return needs.partition(".")[0] in assumed or any(
            named.search(one.message) for one in findings if not one.is_certain
        )

    @cached_property
    def _files(self) -> set[str]:
        return {node.file for node in self._index.graph.nodes.values() if node.file}
