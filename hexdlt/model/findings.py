"""Findings, which report what could not be traced and why."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

EMPTY_FILE = "The file is empty"
"""How the finding for an empty file begins. To `diff`, such a file is an edit and not a failed read."""
OUTSIDE_PREFIXES = "is in the catalog, but outside catalog.prefixes"
"""Part of the message for an unknown table that another entry in the catalog would not mend."""
STAR_OVER_UNKNOWN = (
    "Outputs all columns of something whose columns are not all known. "
    "Name the columns, or add what it reads to the catalog."
)
"""The message for a `*` that cannot be expanded. `findings` follows the `*` to what the catalog lacks."""
MAY_RUN = "It may run all the same."
"""Ends the message of a parse error that is as likely ours as the source's. `check` does not fail on those."""


class Code(StrEnum):
    UNKNOWN_TABLE = "unknown-table"
    AMBIGUOUS_TABLE = "ambiguous-table"
    UNKNOWN_COLUMN = "unknown-column"
    UNKNOWN_COLUMNS = "unknown-columns"
    UNKNOWN_CONNECTION = "unknown-connection"
    UNKNOWN_COMPONENT = "unknown-component"
    PARSE_ERROR = "parse-error"
    UPSTREAM_FAILED = "upstream-failed"
    UNRESOLVED_PARAMETER = "unresolved-parameter"
    DYNAMIC_CODE = "dynamic-code"
    NO_DATASETS = "no-datasets"
    UNREADABLE_FILE = "unreadable-file"
    TOO_LARGE = "too-large"
    INTERNAL_ERROR = "internal-error"


class CodeCell(NamedTuple):
    """A Python cell, which may have any number of nodes, or none."""

    id: str
    label: str | None
    in_app: bool


@dataclass(frozen=True, slots=True)
class Finding:
    """One gap in the lineage. The message says what is missing and how to fix it."""

    code: Code
    message: str
    node: str | None = None
    file: str | None = None
    line: int | None = None
    lacks: str | None = None
    """The column or dataframe that the code needs, if that is certainly absent and not merely unknown."""
    cell: CodeCell | None = None
    """The Python cell that does not parse, if `node` is its project."""
    is_conditional: bool = field(default=False, compare=False)
    """Whether a run may never reach the code, or may catch its error."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    @property
    def is_certain(self) -> bool:
        """Whether the code cannot run as it is. Most findings only say that hexdlt cannot follow it."""
        is_unparsed = self.code is Code.PARSE_ERROR and not self.message.endswith(MAY_RUN)
        return (is_unparsed or self.lacks is not None) and not self.is_conditional

    def sort_key(self) -> tuple[str, int, str, str, str]:
        return (self.file or "", self.line or 0, self.node or "", self.code, self.message)
