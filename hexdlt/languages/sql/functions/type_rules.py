"""The base of each engine's type rules, and the kinds of rule that engines share.

A rule gives a type only if it is certain. Where it depends on a type that is not known, or on a setting, it gives None.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from hexdlt.languages.sql.type_names import may_nest, shape_of_column, with_names_of
from hexdlt.model.columns import Column, Shape
from hexdlt.model.terms import CONSTANT
from hexdlt.relational.computing import constant, either

NULL = constant(None)

_SIZE = re.compile(r"\(\s*(\w+)\s*(?:,\s*(\d+)\s*)?\)")
_MAX_TYPE_LENGTH = 20_000


class Type(NamedTuple):
    """A type under its engine's own name. Only a decimal has a precision and a scale."""

    name: str
    precision: int | None = None
    scale: int = 0
    literal: Any = None
    """The value, if it is written out. Engines fit a literal's type to what it meets."""

    def __str__(self) -> str:
        return self.name if self.precision is None else f"{self.name}({self.precision}, {self.scale})"

    @property
    def digits(self) -> int:
        """How many digits a decimal has before its point."""
        return (self.precision or 0) - self.scale


Result = Type | str | None
Rule = Callable[[Any, Sequence[Column]], Result]
"""Gives a function's type, from the engine's `TypeRules` and the arguments."""


def by_name(groups: Mapping[Any, str]) -> dict[str, Any]:
    """Turns `{"INT": "year month"}` into `{"year": "INT", "month": "INT"}`."""
    return {name: key for key, names in groups.items() for name in names.split()}


class TypeRules:
    """How one engine types expressions. This base class is the engine of which nothing is known."""

    aliases: ClassVar[Mapping[str, str]] = {}
    """The engine's own name for each other spelling of a type."""
    functions: ClassVar[Mapping[str, str | Rule]] = {}
    integers: ClassVar[tuple[str, ...]] = ()
    """The integer types, narrowest first."""
    boolean: ClassVar[str | None] = None
    string: ClassVar[str | None] = None
    """The type of text, if literals and columns of any length give the same."""
    decimal: ClassVar[str] = "DECIMAL"
    bare_decimal: ClassVar[Type | None] = None
    """What the decimal type means without a precision."""
    matches_fields_by_name: ClassVar[bool] = False
    array_form: ClassVar[str | None] = None
    map_form: ClassVar[str | None] = None
    struct_form: ClassVar[tuple[str, str, str] | None] = None
    """How a struct is spelled, how each field is, and the quote for a field's name."""

    def parse(self, text: str | None) -> Type | None:
        return _parsed(self, text) if text else None

    def of(self, column: Column) -> Type | None:
        found = _parsed(self, column.type) if column.type else None
        is_literal = column.term.operation is CONSTANT and not column.name
        return Type(found.name, found.precision, found.scale, column.term.detail) if found and is_literal else found

    def number(self, value: int | Decimal | float) -> Result:
        """Returns the type of a literal. It is a `float` if it was written with an exponent."""
        return None

    def interval(self, unit: str) -> str | None:
        return None

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        """Returns the type of `left + right`, or of another arithmetic operator."""
        return None

    def wider(self, left: Type, right: Type) -> Type | None:
        """Returns the type that holds both of two different types."""
        return None

    def call(self, name: str, arguments: Sequence[Column]) -> str | None:
        rule = self.functions.get(name)
        if rule is None or isinstance(rule, str):
            return rule
        return spelled(rule(self, arguments)) if arguments else None

    def common(self, columns: Sequence[Column]) -> Type | None:
        """Returns the type of a union, or of a CASE with these results. NULL fits any type."""
        found: Type | None = None
        for column in columns:
            if column.type is None and column.term.digest == NULL.term.digest:
                continue
            if (own := self.of(column)) is None:
                return None
            found = own if found is None or found == own else self.wider(found, own)
            if found is None:
                return None
        return found

    def merge(self, columns: Sequence[Column]) -> Column:
        """Stacks columns as a union does."""
        is_alike = all(column.type == columns[0].type for column in columns)
        return either(columns, None if is_alike else spelled(self.common(columns)))

    def stack(self, columns: Sequence[Column]) -> Column:
        """Stacks columns as a union by position does. Most engines line up the fields of structs by position too."""
        first = shape_of_column(columns[0]) if columns[0].shape or may_nest(columns[0].type or "") else None
        if first is None or self.matches_fields_by_name:
            return self.merge(columns)
        return self.merge([columns[0], *(with_names_of(first, column) for column in columns[1:])])

    def wider_integer(self, left: Type, right: Type) -> Type | None:
        if left.name in self.integers and right.name in self.integers:
            return Type(max(left.name, right.name, key=self.integers.index))
        return None

    def array(self, element: Result) -> str | None:
        return _bounded(self.array_form.format(element)) if element and self.array_form else None

    def map(self, key: Result, value: Result) -> str | None:
        return _bounded(self.map_form.format(key, value)) if key and value and self.map_form else None

    def struct(self, members: Sequence[Column]) -> str | None:
        types = [self.parse(member.type) for member in members]
        if not (self.struct_form and members and all(types)) or any(m.name.startswith("_col_") for m in members):
            return None
        outer, inner, quote = self.struct_form
        names = (m.name if m.name.isidentifier() else quote + m.name.replace(quote, quote * 2) + quote for m in members)
        return _bounded(outer.format(", ".join(map(inner.format, names, types))))


