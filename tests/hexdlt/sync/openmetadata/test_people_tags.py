"""The tags that people put on tables' columns in OpenMetadata say where personal data starts."""

import pytest

from hexdlt import HexdltError, Lineage
from hexdlt.clients.openmetadata.table_tags import column_tags
from hexdlt.model.names import TableName
from tests.support.exports import app_layout, sql

pytestmark = pytest.mark.usefixtures("without_dagster")

QUERY = "SELECT contact AS reach, town, who.phone, who.age FROM crm.raw.people"


@pytest.fixture(autouse=True)
def _app(company, people):
    company.project("app", sql("shown", QUERY, "databricks"), appLayout=app_layout("shown"))


def answer(company):
    return Lineage.from_store(company.config).sensitive()


def shown(company):
    return {cell.column: cell.labels for cell in answer(company).cells if cell.unmasked}


def asks_for_tags(request):
    return "tags" in request.query["fields"]


def test_a_tagged_column_and_a_tagged_field_are_followed_with_no_setting(company, curator, people):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive"))
    curator.tag_table_column(people, "who.phone", curator.label("PersonalData.Personal"))
    curator.tag_table_column(people, "town", curator.label("PII.NonSensitive"))
    company.publish()
    assert shown(company) == {"reach": ["PII.Sensitive"], "phone": ["PersonalData.Personal"]}
    assert answer(company).warnings == []
    result = company.run("sensitive", "--strict")
    assert result.exit_code == 1
    assert "people.Contact  PII.Sensitive: it is tagged PII.Sensitive in OpenMetadata" in result.stdout


def test_a_tag_on_a_pipelines_table_counts_for_what_it_is_copied_from(company, curator):
    table = curator.table(f"{curator.lake}.main.gold.members", mail="STRING")
    curator.tag_table_column(table, "mail", curator.label("PII.Sensitive"))
    company.bundle(gold="CREATE MATERIALIZED VIEW members AS SELECT contact AS mail FROM crm.raw.people")
    company.publish()
    assert shown(company) == {"reach": ["PII.Sensitive"]}


def test_a_namesake_in_another_service_or_database_lends_no_tag(company, curator):
    names = (f"{curator.snow}.crm.raw.people", f"{curator.lake}.other.raw.people")
    for name in names:
        curator.tag_table_column(curator.table(name, town="STRING"), "town", curator.label("PII.Sensitive"))
    queries = (
        sql("a", "SELECT town FROM crm.raw.people", "snowflake"),
        sql("b", "FROM other.raw.people", "databricks"),
    )
    company.project("other", *queries)
    company.publish()
    assert sorted(cell.name for cell in answer(company).cells) == ["a", "b"]


def test_suggestions_and_tags_on_a_data_model_do_not_count(company, curator, people):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive", "Suggested"))
    company.publish()
    curator.curate_column("app", "shown.town", tags=[curator.label("PII.Sensitive")])
    company.publish(full=True)
    with pytest.raises(HexdltError, match="Nothing says which columns hold personal data"):
        answer(company)


@pytest.mark.parametrize(("state", "wanted"), [("Confirmed", ["Terms.Email", "PII.Sensitive"]), ("Suggested", [])])
def test_a_glossary_terms_tag_counts_only_if_the_term_does(state, wanted):
    term = {"tagFQN": "Terms.Email", "source": "Glossary", "labelType": "Manual", "state": state}
    derived = {"tagFQN": "PII.Sensitive", "source": "Classification", "labelType": "Derived", "state": "Confirmed"}
    table = {"columns": [{"name": "a", "tags": [term, derived]}]}
    assert [tag.key for tag in column_tags(TableName("d", "s", "t"), table)] == wanted


def test_the_setting_chooses_the_tags_without_another_sync(company, curator, people):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive"))
    curator.tag_table_column(people, "town", curator.tag)
    company.publish()
    company.configure(sensitive={"tags": [f"{curator.own.upper()}.*"], "columns": {"years": ["age"]}})
    assert shown(company) == {"town": [curator.tag["tagFQN"]], "age": ["years"]}
    company.configure(sensitive={"tags": []})
    assert company.run("sensitive").exit_code == 2


