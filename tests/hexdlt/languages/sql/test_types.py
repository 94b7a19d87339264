"""The types that we infer, against those that DuckDB, PostgreSQL and Spark give."""

import os

import duckdb
import pytest

from tests.support.notebooks import trace_cells
from tests.support.typed_queries import DUCKDB, POSTGRES, SPARK, TypedQuery

SEEDS = range(int(os.environ.get("SEEDS", "2000")))


def confirm_types(engine, platform, type_of, refusal):
    """`type_of` gives the engine's type for a query's column, and raises `refusal` if the query is not valid."""
    expected = {}
    for sql in dict.fromkeys(TypedQuery(seed, engine).sql for seed in SEEDS):
        try:
            expected[sql] = type_of(sql)
        except refusal:
            continue
    assert len(expected) > len(SEEDS) / 2
    lineage = trace_cells(
        {f"q{at}": sql for at, sql in enumerate(expected)}, platform, {"shop.sales.facts": engine.table}
    )
    ours = {sql: lineage.nodes[f"cell:project/q{at}"]["columns"][0]["type"] for at, sql in enumerate(expected)}
    # The engine reads our spelling, so that INT and INTEGER are one type.
    meant = {text: type_of(f"SELECT CAST(NULL AS {text}) AS result") for text in set(ours.values()) - {None}}
    wrong = [
        f"{sql} is {expected[sql]}, not {text}" for sql, text in ours.items() if text and meant[text] != expected[sql]
    ]
    assert wrong == [], "\n".join(sorted(wrong, key=len)[:40])
    unknown = [f"{sql} is {expected[sql]}" for sql, text in ours.items() if text is None]
    print(f"{platform}: {len(ours) - len(unknown)} of {len(ours)} types are known")
    assert len(unknown) <= len(ours) / 10, "\n".join(sorted(unknown, key=len)[:40])


def definition(engine):
    return ", ".join(f"{name} {kind}" for name, kind in engine.table.items())


def test_duckdb_confirms_the_types():
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.execute(f"CREATE TABLE facts ({definition(DUCKDB)})")
        confirm_types(DUCKDB, "motherduck", lambda sql: database.execute(f"DESCRIBE {sql}").fetchone()[1], duckdb.Error)


@pytest.mark.services
def test_postgresql_confirms_the_types():
    import psycopg2

    from tests.support.servers import postgresql

    def type_of(sql):
        cursor.execute(f"DROP VIEW IF EXISTS v; CREATE VIEW v AS {sql}")
        cursor.execute("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'v'::regclass")
        return cursor.fetchone()[0]

    with postgresql() as url:
        (database := psycopg2.connect(url)).autocommit = True
        (cursor := database.cursor()).execute(f"CREATE TABLE facts ({definition(POSTGRES)})")
        confirm_types(POSTGRES, "postgres", type_of, psycopg2.Error)
        database.close()


@pytest.mark.oracle
def test_spark_confirms_the_types(spark):
    from pyspark.errors import PySparkException

    spark.createDataFrame([], definition(SPARK)).createOrReplaceTempView("facts")
    confirm_types(SPARK, "databricks", lambda sql: spark.sql(sql).dtypes[0][1], PySparkException)
