"""Spans, which mark the parts of a text to mask, and the functions that adjust and apply them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MASK = "***"

_LINE_BREAK = re.compile(r"\\?\n")


class Span(NamedTuple):
    start: int
    end: int
    quote: str = ""
    """The text to put on both sides of the mask, where a bare mask would not parse."""


def shifted(spans: Iterable[Span], offset: int) -> Iterator[Span]:
    return (Span(start + offset, end + offset, quote) for start, end, quote in spans)


def outside(spans: Iterable[Span], kept: Sequence[tuple[int, int]]) -> Iterator[Span]:
    """Yields the parts of `spans` that lie outside the `kept` ranges, which must be sorted."""
    ends = [end for _, end in kept]
    for start, end, quote in spans:
        at = bisect_right(ends, start)
        while at < len(kept) and kept[at][0] < end:
            if start < kept[at][0]:
                yield Span(start, kept[at][0])
            start, quote, at = kept[at][1], "", at + 1
        if start < end:
            yield Span(start, end, quote)


def masked(text: str, spans: Iterable[Span]) -> str:
    """Replaces each span of `text` with the mask. Line breaks are kept, so that every line keeps its number."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        elif text[span.start : span.end].strip():
            merged.append(span)
    pieces, done = [], 0
    for start, end, quote in merged:
        pieces += [text[done:start], quote, MASK, quote, *_LINE_BREAK.findall(text, start, end)]
        done = end
    return "".join([*pieces, text[done:]])
