import os

import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True)
def _isolated_from_the_machine(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("DAGSTER_", "DATABRICKS_", "HEX"))]:
        monkeypatch.delenv(name)
    # Our own faults are raised, where a user would get a finding.
    monkeypatch.setenv("HEXDLT_DEBUG", "1")
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "databrickscfg"))
    # So that the SDK looks for no credentials beyond those that a test gives it.
    monkeypatch.setenv("DATABRICKS_AUTH_TYPE", "pat")
    monkeypatch.setattr("hexdlt.clients.retrying.FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def company(tmp_path):
    from tests.support.company import Company

    return Company(tmp_path)


@pytest.fixture(scope="session", params=["0.2.0"])
def release(request, tmp_path_factory):
    from tests.support.releases import Release

    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
def hex_api(company, monkeypatch):
    """A Hex workspace, which the company reads in place of its folder."""
    from tests.support.hex_stand_in import TOKEN, HexStandIn

    monkeypatch.setenv("HEX_API_TOKEN", TOKEN)
    with HexStandIn() as server:
        server.connect("warehouse", "snowflake", database="erp", schema="sales")
        company.base["hex"] = {"url": server.url, "requests_per_minute": 600_000}
        company.configure()
        yield server


@pytest.fixture
def databricks_api(company, monkeypatch):
    from tests.support.databricks_stand_in import TOKEN, DatabricksStandIn

    monkeypatch.setenv("DATABRICKS_TOKEN", TOKEN)
    with DatabricksStandIn() as server:
        company.base["databricks"] = {"host": server.url, "retry_seconds": 1}
        company.configure()
        yield server
