"""Databricks' API, as strict as Databricks is known to be."""

import base64
import itertools
import re
from datetime import UTC, datetime

from tests.support.stand_in import RefusalError, StandIn

TOKEN = "stand-in-databricks-token"
CLIENT = ("stand-in-client", "stand-in-client-secret")
_JOB_LISTS = ("tasks", "job_clusters", "environments", "parameters")
_TAG_COLUMNS = ("catalog_name", "schema_name", "table_name", "column_name", "tag_name", "tag_value")
_CODES = {
    400: "INVALID_PARAMETER_VALUE",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
}


class DatabricksStandIn(StandIn):
    def __init__(self, page_size=2):
        super().__init__()
        self.workspace_id = "1"
        """A host that serves several workspaces has none."""
        self.page_size = page_size
        self.pipelines = {}
        self.jobs = {}
        self.files = {}
        self.tables = {}
        self.views = {}
        """What the listing says of those `tables` that are views."""
        self.events = {}
        self.column_tags = {}
        """Values by `catalog.schema.table.column` and key."""
        self.warehouses = {}
        """By id, how many times a statement is polled before it has run."""
        self.statement_error = None
        self.statements = []
        self.accepts_workspace_prefix = True
        self._clock = itertools.count(1)

    def pipeline(self, pipeline_id, *libraries, beside=None, **spec):
        fields = {"name": pipeline_id.title(), "catalog": "main", "schema": pipeline_id, "development": False}
        fields |= {"libraries": [{"glob": {"include": path}} for path in libraries] or None} | spec
        self.pipelines[pipeline_id] = {"pipeline_id": pipeline_id, "spec": fields, "last_modified": 1, **(beside or {})}

    def job(self, job_id, *tasks, **settings):
        """Each task is given without its `task_key`, unless that matters."""
        keyed = [{"task_key": f"task_{at}"} | task for at, task in enumerate(tasks)]
        self.jobs[job_id] = {"name": f"Job {job_id}", "format": "MULTI_TASK", "tasks": keyed} | settings

    def view(self, name, definition, columns, table_type="VIEW", made_in=None, outputs=(), **fields):
        """`columns` are names. Without a definition, it is a view that the token may only browse."""
        recorded = {
            "view.catalogAndNamespace.part": made_in.split(".") if made_in else (),
            "view.query.out.col": outputs,
        }
        properties = {f"{key}.{at}": value for key, values in recorded.items() for at, value in enumerate(values)}
        shown = {"view_definition": definition, "properties": properties} if definition else {"browse_only": True}
        self.tables[name] = dict.fromkeys(columns.split(), "string")
        self.views[name] = {"table_type": table_type} | shown | fields

    def update(self, pipeline_id, state, flows, **fields):
        """Adds an update, in which each flow runs and then takes the given state."""
        began = 1_800_000_000_000 + next(self._clock) * 60_000
        update = {"update_id": f"update-{began}", "state": state, "creation_time": began} | fields
        self.pipelines[pipeline_id].setdefault("updates", []).insert(0, update)
        for at, (flow, status) in enumerate([*((flow, "RUNNING") for flow in flows), *flows.items()], start=1):
            event = {"timestamp": _iso(began + at), "origin": {"update_id": update["update_id"], "flow_name": flow}}
            self.events.setdefault(pipeline_id, []).insert(
                0, event | {"details": {"flow_progress": {"status": status}}}
            )
        return update

    def write(self, path, text, language=None):
        """With a language, it is a notebook."""
        kind = {"object_type": "NOTEBOOK", "language": language} if language else {"object_type": "FILE"}
        self.files[path] = ({"path": path, "modified_at": next(self._clock), **kind}, text)

    def error_body(self, request, status, message):
        return {
            "error_code": _CODES.get(status, "INTERNAL_ERROR" if status == 500 else "TEMPORARILY_UNAVAILABLE"),
            "message": message,
        }

    def answer(self, request):
        def refuse(status, message):
            return RefusalError(status, self.error_body(request, status, message))

        if (oauth := self._oauth(request)) is not None:
            return oauth
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise refuse(401, "Invalid access token")
        if int(request.query.get("max_results", 25)) > 100:
            raise refuse(400, "max_results is at most 100")
        if request.path.endswith("/events") and {"page_token", "filter"} <= request.query.keys():
            raise refuse(400, "page_token is mutually exclusive with all fields except max_results")
        if request.path.endswith("/jobs/list") and not 0 < int(request.query.get("limit", 20)) <= 100:
            raise refuse(400, "limit must be between 1 and 100")
        if request.path.endswith("/jobs/get") and int(request.query["job_id"]) not in self.jobs:
            raise refuse(400, f"Job {request.query['job_id']} does not exist.")
        if request.path.startswith("/api/2.0/sql/statements"):
            return self._statement(request, request.path.split("/")[5:], refuse)
        found = self._route(request.path.split("/")[3:], request.query)
        if found is None:
            raise refuse(404, "Does not exist")
        return found

    def _statement(self, request, route, refuse):
        """The Statement Execution API, as the SDK's `StatementExecutionAPI` describes it."""
        match request.method, route:
            case "POST", []:
                if request.body.get("warehouse_id") not in self.warehouses:
                    raise refuse(404, f"The warehouse {request.body.get('warehouse_id')} was not found.")
                if not re.fullmatch(r"([05-9]|[1-4]\d|50)s", request.body.get("wait_timeout", "10s")):
                    raise refuse(400, "wait_timeout must be 0 seconds, or between 5 and 50 seconds")
                polls = self.warehouses[request.body["warehouse_id"]]
                self.statements.append({"polls": polls, "rows": self._rows(request.body["statement"])})
                return self._statement_status(len(self.statements) - 1)
            case "GET", [number]:
                self.statements[int(number)]["polls"] -= 1
                return self._statement_status(int(number))
            case "GET", [number, "result", "chunks", index]:
                return self._chunk(self.statements[int(number)]["rows"], int(index))
            case "POST", [_, "cancel"]:
                return {}
        raise refuse(404, "Does not exist")

    def _rows(self, statement):
        query = re.fullmatch(r"SELECT (.*) FROM system\.information_schema\.column_tags", statement)
        if not query or not set(names := query[1].split(", ")) <= set(_TAG_COLUMNS):
            return None
        rows = ((*column.split("."), key, value) for (column, key), value in self.column_tags.items())
        return [[row[_TAG_COLUMNS.index(name)] for name in names] for row in rows]

    def _statement_status(self, number):
        """A statement that fails is answered with 200 all the same."""
        reply, rows = {"statement_id": str(number)}, self.statements[number]["rows"]
        if self.statements[number]["polls"] > 0:
            return reply | {"status": {"state": "PENDING"}}
        if rows is None or self.statement_error:
            error = {"error_code": "BAD_REQUEST", "message": self.statement_error or "[UNRESOLVED_COLUMN]"}
            return reply | {"status": {"state": "FAILED", "error": error}}
        manifest = {"format": "JSON_ARRAY", "total_row_count": len(rows), "truncated": False}
        return reply | {"status": {"state": "SUCCEEDED"}, "manifest": manifest, "result": self._chunk(rows, 0)}

    def _chunk(self, rows, index):
        start, end = index * self.page_size, (index + 1) * self.page_size
        chunk = {"chunk_index": index, "data_array": rows[start:end]} if rows else {}
        return chunk | ({"next_chunk_index": index + 1} if end < len(rows) else {})

    def _oauth(self, request):
        if request.path == "/.well-known/databricks-config":
            return {"oidc_endpoint": f"{self.url}/oidc", "workspace_id": self.workspace_id}
        if request.path == "/oidc/.well-known/oauth-authorization-server":
            return {
                "authorization_endpoint": f"{self.url}/oidc/v1/authorize",
                "token_endpoint": f"{self.url}/oidc/v1/token",
            }
        if request.path != "/oidc/v1/token":
            return None
        if request.headers.get("Authorization") != "Basic " + base64.b64encode(":".join(CLIENT).encode()).decode():
            raise RefusalError(401, {"error": "invalid_client", "error_description": "Client authentication failed"})
        return {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600}

    def _route(self, route, query):
        path = query.get("path", "")
        path = path.removeprefix("/Workspace") if self.accepts_workspace_prefix else path
        folder = "/" if path == "/" else f"{path}/"
        children = {name.removeprefix(folder).partition("/")[0] for name in self.files if name.startswith(folder)}
        match route:
            case ["pipelines"]:
                statuses = [
                    {"pipeline_id": key, "name": one["spec"]["name"], "latest_updates": _latest_updates(one)}
                    | {"creator_user_name": one.get("creator_user_name")}
                    for key, one in self.pipelines.items()
                ]
                return self._page("statuses", statuses, query)
            case ["pipelines", pipeline_id]:
                return self.pipelines.get(pipeline_id)
            case ["pipelines", pipeline_id, "updates"]:
                return {"updates": self.pipelines[pipeline_id].get("updates", [])}
            case ["pipelines", pipeline_id, "events"]:
                return self._events(pipeline_id, query)
            case ["jobs", "list"]:
                jobs = [_listed_job(*job, query.get("expand_tasks") == "true") for job in reversed(self.jobs.items())]
                return self._page("jobs", jobs, query)
            case ["jobs", "get"]:
                return _job_page(int(query["job_id"]), self.jobs[int(query["job_id"])], int(query.get("page_token", 0)))
            case ["workspace", "get-status"] if children or path in self.files:
                return self._status(path)
            case ["workspace", "list"] if children:
                return {"objects": [self._status(folder + child) for child in sorted(children)]}
            case ["workspace", "export"] if path in self.files:
                if len(self.files[path][1]) > 10_000_000:
                    raise RefusalError(400, {"error_code": "MAX_NOTEBOOK_SIZE_EXCEEDED", "message": "Over 10 MB"})
                return {"content": base64.b64encode(self.files[path][1].encode()).decode()}
            case ["unity-catalog", "tables"]:
                prefix = f"{query['catalog_name']}.{query['schema_name']}."
                names = [name for name in self.tables if name.startswith(prefix)]
                tables = [_table(name, self.tables[name]) | self.views.get(name, {}) for name in names]
                for table in tables if query.get("omit_properties") == "true" else ():
                    table.pop("properties", None)
                return self._page("tables", tables, query) if tables else None
        return None

    def _events(self, pipeline_id, query):
        """The page token carries the filter."""
        start, _, condition = query.get("page_token", f" {query.get('filter', '')}").partition(" ")
        bounds = dict(re.findall(r"timestamp ([<>])= '(.*?)'", condition))
        events = self.events.get(pipeline_id, ())
        events = [one for one in events if bounds.get(">", "") <= one["timestamp"] <= bounds.get("<", "9")]
        page = self._page("events", events, {"page_token": start} if start else {})
        return page | {key: f"{page[key]} {condition}" for key in page.keys() & {"next_page_token"}}

    def _status(self, path):
        return self.files[path][0] if path in self.files else {"path": path, "object_type": "DIRECTORY"}

    def _page(self, key, items, query):
        if "page_token" not in query and items:
            # An empty page may have more after it.
            return {"next_page_token": "0"}
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        return ({key: items[start:end]} if items else {}) | ({"next_page_token": str(end)} if end < len(items) else {})


