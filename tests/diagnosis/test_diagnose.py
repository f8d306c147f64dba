import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from satvs.deadline import limit_time
from satvs.diagnosis.run import diagnose_problem, diagnose_quickly
from satvs.model.attributes import Nominal
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from satvs.rule_learning.min_error.search import find_misclassified_rows
from tests.brute import KINDS, UNSEEN, make_random_case


def make_noisy_case(rng, **options):
    """Return a case of up to eight rows, of which the last few have random labels."""
    case = make_random_case(rng, max_hypotheses=300, **options)
    del case.rows[5:], case.labels[5:]
    domains = [[value for value in column.domain if value != UNSEEN] for column in case.columns]
    for _ in range(rng.randint(2, 8 - len(case.rows))):
        case.rows.append(tuple(map(rng.choice, domains)))
        case.labels.append(rng.random() < 0.5)
    return case


class BruteForceDiagnosis:
    """The MUSes and minimum correction sets, from the satisfiability of every subset of rows."""

    def __init__(self, case):
        error_sets = set(map(frozenset, map(case.find_misclassified_rows, case.hypotheses)))
        all_rows = frozenset(range(1, len(case.rows) + 1))
        subsets = [
            frozenset(subset)
            for size in range(len(all_rows) + 1)
            for subset in combinations(sorted(all_rows), size)
        ]
        satisfiable = {
            subset
            for subset in subsets
            if any(len(subset & error_set) <= case.noise for error_set in error_sets)
        }
        self.min_errors = min(map(len, error_sets))
        self.consistent = all_rows in satisfiable
        self.conflicts = [
            sorted(subset)
            for subset in subsets
            if subset not in satisfiable and all(subset - {row} in satisfiable for row in subset)
        ]
        correction_sets = [sorted(subset) for subset in subsets if all_rows - subset in satisfiable]
        self.repairs = [
            rows for rows in correction_sets if rows and len(rows) == len(correction_sets[0])
        ]


def apply_flags(case, flags):
    """Return `case` with the command-line `flags`, such as `--terms 2`, applied."""
    changes = {}
    for name, value in zip(flags.split()[::2], flags.split()[1::2], strict=True):
        if name == "--given":
            changes["forbidden"] = []
        else:
            changes[name[2:].replace("-", "_")] = int(value) if value.isdigit() else value
    return replace(case, **changes)


def is_satisfiable(case):
    """Enumerate unions of the terms' extents, which are few even if `case.terms` is large."""
    all_negative_case = replace(case, labels=[False] * len(case.rows))
    extents = {
        frozenset(all_negative_case.find_misclassified_rows([term])) for term in case.all_terms
    }
    unions = {frozenset()}
    for _ in range(case.terms):
        unions |= {union | extent for union in unions for extent in extents}
    positive_rows = {number for number, label in enumerate(case.labels, 1) if label}
    return any(len(union ^ positive_rows) <= case.noise for union in unions)


def find_contradictions(case):
    groups = {}
    for number, row in enumerate(case.rows, 1):
        groups.setdefault(row, []).append(number)
    return [
        group
        for group in groups.values()
        if len({case.labels[number - 1] for number in group}) == 2
    ]


@pytest.mark.parametrize("options", [{}, {"terms": 1, "noise": 0, "bias": False}])
def test_unlimited_diagnosis_matches_brute_force(options):
    rng, inconsistent_count = random.Random(4), 0
    for _ in range(150):
        case = make_noisy_case(rng, **options)
        expected, actual = BruteForceDiagnosis(case), diagnose_problem(case.to_problem(), None)
        assert actual.consistent == expected.consistent, case
        assert actual.conflicts == expected.conflicts, case
        assert actual.repairs == expected.repairs, case
        assert actual.fewest_errors == actual.lower_bound == expected.min_errors, case
        assert (actual.proved, actual.truncated) == (True, False)
        best = case.decode_hypothesis(actual.best)
        assert best in case.hypotheses
        misclassified_rows = case.find_misclassified_rows(best)
        assert len(misclassified_rows) == expected.min_errors
        assert actual.consistent or set(actual.repairs[0]) <= set(misclassified_rows)
        assert actual.contradictions == find_contradictions(case)
        assert not actual.suspects
        inconsistent_count += not expected.consistent
    assert inconsistent_count > 50


