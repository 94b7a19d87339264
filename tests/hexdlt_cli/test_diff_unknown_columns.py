"""A column beside a `*` over an unknown table is new, unless something shows that the `*` held it."""

import pytest

from tests.hexdlt_cli.test_diff_copies import compared

TABLE = """import dlt
from pyspark.sql import functions as F
@dlt.table
def t():
    return spark.table('web.site.clicks')"""
READER = {"r.sql": "CREATE MATERIALIZED VIEW r AS SELECT total FROM t"}


@pytest.mark.parametrize(("source", "readers", "is_new"), [("a", {}, True), ("total", {}, False), ("a", READER, False)])
def test_a_column_beside_a_star(shop, source, readers, is_new):
    edited = f"{TABLE}.withColumn('total', F.col('{source}') * 2)"
    answer = compared(shop, {"t.py": TABLE} | readers, {"t.py": edited})
    assert ([one["change"] for one in answer["changes"]] == ["added"]) == is_new
    assert bool(answer["affected"]) != is_new


def test_a_new_column_that_passes_through_a_join_with_an_unknown_table(shop):
    made = "CREATE MATERIALIZED VIEW t AS SELECT store_id{} FROM erp.sales.orders"
    joined = "CREATE MATERIALIZED VIEW j AS SELECT * FROM t JOIN web.site.clicks USING (store_id)"
    answer = compared(shop, {"t.sql": made.format(""), "j.sql": joined}, {"t.sql": made.format(", amount")})
    assert ({one["change"] for one in answer["changes"]}, answer["affected"]) == ({"added"}, [])
