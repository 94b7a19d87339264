"""The datasets of one pipeline, and the rules for looking them up by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import DATABRICKS, Namespace, TableName
from hexdlt.model.recipes import Effect, Step
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import Relation
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import DeclaredColumn, Expectation
from hexdlt.sources.dlt.specs import Spec


class Defaults(NamedTuple):
    """The default catalog and schema at one statement, for the names that it writes and the names that it reads."""

    writes: Namespace
    reads: Namespace

    @classmethod
    def of(cls, spec: Spec) -> "Defaults":
        own = Namespace(spec.catalog, spec.schema, platform=DATABRICKS)
        # In legacy mode, outside tables take the workspace's defaults, which the pipeline's files do not give.
        return cls(own, Namespace(platform=DATABRICKS) if spec.legacy else own)

    def using(self, database: str | None, schema: str | None) -> "Defaults":
        return Defaults(*(n._replace(database=database or n.database, schema=schema or n.schema) for n in self))


@dataclass(slots=True)
class Flow:
    """One query that fills a dataset."""

    statement: Statement
    defaults: Defaults
    problems: Derivation
    """The findings from reading the statement."""
    query: exp.Expr | None = None
    uses_own: exp.Expr | None = None
    changes: list[tuple[Effect | None, Step, exp.Expr]] = field(default_factory=list)
    """The keys, sequence and conditions of a change flow, which are expressions over the query's source."""
    by_name: bool = False
    python: Callable[[Derivation], Relation] | None = None
    """Set instead of `query` for a Python flow. It traces the function that returns the dataframe."""


@dataclass(slots=True, eq=False)
class Dataset:
    name: TableName
    temporary: bool
    statement: Statement
    declared: bool = False
    """False for a table that flows write to, but that is made elsewhere."""
    made_as: str | None = None
    columns: list[DeclaredColumn] = field(default_factory=list)
    hides_columns: bool = False
    expects: set[str] = field(default_factory=set)
    expects_more: bool = False
    dropping: list[Expectation] = field(default_factory=list)
    """The expectations that drop rows."""
    settings: list[str] = field(default_factory=list)
    flows: list[Flow] = field(default_factory=list)
    storage: Kind | None = None
    """The kind of node, if the dataset is the topic or path behind a sink."""
    broker: Broker | None = None


class Datasets:
    def __init__(self, spec: Spec) -> None:
        self._initial_defaults = Defaults.of(spec).writes
        self._publishes = spec.publishes
        self._temporary: dict[str, Dataset] = {}
        self._published: dict[str, Dataset] = {}
        self._sinks: dict[tuple[Kind, str, str | None], Dataset] = {}

    def all(self) -> list[Dataset]:
        return [*self._temporary.values(), *self._published.values(), *self._sinks.values()]

    def sink(self, kind: Kind, name: str, broker: Broker | None, statement: Statement) -> Dataset:
        dataset = Dataset(TableName(None, None, name), False, statement, storage=kind, broker=broker)
        return self._sinks.setdefault((kind, name, broker.system if broker else None), dataset)

    def declare(self, parts: Sequence[str], temporary: bool, defaults: Defaults, statement: Statement) -> Dataset:
        """Returns the dataset of that name, and creates it if needed. A second declaration gets the same dataset."""
        parts = without_live(parts)
        if temporary or not (self._publishes or len(parts) > 1):
            name = TableName(None, None, ".".join(parts))
            return self._temporary.setdefault(name.table.lower(), Dataset(name, True, statement))
        name = defaults.writes.complete(parts)
        return self._published.setdefault(name.dotted.lower(), Dataset(name, False, statement))

    def find(self, parts: Sequence[str], defaults: Defaults) -> Dataset | None:
        """Looks up one of the pipeline's own datasets. A temporary dataset hides a table of the same name."""
        short = without_live(parts)
        found = self._temporary.get(".".join(short).lower())
        found = found or self._published.get(defaults.writes.complete(short).dotted.lower())
        if found is None and len(short) < len(parts):
            return self._published.get(self._initial_defaults.complete(short).dotted.lower())
        return found


def without_live(parts: Sequence[str]) -> Sequence[str]:
    return parts[1:] if len(parts) == 2 and parts[0].upper() == "LIVE" else parts
