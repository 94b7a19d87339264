"""The I/O manager, which hands a team's own assets what a stage holds in the store."""

import json
from typing import Any

import dagster as dg

from hexdlt.engine.assembly import assemble
from hexdlt.exporters.graph_document import graph_document
from hexdlt.settings import Settings
from hexdlt.sources.registry import KINDS
from hexdlt.store.documents import Stage
from hexdlt.store.fragments import load_fragment
from hexdlt.store.records import open_store


class StageLoader(dg.IOManager):
    """Loads a stage as a dict by partition key. A partition for which nothing is stored has None."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """Does nothing, since the step has stored each partition's result by the time that it yields an output."""

    def load_input(self, context: dg.InputContext) -> dict[str, Any]:
        *_, kind_name, stage = context.asset_key.path
        kind = next(kind for kind in KINDS if kind.name == kind_name)
        with open_store(self._settings) as store:
            keys = context.asset_partition_keys if context.has_asset_partitions else list(store.entries(kind))
            contents = store.contents(stage, {f"{kind}/{key}" for key in keys})
            loaded = {source_id: _value(Stage(stage), content) for source_id, content in contents}
        return {key: loaded.get(f"{kind}/{key}") for key in sorted(keys)}


def _value(stage: Stage, content: str) -> Any:
    return graph_document(assemble([load_fragment(content)])) if stage is Stage.EDGES else json.loads(content)
