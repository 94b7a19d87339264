"""Traces a project's cells, top to bottom. Each is analysed once, against the results of those above."""

from collections.abc import Iterator
from typing import NamedTuple

from hexdlt.analysis import Analysis, AnalysisBuilder
from hexdlt.catalog.components import Component
from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.names import Connection
from hexdlt.derivation import Derivation, Readable
from hexdlt.findings import Code, Finding
from hexdlt.graph import Kind, Node
from hexdlt.hex.jinja_paths import Path, paths_through
from hexdlt.hex.project import Cell, Project
from hexdlt.hex.python_cells import variables_of
from hexdlt.hex.variables import Variable, Variables
from hexdlt.hex.warehouse import ConnectedTables, Dataframes
from hexdlt.relation import OPAQUE, Relation, either_of
from hexdlt.sql import dialects
from hexdlt.sql.guard import contained
from hexdlt.sql.session import Session

# Between them, these read every way of quoting a name.
_WHEN_TYPE_IS_UNKNOWN = (
    dialects.GENERIC,
    dialects.SNOWFLAKE,
    dialects.DATABRICKS,
    dialects.BIGQUERY,
    dialects.SQLSERVER,
)


class _Attempt(NamedTuple):
    """One path through a cell's Jinja, traced."""

    path: Path
    derivation: Derivation
    relation: Relation
    warehouse: ConnectedTables | Dataframes

    @property
    def parsed(self) -> bool:
        return not any(finding.code in (Code.PARSE_ERROR, Code.TOO_LARGE) for finding in self.derivation.findings)


def analyse_project(project: Project, lookups: Lookups) -> Analysis:
    return _Notebook(project, lookups).analyse()


