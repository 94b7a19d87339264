"""Resolves the statements that write a table, to find what each column of the target receives."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from hexdlt.languages.sql.aliasing import declared, relabel
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.from_clause import add_from
from hexdlt.languages.sql.queries import resolve_query, with_ctes
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code
from hexdlt.relational.operators import union_by_name
from hexdlt.relational.relation import OPAQUE, Relation

Existing = Callable[[exp.Expr], Relation]
"""Returns a target table's current columns, without recording a read."""


class Mode(Enum):
    CREATE = auto()
    CREATE_IF_MISSING = auto()
    CHANGE = auto()


class Write(NamedTuple):
    target: exp.Expr
    relation: Relation
    mode: Mode = Mode.CHANGE
    temporary: bool = False


def write_of(statement: exp.Expr, scope: Scope, existing: Existing) -> Write | None:
    """Returns what a statement writes and where, or None if it writes no table."""
    if (into := select_into(statement)) is not None:
        return Write(into.this, resolve_query(statement, scope), Mode.CREATE, bool(into.args.get("temporary")))
    if statement.args.get("with_"):
        scope = with_ctes(statement.args["with_"], scope)
    if type(statement) is exp.Create and statement.text("kind").upper() in ("TABLE", "VIEW"):
        return _create(statement, scope)
    if type(statement) is exp.Cache and statement.expression:
        return Write(statement.this, resolve_query(statement.expression, scope), Mode.CREATE, True)
    if type(statement) is exp.Insert and isinstance(statement.this, exp.Table | exp.Schema):
        return _insert(statement, scope, existing)
    if isinstance(statement, exp.Update | exp.Merge | exp.Delete) and type(statement.this) is exp.Table:
        return _change_rows(statement, scope.child(), existing)
    return None


def select_into(statement: exp.Expr) -> exp.Expr | None:
    while isinstance(statement, exp.SetOperation):
        statement = statement.this
    into = statement.args.get("into") if type(statement) is exp.Select else None
    return into if into is not None and type(into.this) is exp.Table else None


def _target_and_columns(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    if type(node) is not exp.Schema:
        return node, []
    return node.this, [part for part in node.expressions if isinstance(part, exp.Identifier | exp.ColumnDef)]


def _create(statement: exp.Expr, scope: Scope) -> Write:
    target, names = _target_and_columns(statement.this)
    properties = statement.args.get("properties") or exp.Null()
    copied = statement.args.get("clone") or statement.find(exp.LikeProperty)
    if statement.expression:
        relation = relabel(resolve_query(statement.expression, scope), names, scope)
    elif copied:
        relation = resolve_query(copied.this, scope)
        if type(copied) is exp.LikeProperty:
            relation = (
                Relation([Column(slot.name, slot.type) for slot in relation.columns]) if relation.complete else OPAQUE
            )
    else:
        relation = Relation([declared(name, Column(""), scope) for name in names]) if names else OPAQUE
    mode = Mode.CREATE_IF_MISSING if statement.args.get("exists") else Mode.CREATE
    return Write(target, relation, mode, bool(properties.find(exp.TemporaryProperty, exp.VolatileProperty)))


def _insert(statement: exp.Expr, scope: Scope, existing: Existing) -> Write:
    target, names = _target_and_columns(statement.this)
    query = statement.expression or statement.args.get("source")
    rows = resolve_query(query, scope) if query else Relation([])
    if statement.args.get("by_name"):
        return Write(target, rows)
    return Write(target, _into_columns(rows, names, existing(target), statement, scope))


def _into_columns(rows: Relation, names: Sequence[exp.Expr], table: Relation, node: exp.Expr, scope: Scope) -> Relation:
    targets = [spelling(name.this if type(name) is not exp.Identifier else name) for name in names]
    targets = targets or [column.name for column in table.leading()]
    if not rows.complete or len(targets) < len(rows.columns):
        message = "Cannot tell which column goes where in this INSERT. List the columns on both sides."
        scope.context.report(Code.UNKNOWN_COLUMN, message, node)
    return Relation([_stored(name, value) for name, value in zip(targets, rows.leading(), strict=False)])


def _stored(name: str, value: Column) -> Column:
    """Returns a value as a column of an existing table, whose own type it is converted to."""
    return value._replace(name=name, type=None, shape=None, engine_name=None)


def _change_rows(statement: exp.Expr, scope: Scope, existing: Existing) -> Write:
    """Resolves an UPDATE, MERGE or DELETE to the columns that it sets, and records its conditions as uses."""
    target = statement.this
    from_ = statement.args.get("from_")
    others = [from_.this] if from_ else statement.args.get("using") or []
    for other in others if isinstance(others, list) else [others]:
        add_from(other, (), scope)
    incoming = Relation(list(scope.row))
    # SQL Server names the target by the alias that it has in FROM.
    aliased = [
        t for t in (from_.find_all(exp.Table) if from_ else ()) if t.alias_or_name.lower() == target.name.lower()
    ]
    if aliased and not target.args.get("alias"):
        target = aliased[0]
    else:
        scope.add(FromItem(existing(target), (target.alias_or_name.lower(),)))
    for key in ("on", "where"):
        if statement.args.get(key):
            scope.filter(statement.args[key])
    changes = [_assignments(statement.expressions, scope)] if type(statement) is exp.Update else []
    for when in statement.args["whens"].expressions if type(statement) is exp.Merge else ():
        if when.args.get("condition"):
            scope.filter(when.args["condition"])
        changes.append(_merge_action(when.args["then"], incoming, existing(target), scope))
    return Write(target, union_by_name(changes) if changes else Relation([]))


def _assignments(assignments: Sequence[exp.Expr], scope: Scope) -> Relation:
    columns = []
    for assignment in assignments:
        if type(assignment) is exp.EQ and type(assignment.this) is exp.Column:
            columns.append(_stored(spelling(assignment.this.this), value_of(assignment.expression, scope)))
        else:
            scope.context.report_unmodelled(assignment, "this kind of assignment")
    return Relation(columns)


def _merge_action(action: exp.Expr, incoming: Relation, table: Relation, scope: Scope) -> Relation:
    if not isinstance(action, exp.Update | exp.Insert):
        return Relation([])
    assignments = action.args.get("expressions")
    if type(action) is exp.Update and isinstance(assignments, list) and assignments and type(assignments[0]) is exp.EQ:
        return _assignments(assignments, scope)
    if type(action) is exp.Update or not action.expression:
        # `UPDATE SET *`, `INSERT *` and `INSERT ROW` copy every incoming column.
        return incoming
    # A row that is not matched has no counterpart in the target, so bare names are the source's.
    source_only = scope.as_fallback()
    source_only.sources = scope.sources[:-1]
    values = Relation([value_of(value, source_only) for value in action.expression.expressions])
    return _into_columns(values, action.this.expressions if action.this else [], table, action, scope)
