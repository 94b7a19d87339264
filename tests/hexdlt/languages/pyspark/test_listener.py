"""Our OpenLineage events against those that OpenLineage's own listener emits while Spark runs the same query."""

import json

import pytest

pytestmark = pytest.mark.oracle

AGREED = [
    "SELECT id, name AS renamed FROM {people}",
    "SELECT amount * 2 + id AS x, -amount AS y, CAST(id AS STRING) AS z FROM {orders}",
    "SELECT upper(name) AS x, concat(name, city) AS y, length(city) AS z FROM {people}",
    "SELECT sha2(name, 256) AS a, md5(name) AS b, sha1(city) AS c, crc32(city) AS d FROM {people}",
    "SELECT hash(name) AS a, xxhash64(name, city) AS b, upper(sha2(name, 256)) AS c FROM {people}",
    "SELECT concat(sha2(name, 256), city) AS x FROM {people}",
    "SELECT SUM(amount) AS a, AVG(amount) AS b, MAX(state) AS c FROM {orders}",
    "SELECT COUNT(state) AS a, COUNT(DISTINCT person) AS b FROM {orders}",
    "SELECT SUM(amount * 2) / 100 AS x FROM {orders}",
    "SELECT state, SUM(amount) AS x FROM {orders} GROUP BY state",
    "SELECT CASE WHEN state = 'a' THEN amount + 1 ELSE id * 2 END AS x FROM {orders}",
    "SELECT IF(state = 'a', amount + 1, 0) AS x FROM {orders}",
    "SELECT SUM(CASE WHEN state = 'a' THEN amount END) AS x FROM {orders}",
    "SELECT SUM(amount) OVER (PARTITION BY state ORDER BY id) AS x FROM {orders}",
    "SELECT RANK() OVER (PARTITION BY state ORDER BY amount) AS x FROM {orders}",
    "SELECT LAG(amount) OVER (ORDER BY id) AS x FROM {orders}",
    "SELECT named_struct('a', id, 'b', name) AS x FROM {people}",
    "SELECT explode(split(name, ' ')) AS x FROM {people}",
    "SELECT id FROM {people} WHERE city = 'a'",
    "SELECT id FROM {people} ORDER BY city",
    "SELECT o.amount, p.city FROM {orders} o FULL JOIN {people} p ON o.person = p.id",
    "SELECT id AS x FROM {people} UNION ALL SELECT person FROM {orders}",
    "WITH net AS (SELECT state, amount - 1 AS n FROM {orders}) SELECT n AS x FROM net WHERE state = 'a'",
]
# The manual gives the reason for each.
DIFFERENT = {
    "SELECT MIN(n) AS x FROM (SELECT amount - 1 AS n FROM {orders})": {"amount DIRECT AGGREGATION"},
    "SELECT COALESCE(name, city) AS x FROM {people}": {"name DIRECT TRANSFORMATION", "city DIRECT TRANSFORMATION"},
    "SELECT home.zip AS x FROM {people}": {"home DIRECT IDENTITY"},
    "SELECT aes_encrypt(name, '0123456789abcdef') AS x FROM {people}": {"name DIRECT TRANSFORMATION masked"},
    "SELECT SUM(amount) FILTER (WHERE id > 1) AS x FROM {orders}": {
        "amount DIRECT AGGREGATION",
        "id INDIRECT CONDITIONAL",
    },
    "SELECT x FROM (SELECT state, amount FROM {orders}) PIVOT (SUM(amount) FOR state IN ('a' AS x))": {
        "amount DIRECT AGGREGATION",
        "state INDIRECT CONDITIONAL",
    },
}


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    rows = {
        "people": "1 AS id, 'a' AS name, 'a' AS city, named_struct('zip', 1, 'street', 'a') AS home",
        "orders": "1 AS id, 1 AS person, 'a' AS state, 1.5D AS amount",
    }
    for name, row in rows.items():
        spark.sql(f"SELECT {row}").write.parquet(str(folder / name))
    return {"people": f"parquet.`{folder}/people/`", "orders": f"parquet.`file:{folder}/orders`"}


@pytest.fixture
def both(spark, lineage_events, tables, company):
    """Returns our event for a query, and the listener's."""

    def events(query):
        sql, target = query.format(**tables), str(company.folder / "result")
        company.write("pipelines/p.sql", f"CREATE MATERIALIZED VIEW result AS {sql}")
        ours = company.run("export", company.folder / "pipelines", "--format", "openlineage-spec").stdout
        spark.sql(sql).write.parquet(target)
        spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        emitted = (json.loads(line) for line in lineage_events.read_text().splitlines() if target in line)
        *_, theirs = (one for one in emitted if one["outputs"] and "columnLineage" in one["outputs"][0]["facets"])
        return json.loads(ours), theirs

    return events


def ways(event, with_dataset=True):
    """By column, and under "" for the rows."""
    facet = event["outputs"][0]["facets"]["columnLineage"]
    inputs = {name: one["inputFields"] for name, one in facet["fields"].items()} | {"": facet.get("dataset", [])}
    return {
        name: {
            f"{one['namespace']} {one['name']} " * with_dataset
            + f"{one['field']} {kind['type']} {kind.get('subtype')}{' masked' * kind.get('masking', False)}"
            for one in fields
            for kind in one["transformations"]
        }
        for name, fields in inputs.items()
    }


@pytest.mark.parametrize("query", AGREED)
def test_the_listener_gives_the_same_subtypes_masking_and_names(both, query):
    ours, theirs = both(query)
    assert ways(ours) == ways(theirs)
    assert {(one["namespace"], one["name"]) for one in ours["inputs"]} == {
        (one["namespace"], one["name"]) for one in theirs["inputs"]
    }


@pytest.mark.parametrize(("query", "expected"), DIFFERENT.items())
def test_where_we_differ_on_purpose(both, query, expected):
    ours, theirs = (ways(event, with_dataset=False)["x"] for event in both(query))
    assert ours == expected != theirs
