"""Brings the items of a FROM clause into scope, left to right."""

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from hexdlt.languages.sql.aliasing import as_source
from hexdlt.languages.sql.constants import constant_text, identifier_argument
from hexdlt.languages.sql.dialects import BIGQUERY, DATABRICKS, MYSQL, REDSHIFT, SNOWFLAKE
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.generators import element_of
from hexdlt.languages.sql.joins import join_on_names, place_sides, record_join
from hexdlt.languages.sql.pivots import apply_pivot
from hexdlt.languages.sql.references import find_sources, name_parts, resolve_parts, spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.semantic_views import query_semantic_view
from hexdlt.languages.sql.storage import file_named, read_storage
from hexdlt.languages.sql.table_functions import function_source, read_named, read_table
from hexdlt.languages.sql.unnesting import element_source, unnest
from hexdlt.languages.sql.wildcard_tables import read_wildcard
from hexdlt.model.columns import Column
from hexdlt.model.detail import keeps_detail
from hexdlt.model.graph import Kind
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import as_written
from hexdlt.model.recipes import Effect, Step
from hexdlt.relational.computing import mixed, transform
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import OPAQUE, Relation


def add_from(first: exp.Expr, joins: Sequence[exp.Expr], scope: Scope) -> None:
    start = len(scope.row)
    _add_item(first, scope)
    _add_joins(joins, start, scope)


def add_lateral_views(views: Sequence[exp.Expr], scope: Scope) -> None:
    for view in views:
        _add_item(view, scope)


def reshape(pivots: Sequence[exp.Expr], scope: Scope) -> None:
    """Applies each PIVOT or UNPIVOT in turn, replacing the sources in scope with the result."""
    for pivot in pivots:
        path = scope.sources[0].path if len(scope.sources) == 1 else ()
        scope.replace_sources(as_source(pivot, apply_pivot(pivot, scope), scope, path))


def values_relation(node: exp.Expr, scope: Scope) -> Relation:
    template, first = scope.context.rules.values_column
    rows = [
        row.expressions if isinstance(row, exp.Tuple) or row.name.upper() == "ROW" else [row]
        for row in node.expressions
    ]
    columns = [_listed(values, scope) for values in zip(*rows, strict=False)]
    if keeps_detail():
        # Each column's values are a set, which does not say which of them share a row.
        texts = (", ".join(one.sql(comments=False) for one in row if not one.find(exp.Column)) for row in rows)
        decide_rows(scope.context.derivation, "VALUES (...)", repr(sorted(texts)))
    return Relation([column.renamed(template.format(number)) for number, column in enumerate(columns, first)])


def _listed(values: Sequence[exp.Expr], scope: Scope) -> Column:
    """Returns one column of VALUES. Rows of constants may be thousands, so they are steps only beside other columns."""
    reads_columns = any(type(value) is not exp.Literal and value.find(exp.Column) for value in values)
    evaluate = scope.context.value if reads_columns else scope.context.evaluate
    return scope.context.types.merge([evaluate(value, scope).renamed("value") for value in values])


def record_sample(node: exp.Expr, scope: Scope) -> None:
    """Records the TABLESAMPLE of a table, or DuckDB's USING SAMPLE of a query, as a filter."""
    context = scope.context
    text = node.args["sample"].sql(context.rules.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE).strip()
    step = Step(as_written(text), context.derivation.file, context.line(node.args["sample"]) or context.derivation.line)
    context.derivation.restrict(Effect.FILTER, step, [], text)


def table_parts(table: exp.Expr) -> list[str]:
    """Returns the parts of a table's name. The schema that `db..t` leaves out is an empty string."""
    this = table.args["this"]
    last = [part.name for part in this.flatten()] if type(this) is exp.Dot else [this.name]
    if this.args.get("temporary") or this.args.get("global_") or type(this) is exp.Parameter:
        last = [("@" if type(this) is exp.Parameter else "#") + last[0]]
    if not table.args.get("db") and not table.args.get("catalog"):
        return last
    if table.args.get("catalog"):
        return [table.text("catalog"), table.text("db"), *last]
    return [table.text("db"), *last]


