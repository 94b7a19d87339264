"""What follows a discovery, for the entries that it did not find changed."""

from collections.abc import Iterator
from contextlib import suppress

from hexdlt.model.errors import SourceError
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.registry import KINDS
from hexdlt.store.documents import ANALYSED, Document, Stage, dump, load
from hexdlt.store.records import Store
from hexdlt.sync.batch import Batch, analyse_and_settle
from hexdlt.sync.discovery import outdated
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt.sync.publishing import publish, retirements, unpublished
from hexdlt.sync.workspace import Workspace


def catch_up(workspace: Workspace, full: bool, dry_run: bool = False) -> Iterator[Outcome]:
    """Traces again what is answered differently now, retires what is gone, and marks what is to be published."""
    yield from _after_upgrade(workspace)
    yield from analyse_and_settle(workspace)
    if workspace.directory is None:
        return
    store = workspace.store
    for kind in workspace.readers if full else ():
        with store.lock("publishing"):
            Ledgers(store.snapshots).expire(kind)
    yield from publish(workspace, retirements(workspace), dry_run)
    for kind in workspace.readers:
        entries = store.entries(kind)
        for key in unpublished(workspace, kind, entries.keys() - outdated(store, kind, entries, publishes=True)):
            store.save(kind, key, {Stage.PUBLISHED: Document("expired", "null")})


def _after_upgrade(workspace: Workspace) -> Iterator[Outcome]:
    """Masks and traces again what another build traced. It needs only the store, and no source."""
    store = workspace.store
    for kind in KINDS:
        if keys := store.traced_by_another_build(kind):
            for key in keys:
                _mask_again(store, kind, key)
            unread = {key for key, failure in store.failures(kind).items() if failure.stage is Stage.RAW}
            for outcome in Batch(workspace, kind, [Stage.PARSED, *ANALYSED]).run(keys):
                # One that cannot be read must not turn green by this.
                if isinstance(outcome, Failed) or outcome.key not in unread:
                    yield outcome


def _mask_again(store: Store, kind: SourceKind, key: str) -> None:
    raw = store.required(kind, key, Stage.RAW)
    # If it cannot be read, parsing it says so next.
    with suppress(SourceError):
        store.save(kind, key, {Stage.RAW: raw._replace(content=dump(kind.mask(load(raw.content, kind.raw_type))))})
