"""The classes of a table and its positive label."""

import pytest

from satvs.errors import InputError
from tests.tables.helpers import make_csv


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("No Yes", "Yes"),
        ("FALSE TRUE", "TRUE"),
        ("0 1", "1"),
        ("-1 1", "1"),
        ("0.0 1.0", "1.0"),
        ("- +", "+"),
        ("N P", "P"),
        ("negative positive", "positive"),
        ("no YES Y n yes NO", "YES"),
        ("No", "Yes"),
        ("-", "+"),
        ("edible poisonous", None),
        ("e p", None),
        ("yes no maybe", None),
        ("0 1 2", None),
    ],
)
def test_positive_label_is_inferred(load_text, labels, positive):
    dataset = load_text(make_csv("aaaaaa", labels=labels.split()))
    assert dataset.positive == positive
    assert positive is None or (positive in dataset.classes and len(dataset.classes) == 2)


@pytest.mark.parametrize(
    ("labels", "requested", "positive"),
    [
        ("0 1", 1, "1"),
        ("0 1", True, "1"),
        ("no yes", True, "yes"),
        ("no yes", False, "no"),
        ("1 2 3", 2.0, "2"),
        ("No Yes", "yes", "Yes"),
        ("edible", "poisonous", "poisonous"),
        ("unacc", "acc", "acc"),
    ],
)
def test_requested_positive_label_is_resolved(load_text, labels, requested, positive):
    dataset = load_text(make_csv("aaa", labels=labels.split()), positive=requested)
    assert dataset.positive == positive
    assert dataset.labels.any() == (positive in labels.split())


@pytest.mark.parametrize(
    ("labels", "requested", "message"),
    [
        ("edible toxic", "edibel", r"edible \(2\), toxic \(1\); did you mean 'edible'"),
        ("edible", "edibel", "did you mean 'edible'"),
        ("no", "yess", "did you mean 'yes'"),
        ("checked", "yes", "no label 'yes'"),
    ],
)
def test_unknown_positive_label_is_rejected(load_text, labels, requested, message):
    with pytest.raises(InputError, match=message):
        load_text(make_csv("aaa", labels=labels.split()), positive=requested)


def test_unlabelled_rows_are_dropped_with_a_warning(load_text, caplog):
    dataset = load_text(make_csv(["a", "b", "c", "d"], labels=["yes", "?", "", "no"]))
    assert (dataset.row_numbers.tolist(), dataset.schema[1].values) == ([1, 4], ("a", "d"))
    assert "left out 2 rows without a label" in caplog.text


def test_fractional_labels_are_rejected(load_text):
    text = "kind,price\n" + "".join(f"k,{number}.25\n" for number in range(12))
    with pytest.raises(InputError, match="satvs learns classes"):
        load_text(text)
    assert len(load_text(text, nominal="price").classes) == 12


def test_negative_labels_are_listed(load_text, caplog):
    load_text("size,tree\na,oak\nb,elm\nc,elm\nd,fir\n", positive="oak")
    assert "count as negative: elm (2), fir (1)" in caplog.text
