"""What OpenMetadata's JSON schemas accept, as generated into its clients 1.10.0, 1.13.6 and 2.0.7."""

import re
from typing import NamedTuple

from tests.support.stand_in import RefusalError

VERSIONS = {"1.10": "1.10.0", "1.13": "1.13.6", "2.0": "2.0.7"}

_TAGGED = "name displayName description tags owners domains"
_ASSET = f"{_TAGGED} sourceUrl sourceHash dataProducts extension lifeCycle"


class Collection(NamedTuple):
    kind: str
    fields: str
    """Those of its create request."""
    parent_key: str | None = None
    parents: str | None = None


def _service(name):
    return {f"services/{name}Services": Collection(f"{name}Service", f"{_TAGGED} serviceType connection")}


def _in_service(kind, fields, service):
    return Collection(kind, f"{_ASSET} {fields}", "service", f"services/{service}Services")


COLLECTIONS = {
    **_service("database"),
    **_service("dashboard"),
    **_service("pipeline"),
    **_service("messaging"),
    **_service("storage"),
    "databases": _in_service("database", "", "database"),
    "databaseSchemas": Collection("databaseSchema", _ASSET, "database", "databases"),
    "tables": Collection("table", f"{_ASSET} columns schemaDefinition tableType", "databaseSchema", "databaseSchemas"),
    "topics": _in_service("topic", "partitions", "messaging"),
    "containers": _in_service("container", "fullPath", "storage"),
    "charts": _in_service("chart", "chartType dashboards", "dashboard"),
    "dashboards": _in_service("dashboard", "charts dataModels project dashboardType", "dashboard"),
    "dashboard/datamodels": _in_service("dashboardDataModel", "dataModelType columns sql project", "dashboard"),
    "pipelines": _in_service("pipeline", "tasks scheduleInterval concurrency startDate state", "pipeline"),
    "classifications": Collection("classification", "name description mutuallyExclusive"),
    "tags": Collection("tag", "name description", "classification", "classifications"),
    "users": Collection("user", "name email"),
    "domains": Collection("domain", "name description domainType"),
    "dataProducts": Collection("dataProduct", "name description domains"),
    "dataContracts": Collection("dataContract", "name entity"),
}
BY_KIND = {collection.kind: name for name, collection in COLLECTIONS.items()}
LINKS = {
    "charts": "charts",
    "dashboards": "dashboards",
    "dataModels": "dashboard/datamodels",
    "dataProducts": "dataProducts",
    "domains": "domains",
}
"""Names in a create request, references everywhere else."""
ONLY_BY_PATCH = {"certification", "entityStatus"}
STATUSES = {"Successful", "Failed", "Pending", "Skipped"}

_CHART_TYPES = "Line Table Bar Area Pie Histogram Scatter Text BoxPlot SanKey Gauge Map Graph Heatmap Timeline Other"
_TABLE_TYPES = (
    "Regular External Dynamic View SecureView MaterializedView Iceberg Local Partitioned Foreign Transient Stream"
)
_PART_FIELDS = {
    "columns": "dataType arrayDataType dataLength precision scale dataTypeDisplay constraint ordinalPosition children",
    "tasks": "sourceUrl downstreamTasks taskType taskSQL startDate endDate owners",
}
_LABEL_FIELDS = "tagFQN name displayName description style source labelType state href reason"
_LABEL_VALUES = {
    "source": "Classification Glossary",
    "labelType": "Manual Propagated Automated Derived Generated",
    "state": "Suggested Confirmed",
}
_NEEDS = {"STRUCT": "children", "ARRAY": "arrayDataType"} | dict.fromkeys(
    ("CHAR", "VARCHAR", "BINARY", "VARBINARY"), "dataLength"
)


def refusal(status, message):
    return RefusalError(status, {"code": status, "message": message})


def require(condition, message="Invalid request format"):
    """The default is all that the server says of an unknown field or enum value."""
    if not condition:
        raise refusal(400, message)


def quoted(name):
    return f'"{name}"' if "." in name else name


def walk(parts):
    for part in parts or ():
        yield part
        yield from walk(part.get("children"))


def parts_of(entity):
    """Its columns at every depth, or its tasks."""
    return walk(entity.get("columns") or entity.get("tasks"))


def validate(entity, kind, version, model_types):
    require(1 <= len(entity.get("sourceHash", "x")) <= 32)
    require(entity.get("chartType", "Other") in _CHART_TYPES.split())
    require(entity.get("tableType", "Regular") in _TABLE_TYPES.split())
    # dashboardService.json has Hex from 1.10.2.
    require(version != "1.10" or kind != "dashboardService" or entity["serviceType"] != "Hex")
    require(kind != "dashboardDataModel" or (entity.get("dataModelType") in model_types and "columns" in entity))
    for key, fields in _PART_FIELDS.items():
        allowed = {*f"name displayName description fullyQualifiedName tags {fields}".split()}
        allowed |= {"extension"} if key == "columns" and version != "1.10" else set()
        require(all(part.keys() <= allowed for part in walk(entity.get(key))))
    # basic.json, entityName
    forbidden = r'::|[>"\x00-\x1f]' if version == "2.0" else "::"
    for named in (entity, *parts_of(entity)):
        require(1 <= len(named["name"]) <= 256 and not re.search(forbidden, named["name"]), "Invalid name")
        # tagLabel.json
        for label in named.get("tags", ()):
            require(label.keys() <= set(_LABEL_FIELDS.split()))
            require(all(label.get(key) in values.split() for key, values in _LABEL_VALUES.items()))
        # DatabaseUtil.validateColumnNames
        names = [part["name"] for part in named.get("columns") or named.get("children") or ()]
        require(len(set(names)) == len(names), "Column name is repeated")
    # DatabaseUtil.validateColumns, which passes over children
    for column in entity.get("columns", ()):
        has_type = column.get(_NEEDS.get(column["dataType"], "name")) is not None
        require(has_type and column.get("scale", 0) <= column.get("precision", 0), "A column lacks part of its type")
