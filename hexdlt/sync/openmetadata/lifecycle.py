"""Finds our entities on the server, retires (soft-deletes) those not wanted, and restores those wanted again."""

from collections.abc import Sequence
from functools import partial

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.curation import curation_of
from hexdlt.exporters.openmetadata.entity_plan import set_field, without_dead_links
from hexdlt.exporters.openmetadata.ledger import EntityRecord, Pending
from hexdlt.exporters.openmetadata.marks import RETIRED, Mark, written_by_hexdlt
from hexdlt.exporters.openmetadata.ownership import adopt_marked, is_behind, mark_for
from hexdlt.exporters.openmetadata.wanted import CHART, DASHBOARD, PIPELINE, End, Json
from hexdlt.sync.openmetadata.safeguard import Safeguard
from hexdlt.sync.openmetadata.work import Work


def leftover_note(end: End) -> str:
    kept = "It and the edges that name it are kept" if end.kind == PIPELINE else "It is kept"
    return f"The {end.kind} {end.fqn} looks obsolete. {kept}, since this store is not known to have written it."


class Lifecycle:
    def __init__(self, client: OpenMetadataClient, work: Work) -> None:
        self._client = client
        self._work = work
        self._safeguard = Safeguard(client, work)

    def look_up(self, record: EntityRecord) -> Json | None:
        """Fetches a record's entity, even if it is soft-deleted, and brings the record up to date with it."""
        stored = self._client.entity(record.end)
        # On another server, or in a service that was created again, an entity of the same name is someone else's.
        if stored is None or stored["service"]["id"] != record.service_id:
            record.is_live, record.pending = False, None
            return None
        if is_behind(record, stored):
            adopt_marked(record, stored, self._work.store_id)
            self._work.ledger.doubt_edges()
        stored = self._safeguard.settle(record, stored)
        if not record.is_live and (mark := Mark.of(stored)) and mark.state == RETIRED:
            record.retired = True
        record.retirement_arrived = record.retired and not record.is_live
        if record.is_live:
            self._work.found[record.end.fqn] = record.end
        return stored

    def revived(self, record: EntityRecord) -> Json | None:
        """Returns a wanted entity, after restoring it if we had retired it.

        The result is empty if the entity is yet to be created, and None if a person has deleted it.
        """
        was_written, stored = record.end.id is not None, self.look_up(record)
        if not record.retired and (stored.get("deleted") if stored else was_written):
            way_back = "Restore it" if stored else "Create one of that name"
            self._work.note(
                f"Someone deleted {record.end.kind} {record.end.fqn}, so it is not written. {way_back} to go on."
            )
            return None
        if stored and stored.get("deleted"):
            stored = self._restore(record, stored)
        record.retired = record.retirement_arrived = False
        if stored is None:
            record.end = record.end._replace(id=None)
        return stored or {}

    def adopt_charts(self, dashboard: Json, wanted: Sequence[str]) -> None:
        """Adds to the ledger the dashboard's charts that carry this store's mark but are missing from the ledger."""
        entities = self._work.ledger.entities
        for link in dashboard.get("charts") or ():
            end = End(CHART, link["fullyQualifiedName"])
            is_named_as_ours = end.fqn.replace('"', "").startswith(
                dashboard["fullyQualifiedName"].replace('"', "") + "-"
            )
            if is_named_as_ours and end.fqn not in (*entities, *wanted) and not link.get("deleted"):
                chart = self._client.entity(end) or {}
                if (mark := Mark.of(chart)) and mark.store == self._work.store_id:
                    entities[end.fqn] = EntityRecord(end, chart["service"]["id"])
                elif written_by_hexdlt(chart):
                    self._work.note(leftover_note(end))

    def retire(self, entities: Sequence[tuple[EntityRecord, Json]]) -> None:
        """Soft-deletes entities. All are marked first, since a dashboard with a deleted chart cannot be patched."""
        in_order = sorted(entities, key=lambda pair: pair[0].end.kind == DASHBOARD)
        marked = [(record, self._mark_retired(record, stored)) for record, stored in in_order]
        for record, stored in marked:
            was_refused, record.retired = record.retired, True
            if (was_refused and self._client.has_contract(record.end)) or not self._delete(record, stored):
                self._work.note(
                    f"The {record.end.kind} {record.end.fqn} is obsolete, but OpenMetadata will not delete it while "
                    "something, such as a data contract, belongs to it. Hard-delete that, or delete both."
                )

    def _delete(self, record: EntityRecord, stored: Json) -> bool:
        """Soft-deletes one entity, and returns False if the server refuses.

        The delete is never recursive: even a soft one would erase a data contract's results for good.
        """
        change = f"soft-delete {record.end.kind} {record.end.fqn}"
        pending = Pending(stored.get("sourceHash"), curation_of(stored))
        try:
            self._safeguard.write(record, change, stored, pending, partial(self._client.soft_delete, record.end))
        except ApiError as error:
            if error.status != 400:
                raise
            record.pending = None
            return False
        record.retirement_arrived = not record.is_live
        return True

    def _mark_retired(self, record: EntityRecord, stored: Json) -> Json:
        mark = Mark.of(stored)
        operations = without_dead_links(stored)
        if self._work.dry_run or (mark and mark.state == RETIRED and not operations):
            return stored
        source_hash = mark_for(stored, record, self._work.store_id, "...", retires=True).source_hash
        send = partial(self._client.patch, record.end, [*operations, set_field("sourceHash", source_hash)])
        change = f"mark {record.end.kind} {record.end.fqn} as retired"
        return self._safeguard.write(record, change, stored, Pending(source_hash, curation_of(stored)), send) or stored

    def _restore(self, record: EntityRecord, stored: Json) -> Json:
        # A dashboard brings back every chart that it links to, whether that is still wanted or not.
        for link in stored.get("charts") or ():
            if chart := self._work.ledger.entities.get(link["fullyQualifiedName"]):
                chart.retired, chart.retirement_arrived = True, False
        record.retirement_arrived = False
        change, send = f"restore {record.end.kind} {record.end.fqn}", partial(self._client.restore, record.end)
        pending = Pending(stored.get("sourceHash"), curation_of(stored))
        restored = self._safeguard.write(record, change, stored, pending, send)
        if restored:
            self._work.found[record.end.fqn] = record.end
        return restored or stored | {"deleted": False}
