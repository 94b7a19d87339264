"""Traces the SQL of a cell, or of a query that Python runs, on every path through its Jinja."""

import re
from collections.abc import Callable
from typing import NamedTuple

from hexdlt.languages.sql import dialects
from hexdlt.languages.sql.script import Session
from hexdlt.model.columns import Column
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.names import Connection
from hexdlt.model.rows import Rows, Stacked, together
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.operators import either_of
from hexdlt.relational.placing import as_branch, decide_rows
from hexdlt.relational.relation import OPAQUE, Relation, numbered
from hexdlt.sources.hex.jinja_paths import Path
from hexdlt.sources.hex.warehouse import ConnectedTables, Dataframes

_VARIABLE = re.compile(r"name='(\w+)', ctx")


class _Attempt(NamedTuple):
    """The result of tracing one path through a cell's Jinja."""

    path: Path
    derivation: Derivation
    relation: Relation
    warehouse: ConnectedTables | Dataframes

    @property
    def parsed(self) -> bool:
        return not any(
            finding.code in (Code.PARSE_ERROR, Code.TOO_LARGE, Code.INTERNAL_ERROR)
            for finding in self.derivation.findings
        )


def trace_sql(
    paths: list[Path],
    connection: Connection | None,
    new_warehouse: Callable[[], ConnectedTables | Dataframes],
    derivation: Derivation,
    locate: Callable[[int], int | None],
) -> Relation:
    """Traces the SQL of every path, and merges the results. With no connection, the SQL is dataframe SQL (DuckDB)."""
    candidates: tuple[dialects.Rules, ...] = (dialects.DUCKDB,)
    if connection is not None:
        candidates = dialects.candidates_for(connection.platform)
        if connection.platform not in dialects.BY_PLATFORM and any(path.text.strip() for path in paths):
            derivation.report(Code.UNKNOWN_CONNECTION, _unknown_connection(connection))

    def first_that_parses(path: Path) -> _Attempt:
        attempts = []
        for rules in candidates:
            warehouse, own = new_warehouse(), Derivation(derivation.node_id, derivation.file, derivation.line)
            session = Session(rules, warehouse, own, lambda line: locate(path.template_line(line)))
            attempts.append(_Attempt(path, own, session.run(path.text), warehouse))
            if attempts[-1].parsed:
                return attempts[-1]
        return attempts[0]

    by_text: dict[str, _Attempt] = {}
    for path in paths:
        if path.text not in by_text:
            by_text[path.text] = first_that_parses(path)
    return _merge([by_text[path.text]._replace(path=path) for path in paths], derivation)


def _merge(attempts: list[_Attempt], derivation: Derivation) -> Relation:
    """Merges the results of all paths that parse. The cell fails only if no path parses."""
    sound = [attempt for attempt in attempts if attempt.parsed]
    if not sound:
        if attempts:
            derivation.absorb(attempts[0].derivation)
        derivation.failed = True
        return OPAQUE
    # No run may ever take a given path through the Jinja, so a fault counts only if every path has one.
    if len(sound) > 1 and not all(any(one.lacks for one in attempt.derivation.findings) for attempt in sound):
        for attempt in sound:
            attempt.derivation.make_conditional()
    around = derivation.conditions.rows
    for attempt in {id(attempt.derivation): attempt for attempt in sound}.values():
        derivation.depend_on(attempt.derivation)
        attempt.warehouse.commit()
    relations = [attempt.relation for attempt in sound]
    if keeps_detail():
        plans = [_rows_on_path(attempt) for attempt in sound]
        derivation.conditions.rows = together(around, Stacked(plans))
        relations = list(map(as_branch, relations, plans)) if sound[1:] else relations
    # Some combinations of branches give broken SQL. Nothing is lost if each branch also lies on a path that parses.
    covered = set().union(*(attempt.path.parts for attempt in sound))
    lost = [attempt for attempt in attempts if not attempt.path.parts <= covered]
    if lost:
        lost[0].derivation.make_conditional()
        derivation.absorb(lost[0].derivation)
        relations.append(OPAQUE)
    return relations[0] if len(relations) == 1 else either_of(list(map(_with_unique_names, relations)))


def _rows_on_path(attempt: _Attempt) -> Rows:
    """Returns the plan of a path's rows, with the tests that lead to the path and the values that it binds."""
    own = Derivation(None, attempt.derivation.file, attempt.derivation.line)
    own.conditions.rows = attempt.derivation.conditions.rows
    for test, way in attempt.path.choices.items():
        names = ", ".join(dict.fromkeys(_VARIABLE.findall(test)))
        decide_rows(own, f"the Jinja's test of {names or 'a value'}", f"{test} {way}")
    for printed, value in attempt.path.bound:
        # Text may be a secret.
        shown = value if isinstance(value, int | float) else "..."
        decide_rows(own, f"{{{{ {printed} }}}} = {shown}", f"{printed} {value!r}")
    return own.conditions.rows


def _with_unique_names(relation: Relation) -> Relation:
    """Numbers repeated columns before paths are merged by name, which would lose the engine's names for them."""
    pairs = zip(relation.columns, numbered(relation.columns), strict=True)
    columns = (column._replace(name=unique.name) for column, unique in pairs)
    return Relation([next(columns) if isinstance(slot, Column) else slot for slot in relation.slots])


def _unknown_connection(connection: Connection) -> str:
    if not (connection.id or connection.name):
        return "This cell has no data connection, so it is read as generic SQL. Pick a connection in Hex."
    return dialects.no_rules_for(connection)
