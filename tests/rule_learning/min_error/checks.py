"""Checks of the minimum-error search against brute force."""

from satvs.rule_learning.min_error.search import MinErrorSearch
from tests.brute import UNSEEN, make_random_case


def make_noisy_case(rng, term_count):
    case = make_random_case(rng, terms=term_count, noise=0, max_hypotheses=600)
    for _ in range(rng.randint(0, 14)):
        row = tuple(rng.choice([v for v in c.domain if v != UNSEEN]) for c in case.columns)
        case.rows.append(row)
        case.labels.append(rng.random() < 0.5)
    return case


def assert_matches_brute_force(case):
    errors = {h: tuple(case.find_misclassified_rows(h)) for h in case.hypotheses}
    expected_count = min(map(len, errors.values()))
    search = MinErrorSearch(case.to_problem())
    search.minimise_errors()
    assert (search.result.error_count, search.result.proved) == (expected_count, True), case
    simplified = case.decode_hypothesis(search.simplify_terms(search.result.terms))
    assert len(errors[simplified]) == expected_count, case
    actual_sets = sorted(tuple((rows + 1).tolist()) for rows, _ in search.iter_correction_sets())
    expected_sets = sorted({rows for rows in errors.values() if len(rows) == expected_count})
    assert actual_sets == expected_sets, case
