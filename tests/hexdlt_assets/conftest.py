import pytest

from tests.support.deployment import Deployment, new_instance
from tests.support.exports import sql


@pytest.fixture
def instance(tmp_path):
    with new_instance(tmp_path / "home") as instance:
        yield instance


@pytest.fixture
def deployment(company, instance):
    """A pipeline and three projects that read it, which are discovered and not yet traced."""
    company.bundle(gold="CREATE MATERIALIZED VIEW t AS SELECT amount FROM erp.sales.orders")
    for name in "abc":
        company.project(name, sql("q", "SELECT * FROM main.gold.t", "databricks"))
    deployment = Deployment(company, instance)
    assert deployment.discover().success
    return deployment
