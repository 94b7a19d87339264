"""Expands `*`, `t.*`, struct stars and `COLUMNS(...)`, with their modifiers."""

import re
from collections.abc import Callable, Sequence

import re2
from sqlglot import exp

from hexdlt.languages.regex import compile_pattern
from hexdlt.languages.sql.constants import call_name
from hexdlt.languages.sql.references import find_sources, name_parts, resolve_parts, spelling
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.type_names import is_struct, shape_of_column
from hexdlt.model.columns import ITS_NAME, Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.computing import field
from hexdlt.relational.relation import Relation, holders, without_columns

NameTest = Callable[[str], object]

_PATTERN_TESTS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob, exp.RegexpLike, exp.RegexpFullMatch)


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    return (
        kind is exp.Star
        or (kind is exp.Column and type(node.args["this"]) is exp.Star)
        or (kind is exp.Dot and type(node.args["expression"]) is exp.Star)
    )


def is_filtered_star(node: exp.Expr) -> bool:
    """Whether the node is a star filtered by column name, like DuckDB's `* LIKE 'a%'`."""
    test = node.this if type(node) is exp.Not else node
    return type(test) in _PATTERN_TESTS and is_star(test.this)


def expand_star(node: exp.Expr, scope: Scope) -> Sequence[Slot]:
    if type(node) is exp.Star:
        return _modified(scope.row, node, scope)
    if type(node) is exp.Column:
        return _modified(_members(name_parts(node)[:-1], scope), node.this, scope)
    owner = node.this.unnest() if type(node.this) is exp.Paren else node.this
    if type(owner) is exp.Column:
        return _modified(_members(name_parts(owner), scope), node.expression, scope)
    return _modified(fields_of(scope.context.value(owner, scope)), node.expression, scope)


def expand_filtered_star(node: exp.Expr, scope: Scope) -> Sequence[Slot]:
    test = node.this if type(node) is exp.Not else node
    return _matching(expand_star(test.this, scope), _name_test(node), node, scope)


def expand_columns(node: exp.Expr, scope: Scope) -> Sequence[Slot]:
    selector = node.this
    if is_star(selector):
        return expand_star(selector, scope)
    if is_filtered_star(selector):
        return expand_filtered_star(selector, scope)
    if selector.is_string:
        return _matching(scope.row, _regex(selector.name), node, scope)
    if type(selector) is exp.Lambda:
        return _matching(scope.row, _name_test(selector.this), node, scope)
    if type(selector) is exp.Array and all(name.is_string for name in selector.expressions):
        names = [exp.Identifier(this=name.name, quoted=False) for name in selector.expressions]
        columns = [resolve_parts([name], scope) for name in names]
        scope.context.derivation.named.update(*[column.inputs for column in columns])
        return columns
    return _matching(scope.row, None, node, scope)


def fields_of(struct: Column) -> list[Slot]:
    """Expands a struct into its fields, or a wildcard if they are unknown."""
    shape = shape_of_column(struct)
    if shape is None or shape.kind != "struct":
        return [Wildcard.fed_by(field(struct, ITS_NAME, None))]
    return [field(struct, name, inner) for name, inner in shape.fields]


def exclude(slots: Sequence[Slot], targets: Sequence[exp.Expr], scope: Scope) -> list[Slot]:
    result = list(slots)
    for target in targets:
        if target.is_string and scope.context.rules.global_aliases:
            test = _regex(target.name)
            result = list(_matching(result, _negated(test), target, scope))
            continue
        parts = name_parts(target) if type(target) is exp.Column else [target]
        if len(parts) == 1:
            _named(result, parts[0], scope)
            result = without_columns(result, [parts[0].name])
        else:
            result = _without_qualified(result, parts, scope)
    return result


def _members(parts: list[exp.Expr], scope: Scope) -> Sequence[Slot]:
    if sources := find_sources(parts, scope):
        source = sources[0]
        return fields_of(source.value) if source.value and is_struct(source.value) else source.relation.slots
    struct = resolve_parts(parts, scope)
    scope.context.derivation.named |= struct.inputs
    return fields_of(struct)


def _modified(slots: Sequence[Slot], star: exp.Expr, scope: Scope) -> Sequence[Slot]:
    modifiers = star.args
    if pattern := modifiers.get("ilike"):
        slots = _matching(slots, _like(pattern.name, ignore_case=True), star, scope)
    if targets := modifiers.get("except_"):
        slots = exclude(slots, targets, scope)
    for replacement in modifiers.get("replace") or ():
        if (alias := replacement.args.get("alias")) is not None:
            value = scope.context.value(replacement.this, scope)
            slots = _changed(slots, alias, scope, lambda old, new=value: new.renamed(old.name))  # type: ignore[misc]
    renames = [rename for rename in modifiers.get("rename") or () if rename.args.get("alias")]
    # Renames go through temporary names that no column has, so that `RENAME (a AS b, b AS a)` swaps the two.
    for rename in renames:
        held = f"\0{spelling(rename.args['alias'])}"
        slots = _changed(slots, rename.this, scope, lambda old, name=held: old.renamed(name))  # type: ignore[misc]
    if renames:
        slots = [slot.renamed(slot.name.lstrip("\0")) if type(slot) is Column else slot for slot in slots]
    return slots


