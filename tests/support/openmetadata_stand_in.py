"""OpenMetadata's API with state, keeping each rule that is known of the real one. `major` is 1 or 2."""

import copy
import json
import os
import re
import uuid
from pathlib import Path
from urllib.parse import unquote

from tests.support.stand_in import RefusalError, StandIn

BOT, PERSON = "stand-in-bot-token", "stand-in-person-token"

_COMMON = "name displayName description tags owners sourceUrl sourceHash dataProducts domains extension lifeCycle"
# Each collection's type, the field that names its parent, the parent's collection, and its other fields.
_KINDS = {
    "services/databaseServices": ("databaseService", None, None, "serviceType connection"),
    "services/dashboardServices": ("dashboardService", None, None, "serviceType connection"),
    "services/pipelineServices": ("pipelineService", None, None, "serviceType connection"),
    "services/messagingServices": ("messagingService", None, None, "serviceType connection"),
    "services/storageServices": ("storageService", None, None, "serviceType connection"),
    "databases": ("database", "service", "services/databaseServices", ""),
    "databaseSchemas": ("databaseSchema", "database", "databases", ""),
    "tables": ("table", "databaseSchema", "databaseSchemas", "columns"),
    "topics": ("topic", "service", "services/messagingServices", "partitions"),
    "containers": ("container", "service", "services/storageServices", "fullPath"),
    "charts": ("chart", "service", "services/dashboardServices", "chartType dashboards"),
    "dashboards": ("dashboard", "service", "services/dashboardServices", "charts dataModels project dashboardType"),
    "dashboard/datamodels": (
        "dashboardDataModel",
        "service",
        "services/dashboardServices",
        "dataModelType columns sql project",
    ),
    "pipelines": ("pipeline", "service", "services/pipelineServices", "tasks scheduleInterval"),
    "classifications": ("classification", None, None, ""),
    "tags": ("tag", "classification", "classifications", ""),
    "users": ("user", None, None, "email"),
}
_LINKS = {"dataModels": "dashboard/datamodels", "charts": "charts"}
_ON_REQUEST = {"tags", "owners", "tasks", "charts", "dataModels", "dataProducts", "certification"}
_ERASED_BY_A_PERSON = ("description", "displayName", "dataProducts", "certification")


def _refuse(status, message):
    return RefusalError(status, {"code": status, "message": message})


def _is_hexdlts_write(request):
    """And not that of a test that is setting the scene."""
    return request.method != "GET" and request.headers["User-Agent"].startswith("hexdlt/")


def _quoted(name):
    return f'"{name}"' if "." in name else name


def walk(columns):
    for column in columns or ():
        yield column
        yield from walk(column.get("children"))


