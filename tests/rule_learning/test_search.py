import random
from dataclasses import replace
from itertools import islice, product

import pytest

import satvs
from satvs import limits
from satvs.errors import EmptySpaceError
from satvs.model.coverage import Coverage
from satvs.rule_learning.exact.column_generation import ColumnGeneration
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.exact.remainders import compute_remainder_cubes
from satvs.rule_learning.grow import iter_greedy_terms, remove_redundant_terms
from satvs.rule_learning.search import find_rules
from tests.brute import KINDS, Case, Column
from tests.rule_learning.reference import ReferenceSolver, generate_cases, generate_hard_cases

METHODS = ("column_generation", "sat_cover", "independent_set", "cover_local_search")


@pytest.fixture
def enable_methods(set_tuning):
    """Return a function that disables every portfolio method except those named."""
    return lambda *names: set_tuning(**{f"{m}_weight": 0 for m in METHODS if m not in names})


def assert_minimum_cover(case, rule_set, reference):
    covers, terms = reference.minimum_covers, case.decode_hypothesis(rule_set.hypothesis)
    assert terms in covers
    assert (rule_set.terms, rule_set.tests) == min(map(reference.compute_size, covers))
    assert rule_set.proved and rule_set.terms_proved
    assert rule_set.lower_bound == rule_set.terms
    assert rule_set.wrong_rows == case.find_misclassified_rows(terms)


@pytest.mark.parametrize(
    ("seed", "methods"),
    [(0, METHODS), (3, ["column_generation"]), (2, ["sat_cover"])],
    ids=["portfolio", "column_generation", "sat_cover"],
)
def test_method_proves_the_minimum_term_and_condition_counts(enable_methods, seed, methods):
    enable_methods(*methods)
    for case in generate_cases(seed, 120):
        assert_minimum_cover(case, find_rules(case.to_problem()), ReferenceSolver(case))


def test_column_generation_closes_the_integrality_gap(enable_methods, monkeypatch):
    enable_methods("column_generation")
    # Without the primal heuristic, the optimum must come from the primes that fixing retains.
    monkeypatch.setattr(ColumnGeneration, "solve_pool_ilp", lambda *_: iter(()))
    calls, enumerate_primes = [], ColumnGeneration.enumerate_primes
    monkeypatch.setattr(
        ColumnGeneration, "enumerate_primes", lambda *a: calls.append(a) or enumerate_primes(*a)
    )
    for case in generate_hard_cases(9, 24):
        rule_set = find_rules(case.to_problem())
        assert rule_set.proved
        assert not case.find_misclassified_rows(case.decode_hypothesis(rule_set.hypothesis))
        assert (rule_set.terms, rule_set.tests) == ReferenceSolver(case).solve_by_maxsat()
    assert len(calls) > 5


def test_row_sampling_proves_a_table_beyond_the_prime_search_limit(set_tuning, monkeypatch):
    # 9 binary attributes have at most 18 atoms: 256 rows fit the limit, and the table does not.
    monkeypatch.setattr(limits, "PRIME_SEARCH", replace(limits.PRIME_SEARCH, maximum=19 * 256))
    set_tuning(sat_cover_weight=0, cover_local_search_weight=0, row_sampling_batch_rows=2)
    columns = [Column(f"x{n}", "closed", list("ab")) for n in range(9)]
    rows = list(product("ab", repeat=9))
    rng = random.Random(4)
    for lengths in [(1, 2), (2, 3), (1, 2, 2), (2, 2, 3)]:
        # A read-once DNF is the unique minimum cover of its truth table.
        literals = iter([(index, rng.choice("ab")) for index in rng.sample(range(9), 9)])
        terms = [list(islice(literals, length)) for length in lengths]
        labels = [any(all(row[i] == value for i, value in t) for t in terms) for row in rows]
        rule_set = find_rules(Case(columns, rows, labels).to_problem())
        assert (rule_set.terms, rule_set.tests) == (len(lengths), sum(lengths))
        assert (rule_set.errors, rule_set.proved, rule_set.lower_bound) == (0, True, len(lengths))


