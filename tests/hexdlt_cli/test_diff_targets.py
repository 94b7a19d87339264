"""A bundle is compared for each target whose tables something reads, which is seldom its default."""

import pytest
import yaml

from tests.hexdlt_cli.conftest import GOLD
from tests.hexdlt_cli.test_diff import answer_to, commit, titles
from tests.support.exports import sql

RENAMED = GOLD.replace("AS net", "AS gross")
DEV = {"default": True, "mode": "development", "variables": {"catalog": "lab"}}
PROD = {"mode": "production", "variables": {"catalog": "main"}}
TARGETS = {"dev": DEV, "staging": {"variables": {"catalog": "trial"}}, "prod": PROD}


def pipeline(name):
    libraries = [{"file": {"path": f"{name}.sql"}}]
    configuration = {"source": "${var.catalog}"}
    return {name: {"catalog": "${var.catalog}", "schema": name, "libraries": libraries, "configuration": configuration}}


def bundle(company, targets=TARGETS, folder="pipelines", resources=None):
    resources = resources or {"pipelines": pipeline("gold")}
    document = {"bundle": {"name": folder}, "variables": {"catalog": {}}, "resources": resources, "targets": targets}
    company.write(f"{folder}/databricks.yml", yaml.safe_dump(document))


def reads(company, *catalogs):
    for catalog in catalogs:
        company.project(catalog, sql(f"in_{catalog}", f"SELECT net FROM {catalog}.gold.sales", "databricks"))


@pytest.fixture
def repository(company, monkeypatch):
    monkeypatch.chdir(company.folder)
    bundle(company)
    company.write("pipelines/gold.sql", GOLD)
    return company


def after_renaming(company, *readers):
    commit(company.folder)
    company.write("pipelines/gold.sql", RENAMED)
    return answer_to(company, "HEAD", ".", *readers)


def changed(answer):
    return {one["dataset"] for one in answer["changes"]}


@pytest.mark.parametrize("readers", [[], ["hex"], ["."], None], ids=["store", "exports", "repository", "own"])
@pytest.mark.parametrize("catalogs", [["main"], ["lab"], ["main", "trial"], ["lab", "main"]], ids="+".join)
def test_just_the_targets_that_are_read_are_compared(repository, catalogs, readers):
    reads(repository, *catalogs)
    if readers == []:
        repository.sync()
    answer = after_renaming(repository, *([] if readers is None else [*readers, "--folder", "pipelines"]))
    assert titles(answer["breaks"]) == {f"in_{one}" for one in catalogs}
    assert changed(answer) == {f"{one}.gold.sales" for one in catalogs}
    assert any(note.startswith("Target prod of") for note in answer["notes"]) == ("main" in catalogs)


def test_the_default_is_compared_if_nothing_is_read(repository):
    assert changed(after_renaming(repository)) == {"lab.gold.sales"}


def test_the_target_of_the_settings_is_always_compared(repository):
    repository.configure(databricks={"target": "staging"})
    reads(repository, "main")
    assert changed(after_renaming(repository)) == {"trial.gold.sales", "main.gold.sales"}


def test_a_bundle_with_no_default(repository):
    bundle(repository, TARGETS | {"dev": DEV | {"default": False}})
    reads(repository, "main")
    answer = after_renaming(repository)
    assert (titles(answer["breaks"]), answer["blind_spots"]) == ({"in_main"}, 0)


def test_a_default_whose_tables_are_named_after_the_user(repository):
    bundle(repository, TARGETS | {"dev": DEV | {"variables": {"catalog": "${workspace.current_user.short_name}"}}})
    assert changed(after_renaming(repository)) == {"main.gold.sales"}


def test_a_production_target_whose_tables_are_not_known(repository):
    bundle(repository, TARGETS | {"prod": {"mode": "production"}})
    reads(repository, "main")
    (note,) = after_renaming(repository)["notes"]
    assert note.startswith("Target prod of pipelines/databricks.yml is not compared, and may be read.")


def test_a_pipeline_that_only_the_default_has(repository):
    bundle(repository, TARGETS | {"dev": DEV | {"resources": {"pipelines": pipeline("checks")}}})
    repository.write("pipelines/checks.sql", "CREATE MATERIALIZED VIEW c AS SELECT net FROM lab.gold.sales")
    reads(repository, "main")
    assert titles(after_renaming(repository)["breaks"]) == {"in_main", "lab.checks.c"}


@pytest.mark.parametrize(
    ("targets", "breaks"),
    [
        ({"dev": DEV, "live": PROD}, set()),
        ({"prod": PROD}, set()),
        ({"dev": DEV | {"default": False}, "prod": PROD | {"default": True}}, set()),
        ({"dev": DEV, "prod": PROD | {"variables": {"catalog": "elsewhere"}}}, {"in_main"}),
        ({"dev": DEV}, {"in_main"}),
    ],
    ids=["renamed", "left alone", "made the default", "moved", "deleted"],
)
def test_an_edit_to_the_target_that_is_read(repository, targets, breaks):
    reads(repository, "main")
    commit(repository.folder)
    bundle(repository, targets)
    answer = answer_to(repository, "HEAD", ".")
    assert (titles(answer["breaks"]), bool(answer["changes"])) == (breaks, bool(breaks))


def test_a_break_passes_through_the_same_target_of_another_bundle(repository):
    bundle(repository, folder="marts", resources={"pipelines": pipeline("marts")})
    repository.write("marts/marts.sql", "CREATE MATERIALIZED VIEW m AS SELECT net FROM ${source}.gold.sales")
    repository.project("board", sql("q", "SELECT net FROM main.marts.m", "databricks"))
    assert titles(after_renaming(repository, ".", "--folder", "pipelines")["breaks"]) == {"main.marts.m", "q"}


def test_a_job_has_targets_too(repository):
    task = {"file": {"path": "gold.sql"}, "parameters": {"catalog": "${var.catalog}"}, "warehouse_id": "w"}
    bundle(repository, resources={"jobs": {"load": {"tasks": [{"task_key": "load", "sql_task": task}]}}})
    load = "CREATE OR REPLACE TABLE IDENTIFIER(:catalog || '.gold.sales') AS SELECT amount AS net FROM erp.sales.orders"
    repository.write("pipelines/gold.sql", load)
    reads(repository, "main", "trial")
    commit(repository.folder)
    repository.write("pipelines/gold.sql", load.replace("AS net", "AS gross"))
    assert titles(answer_to(repository, "HEAD", ".")["breaks"]) == {"in_main", "in_trial"}
