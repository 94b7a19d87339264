"""Checks the request bodies in a folder against OpenMetadata's own models. Run it with `make test-bodies`."""

import json
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

from pydantic import ValidationError

CREATED = {
    "charts": "api.data.createChart.CreateChartRequest",
    "dashboards": "api.data.createDashboard.CreateDashboardRequest",
    "dashboard/datamodels": "api.data.createDashboardDataModel.CreateDashboardDataModelRequest",
    "pipelines": "api.data.createPipeline.CreatePipelineRequest",
    "status": "entity.data.pipeline.PipelineStatus",
    "lineage": "api.lineage.addLineage.AddLineageRequest",
    "services/dashboardServices": "api.services.createDashboardService.CreateDashboardServiceRequest",
    "services/pipelineServices": "api.services.createPipelineService.CreatePipelineServiceRequest",
    "services/databaseServices": "api.services.createDatabaseService.CreateDatabaseServiceRequest",
    "databases": "api.data.createDatabase.CreateDatabaseRequest",
    "databaseSchemas": "api.data.createDatabaseSchema.CreateDatabaseSchemaRequest",
    "tables": "api.data.createTable.CreateTableRequest",
    "restore": "api.data.restoreEntity.RestoreEntity",
    "classifications": "api.classification.createClassification.CreateClassificationRequest",
    "tags": "api.classification.createTag.CreateTagRequest",
}
PATCHED = {
    "charts": "entity.data.chart.Chart",
    "dashboards": "entity.data.dashboard.Dashboard",
    "dashboard/datamodels": "entity.data.dashboardDataModel.DashboardDataModel",
    "pipelines": "entity.data.pipeline.Pipeline",
}
DAILY_COUNT = "type.dailyCount.DailyCountOfSomeMeasurement"
PARTS = {"columns": "entity.data.table.Column", "tasks": "entity.data.pipeline.Task"}


def model(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"metadata.generated.schema.{module}"), name)


def check_put(route, body):
    known_types = {member.value for member in model("entity.data.dashboardDataModel.DataModelType")}
    if body.get("dataModelType") == "HexDataModel" and "HexDataModel" not in known_types:
        # Sent to learn whether the server knows it. The rest of the body must still be valid.
        body = body | {"dataModelType": "SupersetDataModel"}
    model(CREATED[route]).model_validate(body)


def check_post(route, body):
    if route != "usage/dashboard":
        raise KeyError("No model is known for it")
    model(DAILY_COUNT).model_validate(body)


def check_patch(route, operations):
    for operation in operations:
        *steps, field = operation["path"].split("/")[1:]
        holder = model(PARTS[steps[0]] if steps else PATCHED[route])
        if field not in holder.model_fields:
            raise KeyError(f"{holder.__name__} has no {field}")
        if operation["op"] != "remove":
            holder.__pydantic_validator__.validate_assignment(holder.model_construct(), field, operation["value"])


def main(folder):
    seen, faults = Counter(), Counter()
    for line in (line for file in folder.glob("*.jsonl") for line in file.read_text().splitlines()):
        request = json.loads(line)
        route = request["path"].removeprefix("/api/v1/")
        check = {"PUT": check_put, "POST": check_post, "PATCH": check_patch}[request["method"]]
        collection, _, last = route.rpartition("/")
        route = collection if check is not check_put else last if last in ("status", "restore") else route
        seen[request["method"], route] += 1
        try:
            check(route, request["body"])
        except (ValidationError, KeyError) as error:
            faults[f"{request['method']} {route}: {error}"] += 1
    faults.update(f"No test sent a PUT to {route}." for route in CREATED if not seen["PUT", route])
    print(*faults, f"{seen.total()} bodies of {len(seen)} kinds, {faults.total()} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
