"""Reads the clauses that filter, group, order and de-duplicate rows, and records their columns as uses."""

from collections.abc import Iterable

from sqlglot import exp

from hexdlt.languages.sql.dialects import Clause
from hexdlt.languages.sql.references import find_listed
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code
from hexdlt.relational.relation import Relation

_ORDERINGS = ("order", "sort", "cluster", "distribute")
_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)


def read_clauses(select: exp.Expr, output: Relation, grouped: list[Column], scope: Scope) -> None:
    """Records the uses in WHERE and the later clauses. `grouped` holds the outputs that GROUP BY ALL stands for."""
    args = select.args
    uses = scope.context.derivation.uses
    scope.enter(Clause.WHERE)
    for key in ("prewhere", "where", "connect"):
        if args.get(key):
            scope.use(args[key])
    if any(args.get(key) for key in ("group", "having", "qualify", "order")):
        # From here on, an output such as `o.amount` or `device.category` can be named by its last part, like an alias.
        scope.aliases = output.index | scope.aliases
    keys = _grouping_keys(args["group"]) if args.get("group") else []
    if keys:
        scope.enter(Clause.GROUP)
        _use_keys(keys, output, scope, outputs_first=False)
    uses.update(*[column.inputs for column in grouped])
    if args.get("having"):
        scope.enter(Clause.HAVING)
        _having(args["having"], keys, scope)
    if args.get("qualify"):
        scope.enter(Clause.QUALIFY)
        scope.use(args["qualify"])
    for window in scope.windows.values():
        # A named window that no output uses still needs its columns to exist.
        scope.context.inputs(window, scope)
    scope.enter(Clause.ORDER)
    if distinct := args.get("distinct"):
        if on := distinct.args.get("on"):
            _use_keys(on.expressions or [on], output, scope, outputs_first=True)
        else:
            uses |= output.all_inputs()
    _ordering(select, output, scope)


def read_ordering(node: exp.Expr, output: Relation, outer: Scope) -> Relation:
    """Reads ORDER BY and similar clauses after a set operation or bracketed query. Only `output` is in scope there."""
    if any(node.args.get(key) for key in (*_ORDERINGS, "limit", "offset", "where")):
        scope = outer.child()
        scope.add(FromItem(output))
        # Some databases accept a qualifier from the first branch: `SELECT t.a FROM t UNION ... ORDER BY t.a`.
        qualifiers = {column.table.lower() for column in (node.args.get("order") or exp.Null()).find_all(exp.Column)}
        scope.shared = dict(output.index)
        scope.sources += [FromItem(output, (qualifier,)) for qualifier in sorted(qualifiers - {""})]
        if node.args.get("where"):
            scope.use(node.args["where"])
        _ordering(node, output, scope)
    return output


def _ordering(node: exp.Expr, output: Relation, scope: Scope) -> None:
    args = node.args
    for key in _ORDERINGS:
        if clause := args.get(key):
            items = clause.expressions
            _use_keys((item.this if type(item) is exp.Ordered else item for item in items), output, scope, True)
    for key in ("limit", "offset"):
        if clause := args.get(key):
            # ClickHouse's LIMIT n BY keys.
            _use_keys(clause.expressions, output, scope, outputs_first=True)
            if (count := clause.args.get("expression")) and count.find(exp.Query):
                scope.use(count)


def _grouping_keys(group: exp.Expr) -> list[exp.Expr]:
    keys = []
    pending = list(group.iter_expressions())
    while pending:
        key = pending.pop()
        if type(key) in _GROUPINGS:
            pending += key.iter_expressions()
        else:
            keys.append(key)
    return keys


def _having(condition: exp.Expr, keys: list[exp.Expr], scope: Scope) -> None:
    """Records the uses in HAVING, where an alias may hide a column of the same name, but not a grouping key."""
    aliases = scope.aliases
    if scope.aliases_win and not scope.context.rules.global_aliases:
        hidden = {key.name.lower() for key in keys if type(key) is exp.Column and _is_sole_column(key.name, scope)}
        scope.aliases = {name: column for name, column in aliases.items() if name not in hidden}
    scope.use(condition)
    scope.aliases = aliases


def _is_sole_column(name: str, scope: Scope) -> bool:
    return sum(name.lower() in source.index for source in scope.sources) == 1


def _use_keys(keys: Iterable[exp.Expr], output: Relation, scope: Scope, outputs_first: bool) -> None:
    """Records keys as uses. With `outputs_first`, a bare name means an output column before a source's column."""
    uses = scope.context.derivation.uses
    for written in keys:
        key = written.this if type(written) is exp.Paren else written
        kind = type(key)
        bare = key.args["this"] if kind is exp.Column and not key.args.get("table") else None
        if kind is exp.Literal and key.is_int:
            _use_position(int(key.name), key, output, scope)
        elif outputs_first and type(bare) is exp.Identifier and (column := output.find(bare.name)) is not None:
            uses |= column.inputs
        elif (kind is exp.Var or _is_keyword(bare, scope)) and key.name.upper() == "ALL":
            uses |= output.all_inputs()
        else:
            scope.use(key)


def _is_keyword(bare: exp.Expr | None, scope: Scope) -> bool:
    return type(bare) is exp.Identifier and bare.name.upper() == "ALL" and find_listed(bare, scope) is None


def _use_position(number: int, node: exp.Expr, output: Relation, scope: Scope) -> None:
    leading = output.leading()
    if 0 < number <= len(leading):
        scope.context.derivation.uses |= leading[number - 1].inputs
    elif number:
        message = f"No output is known to stand at position {number}. Name the column."
        scope.context.report(Code.UNKNOWN_COLUMN, message, node)
