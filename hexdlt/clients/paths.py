"""Reads every kind of source straight from disk, with no store."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.folders.walking import Folders
from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.listing import Reader, ReadError
from hexdlt.sources.registry import KINDS


def read_paths(
    paths: Sequence[Path], settings: Settings, required: bool = False, base: Path | None = None
) -> tuple[list[Source], list[Finding]]:
    """The sources under some files and folders, and a finding for each file that could not be read.

    Args:
        paths: Where to look.
        settings: They give defaults, such as the schema of loose pipeline files.
        required: Whether finding no source is an error.
        base: The folder from which files are named. By default it is that of the settings.
    """
    folders = Folders(paths, base or settings.base)
    findings: list[Finding] = []
    readers = ((kind, CONNECTORS[kind].path_reader(folders, settings)) for kind in KINDS)
    sources = [source for kind, reader in readers for source in _read_all(kind, reader, findings)]
    if required and not sources:
        causes = "".join(f"\n  {finding.place}: {finding.message}" for finding in findings)
        raise HexdltError(f"No Hex export or DLT pipeline could be read in {', '.join(map(str, paths))}.{causes}")
    return sources, findings


def _read_all(kind: SourceKind, reader: Reader[Any], findings: list[Finding]) -> Iterator[Source]:
    listing = reader.list()
    findings += [*listing.findings, *(problem.finding for problem in listing.problems)]
    for entry in listing.entries:
        try:
            yield kind.parse(reader.read(entry, None).raw)
        except ReadError as error:
            if error.finding is None:
                raise
            findings.append(error.finding)
