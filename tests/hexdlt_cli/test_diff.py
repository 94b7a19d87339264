import json
import shutil
import subprocess

import pytest

from tests.hexdlt_cli.conftest import GOLD
from tests.support.exports import python, sql

TOTALS = "CREATE MATERIALIZED VIEW totals AS SELECT store_id, net FROM main.gold.sales;"
BLIND = "Source that could not be followed may hide more (1 place)."


def edited(shop, old, new):
    assert old in GOLD
    shutil.copytree(shop.folder / "pipelines", shop.folder / "new", dirs_exist_ok=True)
    return shop.write("new/gold.sql", GOLD.replace(old, new)).parent


def answer_to(shop, *arguments):
    result = shop.run("diff", *arguments, "--format", "json")
    assert result.exit_code < 2, result.output
    answer = json.loads(result.stdout)
    assert result.exit_code == bool(answer["breaks"])
    return answer


def diff(shop, *arguments):
    answer = answer_to(shop, *arguments)
    return [(one["change"], one["column"]) for one in answer["changes"]], titles(answer["breaks"])


def titles(entries):
    return {one["title"] for one in entries}


def versions(shop, before, after):
    """Two folders of one bundle, each given as its pipelines."""
    for name, pipelines in (("new", after), ("old", before)):
        shop.bundle(**pipelines)
        shutil.copytree(shop.folder / "pipelines", shop.folder / name, dirs_exist_ok=True)
    return shop.folder / "old", shop.folder / "new"


def git(folder, *command):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *command], cwd=folder, check=True, capture_output=True)


def commit(folder):
    for command in (["init"], ["add", "."], ["commit", "-m", "A change"]):
        git(folder, *command)


@pytest.mark.parametrize(
    ("old", "new", "changes", "breaks"),
    [
        ("SELECT", "-- A comment\nSELECT  ", [], set()),
        ("AS net", "AS net, 1 AS one", [("added", "one")], set()),
        ("order_id, ", "", [("removed", "order_id")], set()),
        (
            "store_id",
            "CAST(store_id AS STRING) AS store_id",
            [("retyped", "store_id"), ("recomputed", "store_id")],
            set(),
        ),
        ("amount * 2", "amount * order_id", [("rederived", "net")], set()),
        ("orders;", "orders WHERE amount > 0;", [("refiltered", None)], set()),
        ("orders;", "orders, (SELECT count(*) AS n FROM erp.sales.stores);", [("repointed", None)], set()),
        ("status, ", "", [("removed", "status")], {"paid", "Takings"}),
        ("AS net", "AS gross", [("removed", "net"), ("added", "gross")], {"paid", "Takings"}),
        (
            "VIEW sales",
            "VIEW sold",
            [("removed", None), ("added", None)],
            {"paid", "Takings", "everything", "scored", "risk"},
        ),
        ("amount * 2", "amount *", [], {"main.gold.sales", "paid", "Takings", "everything", "scored", "risk"}),
    ],
)
def test_what_changes_and_what_breaks(shop, old, new, changes, breaks):
    assert diff(shop, shop.folder / "pipelines", edited(shop, old, new), shop.folder / "hex") == (changes, breaks)


def test_a_break_beside_an_unknown_table_and_one_that_the_catalog_would_hide(shop):
    shop.project(
        "board", sql("mixed", "SELECT net FROM main.gold.sales JOIN web.site.clicks USING (store_id)", "databricks")
    )
    folders = shop.folder / "pipelines", shop.folder / "new", shop.folder / "hex"
    edited(shop, "AS net", "AS gross")
    assert diff(shop, *folders)[1] == {"mixed"}
    shop.catalog({"main.gold.sales": {"store_id": "INT", "net": "INT"}})
    edited(shop, "VIEW sales", "VIEW sold")
    assert diff(shop, *folders)[1] == {"mixed"}


def test_git_revisions_against_the_store(shop):
    repository = shop.folder / "pipelines"
    commit(repository)
    before = shop.sync().document
    shop.write("pipelines/gold.sql", GOLD.replace("status, ", ""))
    commit(repository)
    shop.write("pipelines/gold.sql", GOLD)
    assert diff(shop, "HEAD~1", "HEAD", "--folder", repository)[1] == {"paid", "Takings"}
    assert diff(shop, "HEAD~1", repository, "--folder", repository) == ([], set())
    assert shop.stored().document == before
    missing = shop.run("diff", "nowhere", "HEAD", "--folder", repository)
    assert (missing.exit_code, "neither a folder nor a Git revision" in missing.output) == (2, True)


