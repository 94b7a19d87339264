"""Reads the head of a statement that writes a table from its tokens, since vendors have more clauses than sqlglot."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.alterations import in_standard_form
from hexdlt.languages.sql.assignments import EVOLVES
from hexdlt.languages.sql.dialects import DATABRICKS, Rules
from hexdlt.languages.sql.parser import parse_statement
from hexdlt.languages.sql.read_options import LEFT_OUT_OPTIONS, options_in
from hexdlt.languages.sql.tokens import STRINGS, closing, cut_at, synthetic, top_level, word
from hexdlt.model.errors import SourceError
from hexdlt.model.placeholders import Reason, placeholder

WRITING_VERBS = frozenset({"INSERT", "MERGE", "UPDATE", "DELETE", "COPY"})

_MODIFIERS = frozenset(
    "OR REPLACE REFRESH ALTER GLOBAL LOCAL TEMP TEMPORARY VOLATILE TRANSIENT UNLOGGED EXTERNAL SECURE RECURSIVE "
    "MATERIALIZED STREAMING DYNAMIC ICEBERG HYBRID SNAPSHOT FOREIGN".split()
)
_BEFORE_NAME = frozenset("IF NOT EXISTS INTO OVERWRITE TABLE FROM ONLY WITH SCHEMA EVOLUTION".split())
_OTHER_VERBS_ON_TABLES = frozenset({"ALTER", "DROP", "TRUNCATE"})
_STAND_IN = "hexdlt_target"
_NO_COLUMNS = frozenset({"CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "INDEX", "KEY"})


class Head(NamedTuple):
    """What a statement says before its body. It can often be read when the body cannot."""

    name: list[Token]
    creates: bool
    temporary: bool
    if_missing: bool
    end: int
    """The position of the first token after the name."""


def head_of(tokens: list[Token]) -> Head | None:
    """Returns the head of a statement that makes or writes a table or view, or None for any other statement."""
    words = [word(token) for token in tokens]
    at = next((at for at in top_level(tokens) if words[at] in WRITING_VERBS), 0) if words[0] == "WITH" else 0
    creates = words[at] in ("CREATE", "REPLACE")
    if creates:
        at = next((at for at in range(1, len(words)) if words[at] not in _MODIFIERS), 0)
    if words[at] not in (("TABLE", "VIEW") if creates else WRITING_VERBS):
        return None
    return _head_at(tokens, at, creates)


def _head_at(tokens: list[Token], at: int, creates: bool) -> Head | None:
    words = [word(token) for token in tokens]
    start = next((at for at in range(at + 1, len(words)) if words[at] not in _BEFORE_NAME), len(words))
    end = start + 1
    if words[start : start + 2] == ["IDENTIFIER", "("]:
        end = closing(tokens, end) + 1
    while words[end : end + 1] == ["."]:
        end += 2
    temporary = not {"TEMP", "TEMPORARY", "VOLATILE"}.isdisjoint(words[:start])
    return Head(tokens[start:end], creates, temporary, "EXISTS" in words[:start], end) if start < len(words) else None


def table_named(name: list[Token], text: str, rules: Rules) -> exp.Expr:
    """Parses a name, such as that in a head, as a table."""
    query = parse_statement([*synthetic("SELECT * FROM", rules, name[0]), *name], text, rules)
    return query.args["from_"].this  # type: ignore[no-any-return]


def parse_any(tokens: list[Token], text: str, rules: Rules) -> exp.Expr:
    """Parses a statement. If it writes a table with clauses that sqlglot lacks, they are left out."""
    if [word(token) for token in tokens[:4]] == ["MERGE", "WITH", "SCHEMA", "EVOLUTION"]:
        merge = parse_statement([tokens[0], *tokens[4:]], text, rules)
        merge.meta[EVOLVES] = True
        return merge
    tokens = in_standard_form(tokens, rules)
    if rules is DATABRICKS and word(tokens[0]) == "COPY":
        # The credentials and options follow the source, and have no bearing on lineage.
        starts = {word(tokens[at]): at for at in reversed(list(top_level(tokens)))}
        if ends := [starts[clause] for clause in ("WITH", "FILEFORMAT") if clause in starts]:
            copy = parse_any(tokens[: min(ends)], text, rules)
            copy.meta[LEFT_OUT_OPTIONS] = options_in(tokens[starts.get("FILEFORMAT", len(tokens)) :])
            return copy
    head = head_of(tokens)
    named = _head_at(tokens, 1, creates=False) if word(tokens[0]) in _OTHER_VERBS_ON_TABLES else head
    if named and word(named.name[0]) == "IDENTIFIER" and len(named.name) > 1:
        return _with_computed_name(tokens, named, text, rules)
    if head is None or not head.creates:
        return parse_statement(tokens, text, rules)
    *attempts, last = [tokens, *_plainer(tokens, head, rules)]
    for attempt in attempts:
        with suppress(SourceError):
            if type(statement := parse_statement(attempt, text, rules)) is exp.Create:
                return statement
    return parse_statement(last, text, rules)


def with_directory_as_table(tokens: list[Token], rules: Rules) -> list[Token]:
    """Turns `INSERT OVERWRITE DIRECTORY '/a' USING csv SELECT ...` into an INSERT into the path, as delta.`/a`."""
    places = [at for at in top_level(tokens) if word(tokens[at]) != "LOCAL"]
    words = [word(tokens[at]) for at in places]
    first = words.index("INSERT") if "INSERT" in words else len(words)
    if words[first + 1 : first + 4] not in (["OVERWRITE", "DIRECTORY", ""], ["OVERWRITE", "DIRECTORY", "USING"]):
        return tokens
    start, after = places[first], places[first + 3]
    starts_query = (at for at in places[first + 3 :] if word(tokens[at]) in ("SELECT", "WITH", "FROM", "VALUES", "("))
    query = next((at for at in starts_query if word(tokens[at - 1]) != "OPTIONS"), len(tokens))
    # The path comes first, or else is an option: `OPTIONS (path '/a')`.
    option = next((at + 1 for at in range(after, query) if tokens[at].text.lower() == "path"), query)
    paths = (one.text for one in (tokens[after], *tokens[option:query]) if one.token_type in STRINGS)
    path = next(paths, placeholder(Reason.COMPUTED, "a directory")).replace("`", "``")
    insert = synthetic(f"INSERT INTO delta.`{path if '/' in path else path + '/'}` BY NAME", rules, tokens[start])
    return [*tokens[:start], *insert, *tokens[query:]]


def _with_computed_name(tokens: list[Token], head: Head, text: str, rules: Rules) -> exp.Expr:
    """Parses a statement on `IDENTIFIER(...)`, whose argument sqlglot would take for a list of columns."""
    before, after = tokens[: head.end - len(head.name)], tokens[head.end :]
    statement = parse_any([*before, *synthetic(_STAND_IN, rules, head.name[0]), *after], text, rules)
    if table := next((one for one in statement.find_all(exp.Table) if one.name == _STAND_IN), None):
        table.set("this", table_named(head.name, text, rules).this)
    return statement


def _plainer(tokens: list[Token], head: Head, rules: Rules) -> Iterator[list[Token]]:
    """Yields a CREATE without the clauses that have no bearing on lineage, and then without its columns' types too."""

    def sql(words: str) -> list[Token]:
        return synthetic(words, rules, tokens[0])

    start = [*sql(f"CREATE {'TEMPORARY' * head.temporary} TABLE {'IF NOT EXISTS' * head.if_missing}"), *head.name]
    has_list = head.end < len(tokens) and tokens[head.end].token_type is TokenType.L_PAREN
    end = closing(tokens, head.end) + 1 if has_list else head.end
    rest = {word(tokens[at]): at for at in reversed(list(top_level(tokens, end)))}
    body = min((rest[verb] for verb in ("AS", "SELECT", "CLONE", "LIKE") if verb in rest), default=None)
    location = tokens[rest["LOCATION"] :][:2] if "LOCATION" in rest else []
    ending = location if body is None else tokens[body:]
    if has_list or ending or end == len(tokens):
        yield [*start, *tokens[head.end : end], *ending]
    if has_list:
        inner = tokens[head.end + 1 : end - 1]
        items = cut_at(inner, _separators(inner))
        names = [token for first, *_ in items if word(first) not in _NO_COLUMNS for token in (first, *sql(","))]
        yield [*start, *([*sql("("), *names[:-1], *sql(")")] if names else []), *ending]


def _separators(columns: list[Token]) -> list[int]:
    """Finds the commas between columns. Those in a type such as `MAP<STRING, INT>` are not."""
    depth, found = 0, []
    for at in top_level(columns):
        depth += {"<": 1, ">": -1, ">>": -2}.get(word(columns[at]), 0)
        found += [at] if columns[at].token_type is TokenType.COMMA and depth <= 0 else []
    return found
