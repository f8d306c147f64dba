"""Blanks, the `na` option and words such as `NA`."""

import pytest

from satvs.errors import InputError
from satvs.model.attributes import Nominal
from tests.tables.helpers import (
    decode_rows,
    make_csv,
)


def test_missing_values(load_text, caplog):
    text = make_csv(["a", "", "?", "NA", "None"], labels=["oak", "elm", "elm", "ash", "ash"])
    assert load_text(text).schema[1] == Nominal(
        "x", ("a", "NA", "None"), has_missing=True, is_open=True
    )
    assert "2 missing values in x" in caplog.text
    remaining = load_text(text, missing="drop", positive="ash")
    assert (remaining.row_numbers.tolist(), remaining.labels.tolist()) == (
        [1, 4, 5],
        [False, True, True],
    )
    assert not remaining.schema[1].has_missing
    assert "no row labelled elm" in caplog.text
    assert not load_text(text, missing="drop", positive="elm").labels.any()


def test_dropping_every_row_is_an_error(load_text):
    text = "a,b,y\np,,yes\n,x,no\nq,,no\n"
    with pytest.raises(InputError, match=r"leaves no row; 'b' has the most missing values \(2\)"):
        load_text(text, missing="drop")
    assert load_text(text, missing="drop", ignore="b").row_numbers.tolist() == [1, 3]
    assert not len(load_text("a,y\n", missing="drop", schema={"a": ["p", "q"]}).codes)


@pytest.mark.parametrize("marker", ["-990", "-990.0", "-990.000"])
def test_numeric_missing_marker_matches_by_value(load_text, marker):
    dataset = load_text("x,ok\n-990,yes\n-990.00,no\n-99,yes\n-9900,no\n", na=marker)
    assert [row[0] for row in decode_rows(dataset)] == ["", "", "-99", "-9900"]


def test_na_option_takes_numbers_and_texts(load_text):
    dataset = load_text(make_csv(["-99.0", "-99", "-99.5", "3", "x"]), na=[-99, "x"])
    assert [row[1] for row in decode_rows(dataset)] == ["", "", "-99.5", "3", ""]


@pytest.mark.parametrize("word", ["NA", "n/a", "NaN", "NULL", "#N/A"])
def test_na_word_among_numbers_is_missing_in_the_whole_table(load_text, word):
    text = f"size,region,ok\n4,{word},yes\n{word},EU,no\n9,EU,{word}\n7,EU,no\n"
    assert decode_rows(load_text(text)) == [["4", "", "yes"], ["", "EU", "no"], ["7", "EU", "no"]]
    assert load_text(text, nominal="region").schema[1].values == (word, "EU")


def test_na_word_without_evidence(load_text, caplog):
    assert load_text("region,ok\nNA,yes\nEU,no\n").schema[0].values == ("NA", "EU")
    assert "na='NA'" in caplog.text
    text = "size,region\nbig,NA\nsmall,EU\ntiny,AS\n"
    with pytest.raises(InputError, match="line 2: the label 'NA' may be missing or a class"):
        load_text(text)
    assert load_text(text, na="NA").classes == ("EU", "AS")
    assert load_text(text, nominal="region").classes == ("NA", "EU", "AS")
