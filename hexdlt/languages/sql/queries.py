"""Resolves a query to a relation, in one pass."""

from collections.abc import Callable, Mapping

from sqlglot import exp

from hexdlt.languages.sql.aliasing import alias_columns, relabel
from hexdlt.languages.sql.clauses import read_clauses, read_ordering
from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.databricks_syntax import TIME_WINDOWS
from hexdlt.languages.sql.dialects import DATABRICKS, DUCKDB, Rules
from hexdlt.languages.sql.engine_names import with_duckdb_names
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.expressions import evaluate
from hexdlt.languages.sql.from_clause import add_from, add_lateral_views, record_sample, reshape, values_relation
from hexdlt.languages.sql.functions.calls import TYPES
from hexdlt.languages.sql.metric_views import resolve_metric_view
from hexdlt.languages.sql.parser import outline_of
from hexdlt.languages.sql.pivots import apply_pivot
from hexdlt.languages.sql.read_options import LEFT_OUT_OPTIONS, record_options
from hexdlt.languages.sql.row_patterns import match_rows
from hexdlt.languages.sql.scope import Context, FromItem, Scope, World
from hexdlt.languages.sql.select_list import declare_aliases, project
from hexdlt.languages.sql.set_operations import combine, left_spine
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.model.rows import together
from hexdlt.relational.computing import mixed
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation

MAX_COLUMNS = 50_000


def statement_scope(
    rules: Rules,
    world: World,
    derivation: Derivation,
    locate: Callable[[int], int | None],
    variables: Mapping[str, str],
    statement: exp.Expr | None,
) -> Scope:
    """Creates the outermost scope, in which one statement is resolved.

    Args:
        rules: The dialect.
        world: Supplies the tables, files and topics that the statement reads.
        derivation: Receives the statement's reads, uses and findings.
        locate: Turns a line of the statement's text into a line of its file.
        variables: The known values of session variables and named parameters, by lower-case name.
        statement: The statement as it was parsed, in whose text the steps are found.
    """
    outline = outline_of(statement, derivation.file, locate) if statement else None
    types = TYPES[rules.dialect]
    record_options(derivation, statement.meta_get(LEFT_OUT_OPTIONS) or {} if statement else {})
    return Scope(
        Context(rules, types, world, derivation, locate, resolve_query, evaluate, value_of, variables, outline)
    )


def resolve_query(node: exp.Expr, outer: Scope) -> Relation:
    conditions = outer.context.derivation.conditions
    if around := conditions.take_rows():
        relation = resolve_query(node, outer)
        conditions.rows = together(around, conditions.rows)
        return relation
    if node.args.get("with_"):
        outer = with_ctes(node.args["with_"], outer)
    kind = type(node)
    if type(node) is exp.Select:
        return _select(node, outer)
    if isinstance(node, exp.SetOperation):
        return read_ordering(node, combine(node, outer), outer)
    if kind is exp.Values:
        return relabel(values_relation(node, outer), alias_columns(node), outer)
    if kind is exp.Subquery and not (node.args.get("joins") or node.args.get("pivots")):
        return read_ordering(node, resolve_query(node.this, outer), outer)
    if kind is exp.Heredoc and outer.context.rules is DATABRICKS:
        return resolve_metric_view(node.name, outer, node.meta_get("line") or 1)
    scope = outer.child()
    if kind is exp.Pivot:
        add_from(node.this, (), scope)
        return apply_pivot(node, scope)
    if isinstance(node, exp.Table | exp.Subquery | exp.Stream | exp.Unnest):
        add_from(node, (), scope)
        return Relation(scope.row)
    if isinstance(node, exp.Summarize | exp.Describe | exp.DML) and isinstance(node.this, exp.Table | exp.Query):
        resolve_query(node.this, scope)
    outer.context.report_unmodelled(node)
    return OPAQUE


