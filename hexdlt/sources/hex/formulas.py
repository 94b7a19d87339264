"""Evaluates the formula columns of a cell's table, such as `If(units > 9, cost, 0)`."""

import re
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.parser import parse_statement
from hexdlt.languages.sql.queries import statement_scope
from hexdlt.languages.sql.scope import FromItem, NoTables
from hexdlt.languages.sql.tokens import tokenize
from hexdlt.model.columns import Column
from hexdlt.model.graph import reachable
from hexdlt.model.spans import Span
from hexdlt.relational.computing import constant, transform, written_at
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation
from hexdlt.sources.hex.project import Formula

_PART = re.compile(
    r"""(?P<value>\{\{.*?\}\}|\b[dt]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|`(?P<quoted>[^`]+)`|\d[\w.]*"""
    r"|(?P<word>[^\W\d]\w*+)(?!\s*\()|(?P<sign>&&|\|\|)",
    re.DOTALL,
)
_KEYWORDS = frozenset("and case else end false in is not null or then true when".split())


def with_formulas(
    relation: Relation,
    formulas: Sequence[Formula],
    derivation: Derivation,
    column_named: Callable[[str], Column],
    wanted: set[str] | None = None,
) -> Relation:
    """Appends a column for each formula, or only for the lower-case names in `wanted`. Formulas may read each other.

    `column_named` looks a name up in `relation`, and reports it if it is missing.
    """
    by_name = {formula.name.lower(): formula for formula in formulas}
    keys = [key for key in by_name if wanted is None or key in wanted]
    if not keys:
        return relation
    names = {key: _names_in(formula) for key, formula in by_name.items()}
    reads = {
        key: [name.lower() for name in own if name.lower() in by_name and not relation.find(name)]
        for key, own in names.items()
    }
    needed = {key: reads[key] for key in by_name if key in reachable(keys, reads)}
    try:
        order = list(TopologicalSorter(needed).static_order())
    except CycleError:
        # Formulas that read each other in a ring gain each other's inputs in a second round.
        order = [*needed, *needed]
    made: dict[str, Column] = {}
    for key in order:
        operands = [
            made.get(name.lower(), Column(name)) if name.lower() in reads[key] else column_named(name)
            for name in names[key]
        ]
        step = Span.of(by_name[key].expression.strip(), derivation.file, derivation.line)
        made[key] = written_at(_computed(by_name[key], operands), step).renamed(by_name[key].name)
    return Relation([*relation.slots, *(made[key] for key in keys)])


def _name(part: re.Match[str]) -> str | None:
    word = part["word"]
    return part["quoted"] or (word if word and word.lower() not in _KEYWORDS else None)


def _names_in(formula: Formula) -> list[str]:
    return list(filter(None, map(_name, _PART.finditer(formula.expression))))


def _computed(formula: Formula, operands: list[Column]) -> Column:
    """Evaluates a formula as the SQL that it nearly is. Its type depends on where Hex runs it, and so is not known."""
    numbers = iter(range(len(operands)))

    def in_sql(part: re.Match[str]) -> str:
        if _name(part):
            return f"c{next(numbers)}"
        if part["value"]:
            return f"'{part['value'].encode(errors='replace').hex()}'"
        return {"&&": " AND ", "||": " OR "}.get(part[0], part[0])

    sql = _PART.sub(in_sql, formula.expression)
    text = "SELECT " + re.sub(r"(?i)\bswitch\s*\(", "decode(", sql)
    scratch = Derivation(None, None, None)
    with contained(scratch, lambda line: None):
        select = parse_statement(tokenize(text, DATABRICKS), text, DATABRICKS)
        scope = statement_scope(DATABRICKS, NoTables(), scratch, lambda line: None, {}, None)
        scope.add(FromItem(Relation([operand.renamed(f"c{at}") for at, operand in enumerate(operands)])))
        column = scope.context.evaluate(select.expressions[0], scope) if select.expressions else Column("")
        if not scratch.findings and column.inputs == Relation(operands).all_inputs():
            return column if column.name else column._replace(type=None, shape=None)
    return transform("formula", [*operands, constant("".join(sql.lower().split()))])
