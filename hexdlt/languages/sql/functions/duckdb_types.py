"""DuckDB's type rules, which dataframe SQL follows too. The tests check them against DuckDB."""

from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar

from hexdlt.languages.sql.functions import type_rules as rule
from hexdlt.languages.sql.functions.type_rules import Result, Type, TypeRules, by_name, depending, digits_of
from hexdlt.model.columns import Column

_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19, "HUGEINT": 38}
_BITS = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63, "HUGEINT": 127}
_NUMBERS = (*_DIGITS, "DECIMAL", "FLOAT", "DOUBLE")
_INTEGERS, _ANY_NUMBER = " ".join(_DIGITS), " ".join(_NUMBERS)
_TIMES = ("DATE", "TIMESTAMP", "TIMESTAMPTZ")
_MAX_PRECISION, _PRECISION_OF_64_BITS = 38, 18


def _as_decimal(number: Type) -> Type:
    return number if number.precision else Type("DECIMAL", _DIGITS[number.name])


def _fits(literal: Type, other: Type) -> bool:
    """Whether `literal` is a whole number that takes the type of the integer it meets: `tiny + 1` stays a TINYINT."""
    is_literal = type(literal.literal) is int and other.literal is None and other.name in _BITS
    return is_literal and -(2 ** _BITS[other.name]) <= literal.literal < 2 ** _BITS[other.name]


def _of_decimals(sign: str, left: Type, right: Type) -> Result:
    widest, scale = max(left.precision or 0, right.precision or 0), max(left.scale, right.scale)
    if sign == "*":
        precision, scale = (left.precision or 0) + (right.precision or 0), left.scale + right.scale
    else:
        precision = max(scale + max(left.digits, right.digits), widest) + (sign != "%")
    if scale > _MAX_PRECISION or (sign == "%" and precision > _MAX_PRECISION):
        return None
    if sign != "%" and widest <= _PRECISION_OF_64_BITS < precision:
        # DuckDB would rather check for overflow than leave its fast 64-bit form. For a sum, only some versions would.
        if sign != "*":
            return None
        precision = _PRECISION_OF_64_BITS if scale < _PRECISION_OF_64_BITS else precision
    return Type("DECIMAL", min(precision, _MAX_PRECISION), scale)


def _of_times(sign: str, left: Type, right: Type) -> Result:
    if sign == "+" and right.name in _TIMES:
        left, right = right, left
    if right.name == "INTERVAL" and left.name in (*_TIMES, "INTERVAL"):
        return "TIMESTAMP" if left.name == "DATE" else left.name
    if left.name == "DATE" and right.name in ("TINYINT", "SMALLINT", "INTEGER"):
        return "DATE"
    if sign == "-" and left.name in _TIMES and right.name in _TIMES:
        return "BIGINT" if left.name == right.name == "DATE" else "INTERVAL"
    return None


