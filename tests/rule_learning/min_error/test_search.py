import random

import numpy as np
import pytest

from satvs.budget import WorkBudget
from satvs.deadline import limit_time
from satvs.model.attributes import Nominal, Numeric
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from satvs.rule_learning.min_error.approximation import iter_approximate_terms
from satvs.rule_learning.min_error.monomial_agreement import MonomialAgreementSearch
from satvs.rule_learning.min_error.search import (
    MinErrorSearch,
    find_min_error_hypothesis,
    find_misclassified_rows,
)
from tests.rule_learning.min_error.checks import assert_matches_brute_force, make_noisy_case


@pytest.mark.parametrize(("term_count", "case_count"), [(1, 400), (2, 100), (3, 40)])
def test_minimum_errors_and_correction_sets_match_brute_force(term_count, case_count):
    rng = random.Random(term_count)
    for _ in range(case_count):
        assert_matches_brute_force(make_noisy_case(rng, term_count))


def test_row_merging_and_iterative_deepening_match_brute_force(set_tuning, monkeypatch):
    set_tuning(
        merge_min_conditions=1,
        merge_min_words=0,
        merge_max_condition_fraction=0.99,
        initial_error_bound=1,
    )
    monkeypatch.setattr(MonomialAgreementSearch, "iter_greedy_terms", lambda self: ())
    rng = random.Random(11)
    for _ in range(300):
        assert_matches_brute_force(make_noisy_case(rng, 1))


def test_maxsat_without_local_search_matches_brute_force(set_tuning, monkeypatch):
    set_tuning(min_error_maxsat_batch_rows=1)
    monkeypatch.setattr(MinErrorSearch, "search_extents", lambda self, budget: None)
    monkeypatch.setattr(MinErrorSearch, "improve_result", lambda self, budget: None)
    rng = random.Random(12)
    for _ in range(75):
        assert_matches_brute_force(make_noisy_case(rng, 2))


def test_extent_search_without_local_search_matches_brute_force(set_tuning, monkeypatch):
    set_tuning(min_error_maxsat_max_errors=-1)
    monkeypatch.setattr(MinErrorSearch, "improve_result", lambda self, budget: None)
    monkeypatch.setattr("satvs.rule_learning.min_error.search.MaxSatSearch", None)
    rng = random.Random(13)
    for _ in range(75):
        assert_matches_brute_force(make_noisy_case(rng, rng.choice([2, 2, 3])))


def test_timeout_returns_the_incumbent():
    rng = np.random.default_rng(0)
    schema = Schema(tuple(Nominal(f"a{n}", tuple("abcdef")) for n in range(40)))
    codes = rng.integers(0, 6, (2000, 40))
    problem = Problem(make_dataset(schema.with_language("sets"), codes, rng.random(2000) < 0.5))
    with limit_time(0.3):
        result = find_min_error_hypothesis(problem)
    assert result.lower_bound < result.error_count and not result.proved
    assert result.error_count == len(find_misclassified_rows(problem, result.terms))


def test_truncated_threshold_list_leaves_the_result_unproved(set_tuning):
    set_tuning(agreement_max_cells=1)
    schema = Schema((Numeric("x", tuple(map(str, range(60)))),))
    dataset = make_dataset(schema, [[n] for n in range(60)], np.arange(60) % 2)
    result = find_min_error_hypothesis(Problem(dataset))
    assert not result.proved
    assert result.lower_bound <= 29 <= result.error_count


@pytest.mark.parametrize("ticks", [500_000, 300], ids=["default", "less than the setup"])
def test_approximation_finds_thresholds_that_the_coarse_search_omits(ticks, set_tuning):
    set_tuning(agreement_max_cells=30_000, approximation_ticks=ticks)
    rng = np.random.default_rng(0)
    schema = Schema(tuple(Numeric(name, tuple(map(str, range(1000)))) for name in "xyz"))
    codes = rng.integers(0, 1000, (3000, 3))
    is_flipped = rng.random(3000) < 0.1
    labels = ((codes[:, 0] > 123) & (codes[:, 0] < 789) & (codes[:, 1] < 617)) ^ is_flipped
    problem = Problem(make_dataset(schema, codes, labels))
    result = find_min_error_hypothesis(problem)
    assert not result.proved
    assert len(find_misclassified_rows(problem, result.terms)) == result.error_count
    assert result.error_count <= is_flipped.sum()


def test_approximation_meets_the_bias_and_keeps_the_search_exact(set_tuning):
    set_tuning(initial_error_bound=1, approximation_min_conditions=0, approximation_thresholds=1)
    for seed in range(150):
        case = make_noisy_case(random.Random(seed), 1)
        for term in iter_approximate_terms(case.to_problem(), WorkBudget()):
            assert case.decode_hypothesis((term,)) in case.hypotheses, case
        assert_matches_brute_force(case)


def test_exhausted_approximation_budget_does_not_end_the_exact_search(set_tuning):
    set_tuning(initial_error_bound=1, approximation_min_conditions=0, approximation_ticks=0)
    for seed in range(50):
        assert_matches_brute_force(make_noisy_case(random.Random(seed), 1))
