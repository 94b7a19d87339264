"""A backfill from the Dagster UI, in a real browser. Set SCREENSHOTS to a folder to keep pictures of it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.exports import sql
from tests.support.processes import free_port, running, wait_for_port

pytestmark = pytest.mark.browser

PATIENCE = 120_000


@pytest.fixture
def ui(company):
    company.configure(schedules={"enabled": False})
    company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders")
    for number in range(12):
        company.project(f"p{number:02}", sql("q", "SELECT amount, missing FROM erp.sales.orders", "databricks"))
    company.write("hex/broken.yaml", "schemaVersion: 3\nmeta: {projectId: p05b}\ncells: [3]\n")
    port = free_port()
    command = [sys.executable, "-m", "hexdlt_cli", "dev", "--config", company.config, "--port", str(port)]
    with running(command, company.folder / "dev.log") as server:
        wait_for_port(port, server)
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def page(ui):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=ui, viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith(ui), lambda route: route.abort())
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        yield page
        picture(page, "last")
        browser.close()


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder) / f"{name}.png")


def reload_until(page, text):
    for _ in range(30):
        page.reload()
        try:
            expect(page.get_by_text(text).first).to_be_visible(timeout=6000)
            return
        except AssertionError:
            continue
    pytest.fail(f"The page never showed {text}")


def test_a_backfill_turns_only_the_broken_project_red(company, page):
    page.goto("/locations/hexdlt_assets.definitions/jobs/hexdlt_discovery/playground")
    page.get_by_role("button", name="Launch Run").click()
    expect(page.get_by_text("13 projects: 13 new or changed")).to_be_visible(timeout=PATIENCE)

    page.goto("/locations/hexdlt_assets.definitions/jobs/hexdlt_hex_lineage")
    page.get_by_role("button", name=re.compile("Materialize all")).click()
    page.get_by_role("button", name="All", exact=True).click()
    picture(page, "launch")
    page.get_by_role("button", name=re.compile("Launch.*backfill", re.IGNORECASE)).click()
    expect(page.get_by_text("Launch runs to materialize")).to_be_hidden(timeout=PATIENCE)

    page.goto("/assets/hex/lineage_edges?view=partitions&partition=p03")
    reload_until(page, "Failed (1)")
    expect(page.get_by_text("Materialized (12)")).to_be_visible()
    expect(page.get_by_text("No input has a column missing")).to_be_visible(timeout=PATIENCE)
    picture(page, "partitions")
    assert len(company.stored().findings) == 13

    page.goto("/assets/hex/data_models?view=partitions&partition=p03")
    expect(page.get_by_text("q.amount")).to_be_visible(timeout=PATIENCE)
    picture(page, "schema")
    page.goto("/locations/hexdlt_assets.definitions/jobs/hexdlt_hex_lineage")
    # Dagster may draw the graph zoomed out, and then shows no counts of partitions.
    expect(page.get_by_text("resolved_tables").first).to_be_visible(timeout=PATIENCE)
    picture(page, "graph")
