"""The subspace around a member against brute force."""

import random

import satvs
from satvs.deadline import OutOfTime
from satvs.formulas.hypothesis import Hypothesis
from satvs.version_space.backends.cnf import CnfBackend
from satvs.version_space.product_subspace import explore_subspace, iter_factors
from tests.brute import make_extent_case


def test_subspace_consists_of_distinct_members():
    rng, multi_term_count = random.Random(0), 0
    for _ in range(120):
        case = make_extent_case(rng, term_counts=(2, 2, 3))
        if not case.members:
            continue
        problem = case.to_problem()
        terms = rng.choice(sorted(sorted(map(case.encode_term, each)) for each in case.members))
        subspace = [()]
        for factor in iter_factors(problem, terms):
            choices = [member.terms for batch in factor.enumerate_members() for member in batch]
            subspace = [prefix + choice for prefix in subspace for choice in choices]
        decoded = set(map(case.decode_hypothesis, subspace))
        assert len(decoded) == len(subspace) > 0 and decoded <= case.members
        count, members = explore_subspace(problem, Hypothesis(problem.schema, tuple(terms)), 3)
        assert count == len(subspace)
        assert 0 < len(members) <= 3 and set(map(case.decode_hypothesis, members)) <= decoded
        multi_term_count += len(subspace[0]) > 1 and count > 1
    assert multi_term_count > 10


def test_summary_out_of_time_is_bounded_by_the_subspace(monkeypatch):
    """Each of the two terms of an exclusive or may test any of 10 constant columns."""

    def raise_timeout(*_):
        raise OutOfTime

    for method in ("count_members", "enumerate_members", "enumerate_specific", "enumerate_general"):
        monkeypatch.setattr(CnfBackend, method, raise_timeout)
    constants = {f"c{index}": "k" for index in range(10)}
    table = [constants | {"a": a, "b": b, "y": a != b} for a in "pq" for b in "pq"]
    space = satvs.learn(table, terms=2)
    summary = space.summary(3)
    assert (summary.count, summary.count_lower_bound) == (None, 4**10)
    assert summary.members and all(member in space for member in summary.members)