def spelled(result: Result) -> str | None:
    return None if result is None else str(result)


def _bounded(text: str) -> str | None:
    # `struct(s, s)` in CTE after CTE doubles the text each time.
    return text if len(text) <= _MAX_TYPE_LENGTH else None


@lru_cache(maxsize=4096)
def _parsed(rules: TypeRules, text: str) -> Type | None:
    size = _SIZE.search(text)
    name = " ".join(_SIZE.sub(" ", text, count=1).upper().split())
    if not re.fullmatch(r"[\w ]+", name) or name in ("ARRAY", "MAP", "ROW", "STRUCT", "NULLABLE", "LOWCARDINALITY"):
        return Type(text)
    name = rules.aliases.get(name, name)
    if name != rules.decimal:
        return Type(name)
    return Type(name, int(size[1]), int(size[2] or 0)) if size and size[1].isdigit() else rules.bare_decimal


def digits_of(value: int | Decimal) -> tuple[int, int]:
    """Returns the precision and scale that a literal needs."""
    _, digits, exponent = Decimal(value).as_tuple()
    return max(len(digits), -int(exponent)), -int(exponent)


def first(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.parse(arguments[0].type)


def last(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.parse(arguments[-1].type)


def common(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.common(arguments)


def chosen(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    """Types `CASE`, whose arguments are a test and a result in turns, and then perhaps a last result."""
    return rules.common([*arguments[1::2], *arguments[len(arguments) // 2 * 2 :]])


def after_first(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.common(arguments[1:])


def array_of_first(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.array(first(rules, arguments))


def array_of_last(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.array(last(rules, arguments))


def array_of_all(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return rules.array(rules.common(arguments))


def element(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    shape = shape_of_column(arguments[0])
    return type_in(rules, shape and shape.element)


def type_in(rules: TypeRules, shape: Shape | None) -> Type | None:
    return rules.parse(shape.type) if shape else None


def depending(results: Mapping[str, str], position: int = 0) -> Rule:
    """Returns the rule that looks up one argument's type in `results`, such as `{"DOUBLE": "INT BIGINT"}`.

    A result of "=" stands for the argument's own type.
    """
    by_argument = by_name(results)

    def rule(rules: TypeRules, arguments: Sequence[Column]) -> Result:
        given = rules.parse(arguments[position].type) if position < len(arguments) else None
        result = by_argument.get(given.name) if given else None
        return given if result == "=" else result

    return rule


def like(sign: str) -> Rule:
    """Returns the rule of a function that is typed as an operator is, as `try_divide(a, b)` is as `a / b`."""

    def rule(rules: TypeRules, arguments: Sequence[Column]) -> Result:
        left, right = rules.of(arguments[0]), rules.of(arguments[-1])
        return rules.operate(sign, left, right) if left and right else None

    return rule


def whole_number(arguments: Sequence[Column], position: int, default: int) -> int | None:
    """Returns an optional argument, such as the digits of ROUND, if it is absent or written out."""
    if position >= len(arguments):
        return default
    value = arguments[position].term.detail if arguments[position].term.operation is CONSTANT else None
    return value if type(value) is int else None


def date_part(column: Column) -> str:
    """Returns the lower-case unit that an argument names, as `'day'` or `day` does, or "" if it is computed."""
    detail = column.term.detail if column.term.operation is CONSTANT else None
    return detail.lower().removesuffix("s") if isinstance(detail, str) else ""


WHOLE_DAYS = frozenset("year y yy yyyy yr quarter q qtr month mm mon week w wk day d dd".split())
