"""Evaluates Jinja expressions as far as their values are known from the code. Nothing is rendered or run."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from jinja2 import nodes

from hexdlt.model.placeholders import Reason, placeholder

MAX_ITEMS = 10_000
MAX_TEXT = 2_000_000


class Value(NamedTuple):
    content: Any
    """A plain Python value or, if the value is not known, the placeholder that stands for it."""
    known: bool = True
    fixed: bool = True
    """False if a run may have another value. So an input's default fills in names, but never decides a branch."""
    raw: bool = False
    """Whether the value goes into the SQL as text, as with `sqlsafe`, rather than as a bound parameter."""

    @classmethod
    def unknown(cls, reason: Reason, name: str) -> "Value":
        return cls(placeholder(reason, name), known=False, fixed=False)


Names = Mapping[str, Value]

_OPERATORS: dict[type, Callable[..., Any]] = {
    nodes.Add: operator.add,
    nodes.Sub: operator.sub,
    nodes.Div: operator.truediv,
    nodes.FloorDiv: operator.floordiv,
    nodes.Mul: lambda left, right: float(left) * right if isinstance(left, float) else int(left) * int(right),
    nodes.Mod: lambda left, right: int(left) % right,
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda item, items: item in items,
    "notin": lambda item, items: item not in items,
}


def _replace(text: object, old: str, new: str) -> str:
    if len(str(text)) * len(new) > MAX_TEXT:
        raise ValueError("too long")
    return str(text).replace(old, new)


def _join(items: Any, separator: str = "") -> str:
    if len(items) * len(separator) > MAX_TEXT:
        raise ValueError("too long")
    return separator.join(map(str, items))


def _range(*bounds: int) -> list[int]:
    if len(range(*bounds)) > MAX_ITEMS:
        raise ValueError("too long")
    return list(range(*bounds))


_FILTERS: dict[str, Callable[..., Any]] = {
    "capitalize": lambda text: str(text).capitalize(),
    "count": len,
    "first": lambda items: items[0],
    "int": int,
    "join": _join,
    "last": lambda items: items[-1],
    "length": len,
    "list": list,
    "lower": lambda text: str(text).lower(),
    "replace": _replace,
    "reverse": lambda items: items[::-1],
    "sort": sorted,
    "string": str,
    "title": lambda text: str(text).title(),
    "trim": lambda text: str(text).strip(),
    "upper": lambda text: str(text).upper(),
}
_METHODS: dict[str, Callable[..., Any]] = {
    "items": lambda entries: list(dict(entries).items()),
    "keys": lambda entries: list(dict(entries)),
    "values": lambda entries: list(dict(entries).values()),
    "get": dict.get,
    "join": lambda separator, items: _join(items, separator),
    "split": str.split,
    "strip": str.strip,
    "startswith": str.startswith,
    "endswith": str.endswith,
    **{name: _FILTERS[name] for name in ("lower", "upper", "replace", "title", "capitalize")},
}


class Evaluator:
    """Evaluates Jinja expressions on one path through a template.

    The path supplies the callbacks: `decide` settles a condition, `call` expands a macro, and `outside` gives the value
    of a notebook variable.
    """

    def __init__(
        self,
        decide: Callable[[nodes.Node, Names], bool],
        call: Callable[[nodes.Call, Names], Value | None],
        outside: Callable[[str], Value],
    ) -> None:
        self._decide = decide
        self._call = call
        self._outside = outside

    def value(self, node: nodes.Node, names: Names) -> Value:
        match node:
            case nodes.Const():
                return Value(node.value)
            case nodes.Name():
                return names.get(node.name) or self._outside(node.name)
            case nodes.CondExpr():
                branch = node.expr1 if self._decide(node.test, names) else node.expr2
                return self.value(branch, names) if branch else Value("", raw=True)
            case nodes.Filter(name="sqlsafe" | "safe", node=nodes.Node() as subject):
                return self.value(subject, names)._replace(raw=True)
            case nodes.Filter(name="default" | "d", node=nodes.Node() as subject, args=[fallback, *_]):
                given = self.value(subject, names)
                unset = not given.known and given.content.startswith(placeholder(Reason.NO_DEFAULT, "")[:-2])
                return self.value(fallback, names)._replace(fixed=False) if unset else given
            case nodes.Concat():
                # Unknown pieces stay as placeholders, so that the SQL around them still parses.
                pieces = [self.value(piece, names) for piece in node.nodes]
                text = "".join(str(piece.content) for piece in pieces)[:MAX_TEXT]
                return Value(text, all(p.known for p in pieces), all(p.fixed for p in pieces))
            case nodes.Call() if (expanded := self._call(node, names)) is not None:
                return expanded
        function, operands = _operation(node)
        values = [self.value(operand, names) for operand in operands]
        if unknown := next((value for value in values if not value.known), None):
            return unknown._replace(raw=False)
        try:
            content = function(*(value.content for value in values)) if function else NotImplemented
        except (ArithmeticError, LookupError, TypeError, ValueError):
            content = NotImplemented
        if content is NotImplemented or _too_big(content):
            return Value.unknown(Reason.COMPUTED, "a Jinja expression")
        return Value(content, fixed=all(value.fixed for value in values))


def _too_big(content: object) -> bool:
    if isinstance(content, int):
        return content.bit_length() > 256
    return isinstance(content, str | list | tuple) and len(content) > (
        MAX_TEXT if isinstance(content, str) else MAX_ITEMS
    )


def _operation(node: nodes.Node) -> tuple[Callable[..., Any] | None, list[nodes.Expr]]:
    """Returns the Python function that a node applies, or None if it is not modelled, and the node's operands."""
    match node:
        case nodes.List() | nodes.Tuple():
            return lambda *items: list(items), node.items
        case nodes.Dict():
            operands = [part for pair in node.items for part in (pair.key, pair.value)]
            return lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)), operands
        case nodes.Getattr(attr=attribute):
            return lambda entries: dict(entries)[attribute], [node.node]
        case nodes.Getitem():
            return operator.getitem, [node.node, node.arg]
        case nodes.Slice():
            return slice, [part or nodes.Const(None) for part in (node.start, node.stop, node.step)]
        case nodes.Neg():
            return operator.neg, [node.node]
        case nodes.Not():
            return operator.not_, [node.node]
        case nodes.And():
            return lambda left, right: left and right, [node.left, node.right]
        case nodes.Or():
            return lambda left, right: left or right, [node.left, node.right]
        case nodes.BinExpr():
            return _OPERATORS.get(type(node)), [node.left, node.right]
        case nodes.Compare(ops=[comparison]):
            return _COMPARISONS.get(comparison.op), [node.expr, comparison.expr]
        case nodes.Filter(node=nodes.Expr() as subject, kwargs=[]):
            return _FILTERS.get(node.name), [subject, *node.args]
        case nodes.Call(node=nodes.Name(name="range"), kwargs=[]):
            return _range, node.args
        case nodes.Call(node=nodes.Getattr() as method, kwargs=[]):
            return _METHODS.get(method.attr), [method.node, *node.args]
    return None, []
