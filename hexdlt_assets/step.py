"""The one step that runs a source kind's stages for a batch of partitions.

It reports each partition with an event of its own making. An output would turn the run's whole range green, the
failed partitions too. Outputs are yielded only for the steps of a team's own that wait for them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import dagster as dg

from hexdlt.model.display import plural
from hexdlt.model.keys import content_hash
from hexdlt.sources.kind import SourceKind
from hexdlt.store.documents import ANALYSED, Failure, Stage
from hexdlt.sync.batch import Batch
from hexdlt.sync.outcomes import Done, Failed, Outcome
from hexdlt.sync.workspace import Workspace
from hexdlt_assets.events import Event, Events
from hexdlt_assets.naming import Names
from hexdlt_assets.partitions import PartitionedSync
from hexdlt_assets.statuses import Statuses

_MAX_CAUSES = 20
_POSITION = {stage: position for position, stage in enumerate(Stage)}


class Step:
    def __init__(
        self, context: dg.AssetExecutionContext, names: Names, kind: SourceKind, observe: Callable[[Outcome], None]
    ) -> None:
        self._context, self._names, self._kind, self._observe = context, names, kind, observe
        self._workspace: Workspace = getattr(context.resources, names.workspace)
        self._events = Events(self._workspace, names)
        self._has_partitions = context.has_partition_key or context.has_partition_key_range
        self._stages = _with_later_analysis(self._stages_of(context.selected_asset_keys))
        self._awaited = self._stages_of(_awaited_assets(context))

    def run(self, keys: Sequence[str], reread: bool) -> Iterator[Event | dg.MaterializeResult[None]]:
        """Runs the stages for the run's partitions, or else for `keys`, or else for every source."""
        if self._awaited and not self._has_partitions:
            raise dg.Failure(
                f"Another step waits for {self._awaited[0]}, and Dagster passes a partitioned asset on only in a run "
                "that has partitions. Choose partitions, or launch a backfill.",
                allow_retries=False,
            )
        keys = self._keys(keys)
        failed: dict[str, str] = {}
        held: list[Done] = []
        is_shown = self._is_shown_already()
        for outcome in self._events.with_titles(self._outcomes(keys, reread)):
            self._observe(outcome)
            if isinstance(outcome, Failed):
                failed.setdefault(f"{outcome.kind}/{outcome.key}", outcome.failure.message)
            elif self._awaited and _POSITION[outcome.stage] >= _POSITION[self._awaited[0]]:
                held.append(outcome)
                continue
            elif is_shown(outcome):
                continue
            yield self._events.of(outcome)
        if failed:
            yield from map(self._events.of, held)
            # Raised last, so that Dagster turns red only what was planned and has not been materialized.
            raise self._failure(failed, sum(f"{self._kind}/{key}" not in failed for key in keys))
        for stage in Stage:
            yield from self._finish(stage, [done for done in held if done.stage is stage])

    def _keys(self, configured: Sequence[str]) -> list[str]:
        # Read once: Dagster loads every key of the definition at each access.
        keys = list(self._context.partition_keys if self._has_partitions else configured)
        store = self._workspace.store
        if not keys or not store.entries(self._kind).keys() >= set(keys):
            PartitionedSync(self._workspace, self._context.instance, self._names).discover(self._kind)
        return keys or list(store.entries(self._kind))

    def _outcomes(self, keys: Sequence[str], reread: bool) -> Iterator[Outcome]:
        failures = self._workspace.store.failures(self._kind)
        blocked = {key: failures[key] for key in keys if key in failures and self._is_blocked_by(failures[key])}
        for key, cause in blocked.items():
            message = f"Its {cause.stage} failed, and must be materialized first. {cause.message}"
            yield Failed(self._kind, key, Failure(self._stages[0], message))
        yield from Batch(self._workspace, self._kind, self._stages, reread).run([k for k in keys if k not in blocked])

    def _is_blocked_by(self, failure: Failure) -> bool:
        """Whether this run would build on a failed stage without trying it again, and so hide the failure."""
        is_retried = failure.stage in self._stages or (failure.stage in ANALYSED and ANALYSED[-1] in self._stages)
        return not is_retried and _POSITION[failure.stage] < _POSITION[self._stages[-1]]

    def _is_shown_already(self) -> Callable[[Done], bool]:
        """Returns a test for results that need no event, which spares the event log nearly all of a full re-read."""
        statuses = Statuses(self._context.instance, self._names, self._kind)
        renewed: set[str] = set()

        def is_shown(done: Done) -> bool:
            # A run turns red any of its own partitions that it does not materialize.
            if self._has_partitions or done.kind is not self._kind:
                return False
            # After one stage is reported the later ones must be, or Dagster would take them for out of date.
            if done.changed or done.key in renewed or not statuses.is_green(done.stage, done.key):
                renewed.add(done.key)
            return done.key not in renewed

        return is_shown

    def _finish(self, stage: Stage, results: Sequence[Done]) -> Iterator[Event | dg.MaterializeResult[None]]:
        """Reports a stage that was held back until it was known that no partition had failed."""
        asset = self._names.asset(self._kind, stage)
        # The output stands for the run's own partitions. Any other source was traced again because of them.
        in_output = set(self._context.partition_keys) if stage in self._awaited else set()
        for done in results:
            if done.kind is self._kind and done.key in in_output:
                self._context.add_asset_metadata(self._events.metadata(done), asset, done.key)
            else:
                yield self._events.of(done)
        if stage in self._awaited:
            digests = [done.digest for done in results if done.requested]
            version = dg.DataVersion(digests[0] if len(digests) == 1 else content_hash(repr(digests)))
            yield dg.MaterializeResult(asset_key=asset, data_version=version, value=None)

    def _failure(self, failed: dict[str, str], succeeded: int) -> dg.Failure:
        shown = list(failed.items())[:_MAX_CAUSES]
        causes = [f"{self._events.title(one)} ({one.partition('/')[2]}): {message}" for one, message in shown]
        more = [f"...and {len(failed) - len(shown):,} more. The summary asset lists all."] * (len(failed) > len(shown))
        rest = f" The other {succeeded:,} in this run did not, and are materialized." if succeeded else ""
        lines = [f"{plural(len(failed), self._kind.noun)} failed.{rest}", *causes, *more]
        return dg.Failure("\n".join(lines), allow_retries=False)

    def _stages_of(self, assets: Iterable[dg.AssetKey]) -> list[Stage]:
        assets = set(assets)
        return [stage for stage in Stage if self._names.asset(self._kind, stage) in assets]


def _with_later_analysis(stages: Sequence[Stage]) -> list[Stage]:
    """One analysis stores all three of its stages. If the later ones went unreported, they would show as Unsynced."""
    later = {one for stage in stages if stage in ANALYSED for one in ANALYSED[ANALYSED.index(stage) :]}
    return [stage for stage in Stage if stage in stages or stage in later]


def _awaited_assets(context: dg.AssetExecutionContext) -> set[dg.AssetKey]:
    """Returns the assets of this step that another step of the run depends on."""
    outputs = (
        upstream
        for inputs in context.job_def.dependencies.values()
        for dependency in inputs.values()
        for upstream in dependency.get_node_dependencies()
    )
    step = context.op_execution_context.op.name
    return {context.asset_key_for_output(one.output) for one in outputs if one.node == step}
