import json
import pickle
import random
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pytest

import satvs
from satvs.model.attributes import NominalSubset, Numeric
from satvs.model.schema import Schema
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList

SCHEMA = Schema(
    (
        NominalSubset("owner", ("secret-ann", "secret-bob"), is_open=True),
        NominalSubset("plan", ("free", "pro", "team"), is_open=True),
        Numeric("age", ("11.25", "21.75", "41.25", "61.75")),
    )
)
RULE_LIST = RuleList(
    SCHEMA,
    "risk",
    ("low", "high", "o'dd"),
    (
        LabelledRule((0b111, 0b0001, 0b0011), "high"),  # plan(free) ∧ age ≤ 31.5
        LabelledRule((0b111, 0b1111, 0b1000), "o'dd"),  # age > 51.5
        LabelledRule((0b111, 0b0011, 0b1111), "low"),  # plan(free) ∨ plan(pro)
    ),
    "low",
)
ROWS = [
    {"plan": "free", "age": "31", "risk": "high"},
    {"plan": "free", "age": "52", "risk": "low"},
    {"plan": "pro", "age": "20", "risk": "low"},
    {"plan": "team", "age": "20", "risk": "low"},
    {"plan": "team", "age": "40", "risk": ""},
]


def classify_row(plan, age):
    """Evaluate `RULE_LIST` by hand. A blank fails its tests."""
    if plan == "free" and age is not None and age <= 31.5:
        return "high"
    return "o'dd" if age is not None and age > 51.5 else "low"


@pytest.fixture
def saved_path(tmp_path):
    RULE_LIST.save(path := tmp_path / "model.json")
    return path


def test_first_rule_that_fires_decides_in_every_form(saved_path):
    rng = random.Random(0)
    ages = [None, 0, 31.5, 31.6, 51.5, 51.6, 99]
    rows = [
        {"plan": rng.choice(["free", "pro", "new"]), "age": rng.choice(ages)} for _ in range(60)
    ]
    expected = [classify_row(**row) for row in rows]
    for model in RULE_LIST, satvs.load(saved_path), pickle.loads(pickle.dumps(RULE_LIST.redact())):
        assert [p.prediction for p in satvs.apply(model, rows)] == expected
        assert list(map(eval(model.to_python()), rows)) == expected
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE TABLE t (plan, age)")
            database.executemany("INSERT INTO t VALUES (:plan, :age)", rows)
            assert [p for (p,) in database.execute(f"SELECT {model.to_sql()} FROM t")] == expected


def test_codes_are_predicted_as_label_indices():
    codes = np.array([[0, 0, 0], [0, 0, 3], [1, 1, 0], [1, 2, 0]])
    assert RULE_LIST.find_deciding_rules(codes).tolist() == [0, 1, 2, 3]
    assert RULE_LIST.predict_codes(codes).tolist() == [1, 2, 0, 0]


def test_labelled_rows_give_accuracy_and_confusion(saved_path):
    document = satvs.apply(saved_path, ROWS).to_json()
    assert [len(row["rules"]) for row in document["rows"]] == [1, 1, 1, 0, 0]
    assert (document["accuracy"], document["wrong_rows"]) == (0.75, [2])
    assert document["confusion"] == {
        "low": {"low": 2, "high": 0, "o'dd": 1},
        "high": {"low": 0, "high": 1, "o'dd": 0},
        "o'dd": {"low": 0, "high": 0, "o'dd": 0},
    }
    unlabelled = satvs.apply(saved_path, [{"plan": "pro", "age": 1}])
    assert unlabelled.accuracy is unlabelled.confusion is unlabelled.errors is None


def test_default_class_names_the_closest_rule_and_its_failed_test():
    predictions = RULE_LIST.apply(ROWS)
    assert [(str(p.closest_rule), list(map(str, p.failed_tests))) for p in predictions[2:]] == [
        ("None", []),
        ("plan(free) ∧ age ≤ 31.5", ["plan(free)"]),
        ("age > 51.5", ["age > 51.5"]),
    ]
    assert ">failed test</th>" in predictions._repr_html_()


def test_frames_keep_their_dtypes_and_index():
    cells = {"plan": ["free", "team"], "age": [5, 60], "Rules": [1.5, 2.5]}
    expected = {
        "prediction": ["high", "o'dd"],
        "new rules": ["plan(free) ∧ age ≤ 31.5", "age > 51.5"],
    }
    pandas_predictions = RULE_LIST.apply(pd.DataFrame(cells, index=[7, 3]))
    assert pandas_predictions.to_pandas().equals(pd.DataFrame(cells | expected, index=[7, 3]))
    polars_predictions = RULE_LIST.apply(pl.DataFrame(cells))
    assert polars_predictions.to_polars().equals(pl.DataFrame(cells | expected))
    texts = {name: list(map(str, values)) for name, values in (cells | expected).items()}
    assert pandas_predictions.to_polars().to_dict(as_series=False) == texts
    assert polars_predictions.to_pandas().to_dict("list") == texts


def test_edited_file_keeps_its_order(saved_path):
    document = json.loads(saved_path.read_text())
    document["rules"].insert(0, {"logic": "plan(team) | plan(new)", "class": "vip"})
    saved_path.write_text(json.dumps(document))
    rows = [{"plan": plan, "age": 60} for plan in ("team", "new", "pro")]
    assert [p.prediction for p in satvs.apply(saved_path, rows)] == ["vip", "vip", "o'dd"]


def test_list_without_rules_predicts_the_default_class(tmp_path):
    RuleList(SCHEMA, "risk", ("low",), (), "low").save(path := tmp_path / "model.json")
    model = satvs.load(path)
    assert [prediction.prediction for prediction in model.apply(ROWS)] == ["low"] * 5
    assert eval(model.to_python())({}) == "low"
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(f"SELECT {model.to_sql()}").fetchall() == [("low",)]
