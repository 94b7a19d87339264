"""View counts come with Hex's listing, and change far more often than anything that makes work."""

import re
import shutil

import pytest

from hexdlt import Lineage, diff
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.listing import Usage
from hexdlt.store.records import open_store
from tests.support.deployment import Deployment
from tests.support.exports import app_layout, sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import PERSON, OpenMetadataStandIn

ORDERS = sql("q", "SELECT amount FROM orders", "warehouse")


@pytest.fixture(autouse=True)
def _projects(company, hex_api):
    company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT 1 AS a")
    for name in "abc":
        hex_api.edit(name, ORDERS)


def views(company):
    return [(app.id, app.views) for app in Lineage.from_store(company.config).impact("orders.amount").apps]


def stored(company):
    with open_store(company.settings) as store:
        return store.usage(HEX)


def test_all_four_counts_are_stored_and_apps_are_ranked_by_the_last_30_days(company, hex_api):
    for times, days_ago in ((1, 1), (10, 10), (100, 20), (1000, 40)):
        hex_api.view("b", times, days_ago)
    hex_api.view("c", 5000, days_ago=40)
    company.sync()
    last_viewed = hex_api.projects["b"]["analytics"]["lastViewedAt"]
    assert stored(company)["b"] == Usage(1111, 1, 11, 111, last_viewed)
    apps = Lineage.from_store(company.config).impact("orders.amount").apps
    assert [(app.id, app.views) for app in apps] == [("b", 111), ("a", 0), ("c", 0)]
    assert [app.last_viewed for app in apps[:2]] == [last_viewed, None]


def test_every_answer_ranks_apps_by_their_views_and_shows_them(company, hex_api):
    def pipeline(items):
        company.bundle(gold=f"CREATE MATERIALIZED VIEW t AS SELECT {items} FROM erp.sales.orders")
        return shutil.copytree(company.folder / "pipelines", company.folder / f"version-{len(items)}")

    gone, doubled, old = pipeline("1 AS other"), pipeline("amount * 2 AS amount"), pipeline("amount")
    company.configure(sensitive={"columns": {"pay": ["amount"]}})
    hex_api.connect("lake", "databricks")
    for name, times in (("a", 1), ("b", 300), ("c", 20)):
        hex_api.edit(name, sql("q", "SELECT amount FROM main.gold.t", "lake"))
        hex_api.layouts[name] = app_layout("q")
        hex_api.view(name, times)
    company.sync()
    lineage = Lineage.from_store(company.config)
    for apps in (
        lineage.impact("orders.amount").apps,
        lineage.sensitive().apps,
        diff(old, gone, config=company.config).apps,
        diff(old, doubled, config=company.config).affected_apps,
    ):
        assert [(app.id, app.views) for app in apps] == [("b", 300), ("c", 20), ("a", 1)]
    comparisons = [("diff", old, new, "--format", form) for new in (gone, doubled) for form in ("text", "markdown")]
    for command in (("impact", "orders.amount"), ("sensitive",), *comparisons):
        assert re.findall(r"(\d+) views? in 30 days", company.run(*command).stdout) == ["300", "20", "1"], command


def test_unused_tells_what_only_a_draft_or_an_unviewed_app_needs(company, hex_api):
    names = ("viewed", "forgotten", "draft")
    company.bundle(
        gold="".join(f"CREATE MATERIALIZED VIEW {one} AS SELECT city FROM erp.sales.stores;" for one in names)
    )
    company.configure(catalog={"origins": ["erp"]})
    hex_api.connect("lake", "databricks")
    for name in names:
        hex_api.edit(name, sql("q", f"SELECT city FROM main.gold.{name}", "lake"), publish=name != "draft")
    hex_api.view("viewed", 1, days_ago=29)
    hex_api.view("forgotten", 900, days_ago=30)

    def barely_used():
        company.sync()
        answer = Lineage.from_store(company.config).unused()
        assert answer.unused == answer.uncertain == []
        return {part.name: part.needed_by for part in answer.barely_used}

    assert barely_used() == {"main.gold.draft": "drafts", "main.gold.forgotten": "unviewed_apps"}
    printed = company.run("unused").stdout
    assert ["main.gold.draft" in printed, "main.gold.forgotten" in printed, "gold.viewed" in printed] == [1, 1, 0]
    hex_api.view("forgotten", 1)
    assert barely_used() == {"main.gold.draft": "drafts"}


@pytest.mark.parametrize("analytics", [None, {}, {"appViews": None}, {"appViews": {"lastThirtyDays": None}}])
def test_a_count_that_hex_does_not_give_is_unknown_and_not_zero(company, hex_api, analytics):
    hex_api.projects["a"]["analytics"] = analytics
    company.sync()
    assert dict(views(company)) == {"a": None, "b": 0, "c": 0}


def test_counts_stay_as_long_as_their_project_does(company, hex_api):
    hex_api.view("c", 7)
    company.sync()
    del hex_api.projects["b"], hex_api.projects["c"]
    assert "none is retired" in company.quick_sync()[0][0]
    assert views(company)[0] == ("c", 7)
    company.configure(max_retired_share=1)
    company.sync()
    assert stored(company).keys() == {"a"}


def test_a_change_of_counts_alone_is_only_published_and_the_next_question_sees_it(
    company, hex_api, instance, monkeypatch
):
    monkeypatch.setenv("OPENMETADATA_TOKEN", PERSON)
    with OpenMetadataStandIn("2.0") as server:
        curator = Curator(server.url, PERSON)
        company.publish_to(curator)
        curator.table(f"{curator.snow}.erp.sales.orders", amount="DOUBLE")
        deployment = Deployment(company, instance)
        deployment.settle()
        assert len(hex_api.exported()) == 3
        hex_api.view("c", 7)
        hex_api.requests.clear()
        server.requests.clear()
        monkeypatch.setattr("hexdlt.sync.batch.analyse", lambda *arguments: pytest.fail("analysed again"))
        assert deployment.discover().success
        # The summary is made after every discovery.
        assert deployment.settle() == ["hexdlt_summary"]
        assert hex_api.exported() == []
        assert [(request.method, request.body["count"]) for request in server.writes()] == [("POST", 7)]
    assert views(company) == [("c", 7), ("a", 0), ("b", 0)]