def _add_joins(joins: Sequence[exp.Expr], start: int, scope: Scope) -> None:
    """Adds each joined item to the scope. `start` is the position in `scope.row` where the left side begins."""
    listed: list[exp.Expr] = []
    for join in joins:
        args = join.args
        kind = (args.get("kind") or "").upper()
        if kind == "ARRAY":
            _array_join(join, scope)
            continue
        middle = len(scope.row)
        left = (list(scope.sources), list(scope.row), dict(scope.shared)) if kind in ("SEMI", "ANTI") else None
        sources, left_rows = len(scope.sources), scope.context.derivation.conditions.take_rows()
        _add_item(args["this"], scope)
        if keeps_detail():
            place_sides(join, left_rows, sources, start, middle, scope)
        keys: list[Column] = []
        added = scope.row[middle:]
        if args.get("using") or (args.get("method") or "").upper() == "NATURAL":
            sides = Relation(scope.row[start:middle]), Relation(scope.row[middle:])
            scope.row[start:] = join_on_names(join, *sides, scope, keys)
        elif not (
            kind or args.get("on") or args.get("side") or args.get("method") or type(args["this"]) is exp.Lateral
        ):
            # A comma binds less tightly than JOIN: in `a, b JOIN c USING (k)` the key is b's.
            start = middle
            listed.append(join)
        if not (listed and listed[-1] is join):
            record_join([join], keys, added, scope)
        if left is not None and not scope.context.rules.leftmost_wins:
            # The other side of a semi or anti join only filters.
            if join.text("side").upper() == "RIGHT":
                right = scope.sources[len(left[0]) :]
                scope.sources, scope.row = right, [slot for source in right for slot in source.relation.slots]
                scope.shared, start = {}, 0
            else:
                scope.sources, scope.row, scope.shared = left
        if pivots := args.get("pivots"):
            reshape(pivots, scope)
            start = 0
    if listed:
        record_join(listed, [], [], scope)


def _add_item(node: exp.Expr, scope: Scope) -> None:
    while type(node) is exp.Stream or type(node) is exp.Final:
        scope.context.derivation.streams |= type(node) is exp.Stream
        node = node.this
    args = node.args
    start = len(scope.row)
    if args.get("pivots"):
        inner = scope.as_fallback().child()
        _add_before_pivots(node, inner)
        reshape(args["pivots"], inner)
        _absorb(inner, scope)
    else:
        _add_before_pivots(node, scope)
    if args.get("laterals"):
        add_lateral_views(args["laterals"], scope)
    if args.get("joins"):
        _add_joins(args["joins"], start, scope)


def _add_before_pivots(node: exp.Expr, scope: Scope) -> None:
    if type(node) is exp.Subquery and _is_bracketed_source(node):
        inner = scope.as_fallback().child()
        _add_item(node.this, inner)
        if node.args.get("alias"):
            inner.replace_sources(as_source(node, Relation(inner.row), scope))
        _absorb(inner, scope)
    else:
        for source in _sources(node, scope):
            scope.add(source)


def _is_bracketed_source(node: exp.Expr) -> bool:
    """Whether the brackets hold FROM items, as in `(a JOIN b)` or `(a)`, rather than a query."""
    inner = node.this
    if type(inner) is exp.Subquery:
        return bool(inner.args.get("alias") or inner.args.get("joins") or _is_bracketed_source(inner))
    return isinstance(inner, exp.Table | exp.Stream | exp.Unnest | exp.Lateral | exp.TableFromRows)


def _absorb(inner: Scope, scope: Scope) -> None:
    scope.sources += inner.sources
    scope.row += inner.row
    scope.shared.update(inner.shared)


