"""Edits, renames, retirements, curation, changing tables, failed requests and restored stores, at random.

Nothing of people's is ever lost, and the server ends as a fresh publication would, plus all that they added.
HISTORIES sets how many are run in each mode, and FIRST_HISTORY the seed of the first.
"""

import os
import random
import re
import shutil

import pytest

from tests.support.company import Company
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.estate import Estate
from tests.support.openmetadata.facts import facts_of
from tests.support.openmetadata.people import People
from tests.support.openmetadata.stand_in import BOT, EVERY_MODE, PERSON, OpenMetadataStandIn, mode_id

FIRST, HISTORIES = int(os.environ.get("FIRST_HISTORY", 0)), int(os.environ.get("HISTORIES", 2))
ROUNDS = 16


class History:
    def __init__(self, company, server, seed):
        self.company, self.server = company, server
        self.random = random.Random(seed)
        self.curator = Curator(server.url, PERSON, "own")
        self.estate, self.people = Estate(self.random), People(self.random, self.curator, server)
        self.tables = self.estate.ingest(self.curator)
        self.backups = []
        company.publish_to(self.curator)

    def play(self):
        estate = self.estate
        edits = [estate.edit_cell, estate.switch_cell, estate.edit_dataset] * 4
        edits += [estate.recase_column, estate.reword, estate.retire_or_return, self.change_table] * 2
        edits += [estate.delete_cell, estate.delete_dataset, estate.switch_model]
        edits += [estate.break_or_mend, estate.hide_or_show_name]
        for _ in range(ROUNDS):
            for action in self.random.choices(edits, k=4):
                action()
            for _ in range(3):
                self.people.act(self.tables)
            self.random.choices([self.sync, self.sync_with_a_fault, self.rename], [3, 3, 2])[0]()
            self.random.choices([lambda: None, self.back_up, self.restore], [3, 1, 1])[0]()
        estate.broken.clear()
        estate.dynamic.clear()
        self.sync()

    def change_table(self):
        self.estate.change_table()
        self.tables = self.estate.ingest(self.curator)
        self.people.after_table_change()

    def sync(self):
        self.estate.write(self.company)
        assert not re.search("Someone deleted|did not keep|dropped|lost the|has replaced", self.company.publish())
        facts = facts_of(self.server)
        due = {key: value for key, value in self.people.due(facts).items() if key not in self.people.beyond_recall}
        assert {key: key in facts if key[1] == "mapping" else facts.get(key) for key in due} == due

    def sync_with_a_fault(self):
        """From some write on the server is down, refuses, shows a login page, or does the work and loses the reply."""
        self.estate.write(self.company)
        first = len(self.server.writes()) + self.random.randrange(8)
        how, times = self.random.choice([500, 409, "cut", "page"]), self.random.choice([1, 5, 999])
        only_reads = self.random.random() < 0.3

        def is_hit(request):
            return len(self.server.writes()) > first and not (only_reads and request.method != "GET")

        self.server.fail("", how, times, when=is_hit)
        self.company.quick_sync()
        self.server.faults.clear()

    def rename(self):
        """A rename is known by what the last sync saw, so it follows one."""
        self.sync()
        if renamed := self.estate.rename_column():
            project, old, new = renamed
            self.people.follow_rename(f"{self.curator.hex}.model.{project}", old, new)
            if self.random.random() < 0.5:
                self.sync_with_a_fault()
            self.sync()

    def back_up(self):
        self.backups.append(self.company.back_up())

    def restore(self):
        if self.backups:
            self.random.choice(self.backups)()
            self.people.after_restore()

    def lose_the_store(self):
        """An empty store removes no entity, column, edge or mapping, whatever has changed, and then it settles."""
        for edit in (self.estate.edit_cell, self.estate.edit_dataset, self.estate.retire_or_return):
            edit()
        self.estate.write(self.company)
        shutil.rmtree(self.company.folder / ".hexdlt")
        before = facts_of(self.server)
        self.company.publish()
        gone = before.keys() - facts_of(self.server).keys()
        # A field goes with the type of its column, which stays.
        assert {key for key in gone if key[1] in ("name", "source", "mapping") and ".city" not in str(key)} == set()
        self.server.requests.clear()
        self.company.publish(full=True)
        assert self.server.writes() == []

    def fresh_facts(self, folder, version):
        with OpenMetadataStandIn(version) as server:
            curator, company = Curator(server.url, PERSON, "own"), Company(folder)
            self.estate.ingest(curator)
            company.publish_to(curator)
            self.estate.write(company)
            company.publish()
            return facts_of(server)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + HISTORIES))
@pytest.mark.parametrize("mode", EVERY_MODE, ids=mode_id)
def test_any_history(company, tmp_path_factory, monkeypatch, mode, seed):
    version, token = mode
    monkeypatch.setenv("OPENMETADATA_TOKEN", token)
    with OpenMetadataStandIn(version, page_size=100) as server:
        history = History(company, server, f"{mode_id(mode)} {seed}")
        history.play()
        fresh = history.fresh_facts(tmp_path_factory.mktemp("fresh"), version)
        reached, people = facts_of(server), history.people
        server.requests.clear()
        company.publish(full=True)
        assert server.writes() == []
        history.lose_the_store()

    assert [key for key, value in reached.items() if key[1] == "sqlQuery" and value.startswith("CREATE TABLE")] == []
    # A model with a data contract outlives its project, and keeps the columns that it had.
    outliving = tuple(f"{name}." for name in people.with_contract if (name, "name") not in fresh)
    assert all((name, "name") in reached for name in people.with_contract)

    def is_compared(key):
        holder, field = key[:2]
        is_made_by_people = holder in people.touched_edges and field in ("source", "description")
        is_their_chart = isinstance(holder, str) and ".theirs" in holder
        is_old_label = token == BOT and field == "displayName" and reached.get(key, "").startswith("Ours")
        is_outliving = isinstance(holder, str) and f"{holder}.".startswith(outliving)
        return key not in people.added and not (is_made_by_people or is_their_chart or is_old_label or is_outliving)

    # `History.sync` has checked that all which people added is there.
    stale = {key for key in reached if key[1] == "mapping" and not people.has_place(key, reached)}
    people_only = {key for key in stale if key[2].endswith(".note")}
    ours = {key: value for key, value in reached.items() if is_compared(key) and key not in people_only}
    assert ours == {key: value for key, value in fresh.items() if is_compared(key)}
