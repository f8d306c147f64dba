import csv
import io
import random
import re
import sys

import pytest

from satvs.errors import InputError
from satvs.tables.loading import read_dataset
from satvs.tuning import TUNING
from tests.tables.csv_samples import BODY, CSV_VARIANTS, HEADER
from tests.tables.helpers import SPORT, SPORT_ROWS, decode_rows, format_csv, get_column_names


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variants_give_the_same_dataset(load_text, variant):
    dataset = load_text(CSV_VARIANTS[variant])
    assert get_column_names(dataset) == HEADER.split(",")
    assert decode_rows(dataset) == SPORT_ROWS
    assert dataset.row_numbers.tolist() == [1, 2, 3, 4]


def test_options_override_detection(load_text):
    assert decode_rows(
        load_text("a:b\nда:yes\n".encode("cp1251"), encoding="cp1251", delimiter=":")
    ) == [["да", "yes"]]
    assert len(load_text(SPORT, header=False, positive="Yes")) == 5
    assert get_column_names(load_text("a,b,yes\na,c,no\n", header=True)) == ["a", "b", "yes"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SPORT.encode("utf-16"))))
    assert decode_rows(read_dataset("-", {})) == SPORT_ROWS


def test_line_numbers_include_blank_lines_and_quoted_line_breaks(load_text):
    dataset = load_text('a,label\n\n"two\nlines",yes\nb,no\n')
    assert dataset.line_numbers.tolist() == [3, 5]
    assert dataset.schema[0].values == ("two lines", "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPORT.replace("Cold,Strong,No", "Cold,No"), "line 4: 3 cells, where the header has 4"),
        (SPORT.replace("No\n", "No,x\n"), "line 4: 5 cells"),
        (SPORT.replace("Temp", "Sky"), "2 columns are named 'Sky'"),
        (SPORT.replace("Temp", ""), "column 2 has no name"),
        (SPORT.replace(",No", ',"No'), "line 4: a quote opens"),
        (SPORT.replace("Rainy", '"Rainy').replace("Sunny,Cold", 'Sunny",Cold'), "line 4: a quote"),
        ("Sunny,Warm,Strong,Yse\n" + BODY, "line 1: .* header=False"),
        ("a,b,c,d\n" + SPORT, "line 2 looks like a second header"),
        ("x,kind\na,oak\nb,elm\n\nh1,seen\nby me\n", "line 5: what follows the blank line"),
        ("", "is empty"),
        ("only\none\n", "is delimiter needed"),
        (b"a,b\n\x81\xe9,yes\n", "not UTF-8, UTF-16 or Windows-1252"),
        (b"\x1f\x8b\x08", "compressed"),
        ("," * 30_000 + "a\n", "limit of 20,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_invalid_or_ambiguous_csv_is_rejected(load_text, text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


def test_missing_file_suggests_a_similar_name(write_file):
    with pytest.raises(InputError, match=r"no such file; did you mean .*sport\.csv"):
        read_dataset(write_file(SPORT, "sport.csv").with_name("sprot.csv"), {})


def try_read(path):
    try:
        dataset = read_dataset(path, {})
    except InputError as error:
        return str(error)
    return decode_rows(dataset), dataset.line_numbers.tolist(), dataset.schema


def test_polars_and_stdlib_parsers_agree(write_file, caplog):
    caplog.set_level("INFO", "satvs")
    rng = random.Random(1)
    irregular_cells = [
        "",
        "?",
        " red",
        '"red"',
        '"a,b"',
        '"a\nb"',
        '5"',
        'a"b"',
        '"a""b"',
        "é",
        "a,",
        "\n",
    ]
    chunk_logs = []
    for _ in range(80):
        rows = [
            [f"n{n}", rng.choice(["red", "blue"]), rng.choice(["yes", "no"])] for n in range(200)
        ]
        for row in rng.sample(rows[100:], rng.randrange(3)):
            index = rng.randrange(3)
            row[index : index + 1] = rng.choice([[], *([cell] for cell in irregular_cells)])
        text = format_csv(["name", "colour", "label"], *rows).replace(
            "\n", rng.choice(["\n", ",\r\n"])
        )
        path = write_file(text.replace(",", rng.choice(",,; ")))
        expected = try_read(path)
        caplog.clear()
        chunk_size = rng.choice([200, 500])
        with TUNING.override(csv_chunk_characters=chunk_size, csv_polars_min_characters=0):
            assert try_read(path) == expected
        chunk_logs.append(caplog.text)
    polars_count, stdlib_count = (
        sum(map(int, re.findall(rf"{parser}_chunks=(\d+)", "".join(chunk_logs))))
        for parser in ("polars", "stdlib")
    )
    assert polars_count > stdlib_count > 0


def test_long_cell_can_be_ignored(load_text):
    text = f"notes,x,ok\n{'z' * 150_000},a,yes\nshort,b,no\n"
    assert decode_rows(load_text(text, ignore="notes")) == [["a", "yes"], ["b", "no"]]
    assert csv.field_size_limit() == 131_072
