"""The real command, driven by the SDK's client, and what it answers as its source changes."""

import json
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from mcp import StdioServerParameters

from hexdlt import Lineage
from hexdlt.api import loading
from hexdlt_cli.main import main
from hexdlt_cli.mcp_server import snapshot
from tests.hexdlt_cli.conftest import GOLD
from tests.support.exports import sql
from tests.test_docs import DOCS, blocks


def titles(page):
    return {one["title"] for one in page["answer"]["downstream"]}


def test_a_client_drives_the_command_as_the_docs_show(tmp_path, connect):
    CliRunner().invoke(main, ["init", "--example", "--config", str(tmp_path / "hexdlt.yaml")], catch_exceptions=False)
    command = ["-m", "hexdlt_cli", "mcp", "."]
    agent = connect(StdioServerParameters(command=sys.executable, args=command, cwd=tmp_path, env=dict(os.environ)))

    tools = agent.tools()
    assert set(tools) == set(re.findall(r"(?m)^\| `(\w+)\(", (DOCS / "mcp.md").read_text(encoding="utf-8")))
    for tool in tools.values():
        assert tool.annotations.read_only_hint
        assert tool.description
        assert all(one["description"] for one in tool.input_schema["properties"].values())
        assert "caveats" in tool.output_schema["required"]
    assert "Comparison" in tools["diff"].output_schema["$defs"]

    assert "no_such_table" in agent.error("impact", name="no_such_table")
    *_, arguments, shown = map(json.loads, blocks("mcp.md", "json"))
    page = agent.ask("diff", **arguments)
    assert page["summary"].startswith(shown["summary"].removesuffix(" ..."))
    assert page["caveats"] == shown["caveats"]
    assert shown["lists"].items() <= page["lists"].items()

    (edit,) = arguments["edits"]
    assert agent.ask("search", text="worth")["answer"]["matches"] == []
    (file := tmp_path / edit["path"]).write_text(file.read_text().replace(edit["old_text"], edit["new_text"]))
    assert agent.ask("search", text="worth")["answer"]["matches"][0]["column"] == "worth"


def test_without_the_sdk_the_error_names_the_extra(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    result = shop.run("mcp")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "hexdlt[mcp]" in result.stderr


def test_help_imports_neither_the_sdk_nor_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "hexdlt_cli", "mcp", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hexdlt_cli.main" in imported
    assert "mcp" not in imported


def test_with_no_path_and_no_settings_it_does_not_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["mcp"], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--config" in result.stderr


@pytest.mark.parametrize("paths", [(), ("hex", "pipelines")], ids=["store", "files"])
def test_each_answer_is_that_of_the_command(shop, serve, paths):
    shop.configure(sensitive={"columns": {"money": ["amount"]}})
    shop.sync()
    agent = serve(*paths)
    for tool, arguments, words in [
        ("search", {"text": "net"}, ["net"]),
        ("impact", {"name": "gold.sales.net"}, ["gold.sales.net"]),
        ("origin", {"name": "takings"}, ["takings"]),
        ("explain", {"name": "takings", "against": "gold.sales.net"}, ["takings", "--against", "gold.sales.net"]),
        ("check", {}, []),
        ("sensitive", {}, []),
        ("unused", {"name": "gold.*"}, ["gold.*"]),
        ("findings", {}, []),
    ]:
        printed = shop.run(tool, *words, *(shop.folder / path for path in paths), "--format", "json").stdout
        assert agent.ask(tool, **arguments)["answer"] == json.loads(printed), tool


def test_check_names_a_fault_until_it_is_mended(shop, serve):
    agent = serve("hex", "pipelines")
    shop.write("pipelines/gold.sql", GOLD.replace("AS net", "AS gain"))
    page = agent.ask("check")
    assert [(one["title"], one["needs"]) for one in page["answer"]["faults"]] == [("paid", "net")]
    assert page["summary"].startswith("1 fault")
    assert any("could not be checked" in one for one in page["caveats"])
    shop.write("pipelines/gold.sql", GOLD)
    assert agent.ask("check")["answer"]["faults"] == []


def test_a_misspelt_argument_is_an_error(serve):
    assert "diff has no argument edit. It takes: edits," in serve(".").error("diff", edit=[])


def test_it_outlives_a_crash(serve, monkeypatch):
    agent = serve(".")
    monkeypatch.setattr(Lineage, "origin", lambda *_: 1 / 0)
    assert "origin" in agent.error("origin", name="takings")
    assert "Takings" in titles(agent.ask("impact", name="gold.sales.net"))


def test_files_are_traced_again_only_after_a_change(shop, serve, monkeypatch):
    traced, real = [], Lineage.from_paths
    monkeypatch.setattr(Lineage, "from_paths", lambda *paths, config: traced.append(1) or real(*paths, config=config))
    log = shop.write("pipelines/run.log", "")
    agent = serve("hex", "pipelines")

    def readers():
        return titles(agent.ask("impact", name="gold.sales.net"))

    assert "Takings" in readers()
    log.write_text("Started")
    shop.sync()
    assert "Takings" in readers()
    assert len(traced) == 1

    added = shop.project("other", sql("fresh", "SELECT net FROM main.gold.sales", "databricks"))
    assert "fresh" in readers()
    added.unlink()
    assert "fresh" not in readers()
    assert len(traced) == 3


def test_an_edit_that_leaves_the_same_stamp_is_seen(shop, serve, monkeypatch):
    # As on a file system whose clock has not ticked.
    real = snapshot._stamp
    monkeypatch.setattr(snapshot, "_stamp", lambda file: real(file)._replace(modified=2**62, changed=0))
    agent = serve("pipelines")
    assert agent.ask("search", text="amount 2")["answer"]["matches"]
    shop.write("pipelines/gold.sql", GOLD.replace("* 2", "* 7"))
    assert agent.ask("search", text="amount 7")["answer"]["matches"]


def test_the_settings_and_the_catalog_are_read_again(shop, serve):
    agent = serve("hex", "pipelines")
    assert "Add to hexdlt.yaml" in agent.error("sensitive")
    shop.write("hexdlt.yaml", "catalogue: {}")
    assert "Did you mean catalog?" in agent.error("sensitive")
    shop.configure(sensitive={"columns": {"email": ["email"]}})
    assert agent.ask("sensitive")["answer"]["unmatched"] == ["email"]
    shop.catalog({"erp.sales.orders": {"amount": "DOUBLE", "email": "STRING"}})
    assert agent.ask("sensitive")["answer"]["unmatched"] == []


def test_each_sync_is_seen_and_the_stores_warnings_are_given(shop, serve, monkeypatch):
    agent = serve()
    assert "hexdlt sync" in agent.error("impact", name="gold.sales")
    shop.sync()
    shop.project("other", sql("fresh", "SELECT net FROM main.gold.sales", "databricks"))
    page = agent.ask("impact", name="gold.sales")
    assert "fresh" not in titles(page)
    assert any("as of the last `hexdlt sync`" in one for one in page["caveats"])
    shop.sync()
    assert "fresh" in titles(agent.ask("impact", name="gold.sales"))

    monkeypatch.setattr("hexdlt.store.stored_lineage.StoredLineage.is_stale", lambda _: True)
    pages = agent.pages("impact", name="gold.sales", limit=3)
    assert pages[1:]
    assert all(loading.STALE in page["caveats"] for page in pages)
