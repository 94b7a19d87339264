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
