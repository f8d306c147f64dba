"""The partition backend against brute force and the CNF backend."""

import random
from dataclasses import replace
from itertools import chain

import pytest

import satvs
from satvs.version_space.backends.cnf import CnfBackend
from satvs.version_space.backends.partition import make_partition_backend
from satvs.version_space.backends.selection import select_backend
from tests.brute import add_recombined_rows, make_random_case
from tests.version_space.backends.checks import (
    check_backend,
    check_uniform_sampling,
    has_optional_multichain_attribute,
)


def make_noisy_case(rng):
    """Return a case of up to 14 rows, including duplicate and contradictory ones."""
    case = make_random_case(rng, terms=1, noise=rng.randint(1, 4), max_hypotheses=600)
    return replace(add_recombined_rows(rng, case), forbidden=[])


@pytest.mark.parametrize("seed", range(6))
def test_all_queries_equal_brute_force(seed, set_tuning):
    if seed % 2:
        set_tuning(merge_min_conditions=1, merge_min_words=0)
    rng = random.Random(seed)
    for _ in range(50):
        case = make_noisy_case(rng)
        backend = make_partition_backend(case.to_problem(), select_backend)
        may_decline = has_optional_multichain_attribute(case)
        check_backend(backend, case, rng.choices(case.instances, k=4), may_decline=may_decline)


def test_samples_are_uniform():
    rng = random.Random(3)
    cases = iter(lambda: make_noisy_case(rng), None)
    case = next(case for case in cases if 15 <= len(case.members) <= 30)
    backend = make_partition_backend(case.to_problem(), select_backend)
    check_uniform_sampling(backend, case, 9000, rng)


@pytest.mark.parametrize(
    ("table", "positive", "noise"),
    [("house-votes-84", "republican", 30), ("zoo", "fish", 2), ("iris", "Iris-setosa", 2)],
)
def test_agrees_with_cnf_backend_on_public_tables(shared, table, positive, noise):
    problem = satvs.learn(shared / f"uci/{table}.csv", positive=positive, noise=noise).problem
    backend, reference = make_partition_backend(problem, select_backend), CnfBackend(problem)
    assert backend.count_members() == reference.count_members() > 1
    for method in ("enumerate_specific", "enumerate_general"):
        expected = set(chain.from_iterable(getattr(reference, method)()))
        assert set(chain.from_iterable(getattr(backend, method)())) == expected


def test_noise_of_hundreds_of_rows(shared):
    """One conjunction misclassifies at least 888 rows of the mushroom table."""
    path = shared / "uci/mushroom.csv"
    assert not satvs.learn(path, positive="poisonous", noise=887)
    space = satvs.learn(path, positive="poisonous", noise=888)
    assert {len(space.member(member).wrong_rows) for member in space} == {888}
