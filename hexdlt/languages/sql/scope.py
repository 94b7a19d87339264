"""Scopes, which hold the tables, columns and aliases that a name can refer to at one point of a query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from hexdlt.languages.sql.dialects import Clause, Rules
from hexdlt.languages.sql.functions.type_rules import TypeRules
from hexdlt.languages.sql.outline import Outline
from hexdlt.model.columns import Column, Slot
from hexdlt.model.findings import Code
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import TableName
from hexdlt.model.placeholders import explain
from hexdlt.model.recipes import Effect
from hexdlt.model.rows import Combined
from hexdlt.model.spans import Span
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation

Udfs = Mapping[str, Callable[[Sequence[Column]], Column]]
"""The functions that Python has registered for SQL, by lower-case name."""


class World(Protocol):
    """Supplies the tables, files and topics that a statement reads. Each call records the read in `derivation`."""

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation: ...

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation: ...


@runtime_checkable
class ListsTables(Protocol):
    """A world that can list the known tables which a name such as `events_*` matches. Listing is no read."""

    def matching(self, parts: Sequence[str]) -> Sequence[TableName]: ...


class NoTables:
    """The world of code that is evaluated for its own sake, so that whatever it reads is unknown."""

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        return OPAQUE

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return OPAQUE


@dataclass(slots=True)
class Context:
    """Holds the state that all scopes of one statement share."""

    rules: Rules
    types: TypeRules
    world: World
    derivation: Derivation
    locate: Callable[[int], int | None]
    """Turns a line of the statement's text into a line of its file."""
    query: Callable[[exp.Expr, "Scope"], Relation]
    evaluate: Callable[[exp.Expr, "Scope"], Column]
    value: Callable[[exp.Expr, "Scope"], Column]
    """`query`, `evaluate` and `value` are callbacks, so that modules which call each other need no circular import."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Session variables and named parameters with known values, by lower-case name."""
    outline: Outline | None = None
    udfs: Udfs = field(default_factory=dict)

    def item(self, node: exp.Expr) -> Span:
        """Returns where a select item, a condition or a call is written."""
        return (self.outline and self.outline.item(node)) or self._generated([node])

    def clause(self, items: Sequence[exp.Expr]) -> Span:
        """Returns where a list of keys is written."""
        return (self.outline and self.outline.clause(items[0], items[-1])) or self._generated(items)

    def _generated(self, nodes: Sequence[exp.Expr]) -> Span:
        """Spells out what has no position in the text, such as a bare NULL."""
        text = ", ".join(n.sql(self.rules.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE) for n in nodes)
        return Span.of(text, self.derivation.file, self.line(nodes[0].parent or nodes[0]) or self.derivation.line)

    def line(self, node: exp.Expr | None) -> int | None:
        name = node.args.get("this") if node is not None else None
        if type(name) is exp.Identifier and (line := name.meta_get("line")):
            return self.locate(line)
        for part in node.dfs() if node is not None else ():
            if line := part.meta_get("line"):
                return self.locate(line)
        return None

    def report(self, code: Code, message: str, node: exp.Expr | None, lacks: str | None = None) -> None:
        self.derivation.report(code, message, self.line(node), lacks)

    def report_placeholder(self, text: str, node: exp.Expr | None) -> None:
        self.report(*explain(text), node)

    def report_unmodelled(self, node: exp.Expr, what: str | None = None) -> None:
        message = f"hexdlt does not follow {what or node.key.upper()}, so some lineage is missing here."
        self.report(Code.UNKNOWN_COLUMNS, message, node)


class FromItem:
    """One item of a FROM clause, such as a table or subquery.

    Args:
        relation: The item's columns.
        path: The lower-case parts that qualify its columns: its alias, or its name as written.
        aliased: False if `path` is a table's name, which a column's qualifier may spell out more fully.
        value: What the bare name stands for if each row is one value, like `x` in BigQuery's `UNNEST(xs) AS x`.
    """

    __slots__ = ("aliased", "index", "name", "needs_qualifier", "path", "relation", "row_wins", "value")

    def __init__(
        self, relation: Relation, path: tuple[str, ...] = (), aliased: bool = True, value: Column | None = None
    ) -> None:
        self.relation = relation
        self.index = relation.index
        self.path = path
        self.name = path[-1] if path else None
        self.aliased = aliased
        self.needs_qualifier = False
        """Whether the query reads this item through its alias, so a bare name tries other items' wildcards first."""
        self.row_wins = True
        """Whether the item's name hides a column of that name, in a dialect where it can."""
        self.value = value


