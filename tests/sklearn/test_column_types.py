"""The estimators read columns as the command line does, and retain only what they need."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning

from satvs.deadline import OutOfTime
from satvs.sklearn import RuleSetClassifier, VersionSpaceClassifier

ROW_COUNT = 60
INDICES = np.arange(ROW_COUNT)
IS_LATE = INDICES >= ROW_COUNT // 2


@pytest.fixture(params=[RuleSetClassifier, VersionSpaceClassifier])
def estimator(request):
    return request.param(positive=True)


def make_staff_frame():
    return pd.DataFrame(
        {
            "salary": 987_650 + INDICES % 5,
            "dept": np.where(IS_LATE, "ops", "legal"),
            "office": [f"secret-{index % 3}" for index in INDICES],
        }
    )


def get_logic(estimator):
    return (estimator.rules_ if hasattr(estimator, "rules_") else estimator.best_)[True].logic


def test_text_key_is_set_aside(estimator):
    X = pd.DataFrame({"late": IS_LATE, "key": [f"secret-{index}" for index in INDICES]})
    estimator.fit(X, IS_LATE)
    assert get_logic(estimator) == "late(True)"
    assert b"secret" not in pickle.dumps(estimator)
    assert estimator.predict(X.assign(key="new")).tolist() == IS_LATE.tolist()


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_datetime_column_is_ordered(estimator, make_frame):
    days = np.datetime64("2024-01-01T00:00", "us") + 2 * INDICES * np.timedelta64(1, "D")
    estimator.fit(make_frame({"signup": days}), IS_LATE)
    assert get_logic(estimator) == "signup > 2024-02-29"
    new_days = np.array(["2024-02-29T00:00", "2024-02-29T00:01"], "datetime64[us]")
    assert estimator.predict(make_frame({"signup": new_days})).tolist() == [False, True]


def test_integer_category_holds_names(estimator):
    X = pd.DataFrame({"zone": pd.Categorical(INDICES % 6)})
    assert get_logic(estimator.fit(X, INDICES % 6 == 3)) == "zone(3)"


@pytest.mark.parametrize(("fit_type", "predict_type"), [(bool, int), (bool, float), (int, bool)])
def test_booleans_equal_one_and_zero(estimator, fit_type, predict_type):
    estimator.fit(pd.DataFrame({"late": IS_LATE.astype(fit_type)}), IS_LATE)
    assert estimator.score(pd.DataFrame({"late": IS_LATE.astype(predict_type)}), IS_LATE) == 1


def test_grouped_digits_read_alike_in_fit_and_predict(estimator):
    X = pd.DataFrame({"amount": [f"{100 * (index // 2) + 0.5:,.2f}" for index in INDICES]})
    assert get_logic(estimator.fit(X, IS_LATE)) == "amount > 1450.5"
    assert estimator.score(X, IS_LATE) == 1
    for text, expected in [("1,451", True), ("1451", True), ("1,450", False), ("1.451", False)]:
        assert estimator.predict(pd.DataFrame({"amount": [text]})).tolist() == [expected]


def test_numbers_in_an_object_array_stay_numbers(estimator):
    X = np.array([[index // 15 * 1.0, "ab"[index % 2]] for index in INDICES], object)
    assert get_logic(estimator.fit(X, IS_LATE)) == "x0 > 1.5"


@pytest.mark.parametrize("max_attributes", [None, 1])
def test_untested_columns_are_not_retained(estimator, max_attributes):
    X = make_staff_frame()
    estimator.set_params(max_attributes=max_attributes, language="conjunction").fit(X, IS_LATE)
    pickled = pickle.dumps(estimator)
    assert b"secret" not in pickled and b"98765" not in pickled
    assert pickle.loads(pickled).score(X, IS_LATE) == 1


def test_untested_columns_are_not_retained_after_a_timeout(monkeypatch):
    def raise_timeout(problem, backend):
        raise OutOfTime

    monkeypatch.setattr("satvs.sklearn.voting_ensemble.count_usage", raise_timeout)
    X = make_staff_frame()
    with pytest.warns(ConvergenceWarning, match="only the best hypothesis"):
        estimator = VersionSpaceClassifier(positive=True).fit(X, IS_LATE)
    assert (estimator.finished_, estimator.count_) == (False, {True: 1})
    pickled = pickle.dumps(estimator)
    assert b"secret" not in pickled and b"98765" not in pickled
    assert pickle.loads(pickled).score(X, IS_LATE) == 1
