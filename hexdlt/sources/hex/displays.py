"""Turns what `no_code.py` read from any type of cell into columns, and adds the formula columns of a cell's table."""

import re
from collections.abc import Callable, Sequence

from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.graph import reachable
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation
from hexdlt.sources.hex.no_code import jinja_tags
from hexdlt.sources.hex.project import Formula, Read

_FORMULA_PART = re.compile(r"""\{\{.*?\}\}|'[^']*'|"[^"]*"|`([^`]+)`|\d[\w.]*|([^\W\d]\w*+)(?!\s*\()""", re.DOTALL)
_FORMULA_WORDS = frozenset("and case else end false in is not null or then true when".split())


def shown_by(
    reads: Sequence[Read], formulas: Sequence[Formula], derivation: Derivation, source_of: Callable[[Read], Relation]
) -> Relation:
    """Returns the columns that a no-code cell shows, and records its uses and findings in `derivation`."""
    slots: dict[object, Slot] = {}
    for read in reads:
        # Formulas add columns to the cell's first input, and count only where the cell names them.
        named = None if read.everything else {name.lower() for name in (*read.shown, *read.used, *read.values)}
        source = with_formulas(source_of(read), formulas if read.source == reads[0].source else (), derivation, named)
        if read.everything or read.one_value:
            for at, slot in enumerate(source.slots):
                key = slot.name if isinstance(slot, Column) and source.find(slot.name) is slot else at
                slots.setdefault((read.source, key), slot)
        for name in read.shown:
            column = _column(source, name, derivation)
            column = column._replace(
                name=read.renamed or column.name,
                type=None if name in read.computed else column.type,
                engine_name=read.known_as and read.known_as.lower(),
            )
            slots.setdefault((read.source, column.name), column)
        derivation.uses.update(*(_column(source, name, derivation).inputs for name in read.used))
        if read.problem:
            derivation.report(Code.UNKNOWN_COLUMNS, read.problem)
            slots["unread"] = Wildcard()
        if read.fills_options:
            derivation.uses |= source.all_inputs()
        if read.headings:
            derivation.report(
                Code.UNKNOWN_COLUMNS, "A pivot takes its headings from the data, so they cannot be listed."
            )
            inputs = Relation([_column(source, name, derivation) for name in read.headings + read.values]).all_inputs()
            slots["headings"] = Wildcard.fed_by(inputs if len(read.values) < 2 else ())
    return Relation(list(slots.values()))


def with_formulas(
    relation: Relation, formulas: Sequence[Formula], derivation: Derivation, wanted: set[str] | None = None
) -> Relation:
    """Appends a column for each formula, or only for the lower-case names in `wanted`. Formulas may read each other."""
    by_name = {formula.name.lower(): formula for formula in formulas}
    keys = [key for key in by_name if wanted is None or key in wanted]
    if not keys:
        return relation

    def names_in(formula: Formula) -> list[str]:
        parts = _FORMULA_PART.findall(formula.expression)
        return [quoted or word for quoted, word in parts if quoted or (word and word.lower() not in _FORMULA_WORDS)]

    # A formula's inputs are found by following other formulas until real columns are reached.
    mentions = {
        key: [name.lower() if name.lower() in by_name else name for name in names_in(one)]
        for key, one in by_name.items()
    }
    made = []
    for key in keys:
        names = sorted(
            name for name in reachable(mentions[key], mentions) if name not in by_name or relation.find(name)
        )
        inputs = Relation([_column(relation, name, derivation) for name in names]).all_inputs()
        made.append(Column(by_name[key].name, None, inputs))
    return Relation([*relation.slots, *made])


def use_in_jinja(source: str, variable: str, relation: Relation, derivation: Derivation) -> None:
    """Records as uses the columns that Jinja takes from a dataframe, as in `{{ df["a"] }}` or `{{ df.a.max() }}`."""
    picked = re.compile(rf"""(?<![\w.]){re.escape(variable)}(?:\[\s*(["'])(.+?)\1\s*\]|\.(\w+))""")
    for match in picked.finditer(jinja_tags(source)):
        # An attribute counts only if it is a listed column, since it could also be a method.
        if match[2] or relation.find(match[3]):
            derivation.uses |= _column(relation, match[2] or match[3], derivation).inputs


def _column(source: Relation, name: str, derivation: Derivation) -> Column:
    column = source.get(name)
    if column is None:
        problem = "could come from several inputs" if source.holders(name) else "is not in what the cell reads"
        derivation.report(Code.UNKNOWN_COLUMN, f"Column {name} {problem}. Pick it again in Hex, or update the catalog.")
    derivation.named |= column.inputs if column else set()
    return column or Column(name)
