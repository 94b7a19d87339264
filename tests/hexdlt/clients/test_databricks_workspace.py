import subprocess
import sys

import pytest

from tests.support.databricks_stand_in import CLIENT, TOKEN
from tests.support.exports import sql

pytestmark = pytest.mark.usefixtures("without_dagster")


def view(name, source="erp.sales.orders", columns="amount"):
    return f"CREATE MATERIALIZED VIEW {name} AS SELECT {columns} FROM {source}"


@pytest.fixture
def synced(company, databricks_api):
    for name in ("a", "b", "c"):
        databricks_api.pipeline(name, f"/Workspace/src/{name}/**")
        databricks_api.write(f"/src/{name}/t.sql", view("t"))
    company.sync()
    return company


@pytest.mark.parametrize("accepts_prefix", [True, False])
def test_every_kind_of_library(company, databricks_api, accepts_prefix):
    api = databricks_api
    api.accepts_workspace_prefix = accepts_prefix
    api.write("/src/book", f"-- Databricks notebook source\n{view('one')}\n-- COMMAND ----------\n{view('two')}", "SQL")
    for path in ("file", "glob_file", "folder/deep/er", "plain/bare", "fallback/f", "development/d", "unselected"):
        api.write(f"/src/{path}.sql", view(path.rpartition("/")[2]))
    api.write("/src/folder/README.md", "CREATE nothing")
    libraries = [
        {"notebook": {"path": "/Workspace/src/book"}},
        {"file": {"path": "/src/file.sql"}},
        None,
        {"jar": "x.jar"},
    ]
    api.pipeline("p", libraries=libraries)
    api.pipeline("g", "/src/glob_file.sql", "/Workspace/src/folder/**", "/src/plain")
    api.pipeline("s", configuration={"source_path": "/src/fallback/"})
    api.pipeline("d", development={"source_path": "/src/development"})
    api.pipeline("none")
    lineage = company.sync()
    tables = {"p.one", "p.two", "p.file", "g.glob_file", "g.er", "g.bare", "s.f", "d.d"}
    assert lineage.names == {f"main.{name}" for name in tables} | {"erp.sales.orders"}
    assert [(f["code"], f["file"]) for f in lineage.findings] == [("no-datasets", "pipelines/none")]


def test_folders_are_walked_twenty_deep(company, databricks_api):
    databricks_api.pipeline("p", "/src/**")
    databricks_api.write(f"/src{'/d' * 20}/a.sql", view("reached"))
    databricks_api.write(f"/src{'/d' * 21}/a.sql", view("too_deep"))
    lineage = company.sync()
    assert {"main.p.reached", "main.p.too_deep"} & lineage.names == {"main.p.reached"}
    assert lineage.codes == {"too-large"}


def test_settings_of_the_spec(company, databricks_api):
    api = databricks_api
    api.write("/a.sql", view("t", "IDENTIFIER(:origin || '.${area}.orders')"))
    configuration = {"area": "sales", "db.password": "hunter2"}
    api.pipeline("new", "/a.sql", configuration=configuration, beside={"parameters": {"origin": "erp"}})
    api.write("/b.sql", view("t") + ";" + view("u", "LIVE.t"))
    api.pipeline("old", "/b.sql", catalog=None, schema=None, target="legacy")
    api.pipeline("dev", "/a.sql", name="[dev me] New")
    company.configure(databricks={"exclude": {"names": ["*dev *"]}})
    lineage = company.sync()
    assert lineage.reads("main.new.t") == {"erp.sales.orders"}
    assert lineage.reads("hive_metastore.legacy.u") == {"hive_metastore.legacy.t"}
    assert api.calls("/pipelines/dev") == []
    assert b"hunter2" not in company.state_bytes()


def test_managed_ingestion(company, databricks_api):
    destination = {"destination_catalog": "main", "destination_schema": "raw"}
    stores = {"source_catalog": "erp", "source_schema": "sales", "source_table": "stores"}
    objects = [
        {"table": stores | destination | {"table_configuration": {"exclude_columns": ["city"]}}},
        {"table": stores | destination | {"destination_table": "shops"}},
        {"schema": {"source_schema": "objects"} | destination},
    ]
    databricks_api.pipeline("ingest", ingestion_definition={"objects": objects})
    databricks_api.pipeline("gateway", gateway_definition={"connection_name": "erp"})
    lineage = company.sync()
    assert lineage.columns("main.raw.stores") == {"store_id": {"erp.sales.stores.store_id"}}
    assert list(lineage.columns("main.raw.shops")) == ["store_id", "city"]
    assert lineage.codes == {"dynamic-code"}


def test_an_edited_file_counts_under_an_unchanged_spec(synced, databricks_api):
    synced.project("reader", sql("q", "SELECT * FROM main.b.t", "databricks"))
    databricks_api.requests.clear()
    synced.sync()
    assert databricks_api.calls("/export") == []
    databricks_api.write("/src/b/t.sql", view("t", columns="status"))
    assert synced.sync().columns("q") == {"status": {"main.b.t.status"}}
    assert len(databricks_api.calls("/export")) == 1


