"""The Dagster UI in a real browser, from an empty instance. Set SCREENSHOTS to a folder to keep pictures of it."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.exports import sql
from tests.support.processes import free_port, running, wait_for_port

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
PATIENCE = 120_000
GOOD = sql("q", "SELECT amount FROM erp.sales.orders", "databricks")


@pytest.fixture
def clone(tmp_path):
    """What a plain `dagster dev` needs of a fresh clone."""
    folder = tmp_path / "clone"
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns(".hexdlt"))
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(ROOT / name, folder)
    return folder


@contextmanager
def browsing(command, folder, **variables):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with (
        running([*command, "--port", str(port)], folder / "dev.log", cwd=folder, env=os.environ | variables) as server,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        wait_for_port(port, server)
        page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        try:
            yield page
        finally:
            picture(page, "last")


def dagster_dev(folder, **variables):
    return browsing([Path(sys.executable).with_name("dagster"), "dev", "--host", "127.0.0.1"], folder, **variables)


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder) / f"{name}.png")


def wait_for(page, path, text, times=1, exact=False):
    """Reloads until the text shows. Parts of Dagster's pages load once, and keep what a run had done by then."""
    for _ in range(60):
        page.goto(path)
        try:
            expect(page.get_by_text(text, exact=exact).nth(times - 1)).to_be_visible(timeout=8000)
            return
        except AssertionError:
            continue
    pytest.fail(f"{path} never showed {text}")


def materialize_all(page, path):
    page.goto(path)
    page.get_by_role("button", name=re.compile("Materialize all")).click()


def launch_backfill(page):
    page.get_by_role("button", name=re.compile("Launch.*backfill", re.IGNORECASE)).click()
    expect(page.get_by_text("Launch runs to materialize")).to_be_hidden(timeout=PATIENCE)


def test_a_new_instance_turns_green_by_itself_and_an_app_leads_to_a_pipelines_table(clone):
    # This project has mistakes on purpose.
    (clone / "examples/hex/station-upkeep.yaml").unlink()
    with dagster_dev(clone) as page:
        wait_for(page, "/assets/hex/summary", "Attention is needed for 0 of 2 projects")
        expect(page.get_by_text("click Reload definitions")).to_be_visible()
        for kind in ("hex", "dlt"):
            wait_for(page, f"/assets/{kind}/lineage_edges?view=partitions", "Materialized (2)")
            wait_for(page, f"/assets/{kind}/summary?view=checks", "Succeeded", times=4, exact=True)
        page.goto("/asset-groups")
        page.get_by_role("button", name="Reload definitions").click()
        expect(page.get_by_text("hexdlt_apps").first).to_be_visible(timeout=PATIENCE)
        picture(page, "groups")

        page.goto("/assets")
        page.get_by_text("Search", exact=True).click()
        page.get_by_placeholder(re.compile("Search assets")).fill("City performance")
        page.get_by_text("Asset in hexdlt").first.click()
        expect(page.get_by_text("The Hex project City performance.")).to_be_visible(timeout=PATIENCE)
        page.get_by_role("tab", name="Lineage").click()
        table = page.get_by_text("station_days", exact=True).first
        expect(table).to_be_visible(timeout=PATIENCE)
        picture(page, "lineage")
        table.click()
        expect(page).to_have_url(re.compile("/assets/lake/spokewise/gold/station_days"), timeout=PATIENCE)
        page.get_by_role("tab", name="Overview").click()
        expect(page.get_by_text("Made by the pipeline")).to_be_visible(timeout=PATIENCE)
        picture(page, "table")


def test_one_page_tells_which_of_200_projects_need_attention(company, clone):
    names = [f"weekly-kpi-{number:03}" for number in range(200)]
    for name in names:
        company.project(name, GOOD)
    damaged = [name for number, name in enumerate(names) if number % 30 < 2]
    for name in damaged:
        file = company.folder / f"hex/{name}.yaml"
        file.write_text(file.read_text() + "  - [\n")
    company.project(names[77], GOOD, sql("r", "SELECT FROM WHERE", "databricks"))
    company.project(names[155], GOOD, sql("r", "SELECT * FROM no.such.table", "databricks"))
    with dagster_dev(clone, HEXDLT_CONFIG=str(company.config)) as page:
        wait_for(page, "/assets/hex/summary", "16 of 200 projects: 14 unreadable, 1 parse error, 1 low coverage")
        rows = page.locator("table table tbody tr")
        expect(rows).to_have_count(16)
        shown = [row.lower().split()[0].removesuffix(".yaml") for row in rows.all_inner_texts()]
        assert shown == [*damaged, names[77], names[155]]
        page.set_viewport_size({"width": 1500, "height": 1330})
        picture(page, "summary")
        page.get_by_text("[Show Markdown]").last.click()
        every_project = page.get_by_role("dialog").locator("tbody tr")
        expect(every_project).to_have_count(200)
        partitions = every_project.first.get_by_role("link").get_attribute("href")
        for text in ("Failed (14)", "Materialized (186)"):
            wait_for(page, partitions, text)


def test_an_early_click_says_what_to_wait_for_and_a_backfill_turns_only_the_broken_project_red(company):
    company.configure(schedules={"enabled": False})
    company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders")
    for name in "abc":
        company.project(name, sql("q", "SELECT amount, missing FROM erp.sales.orders", "databricks"))
    company.write("hex/b.yaml", "schemaVersion: 3\nmeta: {projectId: b}\ncells: [3]\n")
    location = "/locations/hexdlt_assets.definitions"
    with browsing([sys.executable, "-m", "hexdlt_cli", "dev"], company.folder) as page:
        materialize_all(page, "/asset-groups")
        launch_backfill(page)
        wait_for(page, "/assets/hex/summary", "No project has been listed yet")

        page.goto(f"{location}/jobs/hexdlt_discovery/playground")
        page.get_by_role("button", name="Launch Run").click()
        expect(page.get_by_text("3 projects: 3 new or changed")).to_be_visible(timeout=PATIENCE)
        materialize_all(page, f"{location}/asset-groups/hexdlt_hex")
        page.get_by_role("button", name="All", exact=True).click()
        launch_backfill(page)
        for text in ("Failed (1)", "Materialized (2)", "No input has a column missing"):
            wait_for(page, "/assets/hex/lineage_edges?view=partitions&partition=a", text)
        picture(page, "partitions")
        page.goto("/runs")
        backfill = page.locator("a[href*='/runs/b/']").first.get_attribute("href")
        wait_for(page, backfill, re.compile(r"lineage_edges.*completed3021$"))
        picture(page, "backfill")

        # `hexdlt dev` knows where its web server is, so the apps appear with no Reload.
        page.goto(f"{location}/sensors/hexdlt_batches")
        page.locator("label:has(input[type=checkbox])").first.click()
        wait_for(page, "/assets/hex_apps/a", "The Hex project A.")
