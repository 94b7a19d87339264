"""What follows a discovery, for the entries that it did not find changed."""

from collections.abc import Iterator

from hexdlt.sources.listing import Side
from hexdlt.store.documents import ANALYSED, Document, Stage
from hexdlt.sync.batch import Batch, analyse_and_settle, mask_again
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
    for side in workspace.sources if full else ():
        with store.lock("publishing"):
            Ledgers(store.snapshots).expire(side)
    yield from publish(workspace, retirements(workspace), dry_run)
    for side in workspace.sources:
        entries = store.entries(side)
        for key in unpublished(workspace, side, entries.keys() - outdated(store, side, entries, publishes=True)):
            store.save(side, key, {Stage.PUBLISHED: Document("expired", "null")})


def _after_upgrade(workspace: Workspace) -> Iterator[Outcome]:
    """Masks and traces again what another build traced. It needs only the store, and no source."""
    store = workspace.store
    for side in Side:
        if keys := store.traced_by_another_build(side):
            for key in keys:
                mask_again(store, side, key)
            unread = {key for key, failure in store.failures(side).items() if failure.stage is Stage.RAW}
            for outcome in Batch(workspace, side, [Stage.PARSED, *ANALYSED]).run(keys):
                # One that cannot be read must not turn green by this.
                if isinstance(outcome, Failed) or outcome.key not in unread:
                    yield outcome
