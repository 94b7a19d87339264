import csv
import getpass
import io
import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pymysql
import pytest
import sqlglot

from hexdlt.clients.hex.history.warehouses import QUERIES, whole_queries
from hexdlt.languages.sql.dialects import BY_PLATFORM
from tests.support.exports import python, sql
from tests.support.processes import free_port, running, wait_for_port

pytestmark = pytest.mark.usefixtures("without_dagster")


def from_hex(query, project="p"):
    return f"{query}\n-- Hex query metadata: " + json.dumps(
        {"project_id": project, "user_email": "someone@example.com"}
    )


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%d %H:%M:%S.000 +0000")


ROWS = [
    (from_hex("WITH refunds AS (SELECT * FROM stores) SELECT 'a;\"b\"' FROM refunds, orders, missing"), days_ago(1)),
    (from_hex("SELECT * FROM refunds"), days_ago(8)),
    (from_hex("SELECT * FROM refunds", project="another"), days_ago(1)),
    ("SELECT * FROM refunds", days_ago(1)),
    (from_hex("SELECT * FROM refunds")[:-5], days_ago(1)),
]


def as_csv(delimiter=",", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("QUERY_TEXT", "Start Time"), *ROWS, ()])
    return above + text.getvalue()


@pytest.fixture
def notebook(company):
    company.catalog({f"erp.sales.{name}": {"id": "INT"} for name in ("orders", "stores", "refunds")})
    company.project("p", sql("q", "SELECT id FROM orders", "snowflake"), python("py", "run(dynamic_query)"))
    return company


def with_history(company, kind="snowflake", **history):
    connection = {"type": kind, "database": "erp", "schema": "sales"}
    company.configure(
        hex={"connections": {"snowflake": connection}, "history": [{"connection": "snowflake"} | history]}
    )


def linked(lineage):
    return {lineage.nodes[node_id]["name"] for node_id in lineage.node("p")["inputs"]}


@pytest.mark.parametrize(
    "content",
    [
        as_csv(),
        as_csv(";", above="sep=;\nQuery history\n\n").encode("utf-16"),
        as_csv("\t"),
        "\n\n".join(json.dumps({"statement_text": query, "start_time": when}) for query, when in ROWS),
        json.dumps([{"query": query, "creation_time": when} for query, when in ROWS], indent=2),
        "\n".join(json.dumps({"query": 17, "querytxt": query, "starttime": when}) for query, when in ROWS),
        as_csv(above="[Exported today]\n"),
        "\n".join(json.dumps({"querytxt": query.replace("\n", "\\n"), "starttime": when}) for query, when in ROWS),
        "\n".join(
            json.dumps({"query_id": number, "sequence": at // 7, "text": query[at : at + 7], "start_time": when})
            for number, (query, when) in enumerate(ROWS)
            for at in reversed(range(0, len(query), 7))
        ),
    ],
    ids=["csv", "spreadsheet", "tabs", "json lines", "json list", "redshift", "title", "escaped breaks", "in pieces"],
)
def test_tables_that_no_cell_names_are_linked(notebook, content):
    notebook.write("history", content)
    with_history(notebook, file="history")
    lineage = notebook.sync()
    assert linked(lineage) == {"q", "erp.sales.stores"}
    assert lineage.findings == []
    assert b"someone@example.com" not in notebook.state_bytes()
    with_history(notebook, file="history", days=9)
    assert linked(notebook.sync()) == {"q", "erp.sales.stores", "erp.sales.refunds"}


def test_diff_warns_of_a_table_that_only_history_shows_to_be_read(notebook):
    row = {"query": from_hex("SELECT * FROM main.gold.t"), "start_time": "NULL"}
    notebook.write("history", json.dumps(row, indent=2))
    with_history(notebook, "databricks", file="history")
    notebook.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT 1 AS a")
    notebook.sync()
    old = shutil.copytree(notebook.folder / "pipelines", notebook.folder / "old")
    notebook.bundle(gold="CREATE MATERIALIZED VIEW u AS SELECT 1 AS a")
    assert "By its query history" in notebook.run("diff", old, notebook.folder / "pipelines").stdout


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "history:1: The file is empty"),
        ("statement_text\n<REDACTED>\n", "databricks_pii_access"),
        ("id,sql\n1,x\n", "No column holds the query"),
        ('{"query": "a"}\n{"query', "history:2: This line is not a JSON object"),
        ('query\n"never closed', "not valid CSV"),
        ('query,start_time\n"x -- Hex query metadata: {}",01/02/2026\n', "history:2: '01/02/2026' is not a time"),
    ],
)
def test_a_bad_file_is_explained_and_the_links_stay(notebook, content, said):
    notebook.write("history", as_csv())
    with_history(notebook, file="history")
    notebook.sync()
    notebook.write("history", content)
    result = notebook.run("sync")
    assert result.exit_code == 1
    assert said in result.stderr
    assert "erp.sales.stores" in linked(notebook.stored())


