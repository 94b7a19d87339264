"""The type rules of the warehouses that the tests cannot run, as far as their manuals settle them."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import ClassVar

from sqlglot import exp

from hexdlt.languages.sql.functions import type_rules as rule
from hexdlt.languages.sql.functions.type_rules import Result, Type, TypeRules, by_name, depending, digits_of
from hexdlt.languages.sql.tokens import dialect_of
from hexdlt.model.columns import Column

_PICK_A_ROW = "any_value first_value last_value max max_by min min_by nth_value"
_EVERYWHERE: dict[str | rule.Rule, str] = {rule.chosen: "case", rule.common: "coalesce ifnull", rule.first: _PICK_A_ROW}


@cache
def _fixed_by_sqlglot(name: str, dialect: str) -> exp.DType | None:
    """Returns the type that sqlglot knows a function to give, whatever its arguments."""
    known = dialect_of(dialect)
    function = getattr(known.parser_class.FUNCTIONS.get(name.upper()), "__self__", None)
    kind = known.EXPRESSION_METADATA.get(function, {}).get("returns") if isinstance(function, type) else None
    return kind if isinstance(kind, exp.DType) else None


class _WithSqlglot(TypeRules):
    """An engine whose functions sqlglot has typed one by one. Its answer is taken for the types in `trusted`."""

    dialect: ClassVar[str]
    trusted: ClassVar[dict[exp.DType | None, str]]

    def call(self, name: str, arguments: Sequence[Column]) -> str | None:
        if name in self.functions:
            return super().call(name, arguments)
        return self.trusted.get(_fixed_by_sqlglot(name, self.dialect))


def _number(digits: int, scale: int) -> Type:
    return Type("NUMBER", min(digits + scale, 38), scale)


def _snowflake_sum(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    given = rules.of(arguments[0])
    return _number(given.digits + 12, given.scale) if given and given.precision else _IF_FLOAT(rules, arguments)


def _snowflake_date_add(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    given, unit = rules.parse(arguments[-1].type), rule.date_part(arguments[0])
    if given and given.name == "DATE":
        return "DATE" if unit in rule.WHOLE_DAYS else "TIMESTAMP_NTZ" if unit in ("hour", "minute", "second") else None
    return given if given and given.name.startswith("TIME") else None


_IF_FLOAT = depending({"=": "FLOAT"})
_SNOWFLAKE_TIMES = "DATE TIMESTAMP TIMESTAMP_LTZ TIMESTAMP_NTZ TIMESTAMP_TZ"


class SnowflakeTypes(_WithSqlglot):
    dialect = "snowflake"
    trusted: ClassVar = {exp.DType.BOOLEAN: "BOOLEAN", exp.DType.VARCHAR: "VARCHAR", exp.DType.DATE: "DATE"}
    aliases: ClassVar = by_name(
        {
            "FLOAT": "DOUBLE FLOAT4 FLOAT8 REAL",
            "NUMBER": "BIGINT BYTEINT DECIMAL INT INTEGER NUMERIC SMALLINT TINYINT",
            "TIMESTAMP_LTZ": "TIMESTAMPLTZ",
            "TIMESTAMP_NTZ": "DATETIME TIMESTAMPNTZ",
            "TIMESTAMP_TZ": "TIMESTAMPTZ",
            "VARCHAR": "CHAR NVARCHAR STRING TEXT",
        }
    ) | {"DOUBLE PRECISION": "FLOAT"}
    functions = by_name(_EVERYWHERE) | by_name(
        {
            "ARRAY": "array array_agg array_construct split",
            "DATE": "current_date date to_date try_to_date",
            "FLOAT": "corr cume_dist exp ln log percent_rank pow power sqrt stddev stddev_pop stddev_samp",
            "NUMBER(18, 0)": "count dense_rank len length rank row_number",
            "OBJECT": "object_agg object_construct",
            "TIMESTAMP_LTZ": "current_timestamp",
            "VARCHAR": "listagg lower md5 sha1 sha2 to_char to_varchar trim upper",
            "VARIANT": "get_path json_extract parse_json to_variant try_parse_json",
            rule.common: "greatest least nvl",
            rule.after_first: "nvl2",
            rule.first: "lag lead nullif",
            depending({"=": "FLOAT NUMBER"}): "abs negative",
            depending({"=": "VARCHAR BINARY"}): "concat left right substr substring",
            depending({"=": _SNOWFLAKE_TIMES}, 1): "date_trunc",
            _IF_FLOAT: "avg ceil floor median round",
            _snowflake_sum: "sum",
            _snowflake_date_add: "dateadd timeadd timestampadd",
        }
    )
    boolean, string, decimal, bare_decimal = "BOOLEAN", "VARCHAR", "NUMBER", Type("NUMBER", 38)

    def number(self, value: int | Decimal | float) -> Result:
        if isinstance(value, float):
            return None
        precision, scale = digits_of(value if isinstance(value, int) else value.normalize())
        return _number(max(precision - scale, 1), max(scale, 0))

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        names = {left.name, right.name}
        if names == {"DATE", "NUMBER"} and sign in "+-":
            return "DATE"
        if names != {"NUMBER"}:
            return "FLOAT" if names <= {"NUMBER", "FLOAT"} else None
        scale = max(left.scale, right.scale)
        if sign == "*":
            return _number(left.digits + right.digits, min(left.scale + right.scale, max(scale, 12)))
        if sign == "/":
            return _number(left.digits + right.scale, max(left.scale, min(left.scale + 6, 12)))
        return _number(max(left.digits, right.digits) + 1, scale) if sign in "+-" else None

    def wider(self, left: Type, right: Type) -> Type | None:
        names = {left.name, right.name}
        if names == {"NUMBER"}:
            return _number(max(left.digits, right.digits), max(left.scale, right.scale))
        return Type("FLOAT") if names == {"NUMBER", "FLOAT"} else Type(left.name) if len(names) == 1 else None


_BIGQUERY_NUMBERS = ("INT64", "NUMERIC", "BIGNUMERIC", "FLOAT64")
_FLOAT_FOR_INTEGERS = depending({"FLOAT64": "INT64 FLOAT64", "=": "NUMERIC BIGNUMERIC"})


def _bigquery_extract(rules: TypeRules, arguments: Sequence[Column]) -> Result:
    unit = rule.date_part(arguments[0])
    return unit.upper() if unit in ("date", "datetime", "time") else "INT64"


class BigQueryTypes(_WithSqlglot):
    dialect = "bigquery"
    trusted: ClassVar = {exp.DType.BOOLEAN: "BOOL", exp.DType.BIGINT: "INT64", exp.DType.DATE: "DATE"}
    aliases: ClassVar = by_name(
        {
            "BIGNUMERIC": "BIGDECIMAL",
            "BOOL": "BOOLEAN",
            "FLOAT64": "DOUBLE FLOAT",
            "INT64": "BIGINT BYTEINT INT INTEGER SMALLINT TINYINT",
            "NUMERIC": "DECIMAL",
        }
    )
    functions = by_name(_EVERYWHERE) | by_name(
        {
            "BYTES": "md5 sha1 sha256 sha512",
            "DATE": "current_date date date_from_unix_date last_day parse_date",
            "DATETIME": "current_datetime datetime parse_datetime",
            "FLOAT64": "corr cume_dist percent_rank rand stddev stddev_pop stddev_samp var_pop var_samp variance",
            "INT64": (
                "approx_count_distinct array_length count countif date_diff datetime_diff dense_rank "
                "farm_fingerprint length ntile rank row_number strpos timestamp_diff unix_date unix_seconds"
            ),
            "STRING": (
                "format format_date format_datetime format_timestamp generate_uuid initcap json_extract_scalar "
                "json_value to_base64 to_hex to_json_string"
            ),
            "TIMESTAMP": "current_timestamp parse_timestamp timestamp timestamp_micros timestamp_millis "
            "timestamp_seconds",
            rule.common: "greatest least nullif",
            rule.first: "abs lag lead negative sum",
            rule.element: "element",
            rule.array_of_first: "array_agg",
            rule.array_of_all: "array",
            depending({"=": "STRING BYTES"}): (
                "concat left lower lpad ltrim regexp_extract regexp_replace replace right rpad rtrim string_agg "
                "substr substring trim upper"
            ),
            depending({"=": "DATE DATETIME TIMESTAMP"}): (
                "date_add date_sub date_trunc datetime_add datetime_sub datetime_trunc timestamp_add timestamp_sub "
                "timestamp_trunc"
            ),
            depending({"ARRAY<STRING>": "STRING"}): "split",
            _FLOAT_FOR_INTEGERS: "avg ceil ceiling exp floor ln round sqrt trunc",
            rule.like("/"): "safe_divide",
            rule.like("*"): "div mod safe_multiply",
            _bigquery_extract: "extract",
        }
    )
    boolean, string, decimal = "BOOL", "STRING", ""
    array_form, struct_form = "ARRAY<{}>", ("STRUCT<{}>", "{} {}", "`")

    def number(self, value: int | Decimal | float) -> Result:
        return "INT64" if isinstance(value, int) else "FLOAT64"

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        if {left.name, right.name} == {"DATE", "INT64"} and sign in "+-":
            return "DATE"
        found = self.wider(left, right) if left.name in _BIGQUERY_NUMBERS else None
        return "FLOAT64" if found and found.name == "INT64" and sign == "/" else found

    def wider(self, left: Type, right: Type) -> Type | None:
        if left.name not in _BIGQUERY_NUMBERS or right.name not in _BIGQUERY_NUMBERS:
            return Type(left.name) if left.name == right.name else None
        # A literal such as 1.5 is a FLOAT64, but beside a NUMERIC it is read as one.
        exact = [one for one in (left, right) if one.name.endswith("NUMERIC")]
        kept = [one.name for one in (left, right) if one in exact or not exact or one.literal is None]
        return Type(max(kept, key=_BIGQUERY_NUMBERS.index))


class _IntegersAndDoubles(TypeRules):
    """An engine whose integers widen as usual. How it sizes decimals is not modelled."""

    double: ClassVar[str] = "DOUBLE"

    def number(self, value: int | Decimal | float) -> Result:
        return self.integers[-2] if isinstance(value, int) and abs(value) < 2**31 else None

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        return self.wider(left, right) if left.name in (*self.integers, self.double, self.decimal) else None

    def wider(self, left: Type, right: Type) -> Type | None:
        names = {left.name, right.name}
        if self.double in names and names <= {*self.integers, self.double, self.decimal}:
            return Type(self.double)
        return Type(left.name) if names == {self.string} else self.wider_integer(left, right)


_INTEGERS = "TINYINT SMALLINT INT INTEGER BIGINT"


class TrinoTypes(_IntegersAndDoubles):
    aliases: ClassVar = {"INT": "INTEGER", "STRING": "VARCHAR"}
    functions = by_name(_EVERYWHERE) | by_name(
        {
            "BIGINT": (
                "approx_distinct cardinality count count_if date_diff day dense_rank extract hour length minute month "
                "ntile quarter rank row_number strpos week year"
            ),
            "BOOLEAN": "bool_and bool_or contains regexp_like starts_with",
            "DATE": "current_date date from_iso8601_date",
            "DOUBLE": "cume_dist exp ln percent_rank pow power sqrt stddev to_unixtime variance",
            "VARBINARY": "md5 sha1 sha256 sha512 to_utf8 xxhash64",
            "VARCHAR": (
                "array_join date_format format json_extract_scalar lower regexp_extract regexp_replace replace "
                "split_part to_hex trim upper"
            ),
            rule.first: "abs arbitrary lag lead negative nullif",
            rule.element: "element element_at",
            depending({"BIGINT": _INTEGERS, "=": "DOUBLE REAL"}): "sum",
            depending({"DOUBLE": f"{_INTEGERS} DOUBLE", "=": "REAL"}): "avg",
            depending({"=": f"{_INTEGERS} DOUBLE REAL"}): "ceil ceiling floor round",
            depending({"=": "VARCHAR VARBINARY"}): "concat substr substring",
            depending({"=": "DATE TIMESTAMP"}, 1): "date_trunc",
            depending({"=": "DATE TIMESTAMP"}, 2): "date_add",
        }
    )
    integers = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
    boolean, string = "BOOLEAN", "VARCHAR"


class SqlServerTypes(_IntegersAndDoubles):
    aliases: ClassVar = {"INTEGER": "INT", "NUMERIC": "DECIMAL"}
    functions = by_name(_EVERYWHERE) | by_name(
        {
            "BIGINT": "count_big datediff_big dense_rank ntile rank row_number",
            "DATETIME": "current_timestamp getdate getutcdate",
            "FLOAT": "cume_dist exp log percent_rank sqrt stdev stdevp var varp",
            "INT": "count datediff datepart day month year",
            rule.first: "isnull lag lead nullif",
            depending({"INT": "TINYINT SMALLINT INT", "=": "BIGINT", "FLOAT": "FLOAT REAL"}): "avg sum",
            depending({"=": "DATE DATETIME DATETIME2"}, 2): "dateadd",
        }
    )
    integers, double = ("TINYINT", "SMALLINT", "INT", "BIGINT"), "FLOAT"


class MySqlTypes(TypeRules):
    """MySQL sizes most results by their arguments' display widths and signs, which catalogs leave out."""

    functions = by_name(
        {
            "BIGINT": "count",
            "DATE": "curdate current_date date last_day",
            "DATETIME": "current_timestamp now",
            "DOUBLE": "exp ln log pow power sqrt",
            rule.first: "max min",
            depending({"DOUBLE": "DOUBLE FLOAT"}): "avg sum",
        }
    )

    def operate(self, sign: str, left: Type, right: Type) -> Result:
        return "DOUBLE" if sign != "div" and left.name == right.name == "DOUBLE" else None


class ClickHouseTypes(TypeRules):
    """In ClickHouse `Nullable` is part of a type and spreads through functions, so few results have one type."""

    functions = by_name({"UInt64": "count countif dense_rank rank row_number", "Date": "today", "DateTime": "now"})
