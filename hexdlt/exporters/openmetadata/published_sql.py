"""Masks the literals in SQL, for showing it in OpenMetadata."""

from sqlglot.tokens import TokenType

from hexdlt.languages.sql.dialects import Rules
from hexdlt.languages.sql.tokens import STRINGS, tokenize
from hexdlt.model.errors import SourceError

_LITERALS = STRINGS | {TokenType.NUMBER, TokenType.HEX_STRING, TokenType.BIT_STRING, TokenType.UNICODE_STRING}


def without_literals(sql: str, rules: Rules) -> str:
    """Replaces each literal with `?`, and drops comments, since they may hold literals too.

    `SELECT a FROM t WHERE b = 'x' -- or 'y'` becomes `SELECT a FROM t WHERE b = ?`.
    """
    try:
        tokens = tokenize(sql, rules)
    except SourceError:
        return "-- Not shown: its literals cannot be told from the rest."
    pieces, done = [], 0
    for token in tokens:
        if token.end < done:
            # `7L` is three tokens, `7::BIGINT`, that each span the whole literal.
            continue
        gap = sql[done : token.start]
        if gap.strip():
            gap = "\n" + gap[len(gap.rstrip(" ")) :] if "\n" in gap else " "
        pieces += [gap, "?" if token.token_type in _LITERALS else sql[token.start : token.end + 1]]
        done = max(done, token.end + 1)
    return "".join(pieces).strip()
