import os
from pathlib import Path

import pytest

from tests.hexdlt_cli.report.conftest import FARE

pytestmark = pytest.mark.browser

VIEWS = [
    {},
    FARE,
    FARE | {"panel": "wide", "fold": 1},
    FARE | {"view": "dependents"},
    FARE | {"column": "gone"},
    {"pipeline": FARE["node"], "details": 1},
    {"node": "project:2d11e2a3-5fd0-5ef5-95c6-492c4e8aac27"},
    {"node": "table:lake:spokewise.gold.member_value"},
    {"page": "search", "filter": "ride"},
    *({"page": name} for name in ("broken", "sensitive", "unused", "findings")),
]


def serious_faults(page):
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text(encoding="utf-8"))
    answer = page.evaluate("axe.run({preload: false})")
    assert len(answer["passes"]) > 10
    serious = (one for one in answer["violations"] if one["impact"] in ("serious", "critical"))
    return [(one["id"], node["html"], node["failureSummary"]) for one in serious for node in one["nodes"]]


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
@pytest.mark.parametrize("address", VIEWS, ids=str)
def test_axe_finds_no_serious_fault_and_the_page_fits_a_small_window(example, show, address, color_scheme):
    page = show(example, 1024, 768, color_scheme, **address)

    assert serious_faults(page) == []
    assert page.locator("html, #page, #toolbar").evaluate_all(
        "all => all.every(one => one.scrollWidth <= one.clientWidth)"
    )


@pytest.mark.parametrize("text", ["e", "zebra"])
def test_nor_in_the_list_of_matches(example, show, text):
    page = show(example)
    page.get_by_role("combobox").fill(text)

    assert serious_faults(page) == []