def test_an_unreadable_version_is_no_verdict(shop):
    new = edited(shop, "SELECT", "SELECT")
    shop.write("new/databricks.yml", "resources: [")
    assert shop.run("diff", shop.folder / "pipelines", new).exit_code == 2


def test_pipelines_that_read_each_other(shop):
    both = {"gold": GOLD, "marts": TOTALS}
    old, new = versions(shop, both, {"marts": TOTALS})
    assert diff(shop, old, old, shop.folder) == ([], set())
    assert "main.marts.totals" in diff(shop, old, new, shop.folder / "hex")[1]
    shop.write("new/databricks.yml", (old / "databricks.yml").read_text().replace("name: shop", "name: store"))
    assert diff(shop, old, new, shop.folder / "hex") == ([], set())


def test_another_pipeline_as_the_reader_and_as_what_is_read(shop):
    other = shop.write("other/totals.sql", TOTALS).parent
    assert diff(shop, shop.folder / "pipelines", edited(shop, "AS net", "AS gross"), other)[1] == {"main.retail.totals"}
    shop.sync()
    changed = shop.write("changed/totals.sql", TOTALS.replace("net", "nett")).parent
    assert diff(shop, other, changed)[1] == {"main.retail.totals"}


def test_a_crash_is_no_verdict(shop, monkeypatch):
    monkeypatch.setattr("hexdlt.api.diffing.compare", lambda *_: {}["lost"])
    result = shop.run("diff", shop.folder / "pipelines", shop.folder / "pipelines")
    assert (result.exit_code, "Traceback" in result.stderr, result.stdout) == (2, True, "")


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_an_export_that_cannot_be_read_is_named(shop, form):
    export = shop.project("torn", sql("q", "SELECT order_id FROM main.gold.sales", "databricks"))
    export.write_text(export.read_text() + "  - [ {")
    folders = shop.folder / "pipelines", edited(shop, "order_id, ", ""), shop.folder / "hex"
    result = shop.run("diff", *folders, "--format", form)
    assert (result.exit_code, BLIND in result.stdout, "hex/torn.yaml" in result.stdout) == (0, True, True)


def test_a_cell_that_does_not_parse_is_a_blind_spot_by_both_routes(shop):
    shop.project("torn", sql("q", "SELECT order_id, / FROM main.gold.sales", "databricks"))
    folders = shop.folder / "pipelines", edited(shop, "order_id, ", "")
    shop.sync()
    for paths in ([shop.folder / "hex"], []):
        assert answer_to(shop, *folders, *paths)["notes"] == [f"{BLIND} See: hexdlt findings"]


def test_readers_of_a_lost_column_that_are_partly_traced(shop):
    shop.project(
        "notes",
        sql("df", "SELECT * FROM main.gold.sales", "databricks"),
        python("printed", 'print(df["order_id"].sum())') | {"cellLabel": "printed"},
        python("followed", 'stores = df[["store_id"]]'),
        sql("mixed", "SELECT c.* FROM main.gold.sales s JOIN web.site.clicks c USING (store_id)", "databricks"),
    )
    folders = shop.folder / "pipelines", edited(shop, "order_id, ", ""), shop.folder / "hex"
    answer = answer_to(shop, *folders)
    assert (titles(answer["unchecked"]), answer["breaks"]) == ({"scored", "printed", "mixed"}, [])
    edited(shop, "AS net", "AS net, 1 AS one")
    assert answer_to(shop, *folders)["unchecked"] == []


def test_a_name_that_can_no_longer_be_traced_is_not_removed(shop):
    code = (
        "import dlt\nfrom vendor import foo\n@dlt.table(name={})\ndef f():\n    return spark.table('erp.sales.orders')"
    )
    old, new, renamed = (
        shop.write(f"{folder}/a.py", code.format(name)).parent
        for folder, name in (("old", "'m'"), ("new", "foo()"), ("renamed", "'n'"))
    )
    shop.project("board", sql("q", "SELECT status FROM main.retail.m", "databricks"))
    assert diff(shop, old, new, shop.folder / "hex") == ([("untraced", None)], set())
    assert "Cannot tell whether it is still made" in shop.run("diff", old, new, shop.folder / "hex").stdout
    assert diff(shop, old, renamed, shop.folder / "hex")[1] == {"q"}