def _sources(node: exp.Expr, scope: Scope) -> list[FromItem]:
    context = scope.context
    kind = type(node)
    if kind is exp.Table:
        return [_table(node, scope)]
    if kind is exp.Subquery:
        source = as_source(node, context.query(node.this, scope.enclosing()), scope)
        if node.args.get("sample"):
            record_sample(node, scope)
        return [source]
    if kind is exp.Values:
        return [as_source(node, values_relation(node, scope.as_fallback()), scope)]
    if kind is exp.Unnest:
        mistaken = _table_taken_for_array(node, scope)
        return [mistaken] if mistaken else unnest(node, node, scope)
    if kind is exp.Lateral or kind is exp.TableFromRows:
        return _lateral(node, scope)
    if context.rules is REDSHIFT and kind in (exp.AtIndex, exp.Pivot):
        return _partiql(node.this if kind is exp.Pivot else node, scope)
    if isinstance(node, exp.Query):
        return [FromItem(context.query(node, scope.enclosing()))]
    context.report_unmodelled(node)
    return [as_source(node, OPAQUE, scope)]


def _lateral(node: exp.Expr, scope: Scope) -> list[FromItem]:
    inner = node.this
    if node.args.get("outer"):
        decide_rows(scope.context.derivation, "LATERAL VIEW OUTER")
    if type(inner) is exp.Unnest:
        return unnest(inner, node if node.args.get("alias") else inner, scope)
    if isinstance(inner, exp.Query):
        return [as_source(node if node.args.get("alias") else inner, scope.context.query(inner, scope), scope)]
    if isinstance(inner, exp.Literal | exp.Parameter | exp.Placeholder | exp.Column):
        # Snowflake's TABLE('name').
        return [_named_by_text(inner, node, scope)]
    return [function_source(inner, node, scope)]


def _table(node: exp.Expr, scope: Scope) -> FromItem:
    context = scope.context
    this = node.args.get("this")
    if node.args.get("sample"):
        record_sample(node, scope)
    if keeps_detail():
        _record_version(node, scope)
    if this is None:
        calls = node.args.get("rows_from") or ()
        slots = [slot for call in calls for source in _sources(call, scope) for slot in source.relation.slots]
        counter = [mixed("ordinality", slots).renamed("ordinality")] if node.args.get("ordinality") else []
        return as_source(node, Relation([*slots, *counter]), scope)
    if type(this) is not exp.Identifier:
        if (argument := identifier_argument(this)) is not None:
            return _named_by_text(argument, node, scope)
        if type(this) is exp.SemanticView:
            view = _table(this.this, scope.enclosing().child()).relation
            return as_source(node, query_semantic_view(this, view, scope), scope)
        if isinstance(this, exp.Func) or (type(this) is exp.Dot and isinstance(this.expression, exp.Func)):
            return function_source(this, node, scope)
        if context.rules is SNOWFLAKE and this.name.startswith("@"):
            return as_source(node, read_storage(Kind.PATH, [this.name], node, scope), scope)
        if type(this) is exp.Placeholder or (type(this) is exp.Parameter and context.rules.dialect != "tsql"):
            return _named_by_text(this, node, scope)
    parts = table_parts(node)
    if not parts[-1]:
        context.report_unmodelled(node, "this item of FROM")
        return as_source(node, OPAQUE, scope)
    if (path := file_named(parts, bool(this.args.get("quoted")), scope)) is not None:
        stem = path.rsplit("/", 1)[-1].split(".")[0].lower()
        return as_source(node, read_storage(Kind.PATH, [path], node, scope), scope, (stem,))
    if context.rules is DATABRICKS:
        parts = split_name(".".join(parts)) or parts
    if context.rules.implicit_unnest and len(parts) > 1 and _starts_at_a_row(name_parts(node), scope):
        written = [*name_parts(node)[:-1], *(this.flatten() if type(this) is exp.Dot else [this])]
        alias = node.args.get("alias")
        return element_source(_named(resolve_parts(written, scope), scope), alias.this if alias else written[-1], scope)
    if len(parts) == 1 and parts[0].lower() == "dual" and context.rules in (MYSQL, SNOWFLAKE):
        return FromItem(Relation([]))
    read = read_wildcard if context.rules is BIGQUERY and parts[-1].endswith("*") else read_table
    source = as_source(node, read(parts, node, scope), scope, tuple(part.lower().lstrip("#@") for part in parts))
    source.row_wins = source.aliased or context.rules is not BIGQUERY or not _is_quoted_with_dataset(this)
    return source


