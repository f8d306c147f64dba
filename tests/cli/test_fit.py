import csv
import itertools
import sqlite3
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest

import satvs
from satvs.sklearn import RuleSetClassifier


def make_customers(row_count=400, flip_rate=0.1, seed=0):
    """Monthly customers of under a year churn, apart from the flipped labels."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": rng.choice(["monthly", "yearly"], row_count),
            "months": rng.integers(30, size=row_count),
            "region": rng.choice(list("NESW"), row_count),
            "bill": rng.integers(2000, 9000, size=row_count) / 100,
        }
    )
    churns = (frame.plan == "monthly") & (frame.months < 12)
    return frame.assign(churn=np.where(churns ^ (rng.random(row_count) < flip_rate), "yes", "no"))


@pytest.fixture
def write_table(tmp_path):
    def write_frame(frame):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return write_frame


def test_json_counts_equal_those_of_the_planted_rule(cli, write_table):
    frame = make_customers()
    result = cli("fit", write_table(frame), "--json").json
    fires, is_positive = (frame.plan == "monthly") & (frame.months < 12), frame.churn == "yes"
    counts = {"covers": fires.sum(), "correct": (fires & is_positive).sum()}
    assert result["rules"] == [{"logic": "plan(monthly) ∧ months ≤ 11.5", "class": "yes"} | counts]
    summary = [result[key] for key in ("default_class", "terms", "tests", "errors", "finished")]
    assert summary == ["no", 1, 2, (fires != is_positive).sum(), True]
    validation = result["cross_validation"]
    confusion = validation["confusion"]
    assert {label: sum(row.values()) for label, row in confusion.items()} == Counter(frame.churn)
    assert validation["accuracy"] == (confusion["yes"]["yes"] + confusion["no"]["no"]) / 400
    recalls = (
        confusion["yes"]["yes"] / is_positive.sum(),
        confusion["no"]["no"] / (~is_positive).sum(),
    )
    assert validation["balanced_accuracy"] == pytest.approx(np.mean(recalls))
    assert (validation["folds"], validation["baseline_accuracy"]) == (5, (~is_positive).mean())
    assert validation["beats_baseline"]


def test_held_out_accuracy_exposes_rules_that_fit_random_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((60, 30))).assign(label=rng.permutation(["a", "b"] * 30))
    model = satvs.fit(frame)
    assert model.errors < 15 and model.cross_validation.accuracy < 0.65
    assert "no better than the baseline" in str(model)


def test_terminal_sql_saved_file_and_estimator_agree(cli, write_table, tmp_path):
    frame, new = make_customers(), make_customers(seed=1)
    frame.loc[frame.bill > 80, "churn"] = "o'dear"
    saved_path, arguments = tmp_path / "model.json", ("--folds", 0, "--format", "sql")
    sql = cli("fit", write_table(frame), *arguments, "-o", saved_path).out
    expected = [row.prediction for row in satvs.apply(saved_path, new)]
    assert set(expected) == {"yes", "no", "o'dear"}
    estimator = RuleSetClassifier().fit(frame.iloc[:, :-1], frame.churn)
    assert estimator.predict(new.iloc[:, :-1]).tolist() == expected
    estimator.save(saved_path)
    assert [row.prediction for row in satvs.apply(saved_path, new)] == expected
    connection = sqlite3.connect(":memory:")
    new.to_sql("new", connection)
    for expression in (sql, estimator.to_sql("sqlite")):
        assert [row[0] for row in connection.execute(f"SELECT {expression} FROM new")] == expected
    connection.close()


def test_class_weights_equal_a_weight_column_at_any_scale(cli, write_table):
    frame = make_customers(flip_rate=0.25)
    options = "--folds", 2, "--json"
    by_class = cli("fit", write_table(frame), "--class-weight", "YES=8", *options).json
    table = write_table(frame.assign(cost=np.where(frame.churn == "yes", 4000, 500)))
    by_row = cli("fit", table, "--weight", "cost", *options).json
    assert (by_row["rules"], by_row["default_class"]) == (by_class["rules"], "yes")
    confusion = by_class["cross_validation"]["confusion"]
    expected_cost = (8 * confusion["yes"]["no"] + confusion["no"]["yes"]) / 400
    assert by_class["cross_validation"]["cost"] == pytest.approx(expected_cost)
    assert by_row["cross_validation"]["cost"] == pytest.approx(500 * expected_cost)


def test_balanced_weights_find_a_class_that_is_nowhere_the_majority():
    rows = [{"x": "a", "y": "rare"}] * 30 + [{"x": x, "y": "common"} for x in "abcd" * 100]
    assert satvs.fit(rows, folds=0).rules == []
    model = satvs.fit(rows, class_weight="balanced", folds=0)
    assert [row.prediction for row in model.apply([{"x": "a"}, {"x": "b"}])] == ["rare", "common"]


def test_weights_follow_their_rows_past_unlabelled_ones():
    rows = [{"x": "a", "w": w, "y": y} for w, y in ((None, None), (1, "p"), (1, "p"), (3, "q"))]
    assert satvs.fit(rows, weight="w", folds=0).default_class == "q"


def test_positive_selects_the_class_of_the_rules():
    model = satvs.fit(make_customers(flip_rate=0), positive="no", folds=0)
    assert ([rule.label for rule in model.rules], model.errors) == (["no", "no"], 0)


def test_result_does_not_depend_on_jobs():
    frame = make_customers(flip_rate=0.25)
    with joblib.parallel_config(backend="threading"):
        assert satvs.fit(frame, folds=3, jobs=2).to_json() == satvs.fit(frame, folds=3).to_json()


@pytest.mark.parametrize("labels", ["a", "aaa", "ab", "abc"])
def test_tiny_tables(labels):
    model = satvs.fit([{"x": "v", "y": label} for label in labels])
    assert (model.terms, model.errors) == (0, len(set(labels)) - 1)
    assert "always" in str(model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--folds", "1"], "--folds must be 0 or"),
        (["--terms", "0"], "--terms must be"),
        (["--seed", "-1"], "--seed must be"),
        (["--noise", "3"], "fit does not take --noise"),
        (["--class-weight", "yes"], "LABEL=W"),
        (["--class-weight", "yess=2"], "did you mean 'yes'"),
        (["--class-weight", "yes=-1"], "finite number >= 0"),
        (["--class-weight", "yes=nan"], "finite number >= 0"),
        (["--class-weight", "yes=0", "--class-weight", "no=0"], "all rows are zero"),
        (["--weight", "region"], "region"),
        (["--weight", "cost"], "has no column 'cost', which --weight names"),
        (["--dialect", "sqlite"], "--format sql"),
    ],
)
def test_invalid_option_is_named(cli, write_table, arguments, message):
    result = cli("fit", write_table(make_customers(20)), *arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_positive_fits_one_class_against_the_rest(cli, write_table, tmp_path):
    frame = make_customers(flip_rate=0)
    is_churn = frame.churn == "yes"
    table = write_table(frame.assign(churn=np.where(is_churn, "left", "stayed in " + frame.region)))
    model = tmp_path / "model.json"
    result = cli("fit", table, "--positive", "left", "--folds", "0", "-o", model, "--json").json
    assert [rule["class"] for rule in result["rules"]] == ["left"]
    assert (result["default_class"], result["errors"]) == ("not left", 0)
    assert cli("apply", model, table, "--json").json["confusion"] == {
        "left": {"left": is_churn.sum(), "not left": 0},
        "not left": {"left": 0, "not left": (~is_churn).sum()},
    }


def test_output_never_overwrites_the_table(cli, write_table):
    table = write_table(make_customers(20))
    assert cli("fit", table, "--folds", 0, "-o", table).status == 2
    assert next(csv.reader(table.read_text().splitlines()))[0] == "plan"


def test_rules_suggests_fit_only_on_a_noisy_table(cli, write_table):
    table = write_table(make_customers(150, 0.2))
    assert cli("rules", table, "--positive", "yes").out.endswith(f"  satvs fit {table}\n")
    assert f"satvs fit {table}" in cli("rules", table, "--json").err
    assert "satvs fit" not in cli("rules", write_table(make_customers(150, 0))).out


@pytest.mark.parametrize(
    ("flipped_rows", "dropped_rows", "expects_hint"),
    [([], [], False), ([0], [], True), ([], [0], True)],
)
def test_truth_table_is_noisy_only_with_an_isolated_row(
    cli, write_table, flipped_rows, dropped_rows, expects_hint
):
    """The concept is `exactly three of five attributes are x`: 40 rules of one row each."""
    frame = pd.DataFrame(itertools.product("zyx", repeat=5), columns=list("abcde"))
    labels = ((frame == "x").sum(axis=1) == 3) ^ frame.index.isin(flipped_rows)
    table = write_table(frame.assign(label=labels).drop(dropped_rows))
    assert ("satvs fit" in cli("rules", table).out) == expects_hint


def test_rules_answers_for_both_classes_if_neither_is_positive():
    rule_sets = satvs.rules([{"x": "a", "y": "cat"}, {"x": "b", "y": "dog"}], noise="auto")
    assert {label: str(r.hypothesis) for label, r in rule_sets.items()} == {
        "cat": "x(a)",
        "dog": "x(b)",
    }


def test_report_leads_with_fitted_rules_on_a_noisy_table(set_tuning):
    set_tuning(report_noise_check_fraction=0.5, fit_max_failures=5)
    frame = make_customers(150, 0.15)
    html, model = satvs.report(frame).html, satvs.fit(frame)
    assert html.index('id="fit"') < html.index("<polyline") < html.index('id="verdict"')
    assert f"Held-out accuracy: {model.cross_validation.accuracy:.1%}" in html
    assert 'id="fit"' not in satvs.report(example="playtennis").html


def test_held_out_label_does_not_keep_spellings_apart():
    """Only its own label separates `WARM` from `warm`, so held out it is predicted as `warm`."""
    cells = [("warm", "yes")] * 15 + [("cold", "no")] * 15 + [("mild", "no")] * 15
    rows = [{"air": air, "label": label} for air, label in [*cells, ("WARM", "no")]]
    model = satvs.fit(rows, positive="yes")
    assert model.errors == 0
    assert model.cross_validation.confusion == {
        "yes": {"yes": 15, "no": 0},
        "no": {"yes": 1, "no": 30},
    }


def test_folds_keep_predictive_spellings_apart():
    rows = [{"air": "warm", "label": "yes"}, {"air": "WARM", "label": "no"}] * 15
    assert satvs.fit(rows).cross_validation.accuracy == 1
