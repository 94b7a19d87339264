import html
import os

import pytest

from tests.support.exports import sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn

pytestmark = pytest.mark.usefixtures("without_dagster")

SAID = {"description": "Checked by finance", "displayName": "Takings"}


def cell(name, columns, label=None):
    return sql(name, f"SELECT {columns} FROM orders WHERE id > 4242", "snowflake") | {
        "cellLabel": label or name.title()
    }


def said(column):
    return {key: column.get(key) for key in SAID}, [tag["tagFQN"] for tag in column.get("tags", ())]


def test_a_project_becomes_a_dashboard_and_a_model(company, curator, orders):
    odd = 'amount + tax AS "a>b", 1 AS "net.eu", tax::varchar(9) AS t'
    company.project("p", cell("load", f"amount, place, {odd}"), sql("total", 'SELECT SUM("a>b") AS total FROM load'))
    company.sync()
    dashboard, model, columns = curator.dashboard("p"), curator.model("p"), curator.columns("p")
    assert (dashboard["displayName"], dashboard["dataModels"][0]["fullyQualifiedName"]) == (
        "P",
        model["fullyQualifiedName"],
    )
    assert (columns["load"]["displayName"], columns["load"]["dataType"]) == ("Load", "STRUCT")
    assert (columns["load.AMOUNT"]["precision"], columns["load.t"]["dataLength"]) == (12, 9)
    assert said(columns["load.AMOUNT"]) == said(columns["load.PLACE"]["children"][0]) == (dict.fromkeys(SAID), [])
    assert curator.mappings(orders, model) == {
        ("AMOUNT", "load.AMOUNT"),
        ("PLACE", "load.PLACE"),
        ("PLACE.city", "load.PLACE.city"),
        ("TAX", "load.t"),
        *((source, fed) for source in ("AMOUNT", "TAX") for fed in ("load.a__reserved__arrow__b", "total.total")),
    }
    assert curator.edge(model, dashboard)["source"] == "DashboardLineage"
    assert "id > ?" in model["sql"]


def test_only_the_difference_is_written(company, curator, orders, server):
    for name in "pq":
        company.project(name, cell("load", "amount"))
    plan = company.run("sync", "--dry-run").stdout
    assert f"create dashboardDataModel {curator.hex}.model.p" in plan
    assert "(+1 -0 column mappings)" in plan
    assert plan.count(f"create dashboardService {curator.hex}") == 1
    assert server.writes() == []
    company.sync()
    server.requests.clear()
    company.sync()
    company.sync(full=True)
    assert server.writes() == []
    company.project("q", cell("load", "tax"))
    company.sync()
    assert [(r.path, r.body.get("name")) for r in server.writes()] == [
        ("/api/v1/dashboard/datamodels", "q"),
        ("/api/v1/lineage", None),
    ]


@pytest.mark.parametrize(
    ("columns", "now_called"),
    [
        ("tax, amount AS net", "net"),
        ("amount::int AS net, tax", "net"),
        ("amount AS kept, tax", "kept"),
        ('amount AS "NET"', "NET"),
    ],
    ids=["reordered", "retyped", "renamed", "recased"],
)
def test_curation_follows_its_column(company, curator, orders, columns, now_called):
    company.project("p", cell("load", "amount AS net, tax"))
    company.sync()
    for path in ("load", "load.net"):
        curator.curate_column("p", path, **SAID, tags=[curator.tag])
    curator.patch("dashboardDataModel", curator.model("p"), **SAID)
    curator.add_mapping(orders, curator.model("p"), "ID", "load.net")
    company.project("p", cell("load", columns, label="Renamed"))
    company.sync()
    stored = curator.columns("p")
    assert said(stored["load"]) == said(stored[f"load.{now_called}"]) == (SAID, [curator.tag["tagFQN"]])
    assert said(curator.model("p"))[0] == SAID
    assert ("ID", f"load.{now_called}") in curator.mappings(orders, curator.model("p"))
    assert [child["name"] for child in stored["load"]["children"]].index(now_called) == columns.startswith("tax")


def test_a_column_that_is_renamed_back_keeps_the_newer_curation(company, curator, orders):
    for name in ("net", "kept", "net"):
        company.project("p", cell("load", f"amount AS {name}"))
        company.sync()
        before = curator.columns("p")[f"load.{name}"].get("description")
        curator.curate_column("p", f"load.{name}", description=f"Said of {name}")
    assert before == "Said of kept"


def test_a_mapping_on_a_persons_own_edge_returns_with_its_column(company, curator, orders):
    refunds = curator.table(f"{curator.snow}.erp.sales.REFUNDS", ID="INT")
    company.project("p", cell("load", "amount, tax"))
    company.sync()
    curator.add_mapping(refunds, curator.model("p"), "ID", "load.TAX")
    company.project("p", cell("load", "amount"))
    company.sync()
    curator.add_mapping(refunds, curator.model("p"), "ID", "load.AMOUNT")
    company.project("p", cell("load", "amount, tax"))
    company.sync()
    assert curator.mappings(refunds, curator.model("p")) == {("ID", "load.AMOUNT"), ("ID", "load.TAX")}


