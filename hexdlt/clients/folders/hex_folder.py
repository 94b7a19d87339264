"""Lists and reads Hex exports on disk, as Hex's Git sync and its export button write them."""

from collections.abc import Sequence
from pathlib import Path

from hexdlt.clients.folders.walking import Folders
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, Finding
from hexdlt.model.keys import content_hash, safe_key
from hexdlt.sources.bundles.documents import FILE_NAMES
from hexdlt.sources.hex.export import read_export
from hexdlt.sources.hex.export_recognition import USE_THE_YAML_EXPORT, hints_at_export, identify, jupyter_export_id
from hexdlt.sources.hex.project import Export
from hexdlt.sources.listing import Entry, Fetched, Listing, Problem, ReadError

_SUFFIXES = (".yaml", ".yml")


class HexFolder:
    def __init__(self, folders: Folders, roots: Sequence[Path]) -> None:
        self._folders = folders
        self._roots = roots

    def list(self) -> Listing:
        listing = Listing()
        first_seen: dict[str, tuple[str, str]] = {}
        notebooks: list[Path] = []
        for root in self._roots:
            if not root.exists():
                raise ReadError(f"The folder of Hex exports, {root}, does not exist. Check hex.folder.")
            files, unlisted = self._folders.walk(root)
            listing.problems += (Problem(finding.file or "", finding) for finding in unlisted)
            # Of two files with the same project id the first is read. The deeper copy is more often the stale one.
            for path in sorted(files, key=lambda path: len(path.parts)):
                if path.suffix.lower() in _SUFFIXES and (path.name not in FILE_NAMES or path.stem == "bundle"):
                    self._add(path, listing, first_seen)
            notebooks += (path for path in files if path.suffix.lower() == ".ipynb")
        for path in notebooks:
            self._report_if_export(path, listing, first_seen)
        return listing

    def _report_if_export(self, notebook: Path, listing: Listing, first_seen: dict[str, tuple[str, str]]) -> None:
        file = self._folders.label(notebook)
        try:
            project_id = jupyter_export_id(self._folders.read(notebook))
        except SourceError as error:
            if self._folders.may_be(notebook, lambda text: '"hex_info"' in text):
                listing.findings.append(error.finding(file))
            return
        if project_id in first_seen:
            listing.left_out[file] = f"It is a Jupyter export of {first_seen[project_id][0]}, which is read instead."
        elif project_id is not None:
            listing.findings.append(Finding(Code.UNREADABLE_FILE, USE_THE_YAML_EXPORT, file=file, line=1))

    def _add(self, path: Path, listing: Listing, first_seen: dict[str, tuple[str, str]]) -> None:
        file = self._folders.label(path)
        try:
            text = self._folders.read(path)
            project_id = identify(text, file)
        except SourceError as error:
            if self._folders.may_be(path, lambda text: hints_at_export(text, file)):
                listing.problems.append(Problem(file, error.finding(file)))
                return
            listing.findings.append(error.finding(file))
            listing.passed_over.add(file)
            return
        if project_id is None:
            listing.passed_over.add(file)
            listing.left_out[file] = "It is not a Hex export, which has `schemaVersion` and `meta`."
            return
        digest = content_hash(text)
        first_file, first_digest = first_seen.setdefault(project_id, (file, digest))
        if first_file == file:
            listing.entries.append(Entry(safe_key(project_id), path.name, file, content_hash(file + digest)))
            listing.taken.add(file)
            return
        listing.repeats[file] = first_file
        if first_digest == digest:
            listing.left_out[file] = f"It is a copy of {first_file}, which is read instead."
        else:
            message = f"Project {project_id} is also in {first_file}, which is read instead. Keep one of the two."
            listing.findings.append(Finding(Code.UNREADABLE_FILE, message, file=file, line=1))

    def read(self, entry: Entry, stored: Export | None) -> Fetched[Export]:
        try:
            text = self._folders.read(self._folders.path(entry.location))
            project_id = identify(text, entry.location)
            if project_id is None or safe_key(project_id) != entry.key:
                raise SourceError(
                    Code.UNREADABLE_FILE, "The file no longer holds this project. Restore or delete it.", 1
                )
            return Fetched(read_export(text, entry.location, stored), content_hash(entry.location + content_hash(text)))
        except SourceError as error:
            raise ReadError.of(error.finding(entry.location)) from None
