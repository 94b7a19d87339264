"""The data classes of a script: a file that is run by itself, or a job with the files that its tasks run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hexdlt.model.findings import Finding
from hexdlt.model.names import DATABRICKS, Connection
from hexdlt.model.placeholders import readable
from hexdlt.sources.code import FileReads, ImportRoots, Statement
from hexdlt.sources.kind import Source


@dataclass(frozen=True, slots=True)
class Task:
    """One run of a file, in a session of its own."""

    file: str
    parameters: dict[str, str] = field(default_factory=dict)
    """The values of its widgets and named parameters."""
    arguments: tuple[str, ...] = ()
    """Its command line."""
    configuration: dict[str, str] = field(default_factory=dict)
    """The Spark settings that it starts with."""
    code: str | None = None
    """The Python that calls a wheel's entry point. `file` is then where the task is declared."""


class Link(NamedTuple):
    """Says which file is meant where `caller` runs the notebook at `path`."""

    caller: str
    path: str
    file: str


class Watch(NamedTuple):
    """Tells a later listing whether a workspace's job must be read again."""

    paths: tuple[str, ...]
    """The files and folders that were looked up when it was read."""
    state: str
    """A hash of the job's settings and of those paths' dates."""
    version: str
    """The version that it is listed under for as long as that hash holds."""


@dataclass(frozen=True, slots=True)
class Script(Source):
    key: str
    title: str
    tasks: tuple[Task, ...]
    connection: Connection = field(default=Connection(type=DATABRICKS))
    """The kind of database that runs it, and the defaults for short names."""
    job_file: str | None = None
    roots: ImportRoots = field(default=ImportRoots())
    cells: tuple[Statement, ...] = ()
    """The code of the tasks' files and of the notebooks that they run, with secrets masked."""
    links: tuple[Link, ...] = ()
    modules: tuple[Statement, ...] = ()
    """The cells of the files that its Python imports."""
    reads: FileReads = field(default_factory=FileReads)
    findings: tuple[Finding, ...] = ()
    doubts: tuple[Finding, ...] = ()
    """The files that its Python opens and that are empty or unreadable. That matters only if they once were not."""
    watch: Watch | None = None

    @property
    def source_id(self) -> str:
        return f"script/{self.key}"

    @property
    def display_title(self) -> str:
        return readable(self.title)

    @property
    def declared_in(self) -> str | None:
        return self.job_file

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*(cell.file for cell in self.all_statements()), *self.reads.texts]))

    def own_statements(self) -> Sequence[Statement]:
        return self.cells

    def all_statements(self) -> Sequence[Statement]:
        return (*self.cells, *self.modules)

    def read_findings(self) -> Sequence[Finding]:
        return self.findings

    def for_target(self, target: str) -> "Script":
        return replace(self, key=f"{self.key}@{target}", title=f"{self.title} ({target})")

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Script":
        findings = self.findings if keeps_findings else ()
        return replace(self, key=f"other-{self.key}", cells=tuple(statements), findings=findings)
