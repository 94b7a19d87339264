"""The settings file, hexdlt.yaml: a model for each of its sections, and the functions that load it."""

import difflib
import os
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from hexdlt.files import read_text
from hexdlt.formats.yaml_loading import load_yaml, scalar
from hexdlt.model.errors import SettingsError, SourceError
from hexdlt.model.names import split_name
from hexdlt.secrets.detection import is_secret

DEFAULT_FILE = Path("hexdlt.yaml")

Text = Annotated[str, BeforeValidator(lambda value: scalar(value) or value)]
"""A setting that is always text, even where YAML reads it as a number or a boolean, as with `2024` or `true`."""


def _web_address(text: str) -> str:
    address = urlsplit(text.strip() if "://" in text else f"https://{text.strip()}")
    if address.scheme not in ("http", "https") or not address.hostname or "@" in address.netloc:
        raise ValueError("expected an address such as https://example.com, with no user or password")
    return f"{address.scheme}://{address.netloc}{address.path}".rstrip("/")


def _workspace_address(text: str) -> str:
    """Normalizes a Databricks address. It keeps `?o=` and `?w=`, which tell apart the workspaces on one host."""
    query = urlencode([pair for pair in parse_qsl(urlsplit(text.strip()).query) if pair[0] in ("o", "w")])
    return _web_address(text) + (f"?{query}" if query else "")


Url = Annotated[str, AfterValidator(_web_address)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known and key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), known, n=1)
                raise _UnknownKeyError(
                    str(key), f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
                )
        return {key: value for key, value in data.items() if value is not None}


class _UnknownKeyError(ValueError):
    def __init__(self, key: str, hint: str) -> None:
        self.key = key
        self.hint = hint


class CatalogSettings(_Section):
    file: Path | None = None
    prefixes: tuple[Text, ...] = ()
    origins: tuple[Text, ...] = ()

    @field_validator("prefixes")
    @classmethod
    def _at_most_three_parts(cls, prefixes: tuple[str, ...]) -> tuple[str, ...]:
        for prefix in prefixes:
            if not 1 <= len(split_name(prefix)) <= 3:
                raise ValueError(f"{prefix!r} is not service[.database[.schema]]")
        return prefixes


class ConnectionSettings(_Section):
    type: Text | None = None
    service: Text | None = None
    database: Text | None = None
    schema_name: Text | None = Field(default=None, alias="schema")

    @field_validator("type", "service", "database", "schema_name")
    @classmethod
    def _filled_in(cls, value: str) -> str:
        if value.startswith("<") and value.endswith(">"):
            raise ValueError(f"replace {value} with a name, or remove the key")
        return value


class ScriptSettings(ConnectionSettings):
    folder: Path


class DbtSettings(_Section):
    manifest: Path
    service: Text | None = None


class ProjectFilter(_Section):
    titles: tuple[Text, ...] = ()
    categories: tuple[Text, ...] = ()
    statuses: tuple[Text, ...] = ()


class PipelineFilter(_Section):
    names: tuple[Text, ...] = ()


def admitted(traits: dict[str, list[str]], include: _Section, exclude: _Section) -> bool:
    """Whether a project or pipeline matches every `include` list that is set, and no `exclude` list.

    Args:
        traits: Its values by the name of the list that they are matched with, such as `{"titles": ["Sales"]}`.
        include: Lists of glob patterns, which match in any case.
        exclude: Lists of the same form.
    """

    def matches(section: _Section, trait: str) -> bool:
        pairs = product(traits[trait], getattr(section, trait))
        return any(value.lower() == p.lower() or fnmatchcase(value.lower(), p.lower()) for value, p in pairs)

    return all(
        (not getattr(include, trait) or matches(include, trait)) and not matches(exclude, trait) for trait in traits
    )


class HistorySettings(_Section):
    file: Path | None = None
    url: str | None = None
    url_variable: str | None = None
    connection: Text | None = None
    type: Text | None = None
    days: int = Field(default=7, gt=0, le=36_500)
    region: str = Field(default="us", pattern=r"^[A-Za-z0-9-]+$")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.file, self.url, self.url_variable))) != 1:
            raise ValueError("set exactly one of file, url and url_variable")
        if self.url and is_secret("url", self.url):
            raise ValueError("url holds a secret; put the URL in the environment and name it with url_variable")
        return self


