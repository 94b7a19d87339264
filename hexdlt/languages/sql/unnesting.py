"""Resolves UNNEST, whose output columns differ from one database to the next."""

from sqlglot import exp

from hexdlt.languages.sql.aliasing import alias_columns, as_source
from hexdlt.languages.sql.dialects import BIGQUERY, POSTGRES, TRINO
from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.generators import element_of, key_of, literal_structs, position_in
from hexdlt.languages.sql.references import name_parts, spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.stars import fields_of
from hexdlt.languages.sql.type_names import shape_of_column
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.findings import Code
from hexdlt.relational.computing import transform
from hexdlt.relational.placing import unnest_rows
from hexdlt.relational.relation import Relation


def unnest(node: exp.Expr, named_by: exp.Expr, scope: Scope) -> list[FromItem]:
    """Resolves an UNNEST. `named_by` is the node with the alias: the UNNEST itself, or the LATERAL around it."""
    arrays = [value_of(argument, scope) for argument in node.expressions]
    unnest_rows(scope.context.derivation, arrays, "unnest")
    offset = node.args.get("offset") or named_by.args.get("ordinality")
    default = "offset" if scope.context.rules is BIGQUERY else "ordinality"
    counted = spelling(offset) if isinstance(offset, exp.Expr) else default
    counter = [position_in(transform("arrays", arrays), counted)] if offset else []
    if scope.context.rules.implicit_unnest and len(arrays) == 1:
        alias = named_by.args.get("alias")
        name = next(iter(alias_columns(named_by)), alias.this if alias else None)
        source = element_source(arrays[0], name, scope, node.expressions[0])
        return [source, FromItem(Relation(counter))] if counter else [source]
    names = len(alias_columns(named_by)) - (len(counter) if not isinstance(offset, exp.Expr) else 0)
    slots = _zipped(node, arrays, max(names, 0), named_by, scope)
    source = as_source(named_by, Relation([*slots, *counter]), scope, ("unnest",))
    if len(slots) == 1 and source.relation.columns and scope.context.rules is POSTGRES:
        source.value = source.relation.columns[0]
    return [source]


def element_source(array: Column, alias: exp.Expr | None, scope: Scope, written: exp.Expr | None = None) -> FromItem:
    """Unnests an array as BigQuery and Redshift do: the alias names the element, and struct fields are columns too."""
    name = spelling(alias) if alias is not None else ""
    element = element_of(array, name or "_col_0")
    shape = shape_of_column(element)
    slots: list[Slot] | None = literal_structs(written, scope) if written is not None else None
    if slots is not None:
        element = element._replace(shape=None)
    elif shape is None:
        slots = fields_of(element) if scope.context.rules is BIGQUERY else [element]
    else:
        slots = fields_of(element) if shape.kind == "struct" else [element]
    source = FromItem(Relation(slots), (name.lower(),) if name else (), value=element)
    source.needs_qualifier = alias is not None and not source.relation.complete and _is_read_by_name(alias)
    return source


def _is_read_by_name(alias: exp.Expr) -> bool:
    select = alias.find_ancestor(exp.Select)
    columns = select.find_all(exp.Column) if select else ()
    return any(name_parts(column)[0].name.lower() == alias.name.lower() for column in columns)


def _zipped(node: exp.Expr, arrays: list[Column], names: int, named_by: exp.Expr, scope: Scope) -> list[Slot]:
    """Returns one column per array. Trino and PostgreSQL instead give a row's fields, or a map's key and value."""
    rules = scope.context.rules
    alias = named_by.args.get("alias")
    default = spelling(alias.this) if rules is POSTGRES and len(arrays) == 1 and alias and alias.this else "unnest"
    if (rules is not TRINO and rules is not POSTGRES) or names == len(arrays):
        return [element_of(array, default) for array in arrays]
    spreads = [
        literal_structs(written, scope) or _spread(array, default, rules is POSTGRES)
        for written, array in zip(node.expressions, arrays, strict=True)
    ]
    unknown = [at for at, spread in enumerate(spreads) if spread is None]
    spare = names - sum(len(spread) for spread in spreads if spread)
    if len(unknown) > 1 and spare > len(unknown):
        message = "Cannot tell which array gives which column. Add the arrays' types to the catalog."
        scope.context.report(Code.UNKNOWN_COLUMN, message, node)
        return [Column(default)] * names
    slots: list[Slot] = []
    for array, spread in zip(arrays, spreads, strict=True):
        if spread is not None:
            slots += spread
        elif names:
            slots += [transform(f"output {at}", [array]).renamed(default) for at in range(spare // len(unknown))]
        else:
            slots.append(Wildcard.fed_by(transform("output", [array])))
    return slots


def _spread(array: Column, name: str, assume_scalar: bool) -> list[Slot] | None:
    shape = shape_of_column(array)
    if shape is not None and shape.kind == "map":
        return [key_of(array), element_of(array, "value")]
    element = element_of(array, name)
    if element.shape is None:
        return [element] if assume_scalar else None
    return fields_of(element) if element.shape.kind == "struct" else [element]
