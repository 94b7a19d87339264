"""PySpark's column expressions, which are resolved only later, against the row of the dataframe they are used on."""

# Otherwise the annotations of an inner function are evaluated each time that it is made.
from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from operator import attrgetter

from hexdlt.languages.pyspark.data_types import Struct, type_text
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
    digest_of,
    is_text,
    is_unlisted,
    is_vague,
    sources_of,
    typical,
    within,
)
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.functions.type_rules import NULL
from hexdlt.languages.sql.nested_values import subscript
from hexdlt.languages.sql.stars import fields_of
from hexdlt.languages.sql.type_names import is_struct
from hexdlt.model.columns import Column, Slot, Wildcard, distinct
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import explain, placeholders_in
from hexdlt.model.recipes import How
from hexdlt.model.spans import Written
from hexdlt.model.terms import NOTHING
from hexdlt.relational.computing import (
    decide,
    masked_by,
    mixed,
    ordered,
    passing,
    qualify,
    setting,
    transform,
    written_at,
)
from hexdlt.relational.operators import either_of
from hexdlt.relational.placing import placed
from hexdlt.relational.relation import Relation

SPARK = "databricks"

Build = Callable[[list[Column]], Column]

_TESTS = "between contains endswith eqNullSafe ilike isNaN isNotNull isNull isin like rlike startswith"
_METHODS = {name: name.lower() for name in f"{_TESTS} bitwiseAND bitwiseOR bitwiseXOR substr".split()} | {
    "eqNullSafe": "<=>",
    "isin": "in",
}
"""The name that SQL has for each method."""
_SIGNS = {"==": "=", "!=": "<>", "&": "and", "|": "or", "~": "not", "**": "power", "neg": "negative", "pos": "positive"}
_FRAME_BOUNDS = {"unboundedPreceding": -(2**63), "unboundedFollowing": 2**63 - 1}
_MAX_SIZE = 2_000
_size_of = attrgetter("size")
_CONSTANTS = (str, int, float, bool, type(None))
ORDERINGS = frozenset("asc asc_nulls_first asc_nulls_last desc desc_nulls_first desc_nulls_last".split())
_CLAUSES = {"partitionBy": "partition_by", "orderBy": "order"}
"""The name that the SQL front end has for each part of a window."""


