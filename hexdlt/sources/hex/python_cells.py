"""Follows a project's Python cells, carrying their variables from one cell to the next."""

import ast
import json
import re
from collections.abc import Callable, Collection, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from hexdlt.languages.pandas.frame_state import LEVELS, UNKNOWN_LEVEL, Table, Trail, label_of
from hexdlt.languages.pandas.library import ReadPath
from hexdlt.languages.pandas.notebook_machine import NotebookMachine
from hexdlt.languages.pandas.objects import DataFrame, Series, as_column, as_table, trail_of
from hexdlt.languages.plots.layers import Layer
from hexdlt.languages.plots.screen import Screen
from hexdlt.languages.python.classes import Class
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.parsing import Unparsed
from hexdlt.languages.python.scopes import Scope
from hexdlt.languages.python.user_functions import Function
from hexdlt.languages.python.values import ABSENT, Library, Unknown, Value, sources_of
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import Reason
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.hex.project import Cell, Read
from hexdlt.sources.hex.python_libraries import notebook_evaluator
from hexdlt.sources.hex.python_queries import Queries, Write
from hexdlt.sources.hex.text_cells import JINJA, as_python
from hexdlt.sources.hex.text_values import jinja_functions
from hexdlt.sources.hex.variables import UNFOLLOWED, VALUE, Variable

