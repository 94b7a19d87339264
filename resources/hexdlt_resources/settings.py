"""hexdlt.yaml."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from hexdlt.catalog.names import split_name
from hexdlt.errors import SettingsError, SourceError
from hexdlt.text.yaml_loading import load_yaml, scalar
from hexdlt_resources.folders.files import read_text

DEFAULT_FILE = Path("hexdlt.yaml")

Text = Annotated[str, BeforeValidator(lambda value: scalar(value) or value)]
"""YAML reads `2024` and `true` as a number and a boolean, where names and settings mean them as text."""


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


class HexSettings(_Section):
    folder: Path | None = None
    url: str | None = None
    requests_per_minute: float = Field(default=30, gt=0)
    connections: dict[Text, ConnectionSettings] = {}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.folder and self.url:
            raise ValueError("set folder or url, not both")
        return self


class PipelineDefaults(_Section):
    catalog: Text | None = None
    schema_name: Text | None = Field(default=None, alias="schema")
    configuration: dict[Text, Text] = Field(default={}, repr=False)
    parameters: dict[Text, Text] = Field(default={}, repr=False)


class DatabricksSettings(_Section):
    folder: Path | None = None
    host: str | None = None
    service: Text | None = None
    target: Text | None = None
    defaults: PipelineDefaults = PipelineDefaults()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.folder and self.host:
            raise ValueError("set folder or host, not both")
        return self


class OpenMetadataSettings(_Section):
    url: str | None = None
    dashboard_service: Text = "hex"
    pipeline_service: Text = "databricks_pipelines"


class Settings(_Section):
    state: Path = Path(".hexdlt")
    store_url: str | None = Field(default=None, repr=False)
    max_retired_share: float = Field(default=0.5, ge=0, le=1)
    catalog: CatalogSettings = CatalogSettings()
    hex: HexSettings = HexSettings()
    databricks: DatabricksSettings = DatabricksSettings()
    openmetadata: OpenMetadataSettings = OpenMetadataSettings()

    _base: Path | None = None

    @property
    def base(self) -> Path:
        """The folder that paths are relative to: that of the settings file."""
        return self._base or Path.cwd()

    def path(self, setting: Path) -> Path:
        return (self.base / setting.expanduser()).resolve()


def load_settings(file: Path | str = DEFAULT_FILE) -> Settings:
    """Reads a settings file. Raises `SettingsError` with the cause if it cannot be used."""
    file = Path(file)
    try:
        settings = Settings.model_validate(load_document(file))
    except ValidationError as error:
        raise SettingsError("\n".join(f"{file}: {_explain(problem)}" for problem in error.errors())) from None
    settings._base = file.absolute().parent.resolve()
    return settings


def load_document(file: Path) -> Any:
    try:
        return load_yaml(read_text(file))
    except SourceError as error:
        raise SettingsError(f"{error.finding(str(file)).place}: {error}") from None


def _explain(problem: Any) -> str:
    """Names the key and never quotes its value, which may be a secret."""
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
