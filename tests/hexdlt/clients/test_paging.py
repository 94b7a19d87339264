import itertools

import pytest

from hexdlt.clients.paging import MAX_PAGES, all_pages
from hexdlt.clients.retrying import ApiError


@pytest.mark.parametrize(
    ("cursors", "said", "most"),
    [(itertools.cycle("ab"), "same page twice", 3), (map(str, itertools.count(1)), "not come to an end", MAX_PAGES)],
)
def test_a_listing_that_never_ends_is_given_up(cursors, said, most):
    asked = []

    def page_after(cursor):
        asked.append(cursor)
        assert len(asked) <= most
        return ["item"], next(cursors)

    with pytest.raises(ApiError, match=said):
        list(all_pages(page_after, "The service"))
