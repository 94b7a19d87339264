"""Shortens the long texts and lists within one item of an answer, and notes each place where it did."""

import json
from typing import Any, NamedTuple

Location = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_MAX_CHARACTERS = 5_000
_NOTICE_CHARACTERS = 150
_LIMITS = ((1_000, 50), (1_000, 10), (300, 5), (100, 2), (100, 0))
"""Ever tighter limits on a text's characters and a list's items."""


class Omission(NamedTuple):
    location: Location
    shown: int
    total: int


class Shortened(NamedTuple):
    value: Any
    omissions: list[Omission]

    @property
    def size(self) -> int:
        """The characters that it takes on a page, with the notices of its omissions."""
        notices = sum(_NOTICE_CHARACTERS + 2 * len(str(one.location)) for one in self.omissions)
        return len(json.dumps(self.value, ensure_ascii=False)) + notices


def shortened(value: Any, location: Location) -> Shortened:
    """Cuts a JSON value no more than it takes to fit on a page."""
    for characters, items in _LIMITS:
        omissions: list[Omission] = []
        result = Shortened(_cut(value, location, characters, items, omissions), omissions)
        if result.size <= _MAX_CHARACTERS:
            break
    return result


def _cut(value: Any, location: Location, characters: int, items: int, omissions: list[Omission]) -> Any:
    if isinstance(value, dict):
        return {key: _cut(one, (*location, key), characters, items, omissions) for key, one in value.items()}
    if isinstance(value, list):
        omissions += [Omission(location, items, len(value))] if len(value) > items else []
        return [_cut(one, (*location, at), characters, items, omissions) for at, one in enumerate(value[:items])]
    if isinstance(value, str):
        if len(value) > characters:
            omissions.append(Omission(location, characters, len(value)))
        return clipped(value, characters)
    return value


def clipped(text: str, characters: int) -> str:
    """Returns the start of a text, with a notice if there is more."""
    notice = f"… [{len(text) - characters:,} more characters]" if len(text) > characters else ""
    return encodable(text[:characters]) + notice


def encodable(text: str) -> str:
    # Source may spell a lone surrogate, which cannot be sent as UTF-8.
    return text.encode(errors="backslashreplace").decode()
