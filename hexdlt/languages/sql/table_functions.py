"""Resolves table functions: calls that stand in a FROM clause in place of a table."""

from collections.abc import Iterable

from sqlglot import exp

from hexdlt.languages.sql.aliasing import alias_columns, as_source, declared
from hexdlt.languages.sql.constants import call_name, constant_text
from hexdlt.languages.sql.databricks_syntax import CHANGE_FEED_COLUMNS, CURRENT_SNAPSHOT, LAST_SNAPSHOT
from hexdlt.languages.sql.dialects import CLICKHOUSE, POSTGRES, REDSHIFT
from hexdlt.languages.sql.dictionaries import read_dictionary
from hexdlt.languages.sql.generators import NAMED_BY_ALIAS, fixed_columns, generated_by
from hexdlt.languages.sql.read_options import record_options
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.storage import read_by_function, read_storage
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import has_placeholder
from hexdlt.model.recipes import Effect
from hexdlt.relational.computing import constant, mixed, transform, written_each
from hexdlt.relational.relation import OPAQUE, Relation

_FROM_ARGUMENTS_ALONE = frozenset(
    "json_to_record json_to_recordset jsonb_to_record jsonb_to_recordset json_populate_record "
    "json_populate_recordset jsonb_populate_record jsonb_populate_recordset nodes".split()
)
_NAME_OTHER_SERVERS = frozenset({"openquery", "openrowset", "remote", "remotesecure", "cluster", "clusterallreplicas"})


def read_named(text: str, node: exp.Expr, scope: Scope) -> Relation:
    """Reads the table whose name is given as text, as in `IDENTIFIER('a.b')`."""
    return read_table(split_name(text), node, scope) if text.strip(". ") else OPAQUE


def read_table(parts: list[str], node: exp.Expr, scope: Scope) -> Relation:
    context = scope.context
    # Inside a recursive CTE, DuckDB's `recurring.name` means all the rows that the CTE has produced so far.
    if parts[:-1] in ([], ["recurring"]) and (cte := scope.cte(parts[-1])) is not None:
        return cte
    if has_placeholder(dotted := ".".join(parts)):
        context.report_placeholder(dotted, node)
        return OPAQUE
    return context.world.table(parts, context.derivation, context.line(node))


def function_source(call: exp.Expr, named_by: exp.Expr, scope: Scope) -> FromItem:
    """Resolves a table function. `named_by` is the node with the alias: the table or LATERAL around the call."""
    function = call.expression if type(call) is exp.Dot else call.this if type(call) is exp.Window else call
    name = call_name(function) or function.key
    relation = _rows(name, call, function, named_by, scope)
    names = alias_columns(named_by)
    alias = named_by.args.get("alias")
    if name in NAMED_BY_ALIAS and scope.context.rules in (POSTGRES, REDSHIFT) and alias is not None and alias.this:
        relation = Relation([relation.columns[0].renamed(spelling(alias.this))])
    if named_by.args.get("ordinality"):
        relation = Relation([*relation.slots, mixed("ordinality", relation.slots).renamed("ordinality")])
    if names and not relation.complete and all(wildcard.inputs for wildcard in relation.wildcards):
        # The alias's column list tells how many columns there are, which the function alone did not.
        known = relation.leading()[: len(names)]
        rest = [mixed(f"output {at}", relation.slots) for at in range(len(known), len(names))]
        relation = Relation([*known, *rest])
    source = as_source(named_by, relation, scope, (name,))
    if len(source.relation.slots) == 1 and source.relation.complete and scope.context.rules is POSTGRES:
        source.value = source.relation.columns[0].renamed(source.name or name)
    return source


