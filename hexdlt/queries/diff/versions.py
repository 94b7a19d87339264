"""One version in a comparison: its graph, and the sources that the graph was traced from."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from hexdlt.engine.assembly import column_from_wildcards
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.queries.fields import lacks_field
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.relational.relation import holders
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source

_HIDE_NAMES = (Code.DYNAMIC_CODE, Code.UNRESOLVED_PARAMETER, Code.TOO_LARGE, Code.INTERNAL_ERROR)


@dataclass(frozen=True)
class Version:
    index: GraphIndex
    sources: Sequence[Source]

    @property
    def nodes(self) -> dict[str, Node]:
        return self.index.graph.nodes

    @cached_property
    def by_id(self) -> dict[str, Source]:
        return {source.source_id: source for source in self.sources}

    def column(self, node_id: str, name: str) -> NodeColumn:
        """Returns a node's column. One that it does not list is taken from its wildcards."""
        return self._columns(node_id).get(name.lower()) or column_from_wildcards(self.nodes[node_id], name)

    def find(self, node_id: str, name: str) -> NodeColumn | None:
        return None if self.lacks(node_id, name) else self.column(node_id, name)

    def split(self, node_id: str, name: str) -> tuple[str, str]:
        """Splits `column.field` into the column, as the node spells it, and the field. A column may hold a dot too."""
        columns, parts = self._columns(node_id), name.split(".")
        for size in range(len(parts), 0, -1):
            if column := columns.get(".".join(parts[:size]).lower()):
                return column.name, ".".join(parts[size:])
        return name, ""

    def lacks(self, node_id: str, name: str) -> bool:
        """Whether the node certainly has no such column, or no such `column.field`."""
        column, path = self.split(node_id, name)
        if path:
            return lacks_field(self.column(node_id, column), path)
        key, seen, pending = name.lower(), {node_id}, [node_id]
        while pending:
            node = self.nodes[pending.pop()]
            listed = self._columns(node.id).get(key)
            if node.failed or (listed and (listed.name not in node.assumed or node.complete)):
                return False
            # `SELECT *` from what lacks the column lacks it too.
            for wildcard in holders(node.wildcards, key):
                if wildcard.inputs or not wildcard.nodes:
                    return False
                pending += set(wildcard.nodes) - seen
                seen.update(wildcard.nodes)
        return True

    def _columns(self, node_id: str) -> dict[str, NodeColumn]:
        if node_id not in self._by_name:
            self._by_name[node_id] = {column.name.lower(): column for column in self.nodes[node_id].columns}
        return self._by_name[node_id]

    @cached_property
    def _by_name(self) -> dict[str, dict[str, NodeColumn]]:
        return {}

    def source_of(self, node: Node) -> Source:
        return self.by_id[self.index.source_of[node.id].source_id]

    def made_in(self, source_ids: Collection[str]) -> dict[str, Node]:
        return {
            key: self.nodes[key] for key, info in sorted(self.index.source_of.items()) if info.source_id in source_ids
        }

    def statements(self, node: Node) -> list[Statement]:
        """Returns the SQL statements that make a dataset, except any that share a line and so cannot be told apart."""
        info = self.index.source_of.get(node.id)
        found = (self._statements.get((info.source_id, *place), []) for place in node.places) if info else ()
        return [at_place[0] for at_place in found if len(at_place) == 1]

    def text(self, node: Node) -> str:
        """Returns the code that makes a node, or its whole files or project if that code cannot be singled out."""
        source = self.source_of(node)
        if cells := source.cell_texts():
            # A Python cell has a node for each dataframe, whose id starts with the cell's id.
            own = [text for cell_id, text in cells.items() if f"{node.id}/".startswith(f"{cell_id}/")]
            return "\n".join(own or cells.values())
        statements = self.statements(node)
        if len(statements) < len(node.places):
            files = {file for file, _ in node.places}
            statements = [one for one in source.all_statements() if one.file in files]
        return "\n".join(statement.text for statement in statements)

    def nameless(self, source_id: str) -> Counter[str]:
        """Counts, by message, a pipeline's findings that may stand for a dataset whose name is not known."""
        source = self.by_id.get(source_id)
        if source is None or source.cell_texts():
            return Counter()
        files = {source.declared_in, *(one.file for one in source.all_statements())}
        findings = self.index.findings.get(None, ())
        return Counter(one.message for one in findings if one.code in _HIDE_NAMES and one.file in files)

    @cached_property
    def _statements(self) -> dict[tuple[str, str, int], list[Statement]]:
        found: dict[tuple[str, str, int], list[Statement]] = {}
        for source in self.sources:
            for statement in source.own_statements():
                if statement.language == "sql":
                    found.setdefault((source.source_id, *statement.place), []).append(statement)
        return found


def lost_columns(node_id: str, old: Version, new: Version) -> list[str]:
    names = (column.name for column in old.nodes[node_id].columns)
    return [name for name in names if new.lacks(node_id, name) and not old.lacks(node_id, name)]


def out_of_sight(old: Version, new: Version, missing: Collection[Node]) -> set[str]:
    """Returns the ids of the missing datasets that may still be made, under a name that only a run can tell."""
    source_ids = (
        [source_id for source_id in new.by_id if new.nameless(source_id) - old.nameless(source_id)] if missing else []
    )
    # A pipeline that was also renamed has a new source id, so it is recognised by its files.
    renamed = (new.by_id[source_id] for source_id in source_ids if source_id not in old.by_id)
    files = {one.file for source in renamed for one in source.own_statements()}
    return {
        node.id
        for node in missing
        if node.kind is not Kind.CELL and (old.index.source_of[node.id].source_id in source_ids or node.file in files)
    }
