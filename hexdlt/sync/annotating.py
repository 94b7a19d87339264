"""The end of a sync, which adds to what is published in OpenMetadata what no one source's lineage gives.

It has no stage, so a change to any of this has nothing exported or traced again.
"""

from dataclasses import dataclass, field

from hexdlt.model.display import plural
from hexdlt.model.errors import HexdltError
from hexdlt.store.database import StoreError
from hexdlt.sync.openmetadata.publications import Publications
from hexdlt.sync.openmetadata.suggesting import Suggester
from hexdlt.sync.workspace import Workspace


@dataclass(slots=True)
class Annotated:
    writes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def annotate(workspace: Workspace, dry_run: bool = False) -> Annotated:
    """Publishes the suggested tags. One project's failure never skips another."""
    result = Annotated()
    if workspace.openmetadata is None or workspace.directory is None:
        return result
    publications = Publications(workspace, workspace.directory)
    with workspace.store.lock("publishing"):
        for what, writer in (("Suggested tags", Suggester(workspace, workspace.openmetadata, publications, dry_run)),):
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
    return result
