"""Protects people's curation from a write to an entity: records it beforehand, and puts back what the write erased."""

from collections.abc import Callable
from dataclasses import replace

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.column_lineage import united
from hexdlt.exporters.openmetadata.curation import Loss, by_path, erased, repairs, replaced, with_losses
from hexdlt.exporters.openmetadata.entity_plan import without_dead_links
from hexdlt.exporters.openmetadata.ledger import EntityRecord, Pending
from hexdlt.exporters.openmetadata.wanted import Json
from hexdlt.sync.openmetadata.work import Work

_REFUSED = (400, 403, 404)


def loss_note(loss: Loss, entity: str) -> str:
    return f"OpenMetadata lost the {loss.describe(entity)}, and does not take it back. Set it again."


class Safeguard:
    def __init__(self, client: OpenMetadataClient, work: Work) -> None:
        self._client = client
        self._work = work

    def write(
        self, record: EntityRecord, change: str, before: Json, pending: Pending, send: Callable[[], object]
    ) -> Json | None:
        """Sends one write, reads the entity back and repairs it. Returns the entity, or None in a dry run.

        Args:
            record: The entity's record in the ledger.
            change: Describes the write for the report, such as `update dashboard hex.sales`.
            before: The entity as it is on the server before the write.
            pending: What the entity should hold afterwards. It is saved in the ledger before the write is sent.
            send: Sends the request.
        """
        record.pending = pending
        if not self._work.about_to(change):
            record.pending = None
            return None
        send()
        # The server's reply echoes what was sent, whatever it saved, so only a fresh read can be trusted.
        stored = self.read_back(record)
        if stored == before:
            raise ApiError(f"OpenMetadata agreed to {change}, but has not.")
        pending.source_hash = stored.get("sourceHash")
        for loss in replaced(pending.expected, stored):
            self._work.note(f"OpenMetadata has replaced the {loss.describe(record.end.fqn)}.")
        return self.settle(record, stored)

    def settle(self, record: EntityRecord, stored: Json) -> Json:
        """Updates the record after a write and puts back what it erased. The write may be an interrupted sync's."""
        pending, record.pending = record.pending, None
        record.end = record.end._replace(id=stored["id"])
        record.source_hash, record.is_live = stored.get("sourceHash"), not stored.get("deleted")
        present = {"", *by_path(stored)}
        if pending and pending.source_hash == record.source_hash:
            record.lost = with_losses(record.lost, erased(pending.expected, stored))
            record.archive |= {path: said for path, said in pending.expected.items() if path not in present}
            for held in pending.mappings:
                claim = self._work.ledger.claims.get(held.edge.key, held)
                self._work.ledger.claims[held.edge.key] = replace(claim, archive=united(held.archive, claim.archive))
        for path in record.lost.keys() - present:
            record.archive[path] = record.lost.pop(path) | record.archive.get(path, {})
        record.archive = {path: said for path, said in record.archive.items() if path not in present}
        record.columns = {path: origin for path, origin in record.columns.items() if path in present}
        record.renames = {old: new for old, new in record.renames.items() if old not in present and new in present}
        return self._repair(record, stored) if record.is_live else stored

    def read_back(self, record: EntityRecord) -> Json:
        stored = self._client.entity(record.end)
        if stored is None:
            raise ApiError(f"OpenMetadata took {record.end.kind} {record.end.fqn}, but has nothing of that name.")
        return stored

    def _repair(self, record: EntityRecord, stored: Json) -> Json:
        losses, name = erased(record.lost, stored), record.end.fqn
        if losses and not self._work.about_to(f"put back {', '.join(loss.describe(name) for loss in losses)}"):
            return stored
        batches = [losses] if losses else []
        given_up = []
        while batches:
            batch = batches.pop()
            if (status := self._put_back(record, batch, stored)) is None:
                stored = self.read_back(record)
            elif len(batch) > 1:
                # One refused value fails the whole patch, so each is tried alone.
                batches += ([loss] for loss in batch)
            elif status == 404:
                self._work.note(f"The {batch[0].describe(name)} is not put back, since it has been deleted.")
                given_up += batch
        if any(loss.key == "certification" for loss in losses) and stored.get("certification"):
            self._work.note(f"OpenMetadata erased the certification of {name}. It is back, with new dates.")
        remaining = [loss for loss in erased(record.lost, stored) if loss not in given_up]
        for loss in remaining:
            self._work.note(loss_note(loss, name))
        record.lost = with_losses({}, remaining)
        return stored

    def _put_back(self, record: EntityRecord, losses: list[Loss], stored: Json) -> int | None:
        """Patches the lost values back in. Returns the HTTP status if the server refuses, and otherwise None."""
        try:
            self._client.patch(record.end, without_dead_links(stored) + repairs(losses, stored))
        except ApiError as error:
            if error.status not in _REFUSED:
                raise
            return error.status
        return None
