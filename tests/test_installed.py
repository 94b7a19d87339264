"""What a user gets from a wheel, and from the repository's last commit."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.processes import free_port, running, wait_for_port

pytestmark = pytest.mark.installed

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_main_job_runs_from_an_empty_folder(kind, tmp_path):
    programs, empty = tmp_path / "venv" / "bin", tmp_path / "empty"
    empty.mkdir()
    run(sys.executable, "-m", "venv", programs.parent)
    if kind == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    run(programs / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package, cwd=empty)

    def hexdlt(*arguments):
        return run(programs / "hexdlt", *arguments, cwd=empty)

    hexdlt("init", "--example")
    assert "3 traced" in hexdlt("sync")
    upstream = json.loads(hexdlt("origin", "Revenue against plan", "--format", "json"))["upstream"]
    assert [(one["name"], one["columns"]) for one in upstream if one["kind"] == "topic"] == [
        ("rides.completed", ["value"])
    ]
    hexdlt("report")
    assert "Revenue against plan" in (empty / "lineage.html").read_text()
    port = free_port()
    with running([programs / "hexdlt", "dev", "--port", str(port)], tmp_path / "log", cwd=empty) as server:
        wait_for_port(port, server)
        reply = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": "{ assetNodes { id } }"}, timeout=120)
    assert len(reply.json()["data"]["assetNodes"]) == 10
