import pickle
import random

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from satvs import EmptySpaceError, InputError
from satvs.sklearn import RuleSetClassifier, VersionSpaceClassifier
from tests.brute import Case, Column

for_each_estimator = pytest.mark.parametrize(
    "estimator_class", [RuleSetClassifier, VersionSpaceClassifier]
)


def make_weather_data(row_count=300, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "sky": rng.choice(["sun", "cloud", "rain"], row_count),
            "wind": rng.choice(["yes", "no"], row_count),
            "heat": rng.uniform(0, 40, row_count).round(1),
        }
    )
    play = ((X.sky == "sun") & (X.heat <= 25)) ^ (rng.random(row_count) < noise)
    return X, np.where(play, "play", "stay")


@parametrize_with_checks([RuleSetClassifier(), VersionSpaceClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@for_each_estimator
def test_defaults_tolerate_noise_for_pandas_polars_and_numpy(estimator_class):
    (X, y), (X_test, y_test) = make_weather_data(noise=0.05), make_weather_data(seed=1)
    predictions = estimator_class().fit(X, y).predict(X_test)
    assert np.mean(predictions == y_test) > 0.97
    for convert in (lambda frame: pl.DataFrame(frame.to_dict("list")), pd.DataFrame.to_numpy):
        assert (estimator_class().fit(convert(X), y).predict(convert(X_test)) == predictions).all()


@for_each_estimator
def test_predicts_unseen_and_missing_values(estimator_class):
    model = estimator_class(language="conjunction").fit(*make_weather_data())
    X_test = pd.DataFrame(
        {
            "sky": ["fog", None, "sun", "sun", "sun"],
            "wind": ["no", "no", "gusts", "no", "no"],
            "heat": [10, 10, -5, 99, None],
        }
    )
    # A new blank fails the test of a rule list, and is the training median for a vote.
    expected_for_blank = "stay" if estimator_class is RuleSetClassifier else "play"
    assert model.predict(X_test).tolist() == ["stay", "stay", "play", "stay", expected_for_blank]


@for_each_estimator
def test_threshold_is_the_exact_midpoint(estimator_class):
    model = estimator_class().fit([[1], [2], [10], [11]] * 5, [0, 0, 1, 1] * 5)
    assert model.predict([[5.9], [6], [6.1]]).tolist() == [0, 0, 1]
    # In floating point, 0.1 / 2 + 0.7 / 2 is below the printed threshold 0.4.
    model = estimator_class().fit([[0.1], [0.7]] * 9, [0, 1] * 9)
    assert model.predict([[0.4], [0.41]]).tolist() == [0, 1]


@for_each_estimator
def test_pipeline_cross_validation_and_pickle(estimator_class):
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(SimpleImputer(), estimator_class())
    assert cross_val_score(pipeline, X, y).mean() > 0.9
    probabilities = pipeline.fit(X, y).predict_proba(X)
    assert (pickle.loads(pickle.dumps(pipeline)).predict_proba(X) == probabilities).all()


@for_each_estimator
def test_grid_search(estimator_class):
    grid = {"max_attributes": np.arange(1, 3)}
    search = GridSearchCV(estimator_class(positive="play"), grid, cv=3).fit(*make_weather_data())
    assert search.best_params_ == {"max_attributes": 2}


def test_positive_class_has_the_shorter_description():
    X, y = make_weather_data()
    model = RuleSetClassifier().fit(X, y)
    assert (model.positive_, model.n_rules_, model.finished_) == ("play", 1, True)
    assert model.rules_["play"].logic.startswith("sky(sun) ∧ ")
    assert RuleSetClassifier(positive="stay").fit(X, y).n_rules_ == 2


def test_rule_list_options_and_timeout():
    X, y = make_weather_data(noise=0.15)
    assert RuleSetClassifier(price=0.01).fit(X, y).n_rules_ > 2
    assert RuleSetClassifier(price=0.01, terms=2).fit(X, y).n_rules_ == 2
    by_class = RuleSetClassifier(class_weight={"play": 20}).fit(X, y)
    by_row = RuleSetClassifier().fit(X, y, np.where(y == "play", 0.2, 0.01))
    assert by_class.to_sql() == by_row.to_sql()
    assert np.mean(by_class.predict(X) == "play") > 0.8
    with pytest.warns(ConvergenceWarning, match="out of time"):
        assert not RuleSetClassifier(timeout=1e-9).fit(X, y).finished_


def test_nominal_overrides_numeric_dtype():
    X, y = [[1], [2], [3]] * 9, [1, 0, 1] * 9
    assert RuleSetClassifier(positive=1).fit(X, y).n_rules_ == 2
    assert RuleSetClassifier(positive=1, nominal=[0]).fit(X, y).n_rules_ == 1


@pytest.mark.parametrize("slack", [0, 1])
def test_probabilities_equal_brute_force_vote_fractions(slack):
    rng = random.Random(slack)
    for _ in range(25):
        rows = [tuple(rng.choice("abc") for _ in range(3)) for _ in range(6)]
        labels = [True, False, *(rng.random() < 0.5 for _ in range(4))]
        columns = [Column(f"x{n}", "open", sorted({row[n] for row in rows})) for n in range(3)]
        case = Case(columns, rows, labels)
        case.noise = (
            min(len(case.find_misclassified_rows(hypothesis)) for hypothesis in case.hypotheses)
            + slack
        )
        model = VersionSpaceClassifier(positive=True, noise=case.noise if slack else "auto")
        model.fit(rows, labels)
        assert (model.noise_[True], model.count_[True]) == (case.noise, len(case.members))
        probabilities = [
            case.count_votes(instance) / len(case.members) for instance in case.instances
        ]
        assert model.predict_proba(case.instances)[:, 1] == pytest.approx(probabilities)


def test_abstention():
    X, y = [["a", "p"], ["b", "q"]], ["yes", "no"]
    X_test = [["a", "p"], ["a", "q"], ["b", "q"]]
    model = VersionSpaceClassifier(abstain="unsure").fit(X, y)
    assert model.predict(X_test).tolist() == ["yes", "unsure", "no"]
    assert model.set_params(agreement=0.6).predict(X_test).tolist() == ["yes", "no", "no"]


def test_infeasible_noise_raises_with_suggestion():
    with pytest.raises(EmptySpaceError, match="noise='auto'"):
        VersionSpaceClassifier(noise=0).fit(*make_weather_data(noise=0.1))


def test_error_bound_that_is_undecided_at_the_timeout_gives_a_warning():
    rng = np.random.default_rng(0)
    X, y = rng.random((400, 12)), rng.integers(2, size=400)
    with pytest.warns(ConvergenceWarning, match="no hypothesis within noise=60"):
        model = VersionSpaceClassifier(terms=5, noise=60, positive=1, timeout=0.5).fit(X, y)
    assert not model.finished_
    assert model.noise_[1] == (model.predict(X) != y).sum() > 60


def test_best_hypotheses_vote_after_timeout():
    rng = np.random.default_rng(0)
    X = rng.random((600, 20))
    y = (X[:, 0] > 0.5) ^ (rng.random(600) < 0.3)
    with pytest.warns(ConvergenceWarning, match="out of time"):
        model = VersionSpaceClassifier(terms=3, timeout=0.6).fit(X, y)
    assert not model.finished_
    assert np.sum(model.predict(X) != y) == model.noise_[model.positive_]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RuleSetClassifier(price=0), "price"),
        (RuleSetClassifier(nominal="heet"), "did you mean 'heat'"),
        (RuleSetClassifier(positive="run"), "positive"),
        (VersionSpaceClassifier(noise="some"), "noise"),
        (VersionSpaceClassifier(agreement=2), "agreement"),
        (VersionSpaceClassifier(language="set"), "did you mean 'sets'"),
    ],
)
def test_invalid_parameter_is_named_in_error(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*make_weather_data())


def test_classes_are_fitted_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    X, y = load_iris(return_X_y=True)
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        models = [
            estimator_class(n_jobs=-1).fit(X, y)
            for estimator_class in (RuleSetClassifier, VersionSpaceClassifier)
        ]
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 2
    for model in models:
        assert (model.predict_proba(X) == type(model)().fit(X, y).predict_proba(X)).all()
