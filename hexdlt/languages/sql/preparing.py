"""Checks and marks a statement's tokens before they go to sqlglot's parser.

The pass limits nesting, because the compiled parser overflows the C stack rather than raise an error.
It also marks calls to stay plain, that is, to parse as `exp.Anonymous` with their arguments as written. Otherwise
sqlglot would reorder, drop or reject arguments in order to translate functions, and lineage needs them all.
"""

from functools import cache
from itertools import compress, count
from operator import attrgetter

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.dialects import Rules
from hexdlt.languages.sql.tokens import CLOSERS, OPENERS, dialect_of, kinds
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code

MAX_NESTING = 100
_STRUCT_COST = 7
"""The nesting levels that one `STRUCT(` counts as. Each doubles the parser's work, as it first tries to read a type."""


_PREFIXES = kinds("NOT DASH PLUS TILDE STREAM INTERVAL FROM DESCRIBE LATERAL SELECT PARAMETER")
_GENERIC_TYPES = kinds("ARRAY STRUCT MAP LIST")
_JOINS_WITHOUT_CONDITION = kinds("CROSS NATURAL ARRAY POSITIONAL")
_ENDS_JOINS = kinds("ON USING WHERE UNION")
_WATCHED = OPENERS | CLOSERS | _PREFIXES | _ENDS_JOINS | kinds("CASE END LT GT JOIN PIPE_GT")
_BUILT_BY_SQLGLOT = frozenset({"COLUMNS", "STRUCT", "ARRAY", "MAP", "UNNEST", "IDENTIFIER", "VALUES", "TABLE"})


def prepare(tokens: list[Token], rules: Rules) -> None:
    functions = _functions_to_keep_plain(rules.dialect)
    # For each open bracket: whether it is a call to keep plain, and the depth outside it.
    opened: list[tuple[bool, int]] = []
    brackets = cases = angles = joins = prefixes = last_prefix = pipes = subscripts = 0
    for position in compress(count(), map(_WATCHED.__contains__, map(attrgetter("token_type"), tokens))):
        token, previous = tokens[position], tokens[position - 1]
        kind = token.token_type
        if kind in OPENERS:
            opened.append((previous.text.upper() in functions, brackets))
            brackets += _STRUCT_COST if previous.token_type is TokenType.STRUCT else 1
            subscripts = subscripts + 1 if previous.token_type is TokenType.R_BRACKET else 0
        elif kind in CLOSERS:
            is_call, brackets = opened.pop() if opened else (False, 0)
            if is_call:
                token.comments = [exp.SQLGLOT_ANONYMOUS]
        elif kind is TokenType.PIPE_GT:
            pipes += 1
        elif kind in _PREFIXES:
            prefixes = prefixes + 1 if last_prefix == position - 1 else 0
            last_prefix = position
        elif kind in _ENDS_JOINS:
            joins = 0
        elif kind is TokenType.JOIN:
            # Until its ON comes, a join may be nested in the one before it.
            joins += previous.token_type not in _JOINS_WITHOUT_CONDITION
        elif kind is TokenType.CASE or kind is TokenType.END:
            cases = cases + 1 if kind is TokenType.CASE else max(cases - 1, 0)
        elif kind is TokenType.GT:
            angles = max(angles - 1, 0)
        elif (
            previous.token_type in _GENERIC_TYPES and not tokens[min(position + 1, len(tokens) - 1)].text[:1].isdigit()
        ):
            angles += 1
        if brackets + cases + angles + joins + prefixes + pipes + subscripts > MAX_NESTING:
            raise too_deep(token)


def too_deep(token: Token) -> SourceError:
    return SourceError(Code.TOO_LARGE, f"The SQL nests more than {MAX_NESTING} levels deep. Use CTEs.", token.line)


@cache
def _functions_to_keep_plain(dialect: str) -> frozenset[str]:
    return frozenset(dialect_of(dialect).parser_class.FUNCTIONS) - _BUILT_BY_SQLGLOT
