import json
import shutil
import tempfile

import pytest

from tests.hexdlt_cli.conftest import GOLD

RENAME = {"path": "pipelines/gold.sql", "old_text": "AS net", "new_text": "AS gain"}
RENAMED = GOLD.replace("AS net", "AS gain")
BROKEN = {"paid", "Takings"}
STARTS = pytest.mark.parametrize("paths", [(".",), ("hex", "pipelines"), ()], ids=["root", "folders", "store"])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".hexdlt" not in path.parts}


@STARTS
def test_an_edit_is_judged_without_being_made(shop, serve, paths, tmp_path_factory, monkeypatch):
    shop.sync()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path_factory.mktemp("temporary")))
    agent, before = serve(*paths), contents(shop.folder)

    assert agent.broken(edits=[RENAME]) >= BROKEN
    assert agent.broken(edits=[RENAME], folder="pipelines") >= BROKEN
    narrow = agent.ask("diff", edits=[RENAME], folder="pipelines")["answer"]
    assert RENAME["path"] in {f"{narrow['folder']}/{one['file']}" for one in narrow["changes"]}
    assert agent.broken(edits=[{"path": str(shop.folder / "pipelines/gold.sql"), "content": RENAMED}]) >= BROKEN
    page = agent.ask("diff", edits=[RENAME | {"old_text": "* 2", "new_text": "* 3"}])
    assert "alters numbers" in page["summary"]
    assert [app["shown"] for app in page["answer"]["affected_apps"]] == [["Takings"]]
    assert contents(shop.folder) == before
    assert list(temporary.iterdir()) == []


@STARTS
def test_the_default_is_head_against_the_work_tree(shop, serve, git, paths):
    shop.sync()
    agent = serve(*paths)
    assert agent.ask("diff")["answer"]["changes"] == []
    shop.write("pipelines/gold.sql", RENAMED)
    assert agent.broken() >= BROKEN
    git("commit", "--quiet", "--all", "--message", "Rename")
    assert agent.broken() == set()
    assert agent.broken(old="HEAD~1", new="HEAD") >= BROKEN


def test_a_proposed_edit_gives_what_the_command_gives_once_it_is_made(shop, serve, git, monkeypatch):
    monkeypatch.chdir(shop.folder)
    proposed = serve(".").ask("diff", edits=[RENAME])["answer"]
    shop.write("pipelines/gold.sql", RENAMED)
    assert proposed == json.loads(
        shop.run("diff", "HEAD", ".", shop.folder, "--folder", shop.folder, "--format", "json").stdout
    )


def test_edits_in_several_folders_are_judged_together(serve):
    mend = {"path": "hex/board.yaml", "old_text": "store_id, net", "new_text": "store_id, gain AS net"}
    assert serve("hex", "pipelines").broken(edits=[RENAME, mend]).isdisjoint(BROKEN)


def test_edits_apply_in_order_and_on_top_of_what_is_not_committed(shop, serve, git):
    agent = serve(".")
    assert agent.broken(edits=[RENAME, RENAME | {"old_text": "AS gain", "new_text": "AS net"}]) == set()
    shop.write("pipelines/gold.sql", RENAMED)
    comment = RENAME | {"old_text": "CREATE", "new_text": "-- Sales\nCREATE"}
    assert agent.broken(edits=[comment]) == set()
    assert agent.broken(edits=[comment], old="HEAD") >= BROKEN


def test_a_file_can_be_added_or_deleted(shop, serve):
    (shop.folder / "pipelines/databricks.yml").unlink()
    shop.configure(databricks={"defaults": {"catalog": "main", "schema": "gold"}})
    agent = serve("hex", "pipelines")
    new = {"path": "pipelines/more/new.sql", "content": "CREATE MATERIALIZED VIEW extra AS SELECT net FROM sales;"}
    assert [one["change"] for one in agent.ask("diff", edits=[new])["answer"]["changes"]] == ["added"]
    assert agent.broken(edits=[{"path": "pipelines/gold.sql", "delete": True}]) >= BROKEN


