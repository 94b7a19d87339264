"""Finds the curation of an entity, works out what a write has erased of it, and builds the patch that restores it.

Curation is what people set, or "said", on an entity and its parts (columns and tasks), such as descriptions and tags.
Every field counts as curation unless it is listed here, so a field that a later server adds is protected too.
"""

import html
from collections.abc import Iterator
from typing import Any, NamedTuple

from hexdlt.exporters.openmetadata.column_types import TYPE_KEYS
from hexdlt.exporters.openmetadata.ledger import Curation
from hexdlt.exporters.openmetadata.wanted import Json

PART_KEYS = ("columns", "children", "tasks")
STRUCTURE = ("name", *TYPE_KEYS, "taskType", "taskSQL", "downstreamTasks")

_SET_BY_SERVER = frozenset(
    "id fullyQualifiedName version updatedAt updatedBy impersonatedBy href changeDescription deleted service "
    "incrementalChangeDescription serviceType usageSummary votes followers pipelineStatus".split()
)
_SET_BY_US = frozenset("sourceHash sql chartType dataModelType charts dataModels dashboards".split())
_NOT_CURATION = _SET_BY_SERVER | _SET_BY_US | {*PART_KEYS, *STRUCTURE}
_UNSET: tuple[object, ...] = (None, "", [], {}, "Unprocessed")
"""The values that mean that a field is not set. "Unprocessed" is the default `entityStatus`."""


class Part(NamedTuple):
    """A column or task of an entity, with the JSON pointer by which a patch addresses it."""

    path: str
    """The lower-case names from the outermost column down to this part, joined by newlines."""
    pointer: str
    fields: Json


class Loss(NamedTuple):
    """One curated value that a write erased or replaced: the field `key` of the part at `path`."""

    path: str
    key: str
    value: Any
    """For a field that is a list, such as `tags`, this is a list of the one lost item."""

    def describe(self, entity: str) -> str:
        (one,) = self.value if isinstance(self.value, list) else (self.value,)
        shown = _identity(one.get("tagLabel", one)) if isinstance(one, dict) else one
        return f"{self.key} {str(shown)[:200]!r} of {dotted(entity, self.path)}"


def path_of(parent: str, part: Json) -> str:
    return f"{parent}\n{part['name'].lower()}".lstrip("\n")


def dotted(entity: str, path: str) -> str:
    return ".".join([entity, *path.splitlines()])


def parts_of(holder: Json, path: str = "", pointer: str = "") -> Iterator[Part]:
    """Yields an entity's columns at every depth, or its tasks."""
    for key in PART_KEYS:
        for position, fields in enumerate(holder.get(key) or ()):
            yield (part := Part(path_of(path, fields), f"{pointer}/{key}/{position}", fields))
            yield from parts_of(fields, part.path, part.pointer)


def by_path(holder: Json) -> dict[str, Json]:
    return {part.path: part.fields for part in parts_of(holder)}


def own_items(items: list[Any] | None) -> list[Any]:
    """Drops from a list of tags or references those that the server derives itself, or would refuse as deleted."""
    return [
        item
        for item in items or ()
        if not isinstance(item, dict)
        or not (item.get("deleted") or item.get("inherited") or item.get("labelType") == "Derived")
    ]


def said_of(holder: Json) -> Json:
    """Returns the curated fields that are set on one entity or part."""
    said = {key: own_items(value) if isinstance(value, list) else value for key, value in holder.items()}
    return {key: value for key, value in said.items() if key not in _NOT_CURATION and value not in _UNSET}


def curation_of(entity: Json) -> Curation:
    return {path: said for path, holder in _holders(entity).items() if (said := said_of(holder))}


def combined(preferred: Json, other: Json) -> Json:
    """Merges two sets of curated fields. Lists are united, and for any other field `preferred` wins."""
    lists = {key for key, value in preferred.items() if isinstance(value, list) and key in other}
    return other | preferred | {key: preferred[key] + _lacking(other[key], preferred[key]) for key in lists}


def with_losses(curation: Curation, losses: list[Loss]) -> Curation:
    result = dict(curation)
    for path, key, value in losses:
        result[path] = combined(result.get(path, {}), {key: value})
    return result


def losses_in(lost: Curation) -> Iterator[Loss]:
    for path, said in lost.items():
        for key, value in said.items():
            yield from (
                Loss(path, key, one) for one in ([[item] for item in value] if isinstance(value, list) else [value])
            )


def erased(expected: Curation, stored: Json) -> list[Loss]:
    """Returns the expected values that the entity lacks. Parts that no longer exist are skipped."""
    losses = []
    for (path, key, value), now in _beside(expected, stored):
        if isinstance(value, list):
            losses += [Loss(path, key, [item]) for item in _lacking(value, now or [])]
        elif now in _UNSET:
            losses.append(Loss(path, key, value))
    return losses


def replaced(expected: Curation, stored: Json) -> list[Loss]:
    """Returns the expected values that now differ. A person may have changed them, so they are not put back."""
    return [
        loss
        for loss, now in _beside(expected, stored)
        if not isinstance(loss.value, list) and now not in _UNSET and _comparable(now) != _comparable(loss.value)
    ]


def repairs(losses: list[Loss], stored: Json) -> list[Json]:
    """Returns the patch operations that undo the losses. Each sets a whole field, so it is safe to send twice."""
    parts = {part.path: part for part in (Part("", "", stored), *parts_of(stored))}
    return [
        {"op": "add", "path": f"{parts[path].pointer}/{key}", "value": value}
        for path, said in with_losses({}, losses).items()
        for key, value in combined(said_of(parts[path].fields), said).items()
        if key in said
    ]


def _holders(entity: Json) -> dict[str, Json]:
    return {"": entity} | by_path(entity)


def _beside(expected: Curation, stored: Json) -> Iterator[tuple[Loss, Any]]:
    """Yields each expected value, with the value that the server has in its place."""
    holders = _holders(stored)
    for path, said in expected.items():
        for key, value in said.items() if path in holders else ():
            yield Loss(path, key, value), holders[path].get(key)


def _lacking(items: list[Any], present: list[Any]) -> list[Any]:
    identities = list(map(_identity, present))
    return [item for item in items if _identity(item) not in identities]


def _identity(item: Any) -> Any:
    return item.get("tagFQN") or item.get("id") or item if isinstance(item, dict) else item


def _comparable(value: Any) -> Any:
    """Normalizes a value for comparison, since the server stores some characters of a description as HTML entities."""
    return html.unescape(value).strip() if isinstance(value, str) else value
