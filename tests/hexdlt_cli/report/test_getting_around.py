"""Search, links, the history and the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.hexdlt_cli.report.conftest import FARE, card, listed, report_of, rows, search, zoom
from tests.support.exports import app_layout, no_code, sql

pytestmark = pytest.mark.browser


def test_search_click_follow_a_link_and_go_back(shop, show):
    shop.sync()
    page = show(report_of(shop, is_stored=True))

    search(page, "gold.sales")
    expect(page.locator("#code")).to_contain_text("amount * 2 AS net")
    lefts = [card(page, name).bounding_box()["x"] for name in ("orders", "sales", "paid", "Takings")]
    assert lefts == sorted(set(lefts))
    page.locator(".card.chosen").get_by_text("net").click()
    expect(page.locator(".lit span")).to_have_text(["amount", "net", "net", "net", "net"])
    page.locator("#panel").get_by_role("link", name="Takings").click()
    expect(page.locator("#panel h2")).to_have_text("Takings")
    page.go_back()
    expect(page.locator(".column[aria-current] span")).to_have_text("net")
    search(page, "scored")
    expect(page.locator("#panel")).to_contain_text("does not follow vendor.score")


def test_back_a_reload_and_a_shared_link_keep_what_was_opened(example, show):
    page = show(example, **FARE)

    def view(page):
        columns = card(page, "station_days").locator(".column").count()
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return (
            columns,
            zoom(page),
            colour,
            page.locator("#panel").bounding_box(),
            page.locator("mark").all_inner_texts(),
        )

    at_first = view(page)
    page.get_by_role("button", name="Widen").click()
    page.get_by_role("button", name="All columns of lake.spokewise.gold.station_days").click()
    page.get_by_role("button", name="Zoom in").click()
    page.get_by_role("button", name="Switch the theme").click()
    page.get_by_role("button", name="ended_at > started_at").click()
    wanted, link = view(page), page.url
    assert all(now != before for now, before in zip(wanted, at_first, strict=True))

    page.reload()
    assert view(page) == wanted
    page.get_by_role("link", name="Findings").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.go_back()
    expect(page.locator("#panel")).to_be_visible()
    assert view(page) == wanted
    other = show(example)
    other.goto(link)
    expect(other.locator("#panel")).to_be_visible()
    assert view(other) == wanted


def test_back_keeps_a_theme_that_was_chosen_later_and_the_place_on_the_page(long_project, show):
    page = show(long_project, node="project:regions", color_scheme="dark")
    rows(page, "Cells in order").get_by_role("link", name="coast_sales").first.scroll_into_view_if_needed()
    page.wait_for_function("() => history.state.scrolled")
    scrolled = page.locator("#page").evaluate("one => one.scrollTop")
    rows(page, "Cells in order").get_by_role("link", name="coast_sales").first.click()
    page.get_by_role("button", name="Switch the theme").click()

    page.go_back()

    expect(page.locator("#page h1")).to_be_attached()
    expect(page.locator("#page")).to_have_js_property("scrollTop", scrolled)
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    assert scrolled > 0


@pytest.mark.parametrize(
    ("address", "said"),
    [(FARE | {"column": "price"}, "has no column price"), ({"node": "table:gone"}, "nothing with the id table:gone")],
)
def test_a_link_to_what_is_gone_says_so(example, show, address, said):
    expect(show(example, **address).get_by_role("alert")).to_contain_text(said)


def test_by_keyboard(shop, show):
    page = show(report_of(shop))
    search(page, "erp.sales.orders")
    expect(page.locator(".card.chosen .head")).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")

    for key in (*["ArrowDown"] * 3, "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".column[aria-current] span")).to_have_text("status")
    expect(page.locator("#canvas path.use")).to_have_count(1)
    page.keyboard.press("d")
    expect(page.locator("#details")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".column[aria-current]")).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("sales")
    page.keyboard.press("Escape")
    expect(page.locator("#results")).to_be_hidden()
    expect(page.locator(".column[aria-current]")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".lit")).to_have_count(0)


def test_the_arrows_stay_on_the_lit_path(example, show):
    page = show(example, **FARE, all=FARE["node"])
    passed = []

    for key in ["ArrowUp"] * 4 + ["ArrowDown"] * 6 + ["ArrowLeft", "ArrowRight"] * 2:
        page.keyboard.press(key)
        passed += page.locator(".lit:focus span").all_inner_texts()

    assert passed[:8] == ["fare_cents", "payload", "value", "value", "payload", "fare_cents", "fare", passed[7]]
    assert len(passed) == 14


def test_search_prefers_the_exact_name_and_knows_variables(company, show):
    company.project(
        "a",
        sql("old_orders", "SELECT 1 AS amount", "databricks"),
        sql("q", "SELECT amount FROM erp.sales.orders", "databricks", result="at_risk") | {"cellLabel": "Leaving"},
    )
    page = show(report_of(company))

    search(page, "orders.amount")
    expect(page.locator("#details .about")).to_have_text("column of erp.sales.orders")
    search(page, "at_risk")
    expect(page.locator("#panel h2")).to_have_text("Leaving")


def test_search_says_how_many_it_leaves_out(long_project, show):
    page = show(long_project)

    page.get_by_role("combobox").fill("net")
    page.get_by_role("option", name="All 100 matches").click()

    page.get_by_role("button", name="and 50 more").click()
    expect(rows(page, "Matches")).to_have_count(100)


def test_owners_views_and_links_come_from_a_workspace(company, hex_api, databricks_api, show):
    cell = sql("q", "SELECT amount FROM orders", "warehouse")
    hex_api.edit("board", cell, owner={"email": "finance@example.com"})
    hex_api.view("board", 12)
    databricks_api.write("/Shop/sales.sql", "CREATE MATERIALIZED VIEW sales AS SELECT amount FROM erp.sales.orders;")
    databricks_api.pipeline("gold", "/Shop/**", beside={"creator_user_name": "etl@example.com"})
    company.sync()
    page = show(report_of(company, is_stored=True))

    rows(page, "Projects").get_by_role("link", name="Board").click()
    expect(page.locator("#page .facts")).to_contain_text("finance@example.com")
    expect(page.locator("#page .facts")).to_contain_text("12 in 30 days")
    assert page.get_by_role("link", name="Open in Hex").get_attribute("href").startswith(f"{hex_api.url}/spokewise/")
    search(page, "gold.sales")
    expect(page.locator("#panel .facts")).to_contain_text("etl@example.com")
    link = page.get_by_role("link", name="Open in Databricks").get_attribute("href")
    assert link.startswith(f"{databricks_api.url}/pipelines/")


def test_markup_cycles_and_crowds(company, show):
    markup = "</script><img src=x onerror=alert(1)><!-- $graph"
    target = {"databaseName": "erp", "schemaName": "sales", "tableName": "orders", "overwrite": False}
    company.project(
        "loop",
        sql("q", f"SELECT amount, 1 AS `{markup}` FROM erp.sales.orders", "databricks") | {"cellLabel": markup},
        no_code("WRITEBACK", "w", dataframeName="q", dataConnectionId="databricks", **target),
        appLayout=app_layout("q"),
    )
    for number in range(100):
        company.project(f"p{number}", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    page = show(report_of(company))

    search(page, "erp.sales.orders amount")

    expect(listed(page, "Shown in apps")).to_contain_text([markup])
    before = page.locator(".card").count()
    page.get_by_role("button", name="more readers").first.click()
    assert before < page.locator(".card").count() < 60
    listed(page, "Shown in apps").get_by_role("link").click()
    expect(page.locator("#code")).to_contain_text(markup)
    assert page.locator("img").count() == 0


def test_a_scroll_that_ends_as_a_link_is_followed_does_not_undo_the_link(example, show):
    page = show(example)

    page.evaluate("() => { location.hash = 'page=unused'; byId('page').dispatchEvent(new Event('scrollend')); }")

    expect(page.locator("#page h1")).to_have_text("Unused")
