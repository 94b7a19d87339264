"""Checks `diff` against what generated edits really do to generated pipelines, when both versions run in DuckDB."""

import json
import os
from collections import Counter
from difflib import unified_diff
from functools import cache
from typing import NamedTuple

import pytest

import hexdlt
from hexdlt.queries.diff import normal_form
from tests.support.mutations.edits import MUTATIONS, REFACTORS, RENAMED
from tests.support.mutations.generator import RAW
from tests.support.mutations.trials import RESTYLINGS, Trial, trial

EDITS = [*MUTATIONS, *REFACTORS, *RESTYLINGS]
# `SEEDS` counts the trials of all edits together.
SEEDS = range(max(2, int(os.environ.get("SEEDS", 0)) // len(EDITS)))
SETTINGS = "{catalog: {file: catalog.json}, databricks: {defaults: {catalog: lake, schema: gold}}}"
CATALOG = {f"lake.raw.{table}": dict.fromkeys(columns, "BIGINT") for table, columns in RAW.items()}


class Verdict(NamedTuple):
    truth: Trial
    affected: set
    breaks: set

    def __str__(self):
        old, new = ("".join(files.values()).splitlines() for files in self.truth[:2])
        return "\n".join(unified_diff(old, new, n=1000, lineterm=""))


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    home = tmp_path_factory.mktemp("mutations")
    (home / "hexdlt.yaml").write_text(SETTINGS)
    (home / "catalog.json").write_text(json.dumps({"tables": CATALOG}))

    @cache
    def compare(edit, seed):
        truth, folders = trial(edit, seed), [home / f"{edit}-{seed}" / version for version in ("old", "new")]
        for folder, files in zip(folders, truth[:2], strict=True):
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text)
        result = hexdlt.diff(*folders, config=home / "hexdlt.yaml")
        return Verdict(truth, *(set(map(short_name, nodes)) for nodes in (result.affected, result.breaks)))

    return compare


def short_name(node):
    return node.name.rpartition(".")[2].removesuffix(RENAMED)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("edit", MUTATIONS)
def test_every_reader_that_changes_or_fails_is_named(verdict, edit, seed):
    truth, affected, breaks = found = verdict(edit, seed)
    assert breaks & truth.readers == truth.failed, str(found)
    assert truth.changed <= affected, str(found)


def test_a_field_that_only_an_expectation_needs(verdict):
    test_every_reader_that_changes_or_fails_is_named(verdict, "field_renamed_alone", 10)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("edit", [*REFACTORS, *RESTYLINGS])
def test_a_refactor_names_no_reader(verdict, edit, seed):
    truth, affected, breaks = found = verdict(edit, seed)
    assert truth.changed | truth.failed == set(), str(found)
    assert affected | breaks == set(), str(found)


@pytest.mark.parametrize("edit", MUTATIONS)
def test_every_kind_of_mutation_does_harm(verdict, edit):
    harmful = next(seed for seed in range(30) if (truth := trial(edit, seed)).changed or truth.failed)
    test_every_reader_that_changes_or_fails_is_named(verdict, edit, harmful)


@pytest.mark.parametrize(
    ("rule", "fault", "edit"),
    [
        ("joined", lambda left, right, *_: normal_form.all_of([left, right]), "another_kind_of_join"),
        ("repeats_in", lambda left, right: 0, "other_side_of_a_self_join"),
    ],
)
def test_a_fault_in_diff_is_caught(verdict, monkeypatch, rule, fault, edit):
    monkeypatch.setattr(normal_form, rule, fault)
    with pytest.raises(AssertionError):
        for seed in range(30):
            test_every_reader_that_changes_or_fails_is_named(verdict.__wrapped__, edit, seed)


def test_most_readers_that_are_named_do_change(verdict):
    counts = Counter()
    for truth, affected, _ in (verdict(edit, seed) for edit in MUTATIONS for seed in SEEDS):
        running = truth.readers - truth.failed
        counts.update(trials=1, failed=len(truth.failed), running=len(running), changed=len(truth.changed))
        counts.update(named=len(affected & running), rightly=len(affected & truth.changed))
        counts.update(named_after_harm=len(affected & running) * bool(truth.changed))
    print(dict(counts))
    assert counts["rightly"] / counts["named_after_harm"] > 0.6, counts
    # Naming every reader would be safe too, and this is what it would score.
    assert counts["rightly"] / counts["named"] > 2 * counts["changed"] / counts["running"], counts
