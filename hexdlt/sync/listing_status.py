"""Remembers how each source kind's latest listing went, since a listing that fails changes nothing else."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from hexdlt.sources.kind import SourceKind
from hexdlt.store.records import Store


class ListingStatus(NamedTuple):
    listed_at: float | None = None
    """When the sources were last listed, in seconds since 1970."""
    errors: tuple[str, ...] = ()
    """What went wrong at the latest attempt, outside any source."""
    is_blocked: bool = False
    """Whether the latest attempt failed so that no stage should run."""


def listing_status(store: Store, kind: SourceKind) -> ListingStatus:
    return store.snapshots.get(f"listing/{kind}", ListingStatus) or ListingStatus()


def record_listing(store: Store, kind: SourceKind, errors: Sequence[str]) -> None:
    store.snapshots.put(f"listing/{kind}", ListingStatus(time.time(), tuple(errors)), ListingStatus)


def record_obstacle(store: Store, kind: SourceKind, error: str) -> None:
    status = ListingStatus(listing_status(store, kind).listed_at, (error,), is_blocked=True)
    store.snapshots.put(f"listing/{kind}", status, ListingStatus)
