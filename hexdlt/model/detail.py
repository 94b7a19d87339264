"""The switch for what only a comparison needs: each column's term, and the plan of each node's rows.

They hold on to whole syntax trees and cannot be stored, so any other analysis lets them go.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_KEPT = ContextVar("keeps_detail", default=False)

keeps_detail = _KEPT.get


@contextmanager
def keeping_detail() -> Iterator[None]:
    token = _KEPT.set(True)
    try:
        yield
    finally:
        _KEPT.reset(token)
