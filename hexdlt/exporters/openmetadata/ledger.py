"""The ledger: what hexdlt has written to OpenMetadata for one project or pipeline, and what people had added there.

Each write is recorded before it is sent, so after any failure the record covers all that may be there. A record
that has fallen behind the server, as in a restored store, is brought up to date from the marks (see `ownership`).
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from hexdlt.exporters.openmetadata.wanted import Edge, End, Json, Pair

Curation = dict[str, Json]
"""The fields that people set on an entity and on each of its columns or tasks, by path. The entity's path is empty."""


class Suggestion(NamedTuple):
    path: str
    tag: str


@dataclass(slots=True)
class Sighting:
    """Other people's mappings and SQL on an edge as last seen, with the types that the mapped columns had."""

    mappings: list[Json] = field(default_factory=list)
    sql: str | None = None
    column_types: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Claim:
    """The part that one project or pipeline has in an edge, which it may share with people and other pipelines."""

    edge: Edge
    owned: list[Pair] = field(default_factory=list)
    """The mappings that we added, as opposed to those that were there already."""
    created: bool = False
    pipeline_id: str | None = None
    former_sql: list[str] = field(default_factory=list)
    archive: list[Json] = field(default_factory=list)
    """Other people's mappings, kept here while their column is gone or a write could erase them."""
    said: Json = field(default_factory=dict)
    """Other people's description and query, kept here while a write could erase them."""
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
    """What the ledger knows of one chart, dashboard, data model or pipeline."""

    end: End
    """The entity's kind and full name. It has an id once a write is known to have arrived."""
    service_id: str | None = None
    source_hash: str | None = None
    is_live: bool = False
    """Whether the entity exists and is not deleted. This and `source_hash` are as last seen on the server."""
    retired: bool = False
    """Whether we deleted the entity, in which case we may restore it."""
    retirement_arrived: bool = False
    """Whether our deletion was seen on the server. If the entity is live after that, a person restored it."""
    texts: dict[str, list[str]] = field(default_factory=dict)
    """For each description, label and owner, the values that are ours."""
    unread: list[str] = field(default_factory=list)
    """The keys of the texts that were sent and not yet read back."""
    attempts: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each text, the value that we sent and the value that the server then held. It may refuse or clean a value."""
    tags: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The paths of our columns or tasks, each with its origin. Only a column has an origin."""
    foreign: list[str] = field(default_factory=list)
    """The columns, tasks or tags that look like ours and are not."""
    archive: Curation = field(default_factory=dict)
    """The curation of columns and tasks that are gone, kept in case they return."""
    renames: dict[str, str] = field(default_factory=dict)
    """The old path of each renamed column, with its new path."""
    pending: Pending | None = None
    lost: Curation = field(default_factory=dict)
    """The curation that a write erased, kept until it is put back."""
    suggested: list[Suggestion] = field(default_factory=list)
    """Our suggested tags, as last seen on the server."""
    answered: list[Suggestion] = field(default_factory=list)
    """The tags that a person has confirmed, removed or set themselves. They are never suggested again."""
    barred: list[Suggestion] = field(default_factory=list)
    """The tags that could not be suggested, as beside an exclusive one. The next comparison tries them again."""


@dataclass(slots=True)
class Ledger:
    digest: str | None = None
    """The digest of the publication that was last applied in full. None has the next sync compare with the server."""
    entities: dict[str, EntityRecord] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def doubt_edges(self) -> None:
        """Forgets which mappings are ours, so that the marks on the server decide that."""
        for key, claim in self.claims.items():
            bare = claim.edge.emptied()
            self.claims[key] = Claim(bare, pipeline_id=claim.pipeline_id, archive=claim.archive, seen=claim.seen)