def test_local_search_improves_greedy_covers_to_the_optimum(enable_methods):
    enable_methods("cover_local_search")
    improved_count = 0
    for case in generate_hard_cases(10, 16):
        problem, (expected_count, _) = case.to_problem(), ReferenceSolver(case).solve_by_maxsat()
        search = MinimumCoverSearch(problem)
        for _ in islice(search.iter_ticks(), 2000):
            if search.incumbent and len(search.best_terms) == expected_count:
                break
        assert len(search.best_terms) == expected_count
        assert not case.find_misclassified_rows(case.decode_hypothesis(search.best_terms))
        coverage = Coverage(problem)
        greedy_cover = remove_redundant_terms(coverage, list(iter_greedy_terms(coverage)))
        improved_count += len(greedy_cover) > expected_count
    assert improved_count >= 3


def test_independent_set_bound_is_valid_and_often_tight(enable_methods):
    enable_methods("independent_set")
    tight_count = 0
    for case in generate_cases(12, 200):
        expected_count = min(map(len, ReferenceSolver(case).minimum_covers))
        rule_set = find_rules(case.to_problem())
        assert rule_set.lower_bound <= expected_count
        tight_count += rule_set.lower_bound == expected_count > 1
    assert tight_count > 30


def test_all_enumerates_every_minimum_cover_once():
    for case in generate_cases(5, 200):
        rule_set, reference = find_rules(case.to_problem(), "all"), ReferenceSolver(case)
        assert_minimum_cover(case, rule_set, reference)
        solutions = list(map(case.decode_hypothesis, rule_set.solutions))
        assert len(solutions) == len(set(solutions))
        assert set(solutions) == reference.minimum_covers
        assert not rule_set.has_more


def test_excluded_remainders_are_never_covered():
    for case in generate_cases(6, 150, kinds=[kind for kind in KINDS if kind != "numeric"]):
        problem, reference = case.to_problem(), ReferenceSolver(case, exclude_remainders=True)
        cubes = problem.forbidden_cubes + compute_remainder_cubes(problem.dataset)
        rule_set = find_rules(replace(problem, forbidden_cubes=cubes), "all")
        assert_minimum_cover(case, rule_set, reference)
        assert set(map(case.decode_hypothesis, rule_set.solutions)) == reference.minimum_covers


def compute_min_errors(case):
    """Return the minimum error count for 0, 1, ... terms, until more terms cannot lower it."""
    positive_rows = frozenset(case.find_misclassified_rows([]))
    extents = {positive_rows ^ set(case.find_misclassified_rows([t])) for t in case.all_terms}
    unions, error_counts = {frozenset()}, []
    while True:
        error_counts.append(min(len(union ^ positive_rows) for union in unions))
        if (next_unions := unions | {a | b for a in unions for b in extents}) == unions:
            return error_counts
        unions = next_unions


def test_terms_objective_minimises_the_errors():
    for index, case in enumerate(generate_cases(7, 100, max_rows=9)):
        max_terms = 1 + index % 3
        expected_errors = min(compute_min_errors(case)[: max_terms + 1])
        rule_set = find_rules(case.to_problem(terms=max_terms), "terms")
        terms = case.decode_hypothesis(rule_set.hypothesis)
        assert len(terms) <= max_terms and terms <= set(case.all_terms)
        assert len(case.find_misclassified_rows(terms)) == expected_errors
        assert rule_set.proved and rule_set.errors == rule_set.lower_bound == expected_errors


def test_noise_objective_minimises_the_terms():
    for index, case in enumerate(generate_cases(8, 150, max_rows=9)):
        noise, error_counts = index % 3, compute_min_errors(case)
        if error_counts[-1] > noise:
            with pytest.raises(EmptySpaceError, match=f"noise={noise}"):
                find_rules(case.to_problem(noise=noise), "noise")
            continue
        rule_set = find_rules(case.to_problem(noise=noise), "noise")
        terms = case.decode_hypothesis(rule_set.hypothesis)
        assert len(case.find_misclassified_rows(terms)) <= noise and terms <= set(case.all_terms)
        assert rule_set.proved
        assert len(terms) == rule_set.lower_bound == sum(count > noise for count in error_counts)


def test_numeric_table_beyond_the_prime_search_limit_is_proved():
    rng = random.Random(0)
    points = [(rng.randrange(10**6), rng.randrange(10**6)) for _ in range(8000)]
    rows = [{"x": x, "y": y, "out": x < 200_000 or (x > 500_000 > y)} for x, y in points]
    rule_set = satvs.rules(rows)
    assert (rule_set.terms, rule_set.tests, rule_set.errors, rule_set.proved) == (2, 3, 0, True)
