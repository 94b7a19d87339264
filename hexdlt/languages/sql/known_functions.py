"""Recognizes the calls whose names resolve in a way of their own: aggregates, and those that take a date part."""

from collections.abc import Callable

from sqlglot import exp

from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.dialects import BIGQUERY, DATABRICKS, REDSHIFT, SNOWFLAKE, Rules
from hexdlt.languages.sql.functions.roles import AGGREGATES

_PART_FIRST_OF_THREE = frozenset(
    "dateadd date_add datediff date_diff datediff_big timeadd timediff timestampadd timestampdiff timestamp_add "
    "timestamp_diff timestampsub timestamp_sub date_sub datesub date_bucket".split()
)
_PART_FIRST = frozenset({"date_part", "datepart", "datename", "date_trunc", "datetrunc", "get_format", "date_bucket"})
_PART_SECOND_ON_SNOWFLAKE = frozenset({"trunc", "truncate", "last_day"})
_PART_POSITION_ON_BIGQUERY = {"last_day": 1, "normalize_and_casefold": 1} | {
    f"{kind}_{verb}": position
    for kind in ("date", "datetime", "time", "timestamp")
    for verb, position in (("trunc", 1), ("diff", 2))
}

TAKE_DATE_PARTS = _PART_FIRST_OF_THREE | _PART_FIRST | _PART_SECOND_ON_SNOWFLAKE | _PART_POSITION_ON_BIGQUERY.keys()


def is_aggregate(node: exp.Expr) -> bool:
    return node.name.lower() in AGGREGATES if type(node) is exp.Anonymous else isinstance(node, exp.AggFunc)


def date_part_at(
    name: str, arguments: list[exp.Expr], rules: Rules, is_column: Callable[[exp.Expr], bool]
) -> int | None:
    """Returns the position of a date part that looks like a column, such as `day` in `DATEADD(day, 1, x)`."""
    position = _date_part_position(name, len(arguments), rules)
    if position is None or position >= len(arguments):
        return None
    part = arguments[position]
    is_word = type(part) is exp.Column and not part.args.get("table") and type(part.this) is exp.Identifier
    if is_word and name in ("trunc", "truncate"):
        # TRUNC also truncates numbers, and then its second argument may be a real column: `TRUNC(price, digits)`.
        is_word = not is_column(part.this)
    # BigQuery's date part may also be a call: `WEEK(MONDAY)`.
    return position if is_word or call_name(part) == "week" else None


def _date_part_position(name: str, count: int, rules: Rules) -> int | None:
    if rules is BIGQUERY:
        return _PART_POSITION_ON_BIGQUERY.get(name)
    if rules is SNOWFLAKE and name in _PART_SECOND_ON_SNOWFLAKE:
        return 1
    if name in _PART_FIRST_OF_THREE and count >= 3:
        return 0 if rules.date_part_keywords else None
    # These dialects write the date part as a string, so a bare word in its place is a column.
    spells_strings = rules is DATABRICKS or (rules is REDSHIFT and name == "date_trunc")
    return 0 if name in _PART_FIRST and rules.date_part_keywords and not spells_strings else None
