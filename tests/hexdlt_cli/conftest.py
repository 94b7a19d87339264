import json

import pytest

from tests.support.exports import app_layout, metric, python, sql

GOLD = """CREATE MATERIALIZED VIEW sales AS
SELECT order_id, store_id, status, amount * 2 AS net FROM erp.sales.orders;"""


@pytest.fixture
def shop(company):
    """One pipeline, and a project that shows, filters by and passes on its columns."""
    company.bundle(gold=GOLD)
    company.project(
        "board",
        sql("paid", "SELECT store_id, net FROM main.gold.sales WHERE status = 'paid'", "databricks"),
        sql("everything", "SELECT * FROM main.gold.sales", "databricks"),
        python("py", "import vendor\nscored = vendor.score(everything)"),
        sql("risk", "SELECT risk FROM scored"),
        metric("takings", "paid", "net"),
        appLayout=app_layout("takings"),
    )
    return company


@pytest.fixture(params=["store", "files"])
def ask(request, shop):
    def answer(*arguments, exit_code=0, form="json"):
        paths = [shop.folder / "hex", shop.folder / "pipelines"] if request.param == "files" else []
        if not paths and not answer.synced:
            answer.synced = shop.sync()
        result = shop.run(*arguments, *paths, "--format", form)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if form == "json" and not exit_code else result.output

    answer.synced = None
    return answer
