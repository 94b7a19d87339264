"""An undo log for variables, lists and dicts, so that both sides of a branch can start from the same state."""

from typing import Any

Mutable = list[Any] | dict[Any, Any]
Changes = dict[int, tuple[Mutable, Mutable]]
"""Maps the id of each changed object to the object and a copy of what it held when the branch ended."""


class Journal:
    def __init__(self) -> None:
        self._levels: list[dict[int, tuple[Mutable, Mutable | None]]] = []

    @property
    def depth(self) -> int:
        return len(self._levels)

    def begin(self) -> None:
        self._levels.append({})

    def born(self, target: Mutable) -> None:
        """Records that `target` was made in the current branch. No other branch has it, so its changes are kept."""
        if self._levels:
            self._levels[-1][id(target)] = (target, None)

    def touch(self, target: Mutable) -> int:
        """Saves `target` for `undo`, and returns how many items were copied. Call this before every change."""
        if not self._levels or id(target) in self._levels[-1]:
            return 0
        self._levels[-1][id(target)] = (target, target.copy())
        return len(target)

    def undo(self) -> Changes:
        """Ends the innermost branch, reverts its changes, and returns those changes."""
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
