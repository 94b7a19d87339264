"""The report, in a real browser."""

import json
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.exports import app_layout, no_code, python, sql

pytestmark = pytest.mark.browser


@contextmanager
def opened(company, *paths, **options):
    file = company.folder / "report.html"
    assert company.run("report", *paths, "-o", file).exit_code == 0
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page(offline=True, **options)
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))
        page.goto(file.as_uri())
        yield page
        assert trouble == []


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def test_search_click_follow_a_link_and_share(shop):
    shop.sync()
    with opened(shop) as page:
        search(page, "gold.sales")
        expect(page.locator("#panel pre")).to_contain_text("amount * 2 AS net")
        lefts = [
            page.locator(".card", has=page.get_by_text(name, exact=True)).first.bounding_box()["x"]
            for name in ("orders", "sales", "paid", "Takings")
        ]
        assert lefts == sorted(set(lefts))
        page.locator(".card.chosen").get_by_text("net").click()
        expect(page.locator(".lit span")).to_have_text(["amount", "net", "net", "net", "net"])
        shared = page.url
        page.locator("#panel").get_by_role("link", name="Takings").click()
        expect(page.locator("#panel h2")).to_have_text("Takings")
        page.go_back()
        expect(page.locator("#panel h2")).to_have_text("net")
        page.goto("about:placeholder")
        page.goto(shared)
        expect(page.locator(".column[aria-current] span")).to_have_text("net")
        search(page, "scored")
        expect(page.locator("#panel")).to_contain_text("does not follow vendor.score")


def test_by_keyboard_in_the_dark(shop):
    with opened(shop, shop.folder / "hex", shop.folder / "pipelines", color_scheme="dark") as page:

        def brightness():
            return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

        search(page, "erp.sales.orders")
        expect(page.locator(".card.chosen .head")).to_be_focused()
        for key in (*["ArrowDown"] * 3, "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#panel h2")).to_have_text("status")
        expect(page.locator("path.use")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(page.locator(".lit")).to_have_count(0)
        dark = brightness()
        page.get_by_role("button", name="Switch between light and dark").click()
        assert dark < 50 < 200 < brightness()


def listed(page, title):
    return page.locator(f"h3:text-is('{title}') + ul > li")


def test_the_apps_of_a_column_are_those_that_impact_finds(shop):
    scored = python("py", "import vendor\nscored = vendor.score(all)")
    everything, risk = sql("all", "SELECT * FROM main.gold.sales", "databricks"), sql("risky", "SELECT a FROM scored")
    shop.project("other", everything, scored, risk, appLayout=app_layout("risky"))
    shop.sync()
    apps = json.loads(shop.run("impact", "orders.status", "--format", "json").stdout)["apps"]
    assert [app["shown"] for app in apps] == [["Takings"], ["risky"]]
    with opened(shop) as page:
        search(page, "orders.status")
        expect(listed(page, "Shown in apps")).to_have_text(["Takings in Board rows only", "risky in Other maybe"])
        expect(page.locator(".card.shown")).to_have_count(2)
        expect(page.locator("path.rows")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(listed(page, "Shown in apps")).to_have_text(["Takings in Board", "risky in Other rows only"])


def test_search_prefers_the_exact_name_and_knows_variables(company):
    company.project(
        "a",
        sql("old_orders", "SELECT 1 AS amount", "databricks"),
        sql("q", "SELECT amount FROM erp.sales.orders", "databricks", result="at_risk") | {"cellLabel": "Leaving"},
    )
    with opened(company, company.folder / "hex") as page:
        search(page, "orders.amount")
        expect(page.locator("#panel > p").first).to_have_text("column of erp.sales.orders")
        search(page, "at_risk")
        expect(page.locator("#panel h2")).to_have_text("Leaving")


def test_the_overview_groups_findings_by_cause(company):
    for name in "abc":
        company.project(name, sql("q", "SELECT a FROM erp.lost.rates", "databricks"))
    with opened(company, company.folder / "hex") as page:
        expect(page.locator(".cause summary")).to_contain_text(["3 places, costs 3 columns"])
        page.locator(".cause summary").click()
        expect(page.locator(".cause li > span > span")).to_have_text(["q in A", "q in B", "q in C"])


def test_markup_cycles_and_crowds(company):
    markup = "</script><img src=x onerror=alert(1)><!-- $data"
    save = no_code(
        "WRITEBACK",
        "w",
        dataframeName="q",
        dataConnectionId="databricks",
        databaseName="erp",
        schemaName="sales",
        tableName="orders",
        overwrite=False,
    )
    company.project(
        "loop",
        sql("q", f"SELECT amount, 1 AS `{markup}` FROM erp.sales.orders", "databricks") | {"cellLabel": markup},
        save,
    )
    for number in range(100):
        company.project(f"p{number}", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    with opened(company, company.folder / "hex") as page:
        search(page, "erp.sales.orders amount")
        expect(page.locator(".card.cell").get_by_text(markup).first).to_be_visible()
        assert page.locator("img").count() == 0
        before = page.locator(".card").count()
        assert before < 20
        page.get_by_role("button", name="95 more readers").click()
        assert page.locator(".card").count() > before
        expect(listed(page, "Feeds").nth(3)).to_have_text("q.amount in P2")
        listed(page, "Feeds").get_by_role("button", name="and 95 more").click()
        expect(listed(page, "Feeds")).to_have_count(101)
