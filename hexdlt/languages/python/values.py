"""The values that the evaluator computes for Python expressions, and helpers that inspect them.

Constants, tuples, lists and dicts are ordinary Python objects. A string that is known only in part holds placeholders.
Everything else is a `Model`, an `Unknown`, or a `Choice` between the values of two execution paths.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple

from hexdlt.languages.python.skimming import Bearing
from hexdlt.model.digests import combined, text_digest
from hexdlt.model.placeholders import (
    Reason,
    first_placeholder,
    has_placeholder,
    placeholder,
    placeholders_in,
    unnumbered,
)
from hexdlt.model.spans import Written

if TYPE_CHECKING:
    from hexdlt.languages.python.machine import Machine

Value = Any

ABSENT: Value = type("Absent", (), {})()
"""The value of a variable, key or list item on a path where it does not exist."""
MORE_KEYWORDS = "**"
"""The key in `Call.kwargs` that stands for unknown keyword arguments, as in `f(**unknown)`."""

_MAX_STEPS = 20

WOULD_RAISE = (ArithmeticError, LookupError, ValueError)
"""Errors that mean an operation would also fail in a real run. The operation's result is then unknown."""
OUR_FAULT = (AttributeError, TypeError)
"""Errors that mean one of our models missed a case, unless they are raised inside `as_in_python`."""


@contextmanager
def as_in_python() -> Iterator[None]:
    """Wraps a real Python operation on the source's values, so that `1 < "a"` is blamed on the source, not on us."""
    try:
        yield
    except OUR_FAULT as error:
        raise ValueError("The values do not suit the operation.") from error


def required(value: Value, kind: type | UnionType) -> Value:
    """Returns `value` if it has the given type. Otherwise raises ValueError, which makes the call's result unknown."""
    if not isinstance(value, kind):
        raise ValueError("The argument is of another type, or unknown.")
    return value


def _no_part(key: Value) -> None:
    return None


class Unknown:
    """A value that only a run can tell. `sources` are the dataframes and columns that went into it."""

    __slots__ = ("digest", "is_test", "name", "part", "pattern", "reason", "sources", "steps")

    def __init__(self, name: str, reason: Reason = Reason.COMPUTED, sources: tuple["Model", ...] = ()) -> None:
        self.name = name[:80]
        self.reason = reason
        self.sources = sources
        self.digest = text_digest(self.name)
        """Tells values apart for fingerprints: `now() - timedelta(days=7)` from the same with 30 days."""
        self.steps: tuple[Written, ...] = ()
        """The expressions that made this value from its `sources`."""
        self.is_test = False
        """Whether this is the outcome of an `if`, so that its `sources` only decide."""
        self.part: Callable[[Value], Unknown | None] = _no_part
        """Narrows fetched rows to an index or field name (None for any item), giving an item with fewer `sources`."""
        self.pattern: str | None = None
        """The glob that this value is a match of, if it is a path that `glob` gives."""

    @property
    def is_plain(self) -> bool:
        """Whether there is nothing to know of the value but its data, so that two such are as good as one."""
        return self.reason is Reason.COMPUTED and self.part is _no_part and not self.pattern and not is_unlisted(self)

    @property
    def text(self) -> str:
        return placeholder(self.reason, self.name)


UNLISTED = Unknown("the names in an unknown schema")
"""In a list of a dataframe's column names, this stands for the names that a wildcard hides."""
RECASED = Unknown(f"{UNLISTED.name}, in another case")
"""`UNLISTED` after `.lower()`, `.upper()` or `.casefold()`."""
_UNLISTED_TEXTS = (UNLISTED.text, RECASED.text)


class Gap:
    """The decision of a gap: a `Choice` in a list that stands for any number of items. `several` makes a gap."""

    __slots__ = ("tested",)

    def __init__(self, tested: Unknown | None = None) -> None:
        self.tested = tested
        """The data that decides how many items there are, such as a text whose words they are."""


