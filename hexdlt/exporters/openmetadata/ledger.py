"""What hexdlt has written for one project or pipeline, and what people had added there.

Each write is recorded before it is sent, so after any failure the record covers all that may be there. A record
that has fallen behind the server, as in a restored store, is brought up to date from the marks (see `recognition`).
"""

from dataclasses import dataclass, field, replace

from hexdlt.exporters.openmetadata.wanted import Edge, End, Json, Pair

Curation = dict[str, Json]
"""What is said of an entity and of each of its columns or tasks, by path. The entity's own path is empty."""


@dataclass(slots=True)
class Sighting:
    """Other people's mappings and SQL on an edge as last seen, with the types that the mapped columns had."""

    mappings: list[Json] = field(default_factory=list)
    sql: str | None = None
    column_types: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Claim:
    """Our part in one edge."""

    edge: Edge
    owned: list[Pair] = field(default_factory=list)
    """The mappings that we added, as opposed to found."""
    created: bool = False
    pipeline_id: str | None = None
    former_sql: list[str] = field(default_factory=list)
    archive: list[Json] = field(default_factory=list)
    """Other people's mappings, while their column is gone or a write could erase them."""
    said: Json = field(default_factory=dict)
    """Other people's description and query, while a write could erase them."""
    seen: Sighting | None = None


@dataclass(slots=True)
class Pending:
    """A write whose effect has not been seen yet. It has arrived if the entity has its `source_hash`."""

    source_hash: str | None
    expected: Curation
    mappings: list[Claim] = field(default_factory=list)
    """People's mappings to and from the entity, as they should be afterwards."""


@dataclass(slots=True)
class EntityRecord:
    end: End
    """It has an id once a write is known to have arrived."""
    service_id: str | None = None
    source_hash: str | None = None
    is_live: bool = False
    """These two are as last seen on the server."""
    retired: bool = False
    """We deleted it, so we may restore it."""
    retirement_arrived: bool = False
    """So if it is live again, a person restored it."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """For each description, label and owner, the values that are ours."""
    unread: list[str] = field(default_factory=list)
    """The texts that were sent and not yet read back."""
    attempts: dict[str, tuple[str, str]] = field(default_factory=dict)
    """A value that we sent, and what the server held after: it may have refused or cleaned it."""
    tags: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The paths of our columns, with their origins, or those of our tasks."""
    foreign: list[str] = field(default_factory=list)
    """The columns, tasks or tags that look like ours and are not."""
    archive: Curation = field(default_factory=dict)
    """What people had said about columns and tasks that are gone."""
    renames: dict[str, str] = field(default_factory=dict)
    """The paths of columns that are gone, with those that took their place."""
    pending: Pending | None = None
    lost: Curation = field(default_factory=dict)
    """What a write erased, until it is put back."""


@dataclass(slots=True)
class Ledger:
    digest: str | None = None
    """Of the publication that was last applied in full."""
    entities: dict[str, EntityRecord] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def doubt_edges(self) -> None:
        """Leaves it to the marks on the server to say which mappings are ours."""
        for key, claim in self.claims.items():
            bare = replace(claim.edge, makers={}, sql=None)
            self.claims[key] = Claim(bare, pipeline_id=claim.pipeline_id, archive=claim.archive, seen=claim.seen)
