"""hexdlt's definitions on a Dagster instance, with the parts of a person and of the daemon played by hand."""

import dagster as dg

from hexdlt_assets import build_definitions

STAGES = ["raw_exports", "parsed_cells", "resolved_tables", "data_models", "lineage_edges"]
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_RANGE = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")


def new_instance(folder):
    folder.mkdir()
    return dg.DagsterInstance.local_temp(str(folder), overrides={"telemetry": {"enabled": False}})


def over(first, last=None):
    """The tags of a run over a range of partitions."""
    return dict(zip(_RANGE, (first, last or first), strict=True))


def error_of(result):
    error = next(event.event_specific_data.error for event in result.all_events if event.is_failure)
    return (error.cause or error).message


class Deployment:
    def __init__(self, company, instance, **options):
        self.company, self.instance, self.cursor = company, instance, None
        self.load(**options)

    def load(self, *own, **options):
        """Loads the code location again, with any of a team's `own` assets."""
        self.definitions = dg.Definitions.merge(build_definitions(self.company.config, **options), dg.Definitions(own))

    def launch(self, job, config=None, **options):
        job = self.definitions.resolve_job_def(job) if isinstance(job, str) else job
        return job.execute_in_process((config or {}) | QUIET, self.instance, raise_on_error=False, **options)

    def discover(self):
        return self.launch("hexdlt_discovery")

    def run(self, kind, first, last=None, only=None):
        selection = only and [dg.AssetKey([kind, only])]
        return self.launch(f"hexdlt_{kind}_lineage", tags=over(first, last), asset_selection=selection)

    def materialize(self, *assets, **options):
        job = self.definitions.resolve_implicit_global_asset_job_def()
        return self.launch(job, asset_selection=[dg.AssetKey.from_user_string(one) for one in assets], **options)

    def schedule(self, name):
        schedule = self.definitions.resolve_schedule_def(name)
        (request,) = schedule.evaluate_tick(dg.build_schedule_context(self.instance)).run_requests
        self.launch(schedule.job_name, request.run_config)

    def tick(self):
        context = dg.build_sensor_context(
            cursor=self.cursor, definitions=self.definitions, instance_ref=self.instance.get_ref()
        )
        tick = self.definitions.resolve_sensor_def("hexdlt_batches").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick

    def settle(self):
        """Ticks until the sensor has no request. Returns each run's keys, or else its range, partition or job."""
        launched = []
        while requests := self.tick().run_requests:
            for request in requests:
                self.launch(
                    request.job_name, request.run_config, partition_key=request.partition_key, tags=request.tags
                )
                keys = [op["config"]["keys"] for op in request.run_config.get("ops", {}).values()]
                span = tuple(request.tags[tag] for tag in _RANGE if tag in request.tags)
                launched.append(request.partition_key or span or (keys[0] if keys else request.job_name))
            assert len(launched) < 50, "The sensor does not come to rest"
        return launched

    def statuses(self, stage):
        partitions = dg.DynamicPartitionsDefinition(name="hexdlt_hex_projects")
        keys = self.instance.get_dynamic_partitions("hexdlt_hex_projects")
        statuses = self.instance.get_status_by_partition(dg.AssetKey(["hex", stage]), keys, partitions)
        return {key: status and status.name for key, status in statuses.items()}

    def materializations(self, kind, asset, key=None):
        """Newest first."""
        wanted = dg.AssetRecordsFilter(dg.AssetKey([kind, asset]), asset_partitions=key and [key])
        return self.instance.fetch_materializations(wanted, limit=100).records

    def metadata(self, kind, asset, key=None):
        return self.materializations(kind, asset, key)[0].asset_materialization.metadata
