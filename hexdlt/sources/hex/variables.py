"""Tracks a notebook's variables, as the cells analysed so far have left them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hexdlt.catalog.components import SharedVariable
from hexdlt.languages.pandas.frame_state import Table
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.graph import NodeColumn
from hexdlt.model.placeholders import Reason
from hexdlt.relational.derivation import Readable
from hexdlt.relational.relation import Relation
from hexdlt.sources.hex.jinja_values import Value
from hexdlt.sources.hex.project import Cell

VALUE, UNFOLLOWED = "value", "Python"
"""Stand-in cell types for a component's Python variables: a series or number, and any other value made from data."""


@dataclass(slots=True)
class Variable:
    name: str
    cell: Cell
    result: Readable | None = None
    """The variable's node. For some cell types it is None until another cell reads the variable."""
    changes: "Variable | None" = None
    """The earlier definition of the variable, if this cell changed it in place."""
    value: Any = None
    """The variable's value in the Python evaluator."""
    table: Table | None = None
    """The dataframe's state at the end of its cell. Later cells may change `value` in place."""
    constant: Any = None
    """The variable's value, if Python set it to plain data such as a string or a list."""
    is_sole: bool = False
    """Whether this is the only dataframe that its Python cell leaves."""

    @property
    def label(self) -> str:
        """The name of the variable's node for people: its Python cell's label, if that has one, or else its own."""
        label = self.cell.label if self.cell.type == "CODE" else None
        return self.name if not label else label if self.is_sole else f"{label} ({self.name})"

    def query_on(self, connection_id: str | None) -> Readable | None:
        """Returns the variable's node if SQL on that connection can chain to it, as the result of a query there."""
        variable = self
        while variable.changes is not None:
            variable = variable.changes
        cell = variable.cell
        chains = cell.type == "SQL" and not cell.dataframe_sql and cell.connection_id == connection_id
        return variable.result if chains else None

    def held(self, result: Relation) -> Relation:
        """Narrows a metric's columns, one per number, to the number in this variable. A row count has no column."""
        if self.cell.type != "METRIC" or not self.cell.reads:
            return result
        names = [read.left_in for read in self.cell.reads if read.shown or read.one_value]
        # The two numbers may share one column.
        columns = dict(zip(names, result.columns[:1] + result.columns[-1:], strict=False))
        return Relation([columns.get(self.name, Column(self.name))])

    def shared(self, kind: str | None = None) -> SharedVariable:
        """Returns the variable as a component shares it with importers, with the edges removed from its node."""
        cell, node = self.cell, self.result.node if self.result else None
        if node is not None:
            columns = tuple(NodeColumn(column.name, column.type) for column in node.columns)
            wildcards = (Wildcard(),) if node.wildcards else ()
            node = replace(
                node,
                columns=columns,
                wildcards=wildcards,
                inputs=(),
                uses=(),
                file=None,
                line=None,
                places=(),
                conditions=(),
            )
        return SharedVariable(
            self.name,
            kind or cell.type,
            None if cell.dataframe_sql else cell.connection_id,
            self.constant if cell.type == "CODE" else cell.default,
            node,
        )


class Variables:
    def __init__(self) -> None:
        self._exact: dict[str, Variable] = {}
        self._folded: dict[str, Variable] = {}

    def define(self, variable: Variable) -> None:
        self._exact[variable.name] = self._folded[variable.name.lower()] = variable

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._exact.values())

    def exactly(self, name: str) -> Variable | None:
        return self._exact.get(name)

    def in_sql(self, name: str) -> Variable | None:
        return self._exact.get(name) or self._folded.get(name.lower())

    def in_jinja(self, name: str) -> Value:
        variable = self._exact.get(name)
        if variable is not None and variable.constant is not None:
            return Value(variable.constant)
        if variable is not None and variable.cell.type != "INPUT":
            return Value.unknown(Reason.COMPUTED, name)
        if variable is None or variable.cell.default in (None, ""):
            return Value.unknown(Reason.NO_DEFAULT, name)
        return Value(variable.cell.default, fixed=False)
