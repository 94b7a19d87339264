"""Finds the asset bundles under a folder, and loads their files."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

from hexdlt.clients.folders import bundle_recognition
from hexdlt.clients.folders.bundle_python import resolve_with_python
from hexdlt.clients.folders.named_files import by_workspace_path, matching, with_extension
from hexdlt.clients.folders.walking import Folders
from hexdlt.formats.yaml_loading import mapping, scalar, sequence
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.settings import DatabricksSettings
from hexdlt.sources.bundles.documents import load_document, merged
from hexdlt.sources.bundles.outputs import output_in, unresolved_part
from hexdlt.sources.bundles.paths import is_remote
from hexdlt.sources.bundles.resolution import Choices, Resolved, Resource, in_common, resolve
from hexdlt.sources.bundles.targets import is_production, possible_targets, targets_of, with_target
from hexdlt.sources.bundles.variables import overrides_file

_INCLUDED = (".yml", ".yaml", ".json")


class Bundle:
    """A bundle on disk, resolved for the target, variables and user that the settings give."""

    def __init__(self, file: Path, folder: Path, top: Path, files: Sequence[Path], folders: Folders) -> None:
        """Makes a bundle that has no resources yet.

        Args:
            file: The bundle's root file, or the file that stands in for it.
            folder: The bundle's folder.
            top: The top of the checkout, in which workspace paths are looked for.
            files: The files under `top`.
            folders: What may be read.
        """
        self.folder = folder
        self.location = folders.label(file)
        """The label of the root file."""
        self.resolved = Resolved(folder.name)
        self.problems: list[Finding] = []
        """The files that could not be read, because of which the bundle may have more resources or other settings."""
        self.paths: set[Path] = {file}
        """The files that the bundle's settings were read from."""
        self.is_fragment = False
        """Whether this is one file of resources, from a bundle whose root file is missing."""
        self.targets: dict[str, bool] = {}
        """Whether each of its targets is one for production, by name."""
        self.target: str | None = None
        """The target that it is resolved for, unless none could be chosen."""
        self._top, self._files, self._folders = top, files, folders

    def resources(self, type_: str) -> list[Resource]:
        """Returns the resources of a type, such as `jobs`, in the order in which they are declared."""
        return list(self.resolved.resources.get(type_, {}).values())

    def label(self, relative: str) -> str:
        """Returns the label of a path that starts at the bundle's folder, such as `Resource.file`."""
        return (
            posixpath.normpath(posixpath.join(self._folders.label(self.folder), relative))
            if relative
            else self.location
        )

    def source_file(self, path: str) -> Path:
        """Returns the checkout's file for a path in a resource's fields. Raises `SourceError` if it has none."""
        if is_remote(path):
            return self.in_workspace(path)
        if has_placeholder(path):
            raise SourceError(*explain(path))
        file = with_extension(Path(os.path.normpath(self.folder / self.as_found(path))))
        if not self._folders.holds(file):
            message = f"{path} lies outside the folder that is read. Read a folder that holds it too."
            raise SourceError(Code.UNREADABLE_FILE, message)
        if not os.path.isfile(file):  # noqa: PTH113
            raise SourceError(Code.UNREADABLE_FILE, f"The file {self.label(path)} does not exist. Correct its path.")
        return file

    def as_found(self, path: str) -> str:
        """Returns `path`, unless it leads nowhere from the file that wrote it, but does from its resource's file.

        Until version 0.261 the CLI also tried that, so a target in databricks.yml could write `../src/a.py`.
        """
        resources = (one for group in self.resolved.resources.values() for one in group.values())
        others = (one.from_own_file(path) for one in resources if path in one.text_files)
        found = (one for one in chain([path], others) if os.path.lexists(with_extension(self.folder / one)))
        return next(found, path)

    def in_workspace(self, path: str, is_folder: bool = False) -> Path:
        """Returns the checkout's file or folder for a workspace path. Raises `SourceError` unless exactly one fits."""
        try:
            return by_workspace_path(path, self._top, self._files, is_folder)
        except SourceError:
            if has_placeholder(path):
                raise SourceError(*explain(path)) from None
            raise


def bundles_under(root: Path, files: Sequence[Path], folders: Folders, settings: DatabricksSettings) -> list[Bundle]:
    """Returns the bundles in a checkout. A file's YAML is parsed only once in a process.

    Args:
        root: The folder or file that was walked.
        files: What `folders.walk(root)` gave.
        folders: What may be read.
        settings: Gives the target, the variables and the user.
    """
    choices = Choices(settings.target, settings.variables, settings.user)
    top = root if root.is_dir() else root.parent

    def loader(file: Path, folder: Path | None = None) -> _Loader:
        return _Loader(Bundle(file, folder or file.parent, top, files, folders), file, folders, choices)

    whole = [loader(file) for file in bundle_recognition.root_files(files, folders)]
    included = {path for one in whole for path in one.bundle.paths}
    for file in bundle_recognition.likely_outputs([one for one in files if one not in included], folders):
        own = loader(file)
        if output := output_in(own.config):
            namesakes = [one for one in whole if one.name == output.name]
            around = [one for one in namesakes if one.bundle.folder in file.parents]
            if not around and len(namesakes) != 1:
                around = [loader(file, bundle_recognition.folder_of_output(file, top, output))]
                whole += around
            (around or namesakes)[-1].outputs.setdefault(output.target, file)
        elif own.bundle.problems:
            whole.append(own)
    included = {path for one in whole for path in one.bundle.paths}
    bundle_folders = {one.bundle.folder for one in whole}
    apart = bundle_recognition.likely_resource_files(
        [one for one in files if one not in included], bundle_folders, folders
    )
    fragments = [loader(file, bundle_recognition.folder_of_missing_bundle(file, top, files)) for file in apart]
    for one in fragments:
        one.bundle.is_fragment = True
    return [one.resolved_bundle() for one in (*whole, *fragments)]


