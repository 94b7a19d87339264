from pathlib import Path

import dagster as dg
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

from hexdlt_assets import build_definitions
from tests.support.deployment import STAGES, error_of
from tests.support.exports import sql


def materialized(result):
    return {(e.asset_key.to_user_string(), e.partition) for e in result.get_asset_materialization_events()}


def test_loading_touches_no_source_and_no_store(company):
    company.configure(hex={"folder": "missing"})
    definitions = build_definitions(company.config)
    dg.Definitions.validate_loadable(definitions)
    keys = {key.to_user_string() for key in definitions.resolve_all_asset_keys()}
    assert keys == {f"{kind}/{stage}" for kind in ("hex", "dlt") for stage in (*STAGES, "summary")} | {"known_tables"}
    assert not (company.folder / ".hexdlt").exists()


def test_the_chains_are_joined_by_an_asset_that_no_backfill_waits_for(company):
    graph = build_definitions(company.config).resolve_asset_graph()
    between = graph.get(dg.AssetKey("known_tables"))
    assert between.parent_keys == {dg.AssetKey(["dlt", "data_models"])}
    assert between.child_keys == {dg.AssetKey(["hex", "resolved_tables"])}
    assert not between.is_executable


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
    assert "1 project failed. The other 2 in this run did not" in error_of(deployment.run("hex", "a", "c"))
    for stage in STAGES:
        assert deployment.statuses(stage) == {"a": "MATERIALIZED", "b": "FAILED", "c": "MATERIALIZED"}


def test_a_later_stage_alone_does_not_turn_a_damaged_project_green(company, deployment):
    deployment.run("hex", "b")
    company.write("hex/b.yaml", "schemaVersion: 3\nmeta: [")
    deployment.run("hex", "b")
    assert "B (b): Its raw_exports failed" in error_of(deployment.run("hex", "a", "b", only="lineage_edges"))
    assert deployment.statuses("lineage_edges")["b"] == "FAILED"


def test_a_stage_runs_alone_from_the_stored_one_before_it(company, deployment):
    deployment.run("hex", "a")
    (company.folder / "hex/a.yaml").unlink()
    for stage in STAGES[1:]:
        result = deployment.run("hex", "a", only=stage)
        assert result.success
        # One analysis makes the last three. A later one that went unreported would show as Unsynced.
        reported = STAGES[STAGES.index(stage) :] if stage in STAGES[2:] else [stage]
        assert materialized(result) == {(f"hex/{one}", "a") for one in reported}


def test_each_materialization_names_its_project_and_shows_what_the_stage_found(company, deployment):
    company.project("a", sql("q", "SELECT t.amount AS paid FROM main.gold.t, erp.sales.stores, no.such", "databricks"))
    deployment.run("dlt", "shop.gold")
    deployment.run("hex", "a")
    assert {deployment.metadata("hex", stage, "a")["project"].value for stage in STAGES} == {"A"}
    assert {deployment.metadata("dlt", stage, "shop.gold")["pipeline"].value for stage in STAGES} == {"shop.gold"}
    assert (
        "| `main.gold.t` | `q` | `amount → paid` |" in deployment.metadata("hex", "lineage_edges", "a")["edges"].value
    )
    tables = deployment.metadata("hex", "resolved_tables", "a")["tables"].records
    assert {row.data["name"]: row.data["made by"] for row in tables} == {
        "main.gold.t": "shop.gold",
        "erp.sales.stores": "nothing that hexdlt reads",
        "no.such": "",
    }


def test_a_table_that_is_cut_says_so(company, deployment):
    company.project("a", *(sql(f"q{n}", f"SELECT x FROM no.such.t{n}", "databricks") for n in range(201)))
    deployment.run("hex", "a")
    edges = deployment.metadata("hex", "lineage_edges", "a")
    assert edges["edges"].value.endswith("...and 1 more.")
    assert edges["findings shown"].value == "The first 200 of 201."
    assert deployment.metadata("hex", "resolved_tables", "a")["tables shown"].value == "The first 200 of 201."
    assert deployment.metadata("hex", "data_models", "a")["columns shown"].value == "The first 200 of 201."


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
