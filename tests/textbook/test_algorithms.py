"""Each algorithm against brute force and the version-space backends, after every row."""

import random
from dataclasses import replace
from itertools import chain
from unittest.mock import Mock

import pytest

from satvs.model.attributes import Nominal
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema
from satvs.textbook import value_families
from satvs.textbook.candidate_elimination import run_candidate_elimination
from satvs.textbook.current_best import run_current_best
from satvs.textbook.find_s import run_find_s
from satvs.textbook.list_then_eliminate import run_list_then_eliminate
from satvs.version_space.backends.selection import select_backend
from tests.brute import is_subterm, make_random_case


def iter_random_cases(count, terms=1, **options):
    for seed in range(count):
        yield make_random_case(random.Random(seed), terms, noise=0, max_hypotheses=500, **options)


def iter_prefixes(case):
    for index in range(len(case.rows) + 1):
        yield replace(case, rows=case.rows[:index], labels=case.labels[:index])


def shuffle_rows(case, rng):
    order = rng.sample(range(len(case.rows)), len(case.rows))
    return replace(
        case,
        rows=[case.rows[index] for index in order],
        labels=[case.labels[index] for index in order],
    )


def run_algorithm(algorithm, case):
    problem = case.to_problem()
    bias = (problem.max_attributes, problem.forbidden_cubes, problem.terms)
    return list(algorithm(problem.dataset, *bias))


def to_distinct_set(case, hypotheses):
    decoded = [case.decode_hypothesis(h) for h in hypotheses]
    assert len(decoded) == len(set(decoded))
    return set(decoded)


@pytest.mark.parametrize("min_family_values", [1, 3, 64])
def test_candidate_elimination_maintains_the_boundaries_in_any_row_order(
    min_family_values, set_tuning
):
    set_tuning(trace_min_family_values=min_family_values)
    rng = random.Random(0)
    for original in iter_random_cases(250):
        for case in (original, shuffle_rows(original, rng)):
            for step, prefix in zip(
                run_algorithm(run_candidate_elimination, case), iter_prefixes(case), strict=True
            ):
                assert to_distinct_set(case, step.specific) == prefix.specific, prefix
                assert to_distinct_set(case, step.general) == prefix.general, prefix


@pytest.mark.parametrize("min_family_values", [1, 3])
def test_value_families_give_the_reasons_that_single_values_do(min_family_values, set_tuning):
    def list_reasons(case):
        return [
            (step_index, text, nonempty_hypotheses)
            for step_index, step in enumerate(run_algorithm(run_candidate_elimination, case))
            for text, hypotheses in step.reasons
            if (nonempty_hypotheses := sorted(h.terms for h in hypotheses[::-1] if h.terms))
        ]

    cases = list(iter_random_cases(250))
    expected = list(map(list_reasons, cases))
    set_tuning(trace_min_family_values=min_family_values)
    assert list(map(list_reasons, cases)) == expected


def test_iterating_a_value_family_creates_each_member_once(monkeypatch):
    schema = Schema((Nominal("id", tuple(map(str, range(100)))), Nominal("flag", ("no", "yes"))))
    *_, step = run_candidate_elimination(make_dataset(schema, [(0, 0), (1, 1)], [True, False]))
    spy = Mock(wraps=value_families.replace_mask)
    monkeypatch.setattr(value_families, "replace_mask", spy)
    terms = [hypothesis.terms for hypothesis in step.reasons[-1].hypotheses]
    assert terms == [((1 << code, 0b11),) for code in range(2, 100)]
    assert spy.call_count == len(terms)


def test_candidate_elimination_agrees_with_the_selected_backend():
    for case in iter_random_cases(120):
        for step, prefix in zip(
            run_algorithm(run_candidate_elimination, case), iter_prefixes(case), strict=True
        ):
            backend = select_backend(prefix.to_problem())
            assert set(step.specific) == set(chain.from_iterable(backend.enumerate_specific())), (
                prefix
            )
            assert set(step.general) == set(chain.from_iterable(backend.enumerate_general())), (
                prefix
            )


@pytest.mark.parametrize("terms", [2, 3])
def test_candidate_elimination_reports_each_concept_once_in_its_shortest_form(terms):
    def measure_length(case, hypothesis):
        return len(hypothesis), sum(map(case.count_conditions, hypothesis))

    for case in iter_random_cases(100, terms):
        steps = run_algorithm(run_candidate_elimination, case)
        for step, prefix in zip(steps, iter_prefixes(case), strict=True):
            for reported, expected in (
                (step.specific, prefix.specific),
                (step.general, prefix.general),
            ):
                shortest_lengths = {
                    case.compute_extension(h): measure_length(case, h)
                    for h in sorted(expected, key=lambda h: measure_length(case, h), reverse=True)
                }
                actual = to_distinct_set(case, reported)
                assert actual <= expected, prefix
                assert len(actual) == len(shortest_lengths), prefix
                lengths = {case.compute_extension(h): measure_length(case, h) for h in actual}
                assert lengths == shortest_lengths, prefix


@pytest.mark.parametrize(("terms", "case_count"), [(1, 200), (2, 50), (3, 50)])
def test_list_then_eliminate_maintains_the_members(terms, case_count):
    for case in iter_random_cases(case_count, terms):
        sizes = []
        for step, prefix in zip(
            run_algorithm(run_list_then_eliminate, case), iter_prefixes(case), strict=True
        ):
            assert to_distinct_set(case, step.members) == prefix.members, prefix
            assert step.count == len(prefix.members)
            assert step.changed == (sizes[-1:] != [step.count])
            sizes.append(step.count)


def test_find_s_maintains_the_lgg_of_the_positive_rows():
    for case in iter_random_cases(200, bias=False):
        for step, prefix in zip(run_find_s(case.to_dataset()), iter_prefixes(case), strict=True):
            rows = [row for row, label in zip(prefix.rows, prefix.labels, strict=True) if label]
            positives = replace(case, rows=rows, labels=[True] * len(rows))
            assert {case.decode_hypothesis(step.hypothesis)} == positives.specific


@pytest.mark.parametrize("is_start_empty", [True, False])
def test_current_best_is_consistent_with_each_prefix_until_a_contradiction(is_start_empty):
    rng, reasons = random.Random(1), []
    for case in iter_random_cases(300, bias=False):
        known_instances = [x for x in case.instances if "*" not in x]
        case.rows = rng.sample(known_instances, min(12, len(known_instances))) + rng.sample(
            known_instances, 1
        )
        case.labels = [rng.random() < 0.5 for _ in case.rows]
        dataset = case.to_dataset()
        start = {tuple(rng.randint(1, a.full_mask) for a in dataset.schema) for _ in range(3)}
        steps = list(run_current_best(dataset, [] if is_start_empty else sorted(start)))
        for step, prefix in zip(steps, iter_prefixes(case), strict=True):
            pairs = set(zip(prefix.rows, prefix.labels, strict=True))
            assert (step.hypothesis is None) == (len(pairs) > len(set(prefix.rows)))
            reasons += [reason.text for reason in step.reasons]
            if step.hypothesis is not None:
                terms = case.decode_hypothesis(step.hypothesis)
                assert prefix.find_misclassified_rows(terms) == []
                if is_start_empty:
                    assert terms <= set(case.all_terms)
                    assert not any(a != b and is_subterm(a, b) for a in terms for b in terms)
    revisions = ["drop the test", "widen", "add the row", "backtrack"]
    for revision in revisions if is_start_empty else [*revisions, "narrow", "add the test"]:
        assert any(revision in reason for reason in reasons), revision
