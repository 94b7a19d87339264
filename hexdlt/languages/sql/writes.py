"""Resolves the statements that write a table, to find what each column of the target receives."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from hexdlt.languages.sql.aliasing import declared, relabel
from hexdlt.languages.sql.assignments import Existing, RowChange, by_name, into_columns, stored
from hexdlt.languages.sql.constants import constant_text
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.queries import resolve_query, with_ctes
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.storage import read_storage
from hexdlt.model.columns import Column, Slot
from hexdlt.model.graph import Kind
from hexdlt.model.placeholders import as_written
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import OPAQUE, Relation, without_columns

APPENDS = "append"


class Mode(Enum):
    CREATE = auto()
    CREATE_IF_MISSING = auto()
    CHANGE = auto()


class Write(NamedTuple):
    target: exp.Expr
    relation: Relation
    mode: Mode = Mode.CHANGE
    temporary: bool = False
    adds_rows: bool = True
    """False if the statement only declares the table, or changes rows that are there already."""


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
        change = RowChange(statement, scope.child(), existing)
        return Write(change.target, change.columns(), adds_rows=statement.find(exp.Insert) is not None)
    if type(statement) is exp.Copy and statement.args.get("kind") and len(statement.args.get("files") or ()) == 1:
        return _copy(statement, scope, existing)
    if type(statement) is exp.Alter and statement.args.get("actions"):
        return _alter(statement, scope)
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
    like, clone, location = statement.find(exp.LikeProperty), statement.args.get("clone"), _location(properties)
    if statement.expression:
        relation = relabel(resolve_query(statement.expression, scope), names, scope)
    elif clone:
        relation = resolve_query(clone.this, scope)
    elif like:
        # PostgreSQL lists it among other columns: `(LIKE orders, note TEXT)`.
        parts = like.parent.expressions if type(like.parent) is exp.Schema else [like]
        relation = Relation([slot for part in parts for slot in _declared_by(part, scope)])
    else:
        # A table at a location holds whatever the files there hold.
        files = _files(location, scope) if location else OPAQUE
        columns = [declared(name, files.get(name.name) or Column(""), scope) for name in names]
        relation = Relation(columns) if names else files
    mode = Mode.CREATE_IF_MISSING if statement.args.get("exists") else Mode.CREATE
    temporary = bool(properties.find(exp.TemporaryProperty, exp.VolatileProperty))
    return Write(target, relation, mode, temporary, adds_rows=bool(statement.expression or clone or location))


def _declared_by(part: exp.Expr, scope: Scope) -> Sequence[Slot]:
    if type(part) is not exp.LikeProperty:
        return [declared(part, Column(""), scope)] if isinstance(part, exp.Identifier | exp.ColumnDef) else []
    model = resolve_query(part.this, scope)
    return [Column(slot.name, slot.type) for slot in model.columns] if model.complete else OPAQUE.slots


def _location(properties: exp.Expr) -> exp.Expr | None:
    if (location := properties.find(exp.LocationProperty)) is not None:
        return location.this  # type: ignore[no-any-return]
    paths = (one.args.get("value") for one in properties.find_all(exp.Property) if one.name.lower() == "path")
    return next(paths, None)


def _files(location: exp.Expr, scope: Scope) -> Relation:
    is_stage = location.name.startswith("@")
    path = location.name if is_stage else constant_text(location, scope.context.variables)
    return read_storage(Kind.PATH, [path], location, scope)


def _insert(statement: exp.Expr, scope: Scope, existing: Existing) -> Write:
    target, names = _target_and_columns(statement.this)
    query = statement.expression or statement.args.get("source")
    rows = resolve_query(query, scope) if query else Relation([])
    # `PARTITION (day = '2026-01-31')` fills that column, and the query fills the others.
    partition = target.args.get("partition") or statement.args.get("partition") or exp.Null()
    fixed = [
        stored(spelling(one.this.this), value_of(one.expression, scope))
        for one in partition.expressions
        if type(one) is exp.EQ and type(one.this) is exp.Column
    ]
    if replaced := statement.args.get("where"):
        text = replaced.sql(comments=False, normalize=True)
        decide_rows(scope.context.derivation, f"REPLACE WHERE {as_written(text)}")
    elif not statement.args.get("overwrite"):
        decide_rows(scope.context.derivation, "INSERT INTO", APPENDS)
    if not statement.args.get("by_name"):
        rest = Relation(without_columns(existing(target).slots, [column.name for column in fixed]))
        rows = into_columns(rows, names, rest, statement, scope)
    return Write(target, Relation([*rows.slots, *fixed]))


def _copy(statement: exp.Expr, scope: Scope, existing: Existing) -> Write | None:
    """Resolves `COPY INTO t FROM files`. Databricks matches columns by name, and others go by position."""
    target, names = _target_and_columns(statement.this)
    if type(target) is not exp.Table or target.name.startswith("@"):
        return None
    (source,) = statement.args["files"]
    table, matches_names = existing(target), scope.context.rules is DATABRICKS and not names
    if type(source) is exp.Subquery:
        for files in source.find_all(exp.Table) if scope.context.rules is DATABRICKS else ():
            files.set("this", exp.Anonymous(this="read_files", expressions=[exp.Literal.string(files.name)]))
        rows = resolve_query(source.this, scope)
        return Write(target, by_name(rows, table) if matches_names else into_columns(rows, names, table, source, scope))
    rows = _files(source, scope)
    # Files have no columns but those that are read from them, so each is named after the column that it fills.
    return Write(target, by_name(rows, Relation([Column(spelling(name)) for name in names]) if names else table))


def _alter(statement: exp.Expr, scope: Scope) -> Write | None:
    first = statement.args["actions"][0]
    if isinstance(first, exp.Query | exp.Heredoc):
        return Write(statement.this, resolve_query(first, scope), Mode.CREATE)
    if isinstance(first, exp.AlterRename) and type(first.this) is exp.Table:
        for part in ("db", "catalog"):
            first.this.set(part, first.this.args.get(part) or statement.this.args.get(part))
        return Write(first.this, resolve_query(statement.this, scope), Mode.CREATE)
    if isinstance(first, exp.SwapTable):
        return Write(statement.this, resolve_query(first.this, scope))
    added = [one for action in statement.args["actions"] for one in action.find_all(exp.ColumnDef, bfs=False)]
    columns = [declared(one, Column(""), scope) for one in added if not one.find_ancestor(exp.DataType)]
    return Write(statement.this, Relation(columns), adds_rows=False) if columns else None
