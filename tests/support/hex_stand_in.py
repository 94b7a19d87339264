"""Hex's API, as strict as Hex is known to be."""

import itertools
import math
from collections import Counter
from datetime import UTC, datetime, timedelta

from tests.support.exports import export
from tests.support.stand_in import RefusalError, StandIn

TOKEN = "stand-in-hex-token"
_PERIODS = ("lastSevenDays", "lastFourteenDays", "lastThirtyDays", "allTime")


class HexStandIn(StandIn):
    def __init__(self, page_size=2, limit=math.inf, window=60):
        """`limit` is for each group of routes in each `window` of seconds; twice that is allowed in all."""
        super().__init__()
        self.page_size = page_size
        self.limit = limit
        self.window = window
        self.projects = {}
        self.versions = {}
        self.connections = {}
        self.unlisted_connections = {}
        self.layouts = {}
        self._counts = Counter()
        self._clock = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=n) for n in itertools.count())

    def edit(self, project_id, *cells, publish=True, **fields):
        now = next(self._clock).isoformat()
        placeholder = {
            "id": project_id,
            "title": project_id.title(),
            "type": "PROJECT",
            "createdAt": now,
            "categories": [],
            "analytics": {
                "appViews": dict.fromkeys(_PERIODS, 0),
                "lastViewedAt": None,
                "publishedResultsUpdatedAt": None,
            },
        }
        nulls = dict.fromkeys(["description", "status", "lastPublishedAt", "archivedAt", "trashedAt"])
        project = self.projects.setdefault(project_id, placeholder | nulls | {"fieldFromTheFuture": {"a": None}})
        project.update(fields, lastEditedAt=now, **({"lastPublishedAt": now} if publish else {}))
        for version in ("draft", "latest") if publish else ("draft",):
            self.versions[project_id, version] = list(cells)
        if publish:
            number = 1 + sum(type(version) is int for id_, version in self.versions if id_ == project_id)
            self.versions[project_id, number] = list(cells)

    def view(self, project_id, times, days_ago=0):
        """People open the app. That is no edit, so its other dates stay."""
        analytics = self.projects[project_id]["analytics"]
        for period, days in zip(_PERIODS, (7, 14, 30, math.inf), strict=True):
            analytics["appViews"][period] += times * (days_ago < days)
        moment = (next(self._clock) - timedelta(days=days_ago)).isoformat()
        analytics["lastViewedAt"] = max(moment, analytics["lastViewedAt"] or "")

    def connect(self, connection_id, kind, listed=True, **details):
        connection = {"id": connection_id, "name": connection_id.title(), "type": kind}
        connection["connectionDetails"] = {kind: details | {"hostname": "db.example"}} if details else None
        (self.connections if listed else self.unlisted_connections)[connection_id] = connection

    def exported(self):
        return [request.body["projectId"] for request in self.calls("/projects/export")]

    def error_body(self, request, status, message):
        if status == 401:
            return "Unauthorized"
        is_newer_route = request.path.endswith(("/export", "/cells"))
        return {"code": "ERROR", "message": message} if is_newer_route else {"reason": message, "traceId": "t"}

    def answer(self, request):
        def refuse(status, message, **headers):
            return RefusalError(status, self.error_body(request, status, message), headers)

        if "urllib" in request.headers.get("User-Agent", "urllib").lower():
            raise refuse(403, "Blocked")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise refuse(401, "")
        route = request.path.removeprefix("/api/v1")
        period = request.time // self.window
        group = "hex-api" if route in ("/projects/export", "/cells", "/users/me") else route
        self._counts.update([(group, period), ("all", period)])
        if self._counts[group, period] > self.limit or self._counts["all", period] > 2 * self.limit:
            raise refuse(
                429, "Too many requests", **{"Retry-After": math.ceil(self.window - request.time % self.window)}
            )
        if not 1 <= int(request.query.get("limit", 25)) <= 100:
            raise refuse(400, "limit must be from 1 to 100")
        found = self._route(request, route)
        if found is None:
            raise refuse(404, "Not found")
        return found

    def _route(self, request, route):
        query = request.query
        match request.method, route.split("/")[1:]:
            case "GET", ["projects"]:
                hidden_unless = {
                    "includeArchived": lambda project: project["archivedAt"],
                    "includeTrashed": lambda project: project["trashedAt"],
                    "includeComponents": lambda project: project["type"] == "COMPONENT",
                }
                hidden = [test for flag, test in hidden_unless.items() if query.get(flag) != "true"]
                return self._page([p for p in self.projects.values() if not any(test(p) for test in hidden)], query)
            case "POST", ["projects", "export"]:
                project_id = request.body["projectId"]
                cells = self.versions.get((project_id, request.body.get("version", "draft")))
                if cells is not None:
                    return {"filename": f"{project_id}.yaml", "content": self._export(project_id, cells)}
            case "GET", ["cells"] if query["projectId"] in self.projects:
                return self._page(list(map(_api_cell, self.versions[query["projectId"], "draft"])), query)
            case "GET", ["users", "me"]:
                return {"email": "robot@example.com", "org": {"id": "spokewise"}}
            case "GET", ["data-connections"]:
                return self._page([{**one, "connectionDetails": None} for one in self.connections.values()], query)
            case "GET", ["data-connections", connection_id]:
                return (self.connections | self.unlisted_connections).get(connection_id)
        return None

    def _export(self, project_id, cells):
        assets = {"envVars": [{"name": "KEY", "value": "hunter2"}]}
        layout = {"appLayout": self.layouts[project_id]} if project_id in self.layouts else {}
        text = export(project_id, cells, self.projects[project_id]["type"], projectAssets=assets, **layout)
        # Whether the API's exports name a connection's type in a comment is not known, so these do not.
        return "\n".join(line.partition(" # ")[0] if "dataConnectionId" in line else line for line in text.split("\n"))

    def _page(self, items, query):
        start = int(query.get("after", 0))
        end = start + min(int(query.get("limit", 25)), self.page_size)
        return {
            "values": items[start:end],
            "pagination": {"after": str(end) if end < len(items) else None, "before": None},
        }


def _api_cell(cell):
    config = cell["config"]
    contents = dict.fromkeys(["sqlCell", "codeCell", "markdownCell"])
    if cell["cellType"] == "SQL":
        contents["sqlCell"] = {"source": config["source"], "outputDataframe": config["resultVariableName"]}
    elif cell["cellType"] == "CODE":
        contents["codeCell"] = {"source": config["source"]}
    elif cell["cellType"] == "MARKDOWN":
        contents["markdownCell"] = {"source": config["source"]}
    identity = {
        "id": f"edit-of-{cell['cellId']}",
        "staticId": cell["cellId"],
        "cellType": cell["cellType"],
        "label": None,
    }
    return identity | {"dataConnectionId": config.get("dataConnectionId"), "contents": contents}
