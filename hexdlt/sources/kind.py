"""What a kind of source has to provide. `registry` lists the kinds that there are."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from hexdlt.catalog.lookups import Lookups
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Node
from hexdlt.model.placeholders import readable
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.code import Statement
from hexdlt.sources.listing import Entry


class Rows(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str | int | None]]


Summary = dict[str, str | int | Rows]
"""Facts about one source, by their labels, as Dagster shows them."""


class Mention(NamedTuple):
    """Code that names columns where no node records it."""

    title: str
    file: str
    line: int | None
    columns: list[str]


class Source(ABC):
    """One parsed project, pipeline or the like. A subclass is a frozen dataclass, so that it can be stored.

    Only the first two members are required. The others let the report show source, and `diff` look closer.
    """

    __slots__ = ()

    @property
    @abstractmethod
    def source_id(self) -> str:
        """Its kind's name and its key, as in `hex/4f1c`."""

    @property
    @abstractmethod
    def display_title(self) -> str: ...

    @property
    def is_imported(self) -> bool:
        """Whether others of its kind build on it, so that it is best analysed before them."""
        return False

    @property
    def declared_in(self) -> str | None:
        """The file that lists all of its files, such as a bundle's."""
        return None

    def own_statements(self) -> Sequence[Statement]:
        """For a source that is a set of files."""
        return ()

    def all_statements(self) -> Sequence[Statement]:
        """With those of the modules that it imports."""
        return self.own_statements()

    def read_findings(self) -> Sequence[Finding]:
        """What went wrong in reading its files."""
        return ()

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Source":
        """A source with only some of `own_statements`, under an id that no other has."""
        return self

    def cell_texts(self) -> Mapping[str, str]:
        """For a source that is a list of cells: the code of each, by its node's id."""
        return {}

    def result_variables(self) -> Mapping[str, str]:
        """By node id, the variable that holds the result of a cell which the graph calls by its label."""
        return {}

    def mentions(
        self, nodes: Collection[Node], lost: Mapping[str, list[str]], explained: Collection[str]
    ) -> Iterator[Mention]:
        """Where untraced code may need a column that is gone.

        Args:
            nodes: All of the graph's.
            lost: By node id, the columns that it no longer has.
            explained: The ids of the nodes that are reported already.
        """
        return iter(())


Raw = TypeVar("Raw")
Parsed = TypeVar("Parsed", bound=Source)


class BaseKind(ABC, Generic[Raw, Parsed]):
    """How one kind of source is parsed, analysed and named.

    Questions about the store load every kind, so its methods import the parsers only when they are called.
    """

    name: str
    """At most 8 characters. It begins each source's id and each asset's key, so it can never change."""
    noun: str
    """What one source is called, such as `pipeline`."""
    long_noun: str
    """The same, for where other kinds may be meant, such as `Hex project`."""
    raw_type: type[Raw]
    parsed_type: type[Parsed]
    has_apps = False
    """Whether its sources mostly read what others make, and show it to people.

    Such a source is known by its id everywhere. Any other is recognised in `diff` by its files and tables.
    """

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def parse(self, raw: Raw) -> Parsed:
        """Splits what a reader gave into cells or statements."""

    @abstractmethod
    def mask(self, raw: Raw) -> Raw:
        """Takes the secrets out of what was stored. A reader has done so too, but perhaps by older rules."""

    @abstractmethod
    def analyse(self, source: Parsed, lookups: Lookups) -> Analysis:
        """Traces one source. It may see the rest of the world only through `lookups`."""

    def title_of(self, entry: Entry) -> str:
        """For a stored source whose graph gives it no title."""
        return readable(entry.title)

    def declares(self, statement: Statement) -> bool:
        """Whether the statement declares a dataset, which only one may do."""
        return False

    def summary(self, source: Raw | Parsed) -> Summary:
        return {}


SourceKind = BaseKind[Any, Any]
