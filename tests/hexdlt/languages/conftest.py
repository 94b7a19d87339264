import os
import sys

import pytest


@pytest.fixture(scope="session")
def lineage_events(tmp_path_factory):
    """The file to which OpenLineage's listener writes what Spark runs."""
    return tmp_path_factory.mktemp("openlineage") / "events.jsonl"


@pytest.fixture(scope="session")
def spark(tmp_path_factory, lineage_events):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.jars": os.environ["OPENLINEAGE_JAR"],
        "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
        "spark.openlineage.transport.type": "file",
        "spark.openlineage.transport.location": str(lineage_events),
        "spark.openlineage.columnLineage.datasetLineageEnabled": "true",
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield session