_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun)\w")
_FOLD_TO_LOWER_CASE = ("postgres", "redshift")
_ENDS_QUIETLY = re.compile(r"^[^#\n]*;[ \t]*(#.*)?\s*\Z", re.MULTILINE)
"""A notebook does not show a last expression that ends in a semicolon."""
_WORD = re.compile(r"\w+")
_CHANGEABLE = (DataFrame, Series)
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
        self,
        file: str,
        queries: Queries,
        read_path: ReadPath,
        result_of: Callable[[Variable], Readable],
        masking: Collection[str],
        platform_of: Callable[[Cell], str | None],
    ) -> None:
        self._platform_of = platform_of
        self._file = file
        self._result_of = result_of
        self._run = NotebookMachine(masking)
        self._screen = Screen(self._run)
        self.writes: list[Write] = []
        self._definitions: list[ast.stmt | str] = []
        self._evaluator = notebook_evaluator(self._screen, queries, read_path, self.writes.append)
        self._scope = self._evaluator.main_scope(file)
        self._words: set[str] = set()
        self._bound: dict[str, Variable] = {}
        self._sealed: dict[Table, Table] = {}
        self._unparsed: set[tuple[str, str]] = set()
        """The cell id and name of each variable that is assigned by a statement that does not parse."""

    @property
    def findings(self) -> list[Finding]:
        return self._run.findings

    def doubt_if_lent(self, node_id: str, derivation: Derivation) -> None:
        """Takes no column to be absent from what is made of a dataframe that unseen code may have changed."""
        if not self._run.lent.isdisjoint(derivation.reads or {""}):
            self._run.lent.add(node_id)
            derivation.findings = [
                replace(one, lacks=None) if one.code is Code.UNKNOWN_COLUMN else one for one in derivation.findings
            ]

    @property
    def definitions(self) -> list[str]:
        """The code of the imports, functions and classes seen so far, which a component shares with importers."""
        return [one if isinstance(one, str) else ast.unparse(one) for one in self._definitions]

    def run(self, cell: Cell, above: Iterator[Variable]) -> list[Variable]:
        """Follows a cell, and returns the variables that it assigns or changes. Known dataframes get nodes at once."""
        if _OTHER_LANGUAGE.match(cell.source):
            return []
        mentioned = self._begin(cell, above)
        before = dict(self._scope.variables)
        # These can change without being assigned or named, as through another variable.
        states = {name: _inner_state(value) for name, value in before.items() if isinstance(value, _CHANGEABLE)}
        self._run.is_watched = cell.in_app
        display = None if _ENDS_QUIETLY.search(cell.source[-200:]) else self._screen.display
        statements = self._evaluator.execute(_Source(self._file, cell.source, cell.locate), self._scope, display)
        self._definitions += (one for one in statements if isinstance(one, _DEFINITIONS))
        self._unparsed.update(
            (cell.id, name) for one in statements if isinstance(one, Unparsed) for name in one.assigned
        )
        left = []
        with self._evaluator.contained(self._run.report):
            for name, held in list(self._scope.variables.items()):
                if (
                    held is not before.get(name, ABSENT)
                    or (name in mentioned and isinstance(held, list | dict))
                    or (name in states and self._has_changed(before[name], states[name]))
                ):
                    value = self._scope.read(self._run, name)
                    changes = self._bound.get(name) if value is before.get(name) else None
                    # A component shares its functions and modules through `definitions`, not as variables.
                    if not isinstance(value, Function | Class | Library):
                        left.append((Variable(name, cell, changes=changes, value=value), _state(value)))
            frames = [one for one, _ in left if isinstance(one.value, DataFrame) and not one.value.doubtful]
            for variable, table in left:
                variable.is_sole = len(frames) == 1 and frames[0] is variable
                self._leave(variable, table)
        return [variable for variable, _ in left]

    def fill_in(self, cell: Cell, above: Iterator[Variable]) -> None:
        """Follows the Jinja of a Markdown or text cell. It raises a `SourceError` if that does not parse."""
        self._begin(cell, above)
        self._run.is_watched = True
        program = as_python(cell.source, lambda name: isinstance(self._scope.variables.get(name), DataFrame | Series))
        source = _Source(self._file, program.text, lambda line: cell.locate(program.lines[line - 1]))
        self._evaluator.execute(source, Scope({JINJA: jinja_functions(self._screen)}, self._scope))

    def shown(self) -> list[Layer]:
        """Returns what the last cell showed. A dataframe that the cell also leaves is shown through its node."""
        return [layer._replace(table=self._sealed.get(layer.table, layer.table)) for layer in self._screen.take()]

    def _has_changed(self, value: DataFrame | Series, state: Value) -> bool:
        if isinstance(value, Series):
            return bool(vars(value) != state)
        return value.table is not state and value.table is not self._sealed.get(state)

    def _begin(self, cell: Cell, above: Iterator[Variable]) -> set[str]:
        """Gives Python the variables of other cells that any code so far may read. Returns this cell's words."""
        self._run.origin, self._run.line = _Source(self._file, cell.source, cell.locate), 1
        self._words.update(mentioned := set(_WORD.findall(cell.source)))
        for variable in above:
            if variable.name in self._words and self._bound.get(variable.name) is not variable:
                self._bound[variable.name] = variable
                self._scope.variables[variable.name] = self._value_of(variable)
        self._sealed.clear()
        return mentioned

    def relation_of(self, variable: Variable, derivation: Derivation) -> Relation:
        """Returns the columns of a variable that is read as a dataframe, even if it is not known to be one."""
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
        """Adds the index levels that a no-code cell names. A chart can show them, but they are not node columns."""
        named = {name.lower() for name in (*read.shown, *read.used)} - relation.index.keys()
        index = variable.table.index if variable.table else ()
        levels = [level for level in index if level.name.lower() in named]
        derivation.displayed += tuple(index) if read.everything else ()
        derivation.reads.update(node for node, _ in Relation(levels).all_inputs())
        return Relation([*relation.slots, *levels])

    def value_of(self, variable: Variable, derivation: Derivation, is_shown: bool) -> Relation:
        """Returns a single column for a variable that is read as one value.

        A value with no traced data is a finding only if it is shown. A value that is only used may just be a date.
        """
        trail = Trail(self._run)
        column = as_column(trail, variable.value)
        if is_shown and not trail.earlier and variable.cell.type != "INPUT" and variable.constant is None:
            derivation.report(Code.UNKNOWN_COLUMN, f"hexdlt cannot follow how {variable.name} is computed.")
        return read_into(trail.table([column.renamed(variable.name)]), derivation)

    def dataframe(self, name: str, derivation: Derivation) -> Relation | None:
        """Looks up a dataframe for SQL that Python runs in the middle of a cell. Case matters only in a tie."""
        known = (
            name
            if name in self._scope.variables
            else next((k for k in self._scope.variables if k.lower() == name.lower()), None)
        )
        return read_into(as_table(self._run, self._scope.read(self._run, known)), derivation) if known else None

    def written(self, write: Write, derivation: Derivation) -> Relation:
        """Returns the columns of a written dataframe, through the node of the variable that holds it, if any."""
        return read_into(self._sealed.get(write.table, write.table), derivation)

    def define(self, source: str, cell: Cell) -> None:
        """Loads a component's functions, which were already checked when the component was analysed."""
        self._words.update(_WORD.findall(source))
        self._definitions.append(source)
        self._evaluator.execute(_Source(self._file, source, lambda line: cell.line), self._scope)

    def _leave(self, variable: Variable, table: Table | None) -> None:
        """Records what a variable holds at the end of its cell, and gives a dataframe its node."""
        frame = variable.value
        self._bound[variable.name] = variable
        variable.table = frame.table() if isinstance(frame, Series) and not frame.is_one_value else table
        if isinstance(frame, str | int | float | list | tuple | dict) and self._run.is_known(frame):
            # The round trip through JSON makes a copy, in the types that the store can keep.
            variable.constant = json.loads(json.dumps(frame, skipkeys=True, default=str))
        if not isinstance(frame, DataFrame) or table is None:
            return

        def seal() -> None:
            # From here on, Python also reads the dataframe through its node, as other cells do.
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
            trail.exact = made_from.trail.exact
        return trail.table(slots, made_from.index if made_from else ())

    def _value_of(self, variable: Variable) -> Value:
        cell = variable.cell
        if variable.constant is not None:
            return deepcopy(variable.constant)
        if cell.type in ("INPUT", "CODE") and variable.result is None and not cell.yields_rows:
            return Unknown(variable.name, Reason.COMPUTED)
        table = self._table(self._result_of(variable))
        if self._platform_of(cell) in _FOLD_TO_LOWER_CASE:
            table.trail.exact = frozenset(filter(str.islower, (column.name for column in table.relation.columns)))
        if cell.type == "CODE":
            # This dataframe comes from a component, whose node does not record its index.
            table = table.trail.table(table.slots, [UNKNOWN_LEVEL])
        if cell.type in ("METRIC", VALUE):
            number = variable.held(table.relation)
            return Series(number.columns[0], (), table.trail) if len(number.columns) == 1 else DataFrame(table)
        return _Pivot(table) if cell.type == "PIVOT" else DataFrame(table)


