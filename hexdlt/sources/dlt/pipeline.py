"""The data classes of a pipeline: its settings and files, and the statements that the files split into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hexdlt.model.findings import Finding
from hexdlt.model.placeholders import Reason, placeholder, readable
from hexdlt.secrets.detection import is_secret
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source

DEPLOYED = placeholder(Reason.UNSET, "workspace.file_path")
"""The placeholder for the folder that a bundle is deployed to."""


@dataclass(frozen=True, slots=True)
class Ingestion:
    """One object of a managed ingestion pipeline. Names are catalog, schema and table; a whole schema has no table."""

    source: tuple[str | None, str | None, str | None]
    destination: tuple[str | None, str | None, str | None]
    report: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    keeps_history: bool = False


@dataclass(frozen=True, slots=True)
class Spec:
    """The settings of a pipeline that affect its table names. A value that is not known offline is a placeholder."""

    key: str
    name: str
    file: str | None = None
    """The file that declares the pipeline."""
    catalog: str | None = None
    schema: str | None = None
    legacy: bool = False
    """Legacy publishing mode, in which only `LIVE.` and the pipeline's own dataset names point at its schema."""
    publishes: bool = True
    configuration: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    managed: bool = False
    """Whether this is a managed ingestion pipeline or its gateway. Neither has files of code."""
    ingestions: tuple[Ingestion, ...] = ()
    root: str | None = None
    """The folder that Python imports from, in the same form as the paths of the pipeline's files."""
    bundle_folder: str | None = None
    packages: tuple[str, ...] = ()
    """The Python projects that a bundle installs with `--editable`, relative to the bundle's folder."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    text: str
    language: str = "sql"
    is_jupyter: bool = False
    cell_lines: tuple[tuple[int, bool], ...] = ()
    """In a Jupyter notebook, the file's line on which each cell starts, and whether its lines follow one by one."""


@dataclass(frozen=True, slots=True)
class PipelineSource:
    """A pipeline's settings and files as a reader fetched them, with secrets removed."""

    spec: Spec
    files: tuple[SourceFile, ...]
    findings: tuple[Finding, ...] = ()
    modules: tuple[SourceFile, ...] = ()
    """The files that the pipeline's Python imports."""


@dataclass(frozen=True, slots=True)
class Pipeline(Source):
    spec: Spec
    statements: tuple[Statement, ...]
    findings: tuple[Finding, ...] = ()
    modules: tuple[Statement, ...] = ()
    """The cells of the files that the pipeline's Python imports."""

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

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Pipeline":
        spec = replace(self.spec, key=f"other-{self.spec.key}")
        return replace(self, spec=spec, statements=tuple(statements), findings=self.findings if keeps_findings else ())


def without_secrets(settings: Mapping[str, str]) -> dict[str, str]:
    """Replaces each value that looks like a secret with a placeholder. The setting keeps its name."""
    return {
        name: placeholder(Reason.SECRET, name) if is_secret(name, value) else value for name, value in settings.items()
    }
