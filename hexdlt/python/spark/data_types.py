"""`pyspark.sql.types`, and schemas written as text."""

from collections.abc import Iterator

from sqlglot import exp

from hexdlt.python.machine import Machine
from hexdlt.python.values import Call, Library, Model, Native, Unknown, Value, is_gap, is_text, several
from hexdlt.relation import Column, Opening, Relation, Shape, Slot
from hexdlt.sql.dialects import DATABRICKS
from hexdlt.sql.types import parse_nested_type, shape_of_column, shape_of_schema, type_name

_PLAIN = {
    "BinaryType": "BINARY",
    "BooleanType": "BOOLEAN",
    "ByteType": "TINYINT",
    "DateType": "DATE",
    "DoubleType": "DOUBLE",
    "FloatType": "FLOAT",
    "IntegerType": "INT",
    "LongType": "BIGINT",
    "ShortType": "SMALLINT",
    "StringType": "STRING",
    "TimestampNTZType": "TIMESTAMP_NTZ",
    "TimestampType": "TIMESTAMP",
    "VariantType": "VARIANT",
}
_NESTED = {"ArrayType": "ARRAY", "DecimalType": "DECIMAL", "MapType": "MAP", "StructType": "STRUCT"}
_CLASS_OF = {text: name for name, text in (_PLAIN | _NESTED).items()}
_SOME_SCALAR = "AtomicType"
_SPELLINGS = {"LONG": "BIGINT", "INTEGER": "INT", "SHORT": "SMALLINT", "BYTE": "TINYINT"}


class DataType(Model):
    def __init__(self, ddl: str | None, shape: Shape | None = None) -> None:
        """Of a field inside a struct, only the shape may be known."""
        keyword = ddl.replace("(", "<").partition("<")[0] if ddl else shape.kind if shape else ""
        self.name = _CLASS_OF.get(keyword.upper(), _SOME_SCALAR)
        self.ddl = ddl
        self._shape = shape

    def attribute(self, run: Machine, name: str) -> Value:
        return _type_of(run, self._shape.element, None) if self._shape and name == "elementType" else NotImplemented


class Field(Model):
    name = "StructField"

    def __init__(self, field_name: Value, kind: Value) -> None:
        self.field_name = field_name
        self.kind = kind

    def attribute(self, run: Machine, name: str) -> Value:
        return {"name": self.field_name, "dataType": self.kind}.get(name, NotImplemented)


class Struct(Model):
    name = "StructType"

    def __init__(self, fields: list[Value], ddl: str | None = None) -> None:
        self.fields = fields
        self.ddl = ddl

    def attribute(self, run: Machine, name: str) -> Value:
        if name == "add":
            return Native(name, self._add)
        if name == "fieldNames":
            return Native(name, lambda call: self._names(run))
        return self._names(run) if name == "names" else self.fields if name == "fields" else NotImplemented

    def item(self, run: Machine, key: Value) -> Value:
        return next((one for one in self.fields if isinstance(one, Field) and one.field_name == key), NotImplemented)

    def items(self, run: Machine) -> list[Value]:
        return self.fields

    def _names(self, run: Machine) -> Value:
        return run.each(self.fields, lambda one: one.field_name if isinstance(one, Field) else Unknown("a field"))

    def _add(self, call: Call) -> "Struct":
        field = call.get(0, "field")
        call.run.touch(self.fields)
        self.fields.append(field if isinstance(field, Field) else Field(field, call.get(1, "data_type")))
        return self


class _TypeClass(Native):
    def admits(self, value: Value) -> bool | None:
        if not isinstance(value, DataType | Struct):
            return None
        is_nested = self.name in ("ArrayType", "MapType", "StructType")
        return None if value.name == _SOME_SCALAR and not is_nested else value.name == self.name

    def attribute(self, run: Machine, name: str) -> Value:
        if name == "fromDDL":
            return Native(
                name, lambda call: struct_type_of(run, Relation(schema_slots(run, call.args[0])), Unknown("a field"))
            )
        return NotImplemented


