"""Hex's running totals of views become a dashboard's counts by day."""

import random
import shutil
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

from hexdlt.exporters.openmetadata.usage import Reported, Tally, counts_to_send
from hexdlt.sources.listing import Usage
from tests.support.exports import sql
from tests.support.openmetadata.usage import add_count

pytestmark = pytest.mark.usefixtures("without_dagster")

START = date(2027, 3, 31).toordinal()


def usage_on(today, views):
    """`views` has the day of each."""
    return Usage(len(views), *(sum(today - day < days for day in views) for days in (7, 14, 30)))


class App:
    """One app in Hex, and a calendar."""

    def __init__(self, company, hex_api, server, curator):
        self.company, self.hex_api, self.server, self.curator = company, hex_api, server, curator
        self.today, self.views = START, []
        hex_api.edit("app", sql("q", "SELECT 1 AS one", "warehouse"))

    def now(self):
        return datetime.fromordinal(self.today).replace(hour=23, tzinfo=UTC).timestamp()

    def view(self, times, days_ago=0):
        self.views += [self.today - days_ago] * times
        self.wait(0)

    def wait(self, days):
        self.today += days
        periods = ("allTime", "lastSevenDays", "lastFourteenDays", "lastThirtyDays")
        counts = dict(zip(periods, usage_on(self.today, self.views), strict=False))
        self.hex_api.projects["app"]["analytics"]["appViews"] = counts

    def sync(self):
        """Returns the methods of the requests about usage."""
        self.server.requests.clear()
        self.company.publish()
        return [one.method for one in self.server.requests if "/usage/" in one.path]

    @property
    def summary(self):
        return self.server.usage.summary(self.curator.dashboard("app"))


@pytest.fixture
def app(company, hex_api, server, curator, monkeypatch):
    app = App(company, hex_api, server, curator)
    monkeypatch.setattr("hexdlt.sync.listing_status.time", SimpleNamespace(time=app.now))
    return app


def is_post(request):
    return request.method == "POST"


def test_the_first_sync_gives_hexs_sums_and_the_dry_run_lists_its_writes(app, company, server, curator):
    for times, days_ago in ((1, 1), (10, 8), (100, 29), (1000, 40)):
        app.view(times, days_ago)
    planned = [
        line.split(" on ")[1] for line in company.run("sync", "--dry-run").stdout.splitlines() if "set the" in line
    ]
    assert planned == ["2027-03-09 to 100", "2027-03-21 to 10", "2027-03-28 to 1", "2027-03-31 to 0"]
    assert server.writes() == []
    app.sync()
    assert [f"{one.body['date']} to {one.body['count']}" for one in filter(is_post, server.writes())] == planned
    assert app.summary == (0, 1, 111)
    assert app.sync() == []


def test_hourly_syncs_count_each_view_once_and_export_and_trace_nothing(app, hex_api, server, monkeypatch):
    assert app.sync() == []
    hex_api.requests.clear()
    monkeypatch.setattr("hexdlt.sync.batch.analyse", lambda *arguments: pytest.fail("analysed again"))
    for days, times, summary in ((0, 2, (2, 2, 2)), (0, 3, (5, 5, 5)), (1, 4, (4, 9, 9))):
        app.wait(days)
        app.view(times)
        assert app.sync() == ["GET", "POST"]
        assert len(server.writes()) == 1
        assert app.sync() == []
        assert app.summary == summary
    assert hex_api.exported() == []


def test_the_sums_fall_when_nobody_looks_any_more(app):
    app.sync()
    app.view(5)
    app.sync()
    for days, writes, sums in ((6, 0, (5, 5)), (1, 1, (0, 5)), (1, 0, (0, 5)), (60, 1, (0, 0)), (1, 0, (0, 0))):
        app.wait(days)
        assert app.sync().count("POST") == writes
        assert app.summary[1:] == sums


def test_views_from_a_long_pause_do_not_all_land_on_one_day(app):
    app.view(5)
    app.sync()
    app.wait(20)
    app.view(100, days_ago=12)
    app.view(1, days_ago=2)
    app.sync()
    assert app.summary == (0, 1, 106)


@pytest.mark.parametrize("times", [1, 5])
def test_a_lost_reply_counts_nothing_twice(app, company, server, times):
    app.sync()
    app.view(3)
    server.fail("", "cut", times, is_post)
    errors, _ = company.quick_sync()
    assert ["Views could not be published" in one for one in errors] == [True] * (times == 5)
    app.wait(1)
    app.view(1)
    app.sync()
    assert app.summary == (1, 4, 4)


@pytest.mark.parametrize("is_restored", [True, False])
def test_a_restored_or_a_new_store_counts_nothing_twice(app, company, is_restored):
    app.view(10, days_ago=9)
    app.sync()
    restore = company.back_up()
    for _ in range(2):
        app.view(3)
        app.sync()
        app.wait(1)
    restore() if is_restored else shutil.rmtree(company.folder / ".hexdlt")
    app.view(1)
    app.sync()
    assert app.summary[1:] == (7, 17)


def test_a_token_that_may_not_write_usage_fails_no_sync_and_is_not_tried_for_every_app(app, company, hex_api, server):
    app.view(2)
    for name in "bcde":
        hex_api.edit(name, sql("q", "SELECT 1 AS one", "warehouse"))
        hex_api.view(name, 1)
    server.fail("", 403, when=is_post)
    assert company.publish().count("set openmetadata.usage to false") == 1
    assert len(list(filter(is_post, server.writes()))) == 3
    server.faults.clear()
    app.sync()
    assert app.summary == (0, 2, 2)


def test_nothing_is_sent_if_it_is_off_or_unknown_or_has_no_dashboard(app, company, hex_api, curator):
    app.view(2)
    company.configure(openmetadata={"usage": False})
    assert app.sync() == []
    company.configure()
    hex_api.projects["app"]["analytics"] = {"appViews": None}
    hex_api.edit("draft", sql("q", "SELECT 1 AS one", "warehouse"), publish=False)
    hex_api.view("draft", 1)
    assert app.sync() == []
    curator.delete("dashboard", curator.dashboard("app"))
    app.view(1)
    assert app.sync() == []


def test_a_total_that_falls_and_recovers_gives_no_views_and_one_that_stays_low_is_counted_from(app):
    app.view(500, days_ago=40)
    app.sync()
    for views in ([], app.views, []):
        app.views = views
        app.wait(1)
        assert app.sync() == []
    app.wait(7)
    app.sync()
    app.view(2)
    app.sync()
    assert app.summary == (2, 2, 2)


@pytest.mark.parametrize("seed", range(20))
def test_over_months_of_syncs_the_server_shows_hexs_sums(seed):
    chance, views, rows = random.Random(seed), [], {}
    last = Reported(START, 0, Tally({}), None)
    for today in (START + step // 3 for step in range(300)):
        views += [today] * chance.choice([0] * seed + [1, 7])
        usage = usage_on(today, views)
        sent = counts_to_send(usage, last, last.tally, today)
        for day, count in sent.items():
            add_count(rows, date.fromordinal(day), count, replaces=True)
        last = Reported(today, len(views), last.tally.after(sent, today), None)
        shown = list(rows[max(rows)].values())[1:] if rows else [0, 0]
        assert shown == [usage.last_7_days, usage.last_30_days]
        assert counts_to_send(usage, last, last.tally, today) == {}
