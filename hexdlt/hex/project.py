"""A Hex project as text: what an export holds, and the cells that it parses into."""

from dataclasses import dataclass
from typing import Any

from hexdlt.catalog.names import Connection
from hexdlt.text.keys import safe_key


@dataclass(frozen=True, slots=True)
class Export:
    """An export's YAML, with its secrets removed."""

    id: str
    file: str
    content: str
    from_cells_api: bool = False
    """Written from the cells API, which has the draft only, and the content of SQL and code cells only."""
    version: str | None = None
    """Which of a workspace's versions it is."""


@dataclass(frozen=True, slots=True)
class Cell:
    id: str
    type: str
    label: str | None = None
    line: int | None = None
    """Where its source starts in the file, or where the cell does if it has none."""
    lines_match: bool = False
    """Whether each line of the source is one line of the file."""
    source: str = ""
    connection_id: str | None = None
    dataframe_sql: bool = False
    variables: tuple[str, ...] = ()
    """What it defines. A Python cell's are read from its source."""
    default: Any = None
    """An input's default value."""
    component_id: str | None = None

    def locate(self, source_line: int) -> int | None:
        return self.line + source_line - 1 if self.line and self.lines_match else self.line


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    title: str | None
    file: str
    connections: tuple[Connection, ...]
    cells: tuple[Cell, ...]
    """In flattened order."""
    is_component: bool = False
    description: str | None = None
    labels: tuple[str, ...] = ()
    """Its status and categories."""
    from_cells_api: bool = False

    @property
    def connection_ids(self) -> set[str]:
        return {cell.connection_id for cell in self.cells if cell.connection_id and not cell.dataframe_sql}

    @property
    def unit(self) -> str:
        """Its key among all projects and pipelines."""
        return f"hex/{safe_key(self.id)}"
