import pytest

from tests.support.exports import python, sql

LOAD = sql("load", "SELECT amount FROM erp.sales.orders", "databricks")


def planted(*arguments, **keywords):
    raise AttributeError("hunter2")


@pytest.fixture(params=["a query", "a library", "a statement"])
def faulty(request, company, monkeypatch):
    """A project whose cell `hit` meets a fault of ours."""
    cell, target = {
        "a query": (sql("hit", "SELECT * FROM read_csv('a.csv')"), "hexdlt.languages.sql.storage.read_storage"),
        "a library": (python("hit", "out = 'a'.upper()"), "hexdlt.languages.python.strings._apply"),
        "a statement": (python("hit", "import json"), "hexdlt.languages.python.evaluator.Evaluator.bind"),
    }[request.param]
    monkeypatch.setattr(target, planted)
    company.project("p", cell, LOAD)
    return company


def test_a_fault_of_ours_is_raised_under_test(faulty):
    with pytest.raises(AttributeError, match="hunter2"):
        faulty.trace()


def test_a_user_is_asked_to_report_it_and_the_rest_is_traced(faulty, monkeypatch):
    monkeypatch.delenv("HEXDLT_DEBUG")
    lineage = faulty.trace()
    (finding,) = lineage.findings
    assert (finding["code"], "report" in finding["message"], "hunter2" in finding["message"]) == (
        "internal-error",
        1,
        0,
    )
    assert lineage.columns("load") == {"amount": {"erp.sales.orders.amount"}}


@pytest.mark.parametrize("source", ["1 + [2] - 'a'", "'a'.split(1)", "[1]['a']", "sorted([1, 'a'])", "(1,).append(2)"])
def test_what_python_itself_would_refuse_is_no_fault_of_ours(company, source):
    company.project("p", python("py", f"out = {source}"))
    assert company.trace().findings == []
