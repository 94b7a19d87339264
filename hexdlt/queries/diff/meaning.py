"""Works out what a version's columns and rows mean, as digests that can be compared with the other version's.

A fingerprint covers one node as it is written. A meaning runs on through whatever is no anchor, so that moving code
into a temporary dataset, or renaming a column along with its readers, leaves it alone.
"""

import re
from collections.abc import Callable, Generator, Hashable
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from hexdlt.languages.sql.type_names import shape_of_schema
from hexdlt.model.columns import ITS_NAME, ITSELF
from hexdlt.model.digests import column_digest, text_digest
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.recipes import Recipe
from hexdlt.model.rows import Combined, Joined, Placed, Restricted, Rows, Scan, Stacked
from hexdlt.model.terms import CONSTANT, EITHER, FIELD, FROM_WILDCARD, READ, RECIPE, STRUCT, Term
from hexdlt.queries.diff import normal_form
from hexdlt.queries.diff.anchors import Anchors
from hexdlt.queries.diff.normal_form import RowSet, Value, digest_of
from hexdlt.queries.diff.versions import Version

Result = TypeVar("Result")
Task = Generator[Any, Any, Result]
"""A function that yields each call of its own and is sent the result, since terms may be thousands deep."""

_NUMBER = re.compile(r"(?i)(tiny|small|big|huge)?int|dec|double|float|num|real")


class _Unlisted(NamedTuple):
    """The column that is being read from a wildcard."""

    name: str
    nodes: tuple[str, ...]


def _solve(task: Task[Result]) -> Result:
    stack, result = [task], None
    while True:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            if not stack:
                return done.value  # type: ignore[no-any-return]
            result = done.value


def _once(in_cycle: Result) -> Callable[[Callable[..., Task[Result]]], Callable[..., Task[Result]]]:
    """Remembers a task's result by the identity of its first argument."""

    def decorate(method: Callable[..., Task[Result]]) -> Callable[..., Task[Result]]:
        @wraps(method)
        def remembering(self: "Meaning", subject: object, *rest: Hashable) -> Task[Result]:
            if (key := (method, id(subject), rest)) not in self.known:
                self.known[key] = subject, in_cycle
                self.known[key] = subject, (yield from method(self, subject, *rest))
            return self.known[key][1]  # type: ignore[no-any-return]

        return remembering

    return decorate


