"""Reads every kind of source straight from disk, with no store."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.passed_over import sift
from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.listing import Listing, Reader, ReadError, files_passed_over
from hexdlt.sources.registry import KINDS

_MAX_REASONS = 20


class Reading(NamedTuple):
    sources: list[Source]
    findings: list[Finding]
    """A finding for each file that could not be read."""
    passed_over: dict[str, str]
    """Why each candidate that no kind of source took was left, by file."""
    locations: dict[str, str]
    """The file or folder at which each source was found, such as its bundle's root file, by source id."""
    repeats: dict[str, str]
    """For each file that holds the same source as another, the file that was read instead."""

    def reasons(self) -> str:
        """Says why nothing was read, as indented lines to end an error with."""
        unreadable = {finding.file for finding in self.findings}
        left = [f"{file}: {reason}" for file, reason in self.passed_over.items() if file not in unreadable]
        more = [f"...and {len(left) - _MAX_REASONS:,} more files"] if len(left) > _MAX_REASONS else []
        lines = (*(f"{one.place}: {one.message}" for one in self.findings), *left[:_MAX_REASONS], *more)
        return "".join(f"\n  {line}" for line in dict.fromkeys(lines))

    def nothing_in(self, paths: Sequence[Path]) -> HexdltError:
        return HexdltError(f"No source of lineage could be read in {', '.join(map(str, paths))}.{self.reasons()}")


def read_sources(paths: Sequence[Path], settings: Settings) -> Reading:
    """Reads and parses the sources under some files and folders. Finding none is an error.

    Args:
        paths: Where to look.
        settings: They give defaults, such as the schema of loose pipeline files.
    """
    reading = read_folders(Folders(paths, settings.base), settings)
    if not reading.sources:
        raise reading.nothing_in(paths)
    return reading


def read_folders(folders: Folders, settings: Settings, earlier: Sequence[Source] = ()) -> Reading:
    """Reads and parses whatever sources the folders hold.

    Args:
        folders: Where to look.
        settings: They give defaults, such as the schema of loose pipeline files.
        earlier: The sources of an earlier version of the folders, whose keys are kept where that is possible.
    """
    readers = {kind: CONNECTORS[kind].later_reader(folders, settings, earlier) for kind in KINDS}
    reading, listings = read_each(readers)
    return reading._replace(passed_over=files_passed_over([sift(listings, folders, folders.roots, settings)]))


def read_each(readers: Mapping[SourceKind, Reader[Any]]) -> tuple[Reading, list[Listing]]:
    """Reads and parses all that the readers list. It does not look for the files that they pass over."""
    reading, listings = Reading([], [], {}, {}, {}), []
    for kind, reader in readers.items():
        listings.append(listing := reader.list())
        reading.findings.extend([*listing.findings, *(problem.finding for problem in listing.problems)])
        reading.repeats.update(listing.repeats)
        for entry in listing.entries:
            try:
                reading.sources.append(source := kind.parse(reader.read(entry, None).raw))
                reading.locations[source.source_id] = entry.location
            except ReadError as error:
                if error.finding is None:
                    raise
                reading.findings.append(error.finding)
    return reading, listings
