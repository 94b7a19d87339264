"""PostgreSQL's type rules, which `make test-services` checks against PostgreSQL, and the part that Redshift shares."""

from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar

from hexdlt.languages.sql.functions import type_rules as rule
from hexdlt.languages.sql.functions.type_rules import Result, Type, TypeRules, by_name, depending
from hexdlt.model.columns import Column

_DOUBLE = "DOUBLE PRECISION"
_INTEGERS = ("SMALLINT", "INTEGER", "BIGINT")
_NUMBERS = (*_INTEGERS, "NUMERIC", "REAL", _DOUBLE)
_CHOICES = ("array", "coalesce", "greatest", "least", "nullif")
_TIMES = ("DATE", "TIMESTAMP", "TIMESTAMPTZ")


def _by_number(*results: str | None) -> rule.Rule:
    """Returns the rule of a function that gives, for each of `_NUMBERS` in turn, one of `results`."""
    by_argument = dict(zip(_NUMBERS, results, strict=True))
    return lambda rules, arguments: by_argument.get(given.name) if (given := rules.of(arguments[0])) else None


def _plain(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    """A function's result has no precision, and text of any kind becomes TEXT."""
    given = rules.of(arguments[0])
    return given and ("TEXT" if given.name == "VARCHAR" else given.name)


def _round(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    return "NUMERIC" if len(arguments) > 1 else _DOUBLE_UNLESS_NUMERIC(rules, arguments)


def _joined(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    names = {given.name if (given := rules.of(argument)) else None for argument in arguments}
    return "TEXT" if names <= {"TEXT", "VARCHAR", *_NUMBERS, *_TIMES} else None


def _power(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    names = {given.name if (given := rules.of(argument)) else None for argument in arguments}
    is_exact = "NUMERIC" in names and names.isdisjoint(("REAL", _DOUBLE))
    return ("NUMERIC" if is_exact else _DOUBLE) if names.issubset(_NUMBERS) else None


_DOUBLE_UNLESS_NUMERIC = _by_number(_DOUBLE, _DOUBLE, _DOUBLE, "NUMERIC", _DOUBLE, _DOUBLE)
_SHARED: dict[str | rule.Rule, str] = {
    "BIGINT": "count dense_rank rank row_number",
    "BOOLEAN": "bool_and bool_or every",
    "DATE": "current_date to_date",
    "INTEGER": "ascii char_length length octet_length position strpos",
    _DOUBLE: "cume_dist percent_rank random",
    rule.chosen: "case",
    rule.common: "coalesce greatest least",
}
_FUNCTIONS: dict[str | rule.Rule, str] = {
    "DATE": "make_date",
    "INTEGER": "array_length cardinality ntile",
    "INTERVAL": "age",
    "JSON": "json_agg json_build_object to_json",
    "JSONB": "jsonb_agg jsonb_build_object to_jsonb",
    "TEXT": (
        "concat_ws format initcap json_extract_path_text json_extract_scalar jsonb_extract_path_text left lpad md5 "
        "regexp_replace repeat replace right rpad split_part to_char translate"
    ),
    "TIMESTAMPTZ": "current_timestamp now to_timestamp",
    # DATE_PART gives this too, but parses as EXTRACT, which does not.
    _DOUBLE: "corr covar_pop covar_samp pi",
    "TEXT[]": "regexp_split_to_array string_to_array",
    _power: "pow power",
    rule.array_of_all: "array",
    _plain: "max min",
    _round: "round trunc",
    _joined: "concat",
    _DOUBLE_UNLESS_NUMERIC: "ceil ceiling exp floor ln sign sqrt",
    _by_number("BIGINT", "BIGINT", "NUMERIC", "NUMERIC", "REAL", _DOUBLE): "sum",
    _by_number(*["NUMERIC"] * 4, _DOUBLE, _DOUBLE): "avg stddev stddev_pop stddev_samp var_pop var_samp variance",
    _by_number(*_NUMBERS): "abs negative",
    depending({"TEXT": "TEXT VARCHAR"}): "btrim lower ltrim rtrim string_agg substr substring trim upper",
    depending({"=": "TIMESTAMP TIMESTAMPTZ INTERVAL", "TIMESTAMPTZ": "DATE"}, 1): "date_trunc",
    depending({"=": "JSON JSONB"}): "json_extract",
    rule.first: "first_value last_value nth_value",
    (lambda rules, arguments: rule.first(rules, arguments) if len(arguments) < 3 else None): "lag lead",
    rule.array_of_first: "array_agg",
    rule.element: "element unnest",
}


class PostgresTypes(TypeRules):
    aliases: ClassVar = by_name(
        {
            "BIGINT": "INT8 BIGSERIAL",
            "BOOLEAN": "BOOL",
            "INTEGER": "INT INT4 SERIAL",
            "NUMERIC": "DECIMAL",
            "REAL": "FLOAT4",
            "SMALLINT": "INT2",
            _DOUBLE: "DOUBLE FLOAT FLOAT8",
        }
    ) | {
        "CHARACTER VARYING": "VARCHAR",
        "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ",
        "TIMESTAMP WITHOUT TIME ZONE": "TIMESTAMP",
    }
    functions = by_name(_SHARED) | by_name(_FUNCTIONS)
    integers = _INTEGERS
    boolean, string = "BOOLEAN", "TEXT"
    array_form: ClassVar[str | None] = "{}[]"
    # No type is a decimal with digits to count, since a computed NUMERIC has any number of them.
    decimal = ""

    def number(self, value: int | Decimal | float) -> Result:
        if isinstance(value, int) and abs(value) < 2**63:
            return "INTEGER" if abs(value) < 2**31 else "BIGINT"
        return "NUMERIC"

    def call(self, name: str, arguments: Sequence[Column]) -> str | None:
        """A choice between values of just one type keeps that type's size."""
        has_else = name == "case" and len(arguments) % 2
        chosen = [*arguments[1::2], arguments[-1]] if has_else else arguments if name in _CHOICES else ()
        if len({column.type for column in chosen}) == 1:
            return self.array(chosen[0].type) if name == "array" else chosen[0].type
        return super().call(name, arguments)

    def interval(self, unit: str) -> str | None:
        return "INTERVAL"

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        if left.name in _NUMBERS and right.name in _NUMBERS:
            is_mixed_real = left.name != right.name and "REAL" in (left.name, right.name)
            return _DOUBLE if is_mixed_real else self.wider(left, right)
        if sign in "+-" and left.name in _TIMES and right.name == "INTERVAL":
            return "TIMESTAMP" if left.name == "DATE" else left.name
        if sign in "+-" and left.name == "DATE" and right.name in ("SMALLINT", "INTEGER"):
            return "DATE"
        if sign == "-" and left.name in _TIMES and right.name in _TIMES:
            return "INTEGER" if left.name == right.name == "DATE" else "INTERVAL"
        return None

    def wider(self, left: Type, right: Type) -> Type | None:
        if isinstance(left.literal, str) != isinstance(right.literal, str):
            # A quoted literal takes the type of what it meets.
            return right if isinstance(left.literal, str) else left
        for family in (_NUMBERS, _TIMES, (left.name,)):
            if left.name in family and right.name in family:
                return Type(max(left.name, right.name, key=family.index))
        return None


class RedshiftTypes(PostgresTypes):
    """Redshift sizes its decimals by rules of its own, so only those that it declares are known."""

    functions = by_name(_SHARED) | by_name(
        {
            "BIGINT": "datediff ntile",
            "INTEGER": "len",
            "TIMESTAMP": "getdate",
            "VARCHAR": "json_extract_path_text listagg md5 regexp_replace regexp_substr split_part to_char",
            rule.common: "nvl",
            rule.first: "any_value first_value lag last_value lead max min",
            depending({"VARCHAR": "VARCHAR"}): "initcap left lower replace right substring trim upper",
            _by_number("BIGINT", "BIGINT", "BIGINT", None, _DOUBLE, _DOUBLE): "avg sum",
        }
    )
    string, array_form, decimal = "VARCHAR", None, "NUMERIC"

    def number(self, value: int | Decimal | float) -> Result:
        return super().number(value) if isinstance(value, int) and abs(value) < 2**63 else None

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        return None if "REAL" in (left.name, right.name) else super().operate(sign, left, right)

    def wider(self, left: Type, right: Type) -> Type | None:
        found = super().wider(left, right)
        return None if found and found.name == "NUMERIC" else found
