import json
import runpy
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import hexdlt
from hexdlt.engine.fingerprint import analysis_fingerprint
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.listing import Entry
from hexdlt.store.database import Database, StoreError, store_url
from hexdlt.store.documents import Document
from hexdlt.store.schema import VERSION_TABLE, metadata
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.workspace import open_workspace
from tests.support.exports import python, sql


def execute(company, statement):
    with closing(sqlite3.connect(company.folder / ".hexdlt/store.db")) as connection, connection:
        connection.execute(statement)


@pytest.fixture
def store(company):
    with open_workspace(company.settings) as workspace:
        workspace.store.save_listing(HEX, [Entry("p", "P", "p.yaml", "1")], [], [])
        yield workspace.store


def test_the_migrations_build_the_schema(company):
    with closing(Database(store_url(company.settings))) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_an_older_store_is_migrated_and_keeps_its_documents(company, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("hexdlt.store.database.VERSION", "0001")
        with open_workspace(company.settings) as workspace:
            execute(company, "INSERT INTO hexdlt_entries VALUES ('hex', 'p', 'P', 'p.yaml', '1', NULL)")
            workspace.store.save(HEX, "p", {"a": Document("1", "kept")})
    with open_workspace(company.settings) as workspace:
        assert workspace.store.snapshots.names("") == ["store_id"]
        assert workspace.store.entries(HEX) == {"p": Entry("p", "P", "p.yaml", "1")}
        assert workspace.store.document(HEX, "p", "a").content == "kept"


def test_a_certification_that_0003_was_about_to_put_back_is_not_forgotten(company, monkeypatch):
    certification = {"tagLabel": {"tagFQN": "Certification.Gold"}}
    record = {"end": ["dashboard", "hex.p", "1"], "certification": certification}
    ledger = json.dumps({"entities": {"hex.p": record}}, separators=(",", ":"))
    with monkeypatch.context() as older:
        older.setattr("hexdlt.store.database.VERSION", "0003")
        with open_workspace(company.settings):
            execute(company, f"INSERT INTO hexdlt_snapshots VALUES ('published/hex/p', '{ledger}')")
    with open_workspace(company.settings) as workspace:
        migrated = Ledgers(workspace.store.snapshots).get("hex/p").entities["hex.p"]
    assert migrated.lost == {"": {"certification": certification}}


def test_a_store_from_a_newer_version_is_refused(company, store):
    execute(company, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(StoreError, match="Upgrade hexdlt"):
        Database(store_url(company.settings))


def test_a_file_that_is_no_database_is_left_alone(company):
    file = company.write(".hexdlt/store.db", "not a database, but somebody's notes")
    with pytest.raises(StoreError, match="not a database"):
        Database(store_url(company.settings))
    assert file.read_text() == "not a database, but somebody's notes"


def test_a_write_that_fails_midway_changes_nothing(company, store):
    store.save(HEX, "p", {"a": Document("1", "old"), "b": Document("1", "old")})
    refuse = "SELECT RAISE(ABORT, 'disk is full')"
    execute(company, f"CREATE TRIGGER t BEFORE INSERT ON hexdlt_documents WHEN NEW.stage = 'b' BEGIN {refuse}; END")
    with pytest.raises(StoreError, match="disk is full"):
        store.save(HEX, "p", {"a": Document("2", "new"), "b": Document("2", "new")})
    assert [store.document(HEX, "p", stage).content for stage in "ab"] == ["old", "old"]


def test_a_retired_entry_is_not_brought_back(store):
    store.save_listing(HEX, [], ["p"], [])
    assert not store.save(HEX, "p", {"a": Document("1", "late")})
    assert store.stamps(HEX) == {}


def test_cells_that_another_version_parsed_are_parsed_again(company):
    company.project("p", sql("q", "SELECT amount AS paid FROM erp.sales.orders", "databricks"))
    company.sync()
    execute(company, "UPDATE hexdlt_documents SET content = '{\"cells\": 1}' WHERE stage = 'parsed_cells'")
    assert "SELECT amount AS paid" in company.run("report", "-o", "-").stdout


def test_what_another_build_traced_is_flagged_and_traced_again_even_without_its_source(company, monkeypatch):
    company.project("p", sql("q", "SELECT amount FROM erp.sales.orders", "databricks"))
    graph = company.sync().document
    execute(
        company, "UPDATE hexdlt_documents SET content = replace(content, 'amount', 'old') WHERE stage != 'raw_exports'"
    )
    monkeypatch.setattr("hexdlt.store.documents.analysis_fingerprint", lambda: "another")
    assert (company.stored().document != graph, "another version" in company.run("export").stderr) == (True, True)
    shutil.rmtree(company.folder / "hex")
    assert company.run("sync").exit_code == 1
    assert (company.stored().document, company.run("export").stderr) == (graph, "")


def test_what_another_build_did_not_mask_is_masked(company, monkeypatch):
    company.project("p", python("py", "password = 'hunter2'"))
    with monkeypatch.context() as older:
        older.setattr("hexdlt.sources.hex.redaction.mask_python", lambda sources, names: sources)
        older.setattr("hexdlt.store.documents.analysis_fingerprint", lambda: "another")
        company.sync()
    assert b"hunter2" in company.state_bytes()
    company.sync()
    assert b"hunter2" not in company.state_bytes()


def test_any_edit_to_the_analysis_changes_its_fingerprint(tmp_path):
    package = shutil.copytree(Path(hexdlt.__file__).parent, tmp_path / "hexdlt")

    def fingerprint():
        return runpy.run_path(package / "engine/fingerprint.py")["analysis_fingerprint"]()

    assert fingerprint() == analysis_fingerprint()
    with (package / "languages/sql/joins.py").open("a") as file:
        file.write("\n")
    assert fingerprint() != analysis_fingerprint()
