"""A comparison as text for a terminal. It has the sections of the comment, and cuts a list where that folds it."""

from collections.abc import Iterator, Sequence

from click import style, unstyle

from hexdlt.exporters.review.document import NAMES_IN_A_ROW, Harm, Item, Label, Link, Quoted, Span, spans
from hexdlt.exporters.review.sections import review_of
from hexdlt.queries.results import Comparison
from hexdlt_cli.terminal import printable

_WIDTH = 120
_MAX_ITEMS, _MAX_CHILDREN, _MAX_CODE_LINES = 8, 6, 4
_COLOURS = {Harm.BREAKS: "red", Harm.EXPOSES: "magenta", Harm.ALTERS: "yellow"}


def review_lines(comparison: Comparison) -> Iterator[str]:
    review = review_of(comparison)
    yield from (style(line, bold=True) for line in (review.verdict, review.doubts) if line)
    for note in review.notes:
        yield from (style(line, fg="yellow") for line in _item_lines(note, ""))
    for section in review.sections:
        yield from ("", style(section.title, bold=True, underline=True))
        yield from _list_lines(
            section.items, "  ", len(section.items) if section.whole else _MAX_ITEMS, section.numbered
        )


def plain_text(item: Item) -> str:
    return unstyle("\n".join(_item_lines(item, "")))


def _list_lines(items: Sequence[Item], indent: str, limit: int, numbered: bool = False) -> Iterator[str]:
    # Saying that one is left out takes as much room as showing it.
    shown = items if len(items) <= limit + 1 else items[:limit]
    for number, item in enumerate(shown, 1):
        yield from _item_lines(item, f"{indent}{number}. " if numbered else indent)
    if left_out := len(items) - len(shown):
        yield indent + style(f"...and {left_out:,} more. See --format json.", dim=True)


def _item_lines(item: Item, opening: str) -> Iterator[str]:
    indent, line = " " * (len(opening) + 2), opening
    for span in spans(item.line, NAMES_IN_A_ROW):
        text = _styled(span)
        # A line is broken only before a name or a sentence, so that each can be searched for.
        is_start = isinstance(span, Quoted) and span.role != "place" and line != opening and line.endswith(" ")
        if is_start and len(unstyle(line + text)) > _WIDTH:
            yield line.rstrip()
            line = indent + "  "
        line += text
    yield line
    for code in item.code_lines(_MAX_CODE_LINES):
        yield indent + style(printable(code), fg="red" if code.startswith("-") else "green")
    yield from _list_lines(item.children, indent, _MAX_CHILDREN)


def _styled(span: Span) -> str:
    match span:
        case Quoted(role="sentence"):
            return printable(span.shortened())
        case Quoted(role="place"):
            return style(printable(span.shortened()), dim=True)
        case Quoted():
            return style(printable(span.shortened()), fg="cyan")
        case Label(text, harm):
            return style(text, fg=_COLOURS.get(harm), bold=True)
        case Link(address):
            return f" ({printable(address)})"
    return span
