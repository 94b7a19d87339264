import pytest

from tests.support.cases import check, load_cases, set_up


@pytest.mark.parametrize("case", list(load_cases()))
def test_case(case, company):
    set_up(case, company)
    check(case, company.trace())
