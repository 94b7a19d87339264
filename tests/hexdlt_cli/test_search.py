import json

import pytest

from tests.support.exports import app_layout, metric, sql

PIPELINE = """CREATE MATERIALIZED VIEW takings AS
SELECT store_id,
  SUM(amount) AS net_amount,
  named_struct('first', MIN(order_id)) AS span
FROM erp.sales.orders
WHERE status IN ('paid')
GROUP BY store_id;
"""


@pytest.fixture
def search(company):
    company.bundle(gold=PIPELINE)
    cell = sql("by_store", "SELECT net_amount AS total FROM main.gold.takings", "databricks")
    cells = [cell | {"cellLabel": "Money for each store"}, metric("headline", "by_store", "total")]
    company.project("finance", *cells, appLayout=app_layout("headline"))
    company.publish()
    return lambda *arguments: company.run("search", *arguments)


def matches(search, text):
    found = json.loads(search(text, "--format", "json").stdout)["matches"]
    return [(".".join(filter(None, (one["title"].rpartition(".")[2], one["column"]))), one["matched"]) for one in found]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("TAKINGS", [("takings", "name")]),
        ("gold.tak", [("takings", "name")]),
        ("store money", [("Money for each store", "name")]),
        ("by_store", [("Money for each store", "name")]),
        ("finance headline", [("Headline", "name")]),
        ("amount", [("orders.amount", "column"), ("takings.net_amount", "column")]),
        ("takings.net", [("takings.net_amount", "column")]),
        ("takings amount", [("takings.net_amount", "column")]),
        ("net_*", [("takings.net_amount", "column")]),
        ("orders.*_id", [("orders.order_id", "column"), ("orders.store_id", "column")]),
        ("st?tus", [("orders.status", "column"), ("takings", "condition")]),
        ("span.first", [("takings.span.first", "column")]),
        ("sum(*)", [("takings.net_amount", "formula")]),
        ("('paid')", [("takings", "condition")]),
        ("[a-z]", []),
        ("*a" * 40 + "!", []),
    ],
)
def test_what_a_text_finds(search, text, wanted):
    assert matches(search, text) == wanted


def test_a_formula_is_given_with_its_line(search):
    assert "formula: SUM(amount)  pipelines/gold.sql:3" in search("sum(").stdout


def test_a_cut_list_says_so(search):
    total = len(matches(search, "*"))

    assert f"the first 2 of {total} matches" in search("*", "--limit", "2").stdout
    assert "the first" not in search("*", "--limit", "0").stdout


def test_no_match_is_no_error_but_no_text_is(search):
    assert (search("zebra").exit_code, search("zebra").stdout) == (0, "Nothing that is traced matches.\n")
    assert search(" ").exit_code == 2
