"""Merges the wanted columns or tasks with the server's. A write replaces them all, so it must carry people's too."""

from collections.abc import Sequence

from hexdlt.exporters.openmetadata.column_types import UNKNOWN
from hexdlt.exporters.openmetadata.curation import STRUCTURE, by_path, combined, path_of, said_of
from hexdlt.exporters.openmetadata.ledger import Curation, EntityRecord
from hexdlt.exporters.openmetadata.texts import TITLE, label_key
from hexdlt.exporters.openmetadata.wanted import MODEL, PIPELINE, Entity, Json, Publication


class PartPlan:
    def __init__(self, entity: Entity, stored: Json, record: EntityRecord, publication: Publication) -> None:
        self._entity = entity
        self._record = record
        self._publication = publication
        self._present = by_path(stored)
        self._wanted = by_path({"columns": entity.columns, "tasks": entity.tasks})
        self.inherited: Curation = {}
        """The curation that new parts take over, from the archive or from their former name."""
        self.renames: dict[str, str] = {}
        self.fields: Json = {}
        """The merged parts under `columns` or `tasks`. It is empty for a kind of entity that has neither."""
        if entity.kind == MODEL:
            self.fields["columns"] = self._columns(entity.columns, stored.get("columns"), "", "")
        elif entity.kind == PIPELINE:
            self.fields["tasks"] = self._tasks(stored.get("tasks") or [])
        self.differs = any(not _same_structure(parts, stored.get(key)) for key, parts in self.fields.items())
        self.removed: Curation = {
            path: self._said_by_people(path) for path in sorted(self._present.keys() - by_path(self.fields).keys())
        }

    def enter(self) -> None:
        """Records in the ledger which parts are ours, and archives the curation of the parts that are removed."""
        record, remaining = self._record, by_path(self.fields)
        record.columns |= {path: self._entity.origins.get(path, "") for path in self._wanted if path in remaining}
        record.archive = {path: said for path, said in (record.archive | self.removed).items() if said}
        record.renames |= self.renames
        moved = (one._replace(path=self.renames[one.path]) for one in record.answered if one.path in self.renames)
        record.answered, record.barred = sorted({*record.answered, *moved}), []

    def _columns(self, wanted: Sequence[Json], stored: Sequence[Json] | None, parent: str, group: str) -> list[Json]:
        """Merges one level of a data model's columns. `group` names their top-level column, or is empty at the top."""
        merged = []
        for column in wanted:
            path = path_of(parent, column)
            old = self._present.get(path)
            maker = group or column["name"]
            is_unsure = self._publication.is_partial(maker) or maker in self._publication.untyped
            if old and column["dataType"] == UNKNOWN and is_unsure:
                merged.append(_as_sent(old) | {"name": column["name"]})
            elif old or group or column["children"]:
                children = self._columns(column.get("children") or [], (old or {}).get("children"), path, maker)
                merged.append(self._curated(column, path) | ({"children": children} if children or not group else {}))
        for old in stored or ():
            path = path_of(parent, old)
            # The fields within an output column follow its type, whoever wrote them.
            is_not_ours = path not in self._record.columns and path.count("\n") < 2
            if path not in self._wanted and (is_not_ours or self._publication.is_partial(group or old["name"])):
                merged.append(_as_sent(old))
        return merged

    def _tasks(self, stored: Sequence[Json]) -> list[Json]:
        any_may_exist = self._publication.all_partial or self._publication.has_unnamed
        others = ((path_of("", task), task) for task in stored)
        tasks = [self._curated(task, path_of("", task)) for task in self._entity.tasks] + [
            _as_sent(task)
            for path, task in others
            if path not in self._wanted and (any_may_exist or path not in self._record.columns)
        ]
        names = {task["name"] for task in tasks}
        for task in tasks:
            if "downstreamTasks" in task:
                task["downstreamTasks"] = [name for name in task["downstreamTasks"] if name in names]
        return tasks

    def _curated(self, part: Json, path: str) -> Json:
        own = {key: value for key, value in part.items() if value is not None and key != "children"}
        if path in self._present:
            return own | said_of(self._present[path])
        said = self._record.archive.get(path, {})
        # An archived tag or owner may have been deleted since, and would fail the whole write. Those return later.
        carried = {key: value for key, value in said.items() if not isinstance(value, list)}
        if former := self._former_path(path):
            self.renames[former] = path
            moved, is_renamed_back = self._said_by_people(former), self._record.renames.get(path) == former
            said, carried = (moved, moved) if is_renamed_back else (combined(said, moved), moved | carried)
        if said:
            self.inherited[path] = said
        return own | carried

    def _former_path(self, path: str) -> str:
        """Returns the path that a new column had before it was renamed, or "" if it was not renamed.

        A column counts as renamed if exactly one goes and exactly one comes with the same origin. Changing
        `SELECT amount AS a` to `SELECT amount AS b` renames `a` to `b`.
        """
        group, name, *fields = [*path.split("\n"), ""]
        origin = self._entity.origins.get(f"{group}\n{name}")

        def alike(origins: dict[str, str], unless_in: dict[str, Json]) -> list[str]:
            siblings = (other for other in origins if other.startswith(f"{group}\n"))
            return [other for other in siblings if origins[other] == origin and other not in unless_in]

        gone = (
            [other for other in alike(self._record.columns, self._wanted) if other in self._present] if origin else []
        )
        renamed = len(gone) == 1 and len(alike(self._entity.origins, self._present)) == 1
        return "\n".join([gone[0], *fields]).rstrip("\n") if renamed else ""

    def _said_by_people(self, path: str) -> Json:
        said = said_of(self._present.get(path, {}))
        if said.get(TITLE) in self._record.texts.get(label_key(path), ()):
            del said[TITLE]
        tags = [one for one in said.pop("tags", ()) if (path, one["tagFQN"]) not in self._record.suggested]
        return said | ({"tags": tags} if tags else {})


def _as_sent(part: Json) -> Json:
    children = [_as_sent(child) for child in part.get("children") or ()]
    nested = {"children": children} if children or part.get("dataType") == "STRUCT" else {}
    return {key: part[key] for key in STRUCTURE if part.get(key) is not None} | said_of(part) | nested


def _same_structure(sent: Sequence[Json], stored: Sequence[Json] | None) -> bool:
    """Whether the server's parts have the structure of those to be sent. Keys that the server filled in are ignored."""
    stored = stored or []
    return len(sent) == len(stored) and all(
        all((other.get(key) or None) == (part[key] or None) for key in STRUCTURE if key in part)
        and _same_structure(part.get("children") or [], other.get("children"))
        for part, other in zip(sent, stored, strict=True)
    )
