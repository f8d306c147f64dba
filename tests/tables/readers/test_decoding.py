"""Detection of the text encoding."""

import io
import random
import tracemalloc

import pytest

from satvs.tables.readers.decoding import open_binary, open_text
from tests.tables.helpers import SPORT, SPORT_ROWS, decode_rows, format_csv


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("ascii_row_count", [0, 30_000])
def test_encoding_is_detected_at_any_offset(load_text, encoding, ascii_row_count):
    text = "price,unit,ok\n" + "cheap,cm,no\n" * ascii_row_count + "€5,µm,yes\n"
    assert decode_rows(load_text(text.encode(encoding)))[-1] == ["€5", "µm", "yes"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_non_ascii_values_round_trip(load_text, encoding):
    rng = random.Random(4)
    values = ["€5", "µm", "café", "Größe", "½", "°C", "±", "não", "“x”", "É", "cm", "kg"]
    if encoding != "cp1252":
        values += ["✓", "да", "是", "≥3", "😀"]
    for _ in range(40):
        rows = [["yes", rng.choice(values)] for _ in range(rng.randint(1, 5))]
        content = format_csv(["ok", "unit"], *rows).rstrip(rng.choice(["", "\n"])).encode(encoding)
        dataset = load_text(content, target="ok", nominal="unit")
        assert [row[0] for row in decode_rows(dataset)] == [row[1] for row in rows], content


def test_utf16_without_a_byte_order_mark(load_text):
    assert decode_rows(load_text(SPORT.encode("utf-16-le"))) == SPORT_ROWS


def test_encoding_detection_holds_one_copy_of_the_file(tmp_path):
    path = tmp_path / "long.csv"
    path.write_bytes(b"cheap,cm,no\n" * 2_000_000)
    with open_text(io.BytesIO(b"a,b\n"), "imports.csv", None), open_binary(path) as stream:
        stream.peek()
        tracemalloc.start()
        with open_text(stream, "long.csv", None):
            _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak_bytes < 1.5 * path.stat().st_size
