"""Resolves PIVOT and UNPIVOT, both as clauses and as DuckDB's statements."""

from collections.abc import Iterator, Sequence
from itertools import product

from sqlglot import exp

from hexdlt.languages.sql.dialects import BIGQUERY, DATABRICKS, DUCKDB, SNOWFLAKE, SQLSERVER, Rules
from hexdlt.languages.sql.engine_names import engine_name
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.stars import expand_columns, expand_star, is_star
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.placeholders import has_placeholder
from hexdlt.model.recipes import Step
from hexdlt.relational import operators
from hexdlt.relational.computing import constant
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import Relation, without_columns

_MAX_PIVOT_COLUMNS = 10_000


def apply_pivot(pivot: exp.Expr, scope: Scope) -> Relation:
    """Returns the result of applying a PIVOT or UNPIVOT to the sources in `scope`."""
    return _unpivot(pivot, scope) if pivot.args.get("unpivot") else _pivot(pivot, scope)


def _pivot(pivot: exp.Expr, scope: Scope) -> Relation:
    context = scope.context
    if pivot.this is not None:
        fields, aggregates = pivot.expressions, pivot.args.get("using") or []
    else:
        fields, aggregates = pivot.args.get("fields") or [], pivot.expressions
    selectors = [field.this if type(field) is exp.In else field for field in fields]
    selected_by = [context.evaluate(selector, scope) for selector in selectors]
    measures = [value_of(one.unalias(), scope) for one in aggregates] or [context.evaluate(exp.Count(), scope)]
    kept: list[Slot]
    if group := pivot.args.get("group"):
        kept = [value_of(key, scope) for key in group.expressions]
    else:
        named = (column for part in (*selectors, *aggregates) for column in part.find_all(exp.Column))
        kept = without_columns(scope.row, (column.name for column in named))
    line = context.line(pivot) or context.derivation.line
    operators.group_by(context.derivation, kept, Step(operators.names_of(kept), context.derivation.file, line))
    headings = _headings(fields, scope)
    names: list[tuple[str, list[str]]] | None = None
    if not fields:
        aliases = (spelling(one.args["alias"]) if type(one) is exp.Alias else "" for one in aggregates)
        names = [("", [alias or f"_col_{at}" for at, alias in enumerate(aliases, len(kept))])] if aggregates else []
    elif headings is not None:
        labels = [_label(aggregate, len(aggregates), scope) for aggregate in aggregates] or [""]
        names = [
            (value, [_column_name(heading, label, context.rules) for label in labels])
            for heading, value in zip(headings, _values(fields), strict=True)
        ]
    return Relation([*kept, *operators.pivot(context.derivation, selected_by, measures, names)])


def _headings(fields: Sequence[exp.Expr], scope: Scope) -> list[str] | None:
    """Returns the pivot values that become columns, or None if they are not known, as when they come from the data."""
    choices = []
    count = 1
    for field in fields:
        values = [*field.expressions, *filter(None, [field.args.get("query")])] if type(field) is exp.In else []
        for value in values:
            if isinstance(value, exp.Query):
                scope.use(value)
        names = [_heading(value, scope.context.rules) for value in values]
        count *= len(names)
        if not names or None in names or count > _MAX_PIVOT_COLUMNS:
            return None
        choices.append([name for name in names if name is not None])
    return ["_".join(combination) for combination in product(*choices)]


def _values(fields: Sequence[exp.Expr]) -> Iterator[str]:
    """Yields the values behind each heading, which may have an alias: `'a'` for `IN ('a' AS first)`."""
    choices = ([(one.this if isinstance(one, exp.Alias) else one).sql() for one in f.expressions] for f in fields)
    return (" ".join(combination) for combination in product(*choices))


