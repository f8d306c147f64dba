"""Different spellings of one value."""

import pytest

from satvs.tables.concatenation import append_row, concatenate_datasets
from satvs.tables.loading import read_dataset
from satvs.tables.schema_io.json import deserialize_schema, serialize_schema
from tests.tables.helpers import decode_rows, make_csv


def test_spellings_merge_unless_rows_would_contradict(load_text, caplog):
    labels = ("yes",)
    merged = load_text(make_csv(["warm", "Warm", "Warm", "AA", "Aa"], labels=labels)).schema[1]
    assert (merged.values, merged.aliases) == (("Warm", "AA", "Aa"), (("warm", "Warm"),))
    assert "'warm' as 'Warm'" in caplog.text
    assert (
        len(load_text(make_csv(["warm", "Warm"], labels=labels), nominal="x").schema[1].values) == 2
    )
    text = make_csv(["warm", "Warm", "cold", "Cold"], labels=["yes", "no", "no", "no"])
    assert load_text(text).schema[1].values == ("warm", "Warm", "cold")


def test_declared_values_match_as_in_new_rows(load_text):
    schema = {"windy": ["yes", "no"], "dose": [1.5, 4], "ok": ["yes", "no"]}
    dataset = load_text("windy;dose;ok\nTRUE;1,50;YES\nNo;4,0;false\n;4.00;no\n", schema=schema)
    assert decode_rows(dataset) == [["yes", "1.5", "yes"], ["no", "4", "no"], ["", "4", "no"]]


@pytest.mark.parametrize(("modulus", "expected_count"), [(2, 2), (3, 1)])
def test_case_variants_stay_apart_if_they_predict_labels(load_text, modulus, expected_count):
    rows = (f"{n * 1.5},{'mWh' if n % 2 else 'MWh'},{n % modulus == 0}\n" for n in range(12))
    assert len(load_text("x,unit,ok\n" + "".join(rows)).schema[1].values) == expected_count


def test_boolean_words_are_merged_even_if_their_labels_conflict(load_text):
    dataset = load_text("member,ok\nyes,1\nyes,1\nYES,0\nno,0\n")
    assert set(dataset.schema[0].values) == {"yes", "no"}


def test_raw_spellings_are_recorded_and_survive_storage(load_text):
    dataset = load_text(
        'home  town,size,ok\nOld  Bay,"1,5",yes\nOld Bay ,NA,no\nNA,"2,5",no\nFen,3,no\n'
    )
    town, size = dataset.schema
    assert (town.name, town.column_name) == ("home town", "home  town")
    assert town.source.spellings == (("Old  Bay", "Old Bay"), ("Old Bay ", "Old Bay"))
    assert (size.source.missing_markers, size.source.decimal_mark) == (("NA",), ",")
    assert deserialize_schema(serialize_schema(dataset.schema)) == dataset.schema
    for extended in (
        append_row(dataset, ["NA", "1,250"], True),
        concatenate_datasets(dataset, dataset),
    ):
        assert [a.source for a in extended.schema] == [town.source, size.source]
    assert decode_rows(append_row(dataset, ["NA", "1,250"], True))[-1] == ["", "1.250", "yes"]


@pytest.mark.parametrize(
    ("declared", "cells", "expected_values", "expected_codes"),
    [
        (["01", "02"], ["01", "02", "1"], ("01", "02", "1"), [0, 1, 2]),
        (["01", "02"], [1, 2, 3], ("01", "02", "3"), [0, 1, 2]),
        (["1", "2"], ["1", "2", "1.0"], ("1", "2"), [0, 1, 0]),
        (["yes", "no"], ["yes", "no", "1"], ("yes", "no", "1"), [0, 1, 2]),
    ],
)
def test_open_domain_keeps_numeric_text_apart_from_declared_names(
    declared, cells, expected_values, expected_codes
):
    dataset = read_dataset({"x": cells, "y": [1, 0, 1]}, {"schema": {"x": declared}, "open": True})
    assert dataset.schema[0].values == expected_values
    assert dataset.codes[:, 0].tolist() == expected_codes
