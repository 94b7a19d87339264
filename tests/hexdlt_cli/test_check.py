"""`check`: what is a fault, what is only not traced, and what each fault takes down."""

import json

import pytest

from hexdlt import Lineage
from tests.support.exports import app_layout, metric, no_code, python, sql
from tests.support.semantic import SALES, explore, set_up

ORDERS = sql("orders", "SELECT order_id, amount FROM erp.sales.orders", "databricks")
VIEW = "CREATE MATERIALIZED VIEW"
DLT = "import dlt\nfrom pyspark.sql import functions as F\n"
TOOLKIT = "import hextoolkit\nlake = hextoolkit.get_data_connection('databricks')\n"
QUERY = "few = lake.query('SELECT nope FROM erp.sales.orders')"
BOXED = f"{VIEW} boxed AS SELECT named_struct('net', amount) AS box FROM erp.sales.orders;\n"


def check(company, stored=False):
    if stored:
        company.publish()
    result = company.run("check", *([] if stored else [company.folder]), "--format", "json")
    answer = json.loads(result.stdout)
    assert result.exit_code == bool(answer["faults"])
    return answer


def faults(answer):
    return sorted((one["title"].rpartition(".")[2], one["fault"], one["needs"]) for one in answer["faults"])


def taken_down(fault):
    return {one["title"].rpartition(".")[2] for one in fault["takes_down"]}


def warehouse(source, name="q"):
    return sql(name, source, "databricks")


def write(company, source):
    if isinstance(source, tuple):
        company.write(*source)
    elif isinstance(source, str):
        company.bundle(gold=source)
    else:
        company.project("board", ORDERS, *source)


@pytest.mark.parametrize("stored", [False, True])
def test_a_fault_names_what_it_takes_down(company, stored):
    company.bundle(gold=f"{VIEW} fine AS SELECT 1 AS a;\n{VIEW} sales AS SELECT amont AS net FROM erp.sales.orders")
    cells = warehouse("SELECT net FROM main.gold.sales"), metric("takings", "q", "net"), ORDERS
    company.project("board", *cells, appLayout=app_layout("takings", "orders"))
    company.project("other", ORDERS)
    answer = check(company, stored)
    (fault,) = answer["faults"]
    assert (fault["name"], fault["fault"], fault["needs"]) == ("main.gold.sales", "column", "amont")
    assert (fault["file"], fault["line"]) == ("pipelines/gold.sql", 2)
    assert taken_down(fault) == {"q", "Takings"}
    assert [(app["title"], app["shown"]) for app in answer["apps"]] == [("Board", ["Takings"])]
    assert (fault["apps"], answer["sound"], answer["unchecked"]) == (answer["apps"], 3, [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ([warehouse("SELECT o.nope FROM erp.sales.orders o")], ("q", "column", "nope")),
        ([warehouse("SELECT 1 FROM erp.sales.orders WHERE nope > 1 AND nope < 9")], ("q", "column", "nope")),
        ([warehouse("SELECT 1 FROM erp.sales.orders JOIN erp.sales.stores USING (city)")], ("q", "column", "city")),
        ([warehouse("SELECT amount FROM erp.sales.orders WHERE")], ("q", "syntax", None)),
        ([warehouse("SELECT {% if x %} 1")], ("q", "syntax", None)),
        ([warehouse("SELECT nope FROM erp.sales.orders {% if x %} LIMIT 1 {% endif %}")], ("q", "column", "nope")),
        ([sql("q", "SELECT * FROM odrers")], ("q", "table", "odrers")),
        ([metric("m", "orders", "nope")], ("M", "column", "nope")),
        ([python("p", "print(len(orders), orders)\nfew = orders[['nope']]")], ("few", "column", "nope")),
        ([python("p", TOOLKIT + QUERY)], ("few", "column", "nope")),
        ([python("p", "x = (")], ("Python", "syntax", None)),
        (BOXED + f"{VIEW} t AS SELECT box.gross FROM boxed", ("t", "field", "box.gross")),
        (f"{VIEW} s AS SELECT * EXCEPT (a) FROM x.y.z; {VIEW} t AS SELECT a FROM s", ("t", "column", "a")),
        (f"{VIEW} t (CONSTRAINT c EXPECT (b > 0)) AS SELECT 1 AS a", ("t", "column", "b")),
        (f"{VIEW} t AS SELECT a FROM t", ("t", "cycle", None)),
        (f"{VIEW} t AS SELECT a, FROM WHERE", ("t", "syntax", None)),
        (
            ("pipelines/p.py", DLT + "@dlt.table\ndef t(): return spark.table('erp.sales.orders').select('nope')"),
            ("t", "column", "nope"),
        ),
        (("job.sql", "CREATE TABLE a.b.t AS SELECT nope FROM erp.sales.orders"), ("t", "column", "nope")),
    ],
)
def test_what_is_a_fault(company, source, expected):
    write(company, source)
    assert faults(check(company)) == [expected]