class Expression(Model):
    name = "Column"
    holds_data = True

    def __init__(
        self,
        resolve: Callable[[Reading], Sequence[Slot]],
        plans: Iterable[Plan] = (),
        operands: Sequence[Expression] = (),
    ) -> None:
        """Models a PySpark `Column`.

        Args:
            resolve: Returns the expression's columns, given the row that it is used on.
            plans: The dataframes that it takes a value from whatever that row is, such as `df` in `df.a`.
            operands: The expressions that `resolve` always resolves first.
        """
        self._resolve = resolve
        self.plans = tuple(dict.fromkeys(plans)) if plans else ()
        self.is_constant = not self.plans
        self._operands = operands
        self.size: int = min(1 + sum(map(_size_of, operands)), _MAX_SIZE) if operands else 1

    def slots(self, reading: Reading) -> Sequence[Slot]:
        """Resolves the expression. It avoids recursion, as a sum of 1,000 terms is 1,000 deep."""
        resolved = reading.resolved
        pending = [] if self in resolved else [(self, iter(self._operands))]
        while pending:
            for operand in pending[-1][1]:
                if operand in resolved:
                    continue
                if operand._operands:
                    pending.append((operand, iter(operand._operands)))
                    break
                resolved[operand] = operand._resolve(reading)
            else:
                expression = pending.pop()[0]
                resolved[expression] = expression._resolve(reading)
        return resolved[self]

    def column(self, reading: Reading) -> Column:
        slots = reading.resolved.get(self) or self.slots(reading)
        if len(slots) == 1 and type(slots[0]) is Column:
            return slots[0]
        if any(isinstance(slot, Wildcard) and slot.nodes for slot in slots):
            message = "Takes all columns of something whose columns are not all known. Name them."
            reading.derivation.report(Code.UNKNOWN_COLUMNS, message)
        return mixed("row", slots)

    def mapped(self, change: Callable[[Column], Column]) -> Expression:
        return Expression(lambda reading: [change(self.column(reading))], self.plans, [self])

    def attribute(self, run: Machine, name: str) -> Value:
        if name in _METHODS:
            return Native(name, lambda call: derived(run, _METHODS[name], [self, *flattened(call.values)]), self)
        if name in ("when", "otherwise"):
            return Native(name, lambda call: self._branched(run, call.values), self)
        if name == "over":
            return Native(name, lambda call: self._over(run, call.values[0]), self)
        if name in ORDERINGS:
            return Native(name, lambda call: self.in_order(run, name))
        if name == "outer":
            return Native(name, lambda call: self)
        if name in ("alias", "name"):
            return Native(name, lambda call: self.aliased([run.text(one) for one in call.args]), self)
        if name in ("cast", "astype", "try_cast"):
            return Native(name, lambda call: self._cast(run, name, call.get(0, "dataType")), self)
        if name in ("getField", "getItem"):
            return Native(name, lambda call: self.item(run, call.values[0]), self)
        if name in ("withField", "dropFields"):
            return Native(name, lambda call: self._with_fields(call, name == "withField"), self)
        if name == "transform":
            return Native(name, lambda call: run.call(call.values[0], [self]), self)
        return self.item(run, name)

    def item(self, run: Machine, key: Value) -> Value:
        if not run.is_known(key):
            return computed(run, [self, literal(run, key)], lambda given: calls.element(*given))
        written = run.written()

        def member(whole: Column) -> Column:
            found = subscript(whole, [_constant(key)])
            is_field = found.term.operation.name != "element"
            found = found if is_field else written_at(found, written)
            return found._replace(engine_name=f"{whole.name}.{key}".lower())

        return self.mapped(member)

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        return derived(run, _SIGNS.get(sign, sign), operands)

    def in_order(self, run: Machine, name: str) -> Expression:
        """Applies one of `ORDERINGS`."""
        descending, nulls_first = name.startswith("desc"), name == "asc" or name.endswith("first")
        return computed(run, [self], lambda given: ordered(given[0], descending, nulls_first).renamed(""))

    def masked_by(self, name: str) -> Expression:
        return self.mapped(lambda column: masked_by(name, column))

    def _branched(self, run: Machine, arguments: list[Value]) -> Expression:
        """Adds a `when` or an `otherwise` to an expression that differs from path to path, and so is no `Case`."""
        operands = [self, *(literal(run, one) for one in arguments)]
        return computed(
            run, operands, lambda given: transform("case", [given[0], *map(decide, given[1:-1]), given[-1]])
        )

    def _over(self, run: Machine, window: Value) -> Expression:
        over = computed(
            run, [self, by_value(window)], lambda given: qualify("over", given[0], [decide(given[1], How.WINDOW)])
        )
        return Expression(
            lambda reading: [placed(over.column(reading), "window", reading.derivation.conditions.rows)],
            over.plans,
            [over],
        )

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        """Treats unseen code that is given only columns as a UDF or helper, whose result derives from those columns."""
        if not all(isinstance(source, Expression) for source in result.sources):
            return NotImplemented
        operands = [source for source in result.sources if isinstance(source, Expression)]
        made = computed(run, operands, lambda given: transform("unseen code", [*given, setting(result.digest)]))
        texts = [one for one in flattened(run.given) if is_text(one)]

        def resolve(reading: Reading) -> Sequence[Slot]:
            for text in filter(reading.row.relation.find, texts):
                message = f"{result.name} is given {text!r}, which may be a column or a literal. Use col or lit."
                reading.derivation.report(Code.UNKNOWN_COLUMN, message)
            return made.slots(reading)

        return Expression(resolve, made.plans) if texts else made

    def either(self, decision: Hashable, other: Model) -> Expression | None:
        if type(other) is Window or type(self) is Window or not isinstance(other, Expression):
            return None

        def resolve(reading: Reading) -> Sequence[Slot]:
            if (answer := reading.answer(decision)) is not None:
                return (self if answer else other).slots(reading)
            return either_of([Relation(one.slots(reading)) for one in (self, other)]).slots

        return Expression(resolve, [*self.plans, *other.plans])

    def _with_fields(self, call: Call, adds: bool) -> Expression:
        names = call.values[:1] if adds else call.values

        def build(given: list[Column]) -> Column:
            if not is_struct(given[0]) or not all(is_text(name) and "." not in name for name in names):
                return transform("with field" if adds else "without fields", given)
            members = {slot.name.lower(): slot for slot in fields_of(given[0]) if isinstance(slot, Column)}
            if adds:
                members[names[0].lower()] = given[-1].renamed(names[0])
            dropped = [] if adds else [name.lower() for name in names]
            return calls.struct([member for key, member in members.items() if key not in dropped], SPARK)

        return computed(call.run, [self, *(literal(call.run, one) for one in call.values)], build)

    def _cast(self, run: Machine, method: str, kind: Value) -> Expression:
        type_, name = type_text(run, kind), "try_cast" if method == "try_cast" else "cast"

        def build(given: list[Column]) -> Column:
            return calls.cast(given[0], type_, name)._replace(name=given[0].name, engine_name=given[0].engine_name)

        return guided_by(computed(run, [self], build), fetched_in(run, [kind]))

    def remade(self, reading: Reading) -> list[Wildcard]:
        """Returns the wildcards for an expression that rebuilds each unknown column from itself, under the same name.

        df.select([F.trim(c).alias(c) for c in df.columns])
        """
        each = reading.of(reading.row)
        each.one_by_one = []
        made = self.column(each)
        # Other inputs may feed only some of the unknown columns, so they count as uses.
        reading.derivation.uses |= made.inputs
        if made.inputs or not each.one_by_one:
            reading.derivation.report(*explain(UNLISTED.text))
        if made.term is NOTHING:
            return list(distinct(each.one_by_one)) or [Wildcard()]
        step = passing(setting(made.term.digest), made.term.written)
        return [one.each(lambda old: transform("remade", [old, step])) for one in distinct(each.one_by_one)] or [
            Wildcard()
        ]

    def aliased(self, names: list[str]) -> Expression:
        vague = next((name for name in names if not is_text(name)), None)

        def resolve(reading: Reading) -> Sequence[Slot]:
            if vague and len(names) == 1 and is_unlisted(vague):
                return self.remade(reading)
            outputs = self.slots(reading)
            if vague:
                reading.derivation.report(*explain(vague))
                return [Wildcard()]
            listed = [slot for slot in outputs if isinstance(slot, Column)]
            sources = listed if len(listed) == len(names) else [self.column(reading)] * len(names)
            return [column.renamed(name) for column, name in zip(sources, names, strict=True)]

        return Expression(resolve, self.plans)


