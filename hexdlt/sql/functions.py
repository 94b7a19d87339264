"""What is known of functions by name: which aggregate, and which take a date part as a bare word."""

from sqlglot import exp

from hexdlt.sql.dialects import BIGQUERY, SNOWFLAKE, Rules

_AGGREGATES = frozenset(
    [name.lower() for cls in exp.ALL_FUNCTIONS if issubclass(cls, exp.AggFunc) for name in cls.sql_names()]
    + "list listagg string_agg collect_list collect_set arbitrary every mean product histogram json_agg jsonb_agg "
    "countif sumif avgif uniq uniqexact grouparray any argmax argmin approx_count_distinct approx_percentile "
    "percentile percentile_approx object_agg map_agg count_big count_star bool_and bool_or".split()
)

_DATE_PARTS = frozenset(
    "year years y yy yyy yyyy yr yrs quarter quarters q qq qtr qtrs month months m mm mon mons week weeks w wk "
    "ww wy woy weekofyear isoweek iso_week isowk isoww weekiso week_iso weekday dw dow dayofweek dayofweekiso "
    "isodow dow_iso dayofyear doy dy yearday day days d dd dayofmonth date datetime time hour hours h hh hr hrs "
    "minute minutes mi min mins n second seconds s ss sec secs millisecond milliseconds ms msec microsecond "
    "microseconds us usec mcs nanosecond nanoseconds ns nsec epoch epoch_second epoch_millisecond "
    "epoch_microsecond epoch_nanosecond isoyear yearofweek yearofweekiso decade decades century centuries "
    "millennium tz tzoffset timezone_hour timezone_minute timestamp".split()
)
_PART_FIRST_OF_THREE = frozenset(
    "dateadd date_add datediff date_diff datediff_big timeadd timediff timestampadd timestampdiff timestamp_add "
    "timestamp_diff timestampsub timestamp_sub date_sub datesub date_bucket".split()
)
_PART_FIRST = frozenset({"date_part", "datepart", "datename", "date_trunc", "datetrunc", "get_format", "date_bucket"})
_PART_SECOND_ON_SNOWFLAKE = frozenset({"trunc", "truncate", "last_day"})
_PART_POSITION_ON_BIGQUERY = {"last_day": 1} | {
    f"{kind}_{verb}": position
    for kind in ("date", "datetime", "time", "timestamp")
    for verb, position in (("trunc", 1), ("diff", 2))
}

TAKE_DATE_PARTS = _PART_FIRST_OF_THREE | _PART_FIRST | _PART_SECOND_ON_SNOWFLAKE | _PART_POSITION_ON_BIGQUERY.keys()


def is_aggregate(node: exp.Expr) -> bool:
    return node.name.lower() in _AGGREGATES if type(node) is exp.Anonymous else isinstance(node, exp.AggFunc)


def without_date_part(name: str, arguments: list[exp.Expr], rules: Rules) -> list[exp.Expr]:
    """The arguments of a call, less the one that only looks like a column: `day` in `DATEADD(day, 1, x)`."""
    if rules is BIGQUERY:
        position = _PART_POSITION_ON_BIGQUERY.get(name)
    elif rules is SNOWFLAKE and name in _PART_SECOND_ON_SNOWFLAKE:
        position = 1
    elif name in _PART_FIRST_OF_THREE and len(arguments) >= 3:
        position = 0 if rules.date_part_keywords else None
    else:
        # Databricks spells these parts as strings, so a bare word there is a column.
        position = 0 if name in _PART_FIRST and rules.date_part_keywords and rules.dialect != "databricks" else None
    if position is None or position >= len(arguments):
        return arguments
    part = arguments[position]
    # A call is BigQuery's WEEK(MONDAY).
    if part.name.lower() in _DATE_PARTS and not part.args.get("table"):
        return arguments[:position] + arguments[position + 1 :]
    return arguments
