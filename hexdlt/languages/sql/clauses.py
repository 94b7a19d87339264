"""Reads the clauses that filter, group, order and de-duplicate rows, and records them as conditions."""

from collections.abc import Sequence
from itertools import cycle

from sqlglot import exp

from hexdlt.languages.sql.dialects import Clause
from hexdlt.languages.sql.expressions import evaluate
from hexdlt.languages.sql.references import find_listed
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.windows import window_keys
from hexdlt.model.columns import Column, Slot
from hexdlt.model.findings import Code
from hexdlt.model.recipes import Effect, Step
from hexdlt.relational.computing import ordered
from hexdlt.relational.operators import names_of
from hexdlt.relational.relation import Relation

_ORDERINGS = ("order", "sort", "cluster", "distribute")
_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)


def read_clauses(select: exp.Expr, output: Relation, grouped: list[Column], scope: Scope) -> None:
    """Records WHERE and the later clauses. `grouped` holds the outputs that GROUP BY ALL stands for."""
    args = select.args
    scope.enter(Clause.WHERE)
    for key in ("prewhere", "where", "connect"):
        if args.get(key):
            scope.filter(args[key])
    if any(map(args.get, ("group", "having", "qualify", "order"))):
        # From here on, an output such as `o.amount` or `device.category` can be named by its last part, like an alias.
        scope.aliases = output.index | scope.aliases
    keys, layout = _grouping_keys(args["group"]) if args.get("group") else ([], "")
    if keys:
        scope.enter(Clause.GROUP)
        _restrict(Effect.GROUP_BY, keys, output, scope, layout)
    if grouped:
        _restrict_by_outputs(Effect.GROUP_BY, grouped, select, scope)
    if args.get("having"):
        scope.enter(Clause.HAVING)
        _having(args["having"], keys, scope)
    if scope.windowed:
        scope.windowed.parts = [scope.context.derivation.conditions.rows]
    if args.get("qualify"):
        scope.enter(Clause.QUALIFY)
        scope.filter(args["qualify"])
    for window in scope.windows.values():
        # A named window that no output uses still needs its columns to exist.
        window_keys(window, scope)
    scope.enter(Clause.ORDER)
    if distinct := args.get("distinct"):
        if on := distinct.args.get("on"):
            _restrict(Effect.DISTINCT, on.expressions or [on], output, scope, "on")
        else:
            _restrict_by_outputs(Effect.DISTINCT, output.slots, select, scope)
    _ordering(select, output, scope)


def read_ordering(node: exp.Expr, output: Relation, outer: Scope) -> Relation:
    """Reads ORDER BY and similar clauses after a set operation or bracketed query. Only `output` is in scope there."""
    if any(map(node.args.get, (*_ORDERINGS, "limit", "offset", "where"))):
        scope = outer.child()
        scope.add(FromItem(output))
        # Some databases accept a qualifier from the first branch: `SELECT t.a FROM t UNION ... ORDER BY t.a`.
        qualifiers = {column.table.lower() for column in (node.args.get("order") or exp.Null()).find_all(exp.Column)}
        scope.shared = dict(output.index)
        scope.sources += [FromItem(output, (qualifier,)) for qualifier in sorted(qualifiers - {""})]
        if node.args.get("where"):
            scope.filter(node.args["where"])
        _ordering(node, output, scope)
    return output


def _ordering(node: exp.Expr, output: Relation, scope: Scope) -> None:
    args = node.args
    for key in _ORDERINGS:
        if (clause := args.get(key)) and (items := clause.expressions):
            keys = [item.this if type(item) is exp.Ordered else item for item in items]
            _restrict(Effect.SORT, keys, output, scope, key)
    if args.get("limit") or args.get("offset"):
        _limit([clause for key in ("limit", "offset") if (clause := args.get(key))], output, scope)


def _limit(clauses: list[exp.Expr], output: Relation, scope: Scope) -> None:
    context = scope.context
    words, slots, lines = [], [], []
    for clause in clauses:
        count = clause.args.get("expression") or clause.args.get("count") or exp.Literal.number(1)
        is_plain = type(count) is exp.Literal
        text = count.name if is_plain else context.clause([count]).text
        options = clause.args.get("limit_options")
        flags = [key.replace("_", " ").upper() for key in ("percent", "with_ties") if options and options.args.get(key)]
        # ClickHouse's LIMIT n BY keys.
        keys = _keys(clause.expressions, output, scope, outputs_first=True)
        words += ["OFFSET"] * (type(clause) is exp.Offset) + [text, *flags] + [f"BY {names_of(keys)}"] * bool(keys)
        slots += [*keys, *([evaluate(count, scope)] if not is_plain and count.find(exp.Query) else [])]
        lines.append(context.line(count))
    text = " ".join(words)
    step = Step(text, context.derivation.file, lines[0] or context.derivation.line)
    context.derivation.restrict(Effect.LIMIT, step, slots, "".join(text.lower().split()) if not slots else words[0])