class Choice:
    """A value that differs between paths: `yes` where `decision` holds, and `no` where it does not.

    If `flag` is unknown, `"a" if flag else "b"` evaluates to `Choice(flag, "a", "b")`.
    """

    __slots__ = ("decision", "no", "paths", "yes")

    def __init__(self, decision: Hashable, yes: Value, no: Value) -> None:
        self.decision = decision
        self.yes = yes
        self.no = no
        self.paths: int = (yes.paths if type(yes) is Choice else 1) + (no.paths if type(no) is Choice else 1)

    @property
    def may_be_absent(self) -> bool:
        return any(side is ABSENT for side in sides_of(self)[0])


class Equality(NamedTuple):
    """The decision `subject == constant`. A path that assumes `env == "dev"` also knows that `env != "prod"`."""

    subject: Hashable
    constant: Hashable


class Members(dict[Value, None]):
    """A set, kept in insertion order so that the same source always gives the same graph."""


class Defaults(dict[Value, Value]):
    """A `defaultdict`, whose default factory is `make`."""

    make: Value = None


_SPELLED_OUT = (str, bytes, float, bool, range, type(None))
_FLAT = frozenset({Unknown, str, int, float, bool, type(None)})
_HOLDERS = (list, tuple, dict, Choice)
_MAY_HOLD_CHOICES = frozenset({Choice, list, tuple, dict, Members})


class Call(NamedTuple):
    """The evaluated arguments of one call, and the machine that is running it."""

    run: "Machine"
    args: Sequence[Value]
    kwargs: Mapping[str, Value]
    name: str = ""
    """The name of the library function or method that is called."""

    def get(self, position: int | None, name: str = "", default: Value = None) -> Value:
        """Returns an argument, whether passed by position or by name. `position` is None if it is keyword-only."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, self.kwargs.get(MORE_KEYWORDS, default) if name else default)

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]


class Model:
    """The base class of objects whose behaviour is modelled, such as dataframes, functions and modules.

    Each method is a hook for one Python operation. A hook returns NotImplemented for what it does not follow.
    """

    name = "an object"
    holds_data = False
    """Whether the object is a dataframe or a column. An `Unknown` computed from it keeps it in `sources`."""
    is_entry = False
    """Whether the object is one row's value, as `row["a"]` is. It may be of any type, or None."""
    bearing = Bearing.EFFECTS
    is_constant = False
    """Whether the object never changes and using it has no effect, so that what is built from it can be reused."""

    def attribute(self, run: "Machine", name: str) -> Value:
        return NotImplemented

    def set_attribute(self, run: "Machine", name: str, value: Value) -> None:
        """Handles `obj.name = value`. By default the assignment has no bearing on lineage."""

    def call(self, call: Call) -> Value:
        return NotImplemented

    def item(self, run: "Machine", key: Value) -> Value:
        return NotImplemented

    def set_item(self, run: "Machine", key: Value, value: Value) -> None:
        """Handles `obj[key] = value`, or `del obj[key]` if `value` is ABSENT."""

    def operate(self, run: "Machine", sign: str, operands: Sequence[Value]) -> Value:
        """Handles an operator, such as "+" or "neg". `operands` are in source order, and include this object."""
        return NotImplemented

    def items(self, run: "Machine") -> list[Value] | None:
        """Returns the items that iterating over the object yields, or None if they are not known."""
        return None

    def contains(self, run: "Machine", item: Value) -> Value:
        """Handles `item in obj`. By default the evaluator searches `items` instead."""
        return NotImplemented

    def entered(self, run: "Machine") -> Value:
        """Returns the value that `with obj as name` binds."""
        return self

    def length(self, run: "Machine") -> Value:
        """Handles `len(obj)`. By default the evaluator counts `items` instead."""
        return NotImplemented

    def discarded(self, run: "Machine") -> None:
        """Is called when a statement drops this object as its result, which means the code ran for its effects."""

    def text(self, run: "Machine") -> str | None:
        return None

    def truth(self) -> bool | None:
        return None if self.holds_data else True

    def digest(self) -> int:
        """Returns what the object adds to the fingerprint of a column that is computed with it."""
        return text_digest(self.name)

    def code(self) -> list[Value]:
        """Returns the functions and constants that the object brings along, such as the members of its class."""
        return []

    def origins(self) -> frozenset[object]:
        """Returns the columns that the object's values come from, by which a loop tells that it has gained some."""
        return frozenset()

    def masked_by(self, name: str) -> "Model":
        """Returns the object as the one-way function `name` is given it: a column's inputs then count as masked."""
        return self

    def admits(self, value: Value) -> bool | None:
        """For a model of a class, returns `isinstance(value, cls)`, or None if the answer is not certain."""
        return None

    def merged(self, other: "Model") -> "Model | None":
        """Returns one object with the lineage of this and `other`, to replace a `Choice`. None keeps them apart."""
        return None

    def either(self, decision: Hashable, other: "Model") -> "Model | None":
        """Like `merged`, but the result may remember that it is this object if `decision` holds, and `other` if not."""
        return self.merged(other)

    def condensed(self, run: "Machine", choice: Choice) -> Value:
        """Returns a smaller choice for a large one that holds this object, if it must not become unknown."""
        return NotImplemented

    def after_opaque(self, run: "Machine", result: Unknown) -> Value:
        """Returns a better value than `result` for a call that was given this object and could not be followed."""
        return NotImplemented


