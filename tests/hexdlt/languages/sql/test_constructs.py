import re
from pathlib import Path

import pytest
import yaml

from tests.support.notebooks import trace_cells

HERE = Path(__file__).parent
TABLES = yaml.safe_load((HERE.parents[2] / "cases/sql.yaml").read_text())["tables"]


def constructs():
    lines = iter(enumerate((HERE / "constructs.txt").read_text().splitlines(), 1))
    for number, line in lines:
        if line.startswith("["):
            platform = line.strip("[]")
        elif line and not line.startswith("#"):
            yield pytest.param(platform, line, next(lines)[1].removeprefix("=>"), id=f"{platform}-line{number}")


def short(names):
    return sorted(re.sub(r"shop\.(sales\.)?", "", name) for name in names)


@pytest.mark.parametrize(("platform", "sql", "expected"), list(constructs()))
def test_construct(platform, sql, expected):
    lineage = trace_cells({"q": sql}, platform, TABLES)
    outputs = [" ".join([f"{name}:", *short(sources)]) for name, sources in lineage.columns("q").items()]
    outputs += [] if lineage.node("q")["complete"] else ["..."]
    found = ["; ".join(outputs), " ".join(short(lineage.uses("q"))), " ".join(sorted(lineage.codes))]
    assert found == [part.strip() for part in [*expected.split("|"), "", ""][:3]]
