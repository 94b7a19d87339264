"""Measures what Dagster adds: its event log, and loading the external assets. docs/performance.md has the method."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from dagster import serialize_value
from dagster._core.remote_representation.external_data import RepositorySnap

from benchmarks.results import Result, print_results
from benchmarks.scale import EVENT_LOG, run
from benchmarks.workspace import write_workspace
from hexdlt_assets import build_definitions

_ROUNDS = 3


def event_log_results(config: Path, projects: int) -> Iterator[Result]:
    first, again = (
        json.loads(run("benchmarks.timed_sync", config, *options))["seconds"] for options in ((), ("--full",))
    )
    for title, seconds in (("a first sync", first), ("a full read with nothing changed", again)):
        details = f"{1000 * seconds[EVENT_LOG] / projects:.2f} ms a project, of {sum(seconds.values()):.0f} s in all"
        yield Result(
            f"The event log's share of {title}", 100 * seconds[EVENT_LOG] / sum(seconds.values()), details, unit="%"
        )
    yield Result("The event log's time in the full read, over the first sync", again[EVENT_LOG] / first[EVENT_LOG], "")


def loading_results(config: Path) -> Iterator[Result]:
    def load(external_assets: bool) -> tuple[float, float, int, int]:
        """Returns the seconds that a run takes to load, those that the UI takes, the assets, and the bytes sent."""
        started = time.perf_counter()
        repository = build_definitions(config, external_assets=external_assets).get_repository_def()
        repository.get_job("hexdlt_hex_lineage")
        for_run = time.perf_counter() - started
        snapshot = serialize_value(RepositorySnap.from_def(repository, defer_snapshots=True))
        return for_run, time.perf_counter() - started, len(repository.assets_defs_by_key), len(snapshot)

    without, shown = (min(load(external_assets) for _ in range(_ROUNDS)) for external_assets in (False, True))
    for title, at in (("Loading for a run", 0), ("Loading for the UI", 1)):
        yield Result(
            f"{title}, with external assets over without",
            shown[at] / without[at],
            f"{shown[at]:.1f} s; {without[at]:.2f} s",
        )
    yield Result(
        "The snapshot that the UI holds",
        shown[3] / 1e6,
        f"{shown[2]:,} assets; {without[3] / 1e6:.2f} MB without",
        unit=" MB",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=2_000)
    count = parser.parse_args().projects
    with TemporaryDirectory() as folder:
        settings = write_workspace(Path(folder), count)
        print()
        print_results([*event_log_results(settings, count), *loading_results(settings)])
