"""What every part of the evaluator needs of a value: its truth, its items, its text, and a call to it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NoReturn, Protocol

from hexdlt.languages.python.branching import Paths, RaisedError
from hexdlt.languages.python.values import (
    ABSENT,
    Call,
    Choice,
    Members,
    Model,
    Unknown,
    Value,
    is_gap,
    is_unlisted,
    is_vague,
    several,
    unknown_from,
    within,
)
from hexdlt.model.defects import explain_defect
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import Reason, first_placeholder, known_parts, placeholder, placeholders_in
from hexdlt.relational.derivation import Derivation

SCALARS = (str, int, float, bytes, type(None))

MethodTables = Mapping[str, Mapping[str, Callable[..., Value]]]
"""The methods of a library's types. They build such objects themselves, so the types cannot import them."""

_MAX_NESTED_TESTS = 4


class Origin(Protocol):
    """Where a piece of source stands in its file."""

    @property
    def file(self) -> str: ...

    def locate(self, line: int, /) -> int | None: ...


class Machine(Paths):
    def __init__(self, methods: MethodTables | None = None) -> None:
        super().__init__()
        self.methods = methods or {}
        self.origin: Origin | None = None
        self.line = 1
        self.calls: list[tuple[Model, int]] = []
        """The functions in progress, each with how many branches were open when it began."""
        self.doubts = 0
        """How many things have been done that might fail in a run."""
        self.is_guarded = False
        """Whether the statement in hand is all that a `try` holds, so that its failure is provided for."""
        self.on_escape: Callable[[Model], None] | None = None
        """Is told of each of the source's functions that unseen code is given."""
        self.variable: Callable[[str], Value] = Unknown
        """Reads a variable of the code that makes the call in hand, as `df.query` does."""
        self.given: Sequence[Value] = ()
        """The arguments of the latest call to unseen code."""
        self.findings: list[Finding] = []
        self._spelled: dict[str, tuple[Model, ...]] = {}

    def here(self) -> Derivation:
        """An empty derivation at the line in hand."""
        return derivation_at(self.origin, self.line)

    def report(self, code: Code, message: str) -> None:
        place = self.here()
        self.findings.append(Finding(code, message, None, place.file, place.line))

    def after_defect(self, error: Exception) -> Value:
        """Reports a fault of ours in a model. The operation then counts as one that is not followed."""
        self.report(Code.INTERNAL_ERROR, explain_defect(error))
        return NotImplemented

    def fail(self) -> NoReturn:
        """The source raises on the path in hand. Other paths go on, so a `try` around them must know of it."""
        self.doubts += 1
        raise RaisedError

    def new(self, container: Value) -> Value:
        """Enters a list or dict that has just been made."""
        self.spend(len(container) // 4)
        self.journal.born(container)
        return container

    def call(self, callee: Value, args: Sequence[Value] = (), kwargs: Mapping[str, Value] | None = None) -> Value:
        if type(callee) is Choice:
            return self.split(callee, lambda one: self.call(one, args, kwargs))
        call = Call(self, args, kwargs or {})
        result = callee.call(call) if isinstance(callee, Model) else NotImplemented
        return self.opaque(callee, call.values) if result is NotImplemented else self.now(result)

    def opaque(self, callee: Value, given: Sequence[Value]) -> Value:
        """The result of code that is not followed. It remembers the data that went in."""
        self.doubts += 1
        self.given = given
        result = unknown_from([callee, *given], getattr(callee, "name", "a call"))
        for value in within(given):
            if isinstance(value, Model) and (made := value.after_opaque(self, result)) is not NotImplemented:
                return made
        return result

    def truth(self, value: Value) -> bool | Choice:
        if type(value) is Choice:
            answer: bool | Choice = self.split(value, self.truth)
            return answer
        if isinstance(value, Model):
            known = value.truth()
        elif isinstance(value, str):
            known = any(known_parts(value)) or (None if value else False)
        elif isinstance(value, list | tuple | dict):
            entries = value.values() if isinstance(value, dict) else value
            sure = any(type(self.now(entry)) is not Choice and self.now(entry) is not ABSENT for entry in entries)
            known = sure or (None if value else False)
        else:
            known = None if type(value) is Unknown else bool(value)
        return self.undecided(identity(value)) if known is None else known

    def undecided(self, decision: Hashable) -> bool | Choice:
        answer: bool | Choice = self.now(self.choose(decision, True, False))
        return answer

    def branch(self, test: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        truth = self.truth(test)
        if type(truth) is not Choice:
            return then() if truth else otherwise()
        if truth.paths > 2 and truth.paths + len(self.assumed) > 2 * _MAX_NESTED_TESTS:
            # Each path would run one of the two again. A decision of its own runs each once.
            return self.fork(object(), then, otherwise)
        return self.split(truth, lambda holds: then() if holds else otherwise())

    def iterate(self, value: Value) -> list[Value]:
        """Its items. One that only some paths have is a choice with an ABSENT side."""
        value = self.now(value)
        items: Iterable[Value] | None = None
        if type(value) is Choice:
            ours, theirs = ([] if side is ABSENT else self.iterate(side) for side in (value.yes, value.no))
            items = [self.choose(value.decision, item, ABSENT) for item in ours]
            items += [self.choose(value.decision, ABSENT, item) for item in theirs]
        elif isinstance(value, dict):
            items = [self.entry(key, held, key) for key, held in value.items()]
        elif isinstance(value, list | tuple | range | str) and not is_vague(value):
            items = value
            self.spend(len(value[: 10**9]) // 4)
        elif isinstance(value, Model):
            items = value.items(self)
        if items is None:
            part = value.part(None) if type(value) is Unknown else None
            return [several(part or unknown_from([value], "the items of a loop"))]
        return [item for item in map(self.now, items) if item is not ABSENT]

    def entry(self, key: Value, held: Value, item: Value) -> Value:
        """`item`, on the paths where a dict has the entry."""
        if type(held) is Choice:
            return self.choose(held.decision, self.entry(key, held.yes, item), self.entry(key, held.no, item))
        return ABSENT if held is ABSENT else several(item) if type(key) is Unknown else item

    def each(self, items: Iterable[Value], make: Callable[[Value], Value]) -> list[Value]:
        """Maps items, each on the paths that have it. `make` returns ABSENT to leave one out."""
        made = []
        for item in items:
            self.spend()
            if is_gap(item):
                one = make(item.yes)
                made.append(one if one is ABSENT else several(self.present(one)))
            else:
                made.append(self.split(item, lambda one: one if one is ABSENT else make(one)))
        result: list[Value] = self.new([item for item in made if item is not ABSENT])
        return result

    def present(self, value: Value) -> Value:
        """The value on the paths that have one."""
        if type(value) is not Choice:
            return value
        yes, no = self.present(value.yes), self.present(value.no)
        return yes if no is ABSENT else no if yes is ABSENT else self.now(self.choose(value.decision, yes, no))

    def text(self, value: Value) -> str:
        """What `str` gives, with a placeholder for what is not known."""
        if isinstance(value, str):
            return value
        if isinstance(value, Model) and (text := value.text(self)) is not None:
            return text
        if is_unlisted(value):
            return str(value.text)
        return str(value) if self.is_known(value) else self.placeholder_for([value], getattr(value, "name", "a value"))

    def placeholder_for(self, values: Sequence[Value], name: str) -> str:
        """A placeholder that was made from data gets a name of its own, by which that data is found again."""
        unknown = unknown_from(values, name)
        if not unknown.sources:
            return unknown.text
        text = placeholder(unknown.reason, f"{unknown.name} (value {len(self._spelled) + 1} from data)")
        self._spelled[text] = unknown.sources
        return text

    def data_in(self, text: str) -> Unknown:
        """The dataframes and columns that were formatted into a text."""
        sources = (source for one in placeholders_in(text) for source in self._spelled.get(one, ()))
        return Unknown("a formatted value", sources=tuple(sources))

    def is_known(self, value: Value) -> bool:
        """Whether it is plain data throughout, so that Python's own operations on it are safe and true."""
        pending = [value]
        while pending:
            value = pending.pop()
            self.spend(1 + len(value) // 100 if isinstance(value, str) else 1)
            if isinstance(value, list | tuple):
                pending += value
            elif type(value) is dict:
                pending += [*value, *value.values()]
            elif type(value) is Members or not isinstance(value, SCALARS) or is_vague(value):
                return False
        return True


def derivation_at(origin: Origin | None, line: int) -> Derivation:
    return Derivation(None, origin.file, origin.locate(line)) if origin else Derivation(None, None, None)


def identity(value: Value) -> Hashable:
    """What tells one unknown value from another, so that testing it twice gives one answer."""
    if isinstance(value, str) and (cause := first_placeholder(value)) and cause[0] is not Reason.COMPUTED:
        return value
    if isinstance(value, Model) and value.holds_data:
        return Unknown("a test of data", sources=(value,))
    return value if type(value) is Unknown else object()
