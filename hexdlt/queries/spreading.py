"""Follows a break downstream, to everything that it takes down."""

from hexdlt.model.display import display_name
from hexdlt.model.graph import Kind
from hexdlt.queries.graph_index import GraphIndex


def with_readers(causes: dict[str, str], index: GraphIndex) -> dict[str, str]:
    """Adds everything downstream of the broken nodes to `causes`, since a reader of a broken node fails too.

    A fault in one field of a semantic model does not spread: the cells that need that field have findings of their own.
    """
    nodes, broken = index.graph.nodes, dict(causes)
    order = [one for one in causes if nodes[one].kind is not Kind.SEMANTIC_MODEL or nodes[one].failed]
    spreading = set(order)
    for node_id in order:
        for reader in index.readers.get(node_id, ()):
            if reader.id not in spreading and reader.kind is not Kind.PROJECT:
                broken.setdefault(reader.id, f"Reads {display_name(nodes[node_id])}, which breaks.")
                spreading.add(reader.id)
                order.append(reader.id)
    return broken
