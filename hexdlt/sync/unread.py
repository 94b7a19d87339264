"""Tells which sources the store lacks, or holds as they were earlier, so that `check` cannot vouch for them."""

from collections.abc import Iterator

from hexdlt.queries.results import Unchecked
from hexdlt.sources.registry import KINDS
from hexdlt.store.documents import Stage
from hexdlt.store.records import Store
from hexdlt.sync.listing_status import listing_status


def unread_sources(store: Store) -> Iterator[Unchecked]:
    """Leaves out a source whose failure has a finding, since the graph has that."""
    traced = store.sources_with(Stage.EDGES)
    for kind in KINDS:
        for error in listing_status(store, kind).errors:
            yield Unchecked(kind.heading, None, None, None, f"The latest listing had an error. {error}")
        failures, stale = store.failures(kind), set(store.traced_by_another_build(kind))
        for key, entry in store.entries(kind).items():
            if (failure := failures.get(key)) and failure.stage is not Stage.PUBLISHED:
                reason = None if failure.finding else f"The latest sync failed on it. {failure.message}"
            elif f"{kind}/{key}" not in traced:
                reason = "It has not been traced yet."
            else:
                reason = "Another version of hexdlt traced it." if key in stale else None
            if reason:
                yield Unchecked(kind.title_of(entry), None, None, None, reason)
