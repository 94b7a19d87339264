import json
from dataclasses import replace

import pytest

from hexdlt.api.loading import TracedPaths
from hexdlt.queries.estate.unused import unused
from tests.support.exports import python, sql

PIPELINE = """
CREATE MATERIALIZED VIEW clean AS SELECT order_id, store_id, status, amount FROM erp.sales.orders;
CREATE MATERIALIZED VIEW sales AS SELECT order_id, amount * 2 AS net FROM clean WHERE status = 'paid';
CREATE MATERIALIZED VIEW towns AS SELECT city FROM erp.sales.stores;
"""
NET = sql("net", "SELECT SUM(net) AS net FROM main.gold.sales", "databricks")
UNUSED = {
    "towns": "nothing",
    "sales.order_id": "nothing",
    "clean.store_id": "nothing",
    "clean.order_id": "unused_datasets",
}


@pytest.fixture
def estate(company):
    company.configure(catalog={"origins": ["erp"]})
    company.bundle(gold=PIPELINE)
    company.project("app", NET)
    return company


def ask(estate, *arguments):
    return estate.run("unused", *arguments, estate.folder / "hex", estate.folder / "pipelines")


def answer(estate, *name):
    result = ask(estate, "--format", "json", *name)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def listed(parts, key="needed_by"):
    return {
        part["name"].removeprefix("main.gold.") + column: part[key]
        for part in parts
        for column in ([""] if part["whole"] else [f".{name}" for name in part["columns"]])
    }


def test_it_lists_what_nothing_needs_directly_or_in_the_end(estate):
    found = answer(estate)

    assert listed(found["unused"]) == UNUSED
    assert listed(found["unused"], "readers")["clean.order_id"] == ["main.gold.sales"]
    assert (found["barely_used"], found["uncertain"], found["tables"], found["columns"]) == ([], [], 3, 7)
    assert "Readers outside what was read" in ask(estate).stdout


def test_a_table_that_only_an_unused_one_reads_is_unused(estate):
    estate.project("app", sql("towns", "SELECT COUNT(*) AS n FROM main.gold.towns", "databricks"))

    assert listed(answer(estate)["unused"]) == {"sales": "nothing", "clean": "unused_datasets", "towns.city": "nothing"}


@pytest.mark.parametrize(
    "dataset",
    [
        "sales AS SELECT net FROM base WHERE other > 0",
        "sales AS SELECT SUM(net) AS net FROM base GROUP BY other",
        "sales AS SELECT DISTINCT net, other AS kept FROM base",
        "sales AS SELECT net, other AS kept FROM base UNION SELECT 1, 2",
        "sales AS SELECT net, explode(array(other)) AS kept FROM base",
        "sales AS SELECT net FROM base JOIN erp.sales.stores ON other = store_id",
        "sales AS SELECT net, other AS kept FROM base QUALIFY ROW_NUMBER() OVER (PARTITION BY kept ORDER BY net) = 1",
        "sales WITH ROW FILTER main.acl.mine ON (kept, 'eu') AS SELECT net, other AS kept FROM base",
        "sales (net DOUBLE MASK main.acl.hide USING COLUMNS (kept), kept INT) AS SELECT net, other AS kept FROM base",
        "sales (net DOUBLE, kept INT, CONSTRAINT pk PRIMARY KEY (kept)) AS SELECT net, other AS kept FROM base",
        "sales (CONSTRAINT known EXPECT (kept > 0)) AS SELECT net, other AS kept FROM base",
    ],
)
@pytest.mark.parametrize("is_stored", [False, True])
def test_what_decides_rows_or_is_tested_is_needed(estate, dataset, is_stored):
    base = "base AS SELECT amount AS net, store_id AS other, status FROM erp.sales.orders"
    estate.bundle(gold=f"CREATE MATERIALIZED VIEW {base};\nCREATE MATERIALIZED VIEW {dataset};")
    if is_stored:
        estate.publish()

    found = json.loads(estate.run("unused", "base", "--format", "json").stdout) if is_stored else answer(estate, "base")

    assert listed(found["unused"]) == {"base.status": "nothing"}


