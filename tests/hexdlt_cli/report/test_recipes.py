"""How is this computed: the recipe, the source, and the lit path."""

import pytest
from playwright.sync_api import expect

from tests.hexdlt_cli.report.conftest import FARE, card, cards_out_of_sight, report_of, search, zoom
from tests.support.exports import python, sql

pytestmark = pytest.mark.browser

LONG_CASE = f"CASE {' '.join(f'WHEN amount = {n} THEN {n}' for n in range(80))} END"


def test_a_metric_says_what_it_takes_and_has_its_whole_recipe(example, show):
    page = show(example)

    search(page, "Revenue against plan")

    expect(page.locator("#details .gist")).to_have_text("Average of attainment")
    formulas = ["CAST(value AS STRING)", "ended_at > started_at", 'sf.sum("fare")', "SUM(fares)", "AVG(attainment)"]
    expect(page.locator(".recipe code")).to_contain_text(["value.fare_cents", *formulas])
    expect(card(page, "station_days")).to_contain_text("join · group by")
    expect(card(page, "stations")).to_be_visible()


def test_source_opens_at_the_marked_expression_however_long_it_is(company, show):
    notes = "".join(f"-- 🚲 Note {number} is about {'this and that, ' * 12}\n" for number in range(250))
    company.bundle(
        gold=f"\n\nCREATE MATERIALIZED VIEW sales AS\n{notes}SELECT 'x' AS a, amount * 2 AS net\nFROM erp.sales.orders;"
    )
    page = show(report_of(company))

    search(page, "sales.net")

    line = page.locator(".line", has=page.locator("mark"))
    expect(line).to_have_attribute("data-number", "254")
    expect(line).to_be_in_viewport()
    assert "".join(page.locator("mark").all_inner_texts()) == "amount * 2"
    expect(line.locator(".k")).to_contain_text(["SELECT"])
    expect(line.locator(".s")).to_have_text("'x'")
    assert page.locator("#code pre").evaluate("one => one.scrollWidth <= one.clientWidth")
    expect(page.locator(".line").last).to_contain_text("FROM erp.sales.orders")


def test_a_step_in_a_helper_opens_the_helper(company, show):
    company.write("pipelines/dues.py", "def after_dues(amount):\n    return amount * 0.8\n")
    company.write(
        "pipelines/gold.py",
        "import dlt\nfrom pyspark.sql.functions import col\nfrom dues import after_dues\n\n@dlt.table\ndef sales():\n"
        "    return spark.table('erp.sales.orders').select(after_dues(col('amount')).alias('net'))\n",
    )
    company.project(
        "board",
        python("helpers", "def doubled(values):\n    return values * 2"),
        sql("q", "SELECT net FROM main.retail.sales", "databricks"),
        python("use", "out = q.assign(twice=doubled(q['net']))"),
    )
    page = show(report_of(company))

    search(page, "out.twice")
    for step, line in (("amount * 0.8", "return amount * 0.8"), ("values * 2", "return values * 2")):
        page.get_by_role("button", name=step).click()
        expect(page.locator(".line", has=page.locator("mark"))).to_have_text(line)


def test_the_panel_can_be_widened_and_closed(example, show):
    page = show(example, **FARE)
    narrow = page.locator("#panel").bounding_box()["width"]

    page.get_by_role("button", name="Widen").click()
    assert page.locator("#panel").bounding_box()["width"] > 2 * narrow
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#panel")).to_be_hidden()
    page.keyboard.press("d")
    expect(page.locator("#details")).to_be_focused()


@pytest.mark.parametrize(
    ("formula", "kind"),
    [
        ("status", "identity"),
        ("upper(status)", "transformation"),
        ("MAX(status)", "aggregation"),
        ("md5(status)", "masked"),
    ],
)
def test_an_edge_shows_what_happens_on_it(company, show, formula, kind):
    company.project("board", sql("q", f"SELECT {formula} AS made FROM erp.sales.orders", "databricks"))
    page = show(report_of(company))

    search(page, "q.made")

    expect(page.locator("#canvas path")).to_have_class([kind])
    expect(page.locator("#legend path")).to_have_class([kind])


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1024, 768)])
def test_a_lit_path_fits_the_window_at_a_readable_size(example, show, width, height):
    page = show(example, width, height, **FARE)

    expect(card(page, "rides.completed")).to_be_in_viewport()
    expect(card(page, "Revenue against plan")).to_be_in_viewport()
    assert cards_out_of_sight(page) == []
    assert zoom(page) >= 0.75
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_hops_that_only_copy_can_be_folded(long_project, show):
    page = show(long_project, node="table::main.gold.north_clean", column="net", fold=0)
    edges = page.locator("#canvas path.transformation").count()
    expect(card(page, "north_copy")).to_be_visible()

    page.get_by_role("button", name="Fold copies").click()

    expect(card(page, "north_copy")).to_have_count(0)
    expect(card(page, "north_clean")).to_be_visible()
    expect(page.locator("#legend")).to_contain_text("2 hops folded")
    assert page.locator("#canvas path.transformation").count() == edges > 0


@pytest.mark.parametrize(
    ("query", "step", "before"),
    [
        ("SELECT order_id + net_amount * 2 AS x, amount * 2 AS y FROM t", "amount * 2", "AS x, "),
        ("SELECT amount, SUM(order_id) AS y FROM t GROUP BY amount", "amount", "GROUP BY "),
        ("SELECT amount AS y FROM t WHERE amount > 10 QUALIFY amount > 1", "amount > 1", "QUALIFY "),
        (f"SELECT {LONG_CASE} AS y FROM t", LONG_CASE, "SELECT "),
    ],
    ids=["formula", "grouping", "filter", "long"],
)
def test_the_mark_is_on_the_step_and_not_on_what_looks_like_it(company, show, query, step, before):
    company.catalog({"erp.s.t": ["order_id", "amount", "net_amount"]})
    company.project("board", sql("q", query.replace("FROM t", "FROM erp.s.t"), "databricks"))
    page = show(report_of(company), node="cell:board/q")

    page.get_by_role("button", name=step, exact=True).click()

    spelled = "all => all.map(one => one.matches('mark') ? `[${one.textContent}]` : one.textContent).join('')"
    assert f"{before}[{step}]" in page.locator(".line > *").evaluate_all(spelled).replace("][", "")


def test_a_finding_leads_to_its_line(company, show):
    company.project("board", sql("q", "SELECT amount,\n  status,\n  price\nFROM erp.sales.orders", "databricks"))
    page = show(report_of(company), page="findings")

    page.get_by_role("link", name="board.yaml").click()

    expect(page.locator("mark")).to_have_text(["price"])
