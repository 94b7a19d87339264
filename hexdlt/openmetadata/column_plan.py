"""Merges a data model's wanted columns with those on the server. A PUT replaces all, so it carries everything."""

from collections.abc import Iterator, Sequence

from hexdlt.openmetadata.column_types import TYPE_KEYS, UNKNOWN
from hexdlt.openmetadata.ledger import EntityRecord
from hexdlt.openmetadata.wanted import Entity, Json, Publication

_TAG_KEYS = ("tagFQN", "source", "labelType", "state")


def sendable_tags(holder: Json) -> list[Json]:
    """Derived tags are the server's own doing."""
    tags = (tag for tag in holder.get("tags") or () if tag.get("labelType") != "Derived")
    return [{key: tag[key] for key in _TAG_KEYS if key in tag} for tag in tags]


def by_path(columns: Sequence[Json] | None, parent: str = "") -> Iterator[tuple[str, Json]]:
    for column in columns or ():
        path = _path(parent, column)
        yield path, column
        yield from by_path(column.get("children"), path)


def same_structure(sent: Sequence[Json], stored: Sequence[Json] | None) -> bool:
    """The server may fill in keys that were not sent."""
    stored = stored or []
    return len(sent) == len(stored) and all(
        all(other.get(key) == column[key] for key in ("name", *TYPE_KEYS) if key in column)
        and same_structure(column.get("children") or [], other.get("children"))
        for column, other in zip(sent, stored, strict=True)
    )


class ColumnMerge:
    """Notes in `record`, as it goes, which columns are ours and what was said about those that it removes."""

    def __init__(self, entity: Entity, stored: Sequence[Json], record: EntityRecord, publication: Publication) -> None:
        self._entity = entity
        self._stored = stored
        self._record = record
        self._publication = publication
        self._present = dict(by_path(stored))
        self._wanted = dict(by_path(entity.columns))

    def columns(self) -> list[Json]:
        merged = self._merge(self._entity.columns or [], self._stored, "", "")
        remaining = dict(by_path(merged))
        for path in self._present.keys() - remaining.keys():
            self._record.lost_columns = True
            self._record.archive.pop(path, None)
            if said := self._said_by_people(path):
                self._record.archive[path] = said
        self._record.columns |= {path: self._entity.origins.get(path, "") for path in self._wanted if path in remaining}
        return merged

    def _merge(self, wanted: Sequence[Json], stored: Sequence[Json] | None, parent: str, group: str) -> list[Json]:
        merged = []
        for column in wanted:
            path = _path(parent, column)
            old = self._present.get(path)
            maker = group or column["name"]
            is_unsure = self._publication.is_partial(maker) or maker in self._publication.untyped
            if old and column["dataType"] == UNKNOWN and is_unsure:
                merged.append(_as_sent(old) | {"name": column["name"]})
            elif old or group or column["children"]:
                children = self._merge(column.get("children") or [], (old or {}).get("children"), path, maker)
                said = _said(old) if old else self._inherited(path)
                merged.append(_without_none(column) | said | ({"children": children} if children or not group else {}))
        for old in stored or ():
            path = _path(parent, old)
            # The fields within an output column follow its type, whoever wrote them.
            is_not_ours = path not in self._record.columns and path.count("\n") < 2
            if path not in self._wanted and (is_not_ours or self._publication.is_partial(group or old["name"])):
                merged.append(_as_sent(old))
        return merged

    def _inherited(self, path: str) -> Json:
        """What was said of a column that is new under this name: as it was called until now, or when last here."""
        former, archived = self._former_path(path), self._record.archive.get(path)
        if not former or (archived and self._record.renames.get(path) != former):
            return archived or {}
        self._record.renames[former] = path
        return self._said_by_people(former)

    def _former_path(self, path: str) -> str:
        """If one column goes and one comes with the very same origin, it has been renamed."""
        group, name, *fields = [*path.split("\n"), ""]
        origin = self._entity.origins.get(f"{group}\n{name}")

        def alike(origins: dict[str, str], unless_in: dict[str, Json]) -> list[str]:
            return [
                p
                for p, other in origins.items()
                if other == origin and p.startswith(f"{group}\n") and p not in unless_in
            ]

        gone = [p for p in alike(self._record.columns, self._wanted) if p in self._present] if origin else []
        renamed = len(gone) == 1 and len(alike(self._entity.origins, self._present)) == 1
        return "\n".join([gone[0], *fields]).rstrip("\n") if renamed else ""

    def _said_by_people(self, path: str) -> Json:
        said = _said(self._present.get(path, {}))
        if said.get("displayName") in self._record.texts.get(f"column {path}", ()):
            del said["displayName"]
        return said


def _path(parent: str, column: Json) -> str:
    """A path is lower-case names, a line each."""
    return f"{parent}\n{column['name'].lower()}".lstrip("\n")


def _said(column: Json) -> Json:
    said = {
        "description": column.get("description"),
        "displayName": column.get("displayName"),
        "tags": sendable_tags(column),
    }
    return {key: value for key, value in said.items() if value}


def _as_sent(column: Json) -> Json:
    typed = _without_none({key: column.get(key) for key in ("name", *TYPE_KEYS)})
    children = [_as_sent(child) for child in column.get("children") or ()]
    return typed | _said(column) | ({"children": children} if children or column["dataType"] == "STRUCT" else {})


def _without_none(column: Json) -> Json:
    return {key: value for key, value in column.items() if value is not None and key != "children"}
