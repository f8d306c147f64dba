from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import satvs
from satvs import limits
from satvs.api.options import load_dataset
from satvs.diagnosis.class_run import ClassRun
from satvs.diagnosis.ranking import rank_labels
from satvs.diagnosis.run import diagnose_problem, run_diagnosis
from satvs.errors import LimitError
from satvs.model.attributes import Numeric
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from satvs.tuning import TUNING
from tests.diagnosis.planted import (
    evaluate_one_term,
    evaluate_three_terms,
    flip_labels,
    make_concept_dataset,
)


def make_three_class_dataset():
    dataset = make_concept_dataset(600, 12, evaluate_one_term)
    return replace(dataset, classes=tuple("xyz"), class_codes=dataset.codes[:, 0], positive=None)


def test_inexpressible_concept_has_no_suspects():
    result = diagnose_problem(Problem(make_concept_dataset(600, 12, evaluate_three_terms)))
    assert (result.cause, result.suspects, result.fits_with[0]) == ("language", [], "--terms 3")
    assert len(result.ranking) == 20


def test_label_noise_is_detected_under_an_inexpressible_concept():
    dataset, flipped_rows = flip_labels(make_concept_dataset(600, 12, evaluate_three_terms), 6, 1)
    result = diagnose_problem(Problem(dataset))
    assert (result.cause, result.suspects) == ("labels", flipped_rows)
    assert result.fits_with[0] == "--terms 3 --noise 6"


def make_rare_term_dataset():
    """Return a dataset and the numbers of the few rows that only its five-condition term covers."""
    dataset = make_concept_dataset(2000, 20, lambda x: evaluate_one_term(x) | x[2:7].all(axis=0))
    is_rare = dataset.labels & ~evaluate_one_term(dataset.codes.T == 0)
    return dataset, dataset.row_numbers[is_rare].tolist()


def test_rows_of_a_rare_term_are_not_suspects():
    dataset, rare_rows = make_rare_term_dataset()
    ranking = rank_labels(dataset, None)
    misclassified_rows = [row.row for row in ranking.rows if row.proposed_label != row.label]
    assert set(misclassified_rows) & set(rare_rows)
    assert ranking.suspects == []
    scores = [row.score for row in ranking.rows]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("flip_count", [2, 10])
def test_flipped_labels_beside_a_rare_term_are_the_only_suspects(flip_count):
    dataset, flipped_rows = flip_labels(make_rare_term_dataset()[0], flip_count, seed=1)
    assert rank_labels(dataset, 0).suspects == flipped_rows


def test_copies_of_one_wrong_row_are_not_a_rare_term():
    dataset = make_concept_dataset(2000, 12, evaluate_one_term)
    dataset = dataset.with_rows([(1,) * 12] * 3, [True] * 3)
    assert rank_labels(dataset, 0).suspects == [2001, 2002, 2003]


def test_random_labels_have_no_suspects():
    dataset, _ = flip_labels(make_concept_dataset(300, 12, evaluate_three_terms), 150, seed=1)
    result = diagnose_problem(Problem(dataset))
    assert (result.cause, result.suspects) == ("unclear", [])


@pytest.mark.parametrize(("row_count", "flip_count"), [(2000, 40), (40_000, 50)])
def test_flipped_labels_of_one_term_are_recovered(row_count, flip_count):
    dataset = make_concept_dataset(row_count, 20, evaluate_one_term)
    dataset, flipped_rows = flip_labels(dataset, flip_count, seed=2)
    result = diagnose_problem(Problem(dataset))
    assert result.repairs == [result.suspects] == [flipped_rows]
    assert (result.cause, result.fits_with) == ("labels", [f"--noise {flip_count}"])


def test_duplicates_with_the_minority_label_are_suspects():
    dataset, flipped_rows = flip_labels(make_concept_dataset(3000, 6, evaluate_one_term), 8, 3)
    result = diagnose_problem(Problem(dataset))
    assert (result.cause, result.suspects) == ("contradiction", flipped_rows)


def test_one_contradiction_does_not_hide_the_other_suspects():
    dataset, flipped_rows = flip_labels(make_concept_dataset(600, 12, evaluate_one_term), 12, 3)
    dataset = dataset.with_rows([dataset.get_instance(0)], [not dataset.labels[0]])
    result = diagnose_problem(Problem(dataset))
    assert (result.cause, result.suspects) == ("labels", [*flipped_rows, 601])
    assert result.contradictions == [[1, 601]]


def test_oblique_boundary_has_no_suspects_unlike_label_noise():
    codes = np.random.default_rng(0).permuted(np.tile(np.arange(1000), (10, 1)), axis=1).T
    schema = Schema(tuple(Numeric(f"a{i}", tuple(map(str, range(1000)))) for i in range(10)))
    for attribute_count in (2, 3):
        labels = codes[:, :attribute_count].mean(axis=1) > 500
        dataset = make_dataset(schema, codes, labels)
        ranking = rank_labels(dataset, 1)
        cause = ClassRun(Problem(dataset), TUNING.diagnosis_stage_ticks).classify_cause(ranking)
        assert (cause, ranking.suspects) == ("language", [])
    cube_dataset = make_dataset(schema, codes, (codes[:, 0] < 600) & (codes[:, 1] > 400))
    dataset, flipped_rows = flip_labels(cube_dataset, 5, seed=0)
    ranking = rank_labels(dataset, 5)
    assert ranking.suspects == flipped_rows
    assert ranking.rows[-1].score > 0.5


