"""Columns that number or name the rows."""

import pytest

from tests.tables.helpers import (
    WORDS,
    format_csv,
    get_kinds,
    make_csv,
)


@pytest.mark.parametrize(
    ("name", "values", "is_attribute"),
    [
        ("", ["a", "b"], False),
        ("Unnamed: 0", [0, 1], False),
        ("n", [1, 2, 3], False),
        ("Day", ["D1", "D2", "D3"], False),
        ("id", [17, 4], False),
        ("animal", list("abcdefghij"), False),
        ("animal", list("abcdefghi"), True),
        ("Sky", ["Sunny", "Cloudy", "Rainy"], True),
        ("x", [1, 2], True),
        ("x", [0, 1, 2], True),
        ("x", [-1, -2, -3], True),
        ("x", [n / 7 for n in range(20)], True),
    ],
)
def test_identifier_column_is_detected(load_text, name, values, is_attribute):
    dataset = load_text(
        format_csv([name, "b", "label"], *([value, "k", "yes"] for value in values))
    )
    assert len(dataset.schema) == 1 + is_attribute
    assert is_attribute or list(dataset.row_names) == list(map(str, values))


@pytest.mark.parametrize("options", [{"nominal": "n"}, {"schema": {"n": [1, 2, 3]}}])
def test_typed_first_column_is_an_attribute(load_text, options):
    assert len(load_text("n,b,label\n1,k,yes\n2,k,no\n3,k,no\n", **options).schema) == 2


@pytest.mark.parametrize(
    ("name", "cells", "is_identifier"),
    [
        *(
            (name, [70, 12, 95, 41, 8], True)
            for name in ["id", "OrderId", "userID", "JOBID", "a_id"]
        ),
        *(
            (name, [70, 12, 95, 41, 8], False)
            for name in ["paid", "AmountPaid", "uric_acid", "index"]
        ),
        ("id", ["70.0", "12.0", "95.0"], True),
        ("id", [0.7, 0.12, 0.95], False),
        ("shop_id", [7, 8, 7, 9], False),
        ("who", WORDS, True),
        ("who", WORDS[:9], False),
        ("who", [*WORDS, *WORDS[:3]], False),
        ("day", [f"2022-05-{day}" for day in range(10, 25)], False),
    ],
)
def test_identifier_in_second_position(load_text, name, cells, is_identifier):
    text = make_csv(cells, name)
    assert (name not in get_kinds(load_text(text).schema)) == is_identifier
    assert name in get_kinds(load_text(text, nominal=name).schema)
