"""The graph document: the JSON form that other programs are written against."""

import json
from typing import Any

from hexdlt.model.digests import fingerprint
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Graph, Kind, Node, NodeColumn
from hexdlt.model.recipes import Condition
from hexdlt.queries.fields import fields_of

FORMAT = 1


def graph_document(graph: Graph) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "nodes": [_node(node) for node in graph.nodes.values()],
        "findings": [_finding(finding) for finding in graph.findings],
    }


def graph_json(graph: Graph) -> str:
    """Writes the graph document with one node or finding a line, to diff well, and in ASCII, to suit any terminal."""
    document = graph_document(graph)
    nodes, findings = (",".join(f"\n  {json.dumps(item)}" for item in document[key]) for key in ("nodes", "findings"))
    return f'{{"format": {FORMAT},\n "nodes": [{nodes}],\n "findings": [{findings}]}}\n'


def _node(node: Node) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": node.id, "kind": node.kind.value, "name": node.name}
    if node.kind is Kind.TABLE:
        entry |= {"service": node.service, "resolved": node.resolved}
    if node.kind in (Kind.CELL, Kind.PROJECT, Kind.SEMANTIC_MODEL):
        entry["label"] = node.label
    if node.kind is Kind.SEMANTIC_MODEL:
        entry["resolved"] = node.resolved
    if node.kind is Kind.CELL:
        entry |= {"cell_type": node.cell_type, "in_app": node.in_app}
    return entry | {
        "complete": node.complete,
        "inputs": list(node.inputs),
        "uses": [list(ref) for ref in node.uses],
        "columns": list(map(_column, node.columns)),
        "conditions": list(map(_condition, node.conditions)),
        "file": node.file,
        "line": node.line,
    }


def _column(column: NodeColumn) -> dict[str, Any]:
    ways, steps, digest, _ = column.recipe
    return {
        "name": column.name,
        "type": column.type,
        "inputs": [list(ref) for ref in column.inputs],
        "derivations": [
            {"node": node, "column": name, "field": field or None, "how": how.value, "masked": masked}
            for node, name, field, how, masked in dict.fromkeys(way[:5] for way in ways)
        ],
        "steps": [{"text": step.text, "file": step.file, "line": step.line} for step in steps],
        "fingerprint": None if digest is None else fingerprint(digest),
        "fields": list(map(_column, fields_of(column))),
    }


def _condition(condition: Condition) -> dict[str, Any]:
    return {
        "how": condition.how.value,
        "text": condition.text,
        "columns": [list(ref) for ref in condition.columns],
        "file": condition.file,
        "line": condition.line,
        "fingerprint": fingerprint(condition.digest),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code.value,
        "node": finding.node,
        "file": finding.file,
        "line": finding.line,
        "message": finding.message,
    }
