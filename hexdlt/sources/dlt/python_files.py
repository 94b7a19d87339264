"""Follows a pipeline's Python files to the datasets and flows that they declare."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hexdlt.languages.pyspark.branches import read_by_path
from hexdlt.languages.pyspark.frames import Frame, merged_frames
from hexdlt.languages.pyspark.plans import Engine
from hexdlt.languages.pyspark.readers import name_parts
from hexdlt.languages.pyspark.spark_session import Spark
from hexdlt.languages.pyspark.writers import Target
from hexdlt.languages.python.branching import RaisedError
from hexdlt.languages.python.evaluator import Evaluator
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import Call, Library, Model, Native, Unknown, Value, is_text, options, several
from hexdlt.languages.sql.scope import World
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Kind
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.datasets import Defaults, Flow
from hexdlt.sources.dlt.headers import Header
from hexdlt.sources.dlt.python_api import Declaration, Pipelines
from hexdlt.sources.dlt.specs import Spec
from hexdlt.sources.modules import SourceModules


class PythonFiles:
    def __init__(
        self, spec: Spec, modules: SourceModules, world_at: Callable[[Defaults], World], masking: Collection[str] = ()
    ) -> None:
        self._world_at = world_at
        self._initial_defaults = self._defaults = Defaults.of(spec)
        self._run = Machine(masking=masking)
        self._engine = Engine(self._run, world_at(self._initial_defaults))
        self._spark = Spark(self._engine, spec.configuration, lambda *to: self._move(self._defaults.using(*to)))
        self._api = api = Pipelines(self._engine, self._spark, lambda: self._defaults, spec.open_source)
        self.lacks: Callable[[str], bool] = lambda name: False
        """Whether the pipeline surely has no dataset of a name. That is known only once all files have run."""
        if spec.legacy:
            api.members |= {name: self._own_only(api.members[name]) for name in ("read", "read_stream", "readStream")}
        libraries = self._spark.libraries() | dict.fromkeys(("dlt", "pyspark.pipelines", "databricks.pipelines"), api)
        libraries["pyspark"].members["pipelines"] = api
        libraries["databricks"] = Library("databricks", {"pipelines": api})
        self._evaluator = Evaluator(self._run, libraries, self._spark.predefined() | {"dlt": api}, modules)
        self._main_files: dict[tuple[str, int], str] = {}
        """The file that was running when a declaration was made, by the declaration's place."""

    @property
    def findings(self) -> list[Finding]:
        return self._run.findings

    @property
    def called(self) -> Container[tuple[object, int]]:
        return self._run.called

    def run(self, cells: Iterable[Statement]) -> None:
        """Follows one file's cells in a scope of their own. Dataset functions are called later, after all files."""
        self._move(self._initial_defaults)
        self._run.on_escape = self._check_for_datasets
        scope, declared = None, len(self._api.declarations)
        for cell in cells:
            scope = scope or self._evaluator.main_scope(cell.file)
            self._evaluator.execute(cell, scope)
        self._run.on_escape = None
        self._main_files |= {one.statement.place: self._run.main_file for one in self._api.declarations[declared:]}

    def call_functions(self) -> None:
        """Calls each dataset's function without tracing its result, which shows the files that it reads."""
        for declaration in list(self._api.declarations):
            if declaration.query:
                self._follow(declaration, Derivation(None, None, None), lambda frame: None)

    def _own_only(self, read: Native) -> Native:
        """In legacy mode, `dlt.read` raises for a name that the pipeline lacks. Code relies on that to fall back:

        try: orders = dlt.read("orders")
        except Exception: orders = spark.table("sales.orders")
        """

        def checked(call: Call) -> Value:
            if call.run.catching and is_text(name := call.get(0, "name")) and "." not in name and self.lacks(name):
                call.run.fail()
            return read.call(call)

        return Native(read.name, checked)

    def _check_for_datasets(self, function: Model) -> None:
        """Reports a function that declares datasets and is passed to unseen code, which may call it any way, or not."""
        run, declared, reported = self._run, len(self._api.declarations), len(self._run.findings)
        run.on_escape = None
        try:
            with run.trial(run.assumed), suppress(RaisedError):
                run.call(function, [several(Unknown("an argument"))])
        finally:
            run.on_escape = self._check_for_datasets
            declares = len(self._api.declarations) > declared
            del self._api.declarations[declared:], run.findings[reported:]
        if declares:
            run.report(Code.DYNAMIC_CODE, f"Only a run can tell how {function.name} is called. Call it in a loop.")

    def headers(self) -> Iterator[tuple[Header, Flow]]:
        """Yields each declaration as it is written, without following a flow into its sink."""
        return (self._entry(declaration, Kind.TABLE)[:2] for declaration in self._api.declarations)

    def declarations(self) -> Iterator[tuple[Header, Flow, Kind]]:
        """Yields each declaration's header and flow, and whether it fills a table, a topic or a path."""
        for declaration in list(self._api.declarations):
            key = ".".join(declaration.name).lower()
            if declaration.declares or key not in self._api.sinks:
                yield self._entry(declaration, Kind.TABLE)
            elif isinstance(sink := self._api.sinks[key], Model):
                yield from self._batch_writes(declaration, sink)
            elif sink is not None:
                yield self._into(declaration, sink)

    def _entry(self, declaration: Declaration, kind: Kind) -> tuple[Header, Flow, Kind]:
        statement = declaration.statement
        header = Header(declaration.name, declares=declaration.declares, temporary=declaration.temporary)
        header.columns, header.conditions = declaration.columns or [], declaration.conditions
        header.hides_columns = declaration.columns is None
        header.settings = declaration.settings
        flow = Flow(statement, declaration.defaults, Derivation(None, statement.file, statement.line), by_name=True)
        flow.python = partial(self._relation, declaration) if declaration.query else None
        return header, flow, kind

    def _into(self, declaration: Declaration, target: Target) -> tuple[Header, Flow, Kind]:
        name = name_parts(self._run, target.name) if target.kind is Kind.TABLE else [target.name]
        header, flow, kind = self._entry(replace(declaration, name=name), target.kind)
        header.broker = target.broker
        return header, flow, kind

    def _batch_writes(self, flow: Declaration, handler: Model) -> Iterator[tuple[Header, Flow, Kind]]:
        """Yields a flow into each target that a batch sink's function writes to."""
        problems = Derivation(None, flow.statement.file, flow.statement.line)
        self._spark.written.clear()
        self._follow(flow, problems, lambda frames: self._run.call(handler, [frames, Unknown("a batch's number")]))
        if not self._spark.written:
            problems.report(
                Code.DYNAMIC_CODE,
                "hexdlt cannot tell where this flow's sink writes. It follows df.write, writeTo, merges and INSERT.",
            )
        self.findings.extend(problems.findings)
        for target, frame in list(self._spark.written):
            yield self._into(replace(flow, query=lambda frame=frame: frame), target)  # type: ignore[misc]

    def _relation(self, declaration: Declaration, derivation: Derivation) -> Relation:
        # Cached results may have read a dataset that had not been traced yet.
        self._engine.forget()
        relation = self._follow(declaration, derivation, lambda frame: read_by_path(frame.plan, derivation))
        derivation.claim_findings()
        return relation or OPAQUE

    def _follow(self, declaration: Declaration, derivation: Derivation, use: Callable[[Frame], Value]) -> Value:
        run, reported = self._run, len(self._run.findings)
        self._move(declaration.defaults)
        run.origin, run.line, run.node = declaration.statement, 1, None
        run.main_file = self._main_files.get(declaration.statement.place, run.main_file)
        result = None

        def report(code: Code, message: str) -> None:
            derivation.failed |= code is not Code.DYNAMIC_CODE
            run.report(code, message)

        with run.trial(declaration.assumed), self._evaluator.contained(report):
            # A path that returns nothing would fail in a run, so it adds nothing.
            returned = options(declaration.query() if declaration.query else None)
            result = use(merged_frames(self._engine, [value for value in returned if value is not None]))
        derivation.findings += run.findings[reported:]
        del run.findings[reported:]
        return result

    def _move(self, defaults: Defaults) -> None:
        self._defaults, self._engine.world = defaults, self._world_at(defaults)
