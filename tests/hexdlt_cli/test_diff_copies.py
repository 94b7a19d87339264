"""An experimental copy of a file is a warning. It neither breaks anything nor hides an edit to its original."""

from tests.hexdlt_cli.conftest import GOLD
from tests.hexdlt_cli.test_diff import answer_to


def test_one_loose_file_that_declares_a_table_twice(shop):
    old, new = shop.write("old/gold.sql", GOLD), shop.write("new/gold.sql", f"{GOLD}\n{GOLD}")
    answer = answer_to(shop, old.parent, new.parent)
    assert answer["breaks"] == []
    assert ["declared more than once" in one["reason"] for one in answer["unchecked"]] == [True]
