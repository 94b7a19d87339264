"""The schedules, which launch discovery."""

import dagster as dg

from hexdlt.model.errors import SettingsError
from hexdlt.settings import ScheduleSettings
from hexdlt_assets.naming import Names


def schedules(settings: ScheduleSettings, discovery: dg.JobDefinition, names: Names) -> list[dg.ScheduleDefinition]:
    purposes = {"changed": "Traces what has changed.", "full": "Reads everything again, changed or not."}
    try:
        return [
            dg.ScheduleDefinition(
                name=names.of(kind),
                description=purpose,
                job=discovery,
                cron_schedule=getattr(settings, kind),
                execution_timezone=settings.timezone,
                run_config={"ops": {names.discovery_step: {"config": {"full": kind == "full"}}}},
                default_status=dg.DefaultScheduleStatus["RUNNING" if settings.enabled else "STOPPED"],
            )
            for kind, purpose in purposes.items()
        ]
    except dg.DagsterInvalidDefinitionError as error:
        raise SettingsError(f"schedules: {error}") from None
