"""The graph index: the lineage graph, plus the source that makes each node and the lookups that queries need."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from hexdlt.catalog.origins import Origins
from hexdlt.catalog.resolution import Catalog
from hexdlt.engine.assembly import assemble
from hexdlt.engine.tracing import analyse_all
from hexdlt.model.display import display_name, plural
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Fragment, Graph, Kind, Node, is_unresolved, may_be_the_same
from hexdlt.queries.outline import Outline
from hexdlt.queries.results import App, NodeInfo
from hexdlt.queries.unexplained import dead_ends, unexplained_names
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.registry import kind_of

HIDE_TABLES = (
    Code.DYNAMIC_CODE,
    Code.UNRESOLVED_PARAMETER,
    Code.PARSE_ERROR,
    Code.TOO_LARGE,
    Code.INTERNAL_ERROR,
    Code.UNREADABLE_FILE,
)


class SourceInfo(NamedTuple):
    """The facts about a source that results show."""

    source_id: str
    title: str
    owner: str | None = None
    link: str | None = None
    published: bool = True
    views: int | None = None
    last_viewed: str | None = None

    @property
    def kind(self) -> SourceKind:
        return kind_of(self.source_id)

    @property
    def key(self) -> str:
        return self.source_id.partition("/")[2]


@dataclass(frozen=True)
class GraphIndex:
    graph: Graph
    source_of: Mapping[str, SourceInfo]
    """The source that makes each node, by node id. A node that is only read has no entry."""
    blind_spots: int = 0
    """How many findings may hide a read or a whole dataset. This counts all known sources, loaded or not."""
    outline: Outline = field(default_factory=Outline)
    """That of all known sources, loaded or not."""
    origins: Origins = field(default_factory=Origins)
    """They come from the settings when a question is asked, and are never stored."""

    @classmethod
    def of(
        cls,
        fragments: Mapping[SourceInfo, Fragment],
        findings: Iterable[Finding] = (),
        codes: Mapping[Code, int] | None = None,
        outline: Outline | None = None,
    ) -> "GraphIndex":
        """Assembles an index from the fragments of some or all sources.

        Args:
            fragments: Each source's part of the graph.
            findings: Findings that belong to no fragment, such as those of unreadable files.
            codes: If only some fragments are given, the number of findings of each code in all sources.
            outline: If only some fragments are given, the outline of all sources.
        """
        ordered = sorted(fragments.items(), key=lambda pair: pair[0].source_id)
        graph = assemble((fragment for _, fragment in ordered), findings)
        infos = {node.id: info for info, fragment in reversed(ordered) for node in fragment.nodes}
        blind_spots = count_blind_spots(codes or Counter(finding.code for finding in graph.findings))
        return cls(graph, infos, blind_spots, outline or Outline.of(fragment for _, fragment in ordered))

    @classmethod
    def traced(
        cls,
        sources: Collection[Source],
        catalog: Catalog,
        findings: Iterable[Finding] = (),
        infos: Mapping[str, SourceInfo] | None = None,
    ) -> "GraphIndex":
        """Analyses the sources in memory, and indexes the result.

        Args:
            sources: The projects and pipelines to analyse.
            catalog: The tables that names resolve against. What the sources define is added to it.
            findings: The findings of files that could not be read.
            infos: Facts that only a workspace knows, such as the owner, by source id.
        """
        analyses = analyse_all(sources, catalog)
        known = {one.source_id: SourceInfo(one.source_id, one.display_title) for one in sources}
        known |= {key: info for key, info in (infos or {}).items() if key in known}
        return cls.of({info: analyses[key].fragment for key, info in known.items()}, findings)

    @cached_property
    def readers(self) -> dict[str, list[Node]]:
        readers: dict[str, list[Node]] = {}
        for node in self.graph.nodes.values():
            for source in node.inputs:
                readers.setdefault(source, []).append(node)
        return readers

    @cached_property
    def findings(self) -> dict[str | None, list[Finding]]:
        by_node: dict[str | None, list[Finding]] = {}
        for finding in self.graph.findings:
            by_node.setdefault(finding.node, []).append(finding)
        return by_node

    @cached_property
    def dead_ends(self) -> dict[str, Node]:
        """The tables of all known sources that nothing fills and that are no origins, by id."""
        return dead_ends(self.outline, self.origins)

    def unexplained(self, among: Iterable[str]) -> list[str]:
        """Returns the names of the unexplained tables among the nodes with these ids."""
        return unexplained_names((self.dead_ends[one] for one in among if one in self.dead_ends), self.outline)

    def lookalikes(self, nodes: Iterable[Node]) -> list[str]:
        """Returns the unresolved names that could mean one of these tables, given a missing schema or service."""
        names: dict[str, list[str]] = {}
        for node in nodes:
            if node.kind is Kind.TABLE and node.resolved:
                names.setdefault(node.name.rpartition(".")[2].lower(), []).append(node.name)
        return sorted(
            one
            for one in {node.name.lower() for node in self.outline.nodes.values() if is_unresolved(node.id)}
            if any(may_be_the_same(one, n) for n in names.get(one.rpartition(".")[2], ()))
        )

    def is_shown(self, node: Node) -> bool:
        """Whether people see the cell in a published app."""
        return node.in_app and self.source_of[node.id].published if node.id in self.source_of else False

    def describe(self, node: Node) -> dict[str, Any]:
        """Returns the fields of `NodeInfo` for a node, as keyword arguments for any result that extends it."""
        info = self.source_of.get(node.id)
        described = NodeInfo(
            id=node.id,
            kind=node.kind.value,
            name=node.name,
            title=display_name(node),
            cell_type=node.cell_type,
            in_app=self.is_shown(node),
            made_in=info.title if info else None,
            owner=info.owner if info else None,
            link=info.link if info else None,
            file=node.file,
            line=node.line,
        )
        return vars(described)

    def apps(self, nodes: Iterable[Node]) -> list[App]:
        """Returns the projects that hold these nodes. Those whose app shows one come first, the most viewed first."""
        shown: dict[SourceInfo, list[str]] = {}
        for node in nodes:
            if node.kind in (Kind.CELL, Kind.PROJECT) and node.id in self.source_of:
                shown.setdefault(self.source_of[node.id], []).extend([display_name(node)] * self.is_shown(node))
        apps = (
            App(one.key, one.title, one.owner, one.link, one.published, titles, one.views, one.last_viewed)
            for one, titles in shown.items()
        )
        return ranked(apps)


def ranked(apps: Iterable[App]) -> list[App]:
    return sorted(apps, key=lambda app: (not app.shown, -(app.views or 0), app.title, app.id))


def count_blind_spots(codes: Mapping[Code, int]) -> int:
    return sum(codes.get(code, 0) for code in HIDE_TABLES)


def blind_spot_warning(count: int) -> str:
    return f"Source that could not be followed may hide more ({plural(count, 'place')}). See: hexdlt findings"


def in_tree_order(root: str, parents: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """Yields each node below the root with its depth, depth first. Siblings keep their order in `parents`."""
    children: dict[str, list[str]] = {}
    for child, parent in parents.items():
        children.setdefault(parent, []).append(child)
    pending = [(child, 1) for child in reversed(children.get(root, ()))]
    while pending:
        yield (entry := pending.pop())
        pending += ((child, entry[1] + 1) for child in reversed(children.get(entry[0], ())))
