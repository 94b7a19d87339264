"""The assets of a source kind, one for each stage. They share one step, which takes a whole batch of partitions."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import dagster as dg
from pydantic import Field

from hexdlt.model.display import plural
from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import Stage
from hexdlt.sync.batch import Batch
from hexdlt.sync.outcomes import Failed, Outcome
from hexdlt_assets.events import event_for
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import PartitionedSync

BATCH_SIZE = 200
MAX_SINGLE_RETRIES = 10
"""How many failed keys are run again singly. Only a run of its own turns a partition red, and runs are costly."""

_DESCRIPTIONS = {
    Stage.RAW: "What the source gave for one {noun}, with secrets removed.",
    Stage.PARSED: "The cells and statements of one {noun}, in order, as text.",
    Stage.TABLES: "The table behind each name that one {noun} reads, or why there is none.",
    Stage.MODELS: "The output columns and types of everything that one {noun} makes.",
    Stage.EDGES: "The table and column edges of one {noun}, and its findings.",
    Stage.PUBLISHED: "The entities and edges of one {noun} in OpenMetadata.",
}


class BatchConfig(dg.Config):
    keys: list[str] = Field(default=[], description="The partitions to run, in a run that has none of its own.")
    reread: bool = Field(default=True, description="Read from the source even what has not changed.")


def batch_config(names: Names, kind: SourceKind, keys: Sequence[str] = ()) -> dict[str, Any]:
    """Returns the run config for a batch of keys that are due. Such a run reads only the sources that have changed."""
    return {"ops": {names.step(kind): {"config": {"keys": list(keys), "reread": False}}}}


def stage_assets(
    workspace: dg.ResourceDefinition,
    kind: SourceKind,
    present: Sequence[Stage],
    names: Names,
    observe: Callable[[Outcome], None],
) -> dg.AssetsDefinition:
    """Defines a source kind's assets: one for each stage in `present`, with a partition for each source."""
    specs = [
        dg.AssetSpec(
            names.asset(kind, stage),
            deps=[names.asset(kind, before)] if before else [],
            description=_DESCRIPTIONS[stage].format(noun=kind.noun),
            group_name=names.of(kind.name),
            skippable=True,
        )
        for before, stage in pairwise([None, *present])
        if stage
    ]
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):

        @dg.multi_asset(
            name=names.step(kind),
            specs=specs,
            can_subset=True,
            resource_defs={names.workspace: workspace},
            partitions_def=dg.DynamicPartitionsDefinition(name=names.partitions(kind)),
            backfill_policy=dg.BackfillPolicy.multi_run(BATCH_SIZE),
        )
        def stages(
            context: dg.AssetExecutionContext, config: BatchConfig
        ) -> Iterator[dg.AssetMaterialization | dg.AssetObservation]:
            selected = [stage for stage in Stage if names.asset(kind, stage) in context.selected_asset_keys]
            # Read once: Dagster loads every key of the definition at each access.
            keys = (
                list(context.partition_keys)
                if context.has_partition_key or context.has_partition_key_range
                else config.keys
            )
            failed: dict[str, str] = {}
            opened = getattr(context.resources, names.workspace)
            if not keys or not opened.store.entries(kind).keys() >= set(keys):
                PartitionedSync(opened, context.instance, names).discover(kind)
                keys = keys or list(opened.store.entries(kind))
            for outcome in Batch(opened, kind, selected, config.reread).run(keys):
                observe(outcome)
                if isinstance(outcome, Failed):
                    failed.setdefault(outcome.key, outcome.failure.message)
                yield event_for(outcome, names)
            if failed:
                # Raised last, so that Dagster turns red only what was planned and has not been materialized.
                causes = "\n".join(f"{key}: {message}" for key, message in list(failed.items())[:20])
                raise dg.Failure(f"{plural(len(failed), kind.noun)} failed.\n{causes}", allow_retries=False)

    return stages
