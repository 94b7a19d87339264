"""From source, through Dagster, to OpenMetadata, and back out through OpenMetadata's own Python client.

PIPELINES may name a folder of DLT source, such as a checkout of dime-worldbank/mega-boost, to run it on that too.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn

pytestmark = pytest.mark.client

ROOT = Path(__file__).parents[1]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENMETADATA_TOKEN", BOT)
    with OpenMetadataStandIn("2.0", page_size=100) as server:
        yield server


def ingest(curator, lineage):
    """Creates what the graph's tables, topics and paths stand for, as OpenMetadata's connectors would."""
    for service, platform in (("lake", "Databricks"), ("snow", "Snowflake")):
        curator.put("services/databaseServices", name=service, serviceType=platform)
    curator.put("services/messagingServices", name="kafka", serviceType="Kafka")
    curator.put("services/storageServices", name="files", serviceType="S3")
    names = {}
    for number, node in enumerate(lineage.nodes.values()):
        if node["kind"] == "topic":
            made = curator.put("topics", name=node["name"], service="kafka", partitions=1)
        elif node["kind"] == "path":
            made = curator.put("containers", name=f"c{number}", service="files", fullPath=node["name"].rstrip("/*"))
        elif node["kind"] == "table" and node["resolved"]:
            columns = {
                column["name"]: {"dataType": "UNKNOWN", "dataTypeDisplay": column["type"] or "unknown"}
                for column in node["columns"]
            }
            made = curator.table(f"{node['service']}.{node['name']}", **columns)
        else:
            continue
        names[node["id"]] = made["fullyQualifiedName"]
    return names


def sync_and_read_back(company, server):
    """Returns the graph, the server's names for its nodes, and what the client reads."""
    names = ingest(Curator(server.url, PERSON), company.dagster_sync())
    settings = yaml.safe_load(company.config.read_text()) | {"openmetadata": {"url": server.url}}
    company.config.write_text(yaml.safe_dump(settings))
    lineage = company.dagster_sync()
    server.requests.clear()
    company.dagster_sync("--full")
    assert server.writes() == []
    command = [ROOT / ".venv-models/bin/python", "-P", ROOT / "tests/support/openmetadata/read_lineage.py", server.url]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return lineage, names, json.loads(result.stdout)


def mappings(edges):
    entries = (entry for edge in edges for entry in edge["columnsLineage"])
    return {(source, entry["toColumn"]) for entry in entries for source in entry["fromColumns"]}


def plain(full_name):
    return full_name.replace('"', "").lower()


def assert_tables_match(lineage, names, read):
    """The edges and mappings into each dataset are the graph's, no more and no fewer."""
    tables = (node for node in lineage.nodes.values() if node["kind"] == "table" and node["resolved"])
    datasets = [node for node in tables if (node["file"] or "").startswith("pipelines/")]
    held = {
        plain(column["fullyQualifiedName"]) for one in read["entities"].values() for column in one.get("columns", ())
    }
    for node in datasets:
        name = names[node["id"]]
        edges = [edge for edge in read["edges"] if edge["to"] == name]
        expected = {names[one["id"]] for one in lineage.upstream(node["name"]) if one["id"] in names} - {name}
        assert {edge["from"] for edge in edges} == expected
        assert all(edge["pipeline"] and edge["sqlQuery"] for edge in edges)
        columns = lineage.columns(node["name"]).items()
        pairs = {(source, plain(f"{name}.{column}")) for column, sources in columns for source in sources}
        # A column that the server's table lacks cannot be mapped.
        assert {tuple(map(plain, pair)) for pair in mappings(edges)} == {pair for pair in pairs if held >= {*pair}}
    tasks = {task["name"] for entity in read["entities"].values() for task in entity.get("tasks", ())}
    assert tasks >= {node["name"] for node in datasets} != set()
    assert len(mappings(read["edges"])) > len(datasets)
    print(f"{len(datasets)} datasets, {len(read['edges'])} edges, {len(mappings(read['edges']))} mappings")


def test_the_example_company(company, server):
    shutil.copytree(ROOT / "examples", company.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".hexdlt"))
    lineage, names, read = sync_and_read_back(company, server)
    assert_tables_match(lineage, names, read)

    ((name, chart),) = (one for one in read["entities"].items() if one[1].get("displayName") == "Revenue by month")
    assert chart["chartType"] == "Bar"
    reached, pairs = {name}, mappings(read["edges"])
    while more := {source for source, target in pairs if target in reached} - reached:
        reached |= more
    assert {"lake.spokewise.silver.rides.fare", "lake.spokewise.bronze.ride_events.payload"} <= reached
    sources = [edge["from"] for edge in read["edges"] if edge["to"] == "lake.spokewise.bronze.ride_events"]
    assert sources == ['kafka."rides.completed"']


@pytest.mark.skipif("PIPELINES" not in os.environ, reason="PIPELINES names no folder")
def test_other_pipelines(company, server):
    shutil.copytree(os.environ["PIPELINES"], company.folder / "pipelines", dirs_exist_ok=True)
    company.configure(catalog={"file": None}, databricks={"service": "lake"})
    assert_tables_match(*sync_and_read_back(company, server))
