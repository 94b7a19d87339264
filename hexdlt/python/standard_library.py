"""The parts of the standard library, and of its like, that names are built with."""

import ast
import itertools
import json
import math
import textwrap
import warnings
from collections.abc import Callable
from copy import copy
from functools import reduce
from string import Template

from hexdlt.errors import SourceError
from hexdlt.python import access, strings
from hexdlt.python.builtin_functions import BUILTINS, fold, on_constants
from hexdlt.python.classes import (
    AUTOMATIC,
    Base,
    Class,
    Decorated,
    FieldSettings,
    Instance,
    Style,
    Validator,
    named_tuple,
)
from hexdlt.python.file_paths import OS_PATH, PATHLIB, working_folder
from hexdlt.python.functions import Partial
from hexdlt.python.machine import Machine
from hexdlt.python.operators import operate
from hexdlt.python.patterns import FNMATCH, RE
from hexdlt.python.values import (
    ABSENT,
    Call,
    Choice,
    Defaults,
    Library,
    Model,
    Native,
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


def _partial(call: Call) -> Value:
    return Partial(call.args[0], call.args[1:], call.kwargs)


def _reduce(call: Call) -> Value:
    run, function = call.run, call.args[0]
    return fold(run, run.iterate(call.args[1]), lambda *pair: run.call(function, pair), call.get(2, default=ABSENT))


def _dataclass(call: Call) -> Value:
    if not call.args:
        return Native("dataclass", _dataclass)
    if isinstance(call.args[0], Class):
        call.args[0].style = Style.RECORD
    return call.args[0]


def _fields(call: Call) -> Value:
    kind = call.args[0].kind if isinstance(call.args[0], Instance) else call.args[0]
    return tuple(Library("a field", {"name": name}) for name in kind.fields)


def _validator(call: Call) -> Value:
    return Native("a validator", lambda inner: Validator(call.args, inner.args[0]))


def _shallow_copy(call: Call) -> Value:
    [value] = call.args
    if isinstance(value, Instance):
        return value.replaced(call)
    return call.run.new(copy(value)) if isinstance(value, list | dict) else value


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


def _certain(run: Machine, iterable: Value) -> list[Value]:
    items = run.iterate(iterable)
    if any(type(item) is Choice for item in items):
        raise ValueError
    return items


def _group_by(call: Call) -> Value:
    run, key = call.run, call.get(1, "key")
    pairs = [(item if key is None else run.call(key, [item]), item) for item in _certain(run, call.args[0])]
    if not run.is_known([pair[0] for pair in pairs]):
        return NotImplemented
    groups = itertools.groupby(pairs, lambda pair: pair[0])
    return run.new([(shared, run.new([item for _, item in group])) for shared, group in groups])


def _zip_longest(call: Call) -> Value:
    columns = [_certain(call.run, column) for column in call.args]
    return call.run.new(list(itertools.zip_longest(*columns, **call.kwargs)))


def _star_map(call: Call) -> Value:
    run = call.run
    return run.each(run.iterate(call.args[1]), lambda row: run.call(call.args[0], run.iterate(row)))


def _getter(get: Callable[[Machine, Value, Value], Value]) -> Callable[[Call], Value]:
    def apply(keys: Call, call: Call) -> Value:
        values = tuple(get(call.run, call.args[0], key) for key in keys.args)
        return values if len(values) > 1 else values[0]

    return lambda keys: Native("a getter", lambda call: apply(keys, call))


def _dotted(run: Machine, owner: Value, path: str) -> Value:
    return reduce(lambda value, name: access.attribute(run, value, name), path.split("."), owner)


def _chain_map(call: Call) -> Value:
    return reduce(lambda merged, mapping: operate(call.run, "|", merged, mapping), call.args[::-1], call.run.new({}))


class _Context(Model):
    """What a function under `contextmanager` gives."""

    name = "a context"

    def __init__(self, yielded: Value) -> None:
        self._yielded = yielded

    def entered(self, run: Machine) -> Value:
        return run.present(access.item(run, self._yielded, 0))


def _context_manager(call: Call) -> Value:
    return Native("a context", lambda inner: _Context(call.run.call(call.args[0], inner.args, inner.kwargs)))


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
            document = _copied(call.run, load(strings.sized(call.run, call.args[0])))
        except (SourceError, SyntaxError, MemoryError):
            return NotImplemented
        return _hooked(call.run, document, hook) if (hook := call.kwargs.get("object_hook")) else document

    return read


def _hooked(run: Machine, value: Value, hook: Value) -> Value:
    if isinstance(value, dict):
        return run.call(hook, [run.new({key: _hooked(run, held, hook) for key, held in value.items()})])
    return run.each(value, lambda item: _hooked(run, item, hook)) if isinstance(value, list) else value


def _literal(text: str) -> Value:
    """Python's own sets have no steady order."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text.strip(), mode="eval")
    if any(isinstance(node, ast.Set | ast.Call) for node in ast.walk(tree)):
        raise ValueError
    return ast.literal_eval(tree)


def _dedent(call: Call) -> Value:
    text = call.args[0]
    return textwrap.dedent(strings.sized(call.run, text)) if isinstance(text, str) else text if is_vague(text) else None


def _bases(style: Style, *names: str) -> dict[str, Value]:
    return {name: Base(name, style) for name in names}


_ABSTRACT = dict.fromkeys(("Dict", "Mapping", "MutableMapping"), BUILTINS["dict"]) | {"List": BUILTINS["list"]}
_LIBRARIES = [
    Library("abc", _bases(Style.PLAIN, "ABC"), abstractmethod=_unchanged),
    Library("ast", literal_eval=_loader(_literal)),
    Library("builtins", BUILTINS),
    Library(
        "collections",
        {"OrderedDict": BUILTINS["dict"], "abc": Library("abc", _ABSTRACT), "deque": BUILTINS["list"]},
        ChainMap=_chain_map,
        defaultdict=_default_dict,
        namedtuple=named_tuple,
    ),
    Library("contextlib", contextmanager=_context_manager),
    Library("copy", copy=_shallow_copy, deepcopy=lambda call: _copied(call.run, call.args[0])),
    Library(
        "dataclasses",
        asdict=lambda call: _copied(call.run, call.args[0].attributes),
        dataclass=_dataclass,
        field=FieldSettings,
        fields=_fields,
        replace=lambda call: call.args[0].replaced(call),
    ),
    Library(
        "enum",
        _bases(Style.ENUM, "Enum") | _bases(Style.TEXT_ENUM, "StrEnum"),
        auto=lambda call: AUTOMATIC,
        unique=_unchanged,
    ),
    Library(
        "functools",
        {name: Native(name, one, path_by_path=False) for name, one in (("partial", _partial), ("reduce", _reduce))},
        cache=_unchanged,
        cached_property=lambda call: Decorated("property", call.args[0]),
        lru_cache=_unchanged,
        wraps=_wraps,
    ),
    Library(
        "itertools",
        {
            "chain": _Chain(
                "chain", lambda call: call.run.new([i for part in call.args for i in call.run.iterate(part)])
            )
        },
        groupby=_group_by,
        product=_product,
        starmap=_star_map,
        zip_longest=_zip_longest,
    ),
    Library("json", dumps=on_constants(lambda value, **layout: json.dumps(value)), loads=_loader(json.loads)),
    Library(
        "operator",
        {
            name: Native(name, lambda call, sign=sign: operate(call.run, sign, *call.args))  # type: ignore[misc]
            for name, sign in _OPERATORS.items()
        },
        attrgetter=_getter(_dotted),
        itemgetter=_getter(access.item),
    ),
    Library("os", {"path": OS_PATH, "sep": "/"}, getcwd=lambda call: working_folder(call.run)),
    OS_PATH,
    PATHLIB,
    Library(
        "pydantic",
        _bases(Style.MODEL, "BaseModel"),
        Field=FieldSettings,
        field_validator=_validator,
        validator=_validator,
    ),
    RE,
    FNMATCH,
    Library("concurrent.futures", ThreadPoolExecutor=lambda call: _Executor(), as_completed=lambda call: call.args[0]),
    Library("string", Template=_template),
    Library("textwrap", dedent=_dedent),
    Library("tqdm", tqdm=lambda call: call.args[0]),
    Library(
        "types",
        MappingProxyType=lambda call: call.args[0],
        SimpleNamespace=lambda call: Instance(Class("namespace", [], {}, {}), dict(call.kwargs)),
    ),
    Library(
        "typing",
        _bases(Style.TUPLE, "NamedTuple")
        | _bases(Style.PLAIN, "Generic", "Protocol")
        | _bases(Style.TYPED_DICT, "TypedDict")
        | _ABSTRACT
        | {"TYPE_CHECKING": False},
        cast=lambda call: call.args[1],
    ),
    Library("yaml", None, **dict.fromkeys(("full_load", "load", "safe_load"), _loader(load_yaml))),
]
STANDARD_LIBRARY: dict[str, Value] = {library.name: library for library in _LIBRARIES}
STANDARD_LIBRARY["concurrent"] = Library("concurrent", {"futures": STANDARD_LIBRARY["concurrent.futures"]})