@pytest.mark.parametrize(("selected", "breaks"), [("q.net", False), ("net", True), ("net, 1 AS one", True)])
def test_a_name_that_moves_to_an_unknown_table(shop, selected, breaks):
    reader = "\nCREATE MATERIALIZED VIEW n AS SELECT {} FROM sales s JOIN zz.q q ON q.k = s.store_id;"
    after = GOLD.replace("AS net", "AS gross") + reader.format(selected)
    answer = answer_to(shop, *versions(shop, {"gold": GOLD + reader.format("net")}, {"gold": after}))
    assert titles(answer["breaks" if breaks else "unchecked"]) == {"main.gold.n"}
    assert bool(answer["breaks"]) == breaks


def test_what_was_broken_before_is_not_broken_by_the_change(shop):
    shop.project("early", sql("q", "SELECT zz FROM main.gold.totals", "databricks"))
    folders = versions(shop, {"gold": GOLD}, {"gold": f"{GOLD}\n{TOTALS}"})
    shop.sync()
    by_exports, by_store = answer_to(shop, *folders, shop.folder / "hex"), answer_to(shop, *folders)
    assert by_exports == by_store
    assert (by_store["breaks"], [one["code"] for one in by_store["new_findings"]]) == ([], ["unknown-column"])


@pytest.mark.parametrize(("expected", "breaks"), [("order_id > 0", True), ("status <> 'order_id'", False)])
def test_an_expectation_on_a_dropped_column(shop, expected, breaks):
    before = GOLD.replace("sales AS", f"sales (CONSTRAINT k EXPECT ({expected})) AS")
    folders = versions(shop, {"gold": before}, {"gold": before.replace("order_id, ", "")})
    assert diff(shop, *folders) == ([("removed", "order_id")], {"main.gold.sales"} if breaks else set())


@pytest.mark.parametrize(
    ("declaration", "breaks"),
    [
        ('@dlt.table(name="t")\n@dlt.expect_or_drop("k", "City IS NOT NULL")', True),
        ('@dlt.expect_all({"k": "store_id > 0", "l": "length(city) > 0"})\n@dlt.table(name="t")', True),
        ('dlt.create_streaming_table("t", expect_all={"k": "city > 0"})\n@dlt.append_flow(target="t")', True),
        ('@dlt.table(name="t")\n@dlt.expect("city", "store_id > 0")', False),
        ('@dlt.table(name="t")\n@dlt.expect_all(dbutils.rules("city"))\n@dlt.expect("k", "city >")', False),
    ],
)
def test_a_python_expectation_on_a_dropped_column(shop, declaration, breaks):
    source = (
        f'import dlt\n{declaration}\ndef f():\n    return spark.table("erp.sales.stores").select("store_id", "city")'
    )
    old, new = shop.write("old/p.py", source), shop.write("new/p.py", source.replace(', "city")', ")"))
    changes, broken = diff(shop, old.parent, new.parent, shop.folder / "hex")
    assert (changes, len(broken)) == ([("removed", "city")], breaks)


def test_a_table_that_is_declared_twice(shop):
    old, new = versions(shop, {"gold": GOLD}, {"gold": f"{GOLD}\n{GOLD}"})
    assert diff(shop, old, new)[1] == {"main.gold.sales"}
    assert diff(shop, new, new)[1] == set()
    flows = (f"CREATE FLOW {name} AS INSERT INTO t BY NAME SELECT city FROM STREAM erp.sales.stores;" for name in "ab")
    after = "\n".join([GOLD, "CREATE STREAMING TABLE t;", *flows])
    assert diff(shop, *versions(shop, {"gold": GOLD}, {"gold": after})) == ([("added", None)], set())


