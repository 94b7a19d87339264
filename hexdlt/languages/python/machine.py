"""The state of one evaluation, and the basic operations on a value: testing, iterating, formatting and calling it."""

import ast
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn, Protocol

from hexdlt.languages.python.branching import Paths, RaisedError, answer_to
from hexdlt.languages.python.positions import Excerpt, PythonListing, TextPlace
from hexdlt.languages.python.reuse import Built, Reuse, Texts
from hexdlt.languages.python.skimming import Bearing, NeedsDetailError, Skim
from hexdlt.languages.python.values import (
    ABSENT,
    Call,
    Choice,
    Members,
    Model,
    Unknown,
    Value,
    data_tested_by,
    is_gap,
    is_unlisted,
    is_vague,
    options,
    several,
    unknown_from,
    within,
)
from hexdlt.languages.python.widening import TOO_MANY_PATHS, any_of, compacted, widened
from hexdlt.model.defects import explain_defect
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import Reason, first_placeholder, known_parts, placeholder, placeholders_in
from hexdlt.relational.derivation import Derivation

SCALARS = (str, int, float, bytes, type(None))

MethodTables = Mapping[str, Mapping[str, Callable[..., Value]]]
"""A library's methods, by table and name. They import the types that they build, so the types cannot import them."""

_MAX_NESTED_TESTS = 4
_ONE_WAY = re.compile(r"(bcrypt|farmhash|hashlib|hmac|mmh3|xxhash)\..*|hash|pandas\.util\.hash_\w+|\w+\.crc32")


class Origin(Protocol):
    """The place of a piece of code in its file. `locate` turns a line of the code into a line of the file."""

    @property
    def file(self) -> str: ...

    def locate(self, line: int, /) -> int | None: ...


class Files(Protocol):
    """The files that code may read. `user` is the running file, and None means that only a run can tell."""

    def read(self, path: str, user: str) -> str | None: ...

    def names_in(self, path: str, user: str) -> Sequence[str] | None: ...

    def exists(self, path: str, user: str, is_folder: bool) -> bool | None: ...


class Effort(NamedTuple):
    """How much detail is kept. The first two are limits on the steps of one loop."""

    for_anything: int
    for_names: int
    """The limit for a loop that handles text, which may become the names of tables or columns."""
    gaps: int
    """How many gaps of one list are kept apart. Each costs a turn of every loop over the list."""
    copies: int
    """How many times the rest of a block may be followed, to keep apart the paths that have not left it."""
    blurs: bool
    """Whether a value that is unknown on one path is taken to be so on all, unless it may be a name."""


THOROUGH = Effort(for_anything=20_000, for_names=400_000, gaps=200, copies=4, blurs=False)
"""For pipelines and scripts, whose loops mostly declare things."""
THRIFTY = Effort(for_anything=600, for_names=12_000, gaps=3, copies=1, blurs=True)
"""For notebooks, whose loops mostly compute."""


