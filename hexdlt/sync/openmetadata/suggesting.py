"""Suggests a tag on the columns of data models that hold personal data unmasked, and takes its own suggestions back."""

from collections.abc import Sequence
from functools import cached_property, partial

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.curation import curation_of, parts_of
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.entity_plan import set_field, without_dead_links
from hexdlt.exporters.openmetadata.ledger import EntityRecord, Pending, Suggestion
from hexdlt.exporters.openmetadata.marks import Mark
from hexdlt.exporters.openmetadata.ownership import mark_for
from hexdlt.exporters.openmetadata.suggestions import SuggestionPlan, Verdict, take_stock
from hexdlt.exporters.openmetadata.wanted import MODEL, Json, Publication
from hexdlt.model.names import split_name
from hexdlt.queries.estate.holdings import Holdings, holdings
from hexdlt.queries.estate.tags import tagged
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.listing import ReadError
from hexdlt.store.column_tags import personal_tags
from hexdlt.store.stored_lineage import StoredLineage
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.lifecycle import Lifecycle
from hexdlt.sync.openmetadata.publications import Publications
from hexdlt.sync.openmetadata.safeguard import Safeguard
from hexdlt.sync.openmetadata.work import Work
from hexdlt.sync.workspace import Workspace

_REFUSED = (400, 403)


def is_exclusive(client: OpenMetadataClient, tag: str) -> bool:
    """Whether a tag may not be on a column beside another with the same parent. It raises if there is no such tag."""
    if client.named("/tags", tag) is None:
        raise ReadError(f"OpenMetadata has no tag {tag}. Create it, or name another in openmetadata.suggest_tag.")
    parents = split_name(tag)[:-1]
    parent = client.named("/tags" if parents[1:] else "/classifications", fqn(*parents))
    return bool(parent and parent.get("mutuallyExclusive"))


class Suggester:
    """Use it under the store's publishing lock. It sends no request for a project in which nothing has changed."""

    def __init__(
        self, workspace: Workspace, client: OpenMetadataClient, publications: Publications, dry_run: bool
    ) -> None:
        self._workspace, self._client, self._publications, self._dry_run = workspace, client, publications, dry_run
        self._ledgers = Ledgers(workspace.store.snapshots)
        self._entries = workspace.store.entries(HEX)
        self._tag = workspace.settings.openmetadata.suggest_tag
        self.changes: list[str] = []
        self.notes: list[str] = []
        self.keys = sorted({*self._entries, *(one.partition("/")[2] for one in self._ledgers.source_ids(HEX))})

    def publish(self, key: str) -> None:
        source_id = f"{HEX}/{key}"
        ledger = self._ledgers.get(source_id)
        # A dry run has published nothing, so there the ledger may lack a model that a sync would have made by now.
        if ledger.digest is None and not self._dry_run:
            return
        records = {name: one for name, one in ledger.entities.items() if one.end.kind == MODEL}
        is_concerned = key in self._holdings.projects or any(one.suggested for one in records.values())
        entry, verdicts = self._entries.get(key), {}
        if self._tag and entry and is_concerned:
            for model in (one for one in self._publications.of(HEX, entry).entities if one.kind == MODEL):
                records.setdefault(model.end.fqn, EntityRecord(model.end))
                verdicts[model.end.fqn] = Verdict.of(model, self._tag, self._holdings.parts, self._holdings.doubtful)
        save = partial(self._ledgers.put, source_id, ledger)
        work = Work(Publication(notes=self.notes), ledger, self._ledgers.store_id, save, self._dry_run)
        work.changes = self.changes
        for name, record in records.items():
            verdict = verdicts.get(name, Verdict(self._tag))
            would_be_made = self._dry_run and name in verdicts and (record.end.id is None or record.retired)
            if (record.is_live or would_be_made) and (verdict.due(record) or verdict.stale(record)):
                self._apply(verdict, record, work)

    @cached_property
    def _holdings(self) -> Holdings:
        settings, store = self._workspace.settings, self._workspace.store
        if not self._tag:
            return Holdings({}, (), ())
        index = StoredLineage(store).index()
        return holdings(
            index, settings.sensitive.columns, tagged(index, personal_tags(settings, store.snapshots).found)
        )

    @cached_property
    def _is_exclusive(self) -> bool:
        return self._tag is not None and is_exclusive(self._client, self._tag)

    def _apply(self, verdict: Verdict, record: EntityRecord, work: Work) -> None:
        # This comes first, so that a misspelt tag does not have the earlier suggestions taken back.
        exclusive, digest = self._is_exclusive, work.ledger.digest
        try:
            stored = Lifecycle(self._client, work).look_up(record) or {}
            if record.is_live or self._dry_run:
                take_stock(record, stored, work.store_id)
                self._write(SuggestionPlan(verdict, stored, record, exclusive), record, stored, work)
        except ApiError as error:
            if error.status not in _REFUSED:
                raise
            # The server has changed nothing, so the rest of the project need not be compared with it again.
            record.pending, work.ledger.digest = None, digest
            work.save()
            raise
        work.ledger.digest = digest
        work.save()

    def _write(self, plan: SuggestionPlan, record: EntityRecord, stored: Json, work: Work) -> None:
        name, new = record.end.fqn, sorted(plan.new + (plan.unplaced if self._dry_run else []))
        record.barred += plan.unplaced
        if not new and not plan.stale:
            return
        change = "; ".join([*_described("suggest", name, new), *_described("take back", name, plan.stale)])
        pointers = {part.path: part.pointer for part in parts_of(stored)}
        operations = without_dead_links(stored) + [
            {"op": "add", "path": f"{pointers[path]}/tags", "value": tags}
            for path, tags in plan.tags(work.store_id).items()
        ]
        # Only what is kept must be there afterwards. A suggestion that does not arrive is no loss.
        expected = curation_of(stored)
        for path, kept in plan.kept().items():
            expected[path] = expected.get(path, {}) | {"tags": kept}
        # The mark changes too, which tells a later sync, or a restored store, whether this write arrived.
        former = Mark.of(stored)
        source_hash = mark_for(stored, record, work.store_id, former.revision if former else "...").source_hash
        pending = Pending(source_hash, expected)
        send = partial(self._client.patch, record.end, [*operations, set_field("sourceHash", source_hash)])
        if written := Safeguard(self._client, work).write(record, change, stored, pending, send):
            answered, record.suggested = record.answered, record.suggested + new
            take_stock(record, written, work.store_id)
            # What this write took back, or failed to add, is no person's answer.
            record.answered = answered
            if unkept := [one for one in new if one not in record.suggested]:
                record.barred += unkept
                work.note(f"OpenMetadata agreed to {_described('suggest', name, unkept)[0]}, but has not.")


def _described(verb: str, model: str, suggestions: Sequence[Suggestion]) -> list[str]:
    paths: dict[str, list[str]] = {}
    for path, tag in suggestions:
        paths.setdefault(tag, []).append(".".join(path.splitlines()))
    return [f"{verb} {tag} on {', '.join(some)} of {model}" for tag, some in paths.items()]
