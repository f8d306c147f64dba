import json

from satvs.tables.loading import read_dataset
from tests.tables.helpers import DICT_ROWS, SPORT_ROWS, decode_rows, get_column_names


def test_json_lines_and_array(write_file):
    lines_path = write_file("\n".join(map(json.dumps, DICT_ROWS)), "a.txt")
    array_path = write_file(json.dumps(DICT_ROWS, indent=1), "b.json")
    for path in (lines_path, array_path):
        assert decode_rows(read_dataset(path, {})) == SPORT_ROWS


def test_key_in_a_later_batch_is_not_the_target(load_text):
    dataset = load_text('{"a": "x", "ok": 1}\n' * 6_000 + '{"ok": 0, "b": 3.10}\n')
    assert get_column_names(dataset) == ["a", "b", "ok"]
    assert decode_rows(dataset)[-2:] == [["x", "", "1"], ["", "3.10", "0"]]
