"""The kind and the domain of the attribute that a column becomes."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import satvs
from satvs.errors import InputError
from satvs.model.attributes import Nominal, Numeric
from satvs.tables.layout.header_detection import ColumnHints
from satvs.tables.loading import infer_features, read_dataset
from satvs.tables.readers.dispatch import read_table
from satvs.tables.value_spellings import UNLISTED, ValueSpellings
from tests.tables.helpers import (
    WORDS,
    get_kinds,
    make_csv,
)


@pytest.mark.parametrize(
    ("cells", "expected_kind"),
    [
        ("1 2 3 4 5", "numeric"),
        ("1 2 3 4", "nominal"),
        ("1 2 3 4 4.0", "nominal"),
        ("1 2 2.5", "numeric"),
        ("1 2 2,5", "numeric"),
        ("1 2.5", "nominal"),
        ("1.0 2.0 3.0", "nominal"),
        ("3.1 3.2 3.9 3.10", "nominal"),
        ("007 008 110 120 130 140", "nominal"),
        ("00 06 09 12 18", "numeric"),
        ("1,000 2,000 3,000", "nominal"),
        ("2 4 more", "nominal"),
        ("1 2 3 4 5 6+ 1 2 3 4 5 6+", "nominal"),
        ("11 12 13 14 15 16 17 A1 B2 C3 11 12", "nominal"),
        ("2021-03-04 2021-03-05", "date"),
        ("1.2.10 1.2.11 1.3.1", "nominal"),
    ],
)
def test_column_kind(load_text, cells, expected_kind):
    assert get_kinds(load_text(make_csv(cells.split())).schema)["x"] == expected_kind


def test_few_numbers_match_by_value(load_text):
    dataset = load_text(make_csv(["1", "2.0", "1.00", "1", "2"]))
    assert dataset.codes[:, 1].tolist() == [0, 1, 0, 0, 1]
    assert ValueSpellings(dataset.schema[1]).find_codes(["2.000"]) == [1]
    versions = load_text(make_csv(["3.1", "3.10", "4"])).schema[1]
    assert versions.values == ("3.1", "3.10", "4")
    assert ValueSpellings(versions).find_codes(["3.100"]) == [UNLISTED]


@pytest.mark.parametrize("cells", ["1 2 3 4 5 tbd", "0 1 - 1", "2021-03-04 2021-03-05 tbd"])
def test_both_options_in_a_stray_text_error_resolve_it(load_text, cells):
    text = make_csv(cells.split(), "the x")
    with pytest.raises(InputError) as caught:
        load_text(text)
    na_option, nominal_option = caught.value.args[0].options
    assert load_text(text, **{na_option.name: na_option.value}).schema[1].has_missing
    nominal = load_text(text, **{nominal_option.name: nominal_option.value}).schema[1]
    assert set(nominal.values) == set(cells.split())


def make_frame(library):
    days = [datetime.datetime(2023, 1, 1 + n) for n in range(12)]
    columns = {"key": WORDS, "day": days, "grade": [*range(6)] * 2, "flag": [0, 1] * 6}
    if library is pd:
        return pd.DataFrame(columns).astype({"grade": "category"})
    return pl.DataFrame(columns).with_columns(pl.col("grade").cast(pl.String).cast(pl.Categorical))


@pytest.mark.parametrize("library", [pd, pl])
def test_frame_dtypes(library):
    frame = make_frame(library)
    expected = {"day": "date", "grade": "nominal"}
    assert get_kinds(read_dataset(frame, {}).schema) == expected
    assert get_kinds(read_dataset(frame, {"numeric": "grade"}).schema)["grade"] == "numeric"
    schema, _ = infer_features(read_table(frame, {}, ColumnHints()), np.zeros(12, int))
    assert get_kinds(schema) == expected | {"flag": "numeric"}


def test_object_and_datetime_arrays_keep_their_types():
    columns = {
        "number": np.array([1, 2.0, None], object),
        "day": np.array(["2023-01-02", "NaT", "2023-01-01T10:00"], "M8[ns]"),
    }
    schema, _ = infer_features(read_table(columns, {}, ColumnHints()), np.zeros(3, int))
    assert get_kinds(schema) == {"number": "numeric", "day": "date"}
    assert schema[1].values == ("2023-01-01T10:00:00", "2023-01-02")


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ("1.25", "1.5", "1.375"),
        ("0.1", "0.30000000000000004", "0.2"),
        ("6.6", "6.666666666666667", "6.63"),
        ("-1.0000001", "5", "0"),
        ("1234567", "1234568", "1234567.5"),
        ("1234567", "1299999", "1270000"),
    ],
)
def test_long_thresholds_are_shortened(low, high, expected):
    space = satvs.learn([{"x": low, "ok": True}, {"x": high, "ok": False}], numeric="x")
    assert [hypothesis.logic for hypothesis in space] == [f"x ≤ {expected}"]


def test_five_numbers_are_numeric(load_text):
    assert isinstance(load_text(make_csv([*range(4), "1.0"])).schema[1], Nominal)
    assert isinstance(load_text(make_csv(range(5))).schema[1], Numeric)
    numeric = load_text(make_csv([*range(10, -1, -1), "1.0", "?"])).schema[1]
    assert numeric == Numeric("x", tuple(map(str, range(11))), has_missing=True)
    assert isinstance(load_text(make_csv(range(11)), nominal="x").schema[1], Nominal)


def test_few_distinct_numbers_log_a_warning(load_text, caplog):
    load_text("Sky,Temp,Play\nSun,85,no\nSun,80,no\nRain,70,yes\nRain,68,yes\n")
    assert "numbers in Temp are read as names" in caplog.text


def test_open_domains_are_inferred(load_text):
    text = "a,b,c,d,label\nyes,1,yes,y,+\nNo,0,yes,n,-\nno,?,yes,n,-\n"
    assert [a.is_open for a in load_text(text).schema] == [False, False, True, True]
    assert all(a.is_open for a in load_text(text, open=True, schema={"d": ["y", "n"]}).schema)
    assert not any(a.is_open for a in load_text(text, closed=True).schema)
