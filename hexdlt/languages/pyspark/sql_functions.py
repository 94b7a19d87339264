"""The model of `pyspark.sql.functions`. A result derives from the arguments that are columns; see `signatures`."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

from hexdlt.languages.pyspark.column_expressions import (
    ALL_COLUMNS,
    ORDERINGS,
    SPARK,
    Case,
    Expression,
    by_name,
    by_sql,
    by_value,
    computed,
    fetched_in,
    flattened,
    guided_by,
    literal,
    plans_of,
)
from hexdlt.languages.pyspark.data_types import DataType, shape_of, type_text
from hexdlt.languages.pyspark.row_scope import Reading
from hexdlt.languages.pyspark.signatures import NAMES, names_a_column
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.user_functions import Function, Partial
from hexdlt.languages.python.values import Call, Library, Model, Native, Unknown, Value, digest_of, is_text, within
from hexdlt.languages.sql.databricks_syntax import TIME_WINDOWS
from hexdlt.languages.sql.functions import calls
from hexdlt.languages.sql.generators import GENERATORS, generate
from hexdlt.languages.sql.type_names import with_type
from hexdlt.model.columns import Column, Slot
from hexdlt.model.terms import Operation
from hexdlt.relational.computing import constant, qualify, setting, transform, untraced, written_at, written_each
from hexdlt.relational.relation import Relation

_FIELD_LIST = re.compile(r"\s*(?!interval\b)(?:\w+|`[^`]*`)(?:\s*:\s*|\s+)\w", re.IGNORECASE)
_IN_SQL = {
    "approxCountDistinct": "approx_count_distinct",
    "mean": "avg",
    "negate": "negative",
    "timestamp_add": "timestampadd",
    "timestamp_diff": "timestampdiff",
}
_PARAMETERS = {
    **dict.fromkeys(("bround", "round"), ("col", "scale")),
    **dict.fromkeys(("first", "last"), ("col", "ignorenulls")),
    **dict.fromkeys(("lag", "lead"), ("col", "offset", "default")),
    **dict.fromkeys(("to_date", "to_timestamp"), ("col", "format")),
}
_SHOWN_AS = {"mean": "avg", "countDistinct": "count", "count_distinct": "count"}


class _Function(Native):
    is_constant = True


class _Functions(Library):
    is_constant = True

    def attribute(self, run: Machine, name: str) -> Value:
        """Looks up a function. One that is not listed follows the usual rule: every string argument names a column."""
        return self.members.get(name) or _Function(name, partial(_generic, name))


class Udf(Model):
    name = "a UDF"

    def __init__(self, type_: str | None = None, code: Value = None) -> None:
        self._type = type_
        self._code = code

    def call(self, call: Call) -> Value:
        run = call.run
        fetched = [by_value(one) for one in fetched_by(run, self._code)]
        return run.spread(call.values, lambda one: computed(run, [*map(by_name, flattened(one)), *fetched], self.apply))

    def apply(self, arguments: Sequence[Column]) -> Column:
        """Computes the UDF's result. The fingerprint follows its code, and the settings may name it as masking."""
        made = transform("udf", [*arguments, setting(self.digest())])
        name = getattr(self._code, "name", "").rpartition(".")[2].lower()
        return with_type(
            made._replace(
                term=made.term._replace(operation=Operation.named(name)._replace(digest=made.term.operation.digest))
            ),
            self._type,
        )

    def digest(self) -> int:
        return digest_of([self._code, self._type])

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: self) if name == "asNondeterministic" else NotImplemented


def function(run: Machine, name: str, *arguments: Value) -> Expression:
    return _generic(name, Call(run, arguments, {}))


def udf(call: Call) -> Value:
    """Models `udf` in its three forms: `udf(f, "int")`, `@udf` and `@udf("int")`."""
    first = call.get(0, "f")
    is_decorator = isinstance(first, str | DataType | None)
    type_ = returned_type(call.run, (is_decorator and first) or call.get(1, "returnType", "string"))
    return Native("udf", lambda inner: Udf(type_, inner.get(0))) if is_decorator else Udf(type_, first)


