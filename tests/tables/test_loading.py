"""The reading options and their errors."""

import pytest

import satvs
from satvs.errors import InputError
from tests.tables.helpers import SPORT, format_csv, get_column_names


def test_options_assign_column_roles(load_text):
    dataset = load_text(SPORT, target="sky", id="Play", ignore=["Wind"], positive="Sunny")
    assert get_column_names(dataset) == ["Temp", "Sky"]
    assert get_column_names(load_text(SPORT, ignore="Play", positive="Weak")) == [
        "Sky",
        "Temp",
        "Wind",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Paly"}, "no column 'Paly', which target names.*did you mean 'Play'"),
        ({"numeric": "Sky", "nominal": "Sky"}, "numeric and nominal both"),
        ({"target": "Sky", "ignore": "Sky"}, "target and ignore both"),
        ({"closed": True, "open": True}, "closed=True and open=True"),
        ({"example": "sky"}, "not both"),
        ({"missing": "skip"}, "missing must be 'value' or 'drop', got 'skip'"),
        ({"numeric": "Sky"}, "line 2: 'Sunny' is not a number"),
        ({"schema": {"Sky": ["Sunny"]}, "numeric": "Sky"}, "contradicts the schema"),
        ({"schema": {"Skye": ["Sunny"]}}, "did you mean 'Sky'"),
        ({"schema": {"Sky": ["Sunny", "rainy"]}}, "line 4: .* only Sunny, rainy; did you mean"),
    ],
)
def test_invalid_options_are_rejected(load_text, options, message):
    with pytest.raises(InputError, match=message):
        load_text(SPORT, **options)


def test_warnings_are_bounded_for_a_wide_table(load_text, caplog):
    rows = [[value] * 300 + ["yes"] for value in ("Warm", "warm", "?", "Wram", "Warm")]
    load_text(format_csv([f"c{n}" for n in range(301)], *rows))
    assert len(caplog.messages) == 3
    assert max(map(len, caplog.messages)) < 300


def test_table_without_rows_needs_a_schema(load_text):
    with pytest.raises(InputError, match=r"table\.csv has no rows; .* with schema"):
        load_text("a,w,label\n")
    dataset = load_text("a,w,label\n", schema={"a": ["x", "y"], "w": {"numeric": True}})
    assert (dataset.codes.shape, dataset.positive) == ((0, 2), "yes")
    assert satvs.learn(dataset).count() == 4
