"""Finds the column that a name refers to."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from hexdlt.languages.sql.known_functions import is_aggregate
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.type_names import field_of, is_struct, struct_of
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import MARK, has_placeholder, is_bound_value
from hexdlt.model.terms import lacks_member
from hexdlt.relational.computing import mixed, struct, untraced
from hexdlt.relational.relation import Relation

_QUALIFIERS = ("catalog", "db", "table")
_QUALIFIED = "qualifiers by name"
_AGGREGATED = "is within an aggregate"


def spelling(identifier: exp.Expr) -> str:
    """Returns an identifier as an output column spells it: in lower case unless it is quoted."""
    name = identifier.name
    return name if identifier.args.get("quoted") or type(identifier) is exp.Literal else name.lower()


def name_parts(node: exp.Expr) -> list[exp.Expr]:
    args = node.args
    return [args[key] for key in _QUALIFIERS if args.get(key)] + [args["this"]]


def resolve(node: exp.Expr, scope: Scope) -> Column:
    """Returns the column that a reference means. An unresolved name gives a finding and a column with no inputs."""
    args = node.args
    identifier, qualifier = args["this"], args.get("table")
    if type(identifier) is exp.Identifier and not (scope.bound or scope.aliases_win or args.get("db")):
        # Fast path: nearly every name is a known column of exactly one source in the same scope.
        name = identifier.args["this"]
        key = name.lower()
        owner = qualifier.name.lower() if qualifier is not None else None
        holder = None
        for source in scope.sources:
            if source.name == key and owner is None:
                break
            if key in source.index and (owner is None or source.name == owner):
                if holder is not None:
                    break
                holder = source
        else:
            if holder is not None and (owner or key not in scope.shared):
                column = holder.index[key]
                return column if column.name == name else holder.relation.find(name) or column
    if qualifier:
        return resolve_parts(name_parts(node), scope)
    if type(identifier) is not exp.Identifier:
        return by_position(identifier, scope, None)
    return _unqualified(identifier, scope, required=True) or untraced(spelling(identifier))


def resolve_parts(parts: Sequence[exp.Expr], scope: Scope, *, field_access: bool = False) -> Column:
    """Resolves a dotted name: a qualified column (`t.a`), a struct's field (`a.b`), or both (`t.a.b`).

    Args:
        parts: The name's identifiers, in order.
        scope: The scope in which the name appears.
        field_access: Whether the syntax, such as `(a).b`, allows a struct's field whatever the dialect.
    """
    if len(parts) == 1:
        return _unqualified(parts[0], scope, required=True) or untraced(spelling(parts[0]))
    keys = [part.name.lower() for part in parts]
    context = scope.context
    dotted = ".".join(keys)
    if MARK in dotted and has_placeholder(dotted):
        context.report_placeholder(dotted, parts[0])
        return untraced(keys[-1])
    if keys[0] in scope.bound:
        return _fields_of(scope.bound[keys[0]], parts[1:], scope)
    lacking = None
    for count, sources in _qualified_sources(keys[:-1], scope):
        if type(parts[count]) is exp.Parameter:
            return by_position(parts[count], scope, sources[0].relation)
        if (column := _in_sources(parts[count:], sources, scope)) is not None:
            return column
        lacking = lacking or (".".join(keys[:count]), parts[count].name)
    if (
        column := _struct_field(parts, scope, lacking is None and (field_access or context.rules.struct_access))
    ) is not None:
        return column
    if lacking:
        _report_missing(f"{lacking[0]} has no column {lacking[1]}", parts[0], scope, lacking[1])
    elif keys[-1] not in ("nextval", "currval"):
        lacks = dotted if all(source.relation.complete for source in scope.sources) else None
        _report_missing(f"Nothing in this query is called {keys[0]}, so {dotted} has no source", parts[0], scope, lacks)
    return untraced(spelling(parts[-1]))


def find_listed(identifier: exp.Expr, scope: Scope) -> Column | None:
    """Returns the column of that name if it is known to exist. Never assumes one from a wildcard, or reports a miss."""
    return _unqualified(identifier, scope, required=False)


def find_sources(parts: Sequence[exp.Expr], scope: Scope) -> list[FromItem]:
    """Returns the FROM items that the whole of `parts` names, such as the `t` of `t.*`."""
    keys = [part.name.lower() for part in parts]
    return next((sources for count, sources in _qualified_sources(keys, scope) if count == len(keys)), [])


def by_position(node: exp.Expr, scope: Scope, relation: Relation | None) -> Column:
    """Resolves a reference by position, such as `$2` or `#2`, in `relation` or else in the scope's row."""
    number = node.name
    if not number.isdigit():
        return Column(number.lower())
    relation = relation or Relation(scope.row)
    columns = relation.leading()
    if 0 < int(number) <= len(columns):
        return columns[int(number) - 1]
    if len(relation.wildcards) == 1 and all(n.startswith("path:") for n in relation.wildcards[0].nodes) and not columns:
        # The columns of a staged file have no names other than `$1`, `$2` and so on.
        return relation.wildcards[0].column(f"${number}")
    _report_missing(f"No column is known to stand at position {number}", node, scope)
    return Column(f"${number}")


