"""The start page, a project's page and a pipeline's picture."""

import pytest
from playwright.sync_api import expect

from tests.hexdlt_cli.report.conftest import card, cards_out_of_sight, report_of, rows, search, zoom
from tests.support.long_project import REGIONS

pytestmark = pytest.mark.browser


def test_the_start_page_maps_pipelines_to_apps(example, show):
    page = show(example)

    tiles = {name: page.locator(".map .tile", has_text=name).bounding_box()["x"] for name in ("bronze", "gold", "City")}
    assert tiles["bronze"] < tiles["gold"] < tiles["City"]
    page.get_by_role("searchbox", name="Filter this page").fill("analytics")
    expect(rows(page, "Pipelines and other sources")).to_contain_text(["Member retention"])
    expect(rows(page, "Projects")).to_have_count(1)


def test_a_project_opens_on_its_app_and_then_its_cells(long_project, show):
    page = show(long_project, node="project:regions")

    expect(page.locator("#page h3")).to_have_text(["Takings", "Trends", "Best stores"])
    expect(page.locator(".tiles").first.locator("strong")).to_have_text([f"Daily takings, {one}" for one in REGIONS])
    expect(page.locator(".tile").first).to_contain_text("Average of net")
    expect(rows(page, "Cells in order").locator("td:nth-child(2)")).to_contain_text(
        ["north_sales", "north_best", "south_sales"]
    )
    page.get_by_role("button", name="and 30 more").click()
    expect(rows(page, "Cells in order")).to_have_count(80)

    page.get_by_role("link", name="Draw the cells as a graph").click()
    expect(page.locator(".card.cell")).to_have_count(80)
    assert cards_out_of_sight(page) == []
    assert zoom(page) > 0.6


def test_a_pipeline_opens_on_all_of_its_datasets_from_left_to_right(company, show):
    reads = {
        f"{layer}_{n}": f"{below}_{n}" for n in range(35) for below, layer in (("bronze", "silver"), ("silver", "gold"))
    }
    reads |= {f"bronze_{n}": "erp.sales.orders" for n in range(35)} | {"total": "gold_0"}
    company.bundle(gold="\n".join(f"CREATE MATERIALIZED VIEW {a} AS SELECT amount FROM {b};" for a, b in reads.items()))
    page = show(report_of(company))

    search(page, "shop.gold")

    expect(page.locator("#legend")).to_contain_text("All 106 datasets")
    assert set(page.locator(".card strong").all_inner_texts()) >= set(reads)
    assert cards_out_of_sight(page) == []
    lefts = [card(page, name).bounding_box()["x"] for name in ("bronze_7", "silver_7", "gold_7")]
    assert lefts == sorted(set(lefts))


def test_cards_open_and_collapse_and_columns_can_be_filtered(long_project, show):
    page = show(long_project, pipeline="table::main.gold.north_days")
    expect(page.locator(".column")).to_have_count(0)

    page.get_by_role("button", name="Columns of main.gold.north_days").click()
    expect(page.locator(".column span")).to_have_text(["day", "city", "net"])
    page.get_by_role("button", name="Titles only").click()
    expect(card(page, "south_days").locator(".column")).to_have_count(3)
    page.get_by_role("searchbox", name="Filter columns").fill("NET")
    expect(page.locator(".column span")).to_have_text(["net"] * 20)


def test_names_are_cut_where_they_do_not_differ(long_project, show):
    page = show(long_project, pipeline="table::main.gold.north_days")

    names = page.locator(".card.path strong")

    assert sorted(name.rpartition("/")[2] for name in names.all_inner_texts()) == sorted(REGIONS)
    assert all("…" in name for name in names.all_inner_texts())
    assert names.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
