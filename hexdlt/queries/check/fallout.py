"""Follows each fault to the cells, datasets and apps that it takes down."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node, cell_node_id, is_left_by, reachable
from hexdlt.queries.check.faults import Flaw
from hexdlt.queries.graph_index import GraphIndex, ranked
from hexdlt.queries.results import App, Fault, NodeInfo
from hexdlt.queries.spreading import with_readers

FILE_PREFIX = "file:"
"""Begins the id of a fault that is in no dataset or cell, and is followed by its file."""


class Fallout:
    def __init__(self, index: GraphIndex, flaws: Iterable[Flaw]) -> None:
        self._flaws = list(flaws)
        self._index = _with_code_cells(index, self._flaws)
        self._nodes = self._index.graph.nodes
        self._infos: dict[str, NodeInfo] = {}

    def faults(self) -> list[Fault]:
        """Returns each fault once, however often the code repeats it."""
        first: dict[object, Flaw] = {}
        for flaw in self._flaws:
            detail = (flaw.needs or "").lower() if flaw.node else (flaw.file, flaw.reason, flaw.line)
            first.setdefault((_node_id(flaw), flaw.kind, detail), flaw)
        return list(map(self._fault, first.values()))

    def apps(self, faults: Iterable[Fault]) -> list[App]:
        return self._index.apps(self._nodes[key] for key in broken_by(faults) if key in self._nodes)

    def _fault(self, flaw: Flaw) -> Fault:
        own = _node_id(flaw)
        starts = [key for key in (own, *self._along_with(flaw)) if key in self._nodes]
        broken = with_readers(dict.fromkeys(starts, flaw.reason), self._index)
        file = flaw.file or ""
        info = (
            self._info(own)
            if own in self._nodes
            else NodeInfo(own, "file", file, file, None, False, None, None, None, file, flaw.line)
        )
        return Fault(
            **vars(replace(info, file=flaw.file, line=flaw.line)),
            fault=flaw.kind,
            needs=flaw.needs,
            reason=flaw.reason,
            takes_down=[self._info(key) for key in broken if key != own],
            apps=self._index.apps(self._nodes[key] for key in broken),
        )

    def _along_with(self, flaw: Flaw) -> Iterable[str]:
        """Returns what fails with the faulty code, though no edge says so."""
        node = self._nodes.get(flaw.node or "")
        if node is None:
            # A pipeline cannot load a file that does not parse, whereas a script runs as far as the fault.
            return self._declared_in.get(flaw.file, ())
        if flaw.cell:
            return (key for key in node.inputs if is_left_by(key, _project(node.id), flaw.cell.id))
        if node.kind is Kind.SEMANTIC_MODEL and not node.failed:
            return self._needing(node, flaw)
        return ()

    def _needing(self, model: Node, flaw: Flaw) -> list[str]:
        """Returns the cells that need a semantic model's faulty field. Their findings repeat its cause."""
        cause = flaw.reason.partition(". ")[0].removesuffix(".").lower()
        return [
            key
            for key in sorted(reachable([model.id], self._index.outline.readers))
            if self._nodes[key].kind is Kind.CELL
            for finding in self._index.findings.get(key, ())
            if finding.code is Code.UNKNOWN_COLUMN and f"{cause}." in finding.message.lower()
        ]

    @cached_property
    def _declared_in(self) -> dict[str | None, list[str]]:
        datasets: dict[str | None, list[str]] = {}
        for key, info in sorted(self._index.source_of.items()):
            for file in {file for file, _ in self._nodes[key].places} if info.kind.runs_as_graph else ():
                datasets.setdefault(file, []).append(key)
        return datasets

    def _info(self, node_id: str) -> NodeInfo:
        if node_id not in self._infos:
            self._infos[node_id] = NodeInfo(**self._index.describe(self._nodes[node_id]))
        return self._infos[node_id]


def broken_by(faults: Iterable[Fault]) -> list[str]:
    """Returns the ids of the nodes that have one of the faults, or are taken down by one."""
    return list(dict.fromkeys(one.id for fault in faults for one in (fault, *fault.takes_down)))


def merged(faults: Iterable[Fault]) -> list[Fault]:
    """Joins what several parts of the graph show of each fault. Those in the most viewed apps come first."""
    alike: dict[object, list[Fault]] = {}
    for fault in faults:
        alike.setdefault((fault.id, fault.fault, fault.needs, fault.reason, fault.line), []).append(fault)
    whole = (
        replace(
            same[0],
            takes_down=sorted({one for part in same for one in part.takes_down}, key=lambda one: one.id),
            apps=ranked({app.id: app for part in same for app in part.apps}.values()),
        )
        for same in alike.values()
    )
    return sorted(whole, key=_worst_first)


def _node_id(flaw: Flaw) -> str:
    if flaw.node and flaw.cell:
        return cell_node_id(_project(flaw.node), flaw.cell.id)
    return flaw.node or f"{FILE_PREFIX}{flaw.file}"


def _project(node_id: str) -> str:
    return node_id.partition(":")[2]


def _with_code_cells(index: GraphIndex, flaws: Iterable[Flaw]) -> GraphIndex:
    """Adds a node for each faulty Python cell. The graph has one only if the cell is seen to show data."""
    cells, source_of = {}, dict(index.source_of)
    for flaw in flaws:
        if flaw.node and (cell := flaw.cell) and (key := _node_id(flaw)) not in index.graph.nodes:
            cells[key] = Node(key, Kind.CELL, cell.id, cell.label or "Python", cell_type="CODE", in_app=cell.in_app)
            source_of[key] = source_of[flaw.node]
    graph = replace(index.graph, nodes=index.graph.nodes | cells)
    return replace(index, graph=graph, source_of=source_of) if cells else index


def _worst_first(fault: Fault) -> tuple[object, ...]:
    shown = [app for app in fault.apps if app.shown]
    harm = (-sum(app.views or 0 for app in shown), -len(shown), -len(fault.takes_down))
    return (*harm, fault.id, fault.line or 0, fault.fault, fault.needs or "")
