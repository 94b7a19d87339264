"""Follows a listing's cursor to its end."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from hexdlt_resources.retrying import ApiError

Item = TypeVar("Item")


def all_pages(page_after: Callable[[str | None], tuple[Iterable[Item], str | None]], asked: str) -> Iterator[Item]:
    """`page_after` gives a page's items and the next cursor. An empty page may still have another after it."""
    cursors: list[str | None] = [None]
    while True:
        items, cursor = page_after(cursors[-1])
        if cursor and cursor in cursors:
            raise ApiError(f"{asked} gave the same page twice.", transient=True)
        yield from items
        if not cursor:
            return
        cursors.append(cursor)
