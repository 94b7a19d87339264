"""Turns Hex's running totals of views into the counts by day that OpenMetadata takes. A day is a date's ordinal.

The server sums the week and the month only when it gets a day's first count, and shows the sums of the latest day. So
days are sent oldest first, and a day without views is sent too if the sums have moved.
"""

from collections.abc import Mapping
from typing import NamedTuple

from hexdlt.sources.listing import Usage

WEEK, MONTH = 7, 30


class Tally(NamedTuple):
    """What the server has for one dashboard."""

    counts: dict[int, int]
    shown: tuple[int, int] = (0, 0)
    """The weekly and the monthly sum of its latest day."""

    def after(self, sent: Mapping[int, int], today: int) -> "Tally":
        counts = {day: count for day, count in {**self.counts, **sent}.items() if day > today - MONTH}
        return Tally(counts, _sums(counts, today) if sent else self.shown)


class Reported(NamedTuple):
    """Says that on `day`, the server's `tally` accounted for Hex's total of `all_time` views."""

    day: int
    all_time: int
    tally: Tally
    dashboard_id: str | None

    def following(self, last: "Reported | None") -> "Reported":
        """A total that has fallen is not believed for a week, so that its recovery does not look like new views."""
        is_doubted = last and self.all_time < last.all_time and self.day - last.day < WEEK
        return self._replace(day=last.day, all_time=last.all_time) if last and is_doubted else self


def counts_to_send(usage: Usage, last: Reported | None, tally: Tally, today: int) -> dict[int, int]:
    """Returns the counts that bring the server up to date, oldest first. Each replaces any that its day has."""
    counts = tally.counts
    if last is None or today - last.day >= WEEK:
        # Once today has a count, its sums would not take in an earlier day's.
        added = {} if today in counts else _estimated(usage, counts, today)
    else:
        # The server may have more than was recorded, as after a lost reply or with a restored store.
        unrecorded = sum(count - last.tally.counts.get(day, 0) for day, count in counts.items() if day >= last.day)
        fresh = (usage.all_time or 0) - last.all_time - unrecorded
        added = {today: fresh} if fresh > 0 else {}
    if today not in counts and (added or _sums(counts, today) != tally.shown):
        added.setdefault(today, 0)
    return {day: counts.get(day, 0) + added[day] for day in sorted(added)}


def _estimated(usage: Usage, counts: Mapping[int, int], today: int) -> dict[int, int]:
    """Returns the views that the server lacks of the last 30 days. Hex tells only their period, so they go mid-way."""
    week, fortnight, month = usage.last_7_days, usage.last_14_days, usage.last_30_days
    if week is None or fortnight is None or month is None:
        return {}
    lacking, added = month - _sums(counts, today)[1], {}
    for start, end, views in (
        (0, WEEK, week),
        (WEEK, 2 * WEEK, fortnight - week),
        (2 * WEEK, MONTH, month - fortnight),
    ):
        has = sum(count for day, count in counts.items() if start <= today - day < end)
        if (share := min(lacking, views - has)) > 0:
            added[today - (start + end) // 2] = share
            lacking -= share
    return added


def _sums(counts: Mapping[int, int], today: int) -> tuple[int, int]:
    week, month = (sum(count for day, count in counts.items() if day > today - days) for days in (WEEK, MONTH))
    return week, month
