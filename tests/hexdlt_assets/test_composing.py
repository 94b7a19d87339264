"""A team's own assets, downstream of hexdlt's."""

import dagster as dg
import pytest

from tests.support.deployment import STAGES, error_of, over

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")

HEX_STAGES = [f"hex/{stage}" for stage in STAGES]
PROJECTS = dg.DynamicPartitionsDefinition(name="hexdlt_hex_projects")


@pytest.fixture
def loaded(deployment):
    """What a team's assets were given, by their name."""
    loaded = {}

    def reader(name, stage, **options):
        @dg.asset(name=name, ins={"stage": dg.AssetIn(["hex", stage])}, **options)
        def read(stage) -> None:
            loaded[name] = stage

        return read

    each = {"partitions_def": PROJECTS, "backfill_policy": dg.BackfillPolicy.multi_run(200)}
    deployment.load(
        reader("each", "lineage_edges", **each), reader("models", "data_models", **each), reader("all", "lineage_edges")
    )
    return loaded


def test_it_runs_in_the_same_run_and_loads_the_stage(deployment, loaded):
    deployment.run("dlt", "shop.gold")
    assert deployment.materialize(*HEX_STAGES, "each", "models", tags=over("a", "b")).success
    assert list(loaded["each"]) == ["a", "b"]
    cell = next(node for node in loaded["each"]["b"]["nodes"] if node["id"] == "cell:b/q")
    assert cell["inputs"] == ["table::main.gold.t"]
    assert loaded["models"]["a"]["cell:a/q"] == [["amount", "DOUBLE"]]
    times = []
    for stage in STAGES:
        (record,) = deployment.materializations("hex", stage, "b")
        assert record.asset_materialization.metadata["project"].value == "B"
        times.append(record.timestamp)
    assert times == sorted(times)


def test_it_does_not_run_and_the_run_fails_if_a_project_does(company, deployment, loaded):
    company.write("hex/b.yaml", "schemaVersion: 3\nmeta: [")
    assert not deployment.materialize(*HEX_STAGES, "each", tags=over("a", "b")).success
    assert loaded == {}
    assert deployment.statuses("lineage_edges") == {"a": "MATERIALIZED", "b": "FAILED", "c": None}


def test_one_without_partitions_gets_every_project(deployment, loaded):
    deployment.run("hex", "a")
    assert deployment.materialize("all").success
    assert {key: bool(graph) for key, graph in loaded["all"].items()} == {"a": True, "b": False, "c": False}


def test_a_run_without_partitions_says_why_it_cannot_feed_it(deployment, loaded):
    assert "Choose partitions, or launch a backfill" in error_of(deployment.materialize(*HEX_STAGES, "all"))
    assert deployment.materialize(*HEX_STAGES, "all", partition_key="b").success
    assert loaded["all"]["b"]["nodes"]


def test_a_check_of_theirs_does_not_hold_up_the_sensors_runs(deployment):
    deployment.load(
        dg.asset_check(asset=dg.AssetKey(["hex", "lineage_edges"]), name="ours")(
            lambda: dg.AssetCheckResult(passed=True)
        )
    )
    deployment.settle()
    assert set(deployment.statuses("lineage_edges").values()) == {"MATERIALIZED"}
