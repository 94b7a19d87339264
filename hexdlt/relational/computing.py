"""The only ways to make a column from others. SQL, PySpark, pandas and no-code cells all use them, and so agree.

A column that is passed through needs none of them: it stays the same `Column`, under whatever name.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from hexdlt.model.columns import Column, Shape, Slot
from hexdlt.model.digests import combined, text_digest
from hexdlt.model.placeholders import unnumbered
from hexdlt.model.recipes import How
from hexdlt.model.rows import Placed
from hexdlt.model.spans import Written
from hexdlt.model.terms import CONSTANT, FIELD, READ, STRUCT, Operation, Recipes, Term, member_named
from hexdlt.model.unions import united

# Builds a named tuple from all of its fields, in half the time of its own constructor.
_record = tuple.__new__

_DECIDES = {how: Operation.named(how, how) for how in (How.CONDITIONAL, How.WINDOW)}
_SAME = Operation.named("the same", How.IDENTITY, keeps_fields=True)
_WHOLE = Operation.named("all of it", How.IDENTITY)


def constant(value: object, type_: str | None = None) -> Column:
    """Returns a literal. `repr(value)` must be the same in every process."""
    return Column("", type_, term=Term(text_digest(unnumbered(repr(value))), CONSTANT, (), value))


def untraced(name: str) -> Column:
    """Returns a column that code names but that has no inputs, such as `current_date` or a name that is misspelt."""
    return Column(name, term=Term(combined((CONSTANT.digest, text_digest(unnumbered(name.lower())))), CONSTANT))


def setting(digest: int) -> Column:
    """Returns an operand that is no value but changes the result, such as a window's frame or a UDF's code."""
    return Column("", term=Term(digest, CONSTANT))


def compute(
    operation: Operation, operands: Iterable[Column], type_: str | None = None, shape: Shape | None = None
) -> Column:
    """Applies a function or an operator. The operation says whether that transforms, aggregates or masks."""
    digests, terms, sources, takes_field = [operation.digest], [], [], False
    for _, _, _, _, inputs, term in operands:
        digests.append(term[0])
        terms.append(term)
        if inputs:
            sources.append(inputs)
            takes_field = takes_field or term[5]
    inputs = sources[0] if len(sources) == 1 else united(sources)
    term = _record(Term, (combined(tuple(digests)), operation, terms, None, None, takes_field))
    return _record(Column, ("", type_, shape, None, inputs, term))


def pair(operation: Operation, left: Column, right: Column, type_: str | None) -> Column:
    """Computes `a + b` as `compute` would, without its loop."""
    ours, theirs = left[5], right[5]
    digest = combined((operation[1], ours[0], theirs[0]))
    term = _record(Term, (digest, operation, (ours, theirs), None, None, ours[5] or theirs[5]))
    return _record(Column, ("", type_, None, None, united((left[4], right[4])) if right[4] else left[4], term))


def fold(first: Column, rest: Iterable[tuple[Operation, Column]], type_: str | None) -> Column:
    """Computes `a + b - c` as `compute` would pair by pair, but gathers the inputs once, so that the cost is linear."""
    term, sources = first.term, [first.inputs]
    for operation, (_, _, _, _, inputs, operand) in rest:
        digest = combined((operation[1], term[0], operand[0]))
        term = _record(Term, (digest, operation, (term, operand), None, None, term[5] or operand[5]))
        sources.append(inputs)
    return _record(Column, ("", type_, None, None, united(sources), term))


@lru_cache(maxsize=4096)
def _operation(name: str, how: How, masks: bool, keeps_fields: bool) -> Operation:
    return Operation.named(name, how, masks, keeps_fields)


def transform(name: str, operands: Iterable[Column], type_: str | None = None, keeps_fields: bool = False) -> Column:
    """Computes on the operands row by row."""
    return compute(_operation(name, How.TRANSFORMATION, False, keeps_fields), operands, type_)


def aggregate(name: str, operands: Iterable[Column], type_: str | None = None, masks: bool = False) -> Column:
    """Computes one value from many rows of the operands."""
    return compute(_operation(name, How.AGGREGATION, masks, False), operands, type_)


def qualify(name: str, column: Column, others: Iterable[Column]) -> Column:
    """Returns a column's own values under a window, a filter or a setting, which `others` describe."""
    return compute(
        _operation(name, How.IDENTITY, False, True), [column, *map(whole, others)], column.type, column.shape
    )


