"""Charts, tasks, runs and source, as the UI needs them."""

import json

import pytest

from tests.support.exports import app_layout, metric, no_code, sql
from tests.support.openmetadata.stand_in import BOT, mode_id

pytestmark = pytest.mark.parametrize("place", [("2.0", BOT)], ids=mode_id, indirect=True)

LOAD = sql("load", "SELECT amount, tax FROM orders WHERE id = 7", "snowflake")
DATASETS = """
CREATE MATERIALIZED VIEW totals AS SELECT SUM(amount) AS amount FROM paid;
CREATE LIVE TABLE other AS SELECT 1 AS one; CREATE TEMPORARY VIEW paid AS SELECT amount FROM main.raw.sales WHERE
state = 'paid';
"""
PYTHON = '''
import dlt

def paid(frame):
    """Asked for by top-secret."""
    directory.filter("(mail=top-secret)"), log("Select rows of top-secret from the list")
    return frame.where("state = 'top-secret'")

@dlt.table
def unrelated():
    return spark.range(1)

@dlt.table(comment="top-secret")
def totals():
    return paid(spark.table("main.raw.sales")).select("amount")
'''


@pytest.fixture
def tables(curator):
    sales = curator.table(f"{curator.lake}.main.raw.sales", amount="INT", state="STRING")
    return sales, curator.table(f"{curator.lake}.main.p.totals", amount="INT")


def test_a_tables_column_is_traced_to_a_chart(company, curator, orders):
    company.project("p", LOAD, metric("shown", "load", "tax"), appLayout=app_layout("shown"))
    company.publish()
    model, chart = curator.model("p"), f"{curator.hex}.p-shown"
    assert ("TAX", "shown.TAX") in curator.mappings(orders, model)
    (entry,) = curator.edge(model, curator.dashboard("p"))["columnsLineage"]
    assert (entry["fromColumns"], entry["toColumn"]) == ([f"{model['fullyQualifiedName']}.shown.TAX"], chart)
    assert "SELECT amount, tax FROM orders WHERE id = ?" in curator.edge(orders, model)["sqlQuery"]

    company.configure(openmetadata={"data_models": False})
    company.publish()
    (entry,) = curator.edge(orders, curator.dashboard("p"))["columnsLineage"]
    assert (entry["fromColumns"], entry["toColumn"]) == ([f"{orders['fullyQualifiedName']}.TAX"], chart)


def test_a_writeback_is_the_dashboards_lineage(company, curator, orders):
    target = curator.table(f"{curator.snow}.erp.marts.SAVED", AMOUNT="INT", TAX="INT")
    place = {"dataConnectionId": "snowflake", "schemaName": "marts", "tableName": "saved"}
    company.project("p", LOAD, no_code("WRITEBACK", "save", dataframeName="load", **place))
    company.publish()
    edge = curator.edge(curator.model("p"), target)
    assert (edge["source"], "pipeline" in edge) == ("DashboardLineage", False)


def test_each_dataset_is_a_task_in_order(company, curator, tables):
    company.bundle(p=DATASETS)
    company.publish()
    tasks = curator.get("pipeline", f'{curator.dlt}."shop.p"')["tasks"]
    assert [(task["name"], task["downstreamTasks"]) for task in tasks] == [
        ("main.p.other", []),
        ("paid", ["main.p.totals"]),
        ("main.p.totals", []),
    ]
    assert tasks[1]["taskSQL"] == "CREATE TEMPORARY VIEW paid AS SELECT amount FROM main.raw.sales WHERE\nstate = ?"


@pytest.mark.parametrize("suffix", ["py", "ipynb"])
def test_python_is_shown_with_its_helpers_and_without_its_literals(company, curator, tables, suffix):
    cells = [{"cell_type": "code", "source": part} for part in PYTHON.split("\n\n")]
    company.write(
        f"pipelines/p.{suffix}", PYTHON if suffix == "py" else json.dumps({"nbformat": 4, "cells": cells}, indent=1)
    )
    company.configure(databricks={"defaults": {"catalog": "main", "schema": "p"}})
    company.publish()
    shown = curator.edge(*tables)["sqlQuery"]
    assert 'frame.where("state = ?")' in shown
    assert "paid(spark.table('main.raw.sales')).select('amount')" in shown
    assert ("top-secret" in shown, "unrelated" in shown) == (False, False)


def test_a_dataset_whose_name_becomes_dynamic_keeps_its_edge(company, curator, tables):
    company.configure(databricks={"defaults": {"catalog": "main", "schema": "p"}})
    company.write("pipelines/p.py", PYTHON)
    company.publish()
    company.write("pipelines/p.py", PYTHON.replace('comment="top-secret"', "name=open('name').read()"))
    assert "only a run can tell" in company.publish()
    assert curator.mappings(*tables) == {("amount", "amount")}


class TestRuns:
    @pytest.fixture
    def statuses(self, company, databricks_api, curator, server, tables):
        """Publishes, and returns each run's status with its tasks', oldest first."""
        databricks_api.pipeline("p", "/a.sql")
        databricks_api.write("/a.sql", DATASETS)

        def publish():
            company.publish()
            return [
                (run["executionStatus"], {task["name"]: task["executionStatus"] for task in run["taskStatus"]})
                for _, run in sorted(server.runs.get(f"{curator.dlt}.p", {}).items())
            ]

        return publish

    def test_a_task_has_the_status_that_the_event_log_gives(self, databricks_api, statuses):
        databricks_api.update("p", "COMPLETED", {"main.p.totals": "COMPLETED", "other": "COMPLETED"})
        databricks_api.update("p", "FAILED", {"totals": "FAILED", "`main`.`p`.`other`": "SKIPPED"})
        databricks_api.update("p", "COMPLETED", {}, validate_only=True)
        assert statuses() == [
            ("Successful", {"main.p.totals": "Successful", "main.p.other": "Successful"}),
            ("Failed", {"main.p.totals": "Failed", "main.p.other": "Skipped"}),
        ]
        databricks_api.requests.clear()
        statuses()
        assert databricks_api.calls("/events") == []

    def test_a_run_is_followed_to_its_end(self, databricks_api, statuses):
        update = databricks_api.update("p", "RUNNING", {"totals": "RUNNING", "other": "COMPLETED"})
        assert statuses() == [("Pending", {"main.p.totals": "Pending", "main.p.other": "Successful"})]
        update["state"] = "FAILED"
        assert statuses() == [("Failed", {"Whole update": "Failed", "main.p.other": "Successful"})]

    def test_without_the_log_no_dataset_is_given_a_status(self, company, databricks_api, statuses):
        databricks_api.update("p", "FAILED", {"totals": "FAILED"})
        databricks_api.fail("/events", 403)
        assert "lack their datasets' statuses" in company.publish()
        assert statuses() == [("Failed", {"Whole update": "Failed"})]
        databricks_api.faults.clear()
        assert statuses() == [("Failed", {"main.p.totals": "Failed"})]
