from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from satvs.errors import InputError
from satvs.tables.loading import read_dataset
from tests.tables.helpers import DICT_ROWS, SPORT_NAMES, SPORT_ROWS, decode_rows, get_column_names


@pytest.mark.parametrize(
    "data",
    [
        DICT_ROWS,
        pd.DataFrame(DICT_ROWS),
        pd.DataFrame(DICT_ROWS).astype("category"),
        pd.DataFrame(DICT_ROWS).astype(object),
        pd.DataFrame(DICT_ROWS).to_records(index=False),
        pl.DataFrame(DICT_ROWS),
        pl.LazyFrame(DICT_ROWS).cast(pl.Categorical),
        pl.DataFrame(DICT_ROWS).to_dict(as_series=False),
        [SPORT_NAMES, *SPORT_ROWS],
        np.array([SPORT_NAMES, *SPORT_ROWS]),
    ],
    ids=lambda data: type(data).__name__,
)
def test_tables_in_memory(data):
    dataset = read_dataset(data, {})
    assert (get_column_names(dataset), decode_rows(dataset)) == (SPORT_NAMES, SPORT_ROWS)
    assert dataset.codes.flags.f_contiguous


def test_array_of_numbers_has_no_header():
    dataset = read_dataset(np.array([[0.0, 1.5, 1], [2, np.nan, 0]]), {})
    assert decode_rows(dataset) == [["0", "1.5", "1"], ["2", "", "0"]]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_nulls_are_missing_and_their_names_are_not(frame):
    data = {"n": [1.0, None, 2.5], "word": ["None", None, "NA"], "ok": [True, False, True]}
    dataset = read_dataset(frame(data), {})
    assert [row[:2] for row in decode_rows(dataset)] == [["1", "None"], ["", ""], ["2.5", "NA"]]
    assert dataset.labels.tolist() == [True, False, True]


def test_float32_keeps_its_shortest_representation():
    frame = pd.DataFrame({"x": np.array([0.1, 0.2], np.float32), "ok": [1, 0]})
    assert read_dataset(frame, {}).schema[0].values == ("0.1", "0.2")


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("numbers", "expected_cells"),
    [
        (np.array([10, -3, 2**62 + 1, 2**62, 10]), ["10", "-3", str(2**62 + 1), str(2**62), "10"]),
        (np.array([10.0, np.nan, -0.5, np.nan, 2.25]), ["10", "", "-0.5", "", "2.25"]),
        (np.array([0.3, 0.1, np.nan, 20, 0.1], np.float32), ["0.3", "0.1", "", "20", "0.1"]),
    ],
    ids=["int64", "float64", "float32"],
)
def test_typed_numbers_are_sorted_by_value(frame, numbers, expected_cells):
    dataset = read_dataset(frame({"x": numbers, "ok": np.arange(5) % 2}), {"numeric": "x"})
    assert [row[0] for row in decode_rows(dataset)] == expected_cells
    assert list(dataset.schema[0].values) == sorted(set(expected_cells) - {""}, key=Decimal)


def test_infinity_in_a_float_column_is_rejected():
    frame = pd.DataFrame({"x": [0.5, 1.5, np.inf, 2.5], "ok": [1, 0, 1, 0]})
    with pytest.raises(InputError, match="row 3: 'inf' is not a number"):
        read_dataset(frame, {})


def test_key_added_by_a_later_row_is_not_the_target():
    rows = [{"a": "x", "ok": "yes"}, {"b": "y", "ok": "no"}]
    assert get_column_names(read_dataset(rows, {})) == ["a", "b", "ok"]


@pytest.mark.parametrize(
    "data",
    [5, [1, 2], [["a", "b"], ["c"]], {"a": [1], "b": [1, 2]}, [{"a": 1}, [1]], np.zeros((2, 2, 2))],
    ids=repr,
)
def test_non_tabular_objects_are_rejected(data):
    with pytest.raises(InputError):
        read_dataset(data, {})


@pytest.mark.parametrize("dtype", [np.int64, np.float32, str])
def test_masked_cells_are_missing(dtype):
    cells = np.array([[1, 1], [2, 0], [-999, 1], [3, 0], [4, -999], [5, 1], [6, 0]]).astype(dtype)
    array = np.ma.array(cells, mask=cells.astype(float) == -999)
    for data in (array, {"x": array[:, 0], "y": array[:, 1]}):
        dataset = read_dataset(data, {"header": False} if data is array else {})
        assert dataset.schema[0].values == ("1", "2", "3", "5", "6")
        assert dataset.codes[:, 0].tolist() == [0, 1, 5, 2, 3, 4]
        assert dataset.labels.tolist() == [True, False, True, False, True, False]