def ordered(column: Column, descending: bool, nulls_first: bool) -> Column:
    """Returns a key of a sort. A bare column stands for ascending with NULL first, which is Spark's default."""
    if nulls_first and not descending:
        return column
    return qualify(f"descending {descending}, nulls first {nulls_first}", column, ()).renamed(column.name)


def decide(column: Column, how: How = How.CONDITIONAL) -> Column:
    """Marks an operand as one that only decides: a condition, or with `How.WINDOW` a key of a window."""
    return _wrapped(_DECIDES[how], column)


def whole(column: Column) -> Column:
    """Marks an operand whose fields are not those of the result, such as the index in `element_at(items, n)`."""
    return _wrapped(_WHOLE, column)


def masked_by(name: str, column: Column) -> Column:
    """Marks the result of a helper that the settings name as masking."""
    return _wrapped(_operation(name, How.TRANSFORMATION, True, False), column)


def _wrapped(operation: Operation, column: Column) -> Column:
    if not column.inputs:
        return column
    term = _record(Term, (column.term.digest, operation, (column.term,), None, None, column.term.takes_field))
    return _record(Column, (*column[:5], term))


def mixed(name: str, slots: Iterable[Slot]) -> Column:
    """Computes one value from a whole row. A wildcard adds what all of its columns come from, if anything."""
    return transform(name, [one if isinstance(one, Column) else one._replace(nodes=()).column("") for one in slots])


def struct(members: Sequence[Column], type_: str | None, shape: Shape | None) -> Column:
    """Builds a struct whose fields have the names of `members`."""
    names = combined(tuple(text_digest(member.name.lower()) for member in members))
    made = compute(STRUCT, members, type_, shape)
    return made._replace(term=made.term._replace(digest=combined((made.term.digest, names)), detail=tuple(members)))


def field(column: Column, name: str, shape: Shape | None) -> Column:
    """Takes a struct's field or a JSON key, whose own shape is `shape`.

    If the struct was built in this node, the field has only the inputs that were put into it.
    """
    term = column.term
    if term.operation is STRUCT and isinstance(term, Placed):
        plain = field(column._replace(term=term.plain), name, shape)
        return plain._replace(term=Placed.of(plain.term, term.role, term.rows))
    if term.operation is STRUCT and (member := member_named(term, name)) is not None:
        found: Column = member.renamed(name)
        return found
    taken = Term(combined((FIELD.digest, term.digest, text_digest(name.lower()))), FIELD, (term,), name, None, True)
    inputs = column.inputs
    if term.operation is not READ and inputs:
        inputs = frozenset((way.node, way.column) for way in Recipes().ways(taken) if way.node)
    return Column(name, shape and shape.type, shape, None, inputs, taken)


def either(columns: Sequence[Column], type_: str | None = None) -> Column:
    """Returns the column whose rows come from any of `columns`, as in a union, under the name of the first.

    Without `type_`, it has a type only if all have the same.
    """
    first = columns[0]
    if len(columns) == 1:
        return first
    is_alike = all(column.type == first.type for column in columns)
    shape = first.shape if is_alike and all(column.shape == first.shape for column in columns) else untyped(first.shape)
    inputs = united([column.inputs for column in columns])
    terms = list({id(column.term): column.term for column in columns}.values())
    return Column(
        first.name, type_ or (first.type if is_alike else None), shape, first.engine_name, inputs, Term.either(terms)
    )


def untyped(shape: Shape | None) -> Shape | None:
    """Returns a shape with its nesting but none of its types."""
    if shape is None:
        return None
    fields = tuple((name, untyped(inner)) for name, inner in shape.fields)
    return Shape(shape.kind, fields, untyped(shape.element), None, untyped(shape.key), shape.size)


def written_at(column: Column, written: Written | None) -> Column:
    """Makes the column's last operation one of its steps."""
    if column.term.written is not None or column.term.operation is READ or type(column.term) is not Term:
        return passing(column, written)
    term = _record(Term, (*column.term[:4], written, column.term.takes_field))
    return _record(Column, (*column[:5], term))


def passing(column: Column, written: Written | None) -> Column:
    """Adds a step that the column passes through without changing, such as the definition of a window."""
    return column._replace(term=Term(column.term.digest, _SAME, (column.term,), None, written, column.term.takes_field))


def written_each(slots: Iterable[Slot], written: Written | None) -> list[Slot]:
    """Makes a call that gives several columns, such as `explode(x)`, a step of each."""

    def step(column: Column) -> Column:
        return passing(column, written)

    return [step(slot) if isinstance(slot, Column) else slot.each(step) for slot in slots]
