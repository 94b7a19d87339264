"""Steps and conditions are the source's own text, at its own lines."""

import json

import pytest

from tests.support.exports import app_layout, no_code, python, sql
from tests.support.query_generator import CATALOG, Generator
from tests.support.spark_chains import write_pipeline


def assert_steps_are_where_they_say(company, at_least):
    lineage = company.trace()
    steps = [step for node in lineage.nodes.values() for column in node["columns"] for step in column["steps"]]
    assert len(steps) >= at_least
    files = {file: (company.folder / file).read_text().splitlines() for file in {step["file"] for step in steps}}
    assert [one for one in steps if one["text"].splitlines()[0] not in files[one["file"]][one["line"] - 1]] == []


def test_in_generated_sql(company):
    company.catalog(CATALOG)
    queries = (
        Generator(seed).query().sql.replace(" FROM ", "\nFROM ").replace("sales.", "shop.sales.") for seed in range(150)
    )
    company.project("p", *(sql(f"q{at}", f"{query}\n", "motherduck") for at, query in enumerate(queries)))
    assert_steps_are_where_they_say(company, 300)


def test_in_generated_pyspark(company):
    write_pipeline(company, range(100))
    assert_steps_are_where_they_say(company, 100)


def test_in_a_jupyter_notebook_steps_and_findings_have_the_lines_of_the_file(company):
    code = ["import dlt\n", "@dlt.table\n", "def t():\n", "    df = spark.table('erp.sales.orders')\n"]
    code += ["    df = df.withColumn('x', df.amount * 2)\n", "    return df.select('x', 'missing')"]
    cells = [{"cell_type": "markdown", "source": ["# Title"]}, {"cell_type": "code", "source": code}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)
    company.write("pipelines/p.ipynb", notebook)
    assert_steps_are_where_they_say(company, 1)
    (finding,) = company.trace().findings
    assert "'missing'" in notebook.splitlines()[finding["line"] - 1]


@pytest.mark.parametrize(
    ("expression", "how"),
    [
        ("2 * (amount + tax).sum()", {"orders.amount aggregation", "orders.tax aggregation"}),
        ("(amount).md5().upper() || tax", {"orders.amount transformation masked", "orders.tax transformation"}),
    ],
)
def test_a_method_applies_to_the_value_before_its_dot(company, expression, how):
    company.catalog(CATALOG)
    company.project("p", sql("q", f"SELECT {expression} AS x FROM shop.sales.orders", "motherduck"))
    lineage = company.trace()
    assert (lineage.how("q", "x"), lineage.steps("q", "x")) == (how, [expression])


def test_the_settings_name_further_masking_functions(company):
    company.project("p", sql("q", "SELECT vault.tokenize(status) AS x FROM erp.sales.orders", "databricks"))
    assert company.sync().how("q", "x") == {"orders.status transformation"}
    company.configure(sensitive={"masking_functions": ["Tokenize"]})
    assert company.sync().how("q", "x") == {"orders.status transformation masked"}


def test_charts_and_python_cells_are_found_by_their_titles(company):
    fields = [
        {"channel": "base-axis", "value": "status"},
        {"channel": "cross-axis", "value": "amount", "aggregation": "Sum"},
    ]
    chart = no_code("EXPLORE", "chart", dataframe="load", spec={"fields": fields})
    doubled = python("py", "doubled = load.assign(x=load.amount * 2)") | {"cellLabel": "Twice over"}
    load = sql("load", "SELECT * FROM erp.sales.orders", "databricks")
    company.project("p", load, chart, doubled, appLayout=app_layout("chart"))
    for name, text in (("Sum of amount by status", "SUM(amount)"), ("Twice over.x", "* 2"), ("doubled.x", "* 2")):
        assert text in company.run("explain", name, company.folder / "hex").output
