"""Models the functions that the source defines: binds their arguments and runs their bodies."""

import ast
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from hexdlt.languages.python.code_digests import code_digest
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.scopes import Scope
from hexdlt.languages.python.skimming import Bearing
from hexdlt.languages.python.summaries import Summaries, Variables
from hexdlt.languages.python.values import (
    MORE_KEYWORDS,
    Call,
    Choice,
    Model,
    Unknown,
    Value,
    digest_of,
    options,
    unknown_from,
    within,
)
from hexdlt.model.digests import combined
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code

MAX_CALL_DEPTH = 40


class Function(Model):
    bearing = Bearing.NONE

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
        self._summaries = Summaries(self._follow, self._outer_variables)
        self._origin, self._listing = run.origin, run.listing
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
        outer = _outer_names(self._node)
        run.spend(len(outer))
        return [*self._defaults.values(), *(self._closure.read(run, name) for name in outer if self._closure)]

    def _outer_variables(self) -> Variables:
        """Finds the outer variables that the function names, and likewise those of the functions that it calls."""
        functions, found = [self], []
        for function in functions:
            for name in _outer_names(function._node):
                if function._closure and (holder := function._closure.holder(name)):
                    found.append((holder.variables, name))
                    called = (one for one in within([holder.variables[name]]) if isinstance(one, Function))
                    functions += [one for one in dict.fromkeys(called) if one not in functions]
        return found

    def digest(self) -> int:
        """Hashes the function's code with the constants that it reads, and likewise the functions that it calls."""
        functions, digests = [self], []
        for function in functions:
            code, names = code_digest(function._node)
            holders = [function._closure.holder(name) if function._closure else None for name in names]
            held = [holder.variables[name] if holder else name for name, holder in zip(names, holders, strict=True)]
            digests.append(code)
            for value in within([held, *(one.code() for one in within(held) if isinstance(one, Model))]):
                called = value._function if isinstance(value, Partial) else value
                if isinstance(called, Function):
                    functions += [] if called in functions else [called]
                    digests.append(functions.index(called))
                elif not (isinstance(value, Model) and value.holds_data):
                    digests.append(digest_of(value))
        return combined(tuple(digests))

    def after_opaque(self, run: Machine, result: Unknown) -> Value:
        if run.on_escape:
            run.on_escape(self)
        return NotImplemented

    def call(self, call: Call) -> Value:
        run = call.run
        if len(run.calls) >= MAX_CALL_DEPTH:
            raise SourceError(Code.TOO_LARGE, f"Calls nest more than {MAX_CALL_DEPTH} deep. Simplify the code.")
        outer = [(depth, work) for function, depth, work in run.calls if function is self]
        if outer and run.work - outer[0][1] > run.effort.for_names:
            return NotImplemented
        levels = len({depth for depth, _ in outer} | {run.journal.depth})
        if levels > (1 if all(type(one) is Unknown for one in call.args) else 2):
            # Recursion under undecided tests, as over the fields of an unknown schema, might never end.
            return NotImplemented
        if self.name.lower() in run.masking:
            kwargs = {key: run.masked(one, self.name) for key, one in call.kwargs.items()}
            call = Call(run, [run.masked(one, self.name) for one in call.args], kwargs)
        try:
            result = self._summaries.result_of(call)
            return self._follow(call) if result is NotImplemented else result
        except SourceError as error:
            if error.code is not Code.TOO_LARGE or run.calls or run.skim or not run.may_recover:
                raise
            run.may_recover = False
            run.grant_last_steps()
            run.report(error.code, str(error))
            return run.opaque(Unknown(f"{self.name}()"), [*call.values, *run.derived(self.captured(run)).sources])

    def _follow(self, call: Call) -> Value:
        run = call.run
        scope = Scope(run.new(self._bound(run, call.args, call.kwargs)), self._closure)
        if self.owner is not None and call.args:
            scope.receiver = (self.owner, call.args[0])
        caller = run.origin, run.line, run.listing, run.node
        run.origin, run.listing, run.node = self._origin, self._listing, self._node
        run.called.add((self._origin, self._node.lineno))
        run.calls.append((self, run.journal.depth, run.work))
        try:
            return self._body(scope)
        finally:
            run.calls.pop()
            run.origin, run.line, run.listing, run.node = caller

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

    bearing = Bearing.VALUES

    def __init__(self, function: Value, args: Sequence[Value], kwargs: Mapping[str, Value] | None = None) -> None:
        self.name = getattr(function, "name", "a function")
        self._function = function
        self._args = args
        self._kwargs = dict(kwargs or {})

    def attribute(self, run: Machine, name: str) -> Value:
        return self._function.attribute(run, name) if isinstance(self._function, Function) else NotImplemented

    def captured(self, run: Machine) -> list[Value]:
        return [self._function, *self._args, *self._kwargs.values()]

    def digest(self) -> int:
        return digest_of([self._function, self.code()])

    def code(self) -> list[Value]:
        given = within([self._args, self._kwargs])
        return [given, *(one.code() for one in given if isinstance(one, Model))]

    def call(self, call: Call) -> Value:
        return call.run.call(self._function, [*self._args, *call.args], {**self._kwargs, **call.kwargs})


def _outer_names(function: ast.FunctionDef | ast.Lambda) -> Sequence[str]:
    return code_digest(function)[1]


def _may_be_missing(value: Value) -> bool:
    return type(value) is Choice and len(list(options(value))) < value.paths
