import pytest

from hexdlt.formats.yaml_loading import load_yaml
from hexdlt.sources.hex.export import parse_export, read_export
from hexdlt.sources.hex.export_recognition import identify
from tests.support import exports
from tests.support.exports import export, sql

HEAD = "schemaVersion: 3\nmeta: {projectId: p, title: 'Café ☕ 😀'}\n"
TAIL = "cells:\n- cellType: SQL\n  cellId: a\n  config:\n    source: |\n      SELECT 1\n"


@pytest.mark.parametrize(
    "assets",
    [
        "projectAssets:\n  envVars:\n    - name: KEY\n      value: hunter2 # was hunter2\n",
        "projectAssets:\n  envVars:\n  - value: |\n      hunter2\n      hunter2\n    name: KEY\n",
        "projectAssets:\n  envVars:\n  - name: KEY\n    value: >-\n      hunter2\n\n  other: 1\n",
        "projectAssets:\n  envVars:\n  - value: 'hunter2\n      hunter2'\n    name: KEY\n",
        'projectAssets: {"envVars": [{name: KEY, value: "hunter2"}]}\n',
        "projectAssets:\n  envVars: {KEY: hunter2}\n",
        "kept: &secret hunter2\nprojectAssets:\n  envVars: [{name: KEY, value: *secret}]\n",
        "kept: &all [{name: KEY, value: hunter2}]\nprojectAssets:\n  envVars: *all\n",
    ],
)
def test_environment_values_are_removed_and_lines_stay(assets):
    text = HEAD + assets + TAIL
    stored = read_export(text, "p.yaml")
    assert "hunter2" not in stored.content
    assert "KEY" in stored.content
    assert load_yaml(stored.content)["meta"]["title"] == "Café ☕ 😀"
    assert parse_export(stored).cells[0].line == text.count("\n")


def test_a_connections_name_may_hold_brackets():
    text = HEAD + "sharedAssets:\n  dataConnections:\n    - dataConnectionId: abc # Prod (EU) (cloudsql__postgres)\n"
    text += TAIL
    (connection,) = parse_export(read_export(text, "p.yaml")).connections
    assert (connection.id, connection.name, connection.platform) == ("abc", "Prod (EU)", "postgres")


def test_a_no_break_space_after_a_key_is_a_space():
    assert load_yaml("bundle:\n  name:\xa0shop\xa0one") == {"bundle": {"name": "shop\xa0one"}}


def test_cells_with_one_id_are_both_kept():
    project = parse_export(read_export(export("p", [sql("a", "SELECT 1"), sql("a", "SELECT 2")]), "p.yaml"))
    assert len({cell.id for cell in project.cells}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "version: 2\nmodels: [{name: orders, meta: {owner: me}}]\n",
        "kind: A\n---\nkind: B\n",
        "replicas: {{ .Values.count }}\n{{- end }}\n",
        "Bucket: !Ref Other\n",
        "schemaVersion: '2.2'\nmainSteps: []\n",
        "- a\n- b\n",
    ],
)
def test_other_yaml_is_not_an_export(text):
    assert identify(text, "other.yaml") is None


def test_a_finding_points_at_its_line_through_jinja(company):
    source = "SELECT\n{# a\ncomment #}\n{% if a %}\n  amount,\n{% endif %}\n  missing\nFROM erp.sales.orders\n"
    file = company.project("p", sql("a", "SELECT 1\n"), sql("b", source, "snowflake"))
    (finding,) = company.trace().findings
    assert file.read_text().splitlines()[finding["line"] - 1].strip() == "missing"


def test_secrets_in_code_are_masked_and_lines_keep_their_numbers(company):
    code = 'API_KEY = "hunter2"\nurl = "postgres://me:hunter3@db/x"\nkept = load[["missing"]]\n'
    load = exports.sql("load", "SELECT amount FROM erp.sales.orders", "postgres")
    file = company.project("p", exports.python("one", "password = 'hunter4'"), load, exports.python("two", code))
    [finding] = company.sync().findings
    assert 'load[["missing"]]' in file.read_text().splitlines()[finding["line"] - 1]
    assert b"hunter" not in company.state_bytes()


def test_a_secret_is_masked_in_a_cell_that_has_a_no_break_space():
    source = "      source: |\n        password = 'hunter2'\n        note:\xa0str = 'x'\n"
    text = HEAD + "cells:\n  - cellType: CODE\n    cellId: c\n    config:\n" + source
    assert "hunter2" not in read_export(text, "p.yaml").content
