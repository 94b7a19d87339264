"""Finds what may be needed by readers that are not fully known, so that none of it is called unused."""

from collections.abc import Callable, Collection, Iterable, Iterator

from hexdlt.model.display import display_name, place_text
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind, Node, may_be_the_same, reachable
from hexdlt.model.recipes import Ref
from hexdlt.queries.estate.needs import ROWS, Level, Need, Needs, all_of, read_by
from hexdlt.queries.flows import UNLISTED
from hexdlt.queries.graph_index import HIDE_TABLES, GraphIndex
from hexdlt.queries.impact import is_partly_traced
from hexdlt.sources.code import words_in
from hexdlt.sources.kind import Source

LoadSources = Callable[[Collection[str]], Iterable[Source]]
Doubt = tuple[list[Ref], Need]


class Doubts:
    """Adds the possible needs to those that are known. The most particular reason comes first, and so is the one given.

    Args:
        index: The whole graph.
        needs: Holds the known needs, and gains the possible ones.
        load: Gives the sources with some ids.
    """

    def __init__(self, index: GraphIndex, needs: Needs, load: LoadSources) -> None:
        self._index, self._nodes, self._needs, self._load = index, index.graph.nodes, needs, load
        self._tables = [node for node in self._nodes.values() if node.kind is Kind.TABLE and node.id in index.source_of]
        self._by_word: dict[str, list[Node]] = {}
        for table in (node for node in self._nodes.values() if node.kind is Kind.TABLE and node.resolved):
            self._by_word.setdefault(_word(table), []).append(table)

    def add(self) -> None:
        blind_spots = list(self._blind_spots())
        self._settle(lambda: (*self._outside(), *self._untold(), *self._partly_traced(), *self._unresolved()))
        for refs, need in (*sorted(blind_spots, key=lambda doubt: len(doubt[0])), *self._only_named()):
            self._needs.add(refs, need)
        self._settle(lambda: (*self._untold(), *self._partly_traced(), *self._unresolved(), *self._unexplained()))
        if not any(node.kind is Kind.PROJECT for node in self._nodes.values()):
            self._needs.add(_everything(self._tables), Need(Level.NEEDED, "No project is among what was read."))

    def _settle(self, find: Callable[[], Iterable[Doubt]]) -> None:
        """A reader that may be needed has doubts of its own, so this goes on until no need grows."""
        while doubts := [(refs, need) for refs, need in find() if self._lacks(refs, need.level)]:
            for refs, need in doubts:
                self._needs.add(refs, need)

    def _lacks(self, refs: Iterable[Ref], level: Level) -> bool:
        return any(self._needs[ref].level < level for ref in refs)

    def _level(self, node: Node) -> Level:
        if node.kind in (Kind.CELL, Kind.PROJECT):
            return Level.of(self._index.source_of[node.id])
        return self._needs[node.id, ROWS].level

    def _title(self, node: Node) -> str:
        where = f" in {self._index.source_of[node.id].title}" if node.kind is Kind.CELL else ""
        return f"{display_name(node)}{where}"

    def _outside(self) -> Iterator[Doubt]:
        for node in (self._nodes[key] for key in self._index.source_of):
            if node.kind is Kind.SEMANTIC_MODEL:
                yield all_of(node), Need(Level.NEEDED, f"People can explore the semantic model {display_name(node)}.")
            elif node.kind in (Kind.TOPIC, Kind.PATH):
                reason = f"The readers of the {node.kind} {display_name(node)} are not known."
                yield all_of(node), Need(Level.NEEDED, reason)

    def _untold(self) -> Iterator[Doubt]:
        for node in (self._nodes[key] for key in self._index.source_of):
            if node.expects_more and (level := self._level(node)):
                yield all_of(node), Need(level, f"Only a run can tell the expectations of {display_name(node)}.")

    def _only_named(self) -> Iterator[Doubt]:
        """Code may print, mail or export what it reads. That makes no node, so only its text tells."""
        infos = self._index.source_of
        made: dict[str, list[Node]] = {
            info.source_id: []
            for key, info in infos.items()
            if info.kind.reads_without_nodes or self._nodes[key].may_query
        }
        for key in (key for key, info in infos.items() if info.source_id in made):
            made[infos[key].source_id].append(self._nodes[key])
        for source in self._load(made):
            own, words, refs = made[source.source_id], words_in(source.free_code()), []
            traced = {ref for node in own for ref in (*all_of(node), *read_by(node, self._nodes))}
            # Where the code itself is not seen to read a table, it may take all of it without naming a column.
            followed = {key for node in own if node.cell_type in (None, "CODE") for key in node.inputs}
            for table in (table for word in sorted(self._by_word.keys() & words) for table in self._by_word[word]):
                is_read = table.id in followed
                refs += [ref for ref in all_of(table) if ref not in traced and (ref[1].lower() in words or not is_read)]
            info = infos[own[0].id]
            reason = f"The code of {info.title} names it, and may read it in a way that is not traced."
            yield refs, Need(Level.of(info) if info.kind.has_apps else Level.NEEDED, reason)

    def _partly_traced(self) -> Iterator[Doubt]:
        for node in (self._nodes[key] for key in self._index.source_of):
            inputs = (self._nodes[key] for key in node.inputs)
            has_any_origin = any(not (one.nodes or one.inputs) for one in node.wildcards)
            if (has_any_origin or is_partly_traced(node, self._index)) and (level := self._level(node)):
                how = "reads it in an unknown way" if node.kind is Kind.PROJECT else "is only partly traced"
                read = _everything(one for one in inputs if one.kind is not Kind.CELL)
                yield read, Need(level, f"{self._title(node)} {how}.")

    def _unresolved(self) -> Iterator[Doubt]:
        for unknown in (node for node in self._nodes.values() if not node.resolved):
            for table in self._by_word.get(_word(unknown), ()):
                if may_be_the_same(table.name, unknown.name):
                    reason = f"The name {unknown.name} does not resolve, and may mean {display_name(table)}."
                    for _, name in all_of(unknown):
                        refs = all_of(table) if name == UNLISTED else [(table.id, name)]
                        yield refs, Need(self._needs[unknown.id, name].level, reason)

    def _unexplained(self) -> Iterator[Doubt]:
        """Any table may go into one that nothing is seen to make, unless it is itself made from that one."""
        index = self._index
        ends = sorted(index.dead_ends, key=lambda key: (-self._needs[key, ROWS].level, key))
        left = {table.id: table for table in self._tables}
        for key in ends:
            if not (left and (level := self._needs[key, ROWS].level)):
                return
            below = reachable([key], index.outline.readers)
            if tables := [left.pop(one) for one in list(left) if one not in below]:
                reason = (
                    f"Nothing that was read makes {display_name(index.dead_ends[key])}, which may be built from it."
                )
                yield _everything(tables), Need(level, reason)

    def _blind_spots(self) -> Iterator[Doubt]:
        index = self._index
        findings = [one for one in index.graph.findings if one.code in (*HIDE_TABLES, Code.UNKNOWN_COMPONENT)]
        by_file = {self._nodes[key].file: info for key, info in index.source_of.items()} if findings else {}
        infos = [
            index.source_of.get(one.node or "") or (by_file.get(one.file) if one.file else None) for one in findings
        ]
        sources = {one.source_id: one for one in self._load({info.source_id for info in infos if info})}
        levels = set()
        for finding, info in zip(findings, infos, strict=True):
            level = Level.of(info) if info and info.kind.has_apps else Level.NEEDED
            words = sources[info.source_id].names_hidden_by(finding) if info and info.source_id in sources else None
            if words is not None:
                tables = (table for word in sorted(self._by_word.keys() & words) for table in self._by_word[word])
                yield _everything(tables), Need(level, f"{_place(finding)} is not traced, and names the table.")
            elif level not in levels:
                levels.add(level)
                yield (
                    _everything(self._tables),
                    Need(level, f"{_place(finding)} is not traced, and may read any table."),
                )


def _everything(nodes: Iterable[Node]) -> list[Ref]:
    return [ref for node in nodes for ref in all_of(node)]


def _word(table: Node) -> str:
    return table.name.rpartition(".")[2].lower()


def _place(finding: Finding) -> str:
    return f"The code at {place_text(finding.file, finding.line)}" if finding.file else "Some code"
