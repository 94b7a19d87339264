"""The last step of a sync, which publishes suggested tags and views. Neither follows from one source's lineage.

They have no stage, so a change to them has nothing exported or traced again.
"""

from dataclasses import dataclass, field

from hexdlt.model.display import plural
from hexdlt.model.errors import HexdltError
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.store.database import StoreError
from hexdlt.sync.listing_status import listing_status
from hexdlt.sync.openmetadata.publications import Publications
from hexdlt.sync.openmetadata.suggesting import Suggester
from hexdlt.sync.openmetadata.usage import UsageWriter
from hexdlt.sync.workspace import Workspace


@dataclass(slots=True)
class Annotated:
    writes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def annotate(workspace: Workspace, dry_run: bool = False) -> Annotated:
    result, client = Annotated(), workspace.openmetadata
    if client is None or workspace.directory is None:
        return result
    publications = Publications(workspace, workspace.directory)
    with workspace.store.lock("publishing"):
        _run("Suggested tags", Suggester(workspace, client, publications, dry_run), result)
        usage = UsageWriter(workspace, client, publications, listing_status(workspace.store, HEX).listed_at, dry_run)
        _run("Views", usage, result)
        usage.save()
    return result


def _run(what: str, writer: Suggester | UsageWriter, result: Annotated) -> None:
    """Publishes for each project. One project's failure never skips another."""
    failures = []
    for key in writer.keys:
        try:
            writer.publish(key)
        except StoreError:
            raise
        except HexdltError as error:
            failures.append(f"{key}: {error}")
    result.writes += writer.changes
    result.notes += writer.notes
    if failures:
        count = plural(len(failures), "project")
        result.errors.append(f"{what} could not be published for {count}, such as {failures[0]}")
