"""The folders that the server was started on. No path that a client gives may lead out of them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.semantic.context_config import FILE_NAME as CONTEXT_CONFIG
from hexdlt.model.errors import HexdltError

# Other hidden folders are not skipped, since a bundle may name files in them and keeps its overrides in one.
_SKIPPED_FOLDERS = frozenset(
    ".git .hexdlt .mypy_cache .pytest_cache .ruff_cache .tox .venv __pycache__ node_modules site-packages".split()
)


class Scope:
    """Some files and folders. Relative paths start at `anchor`, as the files in an answer do."""

    def __init__(self, paths: Sequence[Path], base: Path) -> None:
        folders = Folders(paths, base)
        self.roots = folders.roots
        self.anchor = folders.path("")

    def __str__(self) -> str:
        return ", ".join(map(str, self.roots))

    def holds(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.roots))

    def resolve(self, given: str) -> Path:
        """Returns a client's path with its links followed. It need not exist."""
        try:
            return Path(os.path.realpath(self.anchor / given))
        except ValueError:
            raise HexdltError(f"{given!r} is not a valid path.") from None

    def inside(self, given: str) -> Path:
        """Resolves a client's path, and raises `HexdltError` if it leads outside."""
        if not self.holds(path := self.resolve(given)):
            start = f"A relative path starts at {self.anchor}."
            raise HexdltError(f"{given!r} is outside what this server was started on: {self}. {start}")
        return path

    def require_whole(self, part: Path, whole: Path) -> None:
        """Raises `HexdltError` if the bundle or dbt project that `part` belongs to reaches outside."""
        if not self.holds(whole):
            problem = f"{part} is part of a bundle or dbt project that reaches outside what this server was started on"
            raise HexdltError(f"{problem}, and a part cannot be compared alone. Start the server on {whole}.")

    def files_above(self) -> set[Path]:
        """Returns the files in the folders around the roots that say how the roots are read."""
        around = {up for root in self.roots for up in root.parents if up.is_relative_to(self.anchor)}
        return {file for up in around if (file := up / CONTEXT_CONFIG).is_file()}


def files_under(root: Path) -> Iterator[Path]:
    """Yields every file that tracing might read, and every link. It follows no link to a folder."""
    if not root.is_dir():
        yield from filter(os.path.lexists, [root])
        return
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS]
        yield from (Path(folder, name) for name in names)
        yield from filter(os.path.islink, (Path(folder, name) for name in subfolders))


def is_skipped(path: Path, root: Path) -> bool:
    """Whether `files_under` would not reach a path."""
    return not _SKIPPED_FOLDERS.isdisjoint(path.relative_to(root).parent.parts)