class OpenMetadataStandIn(StandIn):
    def __init__(self, major=2, page_size=3):
        super().__init__()
        self.major = major
        self.page_size = page_size
        self.model_types = {"MetabaseDataModel", "SupersetDataModel"}
        self.entities = {collection: {} for collection in _KINDS}
        self.edges = {}
        self.runs = {}

    def reply_to(self, request):
        if _is_hexdlts_write(request) and request.body and (folder := os.environ.get("OPENMETADATA_BODIES")):
            with Path(folder, f"{os.getpid()}.jsonl").open("a") as file:
                print(json.dumps({"method": request.method, "path": request.path, "body": request.body}), file=file)
        return super().reply_to(request)

    def writes(self):
        return list(filter(_is_hexdlts_write, self.requests))

    def error_body(self, request, status, message):
        return {"code": status, "message": message}

    def answer(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (BOT, PERSON):
            raise _refuse(401, "Not authorized")
        path, is_bot = request.path.removeprefix("/api/v1/"), token == BOT
        if path == "users/loggedInUser":
            return {"name": "robot" if is_bot else "admin", "isBot": is_bot}
        if path.startswith("lineage"):
            return self._lineage(request, path.split("/")[1:])
        collection = max((name for name in _KINDS if (path + "/").startswith(name + "/")), key=len, default=None)
        if collection is None:
            raise _refuse(404, "No such route")
        body = copy.deepcopy(request.body)
        match request.method, [unquote(part) for part in path.removeprefix(collection).split("/")[1:]]:
            case "GET", []:
                return self._page(collection, request.query)
            case "GET", ["name", name]:
                return self._shown(self._named(collection, name, request.query.get("include") == "all"), request.query)
            case "PUT", []:
                return self._put(collection, body, is_bot)
            case "PUT", [name, "status"]:
                self._named(collection, name)
                if "taskStatus" not in body or body["executionStatus"] not in (
                    "Successful",
                    "Failed",
                    "Pending",
                    "Skipped",
                ):
                    raise _refuse(400, "Invalid request format")
                self.runs.setdefault(name, {})[body["timestamp"]] = body["executionStatus"]
                return {}
            case "PATCH", [entity_id] if request.headers["Content-Type"] == "application/json-patch+json":
                return self._patch(self._by_id(entity_id), body, is_bot)
            case "DELETE", [entity_id]:
                entity = self._by_id(entity_id)
                entity["deleted"] = True
                if request.query.get("hardDelete") == "true":
                    del self.entities[collection][entity["fullyQualifiedName"]]
                    self.edges = {pair: edge for pair, edge in self.edges.items() if entity_id not in pair}
                return entity
        raise _refuse(405, "Not allowed")

    def _named(self, collection, name, even_deleted=False):
        entity = self.entities[collection].get(name)
        if entity is None or (entity["deleted"] and not even_deleted):
            raise _refuse(404, f"{name} not found")
        return entity

    def _by_id(self, entity_id):
        found = (
            e for group in self.entities.values() for e in group.values() if e["id"] == entity_id and not e["deleted"]
        )
        if (entity := next(found, None)) is None:
            raise _refuse(404, f"{entity_id} not found")
        return entity

    def _shown(self, entity, query):
        asked = set(query.get("fields", "").split(","))
        hidden = (_ON_REQUEST | ({"columns"} if entity["type"] == "table" else set())) - asked
        shown = copy.deepcopy({key: value for key, value in entity.items() if key not in hidden})
        for column in walk(shown.get("columns")) if "tags" not in asked else ():
            column.pop("tags", None)
        for key, collection in _LINKS.items():
            for link in shown.get(key, ()):
                link["deleted"] = self.entities[collection].get(link["fullyQualifiedName"], {"deleted": True})[
                    "deleted"
                ]
        return shown

    def _page(self, collection, query):
        # As on real servers, `service` does not narrow tables or schemas.
        key = "databaseSchema" if collection in ("tables", "databaseSchemas") else "service"
        live = [e for e in self.entities[collection].values() if not e["deleted"]]
        items = [e for e in live if key not in query or e[key]["fullyQualifiedName"] == query[key]]
        start = int(query.get("after", 0))
        end = start + min(int(query.get("limit", 10)), self.page_size)
        paging = {"total": len(items)} | ({"after": str(end)} if end < len(items) else {})
        return {"data": [self._shown(e, query) for e in items[start:end]], "paging": paging}

    def _put(self, collection, body, is_bot):
        kind, parent_key, parent_collection, own_fields = _KINDS[collection]
        self._check(body, kind, {*_COMMON.split(), *own_fields.split(), parent_key})
        new = body | {"type": kind, "deleted": False, "fullyQualifiedName": _quoted(body["name"])}
        if parent_key:
            parent = self._named(parent_collection, body[parent_key])
            new |= {key: parent[key] for key in ("service", "database", "serviceType") if key in parent}
            new[parent_key] = {key: parent[key] for key in ("id", "name", "fullyQualifiedName")}
            middle = ".model" * (kind == "dashboardDataModel")
            new["fullyQualifiedName"] = f"{parent['fullyQualifiedName']}{middle}.{_quoted(body['name'])}"
        for key, linked in _LINKS.items():
            for name in body.get(key, ()):
                self._named(linked, name)
        new |= {
            key: [{"fullyQualifiedName": name} for name in body[key]]
            for key in ("dataModels", "charts", "dataProducts")
            if key in body
        }
        old = self.entities[collection].get(new["fullyQualifiedName"])
        new["id"] = old["id"] if old else str(uuid.uuid4())
        if old and old.get("connection") and "connection" not in body:
            raise _refuse(400, "connection is missing")
        self._merge_curation(new, old or {}, is_bot)
        new.setdefault("owners", (old or {}).get("owners", []))
        self._name_columns(new.get("columns"), new["fullyQualifiedName"])
        if old and self._tracked(old) == self._tracked(new):
            return new
        self.entities[collection][new["fullyQualifiedName"]] = new
        if old and kind == "table":
            self._follow_columns(old, new)
        return new

    def _follow_columns(self, old, new):
        """A dropped or retyped column leaves stored lineage, and a recased one is rewritten. 1.x skips data models."""
        now = {(c["fullyQualifiedName"].lower(), c["dataType"]): c["fullyQualifiedName"] for c in walk(new["columns"])}
        names = {
            c["fullyQualifiedName"]: now.get((c["fullyQualifiedName"].lower(), c["dataType"]))
            for c in walk(old["columns"])
        }
        for (_, target), edge in self.edges.items():
            if self.major > 1 or any(table["id"] == target for table in self.entities["tables"].values()):
                for entry in edge["columnsLineage"]:
                    entry["toColumn"] = names.get(entry["toColumn"], entry["toColumn"])
                    entry["fromColumns"] = list(filter(None, (names.get(n, n) for n in entry["fromColumns"])))
                edge["columnsLineage"] = [e for e in edge["columnsLineage"] if e["toColumn"] and e["fromColumns"]]

    def _check(self, body, kind, fields):
        if body.keys() - fields or len(body.get("sourceHash", "")) > 32:
            raise _refuse(400, "Invalid request format")
        if kind == "dashboardDataModel" and (
            body.get("dataModelType") not in self.model_types or "columns" not in body
        ):
            raise _refuse(400, "Invalid request format")
        forbidden = "::" if self.major == 1 else r'::|[>"\x00-\x1f]'
        for named in (body, *walk(body.get("columns"))):
            if not 1 <= len(named["name"]) <= 256 or re.search(forbidden, named["name"]):
                raise _refuse(400, f"Invalid name {named['name']}")
            names = [column["name"] for column in named.get("columns") or named.get("children") or ()]
            if len(set(names)) < len(names):
                raise _refuse(400, "Column name is repeated")
            for tag in named.get("tags", ()):
                self._named("tags", tag["tagFQN"])
        needs = {"STRUCT": "children", "ARRAY": "arrayDataType"} | dict.fromkeys(
            ("CHAR", "VARCHAR", "BINARY", "VARBINARY"), "dataLength"
        )
        for column in body.get("columns", ()):
            if column.get(needs.get(column["dataType"], "name")) is None or column.get("scale", 0) > column.get(
                "precision", 0
            ):
                raise _refuse(400, f"Column {column['name']} lacks part of its type")

    def _merge_curation(self, new, old, is_bot):
        for key in _ERASED_BY_A_PERSON if is_bot else ():
            # 1.x lets a bot's PUT replace an entity's label.
            if old.get(key) and not (key == "displayName" and self.major == 1 and "id" in old):
                new[key] = old[key]
        had = {tag["tagFQN"] for tag in old.get("tags", ())}
        new["tags"] = old.get("tags", []) + [tag for tag in new.get("tags", ()) if tag["tagFQN"] not in had]
        former = {column["name"].lower(): column for column in old.get("columns") or old.get("children") or ()}
        for column in new.get("columns") or new.get("children") or ():
            before = former.get(column["name"].lower(), {})
            if any(before.get(key) != column.get(key) for key in ("dataType", "arrayDataType")):
                if before.get("description"):
                    column.setdefault("description", before["description"])
                before = {}
            self._merge_curation(column, before, is_bot)
        if "description" in new:
            new["description"] = re.sub(r"(?s)<script.*?</script>", "", new["description"])

    def _name_columns(self, columns, parent):
        for column in columns or ():
            column["fullyQualifiedName"] = f"{parent}.{_quoted(column['name'])}"
            column["dataTypeDisplay"] = column.get("dataTypeDisplay", column["dataType"]).lower()
            self._name_columns(column.get("children"), column["fullyQualifiedName"])

    def _tracked(self, entity):
        tracked = {key: value for key, value in entity.items() if key not in ("dataModelType", "project", "columns")}
        columns = ({k: v for k, v in column.items() if k != "children"} for column in walk(entity.get("columns")))
        return tracked, sorted(columns, key=lambda column: column["fullyQualifiedName"])

    def _patch(self, entity, operations, is_bot):
        if is_bot and any("displayName" in operation["path"].split("/") for operation in operations):
            raise _refuse(403, "Operation EditDisplayName is denied")
        for operation in operations:
            *steps, last = operation["path"].split("/")[1:]
            holder = entity
            for step in steps:
                holder = holder[int(step) if step.isdigit() else step]
            if operation["op"] != "remove":
                value = operation["value"]
                holder[last] = re.sub(r"(?s)<script.*?</script>", "", value) if last == "description" else value
            elif holder.pop(last, None) is None:
                raise _refuse(400, "Nothing to remove")
        return entity

    def _lineage(self, request, route):
        match request.method, route:
            case "GET", ["getLineageEdge", source, target] if (source, target) in self.edges:
                return {"edge": copy.deepcopy(self.edges[source, target])}
            case "GET", ["dashboardDataModel", target]:
                sources = [source for source, other in self.edges if other == target]
                everything = (entity for group in self.entities.values() for entity in group.values())
                keys = ("id", "type", "fullyQualifiedName", "deleted")
                return {
                    "nodes": [{key: e[key] for key in keys} for e in everything if e["id"] in sources],
                    "upstreamEdges": [{"fromEntity": source, "toEntity": target} for source in sources],
                }
            case "DELETE", [_, source, _, target] if (source, target) in self.edges:
                del self.edges[source, target]
                return ""
            case "PUT", []:
                self._put_edge(copy.deepcopy(request.body["edge"]))
                return ""
        raise _refuse(404, "No such edge")

    def _put_edge(self, edge):
        source, target = (self._by_id(edge[end]["id"]) for end in ("fromEntity", "toEntity"))
        details = {"source": "Manual"} | edge.get("lineageDetails", {})
        if "pipeline" in details:
            self._by_id(details["pipeline"]["id"])

        def is_valid(name, entity):
            return any(name in (column["fullyQualifiedName"], column["name"]) for column in walk(entity.get("columns")))

        entries = [entry for entry in details.get("columnsLineage", ()) if is_valid(entry["toColumn"], target)]
        entries = [
            entry | {"fromColumns": [n for n in entry["fromColumns"] if is_valid(n, source)]} for entry in entries
        ]
        self.edges[source["id"], target["id"]] = details | {
            "columnsLineage": [entry for entry in entries if entry["fromColumns"]]
        }
