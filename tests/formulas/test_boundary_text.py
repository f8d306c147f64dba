import pytest

from satvs import InputError, limits
from satvs.formulas.boundary_text import parse_boundary
from satvs.model.attributes import Nominal
from satvs.model.schema import Schema

SCHEMA = Schema((Nominal("x", ("a", "b")), Nominal("y", ("a", "b"))))


def test_conjunction_of_sets_is_one_member():
    assert len(parse_boundary("{<a, ?>} & {<?, b>}", SCHEMA)) == 1


@pytest.mark.parametrize(
    ("unit", "message"),
    [("“", "unterminated string"), ('\\"', "expected a name"), ("],dtype=", "expected a name")],
)
def test_long_malformed_text_is_rejected(unit, message):
    """At this length, a scan that restarts at each `unit` would not finish."""
    text = unit * (limits.FORMULA_LENGTH.maximum // len(unit) // 2)
    with pytest.raises(InputError, match=message):
        parse_boundary(text, SCHEMA)
