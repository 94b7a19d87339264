"""How a loop unites the files of a glob is no change, since only a run knows how many there are."""

import pytest

from tests.hexdlt_cli.test_diff_copies import compared

TABLE = """import dlt
from functools import reduce
from glob import glob

@dlt.table
def readings():
    files = [name for name in glob("/Volumes/main/raw/meters/*.csv") if "gas" in name]
{}
    return frame.dropna(how="all")
"""
FOLDED = """    parts = []
    for name in files:
        parts.append(spark.read.csv(name, header=True))
    frame = reduce(lambda one, other: one.unionByName(other), parts)"""
LOOPED = """    frame = None
    for name in files:
        part = spark.read.csv(name, header=True){}
        if frame is None:
            frame = part
        else:
            frame = frame.unionByName(part)"""


@pytest.mark.parametrize(("more", "effects"), [("", []), ('.filter("volume > 0")', ["rows"])])
def test_a_fold_becomes_a_loop(shop, more, effects):
    answer = compared(shop, {"a.py": TABLE.format(FOLDED)}, {"a.py": TABLE.format(LOOPED.format(more))})
    assert [one["effect"] for one in answer["affected"]] == effects
