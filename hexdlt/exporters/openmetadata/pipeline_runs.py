"""Maps a pipeline's updates to OpenMetadata's runs. A task has a status only if the event log gave its dataset one."""

from collections.abc import Iterable, Sequence

from hexdlt.exporters.openmetadata.wanted import Json, Run
from hexdlt.model.graph import may_be_the_same

WHOLE_UPDATE = "Whole update"
"""An extra task for a run's outcome when no dataset's status shows it. The UI lists no run without a task's status."""

_FAILED, _PENDING, _SKIPPED, _SUCCESSFUL = _WORST_FIRST = ("Failed", "Pending", "Skipped", "Successful")
FINAL_STATES = {"COMPLETED": _SUCCESSFUL, "FAILED": _FAILED, "CANCELED": _SKIPPED}
_FLOW_STATES = {"COMPLETED": _SUCCESSFUL, "FAILED": _FAILED} | dict.fromkeys(
    ("SKIPPED", "STOPPED", "EXCLUDED"), _SKIPPED
)


def run_statuses(runs: Iterable[Run], tasks: Sequence[str]) -> list[Json]:
    """Returns OpenMetadata's status for each run, oldest first. An update that only validates is not a run."""
    return [_status(run, tasks) for run in sorted(runs, key=lambda run: run.began) if not run.is_validation]


def _status(run: Run, tasks: Sequence[str]) -> Json:
    overall = FINAL_STATES.get(run.state, _PENDING)
    of_flows: dict[str, list[str]] = {}
    for dataset, state in run.flows or ():
        # The log names a dataset with its catalog and schema or without them, and may quote each part.
        name = dataset.replace("`", "")
        matches = [task for task in tasks if task.lower() == name.lower()]
        if len(matches := matches or [task for task in tasks if may_be_the_same(task, name)]) == 1:
            of_flows.setdefault(matches[0], []).append(_FLOW_STATES.get(state, _PENDING))
    statuses = {task: min(of_flows[task], key=_WORST_FIRST.index) for task in tasks if task in of_flows}
    if overall != _PENDING:
        # The update is over, so a task that is still pending is one whose end the log does not show.
        statuses = {task: status for task, status in statuses.items() if status != _PENDING}
    if overall not in statuses.values():
        statuses[WHOLE_UPDATE] = overall
    task_statuses = [{"name": task, "executionStatus": status} for task, status in statuses.items()]
    return {"timestamp": run.began, "executionStatus": overall, "taskStatus": task_statuses}


def is_same_run(status: Json, stored: Json) -> bool:
    def outcome(run: Json) -> tuple[object, ...]:
        tasks = {(task["name"], task["executionStatus"]) for task in run.get("taskStatus") or ()}
        return run.get("timestamp"), run.get("executionStatus"), tasks

    return outcome(status) == outcome(stored)
