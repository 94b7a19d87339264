"""Works out from the store which projects and pipelines need attention, and why."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from hexdlt.model.placeholders import readable
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import ReadError
from hexdlt.store.documents import Failure, Stage
from hexdlt.store.records import Store
from hexdlt.sync.listing_status import ListingStatus, listing_status
from hexdlt.sync.overviews import Tally, tallies
from hexdlt.sync.planner import due_keys


class State(StrEnum):
    """The worst that can be said of a source, worst first."""

    UNREADABLE = "unreadable"
    FAILED = "not traced"
    UNPUBLISHED = "not published"
    PARSE_ERROR = "parse error"
    LOW_COVERAGE = "low coverage"
    WAITING = "waiting"
    TRACED = "traced"


@dataclass(frozen=True, slots=True)
class SourceHealth:
    key: str | None
    """None for a file that is too damaged to tell which source it holds."""
    title: str
    tally: Tally | None
    """What was last traced, if anything has been."""
    failure: Failure | None
    is_due: bool
    min_coverage: float
    left_undone: Sequence[str] = ()
    """The notes of the last publishing."""

    @property
    def coverage(self) -> float | None:
        return self.tally.traced / self.tally.columns if self.tally and self.tally.columns else None

    @property
    def findings(self) -> int:
        return (self.tally.findings if self.tally else 0) + bool(self.failure and self.failure.finding)

    @property
    def has_low_coverage(self) -> bool:
        return self.coverage is not None and self.coverage < self.min_coverage

    @property
    def parse_error(self) -> str | None:
        finding = self.tally and self.tally.parse_error
        return ": ".join(filter(None, (finding.place, finding.message))) if finding else None

    @property
    def error(self) -> str | None:
        return self.failure.message if self.failure else self.parse_error or next(iter(self.left_undone), None)

    @property
    def state(self) -> State:
        if self.failure:
            return {Stage.RAW: State.UNREADABLE, Stage.PUBLISHED: State.UNPUBLISHED}.get(
                self.failure.stage, State.FAILED
            )
        if self.parse_error:
            return State.PARSE_ERROR
        if self.has_low_coverage:
            return State.LOW_COVERAGE
        return State.WAITING if self.is_due else State.TRACED

    @property
    def needs_attention(self) -> bool:
        return self.state not in (State.WAITING, State.TRACED)


@dataclass(frozen=True, slots=True)
class Health:
    """The health of one source kind."""

    kind: SourceKind
    listing: ListingStatus
    sources: list[SourceHealth]
    """Every source, worst first."""

    @property
    def states(self) -> Counter[State]:
        return Counter(source.state for source in self.sources)

    @property
    def tallies(self) -> list[Tally]:
        return [source.tally for source in self.sources if source.tally]

    @property
    def coverage(self) -> float | None:
        columns = sum(tally.columns for tally in self.tallies)
        return sum(tally.traced for tally in self.tallies) / columns if columns else None


def health_of(settings: Settings, store: Store, kind: SourceKind) -> Health:
    """Returns a source kind's health. Its coverage and titles are as of the last `refresh_overviews`."""
    known, failures, due = tallies(store), store.failures(kind), set(due_keys(settings, store, kind))
    listing, floor = listing_status(store, kind), settings.health.min_coverage
    notes = dict(store.contents(Stage.PUBLISHED)) if settings.openmetadata.url else {}
    sources = []
    for key, entry in store.entries(kind).items():
        tally, failure = known.get(f"{kind}/{key}"), failures.get(key)
        if failure and failure.stage is Stage.PUBLISHED and not settings.openmetadata.url:
            failure = None
        title = tally.title if tally else readable(entry.title)
        left_undone = json.loads(notes.get(f"{kind}/{key}", "null")) or ()
        sources.append(SourceHealth(key, title, tally, failure, key in due, floor, left_undone))
    for location, finding in listing.unlisted:
        failure = Failure(Stage.RAW, str(ReadError.of(finding)), finding)
        sources.append(SourceHealth(None, location, None, failure, is_due=True, min_coverage=floor))
    return Health(kind, listing, sorted(sources, key=_worst_first))


def _worst_first(source: SourceHealth) -> tuple[int, float, int, str]:
    coverage = 1 if source.coverage is None else source.coverage
    return list(State).index(source.state), coverage, -source.findings, source.title
