"""An edit to any kind of source is compared like one to a pipeline, wherever the readers come from."""

import pytest

from tests.hexdlt_cli.test_diff import answer_to, commit, titles
from tests.support import semantic
from tests.support.exports import app_layout, export, metric, no_code, sql
from tests.support.manifests import manifest, model, source

QUERY = "SELECT store_id, amount * 0.8 AS net FROM erp.sales.orders WHERE status = 'paid'"
EDITS = {
    "rename": ("AS net", "AS gross", "breaks"),
    "formula": ("* 0.8", "* 0.9", "affected"),
    "filter": ("'paid'", "'open'", "affected"),
    "refactor": ("amount * 0.8", "(0.8 * amount)", None),
}


def shows(company, *cells):
    company.project("board", *cells, metric("takings", "q", "net"), appLayout=app_layout("takings"))


def reads_table(company, table, connection):
    shows(company, sql("q", f"SELECT SUM(net) AS net FROM {table}", connection))


def pipeline(company):
    company.bundle(gold=f"CREATE MATERIALIZED VIEW sales AS {QUERY}")
    reads_table(company, "main.gold.sales", "databricks")
    return "pipelines/gold.sql"


def script(company, statement="CREATE OR REPLACE TABLE main.gold.sales AS"):
    company.configure(scripts=[{"folder": "sql"}])
    company.write("sql/sales.sql", f"{statement} {QUERY}")
    reads_table(company, "main.gold.sales", "databricks")
    return "sql/sales.sql"


def view(company):
    return script(company, "CREATE OR REPLACE VIEW main.gold.sales AS")


def dbt(company):
    orders, file = source("erp.sales.orders"), "analytics/manifest.json"
    company.write(file, manifest(orders, model("sales", QUERY, orders)))
    company.configure(dbt=[{"manifest": file}])
    reads_table(company, "erp.marts.sales", "snowflake")
    return file


def project(company):
    shows(company, sql("paid", QUERY, "databricks"), sql("q", "SELECT SUM(net) AS net FROM paid"))
    return "hex/board.yaml"


def project_that_writes(company):
    company.write(
        "hex/loads/load.yaml", export("load", [sql("w", f"CREATE TABLE main.gold.sales AS {QUERY}", "databricks")])
    )
    reads_table(company, "main.gold.sales", "databricks")
    return "hex/loads/load.yaml"


def component(company):
    company.write("hex/parts/part.yaml", export("part", [sql("paid", QUERY, "databricks")], kind="COMPONENT"))
    use = no_code("COMPONENT_IMPORT", "use", component={"id": "part"})
    shows(company, use, sql("q", "SELECT SUM(net) AS net FROM paid"))
    return "hex/parts/part.yaml"


def semantic_model(company):
    semantic.set_up(company)
    fields = "dimensions: [{id: net}]\nmeasures: [{id: takings, func: sum, of: net}]"
    company.write("hex/semantic/sales.yml", f"id: sales\nbase_sql_query: {QUERY}\n{fields}")
    company.project("board", semantic.explore("Takings", "takings"), appLayout=app_layout("Takings"))
    return "hex/semantic/sales.yml"


@pytest.mark.parametrize("readers", ["store", "paths", "root"])
@pytest.mark.parametrize("kind", [pipeline, script, view, dbt, project, project_that_writes, component, semantic_model])
def test_an_edit_reaches_the_app(company, monkeypatch, kind, readers):
    monkeypatch.chdir(company.folder)
    company.allow_empty = True
    file = company.folder / kind(company)
    commit(company.folder)
    if readers == "store":
        company.sync()
    arguments = {"store": ["--folder", file.parent], "paths": [".", "--folder", file.parent], "root": []}[readers]
    before, found = file.read_text(), {}
    for name, (old, new, _) in EDITS.items():
        assert old in before
        file.write_text(before.replace(old, new))
        answer = answer_to(company, "HEAD", ".", *arguments)
        found[name] = [key for key in ("breaks", "affected") if "Takings" in titles(answer[key])]
        shown = [app["shown"] for app in answer["apps"] + answer["affected_apps"] if app["title"] == "Board"]
        assert shown == [["Takings"]] * len(found[name])
        assert bool(answer["changes"]) == bool(found[name]) or name == "rename"
    assert found == {name: [key] if key else [] for name, (_, _, key) in EDITS.items()}


@pytest.mark.parametrize("readers", ["store", "paths"])
@pytest.mark.parametrize("kind", [script, view, project_that_writes, component, semantic_model])
def test_a_deleted_source(company, monkeypatch, kind, readers):
    monkeypatch.chdir(company.folder)
    company.allow_empty = True
    file = company.folder / kind(company)
    commit(company.folder)
    if readers == "store":
        company.sync()
    file.unlink()
    answer = answer_to(company, "HEAD", ".", *["."] * (readers == "paths"), "--folder", file.parent)
    if kind is component:
        # Hex still has the component, whatever becomes of its export.
        assert (answer["breaks"], "unknown-component" in [one["code"] for one in answer["new_findings"]]) == ([], True)
    else:
        assert "Takings" in titles(answer["breaks"])


@pytest.mark.parametrize("readers", [[], ["."]], ids=["store", "paths"])
@pytest.mark.parametrize(
    ("selected", "breaks", "exposed"),
    [("buyer", set(), ["erp.sales.people.email"]), ("nobody AS buyer", {"q"}, []), ("md5(buyer) AS buyer", set(), [])],
)
def test_an_edited_project_is_checked_against_what_it_reads(company, monkeypatch, readers, selected, breaks, exposed):
    monkeypatch.chdir(company.folder)
    company.catalog({"erp.sales.people": {"email": "STRING"}})
    company.configure(sensitive={"columns": {"email": ["*.email"]}})
    company.bundle(gold="CREATE MATERIALIZED VIEW buyers AS SELECT email AS buyer FROM erp.sales.people")

    def board(column):
        cell = sql("q", f"SELECT {column} FROM main.gold.buyers", "databricks")
        company.project("board", cell, appLayout=app_layout("q"))

    board("1 AS buyer")
    commit(company.folder)
    company.sync()
    board(selected)
    answer = answer_to(company, "HEAD", ".", *readers, "--folder", "hex")
    assert (titles(answer["breaks"]), [one["source"] for one in answer["exposures"]]) == (breaks, exposed)
