"""OpenMetadata's routes."""

import copy
import json
import os
from pathlib import Path
from urllib.parse import unquote

from tests.support.openmetadata.entities import Entities
from tests.support.openmetadata.lineage import Lineage
from tests.support.openmetadata.schema import BY_KIND, COLLECTIONS, STATUSES, VERSIONS, refusal, require
from tests.support.openmetadata.usage import Usage
from tests.support.stand_in import StandIn

BOT, PERSON = "stand-in-bot-token", "stand-in-person-token"

_USERS = {BOT: "robot", PERSON: "admin"}
EVERY_MODE = [(version, token) for version in VERSIONS for token in (BOT, PERSON)]


def mode_id(mode):
    return f"{mode[0]}-{'bot' if mode[1] == BOT else 'person'}" if mode else "real"


def _is_hexdlts_write(request):
    """And not that of a test that is setting the scene."""
    return request.method != "GET" and request.headers["User-Agent"].startswith("hexdlt/")


class OpenMetadataStandIn(StandIn):
    def __init__(self, version="2.0", page_size=3):
        super().__init__()
        self.version = VERSIONS[version]
        self.page_size = page_size
        self.entities = Entities(version)
        self.lineage = Lineage(self.entities)
        self.usage = Usage(self.entities)
        self.runs = {}
        self.after_write = lambda request: None
        """For a test to add a rule of its own."""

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
        path = request.path.removeprefix("/api/v1/")
        # JwtFilter.EXCLUDED_ENDPOINTS
        if path == "system/version":
            return {"version": self.version, "revision": "0", "timestamp": 1}
        user = _USERS.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if user is None:
            raise refusal(401, "Not authorized")
        if path == "users/loggedInUser":
            return {"name": user, "isBot": user == _USERS[BOT]}
        routes = (name for name in (*COLLECTIONS, "lineage", "usage") if f"{path}/".startswith(f"{name}/"))
        if (collection := max(routes, key=len, default=None)) is None:
            raise refusal(404, "No such route")
        route = [unquote(part) for part in path.removeprefix(collection).split("/")[1:]]
        request = request._replace(body=copy.deepcopy(request.body))
        if collection == "lineage":
            reply = self._lineage(request, route, user)
        elif collection == "usage":
            reply = self.usage.answer(request, route)
        else:
            reply = self._entity(request, collection, route, is_bot=user == _USERS[BOT])
        if _is_hexdlts_write(request):
            self.after_write(request)
        return reply

    def _entity(self, request, collection, route, is_bot):
        entities, kind, query = self.entities, COLLECTIONS[collection].kind, request.query
        match request.method, route:
            case "GET", []:
                return self._page(collection, query)
            case "GET", ["name", name]:
                entity = entities.named(collection, name, query.get("include") == "all")
                return entities.shown(entity, query.get("fields", ""))
            case "GET", ["entity"] if collection == "dataContracts":
                contracts = entities.by_name[collection].values()
                of_entity = (one["name"] for one in contracts if one["entity"]["id"] == query["entityId"])
                return entities.named(collection, next(of_entity, ""))
            case "PUT", []:
                return entities.put(collection, request.body, is_bot)
            case "PUT", ["restore"]:
                return entities.restore(entities.by_id(request.body["id"], kind, even_deleted=True))
            case "PUT", [name, "status"]:
                return self._put_status(entities.named(collection, name), request.body)
            case "GET", [name, "status"]:
                require({"startTs", "endTs"} <= query.keys(), "startTs and endTs must not be null")
                runs = self.runs.get(name, {})
                data = [runs[at] for at in sorted(runs)[::-1] if int(query["startTs"]) <= at <= int(query["endTs"])]
                return {"data": data, "paging": {"total": len(data)}}
            case "PATCH", [entity_id] if request.headers["Content-Type"] == "application/json-patch+json":
                return entities.patch(entities.by_id(entity_id, kind), request.body, is_bot)
            case "DELETE", [entity_id]:
                recursive, hard = (query.get(key) == "true" for key in ("recursive", "hardDelete"))
                return entities.delete(entities.by_id(entity_id, kind, even_deleted=hard), recursive, hard)
            # PipelineRepository.deletePipelineStatus. Nothing there deletes a pipeline's runs with it.
            case "DELETE", [name, "status", timestamp]:
                pipeline = entities.named(collection, name)
                if self.runs.get(name, {}).pop(int(timestamp), None) is None:
                    raise refusal(404, f"Failed to find pipeline status for {name} at {timestamp}")
                return entities.shown(pipeline)
        raise refusal(405, "Not allowed")

    def _page(self, collection, query):
        # ListFilter: until August 2026 `service` does not narrow tables or schemas.
        key = "databaseSchema" if collection in ("tables", "databaseSchemas") else "service"
        live = [entity for entity in self.entities.by_name[collection].values() if not entity["deleted"]]
        items = [entity for entity in live if key not in query or entity[key]["fullyQualifiedName"] == query[key]]
        start = int(query.get("after", 0))
        end = start + min(int(query.get("limit", 10)), self.page_size)
        paging = {"total": len(items)} | ({"after": str(end)} if end < len(items) else {})
        return {
            "data": [self.entities.shown(one, query.get("fields", "")) for one in items[start:end]],
            "paging": paging,
        }

    def _put_status(self, pipeline, status):
        """PipelineResourceTest.put_PipelineStatus_200: one record for each timestamp."""
        require("taskStatus" in status and {s["executionStatus"] for s in (status, *status["taskStatus"])} <= STATUSES)
        # PipelineResourceTest.put_PipelineInvalidStatus_4xx
        for task in status["taskStatus"]:
            require(task["name"] in [one["name"] for one in pipeline.get("tasks", ())], "Invalid task name")
        self.runs.setdefault(pipeline["fullyQualifiedName"], {})[status["timestamp"]] = status
        return self.entities.shown(pipeline) | {"pipelineStatus": status}

    def _lineage(self, request, route, user):
        depths = (int(request.query.get(key, 1)) for key in ("upstreamDepth", "downstreamDepth"))
        match request.method, route:
            case "GET", ["getLineageEdge", source, target]:
                return self.lineage.get(source, target)
            case "GET", [kind, "name", name]:
                return self.lineage.around(self.entities.named(BY_KIND[kind], name), *depths)
            case "GET", [kind, entity_id]:
                return self.lineage.around(self.entities.by_id(entity_id, kind), *depths)
            case "DELETE", [_, source, _, target]:
                self.lineage.delete(source, target)
            case "PUT", []:
                self.lineage.put(request.body["edge"], user)
            case _:
                raise refusal(405, "Not allowed")
        return ""
