"""A source that may only seem to have lost something costs nothing that is stored or published."""

import shutil

import pytest

from hexdlt_assets import build_definitions
from tests.support.exports import app_layout, export, metric, sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.facts import facts_of
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn

pytestmark = pytest.mark.usefixtures("without_dagster")

CELLS = [sql("q", "SELECT n FROM main.gold.t", "databricks"), metric("shown", "q", "n")]


@pytest.fixture
def server(company, monkeypatch):
    """It holds one pipeline and one project."""
    monkeypatch.setenv("OPENMETADATA_TOKEN", BOT)
    with OpenMetadataStandIn() as server:
        curator = Curator(server.url, PERSON)
        company.publish_to(curator)
        company.allow_empty = False
        for name in ("raw.sales", "gold.t"):
            curator.table(f"{curator.lake}.main.{name}", n="INT")
        company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT n FROM main.raw.sales")
        company.project("p", *CELLS, appLayout=app_layout("shown"))
        company.publish()
        yield server


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


@pytest.mark.parametrize("folder", ["hex", "pipelines"])
def test_an_empty_folder_retires_nothing_unless_that_is_meant(company, server, folder):
    published, stored = facts_of(server), company.stored().nodes
    empty(company.folder / folder)
    company.configure(max_retired_share=1)
    for options in (["--dry-run"], [], ["--full"]):
        result = company.run("sync", *options)
        assert (result.exit_code, "--allow-empty" in result.output) == (1, True)
    assert (facts_of(server), company.stored().nodes) == (published, stored)
    result = company.run("sync", "--allow-empty")
    assert (result.exit_code, "1 retired" in result.stdout) == (0, True)
    assert facts_of(server) != published
    assert company.run("sync").exit_code == 0


def test_discovery_takes_the_same_option(company):
    company.project("p", *CELLS)
    company.sync()
    empty(company.folder / "hex")
    job = build_definitions(company.settings).resolve_job_def("hexdlt_discovery")
    assert not job.execute_in_process(raise_on_error=False).success
    assert "q" in company.stored().names
    (op,) = job.nodes
    assert job.execute_in_process({"ops": {op.name: {"config": {"allow_empty": True}}}}).success
    assert "q" not in company.stored().names


@pytest.mark.parametrize("cut_before", ["sharedAssets:", "cells:", "- cellType"])
def test_an_export_that_is_cut_off_keeps_what_was_stored(company, server, cut_before):
    published, nodes = facts_of(server), company.stored().nodes
    text = export("p", CELLS)
    company.write("hex/p.yaml", text[: text.index(cut_before)])
    result = company.run("sync")
    assert (result.exit_code, "may be cut off" in result.stderr) == (1, True)
    assert (facts_of(server), company.stored().nodes) == (published, nodes)


@pytest.mark.parametrize("section", ["sharedFilters: []", "appLayout: {tabs: []}"])
def test_an_export_that_is_cut_off_between_cells_is_known_by_the_section_that_it_had_after_them(company, section):
    text = export("p", CELLS) + section
    company.write("hex/p.yaml", text)
    nodes = company.sync().nodes
    company.write("hex/p.yaml", text[: text.index("- cellType: METRIC")])
    assert "may be cut off" in company.run("sync").stderr
    assert company.stored().nodes == nodes


def test_a_block_that_a_repeated_key_hides_retires_no_pipeline(company):
    company.bundle(a="CREATE MATERIALIZED VIEW t AS SELECT 1 AS x", b="CREATE MATERIALIZED VIEW t AS SELECT 2 AS x")
    names = company.sync().names
    file = company.folder / "pipelines/databricks.yml"
    file.write_text(file.read_text().replace("    b:\n", "  pipelines:\n    b:\n"))
    result = company.run("sync")
    assert (result.exit_code, "pipelines is given twice" in result.stderr) == (1, True)
    assert company.stored().names == names


def test_a_project_may_have_no_cells(company):
    company.project("p")
    assert company.sync().findings == []


def test_of_two_exports_with_one_id_the_shallower_is_read(company):
    company.write("hex/old/p.yaml", export("p", [sql("stale", "SELECT 1 AS x")]))
    company.write("hex/p.yaml", export("p", [sql("current", "SELECT 1 AS x")]))
    lineage = company.trace()
    assert lineage.names == {"p", "current"}
    assert [finding["file"].endswith("old/p.yaml") for finding in lineage.findings] == [True]


@pytest.mark.parametrize("versions", [("", "."), (".", ""), (" ", ".")])
def test_diff_takes_no_empty_version(shop, versions, monkeypatch):
    monkeypatch.chdir(shop.folder)
    result = shop.run("diff", *versions, "hex")
    assert (result.exit_code, "version is empty" in result.stderr) == (2, True)
