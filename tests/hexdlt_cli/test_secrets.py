"""A secret in any source, and all the places that it could reach."""

import json

from tests.support.exports import python, sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn
from tests.support.secret_spellings import MARK, plant_everywhere


def test_no_spelling_reaches_the_store_an_output_or_the_catalog(company, monkeypatch):
    monkeypatch.setenv("OPENMETADATA_TOKEN", BOT)
    with OpenMetadataStandIn("2.0") as server:
        curator = Curator(server.url, PERSON)
        company.publish_to(curator)
        # The catalog would otherwise get no literal at all.
        company.configure(openmetadata={"mask_literals": False})
        curator.table(f"{curator.snow}.erp.sales.ORDERS", STATUS="STRING")
        plant_everywhere(company)
        report = company.folder / "report.html"
        commands = [["sync"], ["findings"], ["export"], ["export", "--format", "openlineage"], ["report", "-o", report]]
        commands += [["trace", company.folder], ["sync", "--dry-run", "--full"]]
        results = [company.run(*command) for command in commands]
        sent = json.dumps([request.body for request in server.writes()])
    assert [result.exit_code for result in results] == [0] * len(commands), results[0].output
    outputs = "".join(result.output for result in results)
    for place in (outputs, sent, report.read_text(), company.state_bytes().decode("latin-1")):
        assert "store.example/c" in place
        assert MARK not in place
        assert MARK.encode().hex() not in place


def test_columns_that_are_named_as_secrets_keep_their_lineage(company):
    company.catalog(
        {f"erp.s.{name}": dict.fromkeys(["id", "password_hash", "token", "city"], "STRING") for name in "tu"}
    )
    merge = "MERGE INTO erp.s.t USING erp.s.u u ON t.id = u.id WHEN MATCHED THEN UPDATE\n"
    company.project(
        "p",
        sql("merge", merge + "SET password_hash = u.password_hash, city = u.city", "databricks"),
        sql("load", "SELECT token FROM erp.s.u", "databricks"),
        python("py", 'renamed = load.rename(columns={"token": "session"})'),
    )
    lineage = company.trace()
    assert lineage.columns("py/renamed") == {"session": {"erp.s.u.token"}}
    written = lineage.columns("erp.s.t")
    assert (written["password_hash"], written["city"]) == ({"erp.s.u.password_hash"}, {"erp.s.u.city"})


def test_a_name_that_is_masked_gives_a_finding_and_no_node(company):
    source = 'import dlt, json\nNAME = json.loads(\'{"token": "events"}\')["token"]\ndlt.create_streaming_table(NAME)'
    company.write("pipelines/a.py", source)
    lineage = company.trace()
    assert not any("*" in name for name in lineage.names)
    assert any("looks like a secret" in finding["message"] for finding in lineage.findings)