class Native(Model):
    """A library function, or a method of `receiver`, that one of our own functions implements."""

    bearing = Bearing.NONE

    def __init__(
        self, name: str, function: Callable[[Call], Value], receiver: Value = None, path_by_path: bool = True
    ) -> None:
        """Wraps `function` as a value that the source can call.

        Args:
            function: Computes the result. If it returns NotImplemented or raises, the call is not followed.
            receiver: The object that a method belongs to. A result that is not followed remembers its data.
            path_by_path: Whether to call `function` once per path when arguments differ, instead of passing choices.
        """
        self.name = name
        self.receiver = receiver
        self._function = function
        self._path_by_path = path_by_path

    def call(self, call: Call) -> Value:
        if not self._path_by_path or (not call.kwargs and _MAY_HOLD_CHOICES.isdisjoint(map(type, call.args))):
            return self._attempt(Call(call.run, call.args, call.kwargs, self.name))
        return call.run.spread(
            [call.args, call.kwargs], lambda one: self._attempt(Call(call.run, one[0], one[1], self.name))
        )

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
    """A modelled module or other namespace. `members` are used as given, and `functions` are wrapped in `Native`."""

    def __init__(self, name: str, members: Mapping[str, Value] | None = None, **functions: Callable[[Call], Value]):
        self.name = name
        self.members = dict(members or {}) | {key: Native(key, function) for key, function in functions.items()}
        for key in functions:
            self.members[key].bearing = self.bearing

    def attribute(self, run: "Machine", name: str) -> Value:
        return self.members.get(name, NotImplemented)


class PureLibrary(Library):
    """A library whose functions only compute their results."""

    bearing = Bearing.NONE


def several(item: Value, tested: Unknown | None = None) -> Choice:
    """Returns a gap: a list entry that stands for any number of items like `item`, or for none."""
    return Choice(Gap(tested), item, ABSENT)


def is_gap(value: Value) -> bool:
    return type(value) is Choice and type(value.decision) is Gap and (value.no is ABSENT or value.yes is ABSENT)


def typical(item: Value) -> Value:
    """Returns the item that a gap repeats, or `item` unchanged if it is not a gap."""
    return item.yes if is_gap(item) else item


def in_any_order(items: Iterable[Value], tested: Unknown | None = None) -> list[Value]:
    """Turns every item into a gap, for a list whose order is no longer known."""
    return [several(option, tested) for item in items for option in options(item)]


def is_text(value: Value) -> bool:
    """Whether `value` is a string with no placeholder in it."""
    return isinstance(value, str) and not has_placeholder(value)


def is_vague(value: Value) -> bool:
    """Whether `value` is an `Unknown`, a `Choice`, or a string with a placeholder in it."""
    return type(value) in (Unknown, Choice) or (isinstance(value, str) and has_placeholder(value))


def is_entry(value: Value) -> bool:
    return isinstance(value, Model) and value.is_entry


def is_unlisted(value: Value) -> bool:
    """Whether `value` is the name of a column that a wildcard hides, unchanged except for letter case."""
    return value is UNLISTED or value is RECASED or (isinstance(value, str) and value in _UNLISTED_TEXTS)


