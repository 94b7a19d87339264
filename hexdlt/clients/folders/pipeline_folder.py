"""Lists and reads pipelines on disk: those of asset bundles, and those of the loose source files under each root."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hexdlt.clients.folders.checkout import Checkout
from hexdlt.clients.folders.loose_pipelines import loose_pipelines, loose_spec, unselected_findings
from hexdlt.clients.folders.pipeline_candidates import candidates_under
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.pipeline_files import PipelineFiles
from hexdlt.model.errors import SourceError
from hexdlt.model.keys import content_hash, safe_key, short_hash
from hexdlt.settings import Settings
from hexdlt.sources.code import SourceFile
from hexdlt.sources.dlt.pipeline import PipelineSource
from hexdlt.sources.listing import Entry, Fetched, Listing, Problem, ReadError
from hexdlt.sources.notebooks import stored_form


class PipelineFolder:
    def __init__(
        self,
        folders: Folders,
        roots: Sequence[Path],
        settings: Settings,
        stored: Callable[[], Mapping[str, PipelineSource]] = dict,
        reads_loose_files: bool = True,
        keeps_groups: bool = False,
    ) -> None:
        """Sets up the reader. `stored` gives the last sync's loose pipelines by key, so that they keep their keys.

        With `keeps_groups` they also keep their files. A sync must not ask for that, or it could differ from `trace`.
        """
        self._keeps_groups = keeps_groups
        self._reads_loose_files = reads_loose_files
        self._stored = stored
        self._folders = folders
        self._roots = roots
        self._settings = settings
        self._found: dict[str, PipelineFiles] | None = None
        self._listing = Listing()

    def list(self) -> Listing:
        self._found = found = self._scan()
        entries = [Entry(key, one.spec.name, one.location, _version(one)) for key, one in found.items()]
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
        return found.replacing(stored, _version(found))

    def _scan(self) -> dict[str, PipelineFiles]:
        self._listing = Listing()
        if missing := [root for root in self._roots if not root.exists()]:
            raise ReadError(f"The folder of pipelines, {missing[0]}, does not exist. Check databricks.folder.")
        checkout = Checkout(self._folders)
        pipelines = [pipeline for root in self._roots for pipeline in self._under(root, checkout)]
        claims = Counter(pipeline.spec.key for pipeline in pipelines)
        for pipeline in pipelines:
            if claims[pipeline.spec.key] > 1:
                key = safe_key(f"{pipeline.spec.key}-{short_hash(pipeline.location)}")
                pipeline.spec = replace(pipeline.spec, key=key)
        return {pipeline.spec.key: pipeline for pipeline in pipelines}

    def _under(self, root: Path, checkout: Checkout) -> Sequence[PipelineFiles]:
        found = candidates_under(root, self._folders, self._settings)
        self._listing.problems += [*(Problem(one.file or "", one) for one in found.unlisted), *found.declared.problems]
        self._listing.taken.update(map(self._folders.label, found.declared.taken))
        self._listing.findings += found.declared.findings
        self._listing.passed_over |= found.declared.passed_over
        pipelines: list[PipelineFiles] = []
        for selection in found.declared.pipelines:
            pipeline = PipelineFiles(selection.spec, selection.location, unsettled=selection.findings)
            pipeline.files = [file for path in sorted(set(selection.paths)) if (file := self._read(path, pipeline))]
            pipeline.add_used_files(checkout)
            pipelines.append(pipeline)
        if not self._reads_loose_files:
            return pipelines
        location = self._folders.label(root)
        spec = loose_spec(self._folders.label(root if root.is_dir() else root.parent), self._settings.databricks)
        if found.loose:
            pipelines += loose_pipelines(found, spec, location, checkout, self._stored(), self._keeps_groups)
        else:
            self._listing.problems += (Problem(location, finding) for finding in found.unreadable)
            self._listing.findings += found.doubtful
            self._listing.passed_over.update([location] if found.doubtful else [])
        taken = self._listing.taken
        taken.update(path for pipeline in pipelines for path in pipeline.paths)
        self._listing.findings += unselected_findings(found, spec, checkout, taken)
        left_out = found.left_out | found.declared.left_out
        self._listing.left_out |= {path: why for path, why in left_out.items() if path not in taken}
        return pipelines

    def _read(self, path: Path, pipeline: PipelineFiles) -> SourceFile | None:
        label = self._folders.label(path)
        try:
            text = self._folders.read(path)
            if text.strip():
                return stored_form(label, text)
        except SourceError as error:
            pipeline.unreadable.append(error.finding(label))
            return None
        pipeline.note_empty(label)
        return None


def _version(pipeline: PipelineFiles) -> str:
    return content_hash(ascii(pipeline.source()))
