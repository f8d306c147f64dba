"""Checks of the `Backend` protocol against brute force."""

import random
from collections import Counter
from itertools import combinations

import numpy as np


def collect_hypotheses(case, batches):
    """Decode `batches` into a set, and assert that no batch is empty and no hypothesis repeats."""
    batches = list(batches)
    assert all(len(batch) for batch in batches)
    hypotheses = [case.decode_hypothesis(hypothesis) for batch in batches for hypothesis in batch]
    assert len(set(hypotheses)) == len(hypotheses)
    return set(hypotheses)


def has_optional_multichain_attribute(case):
    """Return whether some attribute is unconstrained in a member, and has incomparable value sets.

    Only then may a chain-based backend decline `count_by_conditions`.
    """
    for index, column in enumerate(case.columns):
        value_sets = {term[index] for member in case.members for term in member}
        is_chain = all(
            left <= right or right <= left for left, right in combinations(value_sets, 2)
        )
        if frozenset(column.domain) in value_sets and not is_chain:
            return True
    return False


def check_backend(backend, case, instances, *, may_decline=False):
    """Assert that every query equals brute force. `may_decline` permits the optional `None`."""
    assert backend.is_consistent() == bool(case.members)
    assert backend.count_members() == len(case.members)
    assert collect_hypotheses(case, backend.enumerate_members()) == case.members
    assert collect_hypotheses(case, backend.enumerate_specific()) == case.specific
    assert collect_hypotheses(case, backend.enumerate_general()) == case.general
    codes = np.array([case.encode_instance(instance) for instance in instances])
    assert backend.count_votes(codes) == list(map(case.count_votes, instances))
    assert backend.count_votes(codes[:0]) == []
    if (histogram := backend.count_by_conditions()) is None:
        assert may_decline, "count_by_conditions returned None"
    else:
        sizes = (sum(map(case.count_conditions, member)) for member in case.members if member)
        assert histogram == dict(Counter(sizes))
    if case.members:
        extensions = set(map(case.compute_extension, case.members))
        assert backend.is_converged() == (len(extensions) == 1)
        sample = backend.sample_members(20, random.Random(0))
        assert len(sample) == 20
        assert set(map(case.decode_hypothesis, sample)) <= case.members


def check_uniform_sampling(backend, case, size, rng):
    """Assert that each member's frequency is within 5 standard deviations of the mean."""
    frequencies = Counter(map(case.decode_hypothesis, backend.sample_members(size, rng)))
    expected = size / len(case.members)
    assert frequencies.keys() == case.members
    assert all(abs(count - expected) < 5 * expected**0.5 for count in frequencies.values())
