"""A code location whose batches run on Celery workers. docs/deployment.md has the rest of the set-up."""

import os

import dagster as dg
from dagster_celery import celery_executor

from hexdlt_assets import build_definitions

broker = os.environ["CELERY_BROKER_URL"]
executor = celery_executor.configured({"broker": broker, "backend": broker})

defs = dg.Definitions.merge(
    build_definitions(os.environ.get("HEXDLT_CONFIG", "hexdlt.yaml"), executor=executor),
    # A backfill of assets runs on the executor of the whole code location.
    dg.Definitions(executor=executor),
)
