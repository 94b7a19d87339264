"""Measures what it costs to store how each column is computed. docs/performance.md has the method."""

import json
from dataclasses import asdict
from typing import Any

from benchmarks.results import Result
from hexdlt.model.graph import Fragment, Graph, Node
from hexdlt.store.fragments import dump_fragment


def against_edges_alone(title: str, graph: Graph) -> Result:
    """Compares the stored graph with its edges alone, in the form in which 0.2.0 stored them."""
    fragment = Fragment(tuple(graph.nodes.values()), (), graph.findings)
    released = {"nodes": list(map(_edges_alone, fragment.nodes)), "findings": list(map(asdict, fragment.findings))}
    now, then = len(dump_fragment(fragment)), len(json.dumps(released, separators=(",", ":")))
    return Result(
        f"{title}, stored size over that of its edges alone", now / then, f"{now:,}; {then:,} bytes", at_most=2
    )


def _edges_alone(node: Node) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(node).items() if key not in ("conditions", "broker")}
    columns = [(one.name, None if one.computed else one.type, one.inputs) for one in node.columns]
    return entry | {"columns": columns, "wildcards": [one[:3] for one in node.wildcards]}
