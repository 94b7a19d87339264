"""Collects the code behind the nodes and their formulas, with its highlighting, for `scripts/code.js`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from pygments.lexers import PythonLexer, SqlLexer, YamlLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from hexdlt.model.graph import Graph, Kind, Node, NodeColumn
from hexdlt.model.recipes import Step
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source

_LEXERS = {"sql": SqlLexer(), "python": PythonLexer(), "yaml": YamlLexer()}
_STYLES = ((Comment, "c"), (String, "s"), (Number, "n"), (Keyword, "k"), (Operator.Word, "k"), (Name.Tag, "k"))
_PLAIN = "p"


class Code:
    """Numbers the cells, the statements and the Python files that the graph refers to."""

    def __init__(self, graph: Graph, sources: Sequence[Source]) -> None:
        self._cells = {key: code for source in sources for key, code in source.cell_code().items() if code.text.strip()}
        self._in_file: dict[str | None, list[Statement]] = {}
        for statement in (one for source in sources for one in source.all_statements()):
            self._in_file.setdefault(statement.file, []).append(statement)
        self._numbers: dict[Statement, int] = {}
        self._number(self._cells.values())
        # A formula may be written in a helper, far from the dataset that it is for.
        datasets = (node for node in graph.nodes.values() if node.kind is not Kind.CELL)
        for file, line in dict.fromkeys(place for node in datasets for place in _places_of_formulas(node)):
            self._number(one for one in self._in_file.get(file, ()) if _holds(one, one.line, line))

    def behind(self, node: Node) -> list[int]:
        """Returns the numbers of the code that makes a node."""
        if node.kind is Kind.CELL:
            return self._number(filter(None, [self._cells.get(node.id) or self._cells.get(node.id.rpartition("/")[0])]))
        places = ((one, line) for file, line in node.places for one in self._in_file.get(file, ()))
        return self._number(one for one, line in places if _holds(one, one.place[1], line))

    def packed(self) -> dict[str, Any]:
        texts = dict.fromkeys((one.text, one.language) for one in self._numbers)
        positions, cells = {text: position for position, text in enumerate(texts)}, set(self._cells.values())
        return {
            "texts": [[text, _highlighting(text, language)] for text, language in texts],
            "blocks": [
                [one.file, one.line, one.lines_match, one in cells, positions[one.text, one.language]]
                for one in self._numbers
            ],
        }

    def _number(self, statements: Iterable[Statement]) -> list[int]:
        return list(dict.fromkeys(self._numbers.setdefault(one, len(self._numbers)) for one in statements))


def _holds(statement: Statement, first_line: int, line: int | None) -> bool:
    return line is not None and 0 <= line - first_line <= statement.text.count("\n")


def _places_of_formulas(node: Node) -> Iterator[tuple[str | None, int | None]]:
    yield from ((one.file, one.line) for one in node.conditions)
    yield from ((step.file, step.line) for step in _steps(node.columns))


def _steps(columns: Iterable[NodeColumn]) -> Iterator[Step]:
    for column in columns:
        yield from column.computed.steps if column.computed else ()
        yield from _steps(column.fields)


def _highlighting(text: str, language: str) -> str:
    """Returns the length and the style of each stretch of the text, as in `6k9p4k`. JavaScript counts UTF-16 units."""
    tokens = _LEXERS[language].get_tokens_unprocessed(text) if language in _LEXERS else ()
    styled = ((next((style for kind, style in _STYLES if token in kind), _PLAIN), piece) for _, token, piece in tokens)
    stretches = ((style, "".join(piece for _, piece in group)) for style, group in groupby(styled, lambda one: one[0]))
    return "".join(f"{len(piece.encode('utf-16-le', 'surrogatepass')) // 2}{style}" for style, piece in stretches)
