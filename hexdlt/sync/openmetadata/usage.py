"""Publishes the stored view counts of Hex apps as the usage of their dashboards."""

from datetime import UTC, date, datetime

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.usage import Reported, Tally, counts_to_send
from hexdlt.exporters.openmetadata.wanted import DASHBOARD, End
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.listing import Usage
from hexdlt.store.documents import Stage
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.publications import Publications
from hexdlt.sync.workspace import Workspace

_SNAPSHOT = "reported-usage"
_MAX_REFUSALS = 3
"""How many dashboards in a row may be refused before it is taken that all will be."""


class UsageWriter:
    """Use it under the store's publishing lock. It sends no request for an app whose counts the server has."""

    def __init__(
        self,
        workspace: Workspace,
        client: OpenMetadataClient,
        publications: Publications,
        listed_at: float | None,
        dry_run: bool,
    ) -> None:
        """`listed_at` is when Hex last gave the counts, which is not today if it is down."""
        store = self._store = workspace.store
        self._client, self._publications, self._dry_run = client, publications, dry_run
        self._usage = store.usage(HEX) if workspace.settings.openmetadata.usage and listed_at else {}
        self._today = datetime.fromtimestamp(listed_at or 0, UTC).toordinal()
        self._entries = store.entries(HEX)
        self._reported: dict[str, Reported] = store.snapshots.get(_SNAPSHOT, dict[str, Reported]) or {}
        self._refusals = 0
        self.keys = sorted(self._usage.keys() & self._entries.keys())
        self.changes: list[str] = []
        self.notes: list[str] = []

    def publish(self, key: str) -> None:
        usage, last = self._usage[key], self._reported.get(key)
        if usage.all_time is None:
            return
        tally = last.tally if last else Tally({})
        if not counts_to_send(usage, last, tally, self._today):
            now = Reported(self._today, usage.all_time, tally, last.dashboard_id if last else None)
            self._reported[key] = now.following(last)
        elif self._refusals < _MAX_REFUSALS and (dashboard := self._dashboard(key)):
            try:
                self._send(key, usage, dashboard)
            except ApiError as error:
                if error.status != 403:
                    raise
                self._refusals += 1
                advice = "Let the token view and edit usage, or set openmetadata.usage to false."
                self.notes = self.notes or [f"Views are not published. {error} {advice}"]
            else:
                self._refusals = 0

    def save(self) -> None:
        """Records what was sent. If that is lost, the server's counts still keep a view from being sent twice."""
        if self.keys:
            kept = {key: one for key, one in self._reported.items() if key in self._entries}
            self._store.snapshots.put(_SNAPSHOT, kept, dict[str, Reported])

    def _dashboard(self, key: str) -> End | None:
        records = Ledgers(self._store.snapshots).get(f"{HEX}/{key}").entities.values()
        live = [one.end for one in records if one.end.kind == DASHBOARD and one.is_live]
        if self._dry_run and not records and self._store.document(HEX, key, Stage.EDGES):
            # A sync would have made it by now.
            live = [one.end for one in self._publications.of(HEX, self._entries[key]).entities if one.kind == DASHBOARD]
        return next(iter(live), None)

    def _send(self, key: str, usage: Usage, dashboard: End) -> None:
        last, today = self._reported.get(key), self._today
        last = last if last and last.dashboard_id in (None, dashboard.id) else None
        days = self._client.usage(dashboard, date.fromordinal(today)) if dashboard.id else []
        if days is None:
            return
        latest = max(days, default=None)
        shown = (latest.week, latest.month) if latest else last.tally.shown if last else (0, 0)
        tally = Tally({one.day.toordinal(): one.views for one in days}, shown)
        counts = counts_to_send(usage, last, tally, today)
        for day, count in counts.items():
            if not self._dry_run:
                self._client.set_usage(dashboard, date.fromordinal(day), count)
            self.changes.append(f"set the views of dashboard {dashboard.fqn} on {date.fromordinal(day)} to {count}")
        now = Reported(today, usage.all_time or 0, tally.after(counts, today), dashboard.id)
        self._reported[key] = now.following(last)
