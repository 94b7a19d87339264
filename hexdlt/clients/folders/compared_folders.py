"""Chooses the two folders that a comparison reads. Part of a pipeline cannot be traced, so the whole is read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hexdlt.clients.folders.bundle_recognition import root_files
from hexdlt.clients.folders.dbt_folders import PROJECT_FILE, dbt_folders
from hexdlt.clients.folders.revisions import HERE, folder_at, has_folder, repository_of
from hexdlt.clients.folders.walking import Folders
from hexdlt.model.errors import HexdltError
from hexdlt.sources.bundles.documents import FILE_NAMES
from hexdlt.sources.dlt.spark_spec import SPEC_NAMES
from hexdlt.sources.notebooks import SUFFIXES


class Versions(NamedTuple):
    """The two folders to compare. `widened_to` is set if a larger folder is compared than was asked for."""

    old: Path
    new: Path
    location: Path | None = None
    """The folder of the work tree that both are versions of, if they come from Git."""
    widened_to: Path | None = None
    named: Path | None = None
    """The folder that both are said to be versions of, if one or both are paths."""


@contextmanager
def versions_of(old: str, new: str, folder: Path, roots: Sequence[Path]) -> Iterator[Versions]:
    """Yields the folders of two versions. A Git revision is written to a temporary folder, which lasts for the block.

    Args:
        old: A path, a Git revision, or `.` for `folder` as it is now.
        new: The other version, in the same form.
        folder: The part of the repository that a revision stands for.
        roots: Folders whose loose files form one pipeline each.
    """
    folder = folder.resolve()
    with folder_at(old, folder) as old_folder, folder_at(new, folder) as new_folder:
        if not (has_folder(old, folder) or has_folder(new, folder)):
            raise HexdltError(f"The folder {os.path.relpath(folder)} is in neither {old} nor {new}. Check --folder.")
        given = {name: Path(name).resolve() for name in (old, new) if name not in HERE and Path(name).exists()}
        if all(name in given or name in HERE for name in (old, new)):
            # Two folders within the same bundle are not two versions of that bundle, so they are not widened.
            ours, theirs = (_project_around(one, [one]) for one in (old_folder, new_folder))
            if ours and theirs and ours != theirs:
                yield Versions(ours, theirs, None, theirs)
            else:
                yield Versions(old_folder, new_folder, named=None if folder == Path.cwd().resolve() else folder)
            return
        if inner := next((os.path.relpath(path) for path in given.values() if folder in path.parents), None):
            raise HexdltError(f"A revision stands for all of {folder}. For {inner} alone, add --folder {inner}.")
        if any(path != folder for path in given.values()):
            yield Versions(old_folder, new_folder, named=folder)
            return
        if (whole := whole_around(folder, [old_folder, new_folder], roots)) is None:
            yield Versions(old_folder, new_folder, folder)
            return
    old, new = ("." if name in given else name for name in (old, new))
    with folder_at(old, whole) as old_folder, folder_at(new, whole) as new_folder:
        yield Versions(old_folder, new_folder, whole, whole)


def whole_around(folder: Path, versions: Sequence[Path], roots: Sequence[Path]) -> Path | None:
    """Returns the bundle, dbt project or root that `folder` is a part of, if there is one in the same repository."""
    outer = sorted(root for root in map(Path.resolve, roots) if root in folder.parents)
    whole = _project_around(folder, versions)
    whole = whole or (outer[0] if outer and any(map(_holds_loose_source, versions)) else None)
    return whole if whole and repository_of(whole) == repository_of(folder) else None


def _project_around(path: Path, versions: Sequence[Path]) -> Path | None:
    """Returns the dbt project that `path` holds models of, or else the bundle that one of its `versions` is part of."""
    home = next((folder for folder in path.parents if (folder / PROJECT_FILE).is_file()), None)
    own = dbt_folders(Folders([home], home), [home / PROJECT_FILE]) if home else set()
    # A folder of artifacts is whole by itself.
    is_part = not own.isdisjoint((path, *path.parents)) and "manifest.json" not in path.name
    return home if is_part and not (path / "manifest.json").exists() else _bundle_around(path, versions)


def _bundle_around(path: Path, versions: Sequence[Path]) -> Path | None:
    def declares(folder: Path) -> bool:
        files = [folder / name for name in (*FILE_NAMES, *SPEC_NAMES) if (folder / name).is_file()]
        return bool(files and _declaring_folders(files, Folders([folder], folder)))

    bundle = next(filter(declares, path.parents), None)
    return bundle if bundle and any(map(_holds_loose_source, versions)) else None


def _holds_loose_source(path: Path) -> bool:
    folders = Folders([path], path)
    files, _ = folders.walk(path)
    bundles = _declaring_folders(files, folders)
    return any(file.suffix.lower() in SUFFIXES and bundles.isdisjoint(file.parents) for file in files)


def _declaring_folders(files: Sequence[Path], folders: Folders) -> set[Path]:
    return {file.parent for file in (*root_files(files, folders), *(one for one in files if one.name in SPEC_NAMES))}