class HexSettings(_Section):
    folder: Path | None = None
    url: Url | None = None
    requests_per_minute: float = Field(default=30, gt=0)
    retry_seconds: float = Field(default=150, ge=0)
    version: Literal["published", "draft"] = "published"
    include: ProjectFilter = ProjectFilter()
    exclude: ProjectFilter = ProjectFilter()
    archived: bool = False
    connections: dict[Text, ConnectionSettings] = {}
    history: tuple[HistorySettings, ...] = ()
    semantic_models: Path | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _check_source(self, "url")
        return self


def _check_source(section: Any, remote: str) -> None:
    if section.folder and getattr(section, remote):
        raise ValueError(f"set folder or {remote}, not both")
    if section.folder and section.model_fields_set & {"include", "exclude"}:
        raise ValueError(f"include and exclude apply to a {remote}, and not to a folder")


class PipelineDefaults(_Section):
    catalog: Text | None = None
    schema_name: Text | None = Field(default=None, alias="schema")
    configuration: dict[Text, Text] = Field(default={}, repr=False)
    parameters: dict[Text, Text] = Field(default={}, repr=False)


class DatabricksSettings(_Section):
    folder: Path | None = None
    host: Annotated[str, AfterValidator(_workspace_address)] | None = None
    profile: Text | None = None
    retry_seconds: float = Field(default=60, ge=0)
    unity_catalog: bool = True
    warehouse_id: Text | None = None
    include: PipelineFilter = PipelineFilter()
    exclude: PipelineFilter = PipelineFilter()
    service: Text | None = None
    target: Text | None = None
    variables: dict[Text, Text] = Field(default={}, repr=False)
    user: Text | None = None
    jobs: bool = False
    defaults: PipelineDefaults = PipelineDefaults()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _check_source(self, "host")
        return self


class OpenMetadataSettings(_Section):
    url: Url | None = None
    retry_seconds: float = Field(default=60, ge=0)
    dashboard_service: Text = "hex"
    pipeline_service: Text = "databricks_pipelines"
    include_unpublished: bool = False
    data_models: bool = True
    exclude_models: tuple[Text, ...] = ()
    fallback_model_type: str = "SupersetDataModel"
    mask_literals: bool = True
    soft_delete: bool = True
    lineage_only: bool = False
    also_publish: tuple[Literal["views", "scripts", "dbt"], ...] = ()
    usage: bool = True
    suggest_tag: Text | None = None

    @field_validator("suggest_tag")
    @classmethod
    def _has_classification(cls, tag: str) -> str:
        if len(split_name(tag)) < 2:
            raise ValueError("expected a tag's full name, such as PII.Sensitive")
        return tag

    @property
    def site(self) -> str:
        """The server's address without the path of its API, which `url` may have."""
        return (self.url or "").removesuffix("/v1").removesuffix("/api")


class HealthSettings(_Section):
    min_coverage: float = Field(default=0.8, ge=0, le=1)
    max_age_hours: float = Field(default=25, ge=0.1, le=24 * 366)


class CheckSettings(_Section):
    baseline: Path | None = None
    complete_schemas: tuple[Text, ...] = ()


class SensitiveSettings(_Section):
    columns: dict[Text, tuple[Text, ...]] = {}
    tags: tuple[Text, ...] = ("PII.Sensitive", "PersonalData.*", "pii", "class.*")
    masking_functions: tuple[Text, ...] = ()


class OpenLineageSettings(_Section):
    namespaces: dict[Text, Text] = {}


class ScheduleSettings(_Section):
    enabled: bool = True
    changed: str = "0 * * * *"
    full: str = "30 3 * * *"
    timezone: str = "UTC"


class Copy(NamedTuple):
    """A file or folder that is read in place of another, as a Git revision is."""

    original: Path
    path: Path

    def counterpart(self, path: Path) -> Path | None:
        """Returns the copy's version of a path, if the path lies in the original and the copy has it."""
        moved = self.path / path.relative_to(self.original) if path.is_relative_to(self.original) else None
        return moved if moved and os.path.lexists(moved) else None


