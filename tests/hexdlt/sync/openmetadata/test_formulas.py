"""The formula on each mapping, and the mappings of nested columns."""

import json

import pytest

from tests.support.exports import no_code, python, sql

PYSPARK = """
import dlt
from pyspark.sql import functions as F

@dlt.table
def totals():
    sales = spark.table("main.raw.sales")
    return sales.select(
        F.when(F.col("state") == "top-secret", F.col("amount") * 7)  # or top-secret
        .otherwise(F.expr("amount + 7L + length('top-secret')"))
        .alias("amount")
    )
"""
NESTED = """
CREATE TEMPORARY VIEW packed AS SELECT named_struct('sum', amount * 2, 'state', state) AS box FROM main.raw.sales;
CREATE MATERIALIZED VIEW totals AS SELECT box.sum AS amount, box, array(box) AS boxes FROM packed;
"""


def functions(curator, source, target):
    """Each mapped column's formula, without the mark."""
    entries = curator.edge(source, target)["columnsLineage"]
    start = len(target["fullyQualifiedName"]) + 1
    return {one["toColumn"][start:]: one.get("function", "").partition("/* Traced")[0].strip() for one in entries}


@pytest.fixture
def sales(curator):
    return curator.table(f"{curator.lake}.main.raw.sales", amount="INT", state="STRING")


def test_a_mapping_has_the_steps_of_every_cell_on_the_way(company, curator, orders):
    load = sql("load", 'SELECT id, "AMOUNT" * 1.19 AS gross FROM orders', "snowflake")
    company.project("p", load, sql("sums", "SELECT SUM(gross) FILTER (WHERE id <> 'x') AS total FROM load"))
    company.publish()
    assert functions(curator, orders, curator.model("p")) == {
        "load.ID": "",
        "load.gross": '"AMOUNT" * ?',
        "sums.total": '"AMOUNT" * ?;\nSUM(gross) FILTER (WHERE id <> ?)',
    }
    company.configure(openmetadata={"mask_literals": False})
    company.publish()
    assert functions(curator, orders, curator.model("p"))["load.gross"] == '"AMOUNT" * 1.19'


def test_no_language_shows_a_literal(company, curator, orders, sales):
    totals = curator.table(f"{curator.lake}.main.p.totals", amount="INT")
    company.bundle(p="")
    company.write("pipelines/p.sql", "CREATE TEMPORARY VIEW unused AS SELECT 1 AS one")
    bundle = company.folder / "pipelines/databricks.yml"
    bundle.write_text(bundle.read_text().replace("p.sql", "p.py"))
    company.write("pipelines/p.py", PYSPARK)
    code = """df = load.assign(a=load.TAX.map({"top-secret": 1}))
df["b"] = df.eval("TAX == 'top-secret'")
df["c"] = df[df.TAX == "it's top-secret"]["AMOUNT"].sum()
df.loc[df.TAX == "top-secret", "d"] = df.AMOUNT"""
    formula = {"name": "e", "expression": 'If(TAX = "top-secret\\", AMOUNT, "top-secret")'}
    table = no_code("TABLE_DISPLAY", "shown", dataFrameVariableName="load", tableDisplayConfig={"calcs": [formula]})
    company.project("p", sql("load", "SELECT amount, tax FROM orders", "snowflake"), python("py", code), table)
    company.publish()
    (shown,) = functions(curator, sales, totals).values()
    assert shown == """F.when(F.col('state') == ?, F.col('amount') * ?).otherwise(F.expr("amount + ? + length(?)"))"""
    of_cells = functions(curator, orders, curator.model("p"))
    assert all(of_cells[f"py/df.{name}"] for name in "abcd")
    assert "secret" not in json.dumps(curator.edge(orders, curator.model("p"))["columnsLineage"])


def test_a_formula_follows_the_source_until_a_person_edits_it(company, curator, orders):
    def publish(expression):
        company.project("p", sql("load", f"SELECT {expression} AS total FROM orders", "snowflake"))
        company.publish()
        return functions(curator, orders, curator.model("p"))

    assert publish("SUM(amount)") == {"load.total": "SUM(amount)"}
    assert publish("MAX(amount)") == {"load.total": "MAX(amount)"}
    entries = curator.edge(orders, curator.model("p"))["columnsLineage"]
    entries[0]["function"] = entries[0]["function"].replace("MAX(amount)", "The largest order")
    curator.edit_edge(orders, curator.model("p"), columnsLineage=entries)
    assert publish("MIN(amount)") == {"load.total": "The largest order"}


def test_a_cell_that_does_not_parse_keeps_its_formulas(company, curator, orders):
    other = sql("other", "SELECT tax FROM orders", "snowflake")
    company.project("p", sql("load", "SELECT -amount AS debt FROM orders", "snowflake"), other)
    company.publish()
    changed = sql("other", "SELECT abs(tax) AS tax FROM orders", "snowflake")
    company.project("p", sql("load", "SELECT -amount +", "snowflake"), changed)
    company.publish()
    assert functions(curator, orders, curator.model("p")) == {"load.debt": "-amount", "other.tax": "abs(tax)"}


def test_fields_are_mapped_as_well_as_their_columns(company, curator, sales):
    fields = [{"name": "sum", "dataType": "INT"}, {"name": "state", "dataType": "STRING"}]
    box, boxes = {"dataType": "STRUCT"}, {"dataType": "ARRAY", "arrayDataType": "STRUCT"}
    nested = {"box": box | {"children": fields}, "boxes": boxes | {"children": fields}}
    totals = curator.table(f"{curator.lake}.main.p.totals", amount="INT", **nested)
    company.bundle(p=NESTED)
    company.publish()
    mappings = curator.mappings(sales, totals)
    of_columns = {("amount", "amount"), *((name, fed) for name in ("amount", "state") for fed in ("box", "boxes"))}
    assert mappings == of_columns | {
        (a, f"{fed}.{b}") for a, b in (("amount", "sum"), ("state", "state")) for fed in nested
    }
    assert functions(curator, sales, totals)["box.sum"] == "amount * ?"


def test_a_struct_that_a_cell_builds_has_its_fields(company, curator, orders):
    built = sql("built", "SELECT {'a': amount, 'b': unheard_of(tax), 'c': place.city} AS box FROM load")
    company.project("p", sql("load", "SELECT amount, tax, place FROM orders", "snowflake"), built)
    company.publish()
    box = curator.columns("p")["built.box"]
    assert (box["dataType"], [child["name"] for child in box["children"]]) == ("STRUCT", ["a", "b", "c"])
    nested = {pair for pair in curator.mappings(orders, curator.model("p")) if pair[1].startswith("built.box.")}
    assert nested == {("AMOUNT", "built.box.a"), ("TAX", "built.box.b"), ("PLACE.city", "built.box.c")}
