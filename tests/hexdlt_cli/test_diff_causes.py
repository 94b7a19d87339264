"""What a comparison says of a change: its formulas, its lines, what it leads to, and whom it shows personal data."""

import pytest

from tests.hexdlt_cli.test_diff import answer_to, versions
from tests.support.exports import app_layout, export, metric, sql

PEOPLE = {"crm.raw.people": {"id": "INT", "email": "STRING", "town": "STRING", "spent": "DOUBLE"}}
BUYERS = """CREATE MATERIALIZED VIEW buyers AS
SELECT id,
  sha2(email, 256) AS contact,
  spent * 2 AS worth
FROM crm.raw.people
WHERE town <> 'Leeds';
"""


@pytest.fixture
def compare(company):
    company.catalog(PEOPLE)
    cells = [
        sql("contacts", "SELECT contact FROM main.gold.buyers", "databricks"),
        sql("total", "SELECT SUM(worth) AS worth FROM main.gold.buyers", "databricks"),
        metric("takings", "total", "worth"),
    ]
    company.project("crm", *cells, appLayout=app_layout("contacts", "takings"))

    def compare(*edits, before=BUYERS):
        after = before
        for old, new in edits:
            assert old in after
            after = after.replace(old, new)
        return answer_to(company, *versions(company, {"gold": before}, {"gold": after}), company.folder / "hex")

    return compare


def test_a_formula_is_given_before_and_after_with_its_lines(compare):
    answer = compare(("spent * 2", "spent * 200"), ("CREATE", "-- In pence\nCREATE"))

    [change] = answer["changes"]
    assert (change["change"], change["column"]) == ("recomputed", "worth")
    assert (change["old"], change["old_line"], change["new"], change["line"]) == ("spent * 2", 4, "spent * 200", 5)
    assert [(one["title"], one["shown"]) for one in answer["affected_apps"]] == [("Crm", ["Takings"])]


def test_each_reader_names_the_changes_that_reach_it(compare):
    answer = compare(("spent * 2", "spent * 3"), ("AS contact", "AS reach"))

    def causes(key):
        changes = answer["changes"]
        return {one["title"]: {changes[place]["column"] for place in one["causes"]} for one in answer[key]}

    assert causes("breaks") == {"contacts": {"contact"}}
    assert causes("affected") == {key: {"worth"} for key in ("main.gold.buyers", "total", "Takings")}


def test_a_condition_changes_the_rows_of_every_reader(compare):
    answer = compare(("Leeds", "York"))

    [change] = answer["changes"]
    assert "Leeds" in change["old"]
    assert "York" in change["new"]
    assert change["line"] == 6
    assert {one["effect"] for one in answer["affected"]} == {"rows"}
    assert len(answer["affected"]) == 4


def test_a_rename_is_paired_only_if_the_column_is_computed_as_before(compare):
    renamed = compare(("AS worth", "AS value"))["changes"]
    replaced = compare(("* 2 AS worth", "* 3 AS value"))["changes"]

    assert [(one["renamed_to"], one["renamed_from"]) for one in renamed] == [("value", None), (None, "worth")]
    assert [(one["renamed_to"], one["renamed_from"]) for one in replaced] == [(None, None)] * 2


@pytest.mark.parametrize("patterns", [{}, {"address": ["*email*"]}])
@pytest.mark.parametrize(
    ("formula", "is_shown"), [("email", True), ("lower(email)", True), ("md5(email)", False), ("town", False)]
)
def test_personal_data_that_loses_its_mask_is_named_with_the_app(company, compare, patterns, formula, is_shown):
    company.configure(sensitive={"columns": patterns})

    answer = compare(("sha2(email, 256)", formula))

    exposures = [(one["title"], one["column"], one["source"], one["label"]) for one in answer["exposures"]]
    assert exposures == [("contacts", "contact", "crm.raw.people.email", next(iter(patterns), None))] * is_shown
    assert ("unmasked" in {one["change"] for one in answer["changes"]}) == is_shown


def test_the_settings_decide_what_is_personal(company, compare):
    company.configure(sensitive={"columns": {"place": ["people.town"]}})

    assert compare(("sha2(email, 256)", "email"))["exposures"] == []
    assert [one["label"] for one in compare(("sha2(email, 256)", "town"))["exposures"]] == ["place"]


def test_what_was_legible_before_is_not_newly_so(company, compare):
    company.configure(sensitive={"columns": {"address": ["*email*"]}})

    answer = compare(("  email", "  upper(email)"), before=BUYERS.replace("sha2(email, 256)", "email"))

    assert [one["change"] for one in answer["changes"]] == ["recomputed"]
    assert answer["exposures"] == []


@pytest.mark.parametrize(("spelled", "is_same"), [("stddev_pop", True), ("stddev_samp", False)])
def test_stddev_is_that_of_a_population_in_mysql(company, spelled, is_same):
    for folder, function in (("old", "stddev"), ("new", spelled)):
        company.write(f"{folder}/app.yaml", export("app", [sql("q", f"SELECT {function}(a) AS x FROM s.t", "mysql")]))

    assert (answer_to(company, company.folder / "old", company.folder / "new")["affected"] == []) == is_same


@pytest.mark.parametrize(("option", "is_shown"), [("fileNamePattern", True), ("rowTag", True), ("vendorOption", False)])
def test_an_option_of_a_read_is_shown_unless_it_could_be_a_secret(compare, option, is_shown):
    before = f"CREATE MATERIALIZED VIEW scans AS SELECT id FROM read_files('/in', {option} => 'first');"

    [change] = compare(("first", "second"), before=before)["changes"]

    assert (change["change"], "second" in change["new"]) == ("refiltered", is_shown)