ALL_COLUMNS = Expression(lambda reading: reading.row.slots)


class Case(Expression):
    """Models a chain of `when`, which is one CASE however many calls it is written in."""

    def __init__(self, run: Machine, earlier: Sequence[Case], arguments: list[Value]) -> None:
        """`earlier` holds the chain so far, unless this is the first `when`."""
        new, written = [literal(run, one) for one in arguments], run.written()
        parts = [*(earlier[0]._so_far() if earlier else ()), *new]

        def resolve(reading: Reading) -> Sequence[Slot]:
            return [written_at(calls.call("case", [part.column(reading) for part in parts], SPARK), written)]

        # The size and plans build on the earlier ones, or a chain of hundreds would take quadratic time.
        counted = [*earlier, *new]
        super().__init__(resolve, plans_of(counted), counted)
        self._operands, self._new, self._written = parts, len(new), written
        run.spend(self.size // 20)

    def _so_far(self) -> list[Expression]:
        # The calls so far stay a step, as they may be written elsewhere than the rest.
        written = self._written
        last = [one.mapped(lambda column: passing(column, written)) for one in self._operands[-self._new :]]
        return [*self._operands[: -self._new], *last]

    def _branched(self, run: Machine, arguments: list[Value]) -> Expression:
        return Case(run, [self], arguments)


class Window(Expression):
    """Models a window specification. Its partition and order keys are inputs of whatever is computed over it."""

    name = "Window"

    def __init__(self, clauses: Mapping[str, tuple[Sequence[Expression], Written | None]] | None = None) -> None:
        self._clauses = dict(clauses or {})
        super().__init__(self._keys, plans_of(key for keys, _ in self._clauses.values() for key in keys))

    def _keys(self, reading: Reading) -> Sequence[Slot]:
        parts = {
            name: transform(_CLAUSES.get(name, name), [key.column(reading) for key in keys])
            for name, (keys, _) in self._clauses.items()
        }
        window = transform("window clauses", [parts[name] for name in sorted(parts)])
        for _, written in self._clauses.values():
            window = passing(window, written)
        return [window]

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("partitionBy", "orderBy", "rowsBetween", "rangeBetween"):
            return Native(name, self._with)
        return _FRAME_BOUNDS.get(name, 0)

    def _with(self, call: Call) -> Window:
        keys = [by_name(one) for one in flattened(call.values)]
        return Window(self._clauses | {call.name: (keys, call.run.written())})


def by_name(value: Value) -> Expression:
    """Converts an argument to an expression where a string names a column, as in `df.select("a")`."""
    if isinstance(value, Expression):
        return value
    if is_text(value):
        return ALL_COLUMNS if value == "*" else Expression(lambda reading: reading.named(value))
    text = UNLISTED.text if is_unlisted(value) else value.replace("`", "") if isinstance(value, str) else ""
    qualifier = text.removesuffix(UNLISTED.text)
    if qualifier != text and qualifier[-1:] in ("", ".") and is_text(qualifier):
        return Expression(lambda reading: unlisted(reading, reading.named(f"{qualifier}*")))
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
    if type(value) in _CONSTANTS:
        return _plain(value)
    held = sources_of(value)
    columns = [one for one in held if isinstance(one, Expression)]
    frames = [one.plan for one in held if isinstance(one, HasPlan)]
    others = [one for one in held if isinstance(one, Model) and not isinstance(one, Expression | HasPlan)]

    def resolve(reading: Reading) -> Sequence[Slot]:
        parts = [*(one.column(reading) for one in columns), *(_collected(plan, reading) for plan in frames)]
        parts += reading.values_of([one for one in others if one.holds_data]) if others else ()
        column = transform("value", [*parts, setting(digest)]) if parts else fixed
        for written in value.steps if type(value) is Unknown else ():
            column = passing(column, written)
        return [column._replace(engine_name=value) if isinstance(value, str) else column]

    digest, fixed = digest_of(value), _constant(value)
    return Expression(resolve, [*frames, *plans_of(columns)])


@lru_cache(maxsize=8192, typed=True)
def _plain(value: str | float | None) -> Expression:
    slots = [_constant(value)._replace(engine_name=value) if isinstance(value, str) else _constant(value)]
    return Expression(lambda reading: slots)


def _constant(value: Value) -> Column:
    if value is None:
        return NULL
    if isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63):
        return calls.literal(str(value) if isinstance(value, str) else value, SPARK)
    if isinstance(value, list) and all(isinstance(item, str | float | int) for item in value):
        return calls.call("array", list(map(_constant, value)), SPARK)
    return setting(digest_of(value))