class Scope:
    """Holds the names that are visible in one query. A name that is not found here is looked up in `parent`."""

    __slots__ = (
        "alias_definitions",
        "aliases",
        "aliases_visible",
        "aliases_win",
        "bound",
        "context",
        "ctes",
        "expansion",
        "inferred",
        "is_fallback",
        "parent",
        "projecting",
        "row",
        "shared",
        "sources",
        "windowed",
        "windows",
    )

    def __init__(self, context: Context, parent: "Scope | None" = None) -> None:
        self.context = context
        self.parent = parent
        self.ctes: dict[str, tuple[Relation, Conditions]] = {}
        self.sources: list[FromItem] = []
        self.row: list[Slot] = []
        """The columns and wildcards that `*` expands to."""
        self.shared: dict[str, Column] = {}
        """Columns that belong to no one source, such as the keys of USING."""
        self.windows: dict[str, exp.Expr] = {}
        self.windowed: Combined | None = None
        """The rows that the select list's windows see. WHERE is read after that list, and fills them in."""
        self.aliases: dict[str, Column] = {}
        self.alias_definitions: dict[str, exp.Expr] = {}
        """The expressions of aliases that may be read before they are defined. Each is resolved when first read."""
        self.aliases_visible = False
        self.aliases_win = False
        self.inferred: set[str] = set()
        """Names already taken to be columns of a source with no known schema."""
        self.bound: Mapping[str, Column] = {}
        """The parameters of the lambdas that enclose the expression being resolved."""
        self.is_fallback = False
        """Whether this scope's sources count only when no wildcard of a nearer scope could hold the name."""
        self.projecting: exp.Expr | None = None
        """The item of the select list that is being resolved."""
        self.expansion: Expansion | None = None

    def child(self) -> "Scope":
        return Scope(self.context, self)

    def root(self) -> "Scope":
        scope = self
        while scope.parent is not None:
            scope = scope.parent
        return scope

    def enclosing(self) -> "Scope":
        """Returns the outer scope for a subquery in FROM, which in most dialects cannot see the tables beside it."""
        if self.context.rules.implicit_lateral:
            return self.as_fallback()
        return self.parent or Scope(self.context)

    def as_fallback(self) -> "Scope":
        view = Scope(self.context, self.parent)
        view.sources, view.shared, view.is_fallback = self.sources, self.shared, True
        return view

    def add(self, source: FromItem) -> None:
        self.sources.append(source)
        self.row += source.relation.slots

    def replace_sources(self, source: FromItem) -> None:
        self.sources, self.row, self.shared = [], [], {}
        self.add(source)

    def enter(self, clause: Clause) -> None:
        rules = self.context.rules
        self.aliases_visible = clause in rules.aliases_in
        self.aliases_win = clause in rules.aliases_win_in

    def cte(self, name: str) -> Relation | None:
        """Reads the CTE of that name, if there is one, so that its conditions become those of the current query."""
        key = name.lower()
        scope: Scope | None = self
        while scope is not None:
            if key in scope.ctes:
                relation, conditions = scope.ctes[key]
                self.context.derivation.conditions.include(conditions)
                return relation
            scope = scope.parent
        return None

    def use(self, node: exp.Expr) -> None:
        """Records the columns of an expression as uses."""
        self.context.derivation.uses |= self.context.evaluate(node, self).inputs

    def filter(self, node: exp.Expr) -> None:
        """Records the condition of a clause such as WHERE."""
        context = self.context
        test = node.this if isinstance(node, exp.Where | exp.Having | exp.Qualify | exp.PreWhere) else node
        context.derivation.restrict(Effect.FILTER, context.clause([test]).step(), [context.evaluate(test, self)])


@dataclass(slots=True)
class Expansion:
    """Tracks a DuckDB output such as `MAX(COLUMNS('a.*'))`, which is repeated once for each column that matches."""

    matched: Relation | None = None
    pattern: str | None = None
    current: Column | None = None
