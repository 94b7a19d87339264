"""Follows a project's Python cells, with their variables carried from one to the next."""

import ast
import json
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import NamedTuple

from hexdlt.languages.pandas.estimators import estimator_modules
from hexdlt.languages.pandas.frame_state import LEVELS, UNKNOWN_LEVEL, Table, Trail, label_of
from hexdlt.languages.pandas.library import ReadPath, pandas_module
from hexdlt.languages.pandas.objects import DataFrame, Series, as_column, as_table, trail_of
from hexdlt.languages.pandas.row_records import ZIP
from hexdlt.languages.pandas.series_methods import METHODS
from hexdlt.languages.python.classes import Class
from hexdlt.languages.python.evaluator import Evaluator
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.parsing import Unparsed
from hexdlt.languages.python.user_functions import Function
from hexdlt.languages.python.values import Library, Unknown, Value, sources_of
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import Reason
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.hex.project import Cell, Read
from hexdlt.sources.hex.toolkit import Queries, Write, toolkit_module
from hexdlt.sources.hex.variables import UNFOLLOWED, VALUE, Variable

_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun)\w")
_WORD = re.compile(r"\w+")
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


class _Source(NamedTuple):
    file: str
    text: str
    locate: Callable[[int], int | None]


class _Pivot(DataFrame):
    """A pivot cell's result offers its data in two layouts, both made of the same fields."""

    def attribute(self, run: Machine, name: str) -> Value:
        return DataFrame(self.table) if name in ("aggregated", "pivoted") else super().attribute(run, name)


