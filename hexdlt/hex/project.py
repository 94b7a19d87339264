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

    @property
    def unit(self) -> str:
        """Its key among all projects and pipelines."""
        return f"hex/{safe_key(self.id)}"
