"""Reads the store to answer questions. A question about one table loads only the projects that it reaches."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from operator import add

from hexdlt.exporters.openmetadata.wanted import Details
from hexdlt.model.counts import Counts
from hexdlt.model.findings import Code
from hexdlt.model.graph import Fragment, Kind, Node, reachable
from hexdlt.model.names import TableName
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.queries.outline import Outline
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Entry, Sifting, Usage, files_passed_over
from hexdlt.sources.registry import KINDS, kind_of
from hexdlt.store.database import StoreError, sqlite_file, store_url
from hexdlt.store.documents import OUTLINE, Stage, outline_of
from hexdlt.store.fragments import load_fragment
from hexdlt.store.records import Store, open_store

SOURCES_AT_ONCE = 200


def has_store(settings: Settings) -> bool:
    file = sqlite_file(store_url(settings))
    return file is None or file.exists()


def sifting_name(kind: SourceKind) -> str:
    """Returns the name of the snapshot that says which files a source kind took and left."""
    return f"sifting/{kind}"


def details_of(entry: Entry) -> Details:
    return Details(**json.loads(entry.details or "{}"))


@contextmanager
def reading_store(settings: Settings) -> Iterator["StoredLineage"]:
    if not has_store(settings):
        file = sqlite_file(store_url(settings))
        raise StoreError(f"There is no store at {file}. Run `hexdlt sync` first, or name its settings with --config.")
    with open_store(settings) as store:
        yield StoredLineage(store)


class StoredLineage:
    def __init__(self, store: Store) -> None:
        self.store = store

    def index(self, source_ids: Collection[str] | None = None) -> GraphIndex:
        """Builds the graph index of these projects and pipelines, or of all of them."""
        fragments = self._fragments(source_ids)
        findings = self.store.findings_outside_analysis()
        codes = None if source_ids is None else self._outlines.codes + Counter(finding.code for finding in findings)
        infos = self._infos(_titles(fragments))
        return GraphIndex.of(
            {infos[source_id]: one for source_id, one in fragments.items() if source_id in infos},
            findings,
            codes,
            None if source_ids is None else self._outlines,
        )

    def in_groups(self) -> Iterator[GraphIndex]:
        """Yields the whole graph in parts that fit in memory. Each has some apps, and all that any app can read."""
        dependencies = self.store.dependencies_of().items()
        apps = sorted(one for one, uses in dependencies if kind_of(one).has_apps and not uses.provides)
        providers = self._fragments(self.store.sources_with(Stage.EDGES).difference(apps))
        findings, size = self.store.findings_outside_analysis(), max(SOURCES_AT_ONCE, len(providers))
        infos = self._infos({})
        for start in range(0, max(len(apps), 1), size):
            fragments = providers | self._fragments(apps[start : start + size])
            titles = _titles(fragments)
            listed = (infos[key] for key in fragments if key in infos)
            known = (one._replace(title=titles.get(one.source_id) or one.title) for one in listed)
            yield GraphIndex.of({info: fragments[info.source_id] for info in known}, findings)

    def _fragments(self, source_ids: Collection[str] | None) -> dict[str, Fragment]:
        return {key: load_fragment(content) for key, content in self.store.contents(Stage.EDGES, source_ids)}

    def outline(self, without: Collection[str]) -> Outline:
        """Returns the outline of all sources but those with these ids."""
        return _Outlines({key: content for key, content in self._outline_contents() if key not in without})

    def passed_over(self) -> dict[str, str]:
        """Returns why each file was passed over, as of each source kind's last listing."""
        stored = (self.store.snapshots.get(sifting_name(kind), Sifting) for kind in KINDS)
        return files_passed_over([one for one in stored if one])

    def kinds(self) -> set[SourceKind]:
        """Returns the source kinds that have at least one traced source."""
        return set(map(kind_of, self.store.sources_with(Stage.EDGES)))

    def is_stale(self) -> bool:
        """Whether another build of hexdlt traced any of the stored sources."""
        return any(map(self.store.traced_by_another_build, KINDS))

    def has_current(self) -> bool:
        """Whether this build of hexdlt traced any of the stored sources."""
        stale = {f"{kind}/{key}" for kind in KINDS for key in self.store.traced_by_another_build(kind)}
        return bool(self.store.sources_with(Stage.EDGES) - stale)

    def totals(self) -> tuple[Counts, Counter[Code]]:
        """Sums the counts and the findings by code, one source at a time, since the graph may not fit in memory."""
        counts, codes = (
            Counts(*[0] * len(Counts._fields)),
            Counter(f.code for f in self.store.findings_outside_analysis()),
        )
        for _, content in self._outline_contents():
            own_counts, own_codes, *_ = json.loads(content)
            counts = Counts(*map(add, counts, own_counts))
            codes.update(own_codes)
        return counts, codes

    @cached_property
    def skeleton(self) -> tuple[Collection[Node], Mapping[str, SourceInfo]]:
        """Every node without its columns, and the source that makes each. That is enough to look a name up."""
        outlines = self._outlines
        infos = self._infos(outlines.titles)
        makers = {
            node_id: infos[source_ids[0]] for node_id, source_ids in outlines.makers.items() if source_ids[0] in infos
        }
        return outlines.nodes.values(), makers

    def sources_around(self, node_ids: Collection[str], upstream: bool) -> set[str]:
        """Returns the ids of the sources that make anything upstream of these nodes, or else downstream of them."""
        outlines = self._outlines
        reached = reachable(node_ids, outlines.inputs if upstream else outlines.readers)
        # Direct readers are always loaded: they reveal the columns of a table that is known only by being read.
        reached.update(reader for node_id in node_ids for reader in outlines.readers.get(node_id, ()))
        if not upstream:
            reached |= reachable(
                (cell for one in node_ids if one.startswith("project:") for cell in outlines.inputs[one]),
                outlines.readers,
            )
        return {source_id for node_id in reached for source_id in outlines.makers.get(node_id, ())}

    def parsed_with(self, words: Iterable[str]) -> set[str]:
        """Returns the ids of the sources whose parsed form has any of these lower-case names, such as a variable's."""
        return self._mentioning(words, Stage.PARSED)

    def traced_with(self, words: Iterable[str]) -> set[str]:
        """Returns the ids of the sources whose lineage has any of these lower-case names, such as a column's."""
        return self._mentioning(words, Stage.EDGES)

    def _mentioning(self, words: Iterable[str], stage: Stage) -> set[str]:
        # Searching the JSON text is far quicker than loading it.
        wanted = [json.dumps(word) for word in words]
        lowered = ((source_id, content.lower()) for source_id, content in self.store.contents(stage))
        return {source_id for source_id, content in lowered if any(word in content for word in wanted)}

    def _infos(self, titles: Mapping[str, str | None]) -> dict[str, SourceInfo]:
        infos = {}
        for kind in KINDS:
            usage = self.store.usage(kind)
            for key, entry in self.store.entries(kind).items():
                source_id, details, seen = f"{kind}/{key}", details_of(entry), usage.get(key, Usage())
                title = titles.get(source_id) or kind.title_of(entry)
                infos[source_id] = SourceInfo(
                    source_id,
                    title,
                    details.owner,
                    details.link,
                    details.published,
                    seen.last_30_days,
                    seen.last_viewed,
                )
        return infos

    @cached_property
    def _outlines(self) -> "_Outlines":
        return _Outlines(dict(self._outline_contents()))

    def _outline_contents(self) -> Iterator[tuple[str, str]]:
        # A store that an older hexdlt wrote has no outlines until its next sync.
        lacking = self.store.sources_with(Stage.EDGES) - self.store.sources_with(OUTLINE)
        yield from self.store.contents(OUTLINE)
        yield from (
            (source_id, outline_of(load_fragment(edges)))
            for source_id, edges in self.store.contents(Stage.EDGES, lacking)
        )


def _titles(fragments: Mapping[str, Fragment]) -> dict[str, str | None]:
    return {key: node.label for key, one in fragments.items() for node in one.nodes if node.kind is Kind.PROJECT}


class _Outlines(Outline):
    """The graph without its columns, joined from every source's outline. `makers` has the source ids of each node."""

    def __init__(self, contents: Mapping[str, str]) -> None:
        super().__init__()
        self.makers: dict[str, list[str]] = {}
        self.titles: dict[str, str | None] = {}
        self.codes: Counter[Code] = Counter()
        for source_id, content in sorted(contents.items()):
            _, codes, nodes, *rest = json.loads(content)
            # 0.2.0 stored neither.
            sought, unfilled = rest or ({}, ())
            self.codes.update(codes)
            for node_id, kind, name, label, service, inputs in nodes:
                if node_id not in self.nodes:
                    looked_up = TableName(*sought[node_id]) if node_id in sought else None
                    self.nodes[node_id] = Node(node_id, Kind(kind), name, label, service, sought=looked_up)
                if kind == Kind.PROJECT:
                    self.titles[source_id] = label
                if inputs is not None:
                    self.makers.setdefault(node_id, []).append(source_id)
                    self.add_writer(node_id, inputs, node_id not in unfilled)
