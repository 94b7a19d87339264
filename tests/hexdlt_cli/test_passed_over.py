import json

import pytest

from tests.support.exports import sql
from tests.support.manifests import manifest, model

SCALA = "pipelines/etl.scala"
SCALA_REASON = "hexdlt does not read Scala."


@pytest.fixture
def shop(shop):
    shop.write(SCALA, '// Databricks notebook source\nspark.table("a")')
    shop.write("hex/ci.yml", "jobs: {}")
    shop.write("hex/old/board.yaml", (shop.folder / "hex/board.yaml").read_text())
    shop.write("hex/notes.txt", "No candidate.")
    return shop


def reasons(ask):
    return {one["file"]: one["reason"] for one in ask("findings")["passed_over"]}


def test_each_candidate_that_no_kind_takes_has_its_reason(ask):
    found = reasons(ask)
    assert list(found) == ["hex/ci.yml", "hex/old/board.yaml", SCALA]
    assert "not a Hex export" in found["hex/ci.yml"]
    assert "a copy of hex/board.yaml" in found["hex/old/board.yaml"]
    assert SCALA_REASON in found[SCALA]
    assert "3 files were passed over. Add --passed-over" in ask("findings", form="text")


def test_the_settings_and_the_catalog_are_not_passed_over(shop):
    shop.write("tables.yaml", "tables: {}")
    shop.configure(catalog={"file": "tables.yaml"})
    answer = json.loads(shop.run("findings", shop.folder, "--format", "json").stdout)
    assert [one["file"] for one in answer["passed_over"]] == ["hex/ci.yml", "hex/old/board.yaml", SCALA]


@pytest.mark.parametrize(
    ("command", "is_document"),
    [
        ("trace hex pipelines", False),
        ("trace hex pipelines --format json", True),
        ("impact sales", False),
        ("origin sales --format json", True),
        ("explain sales", False),
        ("findings", False),
        ("report", False),
        ("report -o -", True),
        ("export", True),
        ("export --format openlineage", True),
        ("diff pipelines pipelines", False),
        ("diff pipelines pipelines hex --format markdown", True),
        ("sync --dry-run", False),
        ("sync", False),
    ],
)
def test_every_command_lists_them_and_keeps_its_document_clean(shop, monkeypatch, command, is_document):
    monkeypatch.chdir(shop.folder)
    if not command.startswith("sync"):
        shop.publish()
    listed = shop.run(*command.split(), "--passed-over")
    assert listed.exit_code == 0, listed.output
    # The report has a table of them too.
    printed = listed.stdout.rpartition("</script>")[2]
    assert (SCALA_REASON in printed, SCALA_REASON in listed.stderr) == (not is_document, is_document)
    assert SCALA_REASON not in shop.run(*command.split()).output.rpartition("</script>")[2]


def test_the_store_keeps_the_reasons_of_the_last_listing_that_worked(shop):
    def stored():
        return [one["file"] for one in json.loads(shop.run("findings", "--format", "json").stdout)["passed_over"]]

    shop.publish()
    shop.project("ci", sql("q", "SELECT 1 AS one")).rename(shop.folder / "hex/ci.yml")
    shop.publish()
    assert stored() == ["hex/old/board.yaml", SCALA]
    (shop.folder / "pipelines").rename(shop.folder / "unmounted")
    assert shop.quick_sync()[0]
    assert stored() == ["hex/old/board.yaml", SCALA]


def test_the_error_gives_the_reasons_when_nothing_can_be_read(company):
    company.write("hex/ci.yml", "jobs: {}")
    notes = company.write("notes.txt", "Named, so a candidate.")
    for number in range(25):
        company.write(f"hex/model{number:02}.R", "x <- 1")
    result = company.run("trace", company.folder / "hex")
    assert result.exit_code == 2
    assert "hex/ci.yml: " in result.stderr
    assert "hex/model00.R: hexdlt does not read R." in result.stderr
    assert "...and 6 more files" in result.stderr
    assert "notes.txt: No kind of source" in company.run("trace", notes).stderr


def test_the_yaml_of_a_dbt_project_is_read_by_way_of_its_manifest(company):
    for folder in ("compiled", "bare"):
        company.write(f"{folder}/dbt_project.yml", f"name: {folder}")
        company.write(f"{folder}/models/sources.yml", "sources: []")
    company.write("compiled/ci.yml", "jobs: {}")
    company.write("compiled/target/manifest.json", manifest(model("one", "select 1 as a")))
    answer = json.loads(company.run("findings", company.folder, "--format", "json").stdout)
    files = [one["file"] for one in answer["passed_over"]]
    assert files == ["bare/dbt_project.yml", "bare/models/sources.yml", "compiled/ci.yml"]
