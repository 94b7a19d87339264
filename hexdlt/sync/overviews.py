"""Keeps two small documents for each source, so that all can be shown without loading their lineage.

Both follow from the other documents, and are made again when those change.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from pydantic import ValidationError

from hexdlt.exporters.openmetadata.ledger import Ledger
from hexdlt.exporters.openmetadata.wanted import Details
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Fragment
from hexdlt.model.keys import content_hash
from hexdlt.queries.boundary import boundary
from hexdlt.queries.coverage import source_coverage
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.queries.upstream import TableAncestry
from hexdlt.settings import Settings
from hexdlt.sources.registry import KINDS, kind_of, split_source_id
from hexdlt.store.database import Database, store_url
from hexdlt.store.documents import Document, Stage, basis_of, dump, load
from hexdlt.store.fragments import load_fragment
from hexdlt.store.records import Store
from hexdlt.store.schema import VERSION
from hexdlt.store.stored_lineage import SOURCES_AT_ONCE, StoredLineage, details_of, has_store
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.pages import own_page, table_pages

TALLY = "tally"
PROFILE = "profile"

_NOT_PARSED = (Code.PARSE_ERROR, Code.TOO_LARGE, Code.INTERNAL_ERROR, Code.UNREADABLE_FILE)


@dataclass(frozen=True, slots=True)
class Tally:
    """How much of one source is traced."""

    title: str
    columns: int
    traced: int
    findings: int
    parse_error: Finding | None
    """The first piece of the source that could not be parsed."""


@dataclass(frozen=True, slots=True)
class Profile:
    """What one source is to the people who look for its tables or its app."""

    title: str
    details: Details
    boundary: Fragment
    page: str | None
    """The source's page in OpenMetadata."""
    table_pages: dict[str, str]


def refresh_overviews(settings: Settings, store: Store) -> None:
    """Brings every source's tally and profile up to date. It reads only the store."""
    with store.lock("overviews"):
        _Overviews(settings, store).refresh()


def tallies(store: Store) -> dict[str, Tally]:
    return {source_id: load(content, Tally) for source_id, content in store.contents(TALLY)}


def stored_profiles(settings: Settings) -> tuple[str, dict[str, Profile]]:
    """Returns `profiles_digest`, and each profile by source id. The store is neither created nor migrated for this."""
    if not has_store(settings):
        return "", {}
    with closing(Database(store_url(settings), migrate=False)) as database:
        if database.version() != VERSION:
            return "", {}
        store = Store(database)
        digest, contents = profiles_digest(store), sorted(store.contents(PROFILE))
    try:
        return digest, {source_id: load(content, Profile) for source_id, content in contents}
    except ValidationError:
        # Another version of hexdlt wrote them. They are made again after the next discovery.
        return "", {}


def profiles_digest(store: Store) -> str:
    """Returns a digest that changes whenever any profile does. It is empty if there is none."""
    digests = store.digests(PROFILE)
    return content_hash(repr(sorted(digests.items()))) if digests else ""


class _Overviews:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._details: dict[str, Details] = {}
        self._bases: dict[str, str] = {}
        self._outdated: set[str] = set()
        for kind in KINDS:
            stamps = store.stamps(kind)
            for key, entry in store.entries(kind).items():
                if (key, Stage.EDGES) in stamps:
                    source_id, listed = f"{kind}/{key}", details_of(entry)
                    # A pipeline's runs are left out, since they change far more often than what is shown.
                    details = Details(listed.description, listed.link, listed.owner, published=listed.published)
                    inputs = [stamps.get((key, stage)) for stage in (Stage.EDGES, Stage.PUBLISHED)]
                    basis = basis_of(content_hash(ascii((inputs, details, settings.openmetadata.url))))
                    self._details[source_id], self._bases[source_id] = details, basis
                    if (key, PROFILE) not in stamps or stamps[key, PROFILE].basis != basis:
                        self._outdated.add(source_id)

    def refresh(self) -> None:
        if not self._outdated:
            return
        # A catalog's views define nothing, and yet their gaps are their readers' too.
        dependencies = self._store.dependencies_of().items()
        providers = self._fragments([one for one, uses in dependencies if uses.provides or not kind_of(one).has_apps])
        due = self._outdated | self._downstream_of(providers[one] for one in self._outdated & providers.keys())
        others = sorted(due - providers.keys())
        # Each group is assembled with all providers, so groups grow with them to keep the total cost linear.
        size = max(SOURCES_AT_ONCE, len(providers))
        for start in range(0, len(others), size):
            group = self._fragments(others[start : start + size])
            self._save(group.keys(), providers | group)
        # These go last: until they are saved, a refresh that was cut short still knows what they affect.
        self._save(due & providers.keys(), providers)

    def _downstream_of(self, fragments: Iterator[Fragment]) -> set[str]:
        """Returns the sources whose coverage may change with these fragments, as a gap upstream is a gap here too."""
        if len(self._outdated) == len(self._bases) or not (made := [n.id for one in fragments for n in one.nodes]):
            return set()
        return StoredLineage(self._store).sources_around(made, upstream=False)

    def _fragments(self, source_ids: Collection[str]) -> dict[str, Fragment]:
        contents = self._store.contents(Stage.EDGES, self._bases.keys() & source_ids)
        return {source_id: load_fragment(content) for source_id, content in contents}

    def _save(self, source_ids: Collection[str], fragments: Mapping[str, Fragment]) -> None:
        if not source_ids:
            return
        # Each title here is the source's id, by which its coverage is then found.
        index = GraphIndex.of({SourceInfo(source_id, source_id): one for source_id, one in fragments.items()})
        shares = {share.title: (share.columns, share.traced) for share in source_coverage(index)}
        ancestry, ledgers, server = (
            TableAncestry(index.graph),
            Ledgers(self._store.snapshots),
            self._settings.openmetadata,
        )
        for source_id, content in list(self._store.contents(Stage.PARSED, source_ids)):
            kind, key = split_source_id(source_id)
            source, fragment = self._store.parsed(kind, key, content), fragments[source_id]
            parse_error = next((one for one in fragment.findings if one.code in _NOT_PARSED), None)
            tally = Tally(source.display_title, *shares.get(source_id, (0, 0)), len(fragment.findings), parse_error)
            folded = Fragment() if source.is_imported else boundary(fragment, ancestry)
            ledger = ledgers.get(source_id) if server.url else Ledger()
            details = self._details[source_id]
            profile = Profile(
                source.display_title,
                replace(details, description=details.description or source.purpose),
                folded,
                own_page(ledger, server),
                table_pages(ledger, (*folded.nodes, *folded.externals), server),
            )
            basis = self._bases[source_id]
            self._store.save(kind, key, {TALLY: Document(basis, dump(tally)), PROFILE: Document(basis, dump(profile))})