def _record_version(table: exp.Expr, scope: Scope) -> None:
    """Records time travel. The parser takes the `@v1` of `orders@v1` for an alias."""
    alias, context = table.args.get("alias"), scope.context
    suffix = alias.this if alias and type(alias.this) is exp.Parameter else None
    for clause in filter(None, (table.args.get("version"), table.args.get("when"), table.args.get("changes"), suffix)):
        text = clause.sql(context.rules.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE)
        decide_rows(context.derivation, as_written(text), text.lower())


def _is_quoted_with_dataset(table: exp.Expr) -> bool:
    """Whether a table's own name shares its backticks with more of the path. In BigQuery it then hides no column.

        SELECT sales FROM `shop.main.sales`    -- the column
        SELECT sales FROM shop.main.sales      -- the row

    sqlglot splits such a name, and gives each part the position of the whole.
    """
    start, end = table.meta_get("start"), table.meta_get("end")
    return start is not None and end is not None and end + 1 - start > len(f"`{table.name}`")


def _named_by_text(argument: exp.Expr, named_by: exp.Expr, scope: Scope) -> FromItem:
    text = constant_text(argument, scope.context.variables)
    return as_source(named_by, read_named(text, named_by, scope), scope, tuple(split_name(text.lower())))


def _named(column: Column, scope: Scope) -> Column:
    scope.context.derivation.named |= column.inputs
    return column


def _starts_at_a_row(parts: Sequence[exp.Expr], scope: Scope) -> bool:
    """Whether `a.b` in FROM means the array column b of an earlier FROM item a, rather than table b of schema a."""
    return any(s.aliased or s.relation.find(parts[1].name) for s in find_sources(parts[:1], scope))


def _table_taken_for_array(node: exp.Expr, scope: Scope) -> FromItem | None:
    """Returns the table that sqlglot mistook for an array on Redshift, or None if the node is really an array.

    In `FROM sales.sales JOIN sales.orders`, sqlglot reads the second table as an array column of the first.
    """
    column = node.expressions[0] if node.expressions else None
    if scope.context.rules is not REDSHIFT or type(column) is not exp.Column or not column.args.get("table"):
        return None
    parts = name_parts(column)
    if _starts_at_a_row(parts, scope):
        return None
    alias = node.args.get("alias")
    names = [part.name for part in ([*alias.find_all(exp.Identifier)] if alias else parts)]
    relation = read_table([part.name for part in parts], node, scope)
    return FromItem(relation, tuple(name.lower() for name in names), aliased=alias is not None)


def _partiql(node: exp.Expr, scope: Scope) -> list[FromItem]:
    """Resolves Redshift's `t.items AS item AT position` and `UNPIVOT t.object AS value AT key`."""
    aliased = node.this if type(node) is exp.AtIndex else node
    array = value_of(aliased.unalias(), scope)
    index = [transform("position", [array]).renamed(spelling(node.expression))] if type(node) is exp.AtIndex else []
    return [element_source(array, aliased.args.get("alias"), scope), FromItem(Relation(index))]


def _array_join(join: exp.Expr, scope: Scope) -> None:
    """Resolves ClickHouse's ARRAY JOIN. Without an alias, the element takes the array's place in the row."""
    for item in [join.this, *join.expressions]:
        array = value_of(item.unalias(), scope)
        # An empty array drops its row, so the array is a use.
        scope.context.derivation.uses |= array.inputs
        aliased = type(item) is exp.Alias
        element = element_of(array, spelling(item.args["alias"]) if aliased else array.name)
        scope.shared[element.name.lower()] = element
        if not aliased:
            scope.row = [element if slot is array else slot for slot in scope.row]
