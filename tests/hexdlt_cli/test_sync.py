import shutil

import dagster as dg
import pytest

from tests.support.exports import sql

GOLD = "CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders"


@pytest.fixture
def synced(company):
    company.bundle(gold=GOLD)
    for name in "abc":
        company.project(name, sql(f"{name}_cell", "SELECT * FROM main.gold.t", "databricks"))
    result = company.run("sync")
    assert (result.exit_code, result.stderr) == (0, "")
    return company


def summary(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_sync_stores_the_traced_graph_and_then_only_what_changed(synced):
    assert synced.stored_json() == synced.trace_json()
    synced.project("b", sql("b_cell", "SELECT missing FROM main.gold.t", "databricks"))
    assert summary(synced.run("sync", "--dry-run"))[1:] == ["Projects 3 1 to trace, 0 to retire", "trace b b.yaml"]
    result = synced.run("sync")
    assert result.exit_code == 0
    assert summary(result) == [
        "Pipelines 1 1 unchanged",
        "Projects 3 1 traced, 2 unchanged",
        "Columns traced 4 in 1 dataset and 3 cells, with 3 edges",
        "Findings 1 1 unknown-column",
    ]
    assert summary(synced.run("sync", "--full"))[1] == "Projects 3 3 traced"


def test_a_change_of_catalog_is_traced_from_the_store(synced):
    synced.catalog({"erp.sales.orders": {"amount": "INT"}})
    assert summary(synced.run("sync", "--dry-run"))[0] == "Pipelines 1 1 to trace, 0 to retire"
    synced.run("sync")
    assert synced.stored().types("a_cell") == {"amount": "INT"}


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        ("hex/b.yaml", b""),
        ("hex/b.yaml", b"schemaVersion: 3\nmeta:\n  projectId: b\ncells: ["),
        ("hex/b.yaml", b"\xe9\xe9\xe9"),
        ("hex/b.yaml", b"version https://git-lfs.example/spec/v1\n"),
        ("pipelines/gold.sql", b""),
        ("pipelines/gold.sql", b"\xe9\xe9\xe9"),
        ("pipelines/databricks.yml", b"bundle: ["),
    ],
)
def test_what_was_stored_from_a_damaged_file_stays(synced, path, damage):
    before, original = synced.stored(), (synced.folder / path).read_bytes()
    synced.write(path, damage)
    for _ in range(2):
        result = synced.run("sync")
        assert result.exit_code == 1
        assert result.stderr.count(path) == 1
    after = synced.stored()
    assert after.nodes == before.nodes
    assert [(finding["code"], finding["file"]) for finding in after.findings] == [("unreadable-file", path)]
    synced.write(path, original)
    assert synced.run("sync").exit_code == 0
    assert synced.stored().document == before.document


def test_a_project_that_breaks_turns_red(synced):
    synced.write("hex/b.yaml", "")
    synced.run("sync")
    with dg.DagsterInstance.from_config(str(synced.folder / ".hexdlt/dagster")) as instance:
        partitions = dg.DynamicPartitionsDefinition(name="hexdlt_hex_projects")
        statuses = instance.get_status_by_partition(dg.AssetKey(["hex", "lineage_edges"]), ["a", "b"], partitions)
        assert not instance.telemetry_enabled
    assert {key: status.name for key, status in statuses.items()} == {"a": "MATERIALIZED", "b": "FAILED"}


def test_a_deleted_file_is_retired_but_not_a_whole_folder(synced):
    (synced.folder / "hex/c.yaml").unlink()
    assert summary(synced.run("sync"))[1] == "Projects 2 2 unchanged, 1 retired"
    stored = synced.stored_json()
    assert stored == synced.trace_json()
    shutil.rmtree(synced.folder / "hex")
    assert "does not exist" in synced.run("sync").stderr
    (synced.folder / "hex").mkdir()
    assert "--allow-empty" in synced.run("sync").stderr
    assert synced.stored_json() == stored


def test_no_secret_is_stored_or_shown(company):
    assets = {"envVars": [{"name": "KEY", "value": "hunter2-env"}]}
    company.project("p", sql("q", "SELECT 1 AS x"), projectAssets=assets)
    company.write(
        "pipelines/databricks.yml",
        "variables: {db_password: {default: hunter2-variable}}\n"
        "resources: {pipelines: {p: {schema: s, libraries: [{file: {path: a.sql}}], configuration:\n"
        "  {api.token: hunter2-setting, url: 'jdbc://${var.db_password}', env: kept-setting}}}}",
    )
    company.write(
        "pipelines/a.sql", "SET my.secret=hunter2-set;\nCREATE VIEW v AS SELECT '${api.token}' AS x FROM ${url}"
    )
    result = company.run("sync")
    assert result.exit_code == 0
    assert b"kept-setting" in company.state_bytes()
    assert b"hunter2" not in company.state_bytes() + result.output.encode()


def test_files_of_other_kinds_do_not_fail_a_sync(company):
    company.write("pipelines/gold.sql", GOLD)
    for path, content in {"hex/empty.yml": b"", "hex/other.yml": b"a: [", "pipelines/adhoc.sql": b"-- caf\xe9"}.items():
        company.write(path, content)
    assert company.run("sync").exit_code == 0
    assert company.stored_json() == company.trace_json()


def test_a_library_that_stops_matching_keeps_what_is_stored(synced):
    stored = synced.stored().nodes
    bundle = synced.folder / "pipelines/databricks.yml"
    bundle.write_text(bundle.read_text().replace("gold.sql", "sliver/*.sql"))
    assert "matches no source file" in synced.run("sync").stderr
    assert synced.stored().nodes == stored


def test_a_renamed_bundle_replaces_its_pipelines(company):
    company.bundle(gold=GOLD, more=GOLD)
    company.run("sync")
    bundle = company.folder / "pipelines/databricks.yml"
    bundle.write_text(bundle.read_text().replace("name: shop", "name: store"))
    assert summary(company.run("sync"))[0] == "Pipelines 2 2 traced, 2 retired"


def test_export_before_sync_says_what_to_do(company):
    company.run("sync", "--dry-run")
    result = company.run("export")
    assert result.exit_code == 2
    assert "Run `hexdlt sync` first" in result.stderr
