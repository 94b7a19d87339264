"""Reads and writes the store's records: entries, their documents and their failures."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import ValidationError

from hexdlt.model.errors import HexdltError
from hexdlt.model.findings import Finding
from hexdlt.model.keys import content_hash
from hexdlt.settings import Settings
from hexdlt.sources.analysis import Dependencies
from hexdlt.sources.kind import Source, SourceKind
from hexdlt.sources.listing import Entry, Usage
from hexdlt.sources.registry import KINDS, split_source_id
from hexdlt.store.database import Database, store_url
from hexdlt.store.documents import DEPENDENCIES, Document, Failure, Stage, basis_of, dump, load
from hexdlt.store.pacing import Pacer
from hexdlt.store.schema import documents, entries, listing_findings
from hexdlt.store.snapshots import Snapshots

_KEYS_A_QUERY = 500

# The statements that run for every key are built once, since building one takes longer than running it.
_ENTRY, _DOCUMENTS = ((t.c.side == sa.bindparam("s")) & (t.c.key == sa.bindparam("k")) for t in (entries, documents))
_FAILURE = sa.select(entries.c.failure).where(_ENTRY, entries.c.failure.is_not(None))
_LOCK_ENTRY = sa.select(entries.c.key).where(_ENTRY).with_for_update()
_DOCUMENT = sa.select(documents.c.basis, documents.c.content).where(_DOCUMENTS, documents.c.stage == sa.bindparam("t"))
_STAMPS = sa.select(documents.c.stage, documents.c.basis, documents.c.digest).where(_DOCUMENTS)
_DELETE = documents.delete().where(_DOCUMENTS, documents.c.stage == sa.bindparam("t"))
_INSERT = documents.insert()


class Stamp(NamedTuple):
    """A document without its content."""

    basis: str
    digest: str


class Store:
    """The records of all sources. A source is identified by its kind and key, or by its source id, `kind/key`.

    Args:
        database: Where the records are kept.
        turns_in: Where requests are paced, if elsewhere. A dry run works on a copy, but shares the real rate limit.
    """

    def __init__(self, database: Database, turns_in: Database | None = None) -> None:
        self._database = database
        self._turns_in = turns_in or database
        self._dependencies_of: dict[str, tuple[str, Dependencies]] = {}
        self.snapshots = Snapshots(database)

    def pacer(self, service: str, requests_per_minute: float) -> Pacer:
        return Pacer(self._turns_in, service, requests_per_minute)

    def lock(self, name: str) -> AbstractContextManager[None]:
        return self._database.lock(name)

    def entries(self, kind: SourceKind) -> dict[str, Entry]:
        query = sa.select(*(entries.c[name] for name in Entry._fields)).where(entries.c.side == kind.name)
        return {row.key: Entry(*row) for row in sorted(self._rows(query))}

    def failures(self, kind: SourceKind) -> dict[str, Failure]:
        query = sa.select(entries.c.key, entries.c.failure).where(
            entries.c.side == kind.name, entries.c.failure.is_not(None)
        )
        return {key: load(failure, Failure) for key, failure in sorted(self._rows(query))}

    def failure(self, kind: SourceKind, key: str) -> Failure | None:
        rows = self._rows(_FAILURE, s=kind.name, k=key)
        return load(rows[0].failure, Failure) if rows else None

    def save_listing(
        self, kind: SourceKind, listed: Sequence[Entry], retired: Collection[str], findings: Sequence[Finding]
    ) -> None:
        """Records the result of a discovery, in one transaction.

        Args:
            kind: The source kind that was listed.
            listed: Only the entries that are new or changed.
            retired: The keys to delete, with their documents.
            findings: The listing's findings, which replace those of the last listing.
        """
        with self._database.writing() as connection:
            known = set(connection.scalars(sa.select(entries.c.key).where(entries.c.side == kind.name)))
            if new := [{"side": kind.name, **entry._asdict()} for entry in listed if entry.key not in known]:
                connection.execute(entries.insert(), new)
            for entry in listed:
                if entry.key in known:
                    connection.execute(entries.update().where(_is(entries, kind, entry.key)), entry._asdict())
            for key in retired:
                connection.execute(entries.delete().where(_is(entries, kind, key)))
                connection.execute(documents.delete().where(_is(documents, kind, key)))
            of_kind = listing_findings.c.side == kind.name
            contents = [dump(finding) for finding in findings]
            if sorted(contents) != sorted(connection.scalars(sa.select(listing_findings.c.content).where(of_kind))):
                connection.execute(listing_findings.delete().where(of_kind))
                for position, content in enumerate(contents):
                    connection.execute(
                        listing_findings.insert(), {"side": kind.name, "position": position, "content": content}
                    )

    def usage(self, kind: SourceKind) -> dict[str, Usage]:
        """Returns the view counts of a source kind's apps by key, as they were last listed."""
        return self.snapshots.get(f"usage/{kind}", dict[str, Usage]) or {}

    def save_usage(self, kind: SourceKind, usage: dict[str, Usage]) -> None:
        self.snapshots.put(f"usage/{kind}", usage, dict[str, Usage])

    def save_failure(self, kind: SourceKind, key: str, failure: Failure | None) -> None:
        with self._database.writing() as connection:
            connection.execute(entries.update().where(_is(entries, kind, key)), {"failure": failure and dump(failure)})

    def document(self, kind: SourceKind, key: str, stage: str) -> Document | None:
        return next((Document(*row) for row in self._rows(_DOCUMENT, s=kind.name, k=key, t=stage)), None)

    def required(self, kind: SourceKind, key: str, stage: Stage) -> Document:
        document = self.document(kind, key, stage)
        if document is None:
            raise HexdltError(f"The store has no {stage} for {key}. Materialize that stage first.")
        return document

    def sources(self, source_ids: Collection[str] | None = None) -> Iterator[Source]:
        """Yields the parsed sources with these ids, or all of them."""
        for source_id, content in self.contents(Stage.PARSED, source_ids):
            yield self.parsed(*split_source_id(source_id), content)

    def parsed(self, kind: SourceKind, key: str, content: str) -> Source:
        """Loads a source from `content`, the JSON of its parsed document, or parses it again if that does not load."""
        try:
            source: Source = load(content, kind.parsed_type)
        except ValidationError:
            # Another version of hexdlt wrote it, and no sync has run since. The raw document's format is stable.
            source = kind.parse(load(self.required(kind, key, Stage.RAW).content, kind.raw_type))
        return source

    def stamps(self, kind: SourceKind) -> dict[tuple[str, str], Stamp]:
        """Returns the stamp of each of a source kind's documents, by key and stage."""
        columns = (documents.c.key, documents.c.stage, documents.c.basis, documents.c.digest)
        rows = self._rows(sa.select(*columns).where(documents.c.side == kind.name))
        return {(key, stage): Stamp(basis, digest) for key, stage, basis, digest in rows}

    def digests(self, stage: str) -> dict[str, str]:
        """Returns the digest of each of a stage's documents, by source id."""
        query = sa.select(documents.c.side, documents.c.key, documents.c.digest).where(documents.c.stage == stage)
        return {f"{kind}/{key}": digest for kind, key, digest in self._rows(query)}

    def save(self, kind: SourceKind, key: str, stages: Mapping[str, Document]) -> bool:
        """Writes all of the documents or none, and says whether any differed from what was there."""
        own = {"s": kind.name, "k": key}
        with self._database.writing() as connection:
            # Locking the entry keeps a run that is under way from bringing back one that was just retired.
            if connection.scalar(_LOCK_ENTRY, own) is None:
                return False
            rows = connection.execute(_STAMPS, own)
            stored = {stage: Stamp(basis, digest) for stage, basis, digest in rows}
            changed = [
                {
                    "side": kind.name,
                    "key": key,
                    "stage": stage,
                    "basis": document.basis,
                    "digest": digest,
                    "content": document.content,
                }
                for stage, document in stages.items()
                if stored.get(stage) != (document.basis, digest := document.digest)
            ]
            if replaced := [own | {"t": row["stage"]} for row in changed if row["stage"] in stored]:
                connection.execute(_DELETE, replaced)
            if changed:
                connection.execute(_INSERT, changed)
        return bool(changed)

    def expire(self, kind: SourceKind) -> None:
        """Marks a source kind's entries to be read again at the next sync. What is stored stays until then."""
        with self._database.writing() as connection:
            raw = (documents.c.side == kind.name) & (documents.c.stage == Stage.RAW)
            connection.execute(documents.update().where(raw), {"basis": "expired"})

    def dependencies_of(self) -> dict[str, Dependencies]:
        """Returns all sources' dependencies, by source id. Every batch needs them, so they are cached until changed."""
        digests = self.digests(DEPENDENCIES)
        known = {source_id: one for source_id, one in self._dependencies_of.items() if one[0] == digests.get(source_id)}
        for source_id, content in self.contents(DEPENDENCIES, digests.keys() - known.keys() if known else None):
            known[source_id] = (content_hash(content), load(content, Dependencies))
        self._dependencies_of = known
        return {source_id: dependencies for source_id, (_, dependencies) in known.items()}

    def questions(self) -> set[str]:
        """Returns every question that the stored analyses have put to the catalog, as `Lookups` recorded it."""
        return {question for dependencies in self.dependencies_of().values() for question in dependencies.lookups}

    def findings_outside_analysis(self) -> list[Finding]:
        """Returns the findings of the listings, and of the entries that could not be read."""
        listed = (load(content, Finding) for (content,) in self._rows(sa.select(listing_findings.c.content)))
        failed = (one.finding for kind in KINDS for one in self.failures(kind).values() if one.finding)
        return list(dict.fromkeys([*listed, *failed]))

    def sources_with(self, stage: str) -> set[str]:
        """Returns the ids of the sources that have a document for this stage."""
        rows = self._rows(sa.select(documents.c.side, documents.c.key).where(documents.c.stage == stage))
        return {f"{kind}/{key}" for kind, key in rows}

    def traced_by_another_build(self, kind: SourceKind) -> list[str]:
        """Returns the keys that another build of hexdlt parsed or traced, whose lineage may be out of date."""
        is_stale = documents.c.stage.in_([Stage.PARSED, Stage.EDGES]) & ~documents.c.basis.startswith(basis_of(""))
        query = sa.select(documents.c.key).where(documents.c.side == kind.name, is_stale).distinct()
        return sorted(key for (key,) in self._rows(query))

    def contents(self, stage: str, source_ids: Collection[str] | None = None) -> Iterator[tuple[str, str]]:
        """Yields the source id and content of each of a stage's documents, unordered, from one consistent read."""
        query = sa.select(documents.c.side, documents.c.key, documents.c.content).where(documents.c.stage == stage)
        keys = sorted({source_id.partition("/")[2] for source_id in source_ids or ()})
        chunks = (keys[start : start + _KEYS_A_QUERY] for start in range(0, len(keys), _KEYS_A_QUERY))
        of_kinds = query.where(documents.c.side.in_([kind.name for kind in KINDS]))
        with self._database.reading() as connection:
            for one in (
                [query] if source_ids is None else (of_kinds.where(documents.c.key.in_(chunk)) for chunk in chunks)
            ):
                for kind, key, content in connection.execute(one.execution_options(yield_per=100)):
                    if source_ids is None or f"{kind}/{key}" in source_ids:
                        yield f"{kind}/{key}", content

    def _rows(self, query: sa.Executable, **parameters: str) -> Sequence[Any]:
        with self._database.reading() as connection:
            return connection.execute(query, parameters).all()


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    """Opens the store that the settings name. It is created or migrated if need be."""
    with closing(Database(store_url(settings))) as database:
        yield Store(database)


def _is(table: sa.Table, kind: SourceKind, key: str) -> sa.ColumnElement[bool]:
    return (table.c.side == kind.name) & (table.c.key == key)
