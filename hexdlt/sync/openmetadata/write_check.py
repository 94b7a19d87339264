"""`doctor --write`: publishes, edits and retires samples with the real publisher, and reads each step back."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import partial
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from hexdlt.clients.openmetadata.openmetadata_api import COLLECTIONS, OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.column_lineage import pairs_in
from hexdlt.exporters.openmetadata.curation import by_path, erased, parts_of
from hexdlt.exporters.openmetadata.entity_plan import set_field
from hexdlt.exporters.openmetadata.ledger import Curation
from hexdlt.exporters.openmetadata.samples import CELL, TABLE_COLUMNS, sample_pipeline, sample_project, without_model
from hexdlt.exporters.openmetadata.wanted import DASHBOARD, PIPELINE, Edge, End, Entity, Json, Publication
from hexdlt.model.errors import HexdltError
from hexdlt.settings import OpenMetadataSettings
from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.kind import SourceKind
from hexdlt.store.database import Database
from hexdlt.store.records import Store
from hexdlt.sync.checks import Check
from hexdlt.sync.openmetadata.ledgers import Ledgers
from hexdlt.sync.openmetadata.prerequisites import Prerequisites
from hexdlt.sync.openmetadata.publisher import Published, Publisher
from hexdlt.sync.openmetadata.scratch import Scratch

Report = Callable[[Check], None]


def check_writes(settings: OpenMetadataSettings, source_kinds: Collection[SourceKind], report: Report) -> None:
    """Tries each kind of write that a sync makes, on samples, and then removes the samples.

    It uses a temporary store, so it cannot mistake anything that is really published for its own work.

    Args:
        settings: They name the server.
        source_kinds: The source kinds to publish samples for.
        report: Is called with each check as soon as it is done.
    """
    scratch = Scratch(settings)
    report(Check("Write: scratch names", f"all that is made has {scratch.name} in its name", True))
    try:
        with (
            TemporaryDirectory() as folder,
            closing(Database(sa.URL.create("sqlite", database=f"{folder}/store.db"))) as database,
        ):
            _WriteCheck(settings, scratch, Ledgers(Store(database).snapshots), report).run(source_kinds)
    finally:
        left = list(scratch.remove_all())
        for one in left:
            report(Check("Write: clean up", f"Delete by hand, if it is there: {one}", False))
        if not left:
            report(Check("Write: clean up", "all that was made is gone", True))


class _WriteCheck:
    def __init__(self, settings: OpenMetadataSettings, scratch: Scratch, ledgers: Ledgers, report: Report) -> None:
        self._settings = settings.model_copy(update={"soft_delete": True, "lineage_only": False})
        self._scratch, self._ledgers, self._report = scratch, ledgers, report
        self._client = OpenMetadataClient(settings)
        self._prerequisites = Prerequisites(self._client, settings.fallback_model_type)
        self._services = {DASHBOARD: settings.dashboard_service, PIPELINE: settings.pipeline_service}
        self._tables: list[End] = []
        self._tags: list[Json] = []
        self._curation: Curation = {}
        self._their_edge: Edge | None = None

    def run(self, source_kinds: Collection[SourceKind]) -> None:
        kinds = [kind for source_kind, kind in ((HEX, DASHBOARD), (DLT, PIPELINE)) if source_kind in source_kinds]
        for kind in kinds:
            instead = f"The samples go in {self._services[kind]}, which must exist."
            if not (
                self._step(f"create a {kind} service", partial(self._create_service, kind), instead)
                # Deleting is tried first, so that a token which may not delete leaves as little behind as possible.
                and self._step(f"create and delete a {kind}", partial(self._create_and_delete, kind))
            ):
                return
        if not self._step("create tables", self._create_tables, "hexdlt never needs to. Edges of tables go untried."):
            return
        for kind in kinds:
            all(self._project_steps() if kind == DASHBOARD else self._pipeline_steps())

    def _project_steps(self) -> Iterator[bool]:
        project = partial(sample_project, self._services[DASHBOARD], self._scratch.name, next(iter(self._tables), None))
        first = project({"amount": "INT", "tax": "INT"}, "First")
        edited, relabelled = (project({"AMOUNT": "BIGINT"}, label) for label in ("First", "Second"))
        publish, has_model = partial(self._publish, HEX), self._settings.data_models
        if not has_model:
            first, edited = without_model(first), without_model(edited)
        yield self._step("create a tag", self._create_tag, "Hex's statuses and categories need tags that exist.")
        yield self._step("publish a project", partial(publish, first))
        yield not has_model or self._step("curate it", partial(self._curate, first))
        yield self._step("recase, retype and drop columns", partial(publish, edited))
        yield self._step("publish it unchanged", partial(self._republish, HEX, edited))
        yield self._step("retire it", partial(self._retire, HEX, edited))
        yield self._step("bring it back", partial(publish, edited))
        yield not has_model or self._step(
            "change a label", partial(self._relabel, relabelled), "Cells keep their first labels."
        )

    def _pipeline_steps(self) -> Iterator[bool]:
        pipeline = sample_pipeline(self._services[PIPELINE], self._scratch.name, self._tables, int(time.time()) * 1000)
        self._curation, self._their_edge = {}, None
        yield self._step("publish a pipeline and a run", partial(self._publish, DLT, pipeline))
        yield self._step("publish it unchanged", partial(self._republish, DLT, pipeline))
        yield self._step("retire it", partial(self._retire, DLT, pipeline))

    def _step(self, title: str, action: Callable[[], str], instead: str = "") -> bool:
        """Runs and reports one step, and returns whether to go on.

        A step with an `instead` is optional if the token is refused, and `instead` says what the refusal costs.
        """
        try:
            check = Check(f"Write: {title}", action(), True)
        except HexdltError as error:
            is_denied = isinstance(error, ApiError) and error.status == 403
            detail = f"The token may not. {instead} {error}" if is_denied else str(error)
            check = Check(f"Write: {title}", " ".join(detail.split()), False, required=not (is_denied and instead))
        self._report(check)
        return check.passed or not check.required

    def _create_service(self, kind: str) -> str:
        name = self._scratch.name
        self._scratch.expect(f"/services/{kind}Services", name)
        self._prerequisites.service_id(Entity(kind, name, name, name), lambda _: True)
        self._services[kind] = name
        return "allowed"

    def _create_and_delete(self, kind: str) -> str:
        probe = Entity(kind, self._services[kind], f"{self._scratch.name}_probe", "")
        self._scratch.expect(COLLECTIONS[kind], probe.end.fqn)
        self._client.put(COLLECTIONS[kind], {"name": probe.name, "service": probe.service})
        self._scratch.remove(COLLECTIONS[kind], probe.end.fqn)
        return "allowed"

    def _create_tables(self) -> str:
        self._tables = self._scratch.create_tables(self._client, ["orders", "totals"], TABLE_COLUMNS)
        return "allowed"

    def _create_tag(self) -> str:
        self._tags = [self._scratch.create_tag(self._client)]
        return "allowed"

    def _send(self, source_kind: SourceKind, publication: Publication) -> Published:
        self._scratch.expect_all(publication)
        publisher = Publisher(self._client, self._settings, self._ledgers, dry_run=False)
        return publisher.publish(f"{source_kind}/{self._scratch.name}", publication)

    def _publish(self, source_kind: SourceKind, publication: Publication) -> str:
        _require_none([*self._send(source_kind, publication).notes, *self._differences(publication)])
        return "it reads back as meant" + (", with what was curated" if self._curation else "")

    def _republish(self, source_kind: SourceKind, publication: Publication) -> str:
        self._ledgers.expire(source_kind)
        _require_none([f"It had to {change}." for change in self._send(source_kind, publication).changes])
        return "nothing is written"

    def _retire(self, source_kind: SourceKind, publication: Publication) -> str:
        problems = self._send(source_kind, Publication()).notes
        for entity in publication.entities:
            if not self._stored(entity.end).get("deleted"):
                problems.append(f"The {entity.kind} {entity.end.fqn} is not soft-deleted.")
        for edge in publication.edges.values():
            if edge.pairs & pairs_in(self._details(edge).get("columnsLineage")):
                problems.append(f"The edge {edge.key} still has its mappings.")
        _require_none(problems)
        return "it is soft-deleted, and its mappings are gone"

    def _relabel(self, publication: Publication) -> str:
        notes, model = self._send(HEX, publication).notes, publication.entities[0]
        if by_path(self._stored(model.end))[CELL].get("displayName") != model.columns[0]["displayName"]:
            raise ApiError(" ".join(notes), 403)
        return "allowed"

    def _curate(self, publication: Publication) -> str:
        """Describes and tags a column, and maps another to it, as a person would."""
        model = self._stored(publication.entities[0].end)
        column = next(part for part in parts_of(model) if part.fields["name"] == "amount")
        said = {"description": "Checked by a person.", "tags": self._tags}
        operations = [set_field(f"{column.pointer[1:]}/{key}", value) for key, value in said.items()]
        self._client.patch(self._with_id(publication.entities[0].end), operations)
        self._curation = {column.path: said}
        for edge in (edge for edge in publication.edges.values() if edge.source in self._tables):
            pair, details = (f"{edge.source.fqn}.note", column.fields["fullyQualifiedName"]), self._details(edge)
            details["columnsLineage"].append({"fromColumns": [pair[0]], "toColumn": pair[1]})
            self._client.put_edge(edge.source, self._with_id(edge.target), details)
            self._their_edge = Edge(edge.source, edge.target, {"": [pair]})
        _require_none(list(self._differences(publication)))
        return "it reads back as meant"

    def _differences(self, publication: Publication) -> Iterator[str]:
        """Yields how the server differs from a publication, by a comparison that is independent of the publisher's."""
        for entity in publication.entities:
            stored, name = self._stored(entity.end), entity.end.fqn
            wanted = _outline({"columns": entity.columns, "tasks": entity.tasks}, [entity.model or "", *entity.charts])
            links = [link["fullyQualifiedName"] for key in ("dataModels", "charts") for link in stored.get(key) or ()]
            if stored.get("deleted") or _outline(stored, links) != wanted:
                yield f"The {entity.kind} {name} does not read back as it was sent."
            yield from (f"The {loss.describe(name)} is lost." for loss in erased(self._curation, stored))
        for edge in filter(None, (*publication.edges.values(), self._their_edge)):
            details = self._details(edge)
            held = {" -> ".join(pair).lower() for pair in pairs_in(details.get("columnsLineage"))}
            yield from (
                f"The mapping {one} is missing." for one in map(" -> ".join, edge.pairs) if one.lower() not in held
            )
            if (edge.sql or "") not in (details.get("sqlQuery") or ""):
                yield f"The edge {edge.key} lacks its SQL."

    def _stored(self, end: End) -> Json:
        if (stored := self._client.entity(end)) is None:
            raise HexdltError(f"The {end.kind} {end.fqn} is not there.")
        return stored

    def _with_id(self, end: End) -> End:
        return end if end.id else end._replace(id=self._stored(end)["id"])

    def _details(self, edge: Edge) -> Json:
        return self._client.edge(self._with_id(edge.source), self._with_id(edge.target)) or {}


def _outline(entity: Json, links: list[str]) -> tuple[object, ...]:
    return [(part.fields["name"], part.fields.get("dataType")) for part in parts_of(entity)], {*links} - {""}


def _require_none(problems: list[str]) -> None:
    if problems:
        raise HexdltError(" ".join(problems))
