"""How sources are listed and read, be they in a folder or a workspace."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding

Raw = TypeVar("Raw")


class ReadError(HexdltError):
    """A source, or one of its entries, could not be read. What is stored stays as it is."""

    def __init__(self, message: str, finding: Finding | None = None) -> None:
        super().__init__(message)
        self.finding = finding

    @classmethod
    def of(cls, finding: Finding) -> "ReadError":
        return cls(f"{finding.place}: {finding.message}", finding)


class Entry(NamedTuple):
    """One project or pipeline in a listing."""

    key: str
    title: str
    location: str
    version: str
    """Changes whenever reading it again could give something else. Each way of reading has its own, after a `|`."""
    details: str = ""
    """JSON of what the listing says beyond that, for publishing."""

    @property
    def versions(self) -> list[str]:
        return self.version.split("|")


class Problem(NamedTuple):
    """Something unreadable that belongs to no listed entry. Entries once seen at or under `location` are kept."""

    location: str
    finding: Finding


@dataclass(slots=True)
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Worth saying, but no failure."""
    passed_over: set[str] = field(default_factory=set)
    """Files that hold no entry. If one of them once did, it is damaged, and its entry is not gone."""


@dataclass(frozen=True, slots=True)
class Fetched(Generic[Raw]):
    raw: Raw
    version: str
    shortfall: str | None = None
    """Set when part of it could not be read, and what was stored stands in for that part."""


class Reader(Protocol[Raw]):
    """Lists and reads the sources of one kind, in a folder or a workspace."""

    def list(self) -> Listing:
        """Everything there is. Raises `ReadError` rather than return a part."""

    def read(self, entry: Entry, stored: Raw | None) -> Fetched[Raw]: ...


def are_too_many(missing: int, total: int, max_retired_share: float) -> bool:
    """Whether so much is missing from a listing that the listing is more likely wrong."""
    return missing > max(max_retired_share * total, 1 if max_retired_share else 0)
