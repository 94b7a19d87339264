"""Prepares Python for showing in OpenMetadata: the code that declares a dataset, with the definitions it needs."""

import ast
import copy
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from warnings import catch_warnings

from hexdlt.exporters.openmetadata.published_sql import without_literals
from hexdlt.languages.python.parsing import Unparsed, parse
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.model.graph import reachable
from hexdlt.sources.code import Statement

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_TAKE_SQL = frozenset({"sql", "expr", "selectExpr", "filter", "where"})
_QUERY = re.compile(r"(?is)\s*(?:SELECT\s|WITH\s+\w+\s+AS\s*\().*\bFROM\s")
_READS = re.compile(r"(?i)\b(?:FROM|JOIN)\s+(?:STREAM\W+)?(?:`?\w+`?\.)*`?([({]|\w+)")


class _TopLevel(NamedTuple):
    tree: ast.stmt
    lines: range
    text: str


class PythonFile:
    def __init__(self, cells: Sequence[Statement], names: Collection[str] | None) -> None:
        """Takes one file's Python cells. `names` are the lower-case strings to leave unmasked; None masks nothing."""
        self._cells = cells
        self._names = names
        self._shown: dict[int, str] = {}

    def excerpt(self, lines: Iterable[int]) -> str:
        """Returns the top-level statements on these lines, with the definitions that they need, in file order."""
        declaring = {at for line in lines for at, one in enumerate(self._statements) if line in one.lines}
        return "\n\n".join(map(self._show, sorted(reachable(declaring, self._uses))))

    @cached_property
    def _statements(self) -> list[_TopLevel]:
        return [one for cell in self._cells for one in _top_level(cell)]

    @cached_property
    def _uses(self) -> dict[int, list[int]]:
        """For each statement, the statements that define a name which it reads. All are given by position."""
        definers: dict[str, list[int]] = {}
        for at, (tree, _, _) in enumerate(self._statements):
            defined = [tree.name] if isinstance(tree, _DEFINITIONS) else _names_in(tree, ast.Store)
            for name in defined if isinstance(tree, (*_DEFINITIONS, ast.Assign, ast.AnnAssign)) else ():
                definers.setdefault(name, []).append(at)
        uses = {}
        for at, (tree, _, _) in enumerate(self._statements):
            free = _names_in(tree, ast.Load) - _names_in(tree, ast.Store)
            uses[at] = [other for name in free for other in definers.get(name, ())]
        return uses

    def _show(self, at: int) -> str:
        tree, _, text = self._statements[at]
        if self._names is not None and at not in self._shown:
            try:
                self._shown[at] = ast.unparse(_Masker(self._names).visit(copy.deepcopy(tree)))
            except RecursionError:
                self._shown[at] = "# Not shown: it nests too deeply for its literals to be masked."
        return self._shown.get(at, text)


def python_without_literals(text: str, names: Collection[str]) -> str | None:
    """Masks the literals of an expression or a statement. Returns None if it does not parse on its own."""
    for source in (f"({text}\n)", text):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), catch_warnings(action="ignore"):
            trees = (one.value if isinstance(one, ast.Expr) else one for one in ast.parse(source).body)
            return "\n".join(ast.unparse(_Masker(names).visit(tree)) for tree in trees)
    return None


class _Masker(ast.NodeTransformer):
    """Replaces each literal with `?`, except known names. A string of SQL has only its own literals replaced.

    If `amount` is a known name, `df.filter("amount > 10").limit(5)` becomes `df.filter("amount > ?").limit(?)`.
    Replacements are `ast.Name` nodes, because `ast.unparse` prints those verbatim.
    """

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_docstring = isinstance(node.value, ast.Constant)
        return None if is_docstring else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func).rpartition(".")[2] in _TAKE_SQL:
            node.args = [self._string(one, is_sql=True) or one for one in node.args]
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_name = isinstance(node.value, str) and self._is_name(node.value)
        return node if is_name or isinstance(node.value, bool | None) else self._string(node) or ast.Name("?")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return self._string(node) or ast.Name("?")

    def _is_name(self, text: str) -> bool:
        return text.lower().removeprefix("live.") in self._names

    def _string(self, node: ast.expr, is_sql: bool = False) -> ast.Name | None:
        """Returns a string of SQL with its literals masked, or None if the node is not such a string."""
        if isinstance(node, ast.JoinedStr):
            prefix, text = "f", "".join(map(self._piece, node.values))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            prefix, text = "", node.value
        else:
            return None
        # Text counts as SQL only if it has a known name: other libraries have a `filter`, and prose may begin "Select".
        is_query = _QUERY.match(text) and any(one[0] in "({" or self._is_name(one) for one in _READS.findall(text))
        if not (is_query or (is_sql and any(map(self._is_name, re.findall(r"\w+", text))))):
            return None
        sql = without_literals(text, DATABRICKS)
        quote = '"""' if "\n" in sql else '"'
        return ast.Name(prefix + quote + sql + quote)

    def _piece(self, node: ast.expr) -> str:
        if isinstance(node, ast.FormattedValue):
            return f"{{{ast.unparse(self.visit(copy.deepcopy(node.value)))}}}"
        return str(ast.literal_eval(node))


def _top_level(cell: Statement) -> Iterator[_TopLevel]:
    lines, offset = cell.text.split("\n"), cell.place[1] - 1
    for tree in parse(cell.text):
        if not any(isinstance(part, Unparsed) for part in ast.walk(tree)):
            first = min(one.lineno for one in (tree, *getattr(tree, "decorator_list", ())))
            last = tree.end_lineno or first
            text = textwrap.dedent("\n".join(lines[first - 1 : last]))
            yield _TopLevel(tree, range(offset + first, offset + last + 1), text)


def _names_in(tree: ast.AST, context: type[ast.expr_context]) -> set[str]:
    nodes = list(ast.walk(tree))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg) and context is ast.Store}
    return parameters | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