def literal(run: Machine, value: Value) -> Expression:
    """Works like `by_value`, but also derives from any collected data that was formatted into a string."""
    if isinstance(value, Expression) or is_text(value):
        return by_value(value)
    fetched = [data for one in within([value]) if isinstance(one, str) and (data := run.data_in(one)).sources]
    return by_value([value, *fetched] if fetched else value)


def by_sql(run: Machine, value: Value) -> Expression:
    """Converts an argument to an expression where a string is SQL, as in `df.filter("a > 0")`."""
    if isinstance(value, str):
        if all(map(is_unlisted, re.split(r"\s+(?:[aA][sS]\s+)?", value.replace("`", "").strip()))):
            return by_name(UNLISTED)
        formatted, place = formatted_into(run, value), run.place_of(value)

        def resolve(reading: Reading) -> Sequence[Slot]:
            slots = reading.sql(value, place, {key: one.column(reading) for key, one in formatted.items()})
            # SQL that is built from unknown column names stands for any number of select items.
            return [Wildcard.fed_by(mixed("some column", slots))] if UNLISTED.text in value else slots

        return Expression(resolve, plans_of(formatted.values()))
    return by_name(value)


def formatted_into(run: Machine, text: str) -> dict[str, Expression]:
    """Returns the collected values that were formatted into the text, keyed by their placeholders."""
    return {one: by_value(data) for one in placeholders_in(text) if (data := run.data_in(one)).sources}


