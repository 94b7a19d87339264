import pytest

from hexdlt.languages.sql.preparing import MAX_NESTING
from tests.support.notebooks import trace_cells

TABLES = {"shop.sales.t": {f"c{n}": "INT" for n in range(5000)}}
EVERY_COLUMN = {f"shop.sales.t.c{n}" for n in range(5000)}
FIRST = {"shop.sales.t.c0"}


def columns(sql, platform="snowflake"):
    lineage = trace_cells({"q": sql}, platform, TABLES)
    assert lineage.findings == []
    return lineage.columns("q")


@pytest.mark.parametrize("operator", ["UNION ALL", "UNION"])
def test_a_union_of_5000_branches(operator):
    assert columns(f" {operator} ".join(f"SELECT c{n} FROM t" for n in range(5000))) == {"c0": EVERY_COLUMN}


def test_a_union_by_name_of_5000_branches():
    assert len(columns(" UNION ALL BY NAME ".join(f"SELECT c{n} FROM t" for n in range(5000)), "motherduck")) == 5000


def test_patterns_and_aliases_that_could_take_for_ever():
    assert columns(f"SELECT c0, COLUMNS('(a+)+b') FROM (SELECT c0, 1 AS {'a' * 60} FROM t)", "motherduck") == {
        "c0": FIRST
    }
    doublings = ", ".join(f"a{n} + a{n} AS a{n + 1}" for n in range(60))
    assert columns(f"WITH 1 AS a0, {doublings} SELECT a60", "clickhouse") == {"a60": set()}


def test_2000_ctes():
    ctes = ", ".join(f"s{n + 1} AS (SELECT c0 + 1 AS c0 FROM s{n})" for n in range(2000))
    assert columns(f"WITH s0 AS (SELECT c0 FROM t), {ctes} SELECT * FROM s2000") == {"c0": FIRST}


@pytest.mark.parametrize("operator", ["+", "||", "OR"])
@pytest.mark.parametrize("platform", ["snowflake", "motherduck", "clickhouse", "postgres"])
def test_an_expression_of_5000_terms(operator, platform):
    terms = f" {operator} ".join(f"c{n}" for n in range(5000))
    assert columns(f"SELECT {terms} FROM sales.t", platform) == {"_col_0": EVERY_COLUMN}


def test_an_in_list_of_100000_values():
    values = ", ".join(f"'{n:036}'" for n in range(100_000))
    assert columns(f"SELECT c0 IN ({values}) AS listed FROM t") == {"listed": FIRST}


def test_a_chain_of_2000_cells():
    cells = {"s0": "SELECT c0 FROM t"} | {f"s{n + 1}": f"SELECT * FROM s{n}" for n in range(2000)}
    assert trace_cells(cells, "snowflake", TABLES).columns("s2000") == {"c0": FIRST}


NESTINGS = {
    "brackets": lambda n: f"SELECT {'(' * n}c0{')' * n} AS c0 FROM t",
    "calls": lambda n: f"SELECT {'abs(' * n}c0{')' * n} AS c0 FROM t",
    "derived tables": lambda n: f"{'SELECT * FROM (' * n}SELECT c0 FROM t{')' * n}",
    "scalar subqueries": lambda n: f"SELECT {'(SELECT ' * n}c0{')' * n} AS c0 FROM t",
    "ctes": lambda n: f"{'WITH w AS (' * n}SELECT c0 FROM t{') SELECT * FROM w' * n}",
    "cases": lambda n: f"SELECT {'CASE WHEN 1 = 1 THEN ' * n}c0{' END' * n} AS c0 FROM t",
    "negations": lambda n: f"SELECT {'NOT ' * n}c0 AS c0 FROM t",
    "signs": lambda n: f"SELECT {'- ' * n}c0 AS c0 FROM t",
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting_up_to_the_limit(nested):
    assert columns(nested(MAX_NESTING - 1)) == {"c0": FIRST}


@pytest.mark.parametrize(
    "sql",
    [
        *(pytest.param(nested(20_000), id=name) for name, nested in NESTINGS.items()),
        pytest.param("SELECT 1 FROM t" + " JOIN t" * 5000, id="joins that might nest"),
        pytest.param(f"SELECT CAST(c0 AS {'ARRAY<' * 30_000}INT{'>' * 30_000}) FROM t", id="types"),
        pytest.param(f"SELECT {'STRUCT(' * 30}1{' AS a)' * 30}", id="structs"),
        pytest.param(f"SELECT c0{'[1]' * 20_000} FROM t", id="subscripts"),
        pytest.param("FROM t" + " |> SELECT *" * 2000, id="pipes"),
        pytest.param("SELECT 1 " + "+ 1 " * 400_000, id="tokens"),
        pytest.param("SELECT '" + "x" * 6_000_000 + "'", id="characters"),
        pytest.param(
            "WITH s0 AS (SELECT * FROM t), "
            + ", ".join(f"s{n + 1} AS (SELECT * FROM s{n} a, s{n} b)" for n in range(40))
            + " SELECT 1",
            id="columns",
        ),
    ],
)
def test_past_a_limit_only_that_cell_is_lost(sql):
    lineage = trace_cells({"q": sql, "other": "SELECT c0 FROM t"}, "snowflake", TABLES)
    assert lineage.codes == {"too-large"}
    assert lineage.columns("other") == {"c0": FIRST}
