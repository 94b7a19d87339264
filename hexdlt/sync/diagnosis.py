"""Runs `doctor`: tests each credential and permission with a small request, and finds what connections lack."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from hexdlt.clients.catalog_loading import build_catalog
from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.databricks.databricks_api import DatabricksClient
from hexdlt.clients.databricks.databricks_reader import DatabricksWorkspace
from hexdlt.clients.databricks.unity_tags import read_tags
from hexdlt.clients.folders.hex_folder import HexFolder
from hexdlt.clients.hex.connections import stored_connections
from hexdlt.clients.hex.hex_reader import HexWorkspace
from hexdlt.clients.hex.history.history_snapshots import History, read_history
from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.clients.scripts.workspace_jobs import WorkspaceJobs
from hexdlt.exporters.openmetadata.marks import written_by_another
from hexdlt.exporters.openmetadata.wanted import PIPELINE, Json
from hexdlt.model.display import plural
from hexdlt.model.errors import HexdltError
from hexdlt.model.names import DATABRICKS, Connection
from hexdlt.settings import HistorySettings
from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.sources.hex.export import parse_export
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Entry, Reader, ReadError
from hexdlt.store.column_tags import NEEDS_WAREHOUSE, OPENMETADATA, UNITY_CATALOG, lacks_warehouse, tag_catalogs
from hexdlt.sync.checks import Check
from hexdlt.sync.openmetadata.entities import rival_advice
from hexdlt.sync.openmetadata.suggesting import is_exclusive
from hexdlt.sync.openmetadata.targets import TARGETS
from hexdlt.sync.workspace import Workspace

T = TypeVar("T")

_JOBS_TRIED = 10
_WITHOUT_TAGS = "`hexdlt sensitive` goes without its tags."


class Gap(NamedTuple):
    connection: Connection
    missing: list[str]


class Diagnosis:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._connections: dict[str | None, Connection] = {}
        self.checks: list[Check] = []
        self.reaches_openmetadata = False

    def run(self) -> None:
        workspace = self._workspace
        settings = workspace.settings
        if settings.catalog.file:
            self._try("Catalog file", lambda: workspace.listed_tables, lambda tables: plural(len(tables), "table"))
        for kind, reader in reversed(workspace.readers.items()):
            self._reader(kind, reader)
        if workspace.databricks:
            self._unity_tags(workspace.databricks)
        if workspace.openmetadata:
            self._openmetadata(workspace.openmetadata)
        for history in settings.hex.history:
            title = f"Query history ({history.file or history.connection or history.url_variable or 'url'})"
            read = partial(self._history, history)
            if self._try(title, read, lambda found: f"queries of {plural(len(found), 'project')}") == {}:
                advice = (
                    f"It shows no query from Hex in {plural(history.days, 'day')}. May this user see others' queries?"
                )
                self.checks[-1] = Check(title, advice, False, required=False)
        keys = {key for connection in self._connections.values() for key in (connection.id, connection.name)}
        for key in sorted(settings.hex.connections.keys() - keys) if keys else ():
            self.checks.append(
                Check("hex.connections", f"No connection has the name or id {key}.", False, required=False)
            )

    def gaps(self) -> Iterator[Gap]:
        """The connections that lack a type, a default database or schema, or a service."""
        catalog = build_catalog(
            self._workspace.settings, [], reported_connections=stored_connections(self._workspace.store.snapshots)
        )
        for connection in sorted(map(catalog.connection, self._connections.values()), key=lambda c: c.name or ""):
            namespace = connection.namespace
            lakehouse = self._workspace.settings.databricks.service if connection.platform == DATABRICKS else None
            known = {
                "type": connection.type,
                "service": connection.service or lakehouse,
                "database": namespace.database or connection.platform in ("mysql", "clickhouse"),
                "schema": namespace.schema,
            }
            if missing := [key for key, value in known.items() if not value]:
                yield Gap(connection, missing)

    def _try(
        self,
        title: str,
        action: Callable[[], T],
        describe: Callable[[T], str],
        fallback: str = "",
        refusals: tuple[int, ...] = (403, 404),
    ) -> T | None:
        """Runs `action`, records a check of how it went, and returns its result, or None if it failed.

        `fallback` says what hexdlt does instead if the status is among `refusals`. Such a refusal is then not fatal.
        """
        try:
            result = action()
        except HexdltError as error:
            refused = bool(fallback) and isinstance(error, ApiError) and error.status in refusals
            self.checks.append(Check(title, f"{error} {fallback if refused else ''}".strip(), False, not refused))
            return None
        self.checks.append(Check(title, describe(result), True))
        return result

    def _reader(self, kind: SourceKind, reader: Reader[Any]) -> None:
        """Checks one source kind's reader: each permission for a service, and for a folder that it can be listed."""
        if isinstance(reader, HexWorkspace):
            self._hex(reader)
        elif isinstance(reader, HexFolder):
            self._hex_folder()
        elif isinstance(reader, DatabricksWorkspace) and self._workspace.databricks:
            self._databricks(self._workspace.databricks)
        elif isinstance(reader, WorkspaceJobs):
            self._jobs(kind, reader)
        elif CONNECTORS[kind].follows_others:
            # The catalogs have checks of their own.
            if entries := self._workspace.store.entries(kind):
                self.checks.append(Check(kind.heading, f"{len(entries):,} stored", True))
        else:
            self._listed(kind, "Pipeline folder" if kind is DLT else kind.heading)

    def _history(self, history: HistorySettings) -> History:
        workspace = self._workspace
        return read_history(history, workspace.settings, workspace.catalog(), workspace.store.snapshots)

    def _listed(self, kind: SourceKind, title: str, reader: Reader[Any] | None = None) -> list[Entry]:
        reader = reader or self._workspace.readers[kind]
        listing = self._try(title, reader.list, lambda found: plural(len(found.entries), kind.noun))
        for problem in listing.problems if listing else ():
            self.checks.append(Check(title, f"{problem.finding.place}: {problem.finding.message}", False))
        return listing.entries if listing else []

    def _hex_folder(self) -> None:
        for entry in self._listed(HEX, "Hex folder"):
            try:
                project = parse_export(self._workspace.readers[HEX].read(entry, None).raw)
            except ReadError as error:
                self.checks.append(Check("Hex folder", str(error), False))
                continue
            for connection_id in project.connection_ids:
                self._connections.setdefault(connection_id, Connection(connection_id))
            self._connections.update((connection.id, connection) for connection in project.connections)

    def _hex(self, source: HexWorkspace) -> None:
        projects = self._try(
            "Hex: list projects", lambda: source.client().projects(first_page_only=True), lambda _: "allowed"
        )
        if projects is None:
            return
        for project in projects[:1]:
            client = source.client()
            fallback = "The cells API is used instead, which has drafts only."
            exported = self._try(
                "Hex: export", partial(client.export, project.id, "draft"), lambda _: "allowed", fallback
            )
            unused = "It is needed only where an export is refused." if exported else ""
            self._try("Hex: read cells", partial(client.cells, project.id), lambda _: "allowed", unused)

        fallback = "Without the Users scope, nothing links to Hex."
        self._try("Hex: workspace", source.new_client().workspace_id, str, fallback, refusals=(401, 403, 404))

        def connections() -> list[Connection]:
            if source.connections.failure:
                raise source.connections.failure
            return stored_connections(self._workspace.store.snapshots)

        fallback = "List every connection under hex.connections, or changed projects stay as stored."
        found = self._try("Hex: data connections", connections, lambda all_: plural(len(all_), "connection"), fallback)
        self._connections = {
            connection.id: connection for connection in found or stored_connections(self._workspace.store.snapshots)
        }

    def _openmetadata(self, client: OpenMetadataClient) -> None:
        def describe(user: Json | None) -> str:
            return f"{(user or {}).get('name')}, {'a bot' if (user or {}).get('isBot') else 'a person'}"

        version = partial(client.get, "/system/version")
        self._try("OpenMetadata: version", version, lambda reply: str((reply or {}).get("version", "not known")))
        if self._try("OpenMetadata: token", partial(client.get, "/users/loggedInUser"), describe) is None:
            return
        self.reaches_openmetadata = True
        self._try(
            "OpenMetadata: list schemas", lambda: next(client.listed("/databaseSchemas"), None), lambda _: "allowed"
        )
        if OPENMETADATA in tag_catalogs(self._workspace.settings):
            one_table = partial(client.get, "/tables", fields="columns,tags", limit=1)
            self._try("OpenMetadata: read tags", one_table, lambda _: "allowed", _WITHOUT_TAGS)
        settings = self._workspace.settings.openmetadata
        if tag := settings.suggest_tag:
            self._try(f"OpenMetadata: tag {tag}", partial(is_exclusive, client, tag), lambda _: "it exists")
        for target in filter(None, map(TARGETS.get, self._workspace.readers)):
            entity_kind, service = target.entity_kinds[0], target.service(settings)
            title = f"OpenMetadata: service {service}"
            rival = self._try(
                title,
                partial(self._has_rival, client, entity_kind, service),
                lambda _: "no other connector writes to it",
            )
            if rival and not (entity_kind == PIPELINE and settings.lineage_only):
                self.checks[-1] = Check(title, rival_advice(entity_kind, service), False, required=False)

    def _unity_tags(self, client: DatabricksClient) -> None:
        settings, title = self._workspace.settings, "Unity Catalog: read tags"
        if lacks_warehouse(settings):
            self.checks.append(Check(title, NEEDS_WAREHOUSE, False, required=False))
        elif UNITY_CATALOG in tag_catalogs(settings):
            try:
                tags = read_tags(client, settings.databricks)
            except ReadError as error:
                self.checks.append(Check(title, f"{error} {_WITHOUT_TAGS}", False, required=False))
                return
            personal = sum(tag.matches(settings.sensitive.tags) for tag in tags)
            self.checks.append(Check(title, f"{len(tags):,} on columns, {personal:,} of them for personal data", True))

    def _has_rival(self, client: OpenMetadataClient, entity_kind: str, service: str) -> bool:
        return any(written_by_another(one) for _, one in client.in_service(service, [entity_kind]))

    def _jobs(self, kind: SourceKind, source: WorkspaceJobs) -> None:
        if self._workspace.settings.scripts:
            self._listed(kind, kind.heading, source.on_disk)
        title = "Databricks: list jobs"
        jobs = self._try(title, lambda: list(source.jobs()), lambda found: plural(len(found), "job"))
        if jobs == []:
            # A job that the credentials may not view is left out of the listing, with no error.
            advice = "It shows no job that runs code. Grant CAN VIEW on them, and check databricks.include and exclude."
            self.checks[-1] = Check(title, advice, False, required=False)
        for job in islice(jobs or (), _JOBS_TRIED):
            title = f"Databricks: read job {job.title}"
            fetched = self._try(title, partial(source.read, job, None), lambda one: plural(len(one.raw.files), "file"))
            if fetched and fetched.shortfall:
                self.checks[-1] = Check(title, fetched.shortfall, False)
            # A job that runs only wheels or files in Git does not show that the workspace's files may be read.
            if fetched is None or fetched.raw.tasks:
                break

    def _databricks(self, client: DatabricksClient) -> None:
        source = self._workspace.readers[DLT]
        entries = self._listed(DLT, "Databricks: list pipelines")
        # Try up to ten pipelines whose spec or folders could not be read, then one that has files to export.
        for entry in [entry for entry in entries if not entry.version][:10]:
            self._try(f"Databricks: read {entry.title}", partial(source.read, entry, None), str)
        for entry in [entry for entry in entries if entry.version][:1]:
            title = f"Databricks: read {entry.title}"
            fetched = self._try(
                title, partial(source.read, entry, None), lambda one: plural(len(one.raw.files), "file")
            )
            if fetched and fetched.shortfall:
                self.checks[-1] = Check(title, fetched.shortfall, False)
            spec = fetched.raw.spec if fetched else None
            if self._workspace.unity and spec and spec.schema and spec.catalog != "hive_metastore":
                self._try(
                    f"Unity Catalog: list {spec.catalog}.{spec.schema}",
                    partial(client.tables, spec.catalog, spec.schema),
                    lambda tables: plural(len(tables), "table"),
                    "Its tables' columns are known only where source or the catalog file gives them.",
                )
