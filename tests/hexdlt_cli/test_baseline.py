"""`check --baseline`, which accepts known faults."""

import json

import pytest

from tests.support.exports import app_layout, python, sql


def reading(column, name="q", table="erp.sales.orders"):
    return sql(name, f"SELECT {column} FROM {table}", "databricks")


@pytest.fixture
def file(company):
    """A baseline that accepts a cell's missing column."""
    company.project("board", reading("nope"), appLayout=app_layout("q"))
    company.project("other", reading("amount"))
    file = company.folder / "known" / "faults.yaml"
    assert company.run("check", company.folder / "hex", "--baseline", file, "--update-baseline").exit_code == 0
    return file


@pytest.fixture
def check(company, file):
    def check(*options, paths=("hex", "pipelines")):
        folders = [company.folder / one for one in paths]
        result = company.run("check", *folders, "--baseline", file, *options, "--format", "json")
        answer = json.loads(result.stdout)
        assert result.exit_code == bool(answer["faults"])
        lists = ("faults", "accepted", "mended", "unconfirmed")
        return {key: [one["needs"] or one["id"] for one in answer[key]] for key in lists if answer[key]}

    return check


def test_only_a_new_fault_fails_even_in_the_same_cell(company, check):
    assert check() == {"accepted": ["nope"]}
    company.project("board", reading("nope, wrong"))
    assert check() == {"faults": ["wrong"], "accepted": ["nope"]}


def test_the_text_counts_what_is_accepted_and_names_what_is_mended(company, file):
    company.configure(check={"baseline": "known/faults.yaml"})
    text = company.run("check", company.folder / "hex").stdout
    assert "No new fault was found. The baseline accepts 1 fault, shown in 1 app." in text
    company.project("board", reading("amount"))
    assert "Mended\n  q  column nope  hex/board.yaml\n" in company.run("check", company.folder / "hex").stdout


def test_entries_hold_when_lines_move_and_in_the_store(company, check, file):
    loose = "import dlt\n@dlt.table\ndef t(): return spark.range(1)\nx = = 1\n"
    company.write("pipelines/p.py", loose)
    company.project("board", reading("nope"), python("p", "x = ("))
    before = check("--update-baseline"), file.read_text()
    company.write("pipelines/p.py", "# More\n\n" + loose)
    company.project("board", reading("amount", "first"), python("p", "\n\nx = ("), reading("\n\n NOPE"))
    after = check("--update-baseline")
    assert (len(after.pop("accepted")), after, file.read_text()) == (3, {}, before[1])
    company.publish()
    assert list(check(paths=())) == ["accepted"]
    company.write("pipelines/p.py", loose + "if x\n")
    assert check()["faults"] == ["file:pipelines/p.py"]


@pytest.mark.parametrize(
    ("cell", "state"),
    [
        (reading("amount"), "mended"),
        (reading("amount", table="no.such.table"), "mended"),
        (reading("amount", "another"), "mended"),
        (reading("nope", table="no.such.table"), "unconfirmed"),
        (reading("nope", table="no.such.a, no.such.b"), "unconfirmed"),
    ],
)
def test_an_entry_is_mended_only_if_that_can_be_seen(company, check, file, cell, state):
    company.project("board", cell)
    assert check() == check("--update-baseline") == {state: ["nope"]}
    assert ("nope" in file.read_text()) == (state == "unconfirmed")


def test_an_entry_for_what_was_not_read_is_kept(company, check):
    assert check("--update-baseline", paths=["hex/other.yaml"]) == {"unconfirmed": ["nope"]}
    company.write("hex/board.yaml", "schemaVersion: 3\nmeta: [")
    assert check() == {"unconfirmed": ["nope"]}
    (company.folder / "hex/board.yaml").unlink()
    company.publish()
    assert check(paths=()) == {"mended": ["nope"]}


def test_an_update_keeps_notes_and_odd_names(company, check, file):
    file.write_text(file.read_text() + "  note: Ana will mend it\n")
    company.project("board", reading("nope, `010`, `null`, `a: é`, `1e3`"))
    assert len(check("--update-baseline")["accepted"]) == 5
    assert "note: Ana will mend it" in file.read_text()
    assert list(check()) == ["accepted"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "not a baseline"),
        ("hex: {folder: hex}", "not a baseline"),
        ("format: 1\nfaults: [", "not valid YAML"),
        (b"\xff\x00\x01", "UTF-8"),
        ("format: 2\nfaults: []", "only baselines of format 1"),
        ("format: 1\nfaults: all", "must be a list"),
        ("format: 1\nfaults: [q]", "Entry 1 of faults needs the keys id and fault"),
        ("format: 1\nfaults: [{id: q, fault: colum}]", "none of column, field"),
        ("format: 1\nfaults: [{id: q, fault: column, need: a}]", "unknown key need"),
        ("format: 1\nfaults: [{id: [q], fault: column}]", "needs text for id"),
    ],
)
def test_a_bad_file_is_named_and_left_as_it_is(company, content, said):
    company.project("board", reading("nope"))
    file = company.write("bad.yaml", content)
    before = file.read_bytes()
    for options in ([], ["--update-baseline"]):
        result = company.run("check", company.folder / "hex", "--baseline", file, *options)
        assert (result.exit_code, said in result.output, "bad.yaml" in result.output) == (2, True, True)
    assert file.read_bytes() == before


def test_a_file_that_is_missing_or_cannot_be_written(company):
    company.project("board", reading("nope"))
    for options, said in [
        (["--baseline", company.folder / "absent.yaml"], "does not exist"),
        (["--baseline", company.config / "below.yaml", "--update-baseline"], "cannot be written"),
        (["--update-baseline"], "Name the baseline"),
    ]:
        result = company.run("check", company.folder / "hex", *options)
        assert (result.exit_code, said in result.output) == (2, True)