@pytest.mark.parametrize(
    "source",
    [
        [warehouse("SELECT a FROM no.such.table")],
        [warehouse("SELECT store_id FROM no.such.a, no.such.b")],
        [warehouse("SELECT {% if x %} nope {% else %} amount {% endif %} FROM erp.sales.orders")],
        [warehouse("SELECT amount FROM erp.sales.orders {{ rest | sqlsafe }} AND AND")],
        [warehouse("UPDATE erp.sales.orders SET SET amount WITH LOCK")],
        [sql("q", "SELECT amount FROM erp.sales.orders WHERE WHERE", "exotic")],
        [sql("q", "SELECT sysdate FROM erp.sales.orders", "exotic")],
        [python("p", "import os\nexec(os.environ['CODE'])"), sql("q", "SELECT * FROM made")],
        [python("p", "import vendor\nscored = vendor.score(orders)"), sql("q", "SELECT risk FROM scored")],
        [python("p", "import vendor\nvendor.add_risk(orders)\nfew = orders[['risk']]")],
        [python("p", "import vendor\nvendor.add_risk(orders)"), sql("q", "FROM orders"), metric("m", "q", "risk")],
        [python("p", "try:\n    few = orders[['nope']]\nexcept KeyError:\n    few = orders")],
        [python("p", f"{TOOLKIT}try:\n  {QUERY}\nexcept Exception: pass")],
        [python("p", "import os\nfew = orders[['nope']] if os.environ['A'] else orders")],
        [python("p", "def first[T](items): return items[0]")],
        [no_code("COMPONENT_IMPORT", "c", component={"id": "absent"}), sql("q", "SELECT * FROM shared")],
        f"{VIEW} t AS SELECT a FROM read_files('/landing')",
        f"{VIEW} t AS SELECT a FROM ${{source}}",
        f"{VIEW} s (${{ddl}}) AS SELECT 1 AS a; {VIEW} t AS SELECT generated FROM s",
        (
            "pipelines/p.py",
            DLT + "@dlt.table(schema=spark.conf.get('ddl'), partition_cols=['day'])\n"
            "def t(): return spark.table('erp.sales.orders')",
        ),
        (
            "pipelines/p.py",
            DLT + "@dlt.table\ndef t():\n  df = spark.table('erp.sales.orders')\n"
            "  return df.select('nope') if spark.conf.get('new') else df",
        ),
        ("job.py", "try:\n  spark.sql('CREATE TABLE a.b.t AS SELECT nope FROM erp.sales.orders')\nexcept: pass"),
        ("job.sql", "BEGIN IF :x THEN CREATE TABLE a.b.t AS SELECT nope FROM erp.sales.orders; END IF; END"),
    ],
)
def test_what_is_only_not_traced_is_counted_and_does_not_fail(company, source):
    write(company, source)
    answer = check(company)
    assert faults(answer) == []
    assert answer["unchecked"]


def test_a_key_that_json_may_hold_is_no_fault(company):
    company.catalog({"erp.sales.taps": {"body": "VARIANT", "tags": "MAP<STRING, STRING>"}})
    company.project(
        "board",
        warehouse("SELECT body:card, tags.colour FROM erp.sales.taps"),
        sql("r", "SELECT o:b FROM (SELECT OBJECT_CONSTRUCT('a', body) AS o FROM erp.sales.taps)", "snowflake"),
    )
    assert (faults(answer := check(company)), answer["sound"]) == ([], 2)


def test_a_column_that_the_catalog_may_not_list_is_not_sound(company):
    company.catalog({"erp.sales.orders": ["amount", "*"]})
    company.project("board", warehouse("SELECT amount FROM erp.sales.orders", "known"), ORDERS)
    answer = check(company)
    assert (answer["sound"], [one["title"] for one in answer["unchecked"]]) == (1, ["orders"])