def returned_type(run: Machine, declared: Value) -> str | None:
    """Returns the type that a schema declares. Text may list a struct's fields without the word STRUCT."""
    is_list = is_text(declared) and _FIELD_LIST.match(declared)
    return f"STRUCT<{declared}>" if is_list else type_text(run, declared)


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
    is_flat = names_a_column(name, len(call.args)) and "percentile" not in name
    arguments: list[Expression] = []
    places: list[tuple[int | str, Value]] = [
        *enumerate(flattened(call.args) if is_flat else call.args),
        *call.kwargs.items(),
    ]
    for place, value in places:
        if isinstance(value, Function):
            value = call.run.call(value, [_parameter(at, name, arguments) for at in range(len(value.positional))])
        is_name = names_a_column(name, place)
        is_count = name == "count" and by_name(value) is ALL_COLUMNS
        arguments.append(_lit(call.run, 1) if is_count else by_name(value) if is_name else literal(call.run, value))
    return arguments


def _parameter(position: int, function: str, arguments: list[Expression]) -> Expression:
    """Returns a parameter of a lambda, as in `transform`. It is a part of another argument, so it adds no inputs."""
    column = untraced(f"parameter {position}").renamed("")
    if position or not arguments or function not in ("exists", "filter", "forall", "transform"):
        return Expression(lambda reading: [column])
    return arguments[0].mapped(lambda array: calls.element(array)._replace(inputs=column.inputs, term=column.term))


def _by_position(name: str, call: Call) -> Call:
    """Moves keywords to their positions, where the function is one whose parameters are known."""
    if not call.kwargs:
        return call
    args, kwargs = list(call.args), dict(call.kwargs)
    for parameter in takewhile(kwargs.__contains__, _PARAMETERS.get(name, ())[len(args) :]):
        args.append(kwargs.pop(parameter))
    return call._replace(args=args, kwargs=kwargs)


def _generic(name: str, call: Call) -> Expression:
    is_distinct = name.lower().endswith("distinct") and not name.startswith(("array", "approx"))
    in_sql = _IN_SQL.get(name) or (name.lower().removesuffix("distinct").rstrip("_") if is_distinct else name.lower())
    call = _by_position(name, call)
    keywords = [constant(list(call.kwargs))] if call.kwargs else []

    def build(columns: list[Column]) -> Column:
        shown = ", ".join(column.name or column.engine_name or "" for column in columns)
        engine_name = f"{_SHOWN_AS.get(name, name)}({'distinct ' * ('distinct' in name.lower())}{shown})".lower()[:200]
        given = [qualify("distinct", columns[0], columns[1:])] if is_distinct and in_sql != "listagg" else columns
        made = calls.call(in_sql, given, SPARK)
        return (qualify("keywords", made, keywords) if keywords else made)._replace(engine_name=engine_name)

    return computed(call.run, _arguments(name, call), build)


def _of_members(name: str, build: Callable[[list[Column]], Column]) -> Callable[[Call], Value]:
    """Models a function such as `struct`, to which `*` gives all of a row's columns as arguments."""

    def make(call: Call) -> Expression:
        arguments, written = _arguments(name, call), call.run.written()

        def resolve(reading: Reading) -> Sequence[Slot]:
            members = Relation([slot for argument in arguments for slot in argument.slots(reading)])
            made = (
                build(members.columns)
                if members.complete
                else transform(name, [one.column(reading) for one in arguments])
            )
            return [written_at(made, written)]

        return Expression(resolve, plans_of(arguments), arguments)

    return make


def _numbered(members: list[Column]) -> list[Column]:
    return [member.renamed(member.name or f"col{number}") for number, member in enumerate(members, 1)]


def _named_struct(members: list[Column]) -> Column:
    names = [calls.text_of(key) for key in members[::2]]
    if not all(names):
        return transform("named_struct", members)
    return calls.struct([value.renamed(name or "") for name, value in zip(names, members[1::2], strict=False)], SPARK)


