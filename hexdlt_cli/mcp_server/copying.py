"""Builds a temporary copy of some folders, laid out as they are on disk, with nothing of what lies between them."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from hexdlt.clients.folders.revisions import folder_at, is_read
from hexdlt.model.errors import HexdltError
from hexdlt_cli.mcp_server.scope import files_under


class TreeCopy:
    """A copy of `parts`, in a new folder under `parent`. Its `root` stands for `location`, which holds all parts."""

    def __init__(self, parts: Sequence[Path], parent: Path) -> None:
        self._parts = parts
        self.location = Path(os.path.commonpath([folder_of(part) for part in parts]))
        # The copy keeps the folder's name, since a bundle with no name of its own goes by that.
        self.root = parent / (self.location.name or "root")
        self.root.mkdir(parents=True)

    def counterpart(self, path: Path) -> Path:
        return self.root / path.relative_to(self.location)

    def add_revision(self, part: Path, revision: str) -> bool:
        """Copies a part as it was at a Git revision. Returns whether it had any files then."""
        folder = folder_of(part)
        with folder_at(revision, folder) as then:
            for file in (files := list(files_under(then / part.relative_to(folder)))):
                self._add(file, self.counterpart(folder / file.relative_to(then)))
        return bool(files)

    def add_files(self, files: Iterable[Path]) -> None:
        """Copies files of the work tree as they are now."""
        for file in files:
            if file.is_relative_to(self.location) and (is_read(file) or file.is_symlink()):
                self._add(file, self.counterpart(file))

    def _add(self, file: Path, copy: Path) -> None:
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            if file.is_symlink():
                # A link to elsewhere stays one, and is refused in the copy as it is in the original.
                target = Path(os.path.realpath(file))
                copy.symlink_to(self.counterpart(target) if any(map(target.is_relative_to, self._parts)) else target)
            elif file.is_file():
                shutil.copyfile(file, copy)
        except OSError as error:
            raise HexdltError(f"{file} cannot be copied to a temporary folder: {error.strerror}.") from None


def folder_of(part: Path) -> Path:
    return part.parent if part.is_file() else part