def options(value: Value) -> Iterator[Value]:
    """Yields what `value` is on each path, skipping the paths where it is ABSENT."""
    if type(value) is Choice:
        yield from options(value.yes)
        yield from options(value.no)
    elif value is not ABSENT:
        yield value


def sides_of(choice: Choice) -> tuple[list[Value], list[Hashable]]:
    """Returns what a choice is on each path, ABSENT included, and the decisions between those paths."""
    sides, decisions, pending = [], [], [choice]
    while pending:
        if type(value := pending.pop()) is Choice:
            decisions.append(value.decision)
            pending += value.no, value.yes
        else:
            sides.append(value)
    return sides, decisions


def data_tested_by(decision: Hashable) -> Unknown | None:
    """Returns the value that a decision tests, if any data went into it."""
    kind = type(decision)
    tested: Value = decision.subject if kind is Equality else decision.tested if kind is Gap else decision  # type: ignore[attr-defined]
    return tested if type(tested) is Unknown and tested.sources else None


def within(values: Iterable[Value], limit: int = 10_000) -> list[Value]:
    """Flattens lists, tuples, dicts and choices into the values they hold, opening at most `limit` of them."""
    if _FLAT.issuperset(map(type, pending := list(values))):
        return pending
    pending.reverse()
    found = []
    seen: set[int] = set()
    while pending and len(seen) < limit:
        value = pending.pop()
        if not isinstance(value, _HOLDERS):
            found.append(value.stop if type(value) is slice and type(value.stop) is Unknown else value)
        elif id(value) not in seen:
            seen.add(id(value))
            inner = [*value, *value.values()] if isinstance(value, dict) else value
            pending += [value.no, value.yes] if type(value) is Choice else inner[::-1]  # type: ignore[index]
            if type(value) is Choice and (tested := data_tested_by(value.decision)):
                # As in a SQL CASE, the data in the condition is part of the value's lineage.
                pending.append(tested)
    return found


def sources_of(value: Value) -> list[Value]:
    """Flattens `value`, and replaces each `Unknown` by the dataframes and columns that went into it."""
    return [part for one in within([value]) for part in (one.sources if type(one) is Unknown else [one])]


def unknown_from(values: Iterable[Value], name: str, formatted: Mapping[str, Unknown] | None = None) -> Unknown:
    """Returns the unknown result of a computation on `values`, which remembers the dataframes and columns among them.

    The result takes the name and reason of the first unknown or placeholder in `values`. `name` is the fallback.
    `formatted` holds the data that each placeholder stands for.
    """
    cause: tuple[Reason, str] | None = None
    sources: dict[Model, None] = {}
    steps: list[Written] = []
    digests = [text_digest(name)]
    for value in within(values):
        if type(value) is Unknown:
            digests.append(value.digest)
            cause = cause or (value.reason, value.name)
            if value.sources:
                steps += value.steps
                for source in value.sources:
                    sources[source] = None
            continue
        digests.append(_digest(value))
        if isinstance(value, str) and has_placeholder(value):
            held = [formatted[one] for one in placeholders_in(value) if one in formatted] if formatted else []
            cause = cause or ((held[0].reason, held[0].name) if held else first_placeholder(value))
            sources.update(dict.fromkeys(source for one in held for source in one.sources))
        elif isinstance(value, Model) and value.holds_data:
            sources[value] = None
    reason, name = cause or (Reason.COMPUTED, name)
    # A value computed from `UNLISTED` is a different name, so `is_unlisted` must not match it.
    made = Unknown("a name from an unknown schema" if name.startswith(UNLISTED.name) else name, reason, tuple(sources))
    made.digest, made.steps = combined(tuple(digests)), tuple(steps[-_MAX_STEPS:])
    return made


def digest_of(value: Value) -> int:
    """Returns what a value adds to the fingerprint of a column that is computed with it."""
    return combined(tuple(map(_digest, within([value]))))


def _digest(value: Value) -> int:
    if type(value) is Unknown:
        return value.digest
    if isinstance(value, Model):
        return value.digest()
    if isinstance(value, slice):
        return digest_of([value.start, value.stop, value.step])
    if type(value) is int:
        return text_digest(hex(value))
    return text_digest(unnumbered(repr(value)) if isinstance(value, _SPELLED_OUT) else type(value).__name__)
