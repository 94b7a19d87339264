"""Posts to an incoming webhook of Slack's kind. Its URL is its credential, so no error or log shows it."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from hexdlt.clients.http import describe_failure
from hexdlt.model.errors import HexdltError
from hexdlt.version import __version__

VARIABLE = "HEXDLT_WEBHOOK_URL"
_TIMEOUTS = (5, 15)
_ERROR_CODE = re.compile(r"[a-z]+(?:_[a-z]+){1,5}")
"""Slack answers with a word such as `channel_is_archived`. Any other reply may repeat the URL."""
_LOGGERS_OF_URLS = ("urllib3.connection", "urllib3.connectionpool")


class WebhookError(HexdltError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The webhook in {VARIABLE} was not told: {cause}. The next sync tries again.")


class Webhook:
    def __init__(self, url: str) -> None:
        self._url = url

    @classmethod
    def in_environment(cls) -> "Webhook | None":
        url = os.environ.get(VARIABLE, "").strip()
        return cls(url) if url else None

    def post(self, text: str) -> None:
        """Sends one message, once. Trying again at once could deliver it twice."""
        try:
            if urlsplit(self._url).scheme not in ("http", "https"):
                raise WebhookError("its value does not begin with https://")
            with _unlogged():
                response = requests.post(
                    self._url,
                    json={"text": text, "unfurl_links": False},
                    headers={"User-Agent": f"hexdlt/{__version__}"},
                    timeout=_TIMEOUTS,
                    allow_redirects=False,
                )
        except ValueError:
            raise WebhookError("its value is not a URL") from None
        except requests.RequestException as error:
            raise WebhookError(describe_failure(error)) from None
        reply, status = response.text.strip(), response.status_code
        if not 200 <= status < 300:
            is_safe = _ERROR_CODE.fullmatch(reply) and reply not in self._url
            raise WebhookError(f"it answered {status} {reply}" if is_safe else f"it answered {status}")
        # A proxy's login page has status 200 too.
        if reply.startswith("<"):
            raise WebhookError("it answered with a web page")


@contextmanager
def _unlogged() -> Iterator[None]:
    """urllib3 logs the path of each request, and Dagster may be set to store all that Python logs."""
    loggers = [logging.getLogger(name) for name in _LOGGERS_OF_URLS]

    def drop(record: logging.LogRecord) -> bool:
        return False

    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
