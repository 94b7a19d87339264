"""What a Python expression can be worth.

Constants, tuples, lists and dicts stand for themselves. Text that is known only in part holds placeholders.
Everything else is a `Model`, an `Unknown`, or a `Choice` between the values of two paths.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple

from hexdlt.model.placeholders import Reason, first_placeholder, has_placeholder, placeholder

if TYPE_CHECKING:
    from hexdlt.languages.python.machine import Machine

Value = Any

ABSENT: Value = type("Absent", (), {})()
"""What a variable, key or list item is on a path that never made it."""
MORE_KEYWORDS = "**"
"""Among a call's keywords, stands for those of a mapping that is not known."""

WOULD_RAISE = (ArithmeticError, LookupError, ValueError)
"""What an operation raises on values that it does not suit. Its result is then unknown."""
OUR_FAULT = (AttributeError, TypeError)
"""These mean that a model forgot a case, unless they come from `as_in_python`."""


@contextmanager
def as_in_python() -> Iterator[None]:
    """Around one of Python's own operations on the source's values. What it refuses, it would refuse in a run too."""
    try:
        yield
    except OUR_FAULT as error:
        raise ValueError("The values do not suit the operation.") from error


def required(value: Value, kind: type | UnionType) -> Value:
    """For an argument without which a call cannot be followed."""
    if not isinstance(value, kind):
        raise ValueError("The argument is of another type, or unknown.")
    return value


def _no_part(key: Value) -> None:
    return None


class Unknown:
    """A value that only a run can tell. `sources` are the dataframes and columns that went into it."""

    __slots__ = ("name", "part", "reason", "sources")

    def __init__(self, name: str, reason: Reason = Reason.COMPUTED, sources: tuple["Model", ...] = ()) -> None:
        self.name = name[:80]
        self.reason = reason
        self.sources = sources
        self.part: Callable[[Value], Unknown | None] = _no_part
        """For rows that were fetched: the item of an index or name, or of None for any item, with fewer sources."""

    @property
    def text(self) -> str:
        return placeholder(self.reason, self.name)


UNLISTED = Unknown("the names in an unknown schema")
"""Among a dataframe's column names, stands for those that a wildcard hides."""
RECASED = Unknown(f"{UNLISTED.name}, in another case")


class Gap:
    """The decision behind a list item that stands for any number of items."""


class Choice:
    """One value where `decision` holds, and another where it does not."""

    __slots__ = ("decision", "no", "paths", "yes")

    def __init__(self, decision: Hashable, yes: Value, no: Value) -> None:
        self.decision = decision
        self.yes = yes
        self.no = no
        self.paths: int = sum(side.paths if type(side) is Choice else 1 for side in (yes, no))


class Members(dict[Value, None]):
    """A set. It keeps the order of insertion, so that the same source always gives the same graph."""


class Defaults(dict[Value, Value]):
    """A `defaultdict`."""

    make: Value = None


class Call(NamedTuple):
    run: "Machine"
    args: Sequence[Value]
    kwargs: Mapping[str, Value]

    def get(self, position: int | None, name: str = "", default: Value = None) -> Value:
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, self.kwargs.get(MORE_KEYWORDS, default) if name else default)

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]


class Model:
    """An object whose behaviour is modelled. A hook returns NotImplemented for what it does not follow."""

    name = "an object"
    holds_data = False
    """Whether it is a dataframe or a column, which an unknown value made from it must remember."""

    def attribute(self, run: "Machine", name: str) -> Value:
        return NotImplemented

    def set_attribute(self, run: "Machine", name: str, value: Value) -> None:
        """By default the assignment has no bearing on lineage."""

    def call(self, call: Call) -> Value:
        return NotImplemented

    def item(self, run: "Machine", key: Value) -> Value:
        return NotImplemented

    def set_item(self, run: "Machine", key: Value, value: Value) -> None:
        """`value` is ABSENT for `del`."""

    def operate(self, run: "Machine", sign: str, operands: Sequence[Value]) -> Value:
        return NotImplemented

    def items(self, run: "Machine") -> list[Value] | None:
        return None

    def contains(self, run: "Machine", item: Value) -> Value:
        """Where its items do not tell."""
        return NotImplemented

    def entered(self, run: "Machine") -> Value:
        """What `with` binds."""
        return self

    def length(self, run: "Machine") -> Value:
        """Where that is not the number of its items."""
        return NotImplemented

    def discarded(self, run: "Machine") -> None:
        """It is the value of a statement, so the code behind it ran for its effects."""

    def text(self, run: "Machine") -> str | None:
        return None

    def truth(self) -> bool | None:
        return None if self.holds_data else True

    def admits(self, value: Value) -> bool | None:
        """For a class, what `isinstance` says, if that is certain."""
        return None

    def merged(self, other: "Model") -> "Model | None":
        """One object with the lineage of both, so that paths need not be told apart any longer."""
        return None

    def either(self, decision: Hashable, other: "Model") -> "Model | None":
        """As `merged`, for an object that can still tell the sides of the decision apart when it is used."""
        return self.merged(other)

    def after_opaque(self, run: "Machine", result: Unknown) -> Value:
        """What to make of the result of unseen code that was given this object."""
        return NotImplemented


