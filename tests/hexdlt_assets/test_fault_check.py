"""The asset check `nothing_broken`, and the messages that it sends to a webhook."""

import logging

import dagster as dg
import pytest

from hexdlt import Lineage
from hexdlt.clients.webhook import VARIABLE, Webhook, WebhookError
from hexdlt.exporters.slack import MAX_CHARACTERS, Outage, broken_message
from hexdlt.store.records import open_store
from hexdlt.store.stored_lineage import StoredLineage
from hexdlt.sync.alerts import send_alerts
from hexdlt.sync.checking import check_store
from tests.support.deployment import Deployment
from tests.support.exports import app_layout, sql
from tests.support.slack_stand_in import PATH, SECRET, SlackStandIn

NET = sql("q", "SELECT net FROM main.gold.sales", "databricks")
SHOWN = {"appLayout": app_layout("q")}


def make(company, column, table="sales"):
    company.bundle(gold=f"CREATE MATERIALIZED VIEW {table} AS SELECT amount AS {column} FROM erp.sales.orders")


@pytest.fixture
def slack(monkeypatch):
    with SlackStandIn() as server:
        monkeypatch.setenv(VARIABLE, server.url + PATH)
        yield server


@pytest.fixture
def alert(company, slack):
    """Syncs without Dagster, and returns the messages that this causes."""

    def alert():
        company.quick_sync()
        with open_store(company.settings) as store:
            send_alerts(check_store(company.settings, store), store, Webhook.in_environment())
        return slack.take()

    make(company, "gross")
    return alert


def evaluate(company):
    with dg.DagsterInstance.ephemeral() as instance:
        result = Deployment(company, instance).launch("hexdlt_summary")
    assert result.success
    (found,) = (one for one in result.get_asset_check_evaluations() if one.check_name == "nothing_broken")
    return found


def test_the_check_fails_until_a_fault_is_accepted(company):
    make(company, "gross")
    company.project("board", NET, **SHOWN)
    company.publish()
    found = evaluate(company)
    assert (found.passed, found.severity, found.asset_key.path) == (
        False,
        dg.AssetCheckSeverity.ERROR,
        ["hex", "summary"],
    )
    assert "| `Board` |" in found.metadata["broken apps"].value
    assert "No input has a column net." in found.metadata["faults"].value
    company.configure(check={"baseline": "known.yaml"})
    found = evaluate(company)
    assert (found.passed, "does not exist" in found.metadata["warning"].value) == (False, True)
    company.run("check", "--update-baseline")
    found = evaluate(company)
    assert (found.passed, found.metadata["accepted"].value) == (True, 1)


def test_checking_in_groups_gives_what_the_command_gives(company, monkeypatch):
    make(company, "net")
    company.project("mended", sql("q", "SELECT FROM WHERE", "databricks"))
    company.configure(check={"baseline": "known.yaml"})
    company.publish()
    company.run("check", "--update-baseline")
    company.bundle(gold="CREATE MATERIALIZED VIEW sales AS SELECT nope AS net FROM erp.sales.orders")
    for name in ("a", "b", "mended"):
        company.project(name, NET, sql("r", "SELECT x FROM no.such.table", "databricks"), sql("s", "SELECT 1"), **SHOWN)
    company.publish()
    monkeypatch.setattr("hexdlt.store.stored_lineage.SOURCES_AT_ONCE", 1)
    with open_store(company.settings) as store:
        assert len(list(StoredLineage(store).in_groups())) == 3
        result = check_store(company.settings, store)
    assert [len(one) for one in (result.faults, result.apps, result.mended, result.unchecked)] == [1, 3, 1, 3]
    assert result == Lineage.from_store(company.config).check()


def test_an_unchanged_store_is_not_loaded_again(company, monkeypatch):
    make(company, "gross")
    company.project("board", NET, **SHOWN)
    company.publish()
    with open_store(company.settings) as store:
        first = check_store(company.settings, store)
        monkeypatch.setattr("hexdlt.store.stored_lineage.load_fragment", None)
        assert first.faults
        assert check_store(company.settings, store) == first


