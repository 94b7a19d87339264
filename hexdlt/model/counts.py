"""Counts the cells, datasets, columns and edges of a graph, as a sync reports them."""

from collections.abc import Iterable
from typing import NamedTuple

from hexdlt.model.graph import Kind, Node


class Counts(NamedTuple):
    projects: int
    cells: int
    datasets: int
    columns: int
    column_edges: int
    table_edges: int


def is_derived(node: Node) -> bool:
    """Whether the node is made by code that hexdlt analysed, as opposed to being only read by that code."""
    return node.file is not None and node.kind is not Kind.PROJECT


def count(nodes: Iterable[Node]) -> Counts:
    nodes = list(nodes)
    derived = [node for node in nodes if is_derived(node)]
    columns = [column for node in derived for column in node.columns]
    cells = sum(node.kind is Kind.CELL for node in derived)
    return Counts(
        projects=sum(node.kind is Kind.PROJECT for node in nodes),
        cells=cells,
        datasets=len(derived) - cells,
        columns=len(columns),
        column_edges=sum(len(column.inputs) for column in columns),
        table_edges=sum(len(node.inputs) for node in derived),
    )
