"""Step 1 of a sync: compares a source kind's listing with the store, to find what is new, changed or gone."""

from dataclasses import dataclass, field

from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.passed_over import sift
from hexdlt.model.display import plural
from hexdlt.model.findings import Code
from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Entry, Listing, Problem, ReadError, Sifting, are_too_many
from hexdlt.store.column_tags import tag_failures
from hexdlt.store.documents import DEPENDENCIES, Stage, basis_of
from hexdlt.store.records import Store
from hexdlt.store.stored_lineage import sifting_name
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.survey import Survey
from hexdlt.sync.openmetadata.targets import TARGETS
from hexdlt.sync.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Discovery:
    kind: SourceKind
    entries: dict[str, Entry]
    """All present entries by key, including those that are kept because they could not be read."""
    changed: list[Entry]
    retired: list[Entry]
    unlisted: list[Problem]
    """The listing's problems that no entry stands for."""
    errors: list[str]
    """What else went wrong outside any entry."""
    listing: Listing
    sifting: Sifting
    notes: list[str] = field(default_factory=list)


def discover(workspace: Workspace, kind: SourceKind, allow_empty: bool) -> Discovery:
    """Lists a source kind, and refreshes the snapshots that analysis draws on. The stored entries do not change yet."""
    listing = workspace.readers[kind].list()
    stored = workspace.store.entries(kind)
    entries = {entry.key: entry for entry in listing.entries}
    retired = []
    for key in sorted(stored.keys() - entries.keys()):
        if stored[key].location in listing.passed_over or any(
            _covers(problem, stored[key]) for problem in listing.problems
        ):
            # An empty version matches nothing stored, so the entry is read again, and fails in its own partition.
            entries[key] = stored[key]._replace(version="")
        else:
            retired.append(stored[key])
    locations = {entry.location for entry in entries.values()}
    unlisted = [problem for problem in listing.problems if problem.location not in locations]
    errors = workspace.refresh(kind)
    share = workspace.settings.max_retired_share
    # An entry whose file is still there, and now holds another entry, was renamed or replaced on purpose.
    vanished = [entry for entry in retired if entry.location not in locations and not CONNECTORS[kind].follows_others]
    if vanished and not listing.entries:
        if not allow_empty:
            errors.append(
                f"The source lists no {kind.noun}, where there were {len(stored):,}, so none is retired. Check that it "
                "is mounted and may be read. If it is meant to be empty, run sync --allow-empty, or set allow_empty "
                "in discovery's run config."
            )
            entries, retired = stored | entries, []
    elif are_too_many(len(vanished), len(stored), share):
        errors.append(
            f"{plural(len(vanished), kind.noun)} of {len(stored):,} are no longer listed, so none is retired. "
            "If they are really gone, raise max_retired_share for one sync."
        )
        entries, retired = stored | entries, []
    changed = [entry for key, entry in entries.items() if stored.get(key) != entry]
    return Discovery(
        kind, entries, changed, retired, unlisted, errors, listing, _sifting(workspace.settings, kind, listing)
    )


def record(store: Store, discovery: Discovery) -> None:
    listing = discovery.listing
    findings = [*listing.findings, *(problem.finding for problem in listing.problems)]
    store.save_listing(discovery.kind, discovery.changed, [entry.key for entry in discovery.retired], findings)
    store.snapshots.put(sifting_name(discovery.kind), discovery.sifting, Sifting)
    # An entry that is kept though it was not listed keeps its counts too.
    unlisted = discovery.entries.keys() - {entry.key for entry in listing.entries}
    kept = {key: usage for key, usage in store.usage(discovery.kind).items() if key in unlisted}
    store.save_usage(discovery.kind, kept | listing.usage)


def discover_and_record(workspace: Workspace, kind: SourceKind, allow_empty: bool = False) -> Discovery:
    """Discovers a source kind and stores the result.

    If OpenMetadata is configured, what is published there is listed too, and the ledgers catch up with it.
    """
    discovery, store = discover(workspace, kind, allow_empty), workspace.store
    record(store, discovery)
    discovery.notes.extend(tag_failures(workspace.settings, store.snapshots))
    if workspace.openmetadata and kind in TARGETS:
        listing, share = discovery.listing, workspace.settings.max_retired_share
        # A file that cannot be read may hold what seems to be gone.
        is_whole = not listing.problems and all(one.code is not Code.UNREADABLE_FILE for one in listing.findings)
        share = share if listing.entries else int(allow_empty)
        survey = Survey(kind, discovery.entries, share if is_whole else 0)
        try:
            with store.lock("publishing"):
                notes = survey.run(workspace.openmetadata, workspace.settings.openmetadata, Ledgers(store.snapshots))
            discovery.notes.extend(notes)
        except ReadError as error:
            discovery.errors.append(f"What is published in OpenMetadata could not be listed. {error}")
    return discovery


def _sifting(settings: Settings, kind: SourceKind, listing: Listing) -> Sifting:
    roots = [root for connector in CONNECTORS.values() for root in connector.folders(settings)]
    return sift([listing], Folders(roots, settings.base), CONNECTORS[kind].folders(settings), settings)


def outdated(store: Store, kind: SourceKind, entries: dict[str, Entry], publishes: bool) -> list[str]:
    """Returns the keys for which a stage is missing, has failed, or was made from an older input.

    The stage that publishes counts only if `publishes` is set.
    """
    stamps = store.stamps(kind)
    failures = store.failures(kind)

    def is_current(key: str) -> bool:
        raw, parsed, analysed = (stamps.get((key, stage)) for stage in (Stage.RAW, Stage.PARSED, DEPENDENCIES))
        failure = failures.get(key)
        if (failure and (publishes or failure.stage is not Stage.PUBLISHED)) or not (raw and parsed and analysed):
            return False
        edges, published = (stamps.get((key, stage)) for stage in (Stage.EDGES, Stage.PUBLISHED))
        if publishes and not (edges and published and published.basis == edges.digest):
            return False
        made_from = (basis_of(raw.digest), basis_of(parsed.digest))
        return raw.basis in entries[key].versions and (parsed.basis, analysed.basis) == made_from

    return [key for key in sorted(entries) if not is_current(key)]


def _covers(problem: Problem, entry: Entry) -> bool:
    return problem.location in (entry.location, ".") or entry.location.startswith(problem.location + "/")
