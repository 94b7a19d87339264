"""Databricks' REST API, through its SDK, which finds the credentials.

Replies are read as JSON and not as the SDK's classes, which drop fields that pipelines really have.
"""

import base64
import binascii
import logging
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter

from hexdlt.clients.http import REDIRECT_REFUSED, describe_failure
from hexdlt.clients.paging import all_pages
from hexdlt.clients.retrying import ApiError, Retrier
from hexdlt.formats.yaml_loading import mapping, sequence
from hexdlt.secrets.detection import fits_header, mask_within
from hexdlt.secrets.spans import MASK
from hexdlt.settings import DatabricksSettings
from hexdlt.sources.listing import ReadError
from hexdlt.version import __version__

if TYPE_CHECKING:
    from databricks.sdk.core import ApiClient, Config

Json = dict[str, Any]

_JOB_LISTS = ("tasks", "job_clusters", "environments", "parameters")
_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 60
_STATEMENTS = "/api/2.0/sql/statements"
POLL_SECONDS = 5.0
_MAX_POLLS = 72
"""Enough for a classic warehouse to start."""


class _Transport(HTTPAdapter):
    """An HTTP adapter that corrects three habits of the SDK.

    The SDK follows redirects, takes an empty reply for an empty list, and waits out a Retry-After of any length.
    """

    def __init__(self, retry_seconds: float) -> None:
        super().__init__()
        self._longest_pause = max(int(retry_seconds), 1)

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        response = super().send(request, *arguments, **options)
        if 300 <= response.status_code < 400:
            # Following it could take a token or a client secret to another host.
            raise ApiError(f"Databricks answered {response.status_code}: {REDIRECT_REFUSED}.", response.status_code)
        if response.status_code == 200 and not response.content.strip():
            raise requests.exceptions.ContentDecodingError
        if (pause := response.headers.get("Retry-After", "")).isdigit():
            response.headers["Retry-After"] = str(min(int(pause), self._longest_pause))
        return response