def test_a_star_needs_the_columns_that_only_another_reader_reveals(estate):
    estate.bundle(
        gold="""CREATE MATERIALIZED VIEW scans AS SELECT * FROM read_files('/Volumes/a/b/c');
        CREATE MATERIALIZED VIEW copies AS SELECT * FROM scans;
        CREATE MATERIALIZED VIEW gates AS SELECT gate FROM scans;"""
    )
    estate.project("app", sql("all", "SELECT * FROM main.gold.copies", "databricks"))

    found = answer(estate)

    assert listed([*found["unused"], *found["uncertain"]]) == {"gates": "nothing"}


@pytest.mark.parametrize(
    ("cell", "doubted", "reason"),
    [
        (sql("x", "SELECT city + FROM main.gold.towns", "databricks"), {"towns"}, "names the table"),
        (sql("x", "SELECT city FROM towns", "databricks"), set(UNUSED), "towns"),
        (sql("x", "SELECT nett FROM main.gold.sales", "databricks"), {"sales.order_id", "clean.order_id"}, "partly"),
        (sql("x", "SELECT a FROM other.marts.made_elsewhere", "databricks"), set(UNUSED), "made_elsewhere"),
        (sql("x", "SELECT a FROM {{ name | sqlsafe }}", "databricks"), set(UNUSED), "any table"),
        (python("x", "import pandas as pd, os\ndf = pd.read_sql(os.environ['Q'], con)"), set(UNUSED), "any table"),
        (python("x", "print(spark.table('main.gold.towns').toPandas())"), {"towns"}, "names it"),
        (
            python("x", "cursor.execute('SELECT store_id FROM main.gold.clean')"),
            {"clean.store_id", "clean.order_id"},
            "names it",
        ),
        (python("x", "towns = 3"), set(), ""),
        (python("x", "import os\ndf = net[[os.environ['COLUMN']]]"), set(), ""),
    ],
)
def test_what_a_reader_that_is_not_fully_known_might_need_is_listed_apart(estate, cell, doubted, reason):
    estate.project("app", NET, cell)

    found = answer(estate)

    assert listed(found["uncertain"]) == {name: UNUSED[name] for name in doubted}
    assert listed(found["unused"]).keys() == UNUSED.keys() - doubted
    assert all(reason in one["doubt"] for one in found["uncertain"]), found["uncertain"]


def test_what_goes_to_a_topic_may_be_read_there(estate):
    sink = """import dlt
dlt.create_sink("out", "kafka", {"kafka.bootstrap.servers": "broker:9092", "topic": "towns"})

@dlt.append_flow(target="out")
def sent():
    return spark.readStream.table("main.gold.towns").selectExpr("city AS value")
"""
    estate.write(
        "pipelines/databricks.yml",
        "bundle: {name: shop}\nresources: {pipelines: {gold: "
        "{catalog: main, schema: gold, libraries: [{file: {path: gold.sql}}, {file: {path: sink.py}}]}}}",
    )
    estate.write("pipelines/sink.py", sink)

    assert listed(answer(estate)["uncertain"], "doubt") == {"towns": "The readers of the topic towns are not known."}