def with_ctes(clause: exp.Expr, outer: Scope) -> Scope:
    scope = outer.child()
    recursive, derivation = clause.args.get("recursive"), scope.context.derivation
    for cte in clause.expressions:
        key = cte.alias.lower()
        if cte.args.get("scalar"):
            # ClickHouse's `WITH expression AS name`.
            scope.alias_definitions[key] = cte.this
            scope.aliases_visible = scope.aliases_win = True
            continue
        # A CTE's conditions are kept aside, and count only if the query reads it.
        outside, derivation.conditions = derivation.conditions, Conditions()
        if (recursive or scope.context.rules.implicit_recursion) and _reads_itself(cte, key):
            relation = _fixpoint(cte, key, scope)
        else:
            relation = relabel(resolve_query(cte.this, scope), alias_columns(cte), scope)
        if clause.args.get("search") or clause.args.get("cycle"):
            scope.context.report_unmodelled(cte, "the columns of SEARCH and CYCLE")
            relation = Relation([*relation.slots, Wildcard()])
        scope.ctes[key], derivation.conditions = (relation, derivation.conditions), outside
    return scope


def _reads_itself(cte: exp.Expr, key: str) -> bool:
    body = cte.this.unnest()
    return isinstance(body, exp.SetOperation) and any(
        table.name.lower() == key and table.db.lower() in ("", "recurring")
        for operation in left_spine(body)[1]
        for table in operation.expression.find_all(exp.Table)
    )


def _fixpoint(cte: exp.Expr, key: str, outer: Scope) -> Relation:
    """Resolves a recursive CTE by feeding it its own result until no column gains an input.

    Inputs only grow, so the loop ends.
    """
    body = cte.this.unnest()
    scope = (with_ctes(body.args["with_"], outer) if body.args.get("with_") else outer).child()
    names = alias_columns(cte)
    anchor = resolve_query(left_spine(body)[0], scope)
    current = relabel(anchor, names, scope)
    derivation = scope.context.derivation
    of_anchor = derivation.conditions
    while True:
        # Only the conditions of the last round have all their columns.
        scope.ctes[key], derivation.conditions = (current, of_anchor), Conditions()
        grown = relabel(read_ordering(body, combine(body, scope, anchor), scope), names, scope)
        if [column.inputs for column in grown.columns] == [column.inputs for column in current.columns]:
            # Some engines cast each round to the first one's types, and others widen them.
            types = iter([column.type for column in anchor.columns])
            return Relation(
                [_untyped_unless(slot, next(types, None)) if type(slot) is Column else slot for slot in grown.slots]
            )
        if len(grown.columns) > MAX_COLUMNS:
            raise too_wide("query")
        current = grown


def _untyped_unless(column: Column, type_: str | None) -> Column:
    return column if column.type == type_ else column._replace(type=None)


def _select(node: exp.Select, outer: Scope) -> Relation:
    args = node.args
    scope = outer.child()
    if scope.context.rules.global_aliases:
        declare_aliases(node, scope)
    if args.get("from_"):
        add_from(args["from_"].this, args.get("joins") or (), scope)
    if args.get("sample"):
        record_sample(node, scope)
    if args.get("laterals"):
        add_lateral_views(args["laterals"], scope)
    if args.get("pivots"):
        reshape(args["pivots"], scope)
    if match := args.get("match"):
        scope.replace_sources(FromItem(match_rows(match, scope), (match.alias.lower(),)))
    if args.get("connect"):
        scope.shared["level"] = Column("level")
    if args.get("windows"):
        scope.windows = {window.name.lower(): window for window in args["windows"]}
    if args.get("group") and scope.context.rules is DATABRICKS:
        _add_time_windows(args["group"], scope)
    relation, grouped = project(node, scope)
    if len(relation.slots) > MAX_COLUMNS:
        raise too_wide("query")
    read_clauses(node, relation, grouped, scope)
    if args.get("for_") and args["for_"].text("kind").upper() in ("JSON", "XML"):
        return Relation([mixed("serialize", relation.slots).renamed("_col_0")])
    return with_duckdb_names(relation) if scope.context.rules is DUCKDB else relation


def _add_time_windows(group: exp.Expr, scope: Scope) -> None:
    """`GROUP BY window(ts, '1 hour')` gives the select list a struct named `window`."""
    for key in group.expressions:
        if (name := call_name(key)) in TIME_WINDOWS:
            scope.shared[name] = value_of(key, scope).renamed(name)


def too_wide(what: str) -> SourceError:
    """Returns the error for too many columns. `what` is the noun for its message, such as "query" or "dataframe"."""
    return SourceError(Code.TOO_LARGE, f"A {what} has more than {MAX_COLUMNS:,} columns.")