def whole_row(name: str, relation: Relation, scope: Scope, node: exp.Expr) -> Column:
    """Returns one column that is fed by all columns of `relation`, for a row or subquery that is used as a value."""
    if any(not wildcard.inputs for wildcard in relation.wildcards):
        message = "Takes all columns of something whose columns are not all known. Name them, or add it to the catalog."
        scope.context.report(Code.UNKNOWN_COLUMNS, message, node)
    columns = relation.columns
    row = struct(columns, None, struct_of(columns)) if relation.complete else mixed("row", relation.slots)
    return row.renamed(name)


def _unqualified(identifier: exp.Expr, scope: Scope, required: bool) -> Column | None:
    """Resolves a bare name, from the innermost scope outwards. Unless `required`, only known columns count."""
    name: str = identifier.args["this"]
    key = name.lower()
    rules = scope.context.rules
    # The wildcards, in the scopes searched so far, that could hold the name.
    maybe: list[Wildcard] = []
    level: Scope | None = scope
    while level is not None:
        if key in level.bound:
            return level.bound[key]
        if level.is_fallback and maybe:
            level = level.parent
            continue
        found = _alias(key, level, scope) if level.aliases_win else None
        if found is None:
            found = level.shared.get(key)
        if found is None:
            row_source = None
            for source in level.sources:
                relation = source.relation
                if source.name == key and (source.value or rules.row_values):
                    row_source = source
                if key in source.index:
                    if found is None:
                        found = relation.find(name)
                    elif not rules.leftmost_wins and row_source is None:
                        output = level.aliases.get(key) if level.aliases_visible else None
                        return output or _ambiguous(identifier, scope, required)
            if row_source and _means_row(row_source, found, scope):
                found = row_source.value or whole_row(key, row_source.relation, scope, identifier)
        if found is None and level.aliases_visible and key not in level.inferred:
            found = _alias(key, level, scope)
        if found is not None:
            is_variable = level.parent is None
            return _ambiguous(identifier, scope, required) if maybe and not is_variable else found
        if open_sources := [source for source in level.sources if source.relation.holders(key)]:
            sources = [source for source in open_sources if not source.needs_qualifier] or open_sources
            held = [wildcard for source in sources for wildcard in source.relation.holders(key)]
            is_contested = required and len(held) > 1 and not rules.leftmost_wins
            maybe += (is_contested and _shown_to_hold(identifier, sources, scope)) or held
        is_own = maybe and level.parent is not None and _is_own_output(identifier, scope)
        level = scope.root() if is_own else level.parent
    return _unlisted(identifier, list(dict.fromkeys(maybe)), scope) if required else None


def _shown_to_hold(identifier: exp.Expr, sources: Sequence[FromItem], scope: Scope) -> list[Wildcard]:
    """Returns the wildcards from which the statement reads this name elsewhere, which proves that they hold it.

        SELECT grade FROM pilots p JOIN shifts s USING (id) WHERE p.grade > 2

    If `shifts` had a `grade` too, the database would refuse the bare name. So it is that of `pilots`.
    """
    name, named = spelling(identifier), scope.context.derivation.named
    select = identifier.parent_select
    qualifiers = _qualifiers_by_name(select).get(name.lower(), ()) if select else ()
    shown = []
    for source in sources:
        holders = source.relation.holders(name)
        if len(holders) == 1 and source.name in qualifiers:
            shown += holders
        else:
            shown += [one for one in holders if one.nodes and one.column(name).inputs <= named]
    return shown


