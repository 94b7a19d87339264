import os
import sys
from pathlib import Path

import dagster as dg
import pytest

from hexdlt_assets import build_definitions
from hexdlt_assets.home import dagster_home
from tests.support.exports import no_code, sql
from tests.support.processes import running, wait_until

CELL = sql("q", "SELECT amount FROM orders", "warehouse")


class Automation:
    """Plays the daemon's part, one tick at a time."""

    def __init__(self, company, instance):
        self.definitions = build_definitions(company.settings)
        self.instance = instance
        self.cursor = None

    def schedule(self, name):
        schedule = self.definitions.resolve_schedule_def(name)
        (request,) = schedule.evaluate_tick(dg.build_schedule_context(self.instance)).run_requests
        self.launch(schedule.job_name, request)

    def tick(self):
        context = dg.build_sensor_context(
            cursor=self.cursor, definitions=self.definitions, instance_ref=self.instance.get_ref()
        )
        tick = self.definitions.resolve_sensor_def("hexdlt_batches").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick.run_requests

    def launch(self, job, request):
        options = {"instance": self.instance, "partition_key": request.partition_key, "raise_on_error": False}
        self.definitions.resolve_job_def(job).execute_in_process(request.run_config, **options)

    def settle(self):
        """Returns each run's keys."""
        launched = []
        for _ in range(4):
            for request in self.tick():
                self.launch(request.job_name, request)
                batch = request.run_config.get("ops", {}).get("hexdlt_hex_stages")
                launched.append(request.partition_key or (batch["config"]["keys"] if batch else request.job_name))
        return launched


@pytest.fixture
def automation(company, hex_api):
    with dagster_home(company.settings) as home, dg.DagsterInstance.from_config(str(home)) as instance:
        yield Automation(company, instance)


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
    monkeypatch.setattr("hexdlt_assets.sensors.BATCH_SIZE", 2)
    for name in "abc":
        hex_api.edit(name, CELL)
    assert automation.settle() == []
    assert hex_api.requests == []
    automation.schedule("hexdlt_changed")
    assert automation.settle() == [["a", "b"], ["c"]]
    automation.schedule("hexdlt_changed")
    assert automation.settle() == []
    automation.schedule("hexdlt_full")
    automation.settle()
    assert hex_api.exported() == list("abcabc")


def test_a_failure_gets_a_run_of_its_own_and_then_waits_for_the_next_discovery(hex_api, automation):
    for name in "ab":
        hex_api.edit(name, CELL)
    hex_api.fail("/export", 400, when=lambda request: request.body["projectId"] == "b")
    automation.schedule("hexdlt_changed")
    assert automation.settle() == [["a", "b"], "b"]
    automation.schedule("hexdlt_changed")
    assert automation.settle() == ["b"]


def test_the_sensor_waits_for_a_run_that_is_under_way(hex_api, automation):
    hex_api.edit("a", CELL)
    automation.schedule("hexdlt_changed")
    run = automation.instance.add_run(dg.DagsterRun("hexdlt_hex_lineage", status=dg.DagsterRunStatus.STARTED))
    assert automation.settle() == []
    automation.instance.report_run_failed(run)
    assert automation.settle() == [["a"]]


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