def shared_as(value: Value) -> str | None:
    """Says how a component shares a value: `VALUE`, `UNFOLLOWED`, or None for a dataframe or a value with no data."""
    sources = list(filter(trail_of, sources_of(value)))
    if not sources or (isinstance(value, DataFrame) and not value.doubtful):
        return None
    is_value = isinstance(value, Series | Unknown) and all(isinstance(one, Series) and not one.maker for one in sources)
    return VALUE if is_value else UNFOLLOWED


def read_into(table: Table, derivation: Derivation) -> Relation:
    """Records in `derivation` everything that a dataframe was made from, and returns the dataframe's columns."""
    table.trail.read_into(derivation)
    derivation.claim_findings()
    derivation.named |= Relation(table.index).all_inputs()
    # The index may come from nodes further upstream than the columns do.
    derivation.reads.update(node for node, _ in (*table.relation.all_inputs(), *derivation.named, *derivation.uses))
    return Relation([_flat(slot) if isinstance(slot, Column) else slot for slot in table.slots])


def _flat(column: Column) -> Column:
    if LEVELS not in column.name:
        return column
    return column.renamed(
        column.name.removesuffix(LEVELS) if column.name.endswith(LEVELS) else str(label_of(column.name))
    )


def _inner_state(value: DataFrame | Series) -> Value:
    return vars(value).copy() if isinstance(value, Series) else value.table


def _state(value: Value) -> Table | None:
    return value.table if isinstance(value, DataFrame) else None
