"""Tells people how a column or a condition differs: the expressions that only one version has, with their lines."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect, Part, Recipe, Step
from hexdlt.model.rows import Placed, Restricted, Scan, steps_of
from hexdlt.model.terms import CONSTANT, Recipes, Term
from hexdlt.queries.diff.meaning import Meaning
from hexdlt.queries.reach import field_at
from hexdlt.queries.results import Expression

_KEYWORDS = {
    Effect.GROUP_BY: "GROUP BY ",
    Effect.DISTINCT: "DISTINCT ",
    Effect.SORT: "ORDER BY ",
    Effect.LIMIT: "LIMIT ",
    Effect.EXPECTATION: "EXPECT ",
}
_MAX_NOTED = 5


@dataclass(slots=True)
class Formula:
    """All that is written on the way from the anchors to a column or to some conditions."""

    steps: list[Step] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    is_comparison: bool = False
    """Whether a metric is compared with it."""


def formula_of(meaning: Meaning, node: Node, column: NodeColumn) -> Formula:
    formula = _followed(meaning, [column.recipe])
    formula.is_comparison = any(isinstance(one, Placed) and one.role == "comparison" for one in column.recipe.terms)
    # A copy has no steps, and what it copies is all there is to show.
    return formula if formula.steps else as_inputs(formula, node)


def as_inputs(formula: Formula, node: Node) -> Formula:
    """Returns the formula with the list of its sources as its only step."""
    return replace(formula, steps=[Step(listed(formula.sources, "NULL"), node.file, node.line)])


def listed(names: Collection[str], otherwise: str) -> str:
    return ", ".join(sorted(names, key=str.lower)) or otherwise


def read_alike(old: Formula, new: Formula) -> bool:
    return not (_only_in(old, new) or _only_in(new, old))


def formula_of_conditions(meaning: Meaning, conditions: Sequence[Restricted]) -> Formula:
    formula = _followed(meaning, [Recipes().of(term) for one in conditions for term in one.terms])
    tests = [
        Step(_KEYWORDS.get(how, "") * (not text.isupper()) + text, file, line)
        for how, text, _, file, line, *_ in (one.condition for one in conditions)
    ]
    behind = (step for step in formula.steps if not any(step.text in test.text for test in tests))
    formula.steps = list(dict.fromkeys((*behind, *tests)))
    return formula


def conditions_and_tables(meaning: Meaning, node: Node) -> tuple[list[Restricted], set[str]]:
    """Returns the conditions between a node and the anchors that it reads, and the names of those."""
    conditions, tables = [], set()
    nodes, seen = [node], {node.id}
    for one in nodes:
        steps = list(steps_of(one.rows))
        conditions += [step for step in steps if isinstance(step, Restricted)]
        for key in [step.node for step in steps if isinstance(step, Scan)] or one.inputs:
            read = meaning.version.nodes[key]
            if meaning.anchors.name_of(read) or not (read.rows or read.inputs):
                tables.add(display_name(read))
            elif key not in seen:
                seen.add(key)
                nodes.append(read)
    return conditions[::-1], tables


def what_differs(old: Formula, new: Formula, otherwise: str) -> tuple[list[Expression], list[Expression]]:
    """Returns the steps that only one of the two has.

    If they read the same, a note says what differs behind them: a constant, a source, or else `otherwise`.
    """
    if not read_alike(old, new):
        return _shown(_only_in(old, new)), _shown(_only_in(new, old))
    notes = [_note(old, new), _note(new, old)]
    if (
        not any(notes)
        and [one.text for one in old.steps] == [one.text for one in reversed(new.steps)]
        and old.steps[1:]
    ):
        otherwise = "in the other order"
    return _shown(old.steps, notes[0]), _shown(new.steps, notes[1] if any(notes) else otherwise)


def _only_in(formula: Formula, other: Formula) -> list[Step]:
    known = {"".join(step.text.split()) for step in other.steps}
    return [step for step in formula.steps if "".join(step.text.split()) not in known]


def _note(formula: Formula, other: Formula) -> str:
    if formula.is_comparison and not other.is_comparison:
        return "as the comparison"
    return _some("with", formula.constants - other.constants) or _some("of", formula.sources - other.sources)


def _some(word: str, names: set[str]) -> str:
    more = ", ..." * (len(names) > _MAX_NOTED)
    return f"{word} {', '.join(sorted(names)[:_MAX_NOTED])}{more}" if names else ""


def _shown(steps: Sequence[Step], note: str = "") -> list[Expression]:
    notes = [""] * (len(steps) - 1) + [f" [{note}]" * bool(note)]
    return [Expression(one.text + end, one.file, one.line, one.alias) for one, end in zip(steps, notes, strict=False)]


def _followed(meaning: Meaning, recipes: Sequence[Recipe]) -> Formula:
    version, formula = meaning.version, Formula()
    seen: set[Part] = set()
    pending = list(recipes)
    steps: list[Step] = []
    while pending:
        recipe = pending.pop()
        steps += reversed(recipe.steps)
        formula.constants |= _constants(one for one in recipe.terms if isinstance(one, Term))
        for part in sorted({way.part for way in recipe.ways if way.node in version.nodes} - seen):
            seen.add(part)
            node = version.nodes[part.node]
            column, _ = field_at(version.column(node.id, part.column), part.field)
            if meaning.anchors.has_column(node, part.column) or not (column.inputs or column.computed):
                formula.sources.add(f"{display_name(node)}.{part.column}")
            else:
                pending.append(column.recipe)
    formula.steps = list(dict.fromkeys(reversed(steps)))
    return formula


def _constants(terms: Iterable[Term]) -> set[str]:
    found = set()
    pending, seen = list(terms), set()
    while pending:
        if id(term := pending.pop()) not in seen:
            seen.add(id(term))
            pending += term.operands
            if term.operation is CONSTANT and isinstance(term.detail, str | int | float | Decimal):
                found.add(repr(as_written(term.detail)) if isinstance(term.detail, str) else str(term.detail))
    return found
