"""Runs a plan in DuckDB, on data that has NULLs, duplicate rows and keys without a match."""

import random
from collections import Counter
from functools import cache

import duckdb

from tests.support.mutations.generator import RAW
from tests.support.mutations.spelling import Sql, full_name

ROWS = 24


@cache
def _database():
    database = duckdb.connect(config={"threads": 1, "default_null_order": "nulls_first_on_asc_last_on_desc"})
    database.execute("ATTACH ':memory:' AS lake; CREATE SCHEMA lake.raw; CREATE SCHEMA lake.gold")
    for number, (table, columns) in enumerate(RAW.items()):
        rng = random.Random(table)
        rows = [[rng.choice(["NULL", *range(number % 3, 7 + number)]) for _ in columns] for _ in range(ROWS - 4)]
        values = ", ".join(f"({', '.join(map(str, row))})" for row in rows + rows[:4])
        database.execute(f"CREATE TABLE lake.raw.{table} ({', '.join(f'{name} BIGINT' for name in columns)})")
        database.execute(f"INSERT INTO lake.raw.{table} VALUES {values}")
    return database


def run(plan, style):
    """Returns the column names and rows of each dataset and cell by its name, or None for one that fails."""
    database, results, made = _database(), {}, []
    for dataset in plan:
        query, rule = Sql(style, for_duckdb=True).statement(dataset.query), dataset.expectation
        if rule:
            # An expectation that only warns still needs its columns.
            query = f"SELECT * FROM ({query}) WHERE {Sql(style).value(rule.test, {})} OR {not rule.drops}"
        try:
            database.execute(f"CREATE TABLE {full_name(dataset.name)} AS {query}")
        except (duckdb.BinderException, duckdb.CatalogException):
            results[dataset.name] = None
            continue
        made.append(full_name(dataset.name))
        rows = database.execute(f"FROM {made[-1]}").fetchall()
        results[dataset.name] = [column[0] for column in database.description], rows
    database.execute("".join(f"DROP TABLE {name};" for name in made))
    return results


def differs(old, new):
    """Whether two results differ in the columns that both have. Under a `*`, one may come or go."""
    shared = sorted(set(old[0]) & set(new[0]))

    def counted(names, rows):
        places = [names.index(name) for name in shared]
        return Counter(tuple(_plain(row[at]) for at in places) for row in rows)

    return counted(*old) != counted(*new)


def _plain(value):
    return tuple(value.values()) if isinstance(value, dict) else value
