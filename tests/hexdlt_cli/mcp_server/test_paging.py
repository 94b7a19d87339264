import json

import pytest

from hexdlt.queries.results import Comparison, Unchecked
from hexdlt_cli.mcp_server.caveats import caveats_of
from hexdlt_cli.mcp_server.paging import HELD_ANSWERS, MAX_PAGE_CHARACTERS, Pager
from tests.support.exports import sql


@pytest.fixture
def crowd(shop):
    cells = [sql(f"reader_{number}", "SELECT net FROM main.gold.sales", "databricks") for number in range(120)]
    return shop.project("crowd", *cells, sql("lost", "SELECT a FROM main.elsewhere.made", "databricks"))


@pytest.mark.parametrize("limit", [25, 200])
def test_the_pages_add_up_to_the_whole_answer_and_each_has_the_caveats(shop, serve, crowd, limit):
    whole = json.loads(shop.run("impact", "gold.sales.net", shop.folder, "--format", "json").stdout)
    first, *rest = pages = serve(".").pages("impact", name="gold.sales.net", limit=limit)

    assert rest
    assert first["answer"]["apps"] == whole["apps"]
    assert f"of {len(whole['downstream'])}" in first["summary"]
    assert "call more" in first["summary"]
    assert any("main.elsewhere.made" in one for one in first["caveats"])
    assert [one for page in pages for one in page["answer"]["downstream"]] == whole["downstream"]
    for page in pages:
        span = page["lists"]["downstream"]
        assert page["answer"]["downstream"] == whole["downstream"][span["start"] :][: span["count"]]
        assert span["total"] == len(whole["downstream"])
        assert sum(one["count"] for one in page["lists"].values()) <= limit
        assert len(json.dumps(page)) <= MAX_PAGE_CHARACTERS
        assert set(first["caveats"]) <= set(page["caveats"])


def test_a_later_page_is_of_the_same_state_and_says_so(serve, crowd):
    agent = serve(".")
    first = agent.ask("impact", name="gold.sales.net")
    crowd.unlink()
    assert agent.ask("impact", name="gold.sales.net")["next_cursor"] is None
    second = agent.ask("more", cursor=first["next_cursor"])
    assert second["lists"]["downstream"]["total"] == first["lists"]["downstream"]["total"] > 120
    assert "as it was when it was asked for" in second["caveats"][-1]


def test_a_cursor_that_is_made_up_or_too_old_is_an_error(serve):
    agent = serve(".")
    oldest, *_, newest = (agent.ask("search", text="net", limit=1)["next_cursor"] for _ in range(HELD_ANSWERS + 1))
    assert agent.ask("more", cursor=newest)["lists"]["matches"]["start"] == 1
    for cursor in (oldest, f"{newest}99", ""):
        assert "Ask again" in agent.error("more", cursor=cursor)


def test_the_rest_of_a_long_list_or_text_can_be_read(shop, serve):
    names = [f"column_{number}" for number in range(400)]
    formula = f"COALESCE({', '.join(names)})"
    shop.catalog({"erp.sales.wide": dict.fromkeys(names, "INT")})
    shop.bundle(gold=f"CREATE MATERIALIZED VIEW wide AS SELECT *, {formula} AS any_one FROM erp.sales.wide;")
    agent = serve("pipelines")
    whole = json.loads(shop.run("impact", "erp.sales.wide", shop.folder / "pipelines", "--format", "json").stdout)

    page = agent.ask("impact", name="erp.sales.wide")
    cut = next(one for one in page["cuts"] if one["at"] == "downstream.0.columns")
    rest = [name for one in agent.pages("more", cursor=cut["cursor"]) for name in one["answer"]["items"]]
    assert cut["total"] == 401
    assert page["answer"]["downstream"][0]["columns"] + rest == whole["downstream"][0]["columns"]

    (match,) = json.loads(shop.run("search", "coalesce", shop.folder, "--format", "json").stdout)["matches"]
    page = agent.ask("search", text="coalesce")
    (cut,), text = page["cuts"], page["answer"]["matches"][0]["text"]
    assert text.endswith(f"[{cut['total'] - cut['shown']:,} more characters]")
    rest = "".join(one["answer"]["text"] for one in agent.pages("more", cursor=cut["cursor"]))
    assert text[: cut["shown"]] + rest == match["text"]


def test_a_page_is_bounded_and_can_be_sent_whatever_the_answer_holds():
    long = '\ud800"é\n' * 5_000
    unchecked = [Unchecked(long, long, long, 1, long)] * 30
    result = Comparison([], [], [], unchecked, [], 3, [long] * 40, [long] * 40)
    pager = Pager()
    pages = [pager.first(result, list(caveats_of(result)), 200, long)]
    while pages[-1].next_cursor:
        pages.append(pager.more(pages[-1].next_cursor, 200))

    assert sum(page.lists["unchecked"].count for page in pages) == 30
    for page in pages:
        assert len(page.model_dump_json()) <= MAX_PAGE_CHARACTERS
        assert "(3 places)" in page.caveats[0]
        assert "could not be checked: 30" in page.caveats[1]
