"""The parts of the standard library, and of its like, that names are built with."""

import itertools
import json
import math
import textwrap
from collections.abc import Callable
from string import Template

from hexdlt.errors import SourceError
from hexdlt.python import access, strings
from hexdlt.python.builtin_functions import BUILTINS, fold, on_constants
from hexdlt.python.classes import AUTOMATIC, Base, Class, Decorated, Factory, Instance, Style, named_tuple
from hexdlt.python.file_paths import OS_PATH, PATHLIB, working_folder
from hexdlt.python.functions import Partial
from hexdlt.python.machine import Machine
from hexdlt.python.operators import operate
from hexdlt.python.patterns import FNMATCH, RE
from hexdlt.python.values import (
    ABSENT,
    Call,
    Defaults,
    Library,
    Native,
    Unknown,
    Value,
    is_gap,
    is_text,
    is_vague,
    unknown_from,
)
from hexdlt.text.yaml_loading import load_yaml

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "and_": "&", "or_": "|", "eq": "==", "ne": "!="}


def _unchanged(call: Call) -> Value:
    """A decorator that changes nothing of interest, with or without arguments."""
    decorates = len(call.args) == 1 and not call.run.is_known(call.args[0])
    return call.args[0] if decorates else Native("a decorator", _unchanged)


def _wraps(call: Call) -> Value:
    def rename(inner: Call) -> Value:
        access.set_attribute(call.run, inner.args[0], "__name__", access.attribute(call.run, call.args[0], "__name__"))
        return inner.args[0]

    return Native("wraps", rename)


def _reduce(call: Call) -> Value:
    run, function = call.run, call.args[0]
    return fold(run, run.iterate(call.args[1]), lambda *pair: run.call(function, pair), call.get(2, default=ABSENT))


def _dataclass(call: Call) -> Value:
    if not call.args:
        return Native("dataclass", _dataclass)
    if isinstance(call.args[0], Class):
        call.args[0].style = Style.RECORD
    return call.args[0]


def _field(call: Call) -> Value:
    make = call.kwargs.get("default_factory")
    return Factory(make) if make else call.get(0, "default", Unknown("a field"))


def _copied(run: Machine, value: Value) -> Value:
    run.spend()
    if isinstance(value, Instance):
        return Instance(value.kind, _copied(run, value.attributes))
    if isinstance(value, dict):
        return run.new(type(value)({key: _copied(run, held) for key, held in value.items()}))
    return run.new([_copied(run, item) for item in value]) if isinstance(value, list) else value


def _product(call: Call) -> Value:
    factors = [call.run.iterate(factor) for factor in call.args]
    if call.kwargs or any(is_gap(item) for factor in factors for item in factor):
        return NotImplemented
    call.run.spend(math.prod(map(len, factors)) * len(factors))
    return list(itertools.product(*factors))


class _Chain(Native):
    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: run.call(self, run.iterate(call.args[0])))


def _default_dict(call: Call) -> Value:
    made = call.run.new(Defaults(call.get(1, default={})))
    made.make = call.args[0]
    return made


class _Executor(Library):
    def __init__(self) -> None:
        super().__init__("an executor", {"map": BUILTINS["map"]}, submit=self._submit)

    def _submit(self, call: Call) -> Value:
        result = call.run.call(call.args[0], call.args[1:], call.kwargs)
        return Library("a future", result=lambda call: result)


def _template(call: Call) -> Value:
    def fill(inner: Call) -> Value:
        values = {key: inner.run.text(value) for key, value in {**inner.get(0, default={}), **inner.kwargs}.items()}
        inner.run.spend(call.args[0].count("$") * max(map(len, values.values()), default=0) // 50)
        return Template(call.args[0]).safe_substitute(values)

    return Library("Template", substitute=fill, safe_substitute=fill)


def _loader(load: Callable[[str], Value]) -> Callable[[Call], Value]:
    def read(call: Call) -> Value:
        if not is_text(call.args[0]):
            return unknown_from(call.args[:1], "a document")
        try:
            return _copied(call.run, load(strings.sized(call.run, call.args[0])))
        except SourceError:
            return NotImplemented

    return read


def _dedent(call: Call) -> Value:
    text = call.args[0]
    return textwrap.dedent(strings.sized(call.run, text)) if isinstance(text, str) else text if is_vague(text) else None


def _bases(style: Style, *names: str) -> dict[str, Value]:
    return {name: Base(name, style) for name in names}


_LIBRARIES = [
    Library("abc", _bases(Style.PLAIN, "ABC"), abstractmethod=_unchanged),
    Library("collections", {"OrderedDict": BUILTINS["dict"]}, defaultdict=_default_dict, namedtuple=named_tuple),
    Library("copy", None, **dict.fromkeys(("copy", "deepcopy"), lambda call: _copied(call.run, call.args[0]))),
    Library(
        "dataclasses",
        asdict=lambda call: _copied(call.run, call.args[0].attributes),
        dataclass=_dataclass,
        field=_field,
        replace=lambda call: Instance(call.args[0].kind, call.run.new(call.args[0].attributes | dict(call.kwargs))),
    ),
    Library(
        "enum",
        _bases(Style.ENUM, "Enum") | _bases(Style.TEXT_ENUM, "StrEnum"),
        auto=lambda call: AUTOMATIC,
        unique=_unchanged,
    ),
    Library(
        "functools",
        {"reduce": Native("reduce", _reduce, path_by_path=False)},
        cache=_unchanged,
        cached_property=lambda call: Decorated("property", call.args[0]),
        lru_cache=_unchanged,
        partial=lambda call: Partial(call.args[0], call.args[1:], call.kwargs),
        wraps=_wraps,
    ),
    Library(
        "itertools",
        {
            "chain": _Chain(
                "chain", lambda call: call.run.new([i for part in call.args for i in call.run.iterate(part)])
            )
        },
        product=_product,
    ),
    Library("json", dumps=on_constants(lambda value, **layout: json.dumps(value)), loads=_loader(json.loads)),
    Library(
        "operator",
        {
            name: Native(name, lambda call, sign=sign: operate(call.run, sign, *call.args))  # type: ignore[misc]
            for name, sign in _OPERATORS.items()
        },
    ),
    Library("os", {"path": OS_PATH, "sep": "/"}, getcwd=lambda call: working_folder(call.run)),
    OS_PATH,
    PATHLIB,
    Library("pydantic", _bases(Style.RECORD, "BaseModel"), Field=_field),
    RE,
    FNMATCH,
    Library("concurrent.futures", ThreadPoolExecutor=lambda call: _Executor(), as_completed=lambda call: call.args[0]),
    Library("string", Template=_template),
    Library("textwrap", dedent=_dedent),
    Library("types", SimpleNamespace=lambda call: Instance(Class("namespace", [], {}, []), dict(call.kwargs))),
    Library(
        "typing",
        _bases(Style.TUPLE, "NamedTuple") | _bases(Style.PLAIN, "Generic", "Protocol") | {"TYPE_CHECKING": False},
        cast=lambda call: call.args[1],
    ),
    Library("yaml", safe_load=_loader(load_yaml)),
]
STANDARD_LIBRARY: dict[str, Value] = {library.name: library for library in _LIBRARIES}
STANDARD_LIBRARY["concurrent"] = Library("concurrent", {"futures": STANDARD_LIBRARY["concurrent.futures"]})
