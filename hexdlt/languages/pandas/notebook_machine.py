"""The evaluator's state for a notebook, where any unknown value may be a dataframe or hold data from outside."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from hexdlt.languages.pandas.frame_state import Trail
from hexdlt.languages.pandas.methods import METHODS
from hexdlt.languages.pandas.objects import DataFrame, Series, as_table
from hexdlt.languages.python.branching import RaisedError
from hexdlt.languages.python.machine import THRIFTY, Machine
from hexdlt.languages.python.skimming import Bearing, Skim
from hexdlt.languages.python.user_functions import Function
from hexdlt.languages.python.values import Call, Native, Unknown, Value, within
from hexdlt.model.columns import Column
from hexdlt.model.findings import Code

_FETCHES = re.compile(
    r"((io|codecs|gzip|bz2|lzma|fsspec)\.)?open(\(\))?|read_(text|bytes)\(\)|(numpy|joblib|torch)\.load"
    r"|numpy\.(loadtxt|genfromtxt|fromfile)|(requests|httpx)\.(get|post|request)|urllib\.request\.urlopen"
)
_LEAVES_FRAMES_ALONE = re.compile(
    r"(altair|duckdb|folium|IPython|json|logging|matplotlib|numpy|pandas|plotly|scipy|seaborn|sklearn|statsmodels)\..*"
    r"|display|id|isinstance|len|print|repr|str|type"
)
_ADDING_METHODS = ("add", "append", "extend", "fill", "put", "update")
_FRAME_METHODS = ("join", "merge")


class NotebookMachine(Machine):
    def __init__(self, masking: Collection[str] = ()) -> None:
        super().__init__(METHODS, masking, THRIFTY)
        self._fetched: dict[object, Series] = {}
        self.lent: set[str] = set()
        """The nodes behind the dataframes that unseen code was given, and may have added columns to in place.

        A dataframe that comes from no node is noted as "".
        """

    def opaque(self, callee: Value, given: Sequence[Value], keywords: Sequence[str] = ()) -> Value:
        results = [self._result_of(one) for one in given if isinstance(one, Function)]
        result = super().opaque(callee, [*given, *filter(None, results)], keywords)
        if not _LEAVES_FRAMES_ALONE.fullmatch(name := getattr(callee, "name", "")):
            for frame in (one for one in within(given) if isinstance(one, DataFrame)):
                self.lent |= {node for node, _ in frame.table.relation.all_inputs()} or {""}
        if not _FETCHES.fullmatch(name):
            return result
        if self.node not in self._fetched:
            self._fetched[self.node] = self._untraced(name)
        return self.derived([result, self._fetched[self.node]], name)

    def _result_of(self, callback: Function) -> Unknown | None:
        """Returns the data that a function hands to unseen code, as a loss function does to an optimiser."""
        if (
            any(function is callback for function, *_ in self.calls)
            or not self.derived(callback.captured(self)).sources
        ):
            return None

        def follow() -> Value:
            with suppress(RaisedError):
                return self.derived([self.call(callback, [Unknown(name) for name in callback.positional])])
            return NotImplemented

        result = self.skimmed(Skim(Bearing.FRAMES, keeps_keys=False), follow, keeps_changes=False)[0]
        return None if result is NotImplemented else result

    def _untraced(self, name: str) -> Series:
        """Returns data without inputs. Its finding reaches the graph only if the data reaches a dataframe."""
        trail = Trail(self)
        message = f"hexdlt does not trace the data that {name.removesuffix('()')} gives."
        trail.own.report(Code.UNKNOWN_COLUMNS, f"{message} Load it with SQL, or with a reader of pandas.")
        return Series(Column(""), (), trail)

    def attribute_of_unknown(self, owner: Unknown, name: str) -> Value:
        if name in _ADDING_METHODS:
            return Native(name, partial(_added, owner), owner, path_by_path=False)
        return Native(name, partial(_combined, owner), owner) if name in _FRAME_METHODS else NotImplemented


def _added(owner: Unknown, call: Call) -> Value:
    """What is added to an unknown collection stays in it. Whatever the call returns is not known."""
    call.run.absorb(owner, call.values)
    return NotImplemented


def _combined(owner: Unknown, call: Call) -> Value:
    """What is merged with a dataframe is one too."""
    other = call.get(0, "right", call.kwargs.get("other"))
    if not isinstance(other, DataFrame) or other.doubtful:
        return NotImplemented
    frame = DataFrame(as_table(call.run, owner))
    return call.run.call(frame.attribute(call.run, call.name), call.args, call.kwargs)