def test_ranking_has_every_row_with_its_true_class_and_a_counted_rule():
    clean_dataset = make_three_class_dataset()
    dataset, flipped_rows = flip_labels(clean_dataset, 15, seed=4)
    rows = rank_labels(dataset, None).rows
    assert sorted(entry.row for entry in rows) == list(range(1, 601))
    assert sorted(entry.row for entry in rows[:15]) == flipped_rows
    scores = [entry.score for entry in rows]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[15] < 0.1 < 0.9 < scores[0] <= 1
    for entry in rows:
        true_code = clean_dataset.class_codes[entry.row - 1]
        assert entry.proposed_label == dataset.classes[true_code]
        assert (entry.rule is not None) == (entry.row in flipped_rows)
        if entry.rule is not None:
            covered_codes = dataset.class_codes[dataset.codes[:, 0] == true_code]
            assert entry.rule.logic == f"a0({'abc'[true_code]})"
            assert entry.covers == len(covered_codes)
            assert entry.correct == np.count_nonzero(covered_codes == true_code)


def test_suspects_of_one_class_cross_its_boundary():
    clean_dataset = make_three_class_dataset()
    dataset, flipped_rows = flip_labels(clean_dataset, 15, seed=4)
    is_changed = (dataset.class_codes == 1) != (clean_dataset.class_codes == 1)
    crossing_rows = set(dataset.row_numbers[is_changed].tolist())
    assert 0 < len(crossing_rows) < 14
    result = satvs.diagnose(dataset, limit=2)
    assert (result.cause, len(result.ranking)) == ("labels", 2)
    for actual, expected in (
        (result.suspects, set(flipped_rows)),
        (result["y"].suspects, crossing_rows),
        (satvs.diagnose(dataset.with_positive_class("y")).suspects, crossing_rows),
    ):
        assert expected.issuperset(actual)
        assert len(actual) >= len(expected) - 1


def test_table_that_fits_has_a_ranking_and_no_suspects():
    dataset, flipped_rows = flip_labels(make_concept_dataset(400, 12, evaluate_one_term), 3, 0)
    result = diagnose_problem(Problem(dataset, noise=3))
    assert (result.consistent, result.cause, result.suspects) == (True, None, [])
    assert sorted(entry.row for entry in result.ranking[:3]) == flipped_rows


def test_ranking_precedes_a_proof_that_does_not_finish():
    dataset, flipped_rows = flip_labels(make_concept_dataset(600, 12, evaluate_three_terms), 30, 1)
    preliminary = []
    result = run_diagnosis(Problem(dataset, terms=2), proof_seconds=0, on_ranked=preliminary.append)
    assert (result.proved, result.finished, result.label_ranking.finished) == (False, False, True)
    assert preliminary[0].repairs == []
    assert preliminary[0].suspects == result.suspects
    assert len(set(result.suspects) & set(flipped_rows)) >= 25


@pytest.mark.parametrize("labels", [[], [True], [True, True], [True, False]])
def test_degenerate_datasets_are_ranked(labels):
    dataset = make_concept_dataset(len(labels), 2, lambda _: labels)
    ranking = rank_labels(dataset, None)
    assert (len(ranking.rows), ranking.suspects) == (len(labels), [])


def test_size_limit_is_checked(monkeypatch):
    monkeypatch.setattr(limits, "LABEL_SCORES", replace(limits.LABEL_SCORES, maximum=1799))
    with pytest.raises(LimitError, match="1,799 rows times classes"):
        rank_labels(make_three_class_dataset(), 1)


@pytest.mark.parametrize("name", ["car", "tic-tac-toe", "kr-vs-kp", "monks-2-test", "mushroom"])
def test_noise_free_public_datasets_have_no_suspects(shared, name):
    ranking = rank_labels(load_dataset(shared / "uci" / f"{name}.csv", {}), 20)
    assert (ranking.suspects, len(ranking.rows)) == ([], 20)


@pytest.mark.parametrize("name", ["tic-tac-toe", "mushroom"])
def test_ten_flipped_labels_are_recovered(shared, name):
    dataset, flipped_rows = flip_labels(load_dataset(shared / "uci" / f"{name}.csv", {}), 10, 11)
    suspects = set(rank_labels(dataset, 1).suspects)
    assert len(suspects.intersection(flipped_rows)) >= 9
    assert len(suspects) <= 12


def test_published_errors_of_monks_3_lead_the_ranking(shared):
    rows = rank_labels(load_dataset(shared / "uci" / "monks-3.csv", {}), 8).rows
    assert len({entry.row for entry in rows} & {4, 21, 64, 67, 68, 110}) >= 5


def test_small_cluster_of_a_rare_class_is_not_label_noise(shared):
    frame = pd.read_csv(shared / "mixed" / "sick.csv", na_values="?")
    is_in_cluster = (frame.iloc[:, -1] == "sick") & (frame["FTI"] > 160) & (frame["T3"] >= 1.5)
    cluster_rows = set(frame.index[is_in_cluster] + 1)
    dataset, flipped_rows = flip_labels(load_dataset(frame, {}), 38, seed=1)
    suspects = set(rank_labels(dataset, 1).suspects)
    assert len(suspects & cluster_rows) < 5 < 15 < len(cluster_rows)
    assert len(suspects.intersection(flipped_rows)) > 30


@pytest.mark.parametrize(("row", "class_code"), [(1, 2), (14, 1), (24, 1), (42, 2), (45, 1)])
def test_relabelled_setosa_leads_the_ranking(shared, row, class_code):
    dataset = load_dataset(shared / "uci" / "iris.csv", {})
    class_codes = dataset.class_codes.copy()
    class_codes[row - 1] = class_code
    ranking = rank_labels(replace(dataset, class_codes=class_codes), 2)
    first, second = ranking.rows
    assert row in ranking.suspects
    assert (first.row, first.proposed_label) == (row, "Iris-setosa")
    assert second.score < 0.5 < first.score
