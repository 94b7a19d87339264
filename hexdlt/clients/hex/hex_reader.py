"""Lists and reads the projects and components of a live Hex workspace."""

import json
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from urllib.parse import quote

import yaml

from hexdlt.catalog.components import pinned_id
from hexdlt.catalog.lookups import subjects
from hexdlt.clients.hex.connections import Connections, stored_connections
from hexdlt.clients.hex.hex_api import HexClient
from hexdlt.clients.hex.replies import Cell, Project
from hexdlt.clients.http import Pacing
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.wanted import Details
from hexdlt.model.errors import SourceError
from hexdlt.model.keys import safe_key
from hexdlt.secrets.detection import mask_within
from hexdlt.settings import HexSettings, admitted
from hexdlt.sources.hex.export import parse_export, read_export
from hexdlt.sources.hex.project import Export
from hexdlt.sources.hex.text_cells import tags_in
from hexdlt.sources.listing import Entry, Fetched, Listing, ReadError
from hexdlt.store.documents import dump
from hexdlt.store.records import Store

_log = logging.getLogger(__name__)


class HexWorkspace:
    """Reads each project from its export, or from the cells API, which has only drafts, if Hex refuses the export.

    An entry's location is JSON of the project's id and type. It has two versions: its export's, and its draft cells'.
    """

    def __init__(self, settings: HexSettings, store: Store, client: Callable[[HexSettings, Pacing], HexClient]) -> None:
        self._settings = settings
        self._store = store
        self.new_client = partial(client, settings, store.pacer(settings.url or "", settings.requests_per_minute))
        self.client = cache(self.new_client)
        self.connections = Connections(
            self.client, store.snapshots, lambda: [id_ for id_, *_ in subjects(store.questions(), "connection") if id_]
        )

    def list(self) -> Listing:
        projects = {project.id: project for project in self.client().projects() if self._is_wanted(project)}
        pinned = (
            Entry(
                safe_key(pinned_id(id_, version)),
                projects[id_].title,
                json.dumps([id_, "COMPONENT", version]),
                "pinned",
            )
            for id_, version in pins_asked_for(self._store)
            if id_ in projects
        )
        usage = {safe_key(id_): project.analytics.usage() for id_, project in projects.items()}
        return Listing([*map(self._entry, projects.values()), *pinned], usage=usage)

    def read(self, entry: Entry, stored: Export | None) -> Fetched[Export]:
        if stored is not None:
            self._require_connections(stored)
        project_id, project_type, *pin = json.loads(entry.location)
        if pin:
            return self._read_pinned(project_id, pin[0], entry)
        as_export, as_cells = entry.versions
        try:
            fetched = Fetched(
                replace(
                    self._export(project_id, entry, "latest" if as_export.startswith("published") else "draft", stored),
                    version=as_export,
                ),
                as_export,
            )
        except ApiError as refusal:
            if refusal.transient or refusal.status not in (403, 404):
                raise
            if stored is not None and stored.version == as_export:
                # The export that we have is still the current one, and knows more than the cells do.
                return Fetched(stored, as_export)
            content = _as_export(project_id, project_type, entry.title, self.client().cells(project_id))
            fetched = Fetched(replace(read_export(content, entry.title or project_id), from_cells_api=True), as_cells)
        if self.connections.failure is None:
            self.connections.include(parse_export(fetched.raw).connection_ids)
        elif stored is not None:
            self._require_connections(fetched.raw)
        return fetched

    def _read_pinned(self, component_id: str, version: str, entry: Entry) -> Fetched[Export]:
        """Reads one version of a component.

        If Hex refuses, an empty project is stored instead, so that importers fall back on the unpinned component.
        """
        key = pinned_id(component_id, version)
        try:
            export = replace(self._export(component_id, entry, int(version)), id=key)
        except ApiError as refusal:
            if refusal.transient or refusal.status not in (400, 403, 404, 422):
                raise
            export = Export(key, entry.title or key, _as_export(key, "PROJECT", entry.title, ()))
        if self.connections.failure is None:
            self.connections.include(parse_export(export).connection_ids)
        return Fetched(export, entry.version)

    def _is_wanted(self, project: Project) -> bool:
        if project.trashed_at:
            return False
        # A component is wanted wherever it is filed, since the projects that import it need it.
        if project.type == "COMPONENT":
            return True
        traits = {
            "titles": [project.title],
            "categories": [c.name for c in project.categories],
            "statuses": [project.status.name],
        }
        settings = self._settings
        return (settings.archived or not project.archived_at) and admitted(traits, settings.include, settings.exclude)

    def _entry(self, project: Project) -> Entry:
        # A project with no date has to be read every time, which a random version ensures.
        edited = project.last_edited_at or uuid.uuid4().hex
        is_published = self._settings.version == "published" and project.last_published_at
        exported = f"published {project.last_published_at}" if is_published else f"draft {edited}"
        location = json.dumps([project.id, project.type])
        return Entry(
            safe_key(project.id), project.title, location, f"{exported}|cells {edited}", self._details(project)
        )

    def _details(self, project: Project) -> str:
        page = "app" if project.last_published_at else "hex"
        host = (self._settings.url or "").removesuffix("/api/v1")
        return dump(
            Details(
                description=mask_within(project.description or "") or None,
                link=self._workspace_id and f"{host}/{quote(self._workspace_id)}/{page}/{quote(project.id)}",
                owner=project.owner.email or project.creator.email,
                labels=tuple(label.name for label in (project.status, *project.categories) if label.name),
                published=project.last_published_at is not None,
            )
        )

    @cached_property
    def _workspace_id(self) -> str | None:
        """The workspace's id, for links to Hex. Failing to get it only warns: a project can be published unlinked."""
        try:
            # A client sends nothing more after a 401, so this request gets a client of its own.
            self._store.snapshots.put("hex/workspace", self.new_client().workspace_id(), str)
        except ApiError as error:
            _log.warning("Links to Hex may be missing. %s", error)
        known: str | None = self._store.snapshots.get("hex/workspace", str)
        return known

    def _export(self, project_id: str, entry: Entry, version: str | int, stored: Export | None = None) -> Export:
        file = self.client().export(project_id, version)
        name = file.filename or entry.title or project_id
        try:
            return replace(
                read_export(file.content.lstrip("\ufeff").replace("\r\n", "\n"), name, stored), id=project_id
            )
        except SourceError as error:
            raise ReadError.of(error.finding(name)) from None

    def _require_connections(self, export: Export) -> None:
        """Raises `ReadError` if the project needs connections that Hex did not give and the settings do not list.

        Traced without its connections' defaults, the project would lose lineage that is already stored.
        """
        if self.connections.failure is None:
            return
        project = parse_export(export)
        names = {c.id: c.name for c in (*project.connections, *stored_connections(self._store.snapshots))}
        configured = self._settings.connections
        if not all(id_ in configured or names.get(id_) in configured for id_ in project.connection_ids):
            raise ReadError(
                f"Left as stored, since Hex's connections cannot be read. {self.connections.failure} "
                "To do without them, list this project's under hex.connections."
            )


