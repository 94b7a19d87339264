"""Parses a cell or file of Python, including notebook magics. A syntax error loses only one top-level statement."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from hexdlt.model.errors import SourceError
from hexdlt.model.findings import MAY_RUN, Code

MAX_CHARACTERS = 1_000_000

_STRING = r"""'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_MAGIC = re.compile(
    rf"(?P<text>#[^\n]*|{_STRING})"
    r"|^(?P<timed>[ \t]*)%time(?:it)?[ \t]+"
    r"|^(?P<assigned>[ \t]*\w+[ \t]*=[ \t]*)[%!][^\n]*"
    r"|^(?P<line>[ \t]*)(?:(?:%%?[A-Za-z_]|![^=\n]|pip[ \t]+install\b)(?:\\\n|[^\n])*|\?*[\w.]+\?+[ \t]*$)",
    re.MULTILINE | re.DOTALL,
)
_STATEMENT_START = re.compile(
    rf"#[^\n]*|{_STRING}|^(?P<start>(?!(?:else|elif|except|finally)\b)[A-Za-z_@])", re.M | re.S
)
_SIGNATURE = re.compile(r"^def\s+\w+", re.MULTILINE)
_F_STRING = re.compile(r"""(?<![\w'"])[fF](["'])((?:\{[^{}\n]*\}|(?!\1)[^{\n])*+)\1""")
_ASSIGNMENT = re.compile(r"^[ \t]*([A-Za-z_][\w.]*)(?:\[.*\]|\$\w+)?[ \t]*(?:=(?!=)|<<?-)", re.MULTILINE)
# `type Id = int`, `def f[T]`, `except A, B:`, a t-string, and an f-string whose braces hold its quote or a line break.
_NEWER_SYNTAX = re.compile(
    r"""^\s*(?:type \w+\s*[=\[]|(?:async def|def|class) \w+\[|except [\w.]+,)"""
    r"""|\bt["']|\b[rR]?[fF][rR]?(["'])[^"']*\{[^{}]*(?:\1|$)"""
)
_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_NOT_ENTERED = (*_OWN_SCOPE, ast.Name, ast.Constant)
_MAX_ERRORS = 50


class Unparsed(ast.stmt):
    """A statement that stands in for code that does not parse."""

    error: SourceError
    assigned: list[str]
    """The variables that the code appears to assign."""


def parse(source: str) -> list[ast.stmt]:
    return _parsed(source)[0]


@lru_cache(maxsize=4096)
def parse_with_text(source: str) -> tuple[list[ast.stmt], str]:
    """Returns the statements, and the text that their positions refer to, which is the source without its magics.

    The result is shared and must not be changed: a cell is read several times, and a module by many sources.
    """
    return _parsed(source)


def _parsed(source: str) -> tuple[list[ast.stmt], str]:
    if len(source) > MAX_CHARACTERS:
        error = SourceError(Code.TOO_LARGE, f"The code is longer than {MAX_CHARACTERS:,} characters. Split it up.", 1)
        return [_unparsed(error, "")], source
    if not isinstance(whole := _attempt(source, 1), SourceError):
        return whole, source
    source = textwrap.dedent(_MAGIC.sub(_without_magic, source))
    if not isinstance(whole := _attempt(source, 1), SourceError):
        return whole, source
    return _one_by_one(source, whole), source


def _one_by_one(source: str, whole: SourceError) -> list[ast.stmt]:
    statements: list[ast.stmt] = []
    errors = 0
    for line, text in _top_level(source):
        result = _attempt(text, line)
        if isinstance(result, SourceError) and isinstance(_attempt(_older_quotes(text), line), list):
            result = _attempt(_older_quotes(text), line)
        errors += isinstance(result, SourceError)
        if errors > _MAX_ERRORS:
            return [_unparsed(whole, source)]
        statements += _around_error(text, line, result) if isinstance(result, SourceError) else result
    return statements


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the descendants of `node`, without entering the functions and classes that it defines."""
    pending = list(ast.iter_child_nodes(node))
    while pending:
        yield (part := pending.pop())
        if not isinstance(part, _NOT_ENTERED):
            pending += ast.iter_child_nodes(part)


def statements_within(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields statements at any depth. It is much quicker than `ast.walk`, since it enters no expression."""
    pending = list(statements)[::-1]
    while pending:
        yield (statement := pending.pop())
        for block in ("finalbody", "orelse", "handlers", "cases", "body"):
            pending += getattr(statement, block, ())[::-1]


def assigned_names(source: str) -> list[str]:
    """Returns the names that lines appear to assign. It uses a regex, so it works on broken Python and on R."""
    return _ASSIGNMENT.findall(source)


def _attempt(source: str, first_line: int) -> list[ast.stmt] | SourceError:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line = first_line + (getattr(error, "lineno", None) or 1) - 1
        cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", getattr(error, "msg", "it is not text"))
        doubt = f" {MAY_RUN}" if _may_be_newer(error) else ""
        return SourceError(Code.PARSE_ERROR, f"The Python does not parse: {cause.rstrip('.')}.{doubt}", line)
    except (RecursionError, MemoryError):
        return SourceError(Code.TOO_LARGE, "The code nests too deeply to follow. Split it up.", first_line)
    return (ast.increment_lineno(tree, first_line - 1) if first_line > 1 else tree).body


def _may_be_newer(error: Exception) -> bool:
    """Whether the line at fault looks like syntax that came after Python 3.11, which a notebook may well run."""
    return "f-string" in str(error) or bool(_NEWER_SYNTAX.search(getattr(error, "text", None) or ""))


def _without_magic(match: re.Match[str]) -> str:
    kind = match.lastgroup or "text"
    replacement = {"text": "", "timed": "", "assigned": "magic()", "line": "pass"}[kind]
    return match[kind] + replacement + ("" if kind == "text" else "\n" * match[0].count("\n"))


def _older_quotes(source: str) -> str:
    """Rewrites a Python 3.12 f-string so that 3.11 can parse it: `f"{row["id"]}"` becomes `f"{row['id']}"`."""

    def requote(match: re.Match[str]) -> str:
        quote, other = match[1], "'" if match[1] == '"' else '"'
        return f"f{quote}{match[2].replace(quote, other)}{quote}"

    return _F_STRING.sub(requote, source)


def _top_level(source: str) -> Iterator[tuple[int, str]]:
    """Yields each top-level statement, with its decorators and line. Only indentation counts: a bracket may be open."""
    starts, decorated = [0], False
    for match in _STATEMENT_START.finditer(source):
        if match["start"]:
            starts += [] if decorated or match.start() == 0 else [match.start()]
            decorated = match["start"] == "@" or (decorated and not source.startswith(("def", "class"), match.start()))
    line = 1
    for start, end in pairwise([*starts, len(source)]):
        yield line, source[start:end]
        line += source.count("\n", start, end)


def _around_error(text: str, line: int, error: SourceError) -> list[ast.stmt]:
    """Returns stand-ins for a statement that does not parse. A broken function is still defined, but fails on call."""
    signature = _SIGNATURE.search(text)
    header = _attempt(text[: signature.end()] + "(): pass", line) if signature else error
    if isinstance(header, list) and isinstance(header[-1], ast.FunctionDef):
        header[-1].body = [_unparsed(error, text)]
        return [*header, _unparsed(error, "")]
    return [_unparsed(error, text)]


def _unparsed(error: SourceError, source: str) -> Unparsed:
    node = Unparsed(lineno=error.line or 1, col_offset=0)
    node.error, node.assigned = error, assigned_names(source)
    return node
