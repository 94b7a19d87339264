"""Finds the part in which the old and the new code of a change differ."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from hexdlt.model.display import place_text, plural
from hexdlt.queries.results import Change, Expression

_TOKEN = re.compile(r"\w{1,40}|\s+|.")
_LINE_BREAK = re.compile(r"\s*\n\s*")
_NAMES = re.compile(r"[\w.]+(, [\w.]+)+")
_WHOLE = 110
"""A formula of up to this many characters is shown whole."""
_CONTEXT = 30
_MAX_EXCERPT = 180


class _Side:
    """The steps of one version, as one run of tokens."""

    def __init__(self, steps: Sequence[Expression]) -> None:
        self.steps = steps
        self.texts = [_LINE_BREAK.sub(" ", step.text.strip()) for step in steps]
        self.tokens: list[str] = _TOKEN.findall(" ".join(self.texts))
        self.offsets = [0, *accumulate(map(len, self.tokens))]

    def lines(self, differing: Sequence[tuple[int, int]]) -> Iterator[str]:
        """Yields each step with its place. `differing` are ranges of tokens, which are empty where some are lacking."""
        start = 0
        for step, text in zip(self.steps, self.texts, strict=True):
            excerpt = text if len(text) <= _WHOLE else self._excerpt(text, start, differing)
            yield f"{place_text(step.file, step.line)}  {excerpt}".lstrip()
            start += len(text) + 1

    def _excerpt(self, text: str, start: int, differing: Sequence[tuple[int, int]]) -> str:
        offsets, windows = self.offsets, list[tuple[int, int]]()
        for first, last in differing:
            if offsets[last] < start or offsets[first] > start + len(text):
                continue
            left = max(offsets[bisect_left(offsets, offsets[first] - _CONTEXT)] - start, 0)
            right = offsets[bisect_right(offsets, offsets[last] + _CONTEXT) - 1] - start
            windows.append((windows.pop()[0] if windows and left <= windows[-1][1] + _CONTEXT else left, right))
        windows = windows or [(0, _WHOLE)]
        excerpt = "... " * (windows[0][0] > 0) + " ... ".join(text[left:right].strip() for left, right in windows)
        if len(excerpt) > _MAX_EXCERPT + _CONTEXT:
            return f"{excerpt[:_MAX_EXCERPT]} ... (cut, of {plural(len(text), 'character')})"
        return excerpt + " ..." * (windows[-1][1] < len(text))


class Edit:
    """The old and the new formulas, conditions or inputs of one change."""

    def __init__(self, change: Change) -> None:
        self._column = (change.column or "").rpartition(".")[2].lower()
        if change.old_steps or change.new_steps:
            old, new = change.old_steps, change.new_steps
        else:
            old, new = ([Expression(text, None, None)] if text else [] for text in (change.old, change.new))
        if len(old) == len(new) == 1 and all(_is_long_list(one.text) for one in (*old, *new)):
            old, new = _lacking_in(new[0], old[0]), _lacking_in(old[0], new[0])
        self._old, self._new = _Side(old), _Side(new)

    def lines(self) -> tuple[list[str], list[str]]:
        """Returns the old lines and the new. Of a long formula, they hold only what differs and what is around that."""
        return (
            list(self._old.lines([old for old, _ in self._differences])),
            list(self._new.lines([new for _, new in self._differences])),
        )

    def signature(self) -> Hashable:
        """Returns what is equal for one edit in two places, such as `SUM(a)` to `AVG(a)` and `SUM(b)` to `AVG(b)`."""

        def words(side: _Side, first: int, last: int) -> tuple[str | None, ...]:
            return tuple(None if one.lower() == self._column else one for one in side.tokens[first:last] if one.strip())

        return tuple((words(self._old, *old), words(self._new, *new)) for old, new in self._differences)

    @cached_property
    def _differences(self) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        old, new = self._old.tokens, self._new.tokens
        # The matcher passes over the frequent tokens of a long text, so the ends that are equal are taken off first.
        head = _equal_length(old, new)
        tail = _equal_length(old[head:][::-1], new[head:][::-1])
        matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
        return [
            ((head + old_first, head + old_last), (head + new_first, head + new_last))
            for tag, old_first, old_last, new_first, new_last in matcher.get_opcodes()
            if tag != "equal"
        ]


def _equal_length(old: Sequence[str], new: Sequence[str]) -> int:
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def _is_long_list(text: str) -> bool:
    return len(text) > _WHOLE and _NAMES.fullmatch(text) is not None


def _lacking_in(other: Expression, inputs: Expression) -> list[Expression]:
    """Of a list of inputs, such as the twenty tables of a union, keeps those that the other version lacks."""
    names, others = inputs.text.split(", "), set(other.text.split(", "))
    if set(names) == others:
        return [inputs]
    own = [name for name in names if name not in others]
    return [replace(inputs, text=f"{', '.join(own)} (of {plural(len(names), 'input')})")] if own else []
