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

WAIT_FOR_DISCOVERY = (
    "Within a minute the sensor launches the discovery job, and then traces all that it finds. "
    "If the sensor is off, turn it on under Automation."
)

_MAX_NAMED = 5


class Verdict(NamedTuple):
    description: str
    culprits: Sequence[SourceHealth] = ()
    has_other_fault: bool = False

    @property
    def passed(self) -> bool:
        return not self.culprits and not self.has_other_fault


class Check(NamedTuple):
    name: str
    description: str
    severity: dg.AssetCheckSeverity
    judge: Callable[[Health, Settings], Verdict]

    def verdict(self, health: Health, settings: Settings) -> Verdict:
        if health.listing.listed_at is None and not health.sources:
            advice = " ".join(health.listing.errors) or WAIT_FOR_DISCOVERY
            return Verdict(f"No {health.kind.noun} has been listed yet. {advice}", has_other_fault=True)
        return self.judge(health, settings)


def _readable(health: Health, settings: Settings) -> Verdict:
    unreadable = [one for one in health.sources if one.state is State.UNREADABLE]
    if errors := health.listing.errors:
        return Verdict(" ".join(errors[:_MAX_NAMED]), unreadable, has_other_fault=True)
    return _among(health, [one for one in health.sources if one.tally or one.failure], unreadable, "could not be read")


def _parses(health: Health, settings: Settings) -> Verdict:
    broken = [one for one in health.sources if one.parse_error or one.state is State.FAILED]
    looked_at = [one for one in health.sources if one.state is State.FAILED or _is_current(one) or one.parse_error]
    return _among(health, looked_at, broken, "did not parse")


def _covered(health: Health, settings: Settings) -> Verdict:
    low = [one for one in health.sources if one.has_low_coverage]
    looked_at = [one for one in health.sources if _is_current(one) or one.has_low_coverage]
    return _among(health, looked_at, low, f"had under {settings.health.min_coverage:.0%} of their columns traced")


def _published(health: Health, settings: Settings) -> Verdict:
    behind = [one for one in health.sources if one.is_due]
    return _among(health, health.sources, behind, "could be out of date in OpenMetadata")


def _up_to_date(health: Health, settings: Settings) -> Verdict:
    listed_at, hours = health.listing.listed_at, settings.health.max_age_hours
    if listed_at is None or time.time() - listed_at > hours * 3600:
        since = f" The last time was {moment(listed_at)}." if listed_at else ""
        return Verdict(f"The {health.kind.noun}s were not listed in the last {hours:g} hours.{since}", (), True)
    waiting = [one for one in health.sources if one.is_due and not one.failure]
    return _among(health, [one for one in health.sources if not one.failure], waiting, "had changes yet to be traced")


def _is_current(source: SourceHealth) -> bool:
    """Whether the source's tally is of the source as it is now."""
    return source.failure.stage is Stage.PUBLISHED if source.failure else not source.is_due


def _among(health: Health, looked_at: Sequence[SourceHealth], culprits: Sequence[SourceHealth], fault: str) -> Verdict:
    """Counts the sources with a fault, and says how many could not be looked at, since those may have it too."""
    sentences = [f"{len(culprits):,} of {plural(len(looked_at), health.kind.noun)} {fault}."]
    if unchecked := len(health.sources) - len(looked_at):
        sentences.append(f"{unchecked:,} more could not be checked.")
    if health.listing.is_blocked:
        sentences.append("This is as they were last read, since the latest discovery failed.")
    return Verdict(" ".join(sentences), culprits)


def moment(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M} UTC"


def checks_for(settings: Settings) -> list[Check]:
    error, warn = dg.AssetCheckSeverity.ERROR, dg.AssetCheckSeverity.WARN
    published = Check("published", "OpenMetadata has the lineage of every source as it is now.", error, _published)
    return [
        Check("sources_readable", "The sources can be listed, and each can be read.", error, _readable),
        Check("everything_parses", "Every cell and statement parses.", error, _parses),
        Check("coverage_above_floor", "Each source's coverage is at least health.min_coverage.", warn, _covered),
        Check("up_to_date", "The sources were listed lately, and their changes are traced.", warn, _up_to_date),
        *([published] if settings.openmetadata.url else []),
    ]
