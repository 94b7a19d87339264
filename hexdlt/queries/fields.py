"""The fields of struct columns. Reading them off a type takes the SQL parser, so questions import this late."""

import re
from collections.abc import Collection, Iterator, Mapping

from hexdlt.languages.sql.type_names import may_nest, shape_of_type
from hexdlt.model.columns import ITS_NAME, Column, Shape
from hexdlt.model.graph import Node, NodeColumn
from hexdlt.model.recipes import Part, Ref, dotted
from hexdlt.model.terms import Recipes, Term
from hexdlt.relational.computing import field

_KEYED = re.compile("(?i)string|char|text|binary|bytes|blob|json|variant|object|super|record")


def fields_of(column: NodeColumn) -> tuple[NodeColumn, ...]:
    """Returns a struct's known fields: those that its node built, or else those of its type."""
    if column.fields or not (column.type and may_nest(column.type)):
        return column.fields
    shape = shape_of_type(column.type)
    return tuple(_taken(column, name, inner and inner.type) for name, inner in (shape.fields if shape else ()))


def paths_in_elements(column: NodeColumn) -> Iterator[str]:
    """Yields the fields of the structs in an array or a map, at all depths, as `email` for `ARRAY<STRUCT<email>>`."""

    def paths(shape: Shape | None) -> Iterator[str]:
        if shape:
            yield from paths(shape.element)
            for name, inner in shape.fields:
                yield from (name, *(dotted(name, path) for path in paths(inner)))

    return paths(shape_of_type(column.type) if column.type and may_nest(column.type) else None)


def find_field(column: NodeColumn, path: str) -> tuple[NodeColumn, str, str]:
    """Follows a dotted path as far as fields are known. Returns that field, the path to it, and the rest."""
    names, known = path.split("."), []
    while names and (member := next((one for one in fields_of(column) if one.name.lower() == names[0].lower()), None)):
        column, names = member, names[1:]
        known.append(member.name)
    return column, dotted(*known), dotted(*names)


def lacks_field(column: NodeColumn, path: str) -> bool:
    """Whether the path leads to a struct whose fields are known, and then names none of them."""
    struct, _, rest = find_field(column, path)
    return bool(rest and fields_of(struct)) and not rest.startswith(ITS_NAME)


def missing_fields(node: Node, nodes: Mapping[str, Node]) -> list[Part]:
    """Returns the fields that a node reads, and that their structs certainly lack."""
    wanted = {part for part in parts_read([node]) if part.field}
    columns = {(key, one.name): one for key in {part.node for part in wanted} for one in nodes[key].columns}
    return sorted(part for part in wanted if part[:2] in columns and lacks_field(columns[part[:2]], part.field))


def may_hold_keys(column: NodeColumn) -> bool:
    """Whether a column may hold fields that are not known, as JSON text, a map or a column of no known type may."""
    return not fields_of(column) and (not column.type or may_nest(column.type) or bool(_KEYED.search(column.type)))


def fields_read(readers: Collection[Node], ref: Ref) -> set[str]:
    """Returns the fields of a column that these nodes read."""
    return {part.field for part in parts_read(readers) if part[:2] == ref}


def parts_read(readers: Collection[Node]) -> list[Part]:
    parts = [part for node in readers for condition in node.conditions for part in condition.fields]
    pending = [column for node in readers for column in node.columns]
    for column in pending:
        pending += column.fields
        parts += (way.part for way in column.recipe.ways)
    return parts


def _taken(struct: NodeColumn, name: str, type_: str | None) -> NodeColumn:
    if not struct.inputs:
        return NodeColumn(name, type_)
    whole = Column(struct.name, inputs=frozenset(struct.inputs), term=Term.following(struct.recipe))
    return NodeColumn(name, type_, struct.inputs, Recipes().of(field(whole, name, None).term))
