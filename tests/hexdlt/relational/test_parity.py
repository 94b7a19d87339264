"""The same logic in SQL, PySpark and pandas gives the same lineage. The expected values are model-labelled."""

import pytest

from tests.support.exports import python, sql

TABLES = {"erp.s.a": dict.fromkeys(["id", "k", "x", "y"], "INT"), "erp.s.b": dict.fromkeys(["id", "z"], "INT")}


def join(in_sql, in_pyspark, in_pandas, key):
    forms = (
        f"SELECT id, k, x, y, z FROM a {in_sql} JOIN b USING (id)",
        f"a.join(b, 'id', '{in_pyspark}')",
        f"a.merge(b, on='id', how='{in_pandas}')",
    )
    return forms, {"id": key, "k": "a.k", "x": "a.x", "y": "a.y", "z": "b.z"}, "a.id b.id"


LOGIC = {
    "inner join": join("INNER", "inner", "inner", "a.id"),
    "left join": join("LEFT", "left_outer", "left", "a.id"),
    "right join": join("RIGHT", "right", "right", "b.id"),
    "full join": join("FULL", "full", "outer", "a.id b.id"),
    "filter": (
        ("SELECT x FROM a WHERE y > 0", "a.where('y > 0').select('x')", "a[a.y > 0][['x']]"),
        {"x": "a.x"},
        "a.y",
    ),
    "aggregate": (
        (
            "SELECT k, SUM(x) AS s FROM a GROUP BY k",
            "a.groupBy('k').agg(F.sum('x').alias('s'))",
            "a.groupby('k').agg(s=('x', 'sum')).reset_index()",
        ),
        {"k": "a.k", "s": "a.x"},
        "a.k",
    ),
    "union": (
        (
            "SELECT id FROM a UNION ALL SELECT id FROM b",
            "a.select('id').union(b.select('id'))",
            "pd.concat([a[['id']], b[['id']]])",
        ),
        {"id": "a.id b.id"},
        "",
    ),
    "pivot": (
        (
            "SELECT id, paid FROM (SELECT id, k, x FROM a) PIVOT (SUM(x) FOR k IN ('paid'))",
            "a.groupBy('id').pivot('k', ['paid']).sum('x')",
            "a.pivot_table(index='id', columns='k', values='x').reset_index()[['id', 'paid']]",
        ),
        {"id": "a.id", "paid": "a.k a.x"},
        "a.id a.k",
    ),
    "unpivot": (
        (
            "SELECT id, n, v FROM a UNPIVOT (v FOR n IN (x, y))",
            "a.unpivot('id', ['x', 'y'], 'n', 'v')",
            "a.melt('id', ['x', 'y'], 'n', 'v')",
        ),
        {"id": "a.id", "n": "", "v": "a.x a.y"},
        "",
    ),
}


def in_sql(company, source):
    tables = "WITH a AS (SELECT * FROM erp.s.a), b AS (SELECT * FROM erp.s.b)"
    company.project("p", sql("out", f"{tables} {source}", "databricks"))
    return "out"


def in_pyspark(company, source):
    tables = "a, b = spark.table('erp.s.a'), spark.table('erp.s.b')"
    company.write(
        "pipelines/p.py", f"import dlt, pyspark.sql.functions as F\n{tables}\ndlt.table(lambda: {source}, name='out')"
    )
    return "main.retail.out"


def in_pandas(company, source):
    tables = (sql(name, f"SELECT * FROM erp.s.{name}", "databricks") for name in "ab")
    company.project("p", *tables, python("py", f"import pandas as pd\nout = {source}"))
    return "py/out"


def named(columns):
    return {f"erp.s.{column}" for column in columns.split()}


@pytest.mark.parametrize(
    ("position", "write"), list(enumerate([in_sql, in_pyspark, in_pandas])), ids=["SQL", "PySpark", "pandas"]
)
@pytest.mark.parametrize(("forms", "columns", "uses"), LOGIC.values(), ids=LOGIC)
def test_parity(company, forms, columns, uses, position, write):
    company.catalog(TABLES)
    name = write(company, forms[position])
    lineage = company.trace()
    assert lineage.columns(name) == {column: named(inputs) for column, inputs in columns.items()}
    assert lineage.uses(name) == named(uses)
