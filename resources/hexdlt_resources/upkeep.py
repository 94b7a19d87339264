"""What follows a discovery, for the entries that it did not find changed."""

from collections.abc import Iterator

from hexdlt_resources.discovery import outdated
from hexdlt_resources.openmetadata.ledgers import Ledgers
from hexdlt_resources.outcomes import Outcome
from hexdlt_resources.publishing import publish, retirements, unpublished
from hexdlt_resources.stages import analyse_and_settle
from hexdlt_resources.store.documents import Document, Stage
from hexdlt_resources.workspace import Workspace


def catch_up(workspace: Workspace, full: bool, dry_run: bool = False) -> Iterator[Outcome]:
    """Traces again what is answered differently now, retires what is gone, and marks what is to be published."""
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
