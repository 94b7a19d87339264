"""Nothing that a client says leads out of the folders that the server was started on."""

import shutil

import pytest

from tests.hexdlt_cli.conftest import GOLD

PRIVATE = "CREATE MATERIALIZED VIEW salaries AS SELECT amount FROM erp.sales.orders;"
OUTSIDE = "outside what this server was started on"


@pytest.fixture
def private(shop):
    file = shop.write("private/pay.sql", PRIVATE)
    (shop.folder / "pipelines/way_out").symlink_to(file.parent)
    (shop.folder / "pipelines/pay.sql").symlink_to(file)
    return file


def test_no_path_leads_outside(shop, serve, private, git):
    agent = serve("hex", "pipelines")
    for folder in ("./private", "./pipelines/../private", "../absent", str(private.parent), "./pipelines/way_out"):
        assert OUTSIDE in agent.error("diff", old=folder, new="pipelines")
        assert OUTSIDE in agent.error("diff", old="pipelines", new=folder)
        assert OUTSIDE in agent.error("diff", folder=folder)
        assert OUTSIDE in agent.error("diff", edits=[{"path": f"{folder}/pay.sql", "content": ""}])
    assert OUTSIDE in agent.error("diff", edits=[{"path": "pipelines/pay.sql", "delete": True}])
    assert "Git revision" in agent.error("diff", old="private", folder="pipelines")
    assert private.read_text() == PRIVATE


def test_what_lies_outside_is_in_no_answer(shop, serve, private, git):
    agent = serve("hex", "pipelines")
    assert agent.ask("search", text="salaries")["answer"]["matches"] == []
    private.write_text(PRIVATE.replace("amount", "status"))
    assert agent.ask("diff")["answer"]["changes"] == []
    edit = {"path": "pipelines/databricks.yml", "old_text": "path: gold.sql", "new_text": "path: pay.sql"}
    assert "pay.sql lies outside" in agent.error("diff", edits=[edit])


def test_a_revision_is_a_commit_and_nothing_else(shop, serve, private, git):
    agent = serve("pipelines")
    for revision in ("--output=written", "-h", "HEAD:private", "HEAD..HEAD"):
        assert "neither a revision nor a path" in agent.error("diff", old=revision)
    assert "Git revision" in agent.error("diff", old=git("rev-parse", "HEAD:private"))
    assert not list(shop.folder.rglob("written*"))


def test_an_edit_through_a_link_changes_only_the_copy(shop, serve):
    (real := shop.folder / "pipelines/real.sql").write_text(GOLD)
    (link := shop.folder / "pipelines/gold.sql").unlink()
    link.symlink_to(real)
    edit = {"path": "pipelines/gold.sql", "old_text": "AS net", "new_text": "AS gain"}
    assert "Takings" in serve("hex", "pipelines").broken(edits=[edit])
    assert real.read_text() == GOLD


def test_diff_widens_to_a_bundle_only_if_that_is_inside(shop, serve, git):
    bundle = shop.folder / "pipelines/databricks.yml"
    bundle.write_text(bundle.read_text().replace("gold.sql", "src/gold.sql"))
    (shop.folder / "pipelines/gold.sql").unlink()
    shop.write("pipelines/src/gold.sql", GOLD)
    git("add", ".")
    git("commit", "--quiet", "--message", "Move")
    shutil.copytree(shop.folder / "pipelines", shop.folder / "draft")
    edits = [{"path": "pipelines/src/gold.sql", "old_text": "AS net", "new_text": "AS gain"}]

    narrow = serve("pipelines/src", "draft/src")
    for arguments in ({}, {"folder": "pipelines/src"}, {"edits": edits}, {"old": "pipelines/src", "new": "draft/src"}):
        assert OUTSIDE in narrow.error("diff", **arguments), arguments

    wide = serve("hex", "pipelines")
    assert "Takings" in wide.broken(edits=edits, folder="pipelines/src")
    shop.write("pipelines/src/gold.sql", GOLD.replace("AS net", "AS gain"))
    assert "Takings" in wide.broken(folder="pipelines/src")
