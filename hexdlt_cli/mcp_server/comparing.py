"""Runs diff within the server's scope: on revisions, on folders, or on edits that have not been made."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hexdlt import Comparison, HexdltError
from hexdlt.api.diffing import compare_folders
from hexdlt.clients.folders.compared_folders import Versions, versions_of, whole_around
from hexdlt.clients.folders.revisions import HERE, is_read, repository_of
from hexdlt.model.display import plural
from hexdlt_cli.mcp_server.copying import TreeCopy, folder_of
from hexdlt_cli.mcp_server.edits import Edit, apply_edit
from hexdlt_cli.mcp_server.scope import files_under, is_skipped
from hexdlt_cli.mcp_server.served import Served

_NEVER_READ = "hexdlt does not read it."
_AS_COMMIT = "~0"
"""After a revision, this makes Git refuse a bare tree, which could be that of any folder."""


class Compared(NamedTuple):
    comparison: Comparison
    description: str
    """What was compared with what."""
    caveats: list[str]


class _Version(NamedTuple):
    argument: str
    """How `versions_of` is told of it."""
    title: str
    is_folder: bool = False


_WORK_TREE = _Version(".", "the files as they are now")


def compare(served: Served, old: str | None, new: str | None, folder: str | None, edits: Sequence[Edit]) -> Compared:
    """Compares two versions. By default those are HEAD and the work tree, or the work tree before and after `edits`."""
    comparer = _Comparer(served)
    before = comparer.version(old or ("." if edits else "HEAD"))
    after = comparer.version(new or ".")
    if edits and (after != _WORK_TREE or before.is_folder):
        raise HexdltError("Edits apply to the files as they are now. Leave out new, and give old only as a revision.")
    try:
        comparison = comparer.compare(before, after, None if folder is None else comparer.folder(folder), edits)
    except HexdltError as error:
        message = str(error)
        for one in (before, after):
            message = message if one.is_folder else message.replace(one.argument, one.argument.removesuffix(_AS_COMMIT))
        raise HexdltError(message.replace("--folder", "the argument folder")) from None
    except OSError as error:
        raise HexdltError(f"The versions cannot be compared: {error.strerror}.") from None
    description = f"Compared {before.title} with {'the proposed edits, which were not made' if edits else after.title}."
    # The client does not know the server's current folder, from which the command would name this one.
    comparison = replace(comparison, folder=os.path.relpath(comparison.folder, served.scope.anchor))
    return Compared(comparison, description, comparer.caveats)


class _Comparer:
    def __init__(self, served: Served) -> None:
        self._served, self._scope, self._settings = served, served.scope, served.settings()
        pipelines = self._settings.databricks.folder
        self._pipeline_roots = served.paths or ([self._settings.path(pipelines)] if pipelines else [])
        self.caveats: list[str] = []

    def version(self, given: str) -> _Version:
        if given in HERE:
            return _WORK_TREE
        path = self._scope.resolve(given)
        if given.startswith(".") or Path(given).is_absolute() or (self._scope.holds(path) and os.path.exists(path)):  # noqa: PTH110
            if not os.path.exists(path := self._scope.inside(given)):  # noqa: PTH110
                raise HexdltError(f"The path {given!r} does not exist.")
            return _Version(str(path), f"the path {given}", is_folder=True)
        if given.startswith("-") or ":" in given or ".." in given:
            advice = "Name one commit, branch or tag, and narrow it with the argument folder."
            raise HexdltError(f"{given!r} is neither a revision nor a path within {self._scope}. {advice}")
        return _Version(given + _AS_COMMIT, f"the revision {given}")

    def folder(self, given: str) -> Path:
        if os.path.isfile(path := self._scope.inside(given)):  # noqa: PTH113
            raise HexdltError(f"{given!r} is a file. Name the folder that holds it.")
        return path

    def compare(self, old: _Version, new: _Version, folder: Path | None, edits: Sequence[Edit]) -> Comparison:
        parts = [folder] if folder else self._scope.roots
        if not edits and len(parts) == 1 and not parts[0].is_file():
            is_apart = old.is_folder and new.is_folder and not folder
            return self._compare_in(Path.cwd() if is_apart else parts[0], old, new)
        if old.is_folder and new.is_folder:
            return self._compare_in(Path.cwd(), old, new)
        if old.is_folder or new.is_folder:
            raise HexdltError(f"Say with the argument folder which of {self._scope} the path is a version of.")
        return self._compare_copies([self._whole(part) for part in parts], old, new, edits)

    def _compare_in(self, folder: Path, old: _Version, new: _Version) -> Comparison:
        with versions_of(old.argument, new.argument, folder, self._pipeline_roots) as versions:
            if versions.widened_to and versions.location:
                self._scope.require_whole(folder, versions.location)
            elif versions.widened_to:
                for version, whole in ((old, versions.old), (new, versions.new)):
                    self._scope.require_whole(Path(version.argument) if version.is_folder else folder, whole)
            return compare_folders(versions, self._served.paths, self._settings)

    def _whole(self, part: Path) -> Path:
        if whole := whole_around(part, [part], self._pipeline_roots):
            self._scope.require_whole(part, whole)
        return whole or part

    def _compare_copies(self, parts: list[Path], old: _Version, new: _Version, edits: Sequence[Edit]) -> Comparison:
        """Compares all parts at once, so that an edit to a pipeline is seen with the matching edit to an app."""
        with TemporaryDirectory(prefix="hexdlt-") as temporary:
            before, after = (TreeCopy(parts, Path(temporary).resolve() / name) for name in ("old", "new"))
            self._fill({before: old, after: new}, parts)
            edited = dict.fromkeys(self._apply(edit, parts, after) for edit in edits)
            versions = Versions(before.root, after.root, after.location)
            comparison = compare_folders(versions, self._served.paths, self._settings)
        if alone := ", ".join(part.name for part in parts if part.is_file() and part.suffix in (".py", ".ipynb")):
            self.caveats.append(f"What {alone} may import or run was not compared. Start the server on its folder.")
        reasons = {after.location / one.file: one.reason for one in comparison.passed_over}
        reasons = {file: _NEVER_READ for file in edited if _is_never_read(file, parts)} | reasons
        if left := [f"{file.relative_to(after.location)}: {reasons[file]}" for file in edited if file in reasons]:
            self.caveats.append(f"The edits of {plural(len(left), 'file')} were not judged. {' '.join(left)}")
        return comparison

    def _fill(self, versions: Mapping[TreeCopy, _Version], parts: list[Path]) -> None:
        revisions = {copy: one.argument for copy, one in versions.items() if one != _WORK_TREE}
        untracked = []
        for part in parts:
            in_git = revisions if revisions and repository_of(folder_of(part)) else {}
            found = [copy.add_revision(part, revision) for copy, revision in in_git.items()]
            # An app that was absent from one version would count as added, and could not break.
            untracked += [part] if revisions and not any(found) else []
            for copy in versions:
                if copy not in revisions or part in untracked:
                    copy.add_files(files_under(part))
        names = ", ".join(map(str, untracked))
        if untracked == parts:
            raise HexdltError(f"Git has no source in {names}. Give edits with no revision, or two folders to compare.")
        if untracked:
            self.caveats.append(f"Git has no source in {names}, so both versions hold what is there now.")
        for copy in versions:
            copy.add_files(file for file in self._scope.files_above() if not any(map(file.is_relative_to, parts)))

    def _apply(self, edit: Edit, parts: Sequence[Path], copy: TreeCopy) -> Path:
        """Makes an edit in the copy, and returns the file that it is meant for."""
        file = self._scope.inside(edit.path)
        if not any(map(file.is_relative_to, parts)):
            raise HexdltError(f"{edit.path} is not in the folder that is compared, {parts[0]}.")
        if file in self._served.settings_files(self._settings):
            raise HexdltError(f"{edit.path} says how both versions are read, so an edit of it cannot be compared.")
        if file.is_dir():
            raise HexdltError(f"{edit.path} is a folder. Give an edit for each file.")
        # The copy may hold links to the user's files.
        if not (target := Path(os.path.realpath(copy.counterpart(file)))).is_relative_to(copy.root):
            raise HexdltError(f"{edit.path} is a link to somewhere outside the folder that is compared.")
        if not _is_never_read(file, parts):
            apply_edit(edit, target)
        return file


def _is_never_read(file: Path, parts: Sequence[Path]) -> bool:
    return not is_read(file) or is_skipped(file, next(filter(file.is_relative_to, parts)))
