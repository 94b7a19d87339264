"""Turns what `no_code.py` read from any type of cell into columns and conditions."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from hexdlt.languages.sql.functions import calls
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect
from hexdlt.model.spans import Span
from hexdlt.model.terms import READ
from hexdlt.relational import operators
from hexdlt.relational.computing import aggregate, constant, either, transform, written_at
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.placing import Placeable, decide_rows, placed
from hexdlt.relational.relation import Relation
from hexdlt.sources.hex.formulas import with_formulas
from hexdlt.sources.hex.no_code import jinja_tags
from hexdlt.sources.hex.project import Cell, Formula, Read
from hexdlt.sources.hex.settings_as_sql import COUNT_DISTINCT, aggregate_sql, bucket_sql

_TEXT_OR_WORD = re.compile(r"'[^']*'|\w+")
_ENGINES = ("databricks", "duckdb", "postgres")
"""Hex aggregates in DuckDB or in the warehouse, so a type is certain only where such different engines agree."""


def shown_by(
    reads: Sequence[Read], formulas: Sequence[Formula], derivation: Derivation, source_of: Callable[[Read], Relation]
) -> Relation:
    """Returns the columns that a no-code cell shows, and records its conditions and findings in `derivation`."""
    slots: dict[object, Slot] = {}
    keys: list[Column] = []
    for read in reads:
        # Formulas add columns to the cell's first input, and count only where the cell names them.
        named = None if read.everything else {name.lower() for name in (*read.shown, *read.used, *read.values)}
        source = _with_formulas(source_of(read), formulas if read.source == reads[0].source else (), derivation, named)
        if read.everything or read.one_value:
            for at, slot in enumerate(source.slots):
                key = slot.name if isinstance(slot, Column) and source.find(slot.name) is slot else at
                slots.setdefault((read.source, key), _in_role(slot, read))
        shown = {name: _as_shown(_column(source, name, derivation), read, derivation) for name in read.shown}
        for column in shown.values():
            # A column that is shown in two ways, such as by its sum and its maximum, is one column with both.
            before = slots.setdefault((read.source, column.name), column)
            has_two_roles = read.is_comparison and before is not column and keeps_detail()
            if isinstance(before, Column) and (before.term != column.term or has_two_roles):
                slots[read.source, column.name] = either([before, column])
        used = [shown.get(name) or _column(source, name, derivation) for name in read.used]
        if read.effect is Effect.GROUP_BY:
            keys += used
        else:
            _restrict(read, used, derivation)
        if read.counts_rows:
            decide_rows(derivation, "COUNT(*)")
        if read.problem:
            derivation.report(Code.UNKNOWN_COLUMNS, read.problem)
            slots["unread"] = Wildcard()
        if read.fills_options:
            derivation.uses |= set() if used else source.all_inputs()
            derivation.displayed += tuple(used or source.columns)
        if read.headings:
            message = "A pivot takes its headings from the data, so they cannot be listed."
            derivation.report(Code.UNKNOWN_COLUMNS, message)
            headings = [_column(source, name, derivation) for name in read.headings]
            values = [_as_shown(_column(source, name, derivation), read, derivation) for name in read.values]
            [slots["headings"]] = operators.pivot(derivation, headings, values or [Column("")], None)
    operators.group_by(derivation, keys)
    return Relation(list(slots.values()))


def as_table(relation: Relation, cell: Cell, derivation: Derivation, adds_formulas: bool) -> Relation:
    """Applies the settings of the table under a cell. A name that is not listed is ignored, as Hex keeps stale ones."""
    relation = _with_formulas(relation, cell.formulas if adds_formulas else (), derivation, None)
    for read in cell.table_reads:
        if columns := [column for name in read.used if (column := relation.find(name))]:
            _restrict(read, columns, derivation)
    return relation


def use_in_jinja(source: str, variable: str, relation: Relation, derivation: Derivation) -> None:
    """Records as uses the columns that Jinja takes from a dataframe, as in `{{ df["a"] }}` or `{{ df.a.max() }}`."""
    picked = re.compile(rf"""(?<![\w.]){re.escape(variable)}(?:\[\s*(["'])(.+?)\1\s*\]|\.(\w+))""")
    for match in picked.finditer(jinja_tags(source)):
        # An attribute counts only if it is a listed column, since it could also be a method.
        if match[2] or relation.find(match[3]):
            derivation.uses |= _column(relation, match[2] or match[3], derivation).inputs


def _with_formulas(
    relation: Relation, formulas: Sequence[Formula], derivation: Derivation, wanted: set[str] | None
) -> Relation:
    return with_formulas(relation, formulas, derivation, partial(_column, relation, derivation=derivation), wanted)


def _restrict(read: Read, columns: list[Column], derivation: Derivation) -> None:
    if read.effect and read.text:
        # The columns are told by their places, so that one can be renamed.
        places = {name: f"${at}" for at, name in enumerate(read.used)} if len(columns) == len(read.used) else {}
        test = _TEXT_OR_WORD.sub(lambda match: places.get(match[0], match[0]), read.text)
        derivation.restrict(read.effect, read.text, columns, test)
    derivation.uses.update(*(column.inputs for column in columns))


def _as_shown(column: Column, read: Read, derivation: Derivation) -> Column:
    """Applies a read's period or bins, and then its aggregate, with a step that spells them as SQL."""
    name = text = column.name
    if read.bucket:
        column, text = transform("bucket", [column, constant(read.bucket)]), bucket_sql(text, read.bucket)
    if read.aggregate:
        column, text = _aggregated(column, read.aggregate), aggregate_sql(text, read.aggregate)
    elif read.text and read.computed and not read.effect:
        column, text = transform("calculate", [column, constant(read.text)]), read.text
    if column.term.operation is not READ and text != name:
        column = written_at(column, Span.of(text, derivation.file, derivation.line))
    column = _in_role(column, read)
    return column._replace(name=read.renamed or name, engine_name=read.known_as and read.known_as.lower())


def _in_role(slot: Placeable, read: Read) -> Placeable:
    return placed(slot, "comparison", None) if read.is_comparison else slot


def _aggregated(column: Column, function: str) -> Column:
    name = "count" if function == COUNT_DISTINCT else function
    types = [calls.TYPES[engine].call(name, [column]) for engine in _ENGINES]
    is_agreed = len({calls.TYPES["duckdb"].parse(type_) for type_ in types}) == 1
    type_ = column.type if name in ("min", "max") else types[0] if is_agreed else None
    return aggregate(function, [column], type_, masks=name == "count")


def _column(source: Relation, name: str, derivation: Derivation) -> Column:
    column = source.get(name)
    if column is None:
        problem = "could come from several inputs" if source.holders(name) else "is not in what the cell reads"
        message = f"Column {name} {problem}. Pick it again in Hex, or update the catalog."
        derivation.report(Code.UNKNOWN_COLUMN, message, lacks=None if source.holders(name) else name)
    derivation.named |= column.inputs if column else set()
    return column or Column(name)