def _qualifiers_by_name(select: exp.Select) -> dict[str, set[str]]:
    """Returns the qualifiers that a SELECT writes before each column's name, unless a subquery defines them anew."""
    if _QUALIFIED not in select.meta:
        found = select.meta[_QUALIFIED] = {}
        nodes = list(select.dfs(prune=lambda node: type(node) is exp.Lambda))
        items = [node for node in nodes if isinstance(node, exp.Table | exp.TableAlias)]
        inner = {item.name.lower() for item in items if item.parent_select is not select}
        schemas = {(item.db.lower(), item.name.lower()) for item in items if type(item) is exp.Table}
        for node in nodes:
            if type(node) is exp.Column and (table := node.table.lower()):
                is_ours = node.parent_select is select or table not in inner
                # In `a.b.c`, b is a table only if a is its schema. Otherwise it is a struct of the table a.
                if is_ours and (not node.db or (node.db.lower(), table) in schemas):
                    found.setdefault(node.name.lower(), set()).add(table)
    qualifiers: dict[str, set[str]] = select.meta[_QUALIFIED]
    return qualifiers


def _is_own_output(identifier: exp.Expr, scope: Scope) -> bool:
    """Whether a name in a subquery's select list must be the subquery's own column, and not the outer query's.

    `(SELECT MAX(x) FROM t)` and `IN (SELECT lower(x) FROM t)` would be pointless if x were the outer query's.
    """
    item = scope.projecting
    if item is None:
        return _picks_an_element(identifier)
    return _is_aggregated(identifier, item) or _names_only_one(item)


def _is_aggregated(identifier: exp.Expr, item: exp.Expr) -> bool:
    """Whether an aggregate of the item holds the name. Nodes keep the answer, as a sum of 5,000 is 5,000 deep."""
    path, answer, node = [], None, identifier.parent
    while answer is None and node is not None and node is not item.parent:
        path.append(node)
        answer, node = is_aggregate(node) or node.meta_get(_AGGREGATED), node.parent
    for node in path[1:]:
        node.meta[_AGGREGATED] = bool(answer)
    return bool(answer)


def _picks_an_element(identifier: exp.Expr) -> bool:
    """Whether a name is all that the WHERE of a subquery over one array tests, and so must be a field of the array.

    In `(SELECT value FROM UNNEST(params) WHERE key = 'page')`, a key of the outer query would pick no element.
    """
    where = identifier.find_ancestor(exp.Where, exp.Select)
    select = where.parent if type(where) is exp.Where else None
    source = select.args.get("from_") if select and not select.args.get("joins") else None
    return bool(where and source and type(source.this) is exp.Unnest and _names_only_one(where))


def _names_only_one(node: exp.Expr) -> bool:
    """Whether an expression reads one column, or several fields of one struct."""
    starts = (name_parts(column)[0].name.lower() for column in node.find_all(exp.Column))
    first = next(starts, None)
    return first is not None and all(start == first for start in starts)


def _means_row(source: FromItem, column: Column | None, scope: Scope) -> bool:
    if scope.context.rules.row_values_win and source.row_wins and (source.aliased or source.relation.complete):
        return True
    # If the table's columns are unknown, the first `status` in `SELECT status FROM status` is taken to be a column.
    return column is None and (source.aliased or source.relation.complete)


def _alias(key: str, level: Scope, scope: Scope) -> Column | None:
    if key in level.alias_definitions:
        # The definition is removed while it is resolved, so that in `x + 1 AS x` the inner x is the column.
        definition = level.alias_definitions.pop(key)
        column = scope.context.value(definition, level if level.sources else scope).renamed(key)
        if level.sources or level is scope:
            level.aliases[key] = column
        else:
            level.alias_definitions[key] = definition
        return column
    return level.aliases.get(key)


def _unlisted(identifier: exp.Expr, maybe: list[Wildcard], scope: Scope) -> Column | None:
    """Resolves a name that is not a known column: a placeholder, a pseudo-column, or a column of a wildcard."""
    name = spelling(identifier)
    if MARK in name and has_placeholder(name):
        if not is_bound_value(name):
            scope.context.report_placeholder(name, identifier)
        return None
    if name.lower() in scope.context.rules.pseudo_columns and (
        name.startswith(("$", "_")) or not identifier.args.get("quoted")
    ):
        of_file = len(maybe) == 1 and "metadata" in name and any(node.startswith("path:") for node in maybe[0].nodes)
        return maybe[0].column(name) if of_file else None
    if len(maybe) == 1:
        scope.inferred.add(name.lower())
        return maybe[0].column(name)
    if maybe:
        return _ambiguous(identifier, scope, required=True)
    # With no FROM, a name is as likely a variable that other code declares.
    _report_missing(f"No input has a column {name}", identifier, scope, name if _has_sources(scope) else None)
    return None