def _grouping_keys(group: exp.Expr) -> tuple[list[exp.Expr], str]:
    """Returns the keys of GROUP BY in order, and how any ROLLUP, CUBE or GROUPING SETS lays them out."""
    keys: list[exp.Expr] = []
    layout: list[str] = []
    pending = list(group.iter_expressions(reverse=True))
    while pending:
        key = pending.pop()
        if type(key) in _GROUPINGS:
            pending += key.iter_expressions(reverse=True)
            # An empty ROLLUP is that of `a, b WITH ROLLUP`, which covers the keys from the first.
            is_suffix = type(key) in (exp.Rollup, exp.Cube) and not key.expressions
            layout += [f"{key.key} {0 if is_suffix else len(keys)}"] * (type(key) is not exp.Paren)
        else:
            keys.append(key)
    return keys, " ".join(layout)


def _having(condition: exp.Expr, keys: list[exp.Expr], scope: Scope) -> None:
    """Records the uses in HAVING, where an alias may hide a column of the same name, but not a grouping key."""
    aliases = scope.aliases
    if scope.aliases_win and not scope.context.rules.global_aliases:
        hidden = {key.name.lower() for key in keys if type(key) is exp.Column and _is_sole_column(key.name, scope)}
        scope.aliases = {name: column for name, column in aliases.items() if name not in hidden}
    scope.filter(condition)
    scope.aliases = aliases


def _is_sole_column(name: str, scope: Scope) -> bool:
    return sum(name.lower() in source.index for source in scope.sources) == 1


def _restrict(how: Effect, written: Sequence[exp.Expr], output: Relation, scope: Scope, setting: str) -> None:
    """Records a list of keys as a condition. Keys that are given by position are shown by name."""
    keys = _keys(written, output, scope, outputs_first=how is not Effect.GROUP_BY)
    step = scope.context.clause(written).step()
    if setting == "on" or any(type(key) is exp.Literal or type(key) is exp.Var for key in written):
        descending = [" DESC" * bool(key.parent and key.parent.args.get("desc")) for key in written]
        texts = map(str.__add__, (names_of([key]) for key in keys), descending + [""] * len(keys))
        step = step._replace(text=", ".join(texts) or step.text)
    if how is Effect.SORT:
        # `ORDER BY ALL` is one item for all keys.
        items = [(key.parent or key).args for key in written]
        keys = [
            ordered(key, bool(item.get("desc")), bool(item.get("nulls_first"))) if isinstance(key, Column) else key
            for key, item in zip(keys, cycle(items))
        ]
    scope.context.derivation.restrict(how, step, keys, *[setting] * bool(setting))


def _restrict_by_outputs(how: Effect, slots: Sequence[Slot], select: exp.Expr, scope: Scope) -> None:
    derivation = scope.context.derivation
    line = scope.context.line(next(iter(select.expressions), select)) or derivation.line
    derivation.restrict(how, Step(names_of(slots), derivation.file, line), slots)


def _keys(keys: Sequence[exp.Expr], output: Relation, scope: Scope, outputs_first: bool) -> list[Slot]:
    """Resolves keys. With `outputs_first`, a bare name means an output column before a source's column."""
    slots: list[Slot] = []
    for written in keys:
        key = written.this if type(written) is exp.Paren else written
        kind = type(key)
        bare = key.args["this"] if kind is exp.Column and not key.args.get("table") else None
        if kind is exp.Literal and key.is_int:
            slots += _at_position(int(key.name), key, output, scope)
        elif outputs_first and type(bare) is exp.Identifier and (column := output.find(bare.name)) is not None:
            slots.append(column)
        elif (kind is exp.Var or _is_keyword(bare, scope)) and key.name.upper() == "ALL":
            slots += output.slots
        else:
            slots.append(scope.context.value(key, scope))
    return slots


def _is_keyword(bare: exp.Expr | None, scope: Scope) -> bool:
    return type(bare) is exp.Identifier and bare.name.upper() == "ALL" and find_listed(bare, scope) is None


def _at_position(number: int, node: exp.Expr, output: Relation, scope: Scope) -> list[Column]:
    leading = output.leading()
    if number and not 0 < number <= len(leading):
        message = f"No output is known to stand at position {number}. Name the column."
        scope.context.report(Code.UNKNOWN_COLUMN, message, node)
    return leading[number - 1 : number] if number > 0 else []
