"""Hex's REST API: https://learn.hex.tech/docs/api/api-reference"""

from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from hexdlt.clients.hex.replies import Cell, DataConnection, ExportFile, Page, Project, User
from hexdlt.clients.http import JsonClient, Pacing, Token
from hexdlt.clients.paging import all_pages
from hexdlt.clients.retrying import ApiError
from hexdlt.settings import HexSettings

TOKEN_VARIABLE = "HEX_API_TOKEN"

Model = TypeVar("Model", bound=BaseModel)

_PAGE_SIZE = 100
_PROJECT_QUERY = {
    "includeComponents": "true",
    "includeArchived": "true",
    # This is the only order that an edit between two pages cannot disturb.
    "sortBy": "CREATED_AT",
    "sortDirection": "ASC",
}


class HexClient:
    def __init__(self, settings: HexSettings, pacing: Pacing, token: Token | None = None) -> None:
        base_url = (settings.url or "").rstrip("/").removesuffix("/api/v1") + "/api/v1"
        token = token or Token.in_environment(TOKEN_VARIABLE)
        self._http = JsonClient("Hex", base_url, token, pacing, settings.retry_seconds)

    def projects(self, first_page_only: bool = False) -> list[Project]:
        return self._all("/projects", Page[Project], _PROJECT_QUERY, first_page_only)

    def export(self, project_id: str, version: str | int) -> ExportFile:
        body = {"projectId": project_id, "version": version}
        return self._fetch(ExportFile, "POST", "/projects/export", body=body)

    def workspace_id(self) -> str:
        return self._fetch(User, "GET", "/users/me").org.id

    def cells(self, project_id: str) -> list[Cell]:
        return self._all("/cells", Page[Cell], {"projectId": project_id})

    def connections(self) -> list[DataConnection]:
        return self._all("/data-connections", Page[DataConnection], {})

    def connection(self, connection_id: str) -> DataConnection:
        return self._fetch(DataConnection, "GET", f"/data-connections/{quote(connection_id, safe='')}")

    def _all(
        self, path: str, page_type: type[Page[Model]], query: dict[str, str], first_page_only: bool = False
    ) -> list[Model]:
        def page_after(cursor: str | None) -> tuple[list[Model], str | None]:
            page = self._fetch(page_type, "GET", path, query | {"limit": _PAGE_SIZE, "after": cursor})
            return page.values, None if first_page_only else page.pagination.after

        return list(all_pages(page_after, f"Hex (GET {path})"))

    def _fetch(self, model: type[Model], method: str, path: str, query: Any = None, body: object = None) -> Model:
        try:
            return model.model_validate(self._http.request(method, path, query, body))
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"])) or "top level"
            raise ApiError(f"Hex ({method} {path}) gave a reply whose {field} is missing or malformed.") from None
