"""Keeps a ledger for each project and pipeline in the store."""

from dataclasses import replace
from functools import cached_property

from hexdlt.exporters.openmetadata.ledger import Ledger
from hexdlt.sources.kind import SourceKind
from hexdlt.store.snapshots import Snapshots

_PREFIX = "published/"


class Ledgers:
    """Reads and writes the ledgers, by source id. Change a ledger only under the store's publishing lock."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots

    @cached_property
    def store_id(self) -> str:
        """The id that this store puts in its marks. It is set when the store is created, so backups share it."""
        return str(self._snapshots.get("store_id", str))

    def source_ids(self, kind: SourceKind) -> list[str]:
        return [name.removeprefix(_PREFIX) for name in self._snapshots.names(f"{_PREFIX}{kind}/")]

    def get(self, source_id: str) -> Ledger:
        return self._snapshots.get(_PREFIX + source_id, Ledger) or Ledger()

    def put(self, source_id: str, ledger: Ledger) -> None:
        self._snapshots.put(_PREFIX + source_id, ledger, Ledger)

    def expire(self, kind: SourceKind) -> None:
        """Marks a source kind's ledgers to be compared with the server again, which repairs what has drifted there."""
        for source_id in self.source_ids(kind):
            self.put(source_id, replace(self.get(source_id), digest=None))
