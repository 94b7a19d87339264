import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True)
def _isolated_from_the_machine(monkeypatch):
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    for name in ("DAGSTER_HOME", "HEXDLT_CONFIG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def company(tmp_path):
    from tests.support.company import Company

    return Company(tmp_path)
