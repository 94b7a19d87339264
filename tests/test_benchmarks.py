"""The benchmarks are too slow to run here, but the one that wraps our functions by name must survive a rename."""

import json
import shutil
from pathlib import Path

from benchmarks.scale import run

ROOT = Path(__file__).parents[1]


def test_the_timed_sync_reaches_every_part(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    example = shutil.copytree("examples", tmp_path / "example", ignore=shutil.ignore_patterns(".hexdlt"))
    assert set(json.loads(run("benchmarks.timed_sync", example / "hexdlt.yaml"))["seconds"]) == {
        "Dagster's event log",
        "Reading YAML",
        "Analysis",
        "Listing and reading files",
        "The store",
        "Encoding documents",
        "The rest",
    }
