"""Applies the plan for one dashboard, data model or pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hexdlt.openmetadata.column_plan import by_path
from hexdlt.openmetadata.entity_plan import (
    Text,
    is_ours,
    plan_put,
    plan_tags,
    plan_texts,
    tag_names,
    texts_of,
    written_by_another,
)
from hexdlt.openmetadata.ledger import EntityRecord, Ledger
from hexdlt.openmetadata.wanted import MODEL, PIPELINE, Entity, Json, Publication
from hexdlt_resources.openmetadata.client import COLLECTIONS, OpenMetadataClient
from hexdlt_resources.openmetadata.groundwork import Groundwork
from hexdlt_resources.retrying import ApiError
from hexdlt_resources.settings import OpenMetadataSettings


@dataclass(slots=True)
class Work:
    """The publishing of one project or pipeline."""

    publication: Publication
    ledger: Ledger
    save: Callable[[], None]
    dry_run: bool
    changes: list[str] = field(default_factory=list)

    def about_to(self, change: str) -> bool:
        """Records the ledger, and says whether to go ahead."""
        self.changes.append(change)
        if not self.dry_run:
            self.ledger.digest = None
            self.save()
        return not self.dry_run


def rival_advice(kind: str, service: str) -> str:
    other_way = " Or set openmetadata.lineage_only, and turn off only its lineage." if kind == PIPELINE else ""
    return (
        f"Another connector also writes to service {service}. Turn off its ingestion agent in OpenMetadata.{other_way}"
    )


class EntityWriter:
    def __init__(self, client: OpenMetadataClient, settings: OpenMetadataSettings) -> None:
        self._client = client
        self._settings = settings
        self._groundwork = Groundwork(client)
        self._model_type = "HexDataModel"

    def write(self, entity: Entity, work: Work) -> Json | None:
        """The entity as it then stands, or None if a person has deleted it."""
        service_id, end = self._groundwork.service_id(entity, work.about_to), entity.end
        record = work.ledger.entities.get(end.fqn)
        if record is None or record.service_id != service_id:
            record = work.ledger.entities[end.fqn] = EntityRecord(end, service_id)
        stored = self._client.entity(end)
        if not record.retired and (stored.get("deleted") if stored else record.end.id):
            way_back = "Restore it" if stored else "Create one of that name"
            work.publication.note(f"Someone deleted {end.kind} {end.fqn}, so it is not written. {way_back} to go on.")
            return None
        if stored and entity.kind == PIPELINE and self._settings.lineage_only:
            return stored
        if stored and written_by_another(stored):
            work.publication.note(rival_advice(entity.kind, entity.service))
        owner_id = self._groundwork.owner_id(entity)
        if (body := plan_put(entity, stored, record, work.publication, owner_id)) is not None:
            self._groundwork.prepare_tags(entity, work.about_to)
            if not work.about_to(f"{'update' if stored else 'create'} {end.kind} {end.fqn}"):
                planned = {"columns": body.get("columns"), "tags": body.get("tags")}
                return self._amend(entity, stored | planned, record, work) if stored else planned
            self._put(entity, body)
            # The reply echoes what was sent, whatever was saved.
            stored = self._read_back(entity)
            if owner_id and "owners" in body:
                record.attempts["owner"] = (owner_id, " ".join(owner["id"] for owner in stored.get("owners") or ()))
        return self._amend(entity, stored or {}, record, work)

    def retire(self, record: EntityRecord, work: Work) -> None:
        stored = None if record.retirement_arrived else self._client.entity(record.end)
        # On another server, or in a service made anew, one of the same name is someone else's.
        if stored and not stored.get("deleted") and stored["service"]["id"] == record.service_id:
            record.retired = True
            if work.about_to(f"soft-delete {record.end.kind} {record.end.fqn}"):
                self._client.soft_delete(record.end._replace(id=stored["id"]))
                record.retirement_arrived = True

    def _put(self, entity: Entity, body: Json) -> None:
        collection = COLLECTIONS[entity.kind]
        if entity.kind != MODEL or "dataModelType" in body:
            self._client.put(collection, body)
            return
        fallback = self._settings.fallback_model_type
        try:
            self._client.put(collection, body | {"dataModelType": self._model_type})
        except ApiError as error:
            if error.status != 400 or self._model_type == fallback:
                raise
            # The server does not say what it disliked, but most do not know Hex's type yet.
            self._client.put(collection, body | {"dataModelType": fallback})
            self._model_type = fallback

    def _amend(self, entity: Entity, stored: Json, record: EntityRecord, work: Work) -> Json:
        record.end = entity.end._replace(id=stored["id"])
        record.retired = record.retirement_arrived = False
        erased = None if stored.get("certification") else record.certification
        if erased and work.about_to(f"put back the certification of {entity.kind} {record.end.fqn}"):
            self._client.patch(record.end, [{"op": "add", "path": "/certification", "value": erased}])
        record.certification = None
        present = dict(by_path(stored.get("columns")))
        record.columns = {path: origin for path, origin in record.columns.items() if path in present}
        record.archive = {path: said for path, said in record.archive.items() if path not in present}
        record.renames = {old: new for old, new in record.renames.items() if old not in present and new in present}
        due = plan_texts(entity, stored, record)
        tags = plan_tags(entity, stored, record)
        # Labels go apart: a bot is refused a whole patch if one label is in it.
        descriptions = [text.operation() for text in due if not text.is_label] + ([tags] if tags else [])
        labels = [text.operation() for text in due if text.is_label]
        if descriptions and work.about_to(f"patch descriptions and tags of {entity.kind} {record.end.fqn}"):
            self._client.patch(record.end, descriptions)
        if labels and work.about_to(f"patch labels of {entity.kind} {record.end.fqn}"):
            try:
                self._client.patch(record.end, labels)
            except ApiError as error:
                if error.status != 403:
                    raise
        if (descriptions or labels) and not work.dry_run:
            stored = self._read_back(entity)
        record.tags = [name for name in record.tags if name in tag_names(entity)]
        for text in texts_of(entity, stored) if not work.dry_run else ():
            self._settle(text, text.key in {tried.key for tried in due}, record, work)
        record.unread = []
        return stored

    def _settle(self, text: Text, was_tried: bool, record: EntityRecord, work: Work) -> None:
        if was_tried:
            record.attempts[text.key] = (text.wanted, text.stored)
        if not is_ours(text, record):
            return
        # Only the present value stays ours, so that a person may go back to an earlier one.
        record.texts[text.key] = [text.stored] if text.stored else []
        if text.is_label and text.stored != text.wanted:
            work.publication.note(f"The token may not relabel {text.stored!r} as {text.wanted!r} in {record.end.fqn}.")

    def _read_back(self, entity: Entity) -> Json:
        stored = self._client.entity(entity.end)
        if stored is None:
            raise ApiError(f"OpenMetadata took {entity.kind} {entity.end.fqn}, but does not have it under that name.")
        return stored