def fetched_in(run: Machine, settings: Sequence[Value]) -> list[Expression]:
    """Returns the data that a schema or options were made from, as when a schema's text is read from a table.

    It decides how values are read and is no value itself, so a caller records it as uses.
    """
    formatted = [run.data_in(one) for one in within(settings) if isinstance(one, str)]
    held = [one.read_from if isinstance(one, Struct) else one for one in sources_of([*settings, *formatted])]
    frames = [one.plan for one in held if isinstance(one, HasPlan)]
    plans = dict.fromkeys([*frames, *plans_of(one for one in held if isinstance(one, Expression))])
    return [Expression(partial(_columns_of, plan), [plan]) for plan in plans]


def _columns_of(plan: Plan, reading: Reading) -> Sequence[Slot]:
    return plan.row().relation.columns


def guided_by(expression: Expression, fetched: Sequence[Expression]) -> Expression:
    """Returns an expression that also uses the data from `fetched_in`."""

    def resolve(reading: Reading) -> Sequence[Slot]:
        reading.derivation.uses.update(*(slot.inputs for one in fetched for slot in one.slots(reading)))
        return expression.slots(reading)

    return Expression(resolve, plans_of([expression, *fetched]), [expression]) if fetched else expression


def unknown_column(value: Value) -> Expression:
    known = by_value(value)

    def resolve(reading: Reading) -> Sequence[Slot]:
        reading.derivation.uses |= known.column(reading).inputs
        reading.derivation.report(*explain(value if isinstance(value, str) else getattr(value, "text", UNLISTED.text)))
        return [Wildcard()]

    return Expression(resolve, known.plans)


def computed(run: Machine, operands: Sequence[Expression], build: Build) -> Expression:
    """Returns the expression that `build` makes of the operands' columns. The code being evaluated is its step."""
    written = run.written()

    def resolve(reading: Reading) -> Sequence[Slot]:
        return [written_at(build([operand.column(reading) for operand in operands]), written)]

    return Expression(resolve, plans_of(operands), operands)


def derived(run: Machine, function: str, arguments: Iterable[Value]) -> Expression:
    """Applies the function or operator of that name in SQL to `arguments`, among which a string is a literal."""
    return computed(run, [literal(run, one) for one in arguments], lambda given: calls.call(function, given, SPARK))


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


def _collected(plan: Plan, reading: Reading) -> Column:
    """Returns the column of a value collected from another dataframe, or reports a finding if its column is unclear."""
    relation = plan.row().relation
    if len(relation.slots) <= 1 and relation.complete:
        return relation.columns[0] if relation.columns else Column("")
    message = "A value is taken from a dataframe of several columns, and could be any. Select the one first."
    reading.derivation.report(Code.UNKNOWN_COLUMN, message)
    return Column("")
