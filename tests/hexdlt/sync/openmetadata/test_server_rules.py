"""What the server does of its own accord, and what a sync must do about it."""

import pytest

from tests.support.exports import app_layout, metric, sql
from tests.support.openmetadata.facts import facts_of
from tests.support.openmetadata.schema import parts_of
from tests.support.openmetadata.stand_in import EVERY_MODE, mode_id

pytestmark = pytest.mark.parametrize("place", EVERY_MODE, ids=mode_id, indirect=True)


def load(columns):
    return sql("load", f"SELECT {columns} FROM orders", "snowflake")


def tags(holder):
    return [tag["tagFQN"] for tag in holder["tags"]]


@pytest.mark.parametrize("is_still_wanted", [True, False])
def test_the_ddl_that_replaces_an_edges_sql_is_no_persons_text(company, curator, is_still_wanted):
    def ingest(data_type):
        return curator.table(f"{curator.lake}.main.raw.sales", f"CREATE TABLE sales (n {data_type})", n=data_type)

    sales, totals = ingest("INT"), curator.table(f"{curator.lake}.main.p.totals", n="INT")
    company.bundle(p="CREATE MATERIALIZED VIEW totals AS SELECT n FROM main.raw.sales")
    company.publish()
    before = curator.edge(sales, totals)
    ingest("BIGINT")
    assert curator.edge(sales, totals)["sqlQuery"] == "CREATE TABLE sales (n BIGINT)"
    if not is_still_wanted:
        company.bundle(p="CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n")
    company.publish()
    assert curator.edge(sales, totals) == (before if is_still_wanted else None)


@pytest.mark.parametrize("between", [{"m": "BIGINT"}, {}], ids=["retyped", "dropped for a while"])
def test_what_people_added_to_an_edge_outlives_a_changed_column(company, curator, between):
    def ingest(**columns):
        return curator.table(
            f"{curator.lake}.main.raw.sales", f"CREATE TABLE sales ({columns})", n="INT", k="INT", **columns
        )

    sales, totals = ingest(m="INT"), curator.table(f"{curator.lake}.main.p.totals", n="INT")
    company.bundle(p="CREATE MATERIALIZED VIEW totals AS SELECT n FROM main.raw.sales")
    company.publish()
    curator.add_mapping(sales, totals, "m", "n")
    theirs = curator.edge(sales, totals)["columnsLineage"]
    curator.add_mapping(sales, totals, "k", "n")
    curator.edit_edge(sales, totals, sqlQuery="Theirs")
    company.publish(full=True)
    curator.edit_edge(sales, totals, columnsLineage=theirs)
    for columns in (between, {"m": "BIGINT"}):
        ingest(**columns)
        company.publish()
    assert (curator.mappings(sales, totals), curator.edge(sales, totals)["sqlQuery"]) == (
        {("n", "n"), ("m", "n")},
        "Theirs",
    )


def test_an_edge_that_was_there_first_keeps_its_sql_and_is_said_to_stay(company, curator):
    definition = "CREATE MATERIALIZED VIEW totals AS SELECT n FROM main.raw.sales"
    sales, totals = (
        curator.table(f"{curator.lake}.main.{name}", definition, n="INT") for name in ("raw.sales", "p.totals")
    )
    curator.edit_edge(sales, totals, sqlQuery=definition, source="PipelineLineage")
    company.bundle(p=definition.lower())
    company.publish()
    company.publish(full=True)
    assert curator.edge(sales, totals)["sqlQuery"] == definition
    company.bundle(p="CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n")
    assert "It is kept for what people added to it" in company.publish()
    assert (curator.mappings(sales, totals), curator.edge(sales, totals)["sqlQuery"]) == (set(), definition)


def test_a_data_product_stays_and_its_domain_stays_inherited(company, curator, orders):
    company.project("p", load("amount"))
    company.publish()
    curator.patch("dashboardDataModel", curator.model("p"), dataProducts=[curator.data_product()])
    company.project("p", load("tax"))
    assert company.publish() == ""
    model = curator.model("p")
    assert ([one["name"] for one in model["dataProducts"]], model["domains"][0]["inherited"]) == ([curator.own], True)
    assert list(curator.columns("p")) == ["load", "load.TAX"]


def test_a_data_contract_keeps_its_model_and_no_sync_fails(company, curator, orders, server):
    file = company.project("p", load("amount"))
    company.publish()
    contract = curator.add_contract(curator.model("p"))
    file.unlink()
    assert "such as a data contract" in company.publish()
    assert (curator.dashboard("p")["deleted"], curator.model("p")["deleted"]) == (True, False)
    assert curator.edge(orders, curator.model("p")) is None
    server.requests.clear()
    company.publish(full=True)
    assert server.writes() == []
    curator.call("DELETE", f"dataContracts/{contract['id']}", hardDelete="true")
    company.publish(full=True)
    assert curator.model("p")["deleted"]


