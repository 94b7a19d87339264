"""Syncs a generated workspace at two sizes, and asks questions of the smaller. docs/performance.md has the method."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.results import Result, print_results
from benchmarks.workspace import POPULAR, write_workspace

EVENT_LOG = "Dagster's event log"
_ROUNDS = 5
_ESTATE_QUESTIONS = (
    (["sensitive"], "cells"),
    (["unused"], "unused"),
    (["search", "amount"], "matches"),
    (["search", "sum(*tax*)"], "matches"),
)


def run(module: str, *arguments: object) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def sync_results(projects: int, measured: dict[str, Any]) -> Iterator[Result]:
    seconds, title = measured["seconds"], f"{projects:,} projects"
    own = sum(seconds.values()) - seconds[EVENT_LOG]
    parts = "; ".join(
        f"{part}: {1000 * spent / projects:.1f}" for part, spent in sorted(seconds.items(), key=lambda one: -one[1])
    )
    yield Result(f"{title}, own work for each", 1000 * own / projects, parts, at_most=40, unit=" ms")
    yield Result(f"{title}, peak memory", measured["peak_bytes"] / 1e6, "", at_most=1000, unit=" MB")


def question_results(config: Path) -> Iterator[Result]:
    def timed(*arguments: object) -> tuple[float, str]:
        started = time.perf_counter()
        output = run("hexdlt_cli", *arguments, "--config", config)
        return time.perf_counter() - started, output

    everything = median(timed("export")[0] for _ in range(_ROUNDS))
    for title, name in (
        ("a typical column", "p7.gold.amount"),
        ("a column that every project reads", f"{POPULAR}.amount"),
    ):
        answers = [timed("impact", name, "--format", "json") for _ in range(_ROUNDS)]
        seconds, reached = median(answer[0] for answer in answers), len(json.loads(answers[0][1])["downstream"])
        details = f"{reached:,} nodes; {seconds / everything:.2f} of the time to export the graph"
        yield Result(f"`impact` of {title}", seconds, details, at_most=1.5, unit=" s")
    for question, listed in _ESTATE_QUESTIONS:
        # Each is timed beside an export, so that a busy machine slows both.
        pairs = [(timed(*question, "--format", "json"), timed("export")[0]) for _ in range(_ROUNDS)]
        size = len(json.loads(pairs[0][0][1])[listed])
        ratio = median(seconds / export for (seconds, _), export in pairs)
        yield Result(f"`{' '.join(question)}` over `export`", ratio, f"{size:,} in `{listed}`", at_most=2)
    page = config.with_name("report.html")
    timed("report", "-o", page)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):

        def opening(address: str) -> float:
            with browser.new_page() as tab:
                started = time.perf_counter()
                tab.goto(address)
                tab.wait_for_selector(".card")
                return time.perf_counter() - started

        address = f"{page.as_uri()}#node=table::{POPULAR}&column=amount"
        seconds = median(opening(address) for _ in range(_ROUNDS))
    size = f"{page.stat().st_size / 1e6:.1f} MB"
    yield Result("The report opens on that column's path", seconds, size, at_most=2, unit=" s")


def results(sizes: list[int]) -> Iterator[Result]:
    totals = []
    for projects in sizes:
        with TemporaryDirectory() as folder:
            config = write_workspace(Path(folder), projects)
            measured = json.loads(run("benchmarks.timed_sync", config))
            totals.append(sum(measured["seconds"].values()))
            yield from sync_results(projects, measured)
            yield from question_results(config) if projects == sizes[0] else ()
    if len(sizes) > 1:
        details = f"{totals[-1]:.0f} s; {totals[0]:.0f} s"
        yield Result(
            f"{sizes[-1]:,} projects over {sizes[0]:,}, time",
            totals[-1] / totals[0],
            details,
            at_most=1.2 * sizes[-1] / sizes[0],
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, nargs="+", default=[1_000, 10_000])
    print()
    print_results(results(parser.parse_args().projects))
