"""Traces a project's cells from top to bottom. Each cell is analysed once, against the results of the cells above."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from hexdlt.catalog.components import Component, SharedVariable
from hexdlt.catalog.lookups import Lookups
from hexdlt.languages.pandas.frame_state import Table
from hexdlt.languages.plots.layers import TEXT
from hexdlt.languages.python.parsing import assigned_names
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.writes import APPENDS, Mode
from hexdlt.model.columns import Column
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, CodeCell, Finding
from hexdlt.model.graph import Kind, Node, cell_node_id, project_node_id
from hexdlt.model.names import Connection
from hexdlt.model.placeholders import Reason, explain, has_placeholder, placeholder
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.analysis import Analysis, AnalysisBuilder
from hexdlt.sources.hex.chart_names import CHARTS, chart_name
from hexdlt.sources.hex.component_imports import Imports
from hexdlt.sources.hex.displays import as_table, shown_by, use_in_jinja
from hexdlt.sources.hex.jinja_paths import Path, paths_through
from hexdlt.sources.hex.jinja_values import Value
from hexdlt.sources.hex.outputs import form_of, output_name, shown_in
from hexdlt.sources.hex.project import Cell, Project, Read, Target
from hexdlt.sources.hex.python_cells import PythonCells, shared_as
from hexdlt.sources.hex.semantic_reads import SemanticReads
from hexdlt.sources.hex.session_tables import SessionTables
from hexdlt.sources.hex.sql_cells import trace_sql
from hexdlt.sources.hex.text_cells import TEXT_CELLS
from hexdlt.sources.hex.unseen_variables import may_define
from hexdlt.sources.hex.variables import VALUE, Variable, Variables
from hexdlt.sources.hex.warehouse import ConnectedTables, Dataframes


def analyse_project(project: Project, lookups: Lookups) -> Analysis:
    return _Notebook(project, lookups).analyse()


class _Notebook:
    def __init__(self, project: Project, lookups: Lookups) -> None:
        self._project = project
        self._id = project_node_id(project.id)
        self._builder = AnalysisBuilder(lookups)
        self._variables = Variables()
        self._imports = Imports(project, self._id, self._builder)
        self._reported = {connection.id: connection for connection in project.connections}
        self._semantic = SemanticReads(self._builder, self._reported)
        self._connections: dict[str | None, Connection] = {}
        self._siblings = [self._connection(connection_id) for connection_id in self._reported]
        self._cell_ids: list[str] = []
        self._has_python = project.is_python and any(cell.type == "CODE" for cell in project.cells)

    def analyse(self) -> Analysis:
        project = self._project
        for cell in project.cells:
            for variable in self._defined_by(cell):
                self._variables.define(variable)
        component = self._as_component() if project.is_component else None
        if self._has_python or any(cell.type in TEXT_CELLS and cell.source for cell in project.cells):
            self._builder.findings += (replace(finding, node=self._id) for finding in self._python.findings)
        inputs = tuple(sorted({*self._cell_ids, *self._seen_only_in_history()}))
        node = Node(self._id, Kind.PROJECT, project.id, project.title, inputs=inputs, file=project.file)
        self._builder.add_node(replace(node, embeds=self._imports.laid_out, may_query=project.may_query))
        analysis = self._builder.build(component)
        return replace(analysis, dependencies=replace(analysis.dependencies, model_reads=self._semantic.reads))

    def query(
        self, connection: Connection | None, text: str, derivation: Derivation, views: Mapping[str, Table]
    ) -> Relation:
        """Traces SQL that Python runs. Such SQL has no Jinja, and cannot chain to a SQL cell."""
        if connection is None:
            frames = Dataframes(self._builder, lambda name, own, _: self._python.dataframe(name, own), self._id)
            return trace_sql([Path(text)], None, lambda: frames, derivation, lambda line: derivation.line)
        known = self._connection_for(connection)

        def tables() -> ConnectedTables:
            return SessionTables(self._builder, known, self._siblings, views)

        relation = trace_sql([Path(text)], known, tables, derivation, lambda line: derivation.line)
        if connection.name is None and any(one.code is Code.UNKNOWN_CONNECTION for one in derivation.findings):
            derivation.make_conditional()
            # The settings cannot give a type to a database that the code itself connects to.
            derivation.findings = [one for one in derivation.findings if one.code is not Code.UNKNOWN_CONNECTION]
        return relation

    @cached_property
    def _python(self) -> PythonCells:
        def read_path(path: str, derivation: Derivation) -> Relation:
            return derivation.read(self._builder.storage(Kind.PATH, path))

        def platform_of(cell: Cell) -> str | None:
            return self._connection(cell.connection_id).platform if cell.type == "SQL" and cell.connection_id else None

        return PythonCells(self._project.file, self, read_path, self._result_of, self._builder.masking, platform_of)

    @cached_property
    def _mentioned(self) -> set[str]:
        """Every word in the cells' code, and every variable that a no-code cell reads, in lower case."""
        cells = self._project.cells
        read = (read.source.variable or "" for cell in cells for read in cell.reads if read.source)
        return set(
            re.findall(r"\w+", " ".join([*read, *(f"{cell.source} {cell.interpolated}" for cell in cells)]).lower())
        )

    def _as_component(self) -> Component:
        shared = tuple(map(self._shared, self._variables))
        definitions = "\n".join(self._python.definitions) if self._has_python or self._imports.has_code else ""
        return Component(self._project.id, shared, self._imports.ids, definitions)

    def _shared(self, variable: Variable) -> SharedVariable:
        """Shares a component's variable. Importers see only nodes, so a series or number made from data gets a node."""
        kind = shared_as(variable.value)
        if kind == VALUE and variable.result is None:
            node, derivation = self._bare_node(variable.cell, f"{variable.cell.id}/{variable.name}", variable.label)
            variable.result = self._add(node, derivation, self._python.value_of(variable, derivation, is_shown=False))
        return variable.shared(kind)

    def _seen_only_in_history(self) -> Iterator[str]:
        """Yields the tables in the project's query history that no cell reads, such as tables that Python names."""
        names = self._builder.lookups.history(self._project.id)
        read_by_cells = self._builder.read_so_far() if names else set()
        for name in names:
            matches = self._builder.lookups.find(name)
            if len(matches) == 1 and matches[0].id not in read_by_cells:
                yield self._builder.external(matches[0].node()).node.id

    def _defined_by(self, cell: Cell) -> Sequence[Variable]:
        if cell.type == "SQL":
            return [Variable(cell.variables[0], cell, self._sql(cell))]
        if cell.type == "CODE":
            return self._code(cell)
        if cell.type in TEXT_CELLS and cell.source:
            self._text(cell)
        if cell.type == "COMPONENT_IMPORT":
            variables, definitions = self._imports.bring_in(cell)
            if definitions:
                self._python.define(definitions, cell)
            return variables
        result = self._no_code(cell) if cell.reads else None
        if result and cell.output:
            return [Variable(name, cell, self._output(cell, name, result)) for name in cell.variables]
        is_choice = cell.type == "INPUT" and not any(read.everything for read in cell.reads)
        return [Variable(name, cell, None if is_choice else result) for name in cell.variables]

    def _bare_node(self, cell: Cell, name: str, label: str | None) -> tuple[Node, Derivation]:
        node_id = cell_node_id(self._project.id, name)
        self._cell_ids.append(node_id)
        node = Node(node_id, Kind.CELL, name, label, cell_type=cell.type, in_app=cell.in_app)
        return node, Derivation(node_id, self._project.file, cell.line)

    def _result_of(self, variable: Variable) -> Readable:
        """Returns a variable's node. A value that may not be a dataframe gets its node only when read as one."""
        if variable.result is None:
            cell = variable.cell
            several = cell.type == "CODE" or len(cell.variables) > 1 or bool(cell.reads)
            name = f"{cell.id}/{variable.name}" if several else cell.id
            node, derivation = self._bare_node(cell, name, variable.label if several else cell.label or variable.name)
            if variable.value is not None:
                relation = self._python.relation_of(variable, derivation)
            elif cell.headers:
                relation = Relation([Column(header) for header in cell.headers])
            else:
                relation = OPAQUE
                message = f"The columns of {variable.name} are not known: hexdlt does not follow its {cell.type} cell."
                derivation.report(Code.UNKNOWN_COLUMNS, message)
            variable.result = self._add(node, derivation, relation)
        return variable.result

    def _add(self, node: Node, derivation: Derivation, relation: Relation) -> Readable:
        if self._has_python:
            self._python.doubt_if_lent(node.id, derivation)
        if any(finding.code is Code.UNKNOWN_COLUMNS for finding in derivation.findings):
            # The existing finding names the cause, so the general finding of `add` is not needed.
            return Readable(self._builder.add_edges(node, derivation, relation), relation)
        return self._builder.add(node, derivation, relation)

    def _sql(self, cell: Cell) -> Readable:
        node, derivation = self._bare_node(cell, cell.id, cell.label or cell.variables[0])
        paths = []
        with contained(derivation, cell.locate):
            paths = self._paths_through(cell.source, derivation)
        self._interpolate(cell, derivation)
        connection = None if cell.dataframe_sql else self._connection(cell.connection_id)

        def new_warehouse() -> ConnectedTables | Dataframes:
            return self._tables(connection, self._variables) if connection else self._dataframes

        relation = trace_sql(paths, connection, new_warehouse, derivation, cell.locate)
        relation = as_table(relation, cell, derivation, adds_formulas=True)
        if self._has_python:
            self._python.doubt_if_lent(node.id, derivation)
        return self._builder.add(node, derivation, relation)

    def _paths_through(self, template: str, derivation: Derivation) -> list[Path]:
        def in_jinja(name: str) -> Value:
            if (variable := self._variables.exactly(name)) and (variable.value is not None or variable.result):
                self._use(variable, template, derivation)
            return self._variables.in_jinja(name)

        return paths_through(template, in_jinja)

    def _interpolate(self, cell: Cell, derivation: Derivation) -> None:
        """Records what the Jinja in a cell's filters reads. The cell keeps its columns if that does not parse."""
        try:
            if cell.interpolated:
                self._paths_through(cell.interpolated, derivation)
        except SourceError:
            derivation.report(Code.DYNAMIC_CODE, "The Jinja in a filter cannot be followed. Correct it in Hex.")

    def _use(self, variable: Variable, template: str, derivation: Derivation) -> None:
        """Records that a cell's Jinja reads a variable. A value such as a list of ids ties the query to its data."""
        if variable.result is None:
            derivation.uses |= self._python.value_of(variable, derivation, is_shown=False).all_inputs()
        else:
            derivation.reads.add(variable.result.node.id)
            if variable.cell.type in ("METRIC", VALUE):
                derivation.uses |= variable.held(variable.result.relation).all_inputs()
            else:
                use_in_jinja(template, variable.name, variable.result.relation, derivation)

    def _code(self, cell: Cell) -> list[Variable]:
        if not self._project.is_python:
            return [Variable(name, cell) for name in assigned_names(cell.source)]
        findings, earlier = self._python.findings, len(self._python.findings)
        variables = self._python.run(cell, iter(self._variables))
        within = CodeCell(cell.id, cell.label, cell.in_app)
        findings[earlier:] = (replace(f, cell=within) if f.code is Code.PARSE_ERROR else f for f in findings[earlier:])
        while self._python.writes:
            write = self._python.writes.pop(0)
            relation = self._python.written(write, write.place)
            if has_placeholder(name := write.connection.name or ""):
                self._report(*explain(name), write.place.line)
            else:
                self._write(
                    self._connection_for(write.connection), write.parts, write.place, relation, write.overwrites
                )
        # A dataframe that is all that the cell leaves already goes by the cell's label.
        is_taken = cell.label and any(variable.is_sole for variable in variables)
        self._add_output(cell, f"{cell.label} (output)" if is_taken else cell.label)
        return variables

    def _text(self, cell: Cell) -> None:
        try:
            self._python.fill_in(cell, iter(self._variables))
        except SourceError as error:
            named = (self._variables.exactly(word) for word in re.findall(r"\w+", cell.source))
            # Braces are also written in formulas, so they are a fault only if they name something of the notebook's.
            if variables := [one for one in named if one and one.cell.type != "INPUT" and one.constant is None]:
                node, derivation = self._bare_node(cell, cell.id, cell.label or "Text")
                for variable in variables:
                    self._use(variable, "", derivation)
                derivation.fail(error.code, str(error), cell.locate(error.line or 1))
                self._add(replace(node, drawn_as=TEXT), derivation, OPAQUE)
        else:
            self._add_output(cell, cell.label)

    def _add_output(self, cell: Cell, label: str | None) -> None:
        """Adds a node for what a Python or text cell shows, if any of that comes from data."""
        layers = self._python.shown()
        derivation = Derivation(cell_node_id(self._project.id, cell.id), self._project.file, cell.line)
        relation = shown_in(layers, derivation)
        if derivation.reads:
            form = TEXT if cell.type in TEXT_CELLS else form_of(layers)
            node, _ = self._bare_node(cell, cell.id, label or output_name(form, layers, relation))
            self._add(replace(node, drawn_as=form), derivation, relation)

    def _no_code(self, cell: Cell) -> Readable:
        label = cell.label or (chart_name(cell.reads) if cell.type in CHARTS else None)
        node, derivation = self._bare_node(cell, cell.id, label or next(iter(cell.variables), cell.type.lower()))
        relation = self._shown(cell, cell.reads, derivation)
        result = self._add(node, derivation, as_table(relation, cell, derivation, adds_formulas=False))
        if cell.target:
            self._write_back(cell, cell.target, result)
        return result

    def _output(self, cell: Cell, name: str, chart: Readable) -> Readable:
        """Returns the node of a chart's result variable, which is the chart's own unless the variable may be read."""
        if not (self._project.is_component or name.lower() in self._mentioned):
            return chart
        node, derivation = self._bare_node(cell, f"{cell.id}/{name}", name)
        derivation.read(chart)
        return self._add(replace(node, in_app=False), derivation, self._shown(cell, cell.output, derivation))

    def _shown(self, cell: Cell, reads: Sequence[Read], derivation: Derivation) -> Relation:
        relation = shown_by(reads, cell.formulas, derivation, lambda read: self._source(read, derivation))
        self._interpolate(cell, derivation)
        self._semantic.join_fields(derivation, derivation.named | relation.all_inputs())
        return relation

    def _source(self, read: Read, derivation: Derivation) -> Relation:
        if read.source is None:
            return OPAQUE
        name, connection_id, table, model = read.source
        if model:
            return self._semantic.relation(model, connection_id, derivation, only_dimensions=read.everything)
        if table:
            return self._tables(self._connection(connection_id)).table(table, derivation, None)
        if name is None:
            message = "The export does not say which table, model or join the cell reads. Pick it again in Hex."
            derivation.report(Code.UNKNOWN_TABLE, message)
            return OPAQUE
        variable = self._variables.in_sql(name)
        if variable is None or read.used or not (read.one_value or read.fills_options):
            relation = self._dataframes.table([name], derivation, None)
            return (
                self._python.with_index(variable, relation, read, derivation)
                if variable and variable.table
                else relation
            )
        if variable.result is None:
            return self._python.value_of(variable, derivation, is_shown=read.one_value)
        relation = variable.held(derivation.read(variable.result))
        if len(relation.slots) == 1:
            return relation
        derivation.report(
            Code.UNKNOWN_COLUMN, f"The cell does not say which column of {name} it takes. Pick one in Hex."
        )
        return Relation([])

    def _write_back(self, cell: Cell, target: Target, result: Readable) -> None:
        table = target.table or ""
        if target.named_by_variable:
            variable = self._variables.exactly(table)
            table = (
                variable.constant
                if variable and isinstance(variable.constant, str)
                else placeholder(Reason.COMPUTED, table)
            )
        derivation = Derivation(result.node.id, self._project.file, cell.line)
        parts = [target.database or "", target.schema or "", table]
        self._write(self._connection(cell.connection_id), parts, derivation, derivation.read(result), target.overwrites)

    def _write(
        self, connection: Connection, parts: Sequence[str], derivation: Derivation, relation: Relation, overwrites: bool
    ) -> None:
        tables = self._tables(connection)
        decide_rows(derivation, "overwrite" if overwrites else APPENDS)
        if len(parts) == 3 and not parts[1]:
            # A setting that is left empty means the connection's schema, unlike `shop..orders` in SQL.
            parts = [parts[0], schema, parts[2]] if (schema := connection.namespace.schema) else parts[2:]
        if has_placeholder(".".join(parts)):
            self._report(*explain(".".join(parts)), derivation.line)
        elif parts[-1] and tables.write(
            parts, derivation, relation, Mode.CREATE if overwrites else Mode.CREATE_IF_MISSING
        ):
            tables.commit()
        else:
            message = "The table that is written lacks a name or a schema. Give both, or set the connection's default."
            self._report(Code.UNKNOWN_TABLE, message, derivation.line)

    def _report(self, code: Code, message: str, line: int | None) -> None:
        self._builder.findings.append(Finding(code, message, self._id, self._project.file, line))

    @cached_property
    def _dataframes(self) -> Dataframes:
        def dataframe(name: str, derivation: Derivation, line: int | None) -> Relation | None:
            variable = self._variables.in_sql(name)
            return derivation.read(self._result_of(variable), line) if variable else None

        def may_exist(name: str) -> bool:
            lacks_component = any(one.code is Code.UNKNOWN_COMPONENT for one in self._builder.findings)
            return lacks_component or self._imports.has_code or may_define(self._project, name)

        return Dataframes(self._builder, dataframe, self._id, may_exist)

    def _tables(self, connection: Connection, chained: Variables | None = None) -> ConnectedTables:
        return ConnectedTables(self._builder, chained or Variables(), connection, self._siblings)

    def _connection(self, connection_id: str | None) -> Connection:
        if connection_id not in self._connections:
            reported = self._reported.get(connection_id, Connection(connection_id))
            self._connections[connection_id] = self._builder.lookups.connection(reported)
        return self._connections[connection_id]

    def _connection_for(self, given: Connection) -> Connection:
        """Completes a connection that Python names. One with no name is a database that only this project knows."""
        if given.name is None:
            return given._replace(id=f"{given.platform or 'python'}:{self._project.id}")
        namesakes = [connection for connection in self._siblings if connection.name == given.name]
        named = namesakes[0] if namesakes else self._builder.lookups.connection(Connection(None, given.name))
        return named.overridden_by(given)