def _iso(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _job_page(job_id, settings, start):
    """Each list gives 100 elements to a page, and is left out once it is used up."""
    lists = {key: part for key in _JOB_LISTS if (part := settings.get(key, [])[start : start + 100])}
    page = {"job_id": job_id, "settings": {key: settings[key] for key in settings.keys() - _JOB_LISTS} | lists}
    has_more = any(len(settings.get(key, ())) > start + 100 for key in _JOB_LISTS)
    return page | ({"next_page_token": str(start + 100)} if has_more else {})


def _listed_job(job_id, settings, expand_tasks):
    """A listing has no `parameters` (databricks/cli#1803), and we know of no promise that it has `git_source`."""
    job = _job_page(job_id, settings, 0)
    has_more = job.pop("next_page_token", None) and expand_tasks
    for key in ("parameters", "git_source", *(() if expand_tasks else _JOB_LISTS)):
        job["settings"].pop(key, None)
    return job | ({"has_more": True} if has_more else {})


def _latest_updates(pipeline):
    updates = pipeline.get("updates", ())
    listed = [
        {key: one[key] for key in ("update_id", "state")} | {"creation_time": _iso(one["creation_time"])}
        for one in updates
    ]
    return listed[:5] or pipeline.get("latest_updates")


def _table(name, columns):
    described = [
        {"name": column, "type_text": kind, "position": at} for at, (column, kind) in enumerate(columns.items())
    ]
    return {"name": name.rpartition(".")[2], "full_name": name, "table_type": "MANAGED", "columns": described[::-1]}
