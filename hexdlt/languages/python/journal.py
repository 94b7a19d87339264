"""Lets the changes that one branch made to variables, lists and dicts be taken back."""

from typing import Any

Mutable = list[Any] | dict[Any, Any]
Changes = dict[int, tuple[Mutable, Mutable]]
"""Each changed object, and a copy of what it held."""


class Journal:
    def __init__(self) -> None:
        self._levels: list[dict[int, tuple[Mutable, Mutable | None]]] = []

    @property
    def depth(self) -> int:
        return len(self._levels)

    def begin(self) -> None:
        self._levels.append({})

    def born(self, target: Mutable) -> None:
        """No other branch has this object, so its changes stay."""
        if self._levels:
            self._levels[-1][id(target)] = (target, None)

    def touch(self, target: Mutable) -> int:
        """Must come before each change. Returns how many items had to be copied."""
        if not self._levels or id(target) in self._levels[-1]:
            return 0
        self._levels[-1][id(target)] = (target, target.copy())
        return len(target)

    def undo(self) -> Changes:
        """Ends the innermost branch, and returns the state in which it left things."""
        changes = {}
        for key, (target, before) in self._levels.pop().items():
            if before is None:
                self.born(target)
            else:
                changes[key] = (target, target.copy())
                refill(target, before)
        return changes


def refill(target: Mutable, content: Any) -> None:
    if isinstance(target, list):
        target[:] = content
    else:
        target.clear()
        target.update(content)
