"""Traces the views of one schema.

The catalog already lists each view with its true columns, and readers resolve against that. So this analysis only adds
edges and defines nothing: views need no order among themselves, and one that cannot be traced breaks no reader.
"""

from collections.abc import Sequence
from dataclasses import replace

from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.tables import Table
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.metric_views import resolve_metric_view
from hexdlt.languages.sql.queries import resolve_query, statement_scope
from hexdlt.languages.sql.type_names import with_type
from hexdlt.model.columns import Column
from hexdlt.model.findings import MAY_RUN, Code, Finding
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import Namespace, TableName
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.analysis import Analysis, AnalysisBuilder
from hexdlt.sources.views.definitions import query_in, rules_of
from hexdlt.sources.views.schema import Schema, View

# PostgreSQL prints a view's query without the schema of what is in `public`. SQL Server tries `dbo` second.
_SEARCH_PATHS = {"postgres": ("public", None), "redshift": ("public", None), "sqlserver": (None, "dbo")}
"""The schemas in which a bare name is looked for, where None is the view's own."""


def analyse_schema(schema: Schema, lookups: Lookups) -> Analysis:
    builder = AnalysisBuilder(lookups)
    for view in schema.views:
        name = schema.name_of(view)
        # Where code defines the view, the catalog's copy is the same or older.
        if len(tables := lookups.find(name)) == 1 and not lookups.is_defined(name):
            _View(schema, view, tables[0], builder).trace()
    return builder.build()


class _View:
    def __init__(self, schema: Schema, view: View, table: Table, builder: AnalysisBuilder) -> None:
        self._schema = schema
        self._view = view
        self._table = table
        self._builder = builder
        self._derivation = Derivation(table.id, schema.file_of(view), 1)

    def trace(self) -> None:
        derivation, relation = self._derivation, OPAQUE
        if self._view.definition:
            with contained(derivation, _same_line):
                relation = self._as_listed(*self._resolve())
        else:
            derivation.fail(Code.UNKNOWN_COLUMNS, _missing_definition(self._schema))
        bare = self._table.node()
        if derivation.failed:
            inputs = tuple(sorted(derivation.reads))
            self._builder.add_node(replace(bare, inputs=inputs, file=derivation.file, line=1, adds_rows=False))
            self._builder.findings += map(_as_accepted, derivation.findings)
        else:
            self._builder.add(bare, derivation, relation)

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        schema = self._schema
        database, own = self._view.made_in if len(self._view.made_in) == 2 else (schema.database, schema.name)
        names = [
            Namespace(database, one or own, schema.service, schema.platform).complete(parts)
            for one in _SEARCH_PATHS.get(schema.platform or "", (None,))
        ]
        name = next(filter(self._builder.lookups.find, names), names[0])
        return derivation.read(self._builder.table(name, derivation, line, schema.key), line)

    def matching(self, parts: Sequence[str]) -> Sequence[TableName]:
        schema = self._schema
        namespace = Namespace(schema.database, schema.name, schema.service, schema.platform)
        return self._builder.lookups.matching(namespace.complete(parts))

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return derivation.read(self._builder.storage(kind, name, broker))

    def _resolve(self) -> tuple[Relation, bool]:
        """Returns the definition's outputs, and whether their positions are still those that the view was made with."""
        view, rules = self._view, rules_of(self._schema.platform)
        if view.is_metric:
            scope = statement_scope(rules, self, self._derivation, _same_line, {}, None)
            return resolve_metric_view(view.definition, scope), False
        query, names = query_in(view.definition, rules)
        relation = resolve_query(query, statement_scope(rules, self, self._derivation, _same_line, {}, query))
        if names and relation.complete and len(names) == len(relation.columns):
            return Relation([column.renamed(name) for column, name in zip(relation.columns, names, strict=True)]), False
        if names and not relation.complete:
            renamed = [column.renamed(name) for column, name in zip(relation.leading(), names, strict=False)]
            # Snowflake prints a list for every view. Elsewhere a list renames, so a name says nothing of its source.
            rest = relation.slots[len(renamed) :] if self._schema.platform == "snowflake" else ()
            return Relation([*renamed, *rest]), False
        # The tables under a `*` may have gained or moved columns since.
        return relation, view.is_ordered and not query.is_star

    def _as_listed(self, relation: Relation, is_ordered: bool) -> Relation:
        """Returns the columns that the catalog lists, each made by the output of the definition that it stands for."""
        if not self._table.columns:
            return relation
        names = [name.lower() for name in self._view.columns]
        made = dict(zip(names, self._outputs_for(names, relation, is_ordered), strict=True))
        columns = []
        for name, type_ in self._table.columns:
            if (column := made[name.lower()] if name.lower() in made else relation.get(name)) is None:
                message = f"Cannot tell which output of the view's query is its column {name}."
                self._derivation.report(Code.UNKNOWN_COLUMN, f"{message} Check the view, or update the catalog.")
            column = (column or Column(name))._replace(name=name, engine_name=None)
            columns.append(with_type(column, type_) if type_ else column)
        return Relation(columns)

    def _outputs_for(self, names: Sequence[str], relation: Relation, is_ordered: bool) -> Sequence[Column | None]:
        """Pairs the view's columns with the outputs. `CREATE VIEW v (a, b)` renames them, and may not be on record."""
        outputs = relation.columns
        is_as_many = relation.complete and len(outputs) == len(names)
        if is_as_many and is_ordered:
            return outputs
        if len(self._view.outputs) == len(names):
            return [relation.get(name) for name in self._view.outputs]
        # A name at another position than its output's shows that the order cannot be trusted.
        pairs = zip(names, outputs, strict=False)
        if is_as_many and all(relation.find(name) in (None, output) for name, output in pairs):
            return outputs
        return [relation.get(name) for name in names]


def _same_line(line: int) -> int:
    return line


def _missing_definition(schema: Schema) -> str:
    if schema.service is None:
        return "Unity Catalog does not show this view's definition. Grant hexdlt's user SELECT on the view."
    return "OpenMetadata has no definition of this view. Let the user of its ingestion see views' definitions."


def _as_accepted(finding: Finding) -> Finding:
    """The warehouse parsed the definition when it made the view, so a parse error is ours."""
    is_ours = finding.code is Code.PARSE_ERROR and finding.is_certain
    return replace(finding, message=f"{finding.message} {MAY_RUN}") if is_ours else finding
