"""Tells whether files have changed, mostly without reading them."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hexdlt.clients.folders.revisions import is_read

_TICK_NS = 2_000_000_000
"""The coarsest clock of a file system."""


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int
    inode: int


class Snapshot:
    """The state of some files at one moment."""

    def __init__(self, files: Iterable[Path]) -> None:
        recently = time.time_ns() - _TICK_NS
        self._stamps = _stamps(files)
        # A second write within one tick of the clock may leave the same stamp, so these are known by content too.
        recent = (file for file, stamp in self._stamps.items() if stamp and stamp.modified >= recently)
        self._digests = {file: _digest(file) for file in recent}

    def matches(self, files: Iterable[Path]) -> bool:
        return _stamps(files) == self._stamps and all(_digest(file) == old for file, old in self._digests.items())


def _stamps(files: Iterable[Path]) -> dict[Path, _Stamp | None]:
    # Only the name of a file that is never read counts, so a growing log causes no tracing.
    return {file: _stamp(file) if is_read(file) else None for file in files}


def _stamp(file: Path) -> _Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _digest(file: Path) -> bytes | None:
    try:
        # Opening a named pipe would wait for ever.
        if not file.is_file():
            return None
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
    except OSError:
        return None
