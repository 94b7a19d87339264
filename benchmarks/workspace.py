"""Writes a large workspace to a folder: Hex exports as heavy as real ones, a bundle of pipelines, and a catalog."""

import json
import random
import uuid
from pathlib import Path

import yaml

from tests.support.exports import app_layout, export, metric, no_code, python, sql

PIPELINES = 200
TABLES = 20_000
COLUMNS = ["id", "day", "region", "status", "amount", "tax", *(f"field_{number}" for number in range(14))]
POPULAR = "erp.area0.table0"
"""The first pipeline reads it, and every project reads that pipeline."""

_SIZES = (20_000, 50_000, 200_000)
_PADDING = "PADDING"
_SETTINGS = """
      - originalName: column_{}
        renameTo: null
        size: 120
        wrapText: null
        displayFormat:
          format: NUMBER
          numDecimalDigits: 2
          showSeparators: true"""

_BRONZE = "CREATE STREAMING TABLE bronze AS SELECT * FROM STREAM {source};"
_SILVER = """
CREATE MATERIALIZED VIEW silver AS
SELECT b.* EXCEPT (tax), b.tax * r.amount AS tax FROM bronze b JOIN {rates} r ON r.region = b.region WHERE b.id > 0;
"""
_GOLD = """
import dlt
from pyspark.sql import functions as F

@dlt.table
def gold():
    return dlt.read("silver").where("status <> 'void'").withColumn("amount", F.round(F.col("amount") - F.col("tax"), 2))
"""


def table(number: int) -> str:
    return f"erp.area{number % 200}.table{number}"


def write_workspace(folder: Path, projects: int) -> Path:
    """Returns the settings file."""
    (folder / "hex").mkdir(parents=True)
    for number in range(projects):
        (folder / "hex" / f"project{number:05}.yaml").write_text(_export(number))
    specs = {}
    for number in range(PIPELINES):
        source = folder / "pipelines" / f"p{number}"
        source.mkdir(parents=True)
        (source / "load.sql").write_text(
            _BRONZE.format(source=table(number)) + _SILVER.format(rates=table(number + 500))
        )
        (source / "gold.py").write_text(_GOLD)
        specs[f"p{number}"] = {
            "catalog": "main",
            "schema": f"p{number}",
            "libraries": [{"glob": {"include": f"p{number}/**"}}],
        }
    bundle = {"bundle": {"name": "lake"}, "resources": {"pipelines": specs}}
    (folder / "pipelines" / "databricks.yml").write_text(yaml.safe_dump(bundle))
    tables = {table(number): dict.fromkeys(COLUMNS, "INT") for number in range(TABLES)}
    (folder / "catalog.json").write_text(json.dumps({"tables": tables}))
    settings: dict[str, dict[str, object]] = {
        "catalog": {"file": "catalog.json"},
        "hex": {"folder": "hex"},
        "databricks": {"folder": "pipelines"},
    }
    settings["catalog"]["origins"] = ["erp"]
    settings["sensitive"] = {"columns": {"personal": ["field_0", "region"]}}
    (folder / "hexdlt.yaml").write_text(yaml.safe_dump(settings))
    return folder / "hexdlt.yaml"


def _export(number: int) -> str:
    chance = random.Random(number)
    own, other = f"main.p{chance.randrange(PIPELINES)}.gold", table(chance.randrange(TABLES))
    joined = f"SELECT s.*, o.amount AS plan FROM sales s LEFT JOIN {other} o USING (id)"
    series = [{"dataFrameColumns": ["net"], "colorDataFrameColumn": "region"}]
    chart = {"layers": [{"dataFrame": "daily", "xAxis": {"dataFrameColumn": "day"}, "series": series}]}
    cells = [
        sql("sales", f"SELECT {', '.join(COLUMNS)} FROM {own} WHERE day > {{{{ since }}}}", "databricks"),
        sql("reference", "SELECT region, SUM(amount) AS usual FROM main.p0.gold GROUP BY region", "databricks"),
        sql("planned", joined, "databricks"),
        sql("daily", "SELECT day, region, SUM(amount - tax) AS net, COUNT(*) AS sales FROM planned GROUP BY ALL"),
        sql("versus", "SELECT d.*, net / usual AS ratio FROM daily d JOIN reference USING (region)"),
        python("tidy", 'best = versus[versus["ratio"] > 1].copy()\nbest["gain"] = best["net"] * (best["ratio"] - 1)'),
        no_code("FILTER", "open", dataframeName="planned", resultVariable="open", filters={"column": "status"}),
        sql("backlog", "SELECT region, SUM(plan - amount) AS owed FROM open GROUP BY region"),
        metric("gain", "best", "gain"),
        metric("owed", "backlog", "owed"),
        no_code("CHARTV2", "trend", chartSpec=chart),
        no_code("TABLE_DISPLAY", "listing", dataFrameVariableName="best"),
    ]
    for cell in cells:
        cell["cellLabel"], cell["cellId"] = cell["cellId"].title(), str(uuid.UUID(int=chance.getrandbits(128)))
        cell["config"]["tableDisplayConfig"] = {"pageSize": 50, "columnProperties": _PADDING}
    project_id = str(uuid.UUID(int=chance.getrandbits(128)))
    text = export(project_id, cells, appLayout=app_layout(*(cell["cellId"] for cell in cells[8:])))
    least, median, most = _SIZES
    missing = min(max(chance.lognormvariate(0, 0.6) * median, least), most) - len(text)
    padding = "".join(map(_SETTINGS.format, range(round(missing / len(cells) / len(_SETTINGS)))))
    return text.replace(f" {_PADDING}", padding).replace(project_id.title(), f"Project {number}")