def type_text(run: Machine, kind: Value) -> str | None:
    """A type as DDL, if all of it is known."""
    run.spend()
    if isinstance(kind, Struct) and not kind.ddl:
        row = Relation(schema_slots(run, kind))
        members = ", ".join(f"{_quoted(column.name)}: {column.type}" for column in row.columns)
        run.spend(len(members) // 50)
        return f"STRUCT<{members}>" if row.complete and all(column.type for column in row.columns) else None
    if is_text(kind):
        return kind.strip() if "<" in kind else _SPELLINGS.get(kind.upper(), kind.strip().upper())
    return kind.ddl if isinstance(kind, DataType | Struct) else None


def shape_of(run: Machine, schema: Value) -> Shape | None:
    text = schema if is_text(schema) else type_text(run, schema)
    return shape_of_schema(text) if text else None


def schema_slots(run: Machine, schema: Value) -> list[Slot]:
    """The columns of a StructType, of a DDL string or of a list of names."""
    if is_text(schema):
        parsed = parse_nested_type(schema if schema.lstrip().lower().startswith("struct<") else f"STRUCT<{schema}>")
        members = parsed.expressions if parsed else []
        if members and all(isinstance(member, exp.ColumnDef) and member.kind for member in members):
            return [Column(member.name, type_name(member.kind, DATABRICKS)) for member in members]
    return list(_slots(run, schema)) if isinstance(schema, Struct | list | tuple) else [Opening()]


def struct_type_of(run: Machine, relation: Relation, unlisted: Unknown) -> Struct:
    fields = (
        Field(slot.name, _type_of(run, shape_of_column(slot), slot.type))
        if isinstance(slot, Column)
        else several(Field(unlisted, Unknown("a column's type")))
        for slot in relation.slots
    )
    return Struct(run.new(list(fields)))


def _type_of(run: Machine, shape: Shape | None, ddl: str | None) -> Value:
    run.spend()
    if shape and shape.kind == "struct":
        return Struct([Field(name, _type_of(run, inner, None)) for name, inner in shape.fields], ddl)
    return DataType(ddl, shape) if ddl or shape else Unknown("a column's type")


def _slots(run: Machine, schema: Value) -> Iterator[Slot]:
    for item in run.iterate(schema):
        field: Value = None if is_gap(item) else run.present(item)
        if isinstance(field, Field) and is_text(field.field_name):
            yield Column(field.field_name, type_text(run, field.kind))
        else:
            yield Column(field) if is_text(field) else Opening()


def _quoted(name: str) -> str:
    return name if name.isidentifier() else "`" + name.replace("`", "``") + "`"


def _container(keyword: str, *parameters: str) -> Native:
    def make(call: Call) -> Value:
        members = [type_text(call.run, call.get(position, name)) for position, name in enumerate(parameters)]
        return DataType(f"{keyword}<{', '.join(filter(None, members))}>") if all(members) else NotImplemented

    return _TypeClass(_CLASS_OF[keyword], make)


def _decimal(call: Call) -> Value:
    return DataType(f"DECIMAL({int(call.get(0, 'precision', 10))}, {int(call.get(1, 'scale', 0))})")


TYPES = Library(
    "pyspark.sql.types",
    {
        **{name: _TypeClass(name, lambda call, ddl=ddl: DataType(ddl)) for name, ddl in _PLAIN.items()},  # type: ignore[misc]
        "ArrayType": _container("ARRAY", "elementType"),
        "DecimalType": _TypeClass("DecimalType", _decimal),
        "MapType": _container("MAP", "keyType", "valueType"),
        "StructType": _TypeClass(
            "StructType", lambda call: Struct(call.run.new(call.run.iterate(call.get(0, "fields") or [])))
        ),
    },
    StructField=lambda call: Field(call.get(0, "name"), call.get(1, "dataType")),
)
