"""Reads a dataset's declared column list, and matches the columns of its flows to that list."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.tokens import cut_at, top_level, word
from hexdlt.languages.sql.type_names import with_type
from hexdlt.model.columns import Column, Ref
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.computing import either
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation, numbered
from hexdlt.sources.dlt.cursor import Cursor

_CONSTRAINTS = ("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "EXPECT (", "CHECK (", "UNIQUE (")
_PROPERTIES = ("NOT", "NULL", "GENERATED", "COMMENT", "MASK", "DEFAULT", "COLLATE", "REFERENCES", *_CONSTRAINTS)


class Clause(NamedTuple):
    """A part of a statement, with the whole text that its tokens were read from."""

    tokens: list[Token]
    text: str


class Expectation(NamedTuple):
    """A condition on a dataset's own columns, or some of them that a key, a mask or a row filter names."""

    text: str
    drops_rows: bool = False
    line: int | None = None
    file: str | None = None
    """None if it is the file that declares the dataset. `line` then counts from the start of that statement."""


class DeclaredColumn(NamedTuple):
    name: str
    type: str | None
    automatic: bool
    """Whether the column gets a value without a flow: it is an identity or generated column, or has a default."""
    formula: Clause | None


def read_column_list(tokens: list[Token], text: str) -> list[DeclaredColumn]:
    """Reads a list such as `a INT, b STRING`. Constraints and masks add no lineage, and are skipped."""
    columns = []
    for item in _items(tokens):
        cursor = Cursor(item, text)
        if cursor.take(*_CONSTRAINTS):
            continue
        cursor.skip()
        name = item[0].text if item[0].token_type is TokenType.IDENTIFIER else item[0].text.lower()
        type_tokens = _type(cursor)
        data_type = " ".join(text_of(type_tokens, text).split()) if type_tokens else None
        cursor.until(("GENERATED", "DEFAULT"))
        automatic = not cursor.done
        formula = (
            Clause(cursor.bracketed(), text) if cursor.take("GENERATED ALWAYS AS") and cursor.word() == "(" else None
        )
        data_type = None if has_placeholder(data_type or "") else data_type
        is_simple = data_type is not None and "<" not in data_type
        columns.append(
            DeclaredColumn(name, data_type.upper() if data_type and is_simple else data_type, automatic, formula)
        )
    return columns


def read_conditions(tokens: list[Token], text: str) -> Iterator[Expectation]:
    """Yields the condition of each expectation in a column list: `b > 0` for `CONSTRAINT k EXPECT (b > 0)`."""
    for at in top_level(tokens):
        cursor = Cursor(tokens, text)
        cursor.position = at
        if cursor.take("EXPECT") and cursor.word() == "(" and (condition := cursor.bracketed()):
            drops_rows = bool(cursor.take("ON VIOLATION DROP"))
            yield Expectation(text_of(condition, text), drops_rows, condition[0].line)


def read_keys(tokens: list[Token], text: str) -> Iterator[Expectation]:
    """Yields the columns that the keys and masks of a column list name, or a row filter: `b` for `PRIMARY KEY (b)`."""
    for at in top_level(tokens):
        cursor = Cursor(tokens, text)
        cursor.position = at
        if cursor.take("PRIMARY KEY", "FOREIGN KEY", "USING COLUMNS", "ON") and cursor.word() == "(":
            # A filter's argument may also be a literal of several tokens, such as DATE '2026-01-01'.
            names = (one for one in _items(cursor.bracketed()) if one and all(word(t) == "TIMESERIES" for t in one[1:]))
            yield from (Expectation(text_of(one[:1], text)) for one in names)


def read_masks(tokens: list[Token], text: str) -> Iterator[tuple[str, list[Token]]]:
    """Yields the name of each column in a list that has a MASK, with the mask's function and further arguments."""
    for item in _items(tokens):
        cursor = Cursor(item, text)
        cursor.skip()
        cursor.until(("MASK",))
        if cursor.take("MASK"):
            yield item[0].text.lower(), cursor.until(_PROPERTIES)


