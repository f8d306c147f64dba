"""The search over ranges of conditions against brute force."""

import random
from dataclasses import replace
from itertools import combinations, count, pairwise

import numpy as np
import pytest

import satvs
from satvs.errors import LimitError
from satvs.model.coverage import Coverage
from satvs.rule_learning.min_error import search
from satvs.rule_learning.min_error.condition_ranges import ConditionRangeSearch
from tests.brute import make_extent_case
from tests.rule_learning.min_error.checks import assert_matches_brute_force, make_noisy_case


def list_incumbents(problem, max_errors):
    """Run the search, and check that the terms of each incumbent make the errors it states."""
    incumbents = list(ConditionRangeSearch(Coverage(problem)).iter_improvements(max_errors))
    assert all(a.errors > b.errors for a, b in pairwise(incumbents))
    for errors, terms in incumbents:
        assert len(search.find_misclassified_rows(problem, terms)) == errors <= max_errors
    return incumbents


def make_numeric_case(seed, term_count):
    """Return a problem of three numeric attributes, and its fewest errors by enumeration."""
    rng, value_count = np.random.default_rng(seed), 7 - term_count
    values = rng.integers(value_count, size=(150, 3))
    labels = rng.random(150) < rng.random((value_count,) * 3)[*values.T]
    rows = [
        dict(zip("abc", row, strict=True)) | {"y": label}
        for row, label in zip((values + 0.5).tolist(), labels.tolist(), strict=True)
    ]
    bounds = list(combinations(range(value_count + 1), 2))
    intervals = [np.array([(a <= column) & (column < b) for a, b in bounds]) for column in values.T]
    boxes = np.vstack([(a[:, None] & b).reshape(-1, 150) for a, b in combinations(intervals, 2)])
    unions = np.zeros((1, 150), np.bool_)
    for _ in range(term_count - 1):
        unions = (unions[:, None] | boxes).reshape(-1, 150)
    signs = np.where(labels, 1.0, -1.0)
    gains = (unions @ signs)[:, None] + (~unions * signs) @ boxes.T
    problem = satvs.learn(rows, terms=term_count, max_attributes=2).problem
    return problem, int(labels.sum() - max(0, gains.max()))


def test_every_attribute_kind_equals_brute_force(jit_mode):
    rng, checked_count = random.Random(0), 0
    while checked_count < 60:
        case = make_extent_case(rng, max_hypotheses=400, term_counts=(1, 2, 2, 3))
        problem = case.to_problem()
        if not ConditionRangeSearch(Coverage(problem)).is_applicable:
            continue
        checked_count += 1
        optimal_case = next(c for noise in count() if (c := replace(case, noise=noise)).members)
        assert list_incumbents(problem, len(problem.dataset))[-1].errors == optimal_case.noise
        assert not list_incumbents(problem, optimal_case.noise - 1)


@pytest.mark.parametrize("term_count", [2, 3])
def test_thresholds_equal_enumeration(term_count):
    for seed in range(8):
        problem, expected = make_numeric_case(seed, term_count)
        assert list_incumbents(problem, 150)[-1].errors == expected
        assert [incumbent.errors for incumbent in list_incumbents(problem, expected)] == [expected]


def test_incumbents_do_not_depend_on_jobs():
    problem, _ = make_numeric_case(0, 3)
    assert list_incumbents(replace(problem, jobs=2), 150) == list_incumbents(problem, 150)


@pytest.mark.parametrize(
    "tuning",
    [
        {"min_error_maxsat_max_errors": -1, "range_min_extent_bits": 0},
        {"min_error_maxsat_max_errors": -1},
        {"min_error_maxsat_max_errors": 1000},
    ],
)
def test_minimum_is_proved_when_the_extents_are_too_many(tuning, set_tuning, monkeypatch):
    def refuse_extents(*_):
        raise LimitError("too many extents")

    set_tuning(**tuning)
    monkeypatch.setattr(search, "iter_improvements", refuse_extents)
    monkeypatch.setattr(search.MinErrorSearch, "_run_maxsat", lambda self: None)
    monkeypatch.setattr(search.MinErrorSearch, "improve_result", lambda self, budget: None)
    problem, expected = make_numeric_case(0, 3)
    result = search.find_min_error_hypothesis(problem)
    assert (result.error_count, result.proved) == (expected, True)


def test_correction_sets_after_a_proof_by_ranges_equal_brute_force(set_tuning, monkeypatch):
    set_tuning(min_error_maxsat_max_errors=-1, range_min_extent_bits=0)
    monkeypatch.setattr(search.MinErrorSearch, "improve_result", lambda self, budget: None)
    monkeypatch.setattr(search, "MaxSatSearch", None)
    rng = random.Random(1)
    for _ in range(40):
        assert_matches_brute_force(make_noisy_case(rng, 2))
