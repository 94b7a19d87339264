"""Collects what one node reads while a front end works out its columns."""

from collections.abc import Collection
from dataclasses import replace

from hexdlt.model.columns import Column, Ref, Wildcard
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.placeholders import readable
from hexdlt.relational.relation import Relation, numbered

# Builds a named tuple from all of its fields, in half the time of its own constructor.
_record = tuple.__new__


class Readable:
    """Pairs a node with the relation that its readers see, where each column's only input is that column of the node.

    Args:
        node: The node to be read.
        made_from: The relation that the node was built from, if available. It supplies what a node does not record:
            shapes, engine names, and the positions of wildcards among the columns.
    """

    __slots__ = ("node", "relation")

    def __init__(self, node: Node, made_from: Relation | None = None) -> None:
        self.node = node
        node_id = node.id
        wildcard = Wildcard(nodes=(node_id,), without=_absent_names(node))
        if made_from is None or node.failed:
            columns = [Column(name, type_, frozenset([(node_id, name)])) for name, type_, _ in node.columns]
            self.relation = Relation.unordered(columns, [] if node.complete else [wildcard])
            return
        columns = [
            _record(Column, (name, type_, frozenset([(node_id, name)]), source.shape, source.engine_name))
            for (name, type_, _), source in zip(node.columns, made_from.columns, strict=True)
        ]
        if made_from.complete:
            self.relation = Relation(columns)
        else:
            remaining = iter(columns)
            self.relation = Relation(
                [next(remaining) if type(slot) is Column else wildcard for slot in made_from.slots]
            )


def _absent_names(node: Node) -> tuple[str, ...]:
    if not node.wildcards:
        return ()
    return tuple(sorted(set.intersection(*(set(wildcard.without) for wildcard in node.wildcards))))


class Derivation:
    """Collects the reads, uses and findings of one node, or of one flow into a node, while its code is analysed."""

    def __init__(self, node_id: str | None, file: str | None, line: int | None) -> None:
        self.node_id = node_id
        self.file = file
        self.line = line
        self.reads: set[str] = set()
        self.uses: set[Ref] = set()
        self.named: set[Ref] = set()
        """Every column that the code names. A named column that feeds no output must still exist, so it is a use."""
        self.expects: Collection[str] = ()
        self.findings: list[Finding] = []
        self.failed = False
        self.places = {(file, line)} if file and line else set()

    def report(self, code: Code, message: str, line: int | None = None) -> None:
        self.findings.append(Finding(code, readable(message), self.node_id, self.file, line or self.line))

    def fail(self, code: Code, message: str, line: int | None = None) -> None:
        self.failed = True
        self.report(code, message, line)

    def read(self, source: Readable, line: int | None = None) -> Relation:
        """Records a read of `source` and returns its relation. Reading a failed node fails this derivation too."""
        node = source.node
        self.reads.add(node.id)
        if node.failed:
            message = f"Reads {node.label or node.name}, which could not be traced. Fix that first."
            self.fail(Code.UPSTREAM_FAILED, message, line)
        return source.relation

    def absorb(self, other: "Derivation") -> None:
        """Merges in one of several ways to make the node.

        If `other` failed, it gives table edges but no uses, and this derivation does not fail with it.
        """
        self.reads |= other.reads
        self.places |= other.places
        self.findings += other.findings
        if not other.failed:
            self.uses |= other.uses
            self.named |= other.named

    def depend_on(self, other: "Derivation") -> None:
        """Merges in a step that the node cannot be made without. If `other` failed, this derivation fails too."""
        self.absorb(other)
        self.failed |= other.failed

    def claim_findings(self) -> None:
        """Assigns all findings to this node, including those from steps that ran before their node was known."""
        self.findings = [replace(finding, node=self.node_id) for finding in self.findings]

    def report_unknown_columns(self) -> None:
        self.report(
            Code.UNKNOWN_COLUMNS,
            "Outputs all columns of something whose columns are not all known. "
            "Name the columns, or add what it reads to the catalog.",
        )

    def finish(self, bare: Node, relation: Relation) -> Node:
        """Returns a copy of the node `bare` with the columns of `relation` and the edges collected here."""
        inputs = tuple(sorted(self.reads))
        if self.failed:
            return replace(bare, failed=True, columns=(), wildcards=(), inputs=inputs, file=self.file, line=self.line)
        columns = [
            _record(NodeColumn, (name, type_, tuple(sorted(refs) if len(refs) > 1 else refs)))
            for name, type_, refs, _, _ in numbered(relation.columns)
        ]
        uses = self.uses | (self.named - relation.all_inputs())
        return replace(
            bare,
            columns=tuple(columns),
            wildcards=relation.wildcards,
            inputs=inputs,
            uses=tuple(sorted(uses)),
            expects=tuple(sorted(self.expects)),
            places=tuple(sorted(self.places)),
            file=self.file,
            line=self.line,
        )
