import pytest

from hexdlt.model.errors import SettingsError
from hexdlt.settings import load_settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hex: {foldr: a}", "unknown key hex.foldr. Did you mean folder?"),
        ("hex: {connections: {W: {token: hunter2}}}", "unknown key hex.connections.W.token."),
        ("hex: {folder: a, url: b}", "hex: set folder or url, not both"),
        ("catalog: {prefixes: snow}", "catalog.prefixes: expected a list"),
        ("catalog: {prefixes: [a.b.c.d]}", "is not service[.database[.schema]]"),
        ("hex: {connections: {W: {service: <service>}}}", "replace <service> with a name"),
        ("hex: {url: 'https://a'}\nhex: {connections: {}}", "hexdlt.yaml:2: The key hex is given twice"),
        ("openmetadata: {suggest_tag: Sensitive}", "openmetadata.suggest_tag: expected a tag's full name"),
        ("- a", "the top level: expected keys and values"),
        ("hex: [", "not valid YAML"),
    ],
)
def test_bad_settings_name_the_key(tmp_path, text, message):
    (tmp_path / "hexdlt.yaml").write_text(text)
    with pytest.raises(SettingsError) as error:
        load_settings(tmp_path / "hexdlt.yaml")
    assert message in str(error.value)
    assert "hunter2" not in str(error.value)


def test_every_key_is_optional_and_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "hexdlt.yaml").write_text("hex:\ndatabricks: {defaults: {configuration: {year: 2026, on: true}}}")
    settings = load_settings(tmp_path / "hexdlt.yaml")
    assert settings.path(settings.state) == tmp_path / ".hexdlt"
    assert settings.databricks.defaults.configuration == {"year": "2026", "on": "true"}