class _Notebook:
    def __init__(self, project: Project, lookups: Lookups) -> None:
        self._project = project
        self._id = f"project:{project.id}"
        self._builder = AnalysisBuilder(lookups)
        self._variables = Variables()
        self._reported = {connection.id: connection for connection in project.connections}
        self._connections: dict[str | None, Connection] = {}
        self._siblings = [self._connection(connection_id) for connection_id in self._reported]
        self._cell_ids: list[str] = []

    def analyse(self) -> Analysis:
        project = self._project
        for cell in project.cells:
            for variable in self._defined_by(cell):
                self._variables.define(variable)
        inputs = tuple(sorted({*self._cell_ids, *self._seen_only_in_history()}))
        self._builder.add_node(
            Node(self._id, Kind.PROJECT, project.id, project.title, inputs=inputs, file=project.file)
        )
        shared = (variable.shared() for variable in self._variables)
        return self._builder.build(Component(project.id, tuple(shared)) if project.is_component else None)

    def _seen_only_in_history(self) -> Iterator[str]:
        """Tables that the project queried and that no cell accounts for, such as those named by Python."""
        names = self._builder.lookups.history(self._project.id)
        read_by_cells = self._builder.read_so_far() if names else set()
        for name in names:
            matches = self._builder.lookups.find(name)
            if len(matches) == 1 and matches[0].id not in read_by_cells:
                yield self._builder.external(matches[0].node()).node.id

    def _imported_by(self, cell: Cell) -> Iterator[Variable]:
        component = self._builder.lookups.component(cell.component_id) if cell.component_id else None
        if component is None:
            message = f"Component {cell.component_id or '(none chosen)'} is not available. Add it to what hexdlt reads."
            self._builder.findings.append(
                Finding(Code.UNKNOWN_COMPONENT, message, self._id, self._project.file, cell.line)
            )
        for name, cell_type, connection_id, default, node in component.variables if component else ():
            origin = Cell(
                f"{cell.id}/{name}",
                cell_type,
                line=cell.line,
                connection_id=connection_id,
                dataframe_sql=connection_id is None,
                default=default,
            )
            yield Variable(name, origin, self._builder.external(node) if node else None)

    def _defined_by(self, cell: Cell) -> Iterator[Variable]:
        if cell.type == "SQL":
            yield Variable(cell.variables[0], cell, self._sql(cell))
        elif cell.type == "CODE":
            for name, in_place in variables_of(cell.source).items():
                yield Variable(name, cell, changes=self._variables.exactly(name) if in_place else None)
        elif cell.type == "COMPONENT_IMPORT":
            yield from self._imported_by(cell)
        else:
            yield from (Variable(name, cell) for name in cell.variables)

    def _blank(self, cell: Cell, name: str, label: str | None) -> tuple[Node, Derivation]:
        node = Node(f"cell:{self._project.id}/{name}", Kind.CELL, name, label)
        self._cell_ids.append(node.id)
        return node, Derivation(node.id, self._project.file, cell.line)

    def _result_of(self, variable: Variable) -> Readable:
        """A variable of a cell that is not SQL is a relation with unknown columns."""
        if variable.result is None:
            cell = variable.cell
            several = cell.type == "CODE" or len(cell.variables) > 1
            name = f"{cell.id}/{variable.name}" if several else cell.id
            node, derivation = self._blank(cell, name, variable.name if several else cell.label or variable.name)
            original = variable.changes
            while original is not None and original.result is None:
                original = original.changes
            if original is not None and original.result is not None:
                derivation.reads.add(original.result.node.id)
            message = f"The columns of {variable.name} are not known: it comes from a {cell.type} cell, not from SQL."
            derivation.report(Code.UNKNOWN_COLUMNS, message)
            variable.result = Readable(self._builder.add_edges(node, derivation, OPAQUE))
        return variable.result

    def _sql(self, cell: Cell) -> Readable:
        node, derivation = self._blank(cell, cell.id, cell.label or cell.variables[0])
        candidates = self._dialects(cell, derivation)
        paths = []
        with contained(derivation, cell.locate):
            paths = paths_through(cell.source, self._variables.in_jinja)
        by_text: dict[str, _Attempt] = {}
        for path in paths:
            if path.text not in by_text:
                by_text[path.text] = self._first_that_parses(cell, path, candidates, node.id)
        attempts = [by_text[path.text]._replace(path=path) for path in paths]
        return self._builder.add(node, derivation, _merge(attempts, derivation))

    def _dialects(self, cell: Cell, derivation: Derivation) -> tuple[dialects.Rules, ...]:
        if cell.dataframe_sql:
            return (dialects.DUCKDB,)
        connection = self._connection(cell.connection_id)
        if (rules := dialects.BY_PLATFORM.get(connection.platform or "")) is not None:
            return (rules,)
        if cell.source.strip():
            derivation.report(Code.UNKNOWN_CONNECTION, _unknown_connection(connection))
        return _WHEN_TYPE_IS_UNKNOWN

    def _connection(self, connection_id: str | None) -> Connection:
        if connection_id not in self._connections:
            reported = self._reported.get(connection_id, Connection(connection_id))
            self._connections[connection_id] = self._builder.lookups.connection(reported)
        return self._connections[connection_id]

    def _first_that_parses(
        self, cell: Cell, path: Path, candidates: tuple[dialects.Rules, ...], node_id: str
    ) -> _Attempt:
        attempts = []
        for rules in candidates:
            warehouse = (
                Dataframes(self._builder, self._variables, self._result_of, self._id)
                if cell.dataframe_sql
                else ConnectedTables(
                    self._builder, self._variables, self._connection(cell.connection_id), self._siblings
                )
            )
            derivation = Derivation(node_id, self._project.file, cell.line)
            session = Session(rules, warehouse, derivation, lambda line: cell.locate(path.template_line(line)))
            attempts.append(_Attempt(path, derivation, session.run(path.text), warehouse))
            if attempts[-1].parsed:
                return attempts[-1]
        return attempts[0]


def _merge(attempts: list[_Attempt], derivation: Derivation) -> Relation:
    """The union of all paths."""
    sound = [attempt for attempt in attempts if attempt.parsed]
    if not sound:
        if attempts:
            derivation.absorb(attempts[0].derivation)
        derivation.failed = True
        return OPAQUE
    for attempt in {id(attempt.derivation): attempt for attempt in sound}.values():
        derivation.absorb(attempt.derivation)
        derivation.failed |= attempt.derivation.failed
        attempt.warehouse.commit()
    relations = [attempt.relation for attempt in sound]
    # Branches that cannot go together give broken SQL. That costs nothing if each parses on another path.
    covered = set().union(*(attempt.path.parts for attempt in sound))
    lost = [attempt for attempt in attempts if not attempt.path.parts <= covered]
    if lost:
        derivation.absorb(lost[0].derivation)
        relations.append(OPAQUE)
    return either_of(relations)


def _unknown_connection(connection: Connection) -> str:
    if connection.id is None:
        return "This cell has no data connection, so it is read as generic SQL. Pick a connection in Hex."
    name = connection.name or connection.id
    cause = f"is of type {connection.type}, which hexdlt has no rules for" if connection.type else "has no known type"
    return f"Connection {name} {cause}, so it is read as generic SQL. Set its type under hex.connections."
