"""Runs the stages for a batch of projects or pipelines. One key's failure never costs another."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from pydantic import ValidationError

from hexdlt.engine.fixpoint import settle
from hexdlt.engine.tracing import Parsed, analyse
from hexdlt.model.errors import SourceError
from hexdlt.model.graph import Fragment
from hexdlt.sources.analysis import Analysis, Footprint, Resolution
from hexdlt.sources.dlt.notebooks import masked_source
from hexdlt.sources.dlt.pipeline import Pipeline, PipelineSource
from hexdlt.sources.dlt.splitting import parse_pipeline
from hexdlt.sources.hex.export import masked_export, parse_export
from hexdlt.sources.hex.project import Export, Project
from hexdlt.sources.listing import Entry, Side
from hexdlt.store.documents import (
    ANALYSED,
    Document,
    Failure,
    Stage,
    analysis_documents,
    basis_of,
    dump,
    load,
)
from hexdlt.store.records import Store
from hexdlt.sync.outcomes import Done, Failed, Outcome, record_failure, split_unit
from hexdlt.sync.publishing import publish
from hexdlt.sync.workspace import Workspace


class _Forms(NamedTuple):
    raw: type
    parsed: type[Project] | type[Pipeline]
    parse: Callable[[Any], Parsed]
    mask: Callable[[Any], Any]


_FORMS = {
    Side.HEX: _Forms(Export, Project, parse_export, masked_export),
    Side.DLT: _Forms(PipelineSource, Pipeline, parse_pipeline, masked_source),
}


def mask_again(store: Store, side: Side, key: str) -> None:
    raw, forms = store.required(side, key, Stage.RAW), _FORMS[side]
    # If it cannot be read, parsing it says so next.
    with suppress(SourceError):
        store.save(side, key, {Stage.RAW: raw._replace(content=dump(forms.mask(load(raw.content, forms.raw))))})


def stored_sources(store: Store, units: Collection[str] | None = None) -> Iterator[Parsed]:
    for unit, content in store.contents(Stage.PARSED, units):
        yield _loaded(store, *split_unit(unit), content)


def _loaded(store: Store, side: Side, key: str, parsed: str) -> Parsed:
    forms = _FORMS[side]
    try:
        return load(parsed, forms.parsed)
    except ValidationError:
        # Another version wrote it, and no sync has run since. What the source gave keeps its form.
        return forms.parse(load(store.required(side, key, Stage.RAW).content, forms.raw))


class Batch:
    def __init__(
        self, workspace: Workspace, side: Side, stages: Collection[Stage], reread: bool = True, dry_run: bool = False
    ) -> None:
        """Without `reread`, an entry whose version is stored already is not read from its source again."""
        self._workspace = workspace
        self._store = workspace.store
        self._side = side
        self._stages = stages
        self._reread = reread
        self._dry_run = dry_run

    def run(self, keys: Sequence[str]) -> Iterator[Outcome]:
        due = dict.fromkeys(f"{self._side}/{key}" for key in keys)
        failed = set()
        for outcome in self._trace(keys):
            unit = f"{outcome.side}/{outcome.key}"
            failed.update([unit] if isinstance(outcome, Failed) else [])
            due[unit] = None
            yield outcome
        if Stage.PUBLISHED in self._stages:
            # Only now, when nothing will change any more. What could not be read whole stays as it is published.
            yield from publish(self._workspace, (unit for unit in due if unit not in failed), self._dry_run)

    def _trace(self, keys: Sequence[str]) -> Iterator[Outcome]:
        entries = self._store.entries(self._side)
        analyses = any(stage in self._stages for stage in ANALYSED)
        early = _Analyser(self._workspace) if analyses and self._side is Side.HEX else None
        deferred = []
        for key in keys:
            if key not in entries:
                message = f"The source lists no {self._side.noun} {key}."
                yield Failed(self._side, key, Failure(min(self._stages, key=list(Stage).index), message))
            elif (yield from self._prepare(entries[key])) and analyses:
                # Done now, this fills the wait for the next request's turn, where at the end it would add to it.
                outcomes = early.trace_if_only_reader(f"{self._side}/{key}") if early else None
                deferred += [f"{self._side}/{key}"] if outcomes is None else []
                yield from self._wanted(outcomes or ())
        if analyses:
            yield from self._wanted(analyse_and_settle(self._workspace, deferred))

    def _wanted(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        return (o for o in outcomes if isinstance(o, Failed) or not o.requested or o.stage in self._stages)

    def _prepare(self, entry: Entry) -> Generator[Outcome, None, bool]:
        """The stages before analysis, which depend on no other entry. Returns whether to go on."""
        for stage, make in ((Stage.RAW, self._read), (Stage.PARSED, self._parse)):
            if stage not in self._stages:
                continue
            try:
                outcome = make(entry)
            except Exception as error:  # noqa: BLE001 - reported as this key's failure
                yield record_failure(self._workspace.store, self._side, entry.key, stage, error)
                return False
            if isinstance(outcome, Failure):
                self._store.save_failure(self._side, entry.key, outcome)
                yield Failed(self._side, entry.key, outcome)
                continue
            if (earlier := self._store.failure(self._side, entry.key)) and earlier.stage is stage:
                self._store.save_failure(self._side, entry.key, None)
            yield outcome
        return True

    def _read(self, entry: Entry) -> Done | Failure:
        """A failure that is returned, not raised, is a part that is missing. The rest goes on."""
        before = self._store.document(self._side, entry.key, Stage.RAW)
        stored: Any = load(before.content, _FORMS[self._side].raw) if before else None
        if before and before.basis in entry.versions and not self._reread:
            return Done(self._side, entry.key, Stage.RAW, before.digest, stored)
        fetched = self._workspace.sources[self._side].read(entry, stored)
        # With no basis, a part read is tried again even if the failure is never recorded.
        document = Document("partial" if fetched.shortfall else fetched.version, dump(fetched.raw))
        self._store.save(self._side, entry.key, {Stage.RAW: document})
        if fetched.shortfall:
            return Failure(Stage.RAW, fetched.shortfall)
        return Done(self._side, entry.key, Stage.RAW, document.digest, fetched.raw)

    def _parse(self, entry: Entry) -> Done:
        forms = _FORMS[self._side]
        raw = self._store.required(self._side, entry.key, Stage.RAW)
        parsed = forms.parse(load(raw.content, forms.raw))
        document = Document(basis_of(raw.digest), dump(parsed))
        self._store.save(self._side, entry.key, {Stage.PARSED: document})
        return Done(self._side, entry.key, Stage.PARSED, document.digest, parsed)


def analyse_and_settle(workspace: Workspace, units: Sequence[str] = ()) -> Iterator[Outcome]:
    """Analyses `units` from the store, then whatever else has been answered differently since it asked.

    All is stored by the time that this returns.
    """
    with workspace.store.lock("analysis"):
        return _Analyser(workspace).run(units)


class _Analyser:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._catalog = workspace.catalog()
        self._footprints = workspace.store.footprints()
        self._latest: dict[str, tuple[Analysis, str] | Failed] = {}
        self._changed_readers: dict[str, None] = {}
        for unit, footprint in self._footprints.items():
            footprint.enter(self._catalog, unit)

    def trace_if_only_reader(self, unit: str) -> list[Outcome] | None:
        """What defines nothing affects no other, so it needs no lock. The settling that follows checks it again."""
        before = self._footprints.get(unit)
        if (before and before.provides) or self._analyse(unit).provides:
            return None
        outcomes = list(self._save(unit, requested=True))
        del self._latest[unit]
        return outcomes

    def run(self, units: Sequence[str]) -> Iterator[Outcome]:
        requested = set(units)
        for unit in units:
            self._analyse(unit).enter(self._catalog, unit)

        def analyse_again(unit: str) -> Footprint:
            provided = unit in self._footprints and self._footprints[unit].provides
            footprint = self._analyse(unit)
            # One change to a table can reach every project, and their analyses would not all fit in memory.
            if not (provided or footprint.provides or unit in requested or isinstance(self._latest[unit], Failed)):
                if list(self._save(unit, requested=False)):
                    self._changed_readers[unit] = None
                del self._latest[unit]
            return footprint

        settle(self._catalog, self._footprints, analyse_again)
        # Of what defines tables only final results are stored, so the store never shows a cycle halfway.
        outcomes = [outcome for unit in self._latest for outcome in self._save(unit, unit in requested)]
        return chain(outcomes, *map(self._stored_outcomes, self._changed_readers))

    def _stored_outcomes(self, unit: str) -> Iterator[Outcome]:
        side, key = split_unit(unit)
        documents = [self._workspace.store.document(side, key, stage) for stage in ANALYSED]
        tables, _, edges = documents
        if tables and edges:
            resolutions = tuple(load(tables.content, list[Resolution]))
            analysis = Analysis(load(edges.content, Fragment), self._footprints[unit], resolutions)
            pairs = zip(ANALYSED, documents, strict=True)
            yield from (Done(side, key, stage, one.digest, analysis, requested=False) for stage, one in pairs if one)

    def _analyse(self, unit: str) -> Footprint:
        side, key = split_unit(unit)
        try:
            document = self._workspace.store.required(side, key, Stage.PARSED)
            analysis = analyse(_loaded(self._workspace.store, side, key, document.content), self._catalog)
        except Exception as error:  # noqa: BLE001 - reported as this key's failure
            self._latest[unit] = record_failure(self._workspace.store, side, key, Stage.TABLES, error)
            return self._footprints.get(unit) or Footprint((), {})
        self._latest[unit] = (analysis, basis_of(document.digest))
        self._footprints[unit] = analysis.footprint
        return analysis.footprint

    def _save(self, unit: str, requested: bool) -> Iterator[Outcome]:
        latest = self._latest[unit]
        if isinstance(latest, Failed):
            yield latest
            return
        side, key = split_unit(unit)
        documents = analysis_documents(*latest)
        changed = self._workspace.store.save(side, key, documents)
        failure = self._workspace.store.failure(side, key)
        if failure and failure.stage in ANALYSED:
            self._workspace.store.save_failure(side, key, failure := None)
        # One that cannot be read is kept true to its old source, but must not turn green by that.
        if requested or (changed and not failure):
            yield from (Done(side, key, stage, documents[stage].digest, latest[0], requested) for stage in ANALYSED)
