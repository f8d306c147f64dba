"""Date columns, from their spellings to formulas and stored schemas."""

import random
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

import satvs
from satvs.errors import InputError
from satvs.model.attributes import Temporal
from satvs.model.schema import Schema
from satvs.tables.concatenation import append_row
from satvs.tables.schema_io.json import deserialize_schema, serialize_schema
from tests.tables.helpers import decode_rows

VISITS = "visit;ok\n28/02/2020;no\n20/02/2020;no\n01/03/2020;yes\n15/03/2020;yes\n"


def make_date_csv(cells):
    return "day;ok\n" + "".join(f"{cell};yes\n" for cell in cells)


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y"),
        *("%F %T", "%FT%TZ", "%F %T.%f", "%F %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y, %H:%M"),
    ],
)
def test_spellings_give_the_instants_that_strptime_does(load_text, pattern):
    rng = random.Random(1)
    pattern = pattern.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    moments = [datetime(1999, 1, 1) + timedelta(seconds=rng.uniform(0, 8e8)) for _ in range(30)]
    texts = [moment.strftime(pattern) for moment in [datetime(2001, 5, 20), *moments]]
    expected = [datetime.strptime(text, pattern) for text in texts]
    dataset = load_text(make_date_csv(texts))
    assert [datetime.fromisoformat(row[0]) for row in decode_rows(dataset)] == expected
    assert list(map(datetime.fromisoformat, dataset.schema[0].values)) == sorted(set(expected))


def test_utc_offsets_are_converted(load_text):
    cells = ["2020-03-01T01:30:00+01:30", "2020-02-29 19:00:00-05:00", "2020-03-01", "NA"]
    attribute = load_text(make_date_csv(cells)).schema[0]
    assert (attribute.values, attribute.has_missing) == (("2020-03-01",), True)
    assert attribute.source.has_utc_offsets


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2020", "05/04/2020"], "order of day and month .* 2020-04-03 or 2020-03-04"),
        (["13/04/2020", "04/13/2020"], "line 3: 'day' has dates in two formats"),
        (["2020-02-28", "2020-02-29", "2020-02-30"], "line 4: '2020-02-30' .*not a date"),
        (["12-Mar-55", "01-Jan-72", "30-Jun-85"], "line 2: the century .* 1955 or 2055"),
        (["2020-02-28 13:00 AM", "2020-02-29 1:00 AM"], "line 2: .*not a date"),
    ],
)
def test_unclear_dates_are_rejected(load_text, cells, message):
    with pytest.raises(InputError, match=message):
        load_text(make_date_csv(cells))


def test_schema_declares_the_order(load_text):
    dataset = load_text(make_date_csv(["03/04/2020"]), schema={"day": {"date": "%m/%d/%Y"}})
    assert dataset.schema[0].values == ("2020-03-04",)
    assert append_row(dataset, ["01/02/2020"], True).schema[0].values[0] == "2020-01-02"


def test_table_without_a_header_may_start_with_a_date(load_text):
    assert len(load_text("2020-01-01,oak\n2020-01-02,oak\n2020-01-03,elm\n")) == 3


def test_thresholds_separate_neighbours():
    rng = random.Random(2)
    moments = [datetime(1969, 12, 1)]
    for _ in range(200):
        moments.append(moments[-1] + timedelta(seconds=10 ** rng.uniform(-5, 6)))
    attribute = Temporal("t", tuple(moment.isoformat() for moment in moments))
    for code, (low, high) in enumerate(pairwise(moments)):
        threshold = datetime.fromisoformat(attribute.get_range(code, code).high.value)
        assert low <= threshold < high
        assert high - low < timedelta(1) or threshold.time() == datetime.min.time()


def test_printed_rule_parses_back(write_file):
    space = satvs.learn(write_file(VISITS))
    (hypothesis,) = space
    assert hypothesis.logic == "visit > 2020-02-29"
    for text in (hypothesis.logic, str(hypothesis), "2020-02-29 < visit"):
        assert text in space
    assert "visit > 2020-03-02" not in space
    assert "2020-02-29 < visit < 2021-01-01" not in space


def test_formulas_compare_dates_without_a_table():
    assert (
        satvs.simplify("t > 2020-02-29 & t > 2020-02-29T08:00").logic == "t > 2020-02-29T08:00:00"
    )
    assert (
        satvs.simplify("t < 0001-01-01 | t >= 9999-12-31").logic
        == "(t < 0001-01-01 ∨ t ≥ 9999-12-31)"
    )
    with pytest.raises(InputError, match="'5' is not a date"):
        satvs.simplify("t > 2020-02-29 & t < 5")


def test_stored_schema_round_trip(load_text):
    attribute = load_text(VISITS).schema[0]
    reduced = attribute.keep_thresholds([1])
    assert reduced.to_json()["thresholds"] == ["2020-02-29"]
    for schema in (Schema((attribute,)), Schema((reduced,))):
        assert deserialize_schema(serialize_schema(schema)) == schema
    entry = {"name": "t", "kind": "date", "values": ["2020-13-01"]}
    with pytest.raises(InputError, match="ascending dates"):
        deserialize_schema({"format": 1, "attributes": [entry]})
