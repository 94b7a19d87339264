"""Tells a dataframe that no cell defines from one that may be defined in a way that hexdlt does not follow."""

import re

from hexdlt.sources.hex.project import Cell, Project

_BUILT_IN = re.compile(r"(?i)(?:hex|duckdb|pg|sqlite|pragma)_")
_DEFINES_ANY_NAME = re.compile(
    r"\b(?:exec|globals|locals|vars|setattr|get_ipython|duckdb|__main__)\b|import\s+\*|%(?:run|store|load)\b"
)
_MAKES_A_TABLE = re.compile(r"(?i)\b(?:create|attach|import)\b")
_DEFINE_NOTHING = ("MARKDOWN", "TEXT", "COMPONENT_IMPORT")


def may_define(project: Project, name: str) -> bool:
    """Whether a run may find a dataframe of this name, though no cell above its reader is seen to define one."""
    if not (project.is_python and name.isidentifier()) or _BUILT_IN.match(name):
        return True
    return any(_may_define(cell, name) for cell in project.cells)


def _may_define(cell: Cell, name: str) -> bool:
    # A cell further down may have been run first.
    if name.lower() in map(str.lower, cell.variables):
        return True
    if cell.type == "CODE":
        return bool(_DEFINES_ANY_NAME.search(cell.source) or re.search(rf"(?i)\b{name}\b", cell.source))
    if cell.type == "SQL":
        return cell.dataframe_sql and bool(_MAKES_A_TABLE.search(cell.source))
    return not (cell.variables or cell.reads or cell.type in _DEFINE_NOTHING)
