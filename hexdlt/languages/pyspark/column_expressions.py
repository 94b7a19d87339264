"""PySpark's column expressions, which are resolved only later, against the row of the dataframe they are used on."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence

from hexdlt.languages.pyspark.data_types import type_text
from hexdlt.languages.pyspark.plans import Plan
from hexdlt.languages.pyspark.row_scope import Reading
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import (
    UNLISTED,
    Call,
    Model,
    Native,
    Unknown,
    Value,
    is_text,
    is_unlisted,
    is_vague,
    sources_of,
    typical,
    within,
)
from hexdlt.languages.sql.type_names import field_shape, shape_of_column
from hexdlt.model.columns import NO_INPUTS, Column, Inputs, Shape, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import explain, placeholders_in
from hexdlt.relational.operators import either_of
from hexdlt.relational.relation import Relation

_METHODS = frozenset(
    "between bitwiseAND bitwiseOR bitwiseXOR contains endswith eqNullSafe ilike isNaN isNotNull isNull isin like "
    "otherwise over rlike startswith substr when".split()
)
_ORDERINGS = frozenset("asc asc_nulls_first asc_nulls_last desc desc_nulls_first desc_nulls_last outer".split())


class Expression(Model):
    name = "Column"
    holds_data = True

    def __init__(self, resolve: Callable[[Reading], Sequence[Slot]], plans: Iterable[Plan] = ()) -> None:
        """Models a PySpark `Column`.

        Args:
            resolve: Returns the expression's columns, given the row that it is used on.
            plans: The dataframes that it takes a value from whatever that row is, such as `df` in `df.a`.
        """
        self._resolve = resolve
        self.plans = tuple(dict.fromkeys(plans))
        self.operands: tuple[Expression, ...] = (self,)
        """The expressions that this derives from. Operators flatten them, so a sum of 1,000 terms is not 1,000 deep."""

    def slots(self, reading: Reading) -> Sequence[Slot]:
        if self not in reading.resolved:
            reading.resolved[self] = self._resolve(reading)
        return reading.resolved[self]

    def column(self, reading: Reading) -> Column:
        slots = self.slots(reading)
        if len(slots) == 1 and isinstance(slots[0], Column):
            return slots[0]
        if any(isinstance(slot, Wildcard) and slot.nodes for slot in slots):
            message = "Takes all columns of something whose columns are not all known. Name them."
            reading.derivation.report(Code.UNKNOWN_COLUMNS, message)
        return Column("", None, Relation(slots).all_inputs())

    def mapped(self, change: Callable[[Column], Column]) -> "Expression":
        return Expression(lambda reading: [change(self.column(reading))], self.plans)

    def attribute(self, run: Machine, name: str) -> Value:
        if name in _METHODS:
            return Native(name, lambda call: derived(run, [self, *call.values]), self)
        if name in _ORDERINGS:
            return Native(name, lambda call: self)
        if name in ("alias", "name"):
            return Native(name, lambda call: self.aliased([run.text(one) for one in call.args]), self)
        if name in ("cast", "astype", "try_cast"):
            return Native(name, lambda call: self._cast(type_text(run, call.get(0, "dataType"))), self)
        if name in ("getField", "getItem"):
            return Native(name, lambda call: self.item(run, call.values[0]), self)
        if name in ("withField", "dropFields"):
            return Native(name, lambda call: self._with_fields(call, name == "withField"), self)
        if name == "transform":
            return Native(name, lambda call: run.call(call.values[0], [self]), self)
        return self.item(run, name)

    def item(self, run: Machine, key: Value) -> Value:
        if not run.is_known(key):
            return derived(run, [self, key])

        def member(whole: Column) -> Column:
            shape = shape_of_column(whole)
            is_field = isinstance(key, str) and not (shape and shape.kind == "map")
            inner = field_shape(shape, key) if is_field else shape.element if shape else None
            return Column("", None, whole.inputs, inner, f"{whole.name}.{key}".lower())

        return self.mapped(member)

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        return derived(run, operands)

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        """Treats unseen code that is given only columns as a UDF or helper, whose result derives from those columns."""
        if not all(isinstance(source, Expression) for source in result.sources):
            return NotImplemented
        made, texts = derived(run, result.sources), [one for one in flattened(run.given) if is_text(one)]

        def resolve(reading: Reading) -> Sequence[Slot]:
            for text in filter(reading.row.relation.find, texts):
                message = f"{result.name} is given {text!r}, which may be a column or a literal. Use col or lit."
                reading.derivation.report(Code.UNKNOWN_COLUMN, message)
            return made.slots(reading)

        return Expression(resolve, made.plans) if texts else made

    def either(self, decision: Hashable, other: Model) -> "Expression | None":
        if type(other) is Window or type(self) is Window or not isinstance(other, Expression):
            return None

        def resolve(reading: Reading) -> Sequence[Slot]:
            if (answer := reading.answer(decision)) is not None:
                return (self if answer else other).slots(reading)
            return either_of([Relation(one.slots(reading)) for one in (self, other)]).slots

        return Expression(resolve, [*self.plans, *other.plans])

    def _with_fields(self, call: Call, adds: bool) -> "Expression":
        names, whole = call.values[:1] if adds else call.values, derived(call.run, [self, *call.values])

        def resolve(reading: Reading) -> Sequence[Slot]:
            shape = shape_of_column(self.column(reading))
            if shape is None or not all(is_text(name) and "." not in name for name in names):
                return [whole.column(reading)]
            fields = (
                dict(shape.fields) | {names[0]: None} if adds else {k: v for k, v in shape.fields if k not in names}
            )
            return [whole.column(reading)._replace(shape=shape._replace(fields=tuple(fields.items())))]

        return Expression(resolve, whole.plans)

    def _cast(self, data_type: str | None) -> "Expression":
        return self.mapped(lambda column: Column(column.name, data_type, column.inputs, None, column.engine_name))

    def remade(self, reading: Reading) -> list[Wildcard]:
        """Returns the wildcards for an expression that rebuilds each unknown column from itself, under the same name.

        df.select([F.trim(c).alias(c) for c in df.columns])
        """
        each = reading.of(reading.row)
        each.one_by_one = []
        others = self.column(each).inputs
        # Other inputs may feed only some of the unknown columns, so they count as uses.
        reading.derivation.uses |= others
        if others or not each.one_by_one:
            reading.derivation.report(*explain(UNLISTED.text))
        return list(dict.fromkeys(each.one_by_one)) or [Wildcard()]

    def aliased(self, names: list[str]) -> "Expression":
        def resolve(reading: Reading) -> Sequence[Slot]:
            if len(names) == 1 and is_unlisted(names[0]):
                return self.remade(reading)
            outputs = self.slots(reading)
            if vague := next((name for name in names if not is_text(name)), None):
                reading.derivation.report(*explain(vague))
                return [Wildcard()]
            listed = Relation(outputs).columns
            sources = listed if len(listed) == len(names) else [self.column(reading)] * len(names)
            return [column.renamed(name) for column, name in zip(sources, names, strict=True)]

        return Expression(resolve, self.plans)


ALL_COLUMNS = Expression(lambda reading: reading.row.slots)


class Window(Expression):
    """Models a window specification. Its partition and order keys are inputs of whatever is computed over it."""

    name = "Window"

    def __init__(self, keys: Sequence[Expression] = ()) -> None:
        super().__init__(lambda reading: [Column("", None, inputs_of(keys, reading))], plans_of(keys))
        self._keys = keys

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("partitionBy", "orderBy"):
            return Native(name, lambda call: Window([*self._keys, *map(by_name, flattened(call.args))]))
        return Native(name, lambda call: self) if name in ("rowsBetween", "rangeBetween") else 0


def by_name(value: Value) -> Expression:
    """Converts an argument to an expression where a string names a column, as in `df.select("a")`."""
    if isinstance(value, Expression):
        return value
    text = UNLISTED.text if is_unlisted(value) else value.replace("`", "") if isinstance(value, str) else ""
    qualifier = text.removesuffix(UNLISTED.text)
    if qualifier != text and qualifier[-1:] in ("", ".") and is_text(qualifier):
        return Expression(lambda reading: unlisted(reading, reading.named(f"{qualifier}*")))
    if is_text(value):
        return ALL_COLUMNS if value == "*" else Expression(lambda reading: reading.named(value))
    return unknown_column(value) if is_vague(value) else by_value(value)


def unlisted(reading: Reading, slots: Sequence[Slot]) -> Sequence[Slot]:
    """Resolves a name that stands for each unknown column, such as `c` in `for c in df.columns` over a wildcard."""
    wildcards = Relation(slots).wildcards
    if reading.one_by_one is None:
        return wildcards
    reading.one_by_one += wildcards
    return [Column("")]


def by_value(value: Value) -> Expression:
    """Converts an argument to an expression where a string is a literal, as in `F.lit("a")`."""
    if isinstance(value, Expression):
        return value
    held = sources_of(value)
    columns = [one for one in held if isinstance(one, Expression)]
    frames = [one.plan for one in held if isinstance(one, HasPlan)]

    def resolve(reading: Reading) -> Sequence[Slot]:
        inputs = inputs_of(columns, reading).union(*(_collected(plan, reading) for plan in frames))
        return [Column("", None, inputs, None, value if isinstance(value, str) else None)]

    return Expression(resolve, [*frames, *plans_of(columns)])


def literal(run: Machine, value: Value) -> Expression:
    """Works like `by_value`, but also derives from any collected data that was formatted into a string."""
    fetched = [data for one in within([value]) if isinstance(one, str) and (data := run.data_in(one)).sources]
    return by_value([value, *fetched] if fetched else value)


def by_sql(run: Machine, value: Value) -> Expression:
    """Converts an argument to an expression where a string is SQL, as in `df.filter("a > 0")`."""
    if isinstance(value, str):
        if all(map(is_unlisted, re.split(r"\s+(?:[aA][sS]\s+)?", value.replace("`", "").strip()))):
            return by_name(UNLISTED)
        formatted = formatted_into(run, value)

        def resolve(reading: Reading) -> Sequence[Slot]:
            slots = reading.sql(value, {key: one.column(reading).inputs for key, one in formatted.items()})
            # SQL that is built from unknown column names stands for any number of select items.
            return [Wildcard.fed_by(Relation(slots).all_inputs())] if UNLISTED.text in value else slots

        return Expression(resolve, plans_of(formatted.values()))
    return by_name(value)


def formatted_into(run: Machine, text: str) -> dict[str, Expression]:
    """Returns the collected values that were formatted into the text, keyed by their placeholders."""
    return {one: by_value(data) for one in placeholders_in(text) if (data := run.data_in(one)).sources}


def unknown_column(value: Value) -> Expression:
    known = by_value(value)

    def resolve(reading: Reading) -> Sequence[Slot]:
        reading.derivation.uses |= known.column(reading).inputs
        reading.derivation.report(*explain(value if isinstance(value, str) else getattr(value, "text", UNLISTED.text)))
        return [Wildcard()]

    return Expression(resolve, known.plans)


def derived(run: Machine, arguments: Iterable[Value], shape: Shape | None = None) -> Expression:
    """Returns an expression that derives from all of `arguments`, among which a string is a literal."""
    parts = (literal(run, one) for one in arguments if not run.is_known(one))
    operands = tuple(dict.fromkeys(operand for part in parts for operand in part.operands))
    run.spend(len(operands) // 20)
    result = Expression(lambda reading: [Column("", None, inputs_of(operands, reading), shape)], plans_of(operands))
    result.operands = operands
    return result


def inputs_of(expressions: Iterable[Expression], reading: Reading) -> Inputs:
    return NO_INPUTS.union(*(expression.column(reading).inputs for expression in expressions))


def plans_of(expressions: Iterable[Expression]) -> list[Plan]:
    return [plan for expression in expressions for plan in expression.plans]


def flattened(values: Iterable[Value]) -> list[Value]:
    """Flattens one level of lists, since PySpark takes a list wherever it takes several arguments."""
    items = (item for value in values for item in (value if isinstance(value, list | tuple | dict) else [value]))
    return [typical(item) for item in items]


def arguments_of(call: Call, *keywords: str) -> list[Value]:
    return flattened([*call.args, *(call.kwargs[key] for key in keywords if call.kwargs.get(key) is not None)])


class HasPlan(Model):
    name = "DataFrame"
    holds_data = True

    def __init__(self, plan: Plan) -> None:
        self.plan = plan


def _collected(plan: Plan, reading: Reading) -> Inputs:
    """Returns the inputs of a value collected from another dataframe, or reports a finding if its column is unclear."""
    relation = plan.row().relation
    if len(relation.slots) <= 1 and relation.complete:
        return relation.all_inputs()
    message = "A value is taken from a dataframe of several columns, and could be any. Select the one first."
    reading.derivation.report(Code.UNKNOWN_COLUMN, message)
    return NO_INPUTS
