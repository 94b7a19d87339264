"""Compares a listing of hexdlt's service with the ledgers, to find what they have missed.

A store that was restored from a backup does not know what was written since. The marks on the server do.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.exporters.openmetadata.curation import losses_in
from hexdlt.exporters.openmetadata.ledger import EntityRecord, Ledger
from hexdlt.exporters.openmetadata.marks import RETIRED, Mark, written_by_hexdlt
from hexdlt.exporters.openmetadata.wanted import CHART, End, Json
from hexdlt.model.keys import safe_key
from hexdlt.settings import OpenMetadataSettings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import are_too_many
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.lifecycle import leftover_note
from hexdlt.sync.openmetadata.safeguard import loss_note
from hexdlt.sync.openmetadata.targets import TARGETS


@dataclass(frozen=True, slots=True)
class Survey:
    source_kind: SourceKind
    listed: Collection[str]
    """The keys that discovery listed for this source kind."""
    max_retired_share: float

    def run(self, client: OpenMetadataClient, settings: OpenMetadataSettings, ledgers: Ledgers) -> list[str]:
        """Expires the ledgers that differ from the server, and adds to the ledgers the entities that we marked.

        Returns notes on entities that look obsolete but are kept, and on curation that is still lost.
        """
        live = self._live(client, settings)
        by_key = {
            source_id.partition("/")[2]: ledgers.get(source_id) for source_id in ledgers.source_ids(self.source_kind)
        }
        due = {key for key, ledger in by_key.items() if ledger.digest and _has_drifted(ledger, live)}
        known = {record.end._replace(id=None) for ledger in by_key.values() for record in ledger.entities.values()}
        keys = {*self.listed, *by_key, *(safe_key(one["name"]) for end, one in live.items() if end.kind != CHART)}
        strays = {
            end: _key_of(end, one["name"], keys)
            for end, one in live.items()
            if end not in known and written_by_hexdlt(one)
        }
        ours = {end for end in strays if (mark := Mark.of(live[end])) and mark.store == ledgers.store_id}
        unlisted = len({strays[end] for end in ours} - set(self.listed))
        may_retire = not are_too_many(unlisted, unlisted + len(self.listed), self.max_retired_share)
        # A loss is reported at every sync, until it is mended.
        records = (one for key in by_key.keys() - due if by_key[key].digest for one in by_key[key].entities.values())
        notes = [loss_note(loss, one.end.fqn) for one in records if one.is_live for loss in losses_in(one.lost)]
        for end, key in sorted(strays.items()):
            if end in ours and (key in self.listed or may_retire):
                by_key.setdefault(key, Ledger()).entities[end.fqn] = EntityRecord(end, live[end]["service"]["id"])
                due.add(key)
            elif end in ours:
                notes.append(
                    f"The {end.kind} {end.fqn} looks obsolete. It is kept while a source file cannot be read, "
                    "the source is empty, or more is missing than max_retired_share allows."
                )
            elif key not in self.listed or (key in by_key and by_key[key].digest):
                notes.append(leftover_note(end))
        for key in due:
            by_key[key].digest = None
            ledgers.put(f"{self.source_kind}/{key}", by_key[key])
        return notes

    def _live(self, client: OpenMetadataClient, settings: OpenMetadataSettings) -> dict[End, Json]:
        target = TARGETS[self.source_kind]
        return {
            End(kind, one["fullyQualifiedName"]): {key: one.get(key) for key in ("name", "service", "sourceHash")}
            for kind, one in client.in_service(target.service(settings), target.entity_kinds)
        }


def _has_drifted(ledger: Ledger, live: dict[End, Json]) -> bool:
    drifted = False
    for record in ledger.entities.values():
        stored = live.get(record.end._replace(id=None))
        if not record.retirement_arrived:
            drifted |= (stored is not None) != record.is_live
            drifted |= stored is not None and stored["sourceHash"] != record.source_hash
        # An entity that a person restored still has the retired mark, so any other mark is a later write of hexdlt's.
        elif (
            stored
            and (mark := Mark.of(stored))
            and mark.state != RETIRED
            and stored["sourceHash"] != record.source_hash
        ):
            record.retirement_arrived, drifted = False, True
    return drifted


def _key_of(end: End, name: str, keys: Iterable[str]) -> str:
    """Returns the key of an entity's source. A chart is named `<project>-<cell>`, and either part may hold a hyphen."""
    projects = (key for key in keys if end.kind == CHART and name.startswith(f"{key}-"))
    return max(projects, key=len, default=safe_key(name))
