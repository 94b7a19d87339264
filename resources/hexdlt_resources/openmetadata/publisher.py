"""Publishes projects and pipelines: compares what should be there with what is, and writes only the difference."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from hexdlt.openmetadata.edge_plan import pairs_in, plan_edge, still_wanted
from hexdlt.openmetadata.ledger import Claim, EntityRecord, Ledger
from hexdlt.openmetadata.names import fqn
from hexdlt.openmetadata.wanted import CHART, MODEL, PIPELINE, Edge, End, Json, Publication
from hexdlt.text.keys import content_hash
from hexdlt_resources.openmetadata.client import OpenMetadataClient
from hexdlt_resources.openmetadata.entities import EntityWriter, Work
from hexdlt_resources.retrying import ApiError
from hexdlt_resources.settings import OpenMetadataSettings
from hexdlt_resources.sources import Side
from hexdlt_resources.store.snapshots import Snapshots

_PREFIX = "published/"


class Published(NamedTuple):
    changes: list[str]
    notes: list[str]
    digest: str


class Ledgers:
    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots

    def units(self, side: Side) -> list[str]:
        return [name.removeprefix(_PREFIX) for name in self._snapshots.names(f"{_PREFIX}{side}/")]

    def get(self, unit: str) -> Ledger:
        return self._snapshots.get(_PREFIX + unit, Ledger) or Ledger()

    def put(self, unit: str, ledger: Ledger) -> None:
        self._snapshots.put(_PREFIX + unit, ledger, Ledger)

    def expire(self, side: Side) -> None:
        """Has each compared with the server again, which repairs what has drifted there."""
        for unit in self.units(side):
            self.put(unit, replace(self.get(unit), digest=None))


def digest_of(publication: Publication, settings: OpenMetadataSettings) -> str:
    return content_hash(ascii((publication, settings.url, settings.lineage_only, settings.soft_delete)))


class Publisher:
    """Use it under the store's publishing lock: two pipelines may share an edge."""

    def __init__(
        self, client: OpenMetadataClient, settings: OpenMetadataSettings, ledgers: Ledgers, dry_run: bool
    ) -> None:
        self._client = client
        self._settings = settings
        self._ledgers = ledgers
        self._dry_run = dry_run
        self._entities = EntityWriter(client, settings)

    def publish(self, unit: str, publication: Publication) -> Published:
        """A publication with no entities retires what there is."""
        ledger, digest = self._ledgers.get(unit), digest_of(publication, self._settings)
        if ledger.digest == digest:
            return Published([], ledger.notes, digest)
        work = Work(publication, ledger, lambda: self._save(unit, ledger), self._dry_run)
        if publication.entities or self._settings.soft_delete:
            self._apply(unit, work)
        ledger.digest, ledger.notes = digest, publication.notes
        if not self._dry_run:
            work.save()
        return Published(work.changes, publication.notes, digest)

    def _apply(self, unit: str, work: Work) -> None:
        publication, ledger = work.publication, work.ledger
        written: dict[str, Json | None] = {}
        wanted = {entity.end.fqn for entity in publication.entities}
        unwanted = {
            name: record
            for name, record in ledger.entities.items()
            if name not in wanted and not (record.end.kind == CHART and publication.all_partial)
        }
        former_charts = [name for name, record in unwanted.items() if record.end.kind == CHART]
        for entity in publication.entities:
            # What a person deleted cannot be linked to.
            model = entity.model if written.get(entity.model or "") is not None else None
            charts = [name for name in entity.charts if written[name] is not None]
            linked = replace(entity, model=model, charts=charts, former_charts=former_charts)
            written[entity.end.fqn] = self._entities.write(linked, work)
            if written[entity.end.fqn] is not None:
                self._watch_foreign_edges(ledger.entities[entity.end.fqn], ledger)
        pipeline = next((written[entity.end.fqn] for entity in publication.entities if entity.kind == PIPELINE), None)
        for key in sorted(publication.edges.keys() | ledger.claims.keys()):
            before = ledger.claims.get(key)
            edge = still_wanted(key, before, publication) or replace(ledger.claims[key].edge, makers={}, sql=None)
            if all(written.get(end.fqn, {}) is not None for end in (edge.source, edge.target)):
                self._edge(unit, edge, written, pipeline.get("id") if pipeline else None, work)
        for record in unwanted.values():
            is_left_alone = record.end.kind == PIPELINE and self._settings.lineage_only
            if self._settings.soft_delete and not is_left_alone:
                self._entities.retire(record, work)
        if pipeline is not None and not self._settings.lineage_only:
            self._runs(publication.entities[0].end, work)

    def _watch_foreign_edges(self, record: EntityRecord, ledger: Ledger) -> None:
        """An empty claim has an edge's mappings to lost columns archived, before its next edit would drop them."""
        for source in self._client.upstream(record.end) if record.lost_columns else ():
            edge = Edge(source, record.end)
            ledger.claims.setdefault(edge.key, Claim(edge))
        record.lost_columns = False

    def _edge(
        self, unit: str, edge: Edge, written: Mapping[str, Json | None], pipeline_id: str | None, work: Work
    ) -> None:
        source, target = (
            end._replace(id=(written.get(end.fqn) or {}).get("id", end.id)) for end in (edge.source, edge.target)
        )
        edge, claims = replace(edge, source=source, target=target), work.ledger.claims
        stored = self._client.edge(source, target) if source.id and target.id else None
        model = written.get(target.fqn) if target.kind == MODEL else None
        columns = _column_names(model, work.ledger.entities[target.fqn]) if model else None
        plan = plan_edge(edge, claims.get(edge.key), self._rivals(unit, edge.key), stored, pipeline_id, columns)
        claims[edge.key] = plan.during
        ends = f"{source.fqn} -> {target.fqn}"
        if plan.deletes and work.about_to(f"remove edge {ends}"):
            self._client.delete_edge(source, target)
        elif plan.details is not None:
            sent, had = pairs_in(plan.details["columnsLineage"]), pairs_in((stored or {}).get("columnsLineage"))
            counts = f" (+{len(sent - had)} -{len(had - sent)} column mappings)" if sent != had else ""
            if work.about_to(f"{'update' if stored else 'add'} edge {ends}{counts}"):
                try:
                    self._client.put_edge(source, target, plan.details)
                except ApiError as error:
                    if error.status != 404:
                        raise
                    work.publication.note(f"The edge {ends} is left as it is: one of its ends has been deleted.")
                    return
                # The server drops a mapping that it finds invalid, and says nothing.
                kept = pairs_in((self._client.edge(source, target) or {}).get("columnsLineage")) if sent else sent
                for dropped in sorted(sent - kept):
                    work.publication.note(f"OpenMetadata dropped the mapping {' -> '.join(dropped)}.")
        if plan.after:
            claims[edge.key] = plan.after
        else:
            del claims[edge.key]

    def _runs(self, pipeline: End, work: Work) -> None:
        for began, state in work.publication.runs:
            if (began, state) not in work.ledger.runs and work.about_to(f"set a run of {pipeline.fqn} to {state}"):
                status = {"timestamp": began, "executionStatus": state, "taskStatus": []}
                self._client.put(f"/pipelines/{quote(pipeline.fqn, safe='')}/status", status)
        work.ledger.runs = work.publication.runs

    @cached_property
    def _pipeline_claims(self) -> dict[str, dict[str, Claim]]:
        return {unit: self._ledgers.get(unit).claims for unit in self._ledgers.units(Side.DLT)}

    def _rivals(self, unit: str, key: str) -> tuple[list[Claim], list[Claim]]:
        claims = self._pipeline_claims if unit.startswith(Side.DLT) else {}
        rivals = sorted((other, own[key]) for other, own in claims.items() if other != unit and key in own)
        return [claim for other, claim in rivals if other < unit], [claim for other, claim in rivals if other > unit]

    def _save(self, unit: str, ledger: Ledger) -> None:
        self._ledgers.put(unit, ledger)
        if unit.startswith(Side.DLT):
            self._pipeline_claims[unit] = ledger.claims


def _column_names(model: Json, record: EntityRecord) -> dict[str, str]:
    """Full names, by those that they have or had, in lower case."""

    def key(path: str) -> str:
        return ".".join([record.end.fqn, fqn(*path.split("\n"))]).lower()

    names = {name.lower(): name for name in _full_names(record.end.fqn, model.get("columns"))}
    return {key(old): names[key(new)] for old, new in record.renames.items() if key(new) in names} | names


def _full_names(parent: str, columns: list[Json] | None) -> list[str]:
    names = []
    for column in columns or ():
        names += [name := f"{parent}.{fqn(column['name'])}", *_full_names(name, column.get("children"))]
    return names