def test_a_certification_and_an_edit_of_markup_alone_survive(company, hex_api, curator, orders, server):
    hex_api.edit("p", cell("load", "amount"), description="See the runbook")
    company.sync()
    linked = '<p>See the <a href="https://example.com">runbook</a></p>'
    certification = {"tagLabel": curator.tag, "appliedDate": 1, "expiryDate": 2}
    curator.patch("dashboard", curator.dashboard("p"), description=linked)
    curator.patch("dashboardDataModel", curator.model("p"), certification=certification)
    certification = curator.model("p")["certification"]
    hex_api.edit("p", cell("load", "tax"))
    company.sync(full=True)
    assert html.unescape(curator.dashboard("p")["description"]) == linked
    assert curator.model("p")["certification"] == certification
    assert "load.TAX" in curator.columns("p")


def test_a_removed_columns_curation_returns_with_it(company, curator, orders):
    company.project("p", cell("load", "place, tax"), cell("other", "id"))
    company.sync()
    curator.curate_column("p", "load.PLACE.city", **SAID)
    curator.add_mapping(orders, curator.model("p"), "ID", "load.TAX")
    company.project("p", cell("other", "id"))
    company.sync()
    assert list(curator.columns("p")) == ["other", "other.ID"]
    company.project("p", cell("load", "place, tax"), cell("other", "id"))
    company.sync()
    assert said(curator.columns("p")["load.PLACE"]["children"][0])[0] == SAID
    assert ("ID", "load.TAX") in curator.mappings(orders, curator.model("p"))


@pytest.mark.parametrize("source", ["SELECT amount +", "SELECT * FROM missing"], ids=["broken", "incomplete"])
def test_what_is_not_known_removes_nothing(company, curator, orders, source):
    reader = sql("reader", "SELECT * FROM load")
    company.project("p", cell("load", "amount"), reader)
    company.sync()
    before = curator.model("p")["columns"], curator.mappings(orders, curator.model("p"))
    company.project("p", sql("load", source, "snowflake") | {"cellLabel": "Load"}, reader)
    company.sync()
    assert (curator.model("p")["columns"], curator.mappings(orders, curator.model("p"))) == before
    company.write("hex/p.yaml", "")
    assert company.run("sync").exit_code == 1
    assert curator.dashboard("p")["dataModels"]


def test_only_our_own_stale_mappings_go_and_none_with_a_lost_store(company, curator, orders):
    company.project("p", cell("load", "amount AS net, id"))
    company.sync()
    curator.add_mapping(orders, curator.model("p"), "PLACE", "load.net")
    company.project("p", cell("load", "tax AS net, id"))
    company.sync()
    kept = {("PLACE", "load.net"), ("TAX", "load.net"), ("ID", "load.ID")}
    assert curator.mappings(orders, curator.model("p")) == kept
    company.configure(state="another")
    company.project("p", cell("load", "amount AS net"))
    company.sync()
    assert curator.mappings(orders, curator.model("p")) == kept | {("AMOUNT", "load.net")}
    assert "load.ID" in curator.columns("p")


@pytest.mark.parametrize("setting", [{"data_models": False}, {"exclude_models": ["P*"]}])
def test_without_a_model_tables_link_to_the_dashboard(company, curator, orders, setting):
    company.project("p", cell("load", "amount"))
    company.sync()
    company.configure(openmetadata=setting)
    company.sync()
    dashboard, model = curator.dashboard("p"), curator.model("p")
    assert (model["deleted"], dashboard.get("dataModels") or []) == (True, [])
    assert (curator.edge(orders, model), curator.edge(model, dashboard), curator.mappings(orders, dashboard)) == (
        None,
        None,
        set(),
    )
    company.configure()
    company.sync()
    assert (curator.edge(orders, dashboard), curator.mappings(orders, model)) == (None, {("AMOUNT", "load.AMOUNT")})


@pytest.mark.parametrize("soft_delete", [True, False])
def test_a_retired_project(company, curator, orders, soft_delete):
    company.configure(openmetadata={"soft_delete": soft_delete})
    file = company.project("p", cell("load", "amount"))
    company.sync()
    file.unlink()
    company.sync()
    assert curator.dashboard("p")["deleted"] is curator.model("p")["deleted"] is soft_delete


def test_a_deleted_table_does_not_stop_a_retirement(company, curator, orders):
    file = company.project("p", cell("load", "amount"))
    company.sync()
    curator.add_mapping(orders, curator.model("p"), "ID", "load.AMOUNT")
    curator.delete("table", orders)
    file.unlink()
    company.sync()
    assert curator.dashboard("p")["deleted"]


def test_a_namesake_on_another_server_is_not_retired(company, curator, orders, server):
    file = company.project("p", cell("load", "amount"))
    company.sync()
    file.unlink()
    with OpenMetadataStandIn() as other:
        elsewhere = Curator(other.url, PERSON)
        elsewhere.put("services/dashboardServices", name=curator.hex, serviceType="Hex")
        elsewhere.put("dashboards", name="p", service=curator.hex)
        company.configure(openmetadata={"url": other.url})
        company.sync()
        assert other.writes() == []


