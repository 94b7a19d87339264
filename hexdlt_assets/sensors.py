"""The sensor, which takes an instance through the steps of `sync.planner`. `in_process.py` does so for `hexdlt sync`.

Each finished run of the discovery job begins a round. For each source kind, the sensor requests batches of what is
due, and then runs that turn the failed partitions red. When all is still, it has the summaries made again.
"""

import json
from collections.abc import Sequence
from typing import Any

import dagster as dg

from hexdlt.model.keys import content_hash
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.store.records import Store, open_store
from hexdlt.sync.listing_status import ListingStatus, listing_status
from hexdlt.sync.overviews import profiles_digest
from hexdlt.sync.planner import due_keys, requested
from hexdlt.sync.workspace import configured_kinds, configured_stages
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import is_running, runs_under_way
from hexdlt_assets.reloading import LOADED_TAG, RELOAD_ADVICE
from hexdlt_assets.runs import Run, batches, ranges
from hexdlt_assets.statuses import Statuses

SENSOR_SECONDS = 10
MAX_MARKING_RUNS = 10
"""How many runs one tick requests to turn partitions red, so that they do not crowd out a team's own runs."""

_DONE = "done"


def batch_sensor(settings: Settings, jobs: Sequence[Any], names: Names, loaded: str | None) -> dg.SensorDefinition:
    """Defines the sensor. `loaded` is the digest of the external assets that the location has, if it shows any."""

    @dg.sensor(
        name=names.of("batches"),
        description="Launches the first discovery, and after each one requests what is out of date.",
        jobs=jobs,
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus["RUNNING" if settings.schedules.enabled else "STOPPED"],
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        cursor = json.loads(context.cursor or "{}")
        with open_store(settings) as store:
            found = _Tick(settings, store, context.instance, names, loaded, cursor).evaluate()
        if isinstance(found, str):
            return dg.SensorResult(skip_reason=found, cursor=json.dumps(cursor))
        return dg.SensorResult(found, cursor=json.dumps(cursor))

    return sensor


class _Tick:
    """One evaluation of the sensor. It notes in `cursor` what it has requested, so that it does not loop."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        instance: dg.DagsterInstance,
        names: Names,
        loaded: str | None,
        cursor: dict[str, Any],
    ) -> None:
        self._settings, self._store, self._instance = settings, store, instance
        self._names, self._loaded, self._cursor = names, loaded, cursor
        self._kinds, self._stages = configured_kinds(settings), configured_stages(settings)
        self._listings = {kind: listing_status(store, kind) for kind in self._kinds}

    def evaluate(self) -> list[dg.RunRequest] | str:
        """Returns the runs to request, or else the reason why there are none."""
        under_way = runs_under_way(self._instance)
        latest = self._instance.get_runs(dg.RunsFilter(job_name=self._names.discovery_job), limit=1)
        round_id = latest[0].run_id if latest else ""
        if any(run.run_id == round_id for run in under_way):
            return "Waiting for discovery to list the sources."
        is_new = not latest or ListingStatus() in self._listings.values()
        if is_new and self._is_news("first discovery", self._store.snapshots.get("store_id", str)):
            return [dg.RunRequest(job_name=self._names.discovery_job)]
        busy = [kind for kind in self._kinds if is_running(under_way, self._names, kind)]
        if requests := [one for kind in self._kinds if kind not in busy for one in self._advance(kind, round_id)]:
            return requests
        if busy:
            return "Waiting for the runs that are under way."
        if self._is_news("summarized", self._state()):
            tags = {} if self._loaded is None else {LOADED_TAG: self._loaded}
            return [dg.RunRequest(job_name=self._names.summary_job, tags=tags)]
        return self._idle_reason()

    def _advance(self, kind: SourceKind, round_id: str) -> list[dg.RunRequest]:
        # Beside the round, the cursor has the position among the partitions up to which failures have had their run.
        memo = f"{kind} round"
        acted_on, position = self._cursor.get(memo, (None, _DONE))
        if self._listings[kind].is_blocked or (acted_on, position) == (round_id, _DONE):
            return []
        statuses = Statuses(self._instance, self._names, kind)
        if acted_on != round_id:
            self._cursor[memo] = [round_id, position := 0]
            missing = statuses.missing(self._stages) & self._store.entries(kind).keys()
            if keys := sorted({*due_keys(self._settings, self._store, kind), *missing}):
                return [self._request(kind, round_id, run) for run in batches(keys)]
        later = set(statuses.keys[position:])
        failures = {key: one for key, one in self._store.failures(kind).items() if key in later}
        if runs := ranges(statuses.unmarked(failures, self._stages))[:MAX_MARKING_RUNS]:
            self._cursor[memo] = [round_id, statuses.keys.index(runs[-1].keys[-1]) + 1]
            return [self._request(kind, round_id, run) for run in runs]
        self._cursor[memo] = [round_id, _DONE]
        return self._discover_again(kind)

    def _discover_again(self, kind: SourceKind) -> list[dg.RunRequest]:
        """Requests discovery if the batches have asked for sources that the listing lacks, as a pinned component."""
        asked, memo = requested(self._settings, self._store, kind), f"{kind} requested"
        is_fresh = asked - self._store.entries(kind).keys() - set(self._cursor.get(memo, ()))
        self._cursor[memo] = sorted(asked)
        return [dg.RunRequest(job_name=self._names.discovery_job)] if is_fresh else []

    def _request(self, kind: SourceKind, round_id: str, run: Run) -> dg.RunRequest:
        return dg.RunRequest(
            f"{kind}/{round_id}/{'range' if run.is_range else 'keys'}/{run.keys[0]}",
            run.config(self._names, kind),
            tags=run.tags,
            job_name=self._names.job(kind),
            partition_key=run.partition,
        )

    def _state(self) -> str:
        """Returns a digest that changes with anything that a summary shows, whichever run or backfill changed it."""
        assets = (self._names.asset(kind, stage) for kind in self._kinds for stage in self._stages)
        times = [event and event.timestamp for event in map(self._instance.get_latest_materialization_event, assets)]
        failures = [self._store.failures(kind) for kind in self._kinds]
        shown = (list(self._listings.values()), failures, self._settings.health, self._loaded)
        return content_hash(ascii((times, shown)))

    def _idle_reason(self) -> str:
        reasons = [
            f"No {kind.noun} is traced until a discovery succeeds. {listing.errors[0]}"
            for kind, listing in self._listings.items()
            if listing.is_blocked
        ]
        reload = [RELOAD_ADVICE] if self._loaded not in (None, profiles_digest(self._store)) else []
        return " ".join([*(reasons or ["Nothing is due until the next discovery."]), *reload])

    def _is_news(self, name: str, value: str) -> bool:
        is_news, self._cursor[name] = self._cursor.get(name) != value, value
        return is_news