def _zipped(members: list[Column]) -> Column:
    elements = _numbered([calls.element(member).renamed(member.name) for member in members])
    made = calls.call("array", [calls.struct(elements, SPARK)], SPARK)
    # Spark numbers the fields of unnamed arrays in its own way.
    return made if all(member.name for member in members) else made._replace(type=None)


def _parsed(call: Call) -> Expression:
    name, schema, options = call.name, call.get(1, "schema"), call.values[2:]
    is_text_format = name in ("from_json", "from_csv", "from_xml")
    shape = shape_of(call.run, schema) if is_text_format else None
    type_ = shape and shape.type
    declared = [
        constant(type_) if type_ else setting(digest_of(schema)),
        *[setting(digest_of(options))] * bool(options),
    ]

    def build(given: list[Column]) -> Column:
        return calls.call(name, [*given, *declared], SPARK)._replace(type=type_, shape=shape)

    return guided_by(computed(call.run, [by_name(call.values[0])], build), fetched_in(call.run, call.values[1:]))


def _generator(name: str, call: Call) -> Expression:
    arguments, written = _arguments(name, call), call.run.written()

    def resolve(reading: Reading) -> Sequence[Slot]:
        return written_each(generate(name, [one.column(reading) for one in arguments], reading.derivation), written)

    return Expression(resolve, plans_of(arguments), arguments)


def _time_window(name: str, call: Call) -> Expression:
    return _generic(name, call).mapped(lambda column: column.renamed(name))


def _lit(run: Machine, value: Value) -> Expression:
    if isinstance(value, Expression):
        return value
    shown = str(value) if type(value) is int and abs(value) < 2**63 else None
    return computed(
        run, [literal(run, value)], lambda given: given[0]._replace(engine_name=shown or given[0].engine_name)
    )


def _by_its_name(call: Call) -> Expression:
    """Models `call_function` and `call_udf`, which take the name of a function as SQL knows it."""
    name = call.run.text(call.args[0]).lower()
    arguments, written = [by_name(one) for one in flattened(call.args[1:])], call.run.written()

    def resolve(reading: Reading) -> Sequence[Slot]:
        given, udf = [one.column(reading) for one in arguments], reading.udfs.get(name)
        return [written_at(udf(given) if udf else calls.call(name, given, SPARK), written)]

    return Expression(resolve, plans_of(arguments), arguments)


_SPECIAL: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_generator, name) for stem in GENERATORS for name in (stem, f"{stem}_outer")},
    **{name: partial(_time_window, name) for name in TIME_WINDOWS},
    **{name: lambda call: by_name(call.values[0]).in_order(call.run, call.name) for name in ORDERINGS},
    **dict.fromkeys(("col", "column"), lambda call: by_name(call.values[0])),
    **dict.fromkeys(("from_json", "from_csv", "from_xml", "from_avro", "from_protobuf"), _parsed),
    **dict.fromkeys(("udf", "pandas_udf", "arrow_udf"), udf),
    **dict.fromkeys(("call_function", "call_udf"), _by_its_name),
    "array": _of_members("array", lambda members: calls.call("array", members, SPARK)),
    "arrays_zip": _of_members("arrays_zip", _zipped),
    "broadcast": lambda call: call.values[0],
    "create_map": _of_members("create_map", lambda members: calls.call("map", members, SPARK)),
    "expr": lambda call: by_sql(call.run, call.values[0]),
    "lit": lambda call: _lit(call.run, call.values[0]),
    "named_struct": _of_members("named_struct", _named_struct),
    "struct": _of_members("struct", lambda members: calls.struct(_numbered(members), SPARK)),
    "when": lambda call: Case(call.run, [], call.values),
}

_ALL = {name: partial(_generic, name) for name in NAMES} | _SPECIAL

FUNCTIONS = _Functions("pyspark.sql.functions", {name: _Function(name, make) for name, make in _ALL.items()})
