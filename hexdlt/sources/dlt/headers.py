"""Parses the headers of DLT's SQL statements from tokens. Only the query inside goes to sqlglot's parser."""

from copy import copy
from dataclasses import dataclass, field

from sqlglot.tokens import Token

from hexdlt.languages.sql.tokens import STRINGS
from hexdlt.model.graph import Broker
from hexdlt.sources.dlt.change_flows import Change, read_change_flow
from hexdlt.sources.dlt.column_lists import (
    DeclaredColumn,
    Expectation,
    read_column_list,
    read_conditions,
    read_keys,
    read_masks,
    text_of,
)
from hexdlt.sources.dlt.cursor import Cursor

STREAMING_TABLE, MATERIALIZED_VIEW = "streaming table", "materialized view"

_KINDS = (
    "MATERIALIZED VIEW",
    "STREAMING TABLE",
    "STREAMING LIVE TABLE",
    "STREAMING LIVE VIEW",
    "STREAMING VIEW",
    "INCREMENTAL TABLE",
    "INCREMENTAL LIVE TABLE",
    "INCREMENTAL LIVE VIEW",
    "LIVE TABLE",
    "LIVE VIEW",
    "VIEW",
)
_OTHER_OBJECTS = frozenset("TABLE EXTERNAL GLOBAL FUNCTION SCHEMA DATABASE CATALOG VOLUME WIDGET CONNECTION".split())
_QUERY_STARTS = frozenset({"SELECT", "FROM", "VALUES", "TABLE"})
_AFTER_NAME = frozenset("AS COMMENT TBLPROPERTIES FLOW SELECT FROM BY USING LOCATION WITH".split())
_CLAUSES = frozenset(
    "COMMENT TBLPROPERTIES LOCATION USING WITH SCHEDULE AT TRIGGER REFRESH DEFAULT OPTIONS PARTITIONED CLUSTER".split()
) | {"PARTITIONED BY", "PARTITION BY", "CLUSTER BY"}
_TAKE_A_LIST = frozenset({"TBLPROPERTIES", "OPTIONS", "ON", "BY", "PARTITIONED BY", "PARTITION BY", "CLUSTER BY"})
_INLINE_FLOWS = ("FLOW INSERT", "FLOW AUTO CDC", "FLOW REPLACE")
_OF_PLAIN_TABLES = ("IF NOT EXISTS", "AS", "SELECT", "LIKE", "CLONE", "USING")


@dataclass(slots=True)
class Header:
    """What one statement declares or fills. It is filled in during parsing, so a broken statement keeps its name."""

    name: list[str] | None = None
    name_expression: list[Token] | None = None
    """The argument of `IDENTIFIER(...)`, if the name is given that way."""
    declares: bool = False
    temporary: bool = False
    made_as: str | None = None
    """None for a Python function's dataset, which is a streaming table if the function reads a stream."""
    columns: list[DeclaredColumn] = field(default_factory=list)
    hides_columns: bool = False
    """Whether it declares a schema that is not known in full, and that may so have generated columns."""
    conditions: list[Expectation] = field(default_factory=list)
    """The SQL of the dataset's expectations, and of the columns that its keys, masks and row filter name."""
    query: list[Token] | None = None
    """The query that fills the dataset. A change flow (CDC) is rewritten as a query with the same lineage."""
    changes: list[Change] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    """The clauses that decide which rows there are or what they show, and that add no lineage, such as a row filter."""
    is_flow: bool = False
    broker: Broker | None = None
    uses_own: list[Token] = field(default_factory=list)
    """An expression over the flow's own outputs that picks the rows to replace, as after `REPLACE WHERE`."""


def read_header(cursor: Cursor, header: Header) -> bool:
    """Reads a statement into `header`, and returns whether the statement declares or fills a dataset."""
    if cursor.take("APPLY CHANGES"):
        _change_flow(cursor, header)
        return True
    if not cursor.take("CREATE"):
        return False
    renewal = cursor.take("OR REFRESH", "OR REPLACE")
    privacy = cursor.take("PRIVATE", "TEMPORARY", "TEMP")
    header.temporary = bool(privacy)
    if cursor.take("FLOW"):
        _flow(cursor, header)
        return True
    kind = cursor.take(*_KINDS)
    if kind is None and _at_managed_table(cursor, renewal != "OR REPLACE" and privacy in (None, "PRIVATE")):
        kind = cursor.take("TABLE")
    if kind is None:
        if renewal == "OR REFRESH" or cursor.word() not in _OTHER_OBJECTS:
            raise cursor.error("MATERIALIZED VIEW, STREAMING TABLE, VIEW or FLOW")
        return False
    header.declares = True
    is_streaming = kind == "TABLE" or kind.startswith(("STREAMING", "INCREMENTAL"))
    header.made_as = STREAMING_TABLE if is_streaming else "view" if kind == "VIEW" else MATERIALIZED_VIEW
    header.temporary |= kind.endswith("VIEW") and kind not in ("VIEW", "MATERIALIZED VIEW")
    cursor.take("IF NOT EXISTS")
    _name(cursor, header)
    _body(cursor, header)
    if header.query is None and kind.endswith("VIEW"):
        raise cursor.error("AS and a query")
    return True