class PythonCells:
    def __init__(
        self, file: str, queries: Queries, read_path: ReadPath, result_of: Callable[[Variable], Readable]
    ) -> None:
        self._file = file
        self._result_of = result_of
        self._run = Machine(METHODS)
        self.writes: list[Write] = []
        self.definitions: list[str] = []
        """The source of imports, functions and classes, which a component offers."""
        libraries = {"pandas": pandas_module(read_path), "hextoolkit": toolkit_module(queries, self.writes.append)}
        self._evaluator = Evaluator(self._run, libraries | estimator_modules(), {"zip": ZIP})
        self._scope = self._evaluator.main_scope(file)
        self._words: set[str] = set()
        self._bound: dict[str, Variable] = {}
        self._sealed: dict[Table, Table] = {}
        self._unparsed: set[tuple[str, str]] = set()
        """The cell and name of each variable whose statement does not parse."""

    @property
    def findings(self) -> list[Finding]:
        return self._run.findings

    def run(self, cell: Cell, above: Iterator[Variable]) -> list[Variable]:
        """The variables that the cell assigns or changes. Those that are surely dataframes have their nodes."""
        if _OTHER_LANGUAGE.match(cell.source):
            return []
        self._run.origin, self._run.line = _Source(self._file, cell.source, cell.locate), 1
        self._words.update(mentioned := set(_WORD.findall(cell.source)))
        for variable in above:
            if variable.name in self._words and self._bound.get(variable.name) is not variable:
                self._bound[variable.name] = variable
                self._scope.variables[variable.name] = self._value_of(variable)
        before = {name: (value, _state(value)) for name, value in self._scope.variables.items()}
        series = {name: vars(value).copy() for name, (value, _) in before.items() if isinstance(value, Series)}
        self._sealed.clear()
        statements = self._evaluator.execute(_Source(self._file, cell.source, cell.locate), self._scope)
        self.definitions += (ast.unparse(one) for one in statements if isinstance(one, _DEFINITIONS))
        self._unparsed.update(
            (cell.id, name) for one in statements if isinstance(one, Unparsed) for name in one.assigned
        )
        left = []
        with self._evaluator.contained(self._run.report):
            for name in list(self._scope.variables):
                value, (old, state) = self._scope.read(self._run, name), before.get(name, (None, None))
                may_have_grown = name in mentioned and isinstance(value, list | dict)
                if (
                    name not in before
                    or may_have_grown
                    or self._scope.variables[name] is not old
                    or (name in series and vars(old) != series[name])
                    or _state(value) not in (state, self._sealed.get(state) if state else None)
                ):
                    changes = self._bound.get(name) if value is old else None
                    # A component's functions and modules come with its source, not among its variables.
                    if not isinstance(value, Function | Class | Library):
                        left.append((Variable(name, cell, changes=changes, value=value), _state(value)))
            for variable, table in left:
                self._leave(variable, table)
        return [variable for variable, _ in left]

    def relation_of(self, variable: Variable, derivation: Derivation) -> Relation:
        """A variable that is read as a dataframe, though it is not known to be one."""
        value = variable.value
        self._run.origin, self._run.line = _Source(self._file, "", variable.cell.locate), 1
        if type(value) is Unknown and (variable.cell.id, variable.name) in self._unparsed:
            derivation.fail(Code.UPSTREAM_FAILED, f"The code that sets {variable.name} does not parse. Fix that first.")
            return OPAQUE
        table = variable.table or as_table(
            self._run,
            Unknown(
                getattr(value, "name", f"what makes {variable.name}"),
                sources=tuple(filter(trail_of, sources_of(value))),
            ),
        )
        return read_into(table, derivation)

    def with_index(self, variable: Variable, relation: Relation, read: Read, derivation: Derivation) -> Relation:
        """A chart can show a level of a dataframe's index, which is no column of its node."""
        named = {name.lower() for name in (*read.shown, *read.used)} - relation.index.keys()
        levels = [level for level in (variable.table.index if variable.table else ()) if level.name.lower() in named]
        derivation.reads.update(node for node, _ in Relation(levels).all_inputs())
        return Relation([*relation.slots, *levels])

    def value_of(self, variable: Variable, derivation: Derivation, is_shown: bool) -> Relation:
        """A variable that is read as one value. One that is only used may well be made of no data, as a date is."""
        trail = Trail(self._run)
        column = as_column(trail, variable.value)
        if is_shown and not trail.earlier and variable.cell.type != "INPUT" and variable.constant is None:
            derivation.report(Code.UNKNOWN_COLUMN, f"hexdlt cannot follow how {variable.name} is computed.")
        return read_into(trail.table([column.renamed(variable.name)]), derivation)

    def dataframe(self, name: str, derivation: Derivation) -> Relation | None:
        """For SQL that Python runs, in the middle of a cell."""
        known = (
            name
            if name in self._scope.variables
            else next((k for k in self._scope.variables if k.lower() == name.lower()), None)
        )
        return read_into(as_table(self._run, self._scope.read(self._run, known)), derivation) if known else None

    def written(self, write: Write, derivation: Derivation) -> Relation:
        """What was written comes through the node of the variable that it was left in, if there is one."""
        return read_into(self._sealed.get(write.table, write.table), derivation)

    def define(self, source: str, cell: Cell) -> None:
        """Takes in a component's functions. They were checked where they are written."""
        self._words.update(_WORD.findall(source))
        self.definitions.append(source)
        self._evaluator.execute(_Source(self._file, source, lambda line: cell.line), self._scope)

    def _leave(self, variable: Variable, table: Table | None) -> None:
        frame = variable.value
        self._bound[variable.name] = variable
        variable.table = frame.table() if isinstance(frame, Series) and not frame.is_one_value else table
        if isinstance(frame, str | int | float | list | tuple | dict) and self._run.is_known(frame):
            # A copy, in the types that the store keeps.
            variable.constant = json.loads(json.dumps(frame, skipkeys=True, default=str))
        if not isinstance(frame, DataFrame) or table is None:
            return

        def seal() -> None:
            # From here on, Python too reads it through its node.
            result = self._result_of(variable)
            self._sealed.setdefault(table, self._table(result, table))
            if frame.table is table:
                frame.change(self._sealed[table])

        if frame.doubtful:
            frame.when_confirmed = seal
        else:
            seal()

    def _table(self, result: Readable, made_from: Table | None = None) -> Table:
        trail = Trail(self._run)
        slots = list(trail.own.read(result).slots)
        if made_from and not result.node.failed:
            names = iter(made_from.relation.columns)
            slots = [slot.renamed(next(names).name) if isinstance(slot, Column) else slot for slot in slots]
        return trail.table(slots, made_from.index if made_from else ())

    def _value_of(self, variable: Variable) -> Value:
        cell = variable.cell
        if variable.constant is not None:
            return deepcopy(variable.constant)
        if cell.type in ("INPUT", "CODE") and variable.result is None and not cell.yields_rows:
            return Unknown(variable.name, Reason.COMPUTED)
        table = self._table(self._result_of(variable))
        if cell.type == "CODE":
            # It comes from a component, whose node does not tell its index.
            table = table.trail.table(table.slots, [UNKNOWN_LEVEL])
        if cell.type in ("METRIC", VALUE):
            number = variable.held(table.relation)
            return Series(number.columns[0], (), table.trail) if len(number.columns) == 1 else DataFrame(table)
        return _Pivot(table) if cell.type == "PIVOT" else DataFrame(table)


def kind_of(value: Value) -> str | None:
    """How a component offers it, unless it is a dataframe or is made of no data."""
    sources = list(filter(trail_of, sources_of(value)))
    if not sources or (isinstance(value, DataFrame) and not value.doubtful):
        return None
    is_value = isinstance(value, Series | Unknown) and all(isinstance(one, Series) and not one.maker for one in sources)
    return VALUE if is_value else UNFOLLOWED


def read_into(table: Table, derivation: Derivation) -> Relation:
    table.trail.read_into(derivation)
    derivation.claim_findings()
    derivation.named |= Relation(table.index).all_inputs()
    # The index may have been carried over from further up than the columns.
    derivation.reads.update(node for node, _ in (*table.relation.all_inputs(), *derivation.named, *derivation.uses))
    return Relation([_flat(slot) if isinstance(slot, Column) else slot for slot in table.slots])


def _flat(column: Column) -> Column:
    if LEVELS not in column.name:
        return column
    return column.renamed(
        column.name.removesuffix(LEVELS) if column.name.endswith(LEVELS) else str(label_of(column.name))
    )


def _state(value: Value) -> Table | None:
    return value.table if isinstance(value, DataFrame) else None
