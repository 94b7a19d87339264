"""Builds, from the store alone, what each project and pipeline should look like in OpenMetadata."""

from functools import cache

from hexdlt.engine.assembly import assemble
from hexdlt.exporters.openmetadata.wanted import Details, Locator, Publication
from hexdlt.model.graph import Graph, Kind, project_of
from hexdlt.model.keys import safe_key
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.listing import Entry
from hexdlt.store.documents import Stage, load
from hexdlt.store.fragments import load_fragment
from hexdlt.sync.openmetadata.targets import TARGETS, Server
from hexdlt.sync.workspace import Workspace


class Publications:
    def __init__(self, workspace: Workspace, locator: Locator) -> None:
        self._store = workspace.store
        self._server = Server(workspace.settings.openmetadata, locator, cache(workspace.catalog))

    def of(self, kind: SourceKind, entry: Entry) -> Publication:
        if kind not in TARGETS:
            return Publication()
        source = self._store.parsed(kind, entry.key, self._store.required(kind, entry.key, Stage.PARSED).content)
        details = load(entry.details, Details) if entry.details else None
        return TARGETS[kind].publication(source, self._graph(kind, entry.key), details, self._server)

    def _graph(self, kind: SourceKind, key: str) -> Graph:
        """Assembles a source's graph with the components that it reads, since lineage runs through their cells."""
        fragments = {key: load_fragment(self._store.required(kind, key, Stage.EDGES).content)}
        pending = [key]
        while pending:
            for node in fragments[pending.pop()].externals:
                owner = safe_key(project_of(node))
                if (
                    node.kind is Kind.CELL
                    and owner not in fragments
                    and (found := self._store.document(kind, owner, Stage.EDGES))
                ):
                    fragments[owner] = load_fragment(found.content)
                    pending.append(owner)
        return assemble(fragments.values())
