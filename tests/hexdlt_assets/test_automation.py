import os
import sys
from pathlib import Path

import dagster as dg
import pytest

from tests.support.deployment import STAGES, Deployment, new_instance
from tests.support.exports import no_code, sql
from tests.support.processes import running, wait_until

CELL = sql("q", "SELECT amount FROM orders", "warehouse")
SUMMARY = "hexdlt_summary"


@pytest.fixture
def automation(company, hex_api, instance):
    return Deployment(company, instance)


def test_a_new_instance_needs_nobody_even_if_the_store_is_current(company, hex_api, automation, tmp_path):
    hex_api.edit("a", CELL)
    assert automation.settle() == ["hexdlt_discovery", ["a"], SUMMARY]
    with new_instance(tmp_path / "second") as instance:
        restarted = Deployment(company, instance)
        assert restarted.settle() == ["hexdlt_discovery", ["a"], SUMMARY]
        assert [restarted.statuses(stage) for stage in STAGES] == [{"a": "MATERIALIZED"}] * 5
    assert hex_api.exported() == ["a"]


def test_a_first_discovery_that_fails_is_not_repeated_and_the_sensor_says_why(hex_api, automation):
    hex_api.fail("/projects", 401)
    assert automation.settle() == ["hexdlt_discovery", SUMMARY]
    assert "No project is traced until a discovery succeeds. Hex (GET /projects)" in automation.tick().skip_message
    automation.discover()
    assert automation.settle() == [SUMMARY]


def test_a_kind_of_source_that_is_added_later_is_discovered_at_once(company, instance):
    company.write("hexdlt.yaml", "hex: {folder: hex}")
    automation = Deployment(company, instance)
    automation.settle()
    company.configure()
    automation.load()
    assert automation.settle() == ["hexdlt_discovery", SUMMARY]


def test_a_red_partition_that_was_mended_elsewhere_turns_green(company, deployment):
    whole = (company.folder / "hex/b.yaml").read_text()
    company.write("hex/b.yaml", "schemaVersion: 3\nmeta: [")
    deployment.run("hex", "b")
    company.write("hex/b.yaml", whole)
    company.sync()
    deployment.settle()
    assert set(deployment.statuses("lineage_edges").values()) == {"MATERIALIZED"}


def test_the_sensor_follows_a_pinned_component_as_the_command_does(company, hex_api, automation):
    hex_api.edit("basics", sql("shared", "SELECT amount FROM orders", "warehouse"), type="COMPONENT")
    hex_api.versions["basics", 1] = [sql("shared", "SELECT status FROM orders", "warehouse")]
    pin = no_code("COMPONENT_IMPORT", "import", component={"id": "basics", "version": "1"})
    hex_api.edit("a", pin, sql("reads", "SELECT * FROM shared"))
    automation.schedule("hexdlt_changed")
    assert automation.settle().count("hexdlt_discovery") == 1
    assert list(company.stored().columns("reads")) == ["status"]
    assert automation.settle() == []


def test_the_sensor_requests_what_discovery_found_in_batches(company, hex_api, automation, monkeypatch):
    monkeypatch.setattr("hexdlt_assets.runs.BATCH_SIZE", 2)
    for name in "abc":
        hex_api.edit(name, CELL)
    automation.schedule("hexdlt_changed")
    assert automation.settle() == [["a", "b"], ["c"], SUMMARY]
    automation.schedule("hexdlt_changed")
    assert automation.settle() == [SUMMARY]


def test_a_full_read_writes_events_only_for_what_has_changed(hex_api, automation):
    for name in "ab":
        hex_api.edit(name, CELL)
    automation.settle()
    hex_api.edit("b", sql("q", "SELECT status FROM orders", "warehouse"))
    automation.schedule("hexdlt_full")
    automation.settle()
    assert hex_api.exported() == list("abab")
    for stage in STAGES:
        assert [one.partition_key for one in automation.materializations("hex", stage)] == ["b", "b", "a"]


def test_every_failure_turns_red_once_and_is_then_tried_after_each_discovery(hex_api, automation, monkeypatch):
    monkeypatch.setattr("hexdlt_assets.sensors.MAX_MARKING_RUNS", 1)
    for name in "abcd":
        hex_api.edit(name, CELL)
    automation.settle()
    hex_api.fail("/export", 400, times=9, when=lambda request: request.body["projectId"] != "c")
    automation.schedule("hexdlt_full")
    assert automation.settle() == [list("abcd"), ("a", "b"), "d", SUMMARY]
    assert automation.statuses("lineage_edges") == dict.fromkeys("abd", "FAILED") | {"c": "MATERIALIZED"}
    assert automation.metadata("hex", "summary")["unreadable"].value == 3
    for still_failing in (3, 0):
        automation.schedule("hexdlt_changed")
        assert automation.settle() == [list("abd"), SUMMARY]
        assert list(automation.statuses("lineage_edges").values()).count("FAILED") == still_failing


def test_the_command_turns_every_failure_red(company):
    for number in range(24):
        company.project(f"p{number:02}", sql("q", "SELECT 1 AS one"))
    company.sync()
    damaged = {f"p{number:02}" for number in range(24) if number % 8 < 5}
    for name in damaged:
        company.write(f"hex/{name}.yaml", "schemaVersion: 3\nmeta: [")
    assert "15 failed" in company.run("sync").stdout
    with dg.DagsterInstance.from_config(str(company.folder / ".hexdlt/dagster")) as instance:
        deployment = Deployment(company, instance)
        assert {key for key, one in deployment.statuses("lineage_edges").items() if one != "MATERIALIZED"} == damaged
        assert set(deployment.statuses("lineage_edges").values()) == {"MATERIALIZED", "FAILED"}
        assert deployment.metadata("hex", "summary")["need attention"].value == 15


def test_the_sensor_waits_for_a_run_that_is_under_way(hex_api, automation):
    hex_api.edit("a", CELL)
    automation.schedule("hexdlt_changed")
    run = automation.instance.add_run(dg.DagsterRun("hexdlt_hex_lineage", status=dg.DagsterRunStatus.STARTED))
    assert automation.settle() == []
    automation.instance.report_run_failed(run)
    assert automation.settle() == [["a"], SUMMARY]


@pytest.mark.services
def test_under_the_real_daemon_a_new_project_needs_nobody(company, hex_api, databricks_api):
    databricks_api.pipeline("gold", "/gold.sql")
    databricks_api.write("/gold.sql", "CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders")
    company.configure(schedules={"changed": "* * * * *"})
    company.dagster_sync()
    hex_api.connect("lake", "databricks")
    hex_api.edit("new", sql("q", "SELECT * FROM main.gold.t", "lake"))
    home = company.folder / ".hexdlt/dagster"
    command = [Path(sys.executable).with_name("dagster-daemon"), "run", "-m", "hexdlt_assets.definitions"]
    environment = os.environ | {"DAGSTER_HOME": str(home), "HEXDLT_CONFIG": str(company.config)}
    with (
        dg.DagsterInstance.from_config(str(home)) as instance,
        running(command, home / "log", env=environment, cwd=home) as daemon,
    ):
        edges = dg.AssetKey(["hex", "lineage_edges"])
        wait_until(lambda: "new" in instance.get_materialized_partitions(edges), daemon, "the new project's lineage")
        assert instance.get_dynamic_partitions("hexdlt_hex_projects") == ["new"]
        unfinished = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED])
        wait_until(lambda: not instance.get_runs(unfinished), daemon, "the runs end")
    assert company.stored().columns("q") == {"amount": {"main.gold.t.amount"}}
    assert hex_api.exported() == ["new"]
