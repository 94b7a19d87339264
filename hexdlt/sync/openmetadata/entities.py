"""Creates or updates a dashboard, chart, data model or pipeline, so that it matches what is wanted."""

from collections.abc import Callable
from functools import partial

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.curation import curation_of, dotted
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.entity_plan import (
    EntityPlan,
    Links,
    set_field,
    without_dead_links,
    without_stale_tags,
)
from hexdlt.exporters.openmetadata.ledger import Claim, EntityRecord, Pending
from hexdlt.exporters.openmetadata.marks import written_by_another
from hexdlt.exporters.openmetadata.ownership import foreign_parts, mark_for
from hexdlt.exporters.openmetadata.suggestions import take_stock
from hexdlt.exporters.openmetadata.texts import OWNER, Text, owner_of, texts_of
from hexdlt.exporters.openmetadata.wanted import DASHBOARD, PIPELINE, End, Entity, Json
from hexdlt.sync.openmetadata.prerequisites import Prerequisites
from hexdlt.sync.openmetadata.safeguard import Safeguard
from hexdlt.sync.openmetadata.work import Work

MappingsOf = Callable[[End, dict[str, str]], list[Claim]]
"""Gives people's mappings to and from an entity, as they should be after some of its columns are renamed."""


def rival_advice(kind: str, service: str) -> str:
    other_way = " Or set openmetadata.lineage_only, and turn off only its lineage." if kind == PIPELINE else ""
    return (
        f"Another connector also writes to service {service}. Turn off its ingestion agent in OpenMetadata.{other_way}"
    )


class EntityWriter:
    def __init__(
        self, client: OpenMetadataClient, prerequisites: Prerequisites, work: Work, mappings_of: MappingsOf
    ) -> None:
        self._client = client
        self._prerequisites = prerequisites
        self._work = work
        self._mappings_of = mappings_of
        self._safeguard = Safeguard(client, work)

    def write(self, entity: Entity, record: EntityRecord, stored: Json, links: Links) -> Json:
        """Writes an entity's structure, then its texts, and returns the result. `stored` is empty for a new entity."""
        work, owner_id = self._work, self._prerequisites.owner_id(entity)
        if written_by_another(stored):
            work.note(rival_advice(entity.kind, entity.service))
        take_stock(record, stored, work.store_id)
        plan = EntityPlan(entity, stored, record, work.publication, links, owner_id)
        plan.enter()
        if plan.is_needed:
            was_new, stored = not stored, self._write_structure(entity, record, stored, plan)
            if work.dry_run and was_new:
                return stored
            if owner_id and "owners" in plan.changes and not work.dry_run:
                record.attempts[OWNER] = (owner_id, owner_of(stored, owner_id).stored)
            again = EntityPlan(entity, stored, record, work.publication, links, owner_id)
            if again.is_needed and not work.dry_run:
                fields = ", ".join(again.changes) or "sourceHash"
                work.note(f"OpenMetadata did not keep what was sent as {fields} of {entity.kind} {entity.end.fqn}.")
        stored = self._write_texts(entity, record, stored, plan.revision)
        record.tags = [name for name in record.tags if name in entity.tag_names]
        take_stock(record, stored, work.store_id)
        record.foreign = foreign_parts(stored, record)
        if record.foreign and entity.kind != DASHBOARD:
            names = ", ".join(dotted(entity.end.fqn, path) for path in record.foreign[:5])
            work.note(f"Kept, since this store did not write them, though the source has no such parts: {names}.")
        return stored

    def _write_structure(self, entity: Entity, record: EntityRecord, stored: Json, plan: EntityPlan) -> Json:
        work, name = self._work, entity.end.fqn
        self._prerequisites.prepare_tags(entity, work.about_to)
        state = stored | plan.changes
        source_hash = mark_for(state, record, work.store_id, plan.revision).source_hash
        pending = Pending(source_hash, curation_of(state) | plan.parts.inherited)
        # An owner that the token may not set is no loss.
        if "owners" in plan.changes:
            del pending.expected[""]["owners"]
        if stored and plan.changes.keys() & {"columns", "charts"}:
            pending.mappings = self._mappings_of(record.end, _full_renames(name, plan))
        if plan.needs_patch:
            operations = [*without_dead_links(stored), *plan.operations(), set_field("sourceHash", source_hash)]
            send: Callable[[], object] = partial(self._client.patch, record.end, operations)
        else:
            send = partial(self._prerequisites.put, entity.kind, plan.put_body(source_hash))
        change = f"{'update' if stored else 'create'} {entity.kind} {name}"
        written = self._safeguard.write(record, change, stored, pending, send)
        for path, said in plan.parts.removed.items():
            if said and path not in plan.parts.renames:
                work.note(f"{dotted(name, path)} is gone. Its {', '.join(said)} will return with it, from the store.")
        return written or state

    def _write_texts(self, entity: Entity, record: EntityRecord, stored: Json, revision: str) -> Json:
        due = [text for text in texts_of(entity, stored) if text.is_due(record)]
        descriptions, labels = [text for text in due if not text.is_label], [text for text in due if text.is_label]
        kept_tags = without_stale_tags(entity, stored, record)
        if descriptions or kept_tags:
            stored = self._patch(record, stored, revision, "descriptions and tags", descriptions, kept_tags)
        # Labels get a patch of their own, since a bot is refused the whole patch if one label is in it.
        try:
            stored = self._patch(record, stored, revision, "labels", labels, {}) if labels else stored
        except ApiError as error:
            if error.status != 403:
                raise
            record.pending = None
        for text in () if self._work.dry_run else texts_of(entity, stored):
            self._conclude(text, any(text.key == tried.key for tried in due), record)
        record.unread = []
        return stored

    def _patch(
        self, record: EntityRecord, stored: Json, revision: str, what: str, texts: list[Text], fields: Json
    ) -> Json:
        state = stored | fields
        for text in texts:
            text.claim(record)
            state = text.applied_to(state)
        fields = fields | {"sourceHash": mark_for(state, record, self._work.store_id, revision).source_hash}
        operations = [*without_dead_links(stored), *(text.operation() for text in texts)]
        operations += (set_field(key, value) for key, value in fields.items())
        change = f"patch {what} of {record.end.kind} {record.end.fqn}"
        pending = Pending(fields["sourceHash"], curation_of(state))
        send = partial(self._client.patch, record.end, operations)
        return self._safeguard.write(record, change, stored, pending, send) or state

    def _conclude(self, text: Text, was_tried: bool, record: EntityRecord) -> None:
        if was_tried:
            record.attempts[text.key] = (text.wanted, text.stored)
        if not text.is_ours(record):
            return
        # Only the present value stays ours, so that we do not overwrite an earlier one that a person puts back.
        record.texts[text.key] = [text.stored] if text.stored else []
        if text.is_label and not text.is_current:
            self._work.note(f"The token may not relabel {text.stored!r} as {text.wanted!r} in {record.end.fqn}.")


def _full_renames(model: str, plan: EntityPlan) -> dict[str, str]:
    """Returns the new full name of each renamed column by its old one, in lower case. `EdgePlan` restores the case."""

    def full_name(path: str) -> str:
        return f"{model}.{fqn(*path.splitlines())}".lower()

    return {full_name(old): full_name(new) for old, new in plan.parts.renames.items()}
