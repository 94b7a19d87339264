"""The parts of a review. A plain string is our own wording, and all that users wrote is `Quoted`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

from hexdlt.model.display import place_text, plural

NAMES_IN_A_ROW = 6
_MAX_QUOTED = 200
_MAX_SERIES = 180
"""How many characters of users' text a series may hold. Its first entry is always shown."""


class Harm(IntEnum):
    """What a change does to a reader, the worst first."""

    BREAKS = 0
    EXPOSES = 1
    ALTERS = 2
    NONE = 3


@dataclass(frozen=True)
class Quoted:
    text: str
    role: Literal["name", "place", "sentence"] = "name"

    def shortened(self, limit: int = _MAX_QUOTED) -> str:
        if len(self.text) <= limit + 30:
            return self.text
        kept = self.text[:limit]
        kept = kept[: kept.rfind(". ", limit // 2) + 1 or kept.rfind(" ", limit // 2) + 1 or limit].rstrip()
        return f"{kept} ... ({plural(len(self.text) - len(kept), 'more character')})"


@dataclass(frozen=True)
class Label:
    """Our own words, stressed."""

    text: str
    harm: Harm = Harm.NONE


@dataclass(frozen=True)
class Link:
    address: str


@dataclass(frozen=True)
class Series:
    """Entries with commas between them, of which only the first may be shown."""

    entries: Sequence["Line"]


Span: TypeAlias = str | Quoted | Label | Link
Line: TypeAlias = Sequence[Span | Series]


@dataclass(frozen=True)
class Item:
    line: Line
    children: Sequence["Item"] = ()
    removed: Sequence[str] = ()
    added: Sequence[str] = ()
    """The lines of the old and of the new code, which are shown as a diff."""

    def code_lines(self, limit: int) -> Iterator[str]:
        """Yields the lines of that diff. A side of more than `limit` lines is cut, and says so."""
        for sign, lines in (("-", self.removed), ("+", self.added)):
            yield from (f"{sign} {line}" for line in lines[:limit])
            yield from [f"{sign} ...and {len(lines) - limit:,} more"] if len(lines) > limit else ()


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]
    numbered: bool = False
    folded: bool = False
    whole: bool = False
    """Whether every item is shown, however many there are."""


@dataclass(frozen=True)
class Review:
    verdict: str
    doubts: str
    """How much could not be checked. It is empty if nothing is in doubt."""
    notes: Sequence[Item]
    """Where the reading ends, which qualifies the verdict."""
    sections: Sequence[Section]


def names(texts: Iterable[str]) -> Series:
    return Series([(Quoted(text),) for text in dict.fromkeys(texts)])


def place(file: str | None, line: int | None) -> Line:
    return (" (", Quoted(place_text(file, line), "place"), ")") if file else ()


def within(made_in: str | None) -> Line:
    return (" in ", Quoted(made_in)) if made_in else ()


def spans(line: Line, limit: int) -> Iterator[Span]:
    """Spells out each series of the line. One that is long, or has more than `limit` entries, is cut and says so."""
    for part in line:
        if not isinstance(part, Series):
            yield part
            continue
        shown = next(rows(part.entries, limit), ())
        for position, entry in enumerate(shown):
            yield from (", ",) if position else ()
            yield from spans(entry, limit)
        if len(part.entries) > len(shown):
            yield f" and {len(part.entries) - len(shown):,} more"


def rows(entries: Iterable[Line], limit: int) -> Iterator[Sequence[Line]]:
    """Splits entries into series that are each short enough to be shown whole."""
    row: list[Line] = []
    used = 0
    for entry in entries:
        width = sum(len(one.text) for one in spans(entry, limit) if isinstance(one, Quoted))
        if row and (len(row) == limit or used + width > _MAX_SERIES):
            yield row
            row, used = [], 0
        row.append(entry)
        used += width
    if row:
        yield row
