import pytest

from hexdlt.model.errors import SourceError
from hexdlt.model.placeholders import Reason, readable
from hexdlt.sources.hex.jinja_paths import paths_through
from hexdlt.sources.hex.jinja_values import Value


def texts(source):
    return {readable(path.text) for path in paths_through(source, lambda name: Value.unknown(Reason.UNSET, name))}


def test_a_variable_equals_one_thing_at_a_time():
    assert texts("{% if a == 1 %}x{% endif %}{% if a == 2 %}y{% endif %}") == {"x", "y", ""}


def test_a_condition_on_literals_is_decided():
    assert texts("{% set n = 2 %}{% if n > 1 %}x{% else %}y{% endif %}") == {"x"}


def test_an_inline_condition_takes_both_ways():
    assert texts("{{ ('x' if a else 'y') | sqlsafe }}") == {"x", "y"}


def test_python_is_out_of_reach(tmp_path):
    marker = tmp_path / "ran"
    source = (
        f"{{{{ cycler.__init__.__globals__.os.system('touch {marker}') | sqlsafe }}}}{{{{ ''.__class__ | sqlsafe }}}}"
    )
    assert texts(source) == {"{cycler}{a Jinja expression}"}
    assert not marker.exists()


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for n in range(600) %}{% if flags[n] %}x{% endif %}{% endfor %}",
    ],
)
def test_runaway_templates_are_refused(source):
    with pytest.raises(SourceError) as refusal:
        texts(source)
    assert refusal.value.code == "too-large"
