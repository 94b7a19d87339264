"""Writes a comparison as Markdown, for a comment on a pull request. Users' text is never rendered as markup."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from hexdlt.exporters.markdown_text import code_span, diff_block, open_link
from hexdlt.exporters.review.document import NAMES_IN_A_ROW, Item, Label, Link, Quoted, Review, Section, Span, spans
from hexdlt.exporters.review.sections import review_of
from hexdlt.exporters.review.verdict import failure
from hexdlt.queries.results import Comparison

MAX_BYTES = 63_000
"""GitHub refuses a comment of over 65,536 characters. This leaves room for a line or two around ours."""
_OPEN_ITEMS, _OPEN_CHILDREN = 8, 4
"""How much of each list is shown before the rest is folded away."""
_LIMITS = (200, 100, 50, 25, 12, 6, 3, 1)
"""The most entries of any list. The first with which the comment fits is taken."""
_MOST_READ = 12
"""Nobody reads further in a list, other than those of the apps and of what is harmed."""
_CODE_LINES = 6
_MAX_CAUSE = 1000
_SHORTENED = "_This is shortened to fit in a comment. `hexdlt diff --format json` lists everything._"


def comparison_markdown(comparison: Comparison, fail_on: Collection[str] = ()) -> str:
    """Returns the comment. It has at most `MAX_BYTES`, and each list that is cut to fit says so.

    Args:
        comparison: What to tell.
        fail_on: What fails the check besides a break, so that the comment can say why it failed.
    """
    review = review_of(comparison)
    why = failure(comparison, fail_on)
    # The verdict has told of a break already.
    opening = [f"### hexdlt: {review.verdict}", review.doubts, f"**{why}**" if why != failure(comparison, ()) else ""]
    opening = list(filter(None, opening))
    for limit in _LIMITS:
        blocks = [*opening, *_Writer(limit).blocks(review), *[_SHORTENED] * (limit < _LIMITS[0])]
        if _size(comment := "\n\n".join(blocks) + "\n") <= MAX_BYTES:
            return comment
    return "\n\n".join([*opening, _SHORTENED]) + "\n"


def no_verdict_markdown(cause: str) -> str:
    """Returns the comment for versions that could not be compared."""
    return f"### hexdlt: This change could not be checked.\n\n{code_span(Quoted(cause).shortened(_MAX_CAUSE))}\n"


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


@dataclass(frozen=True)
class _Writer:
    limit: int
    """The most entries that any list may have, folded or not."""
    is_folded: bool = False

    def blocks(self, review: Review) -> Iterator[str]:
        if review.notes:
            yield "\n".join(self._list(review.notes, _OPEN_ITEMS))
        for section in review.sections:
            writer = self if section.whole else replace(self, limit=min(self.limit, _MOST_READ))
            yield "\n".join(writer._section(section))

    def _section(self, section: Section) -> list[str]:
        if section.folded:
            return _fold(section.title, replace(self, is_folded=True)._list(section.items, _OPEN_ITEMS))
        return [f"**{section.title}**", "", *self._list(section.items, _OPEN_ITEMS, section.numbered)]

    def _list(self, items: Sequence[Item], shown: int, numbered: bool = False) -> list[str]:
        # A fold takes a line itself, so it is not worth making for one item.
        shown = len(items) if self.is_folded or len(items) <= shown + 1 else shown
        lines: list[str] = []
        folded: list[str] = []
        for at, item in enumerate(items[: self.limit]):
            bullet = f"{at + 1}. " if numbered else "- "
            first, *rest = replace(self, is_folded=self.is_folded or at >= shown)._item(item)
            (lines if at < shown else folded).extend(
                [bullet + first, *(one and " " * len(bullet) + one for one in rest)]
            )
        if len(items) > self.limit:
            (folded or lines).append(f"- ...and {len(items) - self.limit:,} more, which are left out.")
        return [*lines, "", *_fold(f"{len(items) - shown:,} more", folded), ""] if folded else lines

    def _item(self, item: Item) -> list[str]:
        lines = ["".join(map(_markdown, spans(item.line, NAMES_IN_A_ROW)))]
        if item.removed or item.added:
            lines += diff_block(item.code_lines(min(self.limit, _CODE_LINES)))
        return [*lines, *self._list(item.children, _OPEN_CHILDREN)]


def _fold(summary: str, lines: Sequence[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", "", *lines, "", "</details>"]


def _markdown(span: Span) -> str:
    match span:
        case Quoted():
            return code_span(span.shortened())
        case Label(text):
            return f"**{text}**"
        case Link(address):
            return open_link(address)
    return span
