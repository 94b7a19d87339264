"""The model of `pyspark.sql.functions`. A result derives from the arguments that are columns; see `signatures`."""

from collections.abc import Callable, Sequence
from functools import partial

from hexdlt.languages.pyspark.column_expressions import (
    ALL_COLUMNS,
    Expression,
    by_name,
    by_sql,
    by_value,
    derived,
    flattened,
    inputs_of,
    literal,
    plans_of,
)
from hexdlt.languages.pyspark.data_types import DataType, shape_of
from hexdlt.languages.pyspark.row_scope import Reading
from hexdlt.languages.pyspark.signatures import NAMES, names_a_column
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.user_functions import Function, Partial
from hexdlt.languages.python.values import Call, Library, Model, Native, Unknown, Value, within
from hexdlt.languages.sql.databricks_syntax import TIME_WINDOW_TYPE, TIME_WINDOWS
from hexdlt.languages.sql.expression_columns import shape_of_call
from hexdlt.languages.sql.generators import GENERATORS
from hexdlt.languages.sql.type_names import SCALAR, shape_of_column, struct_of
from hexdlt.model.columns import Column, Shape, Slot
from hexdlt.relational.relation import Relation

_SHOWN_AS = {"mean": "avg", "countDistinct": "count", "count_distinct": "count"}


class _Functions(Library):
    def attribute(self, run: Machine, name: str) -> Value:
        """Looks up a function. One that is not listed follows the usual rule: every string argument names a column."""
        return self.members.get(name) or Native(name, partial(_generic, name))


class Udf(Model):
    name = "a UDF"

    def __init__(self, shape: Shape | None = None, code: Value = None) -> None:
        self._shape = shape
        self._code = code

    def call(self, call: Call) -> Value:
        run = call.run
        fetched = fetched_by(run, self._code)
        return run.spread(call.values, lambda one: derived(run, [*map(by_name, flattened(one)), *fetched], self._shape))

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self) if name == "asNondeterministic" else NotImplemented


def function(run: Machine, name: str, *arguments: Value) -> Expression:
    return _generic(name, Call(run, arguments, {}))


def udf(call: Call) -> Value:
    """Models `udf` in its three forms: `udf(f, "int")`, `@udf` and `@udf("int")`."""
    first = call.get(0, "f")
    if isinstance(first, str | DataType | None):
        shape = shape_of(call.run, first or call.get(None, "returnType"))
        return Native("udf", lambda inner: Udf(shape, inner.get(0)))
    return Udf(shape_of(call.run, call.get(1, "returnType")), first)


def fetched_by(run: Machine, code: Value) -> list[Unknown]:
    """Returns the collected values that a function reads from outer variables, directly or through other functions."""
    fetched, functions = [], [code] if isinstance(code, Function | Partial) else []
    for one in functions:
        for value in within(one.captured(run)):
            if isinstance(value, Function | Partial) and value not in functions:
                functions.append(value)
            elif type(value) is Unknown and value.sources:
                fetched.append(value)
    return fetched


def _arguments(name: str, call: Call) -> list[Expression]:
    positional = flattened(call.args) if names_a_column(name, len(call.args)) else call.args
    arguments = []
    places: list[tuple[int | str, Value]] = [*enumerate(positional), *call.kwargs.items()]
    for place, value in places:
        if isinstance(value, Function):
            # The parameters of a lambda, as in `transform`, are parts of the other arguments, so they add no inputs.
            value = call.run.call(value, [by_value(None) for _ in value.positional])
        is_name = names_a_column(name, place)
        is_count = name == "count" and by_name(value) is ALL_COLUMNS
        arguments.append(by_value("1") if is_count else by_name(value) if is_name else literal(call.run, value))
    return arguments


def _generic(name: str, call: Call) -> Expression:
    arguments = _arguments(name, call)

    def resolve(reading: Reading) -> Sequence[Slot]:
        columns = [argument.column(reading) for argument in arguments]
        shown = ", ".join(column.name or column.engine_name or "" for column in columns)
        distinct = "distinct " if "distinct" in name.lower() else ""
        shape = shape_of_call(name, lambda: shape_of_column(columns[0]) if columns else None)
        engine_name = f"{_SHOWN_AS.get(name, name)}({distinct}{shown})".lower()[:200]
        return [Column("", None, inputs_of(arguments, reading), shape, engine_name)]

    return Expression(resolve, plans_of(arguments))


def _shaped(name: str, shape: Callable[[list[Column]], Shape | None]) -> Callable[[Call], Value]:
    def make(call: Call) -> Expression:
        arguments = _arguments(name, call)

        def resolve(reading: Reading) -> Sequence[Slot]:
            members = Relation([slot for argument in arguments for slot in argument.slots(reading)])
            return [
                Column("", None, inputs_of(arguments, reading), shape(members.columns) if members.complete else None)
            ]

        return Expression(resolve, plans_of(arguments))

    return make


def _struct(members: list[Column]) -> Shape:
    return struct_of(member.renamed(member.name or f"col{number}") for number, member in enumerate(members, 1))


def _named_struct(members: list[Column]) -> Shape | None:
    pairs = list(zip(members[::2], members[1::2], strict=False))
    if not all(key.engine_name for key, _ in pairs):
        return None
    return struct_of(value.renamed(key.engine_name or "") for key, value in pairs)


def _parsed(call: Call) -> Expression:
    return derived(call.run, [by_name(call.values[0])], shape_of(call.run, call.get(1, "schema")))


def _generator(name: str, call: Call) -> Expression:
    arguments = _arguments(name, call)
    generate = GENERATORS[name.removesuffix("_outer")]
    return Expression(lambda reading: generate([one.column(reading) for one in arguments]), plans_of(arguments))


def _time_window(name: str, call: Call) -> Expression:
    return _generic(name, call).mapped(lambda column: Column(name, TIME_WINDOW_TYPE, column.inputs))


def _literal(call: Call) -> Expression:
    value = call.values[0]
    return literal(call.run, str(value) if type(value) is int else value)


_SPECIAL: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_generator, name) for stem in GENERATORS for name in (stem, f"{stem}_outer")},
    **{name: partial(_time_window, name) for name in TIME_WINDOWS},
    **dict.fromkeys(("col", "column"), lambda call: by_name(call.values[0])),
    **dict.fromkeys(("from_json", "from_csv", "from_xml", "from_avro", "from_protobuf"), _parsed),
    **dict.fromkeys(("udf", "pandas_udf", "arrow_udf"), udf),
    "array": _shaped(
        "array", lambda members: Shape("array", element=shape_of_column(members[0]) if members else SCALAR)
    ),
    "arrays_zip": _shaped(
        "arrays_zip",
        lambda members: Shape(
            "array",
            element=_struct([m._replace(type=None, shape=(shape_of_column(m) or SCALAR).element) for m in members]),
        ),
    ),
    "broadcast": lambda call: call.values[0],
    "create_map": _shaped("create_map", lambda members: Shape("map")),
    "expr": lambda call: by_sql(call.run, call.values[0]),
    "lit": _literal,
    "named_struct": _shaped("named_struct", _named_struct),
    "struct": _shaped("struct", _struct),
    "when": lambda call: derived(call.run, call.values),
}

FUNCTIONS = _Functions("pyspark.sql.functions", None, **{name: partial(_generic, name) for name in NAMES} | _SPECIAL)