class DatabricksClient:
    """`credentials` are arguments for the SDK's `Config`, such as `token`. The SDK looks for any that are left out."""

    def __init__(self, settings: DatabricksSettings, **credentials: Any) -> None:
        self._settings = settings
        self._credentials = credentials
        self._retrier = Retrier(settings.retry_seconds)
        # A warehouse that is down, or that refuses the token, is no reason to stop asking for anything else.
        self._query_retrier = Retrier(settings.retry_seconds)

    def pipelines(self) -> list[Json]:
        return list(self._pages("/api/2.0/pipelines", "statuses", {"max_results": _PAGE_SIZE}))

    def pipeline(self, pipeline_id: str) -> Json:
        return self._get(f"/api/2.0/pipelines/{quote(pipeline_id, safe='')}", required="spec")

    def updates(self, pipeline_id: str) -> list[Json]:
        """Returns a pipeline's latest updates, newest first."""
        path = f"/api/2.0/pipelines/{quote(pipeline_id, safe='')}/updates"
        return list(map(mapping, sequence(self._get(path, {"max_results": 25}).get("updates"))))

    def events(self, pipeline_id: str, condition: str) -> Iterator[Json]:
        """Yields the events of a pipeline's log, newest first. `condition` is a filter such as `level in ('ERROR')`."""
        path = f"/api/2.0/pipelines/{quote(pipeline_id, safe='')}/events"
        return self._pages(path, "events", {"max_results": _PAGE_SIZE}, only_at_first={"filter": condition})

    def jobs(self) -> list[Json]:
        """Lists the jobs. Their `settings` lack the parameters, and those of a job with `has_more` lack some tasks."""
        return list(self._pages("/api/2.2/jobs/list", "jobs", {"limit": _PAGE_SIZE, "expand_tasks": True}))

    def job(self, job_id: str) -> Json:
        """Returns a job's whole settings. Its lists, such as `tasks`, come in pages of 100."""

        def page_after(token: str | None) -> tuple[list[Json], str | None]:
            query = {"job_id": job_id} | ({"page_token": token} if token else {})
            page = self._get("/api/2.2/jobs/get", query, "settings")
            return [mapping(page["settings"])], page.get("next_page_token")

        pages = list(all_pages(page_after, "Databricks (GET /api/2.2/jobs/get)"))
        return pages[0] | {key: [one for page in pages for one in sequence(page.get(key))] for key in _JOB_LISTS}

    def status(self, path: str) -> Json:
        return self._get("/api/2.0/workspace/get-status", {"path": path}, required="object_type")

    def folder(self, path: str) -> list[Json]:
        return list(map(mapping, sequence(self._get("/api/2.0/workspace/list", {"path": path}).get("objects"))))

    def export(self, path: str) -> bytes:
        reply = self._get("/api/2.0/workspace/export", {"path": path, "format": "SOURCE"})
        try:
            return base64.b64decode(reply.get("content") or "")
        except (binascii.Error, TypeError):
            raise ApiError(f"Databricks gave damaged content for {path}.", transient=True) from None

    def tables(self, catalog: str, schema: str) -> list[Json]:
        query = {"catalog_name": catalog, "schema_name": schema, "max_results": 0, "include_browse": True}
        return list(self._pages("/api/2.1/unity-catalog/tables", "tables", query))

    def query(self, statement: str, width: int) -> list[list[str]]:
        """Runs a query of `width` columns on the settings' SQL warehouse, and returns all its rows. NULL becomes ""."""
        reply = self._finished(statement)

        def chunk_after(index: str | None) -> tuple[list[Any], str | None]:
            path = f"{_statement_path(reply)}/result/chunks/{index}"
            chunk = self._of_statement("GET", path) if index else mapping(reply.get("result"))
            following = chunk.get("next_chunk_index")
            return list(sequence(chunk.get("data_array"))), str(following) if isinstance(following, int) else None

        rows = [sequence(row) for row in all_pages(chunk_after, f"Databricks (GET {_STATEMENTS})")]
        manifest = mapping(reply.get("manifest"))
        is_whole = not manifest.get("truncated") and manifest.get("total_row_count") == len(rows)
        if not is_whole or any(len(row) != width for row in rows):
            raise ApiError("The SQL warehouse gave only a part of its answer.")
        return [["" if value is None else str(value) for value in row] for row in rows]

    def _finished(self, statement: str) -> Json:
        """Starts a statement, and waits until it has succeeded. It raises if the statement fails or takes too long."""
        body = {"warehouse_id": self._settings.warehouse_id, "statement": statement, "wait_timeout": "30s"}
        reply, polls = self._of_statement("POST", _STATEMENTS, body), 0
        while (state := mapping(reply.get("status")).get("state")) in ("PENDING", "RUNNING"):
            if (polls := polls + 1) > _MAX_POLLS:
                self._of_statement("POST", f"{_statement_path(reply)}/cancel", {})
                raise ApiError("The SQL warehouse gave no answer in time, so the query was cancelled.")
            time.sleep(POLL_SECONDS)
            reply = self._of_statement("GET", _statement_path(reply))
        if state != "SUCCEEDED":
            message = str(mapping(mapping(reply.get("status")).get("error")).get("message") or "no reason is given")
            reason = _without_secrets(" ".join(message.split()), self._api[1])[:200].rstrip(".")
            raise ApiError(f"The SQL warehouse's query ended as {state}: {reason}.")
        return reply

    def _of_statement(self, method: str, path: str, body: Json | None = None) -> Json:
        return dict(mapping(self._query_retrier.call(lambda: self._attempt(path, None, method, body))))

    def _pages(self, path: str, key: str, query: Json, only_at_first: Json | None = None) -> Iterator[Json]:
        def page_after(token: str | None) -> tuple[Iterator[Json], str | None]:
            page = self._get(path, query | ({"page_token": token} if token else only_at_first or {}))
            return map(mapping, sequence(page.get(key))), page.get("next_page_token")

        return all_pages(page_after, f"Databricks (GET {path})")

    def _get(self, path: str, query: Json | None = None, required: str | None = None) -> Json:
        reply = self._retrier.call(lambda: self._attempt(path, query))
        if not isinstance(reply, dict) or (required and not reply.get(required)):
            raise ApiError(f"Databricks (GET {path}) gave a reply without {required or 'fields'}.")
        return reply

    def _attempt(self, path: str, query: Json | None, method: str = "GET", body: Json | None = None) -> object:
        from databricks.sdk.errors import DatabricksError

        api, config = self._api
        asked = f"Databricks ({method} {path})"
        headers = {"Accept": "application/json"}
        # The Databricks CLI writes `none` as the workspace id of a profile that is for a whole account.
        if config.workspace_id and config.workspace_id != "none":
            headers["X-Databricks-Workspace-Id"] = str(config.workspace_id)
        try:
            return api.do(method, path, query=query, headers=headers, body=body)
        except DatabricksError as error:
            status = _status_of(error)
            # The SDK appends the request and its own configuration to the message, and those must not be shown.
            reason = _without_secrets(str(error).partition("\n")[0].partition(". Config:")[0], config)[:200].rstrip(".")
            advice = " Check the DATABRICKS_ variables or the profile." if status == 401 else ""
            cause = " ".join(filter(None, (str(status), error.error_code if error.error_code != reason else None)))
            raise ApiError(f"{asked} answered {cause}: {reason}.{advice}", status, status >= 500) from None
        except TimeoutError as error:
            # The SDK has retried this for the whole budget already.
            last = error.__cause__
            cause = (
                f"it kept answering {_status_of(last)}"
                if isinstance(last, DatabricksError)
                else describe_failure(last or error)
            )
            raise ApiError(f"{asked}: {cause}.", transient=True, retry_after=float("inf")) from None
        except requests.RequestException as error:
            raise ApiError(f"{asked}: {describe_failure(error)}.", transient=True) from None
        except ValueError as error:
            raise ApiError(
                f"Databricks refused the credentials: {_without_secrets(str(error), config)[:200]}", 401
            ) from None

    @cached_property
    def _api(self) -> "tuple[ApiClient, Config]":
        # Imported here because it takes over a second, which users without a Databricks workspace should not pay.
        from databricks.sdk.core import ApiClient, Config

        # The SDK warns if a workspace has no discovery page, which does not matter when a token is used.
        logging.getLogger("databricks.sdk").setLevel(logging.ERROR)
        try:
            config = Config(
                host=self._settings.host,
                profile=self._settings.profile,
                retry_timeout_seconds=max(int(self._settings.retry_seconds), 1),
                http_timeout_seconds=_TIMEOUT_SECONDS,
                http_adapter=_Transport(self._settings.retry_seconds),
                product="hexdlt",
                product_version=__version__,
                **self._credentials,
            )
        except (ValueError, OSError) as error:
            cause = mask_within(str(error).partition(". Config:")[0].partition(", please check")[0])[:200]
            raise ReadError(
                f"No Databricks credentials could be used ({cause}). Set DATABRICKS_TOKEN, or "
                "DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET, or name a profile in databricks.profile."
            ) from None
        if not fits_header(config.token or ""):
            raise ReadError("Set DATABRICKS_TOKEN to a token, and to nothing but the token.")
        return ApiClient(config), config


def _statement_path(reply: Json) -> str:
    return f"{_STATEMENTS}/{quote(str(reply.get('statement_id')), safe='')}"


def _status_of(error: BaseException) -> int:
    from databricks.sdk.errors.platform import STATUS_CODE_MAPPING

    # An error that the SDK has no class for is taken to come from a gateway.
    return next((status for status, kind in STATUS_CODE_MAPPING.items() if isinstance(error, kind)), 502)


def _without_secrets(text: str, config: "Config") -> str:
    for secret in filter(None, (config.token, config.client_secret, config.password)):
        text = text.replace(secret, MASK)
    return mask_within(text)
