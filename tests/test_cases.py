import pytest

from hexdlt.model.detail import keeping_detail
from tests.support.cases import check, load_cases, set_up


@pytest.mark.parametrize("case", list(load_cases()))
def test_case(case, company):
    set_up(case, company)
    check(case, company.trace())


@pytest.mark.parametrize("case", list(load_cases())[::5])
def test_the_detail_that_a_comparison_keeps_changes_no_lineage(case, company):
    set_up(case, company)
    with keeping_detail():
        check(case, company.trace())
