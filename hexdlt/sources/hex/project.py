"""A Hex project as text: what an export holds, and the cells that it parses into."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from hexdlt.model.graph import Kind, Node, cell_node_id, is_left_by, project_of
from hexdlt.model.keys import safe_key
from hexdlt.model.names import Connection
from hexdlt.model.summary import display_name
from hexdlt.sources.kind import Mention, Source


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


class Reference(NamedTuple):
    """What a no-code cell reads: a variable, or a warehouse table. With neither, it is not followed."""

    variable: str | None
    connection_id: str | None = None
    table: tuple[str, ...] = ()


class Read(NamedTuple):
    """What a no-code cell takes from one source."""

    source: Reference | None
    shown: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    computed: tuple[str, ...] = ()
    """Those shown that are aggregated, binned or truncated, and so lose their type."""
    everything: bool = False
    one_value: bool = False
    """The source is a value, or a dataframe of one column."""
    fills_options: bool = False
    """The source is the list that an input offers."""
    headings: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """A pivot spreads these over columns that the data in its headings names."""
    known_as: str | None = None
    """Another name by which later cells may read the column that is shown."""
    renamed: str | None = None
    """What the column is called instead, such as `revenue_sum`."""
    left_in: str | None = None
    """The variable that holds this number of a metric."""
    problem: str | None = None


class Formula(NamedTuple):
    name: str
    expression: str


class Target(NamedTuple):
    """The table of a writeback cell."""

    database: str | None
    schema: str | None
    table: str | None
    named_by_variable: bool
    overwrites: bool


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
    component_version: str | None = None
    yields_rows: bool = False
    """An input that gives a dataframe."""
    headers: tuple[str, ...] = ()
    """The columns of a table that is typed into an input."""
    reads: tuple[Read, ...] = ()
    output: tuple[Read, ...] = ()
    """What a chart's variable holds, which is not what the chart shows."""
    formulas: tuple[Formula, ...] = ()
    filters: tuple[str, ...] = ()
    """The columns that its table is filtered or sorted by."""
    target: Target | None = None
    in_app: bool = False
    marks: tuple[str, ...] = ()
    """How a chart draws its series, such as `bar`."""

    def locate(self, source_line: int) -> int | None:
        return self.line + source_line - 1 if self.line and self.lines_match else self.line


@dataclass(frozen=True, slots=True)
class Project(Source):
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
    is_python: bool = True
    """The language of its code cells. The other is R."""

    @property
    def connection_ids(self) -> set[str]:
        direct = (read.source.connection_id for cell in self.cells for read in cell.reads if read.source)
        return set(filter(None, [*direct, *(cell.connection_id for cell in self.cells if not cell.dataframe_sql)]))

    @property
    def source_id(self) -> str:
        return f"hex/{safe_key(self.id)}"

    @property
    def display_title(self) -> str:
        return self.title or self.id

    @property
    def is_imported(self) -> bool:
        return self.is_component

    def cell_texts(self) -> Mapping[str, str]:
        return {cell_node_id(self.id, cell.id): cell.source for cell in self.cells}

    def result_variables(self) -> Mapping[str, str]:
        labelled = (cell for cell in self.cells if cell.label and len(cell.variables) == 1)
        return {cell_node_id(self.id, cell.id): cell.variables[0] for cell in labelled}

    def mentions(
        self, nodes: Collection[Node], lost: Mapping[str, list[str]], explained: Collection[str]
    ) -> Iterator[Mention]:
        """`print(df["b"].sum())` leaves no dataframe, and so no node that could break. Nor does Markdown."""
        own_nodes = [node for node in nodes if node.kind is Kind.CELL and project_of(node) == self.id]
        variables = {cell_node_id(self.id, cell.id): cell.variables[0] for cell in self.cells if cell.variables}
        frames = {variables.get(node.id) or display_name(node): lost[node.id] for node in own_nodes if node.id in lost}
        for cell in self.cells:
            left = [node.id for node in own_nodes if is_left_by(node.id, self.id, cell.id)]
            if cell.type == "SQL" or any(node_id in explained for node_id in left):
                continue
            columns = [
                f"{frame}.{name}"
                for frame, names in frames.items()
                for name in names
                if _spells(cell.source, frame) and (not left or _spells(cell.source, name))
            ]
            yield from [Mention(cell.label or cell.id, self.file, cell.line, columns)] if columns else ()


def _spells(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None
