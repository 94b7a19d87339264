import gc
import os
import time

import pytest

pytest.register_assert_rewrite("tests.support")


def pytest_collection_finish():
    # What is imported by now never dies, yet the collector would scan it over and over.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _isolated_from_the_machine(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("DAGSTER_", "DATABRICKS_", "HEX"))]:
        monkeypatch.delenv(name)
    # Our own faults are raised, where a user would get a finding.
    monkeypatch.setenv("HEXDLT_DEBUG", "1")
    # This also spares `requests` a search of the environment for proxies, at every request.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "databrickscfg"))
    # So that the SDK looks for no credentials beyond those that a test gives it.
    monkeypatch.setenv("DATABRICKS_AUTH_TYPE", "pat")
    monkeypatch.setattr("hexdlt.clients.retrying.FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def company(tmp_path):
    from tests.support.company import Company

    return Company(tmp_path)


@pytest.fixture
def without_dagster(monkeypatch):
    """`hexdlt sync` runs the planner alone, which saves a second. Its output and exit code are made as ever."""
    from hexdlt.sync.planner import Sync
    from hexdlt.sync.workspace import open_workspace

    def sync(settings, progress, full, allow_empty):
        with open_workspace(settings) as workspace:
            return Sync(workspace, full, allow_empty).run()

    monkeypatch.setattr("hexdlt_assets.in_process.sync", sync)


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
    # The SDK's pauses between retries pass at once, and still use up its budget.
    slept = []
    monkeypatch.setattr("databricks.sdk.clock.RealClock.sleep", lambda clock, seconds: slept.append(seconds))
    monkeypatch.setattr("databricks.sdk.clock.RealClock.time", lambda clock: time.time() + sum(slept))
    with DatabricksStandIn() as server:
        company.base["databricks"] = {"host": server.url, "retry_seconds": 1}
        company.configure()
        yield server
