"""Ties each break, and each difference in a reader, to the listed changes that lead to it."""

from collections.abc import Collection, Mapping, Sequence

from hexdlt.model.graph import Node, reachable
from hexdlt.queries.diff.changes import Difference
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.fields import parts_read
from hexdlt.queries.results import Change
from hexdlt.queries.upstream import TableAncestry


class Causes:
    """Gives causes as positions in `changes`."""

    def __init__(self, changes: Sequence[Change], old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._ancestry = TableAncestry(old.index.graph)
        self._in: dict[str, list[tuple[int, Change]]] = {}
        for at, change in enumerate(changes):
            self._in.setdefault(change.id, []).append((at, change))

    def of_breaks(self, direct: Collection[str], broken: Collection[str]) -> Mapping[str, list[int]]:
        readers = {key: [one.id for one in self._new.index.readers.get(key, ()) if one.id in broken] for key in broken}
        causes: dict[str, set[int]] = {key: set() for key in broken}
        for key in direct:
            if own := key in self._old.nodes and self._losses(self._old.nodes[key]):
                for reached in reachable([key], readers):
                    causes[reached] |= own
        return {key: sorted(found) for key, found in causes.items()}

    def of_difference(self, difference: Difference) -> list[int]:
        """Returns the change itself, with any `unmasked` beside it. An unlisted one follows from those upstream."""
        change = difference.change
        if not difference.is_listed:
            return self._nearest_upstream(change.id)
        own = self._in[change.id]
        return [at for at, one in own if one is change or (one.change, one.column) == ("unmasked", change.column)]

    def _nearest_upstream(self, key: str) -> list[int]:
        seen, nearest = {key}, [key]
        while nearest := [one for other in nearest for one in self._new.nodes[other].inputs if one not in seen]:
            seen.update(nearest := list(dict.fromkeys(nearest)))
            if found := [at for one in nearest for at, _ in self._in.get(one, ())]:
                return found
        return []

    def _losses(self, node: Node) -> set[int]:
        """Returns the removals of what a node read in the old version, directly or through cells and views."""
        direct = [
            *parts_read([node]),
            *((*ref, "") for ref in node.uses),
            *((node.id, one, "") for one in node.expects),
        ]
        behind = self._ancestry.sources(part[:2] for part in direct if part[0] != node.id)
        read = {(key, f"{column}.{path}".rstrip(".").lower()) for key, column, path in direct}
        read |= {(key, column.lower()) for key, column in behind}
        return {
            at
            for other in (node, *self._ancestry.between(node))
            for at, change in self._in.get(other.id, ())
            if change.change == "removed"
            and (
                change.column is None
                or any(key == other.id and f"{name}.".startswith(f"{change.column.lower()}.") for key, name in read)
            )
        }
