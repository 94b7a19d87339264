"""What a SQL cell can read and write: earlier cells, and its connection's tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hexdlt.catalog.tables import Table
from hexdlt.languages.sql.writes import Mode
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import Connection, TableName
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.analysis import AnalysisBuilder
from hexdlt.sources.hex.variables import Variables


class _Write(NamedTuple):
    name: TableName
    derivation: Derivation
    relation: Relation
    mode: Mode


class _ReadsStorage:
    def __init__(self, builder: AnalysisBuilder) -> None:
        self._builder = builder

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return derivation.read(self._builder.storage(kind, name, broker))


class Dataframes(_ReadsStorage):
    """The tables of dataframe SQL, which runs in DuckDB over the notebook's variables and sees no warehouse table."""

    def __init__(
        self,
        builder: AnalysisBuilder,
        dataframe: Callable[[str, Derivation, int | None], Relation | None],
        origin: str,
        may_exist: Callable[[str], bool] = bool,
    ) -> None:
        """`may_exist` says whether code that is not followed may define a name that `dataframe` does not find."""
        super().__init__(builder)
        self._may_exist = may_exist
        self._dataframe = dataframe
        self._origin = origin

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        name = ".".join(parts)
        if (relation := self._dataframe(name, derivation, line)) is not None:
            return relation
        message = f"No cell above defines {name}, and only a dataframe can be read here. Check the name or the order."
        derivation.report(Code.UNKNOWN_TABLE, message, line, None if self._may_exist(name) else name)
        return derivation.read(self._builder.unresolved(name, self._origin))

    def use(self, database: str | None, schema: str | None) -> None:
        """Ignores `USE`, since variables belong to no schema."""

    def columns(self, parts: Sequence[str]) -> Relation:
        return OPAQUE

    def write(self, parts: Sequence[str], derivation: Derivation, relation: Relation, mode: Mode) -> bool:
        return False

    def commit(self) -> None:
        """Does nothing, since no table that dataframe SQL writes outlives the cell."""


class ConnectedTables(_ReadsStorage):
    def __init__(
        self, builder: AnalysisBuilder, variables: Variables, connection: Connection, siblings: Sequence[Connection]
    ) -> None:
        """`siblings` are all the project's connections. Their types rule out services on other platforms."""
        super().__init__(builder)
        self._variables = variables
        self._connection = connection
        self._namespace = connection.namespace
        self._origin = connection.id or connection.name or ""
        ours = {other.service for other in siblings if other.platform in (connection.platform, None)}
        theirs = {other.service for other in siblings if connection.platform} - ours
        self._foreign = frozenset(service.lower() for service in theirs if service)
        self._writes: list[_Write] = []

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        variable = self._variables.in_sql(parts[0]) if len(parts) == 1 else None
        if variable is not None and (chained := variable.query_on(self._connection.id)) is not None:
            return derivation.read(chained, line)
        name = self._namespace.complete(parts)
        if has_placeholder(name.dotted):
            derivation.report(*explain(name.dotted), line)
            return OPAQUE
        return derivation.read(self._builder.table(name, derivation, line, self._origin, self._is_reachable), line)

    def matching(self, parts: Sequence[str]) -> Sequence[TableName]:
        return list(filter(self._can_reach, self._builder.lookups.matching(self._namespace.complete(parts))))

    def use(self, database: str | None, schema: str | None) -> None:
        self._namespace = self._namespace.using(database, schema)

    def columns(self, parts: Sequence[str]) -> Relation:
        matches = self._builder.lookups.find(self._namespace.complete(parts))
        if len(matches) != 1 or not matches[0].complete:
            return OPAQUE
        return Relation([Column(name, type_) for name, type_ in matches[0].columns])

    def write(self, parts: Sequence[str], derivation: Derivation, relation: Relation, mode: Mode) -> bool:
        name = self._namespace.complete(parts)
        if not name.schema or has_placeholder(name.dotted):
            # No other code could reliably name this table, so it is followed only within the cell.
            return False
        self._writes.append(_Write(name, derivation, relation, mode))
        return True

    def _is_reachable(self, table: Table) -> bool:
        return self._can_reach(table.name)

    def _can_reach(self, name: TableName) -> bool:
        return (name.service or "").lower() not in self._foreign

    def commit(self) -> None:
        """Adds the tables that the cell writes, once the whole cell is known to parse."""
        builder = self._builder
        for name, derivation, relation, mode in self._writes:
            table = None if mode is Mode.CHANGE else builder.lookups.place(name)
            if table and (mode is Mode.CREATE or not table.complete):
                builder.define(table, derivation, relation)
            else:
                target = builder.table(name, derivation, derivation.line, self._origin, self._is_reachable)
                builder.add_edges(replace(target.node, columns=()), derivation, relation)
