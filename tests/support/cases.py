"""Runs the lineage cases in tests/cases.

A file has `tables` (the catalog), `config` (more settings) and `cases`; a case may replace either.

A case's input is `dialect` with `sql` (one cell), `cells` (one project), `projects`, or `files`.
It expects `columns` and `uses` (of its one cell) or `expect`, by node name, with any of: `columns` (all, in order
unless `any_order`; case counts with `exact_names`), `from`, `types`, `kind`, `complete`. `uses` are all that
the node and those on the way to it use, and without the key there must be none, unless the file has
`lists_uses: false`. A type may be a list of the spellings that are right. `how` has all derivations of a column or of
a `column.field`, `steps` has texts that its steps hold in that order, and `conditions` has pairs of a kind and a text
that some condition holds. All are model-labelled.
`findings` must all appear, and no failure that is not listed; without the key there must be none.
A file with `runs_on_pandas: false` needs other libraries, so its Python is not also run on real pandas.
`absent` names nodes that must not exist. An unresolved table's name starts with `?`, and a topic's or
path's with `topic:` or `path:`.
"""

import re
from pathlib import Path

import pytest
import yaml

from tests.support import exports

FAILURES = {"parse-error", "upstream-failed", "unreadable-file", "too-large", "ambiguous-table"}


def load_cases(folder="."):
    for path in sorted((Path(__file__).parents[1] / "cases" / folder).glob("*.yaml")):
        document = yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
        for case in document["cases"]:
            shared = {"tables": document.get("tables", {}), "config": document.get("config", {})}
            shared |= {key: document.get(key, True) for key in ("lists_uses", "runs_on_pandas")}
            if "sql" in case:
                case["cells"] = [{"id": "query", "sql": case["sql"], "connection": case["dialect"]}]
                case["expect"] = {"query": {"columns": case["columns"], "uses": case.get("uses", [])}}
            yield pytest.param(shared | case, id=case["id"])


def set_up(case, company):
    company.catalog(case["tables"])
    company.configure(**{"databricks": {"defaults": {}}} | case["config"])
    projects = case.get("projects") or ({"project": case} if "cells" in case else {})
    for name, project in projects.items():
        company.project(name, *map(written_cell, project["cells"]), kind=project.get("hexType", "PROJECT"))
    for path, text in case.get("files", {}).items():
        company.write(f"pipelines/{path}", text)


def written_cell(cell):
    if "sql" in cell:
        return exports.sql(cell["id"], cell["sql"], cell.get("connection"), cell.get("result"))
    if "python" in cell:
        return exports.python(cell["id"], cell["python"])
    nested = cell.get("config", {}).get("cells")
    return cell | {"config": cell["config"] | {"cells": list(map(written_cell, nested))}} if nested else cell


def check(case, lineage):
    for name, wanted in case.get("expect", {}).items():
        _check_node(lineage, name, wanted)
        _check_meaning(lineage, name, wanted)
        assert lineage.uses(name) == _lower(wanted.get("uses", [])) or not case["lists_uses"]
    assert not _lower(case.get("absent", [])) & lineage.names
    listed = set(case.get("findings", []))
    assert listed <= lineage.codes
    assert not (lineage.codes & FAILURES if "findings" in case else lineage.codes) - listed, lineage.findings


def _check_node(lineage, name, wanted):
    if "columns" in wanted:
        spell = str if wanted.get("exact_names") else str.lower
        arrange = dict if wanted.get("any_order") else list
        found = arrange((spell(column), sources) for column, sources in lineage.columns(name).items())
        assert found == arrange((spell(column), _lower(sources)) for column, sources in wanted["columns"].items())
    types = {column.lower(): type_ and type_.replace(" ", "") for column, type_ in lineage.types(name).items()}
    for column, type_ in wanted.get("types", {}).items():
        spellings = type_ if isinstance(type_, list) else [type_]
        assert types[column.lower()] in [one and one.replace(" ", "") for one in spellings], column
    if "from" in wanted:
        assert lineage.reads(name) == _lower(wanted["from"])
    for key in wanted.keys() & {"kind", "complete"}:
        assert lineage.node(name)[key] == wanted[key]


def _check_meaning(lineage, name, wanted):
    for path, ways in wanted.get("how", {}).items():
        assert lineage.how(name, path) == set(ways), path
    for path, parts in wanted.get("steps", {}).items():
        steps = "\n".join(lineage.steps(name, path))
        assert re.search("(?s)" + ".*".join(map(re.escape, parts)), steps) if parts else not steps, steps
    conditions = lineage.conditions(name)
    for how, text in wanted.get("conditions", []):
        assert any(kind == how and text.lower() in written.lower() for kind, written in conditions), conditions


def _lower(names):
    return {name.lower() for name in names}
