"""A JSON client with timeouts, pacing and bounded retries, whose errors never show its token."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from hexdlt.clients.retrying import ApiError, Retrier
from hexdlt.secrets.detection import fits_header
from hexdlt.secrets.spans import MASK
from hexdlt.sources.listing import ReadError
from hexdlt.version import __version__

REDIRECT_REFUSED = "a redirect, which is not followed; check the URL in the settings"
_TIMEOUTS = (10, 60)
"""Seconds to connect, and to wait for each part of the reply."""


class PageError(ApiError):
    """An error whose reply is a web page, which therefore comes from a proxy or gateway in front of the service."""


class Pacing(Protocol):
    def wait_turn(self) -> None: ...

    def hold(self, seconds: float) -> None:
        """Makes all runs wait this long before their next request, after the service has rate-limited one of them."""


@dataclass(frozen=True, slots=True)
class Token:
    origin: str
    """Where people set the token, such as the name of a variable. Errors name this."""
    value: str = field(repr=False)

    @classmethod
    def in_environment(cls, variable: str) -> "Token":
        return cls(variable, os.environ.get(variable, ""))


class JsonClient:
    def __init__(self, service: str, base_url: str, token: Token, pacing: Pacing | None, retry_seconds: float) -> None:
        self._service = service
        self._base_url = base_url
        self._token_origin = token.origin
        self._token = token.value.strip()
        if not self._token or not fits_header(self._token):
            raise ReadError(f"Set {token.origin} to an API token for {service}, and to nothing but the token.")
        self._pacing = pacing
        self._retrier = Retrier(retry_seconds)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"hexdlt/{__version__}"
        # The token is set through `auth`, so that a .netrc entry for the host does not replace it.
        self._session.auth = self._authorize

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        body: object = None,
        may_be_empty: bool = False,
    ) -> Any:
        return self._retrier.call(lambda: self._attempt(method, path, query, body, may_be_empty))

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _attempt(
        self, method: str, path: str, query: Mapping[str, Any] | None, body: object, may_be_empty: bool
    ) -> Any:
        if self._pacing:
            self._pacing.wait_turn()
        is_json_patch = method == "PATCH" and isinstance(body, list)
        headers = {"Content-Type": "application/json-patch+json"} if is_json_patch else {}
        asked = f"{self._service} ({method} {path})"
        try:
            # A redirect is not followed: the token goes to the configured host and to no other.
            response = self._session.request(
                method,
                self._base_url + path,
                params=query,
                json=body,
                headers=headers,
                timeout=_TIMEOUTS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ApiError(f"{asked}: {describe_failure(error)}.", transient=True) from None
        if response.status_code in (200, 201, 204):
            try:
                # A proxy's login page has status 200 too.
                return None if may_be_empty and not response.content else response.json()
            except ValueError:
                raise ApiError(f"{asked}: the reply is cut short, or is not JSON.", transient=True) from None
        status = response.status_code
        pause = _retry_after(response)
        if status == 429 and self._pacing:
            # Without a header to say otherwise, the limit holds for the rest of the minute.
            pause = 61 - time.time() % 60 if pause is None else pause
            self._pacing.hold(min(pause, self._retrier.budget))
        reason = _reason(response).replace(self._token, MASK)[:200]
        advice = f" Check {self._token_origin}; it may have expired." if status == 401 else ""
        kind = PageError if response.text.lstrip().startswith("<") else ApiError
        raise kind(f"{asked} answered {status}: {reason}.{advice}", status, status == 429 or status >= 500, pause)


def describe_failure(error: BaseException) -> str:
    """Says why a request got no usable reply. The messages of `requests` are avoided because they quote the request."""
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate is not trusted"
    if isinstance(error, requests.Timeout):
        return "no reply came in time"
    if isinstance(error, requests.ConnectionError):
        return "the connection failed or was cut"
    return "the reply is cut short, or is not JSON"


def _retry_after(response: requests.Response) -> float | None:
    try:
        return Retry().get_retry_after(response.raw)
    except InvalidHeader:
        return None


def _reason(response: requests.Response) -> str:
    if response.is_redirect:
        return REDIRECT_REFUSED
    try:
        body = response.json()
    except ValueError:
        body = response.reason if "<" in response.text else response.text
    text = body.get("reason") or body.get("message") if isinstance(body, dict) else body
    return " ".join(str(text or response.reason).split()).rstrip(".")
