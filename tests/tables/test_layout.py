"""Detection of headers and footers."""

import pytest

from satvs.tables.loading import read_dataset
from tests.tables.csv_samples import BODY
from tests.tables.helpers import SPORT, SPORT_ROWS, decode_rows, get_column_names


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        (BODY, 4),
        ("a,a,a,+\nb,a,b,-\n", 2),
        ("1,5;2,5;yes\n2,5;3,5;no\n", 2),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,virginica\n", 3),
        (",,,Yes\n" + BODY, 5),
        ("a,b,c,y\na,b,c,1\nb,a,a,0\n", 2),
        ("a,b,class\na,b,good\nb,a,bad\n", 2),
        ("x,y\n0,1\n1,0\n", 2),
        ("0,1,2\n0,1,1\n1,0,0\n", 2),
    ],
)
def test_header_is_detected(load_text, text, row_count):
    assert len(load_text(text)) == row_count


def test_schema_names_the_columns_of_a_file_without_a_header(load_text):
    dataset = load_text("b,x,no\na,x,yes\n", schema={"first": ["a", "b"], "second": ["x"]})
    assert get_column_names(dataset) == ["first", "second", "column3"]


def test_orange_header_gives_types_and_roles(write_file):
    lines = [
        ["ok", "who", "size", "grade", "tone", "spare"],
        ["d", "string", "c", "d", r"dark\ red pale blue", "d"],
        ["class", "", "", "", "", "i"],
        *(["yes" if n else "no", f"p{n}", str(n % 2), str(n), "pale", "z"] for n in range(6)),
    ]
    dataset = read_dataset(write_file("\n".join(map("\t".join, lines)), "t.tab"), {})
    assert get_column_names(dataset) == ["size", "grade", "tone", "ok"]
    assert [attribute.is_continuous for attribute in dataset.schema] == [True, False, False]
    assert (len(dataset), dataset.schema[2].values) == (6, ("dark red", "pale", "blue"))


def test_letters_are_not_an_orange_header(load_text):
    assert len(load_text("first\tsecond\tkind\nd\td\tc\nm\tc\ti\nd\tc\tc\n")) == 3


def test_classes_between_blank_lines_are_examples(load_text):
    assert len(load_text("x,y,kind\n1,2,oak\n2,2,oak\n\n7,8,elm\n8,9,elm\n\n4,4,ash\n")) == 5


@pytest.mark.parametrize(
    "new_rows",
    ["Foggy,Mild,Gale,Maybe\nHazy,Hot,Calm,Maybe\n", "Foggy,,,Maybe\n", ",Mild,,Maybe\n"],
)
def test_new_rows_after_a_blank_line_are_read(load_text, new_rows):
    dataset = load_text(f"{SPORT}\n{new_rows}\nSource: a diary\n")
    assert decode_rows(dataset)[4:] == [line.split(",") for line in new_rows.splitlines()]


@pytest.mark.parametrize("notes", ["Checked by:,,,Al\n", "Accuracy,,,0.9\n", "Draft,,,\n"])
def test_padded_notes_are_skipped(load_text, notes):
    assert decode_rows(load_text(f"{SPORT}\n{notes}")) == SPORT_ROWS


def test_row_with_a_label_typo_is_not_a_footer(load_text):
    assert (
        len(
            load_text("Sky,Wind,Play\nSun,Weak,yes\nRain,Weak,no\n\nFog,Gale,noo\n", positive="yes")
        )
        == 3
    )
