"""hexdlt suggests a tag where personal data arrives unmasked, and people have the last word."""

import pytest

from tests.support.deployment import Deployment, error_of, new_instance
from tests.support.exports import sql
from tests.support.openmetadata.schema import parts_of

pytestmark = pytest.mark.usefixtures("without_dagster")

TAG = "PII.Sensitive"
OURS = [(TAG, "Suggested")]


@pytest.fixture(autouse=True)
def _suggesting(company, curator, people):
    for path in ("Contact", "who.phone"):
        curator.tag_table_column(people, path, curator.label(TAG))
    company.configure(openmetadata={"suggest_tag": TAG})
    select(company, "contact AS a, town")


def select(company, items, table="crm.raw.people"):
    company.project("app", sql("q", f"SELECT {items} FROM {table}", "databricks"))


def tags(curator):
    model = curator.model("app")
    return {
        part["fullyQualifiedName"].removeprefix(f"{model['fullyQualifiedName']}.q."): labels
        for part in parts_of(model)
        if (labels := [(one["tagFQN"], one["state"]) for one in part.get("tags") or ()])
    }


def confirm(curator, path):
    """As the UI does when a column's tags are saved: only the state changes."""
    labels = curator.columns("app")[path]["tags"]
    curator.curate_column("app", path, tags=[one | {"state": "Confirmed"} for one in labels])


def writes(company, server, full=False):
    server.requests.clear()
    company.publish(full)
    return server.writes()


def test_it_is_off_unless_asked_for(company, curator):
    company.configure()
    company.publish()
    assert tags(curator) == {}


def test_only_what_holds_the_data_unmasked_gets_a_suggestion(company, curator):
    company.configure(openmetadata={"suggest_tag": TAG}, sensitive={"columns": {"home": ["town"]}})
    items = (
        "contact AS a, MAX(contact) AS most, sha2(contact, 256) AS hashed, IF(contact > '', 1, 0) AS has, who, town, id"
    )
    select(company, items, "crm.raw.people GROUP BY ALL")
    assert company.publish() == ""
    assert tags(curator) == dict.fromkeys(["a", "most", "who.phone", "town"], OURS)
    assert "Suggested by hexdlt" in curator.columns("app")["q.a"]["tags"][0]["reason"]


def test_an_unchanged_sync_writes_nothing_and_does_not_fetch_the_model(company, server):
    company.publish()
    assert writes(company, server) == []
    assert not [one for one in server.requests if "/datamodels/name" in one.path or "/tags" in one.path]
    assert writes(company, server, full=True) == []


def test_the_dry_run_lists_the_writes_even_for_a_model_that_is_yet_to_be_made(company, curator, server):
    model = f"{curator.hex}.model.app"
    assert f"suggest {TAG} on q.a of {model}" in company.run("sync", "--dry-run").stdout
    assert server.writes() == []
    company.publish()
    select(company, "md5(contact) AS a, who.phone AS b")
    server.requests.clear()
    planned = company.run("sync", "--dry-run").stdout
    assert f"suggest {TAG} on q.b of {model}; take back {TAG} on q.a of {model}" in planned
    assert server.writes() == []
    company.publish()
    assert tags(curator) == {"b": OURS}


def test_a_tag_upstream_moves_the_suggestion_with_one_write_and_no_tracing(
    company, curator, people, server, monkeypatch
):
    company.publish()
    monkeypatch.setattr("hexdlt.sync.batch.analyse", lambda *arguments: pytest.fail("analysed again"))
    curator.tag_table_column(people, "Contact")
    curator.tag_table_column(people, "town", curator.label(TAG))
    assert len(writes(company, server)) == 1
    assert tags(curator) == {"town": OURS}
    assert writes(company, server) == []
    curator.tag_table_column(people, "Contact", curator.label(TAG))
    company.publish()
    assert tags(curator) == {"a": OURS, "town": OURS}


def test_peoples_tags_are_neither_replaced_nor_contradicted_nor_taken_back(company, curator):
    select(company, ", ".join(f"concat(contact, '{name}') AS {name}" for name in ("same", "rival", "other", "robot")))
    company.configure()
    company.publish()
    theirs = {
        "same": curator.label(TAG),
        "rival": curator.label("PII.NonSensitive"),
        "other": curator.tag,
        "robot": curator.label(TAG, "Suggested") | {"labelType": "Propagated"},
    }
    for name, label in theirs.items():
        curator.curate_column("app", f"q.{name}", tags=[label], description="Theirs")
    before = tags(curator)
    company.configure(openmetadata={"suggest_tag": TAG})
    company.publish()
    assert tags(curator) == before | {"other": before["other"] + OURS}
    company.configure()
    company.publish()
    assert tags(curator) == before
    assert curator.columns("app")["q.other"]["description"] == "Theirs"
    for name in ("same", "rival"):
        curator.curate_column("app", f"q.{name}", tags=[])
    company.configure(openmetadata={"suggest_tag": TAG})
    company.publish(full=True)
    assert (tags(curator).get("same"), tags(curator)["rival"]) == (None, OURS)


def test_a_sibling_that_is_not_exclusive_bars_nothing(company, curator):
    company.configure()
    company.publish()
    curator.curate_column("app", "q.a", tags=[curator.tag])
    company.configure(openmetadata={"suggest_tag": (tag := curator.label(f"{curator.own}.Traced")["tagFQN"])})
    company.publish()
    assert sorted(tags(curator)["a"]) == [(curator.tag["tagFQN"], "Confirmed"), (tag, "Suggested")]


