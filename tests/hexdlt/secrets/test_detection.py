import pytest

from hexdlt.secrets.detection import is_secret, without_credentials


@pytest.mark.parametrize(
    "name",
    [
        "db.password",
        "API_TOKEN",
        "clientSecret",
        "fs.azure.account.key.store",
        "kafka.sasl.jaas.config",
        "apiKey",
        "AUTHTOKEN",
        "db_pw",
    ],
)
def test_secret_names(name):
    assert is_secret(name, "x")


@pytest.mark.parametrize(
    "name", ["primary_key", "source.catalog", "author", "secret_scope", "token_events", "auth_db", "path"]
)
def test_ordinary_names(name):
    assert not is_secret(name, "x")


@pytest.mark.parametrize(
    "value",
    [
        "postgresql://app:hunter2@db/shop",
        "jdbc:sqlserver://db;user=app; Password=hunter2",
        "host=db user=app password=hunter2",
        '{"password": "hunter2"}',
        "https://api.example/x?api_key=hunter2",
    ],
)
def test_a_value_may_give_itself_away(value):
    assert is_secret("url", value)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("s3a://id:a/hunter2@bucket/x", "s3a://bucket/x"),
        ("s3a://id:***@bucket/x", "s3a://bucket/x"),
        ("https://store.example/c?sv=1&sig=hunter2", "https://store.example/c"),
        ("https://store.example/c?format=csv", "https://store.example/c?format=csv"),
        ("abfss://landing@store.example/token=usdc/a?.csv", "abfss://landing@store.example/token=usdc/a?.csv"),
    ],
)
def test_an_address_loses_only_its_credentials(address, name):
    assert without_credentials(address) == name
