import pytest

from hexdlt.text.masking import mask_secrets
from hexdlt.text.secrets import is_secret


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
    ("language", "source"),
    [
        ("sql", "SET db.password=hunter2;"),
        ("sql", "SET db.password =\n  hunter2;"),
        ("sql", "-- SET db.password=hunter2\nSELECT 'kept'"),
        ("sql", "set `api.token` = 'hunter2;\nhunter2';"),
        (
            "sql",
            "read_kafka(`kafka.sasl.jaas.config` => 'Login a=\"' || 'hunter2' || x || 'hunter2', subscribe => 'kept')",
        ),
        ("sql", "map('awsSecretKey', 'hunter2', 'header', 'kept')"),
        ("sql", "TBLPROPERTIES ('api_key' = 'hunter2', 'tier' = 'kept') OPTIONS (password 'hunter2')"),
        ("sql", "read_files('s3a://id:hunter2@bucket/kept?X-Amz-Signature=hunter2')"),
        ("python", 'PASSWORD = "hunter2"  # was password = "hunter2"\nread.option("token", f"hunter2").load("kept")'),
        ("python", 'options = {"secret": """hunter2""", "topic": "kept"}'),
    ],
)
def test_source_is_masked_in_place(language, source):
    masked = mask_secrets(source, language)
    assert "hunter2" not in masked
    assert (masked.count("\n"), "kept" in masked) == (source.count("\n"), "kept" in source)


@pytest.mark.parametrize(
    "source",
    [
        "SELECT token, password FROM t PIVOT (MAX(v) FOR k IN ('token', 'other')) WHERE token=other_token",
        "CREATE VIEW v COMMENT 'Rows where we set token = null' AS SELECT 1",
        "SELECT * FROM read_files('abfss://landing@store.dfs.example/orders')",
    ],
)
def test_source_about_secrets_is_left_alone(source):
    assert mask_secrets(source, "sql") == source