def _heading(value: exp.Expr, rules: Rules) -> str | None:
    if isinstance(value, exp.Alias):
        return spelling(value.args["alias"])
    if type(value) is exp.Tuple:
        parts = [_heading(part, rules) or "" for part in value.expressions]
        return "{" + ", ".join(parts) + "}" if rules is DATABRICKS else "_".join(parts)
    if isinstance(value, exp.Query | exp.PivotAny):
        return None
    if type(value) is exp.Cast:
        return _heading(value.this, rules)
    text = (
        spelling(value.this) if type(value) is exp.Column else (value.name if value.is_string else value.sql()).lower()
    )
    if has_placeholder(text):
        return None
    if value.is_string and rules is SNOWFLAKE:
        return f"'{text}'"
    if value.is_number and rules is BIGQUERY:
        return (
            text.replace(".", "_point_").replace("-", "minus_")
            if text.startswith("-")
            else f"_{text.replace('.', '_point_')}"
        )
    return text


def _label(aggregate: exp.Expr, count: int, scope: Scope) -> str:
    rules = scope.context.rules
    if count == 1 and rules is DATABRICKS:
        return ""
    if type(aggregate) is exp.Alias:
        return spelling(aggregate.args["alias"])
    return "" if count == 1 else engine_name(aggregate, scope) or aggregate.sql(rules.dialect).lower()


def _column_name(heading: str, label: str, rules: Rules) -> str:
    if not label:
        return heading
    return f"{label}_{heading.removeprefix('_')}" if rules is BIGQUERY else f"{heading}_{label}"


def _unpivot(pivot: exp.Expr, scope: Scope) -> Relation:
    if pivot.this is not None:
        into = pivot.args.get("into")
        entries = pivot.expressions
        name_column = _names([into.this])[0] if into else "name"
        value_columns = _names(into.expressions) if into else ["value"]
    else:
        field = pivot.args["fields"][0]
        entries, name_column, value_columns = field.expressions, _names([field.this])[0], _names(pivot.expressions)
    rows = [row for entry in entries for row in _unpivoted_rows(entry, scope)]
    stacked = [slot for row in rows for slot in row if type(slot) is Column]
    if any(type(slot) is Wildcard for row in rows for slot in row):
        scope.context.report_unmodelled(pivot, "an UNPIVOT of columns that are not all known")
    written = (
        column.name
        for entry in entries
        if not entry.find(exp.Columns, exp.Star)
        for column in entry.find_all(exp.Column)
    )
    kept = without_columns(scope.row, [*(column.name for column in stacked), *written])
    values = []
    for position, name in enumerate(value_columns):
        feeding = [slot for row in rows for slot in row[position : position + 1] if type(slot) is Column]
        values.append(operators.unpivot(feeding, name, scope.context.types.merge))
    # Rows whose values are null are dropped, so these columns decide which rows there are.
    scope.context.derivation.named.update(*[column.inputs for column in stacked])
    values_first = scope.context.rules in (BIGQUERY, SQLSERVER)
    given = [entry.alias for entry in entries if isinstance(entry, exp.Alias)]
    names = [*(column.name.lower() for column in stacked), *given]
    labels = constant(names, scope.context.types.string).renamed(name_column)
    if pivot.args.get("include_nulls"):
        decide_rows(scope.context.derivation, "UNPIVOT INCLUDE NULLS")
    return Relation([*kept, *values, labels] if values_first else [*kept, labels, *values])


def _unpivoted_rows(entry: exp.Expr, scope: Scope) -> list[list[Slot]]:
    entry = entry.this if isinstance(entry, exp.Alias) else entry
    if type(entry) is exp.Tuple:
        return [[value_of(part, scope) for part in entry.expressions]]
    if is_star(entry):
        return [[slot] for slot in expand_star(entry, scope)]
    if scope.context.rules is DUCKDB and (selector := entry.find(exp.Columns)) is not None:
        return [[slot] for slot in expand_columns(selector, scope)]
    return [[value_of(entry, scope)]]


def _names(nodes: Sequence[exp.Expr]) -> list[str]:
    flat = [part for node in nodes for part in (node.expressions if type(node) is exp.Tuple else [node.unnest()])]
    return [spelling(part.this if type(part) is exp.Column else part) for part in flat]
