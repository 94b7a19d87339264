"""What Dagster itself rules out, shown without hexdlt. If one of these fails, a work-around can go."""

import warnings

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.remote_origin import RemotePartitionSetOrigin
from dagster_graphql.test.utils import define_out_of_process_context, execute_dagster_graphql

from tests.support.deployment import QUIET, error_of, over

KEYS = dg.StaticPartitionsDefinition(list("abc"))
BATCHED = {"partitions_def": KEYS, "output_required": False}


with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):

    @dg.asset(**BATCHED, backfill_policy=dg.BackfillPolicy.multi_run(3))
    def mostly():
        yield from (dg.AssetMaterialization("mostly", partition=key) for key in "ac")
        raise dg.Failure("b failed")


defs = dg.Definitions([mostly], jobs=[dg.define_asset_job("batch", [mostly])])


def statuses(instance, asset):
    found = instance.get_status_by_partition(asset.key, list("abc"), KEYS)
    return "".join(found[key].name[0] if found[key] else "-" for key in "abc")


def run(instance, *assets, **options):
    return dg.materialize(assets, QUIET, instance, raise_on_error=False, **options)


def test_an_output_stands_for_the_whole_range_and_without_one_nothing_downstream_runs(instance):
    @dg.asset(partitions_def=KEYS)
    def whole() -> None: ...

    @dg.asset(**BATCHED)
    def piecemeal():
        yield dg.AssetMaterialization("piecemeal", partition="a")

    after = dg.asset(name="after", deps=[piecemeal], **BATCHED)(lambda: None)
    assert run(instance, whole, piecemeal, after, tags=over("a", "c")).success
    assert [statuses(instance, one) for one in (whole, piecemeal, after)] == ["MMM", "M--", "---"]


def test_a_run_without_partitions_cannot_take_the_output_of_an_asset_that_has_them(instance):
    specs = [dg.AssetSpec("first", skippable=True), dg.AssetSpec("second", deps=["first"], skippable=True)]

    @dg.multi_asset(specs=specs, can_subset=True, partitions_def=KEYS)
    def chain():
        yield from (dg.MaterializeResult(asset_key=spec.key) for spec in specs)

    assert "non-partitioned run" in error_of(run(instance, chain))


def test_only_a_run_that_names_a_partition_can_turn_it_red(instance):
    run(instance, mostly)
    assert statuses(instance, mostly) == "M-M"
    run(instance, mostly, tags=over("a", "c"))
    assert statuses(instance, mostly) == "MFM"


def test_batching_does_not_apply_to_a_partitions_own_events(instance, monkeypatch):
    monkeypatch.setenv("DAGSTER_EVENT_BATCH_SIZE", "100")
    singly, store = [], type(instance.event_log_storage).store_event
    monkeypatch.setattr(type(instance.event_log_storage), "store_event_batch", lambda storage, events: None)
    monkeypatch.setattr(
        type(instance.event_log_storage), "store_event", lambda *given: (singly.append(given[1]), store(*given))
    )
    run(instance, mostly, tags=over("a", "c"))
    assert [event.asset_materialization.partition for event in singly if event.asset_materialization] == ["a", "c"]


@pytest.mark.services
def test_a_backfill_of_a_job_gives_each_partition_the_status_of_its_run(instance):
    with define_out_of_process_context(__file__, "defs", instance) as context:
        (repository,) = context.code_locations[0].get_repositories().values()
        origin = RemotePartitionSetOrigin(
            repository_origin=repository.get_remote_origin(), partition_set_name="batch_partition_set"
        )
        targets = {"partition_set_origin": origin, "partition_names": list("abc")}
        instance.add_backfill(PartitionBackfill("one", BulkActionStatus.FAILED, False, {}, 0.0, **targets))
        run(instance, mostly, tags=over("a", "c") | {"dagster/backfill": "one"})
        query = """{partitionBackfillOrError(backfillId: "one") {
            ... on PartitionBackfill {partitionStatusCounts {runStatus count}}}}"""
        counts = execute_dagster_graphql(context, query).data["partitionBackfillOrError"]["partitionStatusCounts"]
    assert (statuses(instance, mostly), counts) == ("MFM", [{"runStatus": "FAILURE", "count": 3}])
