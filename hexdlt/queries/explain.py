"""Works out how a number is computed: each formula and condition between its source columns and itself.

The report applies the same rules in `exporters/page/scripts/recipe.js`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hexdlt.model.digests import fingerprint
from hexdlt.model.display import display_name
from hexdlt.model.errors import HexdltError
from hexdlt.model.graph import Kind, Node
from hexdlt.model.placeholders import readable
from hexdlt.model.recipes import Condition, Effect, Part, Recipe
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.queries.origin import Ancestry
from hexdlt.queries.reach import COPY, Route, field_at, part_names, ways_into
from hexdlt.queries.results import Clause, Computation, Contribution, Expression, Hop, Operand
from hexdlt.queries.subjects import Subject

_MAX_SUGGESTED = 8


def computation(subject: Subject, index: GraphIndex) -> Computation:
    if subject.node.kind is Kind.PROJECT:
        raise _name_a_cell(subject.node, index)
    explainer = _Explainer(subject, index)
    nodes = list(_inputs_first(subject.node, index))
    hops = [explainer.hop(node) for node in nodes if node.inputs or node.kind is Kind.CELL]
    sources = [source for node in nodes if (source := explainer.source(node))]
    starts = {source.id for source in sources}
    return Computation(
        explainer.ancestry.described_subject(),
        sources,
        [hop for hop in hops if hop.clauses or hop.findings],
        [hop.title for hop in hops if not (hop.clauses or hop.findings or hop.id in (*starts, subject.node.id))],
        index.unexplained(node.id for node in nodes),
    )


class _Explainer:
    def __init__(self, subject: Subject, index: GraphIndex) -> None:
        self._index = index
        self.ancestry = Ancestry(subject, index, lambda node: [part for one in node.conditions for part in one.parts])
        self._starts: dict[Part, Part] = {}

    def hop(self, node: Node) -> Hop:
        values, deciding = self._parts(node)
        tested = (Part(node.id, name) for name in _named_in_conditions(node))
        formulas = [self._formula(part, part not in values) for part in dict.fromkeys((*deciding, *tested, *values))]
        conditions = [self._condition(node, one) for one in node.conditions]
        # As in SQL, the rows are chosen and grouped first, and sorted and cut last.
        last = len(conditions)
        while last and conditions[last - 1].how in (Effect.SORT, Effect.LIMIT):
            last -= 1
        return Hop(
            **self._index.describe(node),
            clauses=[*conditions[:last], *filter(None, formulas), *conditions[last:]],
            rows_only=not values,
            findings=self.ancestry.contribution(node).findings,
        )

    def source(self, node: Node) -> Contribution | None:
        """Returns what starts at a node: the columns that nothing read computes, or else only its rows."""
        values, deciding = self._parts(node)
        starts = {one.column for one in (*values, *deciding) if not self._inputs(one) and not self._recipe(one).steps}
        whole = self.ancestry.contribution(node)
        if not starts and not whole.is_source:
            return None
        return replace(
            whole,
            columns=[name for name in whole.columns if name in starts],
            uses=[name for name in whole.uses if name in starts],
            derivations=[one for one in whole.derivations if one.column in starts],
            findings=whole.findings if whole.is_source else [],
        )

    def _parts(self, node: Node) -> tuple[dict[Part, None], list[Part]]:
        """Returns the node's parts that feed the subject's values, and the others that decide rows."""
        values, deciding = (
            dict.fromkeys(self._as_computed(Part(node.id, *name)) for name in part_names(node, reached[node.id]))
            for reached in (self.ancestry.values, self.ancestry.filters)
        )
        return values, [part for part in deciding if part not in values]

    def _as_computed(self, part: Part) -> Part:
        """Returns the part that has the formula: that of `payload.fare` may be the one for all of `payload`."""
        _, rest = field_at(self.ancestry.column(part.node, part.column), part.field)
        return part._replace(field=part.field.removesuffix(rest).rstrip("."))

    def _recipe(self, part: Part) -> Recipe:
        return field_at(self.ancestry.column(part.node, part.column), part.field)[0].recipe

    def _inputs(self, part: Part) -> list[tuple[Part, Route]]:
        ways = ways_into(self.ancestry.column(part.node, part.column), part.field)
        return [(way.part, route) for way, route in ways]

    def _is_copy(self, part: Part) -> bool:
        return [route for _, route in self._inputs(part)] == [COPY] and not self._recipe(part).steps

    def _formula(self, part: Part, rows_only: bool) -> Clause | None:
        inputs, (_, steps, digest, _) = self._inputs(part), self._recipe(part)
        if self._is_copy(part) or not (inputs or steps):
            return None
        return Clause(
            "formula" if steps or any(route != COPY for _, route in inputs) else "union",
            part.node,
            part.name,
            [Expression(step.text, step.file, step.line, step.alias and readable(step.alias)) for step in steps],
            self._operands(inputs),
            None if digest is None else fingerprint(digest),
            rows_only,
        )

    def _condition(self, node: Node, condition: Condition) -> Clause:
        steps = [Expression(condition.text, condition.file, condition.line)]
        operands = self._operands((part, Route(None)) for part in condition.parts)
        return Clause(condition.how.value, node.id, None, steps, operands, fingerprint(condition.digest), True)

    def _operands(self, inputs: Iterable[tuple[Part, Route]]) -> list[Operand]:
        operands = []
        for part, (how, masked) in dict.fromkeys(inputs):
            start = self._before_copies(part)
            title = display_name(self._index.graph.nodes[start.node])
            operands.append(Operand(part.node, part.name, start.node, title, start.name, how and how.value, masked))
        return operands

    def _before_copies(self, part: Part) -> Part:
        passed: dict[tuple[str, str], Part] = {}
        while part not in self._starts and part[:2] not in passed and self._is_copy(part):
            passed[part[:2]] = part
            ((part, _),) = self._inputs(part)
        start = self._starts.get(part, part)
        self._starts.update(dict.fromkeys(passed.values(), start))
        return start


def _named_in_conditions(node: Node) -> Iterator[str]:
    """Yields the node's own columns that its conditions name, as `GROUP BY month` does, which says little alone."""
    named = [(set(re.findall(r"\w+", one.text.lower())), set(one.columns)) for one in node.conditions]
    for column in node.columns:
        is_own = column.inputs and all(name.lower() != column.name.lower() for _, name in column.inputs)
        if is_own and any(column.name.lower() in words and read.issuperset(column.inputs) for words, read in named):
            yield column.name


def _inputs_first(start: Node, index: GraphIndex) -> Iterator[Node]:
    """Yields a node and all that is upstream of it, each after what it reads, unless they form a cycle."""
    seen, stack = {start.id}, [(start, iter(start.inputs))]
    while stack:
        if (node_id := next((one for one in stack[-1][1] if one not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(node_id)
            stack.append((node := index.graph.nodes[node_id], iter(node.inputs)))


def _name_a_cell(project: Node, index: GraphIndex) -> HexdltError:
    cells = [node for one in project.inputs if (node := index.graph.nodes[one]).kind is Kind.CELL]
    likely = sorted(cells, key=lambda cell: not cell.in_app)[:_MAX_SUGGESTED]
    names = "".join(f"\n  {display_name(project)}/{display_name(cell)}" for cell in likely)
    return HexdltError(
        f"{display_name(project)} is a project. Give one of its cells{', such as:' if names else '.'}{names}"
    )
