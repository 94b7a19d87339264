"""Builds, from the store alone, what each project and pipeline should look like in OpenMetadata."""

from fnmatch import fnmatchcase
from functools import cached_property

from hexdlt.catalog.components import is_pinned
from hexdlt.catalog.resolution import Catalog
from hexdlt.engine.assembly import assemble
from hexdlt.exporters.openmetadata.mapper import Options
from hexdlt.exporters.openmetadata.pipeline_mapping import pipeline_publication
from hexdlt.exporters.openmetadata.project_mapping import project_publication
from hexdlt.exporters.openmetadata.wanted import Details, Locator, Publication
from hexdlt.languages.sql.dialects import BY_PLATFORM, DUCKDB, GENERIC, Rules
from hexdlt.model.graph import Fragment, Graph, Kind, project_of
from hexdlt.model.keys import safe_key
from hexdlt.model.names import Connection
from hexdlt.sources.dlt.pipeline import Pipeline
from hexdlt.sources.hex.project import Project
from hexdlt.sources.listing import Entry, Side
from hexdlt.store.documents import Stage, load
from hexdlt.sync.workspace import Workspace


class Publications:
    def __init__(self, workspace: Workspace, locator: Locator) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._settings = workspace.settings.openmetadata
        self._locator = locator

    def of(self, side: Side, entry: Entry) -> Publication:
        settings = self._settings
        parsed, graph = self._store.required(side, entry.key, Stage.PARSED).content, self._graph(side, entry.key)
        details = load(entry.details, Details) if entry.details else None
        if side is Side.DLT:
            options = Options(settings.pipeline_service, settings.mask_literals)
            return pipeline_publication(load(parsed, Pipeline), graph, details or Details(), self._locator, options)
        project = load(parsed, Project)
        details = details or Details(project.description, labels=project.labels)
        if project.is_component or is_pinned(project.id) or not (details.published or settings.include_unpublished):
            return Publication()
        names = (project.id.lower(), (project.title or "").lower())
        excluded = any(fnmatchcase(name, pattern.lower()) for name in names for pattern in settings.exclude_models)
        options = Options(settings.dashboard_service, settings.mask_literals, settings.data_models and not excluded)
        mentioned = {connection.id: connection for connection in project.connections}

        def rules_of(connection_id: str | None) -> Rules:
            connection = self._catalog.connection(mentioned.get(connection_id, Connection(connection_id)))
            return DUCKDB if connection_id is None else BY_PLATFORM.get(connection.platform or "", GENERIC)

        return project_publication(project, graph, details, rules_of, self._locator, options)

    @cached_property
    def _catalog(self) -> Catalog:
        return self._workspace.catalog()

    def _graph(self, side: Side, key: str) -> Graph:
        """With the components that it reads, since lineage runs through their cells."""
        fragments = {key: load(self._store.required(side, key, Stage.EDGES).content, Fragment)}
        pending = [key]
        while pending:
            for node in fragments[pending.pop()].externals:
                owner = safe_key(project_of(node))
                if (
                    node.kind is Kind.CELL
                    and owner not in fragments
                    and (found := self._store.document(side, owner, Stage.EDGES))
                ):
                    fragments[owner] = load(found.content, Fragment)
                    pending.append(owner)
        return assemble(fragments.values())
