"""Every mode of the oracle against brute force."""

import random
from dataclasses import replace

import pytest

from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.model.coverage import Coverage
from tests.brute import make_random_case


def iter_cases(seed, **options):
    rng = random.Random(seed)
    return (make_random_case(rng, max_hypotheses=400, **options) for _ in range(150))


def has_consistent_hypothesis(case, rows):
    row_numbers = {row + 1 for row in rows}
    errors = (row_numbers.intersection(case.find_misclassified_rows(h)) for h in case.hypotheses)
    return any(len(misclassified) <= case.noise for misclassified in errors)


@pytest.mark.parametrize("eager_rows", [0, 1000], ids=["lazy", "eager"])
def test_models_are_members(set_tuning, eager_rows):
    set_tuning(oracle_eager_rows=eager_rows, oracle_batch_rows=1)
    for case in iter_cases(0):
        oracle = ConsistencyOracle(case.to_problem())
        assert oracle.solve() == bool(case.members)
        if case.members:
            assert case.decode_hypothesis(oracle.decode_hypothesis()) in case.members


def test_selectors_exclude_rows_and_yield_unsatisfiable_cores(set_tuning):
    set_tuning(oracle_batch_rows=1, oracle_extra_rows=1)
    core_count = 0
    for case in iter_cases(1):
        problem = case.to_problem()
        oracle = ConsistencyOracle(
            problem, problem.dataset, max_errors=case.noise or None, use_selectors=True
        )
        for excluded_rows in (set(), {0}, {1, 2}):
            rows = set(range(len(case.rows))) - excluded_rows
            terms = oracle.find_hypothesis(excluded_rows=excluded_rows)
            assert (terms is not None) == has_consistent_hypothesis(case, rows)
            if terms is None:
                core_count += 1
                assert set(oracle.get_core_rows()) <= rows
                assert not has_consistent_hypothesis(case, oracle.get_core_rows())
    assert core_count > 20


def test_weighted_error_bound_is_tight_with_lazy_cubes(set_tuning):
    set_tuning(oracle_extra_rows=1)
    for case in iter_cases(2, noise=0):
        coverage = Coverage(case.to_problem())
        problem = replace(coverage.problem, forbidden_cubes=())
        min_errors = min(len(case.find_misclassified_rows(h)) for h in case.hypotheses)
        counts = zip(coverage.positive_counts, coverage.negative_counts, strict=True)
        bound = min_errors - int(sum(map(min, counts)))
        terms = ConsistencyOracle(problem, coverage, max_errors=bound).find_hypothesis()
        hypothesis = case.decode_hypothesis(terms)
        assert hypothesis in case.hypotheses
        assert len(case.find_misclassified_rows(hypothesis)) == min_errors
        if bound:
            assert not ConsistencyOracle(problem, coverage, max_errors=bound - 1).solve()
