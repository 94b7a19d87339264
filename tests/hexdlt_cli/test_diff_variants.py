"""Loose files of which several make the same tables. Adding or deleting one changes nothing in the others."""

import pytest

from tests.hexdlt_cli.test_diff import titles
from tests.hexdlt_cli.test_diff_copies import compared

LOAD = "CREATE MATERIALIZED VIEW raw AS SELECT store_id, amount FROM erp.sales.orders"
SUMS = "CREATE MATERIALIZED VIEW sums AS SELECT store_id, SUM(amount) AS amount FROM raw GROUP BY store_id"
PLAIN = {"load.sql": LOAD, "sums.sql": SUMS}
FAST = {"load_fast.sql": LOAD, "sums_fast.sql": SUMS}


@pytest.fixture(autouse=True)
def no_schema(shop):
    shop.configure(databricks={"defaults": {}})


@pytest.mark.parametrize("others", [{}, {"sums_wide.sql": SUMS}], ids=["two", "three"])
@pytest.mark.parametrize("change", ["added", "removed"])
def test_a_variant_comes_or_goes(shop, change, others):
    before, after = (PLAIN, FAST) if change == "added" else (PLAIN | FAST, dict.fromkeys(FAST))
    answer = compared(shop, before | others, after)
    assert (answer["breaks"], answer["affected"]) == ([], [])
    assert {(one["change"], one["file"] or one["old_file"]) for one in answer["changes"]} == {
        (change, file) for file in FAST
    }


def test_a_variant_that_loses_its_own_input(shop):
    files = {f"{folder}/{name}": text for folder in ("east", "west") for name, text in PLAIN.items()}
    answer = compared(shop, files, {"east/load.sql": LOAD.replace(", amount", "")})
    assert [one["file"] for one in answer["breaks"]] == ["east/sums.sql"]


def test_files_that_a_new_one_splits_keep_their_tables(shop):
    other = "CREATE MATERIALIZED VIEW cities AS SELECT city FROM erp.sales.stores"
    files = {"a/load.sql": LOAD, "a/sums.sql": SUMS, "b/cities.sql": other}
    answer = compared(shop, files, {"b/load.sql": LOAD, "a/load.sql": LOAD.replace(", amount", "")})
    assert {(one["change"], one["dataset"]) for one in answer["changes"]} == {("added", "raw"), ("removed", "raw")}
    assert titles(answer["breaks"]) == {"sums"}


def test_a_variant_is_renamed(shop):
    renamed = {"sums_fast.sql": None, "totals_fast.sql": SUMS}
    assert compared(shop, PLAIN | FAST, renamed)["changes"] == []


def test_a_file_takes_on_the_name_of_another_files_table(shop):
    files = {"a.sql": LOAD.replace("VIEW raw", "VIEW first"), "b.sql": LOAD.replace("amount", "-amount AS amount")}
    answer = compared(shop, files, {"a.sql": LOAD})
    assert {(one["change"], one["dataset"]) for one in answer["changes"]} == {("removed", "first"), ("added", "raw")}


TEMPLATE = "CREATE STREAMING TABLE {{ name }} AS SELECT * FROM STREAM {{ source }}"


@pytest.mark.parametrize("before", [{}, {"each.sql": TEMPLATE.replace("*", "id")}], ids=["new", "edited"])
def test_a_template_is_a_warning(shop, before):
    answer = compared(shop, PLAIN | before, {"each.sql": TEMPLATE})
    assert (answer["breaks"], titles(answer["unchecked"])) == ([], {"each.sql"})


@pytest.mark.parametrize("after", [{"sums.sql": TEMPLATE}, {"more.sql": TEMPLATE.replace("{{", "(")}])
def test_other_files_that_do_not_parse_are_breaks(shop, after):
    assert {one["file"] for one in compared(shop, PLAIN, after)["breaks"]} == set(after)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_file_that_two_pipelines_share_in_only_one_version(shop, is_reversed):
    sharing = SUMS.replace("FROM raw", "FROM LIVE.raw")
    files = {"load.sql": LOAD, "sums_a.sql": sharing, "sums_b.sql": sharing}
    alone = files | {"sums_b.sql": SUMS.replace("FROM raw", "FROM erp.sales.orders")}
    answer = compared(shop, *((alone, files) if is_reversed else (files, alone)))
    assert (answer["changes"], answer["affected"]) == ([], [])
