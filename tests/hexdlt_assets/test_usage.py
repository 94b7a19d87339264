"""View counts come with Hex's listing, and change far more often than anything that makes work."""

import pytest

from hexdlt import Lineage
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.listing import Usage
from hexdlt.store.records import open_store
from tests.support.deployment import Deployment
from tests.support.exports import sql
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


def test_a_change_of_counts_alone_makes_no_work_and_the_next_question_sees_it(company, hex_api, instance, monkeypatch):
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
        assert {request.method for request in server.requests} == {"GET"}
    assert views(company) == [("c", 7), ("a", 0), ("b", 0)]
