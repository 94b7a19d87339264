"""Finds and reads files, and never leaves the folders that it was given."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from hexdlt.files import read_text
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, Finding

_GLANCE_BYTES = 1_000_000
_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "__MACOSX"})


class Folders:
    """The files and folders that may be read. Each file has a label, which is its path from one anchor folder.

    The anchor is `base`, normally the settings' folder, if that holds all the `roots`, and else their common folder.
    A walk passes over the files that are `left_out`.
    """

    def __init__(self, roots: Sequence[Path], base: Path, left_out: Collection[Path] = ()) -> None:
        self._left_out = frozenset(left_out)
        resolved = sorted({root.resolve() for root in roots})
        self.roots = [root for root in resolved if not any(other in root.parents for other in resolved)]
        inside = all(root.is_relative_to(base) for root in self.roots)
        self._anchor = base if inside else Path(os.path.commonpath([_folder_of(root) for root in self.roots]))

    def label(self, path: Path) -> str:
        # A name that is not valid UTF-8 could be neither stored nor printed.
        return os.fsencode(path.relative_to(self._anchor).as_posix()).decode(errors="backslashreplace")

    def path(self, label: str) -> Path:
        return self._anchor / label

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(_folder_of(root)) for root in self.roots)

    def read(self, path: Path) -> str:
        if not self.holds(Path(os.path.realpath(path))):
            raise SourceError(Code.UNREADABLE_FILE, "The file is a link to somewhere outside the folder. Copy it in.")
        return read_text(path)

    def may_be(self, path: Path, hints: Callable[[str], bool]) -> bool:
        """Whether an unreadable file might be a source, going by what `hints` makes of its start, decoded leniently."""
        try:
            if self.holds(Path(os.path.realpath(path))) and path.is_file():
                with path.open("rb") as file:
                    return hints(file.read(_GLANCE_BYTES).replace(b"\0", b"").decode("latin-1"))
        except OSError:
            return True
        return False

    def walk(self, root: Path) -> tuple[list[Path], list[Finding]]:
        """The files under `root` in a fixed order, and a finding for each folder that cannot be listed."""
        if not root.is_dir():
            return [root], []
        files: list[Path] = []
        findings: list[Finding] = []

        def note(error: OSError) -> None:
            message = f"The folder cannot be listed: {error.strerror}."
            findings.append(Finding(Code.UNREADABLE_FILE, message, file=self.label(Path(error.filename))))

        for folder, subfolders, names in os.walk(root, onerror=note):
            subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
            files += (Path(folder, name) for name in names if not name.startswith("."))
        return sorted(file for file in files if file not in self._left_out), findings


def _folder_of(root: Path) -> Path:
    return root if root.is_dir() else root.parent
