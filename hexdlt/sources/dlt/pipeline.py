"""The data classes of a pipeline: its settings and files, and the statements that the files split into."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hexdlt.model.findings import Finding
from hexdlt.model.placeholders import readable
from hexdlt.sources.code import FileReads, SourceFile, Statement
from hexdlt.sources.dlt.specs import Spec
from hexdlt.sources.kind import Source


@dataclass(frozen=True, slots=True)
class PipelineSource:
    """A pipeline's settings and files as a reader fetched them, with secrets removed."""

    spec: Spec
    files: tuple[SourceFile, ...]
    findings: tuple[Finding, ...] = ()
    modules: tuple[SourceFile, ...] = ()
    """The files that the pipeline's Python imports."""
    reads: FileReads = field(default_factory=FileReads)
    elsewhere: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For split loose files, the files of other pipelines that declare each temporary dataset, by lower-case name."""


@dataclass(frozen=True, slots=True)
class Pipeline(Source):
    spec: Spec
    statements: tuple[Statement, ...]
    findings: tuple[Finding, ...] = ()
    modules: tuple[Statement, ...] = ()
    """The cells of the files that the pipeline's Python imports."""
    reads: FileReads = field(default_factory=FileReads)
    elsewhere: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For split loose files, the files of other pipelines that declare each temporary dataset, by lower-case name."""
    withheld: tuple[str, ...] = ()
    """The lower-case names of the tables that are traced as temporary datasets. See `withholding`."""
    ids: dict[str, str] = field(default_factory=dict)
    """See `with_ids`."""

    @property
    def source_id(self) -> str:
        return f"dlt/{self.spec.key}"

    @property
    def display_title(self) -> str:
        return readable(self.spec.name)

    @property
    def declared_in(self) -> str | None:
        return self.spec.file

    def own_statements(self) -> Sequence[Statement]:
        return self.statements

    def all_statements(self) -> Sequence[Statement]:
        return (*self.statements, *self.modules)

    def read_findings(self) -> Sequence[Finding]:
        return self.findings

    def for_target(self, target: str) -> "Pipeline":
        return replace(
            self, spec=replace(self.spec, key=f"{self.spec.key}@{target}", name=f"{self.spec.name} ({target})")
        )

    def withholding(self, tables: Collection[str]) -> "Pipeline":
        return replace(self, withheld=tuple(sorted({*self.withheld, *tables})))

    def with_ids(self, ids: Mapping[str, str]) -> "Pipeline":
        return replace(self, ids=dict(ids))

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Pipeline":
        spec = replace(self.spec, key=f"other-{self.spec.key}")
        return replace(self, spec=spec, statements=tuple(statements), findings=self.findings if keeps_findings else ())
