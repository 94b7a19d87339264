"""Traces a dbt project's models, each after those that it depends on, and then its hooks."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hexdlt.catalog.lookups import Lookups
from hexdlt.catalog.tables import Table
from hexdlt.languages.sql.dialects import GENERIC
from hexdlt.languages.sql.script import Session
from hexdlt.model.columns import Column, Wildcard
from hexdlt.model.findings import STAR_OVER_UNKNOWN, Code, Finding
from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.model.names import Namespace
from hexdlt.relational.derivation import Derivation, Readable
from hexdlt.relational.placing import decide_rows
from hexdlt.relational.relation import OPAQUE, Relation, numbered
from hexdlt.relational.spelling import spelled_like
from hexdlt.sources.analysis import Analysis, AnalysisBuilder
from hexdlt.sources.dbt.adapters import RUN_PYSPARK, platform_of, rules_of
from hexdlt.sources.dbt.project import EPHEMERAL_PREFIX, Columns, Hook, Model, Project
from hexdlt.sources.dbt.python_models import Surroundings, follow_python
from hexdlt.sources.dbt.snapshots import with_history
from hexdlt.sources.dbt.warehouse import Key, Tables, key_of


class ProjectAnalysis:
    def __init__(self, project: Project, lookups: Lookups) -> None:
        self._project = project
        self._rules = rules_of(project.adapter)
        self._builder = AnalysisBuilder(lookups)
        self._models = {model.id: model for model in project.models}
        self._results: dict[str, Readable] = {}
        self._by_name: dict[Key, Readable] = {}
        self._descriptions = {table.id: table for table in self._described()}
        self._untraced: set[str | None] = set()
        """The nodes that have a finding of their own for their unknown columns."""

    def analyse(self) -> Analysis:
        project, builder = self._project, self._builder
        builder.findings += [*project.findings, *self._project_findings()]
        for model in project.models:
            self._results[model.id] = self._add(model)
            if not model.is_ephemeral:
                self._by_name[key_of(model.name)] = self._results[model.id]
        for hook in project.hooks:
            self._add_hook(hook)
        builder.findings = [
            one for one in builder.findings if not (one.node in self._untraced and one.message == STAR_OVER_UNKNOWN)
        ]
        analysis = builder.build()
        descriptions = tuple(self._descriptions.values())
        return replace(analysis, dependencies=replace(analysis.dependencies, descriptions=descriptions))

    def _described(self) -> Iterator[Table]:
        """Yields the tables that catalog.json knows and the project does not make, such as its sources."""
        for key, columns in self._project.columns.items():
            if (
                key not in self._models
                and not (table := self._builder.lookups.place(self._project.tables[key])).complete
            ):
                yield table._replace(columns=columns, complete=True)

    def _project_findings(self) -> Iterator[Finding]:
        project = self._project
        if not project.models:
            yield Finding(Code.NO_DATASETS, f"dbt project {project.name} has no models.", file=project.manifest)
        elif self._rules is GENERIC:
            message = f"hexdlt has no rules for the adapter {project.adapter!r}, so its models are read as generic SQL."
            yield Finding(Code.UNKNOWN_CONNECTION, message, file=project.manifest)

    def _add(self, model: Model) -> Readable:
        if model.is_ephemeral:
            name = model.id.partition(".")[2].lower()
            node = Node(f"temporary:{self._project.source_id}/{name}", Kind.TEMPORARY, model.name.table)
            return self._builder.add(node, *self._trace(model, node))
        table = self._builder.lookups.place(model.name)
        derivation, relation = self._trace(model, table.node())
        known = self._project.columns.get(model.id) or table.columns
        if table.id in self._untraced:
            relation = Relation.unordered([Column(*column) for column in known], relation.wildcards)
            return self._builder.define(table._replace(complete=False), derivation, relation)
        relation = spelled_like(relation, table.columns)
        # catalog.json may be older than the code, which shows if it lacks a column that the code makes.
        is_current = {column.name.lower() for column in relation.columns} <= {name.lower() for name, _ in known}
        if model.id in self._project.columns and is_current and not table.complete:
            table = table._replace(columns=known, complete=True)
        return self._builder.define(table, derivation, relation)

    def _trace(self, model: Model, node: Node) -> tuple[Derivation, Relation]:
        # An incremental model may read its own table, whose columns are known only once the model is traced.
        derivation, relation = self._attempt(model, replace(node, columns=(), wildcards=(Wildcard(),)))
        if node.id in derivation.reads and not derivation.failed:
            own = [column[:2] for column in numbered(relation.columns)] if relation.complete else ()
            if columns := tuple(NodeColumn(*one) for one in own or self._project.columns.get(model.id, ())):
                derivation, relation = self._attempt(model, replace(node, columns=columns, wildcards=()))
        if derivation.failed or node.id in self._untraced or (model.language == "python" and derivation.findings):
            self._read_dependencies(model, derivation)
        for setting in model.loading:
            decide_rows(derivation, setting)
        if not derivation.reads.isdisjoint(self._descriptions):
            derivation.findings = list(map(_with_stale_catalog, derivation.findings))
        return derivation, relation

    def _attempt(self, model: Model, itself: Node) -> tuple[Derivation, Relation]:
        derivation = Derivation(itself.id, model.file, None)
        derivation.places = {model.place}
        if model.language == "csv":
            return derivation, self._seed(model, derivation)
        if not model.text:
            message = "The manifest has no compiled code for this model, so its columns are not traced."
            return derivation, self._unknown(derivation, f"{message} Compile the whole project: dbt compile")
        tables = self._tables(model, {} if model.is_ephemeral else {key_of(model.name): Readable(itself)})
        if model.language == "python":
            return derivation, self._python(model, tables, derivation)
        relation = Session(self._rules, tables, derivation, model.locate).run(model.text)
        if not (relation.slots or derivation.failed):
            return derivation, self._unknown(
                derivation, "This model's code is no query, so its columns are not traced."
            )
        if model.snapshot and not derivation.failed:
            relation = with_history(relation, model.snapshot, self._rules, derivation)
        return derivation, relation

    def _unknown(self, derivation: Derivation, message: str) -> Relation:
        derivation.report(Code.UNKNOWN_COLUMNS, message)
        self._untraced.add(derivation.node_id)
        return OPAQUE

    def _seed(self, model: Model, derivation: Derivation) -> Relation:
        loaded: Columns = self._project.columns.get(model.id, ())
        if not (model.header or loaded):
            message = "This seed's file cannot be read, and no catalog.json has its columns. Run: dbt docs generate"
            return self._unknown(derivation, message)
        types = {name.lower(): type_ for name, type_ in loaded}
        return Relation([Column(name, type_ or types.get(name.lower())) for name, type_ in model.header or loaded])

    def _python(self, model: Model, tables: Tables, derivation: Derivation) -> Relation:
        if self._project.adapter not in RUN_PYSPARK:
            message = f"Python models are followed only in PySpark, which {self._project.adapter} does not run."
            return self._unknown(derivation, f"{message} Write the model in SQL to trace its columns.")

        def referred(call: str, reader: Derivation) -> Relation:
            found = self._readable(self._project.references.get(call, ""), reader)
            if found is None:
                reader.report(Code.DYNAMIC_CODE, "This call names no model or source of the manifest. Write it out.")
            return reader.read(found) if found else OPAQUE

        relation = follow_python(model, Surroundings(tables, referred, self._builder.masking), derivation)
        if list(relation.slots) == OPAQUE.slots and not derivation.failed:
            return self._unknown(derivation, "The model's result is not traced. Build it with PySpark in its own file.")
        return relation

    def _read_dependencies(self, model: Model, derivation: Derivation) -> None:
        """Adds the edges that the manifest lists, for a model whose own code does not show them all."""
        derivation.reads.update(one.node.id for key in model.depends_on if (one := self._readable(key, derivation)))

    def _readable(self, key: str, derivation: Derivation) -> Readable | None:
        name = self._project.tables.get(key)
        return self._results.get(key) or (name and self._tables().find(name, derivation, None))

    def _tables(self, model: Model | None = None, own: Mapping[Key, Readable] | None = None) -> Tables:
        near = dict(own or {})
        for key in model.depends_on if model else ():
            if key in self._results and (other := self._models[key]).is_ephemeral:
                # The CTE is named by the model's alias, or before dbt 1.9 by its name.
                for name in (other.name.table, *key.split(".")[2:3]):
                    near["", "", EPHEMERAL_PREFIX + name.lower()] = self._results[key]
        namespace = Namespace(None, None, self._project.service, platform_of(self._project.adapter))
        return Tables(self._builder, namespace, ChainMap(near, self._by_name), self._project.source_id)

    def _add_hook(self, hook: Hook) -> None:
        owner = self._results.get(hook.model or "")
        derivation = Derivation(owner.node.id if owner else None, hook.file, None)
        if hook.sql is None:
            message = "A hook may write a table, but only dbt can render its Jinja, so what it writes is not traced."
            derivation.report(Code.DYNAMIC_CODE, f"{message} Write it with this, ref and source alone.")
        else:
            tables = self._tables()
            Session(self._rules, tables, derivation, lambda line: None).run(hook.sql)
            if not derivation.failed:
                tables.commit()
        self._builder.findings += derivation.findings


def _with_stale_catalog(finding: Finding) -> Finding:
    if finding.code is not Code.UNKNOWN_COLUMN:
        return finding
    return replace(finding, message=f"{finding.message} If catalog.json is out of date, run: dbt docs generate")
