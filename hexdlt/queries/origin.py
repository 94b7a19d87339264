"""Traces a dataset, a cell or a column upstream to where it comes from."""

from collections import deque
from typing import Any

from hexdlt.model.graph import Kind, Node
from hexdlt.queries.graph_index import GraphIndex, in_tree_order
from hexdlt.queries.results import Contribution, Origin, OriginSubject, Upstream
from hexdlt.queries.subjects import Subject
from hexdlt.relational.relation import holders


def origin(subject: Subject, index: GraphIndex) -> Origin:
    """Follows the subject's values upstream. A second pass adds the uses: columns that only filter or join."""
    start, column = subject
    nodes = index.graph.nodes
    values: dict[str, set[str]] = {start.id: {column} if column else {one.name for one in start.columns}}
    filters: dict[str, set[str]] = {}
    parents: dict[str, str] = {}
    if start.kind is Kind.PROJECT:
        # A project has no columns of its own. It stands for its cells.
        for cell in (nodes[one] for one in start.inputs if nodes[one].kind is Kind.CELL):
            values[cell.id], parents[cell.id] = {one.name for one in cell.columns}, start.id
    for reached in (values, filters):
        pending = deque(values)
        while pending:
            node = nodes[pending.popleft()]
            wanted = _inputs(node, reached.get(node.id, set()))
            if reached is filters:
                wanted += node.uses
                # Every input affects a node's rows, if only their count. "" marks an input without a column.
                wanted += ((source, "") for source in node.inputs)
            for source, name in wanted:
                if name not in reached.setdefault(source, set()):
                    reached[source].add(name)
                    pending.append(source)
                    if source != start.id:
                        parents.setdefault(source, node.id)

    def contribution(node: Node) -> dict[str, Any]:
        feeds = values.get(node.id, set())
        made = Contribution(
            **index.describe(node),
            columns=[one.name for one in node.columns if one.name in feeds],
            uses=[one.name for one in node.columns if one.name in filters.get(node.id, set()) - feeds],
            resolved=node.resolved,
            is_source=not node.inputs and node.kind is not Kind.CELL,
            findings=[f"{finding.code}: {finding.message}" for finding in index.findings.get(node.id, ())],
        )
        return vars(made)

    return Origin(
        OriginSubject(**contribution(start), column=column, listed=subject.is_listed, similar=subject.similar_columns),
        [
            Upstream(**contribution(nodes[node_id]), parent=parents[node_id], depth=depth)
            for node_id, depth in in_tree_order(start.id, parents)
        ],
    )


def _inputs(node: Node, names: set[str]) -> list[tuple[str, str]]:
    listed = {column.name: column.inputs for column in node.columns}
    found = [reference for name in listed if name in names for reference in listed[name]]
    for name in sorted(names - listed.keys() - {""}):
        if len(candidates := holders(node.wildcards, name)) == 1:
            found += sorted(candidates[0].column(name).inputs)
    return found
