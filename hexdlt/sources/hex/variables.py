"""The variables of a notebook, as they stand below the cells read so far."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hexdlt.catalog.components import SharedVariable
from hexdlt.languages.pandas.frame_state import Table
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.placeholders import Reason
from hexdlt.relational.derivation import Readable
from hexdlt.relational.relation import Relation
from hexdlt.sources.hex.jinja_values import Value
from hexdlt.sources.hex.project import Cell

VALUE, UNFOLLOWED = "value", "Python"
"""In place of a cell's type, what a component's Python left: a series or number, or something else made of data."""


@dataclass(slots=True)
class Variable:
    name: str
    cell: Cell
    result: Readable | None = None
    """None until a cell reads it, for the kinds of cell that become nodes only then."""
    changes: "Variable | None" = None
    """The definition that this one changed in place."""
    value: Any = None
    """What Python holds in it."""
    table: Table | None = None
    """What that dataframe held when its cell ended. Later cells may change it."""
    constant: Any = None
    """Its value, if Python gave it plain data."""

    def query_on(self, connection_id: str | None) -> Readable | None:
        """The result of the warehouse query that Hex would put in front of a cell on that connection."""
        variable = self
        while variable.changes is not None:
            variable = variable.changes
        cell = variable.cell
        chains = cell.type == "SQL" and not cell.dataframe_sql and cell.connection_id == connection_id
        return variable.result if chains else None

    def held(self, result: Relation) -> Relation:
        """A metric's node has a column for each of its numbers, and a variable holds one. A count has no column."""
        if self.cell.type != "METRIC" or not self.cell.reads:
            return result
        names = [read.left_in for read in self.cell.reads if read.shown or read.one_value]
        # The two numbers may share one column.
        columns = dict(zip(names, result.columns[:1] + result.columns[-1:], strict=False))
        return Relation([columns.get(self.name, Column(self.name))])

    def shared(self, kind: str | None = None) -> SharedVariable:
        """As a component offers it."""
        cell, node = self.cell, self.result.node if self.result else None
        if node is not None:
            columns = tuple(column._replace(inputs=()) for column in node.columns)
            wildcards = (Wildcard(),) if node.wildcards else ()
            node = replace(
                node, columns=columns, wildcards=wildcards, inputs=(), uses=(), file=None, line=None, places=()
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