def _rows(name: str, call: exp.Expr, function: exp.Expr, named_by: exp.Expr, scope: Scope) -> Relation:
    context = scope.context
    arguments = function.expressions if type(function) is exp.Anonymous else list(function.iter_expressions())
    if isinstance(function, exp.JSONTable | exp.XMLTable | exp.OpenJSON):
        return Relation(written_each(_declared_in_call(function, scope).slots, context.item(function)))
    if context.rules is CLICKHOUSE and _calls_view(function, named_by):
        return _view_with_parameters(function, named_by, scope)
    if call is function and not named_by.args.get("db"):
        if (stored := read_by_function(name, arguments, call, scope)) is not None:
            return stored
        if (generated := generated_by(call, scope)) is not None:
            return generated
        if (columns := fixed_columns(name, arguments, context.rules)) is not None:
            return Relation(_outputs(columns, context.value(call, scope)))
        if name in ("table_changes", "query_table") and arguments:
            table = read_named(constant_text(arguments[0], context.variables), call, scope)
            bounds = zip(("startingVersion", "endingVersion"), arguments[1:], strict=False)
            record_options(context.derivation, {key: one.name or one.sql(comments=False) for key, one in bounds})
            added = CHANGE_FEED_COLUMNS if name == "table_changes" else {}
            return Relation([*table.slots, *map(Column, added, added.values())])
        if name == "dictionary" and context.rules is CLICKHOUSE and len(arguments) == 1:
            return read_dictionary(arguments[0], scope)
        if name in (CURRENT_SNAPSHOT, LAST_SNAPSHOT):
            return scope.cte(name) or OPAQUE
        if name == "view" and len(arguments) == 1 and isinstance(arguments[0], exp.Query):
            return context.query(arguments[0], scope.enclosing())
        if name == "directory" and arguments:
            return read_storage(Kind.PATH, [arguments[0].name], call, scope)
    return _opaque_rows(name, call, named_by, scope)


def _calls_view(function: exp.Expr, named_by: exp.Expr) -> bool:
    """Whether a ClickHouse call is `view(name = value, ...)`. Its own table functions are in no database."""
    if type(function) is not exp.Anonymous:
        return False
    are_named = all(type(one) is exp.EQ and type(one.this) is exp.Column for one in function.expressions)
    return are_named and bool(function.expressions or named_by.args.get("db"))


def _view_with_parameters(call: exp.Expr, named_by: exp.Expr, scope: Scope) -> Relation:
    context = scope.context
    if parameters := call.expressions:
        values = [context.evaluate(one.expression, scope) for one in parameters]
        names = (one.this.name.lower() for one in parameters)
        context.derivation.restrict(Effect.FILTER, context.clause(parameters).step(), values, *names)
    return read_table(list(filter(None, (named_by.text("db"), call.name))), call, scope)


def _outputs(names: Iterable[str], call: Column) -> list[Column]:
    return [transform(f"output {name.lower()}", [call]).renamed(name) for name in names]


def _opaque_rows(name: str, call: exp.Expr, named_by: exp.Expr, scope: Scope) -> Relation:
    value = Column("") if name in _NAME_OTHER_SERVERS else scope.context.value(call, scope)
    if name not in _FROM_ARGUMENTS_ALONE:
        message = f"What the table function {name} reads and returns is not known. Read its tables directly."
        scope.context.report(Code.UNKNOWN_COLUMNS, message, call)
    if call.find(exp.Query, exp.Table):
        # The function is given whole rows, and nothing says which input column feeds which output.
        value = Column("")
    if names := alias_columns(named_by):
        return Relation(_outputs(map(str, range(len(names) - bool(named_by.args.get("ordinality")))), value))
    return Relation([Wildcard.fed_by(transform("output", [value]))])


def _declared_in_call(function: exp.Expr, scope: Scope) -> Relation:
    """Returns the columns that a call to JSON_TABLE, XMLTABLE or OPENJSON declares among its own arguments."""
    documents = [function.this, function.args.get("path"), *(function.args.get("passing") or ())]
    value = transform(function.key, [scope.context.evaluate(part, scope) for part in documents if part])
    definitions = [
        part
        for part in function.dfs(prune=lambda node: type(node) is exp.DataType)
        if isinstance(part, exp.JSONColumnDef | exp.ColumnDef | exp.OpenJSONColumnDef) and part.this
    ]
    if not definitions:
        return Relation(_outputs(("key", "value", "type"), value))
    columns = (transform("output", [value, constant(one.text("path") or one.name.lower())]) for one in definitions)
    return Relation([declared(one, column, scope) for one, column in zip(definitions, columns, strict=True)])
