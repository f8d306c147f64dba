import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import satvs
from satvs.deadline import OutOfTime
from satvs.diagnosis import class_run
from satvs.diagnosis.relaxations import find_bias_relaxations
from satvs.messages import Option
from satvs.model.attributes import Nominal, Numeric
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from tests.brute import make_random_case

ATTRIBUTE_COUNT = 4
INSTANCES = list(product((0, 1), repeat=ATTRIBUTE_COUNT))
SCHEMA = Schema(tuple(Nominal(f"a{index}", ("x", "y")) for index in range(ATTRIBUTE_COUNT)))


def compute_min_term_count(labels, noise):
    """Return the fewest terms with at most `noise` errors, by enumerating unions of extents."""
    extents = [
        sum(
            1 << row
            for row, instance in enumerate(INSTANCES)
            if all(code in codes for code, codes in zip(instance, term, strict=True))
        )
        for term in product(((0,), (1,), (0, 1)), repeat=ATTRIBUTE_COUNT)
    ]
    positive_rows = sum(1 << row for row, label in enumerate(labels) if label)
    extents = [extent for extent in extents if (extent & ~positive_rows).bit_count() <= noise]
    unions, term_count = {0}, 0
    while not any((union ^ positive_rows).bit_count() <= noise for union in unions):
        unions = {union | extent for union in unions for extent in extents}
        term_count += 1
    return term_count


@pytest.mark.parametrize("noise", [0, 1, 2])
def test_term_count_is_minimal_for_random_truth_tables(noise):
    """With noise, the minimum is often below both the exact cover's prefix and its lower bound."""
    rng = np.random.default_rng(noise)
    for _ in range(20):
        labels = rng.random(len(INSTANCES)) < 0.5
        expected = compute_min_term_count(labels, noise)
        if expected > 1:
            problem = Problem(make_dataset(SCHEMA, INSTANCES, labels), noise=noise)
            assert list(find_bias_relaxations(problem, 400_000)) == [(Option("terms", expected),)]


def list_attribute_bounds(problem):
    relaxations = find_bias_relaxations(problem, 400_000, relax_terms=False)
    return [option.value for (option,) in relaxations if option.name == "max_attributes"]


@pytest.mark.parametrize(("terms", "noise"), [(1, 0), (1, 1), (2, 0), (2, 1)])
def test_attribute_bound_is_minimal(terms, noise):
    relaxed_count = 0
    for seed in range(100):
        case = make_random_case(random.Random(seed), terms, noise=noise, max_hypotheses=500)
        members = replace(case, max_attributes=None).members
        bounds = [max(map(case.count_conditions, member), default=0) for member in members]
        if 0 not in bounds:
            expected = [min(bounds)] if bounds else []
            assert list_attribute_bounds(replace(case, max_attributes=0).to_problem()) == expected
            relaxed_count += len(expected)
    assert relaxed_count >= 10


def test_attribute_bound_is_minimal_with_too_many_values_for_sat():
    schema = Schema(tuple(Numeric(name, tuple(map(str, range(20_000)))) for name in "uvwxyz"))
    codes = np.random.default_rng(0).integers(0, 20_000, (20_000, 6))
    dataset = make_dataset(schema, codes, (codes[:, :3] < 12_000).all(axis=1))
    assert list_attribute_bounds(Problem(dataset, max_attributes=1)) == [3]


@pytest.mark.parametrize(("timeout_count", "is_finished"), [(1, True), (2, False)])
def test_timed_out_search_is_retried_once(monkeypatch, timeout_count, is_finished):
    timeouts = [OutOfTime()] * timeout_count

    def find_until_timeout(*arguments, **options):
        for relaxation in find_bias_relaxations(*arguments, **options):
            yield relaxation
            if timeouts:
                raise timeouts.pop()

    expected = satvs.diagnose(example="sky").relaxations
    monkeypatch.setattr(class_run, "find_bias_relaxations", find_until_timeout)
    diagnosis = satvs.diagnose(example="sky")
    assert diagnosis.finished == is_finished
    assert (diagnosis.relaxations == expected) == is_finished
