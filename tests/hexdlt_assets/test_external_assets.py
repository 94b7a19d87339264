import dagster as dg
import pytest

from hexdlt.sync.overviews import refresh_overviews
from hexdlt.sync.workspace import open_workspace
from hexdlt_assets import build_definitions
from tests.support.deployment import Deployment
from tests.support.exports import app_layout, metric, no_code, sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import PERSON, OpenMetadataStandIn

GOLD = """
CREATE TEMPORARY VIEW paid AS SELECT amount FROM erp.sales.orders;
CREATE MATERIALIZED VIEW takings AS SELECT amount AS total FROM paid
"""
CELLS = (sql("q", "SELECT total FROM main.gold.takings", "databricks"), metric("sum", "q", "total"))


def synced_specs(company, **options):
    company.sync()
    with open_workspace(company.settings) as workspace:
        refresh_overviews(workspace.settings, workspace.store)
    return specs(company, **options)


def specs(company, own=(), **options):
    definitions = build_definitions(company.config, external_assets=True, **options)
    definitions = dg.Definitions.merge(definitions, dg.Definitions(own))
    dg.Definitions.validate_loadable(definitions)
    found = definitions.resolve_all_asset_specs()
    return {spec.key.to_user_string(): spec for spec in found if "hexdlt/id" in spec.metadata}


def deps(specs):
    return {key: sorted(dep.asset_key.to_user_string() for dep in spec.deps) for key, spec in specs.items()}


@pytest.fixture
def board(company):
    company.bundle(gold=GOLD)
    meta = {"projectId": "p", "title": "City performance", "description": "Weekly"}
    company.project(
        "p", *CELLS, sql("r", "SELECT x FROM no.such", "databricks"), meta=meta, appLayout=app_layout("sum")
    )
    return company


def test_an_app_leads_through_a_pipelines_table_to_its_input(board):
    found = synced_specs(board)
    assert deps(found) == {
        "hex_apps/city_performance": ["main/gold/takings"],
        "main/gold/takings": ["erp/sales/orders"],
        "erp/sales/orders": [],
    }
    app, table = found["hex_apps/city_performance"], found["main/gold/takings"]
    assert (app.kinds, table.kinds) == ({"hex", "app"}, {"databricks", "table"})
    assert app.description == "The Hex project `City performance`.\n\n`Weekly`"
    assert table.description == "Made by the pipeline `shop.gold`, in `pipelines/gold.sql:3`."
    assert app.metadata["also reads, unresolved"] == "no.such"
    assert table.metadata["dagster/column_schema"].columns == [dg.TableColumn("total", "DOUBLE")]
    assert [one.metadata["dagster/column_lineage"].deps_by_column for one in (app, table)] == [
        {"Sum.total": [dg.TableColumnDep(table.key, "total")]},
        {"total": [dg.TableColumnDep(dg.AssetKey(["erp", "sales", "orders"]), "amount")]},
    ]
    assert len(build_definitions(board.config).resolve_all_asset_keys()) == 13


def test_a_team_maps_tables_onto_its_own_assets(board):
    def ours(spec):
        if spec.metadata.get("dagster/table_name") == "erp.sales.orders":
            return dg.AssetKey("orders")
        return spec.replace_attributes(key=spec.key.path[-1], group_name="finance")

    found = synced_specs(board, map_asset=ours, own=[dg.asset(name="orders")(lambda: 1)])
    assert deps(found) == {"city_performance": ["takings"], "takings": ["orders"]}
    assert found["takings"].metadata["dagster/column_lineage"].deps_by_column["total"][0].asset_key.path == ["orders"]
    with pytest.raises(TypeError, match="map_asset must return"):
        specs(board, map_asset=lambda spec: None)


def test_cycles_are_cut_and_named(company):
    company.bundle(
        a="CREATE MATERIALIZED VIEW t AS SELECT 1 AS x FROM main.b.t",
        b="CREATE MATERIALIZED VIEW t AS SELECT 1 AS x FROM main.a.t",
    )
    found = synced_specs(company)
    assert sorted(map(len, deps(found).values())) == [0, 1]
    (cut,) = (spec for spec in found.values() if not spec.deps)
    assert {cut.key.to_user_string(), cut.metadata["also reads, in a cycle"]} == {"main/a/t", "main/b/t"}


def test_namesakes_stay_apart_and_a_component_is_looked_through(company):
    company.project("basics", sql("shared", "SELECT amount FROM erp.sales.orders", "databricks"), kind="COMPONENT")
    pin = no_code("COMPONENT_IMPORT", "import", component={"id": "basics"})
    for name in "ab":
        company.project(
            name, pin, sql("q", "SELECT * FROM shared"), meta={"projectId": name, "title": "Übersicht / Q1"}
        )
    apps = {key: inputs for key, inputs in deps(synced_specs(company, key_prefix="x")).items() if "hex_apps" in key}
    assert [key[:-7] for key in apps] == ["x/hex_apps/übersicht_q1"] * 2
    assert list(apps.values()) == [["x/erp/sales/orders"]] * 2


def test_owners_and_links_come_from_the_store_with_no_request(company, hex_api, databricks_api, monkeypatch):
    monkeypatch.setenv("OPENMETADATA_TOKEN", PERSON)
    hex_api.connect("databricks", "databricks")
    hex_api.edit("a", *CELLS, owner={"email": "owner@example.com"})
    hex_api.edit("b", *CELLS, owner={"email": "o'brien@example.com"})
    databricks_api.pipeline("gold", "/gold.sql", beside={"creator_user_name": "maker@example.com"})
    databricks_api.write("/gold.sql", "CREATE MATERIALIZED VIEW takings AS SELECT 1 AS total")
    with OpenMetadataStandIn("2.0") as server:
        company.publish_to(curator := Curator(server.url, PERSON))
        curator.table(name := f"{curator.lake}.main.gold.takings", total="INT")
        synced_specs(company)
    hex_api.requests.clear()
    found = specs(company)
    app, (table,) = found["hex_apps/a"], (spec for key, spec in found.items() if key.endswith("gold/takings"))
    # Dagster refuses the second project's address as an owner.
    assert (app.owners, found["hex_apps/b"].owners, table.owners) == (["owner@example.com"], [], ["maker@example.com"])
    assert app.metadata["in Hex"].value.endswith("/app/a")
    assert (
        app.metadata["in OpenMetadata"].value
        == f"{server.url}/dashboard/{company.settings.openmetadata.dashboard_service}.a"
    )
    assert table.metadata["in Databricks"].value == f"{databricks_api.url}/pipelines/gold"
    assert table.metadata["in OpenMetadata"].value == f"{server.url}/table/{name}"
    assert hex_api.requests == []


def test_the_location_loads_without_a_store_and_with_a_damaged_one(company, caplog):
    assert specs(company) == {}
    assert not (company.folder / ".hexdlt").exists()
    company.write(".hexdlt/store.db", "not a database" * 100)
    assert specs(company) == {}
    assert "The tables and apps are not shown as assets." in caplog.text


def test_the_ui_asks_for_a_reload_until_it_has_had_one(board, instance):
    deployment = Deployment(board, instance, external_assets=True)
    deployment.settle()
    assert "click Reload definitions" in deployment.tick().skip_message
    assert "click Reload definitions" in deployment.metadata("hex", "summary")["reload needed"].value
    deployment.load(external_assets=True)
    assert deployment.settle() == ["hexdlt_summary"]
    assert "Reload" not in deployment.tick().skip_message
    assert "reload needed" not in deployment.metadata("hex", "summary")
