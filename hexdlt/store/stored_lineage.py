"""Reads the store to answer questions. A question about one table loads only the projects that it reaches."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from operator import add

from hexdlt.exporters.openmetadata.wanted import Details
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node, reachable
from hexdlt.model.placeholders import readable
from hexdlt.model.summary import Counts
from hexdlt.queries.graph_index import Atlas, Home
from hexdlt.settings import Settings
from hexdlt.sources.listing import Side
from hexdlt.store.database import Database, StoreError, sqlite_file, store_url
from hexdlt.store.documents import OUTLINE, Stage, load_fragment, outline_of
from hexdlt.store.records import Store

_log = logging.getLogger(__name__)


def has_store(settings: Settings) -> bool:
    file = sqlite_file(store_url(settings))
    return file is None or file.exists()


@contextmanager
def reading_store(settings: Settings) -> Iterator["StoredLineage"]:
    if not has_store(settings):
        file = sqlite_file(store_url(settings))
        raise StoreError(f"There is no store at {file}. Run `hexdlt sync` first, or name its settings with --config.")
    with closing(Database(store_url(settings))) as database:
        store = Store(database)
        if any(map(store.traced_by_another_build, Side)):
            _log.warning("Some of the stored lineage was traced by another version of hexdlt. Run `hexdlt sync`.")
        yield StoredLineage(store)


class StoredLineage:
    def __init__(self, store: Store) -> None:
        self.store = store

    def atlas(self, units: Collection[str] | None = None) -> Atlas:
        """Of everything, or of these projects and pipelines."""
        fragments = {unit: load_fragment(content) for unit, content in self.store.contents(Stage.EDGES, units)}
        findings = self.store.findings_outside_analysis()
        codes = None if units is None else self._outlines.codes + Counter(finding.code for finding in findings)
        titles = {
            unit: node.label for unit, one in fragments.items() for node in one.nodes if node.kind is Kind.PROJECT
        }
        homes = self._homes(titles)
        known = () if units is None else self._outlines.nodes.values()
        return Atlas.of({homes[unit]: one for unit, one in fragments.items() if unit in homes}, findings, codes, known)

    def holds(self, side: Side | None = None) -> bool:
        """Whether any project, or any pipeline, has been traced."""
        return any(unit.startswith(side or "") for unit in self.store.units_with(Stage.EDGES))

    def totals(self) -> tuple[Counts, Counter[Code]]:
        """Summed over projects and pipelines, one at a time. The whole graph may not fit in memory."""
        counts, codes = (
            Counts(*[0] * len(Counts._fields)),
            Counter(f.code for f in self.store.findings_outside_analysis()),
        )
        for _, content in self._outline_contents():
            own_counts, own_codes, _ = json.loads(content)
            counts = Counts(*map(add, counts, own_counts))
            codes.update(own_codes)
        return counts, codes

    @cached_property
    def skeleton(self) -> tuple[Collection[Node], Mapping[str, Home]]:
        """Every node without its columns, and their homes. That is enough to look a name up."""
        outlines = self._outlines
        homes = self._homes(outlines.titles)
        makers = {node_id: homes[units[0]] for node_id, units in outlines.makers.items() if units[0] in homes}
        return outlines.nodes.values(), makers

    def units_around(self, node_ids: Collection[str], upstream: bool) -> set[str]:
        """Those that make what is downstream of the nodes, or upstream."""
        outlines = self._outlines
        reached = reachable(node_ids, outlines.inputs if upstream else outlines.readers)
        # Direct readers tell the columns of a table that is only read, or is known only by use.
        reached.update(reader for node_id in node_ids for reader in outlines.readers.get(node_id, ()))
        if not upstream:
            reached |= reachable(
                (cell for one in node_ids if one.startswith("project:") for cell in outlines.inputs[one]),
                outlines.readers,
            )
        return {unit for node_id in reached for unit in outlines.makers.get(node_id, ())}

    def _homes(self, titles: Mapping[str, str | None]) -> dict[str, Home]:
        homes = {}
        for side in Side:
            for key, entry in self.store.entries(side).items():
                unit, details = f"{side}/{key}", Details(**json.loads(entry.details or "{}"))
                title = titles.get(unit) or (key if side is Side.HEX else readable(entry.title))
                homes[unit] = Home(unit, title, details.owner, details.link, details.published)
        return homes

    @cached_property
    def _outlines(self) -> "_Outlines":
        return _Outlines(dict(self._outline_contents()))

    def _outline_contents(self) -> Iterator[tuple[str, str]]:
        # A store from before there were outlines has none until its next sync.
        lacking = self.store.units_with(Stage.EDGES) - self.store.units_with(OUTLINE)
        yield from self.store.contents(OUTLINE)
        yield from (
            (unit, outline_of(load_fragment(edges))) for unit, edges in self.store.contents(Stage.EDGES, lacking)
        )


class _Outlines:
    def __init__(self, contents: Mapping[str, str]) -> None:
        self.nodes: dict[str, Node] = {}
        self.makers: dict[str, list[str]] = {}
        self.inputs: dict[str, list[str]] = {}
        self.readers: dict[str, list[str]] = {}
        self.titles: dict[str, str | None] = {}
        self.codes: Counter[Code] = Counter()
        for unit, content in sorted(contents.items()):
            _, codes, nodes = json.loads(content)
            self.codes.update(codes)
            for node_id, kind, name, label, service, inputs in nodes:
                if node_id not in self.nodes:
                    self.nodes[node_id] = Node(node_id, Kind(kind), name, label, service)
                if kind == Kind.PROJECT:
                    self.titles[unit] = label
                if inputs is not None:
                    self.makers.setdefault(node_id, []).append(unit)
                    self.inputs.setdefault(node_id, []).extend(inputs)
                    for source in inputs:
                        self.readers.setdefault(source, []).append(node_id)