@pytest.mark.parametrize(
    ("decorators", "wanted"),
    [
        ("@dlt.table", {"unused": {"sales.store_id", "sales.status"}}),
        ("@dlt.table(row_filter='ROW FILTER main.acl.mine ON (store_id)')", {"unused": {"sales.status"}}),
        ("@dlt.table\n@dlt.expect_all(rules.load())", {"uncertain": {"sales.store_id", "sales.status"}}),
    ],
)
def test_a_python_dataset_needs_what_its_rules_may_name(estate, decorators, wanted):
    spec = "{catalog: main, schema: gold, libraries: [{file: {path: gold.py}}]}"
    estate.write("pipelines/databricks.yml", f"bundle: {{name: shop}}\nresources: {{pipelines: {{gold: {spec}}}}}")
    (estate.folder / "pipelines/gold.sql").unlink()
    query = "spark.table('erp.sales.orders').selectExpr('amount AS net', 'store_id', 'status')"
    estate.write("pipelines/gold.py", f"import dlt, rules\n{decorators}\ndef sales():\n    return {query}\n")

    found = answer(estate)

    assert {key: set(listed(found[key])) for key in ("unused", "uncertain") if found[key]} == wanted


def test_what_a_script_reads_for_something_other_than_a_table_is_listed_apart(estate):
    script = """spark.table("main.gold.clean").select("order_id").write.saveAsTable("main.gold.copy")
spark.table("main.gold.towns").toPandas().to_csv("towns.csv")
display(spark.table("main.gold.clean").select("store_id"))
"""
    estate.write("pipelines/report.py", script)

    found = answer(estate)

    assert listed(found["uncertain"]).keys() == {"towns", "clean.store_id"}
    assert listed(found["unused"]).keys() == {"copy", "sales.order_id", "clean.order_id"}


@pytest.mark.parametrize(("arguments", "exit_code"), [("`net`, DATE '2026-01-01', TRUE, -1", 0), ("gone", 1)])
def test_a_row_filter_cannot_lose_its_column(estate, arguments, exit_code):
    query = "SELECT amount AS net FROM erp.sales.orders"
    estate.bundle(gold=f"CREATE MATERIALIZED VIEW sales WITH ROW FILTER main.acl.mine ON ({arguments}) AS {query};")

    assert estate.run("check", estate.folder / "hex", estate.folder / "pipelines").exit_code == exit_code


def test_without_any_project_nothing_is_certain(estate):
    found = json.loads(estate.run("unused", estate.folder / "pipelines", "--format", "json").stdout)

    assert found["unused"] == []
    assert {one["doubt"] for one in found["uncertain"]} == {"No project is among what was read."}


@pytest.mark.parametrize(
    ("facts", "wanted"),
    [({"published": False}, "drafts"), ({"views": 0}, "unviewed_apps"), ({"views": 1}, None), ({}, None)],
)
def test_what_only_drafts_or_unviewed_apps_need(estate, facts, wanted):
    estate.project("rare", sql("x", "SELECT order_id, city FROM main.gold.sales, main.gold.towns", "databricks"))
    loader = TracedPaths([estate.folder / "hex", estate.folder / "pipelines"], estate.settings)
    infos = {
        key: one._replace(**facts) if one.title == "Rare" else one for key, one in loader.index().source_of.items()
    }

    found = json.loads(unused(replace(loader.index(), source_of=infos), None, loader.sources).to_json())

    names = ("towns", "sales.order_id", "clean.order_id") if wanted else ()
    assert listed(found["barely_used"]) == dict.fromkeys(names, wanted)
    assert listed(found["unused"]) == {"clean.store_id": "nothing"}


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("sales.order_id", {"sales.order_id"}),
        ("gold.CLEAN", {"clean.store_id", "clean.order_id"}),
        ("main.gold", set(UNUSED)),
        ("gold.t*", {"towns"}),
        ("sales.net", set()),
        ("orders", {"erp.sales.orders.order_id", "erp.sales.orders.store_id"}),
    ],
)
def test_a_name_narrows_the_answer(estate, name, wanted):
    assert listed(answer(estate, name)["unused"]).keys() == wanted


@pytest.mark.parametrize("name", ["tow", "", "no/such/folder"])
def test_a_name_that_fits_nothing_is_an_error(estate, name):
    result = ask(estate, name)

    assert result.exit_code == 2
    assert "is no path, and no table" in result.stderr
