"""Traces a pipeline's datasets, each after the datasets that it reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp
from sqlglot.tokens import Token

from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.tables import Table
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.queries import resolve_query, statement_scope
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import NO_INPUTS, Inputs, Wildcard
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind, Node
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.operators import union_by_name
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.analysis import Analysis, AnalysisBuilder
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import bind, in_declared_order
from hexdlt.sources.dlt.datasets import Dataset, Datasets, Defaults, Flow, without_live
from hexdlt.sources.dlt.declarations import read_declarations
from hexdlt.sources.dlt.ingestion import trace_ingestion
from hexdlt.sources.dlt.parameters import named_parameters
from hexdlt.sources.dlt.pipeline import Pipeline
from hexdlt.sources.dlt.sql_files import parse_expression


def analyse_pipeline(pipeline: Pipeline, lookups: Lookups) -> Analysis:
    return _Pipeline(pipeline, lookups).analyse()


class _Pipeline:
    def __init__(self, pipeline: Pipeline, lookups: Lookups) -> None:
        self._spec = pipeline.spec
        self._parameters = named_parameters(pipeline.spec)
        self._builder = AnalysisBuilder(lookups)
        self._datasets = Datasets(pipeline.spec)
        self._results: dict[Dataset, Readable] = {}
        self._waiting: set[Dataset] = set()
        self._needed: list[Dataset] = []
        findings = read_declarations(pipeline, self._datasets, lambda defaults: _Tables(self, defaults))
        self._builder.findings += [*pipeline.findings, *findings]

    def analyse(self) -> Analysis:
        datasets = self._datasets.all()
        for ingestion in self._spec.ingestions:
            trace_ingestion(ingestion, self._spec, self._builder)
        if not (datasets or self._spec.managed or self._builder.findings):
            message = f"Pipeline {self._spec.name} declares no datasets. Check its libraries."
            self._builder.findings.append(Finding(Code.NO_DATASETS, message, file=self._spec.file))
        # A dataset that reads an untraced dataset waits on the stack, and is traced again once that one is done.
        stack = datasets[::-1]
        while stack:
            dataset = stack[-1]
            if dataset not in self._results:
                self._waiting.add(dataset)
                self._needed = []
                self._trace(dataset)
                if self._needed:
                    stack += self._needed
                    continue
            self._waiting.discard(stack.pop())
        return self._builder.build()

    def table(self, parts: Sequence[str], defaults: Defaults, derivation: Derivation, line: int | None) -> Relation:
        dataset = self._datasets.find(parts, defaults)
        short = without_live(parts)
        namespace = defaults.writes if len(short) < len(parts) else defaults.reads
        name = dataset.name if dataset else namespace.complete(short)
        if has_placeholder(name.dotted):
            derivation.report(*explain(name.dotted), line)
            return OPAQUE
        if dataset is None:
            return derivation.read(self._builder.table(name, derivation, line, self._spec.key), line)
        if dataset in self._results:
            return derivation.read(self._results[dataset], line)
        if dataset not in self._waiting:
            self._needed.append(dataset)
        # Assume that any named column exists. This result is kept only in a cycle, where nothing better is known.
        return derivation.read(Readable(replace(self._bare_node(dataset)[0], columns=(), wildcards=(Wildcard(),))))

    def storage(self, kind: Kind, name: str, derivation: Derivation) -> Relation:
        return derivation.read(self._builder.storage(kind, name))

    def _bare_node(self, dataset: Dataset) -> tuple[Node, Table | None]:
        """Returns a dataset's node without edges, and its catalog table if other sources can read the dataset."""
        name = dataset.name
        if dataset.storage:
            return self._builder.storage(dataset.storage, name.table).node, None
        if dataset.temporary:
            return Node(f"temporary:{self._spec.key}/{name.table.lower()}", Kind.TEMPORARY, name.table), None
        if not name.schema:
            return Node(f"table:{self._spec.key}/{name.dotted.lower()}", Kind.TABLE, name.dotted), None
        table = self._builder.lookups.place(name)
        return table.node(), table

    def _trace(self, dataset: Dataset) -> None:
        statement = dataset.statement
        if has_placeholder(dataset.name.dotted):
            self._builder.findings.append(Finding(*explain(dataset.name.dotted), None, statement.file, statement.line))
            self._builder.findings += [finding for flow in dataset.flows for finding in flow.problems.findings]
            return
        node, table = self._bare_node(dataset)
        derivation = Derivation(node.id, statement.file, statement.line)
        derivation.expects, derivation.places = dataset.expects, {statement.place}
        relation = self._merge_flows(dataset, derivation)
        if self._needed:
            return
        if dataset.storage:
            # A topic or a path has no schema to look up, so its unknown columns are not reported.
            self._results[dataset] = Readable(self._builder.add_edges(node, derivation, relation))
        elif table is None:
            self._results[dataset] = self._builder.add(node, derivation, relation)
        else:
            if table.complete and not dataset.declared:
                relation = Relation([*relation.slots, *([Wildcard()] if relation.complete else [])])
            self._results[dataset] = self._builder.define(table, derivation, relation)

    def _merge_flows(self, dataset: Dataset, derivation: Derivation) -> Relation:
        sound = []
        for flow in dataset.flows:
            own = Derivation(derivation.node_id, flow.statement.file, flow.statement.line)
            own.places = {flow.statement.place}
            relation = self._run(flow, own)
            if dataset.columns and not own.failed:
                relation = bind(relation, dataset.columns, own, sole_query=not flow.by_name)
            derivation.absorb(own)
            sound += [] if own.failed else [relation]
        derivation.failed = bool(dataset.flows) and not sound
        if dataset.columns:
            return in_declared_order(
                union_by_name(sound) if sound else Relation([]),
                dataset.columns,
                lambda formula, row: self._generated(formula, row, dataset.statement, derivation),
            )
        if not dataset.flows:
            derivation.report(
                Code.UNKNOWN_COLUMNS, "No flow of this pipeline fills the table. Add one, or declare its columns."
            )
        return union_by_name(sound if sound and len(sound) == len(dataset.flows) else [*sound, OPAQUE])

    def _run(self, flow: Flow, derivation: Derivation) -> Relation:
        derivation.findings += [replace(finding, node=derivation.node_id) for finding in flow.problems.findings]
        derivation.failed = flow.problems.failed
        if flow.python is not None:
            return flow.python(derivation)
        if flow.query is not None and not derivation.failed:
            with contained(derivation, flow.statement.locate):
                relation = resolve_query(flow.query, self._scope(flow.statement, derivation, flow.defaults))
                if flow.uses_own is not None:
                    derivation.uses |= self._inputs_in_row(flow.uses_own, relation, flow.statement, derivation)
                return relation
        return OPAQUE

    def _generated(self, formula: list[Token], row: Relation, statement: Statement, derivation: Derivation) -> Inputs:
        with contained(derivation, statement.locate):
            return self._inputs_in_row(parse_expression(formula), row, statement, derivation)
        return NO_INPUTS

    def _inputs_in_row(
        self, expression: exp.Expr, row: Relation, statement: Statement, derivation: Derivation
    ) -> Inputs:
        scope = self._scope(statement, derivation)
        scope.add(FromItem(row))
        return scope.context.inputs(expression, scope)

    def _scope(self, statement: Statement, derivation: Derivation, defaults: Defaults | None = None) -> Scope:
        tables = _Tables(self, defaults or Defaults.of(self._spec))
        return statement_scope(DATABRICKS, tables, derivation, statement.locate, self._parameters)


class _Tables(NamedTuple):
    """Resolves the table names in a query, using the defaults at one point in a pipeline."""

    pipeline: _Pipeline
    defaults: Defaults

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        return self.pipeline.table(parts, self.defaults, derivation, line)

    def storage(self, kind: Kind, name: str, derivation: Derivation) -> Relation:
        return self.pipeline.storage(kind, name, derivation)
