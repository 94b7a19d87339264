"""Generated queries against three judges: the generator's own record, DuckDB, and sqlglot's lineage."""

import os
import random
from collections import Counter

import duckdb
import pytest

from benchmarks.baseline import baseline_lineage, schema_of
from hexdlt.languages.sql.dialects import BY_PLATFORM
from tests.support.notebooks import trace_cells
from tests.support.query_generator import CATALOG, ROWS, Generator

SEEDS = range(int(os.environ.get("SEEDS", "400")))


def traced(sql, platform="motherduck"):
    lineage = trace_cells({"q": sql}, platform, CATALOG)
    assert lineage.findings == [], sql
    return lineage


def random_value(data_type, rng):
    def number():
        return rng.choice(["0", "1", "2", "3", "1", "2", "NULL"])

    return {"INT": number(), "INT[]": f"[{number()}, {number()}]"}.get(data_type, f"{{x: {number()}, y: {number()}}}")


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.execute("ATTACH ':memory:' AS shop; USE shop; CREATE SCHEMA sales")
        yield connection


def fill(database, seed, changed=frozenset()):
    """The same rows for the same seed, but for the columns in `changed`."""
    for table, columns in CATALOG.items():
        sources = {name: random.Random(f"{seed}{table}{name}{f'{table}.{name}' in changed}") for name in columns}
        rows = (", ".join(f"{random_value(t, sources[name])}::{t}" for name, t in columns.items()) for _ in range(ROWS))
        values = ", ".join(f"({row})" for row in rows)
        database.execute(f"CREATE OR REPLACE TABLE {table} AS FROM (VALUES {values}) AS v({', '.join(columns)})")


def result(database, sql):
    cursor = database.execute(sql)
    return [column[0] for column in cursor.description], Counter(cursor.fetchall())


@pytest.mark.parametrize("seed", SEEDS)
def test_inputs_are_true_and_nothing_unlisted_matters(database, seed):
    query = Generator(seed).query()
    lineage = traced(query.sql)
    assert list(lineage.columns("q").items()) == query.columns, query.sql

    fill(database, seed)
    names, rows = result(database, query.sql)
    assert names == query.names, query.sql
    listed = lineage.uses("q").union(*lineage.columns("q").values())
    fill(database, seed, changed={f"{table}.{name}" for table, columns in CATALOG.items() for name in columns} - listed)
    assert result(database, query.sql) == (names, rows), query.sql


@pytest.mark.parametrize("seed", SEEDS)
def test_types_are_duckdbs_and_a_copy_holds_only_its_inputs_values(database, seed):
    sql = Generator(seed).query().sql
    lineage = traced(sql)
    fill(database, seed)
    # Half of each column's values become its own, so that they give away where they came from.
    numbers = [(table, name) for table, columns in CATALOG.items() for name, kind in columns.items() if kind == "INT"]
    for at, (table, name) in enumerate(numbers):
        database.execute(f"UPDATE {table} SET {name} = {10 + at} WHERE rowid % 2 = 0")
    described, rows = database.execute(f"DESCRIBE {sql}").fetchall(), database.execute(sql).fetchall()
    for at, column in enumerate(lineage.node("q")["columns"]):
        assert column["type"] is None or str(duckdb.sqltype(column["type"])) == described[at][1], sql
        held = {None}
        for table, name in lineage.copied_from(column):
            held.update(value for (value,) in database.execute(f"SELECT {name} FROM {table}").fetchall())
        assert held == {None} or {row[at] for row in rows} <= held, sql


def test_most_generated_columns_have_a_type_and_many_are_copies():
    lineage = trace_cells({f"q{seed}": Generator(seed).query().sql for seed in range(200)}, "motherduck", CATALOG)
    columns = [column for seed in range(200) for column in lineage.node(f"q{seed}")["columns"]]
    assert sum(column["type"] is not None for column in columns) >= 0.9 * len(columns)
    assert sum(bool(lineage.copied_from(column)) for column in columns) >= 0.15 * len(columns)


def test_the_database_would_notice_a_missing_use(database):
    sql = "SELECT amount FROM sales.orders WHERE tax > 1"
    fill(database, 0)
    before = result(database, sql)
    fill(database, 0, changed={"shop.sales.orders.tax"})
    assert result(database, sql) != before


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_everyday_sql_agrees_with_sqlglot_in_every_dialect(seed):
    query = Generator(seed, everyday=True).query()
    assert baseline_lineage({"q": query.sql}, schema_of(CATALOG, "duckdb"), "duckdb", "shop") == {
        "q": dict(query.columns)
    }, query.sql
    platform = sorted(BY_PLATFORM)[seed // 2 % len(BY_PLATFORM)]
    assert list(traced(query.sql, platform).columns("q").items()) == query.columns, query.sql