class Native(Model):
    """A function of a library, or a method of `receiver`."""

    def __init__(
        self, name: str, function: Callable[[Call], Value], receiver: Value = None, path_by_path: bool = True
    ) -> None:
        """Unless `path_by_path` is false, `function` is called once for each path that its arguments differ on."""
        self.name = name
        self.receiver = receiver
        self._function = function
        self._path_by_path = path_by_path

    def call(self, call: Call) -> Value:
        if not self._path_by_path:
            return self._attempt(call)
        return call.run.spread([call.args, call.kwargs], lambda one: self._attempt(Call(call.run, *one)))

    def _attempt(self, call: Call) -> Value:
        try:
            result = self._function(call)
        except WOULD_RAISE:
            result = NotImplemented
        except OUR_FAULT as error:
            result = call.run.after_defect(error)
        if result is NotImplemented:
            return call.run.opaque(Unknown(f"{self.name}()"), [self.receiver, *call.values])
        return result


class Library(Model):
    """A module, or another bag of names, that is modelled."""

    def __init__(self, name: str, members: Mapping[str, Value] | None = None, **functions: Callable[[Call], Value]):
        self.name = name
        self.members = dict(members or {}) | {key: Native(key, function) for key, function in functions.items()}

    def attribute(self, run: "Machine", name: str) -> Value:
        return self.members.get(name, NotImplemented)


def several(item: Value) -> Choice:
    return Choice(Gap(), item, ABSENT)


def is_gap(value: Value) -> bool:
    return type(value) is Choice and type(value.decision) is Gap


def typical(item: Value) -> Value:
    """The item itself, or for a gap, the one that stands for all of its items."""
    return item.yes if is_gap(item) else item


def in_any_order(items: Iterable[Value]) -> list[Value]:
    """The same items, none of which has a certain place any longer."""
    return [several(option) for item in items for option in options(item)]


def is_text(value: Value) -> bool:
    """Whether it is a string that is wholly known."""
    return isinstance(value, str) and not has_placeholder(value)


def is_vague(value: Value) -> bool:
    return type(value) in (Unknown, Choice) or (isinstance(value, str) and has_placeholder(value))


def is_unlisted(value: Value) -> bool:
    """Whether it is still the name of such a column, but for letter case."""
    return value is UNLISTED or value is RECASED or (isinstance(value, str) and value in (UNLISTED.text, RECASED.text))


def options(value: Value) -> Iterator[Value]:
    """What it is on each path that has it."""
    if type(value) is Choice:
        yield from options(value.yes)
        yield from options(value.no)
    elif value is not ABSENT:
        yield value


def within(values: Iterable[Value], limit: int = 10_000) -> Iterator[Value]:
    """The values, and what lists, dicts and choices among them hold."""
    pending = list(values)[::-1]
    seen: set[int] = set()
    while pending and len(seen) < limit:
        value = pending.pop()
        if not isinstance(value, list | tuple | dict | Choice):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            inner = [*value, *value.values()] if isinstance(value, dict) else value
            pending += [value.no, value.yes] if type(value) is Choice else inner[::-1]  # type: ignore[index]
            if type(value) is Choice and type(value.decision) is Unknown and value.decision.sources:
                # As in a CASE, the data that decides has a say in the value.
                pending.append(value.decision)


def sources_of(value: Value) -> list[Value]:
    """What a value holds, with each unknown replaced by the data that went into it."""
    return [part for one in within([value]) for part in (one.sources if type(one) is Unknown else [one])]


def unknown_from(values: Iterable[Value], name: str) -> Unknown:
    """A value computed from others. It is unknown for the reason that the first of them is, if one is."""
    cause: tuple[Reason, str] | None = None
    sources: dict[Model, None] = {}
    for value in within(values):
        if type(value) is Unknown:
            cause = cause or (value.reason, value.name)
            sources.update(dict.fromkeys(value.sources))
        elif isinstance(value, str):
            cause = cause or first_placeholder(value)
        elif isinstance(value, Model) and value.holds_data:
            sources[value] = None
    reason, name = cause or (Reason.COMPUTED, name)
    # What is made from such a name is no longer that name.
    return Unknown("a name from an unknown schema" if name.startswith(UNLISTED.name) else name, reason, tuple(sources))
