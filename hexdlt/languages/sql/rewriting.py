"""Rewrites valid syntax that sqlglot refuses or misreads into SQL with the same lineage."""

import re
from collections.abc import Callable
from itertools import pairwise

from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.dialects import BIGQUERY, CLICKHOUSE, DATABRICKS, DUCKDB, GENERIC, SQLSERVER, Rules
from hexdlt.languages.sql.tokens import CLOSERS, METHOD, OPENERS, closing, cut_at, retyped, synthetic, top_level, word
from hexdlt.model.detail import keeps_detail
from hexdlt.model.placeholders import MARK, has_placeholder

Edit = tuple[int, int, list[Token]]
"""An edit (start, end, replacement), which replaces `tokens[start:end]`."""

_CHAINED_CALL = re.compile(r"[)\]}]\s*+(?:\.\s*+\w++\s*+)++\(")
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_BEFORE_SOURCE = (TokenType.FROM, TokenType.JOIN, TokenType.COMMA)
_AFTER_TABLE = frozenset(
    "AS WHERE JOIN LEFT RIGHT FULL INNER CROSS ON USING UNION LIMIT QUALIFY NATURAL SEMI ANTI LATERAL HAVING".split()
) | {
    "GROUP BY",
    "ORDER BY",
}
_BEFORE_LITERAL = frozenset({TokenType.DATE, TokenType.TIMESTAMP, TokenType.TIMESTAMPTZ})
_BEFORE_QUERY = frozenset({"(", "UNION", "ALL", "DISTINCT", "EXCEPT", "INTERSECT", "AS"})
_INFIX = ", = == <> != < > <= >= <=> + - / % || AS AND OR WHEN THEN ELSE".split()
_BEFORE_OPERAND = frozenset({*_INFIX, *"( . * SELECT DISTINCT WHERE ON NOT HAVING".split(), "GROUP BY", "ORDER BY"})
_AFTER_OPERAND = frozenset({*_INFIX, *") FROM IS IN LIKE BETWEEN END ASC DESC".split()})


def rewrite_misread_syntax(tokens: list[Token], text: str, rules: Rules) -> list[Token]:
    """Rewrites syntax that sqlglot parses into the wrong tree. Every statement comes here, so cheap checks go first."""
    if tokens[0].token_type is TokenType.TABLE:
        tokens = rewrite_unparsed_syntax(tokens, rules)
    # In a script of many short statements, searching the whole text for each would be quadratic.
    starts = [token.start for token in tokens] if len(text) > 100 * len(tokens) else [0, len(text)]
    if _CHAINED_CALL.search(text, min(starts), max(starts) + 1):
        tokens = _without_chained_calls(tokens)
    if rules is CLICKHOUSE and any(token.token_type is TokenType.DICTIONARY for token in tokens[2:]):
        # The parser would take `FROM dictionary('stores')` for a table with a list of columns.
        calls = {at for at, pair in enumerate(pairwise(map(word, tokens))) if pair == ("DICTIONARY", "(")}
        tokens = [retyped(token, TokenType.VAR) if at in calls else token for at, token in enumerate(tokens)]
    if rules is not DATABRICKS and MARK not in text:
        return tokens
    result = list(tokens)
    for position, (token, following) in enumerate(pairwise(tokens)):
        if following.token_type is TokenType.DOT and rules is DATABRICKS and _is_keyword_qualifier(tokens, position):
            result[position] = retyped(token, TokenType.VAR)
        elif token.token_type is TokenType.STREAM and (
            word(following) in _AFTER_TABLE or text[token.end + 1 : token.end + 2] == "."
        ):
            # In `FROM stream LEFT JOIN t` and `FROM stream.t`, `stream` is a name and not the keyword.
            result[position] = retyped(token, TokenType.VAR)
        elif token.token_type is TokenType.WINDOW and word(following) in ("(", ".", ","):
            # This is Spark's `window` function or the struct that it returns, not the WINDOW clause.
            result[position] = retyped(token, TokenType.VAR)
        elif token.token_type is TokenType.INTERVAL and has_placeholder(following.text):
            # The parser would find a number and a unit in the placeholder's own spelling.
            result[position + 1] = synthetic("'0'", rules, following)[0]
        elif (
            token.token_type in _BEFORE_LITERAL
            and following.token_type is TokenType.VAR
            and has_placeholder(following.text)
        ):
            result[position + 1] = retyped(following, TokenType.STRING)
    return result


def _is_keyword_qualifier(tokens: list[Token], at: int) -> bool:
    """Whether a keyword stands as in `from.id`. Spark reserves no word, so that is a name."""
    token, dot, *rest = tokens[at : at + 3]
    is_keyword = token.token_type not in (*_NAMES, TokenType.END) and word(token).isidentifier()
    return is_keyword and dot.start == token.end + 1 and bool(rest) and rest[0].token_type is not TokenType.NUMBER


