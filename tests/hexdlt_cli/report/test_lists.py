"""The table of dependents, and the pages of answers."""

import csv

import pytest
from playwright.sync_api import expect

from tests.hexdlt_cli.report.conftest import card, listed, report_of, rows, search
from tests.support.exports import app_layout, metric, python, sql

pytestmark = pytest.mark.browser


def test_the_apps_of_a_column_say_how_it_reaches_them(shop, show):
    scored = python("py", "import vendor\nscored = vendor.score(all)")
    everything, risk = sql("all", "SELECT * FROM main.gold.sales", "databricks"), sql("risky", "SELECT a FROM scored")
    shop.project("other", everything, scored, risk, appLayout=app_layout("risky"))
    page = show(report_of(shop))

    search(page, "orders.status")

    expect(listed(page, "Shown in apps")).to_have_text(["Takings in Board rows only", "risky in Other maybe"])
    expect(page.locator(".card.shown")).to_have_count(2)
    expect(page.locator("#canvas path.rows")).to_have_count(1)


def test_all_dependents_can_be_filtered_and_saved(shop, show):
    titles = ["=HYPERLINK(1)", " +1", "-1", "@A1", 'Said "so",\ntwice', "Größe"]
    charts = [metric(f"m{at}", "kept", "net") for at in range(len(titles))]
    for chart, title in zip(charts, titles, strict=True):
        chart["config"]["title"] = title
    shop.project(
        "notes", sql("q", "SELECT net FROM main.gold.sales", "databricks"), sql("kept", "SELECT * FROM q"), *charts
    )
    page = show(report_of(shop))
    search(page, "sales.net")
    expect(listed(page, "Charts outside apps")).to_have_count(len(titles))

    page.get_by_role("link", name="dependents, as a table").click()
    page.get_by_role("searchbox", name="Filter this page").fill("notes metric")
    expect(rows(page, "Dependents")).to_have_count(len(titles))
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()

    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.DictReader(file))
    assert [one["Name"] for one in saved] == [*(f"'{one}" for one in titles[:4]), *titles[4:]]
    assert {(one["Effect"], one["Columns"], one["Made in"]) for one in saved} == {("values", "net", "Notes")}


@pytest.mark.parametrize(
    ("title", "table", "text", "row"),
    [
        ("Broken now", "Faults", "avg_minutes", "Busiest stations"),
        ("Personal data", "Shown unmasked", "riding_members", "Best plans.home_city"),
        ("Unused", "Not certain", "source_file", "repair_tickets"),
        ("Findings", "Unexplained tables", "survey_answers", "Survey scores"),
    ],
)
def test_each_answer_has_a_page_that_search_finds(example, show, title, table, text, row):
    page = show(example)

    page.get_by_role("combobox").fill(text)
    page.get_by_role("option", name=title).click()

    expect(page.locator("#page h1")).to_have_text(title)
    expect(rows(page, table)).to_have_count(1)
    rows(page, table).get_by_role("link", name=row).click()
    expect(page.locator(".card.chosen")).to_be_visible()


def test_without_patterns_the_page_of_personal_data_gives_no_verdict(shop, show):
    expect(show(report_of(shop), page="sensitive").locator("#page")).to_contain_text("Nothing says which columns")


def test_findings_are_grouped_with_their_fix_which_an_unknown_table_gives_too(company, show):
    for name in "abc":
        company.project(name, sql("q", "SELECT a FROM erp.lost.rates", "databricks"))
    company.project("d", sql("q", "SELECT b FROM erp.lost.zones", "databricks"))
    page = show(report_of(company), page="findings")

    expect(page.locator(".cause")).to_contain_text("3 places, costs 3 columns")
    expect(page.locator(".cause li li")).to_contain_text(["q in A", "q in B", "q in C"])
    lines = page.locator(".cause .lines").inner_text()
    assert [line.partition(":")[0].strip() for line in lines.splitlines()[1:]] == [
        "tables",
        "erp.lost.rates",
        "erp.lost.zones",
    ]
    search(page, "lost.rates")
    expect(card(page, "rates")).to_contain_text("Fix: add it to the catalog")
    expect(page.locator("#panel .lines")).to_have_text(lines.rpartition("\n")[0])
