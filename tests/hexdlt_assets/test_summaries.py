import shutil
import time

import dagster as dg
import pytest

from hexdlt.model.errors import SettingsError
from tests.support.deployment import Deployment
from tests.support.exports import sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import PERSON, OpenMetadataStandIn

GOOD = sql("q", "SELECT amount FROM erp.sales.orders", "databricks")


@pytest.fixture
def summarize(company):
    """Returns the metadata of hex/summary, and the description of each of its checks that failed."""

    def summarize():
        with dg.DagsterInstance.ephemeral() as instance:
            deployment = Deployment(company, instance)
            result = deployment.launch("hexdlt_summary")
            assert result.success
            checks = [one for one in result.get_asset_check_evaluations() if one.asset_key.path[0] == "hex"]
            checks = [one for one in checks if one.check_name != "nothing_broken"]
            metadata = {key: one.value for key, one in deployment.metadata("hex", "summary").items()}
        return metadata, {one.check_name: one.description for one in checks if not one.passed}

    return summarize


def rows(metadata):
    cells = (line.strip("| ").split(" | ") for line in metadata["every project"].splitlines()[2:])
    return [[cell.strip("`*") for cell in row] for row in cells]


def test_before_any_discovery_it_says_what_to_wait_for_and_no_check_passes(summarize):
    metadata, failed = summarize()
    assert "No project has been listed yet. Within a minute the sensor" in metadata["verdict"]
    assert len(failed) == 4


def test_it_lists_every_project_worst_first(company, summarize):
    for name in ("fine", "damaged"):
        company.project(name, GOOD)
    company.sync()
    assert summarize()[1] == {}
    company.project("typo", GOOD, sql("r", "SELECT FROM WHERE", "databricks"))
    company.project("vague", GOOD, sql("r", "SELECT * FROM no.such.table", "databricks"))
    company.write("hex/damaged.yaml", "schemaVersion: 3\nmeta: [")
    company.quick_sync()
    metadata, failed = summarize()
    assert [row[:3] for row in rows(metadata)] == [
        ["Damaged", "unreadable", "100%"],
        ["Typo", "parse error", "50%"],
        ["Vague", "low coverage", "50%"],
        ["Fine", "traced", "100%"],
    ]
    assert "/assets/hex/raw_exports?view=partitions&partition=damaged" in rows(metadata)[0][4]
    assert rows(metadata)[0][5].startswith("hex/damaged.yaml:3")
    assert (metadata["projects"], metadata["need attention"], metadata["coverage in %"]) == (4, 3, 66.7)
    assert failed == {
        "sources_readable": "3 of 4 projects could be read.",
        "everything_parses": "2 of 3 projects parsed. 1 more could not be checked.",
        "coverage_above_floor": "1 of 3 projects had a coverage of at least 80%. 1 more could not be checked.",
    }
    company.configure(health={"min_coverage": 0.5})
    assert "coverage_above_floor" not in summarize()[1]


def test_a_folder_that_is_gone_fails_at_once_and_is_later_out_of_date(company, summarize, monkeypatch):
    company.project("fine", GOOD)
    company.sync()
    shutil.rmtree(company.folder / "hex")
    company.quick_sync()
    metadata, failed = summarize()
    assert len(failed) == 4
    assert "does not exist" in failed["sources_readable"]
    assert "does not exist" in metadata["verdict"]
    later = time.time() + 26 * 3600
    monkeypatch.setattr("hexdlt_assets.checks.time", type("Clock", (), {"time": lambda: later}))
    assert "were not listed in the last 25 hours" in summarize()[1]["up_to_date"]


def test_files_that_were_never_readable_are_counted_too(company, summarize):
    for number in range(14):
        company.write(f"hex/{number}.yaml", "schemaVersion: 3\nmeta: [")
    company.quick_sync()
    metadata, failed = summarize()
    assert (len(rows(metadata)), metadata["unreadable"]) == (14, 14)
    assert failed["sources_readable"] == "0 of 14 projects could be read."
    assert "14 more could not be checked" in failed["everything_parses"]


def test_no_check_passes_after_a_discovery_that_stopped_for_any_reason(company, summarize):
    company.project("fine", GOOD)
    company.sync()
    company.write("catalog.json", "{broken")
    with pytest.raises(SettingsError):
        company.quick_sync()
    failed = summarize()[1]
    assert (len(failed), "catalog.json" in failed["sources_readable"]) == (4, True)


def test_coverage_follows_a_gap_that_opens_two_pipelines_upstream(company, summarize):
    gold = "CREATE MATERIALIZED VIEW t AS SELECT amount FROM main.bronze.t"
    company.bundle(bronze="CREATE MATERIALIZED VIEW t AS SELECT amount + 1 AS amount FROM erp.sales.orders", gold=gold)
    company.project("reader", sql("q", "SELECT amount FROM main.gold.t", "databricks"))
    company.sync()
    assert summarize()[0]["coverage in %"] == 100
    company.bundle(
        bronze="CREATE MATERIALIZED VIEW t AS SELECT CAST(amount AS DOUBLE) AS amount FROM no.such.t", gold=gold
    )
    company.sync()
    assert summarize()[0]["coverage in %"] == 0


def test_a_project_that_the_server_refused_is_not_published(company, summarize, monkeypatch):
    monkeypatch.setenv("OPENMETADATA_TOKEN", PERSON)
    company.project("p", sql("q", "SELECT 1 AS one"))
    with OpenMetadataStandIn("2.0") as server:
        company.publish_to(Curator(server.url, PERSON))
        server.fail("/dashboards", 403, times=1, when=lambda request: request.method != "GET")
        company.quick_sync()
        metadata, failed = summarize()
        assert (rows(metadata)[0][1], list(failed)) == ("not published", ["published"])
        company.sync()
        assert summarize()[1] == {}
        company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT 1 AS one")
        company.project("p", sql("q", "SELECT one FROM main.gold.t", "databricks"))
        company.sync()
    metadata, failed = summarize()
    assert failed == {"published": "0 of 1 project could be published whole."}
    assert "main.gold.t" in rows(metadata)[0][5]


def test_a_title_stays_text_and_a_table_that_is_cut_says_so(company, summarize, monkeypatch):
    monkeypatch.setattr("hexdlt_assets.summaries.MAX_SOURCES", 1)
    company.project("a", GOOD, meta={"projectId": "a", "title": "![x](http://host/x) | <b>"})
    company.project("b", GOOD, meta={"projectId": "b", "title": "zebra"})
    company.sync()
    table = summarize()[0]["every project"]
    assert "| `![x](http://host/x) \\| <b>` | traced |" in table
    assert table.endswith("...and 1 more.")


def test_it_has_a_freshness_policy(company):
    company.configure(health={"max_age_hours": 3})
    specs = Deployment(company, None).definitions.resolve_all_asset_specs()
    (policy,) = (spec.freshness_policy for spec in specs if spec.key == dg.AssetKey(["hex", "summary"]))
    assert policy.fail_window.to_timedelta().total_seconds() == 3 * 3600
