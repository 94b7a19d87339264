"""Edits, curation and faults at random. Nothing of people's is lost, and a clean sync ends as a fresh one would."""

import os
import random

import pytest

from hexdlt_resources.discovery import discover, outdated, record
from hexdlt_resources.outcomes import Failed
from hexdlt_resources.sources import ReadError, Side
from hexdlt_resources.stages import Batch
from hexdlt_resources.store.documents import Stage
from hexdlt_resources.upkeep import catch_up
from hexdlt_resources.workspace import open_workspace
from tests.support.exports import sql

EXPRESSIONS = ["amount", "tax", "amount + tax", "tax::varchar(5)", "place", "COUNT(*)"]
BROKEN = "SELECT amount +"


class Story:
    def __init__(self, company, curator, server, tables, seed):
        self.company, self.curator, self.server, self.tables = company, curator, server, tables
        self.random = random.Random(seed)
        self.cells, self.labels, self.broken = {}, {}, set()
        self.curation, self.mappings = {}, set()

    def edit(self):
        name = self.random.choice("abc")
        above = [other for other in sorted(self.cells) if other < name]
        if above and self.random.random() < 0.3:
            self.cells[name] = f"SELECT * FROM {self.random.choice(above)}"
        else:
            items = (
                f"{self.random.choice(EXPRESSIONS)} AS {c}"
                for c in self.random.sample("xyz", self.random.randint(1, 3))
            )
            self.cells[name] = f"SELECT {', '.join(items)} FROM {self.random.choice(list(self.tables))}"

    def break_or_mend(self):
        self.broken ^= {self.random.choice("abc")}

    def relabel(self):
        self.labels[self.random.choice("abc")] = f"Label {self.random.randrange(99)}"

    def delete(self):
        self.cells.pop(self.random.choice("abc"), None)

    def published(self):
        return self.curator.columns("p") if self.curator.model("p") else {}

    def curate(self):
        if paths := sorted(self.published()):
            path, text = self.random.choice(paths), f"By a person {self.random.random()}"
            # A column that was renamed to this one takes the newer text, should it be renamed back.
            for texts in self.curation.values():
                if self.published()[path].get("description") in texts:
                    texts.add(text)
            self.curator.curate_column("p", path, description=text, displayName=text, tags=[self.curator.tag])
            self.curation[path] = {text}

    def map_by_hand(self):
        if paths := sorted(path for path in self.published() if "." in path):
            table, path = self.random.choice(list(self.tables)), self.random.choice(paths)
            self.curator.add_mapping(self.tables[table], self.curator.model("p"), "ID", path)
            self.mappings.add((table, path))

    def sync(self):
        """Whether it went through. It leaves Dagster out, which has no part in this and takes a second."""
        cells = [
            sql(name, BROKEN if name in self.broken else text, "snowflake") | {"cellLabel": self.labels.get(name)}
            for name, text in sorted(self.cells.items())
        ]
        self.company.project("p", *cells)
        with open_workspace(self.company.settings) as workspace:
            try:
                record(workspace.store, discovery := discover(workspace, Side.HEX))
                outcomes = list(catch_up(workspace, full=False))
                keys = outdated(workspace.store, Side.HEX, discovery.entries, publishes=True)
                outcomes += Batch(workspace, Side.HEX, list(Stage)).run(keys)
            except ReadError:
                return False
        return not any(isinstance(outcome, Failed) for outcome in outcomes)

    def sync_with_a_fault(self):
        """From some request on the server is down, or does the work and loses the reply."""
        first = len(self.server.requests) + self.random.randrange(16)
        how = self.random.choice([500, 409, "cut"])
        self.server.fail("", how, self.random.choice([1, 99]), when=lambda request: len(self.server.requests) > first)
        self.sync()
        self.server.faults.clear()

    def check_nothing_is_lost(self):
        columns = self.published()
        for path, texts in self.curation.items():
            if path in columns:
                assert columns[path].get("description") == columns[path].get("displayName") in texts
                assert columns[path]["tags"] == [self.curator.tag]
        for table, path in self.mappings:
            if path in columns:
                assert ("ID", path) in self.curator.mappings(self.tables[table], self.curator.model("p"))

    def state(self):
        model = self.curator.model("p")
        columns = [(path, c["dataType"], c["dataTypeDisplay"]) for path, c in self.curator.columns("p").items()]
        by_hand = {table for table, _ in self.mappings}
        edges = {name: self.curator.mappings(table, model) for name, table in self.tables.items()}
        edges = {
            name: {m for m in found or () if m[0] != "ID"} if name in by_hand else found
            for name, found in edges.items()
        }
        return (
            columns,
            edges,
            model.get("sql"),
            self.curator.mappings(model, self.curator.dashboard("p")),
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "400")) // 40))
def test_any_history(company, curator, server, orders, seed):
    refunds = curator.table(f"{curator.snow}.erp.sales.REFUNDS", ID="INT", AMOUNT="INT", TAX="DOUBLE", PLACE="STRING")
    story = Story(company, curator, server, {"orders": orders, "refunds": refunds}, seed)
    edits = [story.edit] * 4 + [story.break_or_mend, story.relabel, story.delete]
    for _ in range(15):
        for action in story.random.choices([*edits, story.curate, story.curate, story.map_by_hand], k=3):
            action()
        if story.random.random() < 0.4:
            story.sync_with_a_fault()
        else:
            assert story.sync()
            story.check_nothing_is_lost()
    story.broken.clear()
    story.cells = {
        name: text for name, text in story.cells.items() if "*" not in text.partition(" FROM")[0].replace("(*)", "")
    }
    assert story.sync()
    story.check_nothing_is_lost()
    reached = story.state()

    curator.hex += "_fresh"
    company.configure(state="fresh", openmetadata=curator.settings())
    assert story.sync()
    assert story.state() == reached
