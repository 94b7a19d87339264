"""Pieces of Markdown in which users' text is never rendered as markup."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from hexdlt.exporters.controls import CONTROL

_MAX_TEXT = 160


def code(text: str | None, limit: int = _MAX_TEXT) -> str:
    """Returns a code span that is short enough for a table's cell, and safe in one."""
    if not text:
        return ""
    text = text if len(text) <= limit else (text[:limit].rpartition(" ")[0] or text[:limit]) + " ..."
    # GitHub splits a table's row at every unescaped `|`, even within a code span.
    return code_span(re.sub(r"\\*\|", r"\\|", text))


def code_span(text: str) -> str:
    """Wraps text in a code span, since only in code does GitHub make no markup, link or mention out of it."""
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return fence + padding + (CONTROL.sub(" ", text) or " ") + padding + fence


def diff_block(lines: Iterable[str]) -> list[str]:
    """Fences lines that each begin with `-` or `+`, which GitHub shows in red and green."""
    body = [CONTROL.sub(" ", line) for line in lines]
    fence = _fence(" ".join(body), 3)
    return [f"{fence}diff", *body, fence]


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def is_web_address(link: str | None) -> bool:
    return link is not None and link.startswith(("https://", "http://"))


def open_link(link: str) -> str:
    """Returns a link to put after a title, or nothing if `link` is no web address."""
    return f" ([open]({quote(link, safe=':/?=&%', errors='replace')}))" if is_web_address(link) else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], limit: int) -> str:
    """Lays out cells that are Markdown already. A table of more than `limit` rows is cut, and says so."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if not lines:
        return ""
    more = [f"\n...and {len(lines) - limit:,} more."] if len(lines) > limit else []
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines[:limit], *more])
