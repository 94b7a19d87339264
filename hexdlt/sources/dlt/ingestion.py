"""Traces managed ingestion pipelines. They have no code, so the spec says which tables they copy."""

from hexdlt.catalog.tables import Table
from hexdlt.languages.sql import dialects
from hexdlt.languages.sql.databricks_syntax import HISTORY_COLUMNS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.queries import statement_scope
from hexdlt.languages.sql.scope import FromItem, NoTables
from hexdlt.languages.sql.tokens import tokenize
from hexdlt.model.columns import Column, Slot
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind
from hexdlt.model.names import DATABRICKS, TableName
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.model.recipes import Effect
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation, without_columns
from hexdlt.sources.analysis import AnalysisBuilder
from hexdlt.sources.dlt.specs import Ingestion, Spec
from hexdlt.sources.dlt.sql_files import parse_expression


def trace_ingestion(ingestion: Ingestion, spec: Spec, builder: AnalysisBuilder) -> None:
    names = ".".join(filter(None, (*ingestion.source, *ingestion.destination, *ingestion.include, *ingestion.exclude)))
    database, schema, name = ingestion.destination
    if has_placeholder(names):
        builder.findings.append(Finding(*explain(names), file=spec.file))
        return
    if not (name and schema):
        source = ".".join(filter(None, ingestion.source)) or "a report"
        message = f"Only a run can tell which tables are ingested from {source}. List them one by one to trace them."
        builder.findings.append(Finding(Code.DYNAMIC_CODE, message, file=spec.file))
        return
    table = builder.lookups.place(TableName(database, schema, name, platform=DATABRICKS))
    derivation = Derivation(table.id, spec.file, None)
    origin = TableName(ingestion.source[0], ingestion.source[1], ingestion.source[2] or "")

    def is_elsewhere(other: Table) -> bool:
        same_service = other.name.service is not None and other.name.service == table.name.service
        return other.name.platform != DATABRICKS and other.id != table.id and not same_service

    if ingestion.report:
        rows = derivation.read(builder.storage(Kind.PATH, ingestion.report))
    elif not origin.table:
        # A message bus has no table to copy, so lineage begins at the destination.
        rows = OPAQUE
    elif ingestion.from_unity:
        rows = derivation.read(builder.table(origin._replace(platform=DATABRICKS), derivation, None, spec.key))
    else:
        # The copied table is in another system, even if Databricks has a table of the same name.
        rows = derivation.read(builder.table(origin, derivation, None, spec.key, is_elsewhere))
    _restrict(rows, ingestion, derivation)
    added = [*filter(None, [ingestion.metadata_column]), *(HISTORY_COLUMNS if ingestion.keeps_history else ())]
    builder.define(table, derivation, Relation([*_copied(rows, ingestion, derivation), *map(Column, added)]))


def _restrict(rows: Relation, ingestion: Ingestion, derivation: Derivation) -> None:
    """Records the filter, keys and sequence, as for a change flow."""
    if text := ingestion.row_filter:
        # A filter that cannot be read leaves the copied columns as they are, so it does not fail the table.
        own = Derivation(derivation.node_id, derivation.file, None)
        with contained(own, lambda line: None):
            condition = parse_expression(tokenize(text, dialects.DATABRICKS), text)
            scope = statement_scope(dialects.DATABRICKS, NoTables(), own, lambda line: None, {}, condition)
            scope.add(FromItem(rows))
            own.restrict(Effect.FILTER, text, [scope.context.evaluate(condition, scope)])
        derivation.absorb(own)
    for how, words, names in (
        (Effect.DISTINCT, "KEYS", ingestion.keys),
        (Effect.SORT, "SEQUENCE BY", ingestion.sequence_by),
    ):
        if names:
            derivation.restrict(how, f"{words} ({', '.join(names)})", filter(None, map(rows.get, names)))


def _copied(rows: Relation, ingestion: Ingestion, derivation: Derivation) -> list[Slot]:
    if ingestion.include:
        for name in ingestion.include:
            if rows.get(name) is None:
                message = f"The source has no column {name}. Check include_columns."
                derivation.report(Code.UNKNOWN_COLUMN, message, lacks=None if rows.holders(name) else name)
        return [rows.get(name) or Column(name) for name in ingestion.include]
    return without_columns(rows.slots, ingestion.exclude)
