"""Gathers the code that a node is made by, without its layout and comments, to tell whether any of it is edited."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.tokens import STRINGS, tokenize
from hexdlt.model.errors import SourceError
from hexdlt.model.graph import Node
from hexdlt.queries.diff.versions import Version
from hexdlt.sources.code import Statement

_JINJA_TAG = re.compile(r"\{[{%](.*?)[%}]\}", re.DOTALL)
_FILL_IN_PLACE = frozenset({"add", "append", "extend", "insert", "setdefault", "update"})


class _Piece(NamedTuple):
    """One statement at the top level of some Python."""

    file: str
    lines: range
    code: str
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()


class CodeBehind:
    def __init__(self, version: Version) -> None:
        self._version = version
        self._pieces = cache(self._pieces_of)

    def of(self, node: Node) -> set[str]:
        """Returns the node's own statements, and the Python that sets any name that they read, however indirectly."""
        pieces, text = self._pieces(self._version.source_of(node).source_id), self._version.text(node)
        own = [
            piece
            for piece in pieces
            if f"{node.id}/".startswith(f"{piece.file}/")
            or any(file == piece.file and line in piece.lines for file, line in node.places)
        ]
        return _needed(own, (), pieces) if own else {_without_layout(text)}

    def of_template(self, node: Node) -> set[str]:
        """Returns the Python that sets the variables in a SQL cell's Jinja."""
        names = re.findall(r"\w+", " ".join(_JINJA_TAG.findall(self._version.text(node))))
        return _needed([], names, self._pieces(self._version.source_of(node).source_id)) if names else set()

    def _pieces_of(self, source_id: str) -> list[_Piece]:
        source = self._version.by_id[source_id]
        in_sql = {key for key, one in self._version.nodes.items() if one.cell_type == "SQL"}
        cells = (Statement(key, 1, text, "python") for key, text in source.cell_texts().items() if key not in in_sql)
        python = (one for one in (*source.all_statements(), *cells) if one.language == "python")
        return [piece for statement in python for piece in _split(statement)]


def _without_layout(sql: str) -> str:
    try:
        return " ".join(
            one.text if one.token_type in STRINGS else one.text.lower() for one in tokenize(sql, DATABRICKS)
        )
    except SourceError:
        return " ".join(sql.split())


def _needed(own: list[_Piece], names: Iterable[str], pieces: list[_Piece]) -> set[str]:
    binders: dict[str, list[_Piece]] = {}
    for piece in pieces:
        for name in piece.binds:
            binders.setdefault(name, []).append(piece)
    found = [*own, *(piece for name in names for piece in binders.pop(name, ()))]
    for piece in found:
        found += (other for name in piece.reads for other in binders.pop(name, ()))
    return {piece.code for piece in found}


def _split(statement: Statement) -> Iterator[_Piece]:
    file, first = statement.place
    try:
        pieces = [_piece(one, statement) for one in ast.parse(statement.text).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pieces = [_Piece(file, range(first, first + statement.text.count("\n") + 1), " ".join(statement.text.split()))]
    yield from pieces


def _piece(top: ast.stmt, statement: Statement) -> _Piece:
    file, first = statement.place
    parts = list(ast.walk(top))
    for part in parts:
        if isinstance(part, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(part) is not None:
            del part.body[0]
    reads = {one.id for one in parts if isinstance(one, ast.Name)}
    reads |= {one.attr for one in parts if isinstance(one, ast.Attribute)}
    binds = {top.name} if isinstance(top, ast.FunctionDef | ast.ClassDef) else {*filter(None, map(_bound, parts))}
    start = min(one.lineno for one in (top, *getattr(top, "decorator_list", ())))
    lines = range(first + start - 1, first + (top.end_lineno or start))
    if not (statement.lines_match or statement.code_line):
        lines = range(first, first + 1)
    return _Piece(file, lines, ast.dump(top), frozenset(binds), frozenset(reads))


def _bound(part: ast.AST) -> str | None:
    """Returns the variable that is set or changed: `rates` in `rates = {}`, `rates["a"] = 1` and `rates.update(b)`."""
    if isinstance(part, ast.FunctionDef | ast.ClassDef):
        return part.name
    is_stored = isinstance(getattr(part, "ctx", None), ast.Store)
    if not (is_stored or (isinstance(part, ast.Attribute) and part.attr in _FILL_IN_PLACE)):
        return None
    while isinstance(part, ast.Attribute | ast.Subscript):
        part = part.value
    return part.id if isinstance(part, ast.Name) else None
