import pytest

from tests.support.exports import export, sql

CELL = sql("towns", "SELECT city\nFROM erp.sales.stores -- café\n", "snowflake")
VIEW = "CREATE MATERIALIZED VIEW towns AS\nSELECT city FROM erp.sales.stores -- café\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends_change_nothing(company, encoding, line_end):
    files = [company.project("p", CELL), company.write("pipelines/a.sql", VIEW), company.config]
    plain = company.trace_json()
    for file in [*files, company.folder / "catalog.json"]:
        file.write_bytes(file.read_text(encoding="utf-8").replace("\n", line_end).encode(encoding))
    assert company.trace_json() == plain


@pytest.mark.parametrize(
    ("path", "content", "line", "cause"),
    [
        ("hex/bad.yaml", b"", 1, "empty"),
        ("hex/bad.yaml", b"schemaVersion: 3\nmeta:\n  title: caf\xe9\n", 3, "not valid UTF-8"),
        ("hex/bad.yaml", b"schemaVersion: 3\nmeta:\n  title: [a\n  b: 1\n", 4, "not valid YAML"),
        ("hex/bad.yaml", b"schemaVersion: 3\nmeta: {projectId: b}\ncells: 3\n", 1, "not a list"),
        ("hex/bad.yaml", b"schemaVersion: 3\nmeta: {projectId: b}\ncells: [3]\n", 1, "not a cell"),
        ("hex/bad.yaml", b"PK\x03\x04\x00\x00", 1, "not text"),
        ("pipelines/bad.sql", b"SELECT 1;\n-- caf\xe9", 2, "not valid UTF-8"),
        ("pipelines/bad.sql", b" \n", 1, "empty"),
        ("pipelines/bad.ipynb", b'{"cells": [\n', 2, "not valid JSON"),
        ("pipelines/other/databricks.yml", b"bundle:\n  name: [\n", 3, "not valid YAML"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_goes_on(company, path, content, line, cause):
    company.project("p", CELL)
    company.write("pipelines/a.sql", VIEW)
    company.write(path, content)
    lineage = company.trace()
    (finding,) = lineage.findings
    assert (finding["code"], finding["file"], finding["line"]) == ("unreadable-file", path, line)
    assert cause in finding["message"]
    assert {"towns", "main.retail.towns"} <= lineage.names


def test_a_yaml_error_does_not_quote_the_file(company):
    company.project("p", CELL)
    company.write("hex/bad.yaml", "schemaVersion: 3\nprojectAssets:\n  envVars:\n  - value: 'hunter2\nmeta: [")
    assert "hunter2" not in company.trace_json()


def test_two_files_with_one_project(company):
    company.project("p", CELL)
    company.write("hex/same.yaml", export("p", [CELL]))
    assert company.trace().findings == []
    company.write("hex/same.yaml", export("p", []))
    assert [finding["file"] for finding in company.trace().findings] == ["hex/same.yaml"]


def test_nothing_outside_the_folder_is_read(company):
    outside = company.write("outside.sql", "CREATE MATERIALIZED VIEW outside AS SELECT 1 AS x")
    (company.folder / "pipelines/link.sql").symlink_to(outside)
    libraries = "[{file: {path: ../../outside.sql}}, {glob: {include: ../../**}}]"
    company.write(
        "pipelines/b/databricks.yml", f"resources: {{pipelines: {{p: {{schema: s, libraries: {libraries}}}}}}}"
    )
    lineage = company.trace()
    assert lineage.nodes == {}
    assert len(lineage.findings) == 3


def test_the_bundle_target_can_be_chosen(company):
    company.write("pipelines/a.sql", VIEW)
    company.write(
        "pipelines/databricks.yml",
        "targets: {dev: {default: true}, prod: {}}\n"
        "resources: {pipelines: {p: {catalog: main, schema: '${bundle.target}', libraries: [{file: {path: a.sql}}]}}}",
    )
    company.configure(databricks={"target": "prod"})
    assert "main.prod.towns" in company.trace().names
    company.configure(databricks={"target": "staging"})
    assert "no target staging, only dev, prod" in company.run("trace", company.folder).stderr
