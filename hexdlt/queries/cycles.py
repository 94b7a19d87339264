"""Finds the datasets of a pipeline that read each other, so that the pipeline cannot start."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node
from hexdlt.queries.graph_index import GraphIndex


def cycles(index: GraphIndex) -> list[list[str]]:
    """Returns enough cycles to share an edge with every cycle, as node ids, each followed by one that reads it.

    A script may read the table that it writes, and two pipelines may read each other's, so neither counts.
    """
    source_of = index.source_of
    inputs = {
        key: {one for one in index.graph.nodes[key].inputs if source_of.get(one) == info}
        for key, info in sorted(source_of.items())
        if info.kind.runs_as_graph
    }
    found = []
    while True:
        try:
            TopologicalSorter({key: sorted(read) for key, read in inputs.items()}).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1]
            for source, reader in pairwise(cycle):
                inputs[reader].discard(source)
            found.append(cycle[:-1])
        else:
            return found


def cycle_reason(cycle: Sequence[str], nodes: Mapping[str, Node]) -> str:
    way = " -> ".join(display_name(nodes[key]) for key in (*cycle, cycle[0]))
    return f"Is in a cycle, so its pipeline cannot start: {way}."
