"""Resolves what INSERT, UPDATE and MERGE put into the columns of a table that exists already."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.from_clause import add_from
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.terms import Recipes
from hexdlt.relational.computing import transform, untraced
from hexdlt.relational.operators import union_by_name
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import Relation, without_columns

Existing = Callable[[exp.Expr], Relation]
"""Returns a target table's current columns, without recording a read."""
EVOLVES = "evolves"
"""The key in a MERGE's `meta` that is set if it adds the source's other columns to the table."""


def stored(name: str, value: Column) -> Column:
    """Returns a value as a column of an existing table, whose own type it is converted to."""
    return value._replace(name=name, type=None, shape=None, engine_name=None)


def by_position(rows: Relation, names: Sequence[str], report: Callable[[Code, str], None]) -> Relation:
    """Puts the columns of `rows` into the columns `names`, first to first, and reports any that cannot be placed."""
    if not rows.complete or len(names) < len(rows.columns):
        report(
            Code.UNKNOWN_COLUMN, "Cannot tell which column goes where in this INSERT. List the columns on both sides."
        )
    return Relation([stored(name, value) for name, value in zip(names, rows.leading(), strict=False)])


def by_name(rows: Relation, table: Relation) -> Relation:
    """Returns what a table takes of `rows` when all columns are copied, as by `INSERT *`. It ignores any others."""
    if not table.complete:
        return rows
    return Relation([stored(one.name, value) for one in table.columns if (value := rows.get(one.name)) is not None])


def old_values(table: Relation, assigned: str | None = None) -> Relation:
    """Returns a target's columns as an expression of the statement that changes it sees them.

    In `SET net = gross - tax` the table feeds itself. In `SET n = n + 1`, or in a condition, it adds nothing to where
    its data comes from, so there its columns have no inputs.

    Args:
        table: The target's columns.
        assigned: The column that the expression sets, or None for a condition.
    """
    if assigned is None:
        unlisted = Wildcard(recipe=Recipes().of(untraced("an old value").term))
        return Relation([_old(one) if isinstance(one, Column) else unlisted for one in table.slots])
    own = table.get(assigned)
    return table if own is None else Relation([Column(*own[:3]), *without_columns(table.slots, [assigned])])


def _old(column: Column) -> Column:
    return Column(*column[:3], term=untraced(f"old {column.name}").term)


def into_columns(rows: Relation, names: Sequence[exp.Expr], table: Relation, node: exp.Expr, scope: Scope) -> Relation:
    """Puts `rows` into the columns that an INSERT lists, or else into those of `table`."""
    listed = [spelling(name.this if type(name) is not exp.Identifier else name) for name in names]
    targets = listed or [column.name for column in table.leading()]
    return by_position(rows, targets, lambda code, message: scope.context.report(code, message, node))


def _clause_of(when: exp.Expr) -> str:
    action, args = when.args["then"], when.args
    case = "MATCHED" if args.get("matched") else "NOT MATCHED BY SOURCE" if args.get("source") else "NOT MATCHED"
    return f"WHEN {case} THEN {(action.name if type(action) is exp.Var else action.key).upper()}"


class RowChange:
    """An UPDATE, MERGE or DELETE. Making one records its conditions, and `columns` gives what it sets."""

    def __init__(self, statement: exp.Expr, scope: Scope, existing: Existing) -> None:
        self._statement, self._scope = statement, scope
        self.target = target = statement.this
        from_ = statement.args.get("from_")
        others = [from_.this] if from_ else statement.args.get("using") or []
        for other in others if isinstance(others, list) else [others]:
            add_from(other, (), scope)
        self._incoming, self._sources = Relation(list(scope.row)), list(scope.sources)
        # SQL Server names the target by the alias that it has in FROM.
        tables = from_.find_all(exp.Table) if from_ and not target.args.get("alias") else ()
        aliased = next((one for one in tables if one.alias_or_name.lower() == target.name.lower()), None)
        self._alias = None if aliased else target.alias_or_name.lower()
        self.target = aliased or target
        self._table = existing(self.target)
        if self._alias is not None:
            scope.add(FromItem(old_values(self._table), (self._alias,)))
        for key in ("on", "where"):
            if statement.args.get(key):
                scope.filter(statement.args[key])

    def columns(self) -> Relation:
        statement = self._statement
        changes = [self._assigned(statement.expressions)] if type(statement) is exp.Update else []
        if type(statement) is exp.Delete:
            decide_rows(self._scope.context.derivation, "DELETE")
        for when in statement.args["whens"].expressions if type(statement) is exp.Merge else ():
            if condition := when.args.get("condition"):
                self._scope.filter(condition)
            if keeps_detail():
                tests = [self._scope.context.evaluate(condition, self._scope)] if condition else []
                decide_rows(self._scope.context.derivation, _clause_of(when), None, tests)
            changes.append(self._action(when.args["then"]))
        return union_by_name(changes) if changes else Relation([])

    def _assigned(self, assignments: Sequence[exp.Expr]) -> Relation:
        columns = []
        for assignment in assignments:
            if type(assignment) is not exp.EQ or type(assignment.this) is not exp.Column:
                self._scope.context.report_unmodelled(assignment, "this kind of assignment")
                continue
            name, *fields = self._path(assignment.this)
            target = [] if self._alias is None else [FromItem(old_values(self._table, name), (self._alias,))]
            value = value_of(assignment.expression, self._seeing([*self._sources, *target]))
            columns.append(Relation([stored(name, transform("set field", [value]) if fields else value)]))
        return union_by_name(columns) if columns else Relation([])

    def _path(self, column: exp.Column) -> list[str]:
        """Returns the column that is set, then any of its fields: `t.address.city` gives `address` and `city`."""
        parts = [spelling(part) for part in column.parts]
        owners = (self._alias, self.target.name.lower())
        owner = max((at for at, part in enumerate(parts[:-1]) if part.lower() in owners), default=None)
        if owner is not None:
            return parts[owner + 1 :]
        return parts if self._scope.context.rules.struct_access and self._alias is not None else parts[-1:]

    def _action(self, action: exp.Expr) -> Relation:
        if not isinstance(action, exp.Update | exp.Insert):
            return Relation([])
        if type(action) is exp.Update and any(type(one) is exp.EQ for one in action.expressions or ()):
            return self._assigned(action.expressions)
        if type(action) is exp.Update or not action.expression:
            # `UPDATE SET *`, `INSERT *` and `INSERT ROW` copy every incoming column.
            left_out = [one.name for star in action.find_all(exp.Star) for one in star.args.get("except_") or ()]
            rows = Relation(without_columns(self._incoming.slots, left_out))
            return rows if self._statement.meta.get(EVOLVES) else by_name(rows, self._table)
        # A row that is not matched has no counterpart in the target, so bare names are the source's.
        source_only = self._seeing(self._sources)
        values = Relation([value_of(value, source_only) for value in action.expression.expressions])
        return into_columns(values, action.this.expressions if action.this else [], self._table, action, self._scope)

    def _seeing(self, sources: Sequence[FromItem]) -> Scope:
        scope = Scope(self._scope.context, self._scope.parent)
        scope.shared = self._scope.shared
        for source in sources:
            scope.add(source)
        return scope
