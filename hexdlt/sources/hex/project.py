"""The data classes of a Hex project: its raw export, and the cells that the export parses into."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hexdlt.model.display import display_name
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind, Node, cell_node_id, is_left_by, project_of
from hexdlt.model.keys import safe_key
from hexdlt.model.names import Connection
from hexdlt.model.recipes import Effect
from hexdlt.sources.code import Statement, words_in
from hexdlt.sources.kind import Mention, Source


@dataclass(frozen=True, slots=True)
class Export:
    """An export's YAML, with its secrets removed."""

    id: str
    file: str
    content: str
    from_cells_api: bool = False
    """Whether this was built from the cells API, which gives only the draft, and only SQL and code cells' content."""
    version: str | None = None
    """The version of the project in the workspace that this export was taken from."""


class ModelPath(NamedTuple):
    """A semantic model or view, and the relations that a cell follows from it."""

    project_id: str | None
    name: str
    relations: tuple[str, ...] = ()


class Reference(NamedTuple):
    """The variable, table or semantic model that a no-code cell reads. With none, hexdlt cannot follow the input."""

    variable: str | None
    connection_id: str | None = None
    table: tuple[str, ...] = ()
    model: ModelPath | None = None

    def following(self, relations: Iterable[object]) -> "Reference":
        """Returns the reference to what a semantic model's relations lead to."""
        return self._replace(model=self.model and self.model._replace(relations=tuple(map(str, relations))))


class Read(NamedTuple):
    """The columns that a no-code cell shows from one input, and those that it uses to filter, join or group."""

    source: Reference | None
    shown: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    computed: tuple[str, ...] = ()
    """The shown columns that are not copied. `aggregate`, `bucket` or else `text` says how they are computed."""
    everything: bool = False
    one_value: bool = False
    """Whether `source` is a single value, or a dataframe of one column."""
    fills_options: bool = False
    """Whether the used columns, or else all of `source`, are the options that an input cell offers."""
    headings: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """The columns that a pivot spreads into new columns, which are named by the data in `headings`."""
    known_as: str | None = None
    """An extra name by which later cells may read the shown column."""
    renamed: str | None = None
    """The name that replaces the shown column's own, such as `revenue_sum`."""
    left_in: str | None = None
    """In a metric cell, the variable that receives this number."""
    problem: str | None = None
    aggregate: str | None = None
    bucket: str | None = None
    """The period or the bins that the shown columns are cut to."""
    effect: Effect | None = None
    """What the used columns do to the rows."""
    text: str | None = None
    """That condition, spelled as SQL."""
    is_value: bool = False
    """Whether the shown columns are what a chart measures, and not what it is split by."""
    is_comparison: bool = False
    """Whether the shown column is the one that a metric is compared with."""
    counts_rows: bool = False


class Formula(NamedTuple):
    name: str
    expression: str


class Target(NamedTuple):
    """The table that a writeback cell writes to."""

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
    """The line of the export where the cell's code starts, or where the cell starts if it has no code."""
    lines_match: bool = False
    """Whether each line of the cell's code is one line of the file."""
    source: str = ""
    connection_id: str | None = None
    dataframe_sql: bool = False
    variables: tuple[str, ...] = ()
    """The variables that the cell defines. A Python cell's are found later, from its code."""
    default: Any = None
    """An input's default value."""
    component_id: str | None = None
    component_version: str | None = None
    yields_rows: bool = False
    """Whether the cell is an input whose value is a dataframe."""
    headers: tuple[str, ...] = ()
    """The columns of a table that is typed into an input."""
    reads: tuple[Read, ...] = ()
    output: tuple[Read, ...] = ()
    """What a chart's result variable holds, where that differs from what the chart shows."""
    formulas: tuple[Formula, ...] = ()
    table_reads: tuple[Read, ...] = ()
    """How the table under the cell is filtered and sorted."""
    interpolated: str = ""
    """The arguments of the cell's filters that hold Jinja, one below the other."""
    target: Target | None = None
    in_app: bool = False
    marks: tuple[str, ...] = ()
    """How a chart draws its series, such as `bar`."""

    def locate(self, source_line: int) -> int | None:
        return self.line + source_line - 1 if self.line and self.lines_match else self.line


