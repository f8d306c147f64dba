import polars as pl
import pytest

from satvs.errors import InputError
from satvs.tables.loading import read_dataset
from tests.tables.helpers import DICT_ROWS, SPORT_NAMES, SPORT_ROWS, decode_rows


def test_pandas_index_is_not_the_target(tmp_path):
    path = tmp_path / "t[1].parquet"
    frame = pl.DataFrame(DICT_ROWS).with_row_index("__index_level_0__")
    frame.select(*SPORT_NAMES, "__index_level_0__").write_parquet(path)
    assert decode_rows(read_dataset(path, {})) == SPORT_ROWS


def test_pandas_index_and_ignored_lists_are_not_attributes(tmp_path):
    frame = pl.DataFrame({"tags": [[1], []], "x": ["a", "b"], "ok": [1, 0], "name": ["Al", "Bo"]})
    metadata = {"pandas": '{"index_columns": ["name"], "columns": []}'}
    frame.write_parquet(path := tmp_path / "indexed.parquet", metadata=metadata)
    dataset = read_dataset(path, {"ignore": "tags"})
    assert (decode_rows(dataset), dataset.row_names[:]) == ([["a", "1"], ["b", "0"]], ["Al", "Bo"])
    with pytest.raises(InputError, match="ignore='tags'"):
        read_dataset(path, {})
