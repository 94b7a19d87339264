"""`impact` and `origin` on the fields of structs and the keys of JSON."""

import json

import pytest

from tests.support.exports import sql

PIPELINE = """
CREATE STREAMING TABLE raw AS SELECT CAST(value AS STRING) AS body FROM STREAM read_kafka(subscribe => 'taps');
CREATE MATERIALIZED VIEW parsed AS SELECT from_json(body, 'card STRING, fare INT') AS tap FROM raw;
CREATE MATERIALIZED VIEW packed AS
SELECT named_struct('net', amount * 2, 'who', named_struct('hash', sha2(status, 256), 'store', store_id)) AS box
FROM erp.sales.orders;
CREATE MATERIALIZED VIEW copied AS SELECT box AS parcel FROM packed;
"""


@pytest.fixture
def shop(company):
    company.bundle(p=PIPELINE)
    queries = {
        "fares": "SELECT SUM(tap.fare) AS total FROM main.p.parsed",
        "cards": "SELECT tap.card FROM main.p.parsed",
        "nets": "SELECT parcel.net FROM main.p.copied WHERE parcel.who.store = 1",
        "hashes": "SELECT parcel.who.hash FROM main.p.copied",
        "whole": "SELECT to_json(parcel) AS text FROM main.p.copied",
    }
    company.project("board", *(sql(name, query, "databricks") for name, query in queries.items()))
    return company


def ways(entries):
    return {
        entry["title"].removeprefix("main.p."): [
            f"{'.'.join(filter(None, (one['column'], one['field'])))} {one['how']}{' masked' * one['masked']}"
            for one in entry["derivations"]
        ]
        or entry.get("effect")
        for entry in entries
    }


def test_impact_reaches_only_the_readers_of_the_fields_that_change(ask):
    assert ways(ask("impact", "orders.status")["downstream"]) == {
        "packed": ["box.who.hash transformation masked"],
        "copied": ["parcel.who.hash transformation masked"],
        "hashes": ["hash transformation masked"],
        "whole": ["text transformation masked"],
    }
    assert ways(ask("impact", "orders.store_id")["downstream"]) == {
        "packed": ["box.who.store identity"],
        "copied": ["parcel.who.store identity"],
        "nets": "breaks",
        "whole": ["text transformation"],
    }
    assert "values change: box.who.store (copy)" in ask("impact", "orders.store_id", form="text")


def test_a_field_or_a_key_can_be_the_subject(ask):
    assert ways(ask("impact", "copied.PARCEL.Who")["downstream"]).keys() == {"nets", "hashes", "whole"}
    answer = ask("impact", "taps.value.fare")
    assert answer["subject"]["column"] == "value.fare"
    assert ways(answer["downstream"]) == {
        "raw": ["body.fare transformation"],
        "parsed": ["tap.fare transformation"],
        "fares": ["total aggregation"],
    }
    assert (ask("impact", "raw.body.fare")["subject"]["listed"], ask("impact", "raw.body.x")["subject"]["listed"]) == (
        True,
        False,
    )
    assert "main.p.copied.parcel.who has no field x. It has hash, store." in ask(
        "impact", "copied.parcel.who.x", exit_code=2
    )
    assert "has no field x. Its type is DOUBLE." in ask("impact", "orders.amount.x", exit_code=2)


def test_origin_gives_the_inputs_of_a_field_alone(ask):
    *_, orders = ask("origin", "nets.net")["upstream"]
    assert (ways([orders]), orders["uses"]) == ({"erp.sales.orders": ["amount transformation"]}, ["store_id"])
    assert "Its values start at taps.value.fare." in ask("origin", "fares.total", form="text")


def test_a_union_lines_fields_up_by_position_and_an_unnesting_keeps_its_use(company):
    company.bundle(
        p="""CREATE MATERIALIZED VIEW a AS SELECT named_struct('x', amount, 'y', order_id) AS s FROM erp.sales.orders
        UNION ALL SELECT named_struct('y', store_id, 'x', length(city)) FROM erp.sales.stores;
        CREATE MATERIALIZED VIEW b AS SELECT s.x FROM a;
        CREATE MATERIALIZED VIEW c AS SELECT 1 AS one FROM a LATERAL VIEW explode(sequence(1, s.y)) WHERE s.x > 0"""
    )

    def reached(name):
        answer = company.run("impact", name, company.folder / "pipelines", "--format", "json")
        return {one["title"].removeprefix("main.p.") for one in json.loads(answer.stdout)["downstream"]}

    assert (reached("stores.store_id"), reached("stores.city")) == ({"a", "b", "c"}, {"a", "c"})


def test_a_table_that_nests_its_own_struct_ends(company):
    statement = "CREATE MATERIALIZED VIEW {} AS SELECT {} AS s FROM main.p.{};"
    company.bundle(p=statement.format("a", "struct(s AS x, s AS y)", "b") + statement.format("b", "s", "a"))
    for command in ("impact", "origin", "explain"):
        assert company.run(command, "main.p.b", company.folder / "pipelines").exit_code == 0
