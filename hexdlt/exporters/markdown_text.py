"""Pieces of Markdown in which users' text is never rendered as markup."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from hexdlt.exporters.controls import CONTROL

_MAX_TEXT = 160


def code(text: str | None, limit: int = _MAX_TEXT) -> str:
    """Wraps text in a code span, the only place where GitHub makes no markup, link or mention out of it."""
    if not text:
        return ""
    text = CONTROL.sub(" ", text if len(text) <= limit else (text[:limit].rpartition(" ")[0] or text[:limit]) + " ...")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    # GitHub splits a table's row at every unescaped `|`, even within a code span.
    return fence + padding + re.sub(r"\\*\|", r"\\|", text) + padding + fence


def is_web_address(link: str | None) -> bool:
    return link is not None and link.startswith(("https://", "http://"))


def linked(title: str, link: str | None) -> str:
    return f"{code(title)} ([open]({quote(link or '', safe=':/?=&%')}))" if is_web_address(link) else code(title)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], limit: int) -> str:
    """Lays out cells that are Markdown already. A table of more than `limit` rows is cut, and says so."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if not lines:
        return ""
    more = [f"\n...and {len(lines) - limit:,} more."] if len(lines) > limit else []
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines[:limit], *more])