def _keyword_as_name(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Makes a name of a keyword that stands where only a name can, as FROM does in `SELECT a, from AS b FROM t`."""
    before, after = word(tokens[at - 1]) if at else "", word(tokens[at + 1]) if at + 1 < len(tokens) else ")"
    if rules is DATABRICKS and before in _BEFORE_OPERAND and after in _AFTER_OPERAND:
        return at, at + 1, [retyped(tokens[at], TokenType.VAR)]
    return None


def _without_chained_calls(tokens: list[Token]) -> list[Token]:
    """Rewrites `(a + b).round(2)` as `(a + b)[round_method(2)]`, or the parser would take a and b for schemas."""
    pieces = [[token] for token in tokens]
    after_value = False
    for position, token in enumerate(tokens[:-2]):
        if token.token_type is TokenType.DOT:
            if after_value and tokens[position + 2].token_type is TokenType.L_PAREN:
                method = retyped(tokens[position + 1], TokenType.VAR)
                method.text += METHOD
                pieces[position : position + 2] = synthetic("[", GENERIC, token), [method]
                end = closing(tokens, position + 2)
                pieces[end] += synthetic("]", GENERIC, tokens[end])
        elif tokens[position - 1].token_type is not TokenType.DOT:
            after_value = token.token_type in CLOSERS
    return [token for piece in pieces for token in piece]


def rewrite_unparsed_syntax(tokens: list[Token], rules: Rules) -> list[Token]:
    """Rewrites syntax that sqlglot rejects, by the rules in `_REWRITES`."""
    tokens = list(tokens)
    # Backwards, so that an edit moves nothing that is still to be looked at.
    position = len(tokens) - 1
    while position >= 0:
        rewrite = _REWRITES.get(word(tokens[position]))
        if (
            rewrite
            and (position + 1 < len(tokens) or rewrite in (_stray_dot, _keyword_as_name))
            and (edit := rewrite(tokens, position, rules))
        ):
            start, end, replacement = edit
            tokens[start:end] = replacement
        position -= 1
    return tokens


def _watermark(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """`s WATERMARK e AS c DELAY OF INTERVAL 1 HOUR` becomes `(SELECT *, e AS c FROM s ORDER BY e) s`."""
    delay = next((p for p in top_level(tokens, at) if word(tokens[p]) == "DELAY"), None)
    if (
        rules is not DATABRICKS
        or delay is None
        or [word(t) for t in tokens[delay + 1 : delay + 3]] != ["OF", "INTERVAL"]
    ):
        return None
    end = delay + 4
    while end < len(tokens) and (word(tokens[end]).rstrip("S") in _UNITS or tokens[end].text.isdigit()):
        end += 1
    start = _start_of_source(tokens, at)
    source, event_time = tokens[start:at], tokens[at + 1 : delay]

    def sql(text: str) -> list[Token]:
        return synthetic(text, rules, tokens[at])

    added = []
    if len(event_time) > 2 and word(event_time[-2]) == "AS":
        added, event_time = [*sql(","), *event_time], event_time[:-2]
    query = [*sql("(SELECT *"), *added, *sql("FROM"), *source, *sql("ORDER BY"), *event_time, *sql(")")]
    # The delay decides which late rows are dropped.
    query[-1:-1] = [*sql(","), *tokens[delay + 2 : end]] if keeps_detail() else []
    has_alias = end < len(tokens) and tokens[end].token_type in (*_NAMES, TokenType.ALIAS)
    own_name = [token for token in source if token.token_type in _NAMES][-1:]
    return start, end, query if has_alias else query + own_name


_UNITS = frozenset({"MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR"})


def _start_of_source(tokens: list[Token], end: int) -> int:
    depth = 0
    for position in range(end - 1, -1, -1):
        kind = tokens[position].token_type
        depth += (kind in CLOSERS) - (kind in OPENERS)
        if depth < 0 or (depth == 0 and kind in _BEFORE_SOURCE):
            return position + 1
    return 0


def _stray_dot(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Removes a dot with no name before or after it, as an empty parameter leaves in `${catalog}.sales.orders`."""
    following = tokens[at + 1] if at + 1 < len(tokens) else None
    leads = tokens[at - 1].token_type in (*_BEFORE_SOURCE, TokenType.L_PAREN, TokenType.STREAM)
    trails = (
        following is None
        or word(following) == ")"
        or (following.start > tokens[at].end + 1 and word(following) in _AFTER_TABLE)
    )
    return (at, at + 1, []) if rules is DATABRICKS and (leads or trails) else None


def _struct_aliases(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """`struct(a, b c)` becomes `struct(a, b AS c)`."""
    if rules is not DATABRICKS or tokens[at + 1].token_type is not TokenType.L_PAREN:
        return None
    return at + 2, closing(tokens, at + 1), _with_as(_arguments(tokens, at + 1), rules)


def _semantic_aliases(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """`SEMANTIC_VIEW(v METRICS revenue total)` becomes `SEMANTIC_VIEW(v METRICS revenue AS total)`."""
    if word(tokens[at + 1]) != "(":
        return None
    end = closing(tokens, at + 1)
    clauses = (p for p in top_level(tokens, at + 3) if word(tokens[p]) in ("METRICS", "DIMENSIONS", "FACTS", "WHERE"))
    starts = [p for p in clauses if word(tokens[p - 1]) != "."]
    opener, closer = (synthetic(bracket, rules, tokens[at]) for bracket in "()")
    rewritten: list[Token] = []
    for start, stop in pairwise([*starts, end]):
        items = tokens[start + 1 : stop]
        is_list = word(tokens[start]) != "WHERE"
        rewritten += [
            tokens[start],
            *(_with_as(_arguments([*opener, *items, *closer], 0), rules) if is_list else items),
        ]
    return (starts[0], end, rewritten) if starts else None


def _compound_assignment(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """SQL Server's `SET @n += 1` becomes `SET @n = @n + 1`."""
    words = [word(token) for token in tokens[at + 1 : at + 5]]
    if rules is not SQLSERVER or words[0] != "@" or words[3:] != ["="] or words[2] not in ("+", "-", "*", "/", "%"):
        return None
    return at + 3, at + 5, [tokens[at + 4], *tokens[at + 1 : at + 4]]


def _with_as(fields: list[list[Token]], rules: Rules) -> list[Token]:
    """Lists expressions, with an AS before each alias that lacks one."""
    for field in fields:
        ends_value = len(field) > 1 and (
            field[-2].token_type in (*_NAMES, *CLOSERS, TokenType.STRING, TokenType.NUMBER, TokenType.END)
            or (len(field) == 2 and field[0].text.isidentifier())
        )
        if ends_value and field[-1].token_type in _NAMES:
            field.insert(-1, *synthetic("AS", rules, field[-1]))
    return _listed(fields, rules)


def _table_query(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """`TABLE t`, as a query, becomes `SELECT * FROM t`."""
    if (at == 0 or word(tokens[at - 1]) in _BEFORE_QUERY) and tokens[at + 1].token_type in _NAMES:
        return at, at + 1, synthetic("SELECT * FROM", rules, tokens[at])
    return None


def _with_expression(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Rewrites BigQuery's WITH expression as a subquery, and removes the `WITH (options)` of a Databricks read.

    `WITH(a AS x, a + 1)` becomes `(SELECT a + 1 FROM (SELECT *, x AS a FROM (SELECT 1)))`.
    """
    if rules is DATABRICKS and word(tokens[at + 1]) == "(":
        return at, closing(tokens, at + 1) + 1, []
    if rules is not BIGQUERY or tokens[at + 1].token_type is not TokenType.L_PAREN:
        return None
    *variables, result = _arguments(tokens, at + 1) or [[]]

    def sql(text: str) -> list[Token]:
        return synthetic(text, rules, tokens[at])

    source = sql("(SELECT 1)")
    for variable in variables:
        source = [*sql("(SELECT *,"), *variable[2:], *sql("AS"), variable[0], *sql("FROM"), *source, *sql(")")]
    return at, closing(tokens, at + 1) + 1, [*sql("(SELECT"), *result, *sql("FROM"), *source, *sql(")")]


def _named_pivot_values(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """In DuckDB's PIVOT statement, `IN (1 AS low)` becomes `IN (low)`. Only the heading matters."""
    if rules is not DUCKDB or word(tokens[at + 1]) != "(":
        return None
    values = _arguments(tokens, at + 1)
    literals = (TokenType.STRING, TokenType.NUMBER)
    named = [len(value) == 3 and word(value[1]) == "AS" and value[0].token_type in literals for value in values]
    kept = [value[2:] if is_named else value for value, is_named in zip(values, named, strict=True)]
    return (at + 2, closing(tokens, at + 1), _listed(kept, rules)) if any(named) else None


def _ordered_pivot(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """DuckDB's `PIVOT ... ORDER BY x` becomes `SELECT * FROM (PIVOT ...) ORDER BY x`."""
    before, after = word(tokens[at - 1]) if at else "(", word(tokens[at + 1])
    if rules is not DUCKDB or not (before == "(" or (before == ")" and after != "(")):
        return None
    verb = synthetic("UNPIVOT" if word(tokens[at]) in ("UNPIVOT", "PIVOT_LONGER") else "PIVOT", rules, tokens[at])
    end = next((p for p in top_level(tokens, at) if word(tokens[p]) in ("ORDER BY", "LIMIT")), None)
    if end is None:
        return None if word(verb[0]) == word(tokens[at]) else (at, at + 1, verb)
    opener, close = (synthetic(text, rules, tokens[at]) for text in ("SELECT * FROM (", ")"))
    return at, end, [*opener, *verb, *tokens[at + 1 : end], *close]


def _fallback_clause(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Removes clauses such as `NULL ON ERROR`, `DEFAULT 0 ON EMPTY` and `NULL ON NULL`, which name no column."""
    if at < 2 or word(tokens[at + 1]) not in ("ERROR", "EMPTY", "NULL"):
        return None
    if word(tokens[at - 2]) == "DEFAULT":
        return at - 2, at + 2, []
    return (at - 1, at + 2, []) if word(tokens[at - 1]) in ("NULL", "ERROR", "ABSENT") else None


def _second_limit(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Removes the second LIMIT from ClickHouse's `LIMIT 2 BY k LIMIT 10`."""
    later = [p for p in top_level(tokens, at + 1) if word(tokens[p]) in ("BY", "LIMIT", "UNION")][:2]
    if [word(tokens[p]) for p in later] != ["BY", "LIMIT"]:
        return None
    return later[1], later[1] + 2, []


def _parse_call(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """SQL Server's `PARSE(x AS date USING 'en-US')` becomes a cast."""
    if word(tokens[at + 1]) != "(" or rules is not SQLSERVER:
        return None
    close = closing(tokens, at + 1)
    end = next((p for p in top_level(tokens, at + 2) if word(tokens[p]) == "USING"), close)
    return at, close, [*synthetic("CAST", rules, tokens[at]), *tokens[at + 1 : end]]


def _pipe_operator(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """`|> SET a = x`, `|> DROP a` and `|> RENAME a AS b` become a SELECT with the star modifier that does the same."""
    modifier = {"SET": "REPLACE", "DROP": "EXCEPT", "RENAME": "RENAME"}.get(word(tokens[at + 1]))
    if modifier is None:
        return None
    end = at + 2
    while end < len(tokens) and word(tokens[end]) not in ("|>", ")"):
        end = (closing(tokens, end) if tokens[end].token_type in OPENERS else end) + 1

    def sql(text: str) -> list[Token]:
        return synthetic(text, rules, tokens[at])

    items = _arguments([*sql("("), *tokens[at + 2 : end], *sql(")")], 0)
    if modifier == "REPLACE":
        items = [[*item[2:], *sql("AS"), item[0]] for item in items]
    return at + 1, end, [*sql(f"SELECT * {modifier} ("), *_listed(items, rules), *sql(")")]


def _except_after_replace(tokens: list[Token], at: int, rules: Rules) -> Edit | None:
    """Moves EXCEPT first in `* REPLACE (...) EXCEPT (...)`. ClickHouse takes either order, but sqlglot does not."""
    if word(tokens[at - 1]) != "*" or word(tokens[at + 1]) != "(":
        return None
    middle = closing(tokens, at + 1) + 1
    if [word(token) for token in tokens[middle : middle + 2]] != ["EXCEPT", "("]:
        return None
    end = closing(tokens, middle + 1) + 1
    return at, end, [*tokens[middle:end], *tokens[at:middle]]


def _arguments(tokens: list[Token], opener: int) -> list[list[Token]]:
    inside = tokens[opener + 1 : closing(tokens, opener)]
    return cut_at(inside, [p for p in top_level(inside) if inside[p].token_type is TokenType.COMMA])


def _listed(items: list[list[Token]], rules: Rules) -> list[Token]:
    return [token for item in items for token in (*synthetic(",", rules, item[0]), *item)][1:]


_REWRITES: dict[str, Callable[[list[Token], int, Rules], Edit | None]] = {
    ".": _stray_dot,
    **dict.fromkeys("FROM TO WHERE INTO HAVING GRANT FOR DROP CREATE INSERT ALTER".split(), _keyword_as_name),
    "WATERMARK": _watermark,
    "IN": _named_pivot_values,
    "LIMIT": _second_limit,
    "ON": _fallback_clause,
    **dict.fromkeys(("PARSE", "TRY_PARSE"), _parse_call),
    **dict.fromkeys(("PIVOT", "PIVOT_WIDER", "UNPIVOT", "PIVOT_LONGER"), _ordered_pivot),
    "|>": _pipe_operator,
    "REPLACE": _except_after_replace,
    "SEMANTIC_VIEW": _semantic_aliases,
    "SET": _compound_assignment,
    "STRUCT": _struct_aliases,
    "TABLE": _table_query,
    "WITH": _with_expression,
}