def test_a_change_of_tags_costs_no_further_request_and_no_tracing(company, curator, people, server, monkeypatch):
    def requests_of_a_sync():
        server.requests.clear()
        company.publish()
        return [(one.method, one.path) for one in server.requests]

    curator.tag_table_column(people, "Contact", label := curator.label("PII.Sensitive"))
    company.publish()
    idle = requests_of_a_sync()
    assert idle.count(("GET", "/api/v1/tables")) == 1
    curator.tag_table_column(people, "Contact")
    curator.tag_table_column(people, "town", label)
    assert curator.get("table", people["fullyQualifiedName"])["version"] == 0.4
    monkeypatch.setattr("hexdlt.sync.batch.analyse", lambda *arguments: pytest.fail("analysed again"))
    assert [requests_of_a_sync(), requests_of_a_sync()] == [idle, idle]
    assert shown(company) == {"town": ["PII.Sensitive"]}


def test_a_tagged_column_that_was_dropped_and_is_back_gets_its_mapping_again(company, curator):
    name = f"{curator.snow}.erp.sales.ORDERS"
    table = curator.table(name, ID="INT", TAX={"dataType": "INT", "tags": [curator.tag]})
    company.project("taxes", sql("q", "SELECT tax FROM orders", "snowflake"))
    company.publish()
    curator.table(name, ID="INT")
    curator.table(name, ID="INT", TAX="INT")
    company.publish()
    assert {source for source, _ in curator.mappings(table, curator.model("taxes"))} == {"TAX"}


@pytest.mark.parametrize(("status", "when", "fails"), [(403, asks_for_tags, False), (500, bool, True)])
def test_a_failed_read_keeps_the_last_tags_and_the_answer_says_so(
    company, curator, people, server, status, when, fails
):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive"))
    company.publish()
    curator.tag_table_column(people, "Contact")
    server.fail("/tables", status, when=when)
    errors, notes = company.quick_sync()
    assert bool(errors) == fails
    (warning,) = answer(company).warnings
    assert "OpenMetadata's tags could not be read" in warning
    assert str(status) in warning
    assert warning in notes
    assert warning in company.run("sensitive").stdout
    assert shown(company) == {"reach": ["PII.Sensitive"]}
    server.faults.clear()
    company.configure(sensitive={"columns": {"home": ["town"]}})
    company.publish()
    assert (shown(company), answer(company).warnings) == ({"town": ["home"]}, [])


def test_a_token_that_may_never_read_tags_still_syncs_and_doctor_warns(company, curator, server):
    assert "ok      OpenMetadata: read tags" in company.run("doctor").stdout
    server.fail("/tables", 403, when=asks_for_tags)
    assert company.sync().columns("shown")["town"] == {f"{curator.lake}.crm.raw.people.town"}
    with pytest.raises(HexdltError, match=r"(?s)Nothing says.*could not be read.*403"):
        answer(company)
    result = company.run("doctor")
    assert result.exit_code == 0
    assert "warning OpenMetadata: read tags" in result.stdout


def test_tags_go_with_their_server_or_with_the_last_reader_of_their_schema(company, curator, people):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive"))
    company.publish()
    company.configure(openmetadata={"url": None})
    assert company.run("sensitive").exit_code == 2
    company.configure()
    company.project("app", sql("shown", "SELECT 1 AS one", "databricks"))
    company.publish()
    assert answer(company).columns == []
    company.publish()
    assert company.run("sensitive").exit_code == 2


def test_paths_are_traced_without_tags_and_the_answer_says_so(company, curator, people, server):
    curator.tag_table_column(people, "Contact", curator.label("PII.Sensitive"))
    company.publish()
    server.requests.clear()
    result = company.run("sensitive", company.folder / "hex")
    assert result.exit_code == 2
    assert "are not read for paths" in result.output
    company.configure(sensitive={"columns": {"home": ["town"]}})
    assert "are not read for paths" in company.run("sensitive", company.folder / "hex").stdout
    company.configure(sensitive={"columns": {"home": ["town"]}}, openmetadata={"url": None})
    assert Lineage.from_paths(company.folder / "hex", config=company.config).sensitive().warnings == []
    assert server.requests == []