@pytest.mark.parametrize("platform", QUERIES)
def test_each_warehouses_query_is_valid_in_its_dialect(platform):
    query = sqlglot.parse_one(QUERIES[platform].format(days=7, region="eu"), read=BY_PLATFORM[platform].dialect)
    assert len(query.selects) == (2 if platform == "redshift" else 1)


def test_redshift_is_asked_what_serverless_has_too_and_its_pieces_are_joined():
    assert "stl_" not in QUERIES["redshift"]
    assert list(whole_queries([("SELECT ", 1), ("a", 1), (b"SELECT b", 2)])) == ["SELECT a", "SELECT b"]


@pytest.mark.parametrize(("text", "verdict"), [("<REDACTED>", "failed"), ("SELECT 1", "warning")])
def test_doctor_does_not_pass_a_history_that_shows_nothing(notebook, text, verdict):
    notebook.write("history", f"statement_text\n{text}\n")
    with_history(notebook, file="history")
    (line,) = [line for line in notebook.run("doctor").stdout.splitlines() if "Query history" in line]
    assert line.split()[0].lower() == verdict


def test_a_missing_driver_names_its_extra(notebook):
    with_history(notebook, url="snowflake://127.0.0.1/erp")
    assert "[snowflake] extra" in notebook.run("sync").stderr


@pytest.fixture
def mariadb(tmp_path):
    port, options = free_port(), ["--no-defaults", f"--datadir={tmp_path}/data", f"--user={getpass.getuser()}"]
    subprocess.run(
        ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"], check=True, capture_output=True
    )
    options += [
        f"--port={port}",
        "--bind-address=127.0.0.1",
        f"--socket={tmp_path}/s",
        "--general-log",
        "--log-output=TABLE",
    ]
    with running([shutil.which("mariadbd") or "/usr/sbin/mariadbd", *options], tmp_path / "log") as server:
        wait_for_port(port, server)
        yield port


@pytest.mark.services
def test_a_real_general_log(notebook, mariadb, monkeypatch):
    with pymysql.connect(host="127.0.0.1", port=mariadb, user="root") as connection, connection.cursor() as cursor:
        for statement in (
            "CREATE USER reader@localhost IDENTIFIED BY 'hunter2'",
            "GRANT SELECT ON mysql.general_log TO reader@localhost",
            "CREATE DATABASE sales",
            "CREATE TABLE sales.stores (id INT)",
            "CREATE TABLE sales.refunds (id INT)",
            from_hex("SELECT 'café' FROM `sales`.`stores`"),
            from_hex("SELECT * FROM sales.refunds", project="another"),
        ):
            cursor.execute(statement)
    with_history(notebook, "mariadb", url_variable="HISTORY_URL")
    monkeypatch.setenv("HISTORY_URL", f"mysql://reader:hunter2@127.0.0.1:{mariadb}")
    assert linked(notebook.sync()) == {"q", "erp.sales.stores"}

    monkeypatch.setenv("HISTORY_URL", f"mysql://reader:hunter3@127.0.0.1:{mariadb}")
    result = notebook.run("sync")
    assert "Access denied" in result.stderr
    assert b"hunter" not in result.output.encode() + notebook.state_bytes()
    assert "erp.sales.stores" in linked(notebook.stored())
