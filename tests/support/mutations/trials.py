"""Makes one edit to a generated pipeline, and finds out in DuckDB what that does to its tables and cells."""

from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

from tests.support.mutations.edits import MUTATIONS, REFACTORS, RENAMED
from tests.support.mutations.generator import Generator
from tests.support.mutations.running import differs, run
from tests.support.mutations.spelling import Style, files_of

RESTYLINGS = {
    "layout": lambda style: replace(style, spacious=not style.spacious),
    "aliases": lambda style: replace(style, alias="other"),
    "ctes_and_variables": lambda style: replace(style, named_steps=not style.named_steps),
    "subqueries_and_helpers": lambda style: replace(style, compact=not style.compact),
    "files_split_or_joined": lambda style: replace(style, split=not style.split),
}


class Trial(NamedTuple):
    old: dict
    new: dict
    """The files of each version."""
    readers: set
    """The published tables and the cells that both versions have, under their old names."""
    changed: set
    failed: set


@cache
def trial(edit, seed):
    """Makes an edit, given its name. The pipeline is in SQL for an even seed, and in PySpark for an odd one."""
    language = "py" if seed % 2 else "sql"
    for attempt in count():
        make = Generator(f"{edit} {seed} {attempt}")
        old = make.plan()
        style = Style(False, "step", make.chance(0.5), make.chance(0.7), make.chance(0.2))
        options = [old] if edit in RESTYLINGS else list((MUTATIONS | REFACTORS)[edit](old, make))
        # An edit shows nothing in a table that has next to no rows.
        if options and all(len(rows) > 2 for _, rows in run([one for one in old if not one.is_cell], style).values()):
            new, restyled = make.pick(options), RESTYLINGS[edit](style) if edit in RESTYLINGS else style
            if (old_files := files_of(old, style, language)) != (new_files := files_of(new, restyled, language)):
                break
    before = run(old, style)
    assert None not in before.values()
    after = {
        name.removesuffix(RENAMED): result and ([one.removesuffix(RENAMED) for one in result[0]], result[1])
        for name, result in run(new, restyled).items()
    }
    readers = {one.name for one in old if one.kind != "view" and one.name in after}
    failed = {name for name in readers if after[name] is None}
    changed = {name for name in readers - failed if differs(before[name], after[name])}
    return Trial(old_files, new_files, readers, changed, failed)