def _changed(slots: Sequence[Slot], target: exp.Expr, scope: Scope, change: Callable[[Column], Column]) -> list[Slot]:
    """Applies `change` to the column that `target` names, in place. A column of a wildcard becomes a known column."""
    old = _named(slots, target.this if type(target) is exp.Column else target, scope)
    result = list(slots)
    if old is None:
        return result
    position = next((at for at, slot in enumerate(slots) if slot is old), None)
    if position is not None:
        result[position] = change(old)
        return result
    result = _closed_to(result, old.name.lower())
    position = next(at for at, slot in enumerate(result) if type(slot) is Wildcard)
    return [*result[: position + 1], change(old), *result[position:]]


def _named(slots: Sequence[Slot], identifier: exp.Expr, scope: Scope) -> Column | None:
    """Returns the column that a modifier such as EXCEPT names, and records it as named: the query breaks without it."""
    name = spelling(identifier)
    context = scope.context
    if has_placeholder(name):
        context.report_placeholder(name, identifier)
        return None
    relation = Relation(slots)
    column = relation.get(name)
    if column is not None:
        context.derivation.named |= column.inputs
        return column
    if holders(relation.wildcards, name):
        message = f"Column {name} could come from several inputs. Add their tables to the catalog."
        context.report(Code.UNKNOWN_COLUMN, message, identifier)
        return Column(name)
    context.report(
        Code.UNKNOWN_COLUMN, f"No input has a column {name}. Check the name, or update the catalog.", identifier, name
    )
    return None


def _without_qualified(slots: list[Slot], parts: list[exp.Expr], scope: Scope) -> list[Slot]:
    column = resolve_parts(parts, scope)
    scope.context.derivation.named |= column.inputs
    sources = find_sources(parts[:-1], scope)
    if not sources:
        # On Databricks, `* EXCEPT (s.field)` drops a field from the struct s. The struct column itself stays.
        return slots
    own = sources[0].relation
    if own.find(column.name) is None:
        return [s.excluding([column.name.lower()]) if type(s) is Wildcard and s in own.wildcards else s for s in slots]
    positions = [at for at, slot in enumerate(slots) if slot is column]
    # In a self-join both sides hold the same Column object, so count the earlier sides to drop the right copy.
    earlier = sum(source.relation is own for source in scope.sources[: scope.sources.index(sources[0])])
    if positions:
        del slots[positions[min(earlier, len(positions) - 1)]]
    return slots


def _closed_to(slots: Sequence[Slot], key: str) -> list[Slot]:
    return [slot.excluding([key]) if type(slot) is Wildcard else slot for slot in slots]


def _matching(slots: Sequence[Slot], test: NameTest | None, node: exp.Expr, scope: Scope) -> Sequence[Slot]:
    if test is None:
        scope.context.report_unmodelled(node, "this way of picking columns")
        return [Wildcard()]
    return [slot for slot in slots if isinstance(slot, Wildcard) or test(slot.name)]


def _name_test(node: exp.Expr) -> NameTest | None:
    """Turns a predicate on column names, such as `c LIKE 'a%'`, into a function. None if it is too complex."""
    node = node.unnest()
    if type(node) is exp.Not:
        return _negated(_name_test(node.this))
    if isinstance(node, exp.And | exp.Or):
        tests = [_name_test(part) for part in node.flatten()]
        known = [test for test in tests if test is not None]
        combine = all if isinstance(node, exp.And) else any
        return (lambda name: combine(test(name) for test in known)) if len(known) == len(tests) else None
    subject, *operands = (
        node.expressions or [node] if call_name(node) else [node.this, *(node.expressions or [node.expression])]
    )
    if subject is None or not (type(subject) is exp.Identifier or is_star(subject)):
        return None
    if not operands or not all(operand is not None and operand.is_string for operand in operands):
        return None
    test = _text_test(call_name(node) or node.key, [operand.name for operand in operands])
    return _negated(test) if node.args.get("negate") else test


def _text_test(operator: str, texts: list[str]) -> NameTest | None:
    text = texts[0]
    match operator:
        case "like" | "ilike":
            return _like(text, operator == "ilike")
        case "glob":
            return _like(text.replace("_", r"\_").replace("*", "%").replace("?", "_"))
        case "similarto" | "regexpfullmatch" | "regexp_full_match":
            return _regex(text, whole=True)
        case "regexp_matches" | "regexplike":
            return _regex(text)
        case "eq" | "in":
            return lambda name: name in texts
        case "neq":
            return lambda name: name != text
        case "contains":
            return lambda name: text in name
        case "starts_with" | "prefix" | "startswith":
            return lambda name: name.startswith(text)
        case "ends_with" | "suffix":
            return lambda name: name.endswith(text)
    return None


def _negated(test: NameTest | None) -> NameTest | None:
    return None if test is None else lambda name: not test(name)


def _like(pattern: str, ignore_case: bool = False) -> NameTest | None:
    wildcards = {"%": ".*", "_": "."}
    pieces = (wildcards.get(piece) or re2.escape(piece[-1]) for piece in re.findall(r"\\.|.", pattern, re.DOTALL))
    return (
        None if has_placeholder(pattern) else _regex(("(?is)" if ignore_case else "(?s)") + "".join(pieces), whole=True)
    )


def _regex(pattern: str, whole: bool = False) -> NameTest | None:
    compiled = compile_pattern(pattern)
    return None if compiled is None else compiled.fullmatch if whole else compiled.search
