import random

import pytest

from satvs.errors import InputError
from satvs.model.attributes import Nominal, Numeric
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema
from satvs.tables.concatenation import append_row, concatenate_datasets
from satvs.tables.loading import read_dataset
from tests.tables.helpers import SPORT, SPORT_ROWS, decode_rows


def test_concatenation_equals_reading_all_rows():
    rng = random.Random(2)
    domains = {"a": ["red", "blue", "?"], "b": ["yes", "no"], "n": [1, 2.5, 7, None], "d": "xyz"}
    for _ in range(150):
        options = {"numeric": "n", "schema": {"d": {"order": list("zyx")}}}
        options |= rng.choice([{}, {"closed": True}, {"open": True}])
        rows = [
            {name: rng.choice(domain) for name, domain in domains.items()}
            | {"ok": rng.choice("+-")}
            for _ in range(rng.randint(2, 7))
        ]
        split_index = rng.randrange(1, len(rows))
        expected, first = read_dataset(rows, options), read_dataset(rows[:split_index], options)
        reversed_rows = [dict(reversed(row.items())) for row in rows[split_index:]]
        concatenated = concatenate_datasets(
            first, read_dataset(reversed_rows, options | {"target": "ok"})
        )
        for row in rows[split_index:]:
            first = append_row(first, row, row["ok"] == "+")
        for dataset in (concatenated, first):
            assert (dataset.schema, decode_rows(dataset)) == (
                expected.schema,
                decode_rows(expected),
            )
            assert dataset.row_numbers.tolist() == expected.row_numbers.tolist()


def test_label_polarity_is_preserved(load_text):
    second = load_text(
        "Sky,Temp,Wind,Rest\nFoggy,Warm,Weak,No\nRainy,Warm,Weak,Yes\n", positive="No"
    )
    assert [row[-1] for row in decode_rows(concatenate_datasets(load_text(SPORT), second))[4:]] == [
        "Yes",
        "No",
    ]


def test_column_types_are_preserved(load_text):
    nominal = load_text("k,x,ok\n" + "".join(f"k,{n},yes\n" for n in range(4)))
    assert isinstance(append_row(nominal, ["k", 10], False).schema[1], Nominal)
    numeric = load_text("k,x,ok\n" + "".join(f"k,{n},yes\n" for n in range(11)))
    assert append_row(numeric, ["k", "2,5"], False).schema[1].values[2:5] == ("2", "2.5", "3")
    assert isinstance(concatenate_datasets(nominal, numeric).schema[1], Numeric)


def test_new_spelling_is_merged(load_text):
    assert (
        decode_rows(append_row(load_text(SPORT), ["sunny", "Warm", "Weak"], True))[-1]
        == SPORT_ROWS[1]
    )


def test_row_names_are_kept(load_text):
    dataset = load_text("id,a,ok\n7,x,yes\n9,y,no\n")
    assert (
        concatenate_datasets(append_row(dataset, ["z"], False), dataset).describe_row(4)
        == "row 5 (9)"
    )


def test_append_to_a_dataset_without_domain_spec():
    dataset = make_dataset(Schema((Nominal("a", ("x", "y", "z")),)), [(1,)], [True])
    assert append_row(dataset, ["z"], False).codes.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("row", "label", "message"),
    [
        (["Foggy", "Warm", "Weak"], True, "the new row.* only Sunny, Rainy"),
        (["Sunny"], True, "3 values: Sky, Temp, Wind"),
        ({"Sky": "Sunny", "Temp": "Warm"}, True, "no column 'Wind'"),
        (["Sunny", "Warm", "Weak"], "no", "True or False"),
    ],
)
def test_invalid_row_is_rejected(load_text, row, label, message):
    with pytest.raises(InputError, match=message):
        append_row(load_text(SPORT, schema={"Sky": ["Sunny", "Rainy"]}), row, label)


def test_incompatible_datasets_are_rejected(load_text):
    with pytest.raises(InputError, match="only one of the two tables has the attribute 'Wind'"):
        concatenate_datasets(load_text(SPORT, ignore="Wind"), load_text(SPORT))
    first, second = (
        load_text(SPORT, schema={"Sky": ["Sunny", "Rainy", extra_value]}) for extra_value in "ab"
    )
    with pytest.raises(InputError, match="declare 'Sky' differently"):
        concatenate_datasets(first, second)
