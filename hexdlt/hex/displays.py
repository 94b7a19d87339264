"""The columns of a no-code cell, and the formula columns that any table may add."""

import re
from collections.abc import Callable, Sequence

from hexdlt.derivation import Derivation
from hexdlt.findings import Code
from hexdlt.graph import reachable
from hexdlt.hex.project import Cell, Formula, Read
from hexdlt.relation import Column, Opening, Relation, Slot

_FORMULA_PART = re.compile(r"""\{\{.*?\}\}|'[^']*'|"[^"]*"|`([^`]+)`|\d[\w.]*|([^\W\d]\w*+)(?!\s*\()""", re.DOTALL)
_FORMULA_WORDS = frozenset("and case else end false in is not null or then true when".split())


def shown_by(cell: Cell, derivation: Derivation, source_of: Callable[[Read], Relation]) -> Relation:
    slots: dict[object, Slot] = {}
    for read in cell.reads:
        # Formulas extend the first source, and count only where they are shown.
        formulas = cell.formulas if read.source == cell.reads[0].source else ()
        source = with_formulas(
            source_of(read), formulas, derivation if read.everything else Derivation(None, None, None)
        )
        if read.everything or read.one_value:
            slots.update(((read.source, at), slot) for at, slot in enumerate(source.slots))
        for name in read.shown:
            column = _column(source, name, derivation)
            slots.setdefault((read.source, column.name), column._replace(engine_name=read.known_as))
        derivation.uses.update(*(_column(source, name, derivation).inputs for name in read.used))
        if read.problem:
            derivation.report(Code.UNKNOWN_COLUMNS, read.problem)
            slots["unread"] = Opening()
        if read.fills_options:
            derivation.uses |= source.all_inputs()
        if read.spread:
            derivation.report(
                Code.UNKNOWN_COLUMNS, "A pivot takes its headings from the data, so they cannot be listed."
            )
            inputs = Relation([_column(source, name, derivation) for name in read.spread]).all_inputs()
            slots["headings"] = Opening.fed_by(inputs if len(read.spread) == 2 else ())
    return Relation(list(slots.values()))


def with_formulas(relation: Relation, formulas: Sequence[Formula], derivation: Derivation) -> Relation:
    """A formula may read any other."""
    if not formulas:
        return relation
    by_name = {formula.name.lower(): formula for formula in formulas}

    def names_in(formula: Formula) -> list[str]:
        parts = (match[1] or match[2] for match in _FORMULA_PART.finditer(formula.expression) if match[1] or match[2])
        return [part for part in parts if part.lower() not in _FORMULA_WORDS]

    # Followed through the other formulas, down to the columns.
    mentions = {
        key: [name.lower() if name.lower() in by_name else name for name in names_in(one)]
        for key, one in by_name.items()
    }
    made = []
    for key, formula in by_name.items():
        names = sorted(
            name for name in reachable(mentions[key], mentions) if name not in by_name or relation.find(name)
        )
        made.append(
            Column(formula.name, None, Relation([_column(relation, name, derivation) for name in names]).all_inputs())
        )
    return Relation([*relation.slots, *made])


def _column(source: Relation, name: str, derivation: Derivation) -> Column:
    column = source.get(name)
    if column is None:
        problem = "could come from several inputs" if source.holders(name) else "is not in what the cell reads"
        derivation.report(Code.UNKNOWN_COLUMN, f"Column {name} {problem}. Pick it again in Hex, or update the catalog.")
    derivation.named |= column.inputs if column else set()
    return column or Column(name)