@pytest.mark.parametrize("hard", [True, False])
def test_what_a_person_deleted_is_reported_and_not_restored(company, curator, orders, hard):
    company.project("p", cell("load", "amount"))
    company.sync()
    curator.delete("dashboard", curator.dashboard("p"), hard)
    result = company.run("sync", "--full")
    assert (result.exit_code, "Someone deleted dashboard" in result.stderr) == (0, True)
    assert (curator.dashboard("p") or {"deleted": True})["deleted"]


def test_the_full_check_repairs_drift(company, curator, orders):
    company.project("p", cell("load", "amount"))
    company.sync()
    curator.call("DELETE", f"lineage/table/{orders['id']}/dashboardDataModel/{curator.model('p')['id']}")
    company.sync(full=True)
    assert curator.mappings(orders, curator.model("p")) == {("AMOUNT", "load.AMOUNT")}


def test_a_workspaces_details(company, hex_api, curator, orders, server):
    owner, other = (curator.put("users", name=name, email=f"{name}@example.com")["id"] for name in ("owner", "other"))
    details = {"owner": {"email": "Owner@example.com"}, "status": {"name": "v1.0"}, "categories": [{"name": "Finance"}]}
    hex_api.edit("p", cell("load", "amount"), description="First<script>x</script>", **details)
    hex_api.edit("draft", publish=False)
    assert "create tag HexCategories.Finance" in company.run("sync", "--dry-run").stdout
    assert server.writes() == []
    company.sync()
    dashboard = curator.dashboard("p")
    assert (dashboard["sourceUrl"], dashboard["owners"][0]["id"]) == (f"{hex_api.url}/spokewise/app/p", owner)
    assert said(dashboard) == (
        {"description": "First&lt;script&gt;x&lt;/script&gt;", "displayName": "P"},
        ["HexCategories.Finance", 'HexCategories."v1.0"'],
    )
    assert curator.dashboard("draft") is None

    curator.patch(
        "dashboard", dashboard, tags=[*dashboard["tags"], curator.tag], owners=[{"id": other, "type": "user"}]
    )
    hex_api.projects["p"] |= {"description": "Second", "status": None}
    hex_api.edit("p", cell("load", "amount", label="Relabelled"))
    hex_api.fail("/users/me", 403)
    result = company.run("sync")
    dashboard, is_bot = curator.dashboard("p"), os.environ["OPENMETADATA_TOKEN"] == BOT
    assert (dashboard["description"], dashboard["owners"][0]["id"]) == ("Second", other)
    assert said(dashboard)[1] == ["HexCategories.Finance", curator.tag["tagFQN"]]
    assert curator.columns("p")["load"]["displayName"] == ("Load" if is_bot else "Relabelled")
    assert ("may not relabel" in result.stderr) is is_bot
    server.requests.clear()
    company.sync(full=True)
    assert server.writes() == []


def test_the_cells_api_removes_nothing(company, hex_api, curator, orders):
    hex_api.edit("p", cell("load", "amount"), cell("other", "id"))
    company.sync()
    hex_api.edit("p", cell("load", "tax"))
    hex_api.fail("/export", 403)
    company.sync()
    assert {fed for _, fed in curator.mappings(orders, curator.model("p"))} == {"load.AMOUNT", "load.TAX", "other.ID"}


def test_a_failed_look_up_is_an_error_and_changes_nothing(company, curator, orders, server):
    company.project("p", cell("load", "amount"))
    server.fail("/tables", 500)
    assert "answered 500" in company.run("sync").stderr
    assert (company.stored().nodes, server.writes()) == ({}, [])


def test_one_keys_failure_skips_no_other(company, curator, orders, server):
    for name in "abc":
        company.project(name, cell("load", "amount"))
    server.fail("/datamodels", 409, when=lambda request: request.body["name"] == "b")
    assert company.run("sync").exit_code == 1
    assert [curator.model(name) is not None for name in "abc"] == [True, False, True]


def test_hexs_own_model_type_and_an_existing_service(company, curator, orders, server):
    server.entities.model_types.add("HexDataModel")
    curator.put(
        "services/dashboardServices", name=curator.hex, serviceType="CustomDashboard", connection={"config": {}}
    )
    curator.put("dashboards", name="p", service=curator.hex, sourceHash="0123456789abcdef")
    company.project("p", cell("load", "amount"))
    for command in (["doctor"], ["sync", "--dry-run"], ["sync"]):
        assert "Another connector also writes" in company.run(*command).output
    assert curator.model("p")["dataModelType"] == "HexDataModel"
    assert not any("Services" in request.path for request in server.writes())


def test_mappings_that_the_server_drops_are_reported(company, curator, orders, server):
    def rename_column(request):
        server.entities.by_name["tables"][orders["fullyQualifiedName"]]["columns"][2]["fullyQualifiedName"] += "_2"

    company.project("p", cell("load", "tax"))
    server.fail("/lineage", 500, when=rename_column)
    assert "dropped the mapping" in company.run("sync").stderr
