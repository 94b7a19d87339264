"""The graph, with the project or pipeline that each node is made in."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from hexdlt.engine.assembly import assemble
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Fragment, Graph, Kind, Node, is_unresolved, may_be_the_same
from hexdlt.model.summary import display_name, plural

_HIDE_TABLES = (
    Code.DYNAMIC_CODE,
    Code.UNRESOLVED_PARAMETER,
    Code.PARSE_ERROR,
    Code.TOO_LARGE,
    Code.INTERNAL_ERROR,
    Code.UNREADABLE_FILE,
)


class SourceInfo(NamedTuple):
    """A project or a pipeline."""

    source_id: str
    title: str
    owner: str | None = None
    link: str | None = None
    published: bool = True

    @property
    def kind(self) -> str:
        return "project" if self.source_id.startswith("hex/") else "pipeline"


@dataclass(frozen=True)
class GraphIndex:
    graph: Graph
    source_of: Mapping[str, SourceInfo]
    """By node. One that is only read has none."""
    blind_spots: int = 0
    """How many findings, in all that is known, stand for a read or a dataset that has no edge at all."""
    unresolved: Collection[str] = ()
    """The names of the unresolved tables, in all that is known."""

    @classmethod
    def of(
        cls,
        fragments: Mapping[SourceInfo, Fragment],
        findings: Iterable[Finding] = (),
        codes: Mapping[Code, int] | None = None,
        known: Collection[Node] = (),
    ) -> "GraphIndex":
        """If there are more fragments than these, `codes` counts the findings of all, and `known` has their nodes."""
        ordered = sorted(fragments.items(), key=lambda pair: pair[0].source_id)
        graph = assemble((fragment for _, fragment in ordered), findings)
        infos = {node.id: info for info, fragment in reversed(ordered) for node in fragment.nodes}
        blind_spots = count_blind_spots(codes or Counter(finding.code for finding in graph.findings))
        return cls(graph, infos, blind_spots, unresolved_names(known or graph.nodes.values()))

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

    def lookalikes(self, nodes: Iterable[Node]) -> list[str]:
        """The unresolved tables that may be one of these, but for a missing schema or service."""
        names: dict[str, list[str]] = {}
        for node in nodes:
            if node.kind is Kind.TABLE and node.resolved:
                names.setdefault(node.name.rpartition(".")[2].lower(), []).append(node.name)
        return sorted(
            one
            for one in self.unresolved
            if any(may_be_the_same(one, n) for n in names.get(one.rpartition(".")[2], ()))
        )

    def is_shown(self, node: Node) -> bool:
        """Whether people see the cell in a published app."""
        return node.in_app and self.source_of[node.id].published if node.id in self.source_of else False

    def describe(self, node: Node) -> dict[str, Any]:
        info = self.source_of.get(node.id)
        return {
            "id": node.id,
            "kind": node.kind.value,
            "name": node.name,
            "title": display_name(node),
            "cell_type": node.cell_type,
            "in_app": self.is_shown(node),
            "made_in": info and info.title,
            "owner": info and info.owner,
            "link": info and info.link,
            "file": node.file,
            "line": node.line,
        }

    def apps(self, nodes: Iterable[Node]) -> list[dict[str, Any]]:
        """The projects that these cells are in, those that show one first."""
        cells: dict[SourceInfo, list[Node]] = {}
        for node in nodes:
            if node.kind in (Kind.CELL, Kind.PROJECT) and node.id in self.source_of:
                cells.setdefault(self.source_of[node.id], []).append(node)
        apps = [
            {
                "id": info.source_id.partition("/")[2],
                "title": info.title,
                "owner": info.owner,
                "link": info.link,
                "published": info.published,
                "shown": [display_name(node) for node in own if self.is_shown(node)],
            }
            for info, own in cells.items()
        ]
        return sorted(apps, key=lambda app: (not app["shown"], app["title"], app["id"]))


def unresolved_names(nodes: Iterable[Node]) -> set[str]:
    return {node.name.lower() for node in nodes if is_unresolved(node.id)}


def count_blind_spots(codes: Mapping[Code, int]) -> int:
    return sum(codes.get(code, 0) for code in _HIDE_TABLES)


def blind_spot_warning(count: int) -> str:
    return f"Source that could not be followed may hide more ({plural(count, 'place')}). See: hexdlt findings"


def in_tree_order(root: str, parents: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """Each node below the root, with its depth. Children keep the order in which they were reached."""
    children: dict[str, list[str]] = {}
    for child, parent in parents.items():
        children.setdefault(parent, []).append(child)
    pending = [(child, 1) for child in reversed(children.get(root, ()))]
    while pending:
        yield (entry := pending.pop())
        pending += ((child, entry[1] + 1) for child in reversed(children.get(entry[0], ())))