@pytest.mark.parametrize("simulate_large_dataset", [False, True])
def test_truncated_lists_are_correct_and_marked(simulate_large_dataset, set_tuning):
    if simulate_large_dataset:
        set_tuning(mus_small_dataset_rows=0, mus_lgg_pool_size=0, diagnosis_initial_scan_rows=1)
    rng = random.Random(5)
    for _ in range(120):
        case = make_noisy_case(rng)
        expected, actual = BruteForceDiagnosis(case), diagnose_problem(case.to_problem(), 2)
        for name in ("conflicts", "repairs"):
            items, expected_items = getattr(actual, name), getattr(expected, name)
            assert len(items) == min(2, len(expected_items)), case
            assert all(item in expected_items for item in items), case
        assert actual.truncated == (max(len(expected.conflicts), len(expected.repairs)) > 2), case
        if expected.conflicts and not simulate_large_dataset:
            assert len(actual.conflicts[0]) == len(expected.conflicts[0])


def test_bounds_are_exact_when_the_heuristics_have_no_budget(set_tuning):
    """The conflicts then raise the lower bound while the incumbent is still suboptimal."""
    set_tuning(diagnosis_stage_ticks=0)
    rng = random.Random(7)
    for _ in range(60):
        case = make_noisy_case(rng, terms=1, noise=0, bias=False)
        expected, actual = BruteForceDiagnosis(case), diagnose_problem(case.to_problem(), None)
        assert actual.fewest_errors == actual.lower_bound == expected.min_errors, case
        assert actual.repairs == expected.repairs, case


def test_greedy_conflicts_drop_redundant_rows():
    """Row 1 hits the first three edges, so it is chosen first; rows 2 to 4 make it redundant."""
    edges = [{0, 1}, {0, 2}, {0, 3}, {1, 4}, {2, 5}, {3, 6}]
    schema = Schema(tuple(Nominal(f"a{index}", ("x", "y")) for index in range(len(edges))))
    # A positive row hits an edge if it has the negative row's value, 1, in that attribute.
    positives = [[int(row in edge) for edge in edges] for row in range(7)]
    dataset = make_dataset(schema, [*positives, [1] * len(edges)], [True] * 7 + [False])
    conflicts = diagnose_problem(Problem(dataset), None).conflicts
    hitting_sets = [
        set(rows)
        for size in range(8)
        for rows in combinations(range(7), size)
        if all(edge.intersection(rows) for edge in edges)
    ]
    minimal_sets = [rows for rows in hitting_sets if not any(x < rows for x in hitting_sets)]
    assert conflicts == [[*sorted(row + 1 for row in rows), 8] for rows in minimal_sets]


def test_relaxations_are_sufficient_and_minimal():
    rng, relaxed_flags = random.Random(6), set()
    weakest_values = {"--language": "sets", "--terms": 8, "--given": "true"}
    for case_index in range(260):
        case = make_noisy_case(rng, kinds=KINDS if case_index % 3 else ("open", "closed"))
        if is_satisfiable(case):
            continue
        diagnosis = diagnose_quickly(case.to_problem()).to_json()
        assert diagnosis["conflict"] in BruteForceDiagnosis(case).conflicts
        for flags in diagnosis["fits_with"]:
            assert is_satisfiable(apply_flags(case, flags)), (case, flags)
            *prefix, value = flags.split()
            relaxed_flags.add(prefix[-1])
            if value.isdigit():
                stricter_flags = " ".join([*prefix, str(int(value) - 1)])
                assert not is_satisfiable(apply_flags(case, stricter_flags)), (case, flags)
        for name, value in weakest_values.items():
            is_suggested = any(flags.split()[:-1] == [name] for flags in diagnosis["fits_with"])
            assert is_suggested == is_satisfiable(apply_flags(case, f"{name} {value}")), case
    assert relaxed_flags == {"--language", "--terms", "--noise", "--max-attributes", "--given"}


def test_timeout_returns_the_incumbent_repair():
    rng = np.random.default_rng(0)
    schema = Schema(tuple(Nominal(f"a{index}", tuple("abc")) for index in range(12)))
    dataset = make_dataset(schema, rng.integers(0, 3, (400, 12)), rng.random(400) < 0.5)
    problem = Problem(dataset, terms=3)
    with limit_time(0.6):
        diagnosis = diagnose_problem(problem)
    assert not diagnosis.proved
    assert not diagnosis.finished
    assert diagnosis.truncated
    misclassified_rows = find_misclassified_rows(problem, diagnosis.best.terms)
    assert diagnosis.repairs == [(misclassified_rows + 1).tolist()]
    assert diagnosis.lower_bound < diagnosis.fewest_errors == len(diagnosis.repairs[0])
