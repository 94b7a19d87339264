"""Traces a pipeline's datasets, each after the datasets that it reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.tables import Table
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.from_clause import add_from
from hexdlt.languages.sql.functions.calls import TYPES
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.queries import resolve_query, statement_scope, with_ctes
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.languages.sql.tokens import tokenize
from hexdlt.model.columns import Column, Ref, Wildcard
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Broker, Kind, Node
from hexdlt.model.names import TableName
from hexdlt.model.placeholders import as_written, explain, has_placeholder, readable
from hexdlt.model.recipes import Effect, Step
from hexdlt.model.spans import Span
from hexdlt.relational.computing import constant, written_at
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.operators import union_by_name
from hexdlt.relational.placing import as_branch, decide_rows, stack_rows
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.analysis import Analysis, AnalysisBuilder
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import Clause, bind, in_declared_order, text_of, with_columns_read
from hexdlt.sources.dlt.datasets import Dataset, Datasets, Defaults, Flow, without_live
from hexdlt.sources.dlt.declarations import read_declarations
from hexdlt.sources.dlt.headers import MATERIALIZED_VIEW, STREAMING_TABLE
from hexdlt.sources.dlt.ingestion import trace_ingestion
from hexdlt.sources.dlt.pipeline import Pipeline
from hexdlt.sources.dlt.specs import named_parameters
from hexdlt.sources.dlt.sql_files import parse_expression
from hexdlt.sources.remote_tables import read_remote

_merge = TYPES[DATABRICKS.dialect].merge


def analyse_pipeline(pipeline: Pipeline, lookups: Lookups) -> Analysis:
    return _Pipeline(pipeline, lookups).analyse()


class _Pipeline:
    def __init__(self, pipeline: Pipeline, lookups: Lookups) -> None:
        self._spec = pipeline.spec
        self._elsewhere = pipeline.elsewhere
        self._withheld, self._ids = pipeline.withheld, pipeline.ids
        self._parameters = named_parameters(pipeline.spec)
        self._builder = AnalysisBuilder(lookups)
        self._datasets = Datasets(pipeline.spec)
        self._results: dict[Dataset, Readable] = {}
        self._waiting: set[Dataset] = set()
        self._needed: list[Dataset] = []
        findings = read_declarations(
            pipeline, self._datasets, lambda defaults: _Tables(self, defaults), self._builder.masking
        )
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
        if dataset is None and (files := self._elsewhere.get(".".join(short).lower())):
            message = (
                f"{'.'.join(short)} is a temporary dataset of {' and '.join(files)}, which cannot be in one pipeline "
                "with this file. Declare the pipelines in a bundle."
            )
            derivation.report(Code.AMBIGUOUS_TABLE, message, line)
            return OPAQUE
        if dataset is None:
            return derivation.read(self._builder.table(name, derivation, line, self._spec.key), line)
        if dataset in self._results:
            return derivation.read(self._results[dataset], line)
        if dataset not in self._waiting:
            self._needed.append(dataset)
        # Assume that any named column exists. This result is kept only in a cycle, where nothing better is known.
        return derivation.read(Readable(replace(self._bare_node(dataset)[0], columns=(), wildcards=(Wildcard(),))))

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None) -> Relation:
        return derivation.read(self._builder.storage(kind, name, broker))

    def remote(self, name: TableName, derivation: Derivation, line: int | None) -> Relation:
        return read_remote(self._builder, name, derivation, line, self._spec.key)

    def _bare_node(self, dataset: Dataset) -> tuple[Node, Table | None]:
        """Returns a dataset's node without edges, and its catalog table if other sources can read the dataset."""
        name = dataset.name
        if dataset.storage:
            return self._builder.storage(dataset.storage, name.table, dataset.broker).node, None
        if dataset.temporary:
            return self._temporary_node(name.table), None
        if not name.schema:
            if (key := name.dotted.lower()) in self._withheld:
                return self._temporary_node(name.dotted), None
            return Node(self._ids.get(key) or f"table:{self._spec.key}/{key}", Kind.TABLE, name.dotted), None
        table = self._builder.lookups.place(name)
        if table.name.dotted.lower() in self._withheld:
            return self._temporary_node(name.dotted), None
        return table.node(), table

    def _temporary_node(self, name: str) -> Node:
        return Node(f"temporary:{self._spec.key}/{name.lower()}", Kind.TEMPORARY, name)

    def _trace(self, dataset: Dataset) -> None:
        statement = dataset.statement
        if has_placeholder(dataset.name.dotted):
            self._report_unnamed(dataset)
            return
        node, table = self._bare_node(dataset)
        derivation = Derivation(node.id, statement.file, statement.line)
        derivation.expects, derivation.places = dataset.expects, {statement.place}
        derivation.expects_more, derivation.adds_rows = dataset.expects_more, bool(dataset.flows)
        relation = self._merge_flows(dataset, derivation)
        if self._needed:
            return
        if dataset.hides_columns and relation.complete and not derivation.failed:
            message = (
                "The declared schema is not known, so it may have more columns. Write it out, or set its parameter."
            )
            derivation.report(Code.UNKNOWN_COLUMNS, message)
            relation = Relation([*relation.slots, Wildcard()])
        self._drop_rows(dataset, relation, derivation)
        for setting in dataset.settings:
            decide_rows(derivation, as_written(setting))
        derivation.made_as = _made_as(dataset, derivation)
        if dataset.storage:
            # A topic or a path has no schema to look up, so its unknown columns are not reported.
            self._results[dataset] = Readable(self._builder.add_edges(node, derivation, relation))
        elif table is None:
            self._results[dataset] = self._builder.add(node, derivation, relation)
        else:
            if table.complete and not dataset.declared:
                relation = Relation([*relation.slots, *([Wildcard()] if relation.complete else [])])
            elif not relation.complete:
                # The catalog has the table as it is deployed, with any column that the code has since dropped.
                kept = (one for one in table.columns if relation.find(one[0]) or relation.holders(one[0]))
                table = table._replace(columns=tuple(kept))
            self._results[dataset] = self._builder.define(table, derivation, relation)

    def _report_unnamed(self, dataset: Dataset) -> None:
        """Reports a name that is not known at each statement that has it, since they may mean different datasets."""
        code, cause = explain(dataset.name.dotted)
        message = f"{cause} Dataset {readable(dataset.name.dotted)} is not traced."
        for statement in (dataset.statement, *(flow.statement for flow in dataset.flows)):
            self._builder.findings.append(Finding(code, message, None, statement.file, statement.line))
        self._builder.findings += [finding for flow in dataset.flows for finding in flow.problems.findings]

    def _merge_flows(self, dataset: Dataset, derivation: Derivation) -> Relation:
        sound, plans = [], []
        for flow in dataset.flows:
            own = Derivation(derivation.node_id, flow.statement.file, flow.statement.line)
            own.places = {flow.statement.place}
            relation = self._run(flow, own)
            if dataset.columns and not own.failed:
                relation = bind(relation, dataset.columns, own, sole_query=not flow.by_name)
            derivation.absorb(own)
            plans.append(own.conditions.rows)
            sound += [] if own.failed else [as_branch(relation, plans[-1]) if dataset.flows[1:] else relation]
        stack_rows(derivation, plans)
        derivation.failed = bool(dataset.flows) and not sound
        if dataset.columns:
            return in_declared_order(
                union_by_name(sound, _merge) if sound else Relation([]),
                dataset.columns,
                lambda formula, row: self._generated(formula, row, dataset.statement, derivation),
            )
        if not dataset.flows:
            derivation.report(
                Code.UNKNOWN_COLUMNS, "No flow of this pipeline fills the table. Add one, or declare its columns."
            )
        return union_by_name(sound if sound and len(sound) == len(dataset.flows) else [*sound, OPAQUE], _merge)

    def _run(self, flow: Flow, derivation: Derivation) -> Relation:
        derivation.findings += [replace(finding, node=derivation.node_id) for finding in flow.problems.findings]
        derivation.failed = flow.problems.failed
        if flow.python is not None:
            return flow.python(derivation)
        if flow.query is not None and not derivation.failed:
            with contained(derivation, flow.statement.locate):
                relation = resolve_query(flow.query, self._scope(flow.statement, derivation, flow.defaults, flow.query))
                if flow.uses_own is not None:
                    derivation.uses |= self._in_row(flow.uses_own, relation, flow.statement, derivation).inputs
                return self._apply_changes(flow, flow.query, relation, derivation) if flow.changes else relation
        return OPAQUE

    def _apply_changes(self, flow: Flow, query: exp.Expr, target: Relation, derivation: Derivation) -> Relation:
        """Records the clauses of a change flow, and returns `target` with the columns that they show it to have.

        The clauses are read against the source, since they may name columns that the flow leaves out.
        """
        scope = self._scope(flow.statement, derivation, flow.defaults, query)
        scope = (with_ctes(query.args["with_"], scope) if query.args.get("with_") else scope).child()
        named: set[Ref] = set()
        add_from(query.args["from_"].this, query.args.get("joins") or (), scope)
        for how, step, expression in flow.changes:
            column = scope.context.evaluate(expression, scope)
            derivation.uses |= column.inputs
            named |= column.inputs
            if how is not None:
                is_list = how is Effect.DISTINCT and type(listed := expression.unnest()) is exp.Tuple
                columns = [scope.context.evaluate(one, scope) for one in listed.expressions] if is_list else [column]
                derivation.restrict(how, step, columns, *re.findall("^(?:APPLY AS \\w+|HISTORY)", step.text))
        return with_columns_read(target, named)

    def _drop_rows(self, dataset: Dataset, row: Relation, derivation: Derivation) -> None:
        """Records the expectations that drop rows. They test the dataset's own columns, so they add no uses."""
        for text, _, line, file in dataset.dropping:
            scratch, test = Derivation(None, file, line), constant(text)
            with contained(scratch, lambda line: None):
                test = self._in_row(parse_expression(tokenize(text, DATABRICKS), text), row, dataset.statement, scratch)
            scratch.restrict(Effect.EXPECTATION, Step(as_written(text), file, line), [test])
            derivation.conditions.include(scratch.conditions)

    def _generated(self, formula: Clause, row: Relation, statement: Statement, derivation: Derivation) -> Column:
        with contained(derivation, statement.locate):
            column = self._in_row(parse_expression(*formula), row, statement, derivation)
            line = statement.locate(formula.tokens[0].line) if statement.language == "sql" else statement.line
            return written_at(column, Span.of(text_of(*formula), statement.file, line))
        return Column("")

    def _in_row(self, expression: exp.Expr, row: Relation, statement: Statement, derivation: Derivation) -> Column:
        scope = self._scope(statement, derivation, Defaults.of(self._spec), expression)
        scope.add(FromItem(row))
        return scope.context.evaluate(expression, scope)

    def _scope(self, statement: Statement, derivation: Derivation, defaults: Defaults, parsed: exp.Expr) -> Scope:
        tables = _Tables(self, defaults)
        return statement_scope(DATABRICKS, tables, derivation, statement.locate, self._parameters, parsed)


def _made_as(dataset: Dataset, derivation: Derivation) -> str | None:
    if dataset.made_as or not dataset.declared:
        return dataset.made_as
    is_unread = (
        derivation.failed or not derivation.reads or any(one.code is Code.DYNAMIC_CODE for one in derivation.findings)
    )
    return STREAMING_TABLE if derivation.streams else None if is_unread else MATERIALIZED_VIEW


class _Tables(NamedTuple):
    """Resolves the table names in a query, using the defaults at one point in a pipeline."""

    pipeline: _Pipeline
    defaults: Defaults

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        return self.pipeline.table(parts, self.defaults, derivation, line)

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return self.pipeline.storage(kind, name, derivation, broker)

    def remote(self, name: TableName, derivation: Derivation, line: int | None) -> Relation:
        return self.pipeline.remote(name, derivation, line)
