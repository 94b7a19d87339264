"""An experimental copy of a file is a warning. It neither breaks anything nor hides an edit to its original."""

import shutil

import pytest

from tests.hexdlt_cli.conftest import GOLD
from tests.hexdlt_cli.test_diff import answer_to, commit, titles
from tests.support.exports import sql

SALES = GOLD.replace("VIEW sales", "VIEW main.gold.sales")
RENAMED = SALES.replace("AS net", "AS gross")
TOTALS = "CREATE MATERIALIZED VIEW totals AS SELECT SUM(net) AS net FROM main.gold.sales;"
LOAD = "CREATE OR REPLACE TABLE main.gold.sales AS SELECT store_id, status, amount AS net FROM erp.sales.orders"


def compared(shop, before, after):
    """The answer for two folders of loose files. `after` gives the files that differ, and None for a deleted one."""
    for version, files in (("old", before), ("new", before | after)):
        for name, text in files.items():
            if text is not None:
                shop.write(f"{version}/{name}", text)
    return answer_to(shop, shop.folder / "old", shop.folder / "new", shop.folder / "hex")


def harm(answer):
    return answer["changes"] + answer["breaks"] + answer["affected"] + answer["new_findings"]


def test_one_loose_file_that_declares_a_table_twice(shop):
    old, new = shop.write("old/gold.sql", GOLD), shop.write("new/gold.sql", f"{GOLD}\n{GOLD}")
    answer = answer_to(shop, old.parent, new.parent)
    assert answer["breaks"] == []
    assert ["declared more than once" in one["reason"] for one in answer["unchecked"]] == [True]


@pytest.mark.parametrize("copy", ["experiments/sales.sql", "etl/sales (1).sql", "a.sql"])
@pytest.mark.parametrize(
    "text", [SALES.replace("* 2", "* 3"), SALES.replace("amount", "nothing") + TOTALS.replace("totals", "t")]
)
def test_a_new_copy_is_a_warning(shop, copy, text):
    answer = compared(shop, {"etl/sales.sql": SALES, "etl/totals.sql": TOTALS}, {copy: text})
    assert harm(answer) == []
    assert [(one["file"], "copy of etl/sales.sql" in one["reason"]) for one in answer["unchecked"]] == [(copy, True)]


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    ("edit", "key"), [(RENAMED, "breaks"), (SALES.replace("* 2", "* 3"), "affected")], ids=["rename", "formula"]
)
def test_a_copy_hides_no_edit_to_its_original(shop, is_new, edit, key):
    files, copy = {"etl/sales.sql": SALES, "etl/totals.sql": TOTALS}, {"etl/salesBackup.sql": SALES}
    answer = compared(shop, files if is_new else files | copy, copy | {"etl/sales.sql": edit})
    assert titles(answer[key]) >= {"main.retail.totals", "paid", "Takings"}
    assert ("etl/salesBackup.sql" in titles(answer["unchecked"])) == is_new


@pytest.mark.parametrize(
    ("text", "warned"), [(SALES.replace("amount", "nothing"), {"scratch/sales.sql"}), (None, set())]
)
def test_a_copy_is_edited_or_deleted(shop, text, warned):
    files = {"etl/sales.sql": SALES, "scratch/sales.sql": SALES.replace("* 2", "* 3")}
    answer = compared(shop, files, {"scratch/sales.sql": text})
    assert (harm(answer), titles(answer["unchecked"])) == ([], warned)


def test_a_copy_that_takes_the_place_of_its_original(shop):
    answer = compared(shop, {"sales.sql": SALES, "sales_draft.sql": RENAMED}, {"sales.sql": None})
    assert titles(answer["breaks"]) == {"paid", "Takings"}


def test_a_file_with_a_table_of_its_own_is_not_left_out(shop):
    files = {"etl/sales.sql": SALES, "legacy/totals.sql": TOTALS}
    answer = compared(shop, files, {"legacy/totals.sql": f"{TOTALS}\n{SALES}", "etl/sales.sql": RENAMED})
    assert titles(answer["breaks"]) == {"paid", "Takings"}
    assert {one["column"] for one in answer["changes"] if one["change"] in ("added", "removed")} == {"net", "gross"}
    assert "legacy/totals.sql" in titles(answer["unchecked"])


def test_a_copy_of_a_temporary_view(shop):
    view = "CREATE TEMPORARY VIEW orders AS SELECT * FROM erp.sales.orders"
    files = {"orders.sql": view, "sales.sql": SALES.replace("erp.sales.orders", "orders")}
    answer = compared(shop, files, {"orders copy.sql": f"{view} WHERE amount > 0"})
    assert (harm(answer), titles(answer["unchecked"])) == ([], {"orders copy.sql"})


@pytest.mark.parametrize(
    ("folders", "edited", "breaks"),
    [
        (("east", "west"), ["east"], False),
        (("east", "west"), ["west"], False),
        (("east", "west"), ["east", "west"], True),
        (("dev", "prod"), ["dev"], False),
        (("dev", "prod"), ["prod"], True),
    ],
)
def test_two_files_of_which_either_may_be_run(shop, folders, edited, breaks):
    answer = compared(shop, {f"{one}/s.sql": SALES for one in folders}, {f"{one}/s.sql": RENAMED for one in edited})
    assert titles(answer["breaks"]) == ({"paid", "Takings"} if breaks else set())
    assert breaks or titles(answer["unchecked"]) == {f"{edited[0]}/s.sql"}


@pytest.mark.parametrize(("name", "is_copy"), [("load_copy.sql", True), ("refill.sql", False)])
def test_a_second_script_is_a_copy_only_by_its_name(shop, name, is_copy):
    answer = compared(shop, {"load.sql": LOAD}, {name: LOAD.replace("amount", "-amount")})
    assert ("Takings" in titles(answer["affected"])) != is_copy
    assert (name in titles(answer["unchecked"])) == is_copy


@pytest.mark.parametrize("name", ["board copy.yaml", "a.yaml"])
def test_a_copy_of_an_export(shop, name):
    shutil.copytree(shop.folder / "hex", shop.folder / "new")
    shop.write(f"new/{name}", (shop.folder / "hex/board.yaml").read_text().replace("store_id, net", "store_id"))
    answer = answer_to(shop, shop.folder / "hex", shop.folder / "new", shop.folder / "pipelines")
    assert (harm(answer), titles(answer["unchecked"])) == ([], {name})


@pytest.mark.parametrize(
    ("copy", "edit"),
    [("lab/sales.sql", ("AS net", "AS gross")), ("sandbox/sales.sql", ("VIEW sales", "VIEW sold"))],
)
def test_a_copy_among_the_readers(shop, monkeypatch, copy, edit):
    monkeypatch.chdir(shop.folder)
    shop.project("board", sql("q", "SELECT net FROM main.gold.sales", "databricks"))
    shop.write(copy, SALES)
    commit(shop.folder)
    shop.write("pipelines/gold.sql", GOLD.replace(*edit))
    assert titles(answer_to(shop, "HEAD", ".", ".", "--folder", "pipelines")["breaks"]) == {"q"}
