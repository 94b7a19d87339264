"""Applies the alias of a table, CTE or function, with its column list if it has one: `AS t (a, b)`."""

from collections.abc import Sequence

from sqlglot import exp

from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.type_names import type_name, with_type
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import MARK
from hexdlt.relational.relation import Relation


def alias_columns(node: exp.Expr) -> list[exp.Expr]:
    alias = node.args.get("alias")
    return (alias.args.get("columns") or []) if type(alias) is exp.TableAlias else []


def declared(name: exp.Expr, column: Column, scope: Scope) -> Column:
    """Renames `column` after one entry of a column list. The entry may also give a type, as in `t (a INT)`."""
    if type(name) is exp.Identifier:
        return column.renamed(spelling(name))
    kind = name.args.get("kind")
    column = column.renamed(spelling(name.this if isinstance(name.this, exp.Expr) else name))
    return with_type(column, type_name(kind, scope.context.rules)) if type(kind) is exp.DataType else column


def relabel(relation: Relation, names: Sequence[exp.Expr], scope: Scope) -> Relation:
    """Renames a relation's columns by position. Columns beyond the end of `names` keep their names."""
    if not names:
        return relation
    leading = relation.leading()
    columns = [declared(name, column, scope) for name, column in zip(names, leading, strict=False)]
    if len(names) <= len(leading):
        return Relation([*columns, *relation.slots[len(names) :]])
    unplaced = Relation(relation.slots[len(leading) :])
    sole = unplaced.wildcards[0] if len(unplaced.wildcards) == 1 and not unplaced.columns else None
    if sole is not None and sole.inputs and not sole.nodes:
        # The fields of one struct have the same inputs, whatever their order.
        return Relation(columns + [declared(name, sole.column(""), scope) for name in names[len(leading) :]])
    message = "Names columns by position, but the columns at those positions are not known. Name them in the query."
    scope.context.report(Code.UNKNOWN_COLUMN, message, names[0])
    columns += [declared(name, Column(""), scope) for name in names[len(leading) :]]
    whole_list_needed = scope.context.rules.dialect not in ("postgres", "redshift", "duckdb")
    return Relation(columns if whole_list_needed or relation.complete else [*columns, Wildcard()])


def as_source(node: exp.Expr, relation: Relation, scope: Scope, path: tuple[str, ...] = ()) -> FromItem:
    """Makes a FROM item from a relation, under the alias of `node`. Without an alias, `path` is the item's name."""
    alias = node.args.get("alias")
    if alias is None:
        return FromItem(relation, path, aliased=False)
    relation = relabel(relation, alias_columns(node), scope)
    name = alias.name.lower()
    if MARK in name:
        # A placeholder after a table is more likely to stand for a clause than for an alias.
        return FromItem(relation, path, aliased=False)
    return FromItem(relation, (name,) if name else path)
