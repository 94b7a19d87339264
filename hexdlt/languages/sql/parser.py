"""Parses one statement with sqlglot, within limits on size and depth, and explains any failure in plain words."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from difflib import get_close_matches
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.dialects import DATABRICKS, Rules
from hexdlt.languages.sql.outline import Outline
from hexdlt.languages.sql.preparing import prepare, too_deep
from hexdlt.languages.sql.read_options import LEFT_OUT_OPTIONS, table_options
from hexdlt.languages.sql.rewriting import rewrite_misread_syntax, rewrite_unparsed_syntax
from hexdlt.languages.sql.tokens import STRINGS, dialect_of, retyped, synthetic, word
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import MAY_RUN, Code
from hexdlt.model.placeholders import MARK, explain, has_placeholder, is_bound_value, readable
from hexdlt.model.spans import Listing
from hexdlt.relational.derivation import Derivation

_FILLERS = ("", "0", "+", "'x'")
_MAX_REPAIRS = 50
_PARSED_FROM = "parsed from"
_CRASHED = "the parser stopped with"
_BEGIN_A_QUERY = ("WITH", "FROM", "VALUES", "(")

_parsing: ContextVar[bool] = ContextVar("parsing", default=False)
# sqlglot's warnings quote the statement, which may hold a secret. What matters becomes a finding.
logging.getLogger("sqlglot").addFilter(lambda record: not _parsing.get())


class _RejectedError(Exception):
    def __init__(self, cause: str, position: int) -> None:
        self.cause = cause
        self.position = position


def parse_statement(tokens: list[Token], text: str, rules: Rules) -> exp.Expr:
    """Parses one statement. If sqlglot rejects it, tries again with rewritten syntax and with placeholders filled in.

    Args:
        tokens: The statement's tokens.
        text: The whole text that the tokens were read from.
        rules: The dialect.
    """
    if tokens[-1].token_type is TokenType.RAW_STRING and (view := _metric_view(tokens, text, rules)) is not None:
        return view
    tokens = rewrite_misread_syntax(tokens, text, rules)
    try:
        return _parse(tokens, text, rules)
    except _RejectedError as first:
        rejection = first
    if (rewritten := rewrite_unparsed_syntax(tokens, rules)) != tokens:
        options, tokens = table_options(tokens) if rules is DATABRICKS else {}, rewritten
        try:
            statement = _parse(tokens, text, rules)
            statement.meta[LEFT_OUT_OPTIONS] = options
            return statement
        except _RejectedError as second:
            rejection = second
    with suppress(_RejectedError):
        # Some syntax, such as Redshift's APPROXIMATE COUNT, parses only if sqlglot builds its own function nodes.
        return _parse([retyped(token, token.token_type) for token in tokens], text, rules, plain_calls=False)
    if (repaired := _parse_around_placeholders(tokens, text, rules, rejection.position)) is not None:
        return repaired
    culprit = tokens[rejection.position]
    near = "a string" if culprit.token_type is TokenType.STRING else f'"{readable(culprit.text)[:40]}"'
    doubt = f" {MAY_RUN}" if _may_be_valid(tokens, rejection) else ""
    raise SourceError(Code.PARSE_ERROR, f"The SQL does not parse at {near}: {rejection.cause}.{doubt}", culprit.line)


def _may_be_valid(tokens: list[Token], rejection: _RejectedError) -> bool:
    """Whether a rejection says little about the statement. sqlglot knows queries well, and other statements in part."""
    if rejection.cause.startswith(_CRASHED) or any(map(_may_be_any_sql, tokens)):
        return True
    words = [word(token) for token in tokens[: rejection.position + 1]]
    return not (words[0] in _BEGIN_A_QUERY or "SELECT" in words or get_close_matches(words[0], ["SELECT"], cutoff=0.8))


def _may_be_any_sql(token: Token) -> bool:
    return _is_placeholder(token) and not is_bound_value(token.text)


def outline_of(statement: exp.Expr, file: str | None, locate: Callable[[int], int | None]) -> Outline:
    """Returns the outline of a statement from `parse_statement`. `locate` turns its lines into those of `file`."""
    tokens, text, dialect = statement.meta[_PARSED_FROM]
    return Outline(tokens, Listing(text, file, locate, dialect))


def report_placeholders(
    tokens: list[Token], text: str, derivation: Derivation, locate: Callable[[int], int | None]
) -> None:
    """Reports each placeholder outside a string, as it may stand for any SQL even if the statement parses without it.

    Args:
        tokens: The statement's tokens.
        text: The whole text that the tokens were read from.
        derivation: Receives the findings.
        locate: Turns a line of `text` into a line of its file.
    """
    if MARK in text:
        for token in tokens:
            if token.token_type not in STRINGS and has_placeholder(token.text) and not is_bound_value(token.text):
                derivation.report(*explain(token.text), locate(token.line))


def _metric_view(tokens: list[Token], text: str, rules: Rules) -> exp.Expr | None:
    """Parses `CREATE VIEW v WITH METRICS LANGUAGE YAML AS $$...$$`, or its ALTER VIEW. Returns None for other SQL.

    The result is that of a plain view, with an `exp.Heredoc` of the YAML in place of its query.
    """
    *header, body = tokens
    words = [word(token) for token in header]
    clauses = [at for at, pair in enumerate(pairwise(words)) if pair in (("WITH", "METRICS"), ("LANGUAGE", "YAML"))]
    is_body = rules is DATABRICKS and words[-1:] == ["AS"] and text.startswith("$$", body.start)
    if not is_body or not (clauses or words[:2] == ["ALTER", "VIEW"]):
        return None
    header = [token for at, token in enumerate(header) if at not in clauses and at - 1 not in clauses]
    statement = parse_statement([*header, *synthetic("SELECT 1", rules, body)], text, rules)
    if (query := statement.find(exp.Select)) is None:
        raise SourceError(Code.PARSE_ERROR, "The SQL does not parse before the metric view's YAML.", tokens[0].line)
    written = text[body.start + 2 : body.end - 1]
    definition = exp.Heredoc(this=written)
    # A token's line is its last.
    definition.meta["line"] = body.line - written.count("\n")
    query.replace(definition)
    return statement


def _parse(tokens: list[Token], text: str, rules: Rules, plain_calls: bool = True) -> exp.Expr:
    if plain_calls:
        prepare(tokens, rules)
    # Some shapes make the parser backtrack exponentially; a budget of nodes ends that.
    parser = dialect_of(rules.dialect).parser(max_nodes=50_000 + 4 * len(tokens))
    marker = _parsing.set(True)
    try:
        statement = parser.parse(tokens, text)[0]
    except RecursionError:
        raise too_deep(tokens[0]) from None
    except ParseError as error:
        raise _rejection(error, tokens) from None
    except (SqlglotError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise _RejectedError(f"{_CRASHED} {type(error).__name__}", 0) from None
    finally:
        _parsing.reset(marker)
    if statement is None:
        raise _RejectedError("this is no statement", 0)
    statement.meta[_PARSED_FROM] = tokens, text, rules.dialect
    return statement


def _rejection(error: ParseError, tokens: list[Token]) -> Exception:
    details = error.errors[0] if error.errors else {}
    cause = str(details.get("description") or "unexpected token")
    if cause.startswith("Maximum number of AST nodes"):
        return SourceError(Code.TOO_LARGE, "The SQL can be read in too many ways to try. Simplify it.", tokens[0].line)
    if cause.startswith(("Required keyword", "Invalid expression")):
        cause = "something is missing here" if cause.startswith("Required") else "unexpected text"
    cause = re.sub(r" but got .*", "", cause, flags=re.DOTALL).rstrip(".")
    place = (details.get("line"), details.get("col"))
    position = next((at for at, token in enumerate(tokens) if (token.line, token.col) == place), len(tokens) - 1)
    return _RejectedError(readable(cause[:1].lower() + cause[1:]), position)


def _parse_around_placeholders(tokens: list[Token], text: str, rules: Rules, stuck: int) -> exp.Expr | None:
    """Retries a failed parse with the placeholders near token `stuck` removed, or replaced by a literal or operator.

    A placeholder parses as a name, so `SELECT a FROM t WHERE a > 1 <placeholder>` fails until it is removed.
    """
    for _ in range(_MAX_REPAIRS):
        nearby = [
            at for at in range(min(stuck + 1, len(tokens) - 1), max(stuck - 3, -1), -1) if _is_placeholder(tokens[at])
        ]
        attempts = [
            [*tokens[:at], *synthetic(filler, rules, tokens[at]), *tokens[at + 1 :]]
            for at in nearby
            for filler in _FILLERS
        ]
        best, fewest_left = None, len(tokens) - stuck
        for attempt in filter(None, attempts):
            try:
                return _parse(attempt, text, rules)
            except _RejectedError as rejection:
                if len(attempt) - rejection.position < fewest_left:
                    best, fewest_left = attempt, len(attempt) - rejection.position
        if best is None:
            break
        tokens, stuck = best, len(best) - fewest_left
    return None


def _is_placeholder(token: Token) -> bool:
    return token.token_type is TokenType.VAR and has_placeholder(token.text)