class Machine(Paths):
    """The state of one evaluation, which is passed around as `run`."""

    def __init__(
        self, methods: MethodTables | None = None, masking: Collection[str] = (), effort: Effort = THOROUGH
    ) -> None:
        super().__init__()
        self.effort = effort
        self.skim: Skim | None = None
        """Is set while code is followed with unknown values in place of known ones."""
        self.risked: list[Model] = []
        """The row's values that the open `try` statements have given to calls which may fail."""
        self.masking = masking
        """The lower-case names of the functions that the settings name as masking."""
        self.methods = methods or {}
        self.accessors: dict[str, Callable[[Model], Value]] = {}
        """Attributes that one library adds to another's objects, such as `plot`. Each may return NotImplemented."""
        self.origin: Origin | None = None
        self.line = 1
        self.files: Files | None = None
        self.main_file = ""
        """The file that was started, as opposed to a module that it imports. Relative paths begin beside it."""
        self.listing: PythonListing | None = None
        self.node: ast.expr | ast.stmt | None = None
        """The expression of `listing` whose operation is being carried out."""
        self.texts: Texts = {}
        """Where each string was last written."""
        self.calls: list[tuple[Model, int, int]] = []
        """The functions in progress, each with how many branches were open, and the `work` done, when it began."""
        self.called: set[tuple[Origin | None, int]] = set()
        """The cell and line of each function that has been called."""
        self.reuse = Reuse()
        self.is_watched = False
        """Whether people see the code's output in an app. Elsewhere, what it prints is not even worked out."""
        self.may_recover = False
        """Whether a call that passes a limit may give an unknown result, so that its statement goes on."""
        self.data_tests = 0
        self.doubts = 0
        """Counts operations that might fail in a real run. A `try` whose body adds none skips its handlers."""
        self.is_guarded = False
        """Whether the current statement is a lookup in a `try` that has a fallback, so a missing key should raise."""
        self.catching = 0
        """How many `try` statements with a handler are open."""
        self.on_escape: Callable[[Model], None] | None = None
        """A callback that receives each function of the source that is passed to code we cannot follow."""
        self.variable: Callable[[str], Value] = Unknown
        """Reads a variable from the scope that makes the current call, as `df.query("a > @limit")` needs to."""
        self.given: Sequence[Value] = ()
        """The arguments of the latest call that could not be followed."""
        self.findings: list[Finding] = []
        self._spelled: dict[str, Unknown] = {}

    @property
    def is_unconditional(self) -> bool:
        """Whether every run reaches the current statement, and stops if it raises."""
        return not (self.assumed or self.catching)

    def here(self) -> Derivation:
        """Returns an empty derivation that points at the current line."""
        return derivation_at(self.origin, self.line)

    def written(self) -> Excerpt | None:
        """Returns the expression that is being evaluated, as a step for the column that it makes."""
        return Excerpt(self.listing, self.node) if self.listing and self.node else None

    def place_of(self, text: str) -> TextPlace:
        """Returns where a string is written, or else the current line."""
        self.reuse.note_lookup_of_place()
        if text in self.texts:
            return TextPlace.of(text, *self.texts[text])
        here = self.here()
        return TextPlace(here.file, lambda line: here.line)

    def reused(self, built: Built) -> None:
        """Has the effects that evaluating a constant had."""
        self.spend(built.steps)
        self.texts.update(built.texts)
        self.reuse.note_reuse(built)

    def report(self, code: Code, message: str) -> None:
        place = self.here()
        self.reuse.interrupt()
        self.findings.append(Finding(code, message, None, place.file, place.line))

    def derived(self, values: Iterable[Value], name: str = "a value") -> Unknown:
        """Returns the unknown result of a computation on `values`. It keeps their data, even if that is in a string."""
        return unknown_from(values, name, self._spelled)

    def decision_on(self, *values: Value) -> Hashable:
        """Returns a new decision, which remembers any data in the values that it tests."""
        test = self.derived(values, "a test of data")
        test.is_test = True
        self.data_tests += bool(test.sources)
        return test if test.sources else object()

    def widened(self, choice: Choice) -> Value:
        return widened(self, choice)

    def blurred(self, choice: Choice) -> Value:
        sides = list(options(choice))
        return sides[0] if len(sides) == 1 else any_of(self, [choice], TOO_MANY_PATHS)

    def compacted(self, items: list[Value]) -> list[Value]:
        return compacted(self, items)

    def tested_by(self, choice: Value) -> Unknown | None:
        return data_tested_by(self.decision_on(self.mapped(choice, lambda one: one is ABSENT)))

    def skimmed(self, skim: Skim, action: Callable[[], Value], keeps_changes: bool = True) -> tuple[Value, bool]:
        """Runs code under a watch, and returns its result and whether it changed nothing that existed before.

        If the code needs more detail, all that it did is undone, and the result is NotImplemented.
        """
        outside, found = self.skim, len(self.findings)
        self.skim = watch = skim.within(outside)
        self.journal.begin()
        try:
            result = action()
        except NeedsDetailError:
            result = NotImplemented
        finally:
            self.skim, changes = outside, self.journal.undo()
        if result is NotImplemented or not keeps_changes:
            is_quiet, self.findings[found:] = len(self.findings) == found, []
            return result, is_quiet and not changes
        for target, state in changes.values():
            self.apply(target, state)
        if outside:
            outside.saw_data |= watch.saw_data
            outside.saw_text |= watch.saw_text
        return result, not changes

    @property
    def is_summarising(self) -> bool:
        """Whether a function is being followed for its summary, in which no text can become a name."""
        return self.skim is not None and self.skim.allowed is Bearing.NONE

    def watch(self, skim: Skim, value: Value) -> None:
        """Tells the watch of a value that the code has come by."""
        for one in options(value) if type(value) is Choice else (value,):
            if isinstance(one, Model):
                skim.check(one)
            elif isinstance(one, str):
                skim.saw_text = True
            elif type(one) is Unknown and one.sources:
                skim.saw_data = True

    def need_name(self) -> None:
        """Is called where a name is not known. If that may be because of skimming, the skim ends."""
        if self.skim:
            raise NeedsDetailError

    def after_defect(self, error: Exception) -> Value:
        """Reports a bug in one of our models, and returns NotImplemented so that the operation is not followed."""
        self.report(Code.INTERNAL_ERROR, explain_defect(error))
        return NotImplemented

    def fail(self) -> NoReturn:
        """Ends the current path because the source raises. Counts a doubt, so an enclosing `try` runs its handlers."""
        self.doubts += 1
        raise RaisedError

    def new(self, container: Value) -> Value:
        """Registers a newly made list or dict with the budget and the journal, and returns it."""
        self.spend(len(container) // 4)
        self.journal.born(container)
        return container

    def call(self, callee: Value, args: Sequence[Value] = (), kwargs: Mapping[str, Value] | None = None) -> Value:
        if type(callee) is Choice:
            return self.split(callee, lambda one: self.call(one, args, kwargs))
        call = Call(self, args, kwargs or {})
        result = callee.call(call) if isinstance(callee, Model) else NotImplemented
        return self.opaque(callee, call.values, list(call.kwargs)) if result is NotImplemented else self.now(result)

    def opaque(self, callee: Value, given: Sequence[Value], keywords: Sequence[str] = ()) -> Value:
        """Returns the result of a call that is not followed. The result remembers the data in the arguments `given`."""
        self.doubts += 1
        self.reuse.interrupt()
        name = getattr(callee, "name", "a call")
        if _ONE_WAY.fullmatch(name) or name.rpartition(".")[2].lower() in self.masking:
            given = [self.masked(one, name) for one in given]
        self.given = given
        held = within(given)
        self.spend(len(held) // 4)
        result = self.derived([callee, *held, keywords], name)
        self.risk(result)
        for value in held:
            if isinstance(value, Model) and (made := value.after_opaque(self, result)) is not NotImplemented:
                return made
        return result

    def attribute_of_unknown(self, owner: Unknown, name: str) -> Value:
        """Lets a library claim a method of an unknown value."""
        return NotImplemented

    def absorb(self, owner: Unknown, values: Sequence[Value]) -> None:
        """Adds data to an unknown object that is changed in place, as an array is by `totals[at] = value`."""
        made = self.derived([owner, *values])
        if len(made.sources) > len(owner.sources) and owner.is_plain:
            if self.is_summarising:
                raise NeedsDetailError
            owner.sources, owner.digest, owner.steps = made.sources, made.digest, made.steps

    def risk(self, *operands: Value) -> None:
        """Notes an operation that may fail for some values of a row, and so decides whether a handler runs."""
        if self.catching and (entries := [one for one in self.derived(operands).sources if one.is_entry]):
            self.doubts += 1
            self.risked += entries

    def masked(self, value: Value, function: str) -> Value:
        """Returns an argument as a one-way function is given it."""
        if isinstance(value, Model):
            return value.masked_by(function)
        data = self.data_in(value) if isinstance(value, str) else value
        if type(data) is not Unknown or not data.sources:
            return value
        hidden = unknown_from([data], function)
        hidden.sources = tuple(source.masked_by(function) for source in hidden.sources)
        return hidden

    def truth(self, value: Value) -> bool | Choice:
        """Returns `bool(value)`, or a choice between True and False if only a run can tell."""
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
        return self.undecided(self.identity(value)) if known is None else known

    def identity(self, value: Value) -> Hashable:
        """Returns the decision that a test of `value` depends on, so that testing an unknown twice gives one answer."""
        if isinstance(value, str) and (cause := first_placeholder(value)) and cause[0] is not Reason.COMPUTED:
            return value
        if isinstance(value, list | tuple | dict):
            # Only the length is tested.
            entries = value.values() if isinstance(value, dict) else value
            return self.decision_on(*(self.tested_by(one) for one in entries if type(one) is Choice))
        return value if type(value) is Unknown else self.decision_on(value)

    def undecided(self, decision: Hashable) -> bool | Choice:
        """Returns a choice between True and False on `decision`, or the answer that the current path assumes."""
        self._forked = True
        return Choice(decision, True, False) if (answer := answer_to(decision, self.assumed)) is None else answer

    def branch(self, test: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """Runs `then` if `test` is true, `otherwise` if it is false, and both if only a run can tell."""
        truth = self.truth(test)
        if type(truth) is not Choice:
            return then() if truth else otherwise()
        if truth.paths > 2 and truth.paths + len(self.assumed) > 2 * _MAX_NESTED_TESTS:
            # Splitting would run a branch again for every path of the test. A fresh decision runs each branch once.
            return self.fork(self.decision_on(truth), then, otherwise)
        if truth.paths == 2:
            return self.fork(truth.decision, *((then, otherwise) if truth.yes else (otherwise, then)))
        return self.split(truth, lambda holds: then() if holds else otherwise())

    def iterate(self, value: Value) -> list[Value]:
        """Returns the items of `value`. An item that only some paths have is a choice with an ABSENT side."""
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
            item = part or self.derived([value], "the items of a loop")
            is_of_one_row = type(item) is Unknown and item.sources and all(one.is_entry for one in item.sources)
            return [several(item, item if is_of_one_row else None)]
        return [item for item in map(self.now, items) if item is not ABSENT]

    def entry(self, key: Value, held: Value, item: Value) -> Value:
        """Returns `item` on the paths where the dict entry `key: held` exists, and ABSENT on the others."""
        if type(held) is Choice:
            return self.choose(held.decision, self.entry(key, held.yes, item), self.entry(key, held.no, item))
        return ABSENT if held is ABSENT else several(item) if type(key) is Unknown else item

    def each(self, items: Iterable[Value], make: Callable[[Value], Value]) -> list[Value]:
        """Maps `make` over `items`, each on the paths where it exists. `make` returns ABSENT to drop an item."""
        made = []
        for item in items:
            self.spend()
            if is_gap(item):
                one = make(item.yes)
                made.append(one if one is ABSENT else several(self.present(one), self._tested(item, one)))
            else:
                made.append(self.split(item, lambda one: one if one is ABSENT else make(one)))
        result: list[Value] = self.new([item for item in made if item is not ABSENT])
        return result

    def _tested(self, gap: Choice, made: Value) -> Unknown | None:
        """Returns the data that decides how many of a gap's items are left, once each has become `made`."""
        return data_tested_by(self.decision_on(data_tested_by(gap.decision), self.tested_by(made)))

    def present(self, value: Value) -> Value:
        """Returns `value` without the paths on which it is ABSENT."""
        if type(value) is not Choice:
            return value
        yes, no = self.present(value.yes), self.present(value.no)
        return yes if no is ABSENT else no if yes is ABSENT else self.now(self.choose(value.decision, yes, no))

    def text(self, value: Value) -> str:
        """Returns `str(value)`, with a placeholder for whatever is not known."""
        if isinstance(value, str):
            return value
        if isinstance(value, Model) and (text := value.text(self)) is not None:
            return text
        if is_unlisted(value):
            return str(value.text)
        return str(value) if self.is_known(value) else self.placeholder_for([value], getattr(value, "name", "a value"))

    def location(self, value: Value) -> str:
        """Returns the path that a reader of data is given. A match of a glob stands for the glob."""
        return value.pattern if type(value) is Unknown and value.pattern else self.text(value)

    def placeholder_for(self, values: Sequence[Value], name: str) -> str:
        """Returns a placeholder for text made from `values`. If they hold data, it is numbered for `data_in`."""
        unknown = self.derived(values, name)
        if not unknown.sources:
            return unknown.text
        text = placeholder(unknown.reason, f"{unknown.name} (value {len(self._spelled) + 1} from data)")
        self._spelled[text] = unknown
        return text

    def data_in(self, text: str) -> Unknown:
        """Returns an `Unknown` whose sources are the dataframes and columns that were formatted into `text`."""
        found = unknown_from([self._spelled[one] for one in placeholders_in(text) if one in self._spelled], "")
        found.name, found.reason = "a formatted value", Reason.COMPUTED
        return found

    def is_known(self, value: Value) -> bool:
        """Whether `value` is plain, known data throughout, so that Python's own operations are safe and exact on it."""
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
