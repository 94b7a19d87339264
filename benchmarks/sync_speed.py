"""Syncs a stand-in workspace three times, as a user would. docs/performance.md has the method."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.results import Result, count, print_results
from tests.support import databricks_stand_in, hex_stand_in
from tests.support.exports import sql

PIPELINES = 50
REQUESTS_PER_MINUTE = 300
COLUMNS = [f"c{number}" for number in range(20)]


def cells(project: int, edition: int = 0) -> list[dict[str, object]]:
    """Twelve cells: four that read the gold tables of pipelines, and a chain of two below each."""
    made = []
    for branch in range(4):
        table = f"main.p{(project + branch) % PIPELINES}.gold"
        made += [
            sql(f"load{branch}", f"SELECT * FROM {table} WHERE c0 > {edition}", "lake"),
            sql(f"net{branch}", f"SELECT {', '.join(COLUMNS[:10])}, c10 - c11 AS net FROM load{branch}", "lake"),
            sql(f"sum{branch}", f"SELECT c1, SUM(net) AS total FROM net{branch} GROUP BY c1"),
        ]
    return made


def fill(hex_api: hex_stand_in.HexStandIn, databricks: databricks_stand_in.DatabricksStandIn, projects: int) -> None:
    hex_api.connect("lake", "databricks")
    for project in range(projects):
        hex_api.edit(f"project{project:04}", *cells(project))
    for number in range(PIPELINES):
        databricks.tables[f"main.raw.t{number}"] = dict.fromkeys(COLUMNS, "int")
        databricks.pipeline(f"p{number}", f"/src/p{number}/**")
        for layer, source in (("bronze", f"main.raw.t{number}"), ("silver", "bronze"), ("gold", "silver")):
            databricks.write(
                f"/src/p{number}/{layer}.sql", f"CREATE MATERIALIZED VIEW {layer} AS SELECT * FROM {source}"
            )


def results(projects: int) -> Iterator[Result]:
    hex_api = hex_stand_in.HexStandIn(page_size=100, limit=REQUESTS_PER_MINUTE)
    with hex_api, databricks_stand_in.DatabricksStandIn(page_size=100) as databricks, TemporaryDirectory() as folder:
        fill(hex_api, databricks, projects)
        config = Path(folder, "hexdlt.yaml")
        hex_settings = {"url": hex_api.url, "requests_per_minute": REQUESTS_PER_MINUTE}
        config.write_text(yaml.safe_dump({"hex": hex_settings, "databricks": {"host": databricks.url}}))
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("DAGSTER_", "DATABRICKS_"))
        }
        environment |= {"HEX_API_TOKEN": hex_stand_in.TOKEN, "DATABRICKS_TOKEN": databricks_stand_in.TOKEN}

        def sync() -> tuple[float, int]:
            """The seconds that it took, and the exports that it made."""
            hex_api.requests.clear()
            started = time.monotonic()
            command = [sys.executable, "-m", "hexdlt_cli", "sync", "--config", str(config)]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
            return time.monotonic() - started, len(hex_api.exported())

        first, exports = sync()
        floor = 60 * projects / REQUESTS_PER_MINUTE
        yield count("First sync, exports", exports, projects)
        yield count("First sync, replies of 429", hex_api.statuses.count(429), 0)
        yield Result(
            "First sync, time over what the limit requires",
            first / floor,
            f"{first:.0f} s; {floor:.0f} s",
            at_most=1.15,
        )
        databricks.requests.clear()
        second, exports = sync()
        yield count("Second sync, exports of projects and files", exports + len(databricks.calls("/export")), 0)
        yield Result("Second sync, time over the first", 100 * second / first, f"{second:.1f} s", at_most=5, unit="%")
        for project in (0, projects // 2, projects - 1):
            hex_api.edit(f"project{project:04}", *cells(project, edition=1))
        yield count("After editing 3 projects, exports", sync()[1], 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=1000)
    print()
    print_results(results(parser.parse_args().projects))
