"""Evaluates ClickHouse's look-ups in dictionaries and Join tables, such as `dictGet('db.stores', 'city', id)`."""

import re

from sqlglot import exp

from hexdlt.languages.sql.constants import constant_text
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.references import name_parts
from hexdlt.languages.sql.scope import Scope
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.computing import transform, untraced
from hexdlt.relational.relation import OPAQUE, Relation

_TYPES = r"u?int\d+|float\d+|date|datetime|string|uuid|ipv[46]"
_NAMES_ATTRIBUTE = re.compile(rf"dictget(?:{_TYPES})?(?:ordefault|ornull)?|dictgetall|joinget(?:ornull)?")
_GIVES_KEYS = frozenset({"dictgethierarchy", "dictgetchildren", "dictgetdescendants", "dictgetkeys", "dictisin"})


def look_up(name: str, call: exp.Expr, scope: Scope) -> Column | None:
    """Returns the value of a look-up, or None if the lower-case `name` is that of another function."""
    context, arguments = scope.context, call.expressions
    names_attribute = _NAMES_ATTRIBUTE.fullmatch(name) is not None
    if len(arguments) < 2 or not (names_attribute or name in _GIVES_KEYS or name == "dicthas"):
        return None
    dictionary = read_dictionary(arguments[0], scope)
    values = []
    if names_attribute or name == "dictgetkeys":
        listed = arguments[1].unnest()
        several = type(listed) is exp.Tuple or (type(listed) is exp.Anonymous and listed.name.lower() == "tuple")
        values = [_attribute(one, dictionary, scope) for one in (listed.expressions if several else [listed])]
        values = [calls.struct(values, context.rules.dialect)] if several else values
    if name in _GIVES_KEYS:
        context.report_unmodelled(call, f"the keys that {call.name} takes from its dictionary")
    rest = [context.evaluate(one, scope) for one in arguments[1 + len(values) :]]
    return transform(name, [*values, *rest])._replace(shape=values[0].shape if values else None)


def read_dictionary(argument: exp.Expr, scope: Scope) -> Relation:
    context = scope.context
    if type(argument) is exp.Column and argument.name.lower() not in scope.alias_definitions:
        text = ".".join(part.name for part in name_parts(argument))
    else:
        text = _text(argument, scope)
    if has_placeholder(text):
        context.report_placeholder(text, argument)
        return OPAQUE
    if not (parts := split_name(text)):
        context.report_unmodelled(argument, "a dictionary with no name")
        return OPAQUE
    return context.world.table(parts, context.derivation, context.line(argument))


def _attribute(argument: exp.Expr, dictionary: Relation, scope: Scope) -> Column:
    context, name = scope.context, _text(argument, scope)
    if has_placeholder(name):
        context.report_placeholder(name, argument)
        return Column("")
    if (column := dictionary.get(name)) is None:
        message = f"The dictionary has no column {name}. Check the name, or update the catalog."
        context.report(Code.UNKNOWN_COLUMN, message, argument, None if dictionary.holders(name) else name)
        return untraced(name)
    context.derivation.named |= column.inputs
    return column


def _text(argument: exp.Expr, scope: Scope) -> str:
    """Returns constant text, which may have been given a name: `WITH 'db.stores' AS source`."""
    named = scope.alias_definitions.get(argument.name.lower()) if type(argument) is exp.Column else None
    return constant_text(named or argument, scope.context.variables)
