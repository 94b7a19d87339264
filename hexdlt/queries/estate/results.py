"""The results of these questions. Their fields are the keys of `--format json`, and so are public."""

from dataclasses import dataclass, field
from typing import Literal

from hexdlt.queries.results import App, NodeInfo, Result, Unchecked

Form = Literal["as_is", "transformed", "aggregated", "masked", "filtered"]
NeededBy = Literal["nothing", "unused_datasets", "drafts", "unviewed_apps"]


@dataclass(frozen=True)
class PersonalColumn:
    """A column or a field in which personal data starts."""

    node: str
    name: str
    """The column's name, with its table's."""
    labels: list[str] = field(hash=False)
    """Its keys in `sensitive.columns`, and its tags."""
    reasons: list[str] = field(hash=False)


@dataclass(frozen=True)
class Sighting(NodeInfo):
    """A cell that personal data reaches."""

    app: str
    """The id of the cell's project, or of one whose app lays out this cell of a component, as in `Sensitive.apps`."""
    column: str | None
    """None if the data only decides the cell's rows. `*` stands for what it shows in no listed column."""
    form: Form
    unmasked: bool
    """Whether the data may be read off the cell. An aggregate such as `MAX(email)` hides nothing."""
    labels: list[str]
    path: list[str]
    """The columns that the data passes, from the one in which it starts."""


@dataclass(frozen=True)
class Sensitive(Result):
    apps: list[App]
    """The projects that personal data reaches. `shown` has the cells that show it unmasked."""
    cells: list[Sighting]
    columns: list[PersonalColumn]
    unchecked: list[Unchecked]
    """The cells of published apps that may show personal data in ways that are not traced."""
    unmatched: list[str]
    """The patterns that match no known column."""
    blind_spots: int
    unexplained: list[str]
    """The unexplained tables that may be built from personal data."""
    warnings: list[str] = field(default_factory=list)
    """Why the catalogs' tags may be missing or out of date."""


@dataclass(frozen=True)
class UnusedPart(NodeInfo):
    """A table, or some of its columns."""

    whole: bool
    """Whether this is said of the table itself, and so of all of its columns."""
    columns: list[str]
    needed_by: NeededBy
    """The most that is known to need it."""
    readers: list[str]
    """The titles of the datasets and projects that read it directly."""
    doubt: str | None
    """Why more may need it than is known."""


@dataclass(frozen=True)
class Unused(Result):
    unused: list[UnusedPart]
    """What no project needs, directly or through other datasets."""
    barely_used: list[UnusedPart]
    """What only drafts or unviewed apps need."""
    uncertain: list[UnusedPart]
    """What would be in one of those lists, but for a reader that is not fully known."""
    tables: int
    columns: int
    """How many tables and columns were judged."""
    notes: list[str]


@dataclass(frozen=True)
class Match(NodeInfo):
    """Its `file` and `line` are those of the formula or the condition, if one matched."""

    matched: Literal["name", "column", "formula", "condition"]
    column: str | None
    text: str | None
    """The formula or the condition."""


@dataclass(frozen=True)
class Search(Result):
    matches: list[Match]
    """The closest first."""
    blind_spots: int
