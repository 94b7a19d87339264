"""The marks by which hexdlt recognizes its own work on the server, whatever its store remembers.

A mark names the store that wrote it, and holds a checksum of what it covers. So a store removes another store's work
only if it has once wanted the same itself, and whatever a person has edited since no longer counts as ours.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from hexdlt.exporters.openmetadata.wanted import Json

SIGNATURE = "hexdlt"
RETIRED = "~"

_SOURCE_HASH = re.compile(rf"{SIGNATURE}([-+~])(\w{{6}})(.{{4}})(.{{4}})(.{{4}})(.{{4}})(.{{3}})")
_ON_EDGE = re.compile(r"Added by hexdlt \((\w{6})\)\.")
_ON_MAPPING = re.compile(
    r"(?:(?P<formula>.*)\n)?/\* Traced by hexdlt (?P<store>\w{6})(?: (?P<sum>[\w-]{4}))?: (?P<columns>[\w -]+) \*/",
    re.DOTALL,
)
_ON_SQL = re.compile(r"(.*)\n-- Published by hexdlt (\w{6}): ([\w-]+)", re.DOTALL)
_HEADING = re.compile(r"^-- (.*) \(([^()\n]+)\)$", re.MULTILINE)


def checksum(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode(errors="replace")).digest()).decode()[:4]


class Mark(NamedTuple):
    """The mark on an entity, packed into `sourceHash`, which holds 32 characters and which the UI does not show."""

    state: str
    """`RETIRED`, or `-` and `+` by turns: the server saves some changes only if the hash changes too."""
    store: str
    title: str
    description: str
    owner: str
    parts: str
    """A checksum of the names of the columns, tasks or tags that are ours."""
    revision: str

    @classmethod
    def of(cls, stored: Json) -> "Mark | None":
        match = _SOURCE_HASH.fullmatch(stored.get("sourceHash") or "")
        return cls(*match.groups()) if match else None

    @property
    def source_hash(self) -> str:
        return SIGNATURE + "".join(self)


def written_by_hexdlt(stored: Json) -> bool:
    """Whether any hexdlt store wrote the entity. This includes hexdlt 0.2.0, whose hashes have only the signature."""
    return (stored.get("sourceHash") or "").startswith(SIGNATURE)


def written_by_another(stored: Json) -> bool:
    return bool(stored.get("sourceHash")) and not written_by_hexdlt(stored)


def heading(label: str, column: str) -> str:
    """Returns the comment that begins a cell in a data model's SQL. It records the label that we gave the column."""
    return f"-- {' '.join(label.split())} ({column})"


def labels_in(sql: str | None) -> dict[str, str]:
    return {column: label for label, column in _HEADING.findall(sql or "")}


def edge_description(store: str) -> str:
    return f"Added by hexdlt ({store})."


def edge_creator(details: Json) -> str | None:
    """Returns the id of the store that created an edge, as the edge's description gives it, or None."""
    match = _ON_EDGE.fullmatch(details.get("description") or "")
    return match and match[1]


def suggestion_reason(store: str) -> str:
    return f"Personal data arrives here unmasked. Suggested by hexdlt ({store})."


def mapping_function(store: str, columns: Iterable[str], formula: str | None) -> str:
    """Returns the `function` of a `columnsLineage` entry: the formula, if there is one, and the mark.

    It has a checksum of each source column, since the UI adds a person's column to the entry that is already there.
    """
    sums = " ".join(checksum(name.lower()) for name in columns)
    if formula:
        return f"{formula}\n/* Traced by hexdlt {store} {checksum(formula)}: {sums} */"
    return f"/* Traced by hexdlt {store}: {sums} */"


def mapping_author(entry: Json, column: str | None = None) -> str | None:
    """Returns the id of the store that wrote an entry of `columnsLineage`, or one source `column` of it, or None."""
    mark = _mapping_mark(entry)
    return mark["store"] if mark and (column is None or checksum(column.lower()) in mark["columns"].split()) else None


def mapping_formula(entry: Json) -> str | None:
    mark = _mapping_mark(entry)
    return mark and mark["formula"]


def _mapping_mark(entry: Json) -> re.Match[str] | None:
    """Returns the mark in an entry's `function`, unless a person has edited the formula or added one."""
    mark = _ON_MAPPING.fullmatch(entry.get("function") or "")
    return mark if mark and mark["sum"] == (mark["formula"] and checksum(mark["formula"])) else None


def signed_sql(store: str, sql: str) -> str:
    return f"{sql}\n-- Published by hexdlt {store}: {checksum(sql)}"


def sql_author(text: str | None) -> tuple[str | None, str]:
    """Returns the id of the store that wrote an edge's SQL, or None if it was edited, and the SQL without our mark."""
    match = _ON_SQL.fullmatch(text or "")
    return (match[2], match[1]) if match and checksum(match[1]) == match[3] else (None, text or "")


def edge_authors(details: Json) -> set[str]:
    entries = details.get("columnsLineage") or ()
    found = (edge_creator(details), sql_author(details.get("sqlQuery"))[0], *map(mapping_author, entries))
    return set(filter(None, found))
