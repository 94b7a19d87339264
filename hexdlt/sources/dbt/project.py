"""The data classes of a dbt project: what lineage needs of its artifacts, and nothing that differs from run to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hexdlt.model.findings import Finding
from hexdlt.model.names import TableName
from hexdlt.sources.code import Statement
from hexdlt.sources.kind import Source

Columns = tuple[tuple[str, str | None], ...]
"""The name and type of each column, in order."""

EPHEMERAL_PREFIX = "__dbt__cte__"
"""Compiled SQL reads an ephemeral model by this and the model's alias."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """How a snapshot tells that a row has changed. Keys and checks are SQL expressions over its query's columns."""

    strategy: str
    keys: tuple[str, ...]
    updated_at: str | None
    checks: tuple[str, ...]
    added: Mapping[str, str]
    """The name of each column that dbt adds, by its default name."""


@dataclass(frozen=True, slots=True)
class Model:
    """A model, a snapshot, a seed, or a test that stores its failures."""

    id: str
    name: TableName
    file: str
    language: str
    """`sql`, `python`, or `csv` for a seed."""
    text: str = ""
    """The compiled code, which is empty if dbt did not compile it."""
    template: str = ""
    """The code as written, kept only if there is no compiled code, so that `diff` can tell an edit."""
    lines: tuple[int | None, ...] = ()
    """The line of `file` that each line of `text` comes from. None where that is not certain, as in a macro."""
    depends_on: tuple[str, ...] = ()
    is_ephemeral: bool = False
    snapshot: Snapshot | None = None
    header: Columns = ()
    """A seed's columns as its file names them, with the types that its settings give."""
    loading: tuple[str, ...] = ()
    """What decides its rows and is not in `text`, such as an incremental model's key, for `diff` to compare."""

    @property
    def place(self) -> tuple[str, int]:
        return self.file, next(filter(None, self.lines), 1)

    def locate(self, line: int, /) -> int | None:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else None


@dataclass(frozen=True, slots=True)
class Hook:
    """A hook that may write a table."""

    file: str
    model: str | None
    """The id of the model that it runs with. None for a hook of the whole run."""
    sql: str | None
    """None if it has Jinja that only dbt can render."""


@dataclass(frozen=True, slots=True)
class Project(Source):
    key: str
    name: str
    manifest: str
    adapter: str
    service: str | None
    models: tuple[Model, ...]
    """Each comes after those that it depends on."""
    tables: Mapping[str, TableName]
    """The table of everything that a model can refer to, by dbt's id. An ephemeral model has none."""
    references: Mapping[str, str]
    """The id that each call means, by its arguments: `ref/orders`, `ref/shop/orders/2`, `source/erp/orders`."""
    columns: Mapping[str, Columns]
    """What catalog.json says, by dbt's id."""
    hooks: tuple[Hook, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def source_id(self) -> str:
        return f"dbt/{self.key}"

    @property
    def display_title(self) -> str:
        return self.name

    @property
    def declared_in(self) -> str:
        return self.manifest

    def own_statements(self) -> Sequence[Statement]:
        return [
            Statement(*model.place, model.text or model.template, model.language, lines_match=False)
            for model in self.models
        ]

    def read_findings(self) -> Sequence[Finding]:
        return self.findings

    def remainder(self, statements: Sequence[Statement], keeps_findings: bool = True) -> "Project":
        files = {statement.file for statement in statements}
        return replace(
            self,
            key=f"other-{self.key}",
            models=tuple(model for model in self.models if model.file in files),
            hooks=tuple(hook for hook in self.hooks if hook.file in files or hook.model is None),
            findings=self.findings if keeps_findings else (),
        )


def reference(function: str, *arguments: object) -> str:
    """Returns the key in `Project.references` of a call of `ref` or `source`. Missing arguments are left out."""
    return "/".join([function, *(str(argument) for argument in arguments if argument is not None)])
