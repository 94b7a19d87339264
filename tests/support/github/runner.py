"""Runs the steps of `action.yml` in bash, and reads what they tell the runner.

It follows https://docs.github.com/actions/reference/workflow-commands-for-github-actions, and knows only the
expressions that the action uses.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import yaml

from tests.support.github.api import REPOSITORY
from tests.support.github.repository import IDENTITY

ROOT = Path(__file__).parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_MAX_OF_A_LEVEL = 10
_ESCAPES = {"%0D": "\r", "%0A": "\n", "%25": "%"}


class Annotation(NamedTuple):
    level: str
    file: str | None
    line: int | None
    title: str | None
    message: str


@dataclass
class Run:
    exit_code: int
    log: str
    outputs: dict
    summary: str
    annotations: list

    def said(self, level):
        return "\n".join(one.message for one in self.annotations if one.level == level)


def installed_program():
    """The variables with which `hexdlt` is the one under test."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": os.environ.get("PYTHONPATH", ""), "HEXDLT_DEBUG": "1", **IDENTITY}


def run_action(workspace, event, api_url, token, inputs, environment):
    assert set(inputs) <= set(ACTION["inputs"])
    temporary = Path(mkdtemp(dir=workspace.parent))
    (temporary / "event.json").write_text(json.dumps(event))
    context = {"github.token": token}

    def filled(text):
        # The outputs of a step that did not run are empty.
        return re.sub(
            r"\$\{\{ (.*?) }}", lambda m: context.get(m[1], "") if m[1].startswith("steps.") else context[m[1]], text
        )

    context |= {f"inputs.{name}": inputs.get(name, filled(one["default"])) for name, one in ACTION["inputs"].items()}
    (summary := temporary / "summary").touch()
    environment = environment | {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_API_URL": api_url,
        "GITHUB_SERVER_URL": api_url,
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_RUN_ID": "42",
        "GITHUB_EVENT_PATH": str(temporary / "event.json"),
        "GITHUB_STEP_SUMMARY": str(summary),
        "RUNNER_TEMP": str(temporary),
    }
    exit_code, log = 0, ""
    for step in ACTION["runs"]["steps"]:
        unless = "if" in step and re.fullmatch(r"(\S+) != '(\w+)'", step["if"]).groups()
        if exit_code or (unless and context[unless[0]].lower() == unless[1]):
            continue
        (output := temporary / f"{step['id']}.output").touch()
        done = subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", filled(step["run"])],
            cwd=workspace / filled(step.get("working-directory", ".")),
            env=environment | {"GITHUB_OUTPUT": str(output)} | {key: filled(one) for key, one in step["env"].items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        exit_code, log = done.returncode, log + done.stdout
        context |= {f"steps.{step['id']}.outputs.{name}": value for name, value in _outputs(output.read_text())}
    outputs = {name: filled(one["value"]) for name, one in ACTION["outputs"].items()}
    return Run(exit_code, log, outputs, summary.read_text(), _annotations(log))


def _outputs(text):
    lines = iter(text.splitlines())
    for line in lines:
        name, sign, rest = re.fullmatch(r"(.+?)(=|<<)(.*)", line).groups()
        yield name, rest if sign == "=" else "\n".join(iter(lines.__next__, rest))


def _annotations(log):
    found, stopped_until = [], None
    for line in log.split("\n"):
        # The older form of a command counts anywhere in a line.
        command = re.match(r"\s*::(\S+?)(?: (.*?))?::(.*)", line) or re.search(r"##\[(\S+?)(?: (.*?))?](.*)", line)
        name, listed, data = command.groups() if command else (None, None, None)
        if stopped_until:
            stopped_until = None if name == stopped_until else stopped_until
        elif name == "stop-commands":
            stopped_until = data
        elif name and sum(one.level == name for one in found) < _MAX_OF_A_LEVEL:
            pairs = (one.split("=", 1) for one in listed.split(",")) if listed else ()
            given = {key: _unescaped(value, {"%3A": ":", "%2C": ",", **_ESCAPES}) for key, value in pairs}
            line_number = int(given["line"]) if "line" in given else None
            found.append(Annotation(name, given.get("file"), line_number, given.get("title"), _unescaped(data)))
    return found


def _unescaped(text, escapes=_ESCAPES):
    for escape, character in escapes.items():
        text = text.replace(escape, character)
    return text
