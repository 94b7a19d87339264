"""Joins the fragments of all projects and pipelines into one graph."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from hexdlt.model.columns import Ref
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Fragment, Graph, Kind, Node, NodeColumn
from hexdlt.model.recipes import Part, Recipe, Way
from hexdlt.model.rows import Stacked
from hexdlt.relational.relation import holders

Read = TypeVar("Read", Part, Way)


def assemble(fragments: Iterable[Fragment], findings: Iterable[Finding] = ()) -> Graph:
    """Builds the graph. Fragments must come in a fixed order, which decides ties such as column order."""
    all_findings = set(findings)
    externals: dict[str, Node] = {}
    writers: dict[str, list[Node]] = {}
    for fragment in fragments:
        all_findings.update(fragment.findings)
        for node in fragment.externals:
            externals.setdefault(node.id, node)
        for node in fragment.nodes:
            writers.setdefault(node.id, []).append(node)
    nodes = externals | {node_id: merge_nodes(same, externals.get(node_id)) for node_id, same in writers.items()}
    all_findings.update(_add_columns_seen_in_use(nodes))
    return Graph(dict(sorted(nodes.items())), tuple(sorted(all_findings, key=Finding.sort_key)))


def merge_nodes(writers: Sequence[Node], as_read: Node | None = None) -> Node:
    """Merges the versions of a node that several writers give into one node with all their columns and edges.

    Args:
        writers: The node as each writer made it.
        as_read: The node as its readers saw it, which supplies the columns that no writer writes.
    """
    if len(writers) == 1 and as_read is None:
        return writers[0]
    columns: dict[str, NodeColumn] = {}
    for node in [as_read, *writers] if as_read else writers:
        for column in node.columns:
            seen = columns.get(column.name.lower())
            columns[column.name.lower()] = _merged(seen, column) if seen else column
    wildcards = tuple(dict.fromkeys(wildcard for node in writers for wildcard in node.wildcards))
    if as_read and not wildcards:
        wildcards = as_read.wildcards
    return replace(
        writers[0],
        failed=(as_read is None or as_read.failed) and all(node.failed for node in writers),
        columns=tuple(columns.values()),
        wildcards=wildcards,
        inputs=tuple(sorted({node_id for node in writers for node_id in node.inputs})),
        uses=tuple(sorted({ref for node in writers for ref in node.uses})),
        expects=tuple(sorted({name for node in writers for name in node.expects})),
        expects_more=any(node.expects_more for node in writers),
        conditions=tuple(dict.fromkeys(condition for node in writers for condition in node.conditions)),
        rows=Stacked(plans) if (plans := [node.rows for node in writers if node.rows]) else None,
        deciding=tuple(sorted({ref for node in writers for ref in node.deciding})),
        displayed=tuple(sorted({way for node in writers for way in node.displayed})),
    )


def _merged(first: NodeColumn, second: NodeColumn) -> NodeColumn:
    fields = {field.name.lower(): field for field in first.fields}
    for field in second.fields:
        fields[field.name.lower()] = (
            _merged(fields[field.name.lower()], field) if field.name.lower() in fields else field
        )
    # The fields of one writer alone would hide what the other puts in them.
    are_whole = all(column.fields or not column.inputs for column in (first, second))
    return NodeColumn(
        first.name,
        first.type or second.type,
        tuple(sorted({*first.inputs, *second.inputs})),
        Recipe.either([first.recipe, second.recipe]) if first.computed or second.computed else None,
        tuple(fields.values()) if are_whole else (),
    )


def _add_columns_seen_in_use(nodes: dict[str, Node]) -> list[Finding]:
    """Adds each column that was read from a wildcard to that node, and to the upstream nodes that it came through.

    For example, if cell `a` is `SELECT * FROM t` and `t` has no known schema, `SELECT x FROM a` adds `x` to both.
    Doing this last, and not while analysing, keeps every fragment independent of its readers.
    """
    # Complete cells and temporary datasets are skipped: readers can only have read the columns that they list.
    doubtful = {n.id: n for n in nodes.values() if not n.complete or n.kind not in (Kind.CELL, Kind.TEMPORARY)}
    readers = (node for node in nodes.values() if not doubtful.keys().isdisjoint((node.id, *node.inputs)))
    missing = {ref for ref in _references(readers) if ref[0] in doubtful}
    missing.difference_update([(node.id, column.name) for node in doubtful.values() for column in node.columns])
    if not missing:
        return []
    findings = []
    spellings: dict[str, dict[str, str]] = {}
    added: dict[str, list[NodeColumn]] = {}
    respelled: dict[Ref, Ref] = {}
    pending = sorted(missing, reverse=True)
    while pending:
        node_id, name = ref = pending.pop()
        node = nodes[node_id]
        if node_id not in spellings:
            spellings[node_id] = {column.name.lower(): column.name for column in node.columns}
        if (listed := spellings[node_id].get(name.lower())) is not None:
            if listed != name:
                respelled[ref] = (node_id, listed)
            continue
        spellings[node_id][name.lower()] = name
        if len(holders(node.wildcards, name)) > 1:
            message = f"Column {name} is read from here, but could come from several inputs. Name it in place of *."
            findings.append(Finding(Code.UNKNOWN_COLUMN, message, node_id, node.file, node.line))
        added.setdefault(node_id, []).append(column := column_from_wildcards(node, name))
        pending += column.inputs
    for node_id, columns in added.items():
        columns.sort(key=lambda one: one.name)
        names = tuple(one.name for one in columns)
        nodes[node_id] = replace(nodes[node_id], columns=(*nodes[node_id].columns, *columns), assumed=names)
    if respelled:
        nodes.update({node_id: _respell(node, respelled) for node_id, node in nodes.items()})
    return findings


def column_from_wildcards(node: Node, name: str) -> NodeColumn:
    """Returns a column that a node does not list. It has inputs only if just one wildcard could hold it."""
    if len(candidates := holders(node.wildcards, name)) != 1:
        return NodeColumn(name)
    (holder,) = candidates
    inputs = tuple(sorted(holder.column(name).inputs))
    return NodeColumn(
        name, None, inputs, holder.recipe_of(name) if inputs and (holder.recipe or holder.inputs) else None
    )


def _references(nodes: Iterable[Node]) -> set[Ref]:
    found: set[Ref] = set()
    for node in nodes:
        found.update(node.uses, *[column.inputs for column in node.columns], *[one.columns for one in node.conditions])
    return found


def _respell(node: Node, respelled: dict[Ref, Ref]) -> Node:
    def fix(refs: tuple[Ref, ...]) -> tuple[Ref, ...]:
        return tuple(sorted({respelled.get(ref, ref) for ref in refs}))

    def fix_each(reads: Iterable[Read]) -> tuple[Read, ...]:
        return tuple(sorted({one._replace(column=respelled.get((one.node, one.column), one)[1]) for one in reads}))

    def fixed(column: NodeColumn) -> NodeColumn:
        recipe = column.computed and column.computed._replace(ways=fix_each(column.computed.ways))
        return column._replace(inputs=fix(column.inputs), computed=recipe, fields=tuple(map(fixed, column.fields)))

    if respelled.keys().isdisjoint(_references([node])):
        return node
    conditions = tuple(one._replace(columns=fix(one.columns), fields=fix_each(one.fields)) for one in node.conditions)
    columns = tuple(map(fixed, node.columns))
    return replace(node, uses=fix(node.uses), columns=columns, conditions=conditions, join_keys=fix(node.join_keys))