def text_of(tokens: list[Token], text: str) -> str:
    return text[tokens[0].start : tokens[-1].end + 1]


def _angle_depths(tokens: list[Token], start: int = 0) -> list[tuple[int, int]]:
    """Returns each token position outside round brackets, with its nesting depth in `<...>`."""
    depths, depth = [], 0
    for position in top_level(tokens, start):
        text = word(tokens[position])
        depths.append((position, depth))
        if text and not text.strip("<>"):
            depth = max(depth + text.count("<") - text.count(">"), 0)
    return depths


def _items(tokens: list[Token]) -> list[list[Token]]:
    commas = [at for at, depth in _angle_depths(tokens) if depth == 0 and tokens[at].token_type is TokenType.COMMA]
    return cut_at(tokens, commas)


def _type(cursor: Cursor) -> list[Token]:
    start = cursor.position
    ends = (
        at
        for at, depth in _angle_depths(cursor.tokens, start)
        if not depth and any(cursor.at(p, at) for p in _PROPERTIES)
    )
    cursor.position = next(ends, len(cursor.tokens))
    return cursor.tokens[start : cursor.position]


def bind(flow: Relation, declared: Sequence[DeclaredColumn], derivation: Derivation, sole_query: bool) -> Relation:
    """Matches a flow's columns to the declared columns.

    Databricks documents the list as positional, yet real pipelines rely on names and leave identity columns out. So
    columns match by name. Position counts only for the dataset's own query (`sole_query`), and only if no name says
    otherwise: `(a, b) AS SELECT x, y` fills `a` from `x`, but `(a, b) AS SELECT b, a` fills `a` from `a`.
    """
    wanted = [column for column in declared if not column.automatic]
    keys = [column.name.lower() for column in wanted]
    outputs = numbered(flow.columns)
    if sole_query and flow.complete and len(outputs) == len(wanted):
        in_order = all(
            c.name.lower() == key or c.name.lower() not in keys for c, key in zip(outputs, keys, strict=True)
        )
        if in_order:
            return Relation([output.renamed(column.name) for output, column in zip(outputs, wanted, strict=True)])
    for column in declared:
        if flow.find(column.name) or column.automatic:
            continue
        if (found := flow.get(column.name)) is not None:
            outputs = [*outputs, found]
        elif sole_query or flow.holders(column.name):
            message = f"Declared column {column.name} matches no one column of the query. Give one that name."
            derivation.report(Code.UNKNOWN_COLUMN, message)
    return Relation(outputs)


def in_declared_order(
    filled: Relation, declared: Sequence[DeclaredColumn], compute: Callable[[Clause, Relation], Column]
) -> Relation:
    """Returns the declared columns with their types, followed by any other columns that the flows give."""
    columns = [with_type((filled.find(one.name) or Column("")).renamed(one.name), one.type) for one in declared]
    row = Relation(columns)
    for position, column in enumerate(declared):
        if column.formula and column.formula.tokens:
            values = [*[columns[position]] * bool(filled.find(column.name)), compute(column.formula, row)]
            columns[position] = with_type(either(values).renamed(column.name), column.type)
    return Relation(columns + [column for column in filled.columns if not row.find(column.name)])


def with_columns_read(relation: Relation, read: Collection[Ref]) -> Relation:
    """Lists those unknown columns of a change flow's target that the flow reads from its source, and so must exist.

    Args:
        relation: What the flow gives.
        read: The columns that its keys, sequence and conditions read.
    """
    # `*` leaves out a file's `_metadata`.
    names = {name.lower(): name for _, name in sorted(read) if not relation.find(name) and name != "_metadata"}
    shown = [
        one
        for one in map(relation.get, names.values())
        if one and one.inputs and all(ref in read for ref in one.inputs)
    ]
    return Relation([*relation.slots, *shown, *relation.wildcards]) if shown else relation
