"""Writes a comparison as Markdown, for a comment on a pull request. Users' text is never rendered as markup."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from hexdlt.exporters.controls import CONTROL
from hexdlt.model.display import place_text, plural
from hexdlt.queries.results import Break, Change, Comparison, Unchecked

NO_CHANGES = "No dataset, column or lineage changed."

# GitHub refuses a comment of over 65,536 characters.
_MAX_ROWS = 40
_MAX_TEXT = 160


def verdict(comparison: Comparison) -> str:
    breaks = comparison.breaks
    cells = sum(one.kind == "cell" for one in breaks)
    counts = {"dataset": len(breaks) - cells, "cell": cells, "project": len(comparison.apps)}
    parts = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
    known = f"This change breaks {parts}." if breaks else "This change breaks nothing that is traced."
    unchecked = len(comparison.unchecked)
    return f"{known} {plural(unchecked, 'place')} could not be checked." if unchecked else known


def change_text(change: Change) -> str:
    return f"{change.old} -> {change.new}" if change.old else ""


def comparison_markdown(comparison: Comparison) -> str:
    sections = [
        f"### hexdlt: {verdict(comparison)}",
        *(_code(note) for note in comparison.notes),
        _table(
            "Projects that break",
            ("Project", "Owner", "Shown in the app"),
            ((_linked(app.title, app.link), _code(app.owner), _code(", ".join(app.shown))) for app in comparison.apps),
        ),
        _table(
            "What breaks",
            ("Dataset or cell", "In", "Why"),
            map(_reasoned, comparison.breaks),
        ),
        _table(
            "Could not be checked",
            ("Dataset, cell or file", "In", "Why"),
            map(_reasoned, comparison.unchecked),
        ),
        _table(
            "What changed",
            ("Change", "Dataset", "Column", "Details"),
            (
                (one.change, _code(one.dataset), _code(one.column), _code(change_text(one)))
                for one in comparison.changes
            ),
        )
        or NO_CHANGES,
        _table(
            "Newly not traced",
            ("Finding", "File", "Details"),
            ((one.code, _code(one.file), _code(one.message)) for one in comparison.new_findings),
        ),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _reasoned(entry: Break | Unchecked) -> tuple[str, str, str]:
    return (
        _code(entry.title),
        _code(", ".join(filter(None, (entry.made_in, place_text(entry.file, entry.line))))),
        _code(entry.reason),
    )


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if not lines:
        return ""
    more = [f"\n...and {len(lines) - _MAX_ROWS:,} more."] if len(lines) > _MAX_ROWS else []
    return "\n".join(
        [f"**{title}**\n", f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines[:_MAX_ROWS], *more]
    )


def _code(text: str | None) -> str:
    """Wraps text in a code span, the only place where GitHub makes no markup, link or mention out of it."""
    if not text:
        return ""
    text = CONTROL.sub(
        " ", text if len(text) <= _MAX_TEXT else (text[:_MAX_TEXT].rpartition(" ")[0] or text[:_MAX_TEXT]) + " ..."
    )
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    # GitHub splits a table's row at every unescaped `|`, even within a code span.
    return fence + padding + re.sub(r"\\*\|", r"\\|", text) + padding + fence


def _linked(title: str, link: str | None) -> str:
    is_web = link is not None and link.startswith(("https://", "http://"))
    return f"{_code(title)} ([open]({quote(link or '', safe=':/?=&%')}))" if is_web else _code(title)
