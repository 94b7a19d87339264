"""A kind of source that is only registered gets its assets, partitions and answers. It is also the guide's example."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from hexdlt.clients.connector import Connector
from hexdlt.clients.connectors import CONNECTORS
from hexdlt.model.names import TableName
from hexdlt.relational.derivation import Derivation
from hexdlt.sources.analysis import AnalysisBuilder
from hexdlt.sources.kind import BaseKind, Source
from hexdlt.sources.listing import Entry, Fetched, Listing
from hexdlt.sources.registry import KINDS
from hexdlt_assets import build_definitions
from tests.support.exports import app_layout, metric, sql


@dataclass(frozen=True)
class Mirror(Source):
    """A file `NAME.mirror` that holds the names of a table and of its copy."""

    key: str
    file: str
    text: str

    @property
    def source_id(self):
        return f"mirror/{self.key}"

    @property
    def display_title(self):
        return self.key


class MirrorKind(BaseKind[Mirror, Mirror]):
    name = noun = long_noun = "mirror"
    raw_type = parsed_type = Mirror

    def parse(self, raw):
        return raw

    def mask(self, raw):
        return raw

    def analyse(self, source, lookups):
        original, copy = (TableName(*name.split(".")) for name in source.text.split())
        builder, table = AnalysisBuilder(lookups), lookups.place(copy)
        derivation = Derivation(table.id, source.file, 1)
        builder.define(table, derivation, derivation.read(builder.table(original, derivation, 1, source.key)))
        return builder.build()


class MirrorFolder:
    def __init__(self, folders, roots):
        self._folders, self._roots = folders, roots

    def list(self):
        files = [path for root in self._roots for path in self._folders.walk(root)[0] if path.suffix == ".mirror"]
        return Listing([Entry(one.stem, one.stem, self._folders.label(one), one.read_text()) for one in files])

    def read(self, entry, stored):
        text = self._folders.read(self._folders.path(entry.location))
        return Fetched(Mirror(entry.key, entry.location, text), text)


class MirrorConnector(Connector):
    def place(self, settings):
        return Path("mirrors")

    def reader(self, context):
        return MirrorFolder(context.folders, [context.settings.path(Path("mirrors"))])

    def path_reader(self, folders, settings):
        return MirrorFolder(folders, folders.roots)


@pytest.fixture
def mirrored(company, monkeypatch):
    kind = MirrorKind()
    monkeypatch.setitem(CONNECTORS, kind, MirrorConnector())
    KINDS.insert(0, kind)
    company.write("mirrors/nightly.mirror", "erp.sales.orders lake.copy.orders")
    cells = sql("q", "SELECT amount FROM lake.copy.orders", "databricks"), metric("takings", "q", "amount")
    company.project("board", *cells, appLayout=app_layout("takings"))
    yield company
    KINDS.remove(kind)


def test_it_is_synced_through_dagster_with_assets_and_partitions_of_its_own(mirrored):
    assets = build_definitions(mirrored.settings).resolve_asset_graph().asset_nodes
    partitions = {one.key.to_user_string(): one.partitions_def.name for one in assets if one.partitions_def}
    assert partitions["mirror/lineage_edges"] == "hexdlt_mirror_mirrors"
    assert "Mirrors 1 1 traced" in " ".join(mirrored.run("sync").stdout.split())
    assert mirrored.stored().columns("lake.copy.orders")["amount"] == {"erp.sales.orders.amount"}


@pytest.mark.parametrize("from_store", [True, False])
def test_questions_lead_through_it(mirrored, from_store):
    mirrored.sync()
    paths = [] if from_store else [mirrored.folder]
    impact = mirrored.run("impact", "erp.sales.orders.amount", *paths).stdout
    assert ("table in nightly" in impact, "its app shows Takings" in impact) == (True, True)
    assert "nightly  mirror" in mirrored.run("findings", *paths).stdout
    assert "in the Hex project Board" in mirrored.run("export", *paths, "--format", "openlineage").stdout
    assert mirrored.run("doctor").exit_code == 0


def test_diff_sees_what_a_change_to_it_breaks(mirrored):
    mirrored.write("new/nightly.mirror", "erp.sales.stores lake.copy.orders")
    result = mirrored.run("diff", *(mirrored.folder / name for name in ("mirrors", "new", "hex")))
    assert (result.exit_code, "Needs lake.copy.orders.amount, which is gone" in result.stdout) == (1, True)
