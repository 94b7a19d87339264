"""Keeps the lineage that the server answers from as current as the files, the settings and the store."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from warnings import catch_warnings

from hexdlt import Lineage
from hexdlt.settings import DEFAULT_FILE, Settings, find_settings
from hexdlt_cli.mcp_server.scope import Scope, files_under
from hexdlt_cli.mcp_server.snapshot import Snapshot


class _Traced(NamedTuple):
    lineage: Lineage
    settings: Settings
    snapshot: Snapshot


class Served:
    """The files under `paths`, or without any, the store. The scope is then the folder of the settings."""

    def __init__(self, paths: Sequence[Path], config: Path | None) -> None:
        self._config = config
        self.paths = [path.resolve() for path in paths]
        base = self.settings().base
        self.scope = Scope(self.paths or [base], base)
        self._traced: _Traced | None = None

    def settings(self) -> Settings:
        return find_settings(self._config, required=not self.paths)

    def settings_files(self, settings: Settings) -> set[Path]:
        """Returns the settings file and the catalog file."""
        catalog = [settings.path(settings.catalog.file)] if settings.catalog.file else []
        return {(self._config or DEFAULT_FILE).resolve(), *catalog}

    def lineage(self) -> Lineage:
        """Returns the lineage as it is now. Files are traced again only if one of them or the settings changed."""
        settings = self.settings()
        if not self.paths:
            # The warnings go into each answer instead.
            with catch_warnings(action="ignore", category=UserWarning):
                return Lineage.from_store(settings)
        files = self._files(settings)
        if not (self._traced and self._traced.settings == settings and self._traced.snapshot.matches(files)):
            # The old graph is let go first. The snapshot precedes the tracing, so an edit during it is not missed.
            self._traced, snapshot = None, Snapshot(files)
            self._traced = _Traced(Lineage.from_paths(*self.paths, config=settings), settings, snapshot)
        return self._traced.lineage

    def _files(self, settings: Settings) -> set[Path]:
        # A file that is named alone may import the modules beside it.
        folders = {root.parent if root.is_file() else root for root in self.scope.roots}
        state = settings.path(settings.state)
        inside = {file for folder in folders for file in files_under(folder)}
        if not any(folder.is_relative_to(state) for folder in folders):
            inside = {file for file in inside if not file.is_relative_to(state)}
        return inside | self.scope.files_above() | self.settings_files(settings)
