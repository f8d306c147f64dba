"""Decimal marks, thousands separators, signs and units."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

import satvs
from satvs.errors import InputError
from tests.tables.helpers import (
    decode_rows,
    make_csv,
)


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("1,5 -2,25 3", "1.5 -2.25 3"),
        ("1.234,5 1.500", "1234.5 1500"),
        ("1,234.5 1,500", "1234.5 1500"),
        ("$900 $1,500", "900 1500"),
        ("1\xa0234,5 7", "1234.5 7"),
        ("0,125 1,250", "0.125 1.25"),
        ("−3 (4) 5- １２ .5 1E+2", "-3 -4 -5 12 0.5 100"),
        ("9007199254740993 9007199254740992 1e400 2e400", None),
    ],
)
def test_localized_numbers_are_parsed(load_text, text, expected_text):
    dataset = load_text(make_csv(text.split(" ")), numeric="x")
    expected = list(map(Decimal, (expected_text or text).split()))
    assert [Decimal(row[1]) for row in decode_rows(dataset)] == expected
    assert list(map(Decimal, dataset.schema[1].values)) == sorted(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (make_csv([*range(11), "1,234"]), "line 13: 1,234 .*thousands or a fraction"),
        (make_csv([*range(11), "1.234"]).replace("k;", "0,5;"), "thousands or a fraction"),
        (make_csv([*range(11), "1,5", "2.5"]), "both a decimal comma"),
        (make_csv([*range(11), "tbd"]), "line 13: 'tbd' is not a number.*nominal='x'"),
        (make_csv([*range(11), "1.234"]), "line 13: 1.234 .*thousands or a fraction"),
        (make_csv([*range(11), "1.200"]).replace(";", ","), "thousands or a fraction"),
    ],
    ids=range(6),
)
def test_ambiguous_numbers_are_rejected(load_text, text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


def test_three_decimals_default_to_a_fraction(load_text):
    for text in (
        make_csv([*range(11), "1.234"]).replace(";", ","),
        make_csv([*range(11), "1.234", "0.5"]),
    ):
        assert "1.234" in load_text(text).schema[1].values


def test_decimal_commas_in_a_column_of_few_numbers(load_text):
    assert load_text(make_csv(["1,5", "2"])).schema[1].values == ("1.5", "2")


@pytest.mark.parametrize(
    "cells",
    [
        ["-$1,200.50", "($7.25)", "$-3.00", "$0.00", "$4.00", "$2,000.00"],
        ["-1.200,50 €", "-7,25 €", "-3 €", "0 €", "4 €", "2.000,00 €"],
        ["-1200.5%", "-7.25%", "-3%", "0%", "4%", "2000%"],
    ],
)
def test_currency_and_percent_signs_are_read_in_every_interface(write_file, load_text, cells):
    labels = ["no", "no", "yes", "yes", "no", "no"]
    text = "x;ok\n" + "".join(f"{c};{label}\n" for c, label in zip(cells, labels, strict=True))
    assert list(map(float, load_text(text).schema[0].values)) == [-1200.5, -7.25, -3, 0, 4, 2000]
    (hypothesis,) = satvs.learn(write_file(text))
    assert [cell for cell in cells if hypothesis.accepts({"x": cell})] == cells[2:4]
    predicate = eval(hypothesis.to_python())
    assert [cell for cell in cells if predicate({"x": cell})] == cells[2:4]
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT x FROM (SELECT ? AS x) WHERE {hypothesis.to_sql()}"
        assert [cell for cell in cells if database.execute(query, [cell]).fetchall()] == cells[2:4]
    with pytest.raises(InputError, match="another unit"):
        hypothesis.accepts({"x": "£4"})


@pytest.mark.parametrize("cells", ["$1 $2 $3 $4 €5", "1% 2% 3% 4% 0.05"])
def test_mixed_units_are_rejected(load_text, cells):
    with pytest.raises(InputError, match=r"line 6: .* has another unit"):
        load_text(make_csv(cells.split()))
