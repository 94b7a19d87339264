"""The result types of the queries. Their fields are the keys of `--format json`, in order, and so are public."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Result:
    def to_json(self) -> str:
        """Returns what the command prints with `--format json`."""
        return json.dumps(self, default=vars)


@dataclass(frozen=True)
class NodeInfo:
    """A table, a temporary dataset, a topic, a path, a cell or a project."""

    id: str
    kind: str
    name: str
    title: str
    cell_type: str | None
    in_app: bool
    """Whether the node is a cell that a published app shows."""
    made_in: str | None
    """The title of the project or pipeline that makes the node, or None if the node is only read."""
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
    shown: list[str] = field(hash=False)
    """The titles of the affected cells that the project's app shows."""
    views: int | None = None
    """How often the app was viewed in the last 30 days. Only a workspace tells this."""
    last_viewed: str | None = None
    """When it was last viewed, in ISO 8601."""


@dataclass(frozen=True)
class Derivation:
    """One way in which values get from the subject to a node's column, or from that column to the subject."""

    column: str
    field: str | None
    how: str
    """The strongest thing that happens anywhere on the way, in the words of the graph document."""
    masked: bool


@dataclass(frozen=True)
class ImpactSubject(NodeInfo):
    resolved: bool
    column: str | None
    """A struct's field is named `column.field`."""
    listed: bool
    """False if the node does not list the column. The node is then incomplete, so the column may still exist."""
    similar: list[str]
    """Known columns that may have been meant instead."""


@dataclass(frozen=True)
class Downstream(NodeInfo):
    parent: str
    """The id of the node through which this node is first reached."""
    depth: int
    effect: Literal["breaks", "values", "rows", "maybe"]
    resolved: bool
    columns: list[str]
    """The node's columns whose values change."""
    uses: list[str]
    """The affected upstream columns that the node filters, joins or groups by."""
    rows: bool
    uncertain: bool
    """Whether the node may depend on the subject in ways that are not traced."""
    derivations: list[Derivation]


@dataclass(frozen=True)
class Impact(Result):
    subject: ImpactSubject
    downstream: list[Downstream]
    """The affected nodes, each listed after its parent."""
    apps: list[App]
    lookalikes: list[str]
    """Unresolved tables that may be the subject or an affected table. Their readers are not in `downstream`."""
    blind_spots: int
    """How many findings could hide a reader."""
    unexplained: list[str]
    """The unexplained tables that may be built from the subject, the most read first."""


@dataclass(frozen=True)
class Contribution(NodeInfo):
    """A node, with the columns that it contributes to the subject of an `Origin`."""

    columns: list[str]
    """The node's columns whose values reach the subject."""
    uses: list[str]
    """The node's columns that only filter or join on the way to the subject."""
    resolved: bool
    is_source: bool
    """Whether lineage ends here: the node has no inputs and is not a cell."""
    findings: list[str]
    derivations: list[Derivation]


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
    unexplained: list[str]
    """The unexplained tables on the way. Lineage ends at them only because the reading does."""


@dataclass(frozen=True)
class Expression:
    text: str
    file: str | None
    line: int | None
    alias: str | None = None
    """The name that SQL gives the result."""


@dataclass(frozen=True)
class Operand:
    """A column that a clause reads, followed back through copies to where it is computed or starts."""

    read_from: str
    """The id of the node that the clause reads directly."""
    read_as: str
    """The column's name in that node."""
    node: str
    title: str
    column: str
    how: str | None
    """How it reaches a formula's result, in the words of the graph document. None in a condition."""
    masked: bool


@dataclass(frozen=True)
class Clause:
    """A formula or a condition."""

    how: str
    """`formula`, `union` for a column that stacks copies, or the `how` of a condition, such as `filter`."""
    node: str
    column: str | None
    """The column that a formula or a union gives."""
    steps: list[Expression]
    operands: list[Operand]
    fingerprint: str | None
    rows_only: bool
    """Whether it only helps to decide which rows count."""


@dataclass(frozen=True)
class Hop(NodeInfo):
    clauses: list[Clause]
    rows_only: bool
    findings: list[str]


@dataclass(frozen=True)
class Computation:
    subject: OriginSubject
    sources: list[Contribution]
    """The nodes where the values and the rows start, each with only the columns that start there."""
    hops: list[Hop]
    """The nodes that compute, filter, join or group, each listed after those that it reads."""
    copies: list[str]
    """The titles of the nodes that are left out of `hops` because they only copy."""
    unexplained: list[str]


@dataclass(frozen=True)
class Pairing:
    """A clause of one computation, lined up with its counterpart in the other."""

    verdict: Literal["shared", "same", "alike", "differs"]
    ours: Clause | None
    theirs: Clause | None


@dataclass(frozen=True)
class Explanation(Computation, Result):
    against: Computation | None = None
    pairings: list[Pairing] = field(default_factory=list)


@dataclass(frozen=True)
class Place:
    node: str | None
    title: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Cause:
    """A group of findings that share one message."""

    code: str
    cause: str
    fix: str
    columns: int
    """How many columns are untraced because of these findings, including those downstream."""
    places: list[Place]
    missing: list[str]
    """The names in `Findings.missing` whose entries in the catalog file would mend this."""
    settings: str | None
    """The lines for `hexdlt.yaml` that mend it and all causes with its fix. Words in capitals are to be filled in."""


