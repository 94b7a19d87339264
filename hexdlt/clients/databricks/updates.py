"""Reads a pipeline's latest updates (its runs), and takes the state of each of their flows from the event log."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice

from hexdlt.clients.databricks.databricks_api import DatabricksClient, Json
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.pipeline_runs import FINAL_STATES
from hexdlt.exporters.openmetadata.wanted import Details, Run
from hexdlt.formats.yaml_loading import mapping, scalar, sequence
from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.store.documents import load
from hexdlt.store.records import Store

MAX_EVENTS = 1000
"""The most events that are read for one update, since a continuous pipeline logs without end."""


class RunReader:
    def __init__(self, client: DatabricksClient, store: Store, reads_log: bool) -> None:
        self._client = client
        self._store = store
        self._reads_log = reads_log

    def of(self, pipeline_id: str, status: Json) -> tuple[tuple[Run, ...], str | None]:
        """Returns a pipeline's latest runs, and a message if its event log could not be read.

        `status` is the pipeline's row in the workspace's list of pipelines.
        """
        listed, earlier = dict(sorted(_listed(status))), self._stored.get(pipeline_id, {})
        runs = {run: earlier.get(run, run) for run in listed}
        # An update that is over never changes, so its log is read once.
        unread = [run for run, known in runs.items() if known.flows is None or run.state not in FINAL_STATES]
        if not (self._reads_log and unread):
            return tuple(runs.values()), None
        try:
            updates = {update.get("update_id"): update for update in self._client.updates(pipeline_id)}
            for run in unread:
                is_validation = any(map(updates.get(listed[run], {}).get, ("validate_only", "test_only")))
                until = next((other.began for other in listed if other.began > run.began), None)
                flows = () if is_validation else self._flows(pipeline_id, listed[run], run, until)
                runs[run] = run._replace(flows=flows, is_validation=is_validation)
        except ApiError as error:
            return tuple(runs.values()), f"The runs of pipeline {pipeline_id} lack their datasets' statuses. {error}"
        return tuple(runs.values()), None

    def _flows(self, pipeline_id: str, update_id: str, run: Run, until: int | None) -> tuple[tuple[str, str], ...]:
        """Returns the dataset and the last state of each flow of one update. `until` is when the next update began."""
        condition = f"level in ('INFO', 'WARN', 'ERROR') AND timestamp >= '{_iso(run.began)}'"
        condition += f" AND timestamp <= '{_iso(until)}'" if until else ""
        events = list(islice(self._client.events(pipeline_id, condition), MAX_EVENTS + 1))
        last: dict[tuple[str, str], str] = {}
        for event in events:
            origin, details = mapping(event.get("origin")), mapping(event.get("details"))
            flow, state = scalar(origin.get("flow_name")), scalar(mapping(details.get("flow_progress")).get("status"))
            if flow and state and origin.get("update_id") == update_id:
                last.setdefault((scalar(origin.get("dataset_name")) or flow, flow), state)
        # If the log was cut off, the unread part may show that another flow into the same dataset failed.
        is_sure = len(events) <= MAX_EVENTS or run.state == "COMPLETED"
        return tuple(sorted((dataset, state) for (dataset, _), state in last.items() if is_sure or state == "FAILED"))

    @cached_property
    def _stored(self) -> dict[str, dict[Run, Run]]:
        """The stored runs by pipeline id. Each is keyed by its start and state, which is all that a listing gives."""
        entries = (entry for entry in self._store.entries(DLT).values() if entry.details)
        return {
            entry.location: {Run(run.began, run.state): run for run in load(entry.details, Details).runs}
            for entry in entries
        }


def _listed(status: Json) -> list[tuple[Run, str]]:
    """Returns the runs in a pipeline's row of the listing, each with its update id."""
    found = []
    for update in map(mapping, sequence(status.get("latest_updates"))):
        began = str(update.get("creation_time"))
        # A run with no time that we can read has no place in a timeline.
        with suppress(ValueError):
            milliseconds = int(began) if began.isdigit() else int(datetime.fromisoformat(began).timestamp() * 1000)
            found.append((Run(milliseconds, str(update.get("state"))), str(update.get("update_id"))))
    return found


def _iso(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
