"""What a release offered keeps working, and what it stored opens whole."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.company import Company
from tests.support.exports import python, sql
from tests.support.secret_spellings import MARK, plant_everywhere

pytestmark = pytest.mark.upgrade

SURFACE = Path(__file__).with_name("support") / "public_surface.py"
QUESTIONS = [
    ["export"],
    ["findings", "--format", "json"],
    ["impact", "rides.fare", "--format", "json"],
    ["origin", "Revenue against plan", "--format", "json"],
]


@pytest.fixture
def example(release, tmp_path):
    """The release's own example company."""
    company = Company(tmp_path / "company")
    shutil.copytree(release.folder / "examples", company.folder, dirs_exist_ok=True)
    return company


def key_paths(value, path=""):
    if isinstance(value, dict):
        return {f"{path}.{key}" for key in value}.union(
            *(key_paths(one, f"{path}.{key}") for key, one in value.items())
        )
    return set().union(*(key_paths(one, f"{path}[]") for one in value)) if isinstance(value, list) else set()


def holds(now, then):
    """Whether all of `then` is in `now`, which may have more keys, and a type where there was none."""
    if isinstance(then, dict):
        return all(key in now and (holds(now[key], one) or (key, one) == ("type", None)) for key, one in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def test_commands_flags_settings_and_dagster_names_are_all_still_there(release, example):
    example.write("hexdlt.yaml", example.config.read_text() + "\nopenmetadata: {url: 'http://127.0.0.1:9'}\n")
    then = set(release.python("-P", SURFACE, example.config).splitlines())
    now = subprocess.run([sys.executable, "-P", SURFACE, example.config], capture_output=True, text=True, check=True)
    assert {line.split()[0] for line in then} >= {"command", "option", "setting", "asset", "job", "sensor", "python"}
    assert then - set(now.stdout.splitlines()) == set()


def test_a_store_gives_the_same_answers_before_and_after_its_next_sync(release, example):
    # The release lost the labels of Python cells, which now give their titles.
    for file in (example.folder / "hex").glob("*.yaml"):
        file.write_text(re.sub(r"(cellType: CODE\n.*\n).*cellLabel.*\n", r"\1", file.read_text()))
    release.run("sync", "--config", example.config)
    then = [json.loads(release.run(*question, "--config", example.config)) for question in QUESTIONS]
    assert len(then[0]["nodes"]) > 20
    for _ in ("as it was stored", "traced again"):
        for question, answer in zip(QUESTIONS, then, strict=True):
            assert holds(json.loads(example.run(*question).stdout), answer), question
        assert "Revenue against plan" in example.run("report", "-o", "-").stdout
        example.dagster_sync()


def test_a_dry_run_leaves_the_store_to_the_release(release, example):
    release.run("sync", "--config", example.config)
    assert "3 to trace" in example.run("sync", "--dry-run").stdout
    assert "3 unchanged" in release.run("sync", "--config", example.config)


def test_partitions_and_their_history_stay(release, example):
    def partitions():
        (file,) = (example.folder / ".hexdlt").rglob("index.db")
        with closing(sqlite3.connect(file)) as database:
            return set(database.execute("SELECT asset_key, partition FROM event_logs WHERE partition IS NOT NULL"))

    release.run("sync", "--config", example.config)
    then = partitions()
    example.dagster_sync("--full")
    assert len(then) > 10
    assert partitions() == then


def test_diff_keeps_its_keys_and_its_exit_code(release, example):
    old, new = shutil.copytree(example.folder / "pipelines", example.folder / "old"), example.folder / "pipelines"
    for file in new.rglob("*.sql"):
        file.write_text(file.read_text().replace("AS lifetime_value", "AS worth"))
    arguments = ["diff", old, new, example.folder / "hex", "--format", "json"]
    then = json.loads(release.run(*arguments, "--config", example.config, exit_code=1))
    result = example.run(*arguments)
    assert result.exit_code == 1
    assert then["breaks"]
    assert key_paths(then) <= key_paths(json.loads(result.stdout))


def test_secrets_that_a_release_stored_are_gone_freed_pages_included(release, company):
    def store_bytes():
        return b"".join(file.read_bytes() for file in (company.folder / ".hexdlt").glob("store.db*"))

    plant_everywhere(company)
    gone = company.project("gone", python("py", 'password: str = "Retired7"\n' * 2000))
    release.run("sync", "--config", company.config)
    gone.unlink()
    release.run("sync", "--config", company.config)
    with closing(sqlite3.connect(company.folder / ".hexdlt/store.db")) as database:
        # Some builds of SQLite wipe what is deleted, and others do not.
        database.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE t AS SELECT hex(zeroblob(50000)) || 'Retired7'; DROP TABLE t"
        )
    assert MARK.encode() in store_bytes()
    assert b"Retired7" in store_bytes()

    for source in ("hex", "pipelines"):
        shutil.rmtree(company.folder / source)
    report = company.run("report", "-o", "-").stdout
    assert "from_python" in report
    assert MARK not in report
    assert MARK.encode() not in store_bytes()
    assert b"Retired7" not in store_bytes()


def test_what_a_release_masked_by_mistake_is_read_again(release, company):
    company.catalog({"erp.s.t": {"token": "STRING"}})
    load = sql("load", "SELECT token FROM erp.s.t", "databricks")
    company.project("p", load, python("py", 'out = load.rename(columns={"token": "session"})'))
    release.run("sync", "--config", company.config)
    assert '"session"' not in company.stored_json()
    assert company.dagster_sync().columns("py/out") == {"session": {"erp.s.t.token"}}
