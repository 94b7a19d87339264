"""Retries requests whose failure may be temporary, within a time budget, and stops calling a service that is down.

The Databricks SDK has retries of its own as well, which `databricks/databricks_api.py` sets up.
"""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from hexdlt.sources.listing import ReadError

T = TypeVar("T")

MAX_ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.5
MAX_FAILURES_IN_A_ROW = 5


class ApiError(ReadError):
    def __init__(
        self, message: str, status: int | None = None, transient: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient
        self.retry_after = retry_after


class Retrier:
    """Retries the requests of one run to one service. After a 401, or too many failures in a row, it sends no more."""

    def __init__(self, budget: float) -> None:
        self.budget = budget
        """How many seconds one request may spend waiting to be tried again."""
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            wait=_pause,
            stop=tenacity.stop_after_attempt(MAX_ATTEMPTS) | tenacity.stop_before_delay(budget),
            reraise=True,
        )
        self._failures_in_a_row = 0
        self._given_up: ApiError | None = None

    def call(self, attempt: Callable[[], T]) -> T:
        if self._given_up is not None:
            raise ApiError(f"Not tried, after this: {self._given_up}", self._given_up.status, transient=True)
        try:
            result = self._retrying(attempt)
        except ApiError as error:
            self._failures_in_a_row = self._failures_in_a_row + 1 if error.transient else 0
            # Otherwise each of a thousand projects would use up its own budget.
            if error.status == 401 or self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                self._given_up = error
            raise
        self._failures_in_a_row = 0
        return result


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, ApiError) and error.transient


def _pause(state: tenacity.RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return tenacity.wait_exponential(FIRST_PAUSE_SECONDS)(state) if asked is None else asked
