"""Models the functions that the source defines: binds their arguments and runs their bodies."""

import ast
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.scopes import Scope
from hexdlt.languages.python.values import (
    MORE_KEYWORDS,
    Call,
    Choice,
    Model,
    Unknown,
    Value,
    options,
    unknown_from,
)
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code

MAX_CALL_DEPTH = 40


class Function(Model):
    def __init__(
        self,
        run: Machine,
        node: ast.FunctionDef | ast.Lambda,
        evaluate: Callable[[ast.expr], Value],
        closure: Scope,
        body: Callable[[Scope], Value],
    ) -> None:
        self.name = name = getattr(node, "name", "<lambda>")
        self._node, parameters = node, node.args
        self.owner: Value = None
        """The class that defines this function, if it is a method."""
        self.positional = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
        self._closure = closure.parent if closure.is_class else closure
        self._body = body
        self._origin = run.origin
        self._attributes: dict[str, Value] = run.new({"__name__": name})
        defaults = zip(self.positional[::-1], parameters.defaults[::-1], strict=False)
        keywords = zip((parameter.arg for parameter in parameters.kwonlyargs), parameters.kw_defaults, strict=True)
        self._defaults = {key: evaluate(default) for key, default in (*defaults, *keywords) if default is not None}

    def attribute(self, run: Machine, name: str) -> Value:
        return self._attributes.get(name, NotImplemented)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        run.store(self._attributes, name, value)

    def captured(self, run: Machine) -> list[Value]:
        """Returns the function's default values, and the values of the outer variables that it names."""
        run.spend(len(nodes := list(ast.walk(self._node))) // 20)
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        outer = dict.fromkeys(name.id for name in names if name.id not in own)
        return [*self._defaults.values(), *(self._closure.read(run, name) for name in outer if self._closure)]

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        if run.on_escape:
            run.on_escape(self)
        return NotImplemented

    def call(self, call: Call) -> Value:
        run = call.run
        if len(run.calls) >= MAX_CALL_DEPTH:
            raise SourceError(Code.TOO_LARGE, f"Calls nest more than {MAX_CALL_DEPTH} deep. Simplify the code.")
        if len({depth for function, depth in run.calls if function is self} | {run.journal.depth}) > 2:
            # Recursion under undecided tests, as over the fields of an unknown schema, might never end.
            return NotImplemented
        scope = Scope(run.new(self._bound(run, call.args, call.kwargs)), self._closure)
        if self.owner is not None and call.args:
            scope.receiver = (self.owner, call.args[0])
        caller = run.origin, run.line
        run.origin = self._origin
        run.calls.append((self, run.journal.depth))
        try:
            return self._body(scope)
        finally:
            run.calls.pop()
            run.origin, run.line = caller

    def _bound(self, run: Machine, args: Sequence[Value], kwargs: Mapping[str, Value]) -> dict[str, Value]:
        parameters = self._node.args
        certain = list(takewhile(lambda value: not _may_be_missing(value), args))
        variables = dict(zip(self.positional, certain, strict=False))
        if parameters.vararg:
            variables[parameters.vararg.arg] = tuple(args[min(len(certain), len(self.positional)) :])
        names = [*self.positional, *(parameter.arg for parameter in parameters.kwonlyargs)]
        for name in names[len(certain[: len(self.positional)]) :]:
            if name not in kwargs and name in self.positional and len(certain) < len(args):
                variables[name] = unknown_from(args[len(certain) :], name)
            else:
                fallback = self._defaults[name] if name in self._defaults else Unknown(name)
                variables[name] = kwargs.get(name, kwargs.get(MORE_KEYWORDS, fallback))
        if parameters.kwarg:
            rest = {value if key == MORE_KEYWORDS else key: value for key, value in kwargs.items() if key not in names}
            variables[parameters.kwarg.arg] = run.new(rest)
        return variables


class Partial(Model):
    """A function with some arguments given: a bound method, or the result of `functools.partial`."""

    def __init__(self, function: Value, args: Sequence[Value], kwargs: Mapping[str, Value] | None = None) -> None:
        self.name = getattr(function, "name", "a function")
        self._function = function
        self._args = args
        self._kwargs = kwargs or {}

    def attribute(self, run: Machine, name: str) -> Value:
        return self._function.attribute(run, name) if isinstance(self._function, Function) else NotImplemented

    def captured(self, run: Machine) -> list[Value]:
        return [self._function, *self._args, *self._kwargs.values()]

    def call(self, call: Call) -> Value:
        return call.run.call(self._function, [*self._args, *call.args], {**self._kwargs, **call.kwargs})


def _may_be_missing(value: Value) -> bool:
    return type(value) is Choice and len(list(options(value))) < value.paths
