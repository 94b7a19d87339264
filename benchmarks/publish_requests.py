"""Counts the requests that publishing makes. docs/performance.md has the method."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.results import Result, count, print_results
from tests.support.company import Company
from tests.support.exports import sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn

TABLES = 40
TABLES_PER_PROJECT = 4


class Requests(NamedTuple):
    reads: int
    writes: int
    table_lookups: int


def syncs(projects: int, schemas: int) -> list[Requests]:
    """A first sync, a second, and a full one."""
    with OpenMetadataStandIn(page_size=100) as server, TemporaryDirectory() as folder:
        curator, company = Curator(server.url, PERSON), Company(Path(folder))
        tables = [f"erp.s{number % schemas}.t{number}" for number in range(TABLES)]
        for table in tables:
            curator.table(f"{curator.snow}.{table}", ID="INT", AMOUNT="INT")
        for project in range(projects):
            read = (tables[(project * TABLES_PER_PROJECT + cell) % TABLES] for cell in range(TABLES_PER_PROJECT))
            company.project(
                f"p{project}", *(sql(f"c{n}", f"SELECT * FROM {t}", "snowflake") for n, t in enumerate(read))
            )
        company.configure(catalog={"file": None}, openmetadata=curator.settings())
        environment = {name: value for name, value in os.environ.items() if not name.startswith("DAGSTER_")}

        def sync(*options: str) -> Requests:
            server.requests.clear()
            command = [sys.executable, "-m", "hexdlt_cli", "sync", "--config", str(company.config), *options]
            subprocess.run(
                command, env=environment | {"OPENMETADATA_TOKEN": BOT}, check=True, stdout=subprocess.DEVNULL
            )
            writes = len(server.writes())
            return Requests(len(server.requests) - writes, writes, sum("/tables" in r.path for r in server.requests))

        made = [sync(), sync(), sync("--full")]
        if len(server.lineage.edges) != projects * (TABLES_PER_PROJECT + 1):
            raise SystemExit(f"Only {len(server.lineage.edges)} edges were published.")
        return made


def results() -> Iterator[Result]:
    runs = {shape: syncs(*shape) for shape in ((10, 2), (100, 2), (100, 20))}
    for title, made in zip(("First", "Second", "Full"), runs[100, 2], strict=True):
        each = (made.reads + made.writes) / 100
        yield Result(f"{title} sync, requests per project", each, f"{made.reads} reads, {made.writes} writes", unit="")
    yield count("Second and full sync, writes", sum(made.writes for made in runs[100, 2][1:]), 0)
    for (projects, schemas), (first, *_) in runs.items():
        title = f"Table look-ups, {projects * TABLES_PER_PROJECT} references to {schemas} schemas"
        yield count(title, first.table_lookups, schemas)


if __name__ == "__main__":
    print()
    print_results(results())
