"""Pipelines on disk: those of asset bundles, and one for the loose source files under each folder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hexdlt.dlt.bundle import FILE_NAMES
from hexdlt.dlt.notebooks import SUFFIXES, stored_form
from hexdlt.dlt.pipeline import PipelineSource, SourceFile, Spec, without_secrets
from hexdlt.dlt.recognition import Likeness, hints_at_pipeline, likeness
from hexdlt.errors import SourceError
from hexdlt.findings import Code, Finding
from hexdlt.text.keys import content_hash, safe_key, short_hash
from hexdlt_resources.folders.bundles import load_bundle
from hexdlt_resources.folders.files import Folders
from hexdlt_resources.settings import DatabricksSettings
from hexdlt_resources.sources import Entry, Fetched, Listing, Problem, ReadError

_LOOSE_KEY = "files"


@dataclass(slots=True)
class _Found:
    spec: Spec
    location: str
    files: list[SourceFile] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)
    doubtful: list[Finding] = field(default_factory=list)
    """Unreadable files that show no sign of a dataset. They are a failure only if something is stored from them."""
    unsettled: list[Finding] = field(default_factory=list)
    """Trouble with the bundle itself, which leaves its settings or its list of files in doubt."""

    def source(self) -> PipelineSource:
        return PipelineSource(self.spec, tuple(self.files), (*self.unsettled, *self.unreadable, *self.doubtful))

    def version(self) -> str:
        return content_hash(ascii(self.source()))


class PipelineFolder:
    def __init__(self, folders: Folders, roots: Sequence[Path], settings: DatabricksSettings) -> None:
        self._folders = folders
        self._roots = roots
        self._settings = settings
        self._found: dict[str, _Found] | None = None
        self._listing = Listing()

    def list(self) -> Listing:
        self._found = found = self._scan()
        entries = [Entry(key, one.spec.name, one.location, one.version()) for key, one in found.items()]
        return replace(self._listing, entries=entries)

    def read(self, entry: Entry, stored: PipelineSource | None) -> Fetched[PipelineSource]:
        if self._found is None:
            self._found = self._scan()
        found = self._found.get(entry.key)
        if found is None:
            cause = next(
                (problem.finding for problem in self._listing.problems if problem.location == entry.location), None
            )
            cause = cause or next(iter(self._listing.findings), None)
            raise ReadError.of(cause) if cause else ReadError(f"Pipeline {entry.key} is no longer in {entry.location}.")
        unseen = [finding for finding in found.unsettled if stored is not None and finding not in stored.findings]
        if losing := [finding for finding in unseen if finding.code in (Code.UNREADABLE_FILE, Code.NO_DATASETS)]:
            raise ReadError.of(losing[0])
        doubts = [finding for finding in found.unsettled if finding.code is Code.UNREADABLE_FILE]
        lost = {finding.file for finding in (*found.unreadable, *found.doubtful)}
        kept = [file for file in (stored.files if stored else ()) if file.path in lost]
        damaged = [finding for finding in found.doubtful if any(file.path == finding.file for file in kept)]
        files = tuple(sorted([*found.files, *kept], key=lambda file: file.path))
        shortfall = next((f"{f.place}: {f.message}" for f in (*doubts, *found.unreadable, *damaged)), None)
        return Fetched(replace(found.source(), files=files), found.version(), shortfall)

    def _scan(self) -> dict[str, _Found]:
        self._listing = Listing()
        if missing := [root for root in self._roots if not root.exists()]:
            raise ReadError(f"The folder of pipelines, {missing[0]}, does not exist. Check databricks.folder.")
        pipelines = [pipeline for root in self._roots for pipeline in self._under(root)]
        claims = Counter(pipeline.spec.key for pipeline in pipelines)
        for pipeline in pipelines:
            if claims[pipeline.spec.key] > 1:
                key = safe_key(f"{pipeline.spec.key}-{short_hash(pipeline.location)}")
                pipeline.spec = replace(pipeline.spec, key=key)
        return {pipeline.spec.key: pipeline for pipeline in pipelines}

    def _under(self, root: Path) -> Iterable[_Found]:
        paths, unlisted = self._folders.walk(root)
        self._listing.problems += (Problem(finding.file or "", finding) for finding in unlisted)
        bundles = {path.parent: path for path in reversed(paths) if path.name in FILE_NAMES}
        selected: set[Path] = set()
        for file in sorted(bundles.values()):
            location = self._folders.label(file)
            selections, broken = load_bundle(file, self._folders, self._settings.target)
            self._listing.problems += (Problem(location, finding) for finding in broken)
            for selection in selections:
                pipeline = _Found(selection.spec, location, unsettled=[*broken, *selection.findings])
                selected.update(selection.paths)
                pipeline.files = [f for path in sorted(set(selection.paths)) if (f := self._read(path, pipeline))]
                yield pipeline
        loose = [
            path
            for path in paths
            if path.suffix.lower() in SUFFIXES and path not in selected and bundles.keys().isdisjoint(path.parents)
        ]
        pipeline = self._loose(root, loose)
        pipeline.unsettled += unlisted
        if pipeline.files:
            yield pipeline
        else:
            self._listing.problems += (Problem(pipeline.location, finding) for finding in pipeline.unreadable)
            self._listing.findings += pipeline.doubtful
            self._listing.passed_over.update([pipeline.location] if pipeline.doubtful else [])

    def _loose(self, root: Path, paths: Sequence[Path]) -> _Found:
        defaults = self._settings.defaults
        spec = Spec(
            key=_LOOSE_KEY,
            name="Loose files",
            catalog=defaults.catalog or ("hive_metastore" if defaults.schema_name else None),
            schema=defaults.schema_name,
            configuration=without_secrets(defaults.configuration),
            parameters=without_secrets(defaults.parameters),
        )
        pipeline = _Found(spec, self._folders.label(root))
        rated = [(file, self._rate(file, pipeline)) for path in paths if (file := self._read(path, pipeline))]
        if any(rating is Likeness.PIPELINE for _, rating in rated) or len(paths) == 1:
            pipeline.files = [file for file, rating in rated if rating is not Likeness.OTHER]
        return pipeline

    def _rate(self, file: SourceFile, pipeline: _Found) -> Likeness:
        try:
            return likeness(file)
        except SourceError as error:
            pipeline.unreadable.append(error.finding(file.path))
            return Likeness.OTHER

    def _read(self, path: Path, pipeline: _Found) -> SourceFile | None:
        label = self._folders.label(path)
        try:
            text = self._folders.read(path)
            if text.strip():
                return stored_form(label, text)
        except SourceError as error:
            matters = pipeline.spec.file or self._folders.may_be(path, hints_at_pipeline)
            (pipeline.unreadable if matters else pipeline.doubtful).append(error.finding(label))
            return None
        if path.suffix.lower() != ".py":
            pipeline.doubtful.append(
                Finding(Code.UNREADABLE_FILE, "The file is empty. Fill it, or delete it.", None, label, 1)
            )
        return None
