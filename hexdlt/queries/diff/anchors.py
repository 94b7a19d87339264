"""The datasets and columns that both versions have. Each version is described in terms of these, and then compared."""

from hexdlt.model.graph import Kind, Node, is_unresolved, may_be_the_same
from hexdlt.queries.diff.versions import Version


class Anchors:
    """Anything else, such as a temporary dataset or a renamed column, stands for the code that makes it."""

    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._found = {key: name for one, other in ((old, new), (new, old)) for key, name in _found(one, other).items()}

    def name_of(self, node: Node) -> str | None:
        """Returns what both versions call the node, or None if it is no anchor."""
        is_shared = node.kind is not Kind.TEMPORARY and node.id in self._old.nodes and node.id in self._new.nodes
        return self._found.get(node.id) or (node.id if is_shared else None)

    def has_column(self, node: Node, column: str) -> bool:
        versions = (one for one in (self._old, self._new) if node.id in one.nodes)
        return self.name_of(node) is not None and not any(one.lacks(node.id, column) for one in versions)


def _found(version: Version, other: Version) -> dict[str, str]:
    """Pairs each name that one version fails to resolve with the table that the other finds, as when it is added."""
    lost = [node for key, node in version.nodes.items() if is_unresolved(key) and key not in other.nodes]
    tables = [node for key, node in other.nodes.items() if lost and key not in version.nodes and node.table]
    names: dict[str, str] = {}
    for unknown in lost:
        if len(meant := [table for table in tables if may_be_the_same(table.name, unknown.name)]) == 1:
            names[unknown.id] = names[meant[0].id] = meant[0].id
    return names
