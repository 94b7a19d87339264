"""Judges a change of a column's type: whether its values stay, and which readers may not take it."""

import re
from collections.abc import Collection, Iterable, Iterator

from hexdlt.model.graph import Node
from hexdlt.model.recipes import How, Part
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.results import Change

_FAMILIES = {
    "number": re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\d*)\b|LONG$|SHORT|BYTE$|DEC|NUM|DOUBLE|FLOAT|REAL"),
    "text": re.compile(r"STRING|N?(VAR)?CHAR|TEXT"),
    "time": re.compile(r"DATE|TIMESTAMP"),
}
_WIDER = ("TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT", "HUGEINT", "DOUBLE")


def is_retyped(old: str | None, new: str | None) -> bool:
    return old is not None and new is not None and _plain(old) != _plain(new)


def keeps_values(old: str | None, new: str | None) -> bool:
    """Whether every value of the old type is the same value in the new, as from INT to BIGINT."""
    old, new = _plain(old or ""), _plain(new or "")
    is_wider = old in _WIDER and new in _WIDER[_WIDER.index(old) :]
    return is_wider or (_family(old) == "text" and new in ("STRING", "TEXT", "VARCHAR"))


def readers_in_doubt(changes: Iterable[Change], new: Version, told: Collection[str]) -> Iterator[tuple[Node, Change]]:
    """Yields the nodes that compute on or test a column whose type is now of another family, such as text for a number.

    A reader that only copies the column takes any type, and so the readers of that are asked in turn.
    """
    told = set(told)
    for change in changes:
        if change.change != "retyped" or _family(change.old or "") == _family(change.new or ""):
            continue
        parts = [Part(change.id, *new.split(change.id, change.column or ""))]
        for part in parts:
            for reader in new.index.readers.get(part.node, ()):
                ways = [(one, way) for one in reader.columns for way in one.recipe.ways if way.part == part]
                is_tested = any(part in one.parts for one in reader.conditions)
                if reader.id not in told and (is_tested or any(way.how is not How.IDENTITY for _, way in ways)):
                    told.add(reader.id)
                    yield reader, change
                copies = (Part(reader.id, one.name) for one, way in ways if way.how is How.IDENTITY)
                parts += [copy for copy in copies if copy not in parts]


def _family(type_: str) -> str:
    return next((name for name, form in _FAMILIES.items() if form.match(type_.upper())), _plain(type_))


def _plain(type_: str) -> str:
    return type_.upper().replace(" ", "")