@dataclass(frozen=True)
class Missing:
    """A table, a path or a topic that the catalog lacks, or lacks columns of, with all the findings that it causes."""

    name: str
    kind: str
    codes: list[str]
    columns: int
    """How many columns these findings affect, including those downstream."""
    places: list[Place]
    entry: str
    """Its line for the catalog file, with the columns that are seen in use."""
    needs_all_columns: bool
    """Whether a `*` reads it, so that the entry must list every column."""


@dataclass(frozen=True)
class Coverage:
    columns: int
    traced: int
    coverage: float
    """The share of columns that no finding affects, from 0 to 1."""
    uncatalogued: int
    """How many more are traced, but to something that the catalog lacks."""
    not_traced: int
    end_to_end: int
    """How many are traced all the way to origins: topics, paths, constants and the tables in `catalog.origins`."""
    end_to_end_coverage: float


@dataclass(frozen=True)
class SourceCoverage:
    id: str
    kind: str
    title: str
    columns: int
    traced: int
    coverage: float
    uncatalogued: int
    not_traced: int
    end_to_end: int
    end_to_end_coverage: float


@dataclass(frozen=True)
class PassedOver:
    """A file that might have held lineage, and that no kind of source took."""

    file: str
    reason: str

    @classmethod
    def each(cls, reasons: Mapping[str, str]) -> list["PassedOver"]:
        return [cls(file, reason) for file, reason in reasons.items()]


@dataclass(frozen=True)
class Findings(Result):
    causes: list[Cause]
    """The causes, costliest first."""
    coverage: list[SourceCoverage]
    """The coverage of each source, lowest first."""
    overall: Coverage
    missing: list[Missing]
    """What the catalog lacks, costliest first."""
    unexplained: list[str]
    passed_over: list[PassedOver] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    dataset: str
    id: str
    change: str
    """The kind of change, such as `added`, `removed`, `retyped` or `rederived`."""
    column: str | None
    old: str | None
    new: str | None
    """The two types, kinds, lists of inputs, formulas or conditions. Only the part that differs is given."""
    made_in: str | None = None
    """The title of the project or pipeline that makes the dataset or cell."""
    file: str | None = None
    line: int | None = None
    """Where the change is in the new version. None if nothing is left there."""
    old_file: str | None = None
    old_line: int | None = None
    old_steps: list[Expression] = field(default_factory=list, hash=False)
    new_steps: list[Expression] = field(default_factory=list, hash=False)
    """The formulas or conditions that only one version has, each with its line."""
    renamed_to: str | None = None
    """For what is `removed`, the name of the added column or dataset that is computed in the same way."""
    renamed_from: str | None = None
    """For what is `added`, the other half of that pair."""


@dataclass(frozen=True)
class Break(NodeInfo):
    id: str | None  # type: ignore[assignment]
    """None for a break in a file where no declaration could be read."""
    reason: str
    direct: bool
    """False if the node breaks only because something that it reads breaks."""
    causes: list[int] = field(default_factory=list, kw_only=True, hash=False)
    """The positions in `Comparison.changes` of the changes that lead to this. A syntax error has none."""


@dataclass(frozen=True)
class Affected(Break):
    """A dataset or cell that still runs, but whose numbers change. It is `direct` if it is itself edited."""

    effect: Literal["values", "rows"]
    columns: list[str]
    """The node's columns whose values change. With other rows, any of the rest may too."""


@dataclass(frozen=True)
class Exposure(NodeInfo):
    """A cell of an app that newly shows personal data with no mask."""

    column: str
    source: str
    """The column that holds the data, with its table's name."""
    label: str | None
    """Its key in `sensitive.columns`. None if that is not set, and a mask was removed."""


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
    """What may break, but could not be traced well enough to tell."""
    new_findings: list[NewFinding]
    blind_spots: int
    notes: list[str]
    unexplained: list[str]
    """The unexplained tables that may be built from what changed or breaks."""
    passed_over: list[PassedOver] = field(default_factory=list)
    affected: list[Affected] = field(default_factory=list)
    affected_apps: list[App] = field(default_factory=list)
    """The projects in which numbers change. One that breaks too is in both lists, each time with those cells."""
    exposures: list[Exposure] = field(default_factory=list)
    folder: str = "."
    """The folder that was compared, from the current one. The files of both versions are relative to it."""


FaultKind = Literal["column", "field", "table", "cycle", "syntax"]


@dataclass(frozen=True)
class Fault(NodeInfo):
    """Why a dataset or cell certainly cannot run. For code in neither, `kind` is `file` and `id` is `file:PATH`."""

    fault: FaultKind
    needs: str | None
    """The column, `column.field` or table that is absent."""
    reason: str
    takes_down: list[NodeInfo] = field(hash=False)
    """The other datasets and cells that cannot run because of it."""
    apps: list[App] = field(hash=False)


@dataclass(frozen=True)
class KnownFault:
    """An entry of a baseline. The first four fields identify the fault, and the rest are for people."""

    id: str
    fault: FaultKind
    needs: str | None = None
    reason: str | None = None
    """Only a fault that is in no dataset or cell has it."""
    title: str | None = None
    file: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class CheckResult(Result):
    faults: list[Fault]
    """Those that the baseline does not accept. The ones in the most viewed apps come first."""
    apps: list[App]
    """The projects in which the faults break something."""
    accepted: list[Fault]
    mended: list[KnownFault]
    unconfirmed: list[KnownFault]
    """The entries whose fault was not found, but whose code was not read or could not be checked."""
    sound: int
    """How many datasets and cells were checked in full, and are not broken."""
    unchecked: list[Unchecked]
    notes: list[str]
    passed_over: list[PassedOver] = field(default_factory=list)
