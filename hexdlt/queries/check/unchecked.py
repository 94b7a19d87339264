"""Lists what may be broken, but could not be read well enough to tell."""

from collections.abc import Collection, Iterator

from hexdlt.model.display import display_name
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Kind, Node
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.results import Unchecked


def unchecked_nodes(index: GraphIndex) -> dict[str, Unchecked]:
    """Returns, by id, the datasets and cells whose needs are not all known to be met."""
    found = {}
    for key, info in sorted(index.source_of.items()):
        node = index.graph.nodes[key]
        if node.kind is not Kind.PROJECT and (reason := _doubt(node, index)):
            found[key] = Unchecked(display_name(node), info.title, node.file, node.line, reason)
    return found


def unchecked_code(index: GraphIndex, explained: Collection[Finding | None]) -> Iterator[Unchecked]:
    """Yields the files and the code that could not be followed, and that belong to no dataset or cell."""
    for one in index.graph.findings:
        info = index.source_of.get(one.node or "")
        if one not in explained and (info is None or index.graph.nodes[one.node or ""].kind is Kind.PROJECT):
            title = (one.cell and one.cell.label) or one.file or "A source"
            yield Unchecked(title, info and info.title, one.file, one.line, one.message)


def _doubt(node: Node, index: GraphIndex) -> str | None:
    if findings := index.findings.get(node.id):
        return findings[0].message
    nodes = index.graph.nodes
    for node_id, name in sorted(node.reads):
        if name in nodes[node_id].assumed:
            return f"Needs {name}, and not all columns of {display_name(nodes[node_id])} are known."
    return None
