"""What hexdlt has written for one project or pipeline. Only what is recorded here is ever changed or removed.

Each write is recorded before it is sent, so after any failure the record covers all that may be there.
"""

from dataclasses import dataclass, field

from hexdlt.openmetadata.wanted import Edge, End, Json, Pair


@dataclass(slots=True)
class EntityRecord:
    end: End
    """It has an id once a write is known to have arrived."""
    service_id: str | None = None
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
    """The paths of our columns, with their origins."""
    archive: dict[str, Json] = field(default_factory=dict)
    """What people had said about columns that are gone."""
    lost_columns: bool = False
    """Until the edges that map to them have been looked for."""
    renames: dict[str, str] = field(default_factory=dict)
    """The paths of columns that are gone, with those that took their place."""
    certification: Json | None = None
    """Held while a PUT is under way, which cannot carry it and may erase it."""


@dataclass(slots=True)
class Claim:
    edge: Edge
    owned: list[Pair] = field(default_factory=list)
    """The mappings that we added, as opposed to found."""
    created: bool = False
    pipeline_id: str | None = None
    former_sql: list[str] = field(default_factory=list)
    archive: list[Json] = field(default_factory=list)
    """Other people's mappings, which the server drops while their column is gone."""


@dataclass(slots=True)
class Ledger:
    digest: str | None = None
    """Of the publication that was last applied in full."""
    entities: dict[str, EntityRecord] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    runs: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
