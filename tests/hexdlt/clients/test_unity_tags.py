"""Unity Catalog's column tags, which one query of a SQL warehouse gives."""

import math

import pytest

from hexdlt import HexdltError, Lineage
from tests.support.databricks_stand_in import TOKEN
from tests.support.exports import app_layout, sql

pytestmark = pytest.mark.usefixtures("without_dagster")

STATEMENTS = "/sql/statements"
DENIED = "[INSUFFICIENT_PERMISSIONS] Insufficient privileges:\nUser does not have USE CATALOG on Catalog 'system'."


@pytest.fixture
def lake(company, databricks_api, monkeypatch):
    monkeypatch.setattr("hexdlt.clients.databricks.databricks_api.POLL_SECONDS", 0)
    databricks_api.tables["main.raw.people"] = dict.fromkeys(["Contact", "town", "plan", "pay"], "string")
    databricks_api.pipeline("gold", "/gold.sql")
    databricks_api.write("/gold.sql", "CREATE MATERIALIZED VIEW members AS SELECT * FROM main.raw.people")
    databricks_api.warehouses["w1"] = 0
    databricks_api.column_tags["main.raw.people.contact", "class.email_address"] = ""
    company.project("app", sql("shown", "SELECT * FROM main.gold.members", "databricks"), appLayout=app_layout("shown"))
    company.base["databricks"]["warehouse_id"] = "w1"
    company.configure()
    return databricks_api


def answer(company):
    return Lineage.from_store(company.config).sensitive()


def shown(company):
    return {cell.column.lower(): cell.labels for cell in answer(company).cells if cell.unmasked}


@pytest.mark.parametrize("service", [None, "lake"])
def test_one_query_gives_every_tag_however_long_the_warehouse_takes_to_start(company, lake, service):
    company.configure(databricks={"service": service})
    lake.warehouses["w1"] = 3
    lake.column_tags |= {
        ("main.raw.people.plan", "pii"): "False",
        ("main.raw.people.pay", "level"): "secret",
        ("other.raw.people.plan", "pii"): None,
        ("main.gold.members.town", "PII"): "address",
    }
    company.publish()
    assert len(lake.calls(STATEMENTS)) == 1
    assert shown(company) == {"contact": ["class.email_address"], "town": ["PII=address"]}
    assert answer(company).columns[0].reasons == ["is tagged class.email_address in Unity Catalog"]
    assert answer(company).warnings == []
    company.configure(databricks={"service": service}, sensitive={"tags": ["level=sec*", "pii=name"]})
    assert shown(company) == {"pay": ["level=secret"]}


def test_a_change_of_tags_alone_has_nothing_traced(company, lake, monkeypatch):
    company.publish()
    lake.column_tags = {("main.raw.people.town", "pii"): None}
    monkeypatch.setattr("hexdlt.sync.batch.analyse", lambda *arguments: pytest.fail("analysed again"))
    company.publish()
    assert shown(company) == {"town": ["pii"]}
    lake.column_tags = {}
    assert company.publish() == ""
    with pytest.raises(HexdltError, match="Nothing says"):
        answer(company)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda lake: lake.fail(STATEMENTS, 403), "403"),
        (lambda lake: lake.fail(STATEMENTS, 401), "401"),
        (lambda lake: lake.fail(STATEMENTS, "page"), "Databricks"),
        (lambda lake: lake.fail("/chunks/1", 500), "500"),
        (lambda lake: lake.warehouses.clear(), "was not found"),
        (lambda lake: lake.warehouses.update(w1=math.inf), "cancelled"),
        (lambda lake: setattr(lake, "statement_error", DENIED), "privileges: User does not have USE CATALOG"),
    ],
)
def test_a_failed_read_fails_no_sync_keeps_the_last_tags_and_is_said(company, lake, damage, said):
    company.publish()
    lake.column_tags = {(f"main.raw.people.{name}", "pii"): "" for name in ("town", "plan", "pay")}
    damage(lake)
    lake.write("/gold.sql", "CREATE MATERIALIZED VIEW members AS SELECT *, 1 AS one FROM main.raw.people")
    notes = company.publish()
    assert "one" in company.stored().columns("shown")
    assert shown(company) == {"contact": ["class.email_address"]}
    (warning,) = answer(company).warnings
    assert said in warning
    assert warning in notes
    assert len(lake.calls("/cancel")) == (said == "cancelled")
    assert TOKEN.encode() not in company.state_bytes()
    result = company.run("doctor")
    assert result.exit_code == 0
    assert "warning Unity Catalog: read tags" in result.stdout


def test_an_answer_that_lacks_rows_is_not_used(company, lake, monkeypatch):
    company.publish()
    lake.column_tags = {(f"main.raw.people.{name}", "pii"): "" for name in ("town", "plan", "pay")}
    monkeypatch.setattr(lake, "_chunk", lambda rows, index: {"data_array": rows[:2]})
    assert "only a part" in company.publish()
    assert list(shown(company)) == ["contact"]


def test_without_a_warehouse_none_is_started_and_the_answer_and_doctor_say_so(company, lake):
    company.configure(databricks={"warehouse_id": None}, sensitive={"columns": {"home": ["town"]}})
    assert company.publish() == ""
    assert "Set databricks.warehouse_id" in answer(company).warnings[0]
    assert "Set databricks.warehouse_id" in company.run("doctor").stdout
    company.configure(sensitive={"columns": {"home": ["town"]}})
    assert answer(company).warnings == ["Unity Catalog's tags have not been read yet. Run `hexdlt sync`."]
    company.configure(sensitive={"columns": {"home": ["town"]}, "tags": []})
    company.publish()
    assert answer(company).warnings == []
    assert lake.calls(STATEMENTS) == []


def test_doctor_counts_the_tags(company, lake):
    lake.column_tags["main.raw.people.pay", "unit"] = "EUR"
    assert "ok      Unity Catalog: read tags: 2 on columns, 1 of them for personal data" in company.run("doctor").stdout