def _ambiguous(identifier: exp.Expr, scope: Scope, required: bool) -> Column | None:
    if not required:
        return None
    name = spelling(identifier)
    message = f"Column {name} could come from several inputs. Qualify it, or add their tables to the catalog."
    scope.context.report(Code.UNKNOWN_COLUMN, message, identifier)
    return untraced(name)


def _qualified_sources(keys: list[str], scope: Scope) -> Iterator[tuple[int, list[FromItem]]]:
    """Yields (n, the FROM items that the first n keys name), nearest scope first, and then longest name first."""
    level: Scope | None = scope
    while level is not None:
        if len(keys) == 1:
            if sources := [source for source in level.sources if source.name == keys[0]]:
                yield 1, sources
        else:
            for count in range(len(keys), 0, -1):
                if sources := [s for s in level.sources if list(s.path[-count:]) == keys[:count]]:
                    yield count, sources
            for count in range(2, len(keys) + 1):
                # `sales.orders.amount` may spell out more of the name than `FROM orders` did.
                if sources := [
                    s for s in level.sources if not s.aliased and list(s.path) == keys[1:count][-len(s.path) :]
                ]:
                    yield count, sources
        level = level.parent


def _in_sources(parts: Sequence[exp.Expr], sources: list[FromItem], scope: Scope) -> Column | None:
    name = parts[0].name
    found = [column for source in sources if (column := source.relation.find(name)) is not None]
    if not found and len(parts) > 1 and (nested := _dotted_column(parts, sources)) is not None:
        return nested
    if not found:
        maybe = list(dict.fromkeys(wildcard for source in sources for wildcard in source.relation.holders(name)))
        if maybe or name.lower() in scope.context.rules.pseudo_columns:
            pseudo = name.lower() in scope.context.rules.pseudo_columns and name.startswith(("_", "$"))
            certain = len(maybe) == 1 and not pseudo
            column = maybe[0].column(spelling(parts[0])) if certain else _unlisted(parts[0], maybe, scope)
            found = [column or untraced(spelling(parts[0]))]
        elif sources[0].value is not None and not is_struct(sources[0].value):
            return _fields_of(sources[0].value, parts, scope)
        else:
            return None
    if len(found) > 1:
        return _ambiguous(parts[0], scope, required=True)
    return _fields_of(found[0], parts[1:], scope) if len(parts) > 1 else found[0]


def _dotted_column(parts: Sequence[exp.Expr], sources: Sequence[FromItem]) -> Column | None:
    """Finds a column whose own name holds dots. ClickHouse lists the fields of a nested column that way, as `a.b`."""
    dotted = ".".join(part.name for part in parts)
    return next((column for source in sources if (column := source.relation.find(dotted))), None)


def _struct_field(parts: Sequence[exp.Expr], scope: Scope, may_assume: bool) -> Column | None:
    if type(parts[0]) is not exp.Identifier:
        return None
    if scope.context.rules.global_aliases and (nested := _dotted_column(parts, scope.sources)) is not None:
        return nested
    holder = find_listed(parts[0], scope)
    if holder is None and may_assume:
        holder = _unqualified(parts[0], scope, required=True) or Column("")
    return _fields_of(holder, parts[1:], scope) if holder is not None else None


def _fields_of(column: Column, fields: Sequence[exp.Expr], scope: Scope) -> Column:
    for field in fields:
        if lacks_member(column.term, field.name):
            _report_missing(f"The struct {column.name} has no field {field.name}", field, scope)
        column = field_of(column, field.name)
    return column.renamed(spelling(fields[-1]))


def _report_missing(what: str, node: exp.Expr, scope: Scope, lacks: str | None = None) -> None:
    scope.context.report(Code.UNKNOWN_COLUMN, f"{what}. Check the name, or update the catalog.", node, lacks)


def _has_sources(scope: Scope | None) -> bool:
    while scope is not None and not scope.sources:
        scope = scope.parent
    return scope is not None
