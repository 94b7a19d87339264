"""Masks the secrets in Python."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from hexdlt.masking.cautious import doubtful_spans
from hexdlt.masking.python_flow import Flow, operands_of
from hexdlt.masking.python_strings import Cell, Literal
from hexdlt.masking.sql import spans_in_string
from hexdlt.text.secrets import may_hold_secret, secrets_in
from hexdlt.text.spans import Span, masked, outside, shifted

_ESCAPES = {"\\n": " \n", "\\t": "  ", "\\r": "  ", "\\\n": "  ", "\\'": " '", '\\"': ' "', "\\\\": "__"}
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_KEPT = re.compile(r"""\\[\\'"\n]|%(?:\(\w+\))?s|\{\d?\}""")
"""What the string around a secret needs, to parse and to be formatted as it was."""


def mask_python(sources: Sequence[str], named_variables: Iterable[str] = ()) -> list[str]:
    """`sources` are the cells of one notebook or file. `named_variables` are used as names in cells of other kinds."""
    if not any(map(may_hold_secret, sources)):
        return list(sources)
    cells = list(map(Cell, sources))
    flow = Flow(cells, named_variables)
    within = {one: list(_within(one, flow)) for cell in cells for one in cell.literals if may_hold_secret(one.body)}
    secrets = flow.secrets([*_in_secret_fields(cells, within), *_added_to_secret_keys(flow)])
    return [masked(cell.source, _spans(cell, secrets, within)) for cell in cells]


def _spans(cell: Cell, secrets: set[Literal], within: dict[Literal, list[Span]]) -> Iterator[Span]:
    for start, end in cell.unparsed():
        yield from shifted(doubtful_spans(cell.source[start:end]), start)
    for literal in cell.literals:
        if literal in secrets:
            spans: Iterable[Span] = [Span(0, len(literal.body))]
        elif spans := within.get(literal, ()):
            braces = r"|\{\{|\}\}" * literal.is_formatted
            spans = outside(spans, [match.span() for match in re.finditer(_KEPT.pattern + braces, literal.body)])
        yield from shifted(outside(spans, [field.span() for field in literal.fields]), literal.start)
        for field in literal.fields:
            if "'" in field[0] or '"' in field[0]:
                inner = Cell(field[0][1:-1])
                found = ((one.start, one.start + len(one.body)) for one in Flow([inner], ()).secrets(()))
                yield from shifted((Span(*one) for one in found), literal.start + field.start() + 1)


def _within(literal: Literal, flow: Flow) -> Iterator[Span]:
    """The secrets that a literal's own text gives away."""
    text = _ESCAPE.sub(lambda match: _ESCAPES.get(match[0], match[0]), literal.body)
    for field in literal.fields:
        text = text[: field.start()] + "_" * len(field[0]) + text[field.end() :]
    if literal in flow.docstrings:
        return doubtful_spans(text)
    return spans_in_string(
        text, is_code=literal in flow.named and "://" not in text, quote="\"'"[literal.quote[0] == '"']
    )


def _in_secret_fields(cells: Sequence[Cell], within: dict[Literal, list[Span]]) -> Iterator[tuple[Cell, ast.AST]]:
    """`word` in `f"...;password={word}"`."""
    for cell in cells:
        for literal in cell.literals:
            for field in literal.fields:
                if any(span.start <= field.start() < span.end for span in within.get(literal, ())):
                    yield cell, ast.Name(field[0].strip("{} "))


def _added_to_secret_keys(flow: Flow) -> Iterator[tuple[Cell, ast.AST]]:
    """`word` in `"...;password=" + word`."""
    for cell, addition in flow.additions:
        *_, last = [addition.left] if not isinstance(addition.left, ast.BinOp) else operands_of(addition.left.right)
        text = "".join(one.body for one in cell.literals_of(last)).removesuffix("%s")
        if any(span.start == len(text) for span in secrets_in(f"{text}x")):
            yield cell, addition.right
