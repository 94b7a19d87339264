"""Reads DLT pipelines from a Databricks workspace, or from a folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexdlt.clients.connector import Connector, Context
from hexdlt.clients.folders.pipeline_folder import PipelineFolder
from hexdlt.clients.folders.walking import Folders
from hexdlt.settings import Settings
from hexdlt.sources.code import SourceFile
from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.sources.dlt.grouping import LOOSE_KEY
from hexdlt.sources.dlt.pipeline import Pipeline, PipelineSource
from hexdlt.sources.kind import Source
from hexdlt.sources.listing import Reader

if TYPE_CHECKING:
    from hexdlt.store.records import Store


class DltConnector(Connector):
    def place(self, settings: Settings) -> Path | str | None:
        return settings.databricks.host or settings.databricks.folder

    def reader(self, context: Context) -> Reader[Any]:
        from hexdlt.clients.databricks.databricks_reader import DatabricksWorkspace
        from hexdlt.clients.databricks.updates import RunReader

        settings = context.settings
        if context.databricks is None:
            folder = settings.path(settings.databricks.folder or Path())
            return PipelineFolder(context.folders, [folder], settings, partial(_loose_pipelines, context.store))
        shows_runs = bool(settings.openmetadata.url) and not settings.openmetadata.lineage_only
        runs = RunReader(context.databricks, context.store, reads_log=shows_runs)
        return DatabricksWorkspace(settings.databricks, context.databricks, runs, partial(_stored, context.store))

    def path_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        return PipelineFolder(folders, folders.roots, settings)

    def later_reader(self, folders: Folders, settings: Settings, earlier: Sequence[Source]) -> Reader[Any]:
        loose = {
            one.spec.key: PipelineSource(one.spec, tuple(SourceFile(cell.file, "") for cell in one.statements))
            for one in earlier
            if isinstance(one, Pipeline) and one.spec.file is None
        }
        return PipelineFolder(folders, folders.roots, settings, lambda: loose, keeps_groups=True)

    def bundle_reader(self, folders: Folders, settings: Settings) -> Reader[Any]:
        return PipelineFolder(folders, folders.roots, settings, reads_loose_files=False)


def _stored(store: "Store", key: str) -> PipelineSource | None:
    from hexdlt.store.documents import Stage, load

    document = store.document(DLT, key, Stage.RAW)
    return document and load(document.content, PipelineSource)


def _loose_pipelines(store: "Store") -> dict[str, PipelineSource]:
    sources = {key: _stored(store, key) for key in store.entries(DLT) if key.startswith(LOOSE_KEY)}
    return {key: source for key, source in sources.items() if source and source.spec.file is None}