def _sum(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    given = rules.of(arguments[0])
    if given and given.precision:
        return Type("DECIMAL", _MAX_PRECISION, given.scale)
    return depending({"HUGEINT": f"{_INTEGERS} BOOLEAN", "DOUBLE": "FLOAT DOUBLE"})(rules, arguments)


def _round(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    given, places = rules.parse(arguments[0].type), rule.whole_number(arguments, 1, 0)
    if given is None or not given.precision:
        return given if given and given.name in _NUMBERS else None
    return None if places is None else given._replace(scale=max(min(given.scale, places), 0))


def _floor(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    given = rules.parse(arguments[0].type)
    if given and given.precision:
        return given._replace(scale=0)
    return depending({"=": "FLOAT DOUBLE", "DOUBLE": _INTEGERS})(rules, arguments) if arguments[0].inputs else None


def _concat(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    names = {given.name if (given := rules.of(argument)) else None for argument in arguments}
    return None if names.isdisjoint(("VARCHAR", *_NUMBERS)) or "BLOB" in names else "VARCHAR"


def _date_part(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    unit = rule.date_part(arguments[0])
    return ("DOUBLE" if unit in ("epoch", "julian") else "BIGINT") if unit else None


_FUNCTIONS: dict[str | rule.Rule, str] = {
    "BIGINT": (
        "approx_count_distinct array_length bit_length century count count_star date_diff date_sub datediff datesub "
        "day dayofmonth dayofweek dayofyear decade dense_rank grouping grouping_id hour instr isodow isoyear len "
        "length levenshtein microsecond millisecond minute month ntile octet_length position quarter rank row_number "
        "second strlen strpos week weekday weekofyear year yearweek"
    ),
    "BOOLEAN": (
        "array_contains bool_and bool_or contains ends_with isfinite isinf isnan json_valid list_contains prefix "
        "regexp_full_match regexp_matches starts_with suffix"
    ),
    "DATE": "current_date last_day make_date today",
    "DOUBLE": (
        "acos asin atan atan2 cbrt corr cos cot covar_pop covar_samp cume_dist degrees entropy epoch exp "
        "jaro_winkler_similarity kurtosis ln log log10 log2 percent_rank pi pow power product radians random "
        "regr_intercept regr_r2 regr_slope sin skewness sqrt stddev stddev_pop stddev_samp tan var_pop var_samp "
        "variance"
    ),
    "HUGEINT": "count_if countif",
    "INTEGER": "ascii ord unicode",
    "INTERVAL": "age to_days to_hours to_minutes to_months to_seconds to_years",
    "JSON": "json_object to_json",
    "TIMESTAMP": "make_timestamp",
    "TIMESTAMPTZ": "current_timestamp now to_timestamp",
    "TINYINT": "sign",
    "UBIGINT": "hash",
    "UUID": "gen_random_uuid uuid",
    "VARCHAR": (
        "array_to_string base64 chr concat_ws dayname format group_concat hex lcase left listagg lower lpad ltrim md5 "
        "monthname printf regexp_replace replace reverse right rpad rtrim sha1 sha256 split_part strftime string_agg "
        "strip_accents substr substring translate trim typeof ucase upper"
    ),
    "VARCHAR[]": "regexp_extract_all regexp_split_to_array split str_split string_split string_to_array",
    rule.first: (
        "any_value arbitrary array_distinct array_sort first first_value lag last last_value lead list_distinct "
        "list_filter list_reverse list_sort mode nth_value nullif"
    ),
    rule.common: "coalesce greatest ifnull least",
    rule.chosen: "case",
    rule.element: "element explode flatten list_extract list_max list_min unnest",
    rule.array_of_first: "array_agg list",
    rule.array_of_last: "array_transform list_transform",
    rule.array_of_all: "array list_value",
    depending({"=": _ANY_NUMBER}): "abs negative",
    depending({"DOUBLE": _ANY_NUMBER}): "avg mean",
    depending({"DOUBLE": _INTEGERS, "=": "FLOAT DOUBLE DECIMAL"}): "median",
    depending({"TIMESTAMP": "DATE TIMESTAMP", "=": "TIMESTAMPTZ"}, 1): "date_trunc datetrunc",
    depending({"=": "DATE TIMESTAMP TIMESTAMPTZ"}, 1): "time_bucket",
    depending({"VARCHAR": "VARCHAR"}): "repeat",
    depending({"VARCHAR": "VARCHAR"}, 1): "json_extract_scalar json_extract_string",
    depending({"JSON": "VARCHAR"}, 1): "json_extract",
    _sum: "sum",
    _round: "round",
    _floor: "ceil ceiling floor",
    _concat: "concat",
    _date_part: "date_part datepart extract",
    # With a count, `max(x, 3)` gives a list.
    (lambda rules, arguments: rule.first(rules, arguments) if len(arguments) == 1 else None): "max min",
    (lambda rules, arguments: rule.first(rules, arguments) if len(arguments) == 2 else None): "max_by min_by",
    (lambda rules, arguments: None if rule.whole_number(arguments, 2, 0) is None else "VARCHAR"): "regexp_extract",
}


class DuckDbTypes(TypeRules):
    # Dataframe SQL reads the results of every warehouse, so their names are here too.
    aliases: ClassVar = by_name(
        {
            "BIGINT": "INT8 INT64 LONG",
            "BOOLEAN": "BOOL",
            "DECIMAL": "NUMERIC NUMBER",
            "DOUBLE": "FLOAT8 FLOAT64",
            "FLOAT": "FLOAT4 REAL FLOAT32",
            "HUGEINT": "INT128",
            "INTEGER": "INT INT4 INT32",
            "SMALLINT": "INT2 INT16 SHORT",
            "TIMESTAMP": "DATETIME TIMESTAMP_NTZ TIMESTAMPNTZ",
            "VARCHAR": "BPCHAR CHAR NVARCHAR STRING TEXT",
        }
    ) | {
        "CHARACTER VARYING": "VARCHAR",
        "DOUBLE PRECISION": "DOUBLE",
        "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ",
        "TIMESTAMP WITHOUT TIME ZONE": "TIMESTAMP",
    }
    functions = by_name(_FUNCTIONS)
    integers = tuple(_DIGITS)
    matches_fields_by_name = True
    boolean, string = "BOOLEAN", "VARCHAR"
    array_form, map_form, struct_form = "{}[]", "MAP({}, {})", ("STRUCT({})", "{} {}", '"')

    def number(self, value: int | Decimal | float) -> Result:
        if isinstance(value, int):
            return next((name for name in ("INTEGER", "BIGINT") if abs(value) < 2 ** _BITS[name]), None)
        if isinstance(value, float):
            return "DOUBLE"
        # The zero of `0.5` counts as a digit.
        precision, scale = digits_of(value)
        return Type("DECIMAL", max(precision, scale + 1), scale) if precision < _MAX_PRECISION else None

    def interval(self, unit: str) -> str | None:
        return "INTERVAL"

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        names = {left.name, right.name}
        if not names.issubset(_NUMBERS):
            return _of_times(sign, left, right) if sign in "+-" else None
        if "DOUBLE" in names or "FLOAT" in names:
            return "DOUBLE" if "DOUBLE" in names else "FLOAT"
        if sign == "/" or (sign == "div" and "DECIMAL" in names):
            return "DOUBLE"
        return (
            _of_decimals(sign, _as_decimal(left), _as_decimal(right)) if "DECIMAL" in names else self.wider(left, right)
        )

    def wider(self, left: Type, right: Type) -> Type | None:
        names = {left.name, right.name}
        if len(names) == 1 and "DECIMAL" not in names:
            return Type(left.name)
        if names.issubset(_TIMES):
            return Type(max(names, key=_TIMES.index))
        if not names.issubset(_NUMBERS):
            return None
        if "DOUBLE" in names or "FLOAT" in names:
            return Type("DOUBLE" if "DOUBLE" in names else "FLOAT")
        if "DECIMAL" not in names:
            fitted = right if _fits(left, right) else left if _fits(right, left) else None
            return fitted or self.wider_integer(left, right)
        left, right = _as_decimal(left), _as_decimal(right)
        digits, scale = max(left.digits, right.digits), max(left.scale, right.scale)
        return Type("DECIMAL", digits + scale, scale) if digits + scale <= _MAX_PRECISION else None