class Settings(_Section):
    state: Path = Path(".hexdlt")
    store_url: str | None = Field(default=None, repr=False)
    max_retired_share: float = Field(default=0.5, ge=0, le=1)
    schedules: ScheduleSettings = ScheduleSettings()
    health: HealthSettings = HealthSettings()
    check: CheckSettings = CheckSettings()
    catalog: CatalogSettings = CatalogSettings()
    hex: HexSettings = HexSettings()
    databricks: DatabricksSettings = DatabricksSettings()
    scripts: tuple[ScriptSettings, ...] = ()
    dbt: tuple[DbtSettings, ...] = ()
    openmetadata: OpenMetadataSettings = OpenMetadataSettings()
    openlineage: OpenLineageSettings = OpenLineageSettings()
    sensitive: SensitiveSettings = SensitiveSettings()

    _base: Path | None = None
    _copy: Copy | None = None

    @property
    def base(self) -> Path:
        """The folder that paths in the settings are relative to: the settings file's, or else the current one."""
        return self._base or Path.cwd()

    @property
    def copied(self) -> Copy | None:
        """The copy that these settings were moved to by `for_copy`."""
        return self._copy

    def path(self, setting: Path) -> Path:
        path = (self.base / setting.expanduser()).resolve()
        return (self._copy and self._copy.counterpart(path)) or path

    def for_copy(self, copy: Copy) -> Self:
        """Returns settings that say of a copy what these say of its original."""
        around = (one for one in self.scripts if copy.original.is_relative_to(self.path(one.folder)))
        innermost = sorted(around, key=lambda one: len(self.path(one.folder).parts))[-1:]
        scripts = (*self.scripts, *(one.model_copy(update={"folder": copy.original}) for one in innermost))
        moved = self.model_copy(update={"scripts": scripts})
        moved._copy = copy
        return moved


def load_settings(file: Path | str = DEFAULT_FILE) -> Settings:
    """Reads a settings file. Raises `SettingsError` with the cause if it cannot be used."""
    file = Path(file)
    try:
        settings = Settings.model_validate(load_document(file))
    except ValidationError as error:
        raise SettingsError("\n".join(f"{file}: {_explain(problem)}" for problem in error.errors())) from None
    settings._base = file.absolute().parent.resolve()
    return settings


def overridden(settings: Settings, section: str, **values: object) -> Settings:
    """Returns the settings with other values in one section. Raises `SettingsError` if those cannot be used."""
    old: _Section = getattr(settings, section)
    try:
        new = old.model_validate({name: getattr(old, name) for name in old.model_fields_set} | values)
    except ValidationError as error:
        raise SettingsError("\n".join(f"{section}.{_explain(problem)}" for problem in error.errors())) from None
    return settings.model_copy(update={section: new})


def load_document(file: Path) -> Any:
    """Reads a YAML file that configures hexdlt. Raises `SettingsError` if it is unreadable or repeats a key."""
    try:
        return load_yaml(read_text(file), unique="keys")
    except SourceError as error:
        raise SettingsError(f"{error.finding(str(file)).place}: {error}") from None


def _explain(problem: Any) -> str:
    """Describes a validation error. The text names the key and never quotes its value, which may be a secret."""
    place = [str(part) for part in problem["loc"]]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKeyError):
        return f"unknown key {'.'.join([*place, cause.key])}. {cause.hint}"
    expected = {
        "model_type": "expected keys and values",
        "tuple_type": "expected a list",
        "path_type": "expected a path",
    }
    return f"{'.'.join(place) or 'the top level'}: {cause or expected.get(problem['type'], problem['msg'])}"


def find_settings(file: Path | None, required: bool = True) -> Settings:
    """Loads the settings from `file`, or else ./hexdlt.yaml. With neither, gives the defaults unless `required`."""
    if file is None and not DEFAULT_FILE.exists():
        if required:
            raise SettingsError(f"There is no {DEFAULT_FILE} here. Name one with --config.")
        return Settings()
    return load_settings(file or DEFAULT_FILE)
