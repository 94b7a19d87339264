"""Stretches of source text, which become the steps of a column and the text of a condition."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol

from hexdlt.model.placeholders import MARK, as_written
from hexdlt.model.recipes import PYTHON, Step

MAX_CHARACTERS = 10_000

_LINE_END = re.compile(r"\r\n?")
_MARGIN = re.compile(r"\n([ \t]*)\S")


class Listing:
    """A piece of code that was parsed as a whole. `locate` turns one of its lines into a line of `file`."""

    def __init__(
        self, text: str, file: str | None, locate: Callable[[int], int | None], language: str | None = None
    ) -> None:
        self.text = text
        self.file = file
        self.locate = locate
        self.language = language


class Written(Protocol):
    """Knows where an expression is written. Finding that out takes time, so it is put off until a step is wanted."""

    def span(self) -> "Span": ...


class Span(NamedTuple):
    listing: Listing
    start: int
    end: int
    line: int
    """The line of the listing on which the span starts."""
    alias: str | None = None

    @classmethod
    def of(cls, text: str, file: str | None, line: int | None) -> "Span":
        """Returns a span for text that stands on its own, such as the SQL that a no-code cell's settings amount to."""
        return cls(Listing(text, file, lambda _: line), 0, len(text), 1)

    def span(self) -> "Span":
        return self

    def covers(self, other: "Span") -> bool:
        if self.listing is not other.listing:
            # The SQL in `when(..).otherwise(expr("a + 1"))` is a listing of its own.
            is_embedded = self.listing.language == PYTHON and other.listing.language != PYTHON
            return is_embedded and self.listing.text.find(other.text, self.start, self.end) >= 0
        return self.start <= other.start and other.end <= self.end

    @property
    def text(self) -> str:
        listing, start, end, _, _ = self
        text = (
            listing.text[start:end]
            if end - start <= MAX_CHARACTERS
            else f"{listing.text[start : start + MAX_CHARACTERS]} ..."
        )
        if "\n" in text:
            text = _unindented(_LINE_END.sub("\n", text) if "\r" in text else text)
        return as_written(text) if MARK in text else text

    def step(self) -> Step:
        listing = self.listing
        return tuple.__new__(Step, (self.text, listing.file, listing.locate(self.line), listing.language, self.alias))


def _unindented(text: str) -> str:
    """Removes the margin that the lines after the first share. `textwrap.dedent` would be 4% of tracing SQL."""
    margins = _MARGIN.findall(text)
    return text.replace(f"\n{min(margins, key=len)}", "\n") if margins else text
