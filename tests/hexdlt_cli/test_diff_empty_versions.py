"""A commit that has no pipeline yet, or no longer, is an empty version. A mistyped path is not."""

import shutil

import pytest

from tests.hexdlt_cli.conftest import GOLD
from tests.hexdlt_cli.test_diff import answer_to, commit, diff, titles


@pytest.fixture
def history(shop, monkeypatch):
    """Four commits: the folder is missing, holds only a text, holds a pipeline, and is deleted."""
    monkeypatch.chdir(shop.folder)
    shutil.rmtree(shop.folder / "pipelines")
    commit(shop.folder)
    shop.write("etl/[gold]/README.md", "The pipeline will be here.")
    commit(shop.folder)
    shop.write("etl/[gold]/gold.sql", GOLD.replace("VIEW sales", "VIEW main.gold.sales"))
    commit(shop.folder)
    shutil.rmtree(shop.folder / "etl")
    commit(shop.folder)
    return shop


@pytest.mark.parametrize("old", ["HEAD~3", "HEAD~2"])
def test_the_first_pipeline(history, old):
    assert diff(history, old, "HEAD~1", "hex", "--folder", "etl/[gold]") == ([("added", None)], set())


@pytest.mark.parametrize("new", ["HEAD", "."])
@pytest.mark.parametrize("readers", ["hex", "."])
def test_a_deleted_folder(history, new, readers):
    answer = answer_to(history, "HEAD~1", new, readers, "--folder", "etl/[gold]")
    assert titles(answer["breaks"]) >= {"paid", "Takings"}
    # Loose files stand for the whole PATH around them, which still has the exports.
    assert any(note.startswith("The new version is empty.") for note in answer["notes"]) == (readers == "hex")


def test_no_pipeline_yet(history):
    shutil.rmtree(history.folder / "hex")
    answer = answer_to(history, "HEAD~3", "HEAD~2", ".", "--folder", "etl")
    assert "Neither version holds a source of lineage, so nothing was compared." in answer["notes"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["HEAD~1", "HEAD", "--folder", "elt"], "The folder elt is in neither HEAD~1 nor HEAD."),
        (["HEAD~3", ".", "--folder", "etl"], "The folder etl is in neither"),
        (["HEAD~1", "HEAD", "--folder", "etl/[gold]/gold.sql"], "is in neither"),
        (["HEAD~1", "HEAD", "--folder", ""], "Is a variable unset?"),
        (["HEAD~1", "./elt"], "Check the path"),
        (["HEAD~1", "HEAD", "xeh"], "xeh"),
        (["hex", "hex", "--folder", "elt"], "The folder elt is in neither"),
    ],
)
def test_a_mistyped_path_is_no_verdict(history, arguments, said):
    result = history.run("diff", *arguments)
    assert (result.exit_code, said in result.stderr, "Traceback" in result.stderr) == (2, True, False)
