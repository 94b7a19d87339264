"""Checks `diff` on small edits in every language: those that change results, and those that keep them.

Each file in `edits/` has a list for each verdict: `changes`, `keeps`, and `unchecked` for code that is not followed.
An edit is a title and indented code, in which `<<old ~> new>>` is what differs and MADE is the dataset or cell to
watch. The answers are model-labelled.
"""

import json
import re
from functools import cache
from pathlib import Path
from textwrap import dedent, indent

import pytest
import yaml

import hexdlt
from tests.support import exports, manifests

ORDERS = {"id": "INT", "shop": "INT", "status": "STRING", "amount": "DOUBLE", "tax": "DOUBLE", "placed": "TIMESTAMP"}
TABLES = {
    "lake.raw.orders": ORDERS | {"tags": "ARRAY<STRING>"},
    "lake.raw.shops": {"id": "INT", "town": "STRING"},
    "lake.raw.returns": {"id": "INT"},
}
SETTINGS = {
    "catalog": {"file": "catalog.json"},
    "databricks": {"defaults": {"catalog": "lake", "schema": "raw"}},
    "hex": {"connections": {"databricks": {"database": "lake", "schema": "raw"}}},
}
IMPORTS = "from pyspark.sql import Window, functions as F, types as T\n"
FRAMES = "df, shops = spark.table('lake.raw.orders'), spark.table('lake.raw.shops')\n"


def pipeline(file, text, version):
    spec = {"catalog": "lake", "schema": "raw", "libraries": [{"file": {"path": file}}]}
    spec["configuration"] = spec["parameters"] = {"floor": str(version)}
    return {
        "databricks.yml": yaml.safe_dump({"bundle": {"name": "b"}, "resources": {"pipelines": {"p": spec}}}),
        file: text,
    }


def project(cells, version):
    opening = [
        exports.sql("df", "SELECT * FROM orders", "databricks"),
        exports.sql("shops", "SELECT * FROM shops", "databricks"),
        exports.sql("renaming", f"SELECT tax AS {('before', 'after')[version]} FROM orders", "databricks"),
        exports.python("opening", f"import pandas as pd\nfloor = {version}"),
        exports.python("dates", f"start = pd.Timestamp.now() - pd.Timedelta(days={version})"),
    ]
    return {"app.yaml": exports.export("app", [*opening, *cells])}


def no_code(name, text):
    [(kind, config)] = yaml.safe_load(text).items()
    return exports.no_code(kind, name, **config)


def semantic_model(name, text):
    model = f"id: {name}\nbase_sql_table: lake.raw.orders\ndimensions: [{{id: tax, type: number}}]\n"
    return model + text


def dbt_project(codes, version):
    """The code of a model is its SQL, after a line of settings if it has any."""
    models = []
    for name, code in codes.items():
        config, _, sql = code.partition("\n") if code.startswith("{") else ("{}", "", code)
        compiled = re.sub(r"(?s)\{% if is_incremental\(\) %\}.*?\{% endif %\}", "", sql)
        kind = "snapshot" if "strategy" in (config := yaml.safe_load(config)) else "model"
        models.append(manifests.model(name, compiled, kind=kind, config=config, raw_code=sql))
    return {"dbt_project.yml": "name: shop", "target/manifest.json": manifests.manifest(*models, adapter="databricks")}


# Each gives the files of a version, 0 or 1, from the code of each edit by its name.
WRITERS = {
    "sql": lambda codes, version: pipeline(
        "p.sql", "".join(f"CREATE MATERIALIZED VIEW {name} AS {code};\n" for name, code in codes.items()), version
    ),
    "declarations": lambda codes, version: pipeline("p.sql", "; ".join(codes.values()).replace("; ", ";\n"), version),
    "pyspark": lambda codes, version: pipeline(
        "p.py",
        f"import dlt\n{IMPORTS}"
        + "".join(f"@dlt.table\ndef {name}():\n{indent(FRAMES + code, '    ')}\n" for name, code in codes.items()),
        version,
    ),
    "python_declarations": lambda codes, version: pipeline(
        "p.py", f"import dlt\n{IMPORTS}" + "\n".join(codes.values()), version
    ),
    "script_sql": lambda codes, version: {f"{name}.sql": code for name, code in codes.items()},
    "script_python": lambda codes, version: {
        f"{name}.py": f"from delta.tables import DeltaTable\n{IMPORTS}{FRAMES}{code}" for name, code in codes.items()
    },
    "hex_sql": lambda codes, version: project([exports.sql(*one, "databricks") for one in codes.items()], version),
    "pandas": lambda codes, version: project([exports.python(*one) for one in codes.items()], version),
    "no_code": lambda codes, version: project([no_code(*one) for one in codes.items()], version),
    "dbt": dbt_project,
    "semantic": lambda codes, version: {f"models/{one[0]}.yml": semantic_model(*one) for one in codes.items()},
}


@cache
def edits_in(language):
    """Returns the title of each edit, its verdict and its code, by a name for what it makes."""
    _, *parts = re.split(r"(?m)^== (\w+)\n", (Path(__file__).parent / "edits" / f"{language}.txt").read_text())
    edits = [
        (title, verdict, dedent(code))
        for verdict, text in zip(parts[::2], parts[1::2], strict=True)
        for title, code in re.findall(r"(?m)^(\S.*)\n((?: .*\n)+)", text)
    ]
    return {f"made_{number}": edit for number, edit in enumerate(edits)}


def in_version(code, version):
    def pick(edit):
        # With nothing before the arrow, the new text keeps the space that sets it off from the word before.
        is_spaced = (
            version
            and not edit[1]
            and edit.string[edit.start() - 1] not in " \n"
            and edit.start()
            and edit[2][:1] != "_"
        )
        return " " * bool(is_spaced) + edit[1 + version]

    return re.sub(r"<<(.*?) ~> (.*?)>>", pick, code)


def write_versions(language, home):
    (home / "hexdlt.yaml").write_text(yaml.safe_dump(SETTINGS))
    (home / "catalog.json").write_text(json.dumps({"tables": TABLES}))
    for version, folder in enumerate(folders := [home / "old", home / "new"]):
        codes = {
            name: in_version(code.replace("MADE", name), version) for name, (*_, code) in edits_in(language).items()
        }
        for path, text in WRITERS[language](codes, version).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
    return folders


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    @cache
    def compare(language):
        home = tmp_path_factory.mktemp(language)
        folders, config = write_versions(language, home), home / "hexdlt.yaml"
        return hexdlt.diff(*folders, config=config)

    return compare


@pytest.mark.parametrize(
    ("language", "name"),
    [pytest.param(one, name, id=f"{one}: {edit[0]}") for one in WRITERS for name, edit in edits_in(one).items()],
)
def test_an_edit_gets_its_verdict(compared, language, name):
    result, (_, verdict, _) = compared(language), edits_in(language)[name]
    is_affected, is_unchecked = (
        any(re.search(rf"\b{name}\b", one) for one in names)
        for names in ([one.name for one in result.affected], [one.title for one in result.unchecked])
    )
    assert result.breaks == []
    assert ("changes" if is_affected else "unchecked" if is_unchecked else "keeps") == verdict