def test_an_edit_matches_whatever_ends_the_lines(shop, serve):
    shop.write("pipelines/gold.sql", GOLD.replace("\n", "\r\n").encode("utf-16"))
    agent = serve(".")
    for end in ("\n", "\r\n"):
        edit = RENAME | {"old_text": f"sales AS{end}SELECT", "new_text": "sold AS SELECT"}
        assert agent.broken(edits=[edit]) >= BROKEN


def test_exports_that_git_lacks_are_still_readers(shop, serve, git):
    git("rm", "--quiet", "-r", "--cached", "hex")
    git("commit", "--quiet", "--message", "Leave the exports out")
    shop.write("pipelines/gold.sql", RENAMED)
    page = serve("hex/board.yaml", "pipelines").ask("diff")
    assert {one["title"] for one in page["answer"]["breaks"]} >= BROKEN
    assert any("Git has no source in" in one for one in page["caveats"])


def test_two_folders_are_compared(shop, serve):
    shutil.copytree(shop.folder / "pipelines", shop.folder / "draft")
    shop.write("draft/gold.sql", RENAMED)
    shop.sync()
    assert serve().broken(old="pipelines", new="./draft") >= BROKEN


def test_an_edit_of_a_file_that_is_not_read_is_no_all_clear(shop, serve):
    shop.write("notes.sql", "SELECT 1")
    edits = [{"path": "pipelines/Job.scala", "content": "object Job"}, {"path": "notes.sql", "content": "SELECT 2"}]
    (caveat,) = (one for one in serve(".").ask("diff", edits=edits)["caveats"] if "not judged" in one)
    assert "2 files" in caveat
    assert "pipelines/Job.scala: hexdlt does not read it." in caveat


def test_a_request_that_cannot_be_met_says_why(serve, git):
    agent = serve(".")
    for arguments, cause in [
        ({"edits": [RENAME | {"old_text": "AS lost"}]}, "old_text does not occur in pipelines/gold.sql"),
        ({"edits": [RENAME | {"old_text": "_id"}]}, "occurs 2 times"),
        ({"edits": [RENAME | {"path": "pipelines/silver.sql"}]}, "There is no file pipelines/silver.sql"),
        ({"edits": [RENAME | {"path": "pipelines"}]}, "is a folder"),
        ({"edits": [RENAME | {"content": ""}]}, "exactly one of"),
        ({"edits": [{"path": "pipelines/gold.sql", "old_text": "AS net"}]}, "exactly one of"),
        ({"edits": [{"path": "hexdlt.yaml", "content": ""}]}, "says how both versions are read"),
        ({"edits": [{"path": "catalog.json", "content": "{}"}]}, "says how both versions are read"),
        ({"edits": [{"path": "pipelines/gold.sql/a.sql", "content": ""}]}, "cannot be tried"),
        ({"edits": [{"path": "a\0.sql", "content": ""}]}, "not a valid path"),
        ({"edits": []}, "at least 1 item"),
        ({"edits": [RENAME], "folder": "hex"}, "not in the folder that is compared"),
        ({"edits": [RENAME], "new": "HEAD"}, "Leave out new"),
        ({"edits": [RENAME], "old": "mian"}, " mian is neither a folder nor a Git revision"),
        ({"old": "mian"}, " mian is neither a folder nor a Git revision"),
        ({"old": "x" * 5_000}, "too long"),
        ({"old": "./absent"}, "does not exist"),
        ({"folder": "pipelines/gold.sql"}, "is a file"),
    ]:
        assert cause in agent.error("diff", **arguments), arguments
    assert agent.broken(edits=[RENAME | {"old_text": "_id", "new_text": "_id AS x", "replace_all": True}])


def test_a_caveat_says_that_a_single_file_is_compared_without_its_modules(shop, serve):
    shop.write("jobs/load.py", 'spark.table("erp.sales.orders").write.saveAsTable("main.gold.copy")\n')
    edit = {"path": "jobs/load.py", "old_text": "gold.copy", "new_text": "gold.twin"}

    for path, is_said in (("jobs/load.py", True), ("jobs", False)):
        caveats = serve(path).ask("diff", edits=[edit])["caveats"]
        assert any("What load.py may import" in one for one in caveats) is is_said
