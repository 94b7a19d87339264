"""Runs the docs' commands on the example company, and holds them to the output that the docs show."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from hexdlt.settings import load_settings
from hexdlt.sync.planner import Sync
from hexdlt.sync.workspace import open_workspace
from hexdlt_cli.main import main

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(*pages):
    for block in (one for page in pages for one in blocks(page, "console")):
        for command, _, output in (one.partition("\n") for one in block.split("$ hexdlt ")[1:]):
            yield pytest.param(command, output, id=command)


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    config = tmp_path_factory.mktemp("example") / "hexdlt.yaml"
    CliRunner().invoke(main, ["init", "--example", "--config", str(config)], catch_exceptions=False)
    with open_workspace(load_settings(config)) as workspace:
        Sync(workspace, False, False).run()
    return config.parent


@pytest.mark.parametrize(("command", "output"), list(commands("questions.md", "estate.md")))
def test_a_command_prints_what_the_docs_show(synced, monkeypatch, command, output):
    monkeypatch.chdir(synced)

    printed = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).stdout

    # Three dots on a line stand for any lines.
    assert re.fullmatch(r"(?:.*\n)*?".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", output))), printed), printed


def test_the_python_about_the_estate_runs(synced, monkeypatch, capsys):
    monkeypatch.chdir(synced)

    exec("\n".join(blocks("estate.md", "python")), {})

    printed = capsys.readouterr().out
    assert "Member retention Lapsed by city city ['home']" in printed
    assert "['email', '__START_AT']" in printed
    assert printed.splitlines()[-1].startswith("table:lake:")
