"""The checks on each source kind's summary asset."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import dagster as dg

from hexdlt.model.display import plural
from hexdlt.settings import Settings
from hexdlt.store.documents import Stage
from hexdlt.sync.health import Health, SourceHealth, State
from hexdlt.sync.listing_status import ListingStatus

WAIT_FOR_DISCOVERY = (
    "Within a minute the sensor launches the discovery job, and then traces all that it finds. "
    "If the sensor is off, turn it on under Automation."
)


class Verdict(NamedTuple):
    description: str
    culprits: Sequence[SourceHealth] = ()
    is_in_doubt: bool = False
    """Whether too little is known to say that the check holds."""
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN

    @property
    def passed(self) -> bool:
        return not self.culprits and not self.is_in_doubt

    def as_error(self) -> "Verdict":
        """Makes it an error if there are culprits. Doubt alone stays a warning."""
        return self._replace(severity=dg.AssetCheckSeverity.ERROR) if self.culprits else self


class Check(NamedTuple):
    name: str
    description: str
    judge: Callable[[Health, Settings], Verdict]

    def verdict(self, health: Health, settings: Settings) -> Verdict:
        if health.listing == ListingStatus():
            return Verdict(f"No {health.kind.noun} has been listed yet. {WAIT_FOR_DISCOVERY}", is_in_doubt=True)
        return self.judge(health, settings)


def _readable(health: Health, settings: Settings) -> Verdict:
    unreadable = [one for one in health.sources if one.state is State.UNREADABLE]
    if errors := health.listing.errors:
        return Verdict(" ".join(errors), unreadable, is_in_doubt=True, severity=dg.AssetCheckSeverity.ERROR)
    tried = [one for one in health.sources if one.tally or one.failure]
    return _among(health, tried, unreadable, "could be read").as_error()


def _parses(health: Health, settings: Settings) -> Verdict:
    broken = [one for one in health.sources if one.parse_error or one.state is State.FAILED]
    looked_at = [one for one in health.sources if one.state is State.FAILED or _is_current(one) or one.parse_error]
    return _among(health, looked_at, broken, "parsed").as_error()


def _covered(health: Health, settings: Settings) -> Verdict:
    low = [one for one in health.sources if one.has_low_coverage]
    looked_at = [one for one in health.sources if _is_current(one) or one.has_low_coverage]
    return _among(health, looked_at, low, f"had a coverage of at least {settings.health.min_coverage:.0%}")


def _published(health: Health, settings: Settings) -> Verdict:
    lacking = [one for one in health.sources if one.is_due or one.left_undone]
    verdict = _among(health, health.sources, lacking, "could be published whole")
    return verdict.as_error() if any(one.state is State.UNPUBLISHED for one in lacking) else verdict


def _up_to_date(health: Health, settings: Settings) -> Verdict:
    listed_at, hours = health.listing.listed_at, settings.health.max_age_hours
    if listed_at is None or time.time() - listed_at > hours * 3600:
        since = f" The last time was {moment(listed_at)}." if listed_at else ""
        return Verdict(f"The {health.kind.noun}s were not listed in the last {hours:g} hours.{since}", is_in_doubt=True)
    waiting = [one for one in health.sources if one.is_due and not one.failure]
    return _among(health, [*filter(_is_current, health.sources), *waiting], waiting, "had every change traced")


def _is_current(source: SourceHealth) -> bool:
    """Whether the source's tally is of the source as it is now."""
    return source.failure.stage is Stage.PUBLISHED if source.failure else not source.is_due


def _among(health: Health, looked_at: Sequence[SourceHealth], culprits: Sequence[SourceHealth], merit: str) -> Verdict:
    """Counts the sources that pass, and says how many could not be looked at, since those may not."""
    sentences = [f"{len(looked_at) - len(culprits):,} of {plural(len(looked_at), health.kind.noun)} {merit}."]
    if unchecked := len(health.sources) - len(looked_at):
        sentences.append(f"{unchecked:,} more could not be checked.")
    if health.listing.errors:
        sentences.append("This is from the store, and may be out of date, since the latest discovery had an error.")
    return Verdict(" ".join(sentences), culprits, bool(health.listing.errors or (unchecked and not looked_at)))


def moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"


def checks_for(settings: Settings) -> list[Check]:
    published = Check("published", "Each source is in OpenMetadata as it is now, with nothing left undone.", _published)
    return [
        Check("sources_readable", "The sources can be listed, and each can be read.", _readable),
        Check("everything_parses", "Every cell and statement parses.", _parses),
        Check("coverage_above_floor", "Each source's coverage is at least health.min_coverage.", _covered),
        Check("up_to_date", "The sources were listed lately, and their changes are traced.", _up_to_date),
        *([published] if settings.openmetadata.url else []),
    ]
