"""The interface for listing and reading sources, and the limit on how many one listing may retire."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding

Raw = TypeVar("Raw")


class ReadError(HexdltError):
    """A listing, or one of its entries, could not be read. What is stored stays as it is."""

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
    """Changes whenever a new read could give different content. `|` joins one version per way of reading the entry."""
    details: str = ""
    """Further facts from the listing, such as the owner, as JSON. They are used for publishing."""

    @property
    def versions(self) -> list[str]:
        return self.version.split("|")


class Usage(NamedTuple):
    """How often an app was viewed. It is kept apart from the `Entry`, since a change to that makes work."""

    all_time: int | None = None
    last_7_days: int | None = None
    last_14_days: int | None = None
    last_30_days: int | None = None
    last_viewed: str | None = None
    """In ISO 8601."""


class Problem(NamedTuple):
    """An unreadable file or folder that belongs to no listed entry. Stored entries at or under it are not retired."""

    location: str
    finding: Finding


@dataclass(slots=True)
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Findings that are worth reporting, but are not failures."""
    passed_over: set[str] = field(default_factory=set)
    """Files that hold no entry. If a stored entry came from such a file, the entry counts as damaged, not deleted."""
    taken: set[str] = field(default_factory=set)
    """The files that the entries are made from."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each file that might have been taken was not, as a sentence."""
    repeats: dict[str, str] = field(default_factory=dict)
    """For each file that holds the same source as another, the file that is read instead."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By key. Only a workspace tells this."""


class Sifting(NamedTuple):
    """Which files one or more listings took, and why they left the others."""

    taken: list[str]
    reasons: list[tuple[str, str]]
    """Each file that a reader left, with that reader's reason."""
    defaults: dict[str, str]
    """The reason for each candidate, in case no reader gives one."""


def files_passed_over(siftings: Collection[Sifting]) -> dict[str, str]:
    """Returns the files that no kind of source took, in order, each with the reasons of all that left it."""
    given: dict[str, dict[str, None]] = {}
    for file, reason in (pair for one in siftings for pair in one.reasons):
        given.setdefault(file, {})[reason] = None
    reasons = {file: reason for one in siftings for file, reason in one.defaults.items()}
    reasons |= {file: " ".join(sentences) for file, sentences in given.items()}
    taken = {file for one in siftings for file in one.taken}
    return {file: reasons[file] for file in sorted(reasons.keys() - taken)}


@dataclass(frozen=True, slots=True)
class Fetched(Generic[Raw]):
    raw: Raw
    version: str
    shortfall: str | None = None
    """Says why part of the source could not be read. The stored copy then stands in for that part."""


class Reader(Protocol[Raw]):
    """Lists and reads the sources of one kind, in a folder or a workspace."""

    def list(self) -> Listing:
        """Lists every source. Raises `ReadError` rather than return a partial listing."""

    def read(self, entry: Entry, stored: Raw | None) -> Fetched[Raw]: ...


def are_too_many(missing: int, total: int, max_retired_share: float) -> bool:
    """Whether so many sources are missing from a listing that the listing itself is probably wrong.

    Args:
        missing: How many known sources are no longer listed.
        total: How many sources were known.
        max_retired_share: The share that may go at once. Unless it is 0, a single source may always go.
    """
    return missing > max(max_retired_share * total, 1 if max_retired_share else 0)