def pins_asked_for(store: Store) -> Sequence[tuple[str, str]]:
    """Returns the id and version of each imported component whose version is a number, and so can be exported."""
    asked = (id_.rpartition("@") for (id_,) in subjects(store.questions(), "component"))
    return sorted((id_, version) for id_, _, version in asked if id_ and version.isascii() and version.isdigit())


def _as_export(project_id: str, project_type: str, title: str, cells: Sequence[Cell]) -> str:
    """Writes cells from the cells API as the YAML of an export, so that one parser serves both."""
    written = []
    for cell in cells:
        sql, code = cell.contents.sql_cell, cell.contents.code_cell
        config: dict[str, object] = {"source": code.source} if code else {}
        if cell.contents.markdown_cell:
            config = {"source": tags_in(cell.contents.markdown_cell.source)}
        if sql:
            config = {
                "source": sql.source,
                "dataConnectionId": cell.data_connection_id,
                "resultVariableName": sql.output_dataframe,
            }
        written.append(
            {"cellType": cell.cell_type, "cellId": cell.static_id or cell.id, "cellLabel": cell.label, "config": config}
        )
    meta = {"projectId": project_id, "title": title, "hexType": project_type}
    return yaml.safe_dump({"schemaVersion": 3, "meta": meta, "cells": written}, sort_keys=False, default_style='"')
