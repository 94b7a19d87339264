"""Words the messages about broken and recovered apps, in Slack's markup. Users' text stays text in them."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from hexdlt.exporters.controls import CONTROL
from hexdlt.exporters.markdown_text import is_web_address
from hexdlt.model.display import plural
from hexdlt.queries.results import App, Fault, Unchecked

MAX_APPS = 10
MAX_CHARACTERS = 4000
"""Slack splits a longer text into several messages."""
_MAX_NAME, _MAX_REASON, _MAX_LINK = 80, 200, 300
_ROOM_FOR_THE_REST = 200


@dataclass(frozen=True, slots=True)
class Outage:
    """A broken app, with the worst of the faults that break it."""

    title: str
    owner: str | None
    link: str | None
    views: int | None
    culprit: str
    """The dataset, cell or file that has the fault."""
    reason: str
    other_faults: int
    lacks_table: bool

    @classmethod
    def of(cls, app: App, faults: Sequence[Fault]) -> "Outage":
        first, lacks_table = faults[0], any(one.fault == "table" for one in faults)
        culprit = first.title if first.made_in in (None, app.title) else f"{first.title} in {first.made_in}"
        return cls(app.title, app.owner, app.link, app.views, culprit, first.reason, len(faults) - 1, lacks_table)


def broken_message(outages: Sequence[Outage]) -> str:
    headline = f"{plural(len(outages), 'Hex app')} {'have' if outages[1:] else 'has'} broken"
    remarks = (f"has {plural(one.other_faults, 'more fault')}" if one.other_faults else None for one in outages)
    return _message(headline, "Cause", outages, remarks, " `hexdlt check` lists all.")


def recovered_message(outages: Sequence[Outage], unchecked: Iterable[Unchecked]) -> str:
    headline = f"{plural(len(outages), 'Hex app')} {'have' if outages[1:] else 'has'} recovered"
    doubts = Counter(one.made_in or one.title for one in unchecked)
    counts = (doubts[one.title] for one in outages)
    remarks = (f"{plural(count, 'place')} could not be checked" if count else None for count in counts)
    return _message(headline, "The cause was", outages, remarks, "")


def _message(headline: str, lead: str, outages: Sequence[Outage], remarks: Iterable[str | None], more: str) -> str:
    """Lists the first apps under their causes, as many as fit, and counts the rest."""
    by_cause: dict[str, list[str]] = {}
    room, listed = MAX_CHARACTERS - _ROOM_FOR_THE_REST, 0
    for outage, remark in zip(outages[:MAX_APPS], remarks, strict=False):
        cause = f"{lead}: {_text(outage.culprit, _MAX_NAME)} {_text(outage.reason, _MAX_REASON)}"
        line = _app_line(outage, remark)
        room -= len(line) + 1 + (0 if cause in by_cause else len(cause) + 1)
        if room < 0:
            break
        by_cause.setdefault(cause, []).append(line)
        listed += 1
    rest = [f"...and {len(outages) - listed:,} more.{more}"] if len(outages) > listed else []
    return "\n".join([f"*{headline}*", *(line for cause, apps in by_cause.items() for line in (cause, *apps)), *rest])


def _app_line(outage: Outage, remark: str | None) -> str:
    link = html.escape(quote(outage.link or "", safe=":/?=&%", errors="replace"), quote=False)
    facts = (
        _text(outage.title, _MAX_NAME),
        f"owned by {_text(outage.owner, _MAX_NAME)}" if outage.owner else None,
        None if outage.views is None else f"{plural(outage.views, 'view')} in 30 days",
        remark,
        f"<{link}|open>" if is_web_address(link) and len(link) <= _MAX_LINK else None,
    )
    return "• " + ", ".join(filter(None, facts))


def _text(text: str, limit: int) -> str:
    """Puts text in a code span, where nothing is formatted. Slack has no way to escape a backtick, so none is kept.

    `<!channel>` would be a mention even there, so `&`, `<` and `>` are escaped.
    """
    plain = " ".join(CONTROL.sub(" ", text).replace("`", "'").split()) or "?"
    return f"`{html.escape(plain if len(plain) <= limit else plain[:limit] + '...', quote=False)}`"