def test_one_message_when_an_app_breaks_and_one_when_it_recovers(company, hex_api, alert):
    owner = "ana@example.com"
    hex_api.connect("databricks", "databricks")
    for name in ("quiet", "busy"):
        hex_api.edit(name, NET, owner={"email": owner})
        hex_api.layouts[name] = app_layout("q")
    hex_api.edit("unshown", NET)
    hex_api.view("busy", 40, days_ago=1)
    (message,) = alert()
    headline, cause, busy, quiet = message.splitlines()
    assert (headline, "No input has a column net." in cause) == ("*2 Hex apps have broken*", True)
    assert busy.startswith(f"• `Busy`, owned by `{owner}`, 40 views in 30 days, <http")
    assert (quiet[:9], alert()) == ("• `Quiet`", [])
    make(company, "net")
    (message,) = alert()
    assert message.startswith("*2 Hex apps have recovered*\nThe cause was: `q` `No input has a column net.")
    assert (owner in message, alert()) == (True, [])
    make(company, "gross")
    assert "have broken" in alert()[0]


def test_a_hundred_apps_give_one_message(company, alert):
    for number in range(100):
        company.project(f"app{number}", NET, **SHOWN)
    (message,) = alert()
    assert (message.count("•"), message.count("Cause"), alert()) == (10, 1, [])
    assert message.endswith("...and 90 more. `hexdlt check` lists all.")


def test_accepting_a_fault_or_deleting_an_app_is_no_recovery(company, alert):
    for name in ("kept", "deleted"):
        company.project(name, NET, **SHOWN)
    assert alert()
    company.configure(check={"baseline": "known.yaml"})
    company.run("check", "--update-baseline")
    (company.folder / "hex/deleted.yaml").unlink()
    assert alert() == []
    make(company, "net")
    assert "*1 Hex app has recovered*" in alert()[0]


def test_a_recovery_says_how_far_it_was_checked(company, alert):
    company.project("board", NET, **SHOWN)
    assert alert()
    make(company, "net", table="takings")
    assert "`Board`, 1 place could not be checked" in alert()[0]


def test_a_file_that_cannot_be_read_does_not_bring_a_table_back(company, alert):
    company.configure(check={"complete_schemas": ["main.gold"]})
    company.project("board", NET, **SHOWN)
    make(company, "net", table="takings")
    assert "nothing makes it" in alert()[0]
    company.write("pipelines/gold.sql", b"\0")
    assert alert() == []


@pytest.mark.parametrize(
    ("how", "said"),
    [(410, "410 channel_is_archived"), (429, "429"), (500, "500."), (302, "302"), ("cut", "was cut"), ("page", "page")],
)
def test_a_failed_message_is_sent_next_time(company, slack, alert, caplog, how, said):
    caplog.set_level(logging.DEBUG, "urllib3")
    company.project("board", NET, **SHOWN)
    for column, expected in (("gross", "has broken"), ("net", "has recovered")):
        make(company, column)
        slack.fail(PATH, how, times=1, headers={"Location": slack.url + "/elsewhere"})
        with pytest.raises(WebhookError, match=said) as caught:
            alert()
        slack.take()
        assert SECRET not in str(caught.value) + caplog.text
        assert [expected in message for message in alert()] == [True]
    assert not slack.calls("/elsewhere")


@pytest.mark.parametrize("url", [SECRET, f"ftp://127.0.0.1/{SECRET}", f"https://[{SECRET}", f"https:///{SECRET}"])
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(WebhookError, match="its value") as caught:
        Webhook(url).post("text")
    assert SECRET not in str(caught.value)


def test_a_sync_goes_through_when_the_webhook_fails_and_keeps_no_url(company, slack):
    make(company, "gross")
    company.project("board", NET, **SHOWN)
    slack.fail(PATH, 500, times=1)
    failed = company.run("sync")
    assert (failed.exit_code, f"Note: The webhook in {VARIABLE} was not told" in failed.output) == (0, True)
    company.run("check")
    company.run("sync", "--dry-run")
    assert slack.take() == []
    assert ("Note:" in company.run("sync").output, len(slack.take())) == (False, 1)
    assert SECRET.encode() not in company.state_bytes() + failed.output.encode()


def test_users_text_is_no_markup_and_cannot_swell_the_message():
    text = "<!channel> `*a*` & <https://example.com|b>\n@here"
    message = broken_message([Outage(text, text, "https://example.com/a|b>c", None, text, text, 0, False)])
    assert message.count("`&lt;!channel&gt; '*a*' &amp; &lt;https://example.com|b&gt; @here`") == 4
    assert message.endswith(", <https://example.com/a%7Cb%3Ec|open>")
    long = [Outage("&" * 999, "&" * 999, "javascript:x", 1, f"{n}" + "&" * 999, "&" * 999, 2, False) for n in range(9)]
    message = broken_message(long)
    assert (len(message) <= MAX_CHARACTERS, "javascript" in message, "and 8 more" in message) == (True, False, True)
