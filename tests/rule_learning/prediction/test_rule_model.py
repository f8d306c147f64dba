import json
import pickle
import random
from itertools import product

import pytest

import satvs
from satvs.rule_learning.search import find_rules
from tests.brute import MISSING, UNSEEN, accepts
from tests.rule_learning.reference import generate_cases


def list_possible_values(column, text):
    """Return the domain values that the cell `text` of a new row may denote."""
    if text == MISSING:
        return [MISSING] if column.missing else column.domain
    if text in column.values:
        return [text]
    if column.kind == "open":
        return [UNSEEN]
    # A number has the meaning of the nearest training value, or of the lower one on a tie.
    return [min(column.values, key=lambda value: abs(float(value) - float(text)))]


def test_saved_rules_give_a_class_only_where_every_possible_value_would(tmp_path):
    rng, path, undecided_count = random.Random(0), tmp_path / "rules.json", 0
    for case in generate_cases(11, 80):
        rule_set = find_rules(case.to_problem())
        rule_set.save(path)
        unseen_texts = {"open": ["new"], "numeric": ["0", "3", "6", "20"]}
        texts = [[*c.values, MISSING, *unseen_texts.get(c.kind, [])] for c in case.columns]
        rows = [tuple(map(rng.choice, texts)) for _ in range(12)]
        rows = [row for row in rows if set(row) != {MISSING}] or [tuple(t[0] for t in texts)]
        new_rows = [
            {c.name: text for c, text in zip(case.columns, row, strict=True)} for row in rows
        ]
        rules, predictions = (
            case.decode_hypothesis(rule_set.hypothesis),
            rule_set.apply(new_rows),
        )
        assert predictions.to_json() == satvs.apply(path, new_rows).to_json()
        for row, prediction in zip(rows, predictions, strict=True):
            instances = list(product(*map(list_possible_values, case.columns, row, strict=True)))
            votes = {accepts(rules, instance) for instance in instances}
            assert prediction.classes == (("yes",) if votes == {True} else ())
            assert prediction.undecided == (("yes",) if len(votes) == 2 else ())
            fired = [term for rule in prediction.rules for term in case.decode_hypothesis(rule)]
            assert all(accepts(fired, x) for x in instances) if prediction.classes else not fired
            undecided_count += len(votes) == 2
    assert undecided_count > 20


def test_rules_that_only_together_cover_an_unknown_value_give_the_class():
    rows = [dict(zip("abcy", row, strict=True)) for row in ["1101", "1010", "0011", "0100"]]
    rows += [dict(zip("abcy", row, strict=True)) for row in ["1000", "0000", "1111", "0111"]]
    [prediction] = satvs.rules(rows).apply([{"a": "", "b": "1", "c": "1"}])
    assert prediction.classes == ("1",)
    assert {str(rule) for rule in prediction.rules} == {"a(1) ∧ b(1)", "a(0) ∧ c(1)"}


def test_synonyms_of_boolean_labels_are_not_errors(caplog):
    labels = ["yes", "yes", "Y", "no", "no", "FALSE"]
    rule_set = satvs.rules({"x": list("aaabbb"), "ok": labels})
    assert rule_set.apply({"x": list("aaabbb"), "ok": labels}).errors == 0
    assert rule_set.apply({"x": list("aabb"), "ok": [True, False, 0, 1]}).wrong_rows == [2, 4]
    assert "do not include" not in caplog.text


def test_rule_set_survives_pickling():
    rule_set = pickle.loads(pickle.dumps(satvs.rules(example="playtennis")))
    assert [rule.covers for rule in rule_set.rules] == [4, 3, 2]


VERSION_1 = {
    "format": "satvs rules",
    "version": 1,
    "target": "kind",
    "labels": ["cat", "dog", "fish"],
    "classes": {
        "cat": {"rules": ["legs(4) ∧ weight ≤ 7.5"], "errors": 0, "proved": True},
        "dog": {"rules": ["weight > 3"], "errors": 0, "proved": True},
    },
    "schema": {
        "format": 1,
        "attributes": [
            {"name": "legs", "kind": "nominal", "values": ["4", "0"], "open": True},
            {"name": "weight", "kind": "numeric", "values": ["1", "5", "10"]},
        ],
    },
}


def write_rules_file(tmp_path, document):
    path = tmp_path / "rules.json"
    path.write_text(
        document if isinstance(document, str) else json.dumps(document), encoding="utf-8"
    )
    return path


def test_version_1_file_gives_none_one_or_several_classes_and_counts_errors(tmp_path):
    rows = [("4", "1", "Cat"), ("4", "5", "cat"), ("0", "1", "fish"), ("4", "10", "cat")]
    rows += [("4", "10", "")]
    new = [dict(zip(("legs", "weight", "kind"), row, strict=True)) for row in rows]
    predictions = satvs.apply(write_rules_file(tmp_path, VERSION_1), new)
    classes = [prediction.classes for prediction in predictions]
    assert classes == [("cat",), ("cat", "dog"), (), ("dog",), ("dog",)]
    assert (predictions.errors, predictions.wrong_rows) == (2, [2, 4])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("a,b\n1,2\n", "not a saved rules file"),
        ("[" * 100_000, "not a saved rules file"),
        ("[]", "not a saved rules file"),
        (VERSION_1 | {"version": 3}, "newer satvs"),
        (VERSION_1 | {"labels": [1]}, "invalid key.*labels"),
        (VERSION_1 | {"schema": None}, "invalid key.*schema"),
        (VERSION_1 | {"classes": {}}, "'classes' must not be empty"),
        (VERSION_1 | {"classes": {"cat": {"rules": [3]}}}, "rules of 'cat'"),
        (VERSION_1 | {"classes": {"cat": {"rules": ["leg(4)"]}}}, "legs"),
    ],
    ids=range(9),
)
def test_invalid_rules_file_is_reported_with_its_path(tmp_path, document, message):
    with pytest.raises(satvs.InputError, match=rf"(?s)rules\.json.*{message}"):
        satvs.apply(write_rules_file(tmp_path, document), [{"legs": "4", "weight": "1"}])
