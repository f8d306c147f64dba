"""The minimum-error search over extents against brute force."""

import random
from dataclasses import replace
from itertools import count, pairwise

import pytest

import satvs
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.model.term import evaluate_terms
from satvs.rule_learning.extent_search import iter_improvements
from tests.brute import make_extent_case
from tests.random_tables import make_noisy_table


def test_minimum_equals_brute_force(jit_mode):
    rng = random.Random(0)
    for _ in range(60):
        case = make_extent_case(rng, max_hypotheses=400)
        problem, dataset = case.to_problem(), case.to_problem().dataset
        incumbents = list(iter_improvements(problem, len(dataset)))
        optimal_case = next(c for noise in count() if (c := replace(case, noise=noise)).members)
        assert incumbents[-1].errors == optimal_case.noise
        assert len(incumbents[-1].terms) == min(map(len, optimal_case.members))
        assert all(a.errors > b.errors for a, b in pairwise(incumbents))
        for errors, terms in incumbents:
            predictions = evaluate_terms(problem.schema, terms, dataset.codes)
            assert (predictions != dataset.labels).sum() == errors
        assert not list(iter_improvements(problem, optimal_case.noise - 1))


def test_incumbents_do_not_depend_on_jobs(set_tuning):
    set_tuning(extent_task_branches=1, extent_max_tasks=20)
    problem = satvs.learn(make_noisy_table(200, 5), terms=3, max_attributes=2).problem
    expected = list(iter_improvements(problem, 200))
    assert list(iter_improvements(replace(problem, jobs=2), 200)) == expected


def test_budget_stops_the_search():
    problem = satvs.learn(make_noisy_table(200, 5), terms=3, max_attributes=2).problem
    with pytest.raises(BudgetExhausted):
        list(iter_improvements(problem, 200, WorkBudget(1)))


@pytest.mark.parametrize(
    ("table", "positive", "terms", "max_attributes", "expected"),
    [
        ("house-votes-84", "republican", 2, 3, 14),
        ("house-votes-84", "republican", 3, 3, 9),
        ("kr-vs-kp", "won", 2, 3, 189),
        ("mushroom", "poisonous", 3, 2, 240),
    ],
)
def test_public_tables(shared, table, positive, terms, max_attributes, expected):
    """The error counts come from independent programs."""
    options = {"positive": positive, "terms": terms, "max_attributes": max_attributes}
    problem = satvs.learn(shared / f"uci/{table}.csv", **options).problem
    assert list(iter_improvements(problem, len(problem.dataset)))[-1].errors == expected
