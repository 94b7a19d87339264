"""What nothing needs, as text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from hexdlt.model.display import plural
from hexdlt.queries.estate.results import Unused, UnusedPart
from hexdlt_cli.answers import heading, section, warning
from hexdlt_cli.terminal import printable

_WIDTH = 120
_MAX_READERS = 4
_NEEDED_BY = {
    "nothing": "no known reader",
    "unused_datasets": "read only for what is itself unused, by {}",
    "drafts": "needed only by drafts, and read by {}",
    "unviewed_apps": "needed only by apps with no view in 30 days, and read by {}",
}


def unused_lines(answer: Unused) -> Iterator[str]:
    yield f"Of {plural(answer.tables, 'table')} with {plural(answer.columns, 'column')}:"
    yield from section("Unused", _parts(answer.unused))
    yield from section("Barely used", _parts(answer.barely_used))
    yield from section("May be unused, but that is not certain", _by_doubt(answer.uncertain))
    yield ""
    counts = {"Unused": answer.unused, "Barely used": answer.barely_used, "Not certain": answer.uncertain}
    said = [f"{title}: {_count(parts)}." for title, parts in counts.items() if parts]
    yield " ".join(said) or ("All of it is needed." if answer.tables else "No source that was read makes a table.")
    yield from map(warning, answer.notes)


def _by_doubt(parts: Iterable[UnusedPart]) -> Iterator[str]:
    groups: dict[str, list[UnusedPart]] = {}
    for part in parts:
        groups.setdefault(part.doubt or "", []).append(part)
    for doubt, group in sorted(groups.items(), key=lambda pair: len(pair[1])):
        yield warning(f"  ! {doubt}")
        yield from (f"  {line}" for line in _parts(group))


def _parts(parts: Iterable[UnusedPart]) -> Iterator[str]:
    last = None
    for part in parts:
        if part.id != last:
            yield f"  {heading(part, None)}"
        last, rest = part.id, len(part.readers) - _MAX_READERS
        readers = ", ".join(part.readers[:_MAX_READERS]) + (f" and {rest:,} more" if rest > 0 else "")
        subject = "the whole table" if part.whole else ", ".join(part.columns)
        text = printable(f"{subject}: {_NEEDED_BY[part.needed_by].format(readers)}")
        yield from textwrap.wrap(
            text, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6, break_long_words=False
        )


def _count(parts: Iterable[UnusedPart]) -> str:
    tables = sum(one.whole for one in parts)
    columns = sum(len(one.columns) for one in parts if not one.whole)
    return " and ".join(plural(number, noun) for number, noun in ((tables, "table"), (columns, "column")) if number)
