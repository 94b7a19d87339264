"""Real processes that are killed, that overlap, and that run out of disk."""

import json
import multiprocessing
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from hexdlt_cli.main import main
from tests.support.company import Company
from tests.support.exports import app_layout, metric, sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.facts import facts_of
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn
from tests.support.processes import wait_until

pytestmark = pytest.mark.faults

KILLS = int(os.environ.get("KILLS", 50))

# Each sync is a process of its own, forked from one that has paid for the imports.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["hexdlt_assets.in_process", "hexdlt_cli.sync", "alembic.command", __name__])


def _sync(config, environment):
    os.environ.clear()
    os.environ.update(environment)
    main(["sync", "--config", config])


class World:
    """A company and its OpenMetadata."""

    def __init__(self, folder, server):
        self.company, self.server, self.curator = Company(folder), server, Curator(server.url, PERSON, "own")
        curator, company = self.curator, self.company
        company.base["databricks"]["service"] = curator.lake
        company.base |= {"catalog": {}, "openmetadata": curator.settings()}
        company.configure()
        curator.table(f"{curator.lake}.main.raw.orders", amount="INT", tax="INT")
        curator.table(f"{curator.lake}.main.gold.t", amount="INT", tax="INT")
        self.write("amount", "abc")

    def write(self, column, projects):
        self.company.bundle(gold=f"CREATE MATERIALIZED VIEW t AS SELECT amount, {column} AS tax FROM main.raw.orders")
        for file in (self.company.folder / "hex").iterdir():
            file.unlink()
        for name in projects:
            cells = (
                sql("q", f"SELECT amount AS kept, tax AS {column}_now FROM main.gold.t", "databricks"),
                metric(column, "q", "kept"),
            )
            self.company.project(name, *cells, appLayout=app_layout(column))

    def edit(self):
        self.curator.curate_column("a", "q.kept", description="By a person")
        self.curator.curate_column("a", "q.amount_now", description="Moves with the rename")
        self.write("tax", "abd")

    def start(self):
        process = processes.Process(
            target=_sync, args=(str(self.company.config), os.environ | {"OPENMETADATA_TOKEN": BOT})
        )
        process.start()
        return process

    def sync(self):
        """Returns how long it took."""
        process, started = self.start(), time.monotonic()
        process.join()
        assert process.exitcode == 0
        return time.monotonic() - started

    def state(self):
        """All that is on the server, and the store's graph."""
        return facts_of(self.server) | dict(leaves(json.loads(self.company.stored_json())))


def leaves(value, path=()):
    """So that a difference is shown with its place."""
    if value and isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*path, key))
    else:
        yield path, value


@contextmanager
def world_in(folder):
    with OpenMetadataStandIn() as server:
        yield World(folder, server)


@pytest.fixture
def undisturbed(tmp_path):
    """The state after a first sync and after an edit, and how long each took."""
    with world_in(tmp_path / "undisturbed") as world:
        world.sync()
    with world_in(tmp_path / "warm") as world:
        first = world.sync(), world.state()
        world.edit()
        return first, (world.sync(), world.state())


@pytest.mark.parametrize("half", [0, 1])
def test_the_sync_after_a_kill_ends_as_an_undisturbed_one(half, undisturbed, tmp_path):
    chance, kills = random.Random(half), 0
    spans = [seconds for seconds, _ in undisturbed]
    while kills < KILLS / 2:
        with world_in(tmp_path / f"{kills}-{chance.random()}") as world:
            for step, prepare in enumerate((lambda: None, world.edit)):
                prepare()
                process, moment = world.start(), chance.uniform(0, spans[step])
                process.join(moment)
                process.kill()
                process.join()
                if process.exitcode < 0:
                    kills += 1
                else:
                    # It had ended by then, so this does not count, and later moments would not either.
                    spans[step] = moment
                world.sync()
                assert world.state() == undisturbed[step][1]


@pytest.mark.parametrize("size", [0, 20_000])
def test_a_kill_while_dagster_sets_up_its_tables(size, tmp_path):
    def is_under_way(index):
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in index.parent.iterdir()) > size

    with world_in(tmp_path / "world") as world:
        process = world.start()
        while not any(map(is_under_way, world.company.folder.glob(".hexdlt/*/history/runs/index.db"))):
            assert process.is_alive()
        process.kill()
        process.join()
        world.sync()
        assert world.company.stored().findings == []


def test_two_syncs_at_once(undisturbed, tmp_path):
    with world_in(tmp_path / "both") as world:
        for (_, state), prepare in zip(undisturbed, (lambda: None, world.edit), strict=True):
            prepare()
            both = [world.start(), world.start()]
            assert [process.join() or process.exitcode for process in both] == [0, 0]
            assert world.state() == state


def sync_process(company, before=None):
    command = [
        sys.executable,
        "-c",
        "import hexdlt.store.database as d, hexdlt_cli.main as m; d.BUSY_SECONDS = 1; m.main()",
    ]
    return subprocess.run(
        [*command, "sync", "--config", company.config], capture_output=True, text=True, preexec_fn=before, check=False
    )


@pytest.mark.parametrize("room", [0, 40_000, 300_000])
def test_a_full_disk_is_said_plainly_and_loses_nothing(company, room):
    company.project("p", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    before = company.sync()
    company.project("large", sql("r", f"SELECT '{'x' * 400_000}' AS x", "databricks"))
    # A limit on the size of files refuses writes as a full disk does, and needs no privileges.
    result = sync_process(company, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert "disk" in result.stderr
    assert company.stored().nodes.items() >= before.nodes.items()
    assert company.sync().document == company.trace().document


def test_a_locked_store_is_said_plainly_and_loses_nothing(company):
    company.project("p", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    before = company.sync()
    company.project("p", sql("q", "SELECT status FROM erp.sales.orders", "databricks"))
    with closing(sqlite3.connect(company.folder / ".hexdlt/store.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        result = sync_process(company)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert "database is locked" in result.stderr
    assert company.stored().document == before.document


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk(company):
    company.project("p", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "hexdlt_cli", "export", company.folder / "hex"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, result.stderr) == (2, "Error: The output cannot be written: No space left on device.\n")


@pytest.mark.parametrize("during", ["/projects", "/export"])
def test_ctrl_c_ends_a_sync_plainly_and_the_next_goes_on(company, hex_api, during):
    for name in "abcdefgh":
        hex_api.edit(name, sql(f"{name}_cell", "SELECT amount FROM orders", "warehouse"))
    company.configure(hex={"requests_per_minute": 60})
    command = [sys.executable, "-m", "hexdlt_cli", "sync", "--config", company.config]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell that runs tests in the background has its children ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: hex_api.calls(during), process, f"a request for {during}")
    process.send_signal(signal.SIGINT)
    said = process.communicate()[0].strip()
    assert (process.returncode, said) == (
        1,
        "Interrupted. What was finished is stored, and the next sync goes on from it.",
    )
    company.configure()
    assert "h_cell" in company.sync().names
