"""Opens reports in a real browser. Any error, console message or request for another address fails the test."""

import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest

from hexdlt import Lineage
from tests.support.company import Company
from tests.support.long_project import write_long_project

EXAMPLE = Path(__file__).parents[3] / "examples"
FARE = {"node": "table:lake:spokewise.silver.rides", "column": "fare"}


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def listed(page, title):
    return page.locator(f"h3:text-is('{title}') + ul > li")


def rows(page, title):
    return page.get_by_role("region", name=title, exact=True).locator("tbody tr")


def card(page, name):
    return page.locator(".card", has=page.locator("strong").get_by_text(name, exact=True))


def cards_out_of_sight(page):
    frame = page.locator("#canvas").bounding_box()
    boxes = page.locator(".card").evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert boxes
    ends = (("x", "width"), ("y", "height"))
    return [
        b for b in boxes if any(b[at] < frame[at] or b[at] + b[size] > frame[at] + frame[size] for at, size in ends)
    ]


def zoom(page):
    return page.locator(".stage").evaluate("stage => new DOMMatrix(stage.style.transform).a")


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as one:
        yield one


@pytest.fixture
def show(browser):
    """Opens a report's file, at the address that the keywords give."""
    pages, trouble = [], []

    def show(file, width=1440, height=900, color_scheme="light", **address):
        page = browser.new_page(offline=True, viewport={"width": width, "height": height}, color_scheme=color_scheme)
        pages.append(page)
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda one: one.url.startswith((file.as_uri(), "blob:")) or trouble.append(one.url))
        page.goto(f"{file.as_uri()}#{urlencode(address)}")
        return page

    yield show
    for page in pages:
        page.context.close()
    assert trouble == []


def report_of(company, is_stored=False):
    file = company.folder / "report.html"
    paths = () if is_stored else (company.folder / "hex", company.folder / "pipelines")
    result = company.run("report", *paths, "-o", file)
    assert result.exit_code == 0, result.output
    return file


@pytest.fixture(scope="package")
def example(tmp_path_factory):
    file = tmp_path_factory.mktemp("example") / "report.html"
    file.write_text(Lineage.from_paths(EXAMPLE, config=EXAMPLE / "hexdlt.yaml").to_html(), encoding="utf-8")
    return file


@pytest.fixture(scope="package")
def long_project(tmp_path_factory):
    company = Company(tmp_path_factory.mktemp("long"))
    write_long_project(company)
    return report_of(company)
