"""Plan steps that transform a single dataframe, such as `select`, `withColumns`, `drop` and aggregation."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from hexdlt.languages.pyspark.column_expressions import SPARK, Expression, by_name
from hexdlt.languages.pyspark.plans import Step
from hexdlt.languages.pyspark.row_scope import Owner, Reading, Row
from hexdlt.languages.python.values import Value, is_text, is_unlisted, unknown_from
from hexdlt.languages.sql.functions import calls
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import explain
from hexdlt.model.recipes import Effect
from hexdlt.model.spans import Written
from hexdlt.relational import operators
from hexdlt.relational.computing import constant, transform, written_at
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation


def outputs(expressions: Iterable[Expression], reading: Reading, start: int = 0) -> list[Slot]:
    slots: list[Slot] = []
    for expression in expressions:
        for slot in expression.slots(reading):
            if isinstance(slot, Column) and not slot.name:
                slot = slot._replace(name=f"_col_{start + len(slots)}")
            elif isinstance(slot, Column):
                # A later item of the same select list may refer to this column by name.
                reading.aliases.setdefault(slot.name.lower(), slot)
            slots.append(slot)
    return slots


def select(step: Step, row: Row, expressions: Sequence[Expression]) -> Row:
    return row.projected(outputs(expressions, step.reading(row)))


def use(step: Step, row: Row, expressions: Sequence[Expression]) -> Row:
    reading = step.reading(row, look_back=True)
    for expression in expressions:
        step.derivation.uses |= Relation(expression.slots(reading)).all_inputs()
    return row


def restricted(
    step: Step, row: Row, how: Effect, expressions: Sequence[Expression], form: str, settings: Sequence[str]
) -> Row:
    """Records a condition on the rows. Its text is `form`, with the expressions in place of any `{}`."""
    reading = step.reading(row, look_back=True)
    slots = [slot for expression in expressions for slot in expression.slots(reading)]
    step.derivation.restrict(how, operators.described(slots, form, step.derivation), slots, *settings)
    return row


def filled(step: Step, row: Row, verb: str, fills: Mapping[str | None, Expression], written: Written | None) -> Row:
    """Models `fillna` and `replace`. `fills` has what each column is filled with, by its name or None for all.

    As in Spark, a value that is given for all columns leaves those of another kind as they are.
    """
    reading, types = step.reading(row), calls.TYPES[SPARK]
    values = {name and name.lower(): one.column(reading) for name, one in fills.items()}

    def fill(column: Column, value: Column | None) -> Column:
        own, given = types.of(column), value and types.of(calls.element(value) if value.shape else value)
        if value is None or (None in values and own and given and not _is_same_kind(own.name, given.name)):
            return column
        return written_at(transform(verb, [column, value], column.type), written)._replace(name=column.name)

    def change(slot: Slot) -> Slot:
        if isinstance(slot, Column):
            return fill(slot, values.get(slot.name.lower(), values.get(None)))
        return slot.each(lambda column: fill(column, values[None])) if None in values else slot.excluding(unlisted)

    unlisted = {
        name.lower(): found
        for name in fills
        if name and not row.relation.find(name) and (found := row.relation.get(name))
    }
    added = [fill(column, values[key]) for key, column in unlisted.items()]
    latent = [(fill(a, value := values.get(a.name.lower(), values.get(None))), fill(b, value)) for a, b in row.latent]
    kept = row.changed(change)
    return kept._replace(
        slots=[*kept.slots, *added],
        owners=[*kept.owners, *row.projected(list(unlisted.values())).owners],
        latent=latent,
    )


def _is_same_kind(type_: str, other: str) -> bool:
    return type_ == other or {type_, other} <= {"TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL"}


def with_columns(step: Step, row: Row, made: Mapping[Value, Expression]) -> Row:
    """Models `withColumns`. Each new column replaces the one of the same name in place, or is appended."""
    reading = step.reading(row)
    new: dict[str, Column] = {}
    added: list[Slot] = []
    for name, expression in made.items():
        if is_unlisted(name):
            expression.remade(reading)
        elif is_known_name(step, name):
            new[name.lower()] = reading.aliases[name.lower()] = _one(expression, reading).renamed(name)
        else:
            step.derivation.uses |= expression.column(reading).inputs
            added = [Wildcard()]
    result = row.with_columns(new)
    return result._replace(slots=[*result.slots, *added], owners=[*result.owners, ()]) if added else result


def renamed(step: Step, row: Row, names: Mapping[Value, Value]) -> Row:
    """Models `withColumnsRenamed`, applying the renames in order. As in Spark, a missing name is ignored."""
    for old, new in names.items():
        if is_unlisted(old):
            if not is_unlisted(new):
                is_known_name(step, new)
                row = row.changed(lambda slot: Wildcard() if isinstance(slot, Wildcard) else slot)
        elif not is_known_name(step, old):
            row = Row([*row.slots, Wildcard()], [*row.owners, ()])
        else:
            row = _renamed(step, row, old, new if is_known_name(step, new) else None)
    return row


def dropped(step: Step, row: Row, targets: Sequence[Value]) -> Row:
    """Models `drop`. Each of `targets` is a column's name or an expression."""
    keys = set()
    for target in targets:
        if isinstance(target, Expression):
            row = _without(step, row, target)
        elif not is_unlisted(target) and is_known_name(step, target):
            keys.add(target.lower())
    unnamed = (
        at
        for at, key in enumerate(row.keys)
        if key and key[:5] == "_col_" and _is_called(cast(Column, row.slots[at]), keys)
    )
    kept = row.without({*row.positions(keys), *unnamed})
    if None not in row.keys:
        return kept
    return kept._replace(slots=[slot.excluding(keys) if isinstance(slot, Wildcard) else slot for slot in kept.slots])


