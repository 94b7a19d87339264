import json

import pytest

from tests.support.exports import sql

SOURCES = """
CREATE STREAMING TABLE events AS SELECT key
FROM STREAM read_kafka(bootstrapServers => 'a:9092,b:9092', subscribe => 'clicks');
CREATE STREAMING TABLE taps AS SELECT data FROM STREAM read_kinesis(streamName => 'clicks');
CREATE STREAMING TABLE files AS SELECT id FROM STREAM read_files('s3a://landing/orders/');
CREATE TEMPORARY VIEW brief AS SELECT order_id FROM erp.sales.orders;
CREATE MATERIALIZED VIEW unknown AS SELECT * FROM erp.lost.tickets;
"""


def events_of(company, form):
    result = company.run("export", company.folder / "hex", company.folder / "pipelines", "--format", form)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def datasets_in(events):
    return {(one["namespace"], one["name"]): one["facets"] for e in events for one in (*e["inputs"], *e["outputs"])}


def told(fields):
    return {
        (one["field"], kind["type"], kind.get("subtype"), kind.get("masking"))
        for one in fields
        for kind in one["transformations"]
    }


@pytest.mark.parametrize("form", ["openlineage", "openlineage-spec"])
def test_each_input_has_its_subtype_and_masking(company, form):
    query = """SELECT city, sha2(status, 256) AS hashed, SUM(IF(status = 'paid', amount, 0)) AS paid
    FROM erp.sales.orders o JOIN erp.sales.stores s ON o.store_id = s.store_id WHERE order_id > 0 GROUP BY 1, 2"""
    company.project("board", sql("q", query, "databricks"))
    (event,), _ = events_of(company, form)
    facet = event["outputs"][0]["facets"]["columnLineage"]
    assert {name: told(one["inputFields"]) for name, one in facet["fields"].items()} == {
        "city": {("city", "DIRECT", "IDENTITY", False)},
        "hashed": {("status", "DIRECT", "TRANSFORMATION", True)},
        "paid": {("amount", "DIRECT", "AGGREGATION", False), ("status", "INDIRECT", "CONDITIONAL", False)},
    }
    rows = {"store_id": "JOIN", "order_id": "FILTER", "city": "GROUP_BY", "status": "GROUP_BY"}
    assert told(facet["dataset"]) == {(name, "INDIRECT", subtype, False) for name, subtype in rows.items()}


def test_the_default_form_is_finished_runs_under_hexdlts_own_names(company):
    company.bundle(p=SOURCES)
    events, warnings = events_of(company, "openlineage")
    assert ({event["eventType"] for event in events}, warnings) == ({"COMPLETE"}, "")
    assert len({event["run"]["runId"] for event in events}) == len(events) == 5
    expected = {("kafka", "clicks"), ("kinesis", "clicks"), ("s3a://landing", "orders/"), ("dlt", "shop.p.brief")}
    assert expected | {("warehouse", "main.p.events")} <= datasets_in(events).keys()


def test_the_specs_form_joins_up_with_other_producers(company):
    company.catalog({"lake.erp.sales.orders": {"order_id": "INT"}, "snow.erp.sales.plans": {"goal": "INT"}})
    company.bundle(p=SOURCES)
    company.project("board", sql("q", "SELECT goal FROM erp.sales.plans", "snowflake"))
    sections = {"databricks": {"service": "lake"}, "hex": {"connections": {"snowflake": {"service": "snow"}}}}
    company.configure(**sections)
    assert "namespace of kinesis, lake, snow is not known" in events_of(company, "openlineage-spec")[1]

    namespaces = {"lake": "unitycatalog://dbc.example.com", "snow": "snowflake://acme-prod", "kinesis": "kinesis"}
    company.configure(**sections, openlineage={"namespaces": namespaces})
    events, warnings = events_of(company, "openlineage-spec")
    assert warnings == ""
    assert all(event["schemaURL"].endswith("/JobEvent") and "run" not in event for event in events)
    datasets = datasets_in(events)
    assert datasets.keys() >= {
        ("kafka://a:9092", "clicks"),
        ("s3://landing", "orders"),
        ("snowflake://acme-prod", "ERP.SALES.PLANS"),
        ("inmemory://", "hex.board.q"),
    }
    table = datasets[namespaces["lake"], "erp.sales.orders"]
    assert [one["namespace"] for one in table["symlinks"]["identifiers"]] == [
        "databricks://dbc.example.com",
        "unity-catalog",
    ]
    assert table["schema"]["fields"][0]["name"] == "order_id"
    assert "schema" not in datasets[namespaces["lake"], "main.p.unknown"]
    assert "schema" not in datasets["s3://landing", "orders"]
