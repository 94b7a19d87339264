"""The fields of struct columns, and how a question about a field carries over from one node to the next."""

from hexdlt.languages.sql.type_names import may_nest, shape_of_type
from hexdlt.model.columns import Column
from hexdlt.model.graph import NodeColumn
from hexdlt.model.terms import Recipes, Term
from hexdlt.relational.computing import field


def fields_of(column: NodeColumn) -> tuple[NodeColumn, ...]:
    """Returns a struct's known fields: those that its node built, or else those of its type."""
    if column.fields or not (column.type and may_nest(column.type)):
        return column.fields
    shape = shape_of_type(column.type)
    return tuple(_taken(column, name, inner and inner.type) for name, inner in (shape.fields if shape else ()))


def _taken(struct: NodeColumn, name: str, type_: str | None) -> NodeColumn:
    if not struct.inputs:
        return NodeColumn(name, type_)
    whole = Column(struct.name, inputs=frozenset(struct.inputs), term=Term.following(struct.recipe))
    return NodeColumn(name, type_, struct.inputs, Recipes().of(field(whole, name, None).term))
