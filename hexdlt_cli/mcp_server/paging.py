"""Divides answers into pages. An answer is held whole, so all of its pages come from one state of the source."""

import json
import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from hexdlt.model.errors import HexdltError
from hexdlt.queries.results import Result
from hexdlt_cli.mcp_server.cutting import Location, Omission, Shortened, clipped, encodable, shortened

Answer = TypeVar("Answer")

MAX_PAGE_CHARACTERS = 30_000
HELD_ANSWERS = 16
_FRAME_CHARACTERS = 1_500
"""Room for a page's keys, its counts and the sentence on how to go on."""
_MAX_CAVEATS = 16
_CAVEAT_CHARACTERS = 500
_TEXT_CHARACTERS = 3_000
_HELD = "This continues the answer as it was when it was asked for. To see later edits or syncs, ask again."


class Span(BaseModel):
    total: int = Field(description="The length of the whole list.")
    start: int = Field(description="The position in the whole list of the first item on this page.")
    count: int = Field(description="How many of its items are on this page.")


class Cut(BaseModel):
    at: str = Field(description="Where the text or list is in the whole answer, such as `downstream.3.columns`.")
    shown: int
    total: int
    cursor: str = Field(description="Give it to the tool `more` for the rest.")


class Page(BaseModel, Generic[Answer]):
    summary: str
    caveats: list[str] = Field(description="Why the whole answer may be incomplete. Every page has them.")
    lists: dict[str, Span] = Field(description="The part of each of the answer's lists that is on this page.")
    answer: Answer = Field(description="What the command prints with `--format json`, with part of each list.")
    cuts: list[Cut] = Field(description="The long texts and inner lists that were shortened on this page.")
    next_cursor: str | None = Field(description="Give it to the tool `more` for the next page. Null on the last.")


class _Position(NamedTuple):
    location: Location
    """Empty for the answer itself, and else the text or inner list that was cut."""
    starts: dict[str, int]


@dataclass
class _Held:
    document: dict[str, Any]
    summary: str
    caveats: list[str]
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    positions: dict[str, _Position] = field(default_factory=dict)

    def cursor(self, position: _Position) -> str:
        self.positions[cursor := f"{self.id}-{len(self.positions) + 1}"] = position
        return cursor

    def cut(self, omission: Omission) -> Cut:
        rest = _Position(omission.location, {"items": omission.shown, "text": omission.shown})
        return Cut(at=_dotted(omission.location), shown=omission.shown, total=omission.total, cursor=self.cursor(rest))


class Pager:
    """Holds the answers that were last read, if they did not fit on one page."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, _Held] = OrderedDict()

    def first(self, result: Result, caveats: Sequence[str], limit: int, summary: str = "") -> Page[Any]:
        shown = [clipped(one, _CAVEAT_CHARACTERS) for one in caveats[:_MAX_CAVEATS]]
        if len(caveats) > _MAX_CAVEATS:
            shown.append(f"{len(caveats) - _MAX_CAVEATS:,} more caveats are left out.")
        held = _Held(json.loads(result.to_json()), clipped(summary, 2 * _CAVEAT_CHARACTERS), shown)
        page = _page(held, _Position((), {}), held.caveats, limit)
        if held.positions:
            self._held[held.id] = held
            if len(self._held) > HELD_ANSWERS:
                self._held.popitem(last=False)
        return page

    def more(self, cursor: str, limit: int) -> Page[Any]:
        held = self._held.get(cursor.partition("-")[0])
        if not held or cursor not in held.positions:
            raise HexdltError(f"That cursor is unknown. The last {HELD_ANSWERS} long answers are kept. Ask again.")
        self._held.move_to_end(held.id)
        return _page(held, held.positions[cursor], [*held.caveats, _HELD], limit)


def _page(held: _Held, position: _Position, caveats: list[str], limit: int) -> Page[Any]:
    value: Any = reduce(getitem, position.location, held.document)  # type: ignore[arg-type]
    omissions: list[Omission] = []
    if isinstance(value, str):
        text = value[(start := position.starts["text"]) : start + _TEXT_CHARACTERS]
        answer, spans = {"text": encodable(text)}, {"text": Span(total=len(value), start=start, count=len(text))}
    else:
        room = MAX_PAGE_CHARACTERS - _FRAME_CHARACTERS - len(json.dumps([held.summary, caveats], ensure_ascii=False))
        answer, spans, omissions = _fill({"items": value} if position.location else value, position, limit, room)
    ends = {key: span.start + span.count for key, span in spans.items()}
    has_more = any(ends[key] < span.total for key, span in spans.items())
    sentences = (
        held.summary,
        f"This continues {_dotted(position.location)}." if position.location else "",
        _extent(spans),
        "For the rest, call more with next_cursor." if has_more else "",
        "Some values are shortened. For the rest of one, call more with its cursor in cuts." if omissions else "",
    )
    return Page(
        summary=" ".join(filter(None, sentences)),
        caveats=caveats,
        lists=spans,
        answer=answer,
        cuts=list(map(held.cut, omissions)),
        next_cursor=held.cursor(_Position(position.location, ends)) if has_more else None,
    )


def _fill(
    fields: dict[str, Any], position: _Position, limit: int, room: int
) -> tuple[dict[str, Any], dict[str, Span], list[Omission]]:
    """Takes an item from each list in turn, so that a long list does not push the others off the first page."""
    lists = {key: value for key, value in fields.items() if isinstance(value, list)}
    spans = {key: Span(total=len(value), start=position.starts.get(key, 0), count=0) for key, value in lists.items()}
    fixed = {key: shortened(value, (key,)) for key, value in fields.items() if key not in lists}
    answer: dict[str, Any] = {key: fixed[key].value if key in fixed else [] for key in fields}
    taken: list[Shortened] = []
    room -= sum(one.size for one in fixed.values())
    while len(taken) < limit and (
        unfinished := [key for key, one in spans.items() if one.start + one.count < one.total]
    ):
        span = spans[key := min(unfinished, key=lambda one: spans[one].count)]
        item = shortened(lists[key][at := span.start + span.count], (*(position.location or (key,)), at))
        if (room := room - item.size) < 0 and taken:
            break
        answer[key].append(item.value)
        span.count += 1
        taken.append(item)
    return answer, spans, [omission for one in (*fixed.values(), *taken) for omission in one.omissions]


def _extent(spans: dict[str, Span]) -> str:
    counts = [f"{key} {span.count:,} of {span.total:,}" for key, span in spans.items() if span.total]
    return f"On this page: {', '.join(counts)}." if counts else "Every list is empty."


def _dotted(location: Location) -> str:
    return ".".join(map(str, location))