@pytest.mark.parametrize("is_seen_first", [True, False])
def test_a_removed_suggestion_is_never_put_back(company, curator, is_seen_first):
    company.publish()
    curator.curate_column("app", "q.a", tags=[])
    company.publish(full=is_seen_first)
    for items in ("contact AS b, town", "town", "contact AS b, town", "md5(contact) AS b", "contact AS b"):
        select(company, items)
        company.publish()
        assert tags(curator) == {}
    for settings in ({}, {"suggest_tag": TAG}):
        company.configure(openmetadata=settings)
        company.publish(full=True)
    assert tags(curator) == {}


def test_a_confirmed_suggestion_is_left_alone(company, curator):
    company.publish()
    confirm(curator, "q.a")
    select(company, "md5(contact) AS a")
    company.publish()
    company.configure()
    company.publish(full=True)
    assert tags(curator) == {"a": [(TAG, "Confirmed")]}


def test_a_suggestion_outlives_what_the_server_does_to_an_edited_column(company, curator):
    company.publish()
    for items, name in (
        ("length(contact) AS a, town", "a"),
        ("contact AS b, town", "b"),
        ("town", None),
        ("contact AS b, town", "b"),
    ):
        select(company, items)
        assert company.publish() == ""
        assert tags(curator) == ({name: OURS} if name else {})


def test_a_suggestion_outlives_a_change_of_case(company, curator, orders):
    curator.tag_table_column(orders, "TAX", curator.label(TAG))
    for name in ("a", "A"):
        company.project("app", sql("q", f'SELECT tax AS "{name}" FROM orders', "snowflake"))
        assert company.publish() == ""
        assert tags(curator) == {name: OURS}


@pytest.mark.parametrize("after", [None, "PersonalData.Personal", "PII.None"])
def test_another_tag_or_none_has_the_suggestions_taken_back(company, curator, after):
    company.publish()
    company.configure(openmetadata={"suggest_tag": after and curator.label(after)["tagFQN"]})
    company.publish()
    assert tags(curator) == ({"a": [(after, "Suggested")]} if after else {})
    company.configure(openmetadata={"suggest_tag": TAG})
    company.publish()
    assert tags(curator) == {"a": OURS}


def test_nothing_is_taken_back_while_the_way_cannot_be_traced(company, curator):
    curator.table(f"{curator.lake}.main.gold.members", mail="STRING")
    dataset = "CREATE MATERIALIZED VIEW members AS SELECT {} AS mail FROM crm.raw.people"
    company.bundle(gold=dataset.format("contact"))
    select(company, "mail", "main.gold.members")
    company.publish()
    company.bundle(gold=dataset.format("contact + + ("))
    company.publish()
    assert tags(curator) == {"mail": OURS}
    company.bundle(gold=dataset.format("contact"))
    select(company, "mail + + (", "main.gold.members")
    company.publish()
    assert tags(curator) == {"mail": OURS}
    company.bundle(gold=dataset.format("md5(contact)"))
    select(company, "mail", "main.gold.members")
    company.publish()
    assert tags(curator) == {}


def test_a_restored_store_knows_its_suggestions_by_their_mark(company, curator):
    company.configure()
    company.publish()
    restore = company.back_up()
    company.configure(openmetadata={"suggest_tag": TAG})
    company.publish()
    restore()
    company.configure()
    company.publish()
    assert tags(curator) == {}


def test_a_server_that_keeps_no_reason_still_has_them_taken_back(company, curator, server):
    def forget(request):
        for label in (one for labels in server.entities.tags.values() for one in labels):
            label.pop("reason", None)

    server.after_write = forget
    company.publish()
    company.publish(full=True)
    assert tags(curator) == {"a": OURS}
    company.configure()
    company.publish()
    assert tags(curator) == {}


@pytest.mark.parametrize("how", [403, 500, "cut"])
def test_a_write_that_fails_is_reported_and_is_not_taken_for_a_removal(company, curator, server, how):
    company.configure()
    company.publish()
    company.configure(openmetadata={"suggest_tag": TAG})
    server.fail("", how, when=lambda request: request.method == "PATCH")
    (error,), _ = company.quick_sync()
    assert "Suggested tags could not be published for 1 project, such as app:" in error
    server.faults.clear()
    assert company.publish() == ""
    assert tags(curator) == {"a": OURS}


def test_a_tag_that_does_not_exist_is_named_and_nothing_is_taken_back(company, curator):
    company.publish()
    assert f"ok      OpenMetadata: tag {TAG}" in company.run("doctor").stdout
    company.configure(openmetadata={"suggest_tag": "PII.Sensitiv"})
    for command in ("sync", "doctor"):
        result = company.run(command)
        assert result.exit_code == 1
        assert "OpenMetadata has no tag PII.Sensitiv." in result.output
    assert tags(curator) == {"a": OURS}


def test_a_model_that_a_person_deleted_is_not_written(company, curator, people, server):
    company.publish()
    curator.delete("dashboardDataModel", curator.model("app"))
    curator.tag_table_column(people, "town", curator.label(TAG))
    assert [one.path for one in writes(company, server)] == ["/api/v1/dashboards"]


def test_under_the_sensor_the_summary_job_suggests(company, curator, tmp_path):
    with new_instance(tmp_path / "dagster") as instance:
        deployment = Deployment(company, instance)
        deployment.settle()
        assert tags(curator) == {"a": OURS}
        company.configure(openmetadata={"suggest_tag": "PII.Sensitiv"})
        deployment.load()
        result = deployment.launch("hexdlt_summary")
    assert "has no tag PII.Sensitiv" in error_of(result)
    assert result.get_asset_materialization_events()
