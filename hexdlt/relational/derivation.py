"""Collects what one node reads while a front end works out its columns."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from hexdlt.model.columns import Column, Ref, Shape, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.digests import combined, in_any_order, text_digest
from hexdlt.model.findings import STAR_OVER_UNKNOWN, Code, Finding
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.placeholders import readable
from hexdlt.model.recipes import Condition, Effect, Part, Step
from hexdlt.model.rows import Restricted, Scan, together
from hexdlt.model.terms import NOTHING, READ, Recipes, Term
from hexdlt.model.unions import Gathering
from hexdlt.relational.computing import field
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.relation import Relation, numbered

_MAX_FIELDS = 2_000

# Builds a named tuple from all of its fields, in half the time of its own constructor.
_record = tuple.__new__
_UNSHAPED = Column("")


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
        is_bare = made_from is None or node.failed
        sources = [_UNSHAPED] * len(node.columns) if made_from is None or is_bare else made_from.columns
        node_digest = text_digest(node_id.lower())
        columns = []
        for (name, type_, _, _, _), source in zip(node.columns, sources, strict=True):
            ref = node_id, name
            term = _record(Term, (combined((node_digest, text_digest(name.lower()))), READ, (), ref, None, False))
            columns.append(_record(Column, (name, type_, source.shape, source.engine_name, frozenset((ref,)), term)))
        if made_from is None or is_bare:
            self.relation = Relation.unordered(columns, [] if node.complete else [wildcard])
        elif made_from.complete:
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
    """Collects the reads, uses, conditions and findings of one node, or one flow into it, during analysis."""

    def __init__(self, node_id: str | None, file: str | None, line: int | None) -> None:
        self.node_id = node_id
        self.file = file
        self.line = line
        self.reads: set[str] = set()
        self.uses: set[Ref] = set()
        self.named: Gathering[Ref] = Gathering()
        """Every column that the code names. A named column that feeds no output must still exist, so it is a use."""
        self.unnested: set[Ref] = set()
        """What decides the number of rows without being a condition."""
        self.headings: tuple[Column, ...] = ()
        """The columns whose values a pivot turns into the names of columns."""
        self.displayed: tuple[Column, ...] = ()
        """What a cell shows beside its columns: an input's options, or a dataframe's index."""
        self.conditions = Conditions()
        self.expects: Collection[str] = ()
        self.expects_more = False
        self.findings: list[Finding] = []
        self.failed = False
        self.adds_rows = True
        """A front end clears this for a table that its code only declares, updates or deletes from."""
        self.streams = False
        """Whether it reads a stream."""
        self.made_as: str | None = None
        self.places = {(file, line)} if file and line else set()

    def report(self, code: Code, message: str, line: int | None = None, lacks: str | None = None) -> None:
        self.findings.append(Finding(code, readable(message), self.node_id, self.file, line or self.line, lacks))

    def fail(self, code: Code, message: str, line: int | None = None) -> None:
        self.failed = True
        self.report(code, message, line)

    def read(self, source: Readable, line: int | None = None) -> Relation:
        """Records a read of `source` and returns its relation. Reading a failed node fails this derivation too."""
        node = source.node
        self.reads.add(node.id)
        if keeps_detail():
            self.conditions.rows = together(self.conditions.rows, Scan(node.id))
        if node.failed:
            message = f"Reads {node.label or node.name}, which could not be traced. Fix that first."
            self.fail(Code.UPSTREAM_FAILED, message, line)
        return source.relation

    def restrict(self, how: Effect, text: str | Step, slots: Iterable[Slot], *settings: str) -> None:
        """Records a condition on the rows, and its columns as uses.

        Args:
            how: What the condition does.
            text: The condition as written. Bare text is placed at this derivation's own line.
            slots: What it tests, joins on, groups by or sorts by.
            *settings: Whatever else changes its outcome, such as the kind of a join.
        """
        inputs: set[Ref] = set()
        terms, digests, takes_field = [], [], False
        for slot in slots:
            inputs.update(slot.inputs)
            terms.append(term := slot.term if isinstance(slot, Column) else slot.column("").term)
            digests.append(term.digest)
            takes_field = takes_field or term.takes_field
        fields = _parts_read(terms, inputs) if takes_field else ()
        if how is Effect.GROUP_BY or how is Effect.DISTINCT:
            digests = [in_any_order(digests)]
        if not fields:
            # Those of a condition on fields are added at the end, so that `uses` tells what is needed whole.
            self.uses |= inputs
        digest = combined((text_digest(how), *map(text_digest, settings), *digests))
        words, file, line = (readable(text), self.file, self.line) if isinstance(text, str) else text[:3]
        condition = _record(Condition, (how, words, tuple(sorted(inputs)), file, line, digest, fields))
        self.conditions.add(condition)
        if keeps_detail():
            self.conditions.rows = Restricted(self.conditions.rows, condition, terms, settings)

    def absorb(self, other: "Derivation") -> None:
        """Merges in one of several ways to make the node.

        If `other` failed, it gives table edges but no uses, and this derivation does not fail with it.
        """
        self.reads |= other.reads
        self.places |= other.places
        self.streams |= other.streams
        self.findings += other.findings
        if not other.failed:
            self.uses |= other.uses
            self.named |= other.named
            self.unnested |= other.unnested
            if other.headings:
                self.headings += tuple(one for one in other.headings if not any(one is own for own in self.headings))
            self.conditions.include(other.conditions)

    def depend_on(self, other: "Derivation") -> None:
        """Merges in a step that the node cannot be made without. If `other` failed, this derivation fails too."""
        self.absorb(other)
        self.failed |= other.failed

    def make_conditional(self) -> None:
        """Marks the findings so far as those of code that a run may skip, or whose error it may catch."""
        self.findings = [replace(finding, is_conditional=True) for finding in self.findings]

    def claim_findings(self) -> None:
        """Assigns all findings to this node, including those from steps that ran before their node was known."""
        self.findings = [replace(finding, node=self.node_id) for finding in self.findings]

    def report_unknown_columns(self) -> None:
        self.report(Code.UNKNOWN_COLUMNS, STAR_OVER_UNKNOWN)

    def finish(self, bare: Node, relation: Relation, masking: Collection[str]) -> Node:
        """Returns a copy of the node `bare` with the columns of `relation` and the edges collected here.

        `masking` has the lower-case names of the functions that the settings name as masking.
        """
        inputs = tuple(sorted(self.reads))
        if self.failed:
            return replace(bare, failed=True, columns=(), wildcards=(), inputs=inputs, file=self.file, line=self.line)
        recipes = Recipes(masking)
        columns = [
            _record(NodeColumn, (one.name, one.type, (one.term.detail,), None, ()))
            if one.term.operation is READ and one.shape is None and type(one.term) is Term
            else _finished(one, recipes, _MAX_FIELDS)
            for one in numbered(relation.columns)
        ]
        conditions = tuple(self._widened(one) if one.fields else one for one in self.conditions)
        uses = self.uses.union(self.named - relation.all_inputs(), *(one.columns for one in conditions if one.fields))
        # Once the code has picked a pivot's columns by name, no heading comes from the data.
        displayed = (*self.displayed, *(() if relation.complete else self.headings))
        return replace(
            bare,
            columns=tuple(columns),
            wildcards=relation.wildcards,
            inputs=inputs,
            uses=tuple(sorted(uses)),
            expects=tuple(sorted(self.expects)),
            expects_more=self.expects_more,
            conditions=conditions,
            places=tuple(sorted(self.places)),
            adds_rows=self.adds_rows,
            file=self.file,
            line=self.line,
            made_as=self.made_as,
            rows=self.conditions.rows,
            deciding=tuple(sorted(self._deciding(conditions))),
            displayed=tuple(sorted({way for one in displayed for way in recipes.of(one.term).ways})),
        )

    def _deciding(self, conditions: Iterable[Condition]) -> frozenset[Ref]:
        return frozenset(self.uses.difference(*(one.columns for one in conditions)) | self.unnested)

    def _widened(self, condition: Condition) -> Condition:
        """Has a condition read all of any struct that is also used in another way, as by an unnesting."""
        whole = {ref for ref in condition.columns if ref in self.uses or ref in self.unnested}
        parts = {Part(*part[:2]) if part[:2] in whole else part for part in condition.fields}
        return condition._replace(fields=tuple(sorted(parts)))


def _parts_read(terms: Iterable[Term], inputs: Collection[Ref]) -> tuple[Part, ...]:
    recipes = Recipes()
    return tuple(sorted({way.part for term in terms for way in recipes.ways(term) if way[:2] in inputs}))


def _finished(column: Column, recipes: Recipes, room: int) -> NodeColumn:
    """Returns a column as the graph keeps it, with at most `room` fields at all depths."""
    term = column.term
    is_copy = term.operation is READ or term is NOTHING
    fields = () if is_copy and column.type else _fields_in(column.shape)
    share = room // len(fields) - 1 if fields else -1
    return NodeColumn(
        column.name,
        column.type,
        tuple(sorted(column.inputs)),
        None if is_copy and type(term) is Term else recipes.of(term),
        tuple(_finished(field(column, name, shape), recipes, share) for name, shape in fields if share >= 0),
    )


def _fields_in(shape: Shape | None) -> tuple[tuple[str, Shape | None], ...]:
    return shape.fields if shape else ()
