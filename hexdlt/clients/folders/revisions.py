"""Gives a folder as it was at a Git revision, without touching the work tree."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from hexdlt.clients.folders.dbt_folders import PROJECT_FILE, dbt_folders
from hexdlt.clients.folders.walking import Folders
from hexdlt.languages.masking.data_secrets import DATA_SUFFIXES
from hexdlt.model.errors import HexdltError
from hexdlt.sources.bundles.variables import overrides_file
from hexdlt.sources.notebooks import SUFFIXES

HERE = (".", "./")
_READ = (*SUFFIXES, *DATA_SUFFIXES)
_ARTIFACTS = ("target/manifest.json", "target/catalog.json")
_REGULAR_FILES = (b"100644", b"100755")


@contextmanager
def folder_at(version: str, folder: Path) -> Iterator[Path]:
    """Yields the folder for `version`, which is a path, or else a revision of the repository that `folder` is in.

    A version that lacks `folder` gives an empty one.
    """
    if not version.strip():
        # As a path it would be the current folder, which often equals the other version.
        raise HexdltError("A version is empty. Name a folder or a Git revision. Is a variable unset?")
    if version in HERE:
        # `.` is compared with revisions of `folder`, so it must cover the same files.
        with nullcontext(folder.resolve()) if folder.is_dir() else _empty_like(folder) as root:
            yield root
        return
    if Path(version).exists():
        if _is_revision(version, folder):
            raise HexdltError(
                f"{version} is both a path and a Git revision. Write ./{version} for one, or {version}~0 for the other."
            )
        yield Path(version).resolve()
        return
    tree = _tree(version, folder)
    files = [(blob, path) for blob, path in _files(folder, version, tree) if is_read(path) and ".." not in path.parts]
    contents = BytesIO(_git(folder, version, "cat-file", "--batch", given=b"".join(blob + b"\n" for blob, _ in files)))
    with _empty_like(folder) as root:
        for _, path in files:
            size = contents.readline().split()[-1]
            if not size.isdigit():
                raise HexdltError(f"Git lacks {path} at {version}. Fetch that revision whole.")
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(contents.read(int(size) + 1)[:-1])
        if folder.is_dir():
            _copy_overrides(folder, version, root)
            _copy_artifacts(folder, version, tree, root)
        yield root


def has_folder(version: str, folder: Path) -> bool:
    """Whether a revision has any file in `folder`. For a path or `.`, whether `folder` is in the work tree."""
    if version in HERE or Path(version).exists():
        return folder.is_dir()
    return bool(_files(folder, version, _tree(version, folder)))


@contextmanager
def _empty_like(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix="hexdlt-") as temporary:
        # The copy keeps the folder's name, since a bundle with no name of its own goes by that.
        root = Path(temporary).resolve() / (folder.resolve().name or "root")
        root.mkdir()
        yield root


def _tree(version: str, folder: Path) -> str:
    return _git(folder, version, "rev-parse", "--verify", "--end-of-options", f"{version}^{{tree}}").decode().strip()


def _files(folder: Path, version: str, tree: str) -> list[tuple[bytes, Path]]:
    """Returns the blob and the path of each file that `folder` holds in a tree."""
    below = folder.relative_to(_existing(folder))
    listing = _git(folder, version, "--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", f"{below.as_posix()}/")
    rows = (line.split(maxsplit=3) for line in listing.split(b"\0") if line)
    return [
        (blob, Path(os.fsdecode(name)).relative_to(below)) for mode, _, blob, name in rows if mode in _REGULAR_FILES
    ]


def _existing(folder: Path) -> Path:
    """Returns the nearest folder in which Git can run, since `folder` itself may have been deleted."""
    return next(filter(os.path.isdir, (folder, *folder.parents)))


def is_read(path: Path) -> bool:
    # A template such as databricks.yml.example marks a bundle's folder, and setup.cfg has a wheel's entry points.
    return path.suffix.lower() in _READ or path.name.startswith("databricks") or path.name == "setup.cfg"


def _copy_overrides(folder: Path, version: str, copy: Path) -> None:
    """Gives a revision the developer's untracked overrides of variables, or every name that they set would differ."""
    untracked = _git(folder, version, "ls-files", "--others", "-z", "--", f":(glob)**/{overrides_file('*')}")
    for name in map(os.fsdecode, filter(None, untracked.split(b"\0"))):
        _copy_if_lacking(folder / name, copy / name)


def _copy_artifacts(folder: Path, version: str, tree: str, copy: Path) -> None:
    """Gives a revision the untracked artifacts of each dbt project that has not changed since."""
    for home in [file.parent.relative_to(copy) for file in copy.rglob(PROJECT_FILE)]:
        if (folder / home / _ARTIFACTS[0]).is_file() and not (copy / home / _ARTIFACTS[0]).exists():
            edited = _git(folder / home, version, "diff", "--name-only", "--relative", "-z", tree, "--", ".")
            added = _git(folder / home, version, "ls-files", "--others", "--exclude-standard", "-z", "--", ":!target")
            changed = [folder / home / os.fsdecode(name) for name in (edited + added).split(b"\0") if name]
            own = dbt_folders(Folders([folder], folder), [folder / home / PROJECT_FILE])
            # The project's folder may hold pipelines too, and an edit to those changes no model.
            if not any(path.name == PROJECT_FILE or not own.isdisjoint(path.parents) for path in changed):
                for name in _ARTIFACTS:
                    _copy_if_lacking(folder / home / name, copy / home / name)


def _copy_if_lacking(file: Path, copy: Path) -> None:
    if file.is_file() and not file.is_symlink() and not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def repository_of(folder: Path) -> Path | None:
    try:
        return Path(os.fsdecode(_git(folder, "HEAD", "rev-parse", "--show-toplevel").rstrip(b"\n"))).resolve()
    except HexdltError:
        return None


def _is_revision(version: str, folder: Path) -> bool:
    try:
        _tree(version, folder)
    except HexdltError:
        return False
    return True


def _git(folder: Path, version: str, *arguments: str, given: bytes = b"") -> bytes:
    command = ["git", "-C", os.fspath(_existing(folder)), *arguments]
    try:
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise HexdltError(f"{version} is no folder, and git is not installed to read it as a revision.") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        problem = f"{version} is neither a folder nor a Git revision of {folder.resolve()} ({cause})."
        raise HexdltError(f"{problem} {_advice(version, cause)}") from None


def _advice(version: str, cause: str) -> str:
    if version.startswith((".", "/")) or Path(version).drive or "not a git repository" in cause:
        return "Check the path, or name a folder of the repository with --folder."
    revision, _, path = version.partition(":")
    if revision and path:
        return f"Write {revision}, with --folder {path}."
    if len(ends := re.split(r"\.{2,3}", version, maxsplit=1)) == 2:
        first, last = (end or "HEAD" for end in ends)
        base = f"$(git merge-base {first} {last})" if "..." in version else first
        return f"Give a range as two arguments: {base} {last}"
    return "In CI, fetch it first."
