"""Follows a listing's cursor to its end."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from hexdlt.clients.retrying import ApiError

Item = TypeVar("Item")

MAX_PAGES = 2000


def all_pages(page_after: Callable[[str | None], tuple[Iterable[Item], str | None]], asked: str) -> Iterator[Item]:
    """Yields the items of every page. An empty page may still have another after it.

    Args:
        page_after: Takes a cursor, which is None at first, and returns that page's items and the next cursor.
        asked: Names the request in error messages, such as `Hex (GET /projects)`.
    """
    cursor, seen = None, set()
    for _ in range(MAX_PAGES):
        items, cursor = page_after(cursor)
        if str(cursor) in seen:
            raise ApiError(f"{asked} gave the same page twice.", transient=True)
        yield from items
        if not cursor:
            return
        seen.add(str(cursor))
    raise ApiError(f"{asked} has not come to an end after {MAX_PAGES:,} pages, so none of it is used.")
