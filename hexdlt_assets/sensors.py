"""Keeps lineage current with nobody's help: schedules launch discovery, and a sensor requests what it found."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import dagster as dg

from hexdlt.model.errors import SettingsError
from hexdlt.settings import ScheduleSettings, Settings
from hexdlt.sources.listing import Side
from hexdlt.store.database import Database, store_url
from hexdlt.store.records import Store
from hexdlt.sync.discovery import outdated
from hexdlt_assets.assets import BATCH_SIZE, MAX_SINGLE_RETRIES, batch_config
from hexdlt_assets.jobs import is_running, round_name
from hexdlt_assets.naming import Names

SENSOR_SECONDS = 15


def schedules(settings: ScheduleSettings, discovery: dg.JobDefinition, names: Names) -> list[dg.ScheduleDefinition]:
    purposes = {"changed": "Traces what has changed.", "full": "Reads everything again, changed or not."}
    try:
        return [
            dg.ScheduleDefinition(
                name=names.of(kind),
                description=purpose,
                job=discovery,
                cron_schedule=getattr(settings, kind),
                execution_timezone=settings.timezone,
                run_config={"ops": {names.discovery_step: {"config": {"full": kind == "full"}}}},
                default_status=dg.DefaultScheduleStatus["RUNNING" if settings.enabled else "STOPPED"],
            )
            for kind, purpose in purposes.items()
        ]
    except dg.DagsterInvalidDefinitionError as error:
        raise SettingsError(f"schedules: {error}") from None


def batch_sensor(settings: Settings, jobs: Mapping[Side, Any], names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("batches"),
        description="After each discovery, requests runs for what is out of date. It reads only the store.",
        jobs=list(jobs.values()),
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus["RUNNING" if settings.schedules.enabled else "STOPPED"],
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        # For each side, the discovery last acted on and how far. Failures wait for the next, rather than loop.
        cursor: dict[str, list[str]] = json.loads(context.cursor or "{}")
        requests: list[dg.RunRequest] = []
        with closing(Database(store_url(settings))) as database:
            store = Store(database)
            for side in jobs:
                latest = store.snapshots.get(round_name(side), str)
                if latest is None or cursor.get(side) == [latest, "retried"]:
                    continue
                if is_running(context.instance, names, side):
                    continue
                batched = cursor.get(side) == [latest, "batched"]
                failed = list(store.failures(side))[:MAX_SINGLE_RETRIES]
                if batched:
                    alone = (
                        key for key in failed if context.instance.has_dynamic_partition(names.partitions(side), key)
                    )
                    requests += (_request(names, side, f"{latest}/key/{key}", partition=key) for key in alone)
                else:
                    due = outdated(store, side, store.entries(side), bool(settings.openmetadata.url))
                    keys = [key for key in due if key not in failed]
                    starts = range(0, len(keys), BATCH_SIZE)
                    requests += (_request(names, side, f"{latest}/{at}", keys[at : at + BATCH_SIZE]) for at in starts)
                cursor[side] = [latest, "retried" if batched else "batched"]
        skip = None if requests else "Nothing is due."
        return dg.SensorResult(requests, skip_reason=skip, cursor=json.dumps(cursor))

    return sensor


def _request(
    names: Names, side: Side, run_key: str, keys: Sequence[str] = (), partition: str | None = None
) -> dg.RunRequest:
    return dg.RunRequest(
        f"{side}/{run_key}", batch_config(names, side, keys), job_name=names.job(side), partition_key=partition
    )
