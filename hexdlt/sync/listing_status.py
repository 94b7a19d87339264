"""Remembers how each source kind's latest listing went, since a listing that fails changes nothing else."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hexdlt.model.errors import HexdltError
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Problem
from hexdlt.store.database import StoreError
from hexdlt.store.records import Store
from hexdlt.sync.discovery import Discovery


class ListingStatus(NamedTuple):
    listed_at: float | None = None
    """When the sources were last listed, in seconds since 1970."""
    errors: tuple[str, ...] = ()
    """What went wrong at the latest attempt, outside any source."""
    is_blocked: bool = False
    """Whether the latest attempt failed so that no stage should run."""
    unlisted: tuple[Problem, ...] = ()
    """The files that are too damaged to tell which source they hold."""


def listing_status(store: Store, kind: SourceKind) -> ListingStatus:
    return store.snapshots.get(f"listing/{kind}", ListingStatus) or ListingStatus()


def record_listing(store: Store, discovery: Discovery) -> None:
    status = ListingStatus(time.time(), tuple(discovery.errors), unlisted=tuple(discovery.unlisted))
    store.snapshots.put(f"listing/{discovery.kind}", status, ListingStatus)


@contextmanager
def recording_obstacles(store: Store, kinds: Iterable[SourceKind]) -> Iterator[None]:
    """Records any exception as what blocks these source kinds, and raises it again."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, HexdltError) else f"Discovery stopped with {type(error).__name__}."
        for kind in kinds:
            status = listing_status(store, kind)._replace(errors=(cause,), is_blocked=True)
            store.snapshots.put(f"listing/{kind}", status, ListingStatus)
        raise