def test_unity_catalog_is_listed_once_a_schema(company, databricks_api):
    api = databricks_api
    api.tables = {f"lake.raw.t{n}": {"first": "int", "second": "string"} for n in range(5)}
    api.write("/a.sql", ";".join(view(f"v{n}", f"lake.raw.t{n}", "*") for n in range(5)))
    api.pipeline("p", "/a.sql")
    company.project("reader", sql("q", "SELECT * FROM lake.raw.t4", "databricks"))

    def listings():
        return sorted(r.query["schema_name"] for r in api.calls("/tables") if "page_token" not in r.query)

    assert company.sync().types("main.p.v4") == {"first": "int", "second": "string"}
    assert listings() == ["p", "raw"]
    api.requests.clear()
    api.tables["lake.raw.t4"] = {"third": "date"}
    assert company.sync().types("q") == {"third": "date"}
    assert (listings(), api.calls("/export")) == (["p", "raw"], [])

    stored = company.stored_json()
    api.fail("/tables", 403, when=lambda request: request.query["schema_name"] == "raw")
    assert "lake.raw is left as last listed" in company.run("sync").stderr
    assert company.stored_json() == stored


def test_a_failed_look_up_is_not_taken_for_a_missing_table(company, databricks_api):
    company.project("reader", sql("q", "SELECT * FROM lake.raw.t", "databricks"))
    databricks_api.fail("/tables", 500)
    assert "answered 500" in company.run("sync").stderr
    assert company.stored().nodes == {}


@pytest.mark.parametrize(
    ("how", "said"),
    [
        (401, "DATABRICKS_"),
        (500, "answered 500"),
        (503, "503"),
        ("cut", "was cut"),
        ("short", "cut short"),
        ("truncated", "cut short"),
        ("empty", "cut short"),
    ],
)
@pytest.mark.parametrize("route", ["/pipelines", "/pipelines/b", "/export"])
def test_a_fault_is_explained_and_changes_nothing(synced, databricks_api, route, how, said):
    stored = synced.stored_json()
    databricks_api.write("/src/b/t.sql", view("t", columns="status"))
    databricks_api.fail(
        route, how, when=lambda request: route != "/pipelines" or request.query.get("page_token") == "2"
    )
    result = synced.run("sync")
    assert result.exit_code == 1
    assert said in result.stderr
    assert TOKEN.encode() not in result.output.encode() + synced.state_bytes()
    assert synced.stored_json() == stored


def test_a_file_that_is_too_large_keeps_what_was_stored(synced, databricks_api):
    stored = synced.stored().nodes
    databricks_api.write("/src/b/t.sql", " " * 10_000_001)
    assert synced.run("sync").exit_code == 1
    assert (synced.stored().nodes, synced.stored().codes) == (stored, {"too-large"})


def test_a_service_principal_from_a_profile(company, databricks_api, monkeypatch):
    monkeypatch.delenv("DATABRICKS_TOKEN")
    monkeypatch.setenv("DATABRICKS_AUTH_TYPE", "oauth-m2m")
    databricks_api.pipeline("p", "/a.sql")
    databricks_api.write("/a.sql", view("t"))
    company.configure(databricks={"profile": "robot"})
    company.write("databrickscfg", f"[robot]\nclient_id = {CLIENT[0]}\nclient_secret = wrong-secret\n")
    result = company.run("sync")
    assert (result.exit_code, "credentials" in result.stderr, "wrong-secret" in result.output) == (1, True, False)
    company.write("databrickscfg", f"[robot]\nclient_id = {CLIENT[0]}\nclient_secret = {CLIENT[1]}\n")
    assert "main.p.t" in company.sync().names


def test_the_sdk_is_imported_only_for_a_workspace(company):
    command = [sys.executable, "-X", "importtime", "-m", "hexdlt_cli", "sync", "--config", company.config]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hexdlt.clients.databricks.databricks_api" in imports
    assert "databricks.sdk" not in imports


def test_a_schema_that_nothing_reads_any_more_is_not_listed(company, databricks_api):
    databricks_api.tables = {"lake.raw.t": {"a": "int"}}
    for source in ("SELECT a FROM lake.raw.t", "SELECT 1 AS a"):
        company.project("reader", sql("q", source, "databricks"))
        company.sync()
    databricks_api.requests.clear()
    company.sync()
    assert databricks_api.calls("/tables") == []


@pytest.mark.parametrize("given_by", ["host", "environment"])
def test_a_host_that_serves_several_workspaces_is_told_which(company, databricks_api, monkeypatch, given_by):
    databricks_api.pipeline("p", "/a.sql")
    databricks_api.write("/a.sql", view("t"))
    databricks_api.workspace_id = None
    if given_by == "host":
        company.configure(databricks={"host": f"{databricks_api.url}/?o=1234#job/1"})
    else:
        monkeypatch.setenv("DATABRICKS_WORKSPACE_ID", "1234")
    company.sync()
    asked = [request for request in databricks_api.requests if request.path.startswith("/api/")]
    assert {request.headers.get("X-Databricks-Workspace-Id") for request in asked} == {"1234"}
