from pathlib import Path

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

from hexdlt_assets import build_definitions
from tests.support.exports import sql

STAGES = ["raw_exports", "parsed_cells", "resolved_tables", "data_models", "lineage_edges"]


class Deployment:
    def __init__(self, company, instance):
        self.instance = instance
        self.definitions = build_definitions(company.config)

    def discover(self):
        return self.definitions.resolve_job_def("hexdlt_discovery").execute_in_process(instance=self.instance)

    def run(self, kind, first, last=None, only=None):
        tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last or first}
        return self.definitions.resolve_job_def(f"hexdlt_{kind}_lineage").execute_in_process(
            instance=self.instance,
            tags=tags,
            raise_on_error=False,
            asset_selection=only and [dg.AssetKey([kind, only])],
        )

    def statuses(self, stage):
        partitions = dg.DynamicPartitionsDefinition(name="hexdlt_hex_projects")
        keys = self.instance.get_dynamic_partitions("hexdlt_hex_projects")
        statuses = self.instance.get_status_by_partition(dg.AssetKey(["hex", stage]), keys, partitions)
        return {key: status and status.name for key, status in statuses.items()}

    def metadata(self, kind, stage, key):
        wanted = dg.AssetRecordsFilter(dg.AssetKey([kind, stage]), asset_partitions=[key])
        return self.instance.fetch_materializations(wanted, limit=1).records[0].asset_materialization.metadata


@pytest.fixture
def deployment(company, tmp_path):
    company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders")
    for name in "abc":
        company.project(name, sql("q", "SELECT * FROM main.gold.t", "databricks"))
    (tmp_path / "home").mkdir()
    with dg.DagsterInstance.local_temp(str(tmp_path / "home"), overrides={"telemetry": {"enabled": False}}) as instance:
        deployment = Deployment(company, instance)
        deployment.discover()
        yield deployment


def materialized(result):
    return {(e.asset_key.to_user_string(), e.partition) for e in result.get_asset_materialization_events()}


def test_loading_touches_no_source_and_no_store(company):
    company.configure(hex={"folder": "missing"})
    definitions = build_definitions(company.config)
    dg.Definitions.validate_loadable(definitions)
    keys = {key.to_user_string() for key in definitions.resolve_all_asset_keys()}
    assert keys == {f"{kind}/{stage}" for kind in ("hex", "dlt") for stage in STAGES}
    assert not (company.folder / ".hexdlt").exists()


def test_two_prefixed_copies_merge_into_a_teams_definitions(company):
    own = dg.Definitions(assets=[dg.asset(name="orders")(lambda: 1)], executor=dg.multiprocess_executor)
    copies = [build_definitions(company.settings, key_prefix=prefix) for prefix in ("eu", ["lineage", "us"])]
    merged = dg.Definitions.merge(own, *copies)
    dg.Definitions.validate_loadable(merged)
    assert dg.AssetKey(["lineage", "us", "hex", "data_models"]) in merged.resolve_all_asset_keys()
    assert merged.resolve_job_def("eu_hex_lineage").partitions_def.name == "eu_hex_projects"


def test_a_pipeline_that_runs_later_settles_its_readers(company, deployment):
    assert deployment.run("hex", "a", "c").success
    assert deployment.metadata("hex", "lineage_edges", "b")["findings"].records[0].data["code"] == "unknown-columns"
    assert deployment.run("dlt", "shop.gold").success
    assert company.stored_json() == company.trace_json()
    assert deployment.metadata("hex", "lineage_edges", "b")["finding count"].value == 0
    (column,) = deployment.metadata("hex", "data_models", "b")["dagster/column_schema"].schema.columns
    assert (column.name, column.type) == ("q.amount", "DOUBLE")


def test_one_broken_project_turns_only_its_own_partition_red(company, deployment):
    company.write("hex/b.yaml", "schemaVersion: 3\nmeta: [")
    assert not deployment.run("hex", "a", "c").success
    for stage in STAGES:
        assert deployment.statuses(stage) == {"a": "MATERIALIZED", "b": "FAILED", "c": "MATERIALIZED"}


def test_a_stage_runs_alone_from_the_stored_one_before_it(company, deployment):
    deployment.run("hex", "a")
    (company.folder / "hex/a.yaml").unlink()
    for stage in STAGES[1:]:
        result = deployment.run("hex", "a", only=stage)
        assert result.success
        assert materialized(result) == {(f"hex/{stage}", "a")}


def test_a_stage_says_what_it_lacks(deployment):
    result = deployment.run("hex", "a", only="data_models")
    assert "no parsed_cells for a" in result.get_step_failure_events()[0].step_failure_data.error.message


def test_discovery_retires_a_partition_only_when_no_run_may_hold_it(company, deployment):
    (company.folder / "hex/c.yaml").unlink()
    run = deployment.instance.add_run(dg.DagsterRun("hexdlt_hex_lineage", status=dg.DagsterRunStatus.STARTED))
    deployment.discover()
    assert deployment.instance.get_dynamic_partitions("hexdlt_hex_projects") == ["a", "b", "c"]
    deployment.instance.report_run_failed(run)
    deployment.discover()
    assert deployment.instance.get_dynamic_partitions("hexdlt_hex_projects") == ["a", "b"]


def test_the_merge_that_the_docs_show(company, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "dagster.md").read_text()
    company.project("p", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    monkeypatch.chdir(company.folder)
    variables = {"defs": dg.Definitions(assets=[dg.asset(name="orders")(lambda: 1)])}
    exec(page.split("```python")[1].split("```")[0], variables)
    with dg.DagsterInstance.ephemeral() as instance:
        for job in ("lineage_discovery", "lineage_hex_lineage"):
            assert variables["defs"].resolve_job_def(job).execute_in_process(instance=instance).success
    assert dg.AssetKey("orders") in variables["defs"].resolve_all_asset_keys()
    assert company.stored_json() == company.trace_json()


def test_a_partition_outlives_its_project_while_any_backfill_is_active(company, deployment):
    def backfill(name, status):
        selection = {"asset_selection": [dg.AssetKey(["hex", "lineage_edges"])], "serialized_asset_backfill_data": "{}"}
        return PartitionBackfill(name, status, from_failure=False, tags={}, backfill_timestamp=0.0, **selection)

    def partitions():
        deployment.discover()
        return set(deployment.instance.get_dynamic_partitions("hexdlt_hex_projects"))

    assert partitions() == set("abc")
    deployment.instance.add_backfill(backfill("old", BulkActionStatus.REQUESTED))
    for number in range(120):
        deployment.instance.add_backfill(backfill(f"newer{number}", BulkActionStatus.COMPLETED_SUCCESS))
    (company.folder / "hex/c.yaml").unlink()
    assert partitions() == set("abc")
    deployment.instance.update_backfill(backfill("old", BulkActionStatus.COMPLETED_SUCCESS))
    assert partitions() == set("ab")
