"""The interfaces that a source kind implements. `registry` lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from hexdlt.catalog.lookups import Lookups
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Node
from hexdlt.model.placeholders import readable
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.code import Statement, words_in
from hexdlt.sources.listing import Entry


class Rows(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str | int | None]]


Summary = dict[str, str | int | Rows]
"""Facts about one source, keyed by the labels under which Dagster shows them."""


class Mention(NamedTuple):
    """A piece of untraced code that may need columns, which no node of the graph records."""

    title: str
    file: str
    line: int | None
    columns: list[str]


class Source(ABC):
    """One parsed project or pipeline. A subclass must be a frozen dataclass, so that it can be stored.

    Only `source_id` and `display_title` are required. The rest let the report show code, and `diff` check more.
    """

    __slots__ = ()

    @property
    @abstractmethod
    def source_id(self) -> str:
        """The name of the source kind and the source's key, as in `hex/4f1c`."""

    @property
    @abstractmethod
    def display_title(self) -> str: ...

    @property
    def purpose(self) -> str | None:
        """What the source's authors say that it is for."""
        return None

    @property
    def is_imported(self) -> bool:
        """Whether other sources of the same kind import this source, so that it is best analysed first."""
        return False

    @property
    def declared_in(self) -> str | None:
        """The file that lists all of the source's files, such as a bundle's YAML."""
        return None

    def own_statements(self) -> Sequence[Statement]:
        """Returns the statements in the source's own files. A source that is made of cells has none."""
        return ()

    def all_statements(self) -> Sequence[Statement]:
        """Returns `own_statements`, plus the statements of the modules that the source imports."""
        return self.own_statements()

    def read_findings(self) -> Sequence[Finding]:
        """Returns the findings that arose while the source's files were read."""
        return ()

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Source":
        """Returns a copy that holds only the given `own_statements`, under a source id of its own."""
        return self

    def for_target(self, target: str) -> "Source":
        """Returns a copy under an id and a title of its own, to be traced beside another target of its bundle."""
        return self

    def withholding(self, tables: Collection[str]) -> "Source":
        """Returns a copy that keeps the tables of these lower-case names to itself, since another source makes them."""
        return self

    def with_ids(self, ids: Mapping[str, str]) -> "Source":
        """Returns a copy whose tables that have no schema get these node ids, by lower-case name."""
        return self

    def semantic_models(self) -> Mapping[str, Statement]:
        """Returns the statement of each semantic model and view by its id."""
        return {}

    def repeated_in(self, other: "Source") -> Sequence[Statement]:
        """Returns the `own_statements` that `other` has a version of, where no table that they make shows that."""
        return ()

    def cell_texts(self) -> Mapping[str, str]:
        return {key: code.text for key, code in self.cell_code().items()}

    def cell_code(self) -> Mapping[str, Statement]:
        """Returns the code of each cell by node id, in their order. A source that is made of files has none."""
        return {}

    def app_tabs(self) -> Sequence[tuple[str | None, Sequence[str]]]:
        """Returns the name of each tab of the source's app, and the node ids of the cells that it lays out."""
        return ()

    def result_variables(self) -> Mapping[str, str]:
        """Returns the result variable of each labelled cell by node id, since the graph has only the label."""
        return {}

    def free_code(self) -> Sequence[str]:
        """Returns the code that may read a table without leaving a node, as by printing or exporting it."""
        return [one.text for one in self.own_statements()]

    def names_hidden_by(self, finding: Finding) -> set[str] | None:
        """Returns the lower-case words that include the name of any table whose reading a finding hides.

        None means that it could be any table.
        """
        texts = [one.text for one in self.all_statements() if one.file == finding.file]
        return words_in(texts) if finding.code is Code.PARSE_ERROR and texts else None

    def mentions(
        self, nodes: Collection[Node], lost: Mapping[str, list[str]], explained: Collection[str]
    ) -> Iterator[Mention]:
        """Yields the places where untraced code may need a column that a change removed.

        Args:
            nodes: All nodes of the graph.
            lost: The columns that each node no longer has, by node id.
            explained: The ids of the nodes that are reported already.
        """
        return iter(())


Raw = TypeVar("Raw")
Parsed = TypeVar("Parsed", bound=Source)


class BaseKind(ABC, Generic[Raw, Parsed]):
    """Defines how the sources of one kind are parsed, analysed and named.

    Every kind is loaded even to query the store, so a subclass imports its parsers inside the methods that need them.
    """

    name: str
    """The prefix of each source id and asset key, so it can never change. It has at most 8 characters."""
    noun: str
    """What one source is called, such as `pipeline`."""
    long_noun: str
    """What one source is called where other kinds could be meant too, such as `Hex project`."""
    platform = "its source"
    """The product that sources of this kind live in, such as `Databricks`."""
    raw_type: type[Raw]
    parsed_type: type[Parsed]
    runs_as_graph = False
    """Whether its datasets are ordered by what they read, so that a cycle among them stops it from starting."""
    has_apps = False
    """Whether sources of this kind mostly read what others make, and show it to people.

    Such a source has the same id everywhere. `diff` recognises any other source by its files and tables.
    """
    reads_without_nodes = False
    """Whether its code may read a table for something other than a table, such as a report, which leaves no edge."""
    owns_tables = False
    """Whether a table that a source of this kind declares can be declared by no other."""

    def __str__(self) -> str:
        return self.name

    @property
    def heading(self) -> str:
        """What a row of output calls all the sources of this kind."""
        return f"{self.noun if self.noun.startswith(self.platform) else self.noun.capitalize()}s"

    @abstractmethod
    def parse(self, raw: Raw) -> Parsed:
        """Splits the raw text from a `Reader` into cells or statements."""

    @abstractmethod
    def mask(self, raw: Raw) -> Raw:
        """Removes secrets from a stored source. Its reader masked it already, but perhaps by older rules."""

    @abstractmethod
    def analyse(self, source: Parsed, lookups: Lookups) -> Analysis:
        """Traces the lineage of one source. Everything outside the source must be reached through `lookups`."""

    def title_of(self, entry: Entry) -> str:
        """Returns the title to show for a stored source whose graph holds no title."""
        return readable(entry.title)

    def declares(self, statement: Statement) -> bool:
        """Whether the statement declares a dataset. Declaring the same dataset twice is an error."""
        return False

    def summary(self, source: Raw | Parsed) -> Summary:
        return {}


SourceKind = BaseKind[Any, Any]
