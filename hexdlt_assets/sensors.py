"""The sensor, which requests runs for what the discovery job has found. The two follow the steps of `sync.planner`.

It also gives a few failed sources a run of their own, to turn their partitions red. `in_process.py` does so for `sync`.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import dagster as dg

from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.store.database import Database, store_url
from hexdlt.store.records import Store
from hexdlt.sync.planner import due_keys, requested
from hexdlt_assets.assets import BATCH_SIZE, MAX_SINGLE_RETRIES, batch_config
from hexdlt_assets.jobs import round_name
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import is_running

SENSOR_SECONDS = 15


def batch_sensor(
    settings: Settings, jobs: Mapping[SourceKind, Any], discovery: dg.JobDefinition, names: Names
) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("batches"),
        description="After each discovery, requests runs for what is out of date. It reads only the store.",
        jobs=[*jobs.values(), discovery],
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus["RUNNING" if settings.schedules.enabled else "STOPPED"],
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        # For each source kind, the cursor has the last discovery acted on and the phase reached: "batched", then
        # "retried". What still fails then waits for the next discovery, so that it is not retried in a loop.
        cursor: dict[str, list[str]] = json.loads(context.cursor or "{}")
        requests: list[dg.RunRequest] = []
        with closing(Database(store_url(settings))) as database:
            store = Store(database)
            for kind in jobs:
                latest = store.snapshots.get(round_name(kind), str)
                if latest is None or cursor.get(kind.name) == [latest, "retried"]:
                    continue
                if is_running(context.instance, names, kind):
                    continue
                batched = cursor.get(kind.name) == [latest, "batched"]
                failed = list(store.failures(kind))[:MAX_SINGLE_RETRIES]
                if batched:
                    alone = (
                        key for key in failed if context.instance.has_dynamic_partition(names.partitions(kind), key)
                    )
                    requests += (_request(names, kind, f"{latest}/key/{key}", partition=key) for key in alone)
                    asked, memo = requested(settings, store, kind), f"{kind} requested"
                    # The batches have asked for sources that the listing lacks, such as a pinned component.
                    if asked - store.entries(kind).keys() - set(cursor.get(memo, ())):
                        requests.append(dg.RunRequest(f"{kind}/{latest}/again", job_name=names.discovery_job))
                    cursor[memo] = sorted(asked)
                else:
                    due = due_keys(settings, store, kind)
                    keys = [key for key in due if key not in failed]
                    starts = range(0, len(keys), BATCH_SIZE)
                    requests += (_request(names, kind, f"{latest}/{at}", keys[at : at + BATCH_SIZE]) for at in starts)
                cursor[kind.name] = [latest, "retried" if batched else "batched"]
        skip = None if requests else "Nothing is due."
        return dg.SensorResult(requests, skip_reason=skip, cursor=json.dumps(cursor))

    return sensor


def _request(
    names: Names, kind: SourceKind, run_key: str, keys: Sequence[str] = (), partition: str | None = None
) -> dg.RunRequest:
    return dg.RunRequest(
        f"{kind}/{run_key}", batch_config(names, kind, keys), job_name=names.job(kind), partition_key=partition
    )
