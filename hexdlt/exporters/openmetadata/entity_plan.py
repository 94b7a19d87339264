"""Works out what must change in one entity, and builds a request that changes it and keeps what people set.

A PUT with a person's token erases whatever it leaves out, and a PUT with a bot's token cannot change a text. So the
first write changes only the structure, and carries every text as it stands. Our own texts are then changed by PATCH.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hexdlt.exporters.openmetadata.curation import own_items
from hexdlt.exporters.openmetadata.ledger import EntityRecord
from hexdlt.exporters.openmetadata.marks import RETIRED, Mark, checksum, written_by_hexdlt
from hexdlt.exporters.openmetadata.part_plan import PartPlan
from hexdlt.exporters.openmetadata.texts import DESCRIPTION, TITLE, owner_of, texts_of
from hexdlt.exporters.openmetadata.wanted import CHART, DASHBOARD, MODEL, Entity, Json, Publication

_OF_PIPELINES = ("scheduleInterval", "concurrency", "pipelineLocation", "startDate", "state")
_CARRIED = (TITLE, DESCRIPTION, "extension", "lifeCycle", "project", "dataModelType", "dashboardType", *_OF_PIPELINES)
_LINKS = ("domains", "dataProducts", "charts", "dataModels", "dashboards")


class Links(NamedTuple):
    """What a dashboard should link to."""

    written: Mapping[str, Json | None]
    """The entities that have been written, by full name. The value is None for an entity that a person deleted."""
    unwanted: Sequence[str]
    """The full names of our entities that are no longer wanted."""


class EntityPlan:
    def __init__(
        self,
        entity: Entity,
        stored: Json,
        record: EntityRecord,
        publication: Publication,
        links: Links,
        owner_id: str | None,
    ) -> None:
        """Compares the wanted entity with the server's. It writes nothing.

        Args:
            entity: The entity as it should be.
            stored: The entity on the server. It is empty if there is no such entity yet.
            record: What the ledger knows of the entity.
            publication: The publication that the entity belongs to.
            links: What a dashboard should link to.
            owner_id: The id of the OpenMetadata user who should own the entity, if any.
        """
        self._entity = entity
        self._stored = stored
        self._record = record
        self._owner = owner_of(stored, owner_id or "")
        self.parts = PartPlan(entity, stored, record, publication)
        self.revision = _revision(entity, publication)
        self.changes: Json = {} if stored else {TITLE: entity.title, DESCRIPTION: entity.description}
        """The fields that differ, with their new values."""
        self.changes |= {
            key: value or None
            for key, value in entity.facts.items()
            if value is not None and (stored.get(key) or "") != value
        }
        self.changes |= self.parts.fields if self.parts.differs or not stored else {}
        tags = own_items(stored.get("tags"))
        if missing := [name for name in entity.tag_names if name not in {tag["tagFQN"] for tag in tags}]:
            label = {"source": "Classification", "labelType": "Automated", "state": "Confirmed"}
            self.changes["tags"] = tags + [{"tagFQN": name} | label for name in missing]
        if owner_id and self._owner.is_due(record):
            self.changes["owners"] = [{"id": owner_id, "type": "user"}]
        if entity.kind == DASHBOARD:
            self._link("dataModels", MODEL, [entity.model] if entity.model else [], links)
            self._link("charts", CHART, entity.charts, links)

    @property
    def is_needed(self) -> bool:
        """Whether the entity has to be written. That its mark names another store is no reason to write."""
        mark = Mark.of(self._stored)
        return bool(self.changes) or mark is None or mark.state == RETIRED or mark.revision != self.revision

    @property
    def needs_patch(self) -> bool:
        """Whether the write must be a PATCH, because the entity has a certification or a data product.

        A PUT cannot carry a certification, nor carry a data product without pinning the inherited domain.
        """
        return bool(self._stored.get("certification") or own_items(self._stored.get("dataProducts")))

    def enter(self) -> None:
        """Records in the ledger the parts, tags, texts and owner that are ours, or will be after the write."""
        self.parts.enter()
        present = {tag["tagFQN"]: tag.get("labelType") for tag in own_items(self._stored.get("tags"))}
        ours = (None, "Automated") if written_by_hexdlt(self._stored) else (None,)
        wanted = (name for name in self._entity.tag_names if present.get(name) in ours)
        self._record.tags = sorted({*self._record.tags, *wanted})
        for text in texts_of(self._entity, self._stored | self.changes):
            if text.is_current:
                text.claim(self._record)
        if "owners" in self.changes:
            self._owner.claim(self._record)

    def put_body(self, source_hash: str) -> Json:
        state = self._stored | self.parts.fields | self.changes
        body = {"name": self._entity.name, "service": self._entity.service, "sourceHash": source_hash}
        carried = {key: state.get(key) for key in (*_CARRIED, *self._entity.facts, *self.parts.fields)}
        carried |= {key: [one["fullyQualifiedName"] for one in own_items(state.get(key))] or None for key in _LINKS}
        carried |= {"tags": own_items(state.get("tags")) or None, "owners": self.changes.get("owners")}
        return body | {key: value for key, value in carried.items() if value is not None}

    def operations(self) -> list[Json]:
        return [set_field(key, value) for key, value in self.changes.items()]

    def _link(self, key: str, kind: str, wanted: Sequence[str], links: Links) -> None:
        present = own_items(self._stored.get(key))
        kept = [link for link in present if link["fullyQualifiedName"] not in links.unwanted]
        names = {link["fullyQualifiedName"] for link in present}
        added = [
            {"id": written.get("id"), "type": kind, "fullyQualifiedName": name}
            for name in wanted
            if name not in names and (written := links.written.get(name)) is not None
        ]
        # A link to a deleted chart would bring it back when the dashboard is next restored.
        if added or len(kept) < len(self._stored.get(key) or ()):
            self.changes[key] = kept + added


def set_field(key: str, value: object) -> Json:
    return {"path": f"/{key}"} | ({"op": "remove"} if value is None else {"op": "add", "value": value})


def without_dead_links(stored: Json) -> list[Json]:
    """Returns the operations that drop links to deleted entities. The server refuses any patch while those remain."""
    dead = (key for key in (*_LINKS, "owners") if any(link.get("deleted") for link in stored.get(key) or ()))
    return [set_field(key, [link for link in stored[key] if not link.get("deleted")]) for key in dead]


def without_stale_tags(entity: Entity, stored: Json, record: EntityRecord) -> Json:
    """Returns the `tags` field without the tags that we added and no longer want, or nothing if there are none.

    The field is set whole, so that the patch is safe to send twice.
    """
    stale, tags = set(record.tags) - set(entity.tag_names), own_items(stored.get("tags"))
    kept = [tag for tag in tags if tag["tagFQN"] not in stale or tag.get("labelType") != "Automated"]
    return {"tags": kept} if len(kept) < len(tags) else {}


def _revision(entity: Entity, publication: Publication) -> str:
    """Returns a short checksum of the wanted entity, for its mark.

    The first entity's checksum covers the edges too, so that listing the entities shows if those may have changed.
    """
    edges = publication.edges if entity is publication.entities[0] else {}
    return checksum(ascii((entity.facts, entity.columns, entity.tasks, entity.model, entity.charts, edges)))[:3]
