def test_a_long_chain_declared_backwards(company):
    statements = [f"CREATE TEMPORARY VIEW v{n} AS SELECT * FROM v{n + 1};" for n in range(1500)]
    company.write(
        "pipelines/a.sql", "\n".join([*statements, "CREATE TEMPORARY VIEW v1500 AS SELECT city FROM erp.sales.stores"])
    )
    assert company.trace().columns("v0") == {"city": {"erp.sales.stores.city"}}


def test_a_topics_column_feeds_its_reader(company):
    company.write(
        "pipelines/a.sql", "CREATE STREAMING TABLE a AS SELECT value AS body FROM read_kafka(subscribe => 'scans')"
    )
    lineage = company.trace()
    assert lineage.node("main.retail.a")["columns"][0]["inputs"] == [[lineage.node("scans")["id"], "value"]]


def test_a_finding_points_at_its_line(company):
    company.write(
        "pipelines/a.sql",
        "-- Databricks notebook source\n\n-- COMMAND ----------\n\n-- A note\n"
        "CREATE MATERIALIZED VIEW a AS SELECT 1 AS x;\nCREATE MATERIALIZED VIEW b AS\nSELECT\n  y\nFROM a",
    )
    assert [(f["code"], f["file"], f["line"]) for f in company.trace().findings] == [
        ("unknown-column", "pipelines/a.sql", 9)
    ]


def test_a_table_with_two_producers_is_one_node(company):
    company.bundle(
        one="CREATE STREAMING TABLE main.shared.t AS SELECT store_id, amount FROM erp.sales.orders",
        two="CREATE STREAMING TABLE MAIN.Shared.T AS SELECT store_id, city FROM erp.sales.stores",
    )
    assert company.trace().columns("main.shared.t") == {
        "store_id": {"erp.sales.orders.store_id", "erp.sales.stores.store_id"},
        "amount": {"erp.sales.orders.amount"},
        "city": {"erp.sales.stores.city"},
    }
