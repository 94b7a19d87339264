"""What one project or pipeline should look like in OpenMetadata."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.model.columns import Ref
from hexdlt.model.graph import Node

Json = dict[str, Any]
Pair = tuple[str, str]
"""A column mapping: the full names of a column and of one that it feeds."""

CHART, DASHBOARD, MODEL, PIPELINE = "chart", "dashboard", "dashboardDataModel", "pipeline"
CLASSIFICATION = "HexCategories"
UNKNOWN_MAKER = "\n"
"""Stands for whichever cell or dataset made an edge that the store has no record of."""


class End(NamedTuple):
    """One end of an edge. Our own entities have no id until they are written."""

    kind: str
    fqn: str
    id: str | None = None


class Located(NamedTuple):
    """A table, topic or container on the server."""

    end: End
    columns: tuple[Json, ...] = ()
    """The columns' names, full names and types."""
    updated_at: int | None = None

    def column(self, name: str) -> Json | None:
        return column_named(self.columns, name)


def column_named(columns: Iterable[Json], name: str) -> Json | None:
    matches = [column for column in columns if column["name"].lower() == name.lower()]
    return next((column for column in matches if column["name"] == name), matches[0] if matches else None)


class Locator(Protocol):
    def locate(self, node: Node) -> Located | None:
        """Returns the server's entity for a node, or None unless exactly one matches. A look-up that fails raises."""


class Run(NamedTuple):
    """One update of a pipeline, with its states as Databricks names them."""

    began: int
    """When the update began, in milliseconds since 1970."""
    state: str
    flows: tuple[tuple[str, str], ...] | None = None
    """Each flow's dataset and last state. None if the event log has not been read."""
    is_validation: bool = False


@dataclass(frozen=True, slots=True)
class Details:
    """What a workspace's listing says of a project or pipeline, apart from its code."""

    description: str | None = None
    link: str | None = None
    owner: str | None = None
    labels: tuple[str, ...] = ()
    published: bool = True
    runs: tuple[Run, ...] = ()
    problem: str | None = None
    """Why some of this could not be read."""


@dataclass(slots=True)
class Entity:
    """A chart, dashboard, data model or pipeline as hexdlt wants it to be."""

    kind: str
    service: str
    name: str
    title: str
    description: str | None = None
    facts: dict[str, str | None] = field(default_factory=dict)
    """Fields that only hexdlt sets, such as the link. A field whose value is None is left as it is on the server."""
    tags: list[str] = field(default_factory=list)
    owner: str | None = None
    columns: list[Json] = field(default_factory=list)
    tasks: list[Json] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)
    """What each column derives from, by its path. This is how a renamed column is recognized."""
    paths: dict[Ref, str] = field(default_factory=dict)
    """The path that each column of a cell has in a data model."""
    model: str | None = None
    """The data model that a dashboard links to."""
    charts: list[str] = field(default_factory=list)

    @property
    def end(self) -> End:
        return End(self.kind, fqn(self.service, *["model"] * (self.kind == MODEL), self.name))

    @property
    def tag_names(self) -> list[str]:
        return [fqn(CLASSIFICATION, name) for name in self.tags]


@dataclass(slots=True)
class Edge:
    source: End
    target: End
    makers: dict[str, list[Pair]] = field(default_factory=dict)
    """The mappings by maker. A maker is the name of a cell, chart or dataset that gives this edge."""
    sql: str | None = None
    formulas: dict[str, str] = field(default_factory=dict)
    """How each mapped column of the target is computed, by its lower-case full name. A copy has no entry."""

    def emptied(self) -> "Edge":
        return Edge(self.source, self.target)

    @property
    def key(self) -> str:
        return f"{self.source.kind} {self.source.fqn} -> {self.target.kind} {self.target.fqn}"

    @property
    def is_of_project(self) -> bool:
        return not {self.source.kind, self.target.kind}.isdisjoint((MODEL, DASHBOARD))

    @property
    def pairs(self) -> set[Pair]:
        return {pair for pairs in self.makers.values() for pair in pairs}


@dataclass(slots=True)
class Publication:
    """All that one source should have in OpenMetadata, with what is in doubt and so must not be removed."""

    entities: list[Entity] = field(default_factory=list)
    edges: dict[str, Edge] = field(default_factory=dict)
    runs: list[Json] = field(default_factory=list)
    partial: list[str] = field(default_factory=list)
    """Makers whose lineage is not fully known. Nothing that they have published is removed."""
    all_partial: bool = False
    untyped: list[str] = field(default_factory=list)
    """Makers that read an unresolved table. Where a column of theirs has no known type, its published type is kept."""
    reading_unnamed: list[str] = field(default_factory=list)
    """Makers that read something whose name only a run can tell."""
    has_unnamed: bool = False
    """Whether there is a dataset or flow whose name only a run can tell."""
    accounted_for: list[str] = field(default_factory=list)
    """Makers that no unnamed flow can write to, since their own statement holds their query."""
    tables: list[str] = field(default_factory=list)
    """A hash of each table at an edge's end. When a table changes, the server may rewrite its edges."""
    notes: list[str] = field(default_factory=list)

    def retires(self, end: End) -> bool:
        """Whether `end` is a data model or dashboard that is not wanted. Once deleted, its edges cannot be written."""
        return end.kind in (MODEL, DASHBOARD) and all(end.fqn != entity.end.fqn for entity in self.entities)

    def is_partial(self, maker: str) -> bool:
        return self.all_partial or maker in self.partial or (maker == UNKNOWN_MAKER and bool(self.partial))

    def may_be_hidden(self, maker: str) -> bool:
        """Whether an edge that the maker no longer gives may still exist, behind a name that is not known."""
        return maker in self.reading_unnamed or (self.has_unnamed and maker not in self.accounted_for)

    def add(self, source: End, target: End, maker: str, pairs: set[Pair]) -> Edge:
        new = Edge(source, target)
        edge = self.edges.setdefault(new.key, new)
        edge.makers[maker] = sorted({*edge.makers.get(maker, ()), *pairs})
        return edge

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
