"""The parts of dbt's manifest.json and catalog.json that lineage needs. https://schemas.getdbt.com has the whole."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticUseDefault

from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code

_MANIFEST = re.compile(r'"dbt_schema_version"\s*:\s*"[^"]*/manifest\\?/v\d+')

T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


def _or_default(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Sql(_Part):
    """A hook, or an ephemeral model as it is pasted into a reader."""

    id: str = ""
    sql: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        return {"sql": data} if isinstance(data, str) else data


class DependsOn(_Part):
    nodes: list[str] = []
    macros: list[str] = []


class Config(_Part):
    enabled: bool = True
    materialized: str = ""
    pre_hooks: OneOrMore[Sql] = Field(default=[], alias="pre-hook")
    post_hooks: OneOrMore[Sql] = Field(default=[], alias="post-hook")
    store_failures: bool = False
    store_failures_as: str = ""
    delimiter: str = ","
    column_types: dict[str, Any] = {}
    strategy: str = ""
    incremental_strategy: str = ""
    unique_key: OneOrMore[str] = []
    updated_at: str | None = None
    check_cols: OneOrMore[str] = []
    hard_deletes: str = ""
    snapshot_meta_column_names: dict[str, str | None] = {}

    # A model may use any of these keys for a setting of its own, in any form.
    _lenient = field_validator("*", mode="wrap")(_or_default)


class Resource(_Part):
    resource_type: str
    name: str
    package_name: str = ""
    source_name: str = ""
    version: str | None = None
    latest_version: str | None = None
    database: str = ""
    schema_name: str = Field(default="", alias="schema")
    alias: str = Field(default="", validation_alias=AliasChoices("alias", "identifier"))
    relation_name: str = ""
    original_file_path: str = ""
    language: str = "sql"
    # Before dbt 1.3 these ended in `_sql`.
    raw_code: str = Field(default="", validation_alias=AliasChoices("raw_code", "raw_sql"))
    compiled_code: str | None = Field(default=None, validation_alias=AliasChoices("compiled_code", "compiled_sql"))
    extra_ctes: list[Sql] = []
    depends_on: DependsOn = DependsOn()
    config: Config = Config()


class Macro(_Part):
    name: str = ""
    package_name: str = ""
    macro_sql: str = ""
    depends_on: DependsOn = DependsOn()


class Metadata(_Part):
    adapter_type: str = ""
    project_name: str = ""
    project_id: str = ""
    invocation_id: str = ""


class Manifest(_Part):
    metadata: Metadata
    nodes: dict[str, Resource]
    sources: dict[str, Resource] = {}
    macros: dict[str, Macro] = {}
    disabled: dict[str, list[Resource]] = {}

    # It was a list before dbt 1.0, and no lineage depends on it.
    _lenient = field_validator("disabled", mode="wrap")(_or_default)

    @property
    def packages(self) -> Counter[str]:
        """The number of nodes in each package, which is 0 for a package of macros alone."""
        counts = Counter(node.package_name for node in self.nodes.values() if node.package_name)
        counts.update({macro.package_name: 0 for macro in self.macros.values()})
        return counts

    @property
    def project_name(self) -> str:
        if self.metadata.project_name:
            return self.metadata.project_name
        # Before dbt 1.6 the manifest had only the name's MD5.
        names = [name for name, _ in self.packages.most_common()]
        hashes = {hashlib.md5(name.encode(errors="replace"), usedforsecurity=False).hexdigest(): name for name in names}
        return hashes.get(self.metadata.project_id) or next(iter(names), "") or "dbt"


class CatalogColumn(_Part):
    name: str
    type: str | None = None
    index: int = 0


class CatalogName(_Part):
    database: str = ""
    schema_name: str = Field(default="", alias="schema")
    name: str = ""


class CatalogTable(_Part):
    metadata: CatalogName = CatalogName()
    columns: dict[str, CatalogColumn] = {}


class DbtCatalog(_Part):
    nodes: dict[str, CatalogTable]
    sources: dict[str, CatalogTable] = {}


Artifact = TypeVar("Artifact", Manifest, DbtCatalog)


def is_manifest(text: str) -> bool:
    """Whether the text says that it is a manifest of dbt's. Its start is enough, since the metadata comes first."""
    return bool(_MANIFEST.search(text))


def load_artifact(text: str, shape: type[Artifact], command: str) -> Artifact:
    """Reads an artifact. If it cannot be read, the `SourceError` names the `command` that writes it anew."""
    try:
        return shape.model_validate(json.loads(text))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top level"
        cause = f"The file is not as dbt writes it ({place}: {problem['msg']})."
    except (ValueError, RecursionError):
        cause = "The file is not valid JSON. dbt may still be writing it."
    raise SourceError(Code.UNREADABLE_FILE, f"{cause} To write it anew, run: {command}")
