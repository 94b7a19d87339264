"""Generates queries over columns of many types, for an engine to say what type each result has.

A template's `{n}`, `{s}`, `{d}`, `{t}` and `{b}` are filled with a number, a text, a date, a time and a truth value:
a column, a literal or another template. `{i}` is an integer column. The engine refuses some of the results.
"""

import random
import re
from dataclasses import dataclass

_SLOT = re.compile(r"\{([nsdtbi])\}")

_COLUMNS = {
    "n": {
        "small": "SMALLINT",
        "whole": "INT",
        "big": "BIGINT",
        "single": "REAL",
        "wide": "DOUBLE",
        "price": "DECIMAL(8,2)",
        "rate": "DECIMAL(12,6)",
        "huge": "DECIMAL(30,4)",
    },
    "s": {"word": "TEXT"},
    "d": {"born": "DATE"},
    "t": {"seen": "TIMESTAMP"},
    "b": {"flag": "BOOLEAN"},
}
_LITERALS = {
    "n": "2|100|0.5|1.25|3000000000",
    "s": "'a'",
    "d": "DATE '2026-01-31'",
    "t": "TIMESTAMP '2026-01-31 08:00:00'",
    "b": "TRUE",
}
_ALIKE = """COALESCE({x}, {x})|CASE WHEN {b} THEN {x} ELSE {x} END|CASE WHEN {b} THEN {x} END
    |NULLIF({x}, {x})|GREATEST({x}, {x})"""
_ROWS = {
    "n": """({n} + {n})|({n} - {n})|({n} * {n})|({n} / {n})|({i} % {i})|(- {n})|ABS({n})|ROUND({n})
        |ROUND({n}, 1)|FLOOR({n})
        |CEIL({n})|SIGN({n})|SQRT({n})|POWER({n}, 2)|LN({n})|LENGTH({s})|CAST({n} AS BIGINT)|CAST({s} AS DECIMAL(10, 3))
        |EXTRACT(YEAR FROM {d})|EXTRACT(HOUR FROM {t})|POSITION({s} IN {s})|CAST({b} AS INT)""",
    "s": """UPPER({s})|TRIM({s})|({s} || {s})|CONCAT({s}, {n})|SUBSTRING({s}, 1, 2)|REPLACE({s}, 'a', 'b')|MD5({s})
        |LPAD({s}, 4, '0')|SPLIT_PART({s}, '-', 1)|REGEXP_REPLACE({s}, 'a', 'b')|LEFT({s}, 1)
        |CONCAT_WS('-', {s}, {s})""",
    "d": "CAST({t} AS DATE)|({d} + 1)|CURRENT_DATE",
    "t": "DATE_TRUNC('month', {t})|({t} + INTERVAL '1' DAY)|CAST({d} AS TIMESTAMP)",
    "b": "({n} > {n})|({s} LIKE 'a%')|({b} AND {b})|(NOT {b})|({d} IS NULL)|({n} IN (1, 2))|({n} BETWEEN 1 AND 2)",
}
_TOTALS = """SUM({n})|AVG({n})|MIN({n})|MAX({s})|MAX({d})|MIN({t})|COUNT(*)|COUNT(DISTINCT {s})|STDDEV({n})|VAR_POP({n})
    |SUM({n}) / COUNT(*)|SUM({n}) / SUM({n})|ROUND(AVG({n}), 2)|BOOL_OR({b})|CORR({n}, {n})|ARRAY_AGG({n})
    |SUM({n}) FILTER (WHERE {b})|100.0 * COUNT({s}) / COUNT(*)"""
_WINDOWS = "ROW_NUMBER()|RANK()|NTILE(4)|PERCENT_RANK()|LAG({n})|LEAD({s})|FIRST_VALUE({d})|SUM({n})|AVG({n})|COUNT(*)"


@dataclass
class Engine:
    spelling: dict
    """The engine's names for those of the columns' types that it spells otherwise."""
    rows: dict
    """Its own templates, by the kind of value that they give."""
    last: str
    """Its own templates whose results nothing else reads."""
    totals: str

    @property
    def table(self):
        return {name: self.spelling.get(kind, kind) for some in _COLUMNS.values() for name, kind in some.items()}