class Meaning:
    """The meanings in one version.

    Args:
        version: It must have been traced with detail.
        anchors: What it shares with the other version.
        over_rows: Whether a column's meaning includes the rows that its window, its union or its join gives it.
    """

    def __init__(self, version: Version, anchors: Anchors, over_rows: bool = True) -> None:
        self.version = version
        self.anchors = anchors
        self.known: dict[Hashable, tuple[object, Any]] = {}
        self._over_rows = over_rows

    def of_column(self, node: Node, column: NodeColumn) -> Value:
        return _solve(self._column(node, column))

    def of_rows(self, node: Node) -> RowSet:
        return _solve(self._node_rows(node))

    def of_condition(self, step: Restricted) -> frozenset[int]:
        return _solve(self._facts(step))

    def _column(self, node: Node, column: NodeColumn) -> Task[Value]:
        if column.computed or column.inputs:
            return (yield from self._recipe(column.computed or Recipe(terms=column.inputs), None))
        is_inner = node.rows and not self.anchors.name_of(node)
        owner = (yield self._node_rows(node)).digest if is_inner else text_digest(node.id.lower())
        return Value(digest_of(column.name.lower(), owner), keeps_null=True)

    @_once(Value(0))
    def _read(self, node: Node, name: str) -> Task[Value]:
        column = self.version.column(node.id, name)
        if not self.anchors.has_column(node, name):
            return (yield from self._column(node, column))
        digest = column_digest(self.anchors.name_of(node) or node.id, name)
        fields = {}
        for member in column.fields:
            if not self.anchors.has_column(node, f"{name}.{member.name}"):
                fields[member.name.lower()] = yield self._column(node, member)
        return Value(digest, fields=fields, keeps_null=True, is_number=bool(_NUMBER.match(column.type or "")))

    def _reference(self, node_id: str, name: str) -> Task[Value]:
        if (node := self.version.nodes.get(node_id)) is None:
            return Value(column_digest(node_id, name))
        return (yield from self._read(node, name.lower()))

    def _recipe(self, recipe: Recipe, unlisted: _Unlisted | None) -> Task[Value]:
        values = []
        for one in recipe.terms:
            values.append((yield self._term(one if isinstance(one, Term) else Term.reading(one), unlisted)))
        return normal_form.either(values) if values else Value(recipe.digest or 0)

    @_once(Value(0))
    def _term(self, term: Term, unlisted: _Unlisted | None) -> Task[Value]:
        operation, value = term.operation, Value(0)
        if isinstance(term, Placed):
            value = yield self._placed(term, unlisted)
        elif operation is CONSTANT:
            value = normal_form.constant(term)
        elif operation is READ and unlisted and term.detail == ITSELF:
            copies = Recipe(terms=tuple((node, unlisted.name) for node in unlisted.nodes))
            value = yield self._recipe(copies, None)
        elif operation is READ:
            value = yield self._reference(*term.detail)
        elif operation is RECIPE:
            value = yield self._recipe(term.detail, unlisted)
        elif operation is FROM_WILDCARD:
            value = yield self._from_wildcard(term)
        else:
            operands = []
            for operand in term.operands:
                operands.append((yield self._term(operand, unlisted)))
            value = _computed(term, operands, unlisted)
        return value

    def _from_wildcard(self, term: Term) -> Task[Value]:
        (each,), unlisted = term.operands, _Unlisted(*term.detail)
        value: Value = yield self._term(each, unlisted)
        is_named = any(way[:2] == ITSELF or way.field.endswith(ITS_NAME) for way in each.detail.ways)
        # The columns of a pivot are all computed alike, and only their names tell them apart.
        return value if is_named else value.tagged(text_digest(unlisted.name.lower()))

    def _placed(self, term: Placed, unlisted: _Unlisted | None) -> Task[Value]:
        if term.role == "subquery":
            return Value((yield self._rows(term.rows)).digest)
        value: Value = yield self._term(term.plain, unlisted)
        if term.role == "comparison":
            return value.tagged(text_digest(term.role))
        if not self._over_rows:
            return value
        if term.role in ("side", "left side") and isinstance(join := term.rows, Joined):
            first, second = (join.right, join.left) if join.kind == "RIGHT" else (join.left, join.right)
            is_second = (term.role == "side") != (join.kind == "RIGHT")
            repeats = is_second and normal_form.repeats_in((yield self._rows(first)), (yield self._rows(second)))
            value = value.tagged(repeats) if repeats else value
            # `COALESCE(x, 0)` is NULL for an unmatched row if it is computed before the join, and 0 if after.
            is_filled = join.fills_left if term.role == "left side" else join.kind in ("LEFT", "FULL")
            is_nulled = is_filled and not value.keeps_null
            return value.tagged(text_digest("or NULL"))._replace(keeps_null=True) if is_nulled else value
        rows: RowSet = yield self._rows(term.rows)
        return value if term.role == "branch" and rows.branches else value.tagged(rows.digest)

    @_once(RowSet())
    def _node_rows(self, node: Node) -> Task[RowSet]:
        rows: RowSet = yield self._rows(node.rows)
        if rows.tables or not node.inputs:
            return rows
        # A front end that builds on no relation, such as a metric's, names only the nodes that it reads.
        reads = yield self._rows(Combined([Scan(one) for one in node.inputs]))
        return normal_form.all_of([reads, rows])

    @_once(RowSet())
    def _rows(self, rows: Rows) -> Task[RowSet]:
        match rows:
            case Scan(node_id):
                node = self.version.nodes.get(node_id)
                name = self.anchors.name_of(node) if node else node_id
                if node is None or name or not (node.rows or node.inputs):
                    return RowSet.of_table(name or node_id)
                return (yield from self._node_rows(node))
            case Restricted() if rows.sides:
                return (yield from self._join(rows.sides, (yield self._facts(rows))))
            case Restricted(below, condition):
                return normal_form.restricted((yield self._rows(below)), condition.how, (yield self._facts(rows)))
            case Joined():
                return (yield from self._join(rows, frozenset()))
            case Stacked(parts) | Combined(parts):
                each = []
                for part in parts:
                    each.append((yield self._rows(part)))
                return normal_form.stacked(each) if isinstance(rows, Stacked) and each else normal_form.all_of(each)
        return RowSet()

    def _join(self, join: Joined, tests: frozenset[int]) -> Task[RowSet]:
        return normal_form.joined((yield self._rows(join.left)), (yield self._rows(join.right)), join.kind, tests)

    def _facts(self, step: Restricted) -> Task[frozenset[int]]:
        values = []
        for term in step.terms:
            values.append((yield self._term(term, None)))
        return normal_form.facts_of(step, values)


def _computed(term: Term, operands: list[Value], unlisted: _Unlisted | None) -> Value:
    if term.operation is FIELD:
        return operands[0].field(unlisted.name if unlisted and term.detail == ITS_NAME else term.detail)
    if term.operation is STRUCT:
        return normal_form.struct({one.name.lower(): value for one, value in zip(term.detail, operands, strict=True)})
    if term.operation is EITHER:
        return normal_form.either(operands)
    if term.operation.name == "from_json" and operands[1:]:
        schema = term.operands[1].detail
        if isinstance(schema, str) and (shape := shape_of_schema(schema)) and shape.fields:
            return normal_form.parsed(normal_form.applied(term.operation, [operands[0], *operands[2:]]), shape)
    only_marks = len(operands) == 1 and term.digest == term.operands[0].digest
    return operands[0] if only_marks else normal_form.applied(term.operation, operands)
