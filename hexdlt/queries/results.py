"""The answers to questions. Their fields are the keys of `--format json`, in order, and so are public."""

import json
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    def to_json(self) -> str:
        """What the command prints with `--format json`."""
        return json.dumps(self, default=vars)


@dataclass(frozen=True)
class NodeInfo:
    """A table, a temporary dataset, a topic, a path, a cell or a project."""

    id: str | None
    """None only for a break in a file that declares nothing which could be read."""
    kind: str
    name: str
    title: str
    cell_type: str | None
    in_app: bool
    """Whether people see it in a published app."""
    made_in: str | None
    """The title of its project or pipeline. None for what is only read."""
    owner: str | None
    link: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True)
class App:
    """A project that is affected."""

    id: str
    title: str
    owner: str | None
    link: str | None
    published: bool
    shown: list[str]
    """The titles of its affected cells that its app shows."""


@dataclass(frozen=True)
class ImpactSubject(NodeInfo):
    resolved: bool
    column: str | None
    listed: bool
    """False if the column is not among those that are known. The node is then incomplete, so it may still exist."""
    similar: list[str]
    """Known columns that may have been meant instead."""


@dataclass(frozen=True)
class Downstream(NodeInfo):
    parent: str
    """The id of the node through which it is first reached."""
    depth: int
    effect: Literal["breaks", "values", "rows", "maybe"]
    resolved: bool
    columns: list[str]
    """Those of its columns whose values change."""
    uses: list[str]
    """The affected columns that it filters, joins or groups by."""
    rows: bool
    uncertain: bool
    """It may depend on the subject in ways that are not traced."""


@dataclass(frozen=True)
class Impact(Result):
    subject: ImpactSubject
    downstream: list[Downstream]
    """Each comes after its parent."""
    apps: list[App]
    lookalikes: list[str]
    """Unresolved tables that may be one of the above. Their readers are left out."""
    blind_spots: int
    """How many findings could hide a reader."""


@dataclass(frozen=True)
class Contribution(NodeInfo):
    columns: list[str]
    """Those whose values reach the subject."""
    uses: list[str]
    """Those that only filter or join on the way."""
    resolved: bool
    is_source: bool
    """Whether lineage ends here."""
    findings: list[str]


@dataclass(frozen=True)
class OriginSubject(Contribution):
    column: str | None
    listed: bool
    similar: list[str]


@dataclass(frozen=True)
class Upstream(Contribution):
    parent: str
    depth: int


@dataclass(frozen=True)
class Origin(Result):
    subject: OriginSubject
    upstream: list[Upstream]


@dataclass(frozen=True)
class Place:
    node: str | None
    title: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Cause:
    """All findings with one message."""

    code: str
    cause: str
    fix: str
    columns: int
    """How many columns it costs, downstream included."""
    places: list[Place]


@dataclass(frozen=True)
class Coverage:
    columns: int
    traced: int
    coverage: float
    """From 0 to 1."""


@dataclass(frozen=True)
class SourceCoverage:
    id: str
    kind: str
    title: str
    columns: int
    traced: int
    coverage: float


@dataclass(frozen=True)
class Findings(Result):
    causes: list[Cause]
    """The costliest first."""
    coverage: list[SourceCoverage]
    """The worst first."""
    overall: Coverage


@dataclass(frozen=True)
class Change:
    dataset: str
    id: str
    change: str
    """Such as `added`, `removed`, `retyped` or `rederived`."""
    column: str | None
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Break(NodeInfo):
    reason: str
    direct: bool
    """False if it breaks only because something that it reads does."""


@dataclass(frozen=True)
class Unchecked:
    title: str
    made_in: str | None
    file: str | None
    line: int | None
    reason: str


@dataclass(frozen=True)
class NewFinding:
    code: str
    file: str | None
    line: int | None
    message: str


@dataclass(frozen=True)
class Comparison(Result):
    changes: list[Change]
    breaks: list[Break]
    apps: list[App]
    """The projects that break."""
    unchecked: list[Unchecked]
    """What may break without that being traced."""
    new_findings: list[NewFinding]
    blind_spots: int
    notes: list[str]
