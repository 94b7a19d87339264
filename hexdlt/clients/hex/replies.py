"""The parts of Hex's replies that are used. Other fields are ignored, and null means absent."""

import re
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from hexdlt.formats.yaml_loading import mapping, scalar
from hexdlt.model.names import Connection
from hexdlt.sources.listing import Usage

Item = TypeVar("Item")


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        present = {key: value for key, value in data.items() if value is not None}
        return {
            key: [v for v in value if v is not None] if isinstance(value, list) else value
            for key, value in present.items()
        }


class Pagination(_Reply):
    after: str | None = None


class Page(_Reply, Generic[Item]):
    values: list[Item]
    pagination: Pagination = Pagination()


class Named(_Reply):
    name: str = ""


class Person(_Reply):
    email: str | None = None


class Organisation(_Reply):
    id: str


class User(_Reply):
    org: Organisation


class AppViews(_Reply):
    all_time: int | None = None
    last_seven_days: int | None = None
    last_fourteen_days: int | None = None
    last_thirty_days: int | None = None


class Analytics(_Reply):
    app_views: AppViews = AppViews()
    last_viewed_at: str | None = None

    def usage(self) -> Usage:
        views = self.app_views
        return Usage(
            views.all_time, views.last_seven_days, views.last_fourteen_days, views.last_thirty_days, self.last_viewed_at
        )


class Project(_Reply):
    id: str
    title: str = ""
    type: str = "PROJECT"
    description: str | None = None
    owner: Person = Person()
    creator: Person = Person()
    status: Named = Named()
    categories: list[Named] = []
    last_edited_at: str | None = None
    last_published_at: str | None = None
    archived_at: str | None = None
    trashed_at: str | None = None
    analytics: Analytics = Analytics()


class ExportFile(_Reply):
    filename: str = ""
    content: str


class CellSource(_Reply):
    source: str = ""
    output_dataframe: str | None = None


class CellContents(_Reply):
    sql_cell: CellSource | None = None
    code_cell: CellSource | None = None
    markdown_cell: CellSource | None = None


class Cell(_Reply):
    id: str
    static_id: str | None = None
    cell_type: str = ""
    label: str | None = None
    data_connection_id: str | None = None
    contents: CellContents = CellContents()


class DataConnection(_Reply):
    id: str
    name: str | None = None
    type: str | None = None
    connection_details: dict[str, Any] = {}

    @property
    def details(self) -> dict[str, Any]:
        filled = [value for value in self.connection_details.values() if isinstance(value, dict)]
        return mapping(self.connection_details.get(self.type or "")) or (filled[0] if len(filled) == 1 else {})

    def defaults(self) -> Connection:
        """Returns the connection with its default database and schema. Its hosts and users must not be stored."""
        details = self.details
        address = str(details.get("jdbcUrl", ""))
        jdbc = {key.lower(): value for key, value in re.findall(r"[;?&](\w+)=([^;&]+)", address)}
        in_path = re.match(r"jdbc:(?:databricks|spark)://[^/;]*/([^/;?=]+)(?:[;?]|$)", address)
        database = (
            details.get("database") or details.get("projectId") or details.get("catalog") or jdbc.get("conncatalog")
        )
        schema = details.get("schema") or jdbc.get("connschema") or (in_path and in_path[1])
        return Connection(self.id, self.name, self.type, None, scalar(database), scalar(schema))