class _Loader:
    """Loads a bundle's files, and then resolves it from them or from the CLI's output."""

    def __init__(self, bundle: Bundle, file: Path, folders: Folders, choices: Choices) -> None:
        self.bundle = bundle
        self._file, self._folders, self._choices = file, folders, choices
        self.outputs: dict[str, Path] = {}
        """The file in which the CLI has resolved the bundle, for each target that has one."""
        self.config = self._load(file, is_root=True)
        if file.suffix != ".json":
            self._include(file)

    @property
    def name(self) -> str | None:
        return scalar(mapping(self.config.get("bundle")).get("name"))

    def resolved_bundle(self) -> Bundle:
        bundle = self.bundle
        declared = {str(name): fields for name, fields in targets_of(self.config).items()}
        bundle.targets = {name: is_production(name, declared.get(name, {})) for name in declared or self.outputs}
        try:
            resolved = self._from_outputs() or self._from_source()
            bundle.resolved = replace(resolved, name=resolved.name or bundle.folder.name)
        except SourceError as error:
            bundle.problems.append(error.finding(bundle.location))
        except RecursionError:
            bundle.problems.append(
                Finding(Code.TOO_LARGE, "The bundle's variables nest too deeply.", file=bundle.location)
            )
        return bundle

    def _from_source(self) -> Resolved:
        def for_target(target: str) -> Resolved:
            path = Path(os.path.normpath(self.bundle.folder / overrides_file(target)))
            overrides = self._load(path) if self._folders.holds(path) and os.path.lexists(path) else {}
            return self._resolved(replace(self._choices, target=target, overrides=overrides))

        if self.bundle.is_fragment:
            # The missing root file has the targets, so only the settings can name one.
            return resolve(self.config, self._choices)
        versions = {target: for_target(target) for target in possible_targets(self.config, self._choices.target)}
        if len(versions) == 1:
            self.bundle.target, resolved = versions.popitem()
            return resolved
        return in_common(versions, resolve(self.config, self._choices))

    def _from_outputs(self) -> Resolved | None:
        """Returns the bundle as the CLI has resolved it, unless it has not done so for the chosen target."""
        asked, targets = self._choices.target, list(self.outputs)
        is_alone = output_in(self.config) is not None
        if asked and asked not in targets and is_alone:
            message = f"This is the output for {', '.join(targets)}, and not for {asked}. Check databricks.target."
            raise SourceError(Code.UNREADABLE_FILE, message)
        if asked or (len(targets) > 1 and targets_of(self.config)):
            wanted = possible_targets(self.config, asked)
            targets = wanted if self.outputs.keys() >= set(wanted) else []
        versions = {target: self._from_output(target) for target in targets}
        self.bundle.target = targets[0] if len(targets) == 1 else None
        return in_common(versions, versions[targets[0]]) if versions else None

    def _from_output(self, target: str) -> Resolved:
        file = self.outputs[target]
        source = with_target(self.config, target) if output_in(self.config) is None else {}
        # The output's own `sync.paths` start at the uploaded folder, and so do not tell where that is.
        resolved = resolve(unresolved_part(self._load(file)) | {"sync": source.get("sync")}, Choices(target))
        declared = mapping(source.get("resources"))
        for type_ in ("pipelines", "jobs"):
            if lacking := [key for key in mapping(declared.get(type_)) if key not in resolved.resources.get(type_, {})]:
                message = f"The output is older than its bundle, and lacks {lacking[0]}. Write it again, or delete it."
                self.bundle.problems.append(Finding(Code.UNREADABLE_FILE, message, file=self._folders.label(file)))
        return resolved

    def _include(self, root_file: Path) -> None:
        documents = {root_file: self.config}
        for pattern in filter(None, map(scalar, sequence(self.config.get("include")))):
            try:
                paths = matching(self.bundle.folder, pattern, _INCLUDED, self._folders)
            except SourceError as error:
                self.bundle.problems.append(error.finding(self.bundle.location))
            else:
                documents |= {path: self._load(path) for path in sorted(paths, key=str) if path not in documents}
        self.config = reduce(merged, documents.values())

    def _load(self, path: Path, is_root: bool = False) -> dict[str, Any]:
        self.bundle.paths.add(path)
        try:
            content, fault = load_document(self._folders.read(path), self._relative(path), is_root)
        except SourceError as error:
            content, fault = {}, error
        if fault:
            # A repeated block is reported, so that no pipeline is retired because of it, but the file is still used.
            self.bundle.problems.append(fault.finding(self._folders.label(path)))
        return content

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.bundle.folder)).as_posix()

    def _resolved(self, choices: Choices) -> Resolved:
        if not (self.config.get("python") or mapping(self.config.get("experimental")).get("python")):
            return resolve(self.config, choices)
        followed = resolve_with_python(self.config, choices, self._file, self._folders)
        self.bundle.paths.update(map(self._folders.path, followed.modules))
        self.bundle.problems += [one for one in followed.unreadable if one not in self.bundle.problems]
        return followed.resolved
