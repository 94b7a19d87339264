"""Reads scripts from the folders that the settings name, and jobs from wherever pipelines are read."""

from pathlib import Path
from typing import Any

from hexdlt.clients.connector import Connector, Context
from hexdlt.clients.folders.walking import Folders
from hexdlt.settings import Settings
from hexdlt.sources.listing import Reader


class ScriptConnector(Connector):
    def place(self, settings: Settings) -> str | None:
        databricks = settings.databricks
        jobs = [databricks.host or databricks.folder] if databricks.jobs else []
        return ", ".join(str(one) for one in (*(entry.folder for entry in settings.scripts), *jobs) if one) or None

    def folders(self, settings: Settings) -> list[Path]:
        return [settings.path(entry.folder) for entry in settings.scripts]

    def reader(self, context: Context) -> Reader[Any]:
        from hexdlt.clients.scripts.script_folder import ScriptFolder, ScriptRoots
        from hexdlt.clients.scripts.workspace_jobs import WorkspaceJobs

        settings, databricks = context.settings, context.settings.databricks
        pipelines = [settings.path(databricks.folder)] if databricks.folder else []
        exports = [settings.path(settings.hex.folder)] if settings.hex.folder else []
        roots = ScriptRoots(self.folders(settings), pipelines if databricks.jobs else [], pipelines, exports)
        on_disk = ScriptFolder(Folders([*roots.scripts, *roots.jobs], settings.base), settings, roots)
        if context.databricks and databricks.jobs:
            return WorkspaceJobs(context.databricks, settings, context.store, on_disk)
        return on_disk

    def path_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        from hexdlt.clients.scripts.script_folder import ScriptFolder, ScriptRoots

        return ScriptFolder(folders, settings, ScriptRoots(folders.roots, pipelines=folders.roots, hex=folders.roots))

    def bundle_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        from hexdlt.clients.scripts.script_folder import ScriptFolder, ScriptRoots

        return ScriptFolder(folders, settings, ScriptRoots([], jobs=folders.roots))