def _at_managed_table(cursor: Cursor, may_await_flows: bool) -> bool:
    """Whether the `TABLE` of a CREATE stands here, and declares a table that flows fill.

    CREATE TABLE t FLOW INSERT BY NAME SELECT ...    -- yes
    CREATE TABLE t (a INT)                           -- yes, if `may_await_flows`
    CREATE TABLE t AS SELECT ...                     -- no: a pipeline does not run this
    """
    ahead = copy(cursor)
    if not ahead.take("TABLE"):
        return False
    ahead.until(_INLINE_FLOWS)
    if not ahead.done:
        return True
    ahead.position = cursor.position
    ahead.until(_OF_PLAIN_TABLES)
    return may_await_flows and ahead.done


def _name(cursor: Cursor, header: Header) -> None:
    if cursor.word() == "IDENTIFIER" and cursor.word(1) == "(":
        cursor.skip()
        header.name_expression = cursor.bracketed()
    else:
        header.name = cursor.name(_AFTER_NAME)


def _body(cursor: Cursor, header: Header) -> None:
    """Reads what follows the name. The column list and the clauses may come in any order, and `AS` is optional."""
    previous = ""
    while not cursor.done:
        current, is_string = cursor.word(), cursor.tokens[cursor.position].token_type in STRINGS
        if cursor.take("FLOW"):
            _inline_flow(cursor, header)
            return
        if cursor.take("AS") or _at_query(cursor):
            header.query = _rest(cursor)
            return
        if current == "(" and previous not in _TAKE_A_LIST and not header.columns:
            listed = cursor.bracketed()
            header.columns = read_column_list(listed, cursor.text)
            header.conditions += (*read_conditions(listed, cursor.text), *read_keys(listed, cursor.text))
            header.settings += (_spelled(f"MASK of {name} by", mask) for name, mask in read_masks(listed, cursor.text))
        elif current == "(" and previous.endswith("BY"):
            header.conditions += [Expectation(text_of(keys, cursor.text))] if (keys := cursor.bracketed()) else []
        elif current and current not in _CLAUSES and previous in ("", "a string"):
            raise cursor.error("a clause, or AS and a query")
        elif cursor.take("WITH ROW FILTER"):
            ahead = copy(cursor)
            function = ahead.until(("ON",))
            header.settings.append(
                _spelled("ROW FILTER", [*function, *(ahead.bracketed() if ahead.take("ON") else [])])
            )
            header.conditions += read_keys(cursor.tokens[cursor.position : ahead.position], cursor.text)
        else:
            cursor.skip()
        previous = current or ("a string" if is_string else "a name")


def _spelled(clause: str, tokens: list[Token]) -> str:
    return " ".join([clause, *(token.text.lower() for token in tokens)]).replace(" . ", ".")


def _at_query(cursor: Cursor) -> bool:
    ahead = 0
    while cursor.word(ahead) == "(":
        ahead += 1
    if cursor.word(ahead) == "WITH":
        return cursor.word(ahead + 1) == "RECURSIVE" or cursor.word(ahead + 2) in ("AS", "(")
    return cursor.word(ahead) in _QUERY_STARTS


def _rest(cursor: Cursor) -> list[Token]:
    if cursor.done:
        raise cursor.error("a query")
    return cursor.tokens[cursor.position :]


def _flow(cursor: Cursor, header: Header) -> None:
    cursor.name(_AFTER_NAME)
    cursor.until(("INSERT", "AUTO CDC", "APPLY CHANGES"))
    if cursor.take("AUTO CDC", "APPLY CHANGES"):
        _change_flow(cursor, header)
        return
    cursor.expect("INSERT")
    cursor.take("ONCE")
    cursor.expect("INTO")
    if cursor.word(1) not in ("BY", "."):
        cursor.take("ONCE")
    _name(cursor, header)
    _rows_by_name(cursor, header)


def _inline_flow(cursor: Cursor, header: Header) -> None:
    if cursor.take("AUTO CDC"):
        cursor.take("ONCE")
        _changes(cursor, header)
        return
    if cursor.word() != "REPLACE":
        cursor.expect("INSERT")
        cursor.take("ONCE")
    _rows_by_name(cursor, header)


def _rows_by_name(cursor: Cursor, header: Header) -> None:
    header.is_flow = True
    by_name = cursor.take("BY NAME")
    if cursor.take("REPLACE"):
        if not cursor.take("WHERE", "USING"):
            raise cursor.error("WHERE or USING")
        stops = ("BY NAME", "SELECT", "WITH", "SEQUENCE BY")
        header.uses_own = cursor.until(stops)
        if cursor.take("SEQUENCE BY"):
            header.uses_own += [*cursor.sql(","), *cursor.until(stops)]
        header.settings.append(_spelled("REPLACE", header.uses_own))
    if not by_name:
        cursor.take("BY NAME")
    header.query = _rest(cursor)


def _change_flow(cursor: Cursor, header: Header) -> None:
    cursor.take("ONCE")
    cursor.expect("INTO")
    _name(cursor, header)
    _changes(cursor, header)


def _changes(cursor: Cursor, header: Header) -> None:
    header.is_flow = True
    header.query, header.changes, settings = read_change_flow(cursor)
    header.settings += settings
