"""Brings a component's variables into the project that imports it."""

from hexdlt.catalog.components import Component, SharedVariable, pinned_id
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import cell_node_id
from hexdlt.sources.analysis import AnalysisBuilder
from hexdlt.sources.hex.project import Cell, Project
from hexdlt.sources.hex.variables import Variable


class Imports:
    def __init__(self, project: Project, node_id: str, builder: AnalysisBuilder) -> None:
        self._project = project
        self._node_id = node_id
        self._builder = builder
        self._ids: set[str] = set()
        self._in_app: set[str] = set()
        self.has_code = False

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted(self._ids))

    @property
    def laid_out(self) -> tuple[str, ...]:
        """How the ids of the components' nodes that the app shows begin. It may hold an import, or one of its cells."""
        project = self._project
        foreign = {cell for tab in project.tabs for cell in tab.cells}.difference(cell.id for cell in project.cells)
        single = (cell_node_id(component, f"{cell}/") for component in self._ids for cell in foreign)
        return tuple(sorted({*single, *(cell_node_id(component, "") for component in self._in_app)}))

    def bring_in(self, cell: Cell) -> tuple[list[Variable], str]:
        """Returns the variables of the component that the cell imports, and the component's Python definitions."""
        component = self._find(cell)
        if component is None:
            name = cell.component_id or "(none chosen)"
            return self._refuse(cell, f"Component {name} is not available. Add it to what hexdlt reads.")
        self._ids.update((component.id, *component.imports))
        if self._project.id in (component.id, *component.imports):
            return self._refuse(cell, f"Component {component.id} imports this one in turn. Break the cycle.")
        self._in_app.update((component.id, *component.imports) if cell.in_app else ())
        self.has_code |= bool(component.definitions)
        return [self._variable(shared, cell) for shared in component.variables], component.definitions

    def _find(self, cell: Cell) -> Component | None:
        if cell.component_id is None:
            return None
        lookups, version = self._builder.lookups, cell.component_version
        return (lookups.component(pinned_id(cell.component_id, version)) if version else None) or lookups.component(
            cell.component_id
        )

    def _refuse(self, cell: Cell, message: str) -> tuple[list[Variable], str]:
        finding = Finding(Code.UNKNOWN_COMPONENT, message, self._node_id, self._project.file, cell.line)
        self._builder.findings.append(finding)
        return [], ""

    def _variable(self, shared: SharedVariable, cell: Cell) -> Variable:
        origin = Cell(
            f"{cell.id}/{shared.name}",
            shared.cell_type,
            line=cell.line,
            connection_id=shared.connection_id,
            dataframe_sql=shared.connection_id is None,
            default=shared.default,
        )
        result = self._builder.external(shared.node) if shared.node else None
        return Variable(shared.name, origin, result, constant=shared.default if shared.cell_type == "CODE" else None)
