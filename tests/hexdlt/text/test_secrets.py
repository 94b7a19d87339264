import pytest

from hexdlt.text.secrets import is_secret, mask_secrets


@pytest.mark.parametrize(
    "name",
    ["db.password", "API_TOKEN", "clientSecret", "fs.azure.account.key.store", "kafka.sasl.jaas.config", "apiKey"],
)
def test_secret_names(name):
    assert is_secret(name, "x")


@pytest.mark.parametrize("name", ["primary_key", "source.catalog", "author", "secret_scope", "tokens_table", "path"])
def test_ordinary_names(name):
    assert not is_secret(name, "x")


def test_a_value_may_give_itself_away():
    assert is_secret("url", "postgresql://app:hunter2@db/shop")
    assert is_secret("url", "jdbc:sqlserver://db;user=app;password=hunter2")
    assert not is_secret("url", "abfss://landing@store.dfs.example/orders")


@pytest.mark.parametrize(
    "source",
    [
        "SET db.password=hunter2;",
        "set `api.token` = 'hunter2;\nhunter2';",
        "read_kafka(`kafka.sasl.jaas.config` => 'Login required user=\"hunter2\";', subscribe => 'kept')",
        'map("cloudFiles.clientSecret", "hunter2", "header", "kept")',
        "read_files('s3a://id:hunter2@bucket/kept')",
    ],
)
def test_source_is_masked_in_place(source):
    masked = mask_secrets(source)
    assert "hunter2" not in masked
    assert (masked.count("\n"), "kept" in masked) == (source.count("\n"), "kept" in source)


def test_a_query_about_tokens_is_left_alone():
    source = "SELECT token, password FROM t PIVOT (MAX(v) FOR k IN ('token', 'other')) WHERE token=other_token"
    assert mask_secrets(source) == source
