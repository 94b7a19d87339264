"""`.pre-commit-hooks.yaml`, run by Git through the real pre-commit."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.company import Company
from tests.support.exports import sql
from tests.support.github.repository import IDENTITY, Repository
from tests.support.github.runner import ROOT, installed_program

GOLD = "CREATE MATERIALIZED VIEW sales AS SELECT store_id, amount * 2 AS net FROM erp.sales.orders"
RENAMED, ALTERED = GOLD.replace("AS net", "AS gross"), GOLD.replace("* 2", "* 100")
BREAKS = "This change breaks 1 cell, 1 project."


class Work(Company):
    def __init__(self, folder):
        super().__init__(folder / "work")
        self.bundle(gold=GOLD)
        self.project("board", sql("q", "SELECT net FROM main.gold.sales", "databricks"))
        self.repository = Repository(self.folder)
        self.environment = installed_program() | {"PRE_COMMIT_HOME": str(folder / "cache")}
        (folder / "hooks").mkdir()
        self.hooks = Repository(folder / "hooks")
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", self.hooks.folder)

    def install(self, *options, language="system", **overrides):
        """With the language `system`, pre-commit takes hexdlt from PATH and installs nothing."""
        hook = {"id": "hexdlt-diff", "language": language, **overrides}
        listed = {"repo": str(self.hooks.folder), "rev": self.hooks.commit(), "hooks": [hook]}
        self.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [listed]}))
        self.repository.commit()
        assert self.pre_commit("install", *options)[0] == 0

    def pre_commit(self, *arguments):
        return self.call(sys.executable, "-m", "pre_commit", *arguments)

    def call(self, *command, folder=None):
        done = subprocess.run(command, cwd=folder or self.folder, env=self.environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def commit(self, *options, folder=None):
        return self.call("git", "commit", "--message=A change", *options, folder=folder)


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)


def shows(result, text):
    assert text in result[1]
    return result[0]


def test_a_break_stops_the_commit_and_changed_numbers_are_shown(work):
    work.install()
    work.write("pipelines/gold.sql", RENAMED)
    assert shows(work.commit("--all"), BREAKS) == 1
    work.write("pipelines/gold.sql", ALTERED)
    assert shows(work.commit("--all"), "amount * 100") == 0
    assert work.repository.git("rev-list", "--count", "HEAD") == "2"


def test_arguments_are_those_of_diff(work):
    work.install(args=["hex", "--folder", "pipelines", "--fail-on", "affected"])
    work.write("pipelines/gold.sql", ALTERED)
    assert shows(work.commit("--all"), "The check fails because numbers change") == 1


def test_only_what_is_staged_is_judged(work):
    work.install()
    work.write("pipelines/gold.sql", RENAMED)
    work.repository.git("add", ".")
    work.write("pipelines/gold.sql", GOLD)
    assert shows(work.commit(), BREAKS) == 1
    work.write("pipelines/gold.sql", ALTERED)
    work.repository.git("add", ".")
    work.write("pipelines/gold.sql", RENAMED)
    assert shows(work.commit(), "breaks nothing") == 0
    assert (work.folder / "pipelines/gold.sql").read_text() == RENAMED


@pytest.mark.parametrize("options", [[], ["--cached"]])
def test_a_commit_that_only_deletes_is_checked(work, options):
    work.install()
    work.repository.git("rm", "-r", *options, "pipelines")
    assert shows(work.commit(), BREAKS) == 1


def test_the_first_commit(work):
    work.install()
    work.repository.git("update-ref", "-d", "HEAD")
    assert shows(work.commit(), "The old version is empty.") == 0


def test_a_linked_work_tree(work, tmp_path):
    work.install(args=["hex", "--folder", "pipelines"])
    work.repository.git("worktree", "add", linked := tmp_path / "linked")
    (linked / "pipelines/gold.sql").write_text(RENAMED)
    assert shows(work.commit("--all", folder=linked), BREAKS) == 1


def test_a_push_and_a_range_of_commits(work, tmp_path):
    work.repository.git("init", "--bare", tmp_path / "remote")
    work.repository.git("remote", "add", "origin", tmp_path / "remote")
    work.install("--hook-type", "pre-push")
    work.repository.git("push", "--no-verify", "origin", "main")
    work.write("pipelines/gold.sql", RENAMED)
    work.repository.commit()
    work.repository.commit()
    assert shows(work.call("git", "push", "origin", "main"), BREAKS) == 1
    assert shows(work.pre_commit("run", "--from-ref", "origin/main", "--to-ref", "HEAD"), BREAKS) == 1
    assert shows(work.pre_commit("run", "--all-files"), "Nothing is staged, so nothing was compared.") == 0


@pytest.mark.installed
def test_pre_commit_installs_the_hook(work):
    work.hooks.git("fetch", "--update-shallow", ROOT, "HEAD")
    work.hooks.git("reset", "--hard", "FETCH_HEAD")
    work.environment = (
        os.environ | IDENTITY | {"PRE_COMMIT_HOME": work.environment["PRE_COMMIT_HOME"], "PYTHONPATH": ""}
    )
    work.install(language="python")
    work.write("pipelines/gold.sql", RENAMED)
    result = work.commit("--all")
    assert shows(result, "Installing environment") == shows(result, BREAKS) == 1
