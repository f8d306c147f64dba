"""The CNF backend against brute force."""

import random
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

import satvs
from satvs.solvers.bdd import BddBuilder
from satvs.version_space.backends.cnf import CnfBackend
from tests.brute import make_random_case
from tests.version_space.backends.checks import check_backend, check_uniform_sampling


def list_members(case):
    return list(chain.from_iterable(CnfBackend(case.to_problem()).enumerate_members()))


@pytest.mark.parametrize("seed", range(8))
def test_all_queries_equal_brute_force(seed, set_tuning):
    if seed % 2:
        set_tuning(sat_boundary_members=1)  # The BDD enumerates most of each boundary.
    if seed % 4 < 2:
        set_tuning(oracle_eager_rows=0)  # The oracle encodes the rows lazily.
    rng = random.Random(seed)
    for _ in range(40):
        case = make_random_case(rng)
        check_backend(CnfBackend(case.to_problem()), case, rng.choices(case.instances, k=4))


def test_check_backend_rejects_a_declined_query():
    class DecliningBackend(CnfBackend):
        def count_by_conditions(self):
            return None

    case = make_random_case(random.Random(0))
    with pytest.raises(AssertionError, match="returned None"):
        check_backend(DecliningBackend(case.to_problem()), case, case.instances[:1])


def test_votes_without_bitmap_index_equal_brute_force(set_tuning):
    set_tuning(member_index_max_members=1)
    rng = random.Random(1)
    for _ in range(40):
        case = make_random_case(rng)
        instances = rng.choices(case.instances, k=4)
        codes = np.array([case.encode_instance(instance) for instance in instances])
        expected = list(map(case.count_votes, instances))
        assert CnfBackend(case.to_problem()).count_votes(codes) == expected


@pytest.mark.parametrize("model_limit", [20, 2000])
def test_bdd_overflow_falls_back_to_sat_enumeration(monkeypatch, set_tuning, model_limit):
    def raise_overflow(_):
        raise MemoryError

    rng = random.Random(model_limit)
    cases = [make_random_case(rng, max_hypotheses=200) for _ in range(15)]
    expected_orders = list(map(list_members, cases))
    monkeypatch.setattr(BddBuilder, "build_bdd", raise_overflow)
    set_tuning(
        bdd_initial_model_limit=model_limit // 20,
        bdd_medium_model_limit=model_limit,
        bdd_max_capacity=1 << 16,
    )
    for case, expected_order in zip(cases, expected_orders, strict=True):
        assert CnfBackend(case.to_problem()).count_members() == len(case.members)
        assert list_members(case) == expected_order


def test_samples_are_uniform():
    rng = random.Random(5)
    cases = (make_random_case(rng, terms=2) for _ in range(1000))
    case = next(case for case in cases if 10 <= len(case.members) <= 30)
    check_uniform_sampling(CnfBackend(case.to_problem()), case, 20_000, rng)


def test_all_negative_table_with_many_thresholds_is_counted_without_a_bdd(monkeypatch):
    value_count = 300
    rows = [{"x": x, "y": x, "ok": x == 0} for x in range(value_count)]
    problem = satvs.learn(rows).problem
    monkeypatch.setattr(BddBuilder, "build_bdd", None)
    backend = CnfBackend(replace(problem, dataset=problem.dataset.select_rows(slice(1, 2))))
    interval_count, covering_count = value_count * (value_count + 1) // 2, 2 * (value_count - 1)
    assert backend.count_members() == interval_count**2 - covering_count**2 + 1
