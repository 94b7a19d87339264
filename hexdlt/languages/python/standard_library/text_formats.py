"""Models of the libraries that fill in text or read values from it, such as `string`, `json` and `yaml`."""

import ast
import json
import textwrap
import warnings
from collections.abc import Callable
from string import Template

from hexdlt.formats.yaml_loading import load_yaml
from hexdlt.languages.python import strings
from hexdlt.languages.python.builtin_functions import on_constants
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.standard_library.record_types import copied
from hexdlt.languages.python.values import (
    Call,
    Library,
    Value,
    is_text,
    is_vague,
    required,
    unknown_from,
)
from hexdlt.model.errors import SourceError


def _template(call: Call) -> Value:
    template = required(call.get(0, "template"), str)

    def fill(inner: Call) -> Value:
        values = {
            key: inner.run.text(value)
            for key, value in {**required(inner.get(0, default={}), dict), **inner.kwargs}.items()
        }
        inner.run.spend(template.count("$") * max(map(len, values.values()), default=0) // 50)
        return Template(template).safe_substitute(values)

    return Library("Template", substitute=fill, safe_substitute=fill)


def _loader(load: Callable[[str], Value]) -> Callable[[Call], Value]:
    def read(call: Call) -> Value:
        if not is_text(call.args[0]):
            return unknown_from(call.args[:1], "a document")
        try:
            document = copied(call.run, load(strings.sized(call.run, call.args[0])))
        except (SourceError, SyntaxError, MemoryError):
            return NotImplemented
        return _hooked(call.run, document, hook) if (hook := call.kwargs.get("object_hook")) else document

    return read


def _hooked(run: Machine, value: Value, hook: Value) -> Value:
    if isinstance(value, dict):
        return run.call(hook, [run.new({key: _hooked(run, held, hook) for key, held in value.items()})])
    return run.each(value, lambda item: _hooked(run, item, hook)) if isinstance(value, list) else value


def _literal(text: str) -> Value:
    """Runs `ast.literal_eval`, but refuses sets, since their order would differ from run to run."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text.strip(), mode="eval")
    if any(isinstance(node, ast.Set | ast.Call) for node in ast.walk(tree)):
        raise ValueError
    return ast.literal_eval(tree)


def _dedent(call: Call) -> Value:
    text = call.args[0]
    return textwrap.dedent(strings.sized(call.run, text)) if isinstance(text, str) else text if is_vague(text) else None


LIBRARIES = [
    Library("ast", literal_eval=_loader(_literal)),
    Library("json", dumps=on_constants(lambda value, **layout: json.dumps(value)), loads=_loader(json.loads)),
    Library("string", Template=_template),
    Library("textwrap", dedent=_dedent),
    Library("yaml", None, **dict.fromkeys(("full_load", "load", "safe_load"), _loader(load_yaml))),
]
