import pytest

from hexdlt.api.loading import TracedPaths
from hexdlt.model.graph import Fragment
from hexdlt.store.fragments import dump_fragment, load_fragment
from tests.support.cases import load_cases, set_up


@pytest.mark.parametrize("case", list(load_cases()))
def test_a_fragment_loads_as_it_was_stored(company, case):
    set_up(case, company)
    graph = TracedPaths([company.folder / "hex", company.folder / "pipelines"], company.settings).index().graph
    fragment = Fragment(tuple(graph.nodes.values()), (), graph.findings)
    assert load_fragment(dump_fragment(fragment)) == fragment
