"""Finds what is downstream of a table, a cell or a column, and how each node there is affected."""

from collections import deque
from dataclasses import dataclass, field

from hexdlt.model.columns import Ref
from hexdlt.model.display import display_name
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node
from hexdlt.queries.graph_index import GraphIndex, in_tree_order
from hexdlt.queries.reach import Reach, arrivals, parts_used
from hexdlt.queries.results import Downstream, Impact, ImpactSubject
from hexdlt.queries.subjects import Subject
from hexdlt.queries.unexplained import possibly_built_from

_HIDE_COLUMNS = (
    Code.UNKNOWN_COLUMN,
    Code.DYNAMIC_CODE,
    Code.UNRESOLVED_PARAMETER,
    Code.PARSE_ERROR,
    Code.INTERNAL_ERROR,
)


@dataclass(slots=True)
class _Effect:
    values: Reach = field(default_factory=Reach)
    """The node's columns and fields whose values change."""
    uses: set[Ref] = field(default_factory=set)
    rows: bool = False
    """Whether the node's set of rows is affected, here or further upstream."""
    unlisted: set[str] = field(default_factory=set)
    """Affected columns that may pass through the node's wildcards without being listed."""
    doubt: bool = False
    """Whether the node may depend on the subject in an untraced way, here or further upstream."""

    @property
    def size(self) -> int:
        return self.values.size + len(self.uses) + len(self.unlisted) + self.rows + self.doubt


def impact(subject: Subject, index: GraphIndex) -> Impact:
    """Follows the subject's columns downstream, to every node whose values or rows depend on them."""
    start = subject.node
    effects = {start.id: _Effect(Reach.of(subject), rows=subject.column is None)}
    parents: dict[str, str] = {}
    pending = deque([start])
    if start.kind is Kind.PROJECT:
        # A project stands for its cells, and so for the tables that they write.
        inputs = (index.graph.nodes[one] for one in start.inputs)
        for cell in (node for node in inputs if node.kind is Kind.CELL):
            effects[cell.id], parents[cell.id] = _Effect(Reach.of(Subject(cell)), rows=True), start.id
            pending.append(cell)
    while pending:
        source = pending.popleft()
        for reader in index.readers.get(source.id, ()):
            if reader.kind is Kind.PROJECT and source.kind is Kind.CELL:
                continue
            effect = effects.get(reader.id) or _Effect()
            before = effect.size
            _spread(source.id, effects[source.id], reader, effect, index)
            if effect.size > before:
                effects[reader.id] = effect
                if reader.id != start.id:
                    parents.setdefault(reader.id, source.id)
                pending.append(reader)
    nodes = index.graph.nodes
    reached = [nodes[node_id] for node_id in (start.id, *parents)]
    beyond = possibly_built_from(reached, index.dead_ends.values(), index.outline)
    return Impact(
        ImpactSubject(
            **index.describe(start),
            resolved=start.resolved,
            column=subject.part_name,
            listed=subject.is_listed,
            similar=subject.similar_columns,
        ),
        [
            _downstream(nodes[node_id], effects[node_id], parents[node_id], depth, index)
            for node_id, depth in in_tree_order(start.id, parents)
        ],
        index.apps(reached),
        index.lookalikes(reached),
        index.blind_spots,
        index.unexplained(table.id for table in beyond),
    )


def _spread(input_id: str, cause: _Effect, reader: Node, effect: _Effect, index: GraphIndex) -> None:
    """Adds to a reader's `effect` what follows from `cause`, the effect on one of its inputs.

    The report applies the same rules in `exporters/page/scripts/impact.js`.
    """
    changed = {(input_id, name) for name in cause.values.columns}
    # A table that reads itself has one effect for both, which must not grow while it is read.
    fed = [one for one in reader.columns if not changed.isdisjoint(one.inputs)]
    reached = [(one.name, *arrival) for one in fed for arrival in arrivals(one, input_id, cause.values)]
    for column, path, route in reached:
        effect.values.add(column, path, route)
    used = parts_used(reader) if not changed.isdisjoint(reader.uses) else ()
    effect.uses.update((input_id, one.column) for one in used if one.node == input_id and cause.values.touches(one))
    effect.rows |= cause.rows or not effect.uses.issubset(reader.join_keys)
    names = {name.lower() for name in (*cause.values.columns, *cause.unlisted)}
    for wildcard in reader.wildcards:
        if input_id in wildcard.nodes:
            effect.unlisted |= names.difference(wildcard.without, (column.name.lower() for column in reader.columns))
        # A wildcard may derive from a changed column or, if it records no origin, from anything.
        effect.doubt |= not changed.isdisjoint(wildcard.inputs) or not (wildcard.nodes or wildcard.inputs)
    effect.doubt |= cause.doubt or (bool(names) and is_partly_traced(reader, index))


def is_partly_traced(node: Node, index: GraphIndex) -> bool:
    """Whether the node may depend on columns that its edges do not show."""
    if node.failed or node.kind is Kind.PROJECT:
        return True
    codes = {finding.code for finding in index.findings.get(node.id, ())}
    # A `*` over unknown columns is accounted for by its wildcard. Any other cause may hide an input.
    return not codes.isdisjoint(_HIDE_COLUMNS) or (Code.UNKNOWN_COLUMNS in codes and node.complete)


def _downstream(node: Node, effect: _Effect, parent: str, depth: int, index: GraphIndex) -> Downstream:
    is_traced = bool(effect.uses or effect.values.size or effect.rows)
    may_be_more = effect.doubt and not (is_traced and node.complete and not is_partly_traced(node, index))
    return Downstream(
        **index.describe(node),
        parent=parent,
        depth=depth,
        effect="breaks" if effect.uses else "values" if effect.values.size else "rows" if effect.rows else "maybe",
        resolved=node.resolved,
        columns=effect.values.listed_in(node),
        uses=[f"{display_name(index.graph.nodes[node_id])}.{name}" for node_id, name in sorted(effect.uses)],
        rows=effect.rows,
        uncertain=bool(effect.unlisted) or may_be_more,
        derivations=effect.values.derivations(node),
    )