DUCKDB = Engine(
    {"TEXT": "VARCHAR"},
    {
        "n": """({n} // {n})|YEAR({d})|DATE_DIFF('day', {d}, {d})|({d} - {d})|EPOCH({t})|IF({b}, {n}, {n})
            |[{n}][1]|TRY_CAST({s} AS INT)""",
        "s": "STRFTIME({d}, '%Y')|CAST({n} AS VARCHAR)|({s} ->> '$.a')|STRUCT_PACK(a := {s}, b := {n}).a|SHA256({s})",
        "d": "LAST_DAY({d})|MAKE_DATE(2026, 1, 1)",
        "t": "({d} + INTERVAL 1 MONTH)|STRPTIME({s}, '%Y')",
    },
    "[{n}, {n}]|STRUCT_PACK(a := {n}, b := {s})|STRING_SPLIT({s}, ',')|({t} - {t})|DATE_TRUNC('month', {d})|NOW()",
    "MEDIAN({n})|COUNT_IF({b})|STRING_AGG({s}, ',')|ARG_MAX({s}, {n})|QUANTILE_CONT({n}, 0.5)|ANY_VALUE({d})|MODE({s})",
)
POSTGRES = Engine(
    {"DOUBLE": "DOUBLE PRECISION"},
    {
        "n": "({d} - {d})|DATE_PART('year', {d})|TRUNC({n})|({n})::numeric",
        "s": "TO_CHAR({d}, 'YYYY')|CAST({n} AS TEXT)|INITCAP({s})|(({s})::jsonb ->> 'a')",
        "d": "TO_DATE({s}, 'YYYY')",
        "t": "({d} + INTERVAL '1 month')",
    },
    "ARRAY[{n}, {n}]|({t} - {t})|DATE_TRUNC('month', {d})|NOW()|AGE({t}, {t})|STRING_TO_ARRAY({s}, ',')",
    "STRING_AGG({s}, ',')|PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {n})|JSONB_AGG({n})",
)
SPARK = Engine(
    {"TEXT": "STRING", "REAL": "FLOAT"},
    {
        "n": """({i} DIV {i})|YEAR({d})|DATEDIFF({d}, {d})|UNIX_TIMESTAMP({t})|IF({b}, {n}, {n})
            |ARRAY({n})[0]|NVL({n}, {n})
            |MONTHS_BETWEEN({d}, {d})|TRY_DIVIDE({n}, {n})|SIZE(ARRAY({s}))
            |FROM_JSON({s}, 'a BIGINT, b STRING').a|BROUND({n}, 1)""",
        "s": """DATE_FORMAT({d}, 'y')|CAST({n} AS STRING)|SHA2({s}, 256)|GET_JSON_OBJECT({s}, '$.a')
            |NAMED_STRUCT('a', {s}).a""",
        "d": "TO_DATE({s})|DATE_ADD({d}, 1)|ADD_MONTHS({d}, 1)|TRUNC({d}, 'MM')|LAST_DAY({t})",
        "t": "TO_TIMESTAMP({s})|DATE_TRUNC('month', {d})|CURRENT_TIMESTAMP()|FROM_UTC_TIMESTAMP({t}, 'CET')",
    },
    """ARRAY({n}, {n})|NAMED_STRUCT('a', {n}, 'b', {s})|SPLIT({s}, ',')|MAP({s}, {n})|({t} - {t})
        |({d} + INTERVAL '1' DAY)
        |FROM_JSON({s}, 'a ARRAY<INT>, b STRUCT<c: DATE>')|EXPLODE(ARRAY({n}))""",
    """MEDIAN({n})|COUNT_IF({b})|COLLECT_SET({s})|MAX_BY({s}, {n})|PERCENTILE_APPROX({n}, 0.5)|FIRST({d})
        |APPROX_COUNT_DISTINCT({s})""",
)


class TypedQuery:
    """`sql` selects one column, `result`, from the table `facts`."""

    def __init__(self, seed, engine):
        self._random, self._engine = random.Random(seed), engine
        self._columns = {kind: list(columns) for kind, columns in _COLUMNS.items()}
        kind = self._random.choice("nnnnsdtb")
        form = self._random.choice(["row", "row", "total", "window", "last", "union", "chain"])
        source = "facts"
        if form == "chain":
            source = f"(SELECT *, {self._value('n', 2)} AS made FROM facts) AS inner_query"
            self._columns["n"] = ["made", "made", "price"]
        value = {
            "total": lambda: self._filled(self._one(_TOTALS, engine.totals), 1),
            "window": lambda: self._filled(self._one(_WINDOWS), 1) + " OVER (PARTITION BY word ORDER BY whole)",
            "last": lambda: self._filled(self._one(engine.last), 1),
        }.get(form, lambda: self._template(kind, 2))()
        self.sql = f"SELECT {value} AS result FROM {source}"
        if form == "union":
            self.sql += f" UNION ALL SELECT {self._value(kind, 1)} FROM facts"

    def _one(self, *lists):
        return self._random.choice([one for text in lists for one in re.split(r"\s*(?<!\|)\|(?!\|)", text) if one])

    def _template(self, kind, depth):
        templates = (_ROWS[kind], self._engine.rows.get(kind, ""), _ALIKE.replace("{x}", f"{{{kind}}}"))
        return self._filled(self._one(*templates), depth - 1)

    def _filled(self, template, depth):
        return _SLOT.sub(lambda slot: self._value(slot[1], depth), template)

    def _value(self, kind, depth):
        if kind == "i":
            return self._random.choice(["small", "whole", "big"])
        if depth > 0 and self._random.random() < 0.5:
            return self._template(kind, depth)
        return self._one(_LITERALS[kind]) if self._random.random() < 0.2 else self._random.choice(self._columns[kind])
