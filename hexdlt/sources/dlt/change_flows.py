"""Rewrites the SQL of a change flow (`AUTO CDC`, `APPLY CHANGES`) as a query with the same lineage."""

from typing import NamedTuple

from sqlglot.tokens import Token

from hexdlt.languages.sql.databricks_syntax import CURRENT_SNAPSHOT, HISTORY_COLUMNS, SYSTEM_HISTORY_COLUMNS
from hexdlt.languages.sql.tokens import word
from hexdlt.model.recipes import Effect
from hexdlt.sources.dlt.column_lists import Clause
from hexdlt.sources.dlt.cursor import Cursor

_EFFECTS = {
    "KEYS": Effect.DISTINCT,
    "IGNORE NULL UPDATES": None,
    "APPLY AS": Effect.FILTER,
    "SEQUENCE BY": Effect.SORT,
    "SYSTEM SEQUENCE BY": Effect.SORT,
    "TRACK HISTORY": None,
    "COLUMNS TO UPDATE": None,
    "WHERE": Effect.FILTER,
}
_CLAUSES = (*_EFFECTS, "COLUMNS", "STORED AS")


class Change(NamedTuple):
    """A clause of a change flow that names columns of its source."""

    effect: Effect | None
    """What the clause does to the rows. None if it only uses its columns."""
    words: str
    """What is shown before it, such as `SEQUENCE BY`."""
    clause: Clause


def read_change_flow(cursor: Cursor) -> tuple[list[Token], list[Change], list[str]]:
    """Reads a change flow from its FROM on.

    Returns `SELECT columns FROM source`, the other clauses that name columns, and the text of those that are settings.

    Args:
        cursor: Stands at the flow's FROM, and is moved to its end.
    """
    cursor.expect("FROM")
    is_snapshot = bool(cursor.at("SNAPSHOT ("))
    version: list[Token] = []
    if is_snapshot:
        cursor.skip()
        source = [*cursor.sql("("), *cursor.bracketed(), *cursor.sql(")")]
        version = cursor.bracketed() if cursor.take("WITH VERSION") else []
    else:
        source = cursor.until(("KEYS (",))
    clauses, changes = _clauses(cursor)
    storage = {word(token) for token in clauses.get("STORED AS", ())}
    required = ["KEYS", *["SEQUENCE BY"] * (not is_snapshot), *["SYSTEM SEQUENCE BY"] * ("BITEMPORAL" in storage)]
    for name in required:
        if not clauses.get(name):
            raise cursor.error(name)
    if not source:
        raise cursor.error("a source")
    outputs = _unwrapped(clauses.get("COLUMNS") or cursor.sql("*"))
    if storage & {"2", "BITEMPORAL"}:
        changes = [one._replace(words=one.words.replace("KEYS", "HISTORY OF KEYS")) for one in changes]
        # A snapshot's rows are dated by its version, which is the time of the update unless a query gives it.
        moment = cursor.sql(f"SELECT * FROM {CURRENT_SNAPSHOT}" if version else "current_timestamp()")
        outputs += _copies(clauses.get("SEQUENCE BY", moment), HISTORY_COLUMNS, cursor)
    if "BITEMPORAL" in storage:
        outputs += _copies(clauses["SYSTEM SEQUENCE BY"], SYSTEM_HISTORY_COLUMNS, cursor)
    opening = [*cursor.sql(f"WITH {CURRENT_SNAPSHOT} AS ("), *version, *cursor.sql(")")] if version else []
    settings = [
        " ".join([name, *(token.text.lower() for token in clauses[name])])
        for name, effect in _EFFECTS.items()
        if effect is None and name in clauses
    ]
    return [*opening, *cursor.sql("SELECT"), *outputs, *cursor.sql("FROM"), *source], changes, settings


def _clauses(cursor: Cursor) -> tuple[dict[str, list[Token]], list[Change]]:
    """Reads the clauses from KEYS on, in any order. Returns each one's tokens, and those that name columns."""
    clauses, changes = {}, []
    while clause := cursor.take(*_CLAUSES):
        action = cursor.take("DELETE WHEN", "TRUNCATE WHEN") if clause == "APPLY AS" else ""
        if action is None:
            raise cursor.error("DELETE WHEN or TRUNCATE WHEN")
        has_list = clause in ("IGNORE NULL UPDATES", "TRACK HISTORY")
        is_bare = has_list and not cursor.take("ON") and clause == "IGNORE NULL UPDATES"
        # The first word always belongs to this clause, since a column may be called `keys` or `columns`.
        first = [] if is_bare or cursor.word() == "(" else cursor.tokens[cursor.position :][:1]
        cursor.position += len(first)
        clauses[clause] = body = first + cursor.until(_CLAUSES)
        if has_list:
            body = [token for token in body if word(token) not in ("*", "EXCEPT")]
        if clause in _EFFECTS and body:
            changes.append(Change(_EFFECTS[clause], f"{clause} {action}".strip(), Clause(body, cursor.text)))
    return clauses, changes


def _copies(value: list[Token], names: tuple[str, ...], cursor: Cursor) -> list[Token]:
    return [token for name in names for token in (*cursor.sql(", ("), *value, *cursor.sql(f") AS `{name}`"))]


def _unwrapped(tokens: list[Token]) -> list[Token]:
    return tokens[1:-1] if word(tokens[0]) == "(" and word(tokens[-1]) == ")" else list(tokens)
