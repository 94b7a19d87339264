"""The sequence of a sync. The command, the discovery job with its sensor, and the dry run all follow this one.

1. List each kind of source, and record what is new, changed and gone.
2. Catch up on what the listing does not show: an upgrade, a changed catalog, retirements on the server.
3. Run the stages for what is due.
4. If that has asked for more sources, such as a pinned component or the views of another schema, list again.
5. Publish what depends on all the lineage, or on none of it. Under Dagster's sensor, the summary job does this.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hexdlt.clients.connectors import CONNECTORS
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Entry, ReadError, Sifting
from hexdlt.store.documents import Stage
from hexdlt.store.records import Store
from hexdlt.sync.annotating import annotate
from hexdlt.sync.batch import Batch
from hexdlt.sync.catching_up import catch_up
from hexdlt.sync.discovery import Discovery, discover_and_record, outdated
from hexdlt.sync.listing_status import record_listing, recording_obstacles
from hexdlt.sync.openmetadata.publisher import Published
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt.sync.workspace import Workspace, configured_stages


@dataclass(slots=True)
class Report:
    """What a sync did for one kind of source."""

    entries: dict[str, Entry] = field(default_factory=dict)
    retired: list[Entry] = field(default_factory=list)
    traced: set[str] = field(default_factory=set)
    failed: dict[str, str] = field(default_factory=dict)
    """Each key's first error."""
    errors: list[str] = field(default_factory=list)
    """What went wrong outside any key."""
    writes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sifting: Sifting | None = None
    """Which files the listing took and left, unless it failed."""


def due_keys(settings: Settings, store: Store, kind: SourceKind) -> list[str]:
    """Returns the keys that the stages have to run for. It reads only the store."""
    return outdated(store, kind, store.entries(kind), publishes=Stage.PUBLISHED in configured_stages(settings))


def requested(settings: Settings, store: Store, kind: SourceKind) -> set[str]:
    """Returns the keys that the stored analyses want listed. When this set grows, the kind must be discovered again."""
    return CONNECTORS[kind].requested(settings, store)


class Sync:
    """Runs a sync in this process. Subclasses override `register`, `execute` and `observe` to involve Dagster."""

    def __init__(self, workspace: Workspace, full: bool = False, allow_empty: bool = False, dry_run: bool = False):
        """Sets up a sync, which `run` then runs.

        Args:
            workspace: The sources, the store and the server.
            full: Whether everything is read again, changed or not.
            allow_empty: Whether an empty listing retires all the sources of its kind.
            dry_run: Whether the writes to OpenMetadata are only listed.
        """
        self.workspace = workspace
        self.reports = {kind: Report() for kind in workspace.readers}
        self._full, self._allow_empty, self._dry_run = full, allow_empty, dry_run

    def run(self) -> dict[SourceKind, Report]:
        settings, store = self.workspace.settings, self.workspace.store
        kinds = list(self.reports)
        asked = {kind: requested(settings, store, kind) for kind in kinds}
        while kinds:
            for kind, also_due in self.prepare(kinds).items():
                # The due keys are worked out only now, since running the previous source kind may have changed them.
                if keys := sorted({*also_due, *due_keys(settings, store, kind)}):
                    self.execute(kind, keys)
            # One kind's analyses may ask for sources of another, as a project does for the views that it reads.
            fresh = {kind: requested(settings, store, kind) - asked[kind] for kind in asked}
            kinds = [kind for kind, one in self.reports.items() if fresh[kind] - one.entries.keys()]
            # A service that has just failed is not asked again. Listing from the snapshots asks none.
            kinds = [kind for kind in kinds if CONNECTORS[kind].follows_others or not self.reports[kind].errors]
            asked = {kind: asked[kind] | fresh[kind] for kind in asked}
            self._full = False
        annotated = annotate(self.workspace, self._dry_run)
        for kind in sorted(self.reports, key=lambda kind: not kind.has_apps)[:1]:
            self.reports[kind].writes += annotated.writes
            self.reports[kind].notes += annotated.notes
            self.reports[kind].errors += annotated.errors
        return self.reports

    def prepare(self, kinds: Sequence[SourceKind]) -> dict[SourceKind, set[str]]:
        """Runs steps 1 and 2. Returns the source kinds that can go on to step 3, each with the keys from `register`."""
        listed = {}
        # All are listed first, so that nothing is traced against a table that is about to be retired.
        for kind in kinds:
            try:
                listed[kind] = self.discover(kind)
            except ReadError as error:
                self.reports[kind].entries = self.workspace.store.entries(kind)
                self.reports[kind].errors.append(str(error))
        try:
            with recording_obstacles(self.workspace.store, listed):
                for outcome in catch_up(self.workspace, self._full, self._dry_run):
                    self.caught_up(outcome)
        except ReadError as error:
            self.reports[kinds[0]].errors.append(str(error))
            return {}
        return listed

    def discover(self, kind: SourceKind) -> set[str]:
        """Runs step 1 for a source kind, and returns the keys from `register`. A failed listing raises `ReadError`."""
        store, report = self.workspace.store, self.reports[kind]
        with store.lock(f"discovery-{kind}"):
            with recording_obstacles(store, [kind]):
                discovery = discover_and_record(self.workspace, kind, self._allow_empty)
            record_listing(store, discovery)
            if self._full:
                store.expire(kind)
            report.entries = discovery.entries
            report.retired += discovery.retired
            report.traced &= discovery.entries.keys()
            report.errors += [*(str(ReadError.of(one.finding)) for one in discovery.unlisted), *discovery.errors]
            report.notes += discovery.notes
            report.sifting = discovery.sifting
            return self.register(discovery)

    def register(self, discovery: Discovery) -> set[str]:
        """A hook that is called with each discovery. Returns the keys that must run even if the store is current."""
        return set()

    def caught_up(self, outcome: Outcome) -> None:
        """A hook that is called with each outcome of step 2."""
        self.observe(outcome)

    def execute(self, kind: SourceKind, keys: Sequence[str]) -> None:
        """Runs step 3 for one source kind."""
        stages = configured_stages(self.workspace.settings)
        for outcome in Batch(self.workspace, kind, stages, reread=False, dry_run=self._dry_run).run(keys):
            self.observe(outcome)

    def observe(self, outcome: Outcome) -> None:
        # A kind that is no longer in the settings is still traced again from the store.
        report = self.reports.get(outcome.kind, Report())
        if isinstance(outcome, Failed):
            report.failed.setdefault(outcome.key, outcome.failure.message)
        elif outcome.stage is Stage.EDGES:
            report.traced.add(outcome.key)
        elif isinstance(outcome.result, Published):
            report.writes += outcome.result.changes
            report.notes += outcome.result.notes