def relabelled(step: Step, row: Row, names: Sequence[Value]) -> Row:
    """Models `toDF`, which renames columns by position."""
    pairs = list(zip(row.slots, names, strict=False))
    if len(row.slots) == len(names) and all(is_unlisted(n) if type(s) is Wildcard else is_text(n) for s, n in pairs):
        return Row.of([slot if isinstance(slot, Wildcard) else slot.renamed(name) for slot, name in pairs])
    known = row.relation.leading()
    if not all(is_known_name(step, name) for name in names):
        leading = [column.renamed(name) for column, name in zip(known, names, strict=False) if is_text(name)]
        return Row.of([*(leading if all(map(is_text, names[: len(leading)])) else []), Wildcard()])
    if len(known) < len(names):
        message = "Columns are named by position, but not all that stand there are known. Select them by name first."
        step.derivation.report(Code.UNKNOWN_COLUMN, message)
    return Row.of([known[at].renamed(name) if at < len(known) else Column(name) for at, name in enumerate(names)])


def unpivoted(step: Step, row: Row, ids: Sequence[Expression], values: Sequence[Expression], names: list[str]) -> Row:
    reading = step.reading(row)
    keys = outputs(ids, reading)
    sources = Relation(outputs(values, reading) if values else [slot for slot in row.slots if slot not in keys])
    if not sources.complete:
        step.derivation.report_unknown_columns()
    if not all(is_known_name(step, name) for name in names):
        return Row.of([*keys, Wildcard()])
    labels = constant([column.name.lower() for column in sources.columns], "STRING").renamed(names[0])
    return Row.of([*keys, labels, operators.unpivot(sources.columns, names[1], calls.TYPES[SPARK].merge)])


def aggregated(
    step: Step,
    row: Row,
    keys: Sequence[Expression],
    measures: Sequence[Expression],
    pivot: tuple[Expression, Sequence[Value] | None] | None,
    layout: str,
) -> Row:
    reading = step.reading(row)
    slots = outputs(keys, reading)
    text = operators.names_of(slots)
    operators.group_by(
        step.derivation, slots, f"{layout.upper()}({text})" if layout else text, *[f"{layout} 0"] * bool(layout)
    )
    if pivot is None:
        return row.projected([*slots, *outputs(measures, reading, len(slots))])._replace(earlier=None)
    selector, headings = pivot[0].column(reading), pivot[1]
    columns = [measure.column(reading) for measure in measures]
    if headings is None:
        step.derivation.report(Code.UNKNOWN_COLUMNS, "A pivot takes its columns from the data. List its values.")
    suffixes = [f"_{column.name or column.engine_name}" * (len(columns) > 1) for column in columns]
    names = None if headings is None else [(value, [value + suffix for suffix in suffixes]) for value in headings]
    return Row.of([*slots, *operators.pivot(step.derivation, [selector], columns, names)])


def is_known_name(step: Step, name: Value) -> bool:
    """Returns whether a column's name is fully known, and reports a finding with the reason if it is not."""
    if not is_text(name):
        step.derivation.report(*explain(unknown_from([name], "a column's name").text))
    return is_text(name)


def _one(expression: Expression, reading: Reading) -> Column:
    listed = [slot for slot in expression.slots(reading) if isinstance(slot, Column)]
    return listed[0] if len(listed) == 1 else expression.column(reading)


def _owners_without(row: Row, keys: set[str]) -> list[Owner]:
    """Returns a row's qualifiers once the named columns are made anew, which takes them out of `alias.*`."""
    return [() if isinstance(slot, Column) and slot.name.lower() in keys else owner for slot, owner in row.pairs()]


def _is_called(column: Column, keys: set[str]) -> bool:
    return column.name.lower() in keys or (column.engine_name in keys and column.name.startswith("_col_"))


def _renamed(step: Step, row: Row, old: str, new: str | None) -> Row:
    keys = {old.lower()}
    relation = row.relation
    listed = any(_is_called(column, keys) for column in relation.columns)

    def change(slot: Slot) -> Slot:
        if isinstance(slot, Wildcard):
            return slot.excluding(keys)
        return slot if not _is_called(slot, keys) else slot.renamed(new) if new else Wildcard()

    result = row.in_full().changed(change)._replace(owners=_owners_without(row, keys))
    if listed or not relation.holders(old):
        return result
    found = by_name(f"`{old}`").column(step.reading(row))
    return result._replace(
        slots=[*result.slots, found.renamed(new) if new else Wildcard()], owners=[*result.owners, ()]
    )


def _without(step: Step, row: Row, target: Expression) -> Row:
    """Drops a column given as an object, as in `drop(right.id)`, which picks one of several with the same name.

    As in Spark, a missing column is ignored.
    """
    quiet = step._replace(derivation=Derivation(None, None, None))
    column = target.column(quiet.reading(row))
    if not column.name:
        target.column(step.reading(row))
    row = row._replace(hidden=[pair for pair in row.hidden if pair[0].inputs != column.inputs])
    if column in row.slots:
        rests = [
            Row([*row.slots[:at], *row.slots[at + 1 :]], [*row.owners[:at], *row.owners[at + 1 :]], row.hidden, row)
            for at, slot in enumerate(row.slots)
            if slot == column
        ]
        # A self-join's duplicates differ only by qualifier. Drop the one whose removal stops `target` resolving.
        meant = (rest for rest in rests[:-1] if target.column(quiet.reading(rest)) != column)
        return next(meant, rests[-1])._replace(latent=row.latent)
    return row.changed(
        lambda slot: (
            slot.excluding([column.name.lower()])
            if isinstance(slot, Wildcard) and slot.column(column.name).inputs == column.inputs
            else slot
        )
    )
