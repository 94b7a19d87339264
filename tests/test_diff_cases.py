"""Runs the cases in tests/cases/diff through `hexdlt diff`.

A case is written as in tests/support/cases.py. Its `files` are the old version, and its cells and `readers` read them.
`edit` gives each changed path a text and its replacement, a whole new text, or null to delete it. The case expects an
`exit` code, kinds of `changes` (none if the list is empty), and all the cells in `breaks` and `affected`. With `warns`,
something is unchecked, or nothing is. `says` are texts that the reasons hold.
"""

import json

import pytest

from tests.support.cases import load_cases, set_up


def edited(case):
    files = dict(case["files"])
    for path, change in case["edit"].items():
        if isinstance(change, list):
            assert change[0] in files[path]
        files[path] = files[path].replace(*change) if isinstance(change, list) else change
    return {path: text for path, text in files.items() if text is not None}


@pytest.mark.parametrize("case", list(load_cases("diff")))
def test_case(case, company):
    set_up(case | {"files": case.get("readers", {})}, company)
    for version, files in (("old", case["files"]), ("new", edited(case))):
        for path, text in files.items():
            company.write(f"{version}/{path}", text)
    folders = (company.folder / name for name in ("old", "new", "hex", "pipelines"))

    result = company.run("diff", *folders, "--format", "json")

    assert result.exit_code == case["exit"], result.output
    answer = json.loads(result.stdout)
    kinds = {one["change"] for one in answer["changes"]}
    if "changes" in case:
        assert kinds >= set(case["changes"]) if case["changes"] else not kinds, answer["changes"]
    for key in case.keys() & {"breaks", "affected"}:
        cells = {one["name"].removeprefix("project/") for one in answer[key] if one["kind"] == "cell"}
        assert cells == set(case[key]), answer[key]
    if "warns" in case:
        assert bool(answer["unchecked"]) == case["warns"], answer["unchecked"]
    reasons = " ".join(one["reason"] for key in ("breaks", "affected", "unchecked") for one in answer[key])
    assert all(text in reasons for text in case.get("says", [])), reasons
