"""Turns outcomes into the Dagster events that show them."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import dagster as dg

from hexdlt.model.placeholders import readable
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.listing import Entry
from hexdlt.sources.registry import split_source_id
from hexdlt.store.documents import Stage
from hexdlt.store.stored_lineage import details_of
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.pages import own_page
from hexdlt.sync.outcomes import Done, Failed, Outcome
from hexdlt.sync.workspace import Workspace
from hexdlt_assets.metadata import Metadata, links, stage_metadata
from hexdlt_assets.naming import Names

Event = dg.AssetMaterialization | dg.AssetObservation


class Events:
    """Makes the events of one run. Each names its source by title, since a partition's key is often a bare id."""

    def __init__(self, workspace: Workspace, names: Names) -> None:
        self._workspace, self._names = workspace, names
        self._entries: dict[SourceKind, dict[str, Entry]] = {}
        self._titles: dict[str, str] = {}

    def with_titles(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Passes outcomes on, a source at a time, so that the title that parsing finds is known from the first on."""
        for _, group in groupby(outcomes, lambda outcome: (outcome.kind, outcome.key)):
            of_source = list(group)
            for outcome in of_source:
                if isinstance(outcome, Done) and isinstance(outcome.result, Source):
                    self._titles[outcome.result.source_id] = outcome.result.display_title
            yield from of_source

    def of(self, outcome: Outcome) -> Event:
        if isinstance(outcome, Failed):
            asset = self._names.asset(outcome.kind, outcome.failure.stage)
            metadata = self._about(outcome) | {"error": outcome.failure.message}
            return dg.AssetObservation(asset, partition=outcome.key, metadata=metadata)
        return dg.AssetMaterialization(
            self._names.asset(outcome.kind, outcome.stage),
            description=None if outcome.requested else "Done because something that it depends on has changed.",
            partition=outcome.key,
            metadata=self.metadata(outcome),
            tags={"dagster/data_version": outcome.digest},
        )

    def metadata(self, done: Done) -> Metadata:
        metadata = self._about(done)
        if done.stage is Stage.PUBLISHED:
            ledger = Ledgers(self._workspace.store.snapshots).get(f"{done.kind}/{done.key}")
            metadata |= links({"OpenMetadata": own_page(ledger, self._workspace.settings.openmetadata)})
        return metadata | stage_metadata(done, self.title)

    def title(self, source_id: str) -> str:
        if source_id not in self._titles:
            kind, key = split_source_id(source_id)
            source, entry = next(self._workspace.store.sources([source_id]), None), self._entry(kind, key)
            self._titles[source_id] = source.display_title if source else readable(entry.title) if entry else key
        return self._titles[source_id]

    def _about(self, outcome: Outcome) -> Metadata:
        kind, entry = outcome.kind, self._entry(outcome.kind, outcome.key)
        link = details_of(entry).link if entry else None
        return {kind.noun: self.title(f"{kind}/{outcome.key}")} | links({kind.platform: link})

    def _entry(self, kind: SourceKind, key: str) -> Entry | None:
        if kind not in self._entries:
            self._entries[kind] = self._workspace.store.entries(kind)
        return self._entries[kind].get(key)