class Tab(NamedTuple):
    name: str | None
    cells: tuple[str, ...]
    """The ids of the cells that the app lays out there, row by row."""


@dataclass(frozen=True, slots=True)
class Project(Source):
    id: str
    title: str | None
    file: str
    connections: tuple[Connection, ...]
    cells: tuple[Cell, ...]
    """All cells in one flat list. Nested cells follow the cell that holds them."""
    is_component: bool = False
    description: str | None = None
    labels: tuple[str, ...] = ()
    """The project's status and categories."""
    from_cells_api: bool = False
    is_python: bool = True
    """Whether the code cells are in Python. Otherwise they are in R."""
    tabs: tuple[Tab, ...] = ()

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
    def purpose(self) -> str | None:
        return self.description

    @property
    def is_imported(self) -> bool:
        return self.is_component

    def cell_code(self) -> Mapping[str, Statement]:
        languages = {"SQL": "sql", "CODE": "python" if self.is_python else "r"}
        return {
            cell_node_id(self.id, cell.id): Statement(
                self.file, cell.line or 1, cell.source, languages.get(cell.type, "text"), cell.lines_match
            )
            for cell in self.cells
        }

    def app_tabs(self) -> Sequence[tuple[str | None, Sequence[str]]]:
        # A cell may be in the app without a place of its own, as within a section that is laid out.
        placed = {cell for tab in self.tabs for cell in tab.cells}
        others = Tab(
            "Elsewhere in the app", tuple(cell.id for cell in self.cells if cell.in_app and cell.id not in placed)
        )
        tabs = (*self.tabs, others) if self.tabs else (others._replace(name=None),)
        return [(name, [cell_node_id(self.id, cell) for cell in cells]) for name, cells in tabs if cells]

    def result_variables(self) -> Mapping[str, str]:
        labelled = (cell for cell in self.cells if (cell.label or cell.reads) and len(cell.variables) == 1)
        return {cell_node_id(self.id, cell.id): cell.variables[0] for cell in labelled}

    @property
    def may_query(self) -> bool:
        return any(map(_WAYS_TO_A_DATABASE.search, self.free_code()))

    def free_code(self) -> Sequence[str]:
        return [cell.source for cell in self.cells if cell.type == "CODE"]

    def names_hidden_by(self, finding: Finding) -> set[str] | None:
        own = [cell for cell in self.cells if is_left_by(finding.node or "", self.id, cell.id)]
        if own and own[0].type == "SQL":
            return words_in([own[0].source]) if finding.code is Code.PARSE_ERROR else None
        # Other cells read dataframes, unless the project's Python has a way to a database.
        return set() if own and not self.may_query else None

    def mentions(
        self, nodes: Collection[Node], lost: Mapping[str, list[str]], explained: Collection[str]
    ) -> Iterator[Mention]:
        """Yields the cells, other than SQL cells, whose text may need a lost column.

        Outside the app, `print(df["b"].sum())` has no node that could break. Neither has a plot that is never shown.
        """
        own_nodes = [node for node in nodes if node.kind is Kind.CELL and project_of(node) == self.id]
        variables = {cell_node_id(self.id, cell.id): cell.variables[0] for cell in self.cells if cell.variables}
        frames = {variables.get(node.id) or _variable_of(node): lost[node.id] for node in own_nodes if node.id in lost}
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


_WAYS_TO_A_DATABASE = re.compile(
    r"read_(sql|gbq|database)|\.(sql|query|table|execute)\(|[sS]ession|[cC]onnect|\b(exec|eval)\("
)


def _variable_of(node: Node) -> str:
    return node.name.rpartition("/")[2] if "/" in node.name else display_name(node)


def _spells(code: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) is not None