@pytest.mark.parametrize(
    ("edited", "column", "field"),
    [('amount AS "NET", place AS "spot"', "NET", "spot"), ('amount AS "net", place AS "site"', "net", "site")],
    ids=["recased", "struct renamed"],
)
def test_tags_follow_their_columns(company, curator, orders, edited, column, field):
    company.project("p", load('amount AS "net", place AS "spot"'))
    company.publish()
    for path in ("load.net", "load.spot.city"):
        curator.curate_column("p", path, tags=[curator.tag])
    company.project("p", load(edited))
    assert company.publish() == ""
    columns = curator.columns("p")
    assert tags(columns[f"load.{column}"]) == tags(columns[f"load.{field}"]["children"][0]) == [curator.tag["tagFQN"]]


def test_a_project_returns_with_only_the_charts_that_it_has(company, curator, orders):
    cells = [load("amount"), metric("kept", "load", "amount"), metric("gone", "load", "amount")]
    file = company.project("p", *cells, appLayout=app_layout("kept", "gone"))
    company.publish()
    file.unlink()
    company.publish()
    company.project("p", *cells, appLayout=app_layout("kept"))
    assert company.publish() + company.publish(full=True) == ""
    assert [curator.get("chart", f"{curator.hex}.p-{name}")["deleted"] for name in ("kept", "gone")] == [False, True]
    assert [link["name"] for link in curator.dashboard("p")["charts"]] == ["p-kept"]


def test_a_login_page_is_not_a_written_edge(company, curator, orders, server):
    company.project("p", load("amount"))
    server.fail("/lineage", "page")
    assert "is not JSON" in company.quick_sync()[0][0]
    server.faults.clear()
    company.publish()
    assert curator.mappings(orders, curator.model("p")) == {("AMOUNT", "load.AMOUNT")}


def test_a_failure_between_a_rename_and_its_edges_loses_no_mapping(company, curator, orders, server):
    company.project("p", load('amount AS "net", tax'))
    company.publish()
    for column in ("net", "TAX"):
        curator.add_mapping(orders, curator.model("p"), "ID", f"load.{column}")
    company.project("p", load('amount AS "kept"'))
    server.fail("/lineage", 500)
    assert company.quick_sync()[0]
    server.faults.clear()
    company.project("p", load('amount AS "kept", tax'))
    company.publish()
    assert curator.mappings(orders, curator.model("p")) >= {("ID", "load.kept"), ("ID", "load.TAX")}


@pytest.mark.parametrize("takes_it_back", [True, False])
def test_a_rule_that_nobody_knows_of_is_repaired_or_reported(company, curator, orders, server, takes_it_back):
    def erase(request):
        for model in server.entities.by_name["dashboard/datamodels"].values():
            for holder in (model, *parts_of(model)) if request.method == "PUT" or not takes_it_back else ():
                holder.pop("description", None) if "datamodels" in request.path else None

    company.project("p", load("amount"))
    company.publish()
    curator.curate_column("p", "load.AMOUNT", description="Checked by finance")
    server.after_write = erase
    company.project("p", load("amount, tax"))
    notes = company.publish()
    assert (curator.columns("p")["load.AMOUNT"].get("description") == "Checked by finance") is takes_it_back
    assert ("lost the description 'Checked by finance'" in notes) is not takes_it_back
    assert company.publish() == notes
    server.after_write = lambda request: None
    company.publish(full=True)
    assert curator.columns("p")["load.AMOUNT"]["description"] == "Checked by finance"


class TestAStoreThatKnowsLess:
    @pytest.fixture
    def grow(self, company, curator, orders):
        """Publishes a little, and returns a function that publishes more and then takes that out of the sources."""
        for name in ("raw.sales", "p.totals", "p.later"):
            curator.table(f"{curator.lake}.main.{name}", n="INT")
        curator.table(f"{curator.snow}.erp.sales.REFUNDS", ID="INT")
        view = "CREATE MATERIALIZED VIEW {} AS SELECT n FROM main.raw.sales;"

        def write(has_more):
            more = [sql("more", "SELECT id FROM refunds", "snowflake"), metric("shown", "more", "id")] * has_more
            company.project("p", load("amount"), *more, appLayout=app_layout("shown"))
            company.bundle(p=view.format("totals") + view.format("later") * has_more)
            later = company.project("later", load("tax"))
            if not has_more:
                later.unlink()

        write(False)
        company.publish()
        return lambda: (write(True), company.publish(), write(False))

    def test_a_restored_one_removes_what_was_written_since(self, company, server, grow):
        before, restore = facts_of(server), company.back_up()
        grow()
        assert len(facts_of(server)) > len(before)
        restore()
        company.publish()
        assert facts_of(server) == before

    def test_an_empty_one_takes_over_what_it_wants_too(self, company, curator, orders, server, grow):
        company.configure(state="empty")
        company.project("p", load("amount, tax"))
        assert company.publish() == ""
        server.requests.clear()
        company.publish(full=True)
        assert server.writes() == []
        company.project("p", load('id AS "AMOUNT"'))
        company.publish()
        assert curator.mappings(orders, curator.model("p")) == {("ID", "load.AMOUNT")}

    def test_an_empty_one_removes_nothing_and_lists_it(self, company, curator, server, grow):
        grow()
        before = facts_of(server)
        company.configure(state="empty")
        notes = company.publish()
        assert facts_of(server).keys() == before.keys()
        obsolete = (".later", ".p-shown", f"REFUNDS -> {curator.hex}.model.p", f"sales -> {curator.lake}.main.p.later")
        assert [name for name in obsolete if f"{name} looks obsolete" not in notes] == []