def test_uncommitted_work_and_names_that_are_not_one_revision(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    commit(shop.folder)
    clean = shop.run("diff", "HEAD", ".", "hex", "--folder", "pipelines")
    assert (clean.exit_code, clean.stdout.splitlines()[1]) == (0, "No dataset, column or lineage changed.")
    shop.write("pipelines/gold.sql", GOLD.replace("status, ", ""))
    assert diff(shop, "HEAD", ".", "hex", "--folder", "pipelines") == ([("removed", "status")], {"paid", "Takings"})
    git(shop.folder, "branch", "pipelines")
    for version, advice in {
        "pipelines": "both a path and a Git revision",
        "HEAD:pipelines": "Write HEAD, with --folder pipelines.",
        "a...b": "two arguments: $(git merge-base a b) b",
        "a..b": "two arguments: a b",
        "../nowhere": "Check the path",
    }.items():
        result = shop.run("diff", version, "HEAD")
        assert (result.exit_code, advice in result.stderr, "fetch" in result.stderr) == (2, True, False)
    assert diff(shop, "pipelines~0", "./pipelines", "--folder", "pipelines")[0] == [("removed", "status")]


def test_the_rest_of_a_pipeline_is_a_reader(company):
    silver = "CREATE MATERIALIZED VIEW t AS SELECT order_id, amount FROM erp.sales.orders;"
    view = "CREATE TEMPORARY VIEW v AS SELECT amount FROM t;"
    company.write("pipelines/gold/u.sql", "CREATE MATERIALIZED VIEW u AS SELECT amount FROM LIVE.t")
    company.write("pipelines/gold/w.sql", "CREATE MATERIALIZED VIEW w AS SELECT * FROM v")
    old, new = company.write("pipelines/silver/t.sql", silver).parent, company.folder / "new"
    company.write("pipelines/silver/v.sql", view)
    company.write("new/t.sql", silver.replace(", amount", ""))
    company.write("new/v.sql", view.replace("amount", "order_id"))
    company.project("p", sql("q", "SELECT amount FROM main.retail.u", "databricks"))
    company.sync()
    for readers in ([], [company.folder / "hex", company.folder / "pipelines"]):
        answer = answer_to(company, old, new, *readers)
        assert (titles(answer["breaks"]), titles(answer["unchecked"])) == ({"main.retail.u", "q"}, {"main.retail.w"})


def test_a_project_that_writes_what_the_pipeline_reads(shop):
    saved = "CREATE TABLE main.marts.saved AS SELECT net FROM main.gold.sales"
    shop.project("writer", sql("save", saved, "databricks"))
    reading = "CREATE MATERIALIZED VIEW back AS SELECT net FROM main.marts.saved;"
    old, new = versions(shop, {"gold": GOLD + reading}, {"gold": GOLD.replace("AS net", "AS gross") + reading})
    shop.sync()
    assert diff(shop, old, old) == ([], set())
    assert "save" in diff(shop, old, new)[1]


def test_readers_that_may_mean_the_table(shop):
    text = {"cellType": "MARKDOWN", "cellId": "text", "config": {"source": "Order {{ orders['order_id'][0] }}"}}
    prose = {"cellType": "MARKDOWN", "cellId": "prose", "config": {"source": "The orders have an order_id."}}
    shop.project("bare", sql("short", "SELECT order_id FROM sales", "databricks"))
    shop.project("other", sql("elsewhere", "SELECT order_id FROM archive.sales", "databricks"))
    shop.project("told", sql("orders", "SELECT * FROM main.gold.sales", "databricks"), text, prose)
    shop.sync()
    new = edited(shop, "order_id, ", "")
    for readers in ([], [shop.folder / "hex"]):
        answer = answer_to(shop, shop.folder / "pipelines", new, *readers)
        assert (titles(answer["unchecked"]) - {"scored"}, titles(answer["breaks"])) == (
            {"short"},
            {"Text with order_id"},
        )
    for paths in ([], [shop.folder / "hex", shop.folder / "pipelines"]):
        answer = json.loads(shop.run("impact", "main.gold.sales.net", *paths, "--format", "json").stdout)
        assert answer["lookalikes"] == ["sales"]


@pytest.mark.parametrize("clause", ["CLUSTER BY (store_id, order_id)", "PARTITIONED BY (order_id)"])
def test_a_layout_on_a_dropped_column(shop, clause):
    before = GOLD.replace("sales AS", f"sales {clause} AS")
    folders = versions(shop, {"gold": before}, {"gold": before.replace("order_id, store", "store")})
    assert diff(shop, *folders)[1] == {"main.gold.sales"}


@pytest.mark.parametrize(
    "start", ["CREATE OR REFERSH MATERIALIZED VIEW", "CRAETE OR REFRESH LIVE TABLE", "CREATE STREAM TABLE"]
)
def test_a_typo_in_a_loose_file_is_a_break(shop, start):
    old = shop.write("old/z.sql", "CREATE MATERIALIZED VIEW z AS SELECT 1 AS one").parent
    new = shop.write("new/z.sql", f"{start} z AS SELECT 1 AS one").parent
    assert diff(shop, old, new)[1] == {"z.sql"}


def test_comparisons_that_would_check_too_little(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    commit(shop.folder)
    assert "add --folder pipelines" in shop.run("diff", "HEAD", "pipelines").stderr
    shop.write("moved/more.sql", TOTALS)
    assert "The old version is empty." in shop.run("diff", "HEAD", ".", "--folder", "moved").stdout
    shop.write(".hexdlt/store.db", "")
    assert "No Hex project was checked." in shop.run("diff", "HEAD", ".", "--folder", "pipelines").stdout
    assert "holds no lineage yet" in shop.run("findings").stderr


@pytest.mark.parametrize(
    "bundle", [None, {"catalog": "main", "schema": "own", "libraries": [{"glob": {"include": "*/**"}}]}]
)
def test_a_part_of_a_pipeline_stands_for_the_whole(company, monkeypatch, bundle):
    monkeypatch.chdir(company.folder)
    if bundle:
        company.write("pipelines/databricks.yml", json.dumps({"resources": {"pipelines": {"p": bundle}}}))
    view = "CREATE TEMPORARY VIEW v AS SELECT order_id, amount FROM erp.sales.orders"
    company.write("pipelines/silver/tables.sql", view)
    company.write("pipelines/gold/tables.sql", "CREATE MATERIALIZED VIEW t AS SELECT amount FROM v")
    company.sync()
    commit(company.folder)
    company.write("pipelines/silver/tables.sql", view.replace(", amount", ""))
    for readers in ([], ["."]):
        answer = answer_to(company, "HEAD", ".", *readers, "--folder", "pipelines/silver")
        assert [one["name"][-2:] for one in answer["breaks"]] == [".t"]
        assert any("part of a pipeline" in note for note in answer["notes"])


def test_a_table_that_moves_to_a_pipeline_outside_the_folder(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    commit(shop.folder)
    shop.write("pipelines/gold.sql", "CREATE MATERIALIZED VIEW other AS SELECT 1 AS one")
    shop.write("elsewhere/sales.sql", GOLD.replace("VIEW sales", "VIEW main.gold.sales"))
    assert diff(shop, "HEAD", ".", ".", "--folder", "pipelines")[1] == set()


@pytest.mark.parametrize(("name", "said"), [("t", "It has no schema"), ("${catalog}.s.t", "is not all traced")])
def test_an_edit_to_a_table_that_cannot_be_placed(shop, name, said):
    shop.configure(databricks={"defaults": {}})
    source = f"CREATE MATERIALIZED VIEW {name} AS SELECT 1 AS a, 2 AS b"
    old, new = shop.write("old/t.sql", source), shop.write("new/t.sql", source.replace(", 2 AS b", ""))
    (doubt,) = answer_to(shop, old.parent, new.parent)["unchecked"]
    assert said in doubt["reason"]


@pytest.mark.parametrize(
    ("dropped", "fail_on", "exit_code"),
    [
        ("order_id, ", [], 0),
        ("order_id, ", ["breaks", "affected"], 0),
        ("order_id, ", ["affected", "unchecked"], 1),
        ("status, ", ["affected"], 1),
    ],
)
def test_fail_on_only_widens_what_fails(shop, dropped, fail_on, exit_code):
    folders = shop.folder / "pipelines", edited(shop, dropped, ""), shop.folder / "hex"
    assert shop.run("diff", *folders, *(f"--fail-on={one}" for one in fail_on)).exit_code == exit_code
