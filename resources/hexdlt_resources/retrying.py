"""Retries what may pass, within a budget, and stops asking a service that is down."""

import time
from collections.abc import Callable
from typing import TypeVar

from hexdlt_resources.sources import ReadError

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
    """Lives as long as one run."""

    def __init__(self, budget: float) -> None:
        self.budget = budget
        """How many seconds one request may spend waiting to be tried again."""
        self._failures_in_a_row = 0
        self._given_up: ApiError | None = None

    def call(self, attempt: Callable[[], T]) -> T:
        if self._given_up is not None:
            raise ApiError(f"Not tried, after this: {self._given_up}", self._given_up.status, transient=True)
        try:
            result = self._with_retries(attempt)
        except ApiError as error:
            self._failures_in_a_row = self._failures_in_a_row + 1 if error.transient else 0
            # Otherwise each of a thousand projects would use up its own budget.
            if error.status == 401 or self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                self._given_up = error
            raise
        self._failures_in_a_row = 0
        return result

    def _with_retries(self, attempt: Callable[[], T]) -> T:
        deadline = time.monotonic() + self.budget
        for number in range(MAX_ATTEMPTS - 1):
            try:
                return attempt()
            except ApiError as error:
                pause = FIRST_PAUSE_SECONDS * 2**number if error.retry_after is None else error.retry_after
                if not error.transient or time.monotonic() + pause > deadline:
                    raise
            time.sleep(pause)
        return attempt()
