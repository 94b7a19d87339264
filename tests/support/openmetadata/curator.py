"""A person at OpenMetadata, who sets the scene, curates, and looks. It works over HTTP, so on a real server too."""

import uuid
from urllib.parse import quote

import requests

_COLLECTIONS = {"table": "tables", "topic": "topics", "container": "containers", "dashboard": "dashboards"}
_COLLECTIONS |= {"dashboardDataModel": "dashboard/datamodels", "pipeline": "pipelines", "chart": "charts"}
_CURATED = "tags,owners,domains,dataProducts,certification"
_FIELDS = {
    "chart": f"{_CURATED},dashboards",
    "dashboard": f"{_CURATED},dataModels,charts",
    "pipeline": f"{_CURATED},tasks",
    "topic": "tags",
    "container": "tags",
}


class RefusedError(Exception):
    pass


class Curator:
    def __init__(self, url, token, own=None):
        self.url = url
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"
        # Names of its own, so that it disturbs nothing on a real server.
        self.own = own or f"hexdlt_test_{uuid.uuid4().hex[:8]}"
        self.snow, self.lake, self.hex, self.dlt = (f"{self.own}_{name}" for name in ("snow", "lake", "hex", "dlt"))
        self.put("services/databaseServices", name=self.snow, serviceType="Snowflake")
        self.put("services/databaseServices", name=self.lake, serviceType="Databricks")
        self.put("classifications", name=self.own, description="For tests")
        self.put("tags", name="Sensitive", classification=self.own, description="For tests")
        self.tag = {
            "tagFQN": f"{self.own}.Sensitive",
            "source": "Classification",
            "labelType": "Manual",
            "state": "Confirmed",
        }

    def settings(self, **more):
        return {"url": self.url, "dashboard_service": self.hex, "pipeline_service": self.dlt} | more

    def call(self, method, path, body=None, **query):
        headers = {"Content-Type": "application/json-patch+json"} if method == "PATCH" else {}
        response = self._session.request(
            method, f"{self.url}/api/v1/{path}", json=body, params=query, headers=headers, timeout=60
        )
        if response.status_code == 404 and method == "GET":
            return None
        if not response.ok:
            raise RefusedError(response.text)
        return response.json() if response.content else None

    def put(self, collection, **body):
        return self.call("PUT", collection, body)

    def table(self, full_name, definition=None, table_type=None, **columns):
        service, database, schema, name = full_name.split(".")
        self.put("databases", name=database, service=service)
        self.put("databaseSchemas", name=schema, database=f"{service}.{database}")
        described = [
            {"name": n} | (kind if isinstance(kind, dict) else {"dataType": kind}) for n, kind in columns.items()
        ]
        body = {"databaseSchema": f"{service}.{database}.{schema}", "columns": described}
        body |= {"tableType": table_type} if table_type else {}
        return self.put("tables", name=name, **body, **({"schemaDefinition": definition} if definition else {}))

    def view(self, full_name, definition, columns, table_type="View"):
        return self.table(full_name, definition, table_type, **dict.fromkeys(columns.split(), "INT"))

    def get(self, kind, name):
        fields = _FIELDS.get(kind, f"{_CURATED},columns")
        return self.call("GET", f"{_COLLECTIONS[kind]}/name/{quote(name, safe='')}", fields=fields, include="all")

    def dashboard(self, project):
        return self.get("dashboard", f"{self.hex}.{project}")

    def model(self, project):
        return self.get("dashboardDataModel", f"{self.hex}.model.{project}")

    def columns(self, project):
        """By `cell` and `cell.column`."""
        groups = self.model(project)["columns"]
        return {g["name"]: g for g in groups} | {
            f"{g['name']}.{c['name']}": c for g in groups for c in g.get("children") or ()
        }

    def patch(self, kind, entity, pointer="", **values):
        operations = [{"op": "add", "path": f"{pointer}/{key}", "value": value} for key, value in values.items()]
        self.call("PATCH", f"{_COLLECTIONS[kind]}/{entity['id']}", operations)

    def curate_column(self, project, path, **values):
        model = self.model(project)
        self.patch("dashboardDataModel", model, _pointer(model, path), **values)

    def label(self, name, state="Confirmed", is_exclusive=True):
        """A label for a tag that is made if need be. The server's own `PII` and `PersonalData` are exclusive."""
        classification, _, tag = name.partition(".")
        if not self.call("GET", f"classifications/name/{classification}"):
            self.put("classifications", name=classification, description="For tests", mutuallyExclusive=is_exclusive)
        if not self.call("GET", f"tags/name/{name}"):
            self.put("tags", name=tag, classification=classification, description="For tests")
        kind = "Manual" if state == "Confirmed" else "Generated"
        return {"tagFQN": name, "source": "Classification", "labelType": kind, "state": state}

    def tag_table_column(self, table, path, *labels):
        table = self.get("table", table["fullyQualifiedName"])
        self.patch("table", table, _pointer(table, path), tags=list(labels))

    def delete(self, kind, entity, hard=False):
        self.call("DELETE", f"{_COLLECTIONS[kind]}/{entity['id']}", hardDelete=str(hard).lower())

    def edge(self, source, target):
        return (self.call("GET", f"lineage/getLineageEdge/{source['id']}/{target['id']}") or {}).get("edge")

    def mappings(self, source, target):
        """Without the names of the two entities; None if there is no edge."""
        edge = self.edge(source, target)
        before, after = (len(end["fullyQualifiedName"]) + 1 for end in (source, target))
        entries = (edge or {}).get("columnsLineage") or ()
        return edge and {
            (name[before:], entry["toColumn"][after:]) for entry in entries for name in entry["fromColumns"]
        }

    def edit_edge(self, source, target, /, *pairs, **values):
        """As the UI does it: a column joins the entry that is there. `pairs` have full names."""
        stored = self.edge(source, target) or {}
        details = {key: value for key, value in stored.items() if not key.endswith(("At", "By"))} | values
        entries = details.setdefault("columnsLineage", [])
        for column, fed in pairs:
            if not any(entry["toColumn"] == fed for entry in entries):
                entries.append({"fromColumns": [], "toColumn": fed})
            entry = next(entry for entry in entries if entry["toColumn"] == fed)
            entry["fromColumns"] = list(dict.fromkeys([*entry["fromColumns"], column]))
        ends = {"fromEntity": source, "toEntity": target}
        ends = {key: {"id": end["id"], "type": kind_of(end)} for key, end in ends.items()}
        self.put("lineage", edge=ends | {"lineageDetails": details})

    def add_mapping(self, source, target, column, fed):
        pair = (f"{source['fullyQualifiedName']}.{column}", f"{target['fullyQualifiedName']}.{fed}")
        self.edit_edge(source, target, pair)

    def data_product(self):
        """A reference to one, in a domain that hexdlt's services hand down to all that is in them."""
        domain = self.put("domains", name=self.own, description="For tests", domainType="Aggregate")
        for kind, name in (("dashboard", self.hex), ("pipeline", self.dlt)):
            if service := self.call("GET", f"services/{kind}Services/name/{name}"):
                link = {"op": "add", "path": "/domains", "value": [{"id": domain["id"], "type": "domain"}]}
                self.call("PATCH", f"services/{kind}Services/{service['id']}", [link])
        product = self.put("dataProducts", name=self.own, description="For tests", domains=[self.own])
        return {"id": product["id"], "type": "dataProduct"}

    def add_contract(self, entity):
        return self.put("dataContracts", name=entity["id"], entity={"id": entity["id"], "type": kind_of(entity)})


def _pointer(holder, path):
    pointer = ""
    for key, name in zip(("columns", "children", "children"), path.split("."), strict=False):
        position = [column["name"] for column in holder[key]].index(name)
        holder, pointer = holder[key][position], f"{pointer}/{key}/{position}"
    return pointer


def kind_of(entity):
    if "dataModelType" in entity:
        return "dashboardDataModel"
    return "table" if "databaseSchema" in entity else "dashboard"
