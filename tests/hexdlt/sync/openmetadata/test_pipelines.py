import pytest

pytestmark = pytest.mark.usefixtures("without_dagster")

SOURCE = """
CREATE TEMPORARY VIEW paid AS SELECT * FROM ${origin}.raw.sales WHERE state = 'top-secret'; -- and so is this
CREATE MATERIALIZED VIEW totals AS SELECT SUM(amount) AS total FROM paid;
CREATE STREAMING TABLE scans;
CREATE FLOW a AS INSERT INTO scans BY NAME SELECT value FROM read_kafka(subscribe => 'TOPIC');
CREATE FLOW b AS INSERT INTO scans BY NAME SELECT value FROM read_files('s3://TOPIC/in/');
CREATE FLOW c AS INSERT INTO scans BY NAME SELECT value FROM scans;
"""


@pytest.fixture
def sales(curator):
    return curator.table(f"{curator.lake}.main.raw.sales", amount="INT", tax="INT", state="STRING")


def test_a_pipeline_and_its_edges(company, databricks_api, curator, sales):
    curator.put("services/messagingServices", name=curator.own, serviceType="Kafka")
    curator.put("services/storageServices", name=curator.own, serviceType="S3")
    topic = curator.put("topics", name=curator.own, service=curator.own, partitions=1)
    container = curator.put("containers", name="in", service=curator.own, fullPath=f"s3://{curator.own}/in")
    scans = curator.table(f"{curator.lake}.main.p.scans", value="STRING")
    runs = [{"state": "FAILED", "creation_time": "2026-01-01T00:00:00Z"}]
    databricks_api.pipeline("p", "/a.sql", configuration={"origin": "main"}, beside={"latest_updates": runs})
    databricks_api.write("/a.sql", SOURCE.replace("TOPIC", curator.own))
    assert "main.p.totals yet" in company.run("sync").stderr

    totals = curator.table(f"{curator.lake}.main.p.totals", total="INT")
    company.sync()
    edge, pipeline = curator.edge(sales, totals), curator.get("pipeline", f"{curator.dlt}.p")
    assert curator.mappings(sales, totals) == {("amount", "total")}
    assert (edge["pipeline"]["id"], edge["source"], pipeline["displayName"]) == (pipeline["id"], "PipelineLineage", "P")
    assert "FROM ${origin}.raw.sales WHERE state = ?;" in edge["sqlQuery"]
    assert "secret" not in edge["sqlQuery"]
    linked = [
        curator.edge(*pair) is not None
        for pair in ((topic, scans), (container, scans), (topic, totals), (scans, scans))
    ]
    assert linked == [True, True, False, False]
    assert len(databricks_api.calls("/export")) == 1


@pytest.mark.parametrize("lineage_only", [True, False])
def test_runs_and_lineage_only(company, databricks_api, curator, sales, server, lineage_only):
    curator.put("services/pipelineServices", name=curator.dlt, serviceType="DatabricksPipeline")
    owner = curator.put("users", name="owner", email="owner@example.com")
    tasks = [{"name": "theirs", "owners": [{"id": owner["id"], "type": "user"}]}]
    curator.put("pipelines", name="p", service=curator.dlt, tasks=tasks)
    totals = curator.table(f"{curator.lake}.main.p.totals", amount="INT")
    databricks_api.pipeline("p", "/a.sql", beside={"latest_updates": [{"state": "COMPLETED", "creation_time": 1000}]})
    databricks_api.write("/a.sql", "CREATE MATERIALIZED VIEW totals AS SELECT amount FROM raw.sales")
    company.configure(openmetadata={"lineage_only": lineage_only})
    company.sync()
    pipeline = curator.get("pipeline", f"{curator.dlt}.p")
    assert (pipeline["tasks"][-1]["owners"], "sourceUrl" in pipeline) == (tasks[0]["owners"], not lineage_only)
    assert (len(pipeline["tasks"]) == 1) is (server.runs == {}) is lineage_only
    assert curator.edge(sales, totals)["pipeline"]["id"] == pipeline["id"]


def test_two_pipelines_feed_one_pair(company, curator, sales):
    def writes(columns):
        return f"CREATE STREAMING TABLE main.shared.t AS SELECT {columns} FROM main.raw.sales"

    shared = curator.table(f"{curator.lake}.main.shared.t", amount="INT", tax="INT", state="STRING")
    company.bundle(one=writes("amount, tax"), two=writes("amount, state"))
    company.sync()
    assert {fed for _, fed in curator.mappings(sales, shared)} == {"amount", "tax", "state"}
    company.bundle(one=writes("amount +"), two=writes("amount, state"))
    company.sync()
    assert len(curator.mappings(sales, shared)) == 3
    company.bundle(two=writes("amount, state"))
    company.sync()
    assert {fed for _, fed in curator.mappings(sales, shared)} == {"amount", "state"}
    assert curator.edge(sales, shared)["pipeline"]["id"] == curator.get("pipeline", f'{curator.dlt}."shop.two"')["id"]
    company.bundle(two="CREATE VIEW v AS SELECT 1 AS x")
    company.sync()
    assert curator.edge(sales, shared) is None


def test_a_mapping_that_went_with_a_retyped_column_is_repaired(company, curator, sales):
    totals = curator.table(f"{curator.lake}.main.p.totals", amount="INT")
    company.bundle(p="CREATE MATERIALIZED VIEW totals AS SELECT amount FROM main.raw.sales")
    company.sync()
    curator.table(f"{curator.lake}.main.p.totals", amount="BIGINT")
    assert curator.mappings(sales, totals) == set()
    company.sync(full=True)
    assert curator.mappings(sales, totals) == {("amount", "amount")}