def test_a_table_is_absent_only_from_a_schema_that_is_said_to_be_complete(company):
    company.bundle(gold=f"{VIEW} sales AS SELECT 1 AS a")
    company.project("board", warehouse("SELECT * FROM main.gold.sails"), warehouse("SELECT * FROM main.tin.x", "r"))
    assert faults(check(company)) == []
    company.configure(check={"complete_schemas": ["main.gold"]})
    assert faults(check(company)) == faults(check(company, stored=True)) == [("q", "table", "main.gold.sails")]
    company.write("pipelines/gold.sql", b"\0\0\0")
    answer = check(company)
    assert (faults(answer), "No table is taken to be absent" in answer["notes"][0]) == ([], True)


@pytest.mark.parametrize("stored", [False, True])
def test_a_python_cell_that_does_not_parse_breaks_its_app_and_its_readers(company, stored):
    cells = python("p", "few = orders[['amount']]\nprint(few"), sql("q", "SELECT amount FROM few")
    company.project("board", ORDERS, cells[0] | {"cellLabel": "Plot"}, cells[1], appLayout=app_layout("p"))
    (fault,) = check(company, stored)["faults"]
    assert (fault["id"], fault["title"], fault["in_app"]) == ("cell:board/p", "Plot", True)
    assert "q" in taken_down(fault)
    assert "Plot" in fault["apps"][0]["shown"]


def test_a_pipelines_file_that_does_not_parse_takes_down_what_it_declares(company):
    company.write("pipelines/p.py", DLT + "@dlt.table\ndef t(): return spark.table('erp.sales.orders')\nx = (\n")
    company.project("board", warehouse("SELECT amount FROM main.retail.t"))
    (fault,) = check(company)["faults"]
    assert (fault["id"], fault["line"], taken_down(fault)) == ("file:pipelines/p.py", 5, {"t", "q"})


def test_a_semantic_models_field_takes_down_only_the_cells_that_need_it(company):
    set_up(company).project("board", explore("total", "takings"), explore("states", "status"))
    company.write("hex/semantic/sales.yml", SALES.replace("amount *", "amont *"))
    (fault,) = check(company)["faults"]
    assert (fault["title"], fault["needs"], taken_down(fault)) == ("sales", "amont", {"total"})


def test_the_store_says_which_sources_it_could_not_read_again(company):
    company.project("board", ORDERS)
    company.publish()
    company.write("hex/board.yaml", "schemaVersion: 3\nmeta: [")
    company.quick_sync()
    result = company.run("check")
    assert result.exit_code == 0
    assert "hex/board.yaml" in result.stdout
    assert "1 dataset or cell is sound, and 1 place could not be checked." in result.stdout


def test_the_text_keeps_users_text_as_text(company):
    cell = warehouse("SELECT nope FROM erp.sales.orders") | {"cellLabel": "Red \x1b[31m"}
    company.project("board", cell, sql("r", "SELECT * FROM q"), appLayout=app_layout("r"))
    text = company.run("check", company.folder).stdout
    assert "Red \\x1b[31m" in text
    assert "takes down r\n" in text
    assert text.endswith("1 fault, shown in 1 app. 0 datasets and cells are sound.\n")


def test_python_gives_what_the_command_prints(company):
    company.project("board", warehouse("SELECT nope FROM erp.sales.orders"))
    result = Lineage.from_paths(company.folder, config=company.config).check()
    assert (result.faults[0].needs, json.loads(result.to_json())) == ("nope", check(company))


def test_bad_input_is_no_verdict(company, monkeypatch):
    for arguments, said in [([], "no store"), ([company.folder / "hex"], "Error"), (["absent"], "does not exist")]:
        result = company.run("check", *arguments)
        assert (result.exit_code, said in result.output) == (2, True)
    company.publish()
    assert "holds no lineage" in company.run("check").output
    company.project("board", ORDERS)
    company.publish()
    monkeypatch.setattr("hexdlt.store.documents.analysis_fingerprint", lambda: "later")
    result = company.run("check")
    assert (result.exit_code, "another version" in result.output) == (2, True)
    monkeypatch.setattr("hexdlt.queries.check.checking.flaws", None)
    assert company.run("check", company.folder).exit_code == 2
